#include "base/concurrent_index.hpp"

#include <psocache/assert.hpp>

namespace pso {

ConcurrentIndex::ConcurrentIndex() {
    current_.store(tables_.emplace_back(std::make_unique<Table>(16)).get(), std::memory_order_release);
}

void ConcurrentIndex::Table::place(std::uint64_t cell) {
    std::uint32_t at = static_cast<std::uint32_t>(cell >> 32) & mask;
    while (cells[at].load(std::memory_order_relaxed) != 0) {
        at = (at + 1) & mask;
    }
    cells[at].store(cell, std::memory_order_release);
}

void ConcurrentIndex::insert(std::uint64_t hash, std::uint32_t value) {
    PSOCACHE_ASSERT(value != none);
    // At most two thirds full: every extra probe is a mispredicted branch in a draw.
    if (const Table& full = *tables_.back(); ++size_ > full.mask / 3 * 2) {
        auto grown = std::make_unique<Table>((full.mask + 1) * 2);
        for (const std::atomic<std::uint64_t>& old : full.cells) {
            if (const std::uint64_t cell = old.load(std::memory_order_relaxed); cell != 0) {
                grown->place(cell);
            }
        }
        current_.store(tables_.emplace_back(std::move(grown)).get(), std::memory_order_release);
    }
    tables_.back()->place(hash << 32 | (value + 1));
}

} // namespace pso
