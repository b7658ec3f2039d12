#include "d3d12/translate.hpp"

#include "d3d12/describer.hpp"
#include "d3d12/enums.hpp"
#include "d3d12/fixed_function.hpp"
#include "d3d12/formats.hpp"
#include "d3d12/spelling.hpp"
#include "d3d12/stencil.hpp"
#include "dxbc/conventions.hpp"

#include <bit>

namespace pso::d3d12 {
namespace {

using later::Subobject;

void set_inputs(Description& native, const CreateInfo& info) {
    native.graphics.pRootSignature = root_signature_of(info.layout);
    for (std::size_t i = 0; i < info.shaders.size(); ++i) {
        *native.shader(info.desc.program.stages[i].stage) = {info.shaders[i].bytes.data(),
                                                             info.shaders[i].bytes.size()};
    }
}

/// Without the members that its form does not pass on.
Result<Description> as_sent(const Description& native) {
    if (native.form != Form::stream) {
        return native.form == Form::compute ? Description::of(native.compute_desc()) : Description::of(native.graphics);
    }
    Bytes stream = native.stream();
    return Description::of(D3D12_PIPELINE_STATE_STREAM_DESC{stream.size(), stream.data()});
}

/// A spelling is only bytes in a row, which a tool may have edited, so it has to describe as the rest of that row.
std::optional<Description> as_spelt(const Device& device, const Conventions& conventions, const CreateInfo& info) {
    std::optional<Description> native = read_spelling(spelling_in(info.desc));
    if (!native || (native->form == Form::stream && !device.with_streams)) {
        return std::nullopt;
    }
    set_inputs(*native, info);
    Result<Description> sent = as_sent(*native);
    if (!sent || sent->graphics.pRootSignature != native->graphics.pRootSignature) {
        return std::nullopt;
    }
    sent->arrays = std::move(native->arrays);
    PsoDesc rest = info.desc;
    spelling_in(rest).clear();
    auto stage = rest.program.stages.begin();
    const Result<PsoDesc> meaning =
        describe(*sent, {.shader = [&](const D3D12_SHADER_BYTECODE&) { return (stage++)->shader; },
                         .layout = [&](ID3D12RootSignature*) { return rest.layout; },
                         .conventions = conventions});
    return meaning && *meaning == rest ? std::optional(*std::move(sent)) : std::nullopt;
}

void set_vertex_input(Description& native, const Conventions& conventions, const VertexInput& input) {
    Arrays& arrays = *native.arrays;
    for (const VertexAttribute& attribute : input.attributes) {
        const dxbc::Semantic semantic = *dxbc::semantic_at(dxbc::semantics_of(input, conventions), attribute.location);
        const VertexBinding& binding = *std::ranges::find(input.bindings, attribute.binding, &VertexBinding::binding);
        arrays.elements.push_back({.SemanticName = arrays.names.emplace_back(semantic.name).c_str(),
                                   .SemanticIndex = semantic.index,
                                   .Format = format_info(attribute.format).dxgi,
                                   .InputSlot = attribute.binding,
                                   .AlignedByteOffset = attribute.offset,
                                   .InputSlotClass = to_native(binding.rate),
                                   .InstanceDataStepRate = binding.rate == StepRate::instance ? binding.divisor : 0});
    }
    native.graphics.InputLayout = {arrays.elements.data(), static_cast<UINT>(arrays.elements.size())};
    native.graphics.IBStripCutValue =
        to_native(input.primitive_restart ? strip_cut_of(input, conventions) : StripCut::none);
    native.graphics.PrimitiveTopologyType = topology_type(input.topology);
}

void set_stream_output(Description& native, const D3d12StreamOutput& output) {
    Arrays& arrays = *native.arrays;
    for (const D3d12Output& one : output.outputs) {
        const std::optional<dxbc::Semantic> semantic = dxbc::Semantic::parse(one.semantic);
        arrays.outputs.push_back({one.stream, semantic ? arrays.names.emplace_back(semantic->name).c_str() : nullptr,
                                  semantic ? semantic->index : 0, one.first_component, one.components, one.slot});
    }
    arrays.strides = output.strides;
    native.graphics.StreamOutput = {arrays.outputs.data(), static_cast<UINT>(arrays.outputs.size()),
                                    arrays.strides.data(), static_cast<UINT>(arrays.strides.size()),
                                    output.rasterized_stream};
}

void set_targets(Description& native, const Targets& targets, const D3d12State& own) {
    D3D12_GRAPHICS_PIPELINE_STATE_DESC& graphics = native.graphics;
    graphics.NumRenderTargets = static_cast<UINT>(targets.colors.size());
    for (std::size_t i = 0; i < targets.colors.size(); ++i) {
        graphics.RTVFormats[i] = format_info(targets.colors[i]).dxgi;
    }
    graphics.DSVFormat = format_info(depth_stencil_format(targets)).dxgi;
    graphics.SampleDesc = {targets.samples, own.sample_quality};

    std::vector<D3D12_VIEW_INSTANCE_LOCATION>& views = native.arrays->views;
    for (int view = 0; view < std::popcount(targets.view_mask); ++view) {
        views.push_back({.RenderTargetArrayIndex = static_cast<UINT>(view)});
    }
    for (const D3d12View& view : own.views) {
        views.push_back({view.viewport, view.layer});
    }
    native.views = {static_cast<UINT>(views.size()), views.data(),
                    own.flags.has(D3d12StateFlag::view_masking)
                        ? D3D12_VIEW_INSTANCING_FLAG_ENABLE_VIEW_INSTANCE_MASKING
                        : D3D12_VIEW_INSTANCING_FLAG_NONE};
}

void set_later_state(Description& native, const RenderState& state) {
    const DepthStencil& tests = state.depth_stencil;
    native.depth_bounds = tests.depth_bounds_test;
    if (!has_whole_bias(state.raster)) {
        native.depth_bias = state.raster.depth_bias.constant;
    }
    if (state.d3d12.flags.has(D3d12StateFlag::narrow_lines)) {
        native.lines = later::Lines::quadrilateral_narrow;
    }
    if (!faces_share_masks(state)) {
        native.back_masks = {tests.back.compare_mask, tests.back.write_mask};
    }
    native.set_flags((has_dynamic_bias(state) ? later::dynamic_depth_bias : 0) |
                     (has_dynamic_strip_cut(state) ? later::dynamic_strip_cut : 0));
}

/// The classic structs reach more runtimes and tools, so a stream is only for what they cannot say.
void choose_form(Description& native, PipelineKind kind) {
    using enum Subobject;
    const bool has_views = native.views.ViewInstanceCount != 0;
    if (kind == PipelineKind::graphics && native.depth_bounds == FALSE && !has_views && !native.depth_bias &&
        !native.lines && !native.back_masks) {
        return;
    }
    native.form = Form::stream;
    std::vector<Subobject>& all = native.subobjects;
    all = kind == PipelineKind::mesh
              ? std::vector{root_signature, as, ms}
              : std::vector{root_signature, vs, hs, ds, gs, stream_output, input_layout, strip_cut};
    // A mesh pipeline's topology is undefined, which leaves it to the shader.
    all.insert(all.end(), {topology, ps, blend, sample_mask,
                           native.lines        ? rasterizer2
                           : native.depth_bias ? rasterizer1
                                               : rasterizer,
                           native.back_masks ? depth_stencil2 : depth_stencil1, target_formats, depth_format,
                           sample_desc, node_mask, cached_pso, flags});
    if (has_views) {
        all.push_back(view_instancing);
    }
}

} // namespace

Description translate(const Device& device, const Conventions& conventions, const CreateInfo& info) {
    const PsoDesc& desc = info.desc;
    if (std::optional<Description> spelt =
            spelling_in(desc).empty() ? std::nullopt : as_spelt(device, conventions, info)) {
        return *std::move(spelt);
    }
    Description native{.graphics = {.NodeMask = conventions.node_mask}};
    set_inputs(native, info);
    if (desc.program.kind == PipelineKind::compute) {
        native.form = Form::compute;
        return native;
    }
    if (desc.state.raster.discard) {
        native.graphics.PS = {}; // With no pixel shader, and the tests off as they are here, D3D12 does not rasterise.
    }
    native.arrays = std::make_unique<Arrays>();
    native.graphics.BlendState = blend_desc(desc);
    native.graphics.SampleMask = static_cast<UINT>(desc.state.multisample.sample_mask);
    native.graphics.RasterizerState = rasterizer_desc(desc);
    native.graphics.DepthStencilState = depth_stencil_desc(desc);
    set_later_state(native, desc.state);
    set_targets(native, desc.targets, desc.state.d3d12);
    if (desc.program.kind == PipelineKind::graphics) {
        set_vertex_input(native, conventions, desc.vertex_input);
        set_stream_output(native, desc.state.d3d12.stream_output);
    }
    choose_form(native, desc.program.kind);
    return native;
}

} // namespace pso::d3d12
