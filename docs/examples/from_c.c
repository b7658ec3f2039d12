/* Both uses of the C header, in C99. The command line is CACHE_DIRECTORY [--no-draw]. */
#include <psocache/psocache.h>

#include <idle_comp.spv.h>

#include <stdio.h>

/* Creates and destroys one pipeline with the functions that `load` gives. True if the driver had it in a cache. */
static bool create_pipeline(VkDevice device, PFN_vkGetDeviceProcAddr load, VkPipelineCache cache) {
#define CALL(name) ((PFN_##name)load(device, #name))
    const VkShaderModuleCreateInfo code = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = sizeof idle_comp, .pCode = idle_comp};
    const VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
    VkPipelineCreationFeedback feedback = {0};
    const VkPipelineCreationFeedbackCreateInfo ask = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO,
                                                      .pPipelineCreationFeedback = &feedback};
    VkComputePipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                        .pNext = &ask,
                                        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                  .pName = "main"}};
    VkPipeline pipeline = VK_NULL_HANDLE;
    CALL(vkCreateShaderModule)(device, &code, NULL, &info.stage.module);
    CALL(vkCreatePipelineLayout)(device, &layout, NULL, &info.layout);
    CALL(vkCreateComputePipelines)(device, cache, 1, &info, NULL, &pipeline);
    CALL(vkDestroyPipeline)(device, pipeline, NULL);
    CALL(vkDestroyPipelineLayout)(device, info.layout, NULL);
    CALL(vkDestroyShaderModule)(device, info.stage.module, NULL);
    return (feedback.flags & VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT) != 0;
}

static void play(VkInstance instance, VkPhysicalDevice gpu, VkDevice device, const VkDeviceCreateInfo* device_info,
                 const char* directory) {
    const psocache_vulkan_device vulkan = {sizeof vulkan, instance,          gpu, device, vkGetInstanceProcAddr,
                                           device_info,   VK_API_VERSION_1_3};
    const psocache_options options = {sizeof options, directory};
    psocache_attachment* psos = psocache_vulkan_attach(&vulkan, &options);
    PFN_vkGetDeviceProcAddr load = psos != NULL ? psocache_vulkan_get_device_proc_addr : vkGetDeviceProcAddr;
    psocache_wait(psos);

    const bool attached_hit = create_pipeline(device, load, VK_NULL_HANDLE);
    psocache_status status = {sizeof status};
    psocache_get_status(psos, &status);
    psocache_detach(psos);

    psocache_disk_cache* disk = psocache_vulkan_open_disk_cache(&vulkan, &options);
    const bool disk_hit = create_pipeline(device, vkGetDeviceProcAddr, psocache_vulkan_pipeline_cache(disk));
    psocache_save_disk_cache(disk);
    psocache_close_disk_cache(disk);

    printf("missed %d, attached hit %d, disk cache hit %d\n", (int)status.missed, attached_hit, disk_hit);
}

int main(int argc, char** argv) {
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo instance_info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                                .pApplicationInfo = &application};
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
    const VkDeviceCreateInfo device_info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue};
    VkInstance instance = VK_NULL_HANDLE;
    VkPhysicalDevice gpu = VK_NULL_HANDLE;
    VkDevice device = VK_NULL_HANDLE;
    uint32_t count = 1;
    if (argc < 2 || vkCreateInstance(&instance_info, NULL, &instance) != VK_SUCCESS ||
        vkEnumeratePhysicalDevices(instance, &count, &gpu) < VK_SUCCESS || count == 0 ||
        vkCreateDevice(gpu, &device_info, NULL, &device) != VK_SUCCESS) {
        fputs("it needs a cache directory and a Vulkan 1.3 device\n", stderr);
        return 2;
    }
    play(instance, gpu, device, &device_info, argv[1]);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(instance, NULL);
    return 0;
}
