// The fixed-function blocks of a graphics create info. Values are copied even where Vulkan ignores them, and
// `canonical` clears those; pointers that it ignores are never followed.
#include "vulkan/describer.hpp"

namespace pso::vulkan {
namespace {

StencilFace face_of(const VkStencilOpState& face) {
    // A stencil buffer has 8 bits.
    return {narrow<StencilOp>(face.failOp),
            narrow<StencilOp>(face.passOp),
            narrow<StencilOp>(face.depthFailOp),
            narrow<Compare>(face.compareOp),
            static_cast<std::uint8_t>(face.compareMask),
            static_cast<std::uint8_t>(face.writeMask),
            static_cast<std::uint8_t>(face.reference)};
}

TargetBlend blend_of(const VkPipelineColorBlendAttachmentState& from) {
    return {from.blendEnable != VK_FALSE,
            {narrow<BlendFactor>(from.srcColorBlendFactor), narrow<BlendFactor>(from.dstColorBlendFactor),
             narrow<BlendOp>(from.colorBlendOp)},
            {narrow<BlendFactor>(from.srcAlphaBlendFactor), narrow<BlendFactor>(from.dstAlphaBlendFactor),
             narrow<BlendOp>(from.alphaBlendOp)},
            Flags<Channel>::from_bits(from.colorWriteMask & 0xf)};
}

bool lists(const VkPipelineDynamicStateCreateInfo* dynamic, VkDynamicState state) {
    const auto states = dynamic != nullptr ? array(dynamic->pDynamicStates, dynamic->dynamicStateCount)
                                           : std::span<const VkDynamicState>();
    return std::find(states.begin(), states.end(), state) != states.end();
}

} // namespace

void Describer::read_vertex_input(const VkPipelineVertexInputStateCreateInfo& info) {
    VertexInput& input = desc_.vertex_input;
    for (const auto& from : array(info.pVertexBindingDescriptions, info.vertexBindingDescriptionCount)) {
        input.bindings.push_back({from.binding, from.stride, narrow<StepRate>(from.inputRate)});
    }
    for (const auto& from : array(info.pVertexAttributeDescriptions, info.vertexAttributeDescriptionCount)) {
        input.attributes.push_back({from.location, from.binding, static_cast<Format>(from.format), from.offset});
    }
    for (const VkBaseInStructure& next : Chain(info.pNext)) {
        if (next.sType != VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_EXT) {
            offer(next);
            continue;
        }
        const auto& divisors = as<VkPipelineVertexInputDivisorStateCreateInfoEXT>(next);
        for (const auto& from : array(divisors.pVertexBindingDivisors, divisors.vertexBindingDivisorCount)) {
            for (VertexBinding& binding : input.bindings) {
                binding.divisor = binding.binding == from.binding ? from.divisor : binding.divisor;
            }
        }
    }
}

void Describer::read_assembly(const VkPipelineInputAssemblyStateCreateInfo& info) {
    desc_.vertex_input.topology = narrow<Topology>(info.topology);
    desc_.vertex_input.primitive_restart = info.primitiveRestartEnable != VK_FALSE;
    offer_all(info.pNext);
}

void Describer::read_tessellation(const VkPipelineTessellationStateCreateInfo& info) {
    desc_.vertex_input.patch_size = info.patchControlPoints;
    for (const VkBaseInStructure& next : Chain(info.pNext)) {
        if (next.sType == VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_DOMAIN_ORIGIN_STATE_CREATE_INFO) {
            desc_.state.raster.domain_origin =
                narrow<DomainOrigin>(as<VkPipelineTessellationDomainOriginStateCreateInfo>(next).domainOrigin);
        } else {
            offer(next);
        }
    }
}

void Describer::read_raster(const VkPipelineRasterizationStateCreateInfo& info,
                            registry::PipelineRasterizationStateCreateInfoRest& rest) {
    Raster& raster = desc_.state.raster;
    raster.cull = narrow<Cull>(info.cullMode);
    raster.front_face = narrow<FrontFace>(info.frontFace);
    raster.polygon_mode = narrow<PolygonMode>(info.polygonMode);
    raster.discard = info.rasterizerDiscardEnable != VK_FALSE && !is_dynamic(Dynamic::discard);
    raster.depth_clamp = info.depthClampEnable != VK_FALSE;
    raster.depth_bias = {info.depthBiasEnable != VK_FALSE, info.depthBiasConstantFactor, info.depthBiasClamp,
                         info.depthBiasSlopeFactor};
    raster.line_width = info.lineWidth;
    if (!is_dynamic(Dynamic::polygon_mode) && info.polygonMode >= VK_POLYGON_MODE_FILL_RECTANGLE_NV) {
        raster.polygon_mode = PolygonMode::fill;
        rest.polygonMode = info.polygonMode;
    }
    for (const VkBaseInStructure& next : Chain(info.pNext)) {
        if (!read_raster_extension(next)) {
            offer(next);
        }
    }
}

bool Describer::read_raster_extension(const VkBaseInStructure& next) {
    Raster& raster = desc_.state.raster;
    switch (next.sType) {
    case VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT:
        raster.depth_clip = as<VkPipelineRasterizationDepthClipStateCreateInfoEXT>(next).depthClipEnable != VK_FALSE
                                ? DepthClip::on
                                : DepthClip::off;
        return true;
    case VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT: {
        const auto& line = as<VkPipelineRasterizationLineStateCreateInfoEXT>(next);
        raster.line_mode = narrow<LineMode>(line.lineRasterizationMode);
        raster.line_stipple = {line.stippledLineEnable != VK_FALSE, line.lineStippleFactor, line.lineStipplePattern};
        return true;
    }
    case VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT:
        raster.provoking_vertex = narrow<ProvokingVertex>(
            as<VkPipelineRasterizationProvokingVertexStateCreateInfoEXT>(next).provokingVertexMode);
        return true;
    case VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT: {
        const auto& conservative = as<VkPipelineRasterizationConservativeStateCreateInfoEXT>(next);
        raster.conservative = narrow<Conservative>(conservative.conservativeRasterizationMode);
        raster.overestimation = conservative.extraPrimitiveOverestimationSize;
        return true;
    }
    case VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_STREAM_CREATE_INFO_EXT:
        raster.stream = as<VkPipelineRasterizationStateStreamCreateInfoEXT>(next).rasterizationStream;
        return true;
    case VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_RASTERIZATION_ORDER_AMD:
        return as<VkPipelineRasterizationStateRasterizationOrderAMD>(next).rasterizationOrder ==
               VK_RASTERIZATION_ORDER_STRICT_AMD;
    default: return false;
    }
}

void Describer::read_viewports(const VkPipelineViewportStateCreateInfo& info) {
    const VkPipelineDynamicStateCreateInfo* dynamic = sources_[index(Part::pre_raster)]->pDynamicState;
    Viewports& viewports = desc_.state.viewports;
    viewports.count = is_dynamic(Dynamic::viewport_count) ? info.scissorCount : info.viewportCount;
    const auto fixed = [&](const auto* first, std::uint32_t count, Dynamic with_count, VkDynamicState plain) {
        const bool ignored = is_dynamic(with_count) || lists(dynamic, plain);
        if (!ignored && first == nullptr) {
            fail({Errc::invalid, "pViewportState: the viewports or scissors are neither given nor dynamic"});
        }
        return array(ignored ? nullptr : first, count);
    };
    for (const VkViewport& v :
         fixed(info.pViewports, info.viewportCount, Dynamic::viewport_count, VK_DYNAMIC_STATE_VIEWPORT)) {
        viewports.fixed.push_back({v.x, v.y, v.width, v.height, v.minDepth, v.maxDepth});
    }
    for (const VkRect2D& s :
         fixed(info.pScissors, info.scissorCount, Dynamic::scissor_count, VK_DYNAMIC_STATE_SCISSOR)) {
        viewports.fixed_scissors.push_back({s.offset.x, s.offset.y, s.extent.width, s.extent.height});
    }
    for (const VkBaseInStructure& next : Chain(info.pNext)) {
        if (next.sType != VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT) {
            offer(next);
        } else if (as<VkPipelineViewportDepthClipControlCreateInfoEXT>(next).negativeOneToOne != VK_FALSE) {
            desc_.state.raster.depth_range = DepthRange::negative_one_to_one;
        }
    }
}

void Describer::read_multisample(const VkPipelineMultisampleStateCreateInfo& info) {
    Multisample& multisample = desc_.state.multisample;
    desc_.targets.samples = is_dynamic(Dynamic::samples) ? 1 : static_cast<std::uint32_t>(info.rasterizationSamples);
    multisample = {info.alphaToCoverageEnable != VK_FALSE, info.alphaToOneEnable != VK_FALSE,
                   info.sampleShadingEnable != VK_FALSE, info.minSampleShading};
    if (info.pSampleMask != nullptr && !is_dynamic(Dynamic::sample_mask)) {
        const std::uint64_t high = desc_.targets.samples == 64 ? info.pSampleMask[1] : ~VkSampleMask{0};
        multisample.sample_mask = high << 32 | info.pSampleMask[0];
    }
    for (const VkBaseInStructure& next : Chain(info.pNext)) {
        const bool unused_locations =
            next.sType == VK_STRUCTURE_TYPE_PIPELINE_SAMPLE_LOCATIONS_STATE_CREATE_INFO_EXT &&
            (is_dynamic(Dynamic::sample_locations_enable)
                 ? is_dynamic(Dynamic::sample_locations)
                 : as<VkPipelineSampleLocationsStateCreateInfoEXT>(next).sampleLocationsEnable == VK_FALSE);
        if (!unused_locations) {
            offer(next);
        }
    }
}

void Describer::read_depth_stencil(const VkPipelineDepthStencilStateCreateInfo& info) {
    desc_.state.depth_stencil = {.depth_test = info.depthTestEnable != VK_FALSE,
                                 .depth_write = info.depthWriteEnable != VK_FALSE,
                                 .depth_compare = narrow<Compare>(info.depthCompareOp),
                                 .depth_bounds_test = info.depthBoundsTestEnable != VK_FALSE,
                                 .min_depth_bounds = info.minDepthBounds,
                                 .max_depth_bounds = info.maxDepthBounds,
                                 .stencil_test = info.stencilTestEnable != VK_FALSE,
                                 .front = face_of(info.front),
                                 .back = face_of(info.back)};
    offer_all(info.pNext);
}

void Describer::read_blend(const VkPipelineColorBlendStateCreateInfo& info,
                           registry::PipelineColorBlendStateCreateInfoRest& rest) {
    Blend& blend = desc_.state.blend;
    blend.constants = std::to_array(info.blendConstants);
    blend.logic_op_enable = info.logicOpEnable != VK_FALSE;
    blend.logic_op = narrow<LogicOp>(info.logicOp);
    const bool dynamic_equation = is_dynamic(Dynamic::blend_equation) || is_dynamic(Dynamic::blend_advanced);
    if (!(is_dynamic(Dynamic::blend_enable) && dynamic_equation && is_dynamic(Dynamic::write_mask))) {
        const auto targets = array(info.pAttachments, info.attachmentCount);
        const std::vector<Format>& colors = desc_.targets.colors;
        for (std::size_t i = 0; i < std::min(colors.size(), max_color_targets); ++i) {
            if (colors[i] == Format::undefined && !desc_.targets.formatless) {
                continue;
            }
            if (i >= targets.size()) {
                return fail(make_error(Errc::invalid, "pColorBlendState: colour target {} has no blend state", i));
            }
            blend.targets[i] = blend_of(targets[i]);
            const bool blends = (blend.targets[i].enable || is_dynamic(Dynamic::blend_enable)) && !dynamic_equation;
            if (blends && targets[i].colorBlendOp >= VK_BLEND_OP_ZERO_EXT) {
                // Such an operation serves for alpha too, and has no factors.
                blend.targets[i].color = blend.targets[i].alpha = {};
                advanced_ops_[i] = targets[i].colorBlendOp;
                rest.attachmentCount = static_cast<std::uint32_t>(i + 1);
                rest.pColorBlendOps = advanced_ops_.data();
            }
        }
    }
    for (const VkBaseInStructure& next : Chain(info.pNext)) {
        if (next.sType != VK_STRUCTURE_TYPE_PIPELINE_COLOR_WRITE_CREATE_INFO_EXT ||
            !read_color_writes(as<VkPipelineColorWriteCreateInfoEXT>(next))) {
            offer(next);
        }
    }
}

bool Describer::read_color_writes(const VkPipelineColorWriteCreateInfoEXT& info) {
    const auto enables =
        array(is_dynamic(Dynamic::color_write_enable) ? nullptr : info.pColorWriteEnables, info.attachmentCount);
    for (std::size_t i = 0; i < std::min(enables.size(), max_color_targets); ++i) {
        if (enables[i] == VK_FALSE) {
            // The same as an empty write mask, unless the engine is going to replace the mask.
            if (is_dynamic(Dynamic::write_mask)) {
                return false;
            }
            desc_.state.blend.targets[i].write_mask = {};
        }
    }
    return true;
}

} // namespace pso::vulkan
