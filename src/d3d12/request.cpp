#include "d3d12/request.hpp"

#include "d3d12/enums.hpp"
#include "d3d12/fixed_function.hpp"
#include "d3d12/formats.hpp"

#include <bit>

namespace pso::d3d12 {
namespace {

/// A stream is a row of structs {type, value}, each aligned to a pointer.
template <class Value>
void append_subobject(Bytes& stream, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE type, const Value& value) {
    const auto append = [&](const auto& item, std::size_t align_end_to) {
        const ByteView bytes = std::as_bytes(std::span(&item, 1));
        stream.insert(stream.end(), bytes.begin(), bytes.end());
        stream.resize((stream.size() + align_end_to - 1) / align_end_to * align_end_to);
    };
    append(type, alignof(Value));
    append(value, alignof(void*));
}

D3D12_DEPTH_STENCIL_DESC1 with_depth_bounds(const D3D12_DEPTH_STENCIL_DESC& desc, bool enable) {
    return {desc.DepthEnable,   desc.DepthWriteMask,  desc.DepthFunc,
            desc.StencilEnable, desc.StencilReadMask, desc.StencilWriteMask,
            desc.FrontFace,     desc.BackFace,        enable};
}

} // namespace

Request::Request(const Device& device, const Conventions& conventions, const CreateInfo& info)
    : device_(device), kind_(info.desc.program.kind) {
    compute_.pRootSignature = reinterpret_cast<ID3D12RootSignature*>(static_cast<std::uintptr_t>(info.layout.native));
    compute_.NodeMask = conventions.node_mask;
    set_shaders(info);
    if (kind_ == PipelineKind::compute) {
        return;
    }
    const PsoDesc& desc = info.desc;
    graphics_.pRootSignature = compute_.pRootSignature;
    graphics_.NodeMask = compute_.NodeMask;
    graphics_.BlendState = blend_desc(desc);
    graphics_.SampleMask = static_cast<UINT>(desc.state.multisample.sample_mask);
    graphics_.RasterizerState = rasterizer_desc(desc);
    graphics_.DepthStencilState = depth_stencil_desc(desc);
    depth_bounds_ = desc.state.depth_stencil.depth_bounds_test;
    set_targets(desc.targets);
    if (kind_ == PipelineKind::graphics) {
        set_vertex_input(conventions, desc.vertex_input);
    }
}

void Request::set_shaders(const CreateInfo& info) {
    const auto bytecode = [&](Stage wanted) {
        for (std::size_t i = 0; i < info.shaders.size(); ++i) {
            if (info.desc.program.stages[i].stage == wanted) {
                return D3D12_SHADER_BYTECODE{info.shaders[i].bytes.data(), info.shaders[i].bytes.size()};
            }
        }
        return D3D12_SHADER_BYTECODE{};
    };
    for (const auto& [stage, member] : classic_stages) {
        graphics_.*member = bytecode(stage);
    }
    if (info.desc.state.raster.discard) {
        graphics_.PS = {}; // With no pixel shader, and the tests off as they are here, D3D12 does not rasterise.
    }
    compute_.CS = bytecode(Stage::compute);
    task_ = bytecode(Stage::task);
    mesh_ = bytecode(Stage::mesh);
}

void Request::set_vertex_input(const Conventions& conventions, const VertexInput& input) {
    semantics_.reserve(input.attributes.size()); // The elements point into them.
    for (const VertexAttribute& attribute : input.attributes) {
        const Semantic& semantic = semantics_.emplace_back(*semantic_at(conventions, attribute.location));
        const VertexBinding& binding =
            *std::find_if(input.bindings.begin(), input.bindings.end(),
                          [&](const VertexBinding& candidate) { return candidate.binding == attribute.binding; });
        elements_.push_back({.SemanticName = semantic.name.c_str(),
                             .SemanticIndex = semantic.index,
                             .Format = format_info(attribute.format).dxgi,
                             .InputSlot = attribute.binding,
                             .AlignedByteOffset = attribute.offset,
                             .InputSlotClass = to_native(binding.rate),
                             .InstanceDataStepRate = binding.rate == StepRate::instance ? binding.divisor : 0});
    }
    graphics_.InputLayout = {elements_.data(), static_cast<UINT>(elements_.size())};
    graphics_.IBStripCutValue = to_native(input.primitive_restart ? conventions.strip_cut : StripCut::none);
    graphics_.PrimitiveTopologyType = topology_type(input.topology);
}

void Request::set_targets(const Targets& targets) {
    graphics_.NumRenderTargets = static_cast<UINT>(targets.colors.size());
    for (std::size_t i = 0; i < targets.colors.size(); ++i) {
        graphics_.RTVFormats[i] = format_info(targets.colors[i]).dxgi;
    }
    graphics_.DSVFormat = format_info(depth_stencil_format(targets)).dxgi;
    graphics_.SampleDesc.Count = targets.samples;
    for (int view = 0; view < std::popcount(targets.view_mask); ++view) {
        views_.push_back({.RenderTargetArrayIndex = static_cast<UINT>(view)});
    }
}

NativeInfo Request::native() {
    return kind_ == PipelineKind::compute ? NativeInfo{.compute = &compute_} : NativeInfo{.graphics = &graphics_};
}

bool Request::needs_stream() const {
    return kind_ == PipelineKind::mesh || depth_bounds_ || !views_.empty();
}

Bytes Request::stream(D3D12_CACHED_PIPELINE_STATE cached) const {
    const D3D12_GRAPHICS_PIPELINE_STATE_DESC& desc = graphics_;
    D3D12_RT_FORMAT_ARRAY colors{.NumRenderTargets = desc.NumRenderTargets};
    std::copy_n(desc.RTVFormats, max_color_targets, colors.RTFormats);

    Bytes out;
    append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_ROOT_SIGNATURE, desc.pRootSignature);
    if (kind_ == PipelineKind::mesh) {
        append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_AS, task_);
        append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_MS, mesh_);
    } else {
        append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_VS, desc.VS);
        append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_HS, desc.HS);
        append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_DS, desc.DS);
        append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_GS, desc.GS);
        append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_STREAM_OUTPUT, desc.StreamOutput);
        append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_INPUT_LAYOUT, desc.InputLayout);
        append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_IB_STRIP_CUT_VALUE, desc.IBStripCutValue);
    }
    // For a mesh pipeline it is undefined, which leaves it to the shader.
    append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_PRIMITIVE_TOPOLOGY, desc.PrimitiveTopologyType);
    append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_PS, desc.PS);
    append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_BLEND, desc.BlendState);
    append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_SAMPLE_MASK, desc.SampleMask);
    append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_RASTERIZER, desc.RasterizerState);
    append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_DEPTH_STENCIL1,
                     with_depth_bounds(desc.DepthStencilState, depth_bounds_));
    append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_RENDER_TARGET_FORMATS, colors);
    append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_DEPTH_STENCIL_FORMAT, desc.DSVFormat);
    append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_SAMPLE_DESC, desc.SampleDesc);
    append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_NODE_MASK, desc.NodeMask);
    append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_CACHED_PSO, cached);
    append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_FLAGS, desc.Flags);
    if (!views_.empty()) {
        append_subobject(out, D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_VIEW_INSTANCING,
                         D3D12_VIEW_INSTANCING_DESC{static_cast<UINT>(views_.size()), views_.data()});
    }
    return out;
}

Result<PipelineState> Request::create(ByteView cached) const {
    const D3D12_CACHED_PIPELINE_STATE blob{cached.empty() ? nullptr : cached.data(), cached.size()};
    PipelineState state;
    HRESULT code = S_OK;
    if (kind_ == PipelineKind::compute) {
        D3D12_COMPUTE_PIPELINE_STATE_DESC desc = compute_;
        desc.CachedPSO = blob;
        code = device_.base->CreateComputePipelineState(&desc, IID_PPV_ARGS(&state));
    } else if (needs_stream()) {
        Bytes subobjects = stream(blob);
        const D3D12_PIPELINE_STATE_STREAM_DESC desc{subobjects.size(), subobjects.data()};
        code = device_.with_streams->CreatePipelineState(&desc, IID_PPV_ARGS(&state));
    } else {
        D3D12_GRAPHICS_PIPELINE_STATE_DESC desc = graphics_;
        desc.CachedPSO = blob;
        code = device_.base->CreateGraphicsPipelineState(&desc, IID_PPV_ARGS(&state));
    }
    if (FAILED(code)) {
        // A device that has gone may answer anything, and the PSO is not to blame.
        const HRESULT removal = device_.base->GetDeviceRemovedReason();
        return FAILED(removal) ? Error{Errc::device_lost, error_of(removal, "create the pipeline state").message}
                               : error_of(code, "create the pipeline state");
    }
    return state;
}

Result<PipelineState> Request::load(ID3D12PipelineLibrary& library, const wchar_t* name) const {
    PipelineState state;
    HRESULT code = S_OK;
    if (kind_ == PipelineKind::compute) {
        code = library.LoadComputePipeline(name, &compute_, IID_PPV_ARGS(&state));
    } else if (!needs_stream()) {
        code = library.LoadGraphicsPipeline(name, &graphics_, IID_PPV_ARGS(&state));
    } else {
        ComPtr<ID3D12PipelineLibrary1> later;
        code = library.QueryInterface(IID_PPV_ARGS(&later));
        if (SUCCEEDED(code)) {
            Bytes subobjects = stream({});
            const D3D12_PIPELINE_STATE_STREAM_DESC desc{subobjects.size(), subobjects.data()};
            code = later->LoadPipeline(name, &desc, IID_PPV_ARGS(&state));
        }
    }
    if (FAILED(code)) {
        return error_of(code, "load the pipeline state");
    }
    return state;
}

} // namespace pso::d3d12
