#include "key/names.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <iterator>

namespace pso::key {
namespace {

/// Indexed by value, except for the `later_formats`, which follow the rest.
constexpr std::string_view format_names[] = {"undefined",
                                             "rg4_unorm",
                                             "rgba4_unorm",
                                             "bgra4_unorm",
                                             "r5g6b5_unorm",
                                             "b5g6r5_unorm",
                                             "r5g5b5a1_unorm",
                                             "b5g5r5a1_unorm",
                                             "a1r5g5b5_unorm",
                                             "r8_unorm",
                                             "r8_snorm",
                                             "r8_uscaled",
                                             "r8_sscaled",
                                             "r8_uint",
                                             "r8_sint",
                                             "r8_srgb",
                                             "rg8_unorm",
                                             "rg8_snorm",
                                             "rg8_uscaled",
                                             "rg8_sscaled",
                                             "rg8_uint",
                                             "rg8_sint",
                                             "rg8_srgb",
                                             "rgb8_unorm",
                                             "rgb8_snorm",
                                             "rgb8_uscaled",
                                             "rgb8_sscaled",
                                             "rgb8_uint",
                                             "rgb8_sint",
                                             "rgb8_srgb",
                                             "bgr8_unorm",
                                             "bgr8_snorm",
                                             "bgr8_uscaled",
                                             "bgr8_sscaled",
                                             "bgr8_uint",
                                             "bgr8_sint",
                                             "bgr8_srgb",
                                             "rgba8_unorm",
                                             "rgba8_snorm",
                                             "rgba8_uscaled",
                                             "rgba8_sscaled",
                                             "rgba8_uint",
                                             "rgba8_sint",
                                             "rgba8_srgb",
                                             "bgra8_unorm",
                                             "bgra8_snorm",
                                             "bgra8_uscaled",
                                             "bgra8_sscaled",
                                             "bgra8_uint",
                                             "bgra8_sint",
                                             "bgra8_srgb",
                                             "abgr8_unorm",
                                             "abgr8_snorm",
                                             "abgr8_uscaled",
                                             "abgr8_sscaled",
                                             "abgr8_uint",
                                             "abgr8_sint",
                                             "abgr8_srgb",
                                             "a2r10g10b10_unorm",
                                             "a2r10g10b10_snorm",
                                             "a2r10g10b10_uscaled",
                                             "a2r10g10b10_sscaled",
                                             "a2r10g10b10_uint",
                                             "a2r10g10b10_sint",
                                             "a2b10g10r10_unorm",
                                             "a2b10g10r10_snorm",
                                             "a2b10g10r10_uscaled",
                                             "a2b10g10r10_sscaled",
                                             "a2b10g10r10_uint",
                                             "a2b10g10r10_sint",
                                             "r16_unorm",
                                             "r16_snorm",
                                             "r16_uscaled",
                                             "r16_sscaled",
                                             "r16_uint",
                                             "r16_sint",
                                             "r16_float",
                                             "rg16_unorm",
                                             "rg16_snorm",
                                             "rg16_uscaled",
                                             "rg16_sscaled",
                                             "rg16_uint",
                                             "rg16_sint",
                                             "rg16_float",
                                             "rgb16_unorm",
                                             "rgb16_snorm",
                                             "rgb16_uscaled",
                                             "rgb16_sscaled",
                                             "rgb16_uint",
                                             "rgb16_sint",
                                             "rgb16_float",
                                             "rgba16_unorm",
                                             "rgba16_snorm",
                                             "rgba16_uscaled",
                                             "rgba16_sscaled",
                                             "rgba16_uint",
                                             "rgba16_sint",
                                             "rgba16_float",
                                             "r32_uint",
                                             "r32_sint",
                                             "r32_float",
                                             "rg32_uint",
                                             "rg32_sint",
                                             "rg32_float",
                                             "rgb32_uint",
                                             "rgb32_sint",
                                             "rgb32_float",
                                             "rgba32_uint",
                                             "rgba32_sint",
                                             "rgba32_float",
                                             "r64_uint",
                                             "r64_sint",
                                             "r64_float",
                                             "rg64_uint",
                                             "rg64_sint",
                                             "rg64_float",
                                             "rgb64_uint",
                                             "rgb64_sint",
                                             "rgb64_float",
                                             "rgba64_uint",
                                             "rgba64_sint",
                                             "rgba64_float",
                                             "b10g11r11_float",
                                             "e5b9g9r9_float",
                                             "d16_unorm",
                                             "x8_d24_unorm",
                                             "d32_float",
                                             "s8_uint",
                                             "d16_unorm_s8_uint",
                                             "d24_unorm_s8_uint",
                                             "d32_float_s8_uint",
                                             "argb4_unorm",
                                             "abgr4_unorm",
                                             "a8_unorm",
                                             "bgrx8_unorm",
                                             "a2b10g10r10_xr_bias",
                                             "bgrx8_srgb"};
constexpr std::size_t core_format_count = static_cast<std::size_t>(Format::d32_float_s8_uint) + 1;
constexpr std::array later_formats{Format::argb4_unorm, Format::abgr4_unorm,         Format::a8_unorm,
                                   Format::bgrx8_unorm, Format::a2b10g10r10_xr_bias, Format::bgrx8_srgb};
static_assert(std::size(format_names) == core_format_count + later_formats.size());

/// A table that has missed an enumerator does not compile.
template <auto Last, std::size_t Size>
Names up_to(const std::string_view (&table)[Size]) {
    static_assert(Size == static_cast<std::size_t>(Last) + 1);
    static_assert(Size <= 64, "a set of Flags has no bit for the last one");
    return table;
}

/// Not `std::tolower`, which follows the engine's locale.
bool same_letter(char typed, char lower) {
    return (typed >= 'A' && typed <= 'Z' ? typed - 'A' + 'a' : typed) == lower;
}

} // namespace

Names names(PipelineKind) {
    static constexpr std::string_view table[] = {"graphics", "mesh", "compute", "ray_tracing"};
    return up_to<PipelineKind::ray_tracing>(table);
}

Names names(Stage) {
    static constexpr std::string_view table[] = {
        "vertex",       "tess_control", "tess_evaluation", "geometry", "fragment",    "compute",
        "task",         "mesh",         "ray_generation",  "any_hit",  "closest_hit", "miss",
        "intersection", "callable",     "dxil_export"};
    return up_to<Stage::dxil_export>(table);
}

Names names(Part) {
    static constexpr std::string_view table[] = {"vertex_input", "pre_raster", "fragment", "output"};
    return up_to<Part::output>(table);
}

Names names(GroupKind) {
    static constexpr std::string_view table[] = {"general", "triangles", "procedural"};
    return up_to<GroupKind::procedural>(table);
}

Names names(StageFlag) {
    static constexpr std::string_view table[] = {"varying_subgroup_size", "full_subgroups"};
    return up_to<StageFlag::full_subgroups>(table);
}

Names names(ProgramFlag) {
    static constexpr std::string_view table[] = {"disable_optimization",
                                                 "view_index_from_device_index",
                                                 "dispatch_base",
                                                 "shading_rate_attachment",
                                                 "density_map_attachment",
                                                 "color_feedback_loop",
                                                 "depth_stencil_feedback_loop",
                                                 "descriptor_buffer",
                                                 "indirect_bindable",
                                                 "no_protected_access",
                                                 "protected_access_only",
                                                 "library",
                                                 "skip_triangles",
                                                 "skip_procedural"};
    return up_to<ProgramFlag::skip_procedural>(table);
}

Names names(Topology) {
    static constexpr std::string_view table[] = {"point_list",
                                                 "line_list",
                                                 "line_strip",
                                                 "triangle_list",
                                                 "triangle_strip",
                                                 "triangle_fan",
                                                 "line_list_adjacency",
                                                 "line_strip_adjacency",
                                                 "triangle_list_adjacency",
                                                 "triangle_strip_adjacency",
                                                 "patch_list"};
    return up_to<Topology::patch_list>(table);
}

Names names(StepRate) {
    static constexpr std::string_view table[] = {"vertex", "instance"};
    return up_to<StepRate::instance>(table);
}

Names names(Dynamic) {
    static constexpr std::string_view table[] = {"line_width",
                                                 "depth_bias",
                                                 "blend_constants",
                                                 "depth_bounds",
                                                 "stencil_compare_mask",
                                                 "stencil_write_mask",
                                                 "stencil_reference",
                                                 "cull",
                                                 "front_face",
                                                 "topology",
                                                 "viewport_count",
                                                 "scissor_count",
                                                 "vertex_stride",
                                                 "depth_test",
                                                 "depth_write",
                                                 "depth_compare",
                                                 "depth_bounds_test",
                                                 "stencil_test",
                                                 "stencil_op",
                                                 "discard",
                                                 "depth_bias_enable",
                                                 "primitive_restart",
                                                 "patch_size",
                                                 "logic_op",
                                                 "vertex_input",
                                                 "color_write_enable",
                                                 "line_stipple",
                                                 "shading_rate",
                                                 "domain_origin",
                                                 "depth_clamp",
                                                 "polygon_mode",
                                                 "samples",
                                                 "sample_mask",
                                                 "alpha_to_coverage",
                                                 "alpha_to_one",
                                                 "logic_op_enable",
                                                 "blend_enable",
                                                 "blend_equation",
                                                 "write_mask",
                                                 "stream",
                                                 "conservative",
                                                 "overestimation",
                                                 "depth_clip",
                                                 "provoking_vertex",
                                                 "line_mode",
                                                 "line_stipple_enable",
                                                 "depth_range",
                                                 "sample_locations",
                                                 "sample_locations_enable",
                                                 "blend_advanced",
                                                 "discard_rectangle",
                                                 "viewport_w_scaling_enable",
                                                 "viewport_swizzle",
                                                 "coverage_to_color_enable",
                                                 "coverage_to_color_location",
                                                 "coverage_modulation_mode",
                                                 "coverage_modulation_table_enable",
                                                 "coverage_modulation_table",
                                                 "shading_rate_image_enable",
                                                 "representative_fragment_test_enable",
                                                 "coverage_reduction_mode"};
    return up_to<Dynamic::coverage_reduction_mode>(table);
}

Names names(PolygonMode) {
    static constexpr std::string_view table[] = {"fill", "line", "point"};
    return up_to<PolygonMode::point>(table);
}

Names names(Cull) {
    static constexpr std::string_view table[] = {"none", "front", "back", "both"};
    return up_to<Cull::both>(table);
}

Names names(FrontFace) {
    static constexpr std::string_view table[] = {"counter_clockwise", "clockwise"};
    return up_to<FrontFace::clockwise>(table);
}

Names names(DepthClip) {
    static constexpr std::string_view table[] = {"unless_clamped", "on", "off"};
    return up_to<DepthClip::off>(table);
}

Names names(DepthRange) {
    static constexpr std::string_view table[] = {"zero_to_one", "negative_one_to_one"};
    return up_to<DepthRange::negative_one_to_one>(table);
}

Names names(LineMode) {
    static constexpr std::string_view table[] = {"standard", "rectangular", "bresenham", "smooth"};
    return up_to<LineMode::smooth>(table);
}

Names names(ProvokingVertex) {
    static constexpr std::string_view table[] = {"first", "last"};
    return up_to<ProvokingVertex::last>(table);
}

Names names(Conservative) {
    static constexpr std::string_view table[] = {"off", "overestimate", "underestimate"};
    return up_to<Conservative::underestimate>(table);
}

Names names(DomainOrigin) {
    static constexpr std::string_view table[] = {"upper_left", "lower_left"};
    return up_to<DomainOrigin::lower_left>(table);
}

Names names(Compare) {
    static constexpr std::string_view table[] = {"never",   "less",      "equal",         "less_equal",
                                                 "greater", "not_equal", "greater_equal", "always"};
    return up_to<Compare::always>(table);
}

Names names(StencilOp) {
    static constexpr std::string_view table[] = {
        "keep", "zero", "replace", "increment_clamp", "decrement_clamp", "invert", "increment_wrap", "decrement_wrap"};
    return up_to<StencilOp::decrement_wrap>(table);
}

Names names(BlendFactor) {
    static constexpr std::string_view table[] = {"zero",
                                                 "one",
                                                 "src_color",
                                                 "one_minus_src_color",
                                                 "dst_color",
                                                 "one_minus_dst_color",
                                                 "src_alpha",
                                                 "one_minus_src_alpha",
                                                 "dst_alpha",
                                                 "one_minus_dst_alpha",
                                                 "constant_color",
                                                 "one_minus_constant_color",
                                                 "constant_alpha",
                                                 "one_minus_constant_alpha",
                                                 "src_alpha_saturate",
                                                 "src1_color",
                                                 "one_minus_src1_color",
                                                 "src1_alpha",
                                                 "one_minus_src1_alpha"};
    return up_to<BlendFactor::one_minus_src1_alpha>(table);
}

Names names(BlendOp) {
    static constexpr std::string_view table[] = {"add", "subtract", "reverse_subtract", "min", "max"};
    return up_to<BlendOp::max>(table);
}

Names names(Channel) {
    static constexpr std::string_view table[] = {"r", "g", "b", "a"};
    return up_to<Channel::a>(table);
}

Names names(LogicOp) {
    static constexpr std::string_view table[] = {
        "clear", "bit_and",    "and_reverse", "copy",       "and_inverted",  "no_op",       "bit_xor", "bit_or",
        "nor",   "equivalent", "invert",      "or_reverse", "copy_inverted", "or_inverted", "nand",    "set"};
    return up_to<LogicOp::set>(table);
}

Names names(RateCombiner) {
    static constexpr std::string_view table[] = {"keep", "replace", "min", "max", "multiply"};
    return up_to<RateCombiner::multiply>(table);
}

Names names(d3d12::StripCut) {
    static constexpr std::string_view table[] = {"none", "index16", "index32"};
    return up_to<d3d12::StripCut::index32>(table);
}

Names names(D3d12StateFlag) {
    static constexpr std::string_view table[] = {"dynamic_depth_bias", "dynamic_strip_cut", "narrow_lines",
                                                 "view_masking"};
    return up_to<D3d12StateFlag::view_masking>(table);
}

Names names(D3d12AssociationKind) {
    static constexpr std::string_view table[] = {"local_root_signature", "global_root_signature", "in_bytecode"};
    return up_to<D3d12AssociationKind::in_bytecode>(table);
}

Names names(D3d12ProgramFlag) {
    static constexpr std::string_view table[] = {"needs_external_definitions", "offers_definitions",
                                                 "allows_additions",           "addition",
                                                 "no_shader_config",           "no_pipeline_config"};
    return up_to<D3d12ProgramFlag::no_pipeline_config>(table);
}

std::string name_of(Format format) {
    const auto value = static_cast<std::size_t>(format);
    if (value < core_format_count) {
        return std::string(format_names[value]);
    }
    const auto later = static_cast<std::size_t>(std::ranges::find(later_formats, format) - later_formats.begin());
    return later < later_formats.size() ? std::string(format_names[core_format_count + later]) : std::to_string(value);
}

std::string flag_names(std::uint64_t bits, Names members) {
    std::string text;
    for (std::size_t bit = 0; bit < 64; ++bit) {
        if ((bits >> bit & 1) != 0) {
            text += text.empty() ? "" : "|";
            text += bit < members.size() ? std::string(members[bit]) : std::to_string(bit);
        }
    }
    return text.empty() ? "none" : text;
}

std::optional<std::size_t> find_name(std::string_view text, Names choices) {
    for (std::size_t index = 0; index < choices.size(); ++index) {
        if (std::equal(text.begin(), text.end(), choices[index].begin(), choices[index].end(), same_letter)) {
            return index;
        }
    }
    return std::nullopt;
}

Result<std::size_t> choose(std::string_view text, Names choices) {
    if (const std::optional<std::size_t> index = find_name(text, choices)) {
        return *index;
    }
    std::string listed;
    for (const std::string_view choice : choices) {
        listed.append(listed.empty() ? "" : ", ").append(choice);
    }
    return make_error(Errc::invalid, "'{}' is not one of: {}", text, listed);
}

Result<Format> format_named(std::string_view text) {
    const Result<std::size_t> index = choose(text, format_names);
    if (!index) {
        return index.error();
    }
    return *index < core_format_count ? static_cast<Format>(*index) : later_formats[*index - core_format_count];
}

} // namespace pso::key
