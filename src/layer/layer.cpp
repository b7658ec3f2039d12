// The loader's side of the layer: it finds the next link of each chain, and attaches to each device.
#include "layer/visit.hpp"
#include "vulkan/chain.hpp"

#include <vulkan/vk_layer.h>

#include <cstdlib>
#include <map>
#include <string_view>

namespace pso::layer {
namespace {

/// A driver falls back on the allocator of the instance or device for our objects too. The program's may not be called
/// from our threads, so it gets neither of the two.
constexpr const VkAllocationCallbacks* drivers_own_allocator = nullptr;

struct Instance {
    VkInstance handle = VK_NULL_HANDLE;
    PFN_vkGetInstanceProcAddr next = nullptr;
    std::uint32_t api_version = 0;
    /// The next link's functions that we call. Once the instance has been created, the loader answers with those of the
    /// first link instead.
    std::map<std::string_view, PFN_vkVoidFunction> functions{};
};

struct Device {
    PFN_vkGetDeviceProcAddr next = nullptr; ///< It is the attachment's if there is one.
    PFN_vkQueuePresentKHR present = nullptr;
    std::shared_ptr<Visit> visit{};
};

/// The loader starts an instance and its physical devices with one pointer, and a device and its queues with another.
const void* family_of(const void* dispatchable) {
    return *static_cast<const void* const*>(dispatchable);
}

template <class Value>
class Families {
public:
    /// It is never destroyed, because a program may call Vulkan from its own static destructors.
    [[nodiscard]] static Families& all() {
        static auto* const families = new Families;
        return *families;
    }

    void add(const void* dispatchable, Value value) {
        const std::lock_guard lock(mutex_);
        values_[family_of(dispatchable)] = std::move(value);
    }
    [[nodiscard]] Value find(const void* dispatchable) {
        const std::lock_guard lock(mutex_);
        return values_[family_of(dispatchable)];
    }
    [[nodiscard]] Value take(const void* dispatchable) {
        const std::lock_guard lock(mutex_);
        return std::move(values_.extract(family_of(dispatchable)).mapped());
    }
    [[nodiscard]] std::map<const void*, Value> copy() {
        const std::lock_guard lock(mutex_);
        return values_;
    }

private:
    std::mutex mutex_;
    std::map<const void*, Value> values_;
};

/// Takes this layer's link off the loader's list, as each layer must before it calls the next.
template <class LoaderInfo>
auto* take_link(const void* chain, VkStructureType type) {
    decltype(LoaderInfo{}.u.pLayerInfo) link = nullptr;
    for (const VkBaseInStructure& next : vulkan::Chain(chain)) {
        if (next.sType == type && vulkan::as<LoaderInfo>(next).function == VK_LAYER_LINK_INFO && link == nullptr) {
            auto& links = const_cast<LoaderInfo&>(vulkan::as<LoaderInfo>(next)).u.pLayerInfo;
            link = std::exchange(links, links->pNext);
        }
    }
    return link;
}

VKAPI_ATTR VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo* asked,
                                               const VkAllocationCallbacks* /*allocator*/, VkInstance* instance) {
    const auto* const link =
        take_link<VkLayerInstanceCreateInfo>(asked->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    if (link == nullptr) {
        return VK_ERROR_INITIALIZATION_FAILED;
    }
    // The library needs Vulkan 1.1, which takes nothing away from a program that was written for 1.0. For such a
    // program the loader passes a query of properties on only if the extension is enabled too.
    VkInstanceCreateInfo info = *asked;
    VkApplicationInfo application = info.pApplicationInfo != nullptr
                                        ? *info.pApplicationInfo
                                        : VkApplicationInfo{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO};
    const auto enabled = vulkan::array(info.ppEnabledExtensionNames, info.enabledExtensionCount);
    std::vector<const char*> extensions(enabled.begin(), enabled.end());
    if (application.apiVersion < VK_API_VERSION_1_1) {
        application.apiVersion = VK_API_VERSION_1_1;
        constexpr std::string_view properties = VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME;
        std::erase(extensions, properties);
        extensions.push_back(VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME);
        info.pApplicationInfo = &application;
        info.enabledExtensionCount = vulkan::count_of(extensions);
        info.ppEnabledExtensionNames = extensions.data();
    }
    const PFN_vkGetInstanceProcAddr next = link->pfnNextGetInstanceProcAddr;
    const VkResult result = reinterpret_cast<PFN_vkCreateInstance>(next(nullptr, "vkCreateInstance"))(
        &info, drivers_own_allocator, instance);
    if (result == VK_SUCCESS) {
        Instance created{*instance, next, application.apiVersion};
        for (const char* name :
             {"vkDestroyInstance", "vkEnumerateDeviceExtensionProperties", "vkGetPhysicalDeviceProperties",
              "vkGetPhysicalDeviceProperties2", "vkGetPhysicalDeviceFormatProperties"}) {
            created.functions[name] = next(*instance, name);
        }
        Families<Instance>::all().add(*instance, std::move(created));
    }
    return result;
}

VKAPI_ATTR void VKAPI_CALL destroy_instance(VkInstance instance, const VkAllocationCallbacks* /*allocator*/) {
    if (instance != VK_NULL_HANDLE) {
        Instance destroyed = Families<Instance>::all().take(instance);
        reinterpret_cast<PFN_vkDestroyInstance>(destroyed.functions["vkDestroyInstance"])(instance,
                                                                                          drivers_own_allocator);
    }
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_next_function(VkInstance handle, const char* name) {
    const Instance instance = Families<Instance>::all().find(handle);
    const auto kept = instance.functions.find(name);
    return kept != instance.functions.end() ? kept->second : instance.next(handle, name);
}

/// Many programs exit without destroying their device.
void finish_visits() {
    for (const auto& [family, device] : Families<Device>::all().copy()) {
        if (device.visit != nullptr) {
            device.visit->finish();
        }
    }
}

VKAPI_ATTR VkResult VKAPI_CALL create_device(VkPhysicalDevice gpu, const VkDeviceCreateInfo* info,
                                             const VkAllocationCallbacks* /*allocator*/, VkDevice* device) {
    const auto* const link =
        take_link<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    if (link == nullptr) {
        return VK_ERROR_INITIALIZATION_FAILED;
    }
    const Instance instance = Families<Instance>::all().find(gpu);
    const PFN_vkGetDeviceProcAddr next = link->pfnNextGetDeviceProcAddr;
    const auto create =
        reinterpret_cast<PFN_vkCreateDevice>(link->pfnNextGetInstanceProcAddr(instance.handle, "vkCreateDevice"));
    if (const VkResult result = create(gpu, info, drivers_own_allocator, device); result != VK_SUCCESS) {
        return result;
    }
    const std::shared_ptr<Visit> visit = Visit::begin({.instance = instance.handle,
                                                       .physical_device = gpu,
                                                       .device = *device,
                                                       .get_instance_proc_addr = get_next_function,
                                                       .device_info = info,
                                                       .api_version = instance.api_version,
                                                       .get_device_proc_addr = next});
    Families<Device>::all().add(*device,
                                {.next = visit != nullptr ? vulkan::attached::vkGetDeviceProcAddr : next,
                                 .present = reinterpret_cast<PFN_vkQueuePresentKHR>(next(*device, "vkQueuePresentKHR")),
                                 .visit = visit});
    // What is registered last runs first, so this comes before the clean-up of a driver that has just been loaded.
    (void)std::atexit(finish_visits);
    return VK_SUCCESS;
}

VKAPI_ATTR void VKAPI_CALL destroy_device(VkDevice handle, const VkAllocationCallbacks* /*allocator*/) {
    if (handle != VK_NULL_HANDLE) {
        const Device device = Families<Device>::all().take(handle);
        if (device.visit != nullptr) {
            device.visit->finish();
        }
        reinterpret_cast<PFN_vkDestroyDevice>(device.next(handle, "vkDestroyDevice"))(handle, drivers_own_allocator);
    }
}

VKAPI_ATTR VkResult VKAPI_CALL present(VkQueue queue, const VkPresentInfoKHR* info) {
    const Device device = Families<Device>::all().find(queue);
    const VkResult result = device.present(queue, info);
    if (device.visit != nullptr) {
        device.visit->end_frame();
    }
    return result;
}

template <class Function>
PFN_vkVoidFunction erased(Function function) {
    return reinterpret_cast<PFN_vkVoidFunction>(function);
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_function(VkDevice device, const char* name) {
    const PFN_vkVoidFunction next = Families<Device>::all().find(device).next(device, name);
    const std::string_view wanted = next != nullptr ? name : "";
    return wanted == "vkGetDeviceProcAddr" ? erased(get_device_function)
           : wanted == "vkDestroyDevice"   ? erased(destroy_device)
           : wanted == "vkQueuePresentKHR" ? erased(present)
                                           : next;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_instance_function(VkInstance instance, const char* name) {
    const std::pair<std::string_view, PFN_vkVoidFunction> own[] = {
        {"vkGetInstanceProcAddr", erased(get_instance_function)},
        {"vkGetDeviceProcAddr", erased(get_device_function)},
        {"vkCreateInstance", erased(create_instance)},
        {"vkDestroyInstance", erased(destroy_instance)},
        {"vkCreateDevice", erased(create_device)}};
    for (const auto& [own_name, function] : own) {
        if (own_name == name) {
            return function;
        }
    }
    const PFN_vkGetInstanceProcAddr next =
        instance != VK_NULL_HANDLE ? Families<Instance>::all().find(instance).next : nullptr;
    return next != nullptr ? next(instance, name) : nullptr;
}

} // namespace
} // namespace pso::layer

extern "C" VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface* pVersionStruct) {
    if (pVersionStruct->loaderLayerInterfaceVersion < 2) {
        return VK_ERROR_INITIALIZATION_FAILED;
    }
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = pso::layer::get_instance_function;
    pVersionStruct->pfnGetDeviceProcAddr = pso::layer::get_device_function;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
    return VK_SUCCESS;
}
