// Fixed-function state. Enumerator values and member defaults are part of the file formats: they never change.
#pragma once

#include <psocache/d3d12_state.hpp>
#include <psocache/flags.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace pso {

/// State that only Vulkan has and that has no field: `pNext` structs, flags and dynamic states. `vulkan::describe` and
/// `vulkan::add_structs` write it, and the Vulkan backend replays it. It is part of the key.
using VulkanState = std::vector<std::byte>;

/// State that the engine sets on the command buffer. Its value in the description is ignored.
/// Viewports and scissors are dynamic unless `Viewports` fixes them. Vulkan's other dynamic states go in
/// `RenderState::vulkan`, which has room for any number.
enum class Dynamic : std::uint8_t {
    line_width,
    depth_bias,
    blend_constants,
    depth_bounds,
    stencil_compare_mask,
    stencil_write_mask,
    stencil_reference,
    cull,
    front_face,
    topology, ///< Within its class: points, lines, triangles or patches.
    viewport_count,
    scissor_count,
    vertex_stride,
    depth_test,
    depth_write,
    depth_compare,
    depth_bounds_test,
    stencil_test,
    stencil_op,
    discard,
    depth_bias_enable,
    primitive_restart,
    patch_size,
    logic_op,
    vertex_input,
    color_write_enable,
    line_stipple,
    shading_rate,
    domain_origin,
    depth_clamp,
    polygon_mode,
    samples,
    sample_mask,
    alpha_to_coverage,
    alpha_to_one,
    logic_op_enable,
    blend_enable,
    blend_equation,
    write_mask,
    stream,
    conservative,
    overestimation,
    depth_clip,
    provoking_vertex,
    line_mode,
    line_stipple_enable,
    depth_range,
    // These have no static value in the description.
    sample_locations,
    sample_locations_enable,
    blend_advanced,
    discard_rectangle,
    viewport_w_scaling_enable,
    viewport_swizzle,
    coverage_to_color_enable,
    coverage_to_color_location,
    coverage_modulation_mode,
    coverage_modulation_table_enable,
    coverage_modulation_table,
    shading_rate_image_enable,
    representative_fragment_test_enable,
    coverage_reduction_mode,
};
using DynamicSet = Flags<Dynamic>;

enum class PolygonMode : std::uint8_t { fill, line, point };
enum class Cull : std::uint8_t { none, front, back, both };
/// Winding as seen in the finished image with row 0 at the top, so Y points down. Vulkan and D3D12 agree on this;
/// their clip spaces differ, and that is for the engine's viewport or projection to settle.
enum class FrontFace : std::uint8_t { counter_clockwise, clockwise };
enum class DepthClip : std::uint8_t { unless_clamped, on, off };
enum class DepthRange : std::uint8_t { zero_to_one, negative_one_to_one };
enum class LineMode : std::uint8_t { standard, rectangular, bresenham, smooth };
enum class ProvokingVertex : std::uint8_t { first, last };
enum class Conservative : std::uint8_t { off, overestimate, underestimate };
enum class DomainOrigin : std::uint8_t { upper_left, lower_left };

struct DepthBias {
    bool enable = false;
    float constant = 0;
    float clamp = 0;
    float slope = 0;
    friend bool operator==(const DepthBias&, const DepthBias&) = default;
};

struct LineStipple {
    bool enable = false;
    std::uint32_t factor = 1;
    std::uint16_t pattern = 0xffff;
    friend bool operator==(const LineStipple&, const LineStipple&) = default;
};

struct Raster {
    Cull cull = Cull::none;
    FrontFace front_face = FrontFace::counter_clockwise;
    PolygonMode polygon_mode = PolygonMode::fill;
    bool discard = false; ///< Primitives are dropped before rasterisation.
    bool depth_clamp = false;
    DepthClip depth_clip = DepthClip::unless_clamped;
    DepthRange depth_range = DepthRange::zero_to_one;
    DepthBias depth_bias{};
    float line_width = 1;
    LineMode line_mode = LineMode::standard;
    LineStipple line_stipple{};
    ProvokingVertex provoking_vertex = ProvokingVertex::first;
    Conservative conservative = Conservative::off;
    float overestimation = 0; ///< Extra pixels for `Conservative::overestimate`.
    DomainOrigin domain_origin = DomainOrigin::upper_left;
    std::uint32_t stream = 0; ///< The geometry stream that is rasterised.
    friend bool operator==(const Raster&, const Raster&) = default;
};

struct Viewport {
    float x = 0;
    float y = 0;
    float width = 0;
    float height = 0;
    float min_depth = 0;
    float max_depth = 1;
    friend bool operator==(const Viewport&, const Viewport&) = default;
};

struct Scissor {
    std::int32_t x = 0;
    std::int32_t y = 0;
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    friend bool operator==(const Scissor&, const Scissor&) = default;
};

struct Viewports {
    std::uint32_t count = 1;
    std::vector<Viewport> fixed{};         ///< Empty (dynamic), or `count` of them.
    std::vector<Scissor> fixed_scissors{}; ///< Likewise.
    friend bool operator==(const Viewports&, const Viewports&) = default;
};

/// The sample count belongs to `Targets`.
struct Multisample {
    bool alpha_to_coverage = false;
    bool alpha_to_one = false;
    bool sample_shading = false;
    float min_sample_shading = 0;
    std::uint64_t sample_mask = ~std::uint64_t{0};
    friend bool operator==(const Multisample&, const Multisample&) = default;
};

enum class Compare : std::uint8_t { never, less, equal, less_equal, greater, not_equal, greater_equal, always };
enum class StencilOp : std::uint8_t {
    keep,
    zero,
    replace,
    increment_clamp,
    decrement_clamp,
    invert,
    increment_wrap,
    decrement_wrap,
};

struct StencilFace {
    StencilOp fail = StencilOp::keep;
    StencilOp pass = StencilOp::keep;
    StencilOp depth_fail = StencilOp::keep;
    Compare compare = Compare::always;
    std::uint8_t compare_mask = 0xff;
    std::uint8_t write_mask = 0xff;
    std::uint8_t reference = 0;
    friend bool operator==(const StencilFace&, const StencilFace&) = default;
};

struct DepthStencil {
    bool depth_test = false;
    bool depth_write = false; ///< Only with `depth_test`.
    Compare depth_compare = Compare::less;
    bool depth_bounds_test = false;
    float min_depth_bounds = 0;
    float max_depth_bounds = 1;
    bool stencil_test = false;
    StencilFace front{};
    StencilFace back{};
    friend bool operator==(const DepthStencil&, const DepthStencil&) = default;
};

enum class BlendFactor : std::uint8_t {
    zero,
    one,
    src_color,
    one_minus_src_color,
    dst_color,
    one_minus_dst_color,
    src_alpha,
    one_minus_src_alpha,
    dst_alpha,
    one_minus_dst_alpha,
    constant_color,
    one_minus_constant_color,
    constant_alpha,
    one_minus_constant_alpha,
    src_alpha_saturate,
    src1_color,
    one_minus_src1_color,
    src1_alpha,
    one_minus_src1_alpha,
};
enum class BlendOp : std::uint8_t { add, subtract, reverse_subtract, min, max };
enum class Channel : std::uint8_t { r, g, b, a };
enum class LogicOp : std::uint8_t {
    clear,
    bit_and,
    and_reverse,
    copy,
    and_inverted,
    no_op,
    bit_xor,
    bit_or,
    nor,
    equivalent,
    invert,
    or_reverse,
    copy_inverted,
    or_inverted,
    nand,
    set,
};

struct BlendEquation {
    BlendFactor src = BlendFactor::one;
    BlendFactor dst = BlendFactor::zero;
    BlendOp op = BlendOp::add;
    friend bool operator==(const BlendEquation&, const BlendEquation&) = default;
};

struct TargetBlend {
    bool enable = false;
    BlendEquation color{};
    BlendEquation alpha{};
    Flags<Channel> write_mask{Channel::r, Channel::g, Channel::b, Channel::a};
    friend bool operator==(const TargetBlend&, const TargetBlend&) = default;
};

inline constexpr std::size_t max_color_targets = 8;

struct Blend {
    std::array<TargetBlend, max_color_targets> targets{}; ///< One for each of `Targets::colors`.
    std::array<float, 4> constants{};
    bool logic_op_enable = false;
    LogicOp logic_op = LogicOp::copy;
    friend bool operator==(const Blend&, const Blend&) = default;
};

enum class RateCombiner : std::uint8_t { keep, replace, min, max, multiply };

/// The size of a fragment in pixels, and how the primitive's and the attachment's rates combine with it.
struct ShadingRate {
    std::uint8_t width = 1;
    std::uint8_t height = 1;
    RateCombiner primitive = RateCombiner::keep;
    RateCombiner attachment = RateCombiner::keep;
    friend bool operator==(const ShadingRate&, const ShadingRate&) = default;
};

struct RenderState {
    Raster raster{};
    Viewports viewports{};
    Multisample multisample{};
    DepthStencil depth_stencil{};
    Blend blend{};
    ShadingRate shading_rate{};
    DynamicSet dynamic{};
    /// State that has no field above. It is part of the key, and the backend's extension hook interprets it.
    std::vector<std::byte> extension{};
    VulkanState vulkan{}; ///< Such as sample locations, advanced blending and local read.
    D3d12State d3d12{};
    friend bool operator==(const RenderState&, const RenderState&) = default;
};

} // namespace pso
