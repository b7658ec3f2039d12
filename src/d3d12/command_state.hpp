// The part of a description that D3D12 keeps on the command list rather than in the PSO.
#pragma once

#include "d3d12/device.hpp"

namespace pso::d3d12 {

inline constexpr DynamicSet command_list_state{
    Dynamic::topology,          Dynamic::patch_size,      Dynamic::vertex_stride,
    Dynamic::stencil_reference, Dynamic::blend_constants, Dynamic::depth_bounds,
    Dynamic::shading_rate,      Dynamic::viewport_count,  Dynamic::scissor_count};

/// For values that `check_support` has passed. Strides travel in the vertex buffer views, so those stay the engine's.
void set_command_state(const Device& device, ID3D12GraphicsCommandList& list, DynamicSet states,
                       const VertexInput& input, const RenderState& state);

} // namespace pso::d3d12
