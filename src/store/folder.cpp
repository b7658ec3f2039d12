#include "store/folder.hpp"

#include "store/journal.hpp"
#include "store/shard_file.hpp"

#include <algorithm>
#include <tuple>

namespace pso::store {

std::vector<FileInfo> Folder::files() const {
    return is_kept() ? files_by_age(storage, path()) : std::vector<FileInfo>();
}

Result<FileLock> Folder::lock_for_writing(std::string_view file, FileLock::Deadline deadline) const {
    if (const Result<> made = storage.create_directories(path()); !made) {
        return made.error();
    }
    return FileLock::for_writing(storage, path(file), deadline);
}

std::vector<FileInfo> files_by_age(Storage& storage, std::string_view directory) {
    Result<std::vector<FileInfo>> files = storage.list(directory);
    if (!files) {
        return {};
    }
    std::sort(files->begin(), files->end(), [](const FileInfo& a, const FileInfo& b) {
        return std::tie(a.modified, a.name) < std::tie(b.modified, b.name);
    });
    return *std::move(files);
}

std::vector<std::string> shipped_files(const DiskOptions& options, std::string_view extension) {
    std::vector<std::string> paths;
    for (const std::string& directory : options.shipped) {
        for (const FileInfo& file : files_by_age(storage_of(options), directory)) {
            if (file.name.ends_with(extension) && kind_of(file.name) != FileKind::set_aside) {
                paths.push_back(join(directory, file.name));
            }
        }
    }
    return paths;
}

bool has_live_journal(Storage& storage, std::string_view path, std::span<const FileInfo> files) {
    return std::any_of(files.begin(), files.end(), [&](const FileInfo& file) {
        if (kind_of(file.name) != FileKind::journal) {
            return false;
        }
        const auto lock = storage.try_lock(join(path, file.name), 0);
        return !lock && lock.error().code == Errc::busy;
    });
}

bool remove_unless_newer(Storage& storage, const std::string& path) {
    const Result<Bytes> file = storage.read(path, shard_format.max_size);
    if (!file && file.error().code != Errc::too_large) {
        return file.error().code == Errc::not_found;
    }
    // Apart from the journal, the formats in an identity's folder share one version number.
    FileFormat any_format = shard_format;
    if (file && file->size() >= any_format.magic.size()) {
        any_format.magic = as_text(*file).substr(0, any_format.magic.size());
        any_format.version = any_format.magic == journal_format.magic ? journal_format.version : shard_format.version;
        if (unseal(any_format, *file).refusal == Refusal::newer_format) {
            return false;
        }
    }
    return static_cast<bool>(storage.remove(path));
}

} // namespace pso::store
