// What the commands on lists share: reading and writing them, and naming their rows.
#pragma once

#include "tool/command.hpp"

#include <psocache/list.hpp>

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

namespace pso::tool::lists {

enum class Damage : std::uint8_t { refuse, salvage };

/// The Failure for a damaged list says how much of it can be salvaged.
[[nodiscard]] List parse_list(std::string_view path, ByteView bytes, const Log& log, Damage damage = Damage::refuse);
/// A cache directory stands for its recording.
[[nodiscard]] List load_list(std::string_view path, const Log& log, Damage damage = Damage::refuse);

[[nodiscard]] Option output_option(std::string& path);
/// A list may replace the list that it came from, but not an input of another kind.
void refuse_to_overwrite(const std::string& input, const std::string& output);
/// Saves the list, and starts an answer with its path and size.
[[nodiscard]] Answer save_list(const List& list, const std::string& path);

/// The row's digest, then its name if it has one.
[[nodiscard]] std::string row_label(const List& list, std::size_t row);
[[nodiscard]] Json row_json(const List& list, std::size_t row);

/// Every member of `Usage` under its name, as text and as JSON.
[[nodiscard]] std::string usage_text(const Usage& usage);
[[nodiscard]] Json usage_json(const Usage& usage);

} // namespace pso::tool::lists
