// A Vulkan driver that hands everything to the real one, which FAULTY_DRIVER_REAL names, except for compute pipelines
// whose first specialisation constant is listed, as in "3 17", in one of these variables:
//   FAULTY_DRIVER_CRASH   the process dies
//   FAULTY_DRIVER_REFUSE  the creation fails
//   FAULTY_DRIVER_HANG    it writes a line to the pipe FAULTY_DRIVER_LATCH, keeps that open and never returns
// With FAULTY_DRIVER_CRASH_AT_START the process dies as soon as the driver is used.
#include <vulkan/vulkan_core.h>

#include <dlfcn.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

namespace {

PFN_vkGetDeviceProcAddr real_get_device_proc_addr = nullptr;

template <class Function>
Function real(const char* name) {
    static void* const library = dlopen(std::getenv("FAULTY_DRIVER_REAL"), RTLD_NOW);
    return reinterpret_cast<Function>(dlsym(library, name));
}

/// Leaves no core file, unlike a real fault; the parent cannot tell the two apart by more than their names.
void die() {
    std::raise(SIGKILL);
}

bool is_listed(const char* variable, std::uint32_t tag) {
    const char* const list = std::getenv(variable);
    return list != nullptr &&
           (" " + std::string(list) + " ").find(" " + std::to_string(tag) + " ") != std::string::npos;
}

VkResult create_compute_pipelines(VkDevice device, VkPipelineCache cache, std::uint32_t count,
                                  const VkComputePipelineCreateInfo* infos, const VkAllocationCallbacks* allocator,
                                  VkPipeline* pipelines) {
    const VkSpecializationInfo& constants = *infos->stage.pSpecializationInfo;
    std::uint32_t tag = 0;
    std::memcpy(&tag, static_cast<const char*>(constants.pData) + constants.pMapEntries->offset, sizeof(tag));
    if (is_listed("FAULTY_DRIVER_CRASH", tag)) {
        die();
    }
    if (is_listed("FAULTY_DRIVER_REFUSE", tag)) {
        // Real drivers chatter on standard output too.
        std::printf("no, not %u\n", tag);
        std::fflush(stdout);
        *pipelines = VK_NULL_HANDLE;
        return VK_ERROR_UNKNOWN;
    }
    if (is_listed("FAULTY_DRIVER_HANG", tag)) {
        std::FILE* const latch = std::fopen(std::getenv("FAULTY_DRIVER_LATCH"), "w");
        std::fprintf(latch, "hanging\n");
        std::fflush(latch);
        for (;;) {
            pause();
        }
    }
    return reinterpret_cast<PFN_vkCreateComputePipelines>(real_get_device_proc_addr(
        device, "vkCreateComputePipelines"))(device, cache, count, infos, allocator, pipelines);
}

PFN_vkVoidFunction get_device_proc_addr(VkDevice device, const char* name) {
    return std::string_view(name) == "vkCreateComputePipelines"
               ? reinterpret_cast<PFN_vkVoidFunction>(create_compute_pipelines)
               : real_get_device_proc_addr(device, name);
}

} // namespace

extern "C" VkResult vk_icdNegotiateLoaderICDInterfaceVersion(std::uint32_t* version) {
    if (std::getenv("FAULTY_DRIVER_CRASH_AT_START") != nullptr) {
        die();
    }
    return real<VkResult (*)(std::uint32_t*)>(__func__)(version);
}

extern "C" PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
    const PFN_vkVoidFunction function = real<PFN_vkGetInstanceProcAddr>(__func__)(instance, name);
    if (function == nullptr || std::string_view(name) != "vkGetDeviceProcAddr") {
        return function;
    }
    real_get_device_proc_addr = reinterpret_cast<PFN_vkGetDeviceProcAddr>(function);
    return reinterpret_cast<PFN_vkVoidFunction>(get_device_proc_addr);
}
