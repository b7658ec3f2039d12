#include "d3d12/command_state.hpp"

#include "d3d12/enums.hpp"
#include "d3d12/later.hpp"
#include "d3d12/stencil.hpp"

#include <bit>

namespace pso::d3d12 {
namespace {

constexpr std::size_t most_viewports = D3D12_VIEWPORT_AND_SCISSORRECT_OBJECT_COUNT_PER_PIPELINE;

D3D12_PRIMITIVE_TOPOLOGY primitive_topology(const VertexInput& input) {
    switch (input.topology) {
    case Topology::point_list: return D3D_PRIMITIVE_TOPOLOGY_POINTLIST;
    case Topology::line_list: return D3D_PRIMITIVE_TOPOLOGY_LINELIST;
    case Topology::line_strip: return D3D_PRIMITIVE_TOPOLOGY_LINESTRIP;
    case Topology::triangle_list: return D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST;
    case Topology::triangle_strip: return D3D_PRIMITIVE_TOPOLOGY_TRIANGLESTRIP;
    case Topology::line_list_adjacency: return D3D_PRIMITIVE_TOPOLOGY_LINELIST_ADJ;
    case Topology::line_strip_adjacency: return D3D_PRIMITIVE_TOPOLOGY_LINESTRIP_ADJ;
    case Topology::triangle_list_adjacency: return D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST_ADJ;
    case Topology::triangle_strip_adjacency: return D3D_PRIMITIVE_TOPOLOGY_TRIANGLESTRIP_ADJ;
    case Topology::patch_list:
        return static_cast<D3D12_PRIMITIVE_TOPOLOGY>(D3D_PRIMITIVE_TOPOLOGY_1_CONTROL_POINT_PATCHLIST +
                                                     input.patch_size - 1);
    case Topology::triangle_fan: return static_cast<D3D12_PRIMITIVE_TOPOLOGY>(later::triangle_fan);
    }
    return D3D_PRIMITIVE_TOPOLOGY_UNDEFINED;
}

/// One call sets both the topology and the patch size. It is the engine's to make if the one that counts is dynamic.
void set_topology(ID3D12GraphicsCommandList& list, const VertexInput& input, const RenderState& state) {
    if (!state.dynamic.has(input.topology == Topology::patch_list ? Dynamic::patch_size : Dynamic::topology)) {
        list.IASetPrimitiveTopology(primitive_topology(input));
    }
}

void set_viewports(ID3D12GraphicsCommandList& list, std::span<const Viewport> fixed) {
    std::array<D3D12_VIEWPORT, most_viewports> viewports{};
    std::transform(fixed.begin(), fixed.end(), viewports.begin(), [](const Viewport& area) {
        return D3D12_VIEWPORT{area.x, area.y, area.width, area.height, area.min_depth, area.max_depth};
    });
    list.RSSetViewports(static_cast<UINT>(fixed.size()), viewports.data());
}

void set_scissors(ID3D12GraphicsCommandList& list, std::span<const Scissor> fixed) {
    const auto end_of = [](std::int64_t start, std::uint32_t size) {
        return static_cast<LONG>(std::min<std::int64_t>(start + size, INT32_MAX));
    };
    std::array<D3D12_RECT, most_viewports> scissors{};
    std::transform(fixed.begin(), fixed.end(), scissors.begin(), [&](const Scissor& area) {
        return D3D12_RECT{area.x, area.y, end_of(area.x, area.width), end_of(area.y, area.height)};
    });
    list.RSSetScissorRects(static_cast<UINT>(fixed.size()), scissors.data());
}

void set_stencil_references(const Device& device, ID3D12GraphicsCommandList& list, const DepthStencil& tests) {
    ComPtr<later::CommandList8> newer;
    if (device.separate_faces && tests.front.reference != tests.back.reference &&
        SUCCEEDED(list.QueryInterface(later::CommandList8::id, reinterpret_cast<void**>(newer.GetAddressOf())))) {
        newer->OMSetFrontAndBackStencilRef(tests.front.reference, tests.back.reference);
    } else {
        list.OMSetStencilRef(stencil_reference(tests));
    }
}

void set_depth_bounds(ID3D12GraphicsCommandList& list, const DepthStencil& state) {
    if (ComPtr<ID3D12GraphicsCommandList1> newer; SUCCEEDED(list.QueryInterface(IID_PPV_ARGS(&newer)))) {
        newer->OMSetDepthBounds(state.min_depth_bounds, state.max_depth_bounds);
    }
}

void set_shading_rate(const Device& device, ID3D12GraphicsCommandList& list, const ShadingRate& rate) {
    if (ComPtr<ID3D12GraphicsCommandList5> newer; SUCCEEDED(list.QueryInterface(IID_PPV_ARGS(&newer)))) {
        const int size =
            std::countr_zero(rate.width) << D3D12_SHADING_RATE_X_AXIS_SHIFT | std::countr_zero(rate.height);
        const std::array combiners{to_native(rate.primitive), to_native(rate.attachment)};
        newer->RSSetShadingRate(static_cast<D3D12_SHADING_RATE>(size),
                                device.shading_rate_tier >= D3D12_VARIABLE_SHADING_RATE_TIER_2 ? combiners.data()
                                                                                               : nullptr);
    }
}

} // namespace

void set_command_state(const Device& device, ID3D12GraphicsCommandList& list, DynamicSet states,
                       const VertexInput& input, const RenderState& state) {
    if (states.has(Dynamic::topology) || states.has(Dynamic::patch_size)) {
        set_topology(list, input, state);
    }
    if (states.has(Dynamic::stencil_reference)) {
        set_stencil_references(device, list, state.depth_stencil);
    }
    if (states.has(Dynamic::blend_constants)) {
        list.OMSetBlendFactor(state.blend.constants.data());
    }
    if (states.has(Dynamic::viewport_count) && !state.viewports.fixed.empty()) {
        set_viewports(list, state.viewports.fixed);
    }
    if (states.has(Dynamic::scissor_count) && !state.viewports.fixed_scissors.empty()) {
        set_scissors(list, state.viewports.fixed_scissors);
    }
    if (states.has(Dynamic::depth_bounds) && device.depth_bounds) {
        set_depth_bounds(list, state.depth_stencil);
    }
    if (states.has(Dynamic::shading_rate) && device.shading_rate_tier >= D3D12_VARIABLE_SHADING_RATE_TIER_1) {
        set_shading_rate(device, list, state.shading_rate);
    }
}

} // namespace pso::d3d12
