#pragma once

#include <psocache/d3d12.hpp>

namespace pso::dxbc {

/// `Backend::fits` for D3D12, as far as the containers tell. It needs no device, and any thread may call it.
[[nodiscard]] Result<> check_fit(const CreateInfo& info, const d3d12::Conventions& conventions);

} // namespace pso::dxbc
