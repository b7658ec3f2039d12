#pragma once

#include "vulkan/chain.hpp"
#include "vulkan/create_info.hpp"

namespace pso::vulkan {

/// Asks the driver whether one creation was a hit in its cache.
class Feedback {
public:
    Feedback() = default;
    Feedback(const Feedback&) = delete;
    Feedback& operator=(const Feedback&) = delete;

    /// Chains itself to `info`, unless that asks already. It must then outlive the creation.
    template <class Info>
    void ask(Info& info) {
        if (const auto* asked = find_in<VkPipelineCreationFeedbackCreateInfo>(info.pNext, request_.sType)) {
            answer_ = asked->pPipelineCreationFeedback;
            return;
        }
        stages_.resize(1);
        if constexpr (requires { info.stageCount; }) {
            stages_.resize(info.stageCount);
        }
        request_.pipelineStageCreationFeedbackCount = count_of(stages_);
        request_.pPipelineStageCreationFeedbacks = stages_.data();
        prepend(info, request_);
    }

    [[nodiscard]] Hit hit() const {
        if ((answer_->flags & VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT) == 0) {
            return Hit::unknown;
        }
        return (answer_->flags & VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT) != 0 ? Hit::yes
                                                                                                        : Hit::no;
    }

private:
    VkPipelineCreationFeedback whole_{};
    /// The first revision of the extension demands one for each stage.
    PerStage<VkPipelineCreationFeedback> stages_;
    VkPipelineCreationFeedbackCreateInfo request_{VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO, nullptr,
                                                  &whole_};
    const VkPipelineCreationFeedback* answer_ = &whole_;
};

} // namespace pso::vulkan
