// The engine's calls that create pipelines. The runtime always gets the engine's own description, so ours decides only
// what is recorded and which cache is used, and never what is drawn.
#pragma once

#include "attaching/holdings.hpp"
#include "attaching/tether.hpp"
#include "d3d12/request.hpp"

namespace pso::attaching {

/// Makes the engine's call as it stands.
using AsAsked = FunctionRef<HRESULT()>;

/// Has a root signature carry its blob, so that the pipelines that use it can be recorded.
void remember_blob(ID3D12RootSignature& signature, ByteView blob);

/// Any thread may call any function.
class D3D12Creations final : public Core {
public:
    D3D12Creations(std::unique_ptr<Backend> backend, const d3d12::Config& config, const Options& options);

    /// `stream` is what `native` was read from, if anything.
    [[nodiscard]] HRESULT create_state(const Result<d3d12::Description>& native,
                                       const D3D12_PIPELINE_STATE_STREAM_DESC* stream, REFIID wanted, void** made,
                                       AsAsked as_asked);
    /// `made` is where `as_asked` puts the object.
    [[nodiscard]] HRESULT create_object(const D3D12_STATE_OBJECT_DESC& native, ID3D12StateObject* grown, void** made,
                                        AsAsked as_asked);

private:
    /// It has every asset that it is asked about saved, and knows no state objects.
    [[nodiscard]] d3d12::Resolver resolver();
    template <class IdType>
    [[nodiscard]] Result<IdType> capture_asset(list::AssetKind kind, ByteView bytes);
    [[nodiscard]] HRESULT pass_through(const Error& reason, AsAsked as_asked);

    const d3d12::Device device_;
    const d3d12::Conventions conventions_;
    Holdings holdings_;
};

} // namespace pso::attaching
