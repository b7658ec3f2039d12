#include "store/inventory.hpp"

#include "base/function_ref.hpp"
#include "store/shard_file.hpp"

#include <algorithm>

namespace pso::store {
namespace {

ShardSummary summarize(Storage& storage, std::string_view path, FunctionRef<ShardFile(ByteView)> parse) {
    const Result<Bytes> bytes = storage.read(path, shard_format.max_size);
    if (!bytes) {
        return {.path = std::string(path), .refusal = refusal_for(bytes.error()), .message = bytes.error().message};
    }
    const ShardFile file = parse(*bytes);
    const std::size_t live = live_count(file.entries);
    return {.path = std::string(path),
            .size = bytes->size(),
            .checksum = ContentHash::of(*bytes),
            .refusal = file.refusal,
            .message = file.message,
            .identity = file.identity,
            .shard = file.shard,
            .live = live,
            .stale = file.entries.size() - live,
            .blob_size = file.blob.size()};
}

Result<std::vector<FileInfo>> list_by_name(Storage& storage, std::string_view directory) {
    Result<std::vector<FileInfo>> files = storage.list(directory);
    if (files) {
        std::sort(files->begin(), files->end(), [](const FileInfo& a, const FileInfo& b) { return a.name < b.name; });
    }
    return files;
}

Result<FolderSummary> summarize_folder(Storage& storage, std::string_view directory, const std::string& name) {
    const Result<std::vector<FileInfo>> files = list_by_name(storage, join(directory, name));
    if (!files) {
        return files.error();
    }
    FolderSummary folder{.name = name};
    for (const FileInfo& file : *files) {
        const std::optional<ShardId> id = shard_named(file.name);
        if (!id) {
            continue;
        }
        const std::string relative = join(name, file.name);
        ShardSummary shard = summarize(storage, join(directory, relative),
                                       [&](ByteView bytes) { return parse_shard(bytes, name, *id); });
        shard.path = relative;
        shard.size = file.size;
        if (!shard.refusal) {
            folder.identity = shard.identity;
        }
        folder.shards.push_back(std::move(shard));
    }
    return folder;
}

} // namespace

Result<std::vector<FolderSummary>> summarize_directory(std::string_view directory, Storage& storage) {
    const Result<std::vector<FileInfo>> entries = list_by_name(storage, directory);
    if (!entries) {
        return entries.error();
    }
    std::vector<FolderSummary> folders;
    for (const FileInfo& entry : *entries) {
        if (!entry.is_directory || !is_folder_name(entry.name)) {
            continue;
        }
        Result<FolderSummary> folder = summarize_folder(storage, directory, entry.name);
        if (!folder) {
            return folder.error();
        }
        if (!folder->shards.empty()) {
            folders.push_back(*std::move(folder));
        }
    }
    return folders;
}

ShardSummary summarize_shard(std::string_view path, Storage& storage) {
    return summarize(storage, path, [](ByteView bytes) { return parse_shard(bytes); });
}

} // namespace pso::store
