#include "tool/vulkan/driver_spy.hpp"

#include "tool/vulkan/foz_samples.hpp"

#include <map>

// {"member": in.member}, for each of the arguments.
#define SPY_MEMBERS(...) spy::members(#__VA_ARGS__, json::array({__VA_ARGS__}))

namespace pso::test::spy {
namespace {

using nlohmann::json;

PFN_vkGetInstanceProcAddr real_instance_proc = nullptr;
PFN_vkGetDeviceProcAddr real_device_proc = nullptr;
PFN_vkVoidFunction real_properties = nullptr;
std::map<std::uint64_t, json> objects;
json last_pipeline;

/// `names` is "in.a, in.b.c"; each member takes the last word of its name.
json members(std::string_view names, const json& values) {
    json object;
    for (const json& value : values) {
        const std::string_view name = names.substr(0, names.find(','));
        object[name.substr(name.rfind('.') + 1)] = value;
        names.remove_prefix(std::min(name.size() + 1, names.size()));
    }
    return object;
}

json operator|(json first, const json& second) {
    first.update(second);
    return first;
}

template <class Handle>
json object(Handle handle) {
    return handle == VK_NULL_HANDLE ? json() : objects.at(std::bit_cast<std::uint64_t>(handle));
}

template <class T>
json write(const T& in);

template <class T>
json each(const T* first, std::size_t count) {
    json array = json::array();
    for (std::size_t i = 0; first != nullptr && i < count; ++i) {
        array.push_back(write(first[i]));
    }
    return array;
}

template <class T>
json one(const T* in) {
    return in != nullptr ? write(*in) : json();
}

template <class T>
json fields(const T& in) {
    if constexpr (std::is_pointer_v<T>) {
        return object(in);
    } else {
        return in;
    }
}

// clang-format off
json fields(const VkSamplerCreateInfo& in) {
    return SPY_MEMBERS(in.magFilter, in.minFilter, in.mipmapMode, in.addressModeU, in.addressModeV, in.addressModeW,
                       in.mipLodBias, in.anisotropyEnable, in.maxAnisotropy, in.compareEnable, in.compareOp, in.minLod,
                       in.maxLod, in.borderColor, in.unnormalizedCoordinates);
}
json fields(const VkDescriptorSetLayoutBinding& in) {
    return SPY_MEMBERS(in.binding, in.descriptorType, in.descriptorCount, in.stageFlags) |
           json{{"immutableSamplers", each(in.pImmutableSamplers, in.descriptorCount)}};
}
json fields(const VkDescriptorSetLayoutCreateInfo& in) { return {{"bindings", each(in.pBindings, in.bindingCount)}}; }
json fields(const VkPushConstantRange& in) { return SPY_MEMBERS(in.stageFlags, in.offset, in.size); }
json fields(const VkPipelineLayoutCreateInfo& in) {
    return {{"setLayouts", each(in.pSetLayouts, in.setLayoutCount)},
            {"pushConstantRanges", each(in.pPushConstantRanges, in.pushConstantRangeCount)}};
}

// Both versions of each of a pass's structs.
template <class T> requires requires(T in) { in.loadOp; }
json fields(const T& in) {
    return SPY_MEMBERS(in.format, in.samples, in.loadOp, in.storeOp, in.stencilLoadOp, in.stencilStoreOp,
                       in.initialLayout, in.finalLayout);
}
json fields(const VkAttachmentReference& in) { return SPY_MEMBERS(in.attachment, in.layout); }
json fields(const VkAttachmentReference2& in) { return SPY_MEMBERS(in.attachment, in.layout, in.aspectMask); }
template <class T> requires requires(T in) { in.pipelineBindPoint; }
json fields(const T& in) {
    json out{{"pipelineBindPoint", in.pipelineBindPoint},
             {"inputAttachments", each(in.pInputAttachments, in.inputAttachmentCount)},
             {"colorAttachments", each(in.pColorAttachments, in.colorAttachmentCount)},
             {"resolveAttachments", each(in.pResolveAttachments, in.colorAttachmentCount)},
             {"preserveAttachments", each(in.pPreserveAttachments, in.preserveAttachmentCount)},
             {"depthStencilAttachment", one(in.pDepthStencilAttachment)}};
    if constexpr (requires { in.viewMask; }) {
        out["viewMask"] = in.viewMask;
    }
    return out;
}
template <class T> requires requires(T in) { in.srcSubpass; }
json fields(const T& in) {
    json out = SPY_MEMBERS(in.srcSubpass, in.dstSubpass, in.srcStageMask, in.dstStageMask, in.srcAccessMask,
                           in.dstAccessMask, in.dependencyFlags);
    if constexpr (requires { in.viewOffset; }) {
        out["viewOffset"] = in.viewOffset;
    }
    return out;
}
template <class T> requires requires(T in) { in.pSubpasses; }
json fields(const T& in) {
    return {{"attachments", each(in.pAttachments, in.attachmentCount)},
            {"subpasses", each(in.pSubpasses, in.subpassCount)},
            {"dependencies", each(in.pDependencies, in.dependencyCount)}};
}

json fields(const VkShaderModuleCreateInfo& in) {
    return {{"code", to_string(ContentHash::of(ByteView(reinterpret_cast<const std::byte*>(in.pCode), in.codeSize)))}};
}
json fields(const VkSpecializationMapEntry& in) { return SPY_MEMBERS(in.constantID, in.offset, in.size); }
json fields(const VkSpecializationInfo& in) {
    return {{"data", base64({static_cast<const std::byte*>(in.pData), in.dataSize})},
            {"mapEntries", each(in.pMapEntries, in.mapEntryCount)}};
}
json fields(const VkPipelineShaderStageCreateInfo& in) {
    return {{"stage", in.stage}, {"module", object(in.module)}, {"name", in.pName},
            {"specializationInfo", one(in.pSpecializationInfo)}};
}
json fields(const VkVertexInputBindingDescription& in) { return SPY_MEMBERS(in.binding, in.stride, in.inputRate); }
json fields(const VkVertexInputBindingDivisorDescriptionEXT& in) { return SPY_MEMBERS(in.binding, in.divisor); }
json fields(const VkVertexInputAttributeDescription& in) {
    return SPY_MEMBERS(in.location, in.binding, in.format, in.offset);
}
json fields(const VkPipelineVertexInputStateCreateInfo& in) {
    return {{"bindings", each(in.pVertexBindingDescriptions, in.vertexBindingDescriptionCount)},
            {"attributes", each(in.pVertexAttributeDescriptions, in.vertexAttributeDescriptionCount)}};
}
json fields(const VkPipelineInputAssemblyStateCreateInfo& in) {
    return SPY_MEMBERS(in.topology, in.primitiveRestartEnable);
}
json fields(const VkPipelineTessellationStateCreateInfo& in) { return SPY_MEMBERS(in.patchControlPoints); }
json fields(const VkViewport& in) { return SPY_MEMBERS(in.x, in.y, in.width, in.height, in.minDepth, in.maxDepth); }
json fields(const VkRect2D& in) { return SPY_MEMBERS(in.offset.x, in.offset.y, in.extent.width, in.extent.height); }
json fields(const VkPipelineViewportStateCreateInfo& in) {
    return SPY_MEMBERS(in.viewportCount, in.scissorCount) |
           json{{"viewports", each(in.pViewports, in.viewportCount)}, {"scissors", each(in.pScissors, in.scissorCount)}};
}
json fields(const VkPipelineRasterizationStateCreateInfo& in) {
    return SPY_MEMBERS(in.depthClampEnable, in.rasterizerDiscardEnable, in.polygonMode, in.cullMode, in.frontFace,
                       in.depthBiasEnable, in.depthBiasConstantFactor, in.depthBiasClamp, in.depthBiasSlopeFactor,
                       in.lineWidth);
}
json fields(const VkPipelineMultisampleStateCreateInfo& in) {
    return SPY_MEMBERS(in.rasterizationSamples, in.sampleShadingEnable, in.minSampleShading, in.alphaToCoverageEnable,
                       in.alphaToOneEnable) | json{{"sampleMask", each(in.pSampleMask, 1)}};
}
json fields(const VkStencilOpState& in) {
    return SPY_MEMBERS(in.failOp, in.passOp, in.depthFailOp, in.compareOp, in.compareMask, in.writeMask, in.reference);
}
json fields(const VkPipelineDepthStencilStateCreateInfo& in) {
    return SPY_MEMBERS(in.depthTestEnable, in.depthWriteEnable, in.depthCompareOp, in.depthBoundsTestEnable,
                       in.stencilTestEnable, in.minDepthBounds, in.maxDepthBounds) |
           json{{"front", write(in.front)}, {"back", write(in.back)}};
}
json fields(const VkPipelineColorBlendAttachmentState& in) {
    return SPY_MEMBERS(in.blendEnable, in.srcColorBlendFactor, in.dstColorBlendFactor, in.colorBlendOp,
                       in.srcAlphaBlendFactor, in.dstAlphaBlendFactor, in.alphaBlendOp, in.colorWriteMask);
}
json fields(const VkPipelineColorBlendStateCreateInfo& in) {
    return SPY_MEMBERS(in.logicOpEnable, in.logicOp, in.blendConstants) |
           json{{"attachments", each(in.pAttachments, in.attachmentCount)}};
}
json fields(const VkPipelineDynamicStateCreateInfo& in) {
    return {{"dynamicState", each(in.pDynamicStates, in.dynamicStateCount)}};
}
json fields(const VkGraphicsPipelineCreateInfo& in) {
    return {{"stages", each(in.pStages, in.stageCount)}, {"layout", object(in.layout)},
            {"renderPass", object(in.renderPass)}, {"subpass", in.subpass},
            {"vertexInputState", one(in.pVertexInputState)}, {"inputAssemblyState", one(in.pInputAssemblyState)},
            {"tessellationState", one(in.pTessellationState)}, {"viewportState", one(in.pViewportState)},
            {"rasterizationState", one(in.pRasterizationState)}, {"multisampleState", one(in.pMultisampleState)},
            {"depthStencilState", one(in.pDepthStencilState)}, {"colorBlendState", one(in.pColorBlendState)},
            {"dynamicState", one(in.pDynamicState)}};
}
json fields(const VkComputePipelineCreateInfo& in) {
    return {{"stage", write(in.stage)}, {"layout", object(in.layout)}};
}
// clang-format on

#define SPY_CASE(type, Struct, result)                                                                                 \
    case VK_STRUCTURE_TYPE_##type: {                                                                                   \
        const auto& in = *reinterpret_cast<const Struct*>(next);                                                       \
        return result;                                                                                                 \
    }

/// A struct that is not known here still shows, by its type.
json extension(const VkBaseInStructure* next) {
    switch (next->sType) {
        SPY_CASE(PIPELINE_RENDERING_CREATE_INFO, VkPipelineRenderingCreateInfo,
                 (SPY_MEMBERS(in.viewMask, in.depthAttachmentFormat, in.stencilAttachmentFormat) |
                  json{{"colorAttachmentFormats", each(in.pColorAttachmentFormats, in.colorAttachmentCount)}}))
        SPY_CASE(PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT,
                 VkPipelineRasterizationDepthClipStateCreateInfoEXT, SPY_MEMBERS(in.flags, in.depthClipEnable))
        SPY_CASE(
            PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT, VkPipelineRasterizationLineStateCreateInfoEXT,
            SPY_MEMBERS(in.lineRasterizationMode, in.stippledLineEnable, in.lineStippleFactor, in.lineStipplePattern))
        SPY_CASE(PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT,
                 VkPipelineRasterizationProvokingVertexStateCreateInfoEXT, SPY_MEMBERS(in.provokingVertexMode))
        SPY_CASE(PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT, VkPipelineViewportDepthClipControlCreateInfoEXT,
                 SPY_MEMBERS(in.negativeOneToOne))
        SPY_CASE(PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_EXT, VkPipelineVertexInputDivisorStateCreateInfoEXT,
                 (SPY_MEMBERS(in.vertexBindingDivisorCount) |
                  json{{"vertexBindingDivisors", each(in.pVertexBindingDivisors, in.vertexBindingDivisorCount)}}))
        SPY_CASE(DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, VkDescriptorSetLayoutBindingFlagsCreateInfo,
                 (json{{"bindingFlags", each(in.pBindingFlags, in.bindingCount)}}))
        SPY_CASE(SAMPLER_REDUCTION_MODE_CREATE_INFO, VkSamplerReductionModeCreateInfo, SPY_MEMBERS(in.reductionMode))
        SPY_CASE(RENDER_PASS_MULTIVIEW_CREATE_INFO, VkRenderPassMultiviewCreateInfo,
                 (json{{"viewMasks", each(in.pViewMasks, in.subpassCount)},
                       {"viewOffsets", each(in.pViewOffsets, in.dependencyCount)},
                       {"correlationMasks", each(in.pCorrelationMasks, in.correlationMaskCount)}}))
        SPY_CASE(SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE, VkSubpassDescriptionDepthStencilResolve,
                 (SPY_MEMBERS(in.depthResolveMode, in.stencilResolveMode) |
                  json{{"depthStencilResolveAttachment", one(in.pDepthStencilResolveAttachment)}}))
    default: return json::object();
    }
}

template <class T>
json write(const T& in) {
    json out = fields(in);
    if constexpr (requires { in.flags; }) {
        out["flags"] = in.flags;
    }
    if constexpr (requires { in.pNext; }) {
        for (const auto* next = static_cast<const VkBaseInStructure*>(in.pNext); next != nullptr; next = next->pNext) {
            out["pNext"].push_back(extension(next) | json{{"sType", next->sType}});
        }
    }
    return out;
}

/// Stands in for the function that takes this create info.
template <class Info>
struct Hook {
    static inline PFN_vkVoidFunction real = nullptr;

    template <class Handle>
    static VkResult create(VkDevice device, const Info* info, const VkAllocationCallbacks* allocator, Handle* made) {
        const VkResult result = reinterpret_cast<decltype(&create<Handle>)>(real)(device, info, allocator, made);
        objects[std::bit_cast<std::uint64_t>(*made)] = write(*info);
        return result;
    }

    static VkResult create_pipelines(VkDevice device, VkPipelineCache cache, std::uint32_t count, const Info* infos,
                                     const VkAllocationCallbacks* allocator, VkPipeline* made) {
        last_pipeline = write(*infos);
        return reinterpret_cast<decltype(&create_pipelines)>(real)(device, cache, count, infos, allocator, made);
    }
};

template <class Info, class Handle>
PFN_vkVoidFunction hook(PFN_vkVoidFunction real) {
    Hook<Info>::real = real;
    if constexpr (std::is_same_v<Handle, VkPipeline>) {
        return reinterpret_cast<PFN_vkVoidFunction>(&Hook<Info>::create_pipelines);
    } else {
        return reinterpret_cast<PFN_vkVoidFunction>(&Hook<Info>::template create<Handle>);
    }
}

PFN_vkVoidFunction device_proc(VkDevice device, const char* name) {
    static const std::map<std::string_view, PFN_vkVoidFunction (*)(PFN_vkVoidFunction)> hooks{
        {"vkCreateSampler", hook<VkSamplerCreateInfo, VkSampler>},
        {"vkCreateDescriptorSetLayout", hook<VkDescriptorSetLayoutCreateInfo, VkDescriptorSetLayout>},
        {"vkCreatePipelineLayout", hook<VkPipelineLayoutCreateInfo, VkPipelineLayout>},
        {"vkCreateRenderPass", hook<VkRenderPassCreateInfo, VkRenderPass>},
        {"vkCreateRenderPass2", hook<VkRenderPassCreateInfo2, VkRenderPass>},
        {"vkCreateShaderModule", hook<VkShaderModuleCreateInfo, VkShaderModule>},
        {"vkCreateGraphicsPipelines", hook<VkGraphicsPipelineCreateInfo, VkPipeline>},
        {"vkCreateComputePipelines", hook<VkComputePipelineCreateInfo, VkPipeline>},
    };
    const PFN_vkVoidFunction real = real_device_proc(device, name);
    return real != nullptr && hooks.contains(name) ? hooks.at(name)(real) : real;
}

void properties_with_any_samples(VkPhysicalDevice gpu, VkPhysicalDeviceProperties2* out) {
    reinterpret_cast<PFN_vkGetPhysicalDeviceProperties2>(real_properties)(gpu, out);
    VkPhysicalDeviceLimits& limits = out->properties.limits;
    limits.framebufferColorSampleCounts = limits.framebufferDepthSampleCounts = 0x7f;
    limits.framebufferStencilSampleCounts = 0x7f;
}

PFN_vkVoidFunction instance_proc(VkInstance instance, const char* name) {
    const PFN_vkVoidFunction real = real_instance_proc(instance, name);
    if (std::string_view(name) == "vkGetPhysicalDeviceProperties2") {
        real_properties = real;
        return reinterpret_cast<PFN_vkVoidFunction>(properties_with_any_samples);
    }
    if (std::string_view(name) != "vkGetDeviceProcAddr") {
        return real;
    }
    real_device_proc = reinterpret_cast<PFN_vkGetDeviceProcAddr>(real);
    return reinterpret_cast<PFN_vkVoidFunction>(device_proc);
}

} // namespace
} // namespace pso::test::spy

namespace pso::test {

vulkan::Config spied(vulkan::Config config) {
    spy::real_instance_proc = std::exchange(config.get_instance_proc_addr, spy::instance_proc);
    return config;
}

nlohmann::json last_spied_pipeline() {
    return spy::last_pipeline;
}

} // namespace pso::test
