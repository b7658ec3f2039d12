#pragma once

#include "d3d12/device.hpp"

namespace pso::d3d12 {

/// `unsupported`, naming the field, unless this device can draw exactly what the canonical description says.
[[nodiscard]] Result<> check_support(const Device& device, const Config& config, const PsoDesc& desc);

} // namespace pso::d3d12
