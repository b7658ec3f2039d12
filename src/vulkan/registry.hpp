// Tables of what Vulkan offers. Lists of names are one string with spaces between them. Any thread may read them.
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
    std::string_view needs; ///< Any one of them. Empty: Vulkan 1.1 is enough.
};

[[nodiscard]] std::span<const FeatureStruct> feature_structs();
/// Extensions and features with all that must be enabled beside them on Vulkan 1.1.
[[nodiscard]] std::span<const Dependency> dependencies();
[[nodiscard]] std::span<const SpirvCapability> spirv_capabilities();
/// Any one of `needs` allows the extension. One that is not listed, SPV_x, needs VK_x.
[[nodiscard]] std::span<const Dependency> spirv_extensions();

/// The features that make a driver generate other code for the same pipeline, and so are part of an Identity.
inline constexpr std::string_view code_changing_features =
    "image2DViewOf3D meshShaderQueries nullDescriptor pipelineRobustness primitivesGeneratedQuery protectedMemory "
    "robustBufferAccess robustBufferAccess2 robustImageAccess robustImageAccess2";

[[nodiscard]] std::string structure_name(VkStructureType type);
[[nodiscard]] std::string dynamic_state_name(VkDynamicState state);
[[nodiscard]] std::string pipeline_flag_name(std::uint32_t bit);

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
