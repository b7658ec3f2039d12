#include "tool/foz/create_info.hpp"

namespace pso::tool::foz {
namespace {

VkStencilOpState stencil_face(Value in) {
    return {in["failOp"],      in["passOp"],    in["depthFailOp"], in["compareOp"],
            in["compareMask"], in["writeMask"], in["reference"]};
}

VkPipelineColorBlendAttachmentState blend_attachment(Value in) {
    return {in["blendEnable"],         in["srcColorBlendFactor"], in["dstColorBlendFactor"], in["colorBlendOp"],
            in["srcAlphaBlendFactor"], in["dstAlphaBlendFactor"], in["alphaBlendOp"],        in["colorWriteMask"]};
}

} // namespace

VkSpecializationInfo InfoReader::specialization(Value in) {
    const Bytes& data = *arena_.keep(in["data"].base64());
    const std::size_t size = in["dataSize"];
    in["data"].require(data.size() == size, "does not have dataSize bytes");
    const auto entries = arena_.map(in.elements("mapEntries"), [&](Value item) {
        const VkSpecializationMapEntry entry{item["constantID"], item["offset"], item["size"]};
        item.require(entry.offset <= size && entry.size <= size - entry.offset, "points outside the data");
        return entry;
    });
    return {count_of(entries), entries.data(), size, data.data()};
}

VkPipelineShaderStageCreateInfo InfoReader::stage(Value in) {
    return {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
            chain(in),
            in["flags"],
            in["stage"],
            in["module"].handle<VkShaderModule>(),
            arena_.keep(in["name"].text())->c_str(),
            optional(in, "specializationInfo", &InfoReader::specialization)};
}

VkPipelineVertexInputStateCreateInfo InfoReader::vertex_input(Value in) {
    const auto bindings = arena_.map(in.elements("bindings"), [](Value item) {
        return VkVertexInputBindingDescription{item["binding"], item["stride"], item["inputRate"]};
    });
    const auto attributes = arena_.map(in.elements("attributes"), [](Value item) {
        return VkVertexInputAttributeDescription{item["location"], item["binding"], item["format"], item["offset"]};
    });
    return {VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
            chain(in),
            in["flags"],
            count_of(bindings),
            bindings.data(),
            count_of(attributes),
            attributes.data()};
}

VkPipelineInputAssemblyStateCreateInfo InfoReader::input_assembly(Value in) {
    return {VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, chain(in), in["flags"], in["topology"],
            in["primitiveRestartEnable"]};
}

VkPipelineTessellationStateCreateInfo InfoReader::tessellation(Value in) {
    return {VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO, chain(in), in["flags"],
            in["patchControlPoints"]};
}

VkPipelineViewportStateCreateInfo InfoReader::viewports(Value in) {
    const auto fixed = arena_.map(in.elements("viewports"), [](Value item) {
        return VkViewport{item["x"], item["y"], item["width"], item["height"], item["minDepth"], item["maxDepth"]};
    });
    const auto scissors = arena_.map(in.elements("scissors"), [](Value item) {
        return VkRect2D{{item["x"], item["y"]}, {item["width"], item["height"]}};
    });
    return {VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
            chain(in),
            in["flags"],
            in["viewportCount"],
            exactly(fixed, in["viewportCount"], in),
            in["scissorCount"],
            exactly(scissors, in["scissorCount"], in)};
}

VkPipelineRasterizationStateCreateInfo InfoReader::rasterization(Value in) {
    return {VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
            chain(in),
            in["flags"],
            in["depthClampEnable"],
            in["rasterizerDiscardEnable"],
            in["polygonMode"],
            in["cullMode"],
            in["frontFace"],
            in["depthBiasEnable"],
            in["depthBiasConstantFactor"],
            in["depthBiasClamp"],
            in["depthBiasSlopeFactor"],
            in["lineWidth"]};
}

VkPipelineMultisampleStateCreateInfo InfoReader::multisample(Value in) {
    const std::size_t samples = in["rasterizationSamples"];
    return {VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
            chain(in),
            in["flags"],
            in["rasterizationSamples"],
            in["sampleShadingEnable"],
            in["minSampleShading"],
            exactly(numbers(in, "sampleMask"), (samples + 31) / 32, in),
            in["alphaToCoverageEnable"],
            in["alphaToOneEnable"]};
}

VkPipelineDepthStencilStateCreateInfo InfoReader::depth_stencil(Value in) {
    return {VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
            chain(in),
            in["flags"],
            in["depthTestEnable"],
            in["depthWriteEnable"],
            in["depthCompareOp"],
            in["depthBoundsTestEnable"],
            in["stencilTestEnable"],
            stencil_face(in["front"]),
            stencil_face(in["back"]),
            in["minDepthBounds"],
            in["maxDepthBounds"]};
}

VkPipelineColorBlendStateCreateInfo InfoReader::blend(Value in) {
    const auto attachments = arena_.map(in.elements("attachments"), blend_attachment);
    const std::vector<Value> constants = in["blendConstants"].elements();
    in["blendConstants"].require(constants.size() == 4, "does not have four elements");
    return {VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
            chain(in),
            in["flags"],
            in["logicOpEnable"],
            in["logicOp"],
            count_of(attachments),
            attachments.data(),
            {constants[0], constants[1], constants[2], constants[3]}};
}

VkPipelineDynamicStateCreateInfo InfoReader::dynamic(Value in) {
    const auto states = numbers<VkDynamicState>(in, "dynamicState");
    return {VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, in["flags"], count_of(states),
            states.data()};
}

VkGraphicsPipelineCreateInfo InfoReader::graphics(Value in) {
    const auto stages = array(in, "stages", &InfoReader::stage);
    return {.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
            .pNext = chain(in),
            .flags = in["flags"],
            .stageCount = count_of(stages),
            .pStages = stages.data(),
            .pVertexInputState = optional(in, "vertexInputState", &InfoReader::vertex_input),
            .pInputAssemblyState = optional(in, "inputAssemblyState", &InfoReader::input_assembly),
            .pTessellationState = optional(in, "tessellationState", &InfoReader::tessellation),
            .pViewportState = optional(in, "viewportState", &InfoReader::viewports),
            .pRasterizationState = optional(in, "rasterizationState", &InfoReader::rasterization),
            .pMultisampleState = optional(in, "multisampleState", &InfoReader::multisample),
            .pDepthStencilState = optional(in, "depthStencilState", &InfoReader::depth_stencil),
            .pColorBlendState = optional(in, "colorBlendState", &InfoReader::blend),
            .pDynamicState = optional(in, "dynamicState", &InfoReader::dynamic),
            .layout = in["layout"].handle<VkPipelineLayout>(),
            .renderPass = in["renderPass"].handle<VkRenderPass>(),
            .subpass = in["subpass"],
            .basePipelineIndex = -1};
}

VkComputePipelineCreateInfo InfoReader::compute(Value in) {
    return {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
            .pNext = chain(in),
            .flags = in["flags"],
            .stage = stage(in["stage"]),
            .layout = in["layout"].handle<VkPipelineLayout>(),
            .basePipelineIndex = -1};
}

VkRayTracingPipelineCreateInfoKHR InfoReader::ray_tracing(Value in) {
    const auto stages = array(in, "stages", &InfoReader::stage);
    const auto groups = arena_.map(in.elements("groups"), [](Value item) {
        return VkRayTracingShaderGroupCreateInfoKHR{VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR,
                                                    nullptr,
                                                    item["type"],
                                                    item["generalShader"],
                                                    item["closestHitShader"],
                                                    item["anyHitShader"],
                                                    item["intersectionShader"]};
    });
    VkRayTracingPipelineCreateInfoKHR info{.sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
                                           .pNext = chain(in),
                                           .flags = in["flags"],
                                           .stageCount = count_of(stages),
                                           .pStages = stages.data(),
                                           .groupCount = count_of(groups),
                                           .pGroups = groups.data(),
                                           .maxPipelineRayRecursionDepth = in["maxPipelineRayRecursionDepth"],
                                           .pDynamicState = optional(in, "dynamicState", &InfoReader::dynamic),
                                           .layout = in["layout"].handle<VkPipelineLayout>(),
                                           .basePipelineIndex = -1};
    if (in.has("libraryInfo")) {
        info.pLibraryInfo = static_cast<const VkPipelineLibraryCreateInfoKHR*>(
            pipeline_extension(VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, in["libraryInfo"]));
    }
    if (in.has("libraryInterface")) {
        const Value sizes = in["libraryInterface"];
        info.pLibraryInterface = arena_.keep(VkRayTracingPipelineInterfaceCreateInfoKHR{
            VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_INTERFACE_CREATE_INFO_KHR, nullptr,
            sizes["maxPipelineRayPayloadSize"], sizes["maxPipelineRayHitAttributeSize"]});
    }
    return info;
}

} // namespace pso::tool::foz
