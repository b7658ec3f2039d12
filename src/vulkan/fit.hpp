// Checks that a pipeline's shaders fit the rest of it. It needs no device.
#pragma once

#include "base/bytes.hpp"

#include <psocache/backend.hpp>

#include <string_view>

namespace pso::vulkan {

/// With any one of these features and extensions, a vertex shader may read a location that has no attribute.
inline constexpr std::string_view default_attribute_features =
    "vertexAttributeRobustness maintenance9 VK_EXT_vertex_attribute_robustness VK_KHR_maintenance9";

enum class MissingAttributes : std::uint8_t { invalid, allowed };

/// `invalid`, naming the binding, bytes or location, if what a shader is certain to use breaks Vulkan's rules for the
/// layout, the vertex input or the stage before it. Only bytes are looked at, and those that are absent or cannot be
/// read contradict nothing. Any thread may call it.
[[nodiscard]] Result<> check_fit(const PsoDesc& desc, std::span<const Input> shaders, ByteView layout,
                                 MissingAttributes missing_attributes);

} // namespace pso::vulkan
