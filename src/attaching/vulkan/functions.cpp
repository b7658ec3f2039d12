// The functions that the engine calls instead of Vulkan's.
#include "attaching/vulkan/route.hpp"

#include <string_view>

namespace pso::attaching {
namespace {

/// Where one call goes.
struct Target {
    explicit Target(VkDevice device) : route(find_route(device)) {
        PSOCACHE_ASSERT(route != nullptr && "call vulkan::attach first");
        const RoutedTether* const tether = route->tether.load(std::memory_order_acquire);
        parts = tether != nullptr ? tether->parts() : nullptr;
    }

    Route* route;
    Parts* parts = nullptr; ///< Null if the call is only passed on.
};

/// `keeper` is the member of Parts that wants to know of the object.
template <auto function, auto keeper, class Info, class Object>
VKAPI_ATTR VkResult VKAPI_CALL create_object(VkDevice device, const Info* info, const VkAllocationCallbacks* allocator,
                                             Object* object) {
    const Target target(device);
    const VkResult result = (target.route->next.*function)(device, info, allocator, object);
    if (result == VK_SUCCESS && target.parts != nullptr) {
        (target.parts->*keeper).add(*object, *info);
    }
    return result;
}

template <auto function, auto keeper, auto remove, class Object>
VKAPI_ATTR void VKAPI_CALL destroy_object(VkDevice device, Object object, const VkAllocationCallbacks* allocator) {
    const Target target(device);
    if (target.parts != nullptr) {
        ((target.parts->*keeper).*remove)(object);
    }
    (target.route->next.*function)(device, object, allocator);
}

template <auto function, class Info>
VKAPI_ATTR VkResult VKAPI_CALL create_pipelines(VkDevice device, VkPipelineCache cache, std::uint32_t count,
                                                const Info* infos, const VkAllocationCallbacks* allocator,
                                                VkPipeline* pipelines) {
    const Target target(device);
    return target.parts != nullptr
               ? target.parts->pipelines.create(CreateCall<Info>{cache, {infos, count}, allocator, pipelines})
               : (target.route->next.*function)(device, cache, count, infos, allocator, pipelines);
}

VKAPI_ATTR VkResult VKAPI_CALL create_traced_pipelines(VkDevice device, VkDeferredOperationKHR deferred,
                                                       VkPipelineCache cache, std::uint32_t count,
                                                       const VkRayTracingPipelineCreateInfoKHR* infos,
                                                       const VkAllocationCallbacks* allocator, VkPipeline* pipelines) {
    const Target target(device);
    return target.parts != nullptr
               ? target.parts->pipelines.create({cache, {infos, count}, allocator, pipelines}, deferred)
               : target.route->next.vkCreateRayTracingPipelinesKHR(device, deferred, cache, count, infos, allocator,
                                                                   pipelines);
}

VKAPI_ATTR VkResult VKAPI_CALL get_cache_data(VkDevice device, VkPipelineCache cache, std::size_t* size, void* data) {
    const Target target(device);
    return target.parts != nullptr ? target.parts->caches.get_data(cache, *size, data)
                                   : target.route->next.vkGetPipelineCacheData(device, cache, size, data);
}

VKAPI_ATTR VkResult VKAPI_CALL merge_caches(VkDevice device, VkPipelineCache into, std::uint32_t count,
                                            const VkPipelineCache* sources) {
    const Target target(device);
    const VkResult result = target.route->next.vkMergePipelineCaches(device, into, count, sources);
    if (result == VK_SUCCESS && target.parts != nullptr) {
        target.parts->caches.note_merged(into, {sources, count});
    }
    return result;
}

VKAPI_ATTR void VKAPI_CALL destroy_device(VkDevice device, const VkAllocationCallbacks* allocator) {
    if (device == VK_NULL_HANDLE) {
        return;
    }
    Route& route = *Target(device).route;
    if (RoutedTether* const tether = route.tether.load(std::memory_order_acquire)) {
        tether->leave();
    }
    const PFN_vkDestroyDevice destroy = route.next.vkDestroyDevice;
    route.device.store(VK_NULL_HANDLE, std::memory_order_release);
    destroy(device, allocator);
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_function(VkDevice device, const char* name) {
    const Route* const route = find_route(device);
    const PFN_vkVoidFunction next = route != nullptr ? route->next.vkGetDeviceProcAddr(device, name) : nullptr;
    const std::string_view wanted = next != nullptr ? name : "";
#define PSO_OFFER(function)                                                                                            \
    if (wanted == #function) {                                                                                         \
        return reinterpret_cast<PFN_vkVoidFunction>(vulkan::attached::function);                                       \
    }
    PSOCACHE_VULKAN_ATTACHED_FUNCTIONS(PSO_OFFER)
    PSO_OFFER(vkGetDeviceProcAddr)
#undef PSO_OFFER
    return next;
}

} // namespace
} // namespace pso::attaching

namespace pso::vulkan::attached {

using attaching::EngineCaches;
using attaching::Next;
using attaching::Parts;

#define PSO_CREATE(name, keeper) constinit const PFN_##name name = attaching::create_object<&Next::name, &Parts::keeper>
#define PSO_DESTROY(name, remove)                                                                                      \
    constinit const PFN_##name name =                                                                                  \
        attaching::destroy_object<&Next::name, &Parts::objects, &attaching::Objects::remove>

PSO_CREATE(vkCreateShaderModule, objects);
PSO_CREATE(vkCreateSampler, objects);
PSO_CREATE(vkCreateSamplerYcbcrConversion, objects);
PSO_CREATE(vkCreateSamplerYcbcrConversionKHR, objects);
PSO_CREATE(vkCreateDescriptorSetLayout, objects);
PSO_CREATE(vkCreatePipelineLayout, objects);
PSO_CREATE(vkCreateRenderPass, objects);
PSO_CREATE(vkCreateRenderPass2, objects);
PSO_CREATE(vkCreateRenderPass2KHR, objects);
PSO_CREATE(vkCreatePipelineCache, caches);
PSO_DESTROY(vkDestroyShaderModule, remove_module);
PSO_DESTROY(vkDestroySampler, remove_sampler);
PSO_DESTROY(vkDestroySamplerYcbcrConversion, remove_conversion);
PSO_DESTROY(vkDestroySamplerYcbcrConversionKHR, remove_conversion);
PSO_DESTROY(vkDestroyPipeline, remove_pipeline);
PSO_DESTROY(vkDestroyDescriptorSetLayout, remove_set);
PSO_DESTROY(vkDestroyPipelineLayout, remove_layout);
PSO_DESTROY(vkDestroyRenderPass, remove_pass);

#undef PSO_CREATE
#undef PSO_DESTROY

constinit const PFN_vkDestroyPipelineCache vkDestroyPipelineCache =
    attaching::destroy_object<&Next::vkDestroyPipelineCache, &Parts::caches, &EngineCaches::remove>;
constinit const PFN_vkGetPipelineCacheData vkGetPipelineCacheData = attaching::get_cache_data;
constinit const PFN_vkMergePipelineCaches vkMergePipelineCaches = attaching::merge_caches;
constinit const PFN_vkCreateGraphicsPipelines vkCreateGraphicsPipelines =
    attaching::create_pipelines<&Next::vkCreateGraphicsPipelines>;
constinit const PFN_vkCreateComputePipelines vkCreateComputePipelines =
    attaching::create_pipelines<&Next::vkCreateComputePipelines>;
constinit const PFN_vkCreateRayTracingPipelinesKHR vkCreateRayTracingPipelinesKHR = attaching::create_traced_pipelines;
constinit const PFN_vkDestroyDevice vkDestroyDevice = attaching::destroy_device;
constinit const PFN_vkGetDeviceProcAddr vkGetDeviceProcAddr = attaching::get_device_function;

} // namespace pso::vulkan::attached
