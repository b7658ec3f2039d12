// Stands in for a renderer that knows nothing of psocache, and calls Vulkan through a table of functions.
#pragma once

#include "engine.hpp"

/// `vk` has members with Vulkan's names.
template <class Table>
void render(const Engine& engine, const Table& vk) {
    const auto make_module = [&](std::span<const std::byte> spirv) {
        const VkShaderModuleCreateInfo info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                            .codeSize = spirv.size(),
                                            .pCode = reinterpret_cast<const std::uint32_t*>(spirv.data())};
        VkShaderModule module = VK_NULL_HANDLE;
        vk.vkCreateShaderModule(engine.device, &info, nullptr, &module);
        return module;
    };
    const MaterialInfo material(engine, 0.5F);
    VkPipelineShaderStageCreateInfo stages[] = {material.info.pStages[0], material.info.pStages[1]};
    stages[0].module = make_module(engine.vertex_spirv);
    stages[1].module = make_module(engine.fragment_spirv);
    VkGraphicsPipelineCreateInfo info = material.info;
    info.pStages = stages;
    const VkPipelineLayoutCreateInfo layout_info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
    vk.vkCreatePipelineLayout(engine.device, &layout_info, nullptr, &info.layout);

    VkPipeline pipeline = VK_NULL_HANDLE;
    vk.vkCreateGraphicsPipelines(engine.device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline);
    engine.draw(pipeline);

    vk.vkDestroyPipeline(engine.device, pipeline, nullptr);
    vk.vkDestroyPipelineLayout(engine.device, info.layout, nullptr);
    vk.vkDestroyShaderModule(engine.device, stages[1].module, nullptr);
    vk.vkDestroyShaderModule(engine.device, stages[0].module, nullptr);
}
