#pragma once

#include "base/function_ref.hpp"
#include "store/judge.hpp"
#include "store/numbered_file.hpp"

#include <atomic>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

namespace pso::store {

/// Keeps a launch away from what killed earlier ones, and leaves the trace that later ones need. Every call into the
/// driver goes through it. Any thread may call any function but `save`, which is for one at a time.
class CrashGuard {
public:
    /// Judges and removes the journals of dead processes, deletes the blobs that they blame, and starts its own.
    CrashGuard(Folder& folder, std::span<const FileInfo> files, bool supervised);
    ~CrashGuard();

    /// False if nothing at all is held against anything, as on most launches.
    [[nodiscard]] bool has_marks() const { return !record_.marks().empty(); }
    /// The shards whose blobs this launch has convicted. Their empty caches may crash as well.
    [[nodiscard]] std::span<const ShardId> shards_to_probe() const { return shards_to_probe_; }
    [[nodiscard]] bool allows_precaching() const { return supervised_ || !bars(Accused(Accused::Kind::precaching)); }
    [[nodiscard]] bool allows_caches() const { return !bars(Accused(Accused::Kind::empty_cache)); }
    /// A shard in whose load processes have died is left to a drawing thread.
    [[nodiscard]] bool allows_load(ShardId shard, Purpose purpose) const;
    [[nodiscard]] bool allows(const BlobId& blob) const;
    [[nodiscard]] bool was_ignored(const BlobId& blob) const {
        return bars(Accused::blob(blob, Accused::Kind::ignored_blob));
    }

    // These take the note that `create` would be given.
    [[nodiscard]] Standing standing(const Note& note) const;
    [[nodiscard]] std::optional<Accused> ban_on(const Note& note) const;
    /// Whether the item is to be compiled without its shard's cache, so that a death cannot be the blob's doing.
    [[nodiscard]] bool must_go_uncached(const Note& note) const;

    void open_blob(const BlobId& blob, Purpose purpose, FunctionRef<void()> call);
    void open_empty(ShardId shard, Purpose purpose, FunctionRef<void()> call);
    /// Does not make the call where it has crashed before.
    void serialize(ShardId shard, FunctionRef<void()> call);
    /// A call that is made for an item and clears nothing.
    void prepare(Note note, FunctionRef<void()> call);
    void create(Note note, FunctionRef<void()> call);
    /// The call that `thread` is in has not returned in time.
    void note_stuck(platform::ThreadNumber thread) const { journal_.seal_fate(thread, Fate::stuck); }
    /// The driver has loaded the shard's blob and used it.
    void blob_proven(ShardId shard);
    /// The driver has ignored a blob that cannot be replaced, so later launches are to pass it over.
    void blob_ignored(const BlobId& blob);

    /// Whether something has been cleared since this was last called, which is worth saving.
    [[nodiscard]] bool take_news() { return has_marks() && news_.exchange(false, std::memory_order_relaxed); }
    /// Writes the record if it has changed.
    [[nodiscard]] Result<> save();

private:
    [[nodiscard]] bool bars(const Accused& accused) const { return record_.bars(accused, launched_); }
    [[nodiscard]] bool is_acquitted(const Accused& accused) const;
    /// What is held against it now.
    [[nodiscard]] std::uint32_t weight(const Accused& accused) const;
    [[nodiscard]] std::uint32_t heaviest_shader(const Note& note) const;
    [[nodiscard]] Purpose stated(Purpose purpose) const { return supervised_ ? Purpose::by_draw : purpose; }
    bool acquit(const Accused& accused);
    /// For what one success does not clear: it counts only if the launch lives to save.
    bool acquit_at_save(const Accused& accused);
    void recover(std::span<const FileInfo> files);
    void discard(const BlobId& blob);
    void discard_all(std::span<const FileInfo> files);

    Folder& folder_;
    const bool supervised_;
    /// Bars are as they stood at this time for the whole launch.
    const std::int64_t launched_;
    NumberedFile file_;
    /// Unchanged once constructed, so that it is read without a lock.
    CrashRecord record_;
    CrashRecord saved_;
    /// The journals that were judged. They stay, for the next launch to judge, until the verdict has been written.
    std::vector<FileLock> evidence_;
    std::vector<ShardId> shards_to_probe_;

    // Whether one of each has gone well. They only colour notes, and order nothing.
    std::atomic<bool> blob_proven_{false};
    std::array<std::atomic<bool>, 5> shortcut_proven_{};
    std::atomic<bool> serialize_proven_{false};
    std::atomic<bool> empty_proven_{false};
    std::atomic<bool> news_{false}; ///< It only prompts a save, which takes the mutex.

    mutable std::mutex mutex_;
    std::set<Digest> acquitted_;
    std::vector<BlobId> ignored_;
    Journal journal_;
};

} // namespace pso::store
