// The Vulkan backend. It calls Vulkan only through `get_instance_proc_addr`, so the engine may link the loader, use
// volk, or neither. Any thread may call anything here.
#pragma once

#include <psocache/backend.hpp>
#include <psocache/handle.hpp>

#include <vulkan/vulkan_core.h>

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace pso::vulkan {

/// The create info that is about to reach the driver. One of the three is set.
struct NativeInfo {
    VkGraphicsPipelineCreateInfo* graphics = nullptr;
    VkComputePipelineCreateInfo* compute = nullptr;
    VkRayTracingPipelineCreateInfoKHR* ray_tracing = nullptr;
};

/// Turns a description's extension bytes into Vulkan structs: it adds them to `info`, from its own stack if it likes,
/// and returns `create()` or an error. Called on the creating threads, only for descriptions that have such bytes.
using ExtensionHook = std::function<Result<Created>(const PsoDesc& desc, NativeInfo info,
                                                    const std::function<Result<Created>()>& create)>;

/// The engine's device. The handles must outlive the backend; what the pointers lead to is copied.
struct Config {
    VkInstance instance = VK_NULL_HANDLE;
    VkPhysicalDevice physical_device = VK_NULL_HANDLE;
    VkDevice device = VK_NULL_HANDLE;
    PFN_vkGetInstanceProcAddr get_instance_proc_addr = nullptr;
    /// What `device` was created with. Only the features and extensions enabled here are used.
    const VkDeviceCreateInfo* device_info = nullptr;
    /// The instance's `VkApplicationInfo::apiVersion`, at least 1.1. Where `device_info` enables features that need a
    /// later version, that version is assumed.
    std::uint32_t api_version = VK_API_VERSION_1_1;
    /// The instance enables VK_EXT_debug_utils, so pipelines get their names.
    bool debug_utils = false;
    const VkAllocationCallbacks* allocator = nullptr;
    ExtensionHook extension_hook{};
    /// For a caller that is not above the loader, such as a layer. Null: `get_instance_proc_addr` is asked for it.
    PFN_vkGetDeviceProcAddr get_device_proc_addr = nullptr;
};

/// `invalid` if a handle or `device_info` is missing; `unsupported` below Vulkan 1.1.
[[nodiscard]] Result<std::unique_ptr<Backend>> create_backend(const Config& config);

/// The identity that the backend would have, for using the disk cache alone.
[[nodiscard]] Result<Identity> identity(const Config& config);

/// The enabled features ("depthClamp") and extensions ("VK_EXT_mesh_shader"), sorted, for `Pack::set_features`.
[[nodiscard]] std::vector<std::string> feature_names(const VkDeviceCreateInfo& device_info);

/// A hash for `Asset::interface_hash`, of the descriptors, push constant block and inputs that each entry point uses
/// and the outputs that it declares. Other edits leave it alone, and it is the same on every machine and in later
/// versions. `code` is SPIR-V at any alignment. Fails with `damaged`, with `too_large` (past 64 MiB, for one), or with
/// `unsupported` for decoration groups. Any thread may call it.
[[nodiscard]] Result<InterfaceHash> interface_hash(std::span<const std::byte> code);

// Handles. All but command buffers have 64 bits on every target.

[[nodiscard]] inline VkPipeline pipeline(Pipeline value) {
    return std::bit_cast<VkPipeline>(value);
}

/// Null if the lookup has no pipeline.
[[nodiscard]] inline VkPipeline pipeline(Lookup lookup) {
    return pipeline(lookup.pipeline);
}

/// A `VkShaderModule`, `VkPipelineLayout` or `VkRenderPass`, for `Asset::native`.
template <class VulkanHandle>
[[nodiscard]] NativeObject native(VulkanHandle object) {
    return std::bit_cast<NativeObject>(object);
}

/// The way back: `handle<VkRenderPass>(object)`.
template <class VulkanHandle>
[[nodiscard]] VulkanHandle handle(NativeObject object) {
    return std::bit_cast<VulkanHandle>(object);
}

/// For `Binder::begin`.
[[nodiscard]] inline CommandBuffer commands(VkCommandBuffer buffer) {
    return std::bit_cast<CommandBuffer>(buffer);
}

// From create infos to descriptions.

/// What a Y'CbCr conversion was created with; null if that is not known.
using FindConversion = std::function<const VkSamplerYcbcrConversionCreateInfo*(VkSamplerYcbcrConversion conversion)>;

/// Tells `describe` the stable ids of the engine's objects. An error that one of these returns is passed on.
struct Resolver {
    /// Sees the whole stage, because its SPIR-V may be in `pNext` instead of `module`.
    std::function<Result<ShaderId>(const VkPipelineShaderStageCreateInfo& stage)> shader{};
    std::function<Result<LayoutId>(VkPipelineLayout layout)> layout{};
    /// The pass's id and the formats of this subpass; `subpass_targets` finds them. Not needed for dynamic rendering.
    std::function<Result<Targets>(VkRenderPass pass, std::uint32_t subpass)> subpass{};
    /// What a graphics pipeline library was created with. With this, a pipeline that links libraries is described as
    /// the whole that they make. Without it, `linked` is asked.
    std::function<const VkGraphicsPipelineCreateInfo*(VkPipeline library)> library{};
    /// Offered each `pNext` struct that a description has no field for, before it is stored as `VulkanState`. It is
    /// needed only for those that cannot be stored. To take one, append what the extension hook needs to
    /// `desc.program.extension` or `desc.state.extension` and return true. `stage` is null unless the struct is chained
    /// to one.
    std::function<bool(const VkBaseInStructure& unknown, const VkPipelineShaderStageCreateInfo* stage, PsoDesc& desc)>
        extension{};
    /// The digest of a library's description, for `Program::libraries`.
    std::function<Result<Digest>(VkPipeline library)> linked{};
    /// Needed only for samplers that are embedded in the mappings of a descriptor heap.
    FindConversion conversion{};
};

/// The canonical description of a pipeline or a library. Pointers that Vulkan ignores are not followed. A struct that
/// cannot be stored, or is newer than this library, is `unsupported`, by name; only what does not change the pipeline
/// (derivatives, feedback, cache control) is left out.
[[nodiscard]] Result<PsoDesc> describe(const VkGraphicsPipelineCreateInfo& info, const Resolver& resolver);
[[nodiscard]] Result<PsoDesc> describe(const VkComputePipelineCreateInfo& info, const Resolver& resolver);
[[nodiscard]] Result<PsoDesc> describe(const VkRayTracingPipelineCreateInfoKHR& info, const Resolver& resolver);

/// For engines that fill in descriptions themselves. It stores each struct of a `pNext` chain as `VulkanState`, in
/// place of any of the same type. The structs may extend the pipeline or any of its blocks of state, and there may be a
/// `VkPipelineDynamicStateCreateInfo` among them. Set `program.kind` and `state.dynamic` first, because they decide
/// what Vulkan ignores. A struct that the description has fields for is `unsupported`. An error changes nothing.
[[nodiscard]] Result<> add_structs(PsoDesc& desc, const void* chain, const Resolver& resolver = {});
/// The same for structs that extend a stage.
[[nodiscard]] Result<> add_structs(ShaderStage& stage, const void* chain, const Resolver& resolver = {});

// Recipes: layouts and passes as bytes, for `Asset::bytes` and packs. They are the same on every machine, so the hash
// of one can serve as its id. A `pNext` struct that a recipe cannot hold is `unsupported`, by name.

struct LayoutInfo {
    /// By set number. A set that is not used has no bindings.
    std::span<const VkDescriptorSetLayoutCreateInfo> sets{};
    std::span<const VkPushConstantRange> push_constants{};
    VkPipelineLayoutCreateFlags flags = 0;
    /// What an immutable sampler was created with. Needed only if there are any.
    std::function<const VkSamplerCreateInfo*(VkSampler sampler)> sampler{};
    /// Needed only if one of those has a Y'CbCr conversion.
    FindConversion conversion{};
    /// A bit for each set whose layout is `VK_NULL_HANDLE`, as a library's may be. Its element of `sets` is not read.
    std::uint64_t null_sets = 0;
};

[[nodiscard]] Result<std::vector<std::byte>> layout_recipe(const LayoutInfo& info);
[[nodiscard]] Result<std::vector<std::byte>> pass_recipe(const VkRenderPassCreateInfo& info);
[[nodiscard]] Result<std::vector<std::byte>> pass_recipe(const VkRenderPassCreateInfo2& info);

/// The recipe of a pass that is compatible with this one, without its load and store operations and image layouts.
/// Passes that differ only in those give the same bytes, so with the hash of these as their id they share their PSOs.
[[nodiscard]] Result<std::vector<std::byte>> compatible_pass_recipe(std::span<const std::byte> recipe);

/// `PsoDesc::targets` for one subpass of the pass that has this id and recipe.
[[nodiscard]] Result<Targets> subpass_targets(PassId pass, std::span<const std::byte> recipe, std::uint32_t subpass);

} // namespace pso::vulkan
