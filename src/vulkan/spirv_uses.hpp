// Finds the global variables that an entry point uses, by following its calls. The entry point's own list of variables
// will not do: it may name unused ones, and before SPIR-V 1.4 it names only inputs and outputs.
#pragma once

#include "vulkan/spirv_module.hpp"

namespace pso::vulkan::spirv {

struct Use {
    std::uint32_t variable = 0;
    /// The first two indices by which the variable is accessed.
    std::array<std::uint32_t, 2> indices{no_index, no_index};
    friend auto operator<=>(const Use&, const Use&) = default;
};

// Each result is sorted and has no duplicates. `too_large` if calls nest deeper than `max_nesting`.

/// The uses anywhere in the function and in those that it calls.
[[nodiscard]] Result<std::vector<Use>> all_uses(const Module& code, std::uint32_t function);

/// Without those in code that the constants remove, or may remove: a branch whose condition depends on one, and whose
/// value is not simple to work out, might go either way.
[[nodiscard]] Result<std::vector<Use>> certain_uses(const Module& code, std::uint32_t function,
                                                    std::span<const Constant> constants);

} // namespace pso::vulkan::spirv
