// psocache for a renderer that keeps its own create calls and owns its pipelines. It takes its device functions through
// us; we record what it creates, and at the next launch have it compiled before the renderer asks.
#pragma once

#include <psocache/attachment.hpp>
#include <psocache/vulkan.hpp>

#include <memory>

/// Applies `DO` to the name of each function that has to be called through `pso::vulkan::attached`.
#define PSOCACHE_VULKAN_ATTACHED_FUNCTIONS(DO)                                                                         \
    DO(vkCreateShaderModule)                                                                                           \
    DO(vkDestroyShaderModule)                                                                                          \
    DO(vkCreateSampler)                                                                                                \
    DO(vkDestroySampler)                                                                                               \
    DO(vkCreateSamplerYcbcrConversion)                                                                                 \
    DO(vkCreateSamplerYcbcrConversionKHR)                                                                              \
    DO(vkDestroySamplerYcbcrConversion)                                                                                \
    DO(vkDestroySamplerYcbcrConversionKHR)                                                                             \
    DO(vkCreateDescriptorSetLayout)                                                                                    \
    DO(vkDestroyDescriptorSetLayout)                                                                                   \
    DO(vkCreatePipelineLayout)                                                                                         \
    DO(vkDestroyPipelineLayout)                                                                                        \
    DO(vkCreateRenderPass)                                                                                             \
    DO(vkCreateRenderPass2)                                                                                            \
    DO(vkCreateRenderPass2KHR)                                                                                         \
    DO(vkDestroyRenderPass)                                                                                            \
    DO(vkCreatePipelineCache)                                                                                          \
    DO(vkDestroyPipelineCache)                                                                                         \
    DO(vkGetPipelineCacheData)                                                                                         \
    DO(vkMergePipelineCaches)                                                                                          \
    DO(vkCreateGraphicsPipelines)                                                                                      \
    DO(vkCreateComputePipelines)                                                                                       \
    DO(vkCreateRayTracingPipelinesKHR)                                                                                 \
    DO(vkDestroyPipeline)                                                                                              \
    DO(vkDestroyDevice)

/// Vulkan's own functions, with Vulkan's signatures and rules. They work from the first `attach` on, and for a device
/// that is not attached, or no longer, they only pass the call on.
namespace pso::vulkan::attached {

#define PSOCACHE_DECLARE(name) extern const PFN_##name name;
PSOCACHE_VULKAN_ATTACHED_FUNCTIONS(PSOCACHE_DECLARE)
#undef PSOCACHE_DECLARE

/// It answers with the functions above, and with the driver's own for every other name.
extern const PFN_vkGetDeviceProcAddr vkGetDeviceProcAddr;

} // namespace pso::vulkan::attached

namespace pso::vulkan {

/// Once the device has been destroyed through `attached::vkDestroyDevice`, its functions do nothing but give the last
/// statistics. If the device is destroyed in some other way, the Attachment has to go first.
class Attachment final : public pso::Attachment {
public:
    using pso::Attachment::Attachment;

    /// Puts our functions into a loaded table whose members have Vulkan's names, such as a `VolkDeviceTable` or the
    /// dispatcher of vulkan.hpp.
    template <class Table>
    void intercept(Table& table) const {
#define PSOCACHE_REPLACE(name)                                                                                         \
    if constexpr (requires { table.name = attached::name; }) {                                                         \
        table.name = table.name != nullptr ? attached::name : nullptr;                                                 \
    }
        PSOCACHE_VULKAN_ATTACHED_FUNCTIONS(PSOCACHE_REPLACE)
#undef PSOCACHE_REPLACE
    }
};

/// Call it right after creating the device. It fails only if `config` lacks something or the device is attached
/// already; below Vulkan 1.1 it warns, and passes every call on. Of `options`, `prime`, `fast_link`, `fold` and
/// `resident_budget` do not apply. The library's threads will call the allocators of the instance and the device.
[[nodiscard]] Result<std::unique_ptr<Attachment>> attach(const Config& config, const Options& options);

} // namespace pso::vulkan
