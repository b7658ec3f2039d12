#pragma once

#include "base/errand.hpp"

#include <cstdint>
#include <mutex>
#include <vector>

namespace pso::schedule {

/// What a call into the driver asks of the others.
enum class Company : std::uint8_t {
    any,
    /// It runs alone as a precaution, which an urgent errand skips and does not respect in others. Such calls go in
    /// order of arrival.
    none_if_possible,
    /// It needs the memory that the others hold, so even an urgent errand waits for those at normal priority.
    none_for_memory,
    /// The driver gets concurrency wrong, or a death in it is to convict. Everyone waits, and urgent errands go first.
    none,
};

/// Lets driver calls overlap, except those that want to be alone. One that waits to be alone goes before newcomers.
/// Any thread may take a pass.
class Gate {
public:
    class [[nodiscard]] Pass {
    public:
        Pass(Gate& gate, Errand& errand, Company company);
        ~Pass();

        /// False if the errand was stopped, or is too impatient to wait for its turn.
        [[nodiscard]] bool inside() const { return inside_; }

    private:
        [[nodiscard]] bool yields_to(const Pass& other) const;

        Gate& gate_;
        Flight flight_;
        const Company company_;
        bool inside_ = false; ///< The gate's mutex guards it.
    };

private:
    std::mutex mutex_;
    /// Those that are inside and those that wait, in order of arrival.
    std::vector<Pass*> passes_;
};

} // namespace pso::schedule
