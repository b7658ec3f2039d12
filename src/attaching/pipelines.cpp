#include "attaching/pipelines.hpp"

#include "vulkan/create_flags.hpp"
#include "vulkan/describer.hpp"
#include "vulkan/driver_cache.hpp"
#include "vulkan/feedback.hpp"

#include <algorithm>

namespace pso::attaching {
namespace {

using vulkan::count_of;

bool has_flag(const auto& info, std::uint64_t flag) {
    return (vulkan::flags_of(info.flags, info.pNext) & flag) != 0;
}

bool probes(const auto& info) {
    return has_flag(info, VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT);
}

bool derives_by_index(const auto& info) {
    return has_flag(info, VK_PIPELINE_CREATE_DERIVATIVE_BIT) && info.basePipelineIndex >= 0;
}

/// Vulkan forbids a cache where pipeline binaries are made or used.
bool uses_binaries(const auto& info) {
    return has_flag(info, vulkan::capture_data_flag) ||
           vulkan::find_in<VkBaseInStructure>(info.pNext, vulkan::binary_info_type) != nullptr;
}

Error reason_for(const auto& info, const Error& refusal) {
    const auto* linked =
        vulkan::find_in<VkPipelineLibraryCreateInfoKHR>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
    if (has_flag(info, VK_PIPELINE_CREATE_LIBRARY_BIT_KHR)) {
        return {Errc::unsupported, "it is a pipeline library"};
    }
    return linked != nullptr && linked->libraryCount > 0 ? Error{Errc::unsupported, "it links pipeline libraries"}
                                                         : refusal;
}

std::span<const VkPipelineShaderStageCreateInfo> stages_in(const VkGraphicsPipelineCreateInfo& info) {
    return vulkan::array(info.pStages, info.stageCount);
}

std::span<const VkPipelineShaderStageCreateInfo> stages_in(const VkComputePipelineCreateInfo& info) {
    return {&info.stage, 1};
}

/// Covers the shaders that `describe` gets to see, so that such pipelines spread over the caches as others do.
Digest likeness_of(const auto& info, const vulkan::Resolver& resolver, const Error& reason) {
    Writer seen;
    seen.text(reason.message);
    vulkan::Resolver watching = resolver;
    watching.shader = [&](const VkPipelineShaderStageCreateInfo& stage) {
        Result<ShaderId> id = resolver.shader(stage);
        seen.id(id ? *id : ShaderId{});
        return id;
    };
    (void)vulkan::describe(info, watching);
    return Digest::of(seen.view());
}

VkPipelineCache ours_or(DriverCache* ours, VkPipelineCache engines) {
    return ours != nullptr ? vulkan::handle_of(*ours) : engines;
}

Result<Created> as_created(VkResult result, Hit hit) {
    const bool made = result >= VK_SUCCESS && result != VK_PIPELINE_COMPILE_REQUIRED;
    return made ? Result<Created>({.hit = hit}) : Error{};
}

} // namespace

VkResult Pipelines::pass_through(Digest likeness, const Error& reason, VkPipelineCache engines, Caching caching,
                                 FunctionRef<VkResult(VkPipelineCache)> call) {
    VkResult result = VK_SUCCESS;
    const auto make = [&](DriverCache* ours) {
        return as_created(result = call(ours_or(ours, engines)), Hit::unknown);
    };
    const bool keeps_own = caching == Caching::as_asked || caches_.is_filled(engines);
    caches_.note_creation(engines,
                          creations_.pass_through(likeness, reason, {.make = make, .has_filled_cache = keeps_own}));
    return result;
}

template <class Info, class Function>
VkResult Pipelines::create_one(const CreateCall<Info>& call, Function function) {
    Info info = call.infos.front();
    const auto create_with = [&](VkPipelineCache cache) {
        return function(next_.device, cache, 1, &info, call.allocator, call.pipelines);
    };
    const Caching caching = uses_binaries(info) ? Caching::as_asked : Caching::ours;
    Result<PsoDesc> desc = caching == Caching::ours ? vulkan::Describer(objects_.resolver()).describe(info)
                                                    : Error{Errc::unsupported, "it makes or uses pipeline binaries"};
    if (const Result<> saved = desc ? objects_.use(*desc, stages_in(info)) : Result<>(); !saved) {
        desc = saved.error();
    }
    if (!desc) {
        const Error reason = reason_for(info, desc.error());
        return pass_through(likeness_of(info, objects_.resolver(), reason), reason, call.cache, caching, create_with);
    }

    vulkan::Feedback feedback;
    if (hit_feedback_) {
        feedback.ask(info);
    }
    VkResult result = VK_SUCCESS;
    const auto make = [&](DriverCache* ours) {
        result = create_with(ours_or(ours, call.cache));
        return as_created(result, result == VK_SUCCESS ? feedback.hit() : Hit::unknown);
    };
    caches_.note_creation(call.cache, creations_.create(*desc, {.make = make,
                                                                .probes = probes(info),
                                                                .has_filled_cache = caches_.is_filled(call.cache)}));
    return result;
}

/// Each pipeline may need another cache, so the driver gets them one at a time.
template <class Info, class Function>
VkResult Pipelines::create_each(const CreateCall<Info>& call, Function function) {
    const auto any = [&](bool (*holds)(const Info&)) { return std::ranges::any_of(call.infos, holds); };
    if (any(derives_by_index) && any(probes)) {
        // Only the driver knows what becomes of a derivative whose base it has declined to compile.
        const Error reason{Errc::unsupported, "the call has derivatives by index, and may leave pipelines out"};
        return pass_through(Digest::of(reason.message), reason, call.cache,
                            any(uses_binaries) ? Caching::as_asked : Caching::ours, [&](VkPipelineCache cache) {
                                return function(next_.device, cache, count_of(call.infos), call.infos.data(),
                                                call.allocator, call.pipelines);
                            });
    }

    std::fill_n(call.pipelines, call.infos.size(), VkPipeline{});
    VkResult worst = VK_SUCCESS;
    for (std::size_t i = 0; i < call.infos.size(); ++i) {
        Info info = call.infos[i];
        const bool derives = derives_by_index(info) && static_cast<std::size_t>(info.basePipelineIndex) < i;
        if (derives) {
            info.basePipelineHandle = call.pipelines[std::exchange(info.basePipelineIndex, -1)];
        }
        // A derivative fails with its base.
        const VkResult result =
            derives && info.basePipelineHandle == VK_NULL_HANDLE
                ? worst
                : create_one<Info>({call.cache, {&info, 1}, call.allocator, call.pipelines + i}, function);
        worst = worst >= VK_SUCCESS && result != VK_SUCCESS ? result : worst;
        if (result != VK_SUCCESS && has_flag(info, VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT)) {
            break;
        }
    }
    return worst;
}

VkResult Pipelines::create(const CreateCall<VkGraphicsPipelineCreateInfo>& call) {
    return create_each(call, next_.vkCreateGraphicsPipelines);
}

VkResult Pipelines::create(const CreateCall<VkComputePipelineCreateInfo>& call) {
    return create_each(call, next_.vkCreateComputePipelines);
}

VkResult Pipelines::create(const CreateCall<VkRayTracingPipelineCreateInfoKHR>& call, VkDeferredOperationKHR deferred) {
    const Error reason{Errc::unsupported, "it is a ray tracing pipeline"};
    // A deferred creation goes on using its cache after the call, when ours may be gone.
    const bool keeps_own =
        deferred != VK_NULL_HANDLE || std::ranges::any_of(call.infos, uses_binaries<VkRayTracingPipelineCreateInfoKHR>);
    return pass_through(Digest::of(reason.message), reason, call.cache, keeps_own ? Caching::as_asked : Caching::ours,
                        [&](VkPipelineCache cache) {
                            return next_.vkCreateRayTracingPipelinesKHR(next_.device, deferred, cache,
                                                                        count_of(call.infos), call.infos.data(),
                                                                        call.allocator, call.pipelines);
                        });
}

} // namespace pso::attaching
