#pragma once

#include "base/concurrent_index.hpp"
#include "base/hash.hpp"
#include "base/stable_array.hpp"

#include <atomic>
#include <span>
#include <unordered_map>
#include <vector>

namespace pso::runtime {

struct Slot;

/// The longest chain of libraries that each link the next. Everything that walks a link recurses, perhaps on a small
/// stack of the engine's, and each keeps all those below it alive.
inline constexpr std::uint32_t deepest_link = 64;

/// The slots of libraries, by their digests. Any thread may call `find`, and one at a time `add`.
class LibraryTable {
public:
    /// What it `links` may be added before it or after.
    void add(Digest digest, Slot& slot, std::span<const Digest> links);
    /// Null unless it has been added, and is within `deepest_link`.
    [[nodiscard]] Slot* find(Digest digest) const;

private:
    struct Entry {
        Entry(Digest name, Slot& library) : digest(name), slot(&library) {}

        Digest digest;
        Slot* slot;
        /// It only grows, to one past the limit. The index publishes it before anything that has made it grow.
        std::atomic<std::uint32_t> depth{1};
    };

    [[nodiscard]] std::uint32_t position(Digest digest) const;

    ConcurrentIndex index_;
    StableArray<Entry> entries_;
    std::unordered_map<Digest, std::vector<Entry*>, IdHash> linked_by_;
};

} // namespace pso::runtime
