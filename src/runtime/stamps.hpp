#pragma once

#include <psocache/handle.hpp>

#include <atomic>
#include <cstdint>

namespace pso::runtime {

/// The time that draws leave on slots. It moves when the recording's scope changes, and with each frame if eviction
/// needs that. Otherwise it stays put, so that drawing threads write nothing that they share. It orders nothing, and
/// any thread may call any function.
class Stamps {
public:
    /// `shared` is what the Cache's inline `get` reads.
    explicit Stamps(std::atomic<detail::Stamp>& shared) : shared_(&shared) {}

    [[nodiscard]] detail::Stamp get() const { return shared_->load(std::memory_order_relaxed); }
    [[nodiscard]] std::uint32_t now() const { return get().now; }
    /// How many frames have ended.
    [[nodiscard]] std::uint32_t frames() const { return frames_.load(std::memory_order_relaxed); }

    void count_frame() { frames_.fetch_add(1, std::memory_order_relaxed); }
    // Both return the new stamp.
    std::uint32_t advance() { return step(false); }
    std::uint32_t begin_scope() { return step(true); }

private:
    std::uint32_t step(bool new_scope) {
        detail::Stamp before = get();
        while (!shared_->compare_exchange_weak(
            before, {before.now + 1, new_scope ? before.now + 1 : before.scope_start}, std::memory_order_relaxed)) {
        }
        return before.now + 1;
    }

    std::atomic<detail::Stamp>* shared_;
    std::atomic<std::uint32_t> frames_{0};
};

} // namespace pso::runtime
