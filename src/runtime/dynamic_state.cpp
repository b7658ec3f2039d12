#include "runtime/dynamic_state.hpp"

#include <algorithm>
#include <bit>

namespace pso::runtime {
namespace {

bool same_value(Dynamic which, const StateValues& a, const StateValues& b) {
    const auto input = [&](auto member) { return a.input.*member == b.input.*member; };
    const auto raster = [&](auto member) { return a.state.raster.*member == b.state.raster.*member; };
    const auto bias = [&](auto member) {
        return a.state.raster.depth_bias.*member == b.state.raster.depth_bias.*member;
    };
    const auto stipple = [&](auto member) {
        return a.state.raster.line_stipple.*member == b.state.raster.line_stipple.*member;
    };
    const auto samples = [&](auto member) { return a.state.multisample.*member == b.state.multisample.*member; };
    const auto depth = [&](auto member) { return a.state.depth_stencil.*member == b.state.depth_stencil.*member; };
    const auto faces = [&](auto member) {
        return a.state.depth_stencil.front.*member == b.state.depth_stencil.front.*member &&
               a.state.depth_stencil.back.*member == b.state.depth_stencil.back.*member;
    };
    const auto blend = [&](auto member) { return a.state.blend.*member == b.state.blend.*member; };
    const auto targets = [&](auto member) {
        const auto& first = a.state.blend.targets;
        return a.targets.colors.size() == b.targets.colors.size() &&
               std::equal(first.begin(), first.end(), b.state.blend.targets.begin(),
                          [&](const TargetBlend& x, const TargetBlend& y) { return x.*member == y.*member; });
    };

    switch (which) {
    case Dynamic::line_width: return raster(&Raster::line_width);
    case Dynamic::depth_bias: return bias(&DepthBias::constant) && bias(&DepthBias::clamp) && bias(&DepthBias::slope);
    case Dynamic::blend_constants: return blend(&Blend::constants);
    case Dynamic::depth_bounds: return depth(&DepthStencil::min_depth_bounds) && depth(&DepthStencil::max_depth_bounds);
    case Dynamic::stencil_compare_mask: return faces(&StencilFace::compare_mask);
    case Dynamic::stencil_write_mask: return faces(&StencilFace::write_mask);
    case Dynamic::stencil_reference: return faces(&StencilFace::reference);
    case Dynamic::cull: return raster(&Raster::cull);
    case Dynamic::front_face: return raster(&Raster::front_face);
    // D3D12 sets these two with one call.
    case Dynamic::topology:
    case Dynamic::patch_size: return input(&VertexInput::topology) && input(&VertexInput::patch_size);
    case Dynamic::viewport_count:
    case Dynamic::scissor_count: return a.state.viewports == b.state.viewports;
    case Dynamic::vertex_stride: return input(&VertexInput::bindings);
    case Dynamic::depth_test: return depth(&DepthStencil::depth_test);
    case Dynamic::depth_write: return depth(&DepthStencil::depth_write);
    case Dynamic::depth_compare: return depth(&DepthStencil::depth_compare);
    case Dynamic::depth_bounds_test: return depth(&DepthStencil::depth_bounds_test);
    case Dynamic::stencil_test: return depth(&DepthStencil::stencil_test);
    case Dynamic::stencil_op:
        return faces(&StencilFace::fail) && faces(&StencilFace::pass) && faces(&StencilFace::depth_fail) &&
               faces(&StencilFace::compare);
    case Dynamic::discard: return raster(&Raster::discard);
    case Dynamic::depth_bias_enable: return bias(&DepthBias::enable);
    case Dynamic::primitive_restart: return input(&VertexInput::primitive_restart);
    case Dynamic::logic_op: return blend(&Blend::logic_op);
    case Dynamic::vertex_input: return input(&VertexInput::bindings) && input(&VertexInput::attributes);
    case Dynamic::color_write_enable: return a.targets.colors.size() == b.targets.colors.size();
    case Dynamic::line_stipple: return stipple(&LineStipple::factor) && stipple(&LineStipple::pattern);
    case Dynamic::shading_rate: return a.state.shading_rate == b.state.shading_rate;
    case Dynamic::domain_origin: return raster(&Raster::domain_origin);
    case Dynamic::depth_clamp: return raster(&Raster::depth_clamp);
    case Dynamic::polygon_mode: return raster(&Raster::polygon_mode);
    case Dynamic::samples: return a.targets.samples == b.targets.samples;
    case Dynamic::sample_mask: return samples(&Multisample::sample_mask) && a.targets.samples == b.targets.samples;
    case Dynamic::alpha_to_coverage: return samples(&Multisample::alpha_to_coverage);
    case Dynamic::alpha_to_one: return samples(&Multisample::alpha_to_one);
    case Dynamic::logic_op_enable: return blend(&Blend::logic_op_enable);
    case Dynamic::blend_enable: return targets(&TargetBlend::enable);
    case Dynamic::blend_equation: return targets(&TargetBlend::color) && targets(&TargetBlend::alpha);
    case Dynamic::write_mask: return targets(&TargetBlend::write_mask);
    case Dynamic::stream: return raster(&Raster::stream);
    case Dynamic::conservative: return raster(&Raster::conservative);
    case Dynamic::overestimation: return raster(&Raster::overestimation);
    // `unless_clamped` depends on the clamp.
    case Dynamic::depth_clip: return raster(&Raster::depth_clip) && raster(&Raster::depth_clamp);
    case Dynamic::provoking_vertex: return raster(&Raster::provoking_vertex);
    case Dynamic::line_mode: return raster(&Raster::line_mode);
    case Dynamic::line_stipple_enable: return stipple(&LineStipple::enable);
    case Dynamic::depth_range: return raster(&Raster::depth_range);
    default: return true; // The rest have no value in a description.
    }
}

} // namespace

DynamicSet differing(DynamicSet states, const StateValues& a, const StateValues& b) {
    DynamicSet result;
    if (&a.input == &b.input && &a.state == &b.state && &a.targets == &b.targets) {
        return result;
    }
    for (std::uint64_t bits = states.bits(); bits != 0; bits &= bits - 1) {
        const auto which = static_cast<Dynamic>(std::countr_zero(bits));
        if (!same_value(which, a, b)) {
            result.add(which);
        }
    }
    return result;
}

} // namespace pso::runtime
