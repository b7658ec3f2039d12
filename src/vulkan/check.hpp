#pragma once

#include "vulkan/context.hpp"

namespace pso::vulkan {

/// `unsupported`, naming the field, unless the device can make these parts of a canonical description.
/// `targets` stands for `desc.targets`, whose formats a pass may have supplied. It allocates only on failure.
[[nodiscard]] Result<> check(const Context& context, const PsoDesc& desc, const Targets& targets, Parts parts);

} // namespace pso::vulkan
