// Our enumerators as D3D12's, and back.
#pragma once

#include "platform/windows/direct3d.hpp"

#include <psocache/d3d12.hpp>

#include <algorithm>
#include <array>
#include <optional>

namespace pso::d3d12 {

// Each table is indexed by our value, and ends early where D3D12 lacks the rest. The argument only picks the type.

constexpr auto native_values(PolygonMode) {
    return std::array{D3D12_FILL_MODE_SOLID, D3D12_FILL_MODE_WIREFRAME};
}

constexpr auto native_values(Cull) {
    return std::array{D3D12_CULL_MODE_NONE, D3D12_CULL_MODE_FRONT, D3D12_CULL_MODE_BACK};
}

constexpr auto native_values(Conservative) {
    return std::array{D3D12_CONSERVATIVE_RASTERIZATION_MODE_OFF, D3D12_CONSERVATIVE_RASTERIZATION_MODE_ON};
}

constexpr auto native_values(Compare) {
    return std::array{D3D12_COMPARISON_FUNC_NEVER,         D3D12_COMPARISON_FUNC_LESS,
                      D3D12_COMPARISON_FUNC_EQUAL,         D3D12_COMPARISON_FUNC_LESS_EQUAL,
                      D3D12_COMPARISON_FUNC_GREATER,       D3D12_COMPARISON_FUNC_NOT_EQUAL,
                      D3D12_COMPARISON_FUNC_GREATER_EQUAL, D3D12_COMPARISON_FUNC_ALWAYS};
}

constexpr auto native_values(StencilOp) {
    return std::array{D3D12_STENCIL_OP_KEEP,     D3D12_STENCIL_OP_ZERO,     D3D12_STENCIL_OP_REPLACE,
                      D3D12_STENCIL_OP_INCR_SAT, D3D12_STENCIL_OP_DECR_SAT, D3D12_STENCIL_OP_INVERT,
                      D3D12_STENCIL_OP_INCR,     D3D12_STENCIL_OP_DECR};
}

constexpr auto native_values(BlendFactor) {
    return std::array{D3D12_BLEND_ZERO,           D3D12_BLEND_ONE,
                      D3D12_BLEND_SRC_COLOR,      D3D12_BLEND_INV_SRC_COLOR,
                      D3D12_BLEND_DEST_COLOR,     D3D12_BLEND_INV_DEST_COLOR,
                      D3D12_BLEND_SRC_ALPHA,      D3D12_BLEND_INV_SRC_ALPHA,
                      D3D12_BLEND_DEST_ALPHA,     D3D12_BLEND_INV_DEST_ALPHA,
                      D3D12_BLEND_BLEND_FACTOR,   D3D12_BLEND_INV_BLEND_FACTOR,
                      D3D12_BLEND_ALPHA_FACTOR,   D3D12_BLEND_INV_ALPHA_FACTOR,
                      D3D12_BLEND_SRC_ALPHA_SAT,  D3D12_BLEND_SRC1_COLOR,
                      D3D12_BLEND_INV_SRC1_COLOR, D3D12_BLEND_SRC1_ALPHA,
                      D3D12_BLEND_INV_SRC1_ALPHA};
}

constexpr auto native_values(BlendOp) {
    return std::array{D3D12_BLEND_OP_ADD, D3D12_BLEND_OP_SUBTRACT, D3D12_BLEND_OP_REV_SUBTRACT, D3D12_BLEND_OP_MIN,
                      D3D12_BLEND_OP_MAX};
}

constexpr auto native_values(LogicOp) {
    return std::array{
        D3D12_LOGIC_OP_CLEAR,         D3D12_LOGIC_OP_AND,         D3D12_LOGIC_OP_AND_REVERSE, D3D12_LOGIC_OP_COPY,
        D3D12_LOGIC_OP_AND_INVERTED,  D3D12_LOGIC_OP_NOOP,        D3D12_LOGIC_OP_XOR,         D3D12_LOGIC_OP_OR,
        D3D12_LOGIC_OP_NOR,           D3D12_LOGIC_OP_EQUIV,       D3D12_LOGIC_OP_INVERT,      D3D12_LOGIC_OP_OR_REVERSE,
        D3D12_LOGIC_OP_COPY_INVERTED, D3D12_LOGIC_OP_OR_INVERTED, D3D12_LOGIC_OP_NAND,        D3D12_LOGIC_OP_SET};
}

constexpr auto native_values(StepRate) {
    return std::array{D3D12_INPUT_CLASSIFICATION_PER_VERTEX_DATA, D3D12_INPUT_CLASSIFICATION_PER_INSTANCE_DATA};
}

constexpr auto native_values(StripCut) {
    return std::array{D3D12_INDEX_BUFFER_STRIP_CUT_VALUE_DISABLED, D3D12_INDEX_BUFFER_STRIP_CUT_VALUE_0xFFFF,
                      D3D12_INDEX_BUFFER_STRIP_CUT_VALUE_0xFFFFFFFF};
}

/// D3D12 adds the logarithms of the sizes, which multiplies them.
constexpr auto native_values(RateCombiner) {
    return std::array{D3D12_SHADING_RATE_COMBINER_PASSTHROUGH, D3D12_SHADING_RATE_COMBINER_OVERRIDE,
                      D3D12_SHADING_RATE_COMBINER_MIN, D3D12_SHADING_RATE_COMBINER_MAX,
                      D3D12_SHADING_RATE_COMBINER_SUM};
}

template <class Enum>
[[nodiscard]] constexpr bool has_native(Enum value) {
    return static_cast<std::size_t>(value) < native_values(value).size();
}

template <class Enum>
[[nodiscard]] constexpr auto to_native(Enum value) {
    PSOCACHE_ASSERT(has_native(value));
    return native_values(value)[static_cast<std::size_t>(value)];
}

template <class Enum, class Native>
[[nodiscard]] constexpr std::optional<Enum> from_native(Native value) {
    const auto values = native_values(Enum{});
    const auto found = std::find(values.begin(), values.end(), value);
    return found == values.end() ? std::nullopt : std::optional(static_cast<Enum>(found - values.begin()));
}

} // namespace pso::d3d12
