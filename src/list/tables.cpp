#include "list/tables.hpp"

#include "base/hash.hpp"

#include <bit>
#include <utility>

namespace pso::list {

void HashIndex::insert(std::uint64_t hash, std::uint32_t position) {
    reserve(++size_);
    place({static_cast<std::uint32_t>(hash), position});
}

void HashIndex::reserve(std::size_t count) {
    if (2 * count <= slots_.size()) {
        return;
    }
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(std::bit_ceil(2 * count)));
    for (const Slot slot : old) {
        if (slot.position != vacant) {
            place(slot);
        }
    }
}

void HashIndex::place(Slot slot) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = slot.tag & mask;
    while (slots_[at].position != vacant) {
        at = (at + 1) & mask;
    }
    slots_[at] = slot;
}

std::uint32_t StringTable::intern(ByteView value) {
    if (const std::optional<std::uint32_t> known = find(value)) {
        return *known;
    }
    const std::uint32_t id = size();
    index_.insert(hash64(value), id);
    bytes_.insert(bytes_.end(), value.begin(), value.end());
    bounds_.push_back(static_cast<std::uint32_t>(bytes_.size()));
    return id;
}

std::optional<std::uint32_t> StringTable::find(ByteView value) const {
    if (value.empty()) {
        return 0;
    }
    return index_.find(hash64(value), [&](std::uint32_t id) { return as_text((*this)[id]) == as_text(value); });
}

} // namespace pso::list
