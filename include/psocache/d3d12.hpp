// The D3D12 backend. This header includes none of Windows', so the engine may use the Windows SDK's d3d12.h or the
// Agility SDK's. Any thread may call anything here.
#pragma once

#include <psocache/backend.hpp>
#include <psocache/handle.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

struct D3D12_COMPUTE_PIPELINE_STATE_DESC;
struct D3D12_GRAPHICS_PIPELINE_STATE_DESC;
struct D3D12_SHADER_BYTECODE;
struct ID3D12Device;
struct ID3D12GraphicsCommandList;
struct ID3D12PipelineState;
struct ID3D12RootSignature;

namespace pso::d3d12 {

/// The size of the indices that the engine restarts strips with.
enum class StripCut : std::uint8_t {
    none, ///< `VertexInput::primitive_restart` is `unsupported`: a guess could draw wrongly.
    index16,
    index32,
};

/// What D3D12 needs to know and a description does not say. It is part of the Identity.
struct Conventions {
    /// The semantic of each vertex location, as HLSL writes it: {"POSITION", "NORMAL", "TEXCOORD0"}. An empty string
    /// skips a location. Without any, location N is TEXCOORD<N>.
    std::vector<std::string> semantics{};
    StripCut strip_cut = StripCut::none;
    std::uint32_t node_mask = 0;
};

/// The description that is about to reach the driver. One of the two is set; a mesh pipeline has `graphics`.
struct NativeInfo {
    D3D12_GRAPHICS_PIPELINE_STATE_DESC* graphics = nullptr;
    D3D12_COMPUTE_PIPELINE_STATE_DESC* compute = nullptr;
};

/// Turns a description's extension bytes into D3D12 state, such as stream output: it edits `info`, pointing into its
/// own stack if it likes, and returns `create()` or an error. Called on the creating threads, only for descriptions
/// that have such bytes.
using ExtensionHook = std::function<Result<Created>(const PsoDesc& desc, NativeInfo info,
                                                    const std::function<Result<Created>()>& create)>;

struct Config {
    ID3D12Device* device = nullptr; ///< The backend holds a reference.
    Conventions conventions{};
    ExtensionHook extension_hook{};
};

/// `invalid` without a device, or if a semantic is misspelt or repeated.
[[nodiscard]] Result<std::unique_ptr<Backend>> create_backend(const Config& config);

/// The conventions as names for `Pack::set_features`, so that a bake follows them.
[[nodiscard]] std::vector<std::string> feature_names(const Conventions& conventions);

// Handles. None of these adds a reference.

[[nodiscard]] inline ID3D12PipelineState* pipeline(Pipeline value) {
    return reinterpret_cast<ID3D12PipelineState*>(static_cast<std::uintptr_t>(value));
}

/// Null if the lookup has no pipeline.
[[nodiscard]] inline ID3D12PipelineState* pipeline(Lookup lookup) {
    return pipeline(lookup.pipeline);
}

/// For `Asset::native`.
[[nodiscard]] inline NativeObject native(ID3D12RootSignature* root_signature) {
    return static_cast<NativeObject>(reinterpret_cast<std::uintptr_t>(root_signature));
}

/// For `Binder::begin`.
[[nodiscard]] inline CommandBuffer commands(ID3D12GraphicsCommandList* list) {
    return static_cast<CommandBuffer>(reinterpret_cast<std::uintptr_t>(list));
}

// From D3D12's descriptions to ours.

/// Tells `describe` the stable ids of the engine's objects. An error that one of these returns is passed on.
struct Resolver {
    std::function<Result<ShaderId>(const D3D12_SHADER_BYTECODE& shader)> shader{};
    /// Gets null for a root signature that is embedded in the shaders.
    std::function<Result<LayoutId>(ID3D12RootSignature* root_signature)> layout{};
    Conventions conventions{}; ///< The same as the backend's.
};

/// The canonical description, in which all that D3D12 sets on the command list is dynamic. What a description cannot
/// hold is `unsupported`, by name; only `CachedPSO` is left out.
[[nodiscard]] Result<PsoDesc> describe(const D3D12_GRAPHICS_PIPELINE_STATE_DESC& info, const Resolver& resolver);
[[nodiscard]] Result<PsoDesc> describe(const D3D12_COMPUTE_PIPELINE_STATE_DESC& info, const Resolver& resolver);

} // namespace pso::d3d12
