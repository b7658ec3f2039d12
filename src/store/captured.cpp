#include "store/captured.hpp"

#include "base/clock.hpp"
#include "store/folder.hpp"
#include "store/shard_file.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace pso::store {
namespace {

using list::AssetId;
using list::AssetKey;
using list::AssetKind;

/// From this many unsaved bytes on, a save starts at once.
constexpr std::size_t save_soon_from = std::size_t{8} << 20;
/// From this many on, the disk has failed or cannot keep up.
constexpr std::size_t give_up_from = std::size_t{128} << 20;

/// When each asset that the rows name was last used. Nothing if a row cannot be read, and so may name anything.
std::optional<std::map<AssetKey, std::int64_t>> last_uses(const List& rows) {
    std::map<AssetKey, std::int64_t> uses;
    for (std::size_t row = 0; row < rows.size(); ++row) {
        const Result<PsoDesc> desc = rows.desc(row);
        if (!desc) {
            return std::nullopt;
        }
        for (const AssetKey key : list::assets_of(*desc)) {
            uses[key] = std::max(uses[key], rows.row(row).usage.last_launch);
        }
    }
    return uses;
}

} // namespace

Captured::Captured(std::string_view api, const Options& options)
    : api_(api),
      disk_(options.disk),
      kept_(options.record && !options.directory.empty()),
      launched_(seconds_since_1970()),
      log_(options.log) {
    if (options.directory.empty()) {
        return;
    }
    folder_.emplace(storage_of(disk_), join(options.directory, capture_folder_name(api)), rejections_);
    if (kept_) {
        folder_->enter();
    }
    for (const auto& [key, size] : folder_->survey()) {
        entries_[key].on_disk = size > envelope_size;
    }
}

AssetId Captured::add(AssetKind kind, const Asset& asset, std::string_view name) {
    PSOCACHE_ASSERT(!asset.bytes.empty() && "a capture cannot hold a native object");
    const AssetKey key{kind, name.empty() ? AssetId::of(asset.bytes) : AssetId::of(name)};
    const Asset hashed{.bytes = asset.bytes,
                       .content = asset.content ? asset.content : ContentHash::of(asset.bytes),
                       .interface_hash = asset.interface_hash};
    std::unique_lock lock(mutex_);
    Entry& entry = entries_[key];
    const std::optional<ContentHash> known = entry.added ? std::optional(entry.added->content) : entry.served;
    if (asset.owner != nullptr || known != hashed.content) {
        entry.lent = asset.owner;
        entry.lent_bytes = asset.bytes;
    }
    const bool was_lost = entry.added && entry.copy == nullptr && !entry.on_disk;
    const bool replaces = (known && known != hashed.content) || was_lost || entry.replacing > 0;
    if (entry.added && !replaces) {
        return key.id;
    }
    entry.name = name;
    entry.replacing += replaces ? 1 : 0;
    hold(lock, key, hashed);
    if (replaces) {
        if (listener_.replaced) {
            listener_.replaced(key);
        }
        lock.lock();
        --entry.replacing;
    }
    return key.id;
}

Result<> Captured::add_for_later(AssetKey key, ByteView bytes) {
    std::unique_lock lock(mutex_);
    if (unsaved_bytes_ >= give_up_from) {
        return make_error(Errc::busy, "{} MiB of shaders were already waiting to be saved", give_up_from >> 20);
    }
    hold(lock, key, {.bytes = bytes, .content = {key.id.high, key.id.low}});
    return {};
}

bool Captured::rely_on(AssetKey key) {
    const std::lock_guard lock(mutex_);
    Entry& entry = entries_[key];
    if (entry.on_disk) {
        entry.added = Asset{.content = {key.id.high, key.id.low}};
    }
    return entry.on_disk;
}

void Captured::hold(std::unique_lock<std::mutex>& lock, AssetKey key, const Asset& asset) {
    Entry& entry = entries_[key];
    unsaved_bytes_ = unsaved_bytes_ - (entry.copy != nullptr ? entry.copy->size() : 0) + asset.bytes.size();
    entry.copy = std::make_shared<const Bytes>(asset.bytes.begin(), asset.bytes.end());
    entry.added = Asset{.content = asset.content, .interface_hash = asset.interface_hash};
    if (kept_) {
        unsaved_.push_back(key);
    }
    const bool soon = unsaved_bytes_ >= save_soon_from;
    lock.unlock();
    if (kept_ && listener_.changed) {
        listener_.changed(soon);
    }
}

void Captured::set_features(std::vector<std::string> names) {
    const std::lock_guard lock(mutex_);
    unsaved_features_ = std::move(names);
}

Result<Asset> Captured::find(AssetKey key, const ShaderStage* stage) {
    std::unique_lock lock(mutex_);
    Entry& entry = entries_[key];
    if (entry.added) {
        Asset asset = *entry.added;
        asset.bytes = entry.copy != nullptr ? ByteView(*entry.copy) : entry.lent_bytes;
        asset.owner = entry.copy != nullptr ? entry.copy : entry.lent.lock();
        if (asset.owner != nullptr) {
            return asset;
        }
    }
    // Once this launch has said what the asset is, nothing else will do.
    const std::optional<ContentHash> content = entry.added ? std::optional(entry.added->content) : std::nullopt;
    const std::optional<ContentHash> before = std::exchange(entry.served, ContentHash{});
    lock.unlock();

    Result<Asset> found = read(key, stage, content);
    lock.lock();
    entry.served = found && before.value_or(found->content) == found->content ? found->content : ContentHash{};
    entry.on_disk = entry.on_disk && found;
    return found;
}

Result<Asset> Captured::read(AssetKey key, const ShaderStage* stage, std::optional<ContentHash> content) {
    const auto look_in = [&](Pack& pack) -> std::optional<Asset> {
        Result<Asset> found = stage != nullptr ? pack.shader(*stage) : list::find(pack, key);
        return found && content.value_or(found->content) == found->content ? std::optional(*found) : std::nullopt;
    };
    std::vector<CaptureFolder> shipped;
    shipped.reserve(disk_.shipped.size());
    for (const std::string& directory : disk_.shipped) {
        shipped.emplace_back(storage_of(disk_), join(directory, capture_folder_name(api_)), rejections_);
    }
    const auto look_in_folder = [&](const CaptureFolder& folder) {
        Result<Pack> file = folder.read(key);
        return file ? look_in(*file) : std::nullopt;
    };

    std::optional<Asset> found = folder_ ? look_in_folder(*folder_) : std::nullopt;
    if (const AssetKey by_content = AssetKey::of(key.kind, content.value_or(ContentHash{}));
        !found && content && folder_ && by_content != key) {
        const Result<Pack> kept = folder_->read(by_content);
        found = kept ? std::optional(*list::find(*kept, by_content)) : std::nullopt;
    }
    for (auto folder = shipped.begin(); !found && folder != shipped.end(); ++folder) {
        found = look_in_folder(*folder);
    }
    for (Pack& pack : found ? std::span<Pack>() : shipped_packs()) {
        found = found ? found : look_in(pack);
    }
    return found ? Result<Asset>(*found) : Error{Errc::not_found, "it has not been captured, or its file is lost"};
}

std::span<Pack> Captured::shipped_packs() {
    const std::lock_guard lock(shipped_mutex_);
    if (shipped_packs_) {
        return *shipped_packs_;
    }
    shipped_packs_.emplace();
    for (const std::string& path : shipped_files(disk_, ".psopack")) {
        if (Result<Pack> pack = Pack::load(path, storage_of(disk_)); !pack) {
            rejections_.add({path, refusal_for(pack.error()), pack.error().message});
        } else if (pack->api() == api_) {
            shipped_packs_->push_back(*std::move(pack));
        }
    }
    return *shipped_packs_;
}

std::string Captured::name_of(AssetId id) const {
    const std::lock_guard lock(mutex_);
    for (const AssetKind kind : {AssetKind::shader, AssetKind::layout, AssetKind::pass}) {
        if (const auto found = entries_.find({kind, id}); found != entries_.end() && !found->second.name.empty()) {
            return found->second.name;
        }
    }
    return {};
}

Result<> Captured::save() {
    const std::lock_guard saving(saving_);
    std::unique_lock lock(mutex_);
    const std::vector<AssetKey> keys = unsaved_;
    const std::optional<std::vector<std::string>> features = !keys.empty() ? unsaved_features_ : std::nullopt;
    lock.unlock();

    Result<> result;
    if (features) {
        Pack pack(api_);
        pack.set_features(*features);
        result = folder_->write(std::nullopt, pack);
        result = !result && result.error().code == Errc::newer_format ? Result<>() : result;
    }
    std::optional<bool> alone;
    const auto has_neighbours = [&] { return !(alone ? *alone : alone.emplace(folder_->is_alone())); };
    std::size_t saved = 0;
    while (result && saved < keys.size() && (result = save(keys[saved], has_neighbours))) {
        ++saved;
    }

    lock.lock();
    unsaved_.erase(unsaved_.begin(), unsaved_.begin() + static_cast<std::ptrdiff_t>(saved));
    if (result && unsaved_features_ == features) {
        unsaved_features_.reset();
    }
    return result;
}

Result<> Captured::save(AssetKey key, FunctionRef<bool()> has_neighbours) {
    std::unique_lock lock(mutex_);
    Entry& entry = entries_[key];
    const std::shared_ptr<const Bytes> copy = entry.copy;
    if (copy == nullptr) {
        return {};
    }
    list::PackItem item{.kind = key.kind, .id = key.id, .asset = *entry.added, .name = entry.name};
    lock.unlock();

    Pack pack(api_);
    item.asset.bytes = *copy;
    list::add(pack, item);
    // Another process may have given the name other bytes, and will need to read those back.
    if (const Result<Pack> old = !item.name.empty() && has_neighbours() ? folder_->read(key) : Error{}) {
        const Asset theirs = *list::find(*old, key);
        const AssetKey by_content = AssetKey::of(key.kind, theirs.content);
        Pack kept(api_);
        list::add(kept, {.kind = key.kind, .id = by_content.id, .asset = theirs});
        if (Result<> written = theirs.content != item.asset.content ? folder_->write(by_content, kept) : Result<>();
            !written) {
            return written;
        }
    }
    if (Result<> written = folder_->write(key, pack); !written) {
        // The file of a later version stays, so the bytes stay in memory.
        return written.error().code == Errc::newer_format ? Result<>() : written;
    }
    lock.lock();
    if (entry.copy == copy) {
        unsaved_bytes_ -= copy->size();
        entry.copy.reset();
        entry.on_disk = true;
    }
    return {};
}

void Captured::make_room(RecordingFile& recording) {
    const std::lock_guard saving(saving_);
    if (!kept_ || std::exchange(made_room_, true) || !folder_->is_alone()) {
        return;
    }
    const std::map<AssetKey, std::uint64_t> sizes = folder_->survey();
    std::uint64_t used = std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0},
                                         [](std::uint64_t sum, const auto& file) { return sum + file.second; });
    std::optional<std::map<AssetKey, std::int64_t>> uses =
        used > disk_.budget / 2 ? last_uses(recording.load()) : std::nullopt;
    if (!uses) {
        return;
    }
    std::set<std::pair<std::int64_t, AssetKey>> by_age;
    for (const auto& [key, size] : sizes) {
        by_age.emplace((*uses)[key], key);
    }

    // An `add` from here on finds no file to trust, and its save comes after this.
    std::set<AssetKey> doomed;
    for (auto old = by_age.begin(); old != by_age.end() && old->first < launched_ && used > disk_.budget / 8 * 3;
         ++old) {
        const std::lock_guard lock(mutex_);
        if (Entry& entry = entries_[old->second]; !entry.added) {
            entry.on_disk = false;
            doomed.insert(old->second);
            used -= sizes.at(old->second);
        }
    }
    const auto names_doomed = [&](const PsoDesc& desc) {
        return std::ranges::any_of(list::assets_of(desc), [&](AssetKey key) { return doomed.contains(key); });
    };
    if (!doomed.empty() && recording.drop_rows(names_doomed)) {
        log_.info("deleting {} captured assets and their rows, to keep to the disk budget", doomed.size());
        for (const AssetKey key : doomed) {
            folder_->remove(key);
        }
    }
}

} // namespace pso::store
