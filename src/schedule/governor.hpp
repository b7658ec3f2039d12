#pragma once

#include "base/clock.hpp"

#include <cstdint>
#include <optional>

namespace pso::schedule {

/// Finds the concurrency at which one kind of work finishes fastest, by trying the widths next to the best so far.
/// Not synchronised.
class Governor {
public:
    struct Config {
        std::uint32_t start = 1;
        std::uint32_t cap = 1;
        /// Jobs slower than this on average run at the cap: they are bound by the processor and not by the driver's
        /// locks, and a trial would cost seconds.
        Nanoseconds always_wide = Nanoseconds::max();
    };

    explicit Governor(const Config& config);

    /// Reports a finished job, in order of finishing.
    void record(Nanoseconds start, Nanoseconds end);

    /// How many may run now.
    [[nodiscard]] std::uint32_t width() const { return width_; }
    /// The best width so far; 0 until enough has run to tell.
    [[nodiscard]] std::uint32_t best() const { return measured_ ? best_ : 0; }

private:
    struct Window {
        std::uint32_t jobs = 0;
        Nanoseconds busy{};    ///< Time in which at least one ran.
        Nanoseconds latency{}; ///< Summed over the jobs.
    };

    /// A width that has won its trial.
    struct Challenger {
        std::uint32_t width;
        double rate;
    };

    void conclude(const Window& window);
    /// Puts off the next trial on the side of `loser`, which reached only `rate`.
    void rest(std::uint32_t loser, double rate);
    void start_trial_if_due();

    Config config_;
    std::uint32_t best_;
    std::uint32_t width_; ///< Differs from `best_` during a trial.
    double best_rate_ = 0;
    std::optional<Challenger> challenger_;
    bool measured_ = false;
    // Windows until the next trial on each side.
    std::uint32_t narrower_rest_ = 0;
    std::uint32_t wider_rest_ = 0;
    Window window_;
    Nanoseconds last_end_ = Nanoseconds::min();
};

} // namespace pso::schedule
