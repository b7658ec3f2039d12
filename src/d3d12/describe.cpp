// D3D12's descriptions as ours. Members that the runtime ignores are not read, because engines leave them zero.
#include "d3d12/command_state.hpp"
#include "d3d12/describer.hpp"
#include "d3d12/enums.hpp"
#include "d3d12/formats.hpp"
#include "dxbc/conventions.hpp"
#include "key/described.hpp"
#include "key/format_traits.hpp"

namespace pso::d3d12 {
namespace {

using dxbc::Semantic;
using later::Lines;

Lines lines_of(const D3D12_RASTERIZER_DESC& raster) {
    if (raster.MultisampleEnable != FALSE) {
        return Lines::quadrilateral_wide;
    }
    return raster.AntialiasedLineEnable != FALSE ? Lines::alpha_antialiased : Lines::aliased;
}

LineMode line_mode_of(Lines lines, bool multisampled) {
    switch (lines) {
    case Lines::aliased: return multisampled ? LineMode::bresenham : LineMode::standard;
    case Lines::alpha_antialiased: return LineMode::smooth;
    default: return multisampled ? LineMode::standard : LineMode::rectangular;
    }
}

class StateDescriber : Describer {
public:
    StateDescriber(const Description& native, const Resolver& resolver) : Describer(resolver), native_(native) {}

    Result<PsoDesc> run() && {
        for (const Result<>& valid :
             {dxbc::validate_semantics("conventions.semantics", resolver_.conventions.semantics),
              native_.check_arrays()}) {
            if (!valid) {
                return valid.error();
            }
        }
        const D3D12_GRAPHICS_PIPELINE_STATE_DESC& info = native_.graphics;
        program();
        if (desc_.program.kind == PipelineKind::graphics) {
            input_layout({info.InputLayout.pInputElementDescs, info.InputLayout.NumElements});
            assembly(info);
        }
        if (desc_.program.kind != PipelineKind::compute) {
            stream_output(info.StreamOutput);
            targets(info);
            views(native_.views);
            raster(info.RasterizerState);
            depth_stencil(info.DepthStencilState);
            blend(info.BlendState);
            desc_.state.dynamic = desc_.state.dynamic | command_list_state;
        }
        return status_ ? key::canonical_described(std::move(desc_)) : status_.error();
    }

private:
    template <class Enum, class Native>
    Enum value_of(Native native, std::string_view field) {
        const std::optional<Enum> value = from_native<Enum>(native);
        if (!value) {
            fail(make_error(Errc::invalid, "{}: {} is not one of its values", field, static_cast<int>(native)));
        }
        return value.value_or(Enum{});
    }

    Format format_of(DXGI_FORMAT dxgi, std::string_view field) {
        const Format format = format_info(dxgi).format;
        if (format == Format::undefined && dxgi != DXGI_FORMAT_UNKNOWN) {
            fail(make_error(Errc::unsupported, "{}: no Format matches DXGI_FORMAT {}", field, static_cast<int>(dxgi)));
        }
        return format;
    }

    std::string semantic_of(const char* name, UINT index, std::string_view field) {
        const Semantic semantic = Semantic::of(name != nullptr ? name : "", index);
        if (Semantic::parse(semantic.text()) != semantic) {
            fail(make_error(Errc::invalid, "{}: \"{}\" is not the name of a semantic", field, semantic.name));
        }
        return semantic.text();
    }

    void program() {
        Program& program = desc_.program;
        desc_.layout = resolve(resolver_.layout, native_.graphics.pRootSignature, "resolver.layout");
        for (const Stage stage : pipeline_stages) {
            if (const D3D12_SHADER_BYTECODE& bytecode = *native_.shader(stage); !bytes_of(bytecode).empty()) {
                program.stages.push_back(
                    {.stage = stage, .shader = resolve(resolver_.shader, bytecode, "resolver.shader")});
            }
        }
        if (native_.form == Form::compute || !bytes_of(native_.compute).empty()) {
            program.kind = PipelineKind::compute;
        } else if (!bytes_of(native_.mesh).empty()) {
            program.kind = PipelineKind::mesh;
        }
        const UINT known =
            program.kind == PipelineKind::compute ? 0 : later::dynamic_depth_bias | later::dynamic_strip_cut;
        beyond((native_.flags() & ~known) != 0, "Flags");
        node_mask(native_.graphics.NodeMask);
    }

    void input_layout(std::span<const D3D12_INPUT_ELEMENT_DESC> elements) {
        std::vector<std::string> semantics;
        std::vector<std::optional<std::uint32_t>> locations;
        for (const D3D12_INPUT_ELEMENT_DESC& element : elements) {
            semantics.push_back(semantic_of(element.SemanticName, element.SemanticIndex, "InputLayout.SemanticName"));
            if (!status_ || element.InputSlot >= D3D12_IA_VERTEX_INPUT_RESOURCE_SLOT_COUNT) {
                return fail({Errc::invalid, "InputLayout: an element has an InputSlot past 31"});
            }
            locations.push_back(dxbc::location_of(resolver_.conventions.semantics,
                                                  Semantic::of(element.SemanticName, element.SemanticIndex)));
        }
        // Sorted, since the order of the elements means nothing once their offsets are known.
        std::vector<std::string>& own = desc_.vertex_input.d3d12.semantics;
        if (std::ranges::any_of(locations, std::logical_not())) {
            own = semantics;
            std::ranges::sort(own);
        }
        std::array<std::uint32_t, D3D12_IA_VERTEX_INPUT_RESOURCE_SLOT_COUNT> ends{};
        for (std::size_t i = 0; i < elements.size(); ++i) {
            const auto place = static_cast<std::uint32_t>(std::ranges::find(own, semantics[i]) - own.begin());
            binding(elements[i]);
            attribute(elements[i], own.empty() ? *locations[i] : place, ends[elements[i].InputSlot]);
        }
    }

    void binding(const D3D12_INPUT_ELEMENT_DESC& element) {
        const auto rate = value_of<StepRate>(element.InputSlotClass, "InputLayout.InputSlotClass");
        const VertexBinding wanted{.binding = element.InputSlot,
                                   .rate = rate,
                                   .divisor = rate == StepRate::instance ? element.InstanceDataStepRate : 1};
        std::vector<VertexBinding>& bindings = desc_.vertex_input.bindings;
        const auto known = std::find_if(bindings.begin(), bindings.end(),
                                        [&](const VertexBinding& other) { return other.binding == wanted.binding; });
        if (known == bindings.end()) {
            bindings.push_back(wanted);
        } else if (*known != wanted) {
            fail(make_error(Errc::unsupported, "InputLayout: the elements of slot {} step at different rates",
                            element.InputSlot));
        }
    }

    /// `end` is where the slot's last element ended.
    void attribute(const D3D12_INPUT_ELEMENT_DESC& element, std::uint32_t location, std::uint32_t& end) {
        const Format format = format_of(element.Format, "InputLayout.Format");
        const FormatInfo info = format_info(format);
        const std::uint32_t alignment = std::max(info.alignment(), 1U);
        const std::uint32_t offset = element.AlignedByteOffset == D3D12_APPEND_ALIGNED_ELEMENT
                                         ? (end + alignment - 1) / alignment * alignment
                                         : element.AlignedByteOffset;
        end = offset + info.size;
        desc_.vertex_input.attributes.push_back({location, element.InputSlot, format, offset});
    }

    /// Setting a pipeline sets its own value of such a state, so that value has to stay unless it is zero.
    void dynamic(UINT flag, bool has_value, Dynamic without, D3d12StateFlag with) {
        if ((native_.flags() & flag) != 0) {
            has_value ? desc_.state.d3d12.flags.add(with) : desc_.state.dynamic.add(without);
        }
    }

    void stream_output(const D3D12_STREAM_OUTPUT_DESC& info) {
        if (info.NumEntries == 0) {
            return;
        }
        D3d12StreamOutput& output = desc_.state.d3d12.stream_output;
        for (const D3D12_SO_DECLARATION_ENTRY& entry : std::span(info.pSODeclaration, info.NumEntries)) {
            output.outputs.push_back(
                {entry.SemanticName != nullptr
                     ? semantic_of(entry.SemanticName, entry.SemanticIndex, "StreamOutput.SemanticName")
                     : "",
                 entry.Stream, entry.StartComponent, entry.ComponentCount, entry.OutputSlot});
        }
        output.strides.assign(info.pBufferStrides, info.pBufferStrides + info.NumStrides);
        output.rasterized_stream = info.RasterizedStream;
    }

    void views(const D3D12_VIEW_INSTANCING_DESC& info) {
        D3d12State& own = desc_.state.d3d12;
        bool layered = true;
        for (const D3D12_VIEW_INSTANCE_LOCATION& view :
             std::span(info.pViewInstanceLocations, info.ViewInstanceCount)) {
            layered = layered && view.ViewportArrayIndex == 0 && view.RenderTargetArrayIndex == own.views.size();
            own.views.push_back({view.ViewportArrayIndex, view.RenderTargetArrayIndex});
        }
        if (layered) {
            desc_.targets.view_mask = (1U << std::exchange(own.views, {}).size()) - 1;
        }
        if (info.ViewInstanceCount != 0 && info.Flags != D3D12_VIEW_INSTANCING_FLAG_NONE) {
            beyond(info.Flags != D3D12_VIEW_INSTANCING_FLAG_ENABLE_VIEW_INSTANCE_MASKING, "ViewInstancing.Flags");
            own.flags.add(D3d12StateFlag::view_masking);
        }
    }

    void assembly(const D3D12_GRAPHICS_PIPELINE_STATE_DESC& info) {
        VertexInput& input = desc_.vertex_input;
        const auto cut = value_of<StripCut>(info.IBStripCutValue, "IBStripCutValue");
        input.primitive_restart = cut != StripCut::none;
        input.d3d12.strip_cut = cut != resolver_.conventions.strip_cut ? cut : StripCut::none;
        dynamic(later::dynamic_strip_cut, input.primitive_restart, Dynamic::primitive_restart,
                D3d12StateFlag::dynamic_strip_cut);
        switch (info.PrimitiveTopologyType) {
        case D3D12_PRIMITIVE_TOPOLOGY_TYPE_POINT: input.topology = Topology::point_list; break;
        case D3D12_PRIMITIVE_TOPOLOGY_TYPE_LINE: input.topology = Topology::line_list; break;
        case D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE: input.topology = Topology::triangle_list; break;
        case D3D12_PRIMITIVE_TOPOLOGY_TYPE_PATCH: input.topology = Topology::patch_list; break;
        default: fail({Errc::invalid, "PrimitiveTopologyType: it is undefined"});
        }
    }

    void targets(const D3D12_GRAPHICS_PIPELINE_STATE_DESC& info) {
        Targets& targets = desc_.targets;
        for (const DXGI_FORMAT format : std::span(info.RTVFormats, info.NumRenderTargets)) {
            targets.colors.push_back(format_of(format, "RTVFormats"));
        }
        targets.depth = format_of(info.DSVFormat, "DSVFormat");
        targets.stencil = key::has_stencil(targets.depth) ? targets.depth : Format::undefined;
        targets.samples = info.SampleDesc.Count;
        desc_.state.d3d12.sample_quality = info.SampleDesc.Quality;
        desc_.state.multisample.sample_mask = info.SampleMask;
    }

    void raster(const D3D12_RASTERIZER_DESC& info) {
        const float bias = native_.depth_bias.value_or(static_cast<float>(info.DepthBias));
        const bool biased = bias != 0 || info.SlopeScaledDepthBias != 0;
        const Lines lines = native_.lines.value_or(lines_of(info));
        dynamic(later::dynamic_depth_bias, biased, Dynamic::depth_bias, D3d12StateFlag::dynamic_depth_bias);
        desc_.state.raster = {
            .cull = value_of<Cull>(info.CullMode, "RasterizerState.CullMode"),
            .front_face = info.FrontCounterClockwise != FALSE ? FrontFace::counter_clockwise : FrontFace::clockwise,
            .polygon_mode = value_of<PolygonMode>(info.FillMode, "RasterizerState.FillMode"),
            .depth_clamp = info.DepthClipEnable == FALSE,
            .depth_bias = {.enable = biased || desc_.state.dynamic.has(Dynamic::depth_bias),
                           .constant = bias,
                           .clamp = info.DepthBiasClamp,
                           .slope = info.SlopeScaledDepthBias},
            .line_mode = line_mode_of(lines, desc_.targets.samples > 1),
            .conservative = value_of<Conservative>(info.ConservativeRaster, "RasterizerState.ConservativeRaster")};
        beyond(!native_.depth_bias && static_cast<std::int64_t>(bias) != info.DepthBias,
               "RasterizerState.DepthBias that no float equals");
        beyond(lines > Lines::quadrilateral_narrow, "RasterizerState.LineRasterizationMode");
        if (lines == Lines::quadrilateral_narrow) {
            desc_.state.d3d12.flags.add(D3d12StateFlag::narrow_lines);
        }
        desc_.state.d3d12.forced_sample_count = info.ForcedSampleCount;
        // A description's mask has a bit only for each sample of the targets.
        beyond(info.ForcedSampleCount > desc_.targets.samples &&
                   static_cast<UINT>(std::countr_one(native_.graphics.SampleMask)) < info.ForcedSampleCount,
               "SampleMask that leaves out some of ForcedSampleCount");
    }

    void depth_stencil(const D3D12_DEPTH_STENCIL_DESC& info) {
        DepthStencil& state = desc_.state.depth_stencil;
        if (info.DepthEnable != FALSE) {
            state.depth_test = true;
            state.depth_write = info.DepthWriteMask != D3D12_DEPTH_WRITE_MASK_ZERO;
            state.depth_compare = value_of<Compare>(info.DepthFunc, "DepthStencilState.DepthFunc");
        }
        const auto face = [&](const D3D12_DEPTH_STENCILOP_DESC& ops, later::StencilMasks masks) {
            return StencilFace{.fail = value_of<StencilOp>(ops.StencilFailOp, "DepthStencilState.StencilFailOp"),
                               .pass = value_of<StencilOp>(ops.StencilPassOp, "DepthStencilState.StencilPassOp"),
                               .depth_fail =
                                   value_of<StencilOp>(ops.StencilDepthFailOp, "DepthStencilState.StencilDepthFailOp"),
                               .compare = value_of<Compare>(ops.StencilFunc, "DepthStencilState.StencilFunc"),
                               .compare_mask = masks.read,
                               .write_mask = masks.write};
        };
        if (info.StencilEnable != FALSE) {
            state.stencil_test = true;
            const later::StencilMasks masks{info.StencilReadMask, info.StencilWriteMask};
            state.front = face(info.FrontFace, masks);
            state.back = face(info.BackFace, native_.back_masks.value_or(masks));
        }
        state.depth_bounds_test = native_.depth_bounds != FALSE;
        // With no DSVFormat, runtimes test against whatever view is bound.
        const bool tests = state.depth_test && (state.depth_write || state.depth_compare != Compare::always);
        desc_.targets.formatless =
            desc_.targets.depth == Format::undefined && (tests || state.stencil_test || state.depth_bounds_test);
    }

    void blend(const D3D12_BLEND_DESC& info) {
        Blend& state = desc_.state.blend;
        desc_.state.multisample.alpha_to_coverage = info.AlphaToCoverageEnable != FALSE;
        const auto logic_op = [](const D3D12_RENDER_TARGET_BLEND_DESC& target) {
            return target.LogicOpEnable != FALSE ? std::optional(target.LogicOp) : std::nullopt;
        };
        for (std::size_t i = 0; i < desc_.targets.colors.size(); ++i) {
            const auto& target = info.RenderTarget[info.IndependentBlendEnable != FALSE ? i : 0];
            state.targets[i] = target_blend(target);
            beyond(desc_.targets.colors[i] != Format::undefined && logic_op(target) != logic_op(info.RenderTarget[0]),
                   "BlendState.LogicOp that differs between targets");
        }
        if (info.RenderTarget[0].LogicOpEnable != FALSE) {
            state.logic_op_enable = true;
            state.logic_op = value_of<LogicOp>(info.RenderTarget[0].LogicOp, "BlendState.LogicOp");
        }
    }

    TargetBlend target_blend(const D3D12_RENDER_TARGET_BLEND_DESC& info) {
        TargetBlend target{.enable = info.BlendEnable != FALSE,
                           .write_mask = Flags<Channel>::from_bits(info.RenderTargetWriteMask)};
        if (target.enable) {
            target.color = {value_of<BlendFactor>(info.SrcBlend, "BlendState.SrcBlend"),
                            value_of<BlendFactor>(info.DestBlend, "BlendState.DestBlend"),
                            value_of<BlendOp>(info.BlendOp, "BlendState.BlendOp")};
            target.alpha = {value_of<BlendFactor>(info.SrcBlendAlpha, "BlendState.SrcBlendAlpha"),
                            value_of<BlendFactor>(info.DestBlendAlpha, "BlendState.DestBlendAlpha"),
                            value_of<BlendOp>(info.BlendOpAlpha, "BlendState.BlendOpAlpha")};
        }
        return target;
    }

    const Description& native_;
};

} // namespace

Result<PsoDesc> describe(const Description& native, const Resolver& resolver) {
    return StateDescriber(native, resolver).run();
}

Result<PsoDesc> describe(const D3D12_GRAPHICS_PIPELINE_STATE_DESC& info, const Resolver& resolver) {
    return describe(Description::of(info), resolver);
}

Result<PsoDesc> describe(const D3D12_COMPUTE_PIPELINE_STATE_DESC& info, const Resolver& resolver) {
    return describe(Description::of(info), resolver);
}

Result<PsoDesc> describe(const D3D12_PIPELINE_STATE_STREAM_DESC& info, const Resolver& resolver) {
    const Result<Description> native = Description::of(info);
    return native ? describe(*native, resolver) : native.error();
}

} // namespace pso::d3d12
