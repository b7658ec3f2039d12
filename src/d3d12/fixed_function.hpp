// The fixed-function state of a description that `check_support` has passed, as D3D12's structs.
#pragma once

#include "platform/windows/direct3d.hpp"

#include <psocache/desc.hpp>

namespace pso::d3d12 {

[[nodiscard]] D3D12_RASTERIZER_DESC rasterizer_desc(const PsoDesc& desc);
[[nodiscard]] D3D12_DEPTH_STENCIL_DESC depth_stencil_desc(const PsoDesc& desc);
[[nodiscard]] D3D12_BLEND_DESC blend_desc(const PsoDesc& desc);
[[nodiscard]] D3D12_PRIMITIVE_TOPOLOGY_TYPE topology_type(Topology topology);

} // namespace pso::d3d12
