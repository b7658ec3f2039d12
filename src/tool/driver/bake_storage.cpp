#include "tool/driver/bake_storage.hpp"

#include "platform/flushing.hpp"
#include "store/layout.hpp"

namespace pso::tool {

Result<> BakeStorage::write_new(std::string_view path, std::span<const std::byte> bytes) {
    return platform::unflushed_storage().write_new(path, bytes);
}

Result<> BakeStorage::rename(std::string_view from, std::string_view to) {
    // Whoever writes a shard holds its lock, so no other can appear between the question and the rename.
    if (store::shard_named(to.substr(to.rfind('/') + 1))) {
        if (const auto old = native_.read(to, 0); !old && old.error().code == Errc::not_found) {
            has_unflushed_shards_ = true;
            return platform::unflushed_storage().rename(from, to);
        }
    }
    const std::string source(from);
    const Result<> flushed = platform::flush_files({&source, 1});
    return flushed ? native_.rename(from, to) : flushed;
}

Result<std::vector<std::string>> shards_in(const std::string& folder) {
    const Result<std::vector<FileInfo>> files = native_storage().list(folder);
    if (!files) {
        return files.error();
    }
    std::vector<std::string> paths;
    for (const FileInfo& file : *files) {
        if (!file.is_directory && store::shard_named(file.name)) {
            paths.push_back(store::join(folder, file.name));
        }
    }
    return paths;
}

Result<> flush_shards(const std::string& folder) {
    const Result<std::vector<std::string>> shards = shards_in(folder);
    Result<> flushed = shards ? platform::flush_files(*shards) : shards.error();
    platform::flush_folder(folder);
    return flushed;
}

} // namespace pso::tool
