#include "runtime/library_table.hpp"

#include <algorithm>

namespace pso::runtime {

void LibraryTable::add(Digest digest, Slot& slot, std::span<const Digest> links) {
    const auto deepen = [](Entry& link, const Entry& library) {
        const std::uint32_t depth = std::min(library.depth.load(), deepest_link) + 1;
        return depth > link.depth.load() && link.depth.exchange(depth) != depth;
    };
    Entry& added = entries_.emplace_back(digest, slot);
    for (const Digest library : links) {
        linked_by_[library].push_back(&added);
        if (const std::uint32_t known = position(library); known != ConcurrentIndex::none) {
            deepen(added, entries_[known]);
        }
    }
    for (std::vector<const Entry*> deepened{&added}; !deepened.empty();) {
        const Entry& library = *deepened.back();
        deepened.pop_back();
        const auto users = linked_by_.find(library.digest);
        for (Entry* const link : users != linked_by_.end() ? std::span(users->second) : std::span<Entry*>()) {
            if (deepen(*link, library)) {
                deepened.push_back(link);
            }
        }
    }
    index_.insert(digest.low, entries_.size() - 1);
}

Slot* LibraryTable::find(Digest digest) const {
    const std::uint32_t found = position(digest);
    return found != ConcurrentIndex::none && entries_[found].depth.load() <= deepest_link ? entries_[found].slot
                                                                                          : nullptr;
}

std::uint32_t LibraryTable::position(Digest digest) const {
    return index_.find(digest.low, [&](std::uint32_t candidate) { return entries_[candidate].digest == digest; });
}

} // namespace pso::runtime
