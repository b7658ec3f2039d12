#pragma once

#include "tool/command.hpp"

namespace pso::tool {

[[nodiscard]] Command pack_command();
[[nodiscard]] Command run_program_command();
[[nodiscard]] Command bake_command();
[[nodiscard]] Command manifest_command();
[[nodiscard]] Command verify_command();
[[nodiscard]] Command profile_command();

// Only in a build with Vulkan.
[[nodiscard]] Command import_command();
[[nodiscard]] Command shader_stats_command();

} // namespace pso::tool
