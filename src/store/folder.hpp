#pragma once

#include "base/bytes.hpp"
#include "base/log.hpp"
#include "store/file_lock.hpp"
#include "store/layout.hpp"
#include "store/rejections.hpp"

#include <psocache/options.hpp>
#include <psocache/storage.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace pso::store {

/// One identity's folder in the writable directory, and what every part of the store needs to work in it.
struct Folder {
    Storage& storage;
    const Log& log;
    std::string directory; ///< Empty: nothing is kept.
    std::string name;
    Rejections rejections{log};

    [[nodiscard]] bool is_kept() const { return !directory.empty(); }
    [[nodiscard]] std::string path() const { return join(directory, name); }
    [[nodiscard]] std::string path(std::string_view file) const { return join(path(), file); }

    /// Oldest first. None if the folder cannot be listed.
    [[nodiscard]] std::vector<FileInfo> files() const;
    /// Makes the folder if it is missing, as it is once a player has deleted the cache of a running game.
    [[nodiscard]] Result<FileLock> lock_for_writing(std::string_view file, FileLock::Deadline deadline) const;
};

[[nodiscard]] inline Storage& storage_of(const DiskOptions& options) {
    return options.storage != nullptr ? *options.storage : native_storage();
}

/// Oldest first, and none if the directory cannot be listed.
[[nodiscard]] std::vector<FileInfo> files_by_age(Storage& storage, std::string_view directory);

/// The paths of the files with this extension that lie directly in the shipped directories.
[[nodiscard]] std::vector<std::string> shipped_files(const DiskOptions& options, std::string_view extension);

/// Whether a running process holds one of the journals among the `files` of the folder at `path`.
[[nodiscard]] bool has_live_journal(Storage& storage, std::string_view path, std::span<const FileInfo> files);

/// Removes one of the library's files, unless a later version wrote it or that cannot be ruled out. True if it is gone.
[[nodiscard]] bool remove_unless_newer(Storage& storage, const std::string& path);

} // namespace pso::store
