#pragma once

#include "store/absences.hpp"
#include "store/blob_files.hpp"
#include "store/canary.hpp"
#include "store/listing.hpp"
#include "store/store.hpp"

#include <memory>
#include <mutex>

namespace pso::store {

[[nodiscard]] Purpose purpose_of(const Errand& errand);
/// The note for a creation that uses no blob.
[[nodiscard]] Note note_of(const Item& item, const Errand& errand);

/// One driver cache object and its file: loaded at first need, saved when it has changed. Any thread may call any
/// function, but those that save are for one at a time. Its lock is never held across a call to the driver or storage.
class Shard {
    struct Loaded;

public:
    /// Keeps the driver cache alive for one creation.
    class Use {
    public:
        Use(Shard& shard, const Item& item, Errand& errand);
        ~Use();
        Use(const Use&) = delete;
        Use& operator=(const Use&) = delete;

        struct News {
            bool changed = false;
            Finding canary = Finding::unknown; ///< What this creation has just found.
        };

        [[nodiscard]] DriverCache* cache() const;
        [[nodiscard]] Listed listed() const { return found_.listed; }
        [[nodiscard]] const Note& note() const { return note_; }
        [[nodiscard]] News finish(const Result<Created>& created, bool driver_reports_hits);

    private:
        Shard& shard_;
        Entry entry_;
        bool may_vary_;
        Note note_;
        Loaded* loaded_ = nullptr; ///< Null: going without.
        Listing::Found found_;
    };

    Shard(ShardId id, Backend& backend, Folder& folder, BlobFiles& files, const Absences& absences);
    ~Shard();

    void preload(Errand& errand);
    [[nodiscard]] Listed look_up(const Entry& entry, Errand& errand);
    /// The note that a creation of the item would leave now.
    [[nodiscard]] Note foresee(const Item& item, Errand& errand);
    /// For a driver that reports hits: if the canary missed, reports the blob and rebuilds the shard. True if so.
    bool condemn_if_ignored();

    /// True if a file was written. `make_room` is that of `Export`.
    [[nodiscard]] Result<bool> save(FileLock::Deadline deadline, FunctionRef<bool()> make_room);
    /// Frees the driver cache as soon as nothing uses it and it is saved; at once, unsaved, with `unsaved_too`.
    /// False if that has to wait for a save.
    bool unload(bool unsaved_too);

    /// How the blob's bytes divide, roughly, as of the last load or save.
    struct Weight {
        std::uint64_t useful = 0;
        std::uint64_t waste = 0;
    };
    [[nodiscard]] Weight weight();
    /// Its file was deleted for its waste, which a save of the same driver cache would only bring back.
    void withdraw();

private:
    /// Null if the errand may not wait for it or load it, or if no entry is `wanted` and the choice of blob needs one.
    [[nodiscard]] Loaded* await_load(std::unique_lock<std::mutex>& lock, const Entry* wanted, Errand& errand);
    [[nodiscard]] std::unique_ptr<Loaded> load(const Entry* wanted, Purpose purpose);
    [[nodiscard]] bool open(StoredBlob& stored, Loaded& loaded, Purpose purpose);
    [[nodiscard]] Result<bool> write(Loaded& loaded, FileLock::Deadline deadline, FunctionRef<bool()> make_room);
    /// How many of the sorted entries are worth keeping: one for each PSO that has not been forgotten.
    [[nodiscard]] std::size_t useful_count(std::span<const Entry> entries) const;
    [[nodiscard]] bool is_due_for_rebuild(std::span<const Entry> entries, bool patched) const;
    void rank(std::vector<StoredBlob>& blobs, const Entry& wanted) const;
    void weigh(std::uint64_t blob_size, std::size_t useful_entries, std::size_t entries);
    /// Unlocks, then frees the driver cache if that is due.
    void unlock_and_free(std::unique_lock<std::mutex>& lock);

    const ShardId id_;
    Backend& backend_;
    Folder& folder_;
    BlobFiles& files_;
    const Absences& absences_;

    std::mutex mutex_;
    std::unique_ptr<Loaded> loaded_;
    Weight weight_;
    Flight* loading_ = nullptr;
};

} // namespace pso::store
