// Ray tracing pipelines, and pipelines that are described as links of their libraries.
#include "vulkan/describer.hpp"

namespace pso::vulkan {

Result<PsoDesc> Describer::describe(const VkRayTracingPipelineCreateInfoKHR& info) && {
    Program& program = desc_.program;
    program.kind = PipelineKind::ray_tracing;
    read_flags(info.flags, info.pNext, link_time_flags);
    for (const VkPipelineShaderStageCreateInfo& stage : array(info.pStages, info.stageCount)) {
        read_stage(stage, info.pNext);
    }
    for (const VkRayTracingShaderGroupCreateInfoKHR& group : array(info.pGroups, info.groupCount)) {
        static_assert(ShaderGroup::none == VK_SHADER_UNUSED_KHR);
        program.ray_tracing.groups.push_back({narrow<GroupKind>(group.type), group.generalShader,
                                              group.closestHitShader, group.anyHitShader, group.intersectionShader});
        block_ = {"pGroups", group.sType};
        offer_all(group.pNext);
        if ((more_flags_ & VK_PIPELINE_CREATE_RAY_TRACING_SHADER_GROUP_HANDLE_CAPTURE_REPLAY_BIT_KHR) != 0 &&
            group.pShaderGroupCaptureReplayHandle != nullptr) {
            fail({Errc::unsupported, "pGroups: pShaderGroupCaptureReplayHandle is valid on one device only"});
        }
    }
    program.ray_tracing.max_recursion = info.maxPipelineRayRecursionDepth;
    if (const VkRayTracingPipelineInterfaceCreateInfoKHR* const sizes = info.pLibraryInterface) {
        program.ray_tracing.payload_size = sizes->maxPipelineRayPayloadSize;
        program.ray_tracing.attribute_size = sizes->maxPipelineRayHitAttributeSize;
        block_ = {"pLibraryInterface", sizes->sType};
        offer_all(sizes->pNext);
    }
    if (const VkPipelineDynamicStateCreateInfo* const dynamic = info.pDynamicState) {
        for (const VkDynamicState state : array(dynamic->pDynamicStates, dynamic->dynamicStateCount)) {
            program.ray_tracing.dynamic_stack_size = true;
            if (state != VK_DYNAMIC_STATE_RAY_TRACING_PIPELINE_STACK_SIZE_KHR) {
                fail({Errc::unsupported, "pDynamicState: a ray tracing pipeline can have only a dynamic stack size"});
            }
        }
    }
    if (info.pLibraryInfo != nullptr) {
        read_links(array(info.pLibraryInfo->pLibraries, info.pLibraryInfo->libraryCount));
    }
    read_layout(info.layout);
    return finish_without_state(info.pNext);
}

Result<PsoDesc> Describer::describe_link(const VkGraphicsPipelineCreateInfo& info,
                                         std::span<const VkPipeline> libraries) {
    read_flags(info.flags, info.pNext, 0);
    read_links(libraries);
    if (info.layout != VK_NULL_HANDLE) {
        read_layout(info.layout);
    }
    return finish();
}

void Describer::read_links(std::span<const VkPipeline> libraries) {
    for (const VkPipeline& library : libraries) {
        const Result<Digest> digest =
            resolver_.linked ? resolver_.linked(library) : Error{Errc::invalid, "Resolver::linked is not set"};
        if (!digest) {
            return fail(digest.error());
        }
        desc_.program.libraries.push_back(*digest);
    }
}

} // namespace pso::vulkan
