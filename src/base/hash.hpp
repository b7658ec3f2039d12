#pragma once

#include "base/bytes.hpp"

#include <cstddef>
#include <cstdint>

namespace pso {

/// XXH3-64. `Id::of` gives the 128-bit one.
[[nodiscard]] std::uint64_t hash64(ByteView bytes);

/// Mixes two words, for picking buckets. Never stored.
[[nodiscard]] constexpr std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
    const std::uint64_t product = (a ^ (a >> 29) ^ (b * 0x9e3779b97f4a7c15)) * 0xbf58476d1ce4e5b9;
    return product ^ (product >> 32);
}

/// For unordered containers of ids, which an engine may number 1, 2, 3.
struct IdHash {
    template <class Tag>
    [[nodiscard]] std::size_t operator()(const Id<Tag>& id) const noexcept {
        return static_cast<std::size_t>(mix(id.low, id.high));
    }
};

} // namespace pso
