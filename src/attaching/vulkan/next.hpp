#pragma once

#include <psocache/vulkan_attach.hpp>

namespace pso::attaching {

/// The functions that ours pass their calls on to: the driver's, the loader's or the next layer's.
struct Next {
    Next() = default;
    Next(VkDevice of_device, PFN_vkGetDeviceProcAddr get) : device(of_device), vkGetDeviceProcAddr(get) {
#define PSO_LOAD(name) name = reinterpret_cast<PFN_##name>(get(device, #name));
        PSOCACHE_VULKAN_ATTACHED_FUNCTIONS(PSO_LOAD)
#undef PSO_LOAD
        // Some tables put the extension's function under the core name.
        vkCreateRenderPass2 = vkCreateRenderPass2 != nullptr ? vkCreateRenderPass2 : vkCreateRenderPass2KHR;
    }

    VkDevice device = VK_NULL_HANDLE;
    PFN_vkGetDeviceProcAddr vkGetDeviceProcAddr = nullptr;
#define PSO_MEMBER(name) PFN_##name name = nullptr;
    PSOCACHE_VULKAN_ATTACHED_FUNCTIONS(PSO_MEMBER)
#undef PSO_MEMBER
};

} // namespace pso::attaching
