#include "key/draft.hpp"

#include "key/format_traits.hpp"

#include <algorithm>

namespace pso::key {
namespace {

/// Puts fields back at their defaults.
template <class Struct>
class Clearer {
public:
    Clearer(Struct& value, DynamicSet dynamic) : value_(value), dynamic_(dynamic) {}

    template <class... Field>
    void when(bool ignored, Field Struct::*... field) const {
        if (ignored) {
            constexpr Struct defaults{};
            ((value_.*field = defaults.*field), ...);
        }
    }

    template <class... Field>
    void when(Dynamic state, Field Struct::*... field) const {
        when(dynamic_.has(state), field...);
    }

    /// For fields behind an enable. One that is dynamic may be turned on later, so what it guards is kept.
    template <class... Field>
    void unless(bool enabled, Dynamic enable, Field Struct::*... field) const {
        when(!enabled && !dynamic_.has(enable), field...);
    }

private:
    Struct& value_;
    DynamicSet dynamic_;
};

void clear_ignored(DepthBias& bias, DynamicSet dynamic) {
    const Clearer clear(bias, dynamic);
    clear.when(Dynamic::depth_bias_enable, &DepthBias::enable);
    clear.when(Dynamic::depth_bias, &DepthBias::constant, &DepthBias::clamp, &DepthBias::slope);
    clear.unless(bias.enable, Dynamic::depth_bias_enable, &DepthBias::constant, &DepthBias::clamp, &DepthBias::slope);
}

void clear_ignored(LineStipple& stipple, DynamicSet dynamic) {
    const Clearer clear(stipple, dynamic);
    clear.when(Dynamic::line_stipple_enable, &LineStipple::enable);
    clear.when(Dynamic::line_stipple, &LineStipple::factor, &LineStipple::pattern);
    clear.unless(stipple.enable, Dynamic::line_stipple_enable, &LineStipple::factor, &LineStipple::pattern);
}

// Line and face state stays whatever the topology: a later stage or the polygon mode may change the primitive.
void clear_ignored(Raster& raster, DynamicSet dynamic, Shape shape) {
    const Clearer clear(raster, dynamic);
    clear.when(Dynamic::cull, &Raster::cull);
    clear.when(Dynamic::front_face, &Raster::front_face);
    clear.when(Dynamic::polygon_mode, &Raster::polygon_mode);
    clear.when(Dynamic::discard, &Raster::discard);
    clear.when(Dynamic::depth_clamp, &Raster::depth_clamp);
    clear.when(Dynamic::depth_clip, &Raster::depth_clip);
    clear.when(Dynamic::depth_range, &Raster::depth_range);
    clear.when(Dynamic::line_width, &Raster::line_width);
    clear.when(Dynamic::line_mode, &Raster::line_mode);
    clear.when(Dynamic::provoking_vertex, &Raster::provoking_vertex);
    clear.when(Dynamic::conservative, &Raster::conservative);
    clear.when(Dynamic::overestimation, &Raster::overestimation);
    clear.when(Dynamic::domain_origin, &Raster::domain_origin);
    clear.when(Dynamic::stream, &Raster::stream);
    clear.when(!shape.tessellation, &Raster::domain_origin);
    clear.unless(raster.conservative == Conservative::overestimate, Dynamic::conservative, &Raster::overestimation);
    clear_ignored(raster.depth_bias, dynamic);
    clear_ignored(raster.line_stipple, dynamic);
}

void clear_ignored(ViewportsDraft& viewports, DynamicSet dynamic) {
    const Clearer clear(viewports, dynamic);
    clear.when(Dynamic::viewport_count, &ViewportsDraft::fixed);
    clear.when(Dynamic::scissor_count, &ViewportsDraft::fixed_scissors);
    clear.when(dynamic.has(Dynamic::viewport_count) && dynamic.has(Dynamic::scissor_count), &ViewportsDraft::count);
}

void clear_ignored(Multisample& multisample, DynamicSet dynamic, Attachments attachments) {
    const Clearer clear(multisample, dynamic);
    clear.when(Dynamic::alpha_to_coverage, &Multisample::alpha_to_coverage);
    clear.when(Dynamic::alpha_to_one, &Multisample::alpha_to_one);
    clear.when(!multisample.sample_shading, &Multisample::min_sample_shading);
    if (!dynamic.has(Dynamic::samples)) {
        const std::uint64_t every_sample = ~std::uint64_t{0} >> (64 - attachments.samples);
        multisample.sample_mask &= every_sample;
        clear.when(multisample.sample_mask == every_sample, &Multisample::sample_mask);
    }
    clear.when(Dynamic::sample_mask, &Multisample::sample_mask);
}

void clear_ignored(StencilFace& face, DynamicSet dynamic) {
    const Clearer clear(face, dynamic);
    clear.when(Dynamic::stencil_op, &StencilFace::fail, &StencilFace::pass, &StencilFace::depth_fail,
               &StencilFace::compare);
    clear.when(Dynamic::stencil_compare_mask, &StencilFace::compare_mask);
    clear.when(Dynamic::stencil_write_mask, &StencilFace::write_mask);
    clear.when(Dynamic::stencil_reference, &StencilFace::reference);
}

void clear_ignored(DepthStencil& tests, DynamicSet dynamic, Attachments attachments) {
    using Tests = DepthStencil;
    const Clearer clear(tests, dynamic);
    clear.when(!attachments.depth, &Tests::depth_test, &Tests::depth_write, &Tests::depth_compare,
               &Tests::depth_bounds_test, &Tests::min_depth_bounds, &Tests::max_depth_bounds);
    clear.when(!attachments.stencil, &Tests::stencil_test, &Tests::front, &Tests::back);
    clear.when(Dynamic::depth_test, &Tests::depth_test);
    clear.when(Dynamic::depth_write, &Tests::depth_write);
    clear.when(Dynamic::depth_compare, &Tests::depth_compare);
    clear.when(Dynamic::depth_bounds_test, &Tests::depth_bounds_test);
    clear.when(Dynamic::depth_bounds, &Tests::min_depth_bounds, &Tests::max_depth_bounds);
    clear.when(Dynamic::stencil_test, &Tests::stencil_test);
    clear.unless(tests.depth_test, Dynamic::depth_test, &Tests::depth_write, &Tests::depth_compare);
    clear.unless(tests.depth_bounds_test, Dynamic::depth_bounds_test, &Tests::min_depth_bounds,
                 &Tests::max_depth_bounds);
    clear.unless(tests.stencil_test, Dynamic::stencil_test, &Tests::front, &Tests::back);
    clear_ignored(tests.front, dynamic);
    clear_ignored(tests.back, dynamic);
}

void clear_ignored(TargetBlend& target, DynamicSet dynamic) {
    const Clearer clear(target, dynamic);
    clear.when(Dynamic::blend_enable, &TargetBlend::enable);
    clear.when(Dynamic::blend_equation, &TargetBlend::color, &TargetBlend::alpha);
    clear.when(Dynamic::write_mask, &TargetBlend::write_mask);
    clear.unless(target.enable, Dynamic::blend_enable, &TargetBlend::color, &TargetBlend::alpha);
}

bool may_read_constants(const TargetBlend& target, DynamicSet dynamic) {
    const auto constant = [](BlendFactor factor) {
        return factor >= BlendFactor::constant_color && factor <= BlendFactor::one_minus_constant_alpha;
    };
    return (target.enable || dynamic.has(Dynamic::blend_enable)) &&
           (dynamic.has(Dynamic::blend_equation) || constant(target.color.src) || constant(target.color.dst) ||
            constant(target.alpha.src) || constant(target.alpha.dst));
}

void clear_ignored(Blend& blend, DynamicSet dynamic, Attachments attachments) {
    bool reads_constants = false;
    for (std::size_t index = 0; index < max_color_targets; ++index) {
        TargetBlend& target = blend.targets[index];
        if ((attachments.colors >> index & 1) == 0) {
            target = {};
            continue;
        }
        clear_ignored(target, dynamic);
        reads_constants = reads_constants || may_read_constants(target, dynamic);
    }
    const Clearer clear(blend, dynamic);
    clear.when(!reads_constants, &Blend::constants);
    clear.when(attachments.colors == 0, &Blend::logic_op_enable, &Blend::logic_op);
    clear.when(Dynamic::blend_constants, &Blend::constants);
    clear.when(Dynamic::logic_op_enable, &Blend::logic_op_enable);
    clear.when(Dynamic::logic_op, &Blend::logic_op);
    clear.unless(blend.logic_op_enable, Dynamic::logic_op_enable, &Blend::logic_op);
}

/// The topology that stands for a dynamic one's class. A list with primitive restart needs an optional feature, so
/// there it is the strip; and a geometry shader is written either for adjacency or not.
Topology class_of(Topology topology, bool restart, Shape shape) {
    using enum Topology;
    const Topology lines = restart ? line_strip : line_list;
    const Topology triangles = restart ? triangle_strip : triangle_list;
    const Topology adjacent_lines = restart ? line_strip_adjacency : line_list_adjacency;
    const Topology adjacent_triangles = restart ? triangle_strip_adjacency : triangle_list_adjacency;
    switch (topology) {
    case line_list:
    case line_strip: return lines;
    case triangle_list:
    case triangle_strip:
    case triangle_fan: return triangles;
    case line_list_adjacency:
    case line_strip_adjacency: return shape.geometry ? adjacent_lines : lines;
    case triangle_list_adjacency:
    case triangle_strip_adjacency: return shape.geometry ? adjacent_triangles : triangles;
    default: return topology;
    }
}

} // namespace

Shape shape_of(const Program& program) {
    const bool library = program.flags.has(ProgramFlag::library);
    const bool growable = !library && program.d3d12.flags.has(D3d12ProgramFlag::allows_additions);
    // A library without the vertex stages may be linked to a geometry shader.
    Shape shape{.kind = program.kind,
                .tessellation = false,
                .geometry = library && !program.parts.has(Part::pre_raster),
                .library = library || growable,
                .growable = growable,
                .links = !program.libraries.empty()};
    for (const ShaderStage& stage : program.stages) {
        shape.tessellation = shape.tessellation || stage.stage == Stage::tess_evaluation;
        shape.geometry = shape.geometry || stage.stage == Stage::geometry;
    }
    return shape;
}

Attachments attachments_of(const Targets& targets) {
    Attachments attachments{.samples = static_cast<std::uint8_t>(std::clamp<std::uint32_t>(targets.samples, 1, 64))};
    if (targets.pass && targets.colors.empty() && targets.depth == Format::undefined &&
        targets.stencil == Format::undefined) {
        return attachments;
    }
    attachments.known = true;
    attachments.colors = 0;
    for (std::size_t index = 0; index < std::min(targets.colors.size(), max_color_targets); ++index) {
        if (targets.colors[index] != Format::undefined || targets.formatless) {
            attachments.colors |= static_cast<std::uint8_t>(1U << index);
        }
    }
    // D3D12 and classic passes bind both aspects of a combined format, whichever field names it.
    const bool any = targets.formatless && targets.depth == Format::undefined && targets.stencil == Format::undefined;
    attachments.depth = any || has_depth(targets.depth) || has_depth(targets.stencil);
    attachments.stencil = any || has_stencil(targets.depth) || has_stencil(targets.stencil);
    return attachments;
}

InputDraft draft(const VertexInput& input, Shape shape, DynamicSet dynamic) {
    if (shape.kind != PipelineKind::graphics) {
        return {};
    }
    InputDraft result{.bindings = {input.bindings, dynamic.has(Dynamic::vertex_stride)},
                      .attributes = input.attributes,
                      .topology = input.topology,
                      .primitive_restart = input.primitive_restart,
                      .patch_size = input.patch_size,
                      .d3d12 = {input.d3d12.semantics, input.d3d12.strip_cut}};
    const Clearer clear(result, dynamic);
    clear.when(Dynamic::vertex_input, &InputDraft::bindings, &InputDraft::attributes);
    clear.when(Dynamic::primitive_restart, &InputDraft::primitive_restart);
    clear.when(Dynamic::patch_size, &InputDraft::patch_size);
    if (dynamic.has(Dynamic::topology)) {
        result.topology =
            shape.tessellation ? Topology::patch_list : class_of(input.topology, result.primitive_restart, shape);
    }
    clear.when(!shape.tessellation && result.topology != Topology::patch_list, &InputDraft::patch_size);
    return result;
}

StateDraft draft(const RenderState& state, Shape shape, Attachments attachments, DynamicSet added) {
    const DynamicSet dynamic = state.dynamic | added;
    const auto& [flags, quality, forced_samples, output, views, spelling] = state.d3d12;
    StateDraft result{.raster = state.raster,
                      .viewports = {state.viewports.count, state.viewports.fixed, state.viewports.fixed_scissors},
                      .multisample = state.multisample,
                      .depth_stencil = state.depth_stencil,
                      .blend = state.blend,
                      .shading_rate = dynamic.has(Dynamic::shading_rate) ? ShadingRate{} : state.shading_rate,
                      .dynamic = dynamic,
                      .extension = state.extension,
                      .vulkan = state.vulkan,
                      .d3d12 = {flags,
                                quality,
                                forced_samples,
                                {output.outputs, output.strides, output.rasterized_stream},
                                views,
                                spelling}};
    clear_ignored(result.raster, dynamic, shape);
    clear_ignored(result.viewports, dynamic);
    clear_ignored(result.multisample, dynamic, attachments);
    clear_ignored(result.depth_stencil, dynamic, attachments);
    clear_ignored(result.blend, dynamic, attachments);
    Clearer(result, dynamic)
        .when(result.raster.discard, &StateDraft::viewports, &StateDraft::multisample, &StateDraft::depth_stencil,
              &StateDraft::blend);
    return result;
}

TargetsDraft draft(const Targets& targets, DynamicSet dynamic) {
    return {.colors = targets.colors,
            .depth = targets.depth,
            .stencil = targets.stencil,
            .samples = dynamic.has(Dynamic::samples) ? 1 : targets.samples,
            .view_mask = targets.view_mask,
            .pass = targets.pass,
            .subpass = targets.pass ? targets.subpass : 0,
            .formatless = targets.formatless};
}

Drafts draft(const PsoDesc& desc, Shape shape) {
    if (!shape.draws()) {
        return {};
    }
    return {.input = draft(desc.vertex_input, shape, desc.state.dynamic),
            .state = draft(desc.state, shape, attachments_of(desc.targets)),
            .targets = draft(desc.targets, desc.state.dynamic)};
}

DynamicSet foldable(DynamicSet wanted, DynamicSet engine, Shape shape, Attachments attachments) {
    const auto leave_out = [&wanted](bool condition, DynamicSet states) {
        wanted = condition ? wanted - states : wanted;
    };
    leave_out(shape.kind == PipelineKind::mesh, input_states);
    leave_out(!shape.tessellation, {Dynamic::patch_size, Dynamic::domain_origin});
    // Nobody could set these without knowing how many targets there are.
    leave_out(!attachments.known,
              {Dynamic::blend_enable, Dynamic::blend_equation, Dynamic::write_mask, Dynamic::color_write_enable});
    // Setting these would take a value that only the engine has, or overwrite one that it set.
    leave_out(engine.has(Dynamic::vertex_stride), {Dynamic::vertex_input});
    leave_out(engine.has(Dynamic::depth_clamp), {Dynamic::depth_clip});
    leave_out(engine.has(Dynamic::blend_advanced), {Dynamic::blend_equation});
    leave_out((engine | wanted).has(Dynamic::vertex_input), {Dynamic::vertex_stride});
    return wanted - engine;
}

} // namespace pso::key
