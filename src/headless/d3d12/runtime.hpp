#pragma once

#include "platform/windows/direct3d.hpp"

#include <functional>
#include <string>

namespace pso::headless::d3d {

/// The way into one D3D12 runtime.
struct Runtime {
    std::function<HRESULT(IUnknown* adapter, REFIID wanted, void** device)> create_device;
    std::function<HRESULT(REFIID wanted, void** layer)> debug_layer;
};

/// The system's if `folder` is empty. Otherwise the folder has a game's D3D12Core.dll from the Agility SDK, or the
/// d3d12.dll of a translation layer. No device may have been made before, and what is loaded stays.
[[nodiscard]] Result<Runtime> load_runtime(const std::string& folder);

} // namespace pso::headless::d3d
