#pragma once

#include "vulkan/chain.hpp"
#include "vulkan/create_info.hpp"

#include <type_traits>

namespace pso::vulkan {

struct Outcome {
    VkResult result;
    Hit hit = Hit::unknown;
};

/// Makes one creation through `call(info)`, and finds out whether it was a hit in the driver's cache.
template <class Info, class Call>
[[nodiscard]] Outcome create_and_ask(HitReports reports, Info info, const Call& call) {
    if (reports == HitReports::none) {
        return {call(info)};
    }
    VkPipelineCreationFeedback own{};
    // The first revision of the extension demands one for each stage.
    PerStage<VkPipelineCreationFeedback> stages;
    VkPipelineCreationFeedbackCreateInfo request{VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO, nullptr,
                                                 &own};
    const auto* asked = find_in<VkPipelineCreationFeedbackCreateInfo>(info.pNext, request.sType);
    const VkPipelineCreationFeedback& answer = asked != nullptr ? *asked->pPipelineCreationFeedback : own;
    if (asked == nullptr) {
        if constexpr (requires { info.stageCount; }) {
            stages.resize(info.stageCount);
        } else {
            stages.resize(1);
        }
        request.pipelineStageCreationFeedbackCount = count_of(stages);
        request.pPipelineStageCreationFeedbacks = stages.data();
        prepend(info, request);
    }

    const bool probes = reports == HitReports::probe_graphics && std::is_same_v<Info, VkGraphicsPipelineCreateInfo>;
    Info first = info;
    first.flags |= probes ? VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT : 0;
    const VkResult result = call(first);
    if (result == VK_PIPELINE_COMPILE_REQUIRED && first.flags != info.flags) {
        return {call(info), Hit::no};
    }
    if (result != VK_SUCCESS || (answer.flags & VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT) == 0) {
        return {result};
    }
    const bool hit = (answer.flags & VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT) != 0;
    return {result, hit ? Hit::yes : Hit::no};
}

} // namespace pso::vulkan
