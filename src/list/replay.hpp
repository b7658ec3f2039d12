// What the runtime needs of a list beyond its public face.
#pragma once

#include "key/interner.hpp"

#include <psocache/batch.hpp>
#include <psocache/list.hpp>

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

namespace pso::list {

/// Turns a list's rows into an Interner's keys, decoding each part once and allocating nothing for a row.
/// One thread at a time; the list and the Interner must outlive it.
class Replay {
public:
    Replay(const List& list, key::Interner& interner);
    ~Replay();

    /// The rows that pass the `groups`, `usage`, `min_launches` and `used_since` of `options`, in the list's order.
    [[nodiscard]] std::vector<std::uint32_t> select(const BatchOptions& options) const;

    /// The canonical key. `unsupported` for a row from a later version; `invalid` for one that describes no PSO.
    [[nodiscard]] Result<PsoKey> key(std::uint32_t row);
    [[nodiscard]] Usage usage(std::uint32_t row) const;
    [[nodiscard]] std::string_view name(std::uint32_t row) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// Sets what `List::launches` answers. `List::merge` adds the two counts.
void set_launches(List& list, std::uint32_t launches);

} // namespace pso::list
