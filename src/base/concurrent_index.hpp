#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

namespace pso {

/// An insert-only hash index from a hash to 32-bit values, such as positions in a StableArray. The hash only picks a
/// bucket: the caller decides equality. Any thread may `find`, with no lock and no allocation, while one inserts.
class ConcurrentIndex {
public:
    static constexpr std::uint32_t none = 0xffffffff;

    ConcurrentIndex();

    /// The value inserted with `hash` for which `equal(value)` holds, or `none`.
    template <class Equal>
    [[nodiscard]] std::uint32_t find(std::uint64_t hash, const Equal& equal) const {
        const Table& table = *current_.load(std::memory_order_acquire);
        const auto tag = static_cast<std::uint32_t>(hash);
        for (std::uint32_t at = tag & table.mask;; at = (at + 1) & table.mask) {
            const std::uint64_t cell = table.cells[at].load(std::memory_order_acquire);
            const std::uint32_t value = static_cast<std::uint32_t>(cell) - 1;
            if (cell == 0 || (cell >> 32 == tag && equal(value))) {
                return value;
            }
        }
    }

    /// One thread at a time.
    void insert(std::uint64_t hash, std::uint32_t value);

private:
    struct Table {
        explicit Table(std::uint32_t size) : mask(size - 1), cells(size) {}
        void place(std::uint64_t cell);

        std::uint32_t mask;
        /// The hash's low half above the value plus one; 0 when empty. Its release publishes what the value names.
        std::vector<std::atomic<std::uint64_t>> cells;
    };

    /// Its release publishes a grown table once it is full of the old one's cells.
    std::atomic<const Table*> current_{nullptr};
    /// Outgrown tables stay, because a reader may still be in one. Together they are smaller than the last.
    std::vector<std::unique_ptr<Table>> tables_;
    std::uint32_t size_ = 0;
};

} // namespace pso
