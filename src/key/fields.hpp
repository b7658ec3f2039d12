// The one table of fields. Encoding, decoding, validation, comparison and text all walk it.
// Tags are part of the file formats: a new field takes the next one, and none is ever reused.
#pragma once

#include "key/names.hpp"

#include <psocache/desc.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace pso::key {

/// Picks an overload.
template <class T>
struct Of {};

/// Gives the layout id a tag, as every other part's fields have.
struct LayoutPart {
    LayoutId id{};
};

template <class F, class... T>
constexpr void fields(Of<LayoutPart>, const F& f, T&... t) {
    f(1, "id", t.id...);
}

template <class F, class... T>
constexpr void fields(Of<Constant>, const F& f, T&... t) {
    f(1, "id", t.id...);
    f(2, "bits", t.bits...);
    f(3, "size", t.size...);
}

template <class F, class... T>
constexpr void fields(Of<ShaderStage>, const F& f, T&... t) {
    f(1, "stage", t.stage...);
    f(2, "shader", t.shader...);
    f(3, "entry", t.entry...);
    f(4, "constants", t.constants...);
    f(5, "subgroup_size", t.subgroup_size...);
    f(6, "flags", t.flags...);
    f(7, "vulkan", t.vulkan...);
    f(8, "d3d12_name", t.d3d12_name...);
}

template <class F, class... T>
constexpr void fields(Of<ShaderGroup>, const F& f, T&... t) {
    f(1, "kind", t.kind...);
    f(2, "general", t.general...);
    f(3, "closest_hit", t.closest_hit...);
    f(4, "any_hit", t.any_hit...);
    f(5, "intersection", t.intersection...);
    f(6, "d3d12", t.d3d12...);
}

template <class F, class... T>
constexpr void fields(Of<RayTracing>, const F& f, T&... t) {
    f(1, "groups", t.groups...);
    f(2, "max_recursion", t.max_recursion...);
    f(3, "payload_size", t.payload_size...);
    f(4, "attribute_size", t.attribute_size...);
    f(5, "dynamic_stack_size", t.dynamic_stack_size...);
}

template <class F, class... T>
constexpr void fields(Of<Program>, const F& f, T&... t) {
    f(1, "kind", t.kind...);
    f(2, "stages", t.stages...);
    f(3, "flags", t.flags...);
    f(4, "extension", t.extension...);
    f(5, "vulkan", t.vulkan...);
    f(6, "parts", t.parts...);
    f(7, "libraries", t.libraries...);
    f(8, "ray_tracing", t.ray_tracing...);
    f(9, "d3d12", t.d3d12...);
}

template <class F, class... T>
constexpr void fields(Of<VertexBinding>, const F& f, T&... t) {
    f(1, "binding", t.binding...);
    f(2, "stride", t.stride...);
    f(3, "rate", t.rate...);
    f(4, "divisor", t.divisor...);
}

template <class F, class... T>
constexpr void fields(Of<VertexAttribute>, const F& f, T&... t) {
    f(1, "location", t.location...);
    f(2, "binding", t.binding...);
    f(3, "format", t.format...);
    f(4, "offset", t.offset...);
}

template <class F, class... T>
constexpr void fields(Of<VertexInput>, const F& f, T&... t) {
    f(1, "bindings", t.bindings...);
    f(2, "attributes", t.attributes...);
    f(3, "topology", t.topology...);
    f(4, "primitive_restart", t.primitive_restart...);
    f(5, "patch_size", t.patch_size...);
    f(6, "d3d12", t.d3d12...);
}

template <class F, class... T>
constexpr void fields(Of<Targets>, const F& f, T&... t) {
    f(1, "colors", t.colors...);
    f(2, "depth", t.depth...);
    f(3, "stencil", t.stencil...);
    f(4, "samples", t.samples...);
    f(5, "view_mask", t.view_mask...);
    f(6, "pass", t.pass...);
    f(7, "subpass", t.subpass...);
    f(8, "formatless", t.formatless...);
}

template <class F, class... T>
constexpr void fields(Of<PsoDesc>, const F& f, T&... t) {
    f(1, "program", t.program...);
    f(2, "layout", t.layout...);
    f(3, "vertex_input", t.vertex_input...);
    f(4, "state", t.state...);
    f(5, "targets", t.targets...);
}

template <class F, class... T>
constexpr void fields(Of<DepthBias>, const F& f, T&... t) {
    f(1, "enable", t.enable...);
    f(2, "constant", t.constant...);
    f(3, "clamp", t.clamp...);
    f(4, "slope", t.slope...);
}

template <class F, class... T>
constexpr void fields(Of<LineStipple>, const F& f, T&... t) {
    f(1, "enable", t.enable...);
    f(2, "factor", t.factor...);
    f(3, "pattern", t.pattern...);
}

template <class F, class... T>
constexpr void fields(Of<Raster>, const F& f, T&... t) {
    f(1, "cull", t.cull...);
    f(2, "front_face", t.front_face...);
    f(3, "polygon_mode", t.polygon_mode...);
    f(4, "discard", t.discard...);
    f(5, "depth_clamp", t.depth_clamp...);
    f(6, "depth_clip", t.depth_clip...);
    f(7, "depth_range", t.depth_range...);
    f(8, "depth_bias", t.depth_bias...);
    f(9, "line_width", t.line_width...);
    f(10, "line_mode", t.line_mode...);
    f(11, "line_stipple", t.line_stipple...);
    f(12, "provoking_vertex", t.provoking_vertex...);
    f(13, "conservative", t.conservative...);
    f(14, "overestimation", t.overestimation...);
    f(15, "domain_origin", t.domain_origin...);
    f(16, "stream", t.stream...);
}

template <class F, class... T>
constexpr void fields(Of<Viewport>, const F& f, T&... t) {
    f(1, "x", t.x...);
    f(2, "y", t.y...);
    f(3, "width", t.width...);
    f(4, "height", t.height...);
    f(5, "min_depth", t.min_depth...);
    f(6, "max_depth", t.max_depth...);
}

template <class F, class... T>
constexpr void fields(Of<Scissor>, const F& f, T&... t) {
    f(1, "x", t.x...);
    f(2, "y", t.y...);
    f(3, "width", t.width...);
    f(4, "height", t.height...);
}

template <class F, class... T>
constexpr void fields(Of<Viewports>, const F& f, T&... t) {
    f(1, "count", t.count...);
    f(2, "fixed", t.fixed...);
    f(3, "fixed_scissors", t.fixed_scissors...);
}

template <class F, class... T>
constexpr void fields(Of<Multisample>, const F& f, T&... t) {
    f(1, "alpha_to_coverage", t.alpha_to_coverage...);
    f(2, "alpha_to_one", t.alpha_to_one...);
    f(3, "sample_shading", t.sample_shading...);
    f(4, "min_sample_shading", t.min_sample_shading...);
    f(5, "sample_mask", t.sample_mask...);
}

template <class F, class... T>
constexpr void fields(Of<StencilFace>, const F& f, T&... t) {
    f(1, "fail", t.fail...);
    f(2, "pass", t.pass...);
    f(3, "depth_fail", t.depth_fail...);
    f(4, "compare", t.compare...);
    f(5, "compare_mask", t.compare_mask...);
    f(6, "write_mask", t.write_mask...);
    f(7, "reference", t.reference...);
}

template <class F, class... T>
constexpr void fields(Of<DepthStencil>, const F& f, T&... t) {
    f(1, "depth_test", t.depth_test...);
    f(2, "depth_write", t.depth_write...);
    f(3, "depth_compare", t.depth_compare...);
    f(4, "depth_bounds_test", t.depth_bounds_test...);
    f(5, "min_depth_bounds", t.min_depth_bounds...);
    f(6, "max_depth_bounds", t.max_depth_bounds...);
    f(7, "stencil_test", t.stencil_test...);
    f(8, "front", t.front...);
    f(9, "back", t.back...);
}

template <class F, class... T>
constexpr void fields(Of<BlendEquation>, const F& f, T&... t) {
    f(1, "src", t.src...);
    f(2, "dst", t.dst...);
    f(3, "op", t.op...);
}

template <class F, class... T>
constexpr void fields(Of<TargetBlend>, const F& f, T&... t) {
    f(1, "enable", t.enable...);
    f(2, "color", t.color...);
    f(3, "alpha", t.alpha...);
    f(4, "write_mask", t.write_mask...);
}

template <class F, class... T>
constexpr void fields(Of<Blend>, const F& f, T&... t) {
    f(1, "targets", t.targets...);
    f(2, "constants", t.constants...);
    f(3, "logic_op_enable", t.logic_op_enable...);
    f(4, "logic_op", t.logic_op...);
}

template <class F, class... T>
constexpr void fields(Of<ShadingRate>, const F& f, T&... t) {
    f(1, "width", t.width...);
    f(2, "height", t.height...);
    f(3, "primitive", t.primitive...);
    f(4, "attachment", t.attachment...);
}

template <class F, class... T>
constexpr void fields(Of<RenderState>, const F& f, T&... t) {
    f(1, "raster", t.raster...);
    f(2, "viewports", t.viewports...);
    f(3, "multisample", t.multisample...);
    f(4, "depth_stencil", t.depth_stencil...);
    f(5, "blend", t.blend...);
    f(6, "shading_rate", t.shading_rate...);
    f(7, "dynamic", t.dynamic...);
    f(8, "extension", t.extension...);
    f(9, "vulkan", t.vulkan...);
    f(10, "d3d12", t.d3d12...);
}

template <class F, class... T>
constexpr void fields(Of<D3d12Input>, const F& f, T&... t) {
    f(1, "semantics", t.semantics...);
    f(2, "strip_cut", t.strip_cut...);
}

template <class F, class... T>
constexpr void fields(Of<D3d12Output>, const F& f, T&... t) {
    f(1, "semantic", t.semantic...);
    f(2, "stream", t.stream...);
    f(3, "first_component", t.first_component...);
    f(4, "components", t.components...);
    f(5, "slot", t.slot...);
}

template <class F, class... T>
constexpr void fields(Of<D3d12StreamOutput>, const F& f, T&... t) {
    f(1, "outputs", t.outputs...);
    f(2, "strides", t.strides...);
    f(3, "rasterized_stream", t.rasterized_stream...);
}

template <class F, class... T>
constexpr void fields(Of<D3d12View>, const F& f, T&... t) {
    f(1, "viewport", t.viewport...);
    f(2, "layer", t.layer...);
}

template <class F, class... T>
constexpr void fields(Of<D3d12State>, const F& f, T&... t) {
    f(1, "flags", t.flags...);
    f(2, "sample_quality", t.sample_quality...);
    f(3, "forced_sample_count", t.forced_sample_count...);
    f(4, "stream_output", t.stream_output...);
    f(5, "views", t.views...);
    f(6, "spelling", t.spelling...);
}

template <class F, class... T>
constexpr void fields(Of<D3d12Group>, const F& f, T&... t) {
    f(1, "name", t.name...);
    f(2, "closest_hit", t.closest_hit...);
    f(3, "any_hit", t.any_hit...);
    f(4, "intersection", t.intersection...);
    f(5, "in_bytecode", t.in_bytecode...);
}

template <class F, class... T>
constexpr void fields(Of<D3d12Association>, const F& f, T&... t) {
    f(1, "kind", t.kind...);
    f(2, "layout", t.layout...);
    f(3, "subobject", t.subobject...);
    f(4, "exports", t.exports...);
    f(5, "implicit", t.implicit...);
}

template <class F, class... T>
constexpr void fields(Of<D3d12Import>, const F& f, T&... t) {
    f(1, "library", t.library...);
    f(2, "name", t.name...);
    f(3, "renames", t.renames...);
}

template <class F, class... T>
constexpr void fields(Of<D3d12Program>, const F& f, T&... t) {
    f(1, "flags", t.flags...);
    f(2, "associations", t.associations...);
    f(3, "imports", t.imports...);
    f(4, "spelling", t.spelling...);
}

/// A type that stands in for a struct of the description has the same member names, and calls that struct `Model`.
template <class T>
struct ModelOf {
    using Type = T;
};
template <class T>
    requires requires { typename T::Model; }
struct ModelOf<T> {
    using Type = typename T::Model;
};
template <class T>
using Model = typename ModelOf<std::remove_const_t<T>>::Type;

/// Initialises a member of any type. It is never evaluated.
struct AnyMember {
    template <class T>
    operator T() const;
};

/// An aggregate has as many members as the most initialisers that it takes.
template <class T, class... Given>
[[nodiscard]] constexpr std::size_t member_count() {
    if constexpr (requires { T{Given{}..., AnyMember{}}; }) {
        return member_count<T, Given..., AnyMember>();
    } else {
        return sizeof...(Given);
    }
}

/// Whether the table names each member of `T` once, with the tags counting from 1. A member that it left out would give
/// different PSOs one key, and the tests would not notice, because they walk the table too.
template <class T>
[[nodiscard]] constexpr bool lists_every_member() {
    // Only the addresses of the members are needed, so the value is never made.
    const union Unmade {
        constexpr Unmade() : none() {}
        constexpr ~Unmade() {}
        char none;
        T value;
    } unmade;
    std::array<const void*, member_count<T>()> listed{};
    std::size_t count = 0;
    bool right = true;
    const auto note = [&](std::size_t tag, std::string_view /*name*/, const auto& member) {
        right = right && count < listed.size() && tag == count + 1;
        for (const void* const earlier : listed) {
            right = right && earlier != &member;
        }
        if (right) {
            listed[count++] = &member;
        }
    };
    fields(Of<T>{}, note, unmade.value);
    return right && count == listed.size();
}

template <class T>
inline constexpr bool is_fully_listed = lists_every_member<T>();

/// Calls `f(tag, name, first.field, rest.field...)` for each field, in the order of the tags.
template <class F, class First, class... Rest>
void each_field(const F& f, First& first, Rest&... rest) {
    static_assert(is_fully_listed<Model<First>>, "give each member of this struct one line in `fields`, above");
    fields(Of<Model<First>>{}, f, first, rest...);
}

// The kinds of field. Any other is a struct.

template <class T>
concept Number = std::is_arithmetic_v<T> || std::is_same_v<T, Format>;
template <class T>
concept Enumerator = std::is_enum_v<T> && !Number<T>;
template <class T>
concept FlagSet = requires { T::from_bits(0); };
template <class T>
concept Identifier = requires(T id) { id.high; };
template <class T>
concept Blob = std::is_same_v<typename T::value_type, char> || std::is_same_v<typename T::value_type, std::byte>;
template <class T>
concept Leaf = Number<T> || Enumerator<T> || FlagSet<T> || Identifier<T> || Blob<T>;
template <class T>
concept Array = requires { std::tuple_size<T>::value; };
template <class T>
concept Sequence = requires { typename T::value_type; } && !Blob<T> && !Array<T>;

template <class Enum>
[[nodiscard]] Names member_names(Flags<Enum>) {
    return names(Enum{});
}

/// The most elements that a list of them may have.
template <class Element>
inline constexpr std::size_t limit = 256;
template <>
inline constexpr std::size_t limit<ShaderStage> = 8;
template <>
inline constexpr std::size_t limit<ShaderGroup> = 16384;
template <>
inline constexpr std::size_t limit<Digest> = 8192;
template <>
inline constexpr std::size_t limit<std::string> = 16384;
template <>
inline constexpr std::size_t limit<D3d12Association> = 8192;
template <>
inline constexpr std::size_t limit<D3d12Import> = 16384;
template <>
inline constexpr std::size_t limit<D3d12Output> = 512;
template <>
inline constexpr std::size_t limit<Constant> = 1024;
template <>
inline constexpr std::size_t limit<Format> = max_color_targets;
template <>
inline constexpr std::size_t limit<char> = 1024;
template <>
inline constexpr std::size_t limit<std::byte> = 65536;

inline constexpr std::size_t max_traced_stages = 8192;

[[nodiscard]] constexpr bool is_traced(Stage stage) {
    return stage >= Stage::ray_generation;
}

/// Whether the order of these stages counts, and their limit is `max_traced_stages`. Other stages are sorted.
[[nodiscard]] inline bool are_traced(const std::vector<ShaderStage>& stages) {
    return !stages.empty() && is_traced(stages.front().stage);
}
template <class List>
[[nodiscard]] constexpr bool are_traced(const List& /*others*/) {
    return false;
}

// What identifies an element of a list whose order means nothing. It is always the element's first field.

[[nodiscard]] inline std::uint32_t rank(const ShaderStage& stage) {
    return static_cast<std::uint32_t>(stage.stage);
}
[[nodiscard]] inline std::uint32_t rank(const Constant& constant) {
    return constant.id;
}
[[nodiscard]] inline std::uint32_t rank(const VertexBinding& binding) {
    return binding.binding;
}
[[nodiscard]] inline std::uint32_t rank(const VertexAttribute& attribute) {
    return attribute.location;
}

template <class T>
concept Ranked = requires(const T& element) { rank(element); };

/// Where a walk is. It borrows its parent, and costs nothing until it is written out.
struct Path {
    const Path* parent = nullptr;
    std::string_view name{}; ///< Empty for an element.
    std::size_t index = 0;

    [[nodiscard]] Path operator/(std::string_view field) const { return {this, field}; }
    [[nodiscard]] Path operator[](std::size_t element) const { return {this, {}, element}; }

    /// "vertex_input.attributes[2].binding".
    [[nodiscard]] std::string text() const;
};

} // namespace pso::key
