#include "d3d12/fixed_function.hpp"

#include "d3d12/enums.hpp"
#include "d3d12/stencil.hpp"

namespace pso::d3d12 {
namespace {

/// In the alpha equation a colour factor and its alpha twin mean the same, and D3D12 takes only one of each pair.
D3D12_BLEND alpha_factor(BlendFactor factor) {
    switch (factor) {
    case BlendFactor::src_color: return D3D12_BLEND_SRC_ALPHA;
    case BlendFactor::one_minus_src_color: return D3D12_BLEND_INV_SRC_ALPHA;
    case BlendFactor::dst_color: return D3D12_BLEND_DEST_ALPHA;
    case BlendFactor::one_minus_dst_color: return D3D12_BLEND_INV_DEST_ALPHA;
    case BlendFactor::src1_color: return D3D12_BLEND_SRC1_ALPHA;
    case BlendFactor::one_minus_src1_color: return D3D12_BLEND_INV_SRC1_ALPHA;
    case BlendFactor::constant_alpha: return D3D12_BLEND_BLEND_FACTOR;
    case BlendFactor::one_minus_constant_alpha: return D3D12_BLEND_INV_BLEND_FACTOR;
    default: return to_native(factor);
    }
}

D3D12_RENDER_TARGET_BLEND_DESC target_blend_desc(const RenderState& state, const TargetBlend& target) {
    const bool logic = state.blend.logic_op_enable;
    const TargetBlend& blend = logic ? TargetBlend{} : target;
    return {.BlendEnable = blend.enable,
            .LogicOpEnable = logic,
            .SrcBlend = to_native(blend.color.src),
            .DestBlend = to_native(blend.color.dst),
            .BlendOp = to_native(blend.color.op),
            .SrcBlendAlpha = alpha_factor(blend.alpha.src),
            .DestBlendAlpha = alpha_factor(blend.alpha.dst),
            .BlendOpAlpha = to_native(blend.alpha.op),
            .LogicOp = logic ? to_native(state.blend.logic_op) : D3D12_LOGIC_OP_NOOP,
            .RenderTargetWriteMask = static_cast<UINT8>(state.raster.discard ? 0 : target.write_mask.bits())};
}

D3D12_DEPTH_STENCILOP_DESC stencil_face_desc(const StencilFace& face) {
    return {.StencilFailOp = to_native(face.fail),
            .StencilDepthFailOp = to_native(face.depth_fail),
            .StencilPassOp = to_native(face.pass),
            .StencilFunc = to_native(face.compare)};
}

} // namespace

D3D12_RASTERIZER_DESC rasterizer_desc(const PsoDesc& desc) {
    const Raster& raster = desc.state.raster;
    const DepthBias& bias = raster.depth_bias;
    const bool clip =
        raster.depth_clip == DepthClip::unless_clamped ? !raster.depth_clamp : raster.depth_clip == DepthClip::on;
    // Despite its name, MultisampleEnable only chooses how lines are drawn.
    const bool quadrilateral_lines =
        raster.line_mode == LineMode::standard ? desc.targets.samples > 1 : raster.line_mode == LineMode::rectangular;
    return {.FillMode = to_native(raster.polygon_mode),
            .CullMode = to_native(raster.cull),
            .FrontCounterClockwise = raster.front_face == FrontFace::counter_clockwise,
            .DepthBias = has_whole_bias(raster) ? static_cast<INT>(bias.constant) : 0,
            .DepthBiasClamp = bias.clamp,
            .SlopeScaledDepthBias = bias.slope,
            .DepthClipEnable = clip,
            .MultisampleEnable = quadrilateral_lines,
            .AntialiasedLineEnable = raster.line_mode == LineMode::smooth,
            .ForcedSampleCount = desc.state.d3d12.forced_sample_count,
            .ConservativeRaster = to_native(raster.conservative)};
}

D3D12_DEPTH_STENCIL_DESC depth_stencil_desc(const PsoDesc& desc) {
    const DepthStencil& state = desc.state.depth_stencil;
    const auto mask = [&](std::uint8_t StencilFace::* member) {
        return faces_share_masks(desc.state) ? *for_both_faces(desc.state, member) : state.front.*member;
    };
    return {.DepthEnable = state.depth_test,
            .DepthWriteMask = state.depth_write ? D3D12_DEPTH_WRITE_MASK_ALL : D3D12_DEPTH_WRITE_MASK_ZERO,
            .DepthFunc = to_native(state.depth_compare),
            .StencilEnable = state.stencil_test,
            .StencilReadMask = mask(&StencilFace::compare_mask),
            .StencilWriteMask = mask(&StencilFace::write_mask),
            .FrontFace = stencil_face_desc(state.front),
            .BackFace = stencil_face_desc(state.back)};
}

D3D12_BLEND_DESC blend_desc(const PsoDesc& desc) {
    const RenderState& state = desc.state;
    D3D12_BLEND_DESC blend{.AlphaToCoverageEnable = state.multisample.alpha_to_coverage};
    for (std::size_t i = 0; i < desc.targets.colors.size(); ++i) {
        if (state.blend.targets[i] != state.blend.targets[0] && !state.blend.logic_op_enable) {
            blend.IndependentBlendEnable = TRUE;
        }
    }
    for (std::size_t i = 0; i < max_color_targets; ++i) {
        blend.RenderTarget[i] =
            target_blend_desc(state, state.blend.targets[blend.IndependentBlendEnable != FALSE ? i : 0]);
    }
    return blend;
}

D3D12_PRIMITIVE_TOPOLOGY_TYPE topology_type(Topology topology) {
    switch (topology) {
    case Topology::point_list: return D3D12_PRIMITIVE_TOPOLOGY_TYPE_POINT;
    case Topology::line_list:
    case Topology::line_strip:
    case Topology::line_list_adjacency:
    case Topology::line_strip_adjacency: return D3D12_PRIMITIVE_TOPOLOGY_TYPE_LINE;
    case Topology::patch_list: return D3D12_PRIMITIVE_TOPOLOGY_TYPE_PATCH;
    default: return D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE;
    }
}

} // namespace pso::d3d12
