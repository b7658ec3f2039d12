// A device that has what Wine's lacks (pipeline libraries, cached blobs, streams, state objects) and compiles on the
// real one. It fails the test wherever the documentation gives a rule and the caller breaks it.
#pragma once

#include "d3d12/rig.hpp"

#include <atomic>
#include <functional>

namespace pso::d3d12::test {

/// A pipeline description, whichever of the three forms it came in. Its pointers last as long as the call.
struct Described {
    D3D12_GRAPHICS_PIPELINE_STATE_DESC graphics{}; ///< Also holds what a compute description shares with it.
    D3D12_SHADER_BYTECODE compute{};
    D3D12_SHADER_BYTECODE task{};
    D3D12_SHADER_BYTECODE mesh{};
    bool from_stream = false;
    bool depth_bounds = false;
    std::span<const D3D12_VIEW_INSTANCE_LOCATION> views{};
    UINT view_flags = 0;
    /// The words of subobjects that are newer than Microsoft's parser here, by their types.
    std::map<UINT, std::vector<UINT>> later{};

    /// Everything that must match for a stored pipeline to be handed back.
    [[nodiscard]] std::string fingerprint() const;
};

/// Change these only while no other thread uses the device.
struct StrictSettings {
    D3D12_SHADER_CACHE_SUPPORT_FLAGS caches =
        D3D12_SHADER_CACHE_SUPPORT_SINGLE_PSO | D3D12_SHADER_CACHE_SUPPORT_LIBRARY;
    /// Mesh shaders, view instancing, depth bounds, shading rates and every other option.
    bool modern = true;
    /// False leaves the real device out, for states that it lacks. Such pipelines cannot draw.
    bool compile = true;
    /// Stands for the runtime and driver. What another version saved is refused with `stale_code`.
    std::uint32_t version = 1;
    HRESULT stale_code = D3D12_ERROR_DRIVER_VERSION_MISMATCH;

    // A failure here is the answer to every such call.
    HRESULT open_library = S_OK;
    HRESULT create = S_OK;
    HRESULT load = S_OK;
    HRESULT store = S_OK;
    HRESULT removed = S_OK;

    // Called with no lock held.
    std::function<void(const Described&)> on_create{};
    std::function<void()> on_load{};
    /// Gets what each export of a state object is made of.
    std::function<void(const std::map<std::string, std::string>&)> on_state_object{};
    std::function<void()> on_measured{}; ///< As `GetSerializedSize` returns.
};

struct StrictState {
    StrictSettings settings;
    // Only counts: they order nothing.
    std::atomic<int> compiles{0};
    std::atomic<int> objects{0};
};

/// Fails the test if anything that it made is still alive when it goes, so declare it before the backend.
class StrictDevice {
public:
    explicit StrictDevice(StrictSettings settings = {});
    ~StrictDevice();

    [[nodiscard]] ID3D12Device* get() const { return device_.Get(); }
    [[nodiscard]] std::unique_ptr<Backend> backend(Conventions conventions = {}, ExtensionHook hook = {}) const {
        return must(create_backend({get(), std::move(conventions), std::move(hook)}));
    }

    [[nodiscard]] StrictSettings& settings() { return state_.settings; }
    /// Creations from neither a library nor a cached blob, since the last call.
    [[nodiscard]] int take_compiles() { return state_.compiles.exchange(0); }

    /// The real pipeline inside one of this device's; any other is returned as it is.
    [[nodiscard]] static ID3D12PipelineState* drawable(ID3D12PipelineState* state);

private:
    StrictState state_;
    ComPtr<ID3D12Device> device_;
};

} // namespace pso::d3d12::test
