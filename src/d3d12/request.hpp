// One pipeline in D3D12's terms, and the calls that make it.
#pragma once

#include "base/bytes.hpp"
#include "d3d12/conventions.hpp"
#include "d3d12/device.hpp"

#include <vector>

namespace pso::d3d12 {

using PipelineState = ComPtr<ID3D12PipelineState>;

/// Points into itself and into the CreateInfo, which `check_support` must have passed.
class Request {
public:
    Request(const Device& device, const Conventions& conventions, const CreateInfo& info);
    Request(const Request&) = delete;
    Request& operator=(const Request&) = delete;

    /// For the extension hook to edit.
    [[nodiscard]] NativeInfo native();

    /// `cached` is what `GetCachedBlob` gave, or empty.
    [[nodiscard]] Result<PipelineState> create(ByteView cached = {}) const;
    [[nodiscard]] Result<PipelineState> load(ID3D12PipelineLibrary& library, const wchar_t* name) const;

private:
    void set_shaders(const CreateInfo& info);
    void set_vertex_input(const Conventions& conventions, const VertexInput& input);
    void set_targets(const Targets& targets);

    /// The classic structs reach more runtimes and tools, so a stream is only for what they cannot say.
    [[nodiscard]] bool needs_stream() const;
    [[nodiscard]] Bytes stream(D3D12_CACHED_PIPELINE_STATE cached) const;

    const Device& device_;
    PipelineKind kind_;
    D3D12_COMPUTE_PIPELINE_STATE_DESC compute_{};
    D3D12_GRAPHICS_PIPELINE_STATE_DESC graphics_{};
    std::vector<Semantic> semantics_;
    std::vector<D3D12_INPUT_ELEMENT_DESC> elements_;

    D3D12_SHADER_BYTECODE task_{};
    D3D12_SHADER_BYTECODE mesh_{};
    bool depth_bounds_ = false;
    std::vector<D3D12_VIEW_INSTANCE_LOCATION> views_;
};

} // namespace pso::d3d12
