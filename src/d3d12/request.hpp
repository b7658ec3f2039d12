// The calls that make one pipeline state.
#pragma once

#include "d3d12/description.hpp"
#include "d3d12/device.hpp"

namespace pso::d3d12 {

using PipelineState = ComPtr<ID3D12PipelineState>;

/// Borrows both of its arguments.
class Request {
public:
    /// `given` is the stream that `desc` was read from, if any, so that the runtime gets that very one.
    Request(const Device& device, const Description& desc, const D3D12_PIPELINE_STATE_STREAM_DESC* given = nullptr)
        : device_(device), desc_(desc), given_(given) {}

    /// `cached` is what `GetCachedBlob` gave, or empty. It takes the place of the description's own.
    [[nodiscard]] Result<PipelineState> create(ByteView cached = {}) const;
    [[nodiscard]] Result<PipelineState> load(ID3D12PipelineLibrary& library, const wchar_t* name) const;

private:
    /// Calls `use` with D3D12's struct for the description's form.
    template <class Use>
    [[nodiscard]] HRESULT with_native(ByteView cached, const Use& use) const;

    const Device& device_;
    const Description& desc_;
    const D3D12_PIPELINE_STATE_STREAM_DESC* given_;
};

} // namespace pso::d3d12
