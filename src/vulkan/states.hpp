// How the description's dynamic states, flags and stages map to Vulkan's, and what each needs.
#pragma once

#include "registry/schema.hpp"

#include <psocache/backend.hpp>

#include <vulkan/vulkan_core.h>

#include <array>
#include <bit>
#include <optional>
#include <span>
#include <string_view>

namespace pso::vulkan {

using Parts = Flags<Part>;
inline constexpr Parts whole{Part::vertex_input, Part::pre_raster, Part::fragment, Part::output};

struct DynamicRow {
    Dynamic state;
    VkDynamicState native;
    Parts parts;            ///< The parts whose state it is.
    std::string_view needs; ///< Any one of them.
    /// What else must be enabled for `set_state` to set it; no value if it never does.
    std::optional<std::string_view> folds{};
};

struct FlagRow {
    ProgramFlag flag;
    VkPipelineCreateFlags native;
    std::string_view needs;
    Flags<PipelineKind> kinds{PipelineKind::graphics, PipelineKind::mesh, PipelineKind::compute,
                              PipelineKind::ray_tracing};
};

// From headers later than the oldest that this builds with.
inline constexpr std::uint64_t capture_data_flag = std::uint64_t{1} << 31;
inline constexpr std::uint64_t descriptor_heap_flag = std::uint64_t{1} << 36;

/// The blocks of a graphics pipeline's fixed-function state.
inline constexpr std::array block_types{VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
                                        VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                        VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO,
                                        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                                        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
                                        VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                        VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
                                        VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO};

/// Indexed by `Dynamic`.
[[nodiscard]] std::span<const DynamicRow> dynamic_rows();
/// Indexed by `ProgramFlag`.
[[nodiscard]] std::span<const FlagRow> flag_rows();

[[nodiscard]] DynamicSet dynamic_states_of(Part part);
/// The parts that a dynamic state without a row belongs to.
[[nodiscard]] Parts parts_of_further_state(VkDynamicState state);
/// Whether a `VkDynamicState` is among `states` or `further`.
[[nodiscard]] bool lists_dynamic(DynamicSet states, std::span<const std::uint32_t> further, std::uint32_t native);
[[nodiscard]] VkPipelineCreateFlags native_flags(Flags<ProgramFlag> flags);

/// Indexed by `Stage`.
inline constexpr std::array native_stages{
    VK_SHADER_STAGE_VERTEX_BIT,
    VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
    VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
    VK_SHADER_STAGE_GEOMETRY_BIT,
    VK_SHADER_STAGE_FRAGMENT_BIT,
    VK_SHADER_STAGE_COMPUTE_BIT,
    VK_SHADER_STAGE_TASK_BIT_EXT,
    VK_SHADER_STAGE_MESH_BIT_EXT,
    VK_SHADER_STAGE_RAYGEN_BIT_KHR,
    VK_SHADER_STAGE_ANY_HIT_BIT_KHR,
    VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR,
    VK_SHADER_STAGE_MISS_BIT_KHR,
    VK_SHADER_STAGE_INTERSECTION_BIT_KHR,
    VK_SHADER_STAGE_CALLABLE_BIT_KHR,
};

[[nodiscard]] constexpr VkShaderStageFlagBits native_stage(Stage stage) {
    return native_stages[static_cast<std::size_t>(stage)];
}

/// Indexed by `Part`.
inline constexpr std::array<VkGraphicsPipelineLibraryFlagsEXT, 4> native_parts{
    VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT,
    VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT,
    VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT,
    VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT,
};

/// The description's other enumerators have Vulkan's values.
template <class Native, class Enum>
[[nodiscard]] constexpr Native to(Enum value) {
    return static_cast<Native>(value);
}

[[nodiscard]] inline Flags<Stage> stages_of(const Program& program) {
    Flags<Stage> stages;
    for (const ShaderStage& stage : program.stages) {
        stages.add(stage.stage);
    }
    return stages;
}

/// The parts whose state a description holds itself.
[[nodiscard]] inline Parts parts_of(const Program& program) {
    return program.parts.empty() && program.libraries.empty() ? whole : program.parts;
}

[[nodiscard]] constexpr VkStructureType info_type(PipelineKind kind) {
    return kind == PipelineKind::compute       ? VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO
           : kind == PipelineKind::ray_tracing ? VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR
                                               : VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO;
}

/// Whether a struct goes in `Program::vulkan`. Those that only graphics pipelines have go in `RenderState::vulkan`.
[[nodiscard]] inline bool belongs_to_program(const registry::Struct& known) {
    return known.extends(info_type(PipelineKind::compute)) || known.extends(info_type(PipelineKind::ray_tracing));
}

[[nodiscard]] inline bool names_formats(const Targets& targets) {
    return !targets.colors.empty() || targets.depth != Format::undefined || targets.stencil != Format::undefined;
}

[[nodiscard]] inline bool has_extension(const PsoDesc& desc) {
    return !desc.program.extension.empty() || !desc.state.extension.empty();
}

/// Whether clipping can differ from what Vulkan does unasked, which is to clip unless it clamps.
[[nodiscard]] inline bool needs_depth_clip_state(const RenderState& state) {
    const Raster& raster = state.raster;
    return raster.depth_clip != DepthClip::unless_clamped &&
           (state.dynamic.has(Dynamic::depth_clamp) || (raster.depth_clip == DepthClip::on) == raster.depth_clamp);
}

/// With a dynamic mode, Vulkan wants to be told even an overestimation of 0.
[[nodiscard]] inline bool needs_conservative_state(const RenderState& state) {
    return state.raster.conservative != Conservative::off || state.raster.overestimation != 0 ||
           (state.dynamic.has(Dynamic::conservative) && !state.dynamic.has(Dynamic::overestimation));
}

template <class Enum, class Visit>
void for_each(Flags<Enum> flags, const Visit& visit) {
    for (std::uint64_t bits = flags.bits(); bits != 0; bits &= bits - 1) {
        visit(static_cast<Enum>(std::countr_zero(bits)));
    }
}

template <class Enum>
[[nodiscard]] constexpr std::size_t index(Enum value) {
    return static_cast<std::size_t>(value);
}

} // namespace pso::vulkan
