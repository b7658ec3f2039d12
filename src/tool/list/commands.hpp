#pragma once

#include "tool/command.hpp"

namespace pso::tool::lists {

[[nodiscard]] Command matrix_command();
[[nodiscard]] Command merge_command();
[[nodiscard]] Command prune_command();
[[nodiscard]] Command remap_command();
[[nodiscard]] Command diff_command();
[[nodiscard]] Command coverage_command();
[[nodiscard]] Command budget_command();
[[nodiscard]] Command inspect_command();
[[nodiscard]] Command bans_command();

} // namespace pso::tool::lists
