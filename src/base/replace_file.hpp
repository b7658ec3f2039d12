#pragma once

#include "base/bytes.hpp"

#include <psocache/storage.hpp>

#include <string_view>

namespace pso {

/// Ends the name of the file that `replace_file` writes first: "<path>.<16 hexadecimal digits>.psotmp".
inline constexpr std::string_view temporary_suffix = ".psotmp";

/// Writes a unique temporary file beside `path`, then renames it. On failure `path` is as it was, and the temporary
/// file is gone.
[[nodiscard]] Result<> replace_file(Storage& storage, std::string_view path, ByteView bytes);

} // namespace pso
