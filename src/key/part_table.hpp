#pragma once

#include "base/concurrent_index.hpp"
#include "base/hash.hpp"
#include "base/stable_array.hpp"
#include "key/encoding.hpp"
#include "key/wire.hpp"

#include <psocache/assert.hpp>

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <vector>

namespace pso::key {

/// The distinct encodings of one kind of part, numbered from zero, each with a `Value` that is kept decoded.
/// Any thread may call any function; only `add` locks or allocates.
template <class Value>
class PartTable {
public:
    static constexpr std::uint32_t none = ConcurrentIndex::none;

    /// Number zero is the empty encoding.
    explicit PartTable(std::uint64_t hash_mask) : hash_mask_(hash_mask) { entries_.emplace_back(); }

    template <class Draft>
    [[nodiscard]] std::uint32_t find(Encoding<Draft>& encoding) const {
        if (encoding.size() == 0 || encoding.size() > max_part_size) {
            return encoding.size() == 0 ? 0 : none;
        }
        return index_.find(hash(encoding.size(), [&](std::size_t from) { return encoding.window(from); }),
                           [&](std::uint32_t id) { return encoding.equals(bytes(id)); });
    }

    [[nodiscard]] std::uint32_t find(ByteView encoded) const {
        return encoded.empty() ? 0 : find(encoded, hash(encoded));
    }

    /// For an encoding that `find` missed. Another thread may have added it since.
    [[nodiscard]] std::uint32_t add(ByteView encoded, Value value) {
        const std::uint64_t hashed = hash(encoded);
        const std::lock_guard lock(mutex_);
        std::uint32_t id = find(encoded, hashed);
        if (id == none) {
            id = entries_.size();
            entries_.emplace_back(Entry{keep(encoded), static_cast<std::uint32_t>(encoded.size()), std::move(value)});
            index_.insert(hashed, id);
        }
        return id;
    }

    [[nodiscard]] ByteView bytes(std::uint32_t id) const { return {entry(id).data, entry(id).size}; }
    [[nodiscard]] const Value& value(std::uint32_t id) const { return entry(id).value; }

private:
    struct Entry {
        const std::byte* data = nullptr;
        std::uint32_t size = 0;
        Value value{};
    };

    [[nodiscard]] const Entry& entry(std::uint32_t id) const {
        PSOCACHE_ASSERT(id < entries_.size() && "the key comes from another Cache");
        return entries_[id];
    }

    [[nodiscard]] std::uint32_t find(ByteView encoded, std::uint64_t hashed) const {
        return index_.find(hashed, [&](std::uint32_t id) { return as_text(bytes(id)) == as_text(encoded); });
    }

    template <class Window>
    [[nodiscard]] std::uint64_t hash(std::size_t size, const Window& window) const {
        std::uint64_t hashed = 0;
        for (std::size_t from = 0; from < size; from += window_size) {
            hashed = mix(hashed, hash64(window(from)));
        }
        return hashed & hash_mask_;
    }

    [[nodiscard]] std::uint64_t hash(ByteView encoded) const {
        return hash(encoded.size(), [&](std::size_t from) {
            return encoded.subspan(from, std::min(window_size, encoded.size() - from));
        });
    }

    /// Copies into a block, which is never filled past its capacity and so never moves.
    [[nodiscard]] const std::byte* keep(ByteView encoded) {
        constexpr std::size_t block_size = 16384;
        if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() < encoded.size()) {
            blocks_.emplace_back().reserve(std::max(block_size, encoded.size()));
        }
        Bytes& block = blocks_.back();
        return &*block.insert(block.end(), encoded.begin(), encoded.end());
    }

    std::uint64_t hash_mask_;
    ConcurrentIndex index_;
    StableArray<Entry> entries_;
    std::mutex mutex_; ///< Held to append to the two above, and for `blocks_`.
    std::vector<Bytes> blocks_;
};

} // namespace pso::key
