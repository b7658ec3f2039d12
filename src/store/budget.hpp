#pragma once

#include "store/folder.hpp"

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace pso::store {

/// Counts the library's files in the whole directory, and makes room. A good shard of this identity is never deleted
/// for the sake of another, so a working set above the budget keeps the part that fits. One thread at a time.
class Budget {
public:
    Budget(Folder& folder, std::uint64_t limit) : folder_(folder), limit_(limit) {}

    /// Other processes may have written since the last count, so the next call that needs one counts afresh.
    void forget_count() { counted_ = false; }

    /// Whether the shard's file may have this size, once other identities' files have been deleted as needed.
    [[nodiscard]] bool admit(ShardId shard, std::uint64_t size);
    void record_written(ShardId shard, std::uint64_t size);
    /// False if there was no file to delete. `coming_back` bytes are not given to other shards, or the next launch
    /// would have to delete one of those to rebuild this one.
    bool evict(ShardId shard, std::uint64_t coming_back = 0);
    /// Deletes until the directory fits: other identities, then the shards in `first`, then the oldest.
    void enforce(std::span<const ShardId> first);

    [[nodiscard]] std::uint64_t limit() const { return limit_; }
    /// Its file has not changed for a month.
    [[nodiscard]] bool is_old(ShardId shard);

private:
    struct OtherFolder {
        std::string path;
        std::vector<FileInfo> files; ///< The next to go is last.
    };

    /// Counts unless that is done, and removes the temporary files and locks that dead processes have left.
    void survey();
    /// The library's lasting files among `files`, counted.
    std::vector<FileInfo> count(const std::string& directory, std::vector<FileInfo> files);
    /// Until no more than `target` bytes are used, if possible.
    void evict_others(std::uint64_t target);
    bool remove(const std::string& path, std::uint64_t size);

    Folder& folder_;
    std::uint64_t limit_;
    bool counted_ = false;
    std::uint64_t used_ = 0;
    std::map<ShardId, FileInfo> shards_;
    std::map<ShardId, std::uint64_t> reserved_;
    std::vector<OtherFolder> others_; ///< The next to go is last.
    /// Files that would not go. Finding that out takes a read, which is not repeated.
    std::set<std::string> staying_;
};

} // namespace pso::store
