// The Vulkan parts of a pack's recipe file; docs/tool.md lists their members. A mistake is a Failure with its place.
#pragma once

#include "tool/typed_json.hpp"

namespace pso::tool {

[[nodiscard]] Bytes read_vulkan_layout(const JsonNode& in);
[[nodiscard]] Bytes read_vulkan_pass(const JsonNode& in);
/// A feature's or an extension's name, as Vulkan spells it.
[[nodiscard]] std::string read_vulkan_feature(const JsonNode& in);

} // namespace pso::tool
