#pragma once

#include "store/folder.hpp"

#include <psocache/backend.hpp>

#include <span>
#include <string>

namespace pso::store {

/// Reports each shipped directory that cannot be read. If none has a folder for `identity`, it also reports how the
/// nearest one differs, because a cache that was baked for other features is otherwise silently useless.
void check_shipped(Folder& folder, std::span<const std::string> directories, const Identity& identity);

} // namespace pso::store
