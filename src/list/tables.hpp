// The two containers that a list is made of. Both are values, and allocate only when they grow.
#pragma once

#include "base/bytes.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace pso::list {

/// An insert-only index from a hash to positions in an array. The hash only picks a bucket: the caller decides
/// equality.
class HashIndex {
public:
    template <class Equal>
    [[nodiscard]] std::optional<std::uint32_t> find(std::uint64_t hash, const Equal& equal) const {
        const auto tag = static_cast<std::uint32_t>(hash);
        const std::size_t mask = slots_.size() - 1;
        for (std::size_t at = tag & mask; !slots_.empty() && slots_[at].position != vacant; at = (at + 1) & mask) {
            if (slots_[at].tag == tag && equal(slots_[at].position)) {
                return slots_[at].position;
            }
        }
        return std::nullopt;
    }

    void insert(std::uint64_t hash, std::uint32_t position);
    void reserve(std::size_t count);

private:
    static constexpr std::uint32_t vacant = 0xffffffff;

    struct Slot {
        std::uint32_t tag = 0;
        std::uint32_t position = vacant;
    };

    void place(Slot slot);

    std::vector<Slot> slots_; ///< A power of two, at most half full.
    std::size_t size_ = 0;
};

/// Distinct byte strings, numbered in order of arrival. Number zero is the empty one.
class StringTable {
public:
    /// `value` must not lie in this table unless it is one of its strings.
    [[nodiscard]] std::uint32_t intern(ByteView value);
    [[nodiscard]] std::optional<std::uint32_t> find(ByteView value) const;

    /// Valid until the next `intern`.
    [[nodiscard]] ByteView operator[](std::uint32_t id) const {
        return {bytes_.data() + bounds_[id], bounds_[id + 1] - bounds_[id]};
    }

    [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(bounds_.size() - 1); }
    [[nodiscard]] std::size_t bytes() const { return bytes_.size(); }

private:
    Bytes bytes_;
    std::vector<std::uint32_t> bounds_{0, 0};
    HashIndex index_;
};

} // namespace pso::list
