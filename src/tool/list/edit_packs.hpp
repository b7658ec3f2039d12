// What merge and prune do when their output is a pack.
#pragma once

#include "tool/command.hpp"

namespace pso::tool::lists {

[[nodiscard]] bool names_a_pack(std::string_view path);

[[nodiscard]] Answer merge_packs(std::span<const std::string> inputs, const std::string& output, const Log& log);
/// Keeps the assets that one of the `lists` names.
[[nodiscard]] Answer prune_pack(const std::string& input, std::span<const std::string> lists, const std::string& output,
                                const Log& log);

} // namespace pso::tool::lists
