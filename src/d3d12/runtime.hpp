// The software between the engine and the driver, which the driver's version does not cover.
#pragma once

#include "platform/windows/direct3d.hpp"

#include <psocache/id.hpp>

namespace pso::d3d12 {

/// For `Identity::driver_build`: the D3D12 runtime and, under Wine, Wine and the host's driver for this adapter.
[[nodiscard]] ContentHash driver_build(const DXGI_ADAPTER_DESC& adapter);

} // namespace pso::d3d12
