#include "d3d12/request.hpp"

namespace pso::d3d12 {
namespace {

using Graphics = D3D12_GRAPHICS_PIPELINE_STATE_DESC;
using Compute = D3D12_COMPUTE_PIPELINE_STATE_DESC;
using Stream = D3D12_PIPELINE_STATE_STREAM_DESC;

HRESULT create_state(const Device& device, const Graphics& desc, PipelineState& state) {
    return device.base->CreateGraphicsPipelineState(&desc, IID_PPV_ARGS(&state));
}
HRESULT create_state(const Device& device, const Compute& desc, PipelineState& state) {
    return device.base->CreateComputePipelineState(&desc, IID_PPV_ARGS(&state));
}
HRESULT create_state(const Device& device, const Stream& desc, PipelineState& state) {
    return device.with_streams ? device.with_streams->CreatePipelineState(&desc, IID_PPV_ARGS(&state)) : E_NOINTERFACE;
}

HRESULT load_state(ID3D12PipelineLibrary& library, const wchar_t* name, const Graphics& desc, PipelineState& state) {
    return library.LoadGraphicsPipeline(name, &desc, IID_PPV_ARGS(&state));
}
HRESULT load_state(ID3D12PipelineLibrary& library, const wchar_t* name, const Compute& desc, PipelineState& state) {
    return library.LoadComputePipeline(name, &desc, IID_PPV_ARGS(&state));
}
HRESULT load_state(ID3D12PipelineLibrary& library, const wchar_t* name, const Stream& desc, PipelineState& state) {
    ComPtr<ID3D12PipelineLibrary1> later;
    const HRESULT code = library.QueryInterface(IID_PPV_ARGS(&later));
    return FAILED(code) ? code : later->LoadPipeline(name, &desc, IID_PPV_ARGS(&state));
}

} // namespace

template <class Use>
HRESULT Request::with_native(ByteView cached, const Use& use) const {
    const bool has_own_blob = desc_.graphics.CachedPSO.pCachedBlob != nullptr;
    if (given_ != nullptr && cached.empty() && !has_own_blob) {
        return use(*given_);
    }
    Description desc = desc_.view();
    desc.graphics.CachedPSO = {cached.empty() ? nullptr : cached.data(), cached.size()};
    if (desc.form != Form::stream) {
        return desc.form == Form::compute ? use(desc.compute_desc()) : use(desc.graphics);
    }
    if (!cached.empty() && std::ranges::count(desc.subobjects, later::Subobject::cached_pso) == 0) {
        desc.subobjects.push_back(later::Subobject::cached_pso);
    }
    Bytes subobjects = desc.stream();
    return use(Stream{subobjects.size(), subobjects.data()});
}

Result<PipelineState> Request::create(ByteView cached) const {
    PipelineState state;
    const HRESULT code = with_native(cached, [&](const auto& desc) { return create_state(device_, desc, state); });
    return FAILED(code) ? Result<PipelineState>(device_.creation_error(code, "create the pipeline state")) : state;
}

Result<PipelineState> Request::load(ID3D12PipelineLibrary& library, const wchar_t* name) const {
    PipelineState state;
    const HRESULT code = with_native({}, [&](const auto& desc) { return load_state(library, name, desc, state); });
    return FAILED(code) ? Result<PipelineState>(error_of(code, "load the pipeline state")) : state;
}

} // namespace pso::d3d12
