#pragma once

#include "d3d12/description.hpp"
#include "d3d12/device.hpp"

namespace pso::d3d12 {

/// The description of `info`, which `check_support` must have passed, in D3D12's terms. It points to the shaders.
[[nodiscard]] Description translate(const Device& device, const Conventions& conventions, const CreateInfo& info);

} // namespace pso::d3d12
