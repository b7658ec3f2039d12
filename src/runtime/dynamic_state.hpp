#pragma once

#include <psocache/desc.hpp>

#include <cstddef>

namespace pso::runtime {

/// Where the values of dynamic states come from.
struct StateValues {
    const VertexInput& input;
    const RenderState& state;
    const Targets& targets;
};

/// Those of `states` whose values differ.
[[nodiscard]] DynamicSet differing(DynamicSet states, const StateValues& a, const StateValues& b);

} // namespace pso::runtime
