#include "store/blob_files.hpp"

#include "base/replace_file.hpp"
#include "store/shipped.hpp"

namespace pso::store {

BlobFiles::BlobFiles(Folder& folder, std::span<const FileInfo> files, Identity identity, const DiskOptions& options)
    : guard_(folder, files, options.supervised),
      folder_(folder),
      identity_(std::move(identity)),
      shipped_(options.shipped),
      budget_(folder, options.budget) {
    check_shipped(folder, shipped_, identity_);
}

ShardFile BlobFiles::parse(ByteView file, ShardId shard) const {
    ShardFile parsed = parse_shard(file, folder_.name, shard);
    if (!parsed.refusal && parsed.identity != identity_) {
        return {.refusal = Refusal::other_identity, .message = "the shard was written for another device or driver"};
    }
    return parsed;
}

std::optional<StoredBlob> BlobFiles::read_one(const std::string& directory, ShardId shard, bool shipped) {
    if (directory.empty()) {
        return std::nullopt;
    }
    const std::string path = join(join(directory, folder_.name), shard_name(shard));
    const auto refuse = [&](Refusal reason, std::string message) {
        folder_.rejections.add({path, reason, std::move(message)});
        return std::nullopt;
    };

    Result<Bytes> bytes = folder_.storage.read(path, shard_format.max_size);
    if (!bytes) {
        const Error& error = bytes.error();
        return error.code == Errc::not_found ? std::nullopt : refuse(refusal_for(error), error.message);
    }
    ShardFile file = parse(*bytes, shard);
    if (file.refusal) {
        return refuse(*file.refusal, file.message);
    }
    const BlobId id{.shard = shard, .shipped = shipped, .checksum = file.checksum};
    if (!guard_.allows(id)) {
        return refuse(Refusal::driver_crashed, "an earlier process died while the driver loaded it");
    }
    if (guard_.was_ignored(id)) {
        return refuse(Refusal::driver_ignored, "in an earlier launch the driver took it, then compiled what it lists");
    }
    if (file.blob.empty()) {
        return std::nullopt;
    }
    // In place: the file's buffer becomes the blob's.
    bytes->erase(bytes->begin(), bytes->end() - static_cast<std::ptrdiff_t>(file.blob.size()));
    return StoredBlob{.path = path, .id = id, .entries = std::move(file.entries), .blob = *std::move(bytes)};
}

std::vector<StoredBlob> BlobFiles::read(ShardId shard) {
    std::vector<StoredBlob> found;
    for (std::size_t i = 0; i <= shipped_.size(); ++i) {
        if (std::optional<StoredBlob> one = read_one(i == 0 ? folder_.directory : shipped_[i - 1], shard, i != 0)) {
            found.push_back(*std::move(one));
        }
    }
    return found;
}

Result<bool> BlobFiles::may_replace(const Export& exported) const {
    const Result<Bytes> bytes = folder_.storage.read(folder_.path(shard_name(exported.shard)), shard_format.max_size);
    if (!bytes) {
        // A file that cannot be opened may be a good one that someone else has open.
        const Errc code = bytes.error().code;
        return code == Errc::not_found || code == Errc::too_large ? Result<bool>(true) : bytes.error();
    }
    const ShardFile file = parse(*bytes, exported.shard);
    return file.refusal ? file.refusal != Refusal::newer_format : exported.replaces(file);
}

bool BlobFiles::fits(const Export& exported, std::uint64_t size) {
    bool fitting = size <= shard_format.max_size && exported.entries.size() <= max_shard_entries;
    while (fitting && !budget_.admit(exported.shard, size)) {
        fitting = exported.make_room();
    }
    if (!fitting && !std::exchange(warned_of_budget_, true)) {
        folder_.log.warn("{} has reached its budget of {} bytes, so some pipelines are not saved", folder_.directory,
                         budget_.limit());
    }
    return fitting;
}

Result<std::uint64_t> BlobFiles::write(const Export& exported, FileLock::Deadline deadline) {
    constexpr std::uint64_t not_written = 0;
    const std::string name = shard_name(exported.shard);
    const Result<FileLock> lock = folder_.lock_for_writing(name, deadline);
    const Result<bool> allowed = lock ? may_replace(exported) : lock.error();
    if (!allowed) {
        return allowed.error();
    }
    if (!*allowed) {
        return not_written;
    }
    const Bytes file = encode_shard(identity_, exported.shard, exported.entries, exported.blob);
    if (!fits(exported, file.size())) {
        return not_written;
    }
    if (const Result<> replaced = replace_file(folder_.storage, folder_.path(name), file); !replaced) {
        return replaced.error();
    }
    budget_.record_written(exported.shard, file.size());
    return shard_checksum(file, exported.blob.size());
}

} // namespace pso::store
