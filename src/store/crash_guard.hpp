#pragma once

#include "base/function_ref.hpp"
#include "store/crash_record.hpp"
#include "store/journal.hpp"
#include "store/numbered_file.hpp"

#include <atomic>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace pso::store {

/// Keeps a launch away from what killed earlier ones, and leaves the trace that later ones need. Every call into the
/// driver goes through it. Any thread may call any function but `save`, which is for one at a time.
class CrashGuard {
public:
    /// Judges and removes the journals of dead processes, deletes the blobs that they blame, and starts its own.
    CrashGuard(Folder& folder, std::span<const FileInfo> files);
    ~CrashGuard();

    [[nodiscard]] bool should_probe_empty_cache() const { return probe_empty_cache_; }

    [[nodiscard]] bool suspects(Digest content) const;
    [[nodiscard]] bool bans(Digest content) const { return bars(Accused::item(content)); }
    [[nodiscard]] bool allows_caches() const { return !bars(Accused(Accused::Kind::empty_cache)); }
    [[nodiscard]] bool allows_overlap() const { return allows_overlap_; }
    [[nodiscard]] bool allows(const BlobId& blob) const;
    [[nodiscard]] bool was_ignored(const BlobId& blob) const {
        return bars(Accused::blob(blob, Accused::Kind::ignored_blob));
    }

    void open_blob(const BlobId& blob, FunctionRef<void()> call);
    void open_empty(FunctionRef<void()> call);
    /// Does not make the call where it has crashed before.
    void serialize(ShardId shard, FunctionRef<void()> call);
    /// `note` gives the blob, the subject, and whether it is listed, alone and the blob's first use.
    /// True if that clears a suspect, which is worth saving.
    bool create(Note note, FunctionRef<void()> call);
    /// The driver has loaded the shard's blob and used it.
    void blob_proven(ShardId shard);
    /// The driver has ignored a blob that cannot be replaced, so later launches are to pass it over.
    void blob_ignored(const BlobId& blob);

    /// Writes the record if it has changed.
    [[nodiscard]] Result<> save();

private:
    [[nodiscard]] bool bars(const Accused& accused) const { return record_.bars(accused, launched_); }
    bool acquit(const Accused& accused);
    /// For what one success does not clear: it counts only if the launch lives to save.
    void acquit_at_save(const Accused& accused);
    void recover(std::span<const FileInfo> files);
    void discard(const BlobId& blob);
    void discard_all(std::span<const FileInfo> files);

    Folder& folder_;
    /// Bars are as they stood at this time for the whole launch.
    const std::int64_t launched_;
    NumberedFile file_;
    /// Unchanged once constructed, so that it is read without a lock.
    CrashRecord record_;
    CrashRecord saved_;
    /// The journals that were judged. They stay, for the next launch to judge, until the verdict has been written.
    std::vector<FileLock> evidence_;
    bool follows_crash_ = false; ///< The previous process died inside the driver.
    bool probe_empty_cache_ = false;
    bool allows_overlap_ = true;

    // Whether one of each has gone well. They only colour notes, and order nothing.
    std::atomic<bool> blob_proven_{false};
    std::atomic<bool> serialize_proven_{false};
    std::atomic<bool> empty_proven_{false};

    mutable std::mutex mutex_;
    std::set<Digest> acquitted_;
    std::vector<BlobId> ignored_;
    Journal journal_;
};

} // namespace pso::store
