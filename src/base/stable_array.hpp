#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <utility>

namespace pso {

/// An append-only array whose elements never move. One thread at a time appends; meanwhile any thread may use an
/// element whose index it learnt from `size` or through some other release and acquire.
template <class T>
class StableArray {
public:
    StableArray() = default;
    StableArray(const StableArray&) = delete;
    StableArray& operator=(const StableArray&) = delete;

    ~StableArray() {
        for (std::uint32_t index = size(); index > 0; --index) {
            std::destroy_at(&(*this)[index - 1]);
        }
        for (std::size_t chunk = 0; chunk < chunks_.size() && chunks_[chunk] != nullptr; ++chunk) {
            std::allocator<T>().deallocate(chunks_[chunk], first_chunk_size << chunk);
        }
    }

    template <class... Args>
    T& emplace_back(Args&&... args) {
        const std::uint32_t index = size_.load(std::memory_order_relaxed);
        const auto [chunk, offset] = locate(index);
        if (offset == 0) {
            chunks_[chunk] = std::allocator<T>().allocate(first_chunk_size << chunk);
        }
        T* const element = std::construct_at(chunks_[chunk] + offset, std::forward<Args>(args)...);
        size_.store(index + 1, std::memory_order_release);
        return *element;
    }

    [[nodiscard]] T& operator[](std::uint32_t index) const {
        const auto [chunk, offset] = locate(index);
        return chunks_[chunk][offset];
    }

    [[nodiscard]] std::uint32_t size() const { return size_.load(std::memory_order_acquire); }

private:
    /// Each chunk is twice the last. Its unused end is never touched, so it costs only address space.
    static constexpr unsigned first_chunk_bits = 6;
    static constexpr std::size_t first_chunk_size = std::size_t{1} << first_chunk_bits;

    [[nodiscard]] static std::pair<std::uint32_t, std::uint32_t> locate(std::uint32_t index) {
        const auto biased = static_cast<std::uint32_t>(index + first_chunk_size);
        const auto top_bit = static_cast<std::uint32_t>(31 - std::countl_zero(biased | 1U));
        return {top_bit - first_chunk_bits, biased ^ (1U << top_bit)};
    }

    std::array<T*, 32 - first_chunk_bits> chunks_{};
    /// Its release publishes the new element, and the chunk that holds it.
    std::atomic<std::uint32_t> size_{0};
};

} // namespace pso
