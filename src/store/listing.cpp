#include "store/listing.hpp"

#include <algorithm>

namespace pso::store {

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
    const auto tail = [&] { return added_.begin() + static_cast<std::ptrdiff_t>(sorted_); };
    if (std::binary_search(added_.begin(), tail(), entry) || std::find(tail(), added_.end(), entry) != added_.end()) {
        return false;
    }
    if (added_.size() == added_.capacity()) {
        added_.reserve(added_.size() + added_.size() / 4 + 8); // Doubling would waste more than the entries take.
    }
    added_.push_back(entry);
    // Searching the tail and merging it away cost about the same when it is the square root of the whole.
    if (const std::size_t length = added_.size() - sorted_; length * length > 4 * added_.size()) {
        std::sort(tail(), added_.end());
        std::inplace_merge(added_.begin(), tail(), added_.end());
        sorted_ = added_.size();
    }
    return true;
}

std::vector<Entry> Listing::entries(bool with_unused) const {
    std::vector<Entry> merged = added_;
    const auto at = [&](std::size_t index) { return merged.begin() + static_cast<std::ptrdiff_t>(index); };
    std::sort(at(sorted_), merged.end());
    std::inplace_merge(merged.begin(), at(sorted_), merged.end());
    for (std::size_t i = 0; i < loaded_.size(); ++i) {
        if (with_unused || used_[i]) {
            merged.push_back(loaded_[i]);
        }
    }
    std::inplace_merge(merged.begin(), at(added_.size()), merged.end());
    return merged;
}

} // namespace pso::store
