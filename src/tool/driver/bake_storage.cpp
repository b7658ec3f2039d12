#include "tool/driver/bake_storage.hpp"

#include "platform/flushing.hpp"
#include "store/layout.hpp"

namespace pso::tool {

BakeStorage::BakeStorage(std::string folder)
    : folder_(std::move(folder)), reminder_(store::join(folder_, "unflushed")) {}

bool BakeStorage::exists(std::string_view path) {
    const Result<std::vector<std::byte>> nothing = native_.read(path, 0);
    return nothing || nothing.error().code != Errc::not_found;
}

Result<> BakeStorage::write_new(std::string_view path, std::span<const std::byte> bytes) {
    return platform::unflushed_storage().write_new(path, bytes);
}

Result<> BakeStorage::rename(std::string_view from, std::string_view to) {
    // Whoever writes a shard holds its lock, so no other can appear between the question and the rename.
    const bool is_new_shard = store::shard_named(to.substr(to.rfind('/') + 1)) && !exists(to);
    if (is_new_shard && (exists(reminder_) || write_new(reminder_, {}))) {
        has_put_off_a_flush_ = true;
        return platform::unflushed_storage().rename(from, to);
    }
    const std::string source(from);
    const Result<> flushed = platform::flush_files({&source, 1});
    return flushed ? native_.rename(from, to) : flushed;
}

Result<std::vector<std::string>> BakeStorage::shard_paths() {
    const Result<std::vector<FileInfo>> files = native_.list(folder_);
    if (!files) {
        return files.error();
    }
    std::vector<std::string> paths;
    for (const FileInfo& file : *files) {
        if (!file.is_directory && store::shard_named(file.name)) {
            paths.push_back(store::join(folder_, file.name));
        }
    }
    return paths;
}

bool BakeStorage::holds_a_shard() {
    const Result<std::vector<std::string>> shards = shard_paths();
    return shards && !shards->empty();
}

Result<> BakeStorage::flush_shards() {
    if (!has_put_off_a_flush_ && !exists(reminder_)) {
        return {};
    }
    const Result<std::vector<std::string>> shards = shard_paths();
    Result<> flushed = shards ? platform::flush_files(*shards) : shards.error();
    if (flushed) {
        (void)native_.remove(reminder_);
        platform::flush_folder(folder_);
    }
    return flushed;
}

} // namespace pso::tool
