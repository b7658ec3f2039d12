// The flushes of `native_storage`, apart from its writes, for a tool that writes many files and flushes them together.
#pragma once

#include <psocache/storage.hpp>

#include <span>
#include <string>
#include <string_view>

namespace pso::platform {

enum class Flushing : std::uint8_t { each_file, none };

/// Like `native_storage`, but a power cut may tear what it has written.
[[nodiscard]] Storage& unflushed_storage();

/// Returns once the contents of these files are on the medium.
[[nodiscard]] Result<> flush_files(std::span<const std::string> paths);

/// Puts the names in a folder on the medium. It cannot fail, since some file systems have no way to do it.
void flush_folder(std::string_view folder);

} // namespace pso::platform
