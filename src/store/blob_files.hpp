#pragma once

#include "base/function_ref.hpp"
#include "store/budget.hpp"
#include "store/crash_guard.hpp"
#include "store/shard_file.hpp"

#include <psocache/options.hpp>

#include <string>
#include <vector>

namespace pso::store {

/// A shard file that has passed every check, and that no crash has been blamed on.
struct StoredBlob {
    std::string path{};
    BlobId id{};
    std::vector<Entry> entries{};
    Bytes blob{};
};

/// What a driver has exported, and how it stands to the file that it would replace.
struct Export {
    ShardId shard{};
    std::span<const Entry> entries{};
    ByteView blob{};
    /// Asked, under the file's lock, about a usable file that is there now: perhaps another process's.
    FunctionRef<bool(const ShardFile&)> replaces;
    /// Asked when the budget has no room: deletes something and answers true, or gives up.
    FunctionRef<bool()> make_room;
};

/// Reads and writes one identity's shard files, for the Store and for the DiskCache.
class BlobFiles {
public:
    BlobFiles(Folder& folder, std::span<const FileInfo> files, Identity identity, const DiskOptions& options);

    /// The writable directory's, then the shipped ones. Refusals are reported. Any thread may call it.
    [[nodiscard]] std::vector<StoredBlob> read(ShardId shard);

    /// The new file's checksum, or 0 if it was right not to write. One thread at a time, after `Budget::survey`.
    [[nodiscard]] Result<std::uint64_t> write(const Export& exported, FileLock::Deadline deadline);

    [[nodiscard]] CrashGuard& guard() { return guard_; }
    [[nodiscard]] Budget& budget() { return budget_; }

private:
    [[nodiscard]] ShardFile parse(ByteView file, ShardId shard) const;
    [[nodiscard]] std::optional<StoredBlob> read_one(const std::string& directory, ShardId shard, bool shipped);
    [[nodiscard]] Result<bool> may_replace(const Export& exported) const;
    [[nodiscard]] bool fits(const Export& exported, std::uint64_t size);

    CrashGuard guard_;
    Folder& folder_;
    Identity identity_;
    std::vector<std::string> shipped_;
    Budget budget_;
    bool warned_of_budget_ = false;
};

/// How long one save waits, in all, for other processes that are writing the same shards.
inline constexpr std::chrono::milliseconds shard_lock_patience{3'000};
/// The same when the game is ending. What the other process writes is likely to be as good.
inline constexpr std::chrono::milliseconds exit_lock_patience{200};

} // namespace pso::store
