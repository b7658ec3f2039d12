#include <psocache/disk_cache.hpp>

#include "store/blob_files.hpp"

#include <algorithm>
#include <mutex>

namespace pso {

struct DiskCache::State {
    State(const Identity& identity, const std::string& directory, const DiskOptions& options, LogSink sink)
        : log(std::move(sink)),
          folder{store::storage_of(options), log, directory, store::folder_name(identity)},
          files(std::make_unique<store::BlobFiles>(folder, folder.files(), identity, options)) {}

    Result<> write(ByteView blob) const {
        const auto replaces = [&](const store::ShardFile& file) {
            return file.checksum == refused || (blob.size() >= file.blob.size() && as_text(blob) != as_text(file.blob));
        };
        // A blob never drops what patches have made stale, so one that has long had no room to grow starts again.
        const auto give_up = [&] {
            if (store::Budget& budget = files->budget(); budget.is_old(store::engine_shard)) {
                budget.evict(store::engine_shard);
            }
            return false;
        };
        const Result<std::uint64_t> written =
            files->write({store::engine_shard, {}, blob, replaces, give_up},
                         std::chrono::steady_clock::now() + store::shard_lock_patience);
        return written ? Result<>() : written.error();
    }

    Log log;
    store::Folder folder;
    std::unique_ptr<store::BlobFiles> files;

    std::mutex mutex;
    bool uncached = false;
    std::uint64_t refused = 0; ///< The checksum of our file, if the driver would not take it.
};

DiskCache::DiskCache(const Identity& identity, const std::string& directory, const DiskOptions& options, LogSink log)
    : state_(std::make_unique<State>(identity, directory, options, std::move(log))) {}

DiskCache::~DiskCache() = default;

Start DiskCache::load(const std::function<bool(std::span<const std::byte>)>& create) {
    const std::lock_guard lock(state_->mutex);
    store::CrashGuard& guard = state_->files->guard();
    if (!guard.allows_caches()) {
        return Start::uncached;
    }
    bool created = false;
    for (const store::StoredBlob& stored : state_->files->read(store::engine_shard)) {
        guard.open_blob(stored.id, store::Purpose::by_draw, [&] { created = create(stored.blob); });
        if (created) {
            guard.blob_proven(store::engine_shard);
            break;
        }
        state_->folder.rejections.add({stored.path, Refusal::driver_refused, "the driver refused it"});
        if (!stored.id.shipped) {
            state_->refused = stored.id.checksum;
        }
    }
    const bool warm = created;
    if (!warm) {
        guard.open_empty(store::engine_shard, store::Purpose::by_draw, [&] { created = create({}); });
    }
    (void)guard.save();
    state_->uncached = !created;
    if (!created) {
        return Start::uncached;
    }
    return warm ? Start::warm : Start::cold;
}

Result<> DiskCache::save(const std::function<std::vector<std::byte>()>& serialize) {
    const std::lock_guard lock(state_->mutex);
    store::CrashGuard& guard = state_->files->guard();
    if (!state_->folder.is_kept() || !guard.allows_caches() || state_->uncached) {
        return {};
    }
    Bytes blob;
    guard.serialize(store::engine_shard, [&] { blob = serialize(); });

    store::Budget& budget = state_->files->budget();
    budget.forget_count();
    const Result<> written = blob.empty() ? Result<>() : state_->write(blob);
    budget.enforce({});
    return written ? guard.save() : written;
}

std::vector<RejectedFile> DiskCache::rejected() const {
    return state_->folder.rejections.all();
}

} // namespace pso
