// Generated tables of what a device can enable. Lists of names are one string with spaces between them. Any thread
// may read them.
#pragma once

#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pso::vulkan {

/// A struct that holds `sType`, `pNext` and then one `VkBool32` for each of `members`.
struct FeatureStruct {
    std::uint32_t type;
    std::uint32_t core;          ///< It is part of Vulkan 1.`core`; 0 if of no version.
    bool for_pipelines;          ///< A pipeline can need one of its features.
    std::string_view extensions; ///< Any one of them brings it.
    std::string_view members;
};

struct Dependency {
    std::string_view name;
    std::string_view needs;
};

struct SpirvCapability {
    std::uint32_t value;
    std::string_view name;
    /// Any one of them. Empty: Vulkan 1.1 is enough. A capability that rests on a property needs its own name, which
    /// the Context gives to devices that have it.
    std::string_view needs;
};

extern const std::span<const FeatureStruct> feature_structs;
/// Extensions and features with all that must be enabled beside them on Vulkan 1.1.
extern const std::span<const Dependency> dependencies;
extern const std::span<const SpirvCapability> spirv_capabilities;
/// Any one of `needs` allows the extension. One that is not listed, SPV_x, needs VK_x.
extern const std::span<const Dependency> spirv_extensions;
/// The bytes of one texel, for the core's colour formats by their values.
extern const std::span<const std::uint8_t> format_sizes;

/// Before a feature's name, it means that the device has the feature, whether or not it is enabled.
inline constexpr std::string_view offered_prefix = "offered:";

/// The features that make a driver generate other code for the same pipeline, and so are part of an Identity.
inline constexpr std::string_view code_changing_features =
    "image2DViewOf3D meshShaderQueries nullDescriptor pipelineRobustness primitivesGeneratedQuery protectedMemory "
    "robustBufferAccess robustBufferAccess2 robustImageAccess robustImageAccess2";

[[nodiscard]] inline std::vector<std::string_view> words(std::string_view list) {
    std::vector<std::string_view> result;
    for (std::size_t start = 0; start < list.size();) {
        const std::size_t end = std::min(list.find(' ', start), list.size());
        result.push_back(list.substr(start, end - start));
        start = end + 1;
    }
    return result;
}

} // namespace pso::vulkan
