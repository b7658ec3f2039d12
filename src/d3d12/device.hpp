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
    [[nodiscard]] bool supports_samples(DXGI_FORMAT format, UINT samples) const;

    ComPtr<ID3D12Device> base;
    ComPtr<ID3D12Device1> with_libraries; ///< Null before Windows 10 version 1607.
    ComPtr<ID3D12Device2> with_streams;   ///< Null before version 1703.
    Persistence persistence = Persistence::none;

    bool logic_op = false;
    bool conservative = false;
    bool depth_bounds = false;
    bool view_instancing = false;
    bool mesh = false;
    bool alpha_factor = false;
    bool unaligned_attributes = false;
    bool wide_shading_rates = false;
    D3D12_VARIABLE_SHADING_RATE_TIER shading_rate_tier = D3D12_VARIABLE_SHADING_RATE_TIER_NOT_SUPPORTED;
};

[[nodiscard]] Result<DeviceInfo> device_info(const Device& device, const Conventions& conventions);

} // namespace pso::d3d12
