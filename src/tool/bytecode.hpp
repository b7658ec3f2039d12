#pragma once

#include "base/bytes.hpp"

#include <psocache/result.hpp>

#include <string_view>

namespace pso::tool {

/// "vulkan" for what starts as SPIR-V, "d3d12" for a DXBC container (DXIL and root signatures too), or empty.
[[nodiscard]] std::string_view api_of_bytecode(ByteView bytes);

/// Whether the bytes are whole, by their own lengths. It does not validate the program.
[[nodiscard]] Result<> check_bytecode(ByteView bytes, std::string_view api);

} // namespace pso::tool
