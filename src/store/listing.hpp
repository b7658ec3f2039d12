#pragma once

#include "store/shard_file.hpp"
#include "store/store.hpp"

#include <span>
#include <vector>

namespace pso::store {

/// What sorted entries say of one.
[[nodiscard]] Listed listed_in(std::span<const Entry> entries, const Entry& entry);

/// What one driver cache holds: the entries that came with its blob, and those made since. Not thread-safe.
class Listing {
public:
    struct Found {
        Listed listed = Listed::no;
        bool expects_hit = false; ///< Only the blob can have it: it is listed, and has not been created since.
    };

    Listing() = default;
    /// `loaded` is sorted and distinct.
    explicit Listing(std::vector<Entry> loaded);

    [[nodiscard]] Found find(const Entry& entry) const;
    /// Notes a creation. True if the cache may now hold more than before.
    bool add(const Entry& entry);
    /// The driver does not have the loaded blob after all: only what is created counts.
    void forget_blob() { has_blob_ = false; }

    /// Sorted and distinct.
    [[nodiscard]] std::vector<Entry> all() const { return entries(has_blob_); }
    /// Only what was created since the blob was loaded.
    [[nodiscard]] std::vector<Entry> created() const { return entries(false); }

private:
    [[nodiscard]] std::vector<Entry> entries(bool with_unused) const;

    std::vector<Entry> loaded_;
    std::vector<bool> used_;
    std::vector<Entry> added_;  ///< Sorted.
    std::vector<Entry> latest_; ///< The few that have not been merged into `added_` yet.
    bool has_blob_ = true;
};

} // namespace pso::store
