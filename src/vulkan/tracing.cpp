// The backend's ray tracing pipelines.
#include "vulkan/backend.hpp"
#include "vulkan/chain.hpp"
#include "vulkan/results.hpp"

#include <thread>

namespace pso::vulkan {
namespace {

/// With fewer shaders than this, there is too little for other threads to take.
constexpr std::uint32_t fewest_stages_to_share = 8;

} // namespace

Result<Created> VulkanBackend::compile_traced(const CreateInfo& info, VkRayTracingPipelineCreateInfoKHR traced) {
    const Program& program = info.desc.program;
    const RayTracing& tracing = program.ray_tracing;
    std::vector<VkRayTracingShaderGroupCreateInfoKHR> groups;
    groups.reserve(tracing.groups.size());
    for (const ShaderGroup& group : tracing.groups) {
        groups.push_back({VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR, nullptr,
                          to<VkRayTracingShaderGroupTypeKHR>(group.kind), group.general, group.closest_hit,
                          group.any_hit, group.intersection});
    }
    traced.groupCount = count_of(groups);
    traced.pGroups = groups.data();
    traced.maxPipelineRayRecursionDepth = tracing.max_recursion;

    std::vector<VkPipeline> handles(info.libraries.size());
    std::ranges::transform(info.libraries, handles.begin(), [](Pipeline library) { return pipeline(library); });
    const VkPipelineLibraryCreateInfoKHR libraries{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr,
                                                   count_of(handles), handles.data()};
    traced.pLibraryInfo = handles.empty() ? nullptr : &libraries;

    const VkRayTracingPipelineInterfaceCreateInfoKHR sizes{
        VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_INTERFACE_CREATE_INFO_KHR, nullptr, tracing.payload_size,
        tracing.attribute_size};
    const bool has_sizes = !handles.empty() || program.flags.has(ProgramFlag::library) ||
                           (tracing.payload_size != 0 && context_->info.capabilities.libraries);
    traced.pLibraryInterface = has_sizes ? &sizes : nullptr;

    const VkDynamicState stack_size = VK_DYNAMIC_STATE_RAY_TRACING_PIPELINE_STACK_SIZE_KHR;
    const VkPipelineDynamicStateCreateInfo dynamic{VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0, 1,
                                                   &stack_size};
    traced.pDynamicState = tracing.dynamic_stack_size ? &dynamic : nullptr;
    return call_hook(info, {.ray_tracing = &traced});
}

VkResult VulkanBackend::create_traced(VkPipelineCache cache, const VkRayTracingPipelineCreateInfoKHR& traced,
                                      Helpers* helpers, VkPipeline& created) const {
    const Context& context = *context_;
    const VolkDeviceTable& vk = context.vk;
    VkDeferredOperationKHR operation = VK_NULL_HANDLE;
    if (helpers != nullptr && traced.stageCount >= fewest_stages_to_share &&
        vk.vkCreateDeferredOperationKHR(context.device, context.allocator(), &operation) != VK_SUCCESS) {
        operation = VK_NULL_HANDLE;
    }
    VkResult result =
        vk.vkCreateRayTracingPipelinesKHR(context.device, operation, cache, 1, &traced, context.allocator(), &created);
    if (result == VK_OPERATION_DEFERRED_KHR) {
        const auto join = [&] { return vk.vkDeferredOperationJoinKHR(context.device, operation); };
        const std::uint32_t threads = vk.vkGetDeferredOperationMaxConcurrencyKHR(context.device, operation);
        helpers->share(std::max(threads, 1U) - 1, [&] {
            // The driver has nothing for this thread just now, and may have more later.
            while (join() == VK_THREAD_IDLE_KHR) {
                std::this_thread::sleep_for(std::chrono::microseconds(200));
            }
        });
        while ((result = vk.vkGetDeferredOperationResultKHR(context.device, operation)) == VK_NOT_READY) {
            join();
        }
    }
    if (operation != VK_NULL_HANDLE) {
        vk.vkDestroyDeferredOperationKHR(context.device, operation, context.allocator());
    }
    return result == VK_OPERATION_NOT_DEFERRED_KHR ? VK_SUCCESS : result;
}

Result<GroupHandles> VulkanBackend::group_handles(Pipeline pipeline, std::uint32_t count) {
    GroupHandles handles{.size = context_->properties.tracing.shaderGroupHandleSize};
    handles.bytes.resize(std::size_t{handles.size} * count);
    if (const VkResult result = count == 0 ? VK_SUCCESS
                                           : context_->vk.vkGetRayTracingShaderGroupHandlesKHR(
                                                 context_->device, vulkan::pipeline(pipeline), 0, count,
                                                 handles.bytes.size(), handles.bytes.data())) {
        return call_failed("vkGetRayTracingShaderGroupHandlesKHR", result);
    }
    return handles;
}

} // namespace pso::vulkan
