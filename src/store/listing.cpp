#include "store/listing.hpp"

#include <algorithm>

namespace pso::store {
namespace {

std::vector<Entry> merged(std::span<const Entry> a, std::span<const Entry> b) {
    std::vector<Entry> both(a.size() + b.size());
    std::merge(a.begin(), a.end(), b.begin(), b.end(), both.begin());
    return both;
}

} // namespace

Listed listed_in(std::span<const Entry> entries, const Entry& entry) {
    const auto at = std::lower_bound(entries.begin(), entries.end(), entry);
    if (at != entries.end() && at->pso == entry.pso) {
        return *at == entry ? Listed::yes : Listed::stale;
    }
    return at != entries.begin() && std::prev(at)->pso == entry.pso ? Listed::stale : Listed::no;
}

Listing::Listing(std::vector<Entry> loaded) : loaded_(std::move(loaded)), used_(loaded_.size()) {}

Listing::Found Listing::find(const Entry& entry) const {
    const auto at = std::lower_bound(loaded_.begin(), loaded_.end(), entry);
    if (at != loaded_.end() && *at == entry) {
        return has_blob_ ? Found{Listed::yes, !used_[static_cast<std::size_t>(at - loaded_.begin())]} : Found{};
    }
    const auto first = at == loaded_.begin() ? at : std::prev(at);
    const auto last = at == loaded_.end() ? at : std::next(at);
    return {listed_in({first, last}, entry)};
}

bool Listing::add(const Entry& entry) {
    if (const auto at = std::lower_bound(loaded_.begin(), loaded_.end(), entry); at != loaded_.end() && *at == entry) {
        const auto index = static_cast<std::size_t>(at - loaded_.begin());
        const bool is_new = !has_blob_ && !used_[index];
        used_[index] = true;
        return is_new;
    }
    if (std::binary_search(added_.begin(), added_.end(), entry) ||
        std::find(latest_.begin(), latest_.end(), entry) != latest_.end()) {
        return false;
    }
    latest_.push_back(entry);
    // Searching the latest and merging them away cost about the same when they are the square root of the whole.
    if (latest_.size() * latest_.size() > 4 * added_.size()) {
        std::sort(latest_.begin(), latest_.end());
        added_ = merged(added_, latest_);
        latest_.clear();
    }
    return true;
}

std::vector<Entry> Listing::entries(bool with_unused) const {
    std::vector<Entry> latest = latest_;
    std::sort(latest.begin(), latest.end());
    std::vector<Entry> loaded;
    for (std::size_t i = 0; i < loaded_.size(); ++i) {
        if (with_unused || used_[i]) {
            loaded.push_back(loaded_[i]);
        }
    }
    return merged(loaded, merged(added_, latest));
}

} // namespace pso::store
