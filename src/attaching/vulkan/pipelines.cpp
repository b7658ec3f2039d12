#include "attaching/vulkan/pipelines.hpp"

#include "vulkan/describer.hpp"
#include "vulkan/driver_cache.hpp"
#include "vulkan/feedback.hpp"

#include <algorithm>

namespace pso::attaching {
namespace {

using vulkan::count_of;

constexpr auto binary_info_type = static_cast<VkStructureType>(1000483002);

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
           vulkan::find_in<VkBaseInStructure>(info.pNext, binary_info_type) != nullptr;
}

std::span<const VkPipelineShaderStageCreateInfo> stages_in(const auto& info) {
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

template <class Info>
Result<PsoDesc> Pipelines::describe(const Info& info) {
    if (uses_binaries(info)) {
        return Error{Errc::unsupported, "it makes or uses pipeline binaries"};
    }
    Result<PsoDesc> desc = vulkan::Describer(objects_.resolver()).describe(info);
    const Result<> saved = desc ? objects_.use(*desc, stages_in(info)) : Result<>();
    return saved ? std::move(desc) : saved.error();
}

template <class Info, class Function>
VkResult Pipelines::create_one(const CreateCall<Info>& call, Function function) {
    const Info& info = call.infos.front();
    const auto create_with = [&](VkPipelineCache cache, const Info& given) {
        return function(next_.device, cache, 1, &given, call.allocator, call.pipelines);
    };
    const Result<PsoDesc> desc = describe(info);
    VkResult result = VK_SUCCESS;
    if (desc) {
        const auto make = [&](DriverCache* ours) {
            const vulkan::Outcome outcome = vulkan::create_and_ask(
                hit_reports_, info, [&](const Info& asking) { return create_with(ours_or(ours, call.cache), asking); });
            return as_created(result = outcome.result, outcome.hit);
        };
        caches_.note_creation(
            call.cache,
            creations_.create(
                *desc, {.make = make, .never_waits = probes(info), .has_filled_cache = caches_.is_filled(call.cache)}));
    } else {
        result = pass_through(likeness_of(info, objects_.resolver(), desc.error()), desc.error(), call.cache,
                              uses_binaries(info) ? Caching::as_asked : Caching::ours,
                              [&](VkPipelineCache cache) { return create_with(cache, info); });
    }
    if (result == VK_SUCCESS && has_flag(info, VK_PIPELINE_CREATE_LIBRARY_BIT_KHR)) {
        const Result<Digest> name = desc ? digest(*desc) : desc.error();
        objects_.add_library(*call.pipelines, name ? name : with_context("one of its libraries", name.error()));
    }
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
    const auto is_library = [](const auto& info) { return has_flag(info, VK_PIPELINE_CREATE_LIBRARY_BIT_KHR); };
    const auto at_once = [this](VkDevice device, auto... rest) {
        return next_.vkCreateRayTracingPipelinesKHR(device, VK_NULL_HANDLE, rest...);
    };
    // A library's handle has to be known before anything links it, and it is small. Vulkan lets any call finish at
    // once.
    if (deferred == VK_NULL_HANDLE || call.infos.size() != 1 || is_library(call.infos.front())) {
        const VkResult result = create_each(call, at_once);
        return deferred != VK_NULL_HANDLE && result == VK_SUCCESS ? VK_OPERATION_NOT_DEFERRED_KHR : result;
    }

    // A deferred creation goes on using its cache after the call, when ours may be gone. So it is deferred as asked
    // unless our cache has it, and it is recorded either way.
    const auto as_asked = [&](VkPipelineCache cache) {
        return next_.vkCreateRayTracingPipelinesKHR(next_.device, deferred, cache, 1, call.infos.data(), call.allocator,
                                                    call.pipelines);
    };
    const Result<PsoDesc> desc = describe(call.infos.front());
    if (!desc) {
        return pass_through(Digest::of(desc.error().message), desc.error(), call.cache, Caching::as_asked, as_asked);
    }
    VkResult result = VK_SUCCESS;
    const auto make = [&](DriverCache* ours) {
        result = ours != nullptr ? at_once(next_.device, vulkan::handle_of(*ours), 1U, call.infos.data(),
                                           call.allocator, call.pipelines)
                                 : as_asked(call.cache);
        result = ours != nullptr && result == VK_SUCCESS ? VK_OPERATION_NOT_DEFERRED_KHR : result;
        return as_created(result, Hit::unknown);
    };
    caches_.note_creation(call.cache,
                          creations_.create(*desc, {.make = make, .never_waits = true, .has_filled_cache = true}));
    return result;
}

} // namespace pso::attaching
