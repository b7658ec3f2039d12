// Packs as the tool's commands take them: a file, or what a cache directory has captured.
#pragma once

#include "tool/command.hpp"

#include <psocache/pack.hpp>

namespace pso::tool {

/// The folders of captured assets that `directory` has, or is.
[[nodiscard]] std::vector<std::string> captures_in(const std::string& directory);

/// One such folder. A damaged file is left out, with a warning.
[[nodiscard]] Pack load_capture(const std::string& folder, const Log& log);
/// A pack's file, or a directory with exactly one capture.
[[nodiscard]] Pack load_pack(const std::string& path, const Log& log);

/// Saves the pack, and starts an answer with what it holds.
[[nodiscard]] Answer save_pack(const Pack& pack, const std::string& path);

} // namespace pso::tool
