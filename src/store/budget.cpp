#include "store/budget.hpp"

#include "base/clock.hpp"
#include "store/capture_folder.hpp"

#include <algorithm>
#include <utility>

namespace pso::store {

std::vector<FileInfo> Budget::count(const std::string& directory, std::vector<FileInfo> files) {
    const bool is_top = directory == folder_.directory;
    std::vector<FileInfo> lasting;
    for (FileInfo& file : files) {
        const FileKind kind = kind_of(file.name);
        const bool transient = kind == FileKind::temporary || kind == FileKind::lock;
        const FileKind served = transient ? kind_of(target_of(file.name)) : kind;
        const bool belongs_on_top = served == FileKind::recording || served == FileKind::set_aside;
        if (file.is_directory || kind == FileKind::foreign || belongs_on_top != is_top) {
            continue;
        }
        if (!transient) {
            used_ += file.size;
            lasting.push_back(std::move(file));
        } else if (FileLock::for_writing(folder_.storage, join(directory, target_of(file.name)))) {
            // No writer holds its lock, so it is an orphan. The lock's own file has just gone with the lock.
            if (kind == FileKind::temporary) {
                (void)folder_.storage.remove(join(directory, file.name));
            }
        }
    }
    return lasting;
}

void Budget::survey() {
    if (std::exchange(counted_, true)) {
        return;
    }
    used_ = 0;
    shards_.clear();
    others_.clear();
    std::vector<FileInfo> top = files_by_age(folder_.storage, folder_.directory);
    (void)count(folder_.directory, top);

    // A launch's journal comes and goes, so a folder's time is that of its last use. This GPU's earlier drivers go
    // first, since another GPU may still be in use.
    const auto worth = [&](const FileInfo& entry) {
        return std::pair(!same_device(entry.name, folder_.name), entry.modified);
    };
    std::sort(top.begin(), top.end(), [&](const FileInfo& a, const FileInfo& b) { return worth(a) > worth(b); });
    for (const FileInfo& entry : top) {
        const std::string path = join(folder_.directory, entry.name);
        if (entry.is_directory && is_capture_folder_name(entry.name)) {
            for (const auto& [asset, size] : CaptureFolder(folder_.storage, path, folder_.rejections).survey()) {
                used_ += size;
            }
        }
        if (!entry.is_directory || !is_folder_name(entry.name)) {
            continue;
        }
        std::vector<FileInfo> files = count(path, files_by_age(folder_.storage, path));
        if (entry.name != folder_.name) {
            std::partition(files.begin(), files.end(),
                           [](const FileInfo& file) { return kind_of(file.name) != FileKind::shard; });
            others_.push_back({path, std::move(files)});
            continue;
        }
        for (const FileInfo& file : files) {
            if (const std::optional<ShardId> shard = shard_named(file.name)) {
                shards_[*shard] = file;
            } else if (kind_of(file.name) == FileKind::journal) {
                used_ -= file.size; // Dead ones went at launch, and these go when their processes end.
            }
        }
    }
}

bool Budget::remove(const std::string& path, std::uint64_t size) {
    if (staying_.contains(path) || !remove_unless_newer(folder_.storage, path)) {
        staying_.insert(path);
        return false;
    }
    used_ -= size;
    return true;
}

void Budget::evict_others(std::uint64_t target) {
    while (used_ > target && !others_.empty()) {
        OtherFolder& other = others_.back();
        if (has_live_journal(folder_.storage, other.path, other.files)) {
            others_.pop_back();
            continue;
        }
        // With its last shard, the rest of a folder goes too.
        while (!other.files.empty() && (used_ > target || !shard_named(other.files.back().name))) {
            remove(join(other.path, other.files.back().name), other.files.back().size);
            other.files.pop_back();
        }
        if (other.files.empty()) {
            (void)folder_.storage.remove(other.path);
            others_.pop_back();
        }
    }
}

bool Budget::admit(ShardId shard, std::uint64_t size) {
    survey();
    const auto found = shards_.find(shard);
    const std::uint64_t old_size = found == shards_.end() ? 0 : found->second.size;
    if (size <= old_size) {
        return true;
    }
    std::uint64_t needed = size - old_size;
    for (const auto& [other, bytes] : reserved_) {
        needed += other == shard ? 0 : bytes;
    }
    if (std::max(size, needed) > limit_) {
        return false;
    }
    const std::uint64_t target = limit_ - needed;
    evict_others(target);
    return used_ <= target;
}

void Budget::record_written(ShardId shard, std::uint64_t size) {
    reserved_.erase(shard);
    FileInfo& file = shards_[shard];
    used_ = used_ - file.size + size;
    file = {.name = shard_name(shard), .size = size, .modified = seconds_since_1970()};
}

bool Budget::evict(ShardId shard, std::uint64_t coming_back) {
    survey();
    const auto found = shards_.find(shard);
    if (found == shards_.end() || !remove(folder_.path(found->second.name), found->second.size)) {
        return false;
    }
    shards_.erase(found);
    reserved_[shard] = coming_back;
    return true;
}

void Budget::enforce(std::span<const ShardId> first) {
    survey();
    evict_others(limit_);
    std::set<std::pair<std::int64_t, ShardId>> by_age;
    for (const auto& [shard, file] : shards_) {
        by_age.emplace(file.modified, shard);
    }
    std::vector<ShardId> order(first.begin(), first.end());
    for (const auto& [modified, shard] : by_age) {
        order.push_back(shard);
    }
    for (std::size_t i = 0; i < order.size() && used_ > limit_; ++i) {
        evict(order[i]);
    }
}

bool Budget::is_old(ShardId shard) {
    survey();
    constexpr std::int64_t month = std::int64_t{30} * 24 * 60 * 60;
    const auto found = shards_.find(shard);
    return found != shards_.end() && found->second.modified < seconds_since_1970() - month;
}

} // namespace pso::store
