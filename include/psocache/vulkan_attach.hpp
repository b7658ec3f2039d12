// psocache for a renderer that keeps its own create calls and owns its pipelines. It takes its device functions through
// us; we record what it creates, and at the next launch have it compiled before the renderer asks.
#pragma once

#include <psocache/cache.hpp>
#include <psocache/vulkan.hpp>

#include <chrono>
#include <memory>
#include <string_view>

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

namespace pso::attaching {
class Tether;
}

namespace pso::vulkan {

/// Any thread may call any function. Once the device has been destroyed through `attached::vkDestroyDevice`, they do
/// nothing but give the last statistics.
class Attachment {
public:
    explicit Attachment(std::unique_ptr<attaching::Tether> tether);
    /// Saves, and destroys the library's own objects. If the device is destroyed in some other way, this has to come
    /// first. No call through `attached` may be in progress.
    ~Attachment();
    Attachment(const Attachment&) = delete;
    Attachment& operator=(const Attachment&) = delete;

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

    /// The work that `attach` has started: what earlier launches recorded, and the lists in `DiskOptions::shipped`.
    [[nodiscard]] Batch precaching() const;

    // Cache describes these. None of them is required.
    void set_phase(Phase phase);
    /// It gives the recording its order, and the report its frames. Call it from one thread at a time.
    void end_frame();
    void record_as(std::string_view group, std::uint64_t usage = 0);
    Result<> flush();
    bool shutdown(std::chrono::nanoseconds timeout = std::chrono::hours(24));

    /// A PSO's first creation counts as its first draw, and `blocked` is the time spent inside creations.
    /// `unsupported` counts each pipeline that no description holds; `Report::failures` says why.
    [[nodiscard]] Stats stats() const;
    [[nodiscard]] Report report() const;

private:
    std::unique_ptr<attaching::Tether> tether_;
};

/// Call it right after creating the device. It fails only if `config` lacks something or the device is attached
/// already; below Vulkan 1.1 it warns, and passes every call on. Of `options`, `prime`, `fast_link`, `fold` and
/// `resident_budget` do not apply. The library's threads will call the allocators of the instance and the device.
[[nodiscard]] Result<std::unique_ptr<Attachment>> attach(const Config& config, const Options& options);

} // namespace pso::vulkan
