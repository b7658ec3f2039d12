#include <psocache/d3d12_attach.hpp>

#include "attaching/d3d12/creations.hpp"

namespace pso::d3d12 {
namespace {

using attaching::AsAsked;
using attaching::D3D12Creations;

/// It has every interface that the device has, whatever we can do with them.
struct DeviceTether final : attaching::Tether {
    DeviceTether(ID3D12Device* of, std::unique_ptr<D3D12Creations> creations, const Options& options)
        : Tether(std::move(creations), options), device(of) {
        of->QueryInterface(IID_PPV_ARGS(&with_streams));
        of->QueryInterface(IID_PPV_ARGS(&with_tracing));
        of->QueryInterface(IID_PPV_ARGS(&with_additions));
    }

    /// Null if the call is only passed on, as it is when it lacks an argument or only asks whether it would succeed.
    [[nodiscard]] D3D12Creations* creations(const void* desc, void** made) const {
        return desc != nullptr && made != nullptr ? static_cast<D3D12Creations*>(core()) : nullptr;
    }

    template <class Desc>
    [[nodiscard]] HRESULT create_state(const Desc* desc, const D3D12_PIPELINE_STATE_STREAM_DESC* stream, REFIID wanted,
                                       void** made, AsAsked as_asked) const {
        D3D12Creations* const ours = creations(desc, made);
        return ours != nullptr ? ours->create_state(Description::of(*desc), stream, wanted, made, as_asked)
                               : as_asked();
    }

    [[nodiscard]] HRESULT create_object(const D3D12_STATE_OBJECT_DESC* desc, ID3D12StateObject* grown, void** made,
                                        AsAsked as_asked) const {
        D3D12Creations* const ours = creations(desc, made);
        return ours != nullptr ? ours->create_object(*desc, grown, made, as_asked) : as_asked();
    }

    ComPtr<ID3D12Device> device;
    ComPtr<ID3D12Device2> with_streams;
    ComPtr<ID3D12Device5> with_tracing;
    ComPtr<ID3D12Device7> with_additions;
};

const DeviceTether& of_device(attaching::Tether& tether) {
    return static_cast<DeviceTether&>(tether);
}

} // namespace

Result<std::unique_ptr<Attachment>> attach(const Config& config, const Options& options) {
    Result<std::unique_ptr<Backend>> backend = create_backend(config);
    if (!backend && backend.error().code == Errc::invalid) {
        return backend.error();
    }
    std::unique_ptr<D3D12Creations> creations;
    if (backend) {
        creations = std::make_unique<D3D12Creations>(*std::move(backend), config, options);
    } else {
        Log(options.log).warn("going on without a pipeline cache: {}", backend.error().message);
    }
    return std::make_unique<Attachment>(std::make_unique<DeviceTether>(config.device, std::move(creations), options));
}

HRESULT Attachment::CreateRootSignature(UINT node_mask, const void* blob, std::size_t size, REFIID wanted,
                                        void** made) {
    const HRESULT code = of_device(tether()).device->CreateRootSignature(node_mask, blob, size, wanted, made);
    ComPtr<ID3D12RootSignature> signature;
    if (SUCCEEDED(code) && made != nullptr &&
        SUCCEEDED(static_cast<IUnknown*>(*made)->QueryInterface(IID_PPV_ARGS(&signature)))) {
        attaching::remember_blob(*signature.Get(), {static_cast<const std::byte*>(blob), size});
    }
    return code;
}

HRESULT Attachment::CreateGraphicsPipelineState(const D3D12_GRAPHICS_PIPELINE_STATE_DESC* desc, REFIID wanted,
                                                void** made) {
    const DeviceTether& on = of_device(tether());
    return on.create_state(desc, nullptr, wanted, made,
                           [&] { return on.device->CreateGraphicsPipelineState(desc, wanted, made); });
}

HRESULT Attachment::CreateComputePipelineState(const D3D12_COMPUTE_PIPELINE_STATE_DESC* desc, REFIID wanted,
                                               void** made) {
    const DeviceTether& on = of_device(tether());
    return on.create_state(desc, nullptr, wanted, made,
                           [&] { return on.device->CreateComputePipelineState(desc, wanted, made); });
}

HRESULT Attachment::CreatePipelineState(const D3D12_PIPELINE_STATE_STREAM_DESC* desc, REFIID wanted, void** made) {
    const DeviceTether& on = of_device(tether());
    const auto as_asked = [&] { return on.with_streams->CreatePipelineState(desc, wanted, made); };
    return on.with_streams ? on.create_state(desc, desc, wanted, made, as_asked) : E_NOINTERFACE;
}

HRESULT Attachment::CreateStateObject(const D3D12_STATE_OBJECT_DESC* desc, REFIID wanted, void** made) {
    const DeviceTether& on = of_device(tether());
    const auto as_asked = [&] { return on.with_tracing->CreateStateObject(desc, wanted, made); };
    return on.with_tracing ? on.create_object(desc, nullptr, made, as_asked) : E_NOINTERFACE;
}

HRESULT Attachment::AddToStateObject(const D3D12_STATE_OBJECT_DESC* addition, ID3D12StateObject* grown, REFIID wanted,
                                     void** made) {
    const DeviceTether& on = of_device(tether());
    const auto as_asked = [&] { return on.with_additions->AddToStateObject(addition, grown, wanted, made); };
    return on.with_additions ? on.create_object(addition, grown, made, as_asked) : E_NOINTERFACE;
}

} // namespace pso::d3d12
