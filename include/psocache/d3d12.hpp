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
struct D3D12_PIPELINE_STATE_STREAM_DESC;
struct D3D12_SHADER_BYTECODE;
struct D3D12_STATE_OBJECT_DESC;
struct ID3D12Device;
struct ID3D12GraphicsCommandList;
struct ID3D12PipelineState;
struct ID3D12RootSignature;
struct ID3D12StateObject;

namespace pso::d3d12 {

/// What D3D12 needs to know where a description does not say. It is part of the Identity.
struct Conventions {
    /// The semantic of each vertex location, as HLSL writes it: {"POSITION", "NORMAL", "TEXCOORD0"}. An empty string
    /// skips a location. Without any, location N is TEXCOORD<N>.
    std::vector<std::string> semantics{};
    StripCut strip_cut = StripCut::none;
    std::uint32_t node_mask = 0;
};

/// The description that is about to reach the driver. One is set; a mesh pipeline has `graphics`.
struct NativeInfo {
    D3D12_GRAPHICS_PIPELINE_STATE_DESC* graphics = nullptr;
    D3D12_COMPUTE_PIPELINE_STATE_DESC* compute = nullptr;
    D3D12_STATE_OBJECT_DESC* state_object = nullptr;
};

/// Turns a description's extension bytes into D3D12 state, such as a vendor's: it edits `info`, pointing into its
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
/// One more such name, for the D3D12 runtime that this process has loaded. With it, a bake warns if it runs on another.
[[nodiscard]] std::string runtime_name();

// Handles. None of these adds a reference.

[[nodiscard]] inline ID3D12PipelineState* pipeline(Pipeline value) {
    return reinterpret_cast<ID3D12PipelineState*>(static_cast<std::uintptr_t>(value));
}

/// Null if the lookup has no pipeline.
[[nodiscard]] inline ID3D12PipelineState* pipeline(Lookup lookup) {
    return pipeline(lookup.pipeline);
}

/// For a ray tracing pipeline or library, instead of `pipeline`.
[[nodiscard]] inline ID3D12StateObject* state_object(Pipeline value) {
    return reinterpret_cast<ID3D12StateObject*>(static_cast<std::uintptr_t>(value));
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
    /// Gets null for a root signature that is embedded in the shaders, and may then answer with no id.
    std::function<Result<LayoutId>(ID3D12RootSignature* root_signature)> layout{};
    Conventions conventions{}; ///< The same as the backend's.
    /// The `digest` of the description of a collection that a state object links, or of the pipeline that it grows.
    std::function<Result<Digest>(ID3D12StateObject* object)> linked{};
};

/// The canonical description, in which all that D3D12 sets on the command list is dynamic. It names its own semantics
/// and strip cut only where the conventions do not. What a description cannot hold is `unsupported`, by name; only
/// `CachedPSO` is left out.
[[nodiscard]] Result<PsoDesc> describe(const D3D12_GRAPHICS_PIPELINE_STATE_DESC& info, const Resolver& resolver);
[[nodiscard]] Result<PsoDesc> describe(const D3D12_COMPUTE_PIPELINE_STATE_DESC& info, const Resolver& resolver);
[[nodiscard]] Result<PsoDesc> describe(const D3D12_PIPELINE_STATE_STREAM_DESC& info, const Resolver& resolver);

/// A collection, which is a library, or a ray tracing pipeline. With `grown`, it is what `AddToStateObject` makes of
/// that and `info`. It has a group for each ray generation, miss and callable shader in the order of their export, and
/// then one for each hit group.
[[nodiscard]] Result<PsoDesc> describe(const D3D12_STATE_OBJECT_DESC& info, const Resolver& resolver,
                                       ID3D12StateObject* grown = nullptr);

} // namespace pso::d3d12
