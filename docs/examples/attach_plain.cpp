// A renderer that links the loader attaches psocache, and puts a namespace in front of the calls that matter.
#include "engine.hpp"
#include "outcome.hpp"

#include <psocache/vulkan_attach.hpp>

int main(int argc, char** argv) {
    const Engine engine(argc, argv);
    const auto psos = *pso::vulkan::attach(
        {engine.instance, engine.gpu, engine.device, vkGetInstanceProcAddr, &engine.device_info, VK_API_VERSION_1_3},
        {.directory = engine.cache_directory});
    psos->precaching().wait();

    const VkShaderModuleCreateInfo module_info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                               .codeSize = engine.compute_spirv.size(),
                                               .pCode =
                                                   reinterpret_cast<const std::uint32_t*>(engine.compute_spirv.data())};
    const VkPipelineLayoutCreateInfo layout_info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
    VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                     .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                               .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                               .pName = "main"}};
    VkPipeline pipeline = VK_NULL_HANDLE;

    namespace attached = pso::vulkan::attached;
    attached::vkCreateShaderModule(engine.device, &module_info, nullptr, &info.stage.module);
    attached::vkCreatePipelineLayout(engine.device, &layout_info, nullptr, &info.layout);
    attached::vkCreateComputePipelines(engine.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline);

    vkDestroyPipeline(engine.device, pipeline, nullptr);
    attached::vkDestroyPipelineLayout(engine.device, info.layout, nullptr);
    attached::vkDestroyShaderModule(engine.device, info.stage.module, nullptr);
    return print_outcome(psos->stats());
}
