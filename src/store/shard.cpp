#include "store/shard.hpp"

#include <algorithm>
#include <tuple>

namespace pso::store {

Purpose purpose_of(const Errand& errand) {
    if (errand.draws()) {
        return Purpose::by_draw;
    }
    return errand.urgent() ? Purpose::for_draw : Purpose::ahead;
}

Note note_of(const Item& item, const Errand& errand) {
    return {
        .subject = item.content, .purpose = purpose_of(errand), .shortcut = item.shortcut, .ancestry = item.ancestry};
}

struct Shard::Loaded {
    /// Adds the blob's part in a creation to its note.
    void annotate(Note& note, Listed listed) const {
        note.blob = blob;
        note.first_use = blob.checksum != 0 && !proven;
        note.listed = listed == Listed::yes;
    }

    // Unchanged once loaded.
    std::unique_ptr<DriverCache> cache;
    BlobId blob;
    std::string blob_path;

    // Guarded by the shard's lock.
    Listing listing;
    Canary canary;
    /// The checksum of a file of ours that any export may replace, however poor.
    std::uint64_t condemned = 0;
    std::uint32_t users = 0;
    bool proven = false; ///< A creation has returned.
    bool ignored = false;
    bool dirty = false;
    bool withdrawn = false;
    bool unload_wanted = false;

    // For the thread that saves: the blob that the driver last took or gave.
    std::uint64_t base_checksum = 0;
    std::size_t base_size = 0;
};

Shard::Shard(ShardId id, Backend& backend, Folder& folder, BlobFiles& files, const Absences& absences)
    : id_(id), backend_(backend), folder_(folder), files_(files), absences_(absences) {}

Shard::~Shard() = default;

std::size_t Shard::useful_count(std::span<const Entry> entries) const {
    std::size_t useful = 0;
    for (std::size_t i = 0; i < entries.size(); ++i) {
        useful += (i == 0 || entries[i].pso != entries[i - 1].pso) && !absences_.is_forgotten(entries[i].pso) ? 1 : 0;
    }
    return useful;
}

/// A blob cannot drop entries, and starting afresh means compiling the live ones again. That is done where a patch is
/// being compiled anyway, so that a launch with nothing new stays warm, unless the waste has grown out of all measure.
bool Shard::is_due_for_rebuild(std::span<const Entry> entries, bool patched) const {
    const std::size_t useful = useful_count(entries);
    const std::size_t waste = entries.size() - useful;
    return patched ? waste >= std::max<std::size_t>(useful, 8) : waste >= std::max<std::size_t>(4 * useful, 32);
}

/// Puts the best first: not from before the patch that another one has, then the richest, then the writable one.
void Shard::rank(std::vector<StoredBlob>& blobs, const Entry& wanted) const {
    const auto says = [&](const StoredBlob& blob, Listed listed) { return listed_in(blob.entries, wanted) == listed; };
    const bool patched = std::any_of(blobs.begin(), blobs.end(), [&](auto& blob) { return says(blob, Listed::yes); });
    const auto merit = [&](const StoredBlob& blob) {
        return std::tuple(!(patched && says(blob, Listed::stale)), useful_count(blob.entries), !blob.id.shipped);
    };
    std::sort(blobs.begin(), blobs.end(), [&](const auto& a, const auto& b) { return merit(a) > merit(b); });
}

bool Shard::open(StoredBlob& stored, Loaded& loaded, Purpose purpose) {
    const std::size_t size = stored.blob.size();
    Result<std::unique_ptr<DriverCache>> cache = Error{};
    files_.guard().open_blob(stored.id, purpose, [&] { cache = backend_.open_cache(std::move(stored.blob)); });
    if (cache) {
        loaded.cache = *std::move(cache);
        loaded.blob = stored.id;
        loaded.blob_path = stored.path;
        loaded.base_checksum = stored.id.checksum;
        loaded.base_size = size;
        if (!stored.id.shipped) {
            weigh(size, useful_count(stored.entries), stored.entries.size());
        }
        loaded.listing = Listing(std::move(stored.entries));
        return true;
    }
    // A device without caches, as under a capture tool, says nothing about the file; nor does one in trouble.
    const Errc code = cache.error().code;
    if (code != Errc::unsupported) {
        folder_.rejections.add({stored.path, Refusal::driver_refused, cache.error().message});
    }
    if (!stored.id.shipped && code != Errc::unsupported && code != Errc::out_of_memory && code != Errc::device_lost) {
        loaded.condemned = stored.id.checksum;
    }
    return false;
}

std::unique_ptr<Shard::Loaded> Shard::load(const Entry* wanted, Purpose purpose) {
    auto loaded = std::make_unique<Loaded>();
    if (!files_.guard().allows_caches()) {
        return loaded;
    }
    std::vector<StoredBlob> blobs = files_.read(id_);
    if (wanted == nullptr && (blobs.size() > 1 || (!blobs.empty() && is_due_for_rebuild(blobs[0].entries, true)))) {
        return nullptr;
    }
    const Entry entry = wanted != nullptr ? *wanted : Entry{};
    rank(blobs, entry);
    for (StoredBlob& stored : blobs) {
        const bool is_own = !stored.id.shipped;
        const bool patched = listed_in(stored.entries, entry) == Listed::stale;
        if (loaded->cache) {
            if (is_own && patched) {
                loaded->condemned = stored.id.checksum;
            }
        } else if (is_own && is_due_for_rebuild(stored.entries, patched)) {
            folder_.log.info("rebuilding {}: most of it is stale", stored.path);
            loaded->condemned = stored.id.checksum;
            loaded->listing = Listing(std::move(stored.entries));
            loaded->listing.forget_blob();
        } else {
            (void)open(stored, *loaded, purpose);
        }
    }
    if (!loaded->cache) {
        files_.guard().open_empty(id_, purpose, [&] {
            if (Result<std::unique_ptr<DriverCache>> empty = backend_.open_cache({})) {
                loaded->cache = *std::move(empty);
            } else if (empty.error().code != Errc::unsupported) {
                folder_.rejections.add({folder_.path(shard_name(id_)), Refusal::driver_refused,
                                        "the driver refused even an empty cache: " + empty.error().message});
            }
        });
    }
    return loaded;
}

Shard::Loaded* Shard::await_load(std::unique_lock<std::mutex>& lock, const Entry* wanted, Errand& errand) {
    while (loading_ != nullptr) {
        if (errand.wait(*loading_, lock) != Waited::landed) {
            return nullptr;
        }
    }
    if (!loaded_ && files_.guard().allows_load(id_, purpose_of(errand))) {
        Flight flight(errand);
        loading_ = &flight;
        lock.unlock();
        std::unique_ptr<Loaded> loaded = load(wanted, purpose_of(errand));
        lock.lock();
        loaded_ = std::move(loaded);
        loading_ = nullptr;
        flight.land();
    }
    return loaded_.get();
}

void Shard::preload(Errand& errand) {
    std::unique_lock lock(mutex_);
    (void)await_load(lock, nullptr, errand);
}

Listed Shard::look_up(const Entry& entry, Errand& errand) {
    std::unique_lock lock(mutex_);
    const Loaded* const loaded = await_load(lock, &entry, errand);
    return loaded != nullptr ? loaded->listing.find(entry).listed : Listed::no;
}

Note Shard::foresee(const Item& item, Errand& errand) {
    const Entry entry{item.pso, item.content};
    std::unique_lock lock(mutex_);
    const Loaded* const loaded = await_load(lock, &entry, errand);
    Note note = note_of(item, errand);
    if (loaded != nullptr) {
        loaded->annotate(note, loaded->listing.find(entry).listed);
    }
    return note;
}

Shard::Use::Use(Shard& shard, const Item& item, Errand& errand)
    : shard_(shard), entry_{item.pso, item.content}, may_vary_(item.may_vary) {
    std::unique_lock lock(shard.mutex_);
    loaded_ = shard.await_load(lock, &entry_, errand);
    note_ = note_of(item, errand);
    if (loaded_ == nullptr) {
        return;
    }
    found_ = loaded_->listing.find(entry_);
    loaded_->annotate(note_, found_.listed);
    if (shard.files_.guard().must_go_uncached(note_)) {
        note_ = note_of(item, errand);
        loaded_ = nullptr;
        return;
    }
    ++loaded_->users;
    loaded_->canary.start();
}

Shard::Use::~Use() {
    if (loaded_ != nullptr) {
        std::unique_lock lock(shard_.mutex_);
        --loaded_->users;
        shard_.unlock_and_free(lock);
    }
}

DriverCache* Shard::Use::cache() const {
    return loaded_ != nullptr ? loaded_->cache.get() : nullptr;
}

Shard::Use::News Shard::Use::finish(const Result<Created>& created, bool driver_reports_hits) {
    if (cache() == nullptr) {
        return {};
    }
    if (note_.first_use) {
        shard_.files_.guard().blob_proven(shard_.id_);
    }
    const Hit hit = created ? created->hit : Hit::unknown;
    const std::lock_guard lock(shard_.mutex_);
    loaded_->proven = true;
    const Finding before = loaded_->canary.finding();
    loaded_->canary.finish(found_.expects_hit, hit);

    News news{.canary = before == Finding::unknown ? loaded_->canary.finding() : Finding::unknown};
    if (created && shard_.folder_.is_kept()) {
        // A blob may lack an entry that it lists, as after an incomplete export. The cache has it now.
        const bool was_lost = found_.expects_hit && hit == Hit::no && driver_reports_hits;
        news.changed = loaded_->listing.add(entry_) || was_lost || (may_vary_ && hit != Hit::yes);
        loaded_->dirty = loaded_->dirty || news.changed;
    }
    return news;
}

bool Shard::condemn_if_ignored() {
    std::unique_lock lock(mutex_);
    if (!loaded_ || loaded_->canary.finding() != Finding::no || std::exchange(loaded_->ignored, true)) {
        return false;
    }
    loaded_->listing.forget_blob();
    loaded_->dirty = folder_.is_kept();
    if (loaded_->blob.shipped) {
        files_.guard().blob_ignored(loaded_->blob);
    } else {
        loaded_->condemned = loaded_->blob.checksum;
    }
    const RejectedFile file{loaded_->blob_path, Refusal::driver_ignored,
                            "the driver took it, then compiled what it lists"};
    lock.unlock();
    folder_.rejections.add(file);
    return true;
}

Result<bool> Shard::write(Loaded& loaded, FileLock::Deadline deadline, FunctionRef<bool()> make_room) {
    // The listing is taken before the export, so that it never claims more than the blob has.
    std::unique_lock lock(mutex_);
    const Listing listing = loaded.listing;
    const std::uint64_t condemned = loaded.condemned;
    lock.unlock();

    Result<Bytes> blob = Bytes();
    files_.guard().serialize(id_, [&] { blob = loaded.cache->serialize(); });
    if (!blob || blob->empty()) {
        return blob ? Result<bool>(false) : with_context("cannot export the driver's cache", blob.error());
    }
    // A cache only grows. An export that has shrunk cannot be trusted to hold what was loaded.
    const std::vector<Entry> entries = blob->size() < loaded.base_size ? listing.created() : listing.all();
    const std::size_t live = useful_count(entries);
    // PSOs that have left the game are never edited, so only their age gives them away.
    const std::size_t used = files_.budget().is_old(id_) ? useful_count(listing.created()) : live;
    weigh(blob->size(), 2 * used < live ? used : live, entries.size());

    const auto replaces = [&](const ShardFile& file) {
        if (file.checksum == condemned) {
            return true;
        }
        const bool adds = !std::includes(file.entries.begin(), file.entries.end(), entries.begin(), entries.end()) ||
                          (file.checksum == loaded.base_checksum && blob->size() > file.blob.size());
        return adds && live >= useful_count(file.entries);
    };
    const Result<std::uint64_t> written = files_.write({id_, entries, *blob, replaces, make_room}, deadline);
    if (!written) {
        return written.error();
    }
    if (*written != 0) {
        loaded.base_checksum = *written;
        loaded.base_size = blob->size();
    }
    return *written != 0;
}

Result<bool> Shard::save(FileLock::Deadline deadline, FunctionRef<bool()> make_room) {
    std::unique_lock lock(mutex_);
    if (!loaded_ || !loaded_->dirty) {
        return false;
    }
    Loaded& loaded = *loaded_;
    const bool withdrawn = loaded.withdrawn;
    loaded.dirty = false;
    ++loaded.users;
    lock.unlock();

    Result<bool> written = withdrawn ? Result<bool>(false) : write(loaded, deadline, make_room);

    lock.lock();
    loaded.dirty = loaded.dirty || !written;
    --loaded.users;
    unlock_and_free(lock);
    return written;
}

bool Shard::unload(bool unsaved_too) {
    std::unique_lock lock(mutex_);
    if (!loaded_) {
        return true;
    }
    loaded_->unload_wanted = true;
    loaded_->dirty = loaded_->dirty && !unsaved_too;
    const bool saved = !loaded_->dirty;
    unlock_and_free(lock);
    return saved;
}

void Shard::unlock_and_free(std::unique_lock<std::mutex>& lock) {
    const bool due = loaded_->unload_wanted && loaded_->users == 0 && !loaded_->dirty;
    const std::unique_ptr<Loaded> freed = due ? std::move(loaded_) : nullptr;
    lock.unlock();
}

void Shard::weigh(std::uint64_t blob_size, std::size_t useful_entries, std::size_t entries) {
    const std::uint64_t useful = entries == 0 ? blob_size : blob_size * useful_entries / entries;
    const std::lock_guard lock(mutex_);
    weight_ = {.useful = useful, .waste = blob_size - useful};
}

Shard::Weight Shard::weight() {
    const std::lock_guard lock(mutex_);
    return weight_;
}

void Shard::withdraw() {
    const std::lock_guard lock(mutex_);
    weight_ = {};
    if (loaded_) {
        loaded_->withdrawn = true;
    }
}

} // namespace pso::store
