#include "key/described.hpp"
#include "vulkan/create_flags.hpp"
#include "vulkan/describer.hpp"
#include "vulkan/recipe.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace pso::vulkan {
namespace {

/// These say how to create a pipeline, not what it is.
constexpr std::uint64_t creation_flags =
    capture_data_flag | VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT | VK_PIPELINE_CREATE_DERIVATIVE_BIT |
    VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT | VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT |
    VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR | VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR |
    VK_PIPELINE_CREATE_LINK_TIME_OPTIMIZATION_BIT_EXT | VK_PIPELINE_CREATE_RETAIN_LINK_TIME_OPTIMIZATION_INFO_BIT_EXT;

/// Libraries may link libraries; this stops one that links itself.
constexpr std::uint32_t deepest_library = 8;

bool changes_nothing(const VkBaseInStructure& next) {
    switch (next.sType) {
    case VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO:
    case VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT:
    case VK_STRUCTURE_TYPE_SHADER_MODULE_VALIDATION_CACHE_CREATE_INFO_EXT: return true;
    case VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT: {
        const auto& robustness = as<VkPipelineRobustnessCreateInfoEXT>(next);
        return (robustness.storageBuffers | robustness.uniformBuffers | robustness.vertexInputs) == 0 &&
               robustness.images == 0;
    }
    default: return next.sType == create_flags_2_type || next.sType == binary_info_type;
    }
}

/// A stage's robustness replaces its pipeline's, so even the device's default can change something.
bool overrides_robustness(const VkBaseInStructure& next, const void* pipeline_chain) {
    constexpr VkStructureType type = VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT;
    const auto* whole_pipeline = find_in<VkBaseInStructure>(pipeline_chain, type);
    return next.sType == type && whole_pipeline != nullptr && !changes_nothing(*whole_pipeline);
}

std::span<const VkPipeline> libraries_of(const VkGraphicsPipelineCreateInfo& info) {
    const auto* linked =
        find_in<VkPipelineLibraryCreateInfoKHR>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
    return linked != nullptr ? array(linked->pLibraries, linked->libraryCount) : std::span<const VkPipeline>();
}

/// The parts whose state the create info itself holds.
Parts parts_of(const VkGraphicsPipelineCreateInfo& info) {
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
    // VkExternalFormatANDROID and VkExternalFormatOHOS, which only those platforms' headers declare.
    struct ExternalFormat {
        VkStructureType type;
        const void* next;
        std::uint64_t format;
    };
    return std::ranges::any_of(std::array{1000129005, 1000452005}, [&](int type) {
        const auto* external = find_in<ExternalFormat>(info.pNext, static_cast<VkStructureType>(type));
        return external != nullptr && external->format != 0;
    });
}

} // namespace

Result<PsoDesc> describe(const VkGraphicsPipelineCreateInfo& info, const Resolver& resolver) {
    Result<PsoDesc> desc = Describer(resolver).describe(info);
    return desc ? key::canonical_described(*std::move(desc)) : desc;
}

Result<PsoDesc> describe(const VkComputePipelineCreateInfo& info, const Resolver& resolver) {
    Result<PsoDesc> desc = Describer(resolver).describe(info);
    return desc ? key::canonical_described(*std::move(desc)) : desc;
}

Result<PsoDesc> Describer::describe(const VkComputePipelineCreateInfo& info) && {
    desc_.program.kind = PipelineKind::compute;
    read_flags(info.flags, info.pNext, false);
    read_stage(info.stage, info.pNext);
    read_layout(info.layout);
    block_ = "the pipeline";
    offer_all(info.pNext);
    // A compute pipeline has no render state to keep the bytes in.
    std::vector<std::byte>& extension = desc_.program.extension;
    extension.insert(extension.end(), desc_.state.extension.begin(), desc_.state.extension.end());
    return finish();
}

Result<PsoDesc> Describer::describe(const VkGraphicsPipelineCreateInfo& info) && {
    using enum Dynamic;
    gather(info, 0);
    const auto [input, raster, fragment, output] = sources_;
    const Error incomplete{Errc::invalid, "the pipeline's libraries leave out a part that it needs"};
    if (error_ || raster == nullptr) {
        return error_.value_or(incomplete);
    }
    read_layout(info.layout != VK_NULL_HANDLE ? info.layout : raster->layout);
    read(raster->pRasterizationState, "pRasterizationState",
         {depth_clamp, discard, polygon_mode, cull, front_face, depth_bias_enable, depth_bias, line_width},
         &Describer::read_raster);
    const Flags<Stage> stages = stages_of(desc_.program);
    const bool mesh = stages.has(Stage::mesh);
    const bool rasterizes = !desc_.state.raster.discard;
    if ((!mesh && input == nullptr) || (rasterizes && (fragment == nullptr || output == nullptr))) {
        return incomplete;
    }
    desc_.program.kind = mesh ? PipelineKind::mesh : PipelineKind::graphics;
    read_targets(output != nullptr ? *output : info, rasterizes);
    if (!mesh) {
        if (!is_dynamic(vertex_input)) {
            read(input->pVertexInputState, "pVertexInputState", {}, &Describer::read_vertex_input);
        }
        desc_.vertex_input.topology = stages.has(Stage::tess_control) ? Topology::patch_list : Topology::triangle_list;
        read(input->pInputAssemblyState, "pInputAssemblyState", {topology, primitive_restart},
             &Describer::read_assembly);
    }
    if (stages.has(Stage::tess_control)) {
        read(raster->pTessellationState, "pTessellationState", {patch_size}, &Describer::read_tessellation);
    }
    if (!rasterizes) {
        return finish();
    }
    const Targets& targets = desc_.targets;
    read(raster->pViewportState, "pViewportState", {viewport_count, scissor_count}, &Describer::read_viewports);
    read(output->pMultisampleState, "pMultisampleState", {samples, sample_mask, alpha_to_coverage},
         &Describer::read_multisample);
    if (targets.depth != Format::undefined || targets.stencil != Format::undefined) {
        read(fragment->pDepthStencilState, "pDepthStencilState",
             {depth_test, depth_write, depth_compare, depth_bounds_test, stencil_test, stencil_op, depth_bounds},
             &Describer::read_depth_stencil);
    }
    if (has_attachments({.colors = targets.colors}) || (targets.formatless && output->pColorBlendState != nullptr)) {
        read(output->pColorBlendState, "pColorBlendState", {blend_enable, write_mask, logic_op_enable},
             &Describer::read_blend);
    }
    return finish();
}

void Describer::gather(const VkGraphicsPipelineCreateInfo& info, std::uint32_t depth) {
    read_flags(info.flags, info.pNext, depth > 0);
    const Parts parts = parts_of(info);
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
        block_ = "pDynamicState";
        offer_all(info.pDynamicState->pNext);
        for (const VkDynamicState state :
             array(info.pDynamicState->pDynamicStates, info.pDynamicState->dynamicStateCount)) {
            const auto rows = dynamic_rows();
            const auto row =
                std::find_if(rows.begin(), rows.end(), [state](const DynamicRow& one) { return one.native == state; });
            if (row == rows.end() && state != VK_DYNAMIC_STATE_VIEWPORT && state != VK_DYNAMIC_STATE_SCISSOR) {
                fail(make_error(Errc::unsupported, "pDynamicState: {} is not supported", dynamic_state_name(state)));
            } else if (row != rows.end() && !(row->parts & parts).empty()) {
                desc_.state.dynamic.add(row->state);
            }
        }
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
        default: offer("the pipeline", next);
        }
    }
}

void Describer::read_flags(std::uint64_t flags, const void* chain, bool is_library) {
    flags = flags_of(flags, chain) & ~creation_flags;
    if (is_library) {
        flags &= ~std::uint64_t{VK_PIPELINE_CREATE_LIBRARY_BIT_KHR | VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT};
    }
    for (const FlagRow& row : flag_rows()) {
        if ((flags & row.native) != 0) {
            desc_.program.flags.add(row.flag);
            flags &= ~std::uint64_t{row.native};
        }
    }
    if (flags != 0) {
        fail(make_error(Errc::unsupported, "flags: {} is not supported",
                        pipeline_flag_name(static_cast<std::uint32_t>(std::countr_zero(flags)))));
    }
}

void Describer::read_stage(const VkPipelineShaderStageCreateInfo& info, const void* pipeline_chain) {
    const auto position = static_cast<std::size_t>(std::find(native_stages.begin(), native_stages.end(), info.stage) -
                                                   native_stages.begin());
    constexpr VkPipelineShaderStageCreateFlags known_flags =
        VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT |
        VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    if (position == native_stages.size() || (info.flags & ~known_flags) != 0) {
        return fail(make_error(Errc::unsupported, "pStages: stage {:#x} with flags {:#x} is not supported",
                               static_cast<std::uint32_t>(info.stage), info.flags));
    }
    const Result<ShaderId> shader =
        resolver_.shader ? resolver_.shader(info) : Error{Errc::invalid, "Resolver::shader is not set"};
    if (!shader) {
        return fail(shader.error());
    }
    ShaderStage stage{.stage = static_cast<Stage>(position),
                      .shader = *shader,
                      .entry = info.pName != nullptr ? info.pName : "",
                      .flags = Flags<StageFlag>::from_bits(info.flags)};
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
        default:
            if (!changes_nothing(next) || overrides_robustness(next, pipeline_chain)) {
                hand_over("pStages", next, &info);
            }
        }
    }
    desc_.program.stages.push_back(std::move(stage));
}

void Describer::read_constants(const VkSpecializationInfo& info, ShaderStage& stage) {
    for (const VkSpecializationMapEntry& entry : array(info.pMapEntries, info.mapEntryCount)) {
        if (entry.size == 0) {
            continue; // Allowed only for an id that the shader does not have.
        }
        if (info.pData == nullptr || entry.offset > info.dataSize || entry.size > info.dataSize - entry.offset) {
            return fail(
                make_error(Errc::invalid, "pSpecializationInfo: constant {} lies outside the data", entry.constantID));
        }
        if (entry.size > 8 || !std::has_single_bit(entry.size)) {
            return fail(make_error(Errc::unsupported, "pSpecializationInfo: constant {} has {} bytes", entry.constantID,
                                   entry.size));
        }
        Constant constant{.id = entry.constantID, .size = static_cast<std::uint8_t>(entry.size)};
        std::memcpy(&constant.bits, static_cast<const std::byte*>(info.pData) + entry.offset, entry.size);
        stage.constants.push_back(constant);
    }
}

void Describer::read_layout(VkPipelineLayout layout) {
    const Result<LayoutId> id =
        resolver_.layout ? resolver_.layout(layout) : Error{Errc::invalid, "Resolver::layout is not set"};
    if (!id) {
        return fail(id.error());
    }
    desc_.layout = *id;
}

void Describer::read_targets(const VkGraphicsPipelineCreateInfo& output, bool rasterizes) {
    const VkGraphicsPipelineCreateInfo* raster = sources_[index(Part::pre_raster)];
    Targets& targets = desc_.targets;
    if (raster->renderPass != VK_NULL_HANDLE) {
        Result<Targets> given = resolver_.subpass ? resolver_.subpass(raster->renderPass, raster->subpass)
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
        targets.subpass = raster->subpass;
        return;
    }
    if (const VkPipelineRenderingCreateInfo* rendering = rendering_of(raster)) {
        targets.view_mask = rendering->viewMask;
    }
    // Even a pipeline that discards everything must match the attachments of its draws.
    if (const VkPipelineRenderingCreateInfo* rendering = rendering_of(&output)) {
        for (const VkFormat format : array(rendering->pColorAttachmentFormats, rendering->colorAttachmentCount)) {
            targets.colors.push_back(static_cast<Format>(format));
        }
        if (!rasterizes && rendering->colorAttachmentCount <= max_color_targets) {
            targets.colors.resize(rendering->colorAttachmentCount); // It need not give the formats themselves.
        }
        targets.depth = static_cast<Format>(rendering->depthAttachmentFormat);
        targets.stencil = static_cast<Format>(rendering->stencilAttachmentFormat);
        targets.formatless = has_external_format(output);
    }
}

void Describer::read_shading_rate(const VkPipelineFragmentShadingRateStateCreateInfoKHR& info) {
    desc_.state.shading_rate = {narrow<std::uint8_t>(info.fragmentSize.width),
                                narrow<std::uint8_t>(info.fragmentSize.height),
                                narrow<RateCombiner>(info.combinerOps[0]), narrow<RateCombiner>(info.combinerOps[1])};
}

void Describer::offer(std::string_view where, const VkBaseInStructure& next) {
    if (!changes_nothing(next)) {
        hand_over(where, next, nullptr);
    }
}

void Describer::hand_over(std::string_view where, const VkBaseInStructure& next,
                          const VkPipelineShaderStageCreateInfo* stage) {
    if (!(resolver_.extension && resolver_.extension(next, stage, desc_))) {
        fail(unknown_struct(where, next));
    }
}

void Describer::offer_all(const void* chain) {
    for (const VkBaseInStructure& next : Chain(chain)) {
        offer(block_, next);
    }
}

void Describer::fail(Error error) {
    if (!error_) {
        error_ = std::move(error);
    }
}

Result<PsoDesc> Describer::finish() {
    if (error_) {
        return *error_;
    }
    std::ranges::sort(desc_.program.stages, {}, &ShaderStage::stage);
    return std::move(desc_);
}

} // namespace pso::vulkan
