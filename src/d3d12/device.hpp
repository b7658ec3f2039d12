// The engine's device: what it can do, and who it is.
#pragma once

#include "platform/windows/direct3d.hpp"

#include <psocache/d3d12.hpp>

#include <string_view>

namespace pso::d3d12 {

using platform::ComPtr;

/// "cannot <action>: <the code's name>".
[[nodiscard]] Error error_of(HRESULT code, std::string_view action);

/// How compiled pipelines get from one launch to the next. The numbers are part of the Identity.
enum class Persistence : std::uint8_t { none, cached_blobs, library };

/// Never changes once it is made, so any thread may use it.
struct Device {
    explicit Device(ID3D12Device* device);

    [[nodiscard]] bool supports(DXGI_FORMAT format, D3D12_FORMAT_SUPPORT1 use) const;
    [[nodiscard]] bool supports_samples(DXGI_FORMAT format, UINT samples, UINT quality) const;
    /// Like `error_of`. A device that has gone may answer anything, and the PSO is then not to blame.
    [[nodiscard]] Error creation_error(HRESULT code, std::string_view action) const;

    ComPtr<ID3D12Device> base;
    ComPtr<ID3D12Device1> with_libraries; ///< Null before Windows 10 version 1607.
    ComPtr<ID3D12Device2> with_streams;   ///< Null before version 1703.
    ComPtr<ID3D12Device5> with_tracing;   ///< Null unless it traces rays.
    ComPtr<ID3D12Device7> with_additions; ///< Null below ray tracing tier 1.1.
    Persistence persistence = Persistence::none;

    bool logic_op = false;
    bool conservative = false;
    bool depth_bounds = false;
    bool view_instancing = false;
    bool mesh = false;
    bool alpha_factor = false;
    bool unaligned_attributes = false;
    bool wide_shading_rates = false;
    bool separate_faces = false; ///< Each has its own stencil masks and reference.
    bool fans = false;
    bool dynamic_strip_cut = false;
    bool dynamic_depth_bias = false; ///< It takes a float for the bias too.
    bool narrow_lines = false;
    D3D12_VARIABLE_SHADING_RATE_TIER shading_rate_tier = D3D12_VARIABLE_SHADING_RATE_TIER_NOT_SUPPORTED;
};

[[nodiscard]] Result<DeviceInfo> device_info(const Device& device, const Conventions& conventions);

[[nodiscard]] inline ID3D12RootSignature* root_signature_of(const Input& layout) {
    return reinterpret_cast<ID3D12RootSignature*>(static_cast<std::uintptr_t>(layout.native));
}

} // namespace pso::d3d12
