#include "vulkan/create_info.hpp"

#include "vulkan/chain.hpp"

#include <psocache/assert.hpp>

#include <algorithm>
#include <cstring>

namespace pso::vulkan {
namespace {

VkStencilOpState native_face(const StencilFace& face) {
    return {to<VkStencilOp>(face.fail),
            to<VkStencilOp>(face.pass),
            to<VkStencilOp>(face.depth_fail),
            to<VkCompareOp>(face.compare),
            face.compare_mask,
            face.write_mask,
            face.reference};
}

VkPipelineColorBlendAttachmentState native_blend(const TargetBlend& target) {
    return {target.enable,
            to<VkBlendFactor>(target.color.src),
            to<VkBlendFactor>(target.color.dst),
            to<VkBlendOp>(target.color.op),
            to<VkBlendFactor>(target.alpha.src),
            to<VkBlendFactor>(target.alpha.dst),
            to<VkBlendOp>(target.alpha.op),
            static_cast<VkColorComponentFlags>(target.write_mask.bits())};
}

} // namespace

StageInfos::StageInfos(const PsoDesc& desc, Parts parts, std::span<const VkShaderModule> modules, Extras& extras) {
    const Program& program = desc.program;
    PSOCACHE_ASSERT(modules.size() == program.stages.size());
    std::size_t constants = 0;
    for (const ShaderStage& stage : program.stages) {
        constants += stage.constants.size();
    }
    // So that pointers into them stay valid. With its padding, a constant takes under 16 bytes.
    specializations_.resize(modules.size());
    subgroup_sizes_.resize(modules.size());
    entries_.reserve(constants);
    data_.reserve(constants * 16);

    // A whole pipeline that never rasterises must not be given a fragment shader.
    const bool no_fragments = parts == whole && desc.state.raster.discard;
    for (std::size_t i = 0; i < modules.size(); ++i) {
        const ShaderStage& stage = program.stages[i];
        if (no_fragments && stage.stage == Stage::fragment) {
            continue;
        }
        VkPipelineShaderStageCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .flags = static_cast<VkPipelineShaderStageCreateFlags>(stage.flags.bits()),
                                             .stage = native_stage(stage.stage),
                                             .module = modules[i],
                                             .pName = stage.entry.c_str()};
        if (!stage.constants.empty()) {
            specialize(stage, specializations_[i]);
            info.pSpecializationInfo = &specializations_[i];
        }
        if (stage.subgroup_size != 0) {
            subgroup_sizes_[i] = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
                                  .requiredSubgroupSize = stage.subgroup_size};
            prepend(info, subgroup_sizes_[i]);
        }
        extras.complete_stage(info, i);
        infos_.push_back(info);
    }
}

void StageInfos::specialize(const ShaderStage& stage, VkSpecializationInfo& info) {
    static_assert(std::endian::native == std::endian::little, "constants reach the driver in the host's byte order");
    const std::size_t first_entry = entries_.size();
    const std::size_t start = (data_.size() + 7) / 8 * 8;
    std::size_t size = 0;
    for (const Constant& constant : stage.constants) {
        // Aligned, because some drivers read them through a cast.
        const std::size_t offset = (size + constant.size - 1) / constant.size * constant.size;
        size = offset + constant.size;
        data_.resize(start + size);
        std::memcpy(&data_[start + offset], &constant.bits, constant.size);
        entries_.push_back({constant.id, static_cast<std::uint32_t>(offset), constant.size});
    }
    info = {count_of(stage.constants), &entries_[first_entry], size, &data_[start]};
}

GraphicsInfo::GraphicsInfo(const Context& context, const PsoDesc& desc, const Targets& targets, Parts parts,
                           Extras& extras) {
    const RenderState& state = desc.state;
    if (desc.program.kind == PipelineKind::mesh) {
        parts.remove(Part::vertex_input);
    }
    if (parts.has(Part::vertex_input)) {
        add_vertex_input(desc.vertex_input);
    }
    if (parts.has(Part::pre_raster)) {
        add_tessellation(desc);
        add_viewports(state);
        add_raster(context, state);
    }
    if (parts.has(Part::fragment)) {
        add_depth_stencil(state.depth_stencil);
    }
    if (parts.has(Part::output)) {
        add_blend(context, state.blend, targets);
    }
    if (parts.has(Part::fragment) || parts.has(Part::output)) {
        add_multisample(state.multisample, targets.samples);
    }
    if (state.shading_rate != ShadingRate{}) {
        add_shading_rate(state.shading_rate);
    }
    if (!targets.pass && parts != Parts{Part::vertex_input}) {
        add_rendering(targets);
    }
    info.subpass = targets.subpass;
    add_dynamic_states(desc, parts, extras.dynamic_states());
    if (!desc.state.vulkan.empty()) {
        add_extras(extras);
    }
    // A library without the output part has this block only if its engine gave it one, or it has to.
    if (!parts_of(desc.program).has(Part::output) && !targets.pass && state.multisample == Multisample{} &&
        targets.samples == 1 && !extras.has_multisample_block()) {
        info.pMultisampleState = nullptr;
    }
}

void GraphicsInfo::add_extras(Extras& extras) {
    using namespace registry;
    if (info.pVertexInputState != nullptr) {
        extras.complete_block<PipelineVertexInputStateCreateInfoRest>(vertex_input_);
        extras.complete_block<PipelineInputAssemblyStateCreateInfoRest>(assembly_);
    }
    if (info.pTessellationState != nullptr) {
        extras.complete_block<PipelineTessellationStateCreateInfoRest>(tessellation_);
    }
    if (info.pRasterizationState != nullptr) {
        extras.complete_block<PipelineViewportStateCreateInfoRest>(viewport_);
        const auto* const rest = extras.complete_block<PipelineRasterizationStateCreateInfoRest>(raster_);
        if (rest != nullptr && rest->polygonMode != VK_POLYGON_MODE_FILL) {
            raster_.polygonMode = static_cast<VkPolygonMode>(rest->polygonMode);
        }
    }
    if (info.pMultisampleState != nullptr) {
        extras.complete_block<PipelineMultisampleStateCreateInfoRest>(multisample_);
    }
    if (info.pDepthStencilState != nullptr) {
        extras.complete_block<PipelineDepthStencilStateCreateInfoRest>(depth_stencil_);
    }
    const auto* const rest = info.pColorBlendState != nullptr
                                 ? extras.complete_block<PipelineColorBlendStateCreateInfoRest>(blend_)
                                 : nullptr;
    for (std::size_t i = 0; rest != nullptr && i < std::min(rest->attachmentCount, blend_.attachmentCount); ++i) {
        if (rest->pColorBlendOps[i] != VK_BLEND_OP_ADD) {
            blends_[i].colorBlendOp = blends_[i].alphaBlendOp = static_cast<VkBlendOp>(rest->pColorBlendOps[i]);
        }
    }
}

void GraphicsInfo::add_vertex_input(const VertexInput& input) {
    bindings_.reserve(input.bindings.size());
    for (const VertexBinding& binding : input.bindings) {
        bindings_.push_back({binding.binding, binding.stride, to<VkVertexInputRate>(binding.rate)});
        if (binding.rate == StepRate::instance && binding.divisor != 1) {
            divisors_.push_back({binding.binding, binding.divisor});
        }
    }
    attributes_.reserve(input.attributes.size());
    for (const VertexAttribute& attribute : input.attributes) {
        attributes_.push_back(
            {attribute.location, attribute.binding, to<VkFormat>(attribute.format), attribute.offset});
    }
    vertex_input_ = {.sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
                     .vertexBindingDescriptionCount = count_of(bindings_),
                     .pVertexBindingDescriptions = bindings_.data(),
                     .vertexAttributeDescriptionCount = count_of(attributes_),
                     .pVertexAttributeDescriptions = attributes_.data()};
    if (!divisors_.empty()) {
        divisor_ = {.sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_EXT,
                    .vertexBindingDivisorCount = count_of(divisors_),
                    .pVertexBindingDivisors = divisors_.data()};
        prepend(vertex_input_, divisor_);
    }
    assembly_ = {.sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                 .topology = to<VkPrimitiveTopology>(input.topology),
                 .primitiveRestartEnable = input.primitive_restart};
    info.pVertexInputState = &vertex_input_;
    info.pInputAssemblyState = &assembly_;
}

void GraphicsInfo::add_tessellation(const PsoDesc& desc) {
    if (!stages_of(desc.program).has(Stage::tess_control)) {
        return;
    }
    // The count must be valid even where it is dynamic.
    tessellation_ = {.sType = VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO,
                     .patchControlPoints = std::max(desc.vertex_input.patch_size, 1U)};
    if (desc.state.raster.domain_origin != DomainOrigin::upper_left) {
        domain_origin_ = {.sType = VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_DOMAIN_ORIGIN_STATE_CREATE_INFO,
                          .domainOrigin = VK_TESSELLATION_DOMAIN_ORIGIN_LOWER_LEFT};
        prepend(tessellation_, domain_origin_);
    }
    info.pTessellationState = &tessellation_;
}

void GraphicsInfo::add_viewports(const RenderState& state) {
    const Viewports& viewports = state.viewports;
    for (const Viewport& v : viewports.fixed) {
        viewports_.push_back({v.x, v.y, v.width, v.height, v.min_depth, v.max_depth});
    }
    for (const Scissor& s : viewports.fixed_scissors) {
        scissors_.push_back({{s.x, s.y}, {s.width, s.height}});
    }
    viewport_ = {.sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                 .viewportCount = state.dynamic.has(Dynamic::viewport_count) ? 0 : viewports.count,
                 .pViewports = viewports_.data(),
                 .scissorCount = state.dynamic.has(Dynamic::scissor_count) ? 0 : viewports.count,
                 .pScissors = scissors_.data()};
    if (state.raster.depth_range != DepthRange::zero_to_one) {
        clip_control_ = {.sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT,
                         .negativeOneToOne = VK_TRUE};
        prepend(viewport_, clip_control_);
    }
    info.pViewportState = &viewport_;
}

void GraphicsInfo::add_raster(const Context& context, const RenderState& state) {
    const Raster& raster = state.raster;
    raster_ = {.sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
               .depthClampEnable = raster.depth_clamp,
               .rasterizerDiscardEnable = raster.discard,
               .polygonMode = to<VkPolygonMode>(raster.polygon_mode),
               .cullMode = to<VkCullModeFlags>(raster.cull),
               .frontFace = to<VkFrontFace>(raster.front_face),
               .depthBiasEnable = raster.depth_bias.enable,
               .depthBiasConstantFactor = raster.depth_bias.constant,
               .depthBiasClamp = raster.depth_bias.clamp,
               .depthBiasSlopeFactor = raster.depth_bias.slope,
               .lineWidth = raster.line_width};
    if (raster.depth_clip != DepthClip::unless_clamped && context.features.depth_clip.on) {
        depth_clip_ = {.sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT,
                       .depthClipEnable = raster.depth_clip == DepthClip::on};
        prepend(raster_, depth_clip_);
    }
    const bool may_stipple = raster.line_stipple.enable || state.dynamic.has(Dynamic::line_stipple_enable);
    if ((raster.line_mode != LineMode::standard || may_stipple) && context.features.line_state.on) {
        line_ = {.sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_EXT,
                 .lineRasterizationMode = to<VkLineRasterizationModeEXT>(raster.line_mode),
                 .stippledLineEnable = raster.line_stipple.enable,
                 .lineStippleFactor = raster.line_stipple.factor,
                 .lineStipplePattern = raster.line_stipple.pattern};
        prepend(raster_, line_);
    }
    if (raster.provoking_vertex == ProvokingVertex::last) {
        provoking_ = {.sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT,
                      .provokingVertexMode = VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT};
        prepend(raster_, provoking_);
    }
    if (needs_conservative_state(state)) {
        conservative_ = {.sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT,
                         .conservativeRasterizationMode = to<VkConservativeRasterizationModeEXT>(raster.conservative),
                         .extraPrimitiveOverestimationSize = raster.overestimation};
        prepend(raster_, conservative_);
    }
    if (raster.stream != 0) {
        stream_ = {.sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_STREAM_CREATE_INFO_EXT,
                   .rasterizationStream = raster.stream};
        prepend(raster_, stream_);
    }
    info.pRasterizationState = &raster_;
}

void GraphicsInfo::add_multisample(const Multisample& multisample, std::uint32_t samples) {
    sample_mask_ = {static_cast<VkSampleMask>(multisample.sample_mask),
                    static_cast<VkSampleMask>(multisample.sample_mask >> 32)};
    multisample_ = {.sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                    .rasterizationSamples = to<VkSampleCountFlagBits>(samples),
                    .sampleShadingEnable = multisample.sample_shading,
                    .minSampleShading = multisample.min_sample_shading,
                    .pSampleMask = multisample.sample_mask != Multisample{}.sample_mask ? sample_mask_.data() : nullptr,
                    .alphaToCoverageEnable = multisample.alpha_to_coverage,
                    .alphaToOneEnable = multisample.alpha_to_one};
    info.pMultisampleState = &multisample_;
}

void GraphicsInfo::add_depth_stencil(const DepthStencil& tests) {
    depth_stencil_ = {.sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
                      .depthTestEnable = tests.depth_test,
                      .depthWriteEnable = tests.depth_write,
                      .depthCompareOp = to<VkCompareOp>(tests.depth_compare),
                      .depthBoundsTestEnable = tests.depth_bounds_test,
                      .stencilTestEnable = tests.stencil_test,
                      .front = native_face(tests.front),
                      .back = native_face(tests.back),
                      .minDepthBounds = tests.min_depth_bounds,
                      .maxDepthBounds = tests.max_depth_bounds};
    info.pDepthStencilState = &depth_stencil_;
}

void GraphicsInfo::add_blend(const Context& context, const Blend& blend, const Targets& targets) {
    const std::vector<Format>& colors = targets.colors;
    const auto used =
        std::find_if(colors.begin(), colors.end(), [](Format format) { return format != Format::undefined; });
    // Without independent blending even the unused targets must have the same state.
    const bool alike = !context.features.independent_blend.on && used != colors.end();
    for (std::size_t i = 0; i < colors.size(); ++i) {
        blends_[i] = native_blend(blend.targets[alike ? static_cast<std::size_t>(used - colors.begin()) : i]);
    }
    blend_ = {.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
              .logicOpEnable = blend.logic_op_enable,
              .logicOp = to<VkLogicOp>(blend.logic_op),
              .attachmentCount = count_of(colors),
              .pAttachments = blends_.data(),
              .blendConstants = {blend.constants[0], blend.constants[1], blend.constants[2], blend.constants[3]}};
    info.pColorBlendState = &blend_;
}

void GraphicsInfo::add_shading_rate(const ShadingRate& rate) {
    shading_rate_ = {.sType = VK_STRUCTURE_TYPE_PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR,
                     .fragmentSize = {rate.width, rate.height},
                     .combinerOps = {to<VkFragmentShadingRateCombinerOpKHR>(rate.primitive),
                                     to<VkFragmentShadingRateCombinerOpKHR>(rate.attachment)}};
    prepend(info, shading_rate_);
}

void GraphicsInfo::add_rendering(const Targets& targets) {
    std::transform(targets.colors.begin(), targets.colors.end(), colors_.begin(), to<VkFormat, Format>);
    rendering_ = {.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                  .viewMask = targets.view_mask,
                  .colorAttachmentCount = count_of(targets.colors),
                  .pColorAttachmentFormats = colors_.data(),
                  .depthAttachmentFormat = to<VkFormat>(targets.depth),
                  .stencilAttachmentFormat = to<VkFormat>(targets.stencil)};
    prepend(info, rendering_);
}

void GraphicsInfo::add_dynamic_states(const PsoDesc& desc, Parts parts, std::span<const std::uint32_t> further) {
    DynamicSet states = desc.state.dynamic;
    if (desc.program.kind == PipelineKind::mesh) {
        states = states - dynamic_states_of(Part::vertex_input) - DynamicSet{Dynamic::patch_size};
    }
    for_each(states, [&](Dynamic state) { dynamic_states_.push_back(dynamic_rows()[index(state)].native); });
    if (parts.has(Part::pre_raster)) {
        if (desc.state.viewports.fixed.empty() && !states.has(Dynamic::viewport_count)) {
            dynamic_states_.push_back(VK_DYNAMIC_STATE_VIEWPORT);
        }
        if (desc.state.viewports.fixed_scissors.empty() && !states.has(Dynamic::scissor_count)) {
            dynamic_states_.push_back(VK_DYNAMIC_STATE_SCISSOR);
        }
    }
    for (const std::uint32_t state : further) {
        dynamic_states_.push_back(static_cast<VkDynamicState>(state));
    }
    dynamic_ = {.sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                .dynamicStateCount = count_of(dynamic_states_),
                .pDynamicStates = dynamic_states_.data()};
    info.pDynamicState = &dynamic_;
}

} // namespace pso::vulkan
