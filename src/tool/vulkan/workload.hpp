#pragma once

#include "headless/device.hpp"
#include "tool/driver/device.hpp"

namespace pso::tool {

/// Lit triangles that differ in a random specialisation constant. `device` must outlive the result.
[[nodiscard]] Workload vulkan_workload(const headless::Device& device, std::uint32_t pipelines);

} // namespace pso::tool
