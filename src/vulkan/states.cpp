#include "vulkan/states.hpp"

namespace pso::vulkan {
namespace {

constexpr Parts of_input{Part::vertex_input};
constexpr Parts of_raster{Part::pre_raster};
constexpr Parts of_fragment{Part::fragment};
constexpr Parts of_output{Part::output};
constexpr Parts of_shaders{Part::pre_raster, Part::fragment};
constexpr Parts of_multisample{Part::fragment, Part::output};

constexpr std::string_view extended_1 = "extendedDynamicState VK_VERSION_1_3";
constexpr std::string_view extended_2 = "extendedDynamicState2 VK_VERSION_1_3";
constexpr std::string_view any_stipple = "stippledRectangularLines stippledBresenhamLines stippledSmoothLines";

// A state folds if the description has all that its command takes, and tests show it drawing the same either way.
// `logic_op` and `alpha_to_one` do not: lavapipe 22 misses changes to them.
constexpr DynamicRow dynamic_table[] = {
    {Dynamic::line_width, VK_DYNAMIC_STATE_LINE_WIDTH, of_raster, "", "wideLines"},
    {Dynamic::depth_bias, VK_DYNAMIC_STATE_DEPTH_BIAS, of_raster, "", ""},
    {Dynamic::blend_constants, VK_DYNAMIC_STATE_BLEND_CONSTANTS, of_output, "", ""},
    {Dynamic::depth_bounds, VK_DYNAMIC_STATE_DEPTH_BOUNDS, of_fragment, "", "depthBounds"},
    {Dynamic::stencil_compare_mask, VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK, of_fragment, "", ""},
    {Dynamic::stencil_write_mask, VK_DYNAMIC_STATE_STENCIL_WRITE_MASK, of_fragment, "", ""},
    {Dynamic::stencil_reference, VK_DYNAMIC_STATE_STENCIL_REFERENCE, of_fragment, "", ""},
    {Dynamic::cull, VK_DYNAMIC_STATE_CULL_MODE, of_raster, extended_1, ""},
    {Dynamic::front_face, VK_DYNAMIC_STATE_FRONT_FACE, of_raster, extended_1, ""},
    {Dynamic::topology, VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY, of_input, extended_1, ""},
    {Dynamic::viewport_count, VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT, of_raster, extended_1},
    {Dynamic::scissor_count, VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT, of_raster, extended_1},
    {Dynamic::vertex_stride, VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE, of_input, extended_1},
    {Dynamic::depth_test, VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE, of_fragment, extended_1, ""},
    {Dynamic::depth_write, VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE, of_fragment, extended_1, ""},
    {Dynamic::depth_compare, VK_DYNAMIC_STATE_DEPTH_COMPARE_OP, of_fragment, extended_1, ""},
    {Dynamic::depth_bounds_test, VK_DYNAMIC_STATE_DEPTH_BOUNDS_TEST_ENABLE, of_fragment, extended_1, "depthBounds"},
    {Dynamic::stencil_test, VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE, of_fragment, extended_1, ""},
    {Dynamic::stencil_op, VK_DYNAMIC_STATE_STENCIL_OP, of_fragment, extended_1, ""},
    {Dynamic::discard, VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE, of_raster, extended_2},
    {Dynamic::depth_bias_enable, VK_DYNAMIC_STATE_DEPTH_BIAS_ENABLE, of_raster, extended_2, ""},
    {Dynamic::primitive_restart, VK_DYNAMIC_STATE_PRIMITIVE_RESTART_ENABLE, of_input, extended_2, ""},
    {Dynamic::patch_size, VK_DYNAMIC_STATE_PATCH_CONTROL_POINTS_EXT, of_raster,
     "extendedDynamicState2PatchControlPoints", "tessellationShader"},
    {Dynamic::logic_op, VK_DYNAMIC_STATE_LOGIC_OP_EXT, of_output, "extendedDynamicState2LogicOp"},
    {Dynamic::vertex_input, VK_DYNAMIC_STATE_VERTEX_INPUT_EXT, of_input, "vertexInputDynamicState", ""},
    {Dynamic::color_write_enable, VK_DYNAMIC_STATE_COLOR_WRITE_ENABLE_EXT, of_output, "colorWriteEnable"},
    {Dynamic::line_stipple, VK_DYNAMIC_STATE_LINE_STIPPLE_EXT, of_raster,
     "VK_EXT_line_rasterization VK_KHR_line_rasterization VK_VERSION_1_4", any_stipple},
    {Dynamic::shading_rate, VK_DYNAMIC_STATE_FRAGMENT_SHADING_RATE_KHR, of_shaders,
     "pipelineFragmentShadingRate primitiveFragmentShadingRate attachmentFragmentShadingRate"},
    {Dynamic::domain_origin, VK_DYNAMIC_STATE_TESSELLATION_DOMAIN_ORIGIN_EXT, of_raster,
     "extendedDynamicState3TessellationDomainOrigin", "tessellationShader"},
    {Dynamic::depth_clamp, VK_DYNAMIC_STATE_DEPTH_CLAMP_ENABLE_EXT, of_raster, "extendedDynamicState3DepthClampEnable",
     "depthClamp"},
    {Dynamic::polygon_mode, VK_DYNAMIC_STATE_POLYGON_MODE_EXT, of_raster, "extendedDynamicState3PolygonMode",
     "fillModeNonSolid"},
    {Dynamic::samples, VK_DYNAMIC_STATE_RASTERIZATION_SAMPLES_EXT, of_multisample,
     "extendedDynamicState3RasterizationSamples"},
    {Dynamic::sample_mask, VK_DYNAMIC_STATE_SAMPLE_MASK_EXT, of_multisample, "extendedDynamicState3SampleMask"},
    {Dynamic::alpha_to_coverage, VK_DYNAMIC_STATE_ALPHA_TO_COVERAGE_ENABLE_EXT, of_multisample,
     "extendedDynamicState3AlphaToCoverageEnable", ""},
    {Dynamic::alpha_to_one, VK_DYNAMIC_STATE_ALPHA_TO_ONE_ENABLE_EXT, of_multisample,
     "extendedDynamicState3AlphaToOneEnable"},
    {Dynamic::logic_op_enable, VK_DYNAMIC_STATE_LOGIC_OP_ENABLE_EXT, of_output, "extendedDynamicState3LogicOpEnable",
     "logicOp"},
    {Dynamic::blend_enable, VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT, of_output, "extendedDynamicState3ColorBlendEnable",
     ""},
    {Dynamic::blend_equation, VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT, of_output,
     "extendedDynamicState3ColorBlendEquation", ""},
    {Dynamic::write_mask, VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT, of_output, "extendedDynamicState3ColorWriteMask", ""},
    {Dynamic::stream, VK_DYNAMIC_STATE_RASTERIZATION_STREAM_EXT, of_raster, "extendedDynamicState3RasterizationStream"},
    {Dynamic::conservative, VK_DYNAMIC_STATE_CONSERVATIVE_RASTERIZATION_MODE_EXT, of_raster,
     "extendedDynamicState3ConservativeRasterizationMode"},
    {Dynamic::overestimation, VK_DYNAMIC_STATE_EXTRA_PRIMITIVE_OVERESTIMATION_SIZE_EXT, of_raster,
     "extendedDynamicState3ExtraPrimitiveOverestimationSize"},
    {Dynamic::depth_clip, VK_DYNAMIC_STATE_DEPTH_CLIP_ENABLE_EXT, of_raster, "extendedDynamicState3DepthClipEnable"},
    {Dynamic::provoking_vertex, VK_DYNAMIC_STATE_PROVOKING_VERTEX_MODE_EXT, of_raster,
     "extendedDynamicState3ProvokingVertexMode", "provokingVertexLast"},
    {Dynamic::line_mode, VK_DYNAMIC_STATE_LINE_RASTERIZATION_MODE_EXT, of_raster,
     "extendedDynamicState3LineRasterizationMode", "rectangularLines bresenhamLines smoothLines"},
    {Dynamic::line_stipple_enable, VK_DYNAMIC_STATE_LINE_STIPPLE_ENABLE_EXT, of_raster,
     "extendedDynamicState3LineStippleEnable", any_stipple},
    {Dynamic::depth_range, VK_DYNAMIC_STATE_DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT, of_raster,
     "extendedDynamicState3DepthClipNegativeOneToOne", "depthClipControl"},
    {Dynamic::sample_locations, VK_DYNAMIC_STATE_SAMPLE_LOCATIONS_EXT, of_multisample, "VK_EXT_sample_locations"},
    {Dynamic::sample_locations_enable, VK_DYNAMIC_STATE_SAMPLE_LOCATIONS_ENABLE_EXT, of_multisample,
     "extendedDynamicState3SampleLocationsEnable"},
    {Dynamic::blend_advanced, VK_DYNAMIC_STATE_COLOR_BLEND_ADVANCED_EXT, of_output,
     "extendedDynamicState3ColorBlendAdvanced"},
    {Dynamic::discard_rectangle, VK_DYNAMIC_STATE_DISCARD_RECTANGLE_EXT, of_raster, "VK_EXT_discard_rectangles"},
    {Dynamic::viewport_w_scaling_enable, VK_DYNAMIC_STATE_VIEWPORT_W_SCALING_ENABLE_NV, of_raster,
     "extendedDynamicState3ViewportWScalingEnable"},
    {Dynamic::viewport_swizzle, VK_DYNAMIC_STATE_VIEWPORT_SWIZZLE_NV, of_raster,
     "extendedDynamicState3ViewportSwizzle"},
    {Dynamic::coverage_to_color_enable, VK_DYNAMIC_STATE_COVERAGE_TO_COLOR_ENABLE_NV, of_multisample,
     "extendedDynamicState3CoverageToColorEnable"},
    {Dynamic::coverage_to_color_location, VK_DYNAMIC_STATE_COVERAGE_TO_COLOR_LOCATION_NV, of_multisample,
     "extendedDynamicState3CoverageToColorLocation"},
    {Dynamic::coverage_modulation_mode, VK_DYNAMIC_STATE_COVERAGE_MODULATION_MODE_NV, of_multisample,
     "extendedDynamicState3CoverageModulationMode"},
    {Dynamic::coverage_modulation_table_enable, VK_DYNAMIC_STATE_COVERAGE_MODULATION_TABLE_ENABLE_NV, of_multisample,
     "extendedDynamicState3CoverageModulationTableEnable"},
    {Dynamic::coverage_modulation_table, VK_DYNAMIC_STATE_COVERAGE_MODULATION_TABLE_NV, of_multisample,
     "extendedDynamicState3CoverageModulationTable"},
    {Dynamic::shading_rate_image_enable, VK_DYNAMIC_STATE_SHADING_RATE_IMAGE_ENABLE_NV, of_raster,
     "extendedDynamicState3ShadingRateImageEnable"},
    {Dynamic::representative_fragment_test_enable, VK_DYNAMIC_STATE_REPRESENTATIVE_FRAGMENT_TEST_ENABLE_NV, of_fragment,
     "extendedDynamicState3RepresentativeFragmentTestEnable"},
    {Dynamic::coverage_reduction_mode, VK_DYNAMIC_STATE_COVERAGE_REDUCTION_MODE_NV, of_multisample,
     "extendedDynamicState3CoverageReductionMode"},
};

constexpr Flags<PipelineKind> drawing{PipelineKind::graphics, PipelineKind::mesh};
constexpr Flags<PipelineKind> traced_kinds{PipelineKind::ray_tracing};

constexpr FlagRow flag_table[] = {
    {ProgramFlag::disable_optimization, VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT, ""},
    {ProgramFlag::view_index_from_device_index, VK_PIPELINE_CREATE_VIEW_INDEX_FROM_DEVICE_INDEX_BIT, ""},
    {ProgramFlag::dispatch_base, VK_PIPELINE_CREATE_DISPATCH_BASE_BIT, "", {PipelineKind::compute}},
    {ProgramFlag::shading_rate_attachment, VK_PIPELINE_CREATE_RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_BIT_KHR,
     "VK_KHR_fragment_shading_rate", drawing},
    {ProgramFlag::density_map_attachment, VK_PIPELINE_CREATE_RENDERING_FRAGMENT_DENSITY_MAP_ATTACHMENT_BIT_EXT,
     "VK_EXT_fragment_density_map", drawing},
    {ProgramFlag::color_feedback_loop, VK_PIPELINE_CREATE_COLOR_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT,
     "attachmentFeedbackLoopLayout", drawing},
    {ProgramFlag::depth_stencil_feedback_loop, VK_PIPELINE_CREATE_DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT,
     "attachmentFeedbackLoopLayout", drawing},
    {ProgramFlag::descriptor_buffer, VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT, "descriptorBuffer"},
    // The extension, because another one has a feature of the same name.
    {ProgramFlag::indirect_bindable, VK_PIPELINE_CREATE_INDIRECT_BINDABLE_BIT_NV, "VK_NV_device_generated_commands"},
    {ProgramFlag::no_protected_access, VK_PIPELINE_CREATE_NO_PROTECTED_ACCESS_BIT_EXT, "pipelineProtectedAccess"},
    {ProgramFlag::protected_access_only, VK_PIPELINE_CREATE_PROTECTED_ACCESS_ONLY_BIT_EXT, "pipelineProtectedAccess"},
    {ProgramFlag::library, VK_PIPELINE_CREATE_LIBRARY_BIT_KHR, "VK_KHR_pipeline_library", drawing | traced_kinds},
    {ProgramFlag::skip_triangles, VK_PIPELINE_CREATE_RAY_TRACING_SKIP_TRIANGLES_BIT_KHR, "rayTraversalPrimitiveCulling",
     traced_kinds},
    {ProgramFlag::skip_procedural, VK_PIPELINE_CREATE_RAY_TRACING_SKIP_AABBS_BIT_KHR, "rayTraversalPrimitiveCulling",
     traced_kinds},
};

template <class Row, std::size_t Count, class Enum>
constexpr bool lists_in_order(const Row (&table)[Count], Enum Row::* key, Enum last) {
    for (std::size_t i = 0; i < Count; ++i) {
        if (index(table[i].*key) != i) {
            return false;
        }
    }
    return index(last) + 1 == Count;
}
static_assert(lists_in_order(dynamic_table, &DynamicRow::state, Dynamic::coverage_reduction_mode));
static_assert(lists_in_order(flag_table, &FlagRow::flag, ProgramFlag::skip_procedural));

constexpr std::array<DynamicSet, 4> states_by_part = [] {
    std::array<DynamicSet, 4> sets{};
    for (const DynamicRow& row : dynamic_table) {
        for (std::size_t part = 0; part < sets.size(); ++part) {
            if (row.parts.has(static_cast<Part>(part))) {
                sets[part].add(row.state);
            }
        }
    }
    return sets;
}();

} // namespace

std::span<const DynamicRow> dynamic_rows() {
    return dynamic_table;
}

std::span<const FlagRow> flag_rows() {
    return flag_table;
}

DynamicSet dynamic_states_of(Part part) {
    return states_by_part[index(part)];
}

Parts parts_of_further_state(VkDynamicState state) {
    const registry::Enumerator* const known = registry::find_enumerator(registry::Enumeration::DynamicState, state);
    const auto mentions = [known](std::string_view word) { return known->name.find(word) != std::string_view::npos; };
    constexpr std::array before_raster{"_VIEWPORT_", "_SCISSOR_", "_DISCARD_RECTANGLE_", "_DEPTH_CLAMP_"};
    return known != nullptr && std::ranges::any_of(before_raster, mentions) ? of_raster : whole;
}

bool lists_dynamic(DynamicSet states, std::span<const std::uint32_t> further, std::uint32_t native) {
    const auto* const row = std::ranges::find(dynamic_table, native, &DynamicRow::native);
    return row != std::end(dynamic_table) ? states.has(row->state)
                                          : std::ranges::find(further, native) != further.end();
}

VkPipelineCreateFlags native_flags(Flags<ProgramFlag> flags) {
    VkPipelineCreateFlags native = 0;
    for_each(flags, [&native](ProgramFlag flag) { native |= flag_table[index(flag)].native; });
    return native;
}

} // namespace pso::vulkan
