// Checks of SPIR-V's framing and declarations. They catch the wrong file and the wrong device, not a wrong program.
#pragma once

#include "base/bytes.hpp"
#include "vulkan/context.hpp"

namespace pso::vulkan {

/// The bytes are a whole module whose version, capabilities and extensions the device allows.
[[nodiscard]] Result<> check_module(const Context& context, ByteView code);

/// The module has the stage's entry point, with a workgroup that the device allows. It reads only the first few
/// instructions.
[[nodiscard]] Result<> check_entry(const Context& context, ByteView code, const ShaderStage& stage);

} // namespace pso::vulkan
