// A flush for each shard, and one for its name, would be a tenth of a small bake.
#pragma once

#include <psocache/storage.hpp>

#include <atomic>

namespace pso::tool {

/// The system's files, except that a shard which replaces none is not flushed until `flush_shards`. A power cut before
/// then can tear only a file that did not exist, and its checksum gives that away.
class BakeStorage final : public Storage {
public:
    /// `folder` is the identity's.
    explicit BakeStorage(std::string folder);

    /// Returns once all shards are on the medium, including those of an earlier bake that did not finish.
    [[nodiscard]] Result<> flush_shards();
    [[nodiscard]] bool holds_a_shard();

    Result<> write_new(std::string_view path, std::span<const std::byte> bytes) override;
    Result<> rename(std::string_view from, std::string_view to) override;

    Result<std::vector<std::byte>> read(std::string_view path, std::uint64_t limit) override {
        return native_.read(path, limit);
    }
    Result<> remove(std::string_view path) override { return native_.remove(path); }
    Result<> create_directories(std::string_view path) override { return native_.create_directories(path); }
    Result<std::vector<FileInfo>> list(std::string_view directory) override { return native_.list(directory); }
    Result<std::unique_ptr<LockedFile>> try_lock(std::string_view path, std::size_t size) override {
        return native_.try_lock(path, size);
    }

private:
    [[nodiscard]] bool exists(std::string_view path);
    [[nodiscard]] Result<std::vector<std::string>> shard_paths();

    Storage& native_ = native_storage();
    const std::string folder_;
    /// An empty file that is there while some shard may be unflushed. Without it a warm bake would have to flush too.
    const std::string reminder_;
    /// Another bake into the same folder may remove the reminder.
    std::atomic<bool> has_put_off_a_flush_{false};
};

} // namespace pso::tool
