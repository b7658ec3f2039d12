// psocache for a renderer that keeps its own create calls and owns its pipelines. It makes those calls on an Attachment
// instead of on the device; we record them, and at the next launch have the pipelines compiled before it asks.
#pragma once

#include <psocache/attachment.hpp>
#include <psocache/d3d12.hpp>

struct _GUID; // NOLINT(bugprone-reserved-identifier)

namespace pso::d3d12 {

/// The device's own functions, with their rules and their HRESULTs. The engine owns what they make, which may outlive
/// the Attachment. A pipeline is recorded only if its root signatures, and the state objects that it links, were made
/// here too. Any thread may call any function.
class Attachment final : public pso::Attachment {
public:
    using pso::Attachment::Attachment;

    long CreateRootSignature(unsigned node_mask, const void* blob, std::size_t size, const _GUID& wanted, void** made);
    long CreateGraphicsPipelineState(const D3D12_GRAPHICS_PIPELINE_STATE_DESC* desc, const _GUID& wanted, void** made);
    long CreateComputePipelineState(const D3D12_COMPUTE_PIPELINE_STATE_DESC* desc, const _GUID& wanted, void** made);
    // These three answer E_NOINTERFACE on a device that lacks them.
    long CreatePipelineState(const D3D12_PIPELINE_STATE_STREAM_DESC* desc, const _GUID& wanted, void** made);
    long CreateStateObject(const D3D12_STATE_OBJECT_DESC* desc, const _GUID& wanted, void** made);
    long AddToStateObject(const D3D12_STATE_OBJECT_DESC* addition, ID3D12StateObject* grown, const _GUID& wanted,
                          void** made);
};

/// Call it right after creating the device. It fails only if `config` is `invalid`; with any other trouble it warns,
/// and passes every call on. Of `options`, `prime`, `fast_link`, `fold` and `resident_budget` do not apply.
[[nodiscard]] Result<std::unique_ptr<Attachment>> attach(const Config& config, const Options& options);

} // namespace pso::d3d12
