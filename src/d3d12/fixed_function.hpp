// The fixed-function state of a description that `check_support` has passed, as D3D12's structs.
#pragma once

#include "platform/windows/direct3d.hpp"

#include <psocache/d3d12.hpp>

#include <cmath>

namespace pso::d3d12 {

/// Whether the integer of the first rasteriser struct can hold the constant depth bias.
[[nodiscard]] inline bool has_whole_bias(const Raster& raster) {
    const float bias = raster.depth_bias.constant;
    return bias == std::trunc(bias) && bias >= -0x1p31F && bias < 0x1p31F;
}

[[nodiscard]] inline bool has_dynamic_bias(const RenderState& state) {
    return state.d3d12.flags.has(D3d12StateFlag::dynamic_depth_bias) ||
           (state.dynamic.has(Dynamic::depth_bias) && state.raster.depth_bias.enable);
}

[[nodiscard]] inline bool has_dynamic_strip_cut(const RenderState& state) {
    return state.d3d12.flags.has(D3d12StateFlag::dynamic_strip_cut) || state.dynamic.has(Dynamic::primitive_restart);
}

[[nodiscard]] inline StripCut strip_cut_of(const VertexInput& input, const Conventions& conventions) {
    return input.d3d12.strip_cut != StripCut::none ? input.d3d12.strip_cut : conventions.strip_cut;
}

[[nodiscard]] D3D12_RASTERIZER_DESC rasterizer_desc(const PsoDesc& desc);
[[nodiscard]] D3D12_DEPTH_STENCIL_DESC depth_stencil_desc(const PsoDesc& desc);
[[nodiscard]] D3D12_BLEND_DESC blend_desc(const PsoDesc& desc);
[[nodiscard]] D3D12_PRIMITIVE_TOPOLOGY_TYPE topology_type(Topology topology);

} // namespace pso::d3d12
