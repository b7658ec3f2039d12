// An engine that keeps its own VkPipelineCache and its own pipeline code, and takes only the safe file around it.
#include "engine.hpp"

#include <psocache/disk_cache.hpp>
#include <psocache/vulkan.hpp>

#include <cstdio>

int main(int argc, char** argv) {
    const Engine engine(argc, argv);
    const pso::vulkan::Config config{engine.instance,       engine.gpu,          engine.device,
                                     vkGetInstanceProcAddr, &engine.device_info, VK_API_VERSION_1_3};

    pso::DiskCache disk(*pso::vulkan::identity(config), engine.cache_directory);
    VkPipelineCache cache = VK_NULL_HANDLE;
    const pso::Start start = disk.load([&](std::span<const std::byte> blob) {
        const VkPipelineCacheCreateInfo info{VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO, nullptr, 0, blob.size(),
                                             blob.data()};
        return vkCreatePipelineCache(engine.device, &info, nullptr, &cache) == VK_SUCCESS;
    });

    const MaterialInfo material(engine, 0.5F);
    VkGraphicsPipelineCreateInfo info = material.info;
    VkPipelineCreationFeedback feedback{};
    const VkPipelineCreationFeedbackCreateInfo ask{VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO, info.pNext,
                                                   &feedback};
    info.pNext = &ask;
    VkPipeline pipeline = VK_NULL_HANDLE;
    const VkResult created = vkCreateGraphicsPipelines(engine.device, cache, 1, &info, nullptr, &pipeline);

    const pso::Result<> saved = disk.save([&] {
        std::size_t size = 0;
        vkGetPipelineCacheData(engine.device, cache, &size, nullptr);
        std::vector<std::byte> blob(size);
        blob.resize(vkGetPipelineCacheData(engine.device, cache, &size, blob.data()) >= VK_SUCCESS ? size : 0);
        return blob;
    });

    const bool hit = (feedback.flags & VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT) != 0;
    std::printf("%s start, cache hits %d\n", start == pso::Start::warm ? "warm" : "cold", hit ? 1 : 0);
    vkDestroyPipeline(engine.device, pipeline, nullptr);
    vkDestroyPipelineCache(engine.device, cache, nullptr);
    return created == VK_SUCCESS && saved ? 0 : 1;
}
