// The engine's calls that create pipelines. The driver always gets the engine's own create info, so a description
// decides only what is recorded and which cache is used, and never what is drawn.
#pragma once

#include "attaching/vulkan/engine_caches.hpp"
#include "attaching/vulkan/objects.hpp"
#include "vulkan/context.hpp"

namespace pso::attaching {

/// The arguments that Vulkan's create calls have in common.
template <class Info>
struct CreateCall {
    VkPipelineCache cache;
    std::span<const Info> infos;
    const VkAllocationCallbacks* allocator;
    VkPipeline* pipelines;
};

/// Any thread may call any function.
class Pipelines {
public:
    Pipelines(const Next& next, Objects& objects, EngineCaches& caches, runtime::OwnCreations& creations,
              vulkan::HitReports hit_reports)
        : next_(next), objects_(objects), caches_(caches), creations_(creations), hit_reports_(hit_reports) {}

    [[nodiscard]] VkResult create(const CreateCall<VkGraphicsPipelineCreateInfo>& call);
    [[nodiscard]] VkResult create(const CreateCall<VkComputePipelineCreateInfo>& call);
    [[nodiscard]] VkResult create(const CreateCall<VkRayTracingPipelineCreateInfoKHR>& call,
                                  VkDeferredOperationKHR deferred);

private:
    /// Whether the driver may be given a cache of ours.
    enum class Caching : std::uint8_t { ours, as_asked };

    /// Also has the description's assets saved.
    template <class Info>
    [[nodiscard]] Result<PsoDesc> describe(const Info& info);
    template <class Info, class Function>
    [[nodiscard]] VkResult create_each(const CreateCall<Info>& call, Function function);
    template <class Info, class Function>
    [[nodiscard]] VkResult create_one(const CreateCall<Info>& call, Function function);
    [[nodiscard]] VkResult pass_through(Digest likeness, const Error& reason, VkPipelineCache engines, Caching caching,
                                        FunctionRef<VkResult(VkPipelineCache)> call);

    const Next& next_;
    Objects& objects_;
    EngineCaches& caches_;
    runtime::OwnCreations& creations_;
    const vulkan::HitReports hit_reports_;
};

} // namespace pso::attaching
