#pragma once

#include <psocache/desc.hpp>

#include <utility>

namespace pso::key {

/// The canonical form of what a backend's `describe` has read. It has `targets.formatless` only if that keeps some
/// state, so that a PSO which needs no such mark has the same key as without it. Any thread may call it.
[[nodiscard]] inline Result<PsoDesc> canonical_described(PsoDesc desc) {
    Result<PsoDesc> marked = canonical(std::move(desc));
    if (!marked || !marked->targets.formatless) {
        return marked;
    }
    PsoDesc unmarked = *marked;
    unmarked.targets.formatless = false;
    const Result<PsoDesc> plain = canonical(std::move(unmarked));
    return plain && plain->state == marked->state ? plain : marked;
}

} // namespace pso::key
