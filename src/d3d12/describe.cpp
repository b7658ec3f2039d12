// D3D12's descriptions as ours. Members that the runtime ignores are not read, because engines leave them zero.
#include <psocache/d3d12.hpp>

#include "base/text.hpp"
#include "d3d12/command_state.hpp"
#include "d3d12/conventions.hpp"
#include "d3d12/enums.hpp"
#include "d3d12/formats.hpp"
#include "key/described.hpp"
#include "key/format_traits.hpp"

namespace pso::d3d12 {
namespace {

LineMode line_mode_of(const D3D12_RASTERIZER_DESC& raster, bool multisampled) {
    if (raster.MultisampleEnable != FALSE) {
        return multisampled ? LineMode::standard : LineMode::rectangular;
    }
    if (raster.AntialiasedLineEnable != FALSE) {
        return LineMode::smooth;
    }
    return multisampled ? LineMode::bresenham : LineMode::standard;
}

/// Keeps the first error, and goes on with defaults.
class Describer {
public:
    explicit Describer(const Resolver& resolver) : resolver_(resolver), status_(validate(resolver.conventions)) {}

    Result<PsoDesc> run(const D3D12_COMPUTE_PIPELINE_STATE_DESC& info) && {
        desc_.program.kind = PipelineKind::compute;
        common(info);
        shader(Stage::compute, info.CS);
        return finish();
    }

    Result<PsoDesc> run(const D3D12_GRAPHICS_PIPELINE_STATE_DESC& info) && {
        common(info);
        for (const auto& [stage, member] : classic_stages) {
            shader(stage, info.*member);
        }
        beyond(info.StreamOutput.NumEntries != 0, "StreamOutput");
        input_layout(info.InputLayout);
        assembly(info);
        targets(info);
        raster(info.RasterizerState);
        depth_stencil(info.DepthStencilState);
        blend(info.BlendState);
        desc_.state.multisample.sample_mask = info.SampleMask;
        desc_.state.dynamic = command_list_state;
        return finish();
    }

private:
    void fail(Error error) {
        if (status_) {
            status_ = std::move(error);
        }
    }

    void beyond(bool present, std::string_view field) {
        if (present) {
            fail(make_error(Errc::unsupported, "{}: a description has no field for it; use extension bytes", field));
        }
    }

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

    template <class IdType, class Argument>
    IdType resolve(const std::function<Result<IdType>(Argument)>& callback, std::type_identity_t<Argument> argument,
                   std::string_view name) {
        const Result<IdType> id = callback ? callback(argument) : make_error(Errc::invalid, "{}: it is empty", name);
        if (!id) {
            fail(id.error());
        }
        return id ? *id : IdType{};
    }

    template <class Info>
    void common(const Info& info) {
        desc_.layout = resolve(resolver_.layout, info.pRootSignature, "resolver.layout");
        beyond(info.Flags != D3D12_PIPELINE_STATE_FLAG_NONE, "Flags");
        // Both 0 and 1 mean the first node.
        if (std::max(info.NodeMask, 1U) != std::max<UINT>(resolver_.conventions.node_mask, 1)) {
            fail({Errc::unsupported, "NodeMask: it is not Conventions::node_mask"});
        }
    }

    void shader(Stage stage, const D3D12_SHADER_BYTECODE& bytecode) {
        if (bytecode.pShaderBytecode != nullptr && bytecode.BytecodeLength != 0) {
            desc_.program.stages.push_back(
                {.stage = stage, .shader = resolve(resolver_.shader, bytecode, "resolver.shader")});
        }
    }

    void input_layout(const D3D12_INPUT_LAYOUT_DESC& layout) {
        if (layout.NumElements > D3D12_IA_VERTEX_INPUT_STRUCTURE_ELEMENT_COUNT ||
            (layout.NumElements != 0 && layout.pInputElementDescs == nullptr)) {
            return fail({Errc::invalid, "InputLayout: its elements are missing, or more than 32"});
        }
        std::array<std::uint32_t, D3D12_IA_VERTEX_INPUT_RESOURCE_SLOT_COUNT> ends{};
        for (const D3D12_INPUT_ELEMENT_DESC& element : std::span(layout.pInputElementDescs, layout.NumElements)) {
            if (element.InputSlot >= ends.size() || element.SemanticName == nullptr) {
                return fail({Errc::invalid, "InputLayout: an element has no SemanticName, or an InputSlot past 31"});
            }
            binding(element);
            attribute(element, ends[element.InputSlot]);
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
    void attribute(const D3D12_INPUT_ELEMENT_DESC& element, std::uint32_t& end) {
        const std::optional<std::uint32_t> location =
            location_of(resolver_.conventions, Semantic::of(element.SemanticName, element.SemanticIndex));
        if (!location) {
            return fail(make_error(Errc::unsupported, "InputLayout: {}{} is not in Conventions::semantics",
                                   element.SemanticName, element.SemanticIndex));
        }
        const Format format = format_of(element.Format, "InputLayout.Format");
        const FormatInfo info = format_info(format);
        const std::uint32_t alignment = std::max(info.alignment(), 1U);
        const std::uint32_t offset = element.AlignedByteOffset == D3D12_APPEND_ALIGNED_ELEMENT
                                         ? (end + alignment - 1) / alignment * alignment
                                         : element.AlignedByteOffset;
        end = offset + info.size;
        desc_.vertex_input.attributes.push_back({*location, element.InputSlot, format, offset});
    }

    void assembly(const D3D12_GRAPHICS_PIPELINE_STATE_DESC& info) {
        VertexInput& input = desc_.vertex_input;
        const auto cut = value_of<StripCut>(info.IBStripCutValue, "IBStripCutValue");
        input.primitive_restart = cut != StripCut::none;
        if (input.primitive_restart && cut != resolver_.conventions.strip_cut) {
            fail({Errc::unsupported, "IBStripCutValue: it is not Conventions::strip_cut"});
        }
        switch (info.PrimitiveTopologyType) {
        case D3D12_PRIMITIVE_TOPOLOGY_TYPE_POINT: input.topology = Topology::point_list; break;
        case D3D12_PRIMITIVE_TOPOLOGY_TYPE_LINE: input.topology = Topology::line_list; break;
        case D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE: input.topology = Topology::triangle_list; break;
        case D3D12_PRIMITIVE_TOPOLOGY_TYPE_PATCH: input.topology = Topology::patch_list; break;
        default: fail({Errc::invalid, "PrimitiveTopologyType: it is undefined"});
        }
    }

    void targets(const D3D12_GRAPHICS_PIPELINE_STATE_DESC& info) {
        if (info.NumRenderTargets > max_color_targets) {
            return fail({Errc::invalid, "NumRenderTargets: more than 8"});
        }
        Targets& targets = desc_.targets;
        for (const DXGI_FORMAT format : std::span(info.RTVFormats, info.NumRenderTargets)) {
            targets.colors.push_back(format_of(format, "RTVFormats"));
        }
        targets.depth = format_of(info.DSVFormat, "DSVFormat");
        targets.stencil = key::has_stencil(targets.depth) ? targets.depth : Format::undefined;
        targets.samples = info.SampleDesc.Count;
        beyond(info.SampleDesc.Quality != 0, "SampleDesc.Quality");
    }

    void raster(const D3D12_RASTERIZER_DESC& info) {
        const auto bias = static_cast<float>(info.DepthBias);
        desc_.state.raster = {
            .cull = value_of<Cull>(info.CullMode, "RasterizerState.CullMode"),
            .front_face = info.FrontCounterClockwise != FALSE ? FrontFace::counter_clockwise : FrontFace::clockwise,
            .polygon_mode = value_of<PolygonMode>(info.FillMode, "RasterizerState.FillMode"),
            .depth_clamp = info.DepthClipEnable == FALSE,
            .depth_bias = {.enable = bias != 0 || info.SlopeScaledDepthBias != 0,
                           .constant = bias,
                           .clamp = info.DepthBiasClamp,
                           .slope = info.SlopeScaledDepthBias},
            .line_mode = line_mode_of(info, desc_.targets.samples > 1),
            .conservative = value_of<Conservative>(info.ConservativeRaster, "RasterizerState.ConservativeRaster")};
        beyond(static_cast<std::int64_t>(bias) != info.DepthBias, "RasterizerState.DepthBias that no float equals");
        beyond(info.ForcedSampleCount != 0, "RasterizerState.ForcedSampleCount");
    }

    void depth_stencil(const D3D12_DEPTH_STENCIL_DESC& info) {
        DepthStencil& state = desc_.state.depth_stencil;
        if (info.DepthEnable != FALSE) {
            state.depth_test = true;
            state.depth_write = info.DepthWriteMask != D3D12_DEPTH_WRITE_MASK_ZERO;
            state.depth_compare = value_of<Compare>(info.DepthFunc, "DepthStencilState.DepthFunc");
        }
        const auto face = [&](const D3D12_DEPTH_STENCILOP_DESC& ops) {
            return StencilFace{.fail = value_of<StencilOp>(ops.StencilFailOp, "DepthStencilState.StencilFailOp"),
                               .pass = value_of<StencilOp>(ops.StencilPassOp, "DepthStencilState.StencilPassOp"),
                               .depth_fail =
                                   value_of<StencilOp>(ops.StencilDepthFailOp, "DepthStencilState.StencilDepthFailOp"),
                               .compare = value_of<Compare>(ops.StencilFunc, "DepthStencilState.StencilFunc"),
                               .compare_mask = info.StencilReadMask,
                               .write_mask = info.StencilWriteMask};
        };
        if (info.StencilEnable != FALSE) {
            state.stencil_test = true;
            state.front = face(info.FrontFace);
            state.back = face(info.BackFace);
        }
        // With no DSVFormat, runtimes test against whatever view is bound.
        const bool tests = state.depth_test && (state.depth_write || state.depth_compare != Compare::always);
        desc_.targets.formatless = desc_.targets.depth == Format::undefined && (tests || state.stencil_test);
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

    Result<PsoDesc> finish() { return status_ ? key::canonical_described(std::move(desc_)) : status_.error(); }

    const Resolver& resolver_;
    Result<> status_;
    PsoDesc desc_;
};

} // namespace

Result<PsoDesc> describe(const D3D12_GRAPHICS_PIPELINE_STATE_DESC& info, const Resolver& resolver) {
    return Describer(resolver).run(info);
}

Result<PsoDesc> describe(const D3D12_COMPUTE_PIPELINE_STATE_DESC& info, const Resolver& resolver) {
    return Describer(resolver).run(info);
}

} // namespace pso::d3d12
