#include "key/described.hpp"
#include "vulkan/describer.hpp"
#include "vulkan/recipe.hpp"

#include <algorithm>
#include <cstring>
#include <functional>
#include <utility>

namespace pso::vulkan {
namespace {

/// Libraries may link libraries; this stops one that links itself.
constexpr std::uint32_t deepest_library = 8;

/// The parts whose state the create info itself holds.
Parts parts_in(const VkGraphicsPipelineCreateInfo& info) {
    if (const auto* library = find_in<VkGraphicsPipelineLibraryCreateInfoEXT>(
            info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT)) {
        static_assert(native_parts == std::array<VkGraphicsPipelineLibraryFlagsEXT, 4>{1, 2, 4, 8});
        return Parts::from_bits(library->flags) & whole;
    }
    const bool is_library = (flags_of(info.flags, info.pNext) & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0;
    return is_library || !libraries_of(info).empty() ? Parts{} : whole;
}

const VkPipelineRenderingCreateInfo* rendering_of(const VkGraphicsPipelineCreateInfo* info) {
    return find_in<VkPipelineRenderingCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
}

/// An external format belongs to a colour target whose own format is undefined.
bool has_external_format(const VkGraphicsPipelineCreateInfo& info) {
    using External = registry::ExternalFormatANDROID;
    return std::ranges::any_of(std::array{External::type, registry::ExternalFormatOHOS::type}, [&](std::uint32_t type) {
        const auto* external = find_in<External>(info.pNext, static_cast<VkStructureType>(type));
        return external != nullptr && external->externalFormat != 0;
    });
}

template <class Info>
Result<PsoDesc> describe_canonically(const Info& info, const Resolver& resolver) {
    Result<PsoDesc> desc = Describer(resolver).describe(info);
    return desc ? key::canonical_described(*std::move(desc)) : desc;
}

} // namespace

Result<PsoDesc> describe(const VkGraphicsPipelineCreateInfo& info, const Resolver& resolver) {
    return describe_canonically(info, resolver);
}

Result<PsoDesc> describe(const VkComputePipelineCreateInfo& info, const Resolver& resolver) {
    return describe_canonically(info, resolver);
}

Result<PsoDesc> describe(const VkRayTracingPipelineCreateInfoKHR& info, const Resolver& resolver) {
    return describe_canonically(info, resolver);
}

Result<PsoDesc> Describer::describe(const VkComputePipelineCreateInfo& info) && {
    desc_.program.kind = PipelineKind::compute;
    read_flags(info.flags, info.pNext, link_time_flags);
    read_stage(info.stage, info.pNext);
    read_layout(info.layout);
    return finish_without_state(info.pNext);
}

Result<PsoDesc> Describer::describe(const VkGraphicsPipelineCreateInfo& info) && {
    if (!libraries_of(info).empty() && !resolver_.library && resolver_.linked) {
        return parts_in(info).empty() ? describe_link(info, libraries_of(info))
                                      : Error{Errc::unsupported, "it links libraries and has parts of its own too"};
    }
    gather(info, 0);
    const auto [input, raster, fragment, output] = sources_;
    const bool library = desc_.program.flags.has(ProgramFlag::library);
    const Error incomplete{Errc::invalid, "the pipeline's libraries leave out a part that it needs"};
    for (std::size_t part = 0; library && part < sources_.size(); ++part) {
        desc_.program.parts = desc_.program.parts | Parts::from_bits(sources_[part] != nullptr ? 1U << part : 0);
    }
    if (error_ || (library ? desc_.program.parts.empty() : raster == nullptr)) {
        return error_.value_or(incomplete);
    }
    const bool mesh = stages_of(desc_.program).has(Stage::mesh);
    desc_.program.kind = mesh ? PipelineKind::mesh : PipelineKind::graphics;
    if (const VkGraphicsPipelineCreateInfo* const shaders = raster != nullptr ? raster : fragment) {
        read_layout(info.layout != VK_NULL_HANDLE ? info.layout : shaders->layout);
    }
    if (raster != nullptr) {
        using enum Dynamic;
        read<registry::PipelineRasterizationStateCreateInfoRest>(
            raster->pRasterizationState, "pRasterizationState",
            {depth_clamp, discard, polygon_mode, cull, front_face, depth_bias_enable, depth_bias, line_width},
            &Describer::read_raster);
    }
    const bool rasterizes = !desc_.state.raster.discard;
    if (!library && ((!mesh && input == nullptr) || (rasterizes && (fragment == nullptr || output == nullptr)))) {
        return incomplete;
    }
    read_blocks(info);
    store_pipeline_structs();
    return finish();
}

void Describer::read_blocks(const VkGraphicsPipelineCreateInfo& info) {
    using enum Dynamic;
    using namespace registry;
    const auto [input, raster, fragment, output] = sources_;
    const bool rasterizes = !desc_.state.raster.discard;
    const bool tessellates = stages_of(desc_.program).has(Stage::tess_control);
    read_targets(output != nullptr || !desc_.program.parts.empty() ? output : &info, rasterizes);
    desc_.vertex_input.topology = tessellates ? Topology::patch_list : Topology::triangle_list;
    if (input != nullptr && desc_.program.kind != PipelineKind::mesh) {
        if (!is_dynamic(vertex_input)) {
            read<PipelineVertexInputStateCreateInfoRest>(input->pVertexInputState, "pVertexInputState", {},
                                                         &Describer::read_vertex_input);
        }
        read<PipelineInputAssemblyStateCreateInfoRest>(input->pInputAssemblyState, "pInputAssemblyState",
                                                       {topology, primitive_restart}, &Describer::read_assembly);
    }
    if (tessellates) {
        read<PipelineTessellationStateCreateInfoRest>(raster->pTessellationState, "pTessellationState", {patch_size},
                                                      &Describer::read_tessellation);
    }
    if (!rasterizes) {
        return;
    }
    if (raster != nullptr) {
        read<PipelineViewportStateCreateInfoRest>(raster->pViewportState, "pViewportState",
                                                  {viewport_count, scissor_count}, &Describer::read_viewports);
    }
    const Targets& targets = desc_.targets;
    const bool fragment_alone = output == nullptr && fragment != nullptr;
    if (output != nullptr || (fragment_alone && fragment->pMultisampleState != nullptr)) {
        read<PipelineMultisampleStateCreateInfoRest>((fragment_alone ? fragment : output)->pMultisampleState,
                                                     "pMultisampleState", {samples, sample_mask, alpha_to_coverage},
                                                     &Describer::read_multisample);
        // Such a library may do without the block, and then links with any sample count. A remainder says that it has
        // one.
        if (const PipelineMultisampleStateCreateInfoRest present{.flags = 0};
            fragment_alone && fragment->pMultisampleState->flags == 0) {
            store(&present);
        }
    }
    if (fragment != nullptr && (targets.depth != Format::undefined || targets.stencil != Format::undefined ||
                                (fragment_alone && !targets.pass && fragment->pDepthStencilState != nullptr))) {
        read<PipelineDepthStencilStateCreateInfoRest>(
            fragment->pDepthStencilState, "pDepthStencilState",
            {depth_test, depth_write, depth_compare, depth_bounds_test, stencil_test, stencil_op, depth_bounds},
            &Describer::read_depth_stencil);
    }
    if (output != nullptr &&
        (has_attachments({.colors = targets.colors}) || (targets.formatless && output->pColorBlendState != nullptr))) {
        read<PipelineColorBlendStateCreateInfoRest>(output->pColorBlendState, "pColorBlendState",
                                                    {blend_enable, write_mask, logic_op_enable},
                                                    &Describer::read_blend);
    }
}

void Describer::gather(const VkGraphicsPipelineCreateInfo& info, std::uint32_t depth) {
    constexpr std::uint64_t library_flag = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    const bool is_library = (flags_of(info.flags, info.pNext) & library_flag) != 0;
    read_flags(info.flags, info.pNext,
               depth > 0    ? link_time_flags | library_flag | VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT
               : is_library ? std::uint64_t{VK_PIPELINE_CREATE_LINK_TIME_OPTIMIZATION_BIT_EXT}
                            : link_time_flags);
    const Parts parts = parts_in(info);
    for_each(parts, [&](Part part) {
        if (std::exchange(sources_[index(part)], &info) != nullptr) {
            fail({Errc::invalid, "two of the pipeline's libraries hold the same part"});
        }
    });
    read_part(info, parts);
    for (const VkPipeline& handle : libraries_of(info)) {
        const VkGraphicsPipelineCreateInfo* library = resolver_.library ? resolver_.library(handle) : nullptr;
        if (library == nullptr || depth == deepest_library) {
            fail({Errc::invalid, "pLibraries: Resolver::library does not know a library, or one links itself"});
        }
        if (error_) {
            return;
        }
        gather(*library, depth + 1);
    }
}

void Describer::read_part(const VkGraphicsPipelineCreateInfo& info, Parts parts) {
    const bool has_shaders = parts.has(Part::pre_raster) || parts.has(Part::fragment);
    if (!parts.empty() && info.pDynamicState != nullptr) {
        read_dynamic_states(*info.pDynamicState, parts);
    }
    for (const VkPipelineShaderStageCreateInfo& stage : array(has_shaders ? info.pStages : nullptr, info.stageCount)) {
        if (parts.has(stage.stage == VK_SHADER_STAGE_FRAGMENT_BIT ? Part::fragment : Part::pre_raster)) {
            read_stage(stage, info.pNext);
        }
    }
    for (const VkBaseInStructure& next : Chain(info.pNext)) {
        switch (next.sType) {
        case VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO:
        case VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR:
        case VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT: break;
        case VK_STRUCTURE_TYPE_PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR:
            if (has_shaders) {
                read_shading_rate(as<VkPipelineFragmentShadingRateStateCreateInfoKHR>(next));
            }
            break;
        default:
            if (is_left_to_us(next)) {
                unclaimed_.push_back({&next, &info, parts});
            }
        }
    }
}

void Describer::read_stage(const VkPipelineShaderStageCreateInfo& info, const void* pipeline_chain) {
    const auto position = static_cast<std::size_t>(std::find(native_stages.begin(), native_stages.end(), info.stage) -
                                                   native_stages.begin());
    constexpr VkPipelineShaderStageCreateFlags known_flags =
        VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT |
        VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    if (position == native_stages.size()) {
        return fail(make_error(Errc::unsupported, "pStages: stage {:#x} is not supported",
                               static_cast<std::uint32_t>(info.stage)));
    }
    const Result<ShaderId> shader =
        resolver_.shader ? resolver_.shader(info) : Error{Errc::invalid, "Resolver::shader is not set"};
    if (!shader) {
        return fail(shader.error());
    }
    ShaderStage stage{.stage = static_cast<Stage>(position),
                      .shader = *shader,
                      .entry = info.pName != nullptr ? info.pName : "",
                      .flags = Flags<StageFlag>::from_bits(info.flags & known_flags)};
    registry::StateWriter extras;
    if (const registry::PipelineShaderStageCreateInfoRest rest{.flags = info.flags & ~known_flags}; rest.flags != 0) {
        store_in(extras, &rest, stage_place);
    }
    if (info.pSpecializationInfo != nullptr) {
        read_constants(*info.pSpecializationInfo, stage);
    }
    for (const VkBaseInStructure& next : Chain(info.pNext)) {
        switch (next.sType) {
        case VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO:
        case VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT: break; // The resolver's.
        case VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO:
            stage.subgroup_size = as<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(next).requiredSubgroupSize;
            break;
        default: offer_of_stage(next, info, pipeline_chain, extras);
        }
    }
    stage.vulkan = bytes_of(extras);
    desc_.program.stages.push_back(std::move(stage));
}

void Describer::read_constants(const VkSpecializationInfo& info, ShaderStage& stage) {
    for (const VkSpecializationMapEntry& entry : array(info.pMapEntries, info.mapEntryCount)) {
        // No constant has such a size, so the entry is for an id that the shader does not use.
        if (entry.size > 8 || !std::has_single_bit(entry.size)) {
            continue;
        }
        if (info.pData == nullptr || entry.offset > info.dataSize || entry.size > info.dataSize - entry.offset) {
            return fail(
                make_error(Errc::invalid, "pSpecializationInfo: constant {} lies outside the data", entry.constantID));
        }
        Constant constant{.id = entry.constantID, .size = static_cast<std::uint8_t>(entry.size)};
        std::memcpy(&constant.bits, static_cast<const std::byte*>(info.pData) + entry.offset, entry.size);
        stage.constants.push_back(constant);
    }
}

void Describer::read_layout(VkPipelineLayout layout) {
    if ((more_flags_ & descriptor_heap_flag) != 0) {
        return;
    }
    const Result<LayoutId> id =
        resolver_.layout ? resolver_.layout(layout) : Error{Errc::invalid, "Resolver::layout is not set"};
    if (!id) {
        return fail(id.error());
    }
    desc_.layout = *id;
}

void Describer::read_targets(const VkGraphicsPipelineCreateInfo* output, bool rasterizes) {
    // Every part but the vertex input names the pass.
    const auto named = std::find_if(sources_.begin() + 1, sources_.end(), std::identity());
    if (named == sources_.end()) {
        return;
    }
    const VkGraphicsPipelineCreateInfo* const first = *named;
    Targets& targets = desc_.targets;
    if (first->renderPass != VK_NULL_HANDLE) {
        Result<Targets> given = resolver_.subpass ? resolver_.subpass(first->renderPass, first->subpass)
                                                  : Error{Errc::invalid, "Resolver::subpass is not set"};
        if (!given || !given->pass) {
            return fail(given ? Error{Errc::invalid, "Resolver::subpass gave no pass id"} : given.error());
        }
        if (rasterizes && !names_formats(*given)) {
            // The formats decide which of the create info's pointers may be followed.
            return fail({Errc::invalid,
                         "Resolver::subpass gave no formats; a subpass without attachments has one undefined colour"});
        }
        targets = *std::move(given);
        targets.subpass = first->subpass;
        return;
    }
    if (const VkPipelineRenderingCreateInfo* rendering = rendering_of(first)) {
        targets.view_mask = rendering->viewMask;
    }
    if (output == nullptr) {
        // The fragment part of a library tests depth and stencil for whichever targets it is linked to.
        targets.formatless = sources_[index(Part::fragment)] != nullptr;
        return;
    }
    // Even a pipeline that discards everything must match the attachments of its draws.
    if (const VkPipelineRenderingCreateInfo* rendering = rendering_of(output)) {
        for (const VkFormat format : array(rendering->pColorAttachmentFormats, rendering->colorAttachmentCount)) {
            targets.colors.push_back(static_cast<Format>(format));
        }
        if (!rasterizes && rendering->colorAttachmentCount <= max_color_targets) {
            targets.colors.resize(rendering->colorAttachmentCount); // It need not give the formats themselves.
        }
        targets.depth = static_cast<Format>(rendering->depthAttachmentFormat);
        targets.stencil = static_cast<Format>(rendering->stencilAttachmentFormat);
        targets.formatless = has_external_format(*output);
    }
}

void Describer::read_shading_rate(const VkPipelineFragmentShadingRateStateCreateInfoKHR& info) {
    desc_.state.shading_rate = {narrow<std::uint8_t>(info.fragmentSize.width),
                                narrow<std::uint8_t>(info.fragmentSize.height),
                                narrow<RateCombiner>(info.combinerOps[0]), narrow<RateCombiner>(info.combinerOps[1])};
}

void Describer::fail(Error error) {
    if (!error_) {
        error_ = std::move(error);
    }
}

Result<PsoDesc> Describer::finish_without_state(const void* chain) {
    block_ = {"the pipeline", info_type(desc_.program.kind)};
    offer_all(chain);
    // Such a pipeline has no render state to keep the bytes in.
    std::vector<std::byte>& extension = desc_.program.extension;
    extension.insert(extension.end(), desc_.state.extension.begin(), desc_.state.extension.end());
    return finish();
}

Result<PsoDesc> Describer::finish() {
    finish_extras();
    if (error_) {
        return *error_;
    }
    if (desc_.program.kind != PipelineKind::ray_tracing) {
        std::ranges::sort(desc_.program.stages, {}, &ShaderStage::stage);
    }
    return std::move(desc_);
}

} // namespace pso::vulkan
