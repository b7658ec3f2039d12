#pragma once

#include "base/clock.hpp"
#include "runtime/stamps.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>

namespace pso::runtime {

struct Slot;

/// Times the rests of slots for which memory ran out. Any thread may call any function.
///
/// Its time moves by one tick with each frame, and by one with each 16 ms, so that a rest also ends without frames.
class Rests {
public:
    Rests(const Clock& clock, const Stamps& stamps) : clock_(clock), stamps_(stamps) {}

    /// The first rest lasts one tick, and each further one twice as long, up to 512.
    void add(Slot& slot, unsigned earlier_rests) {
        const std::int64_t end = now() + (std::int64_t{1} << std::min(earlier_rests, 9U));
        const std::lock_guard lock(mutex_);
        ends_.emplace(end, &slot);
        any_.store(true, std::memory_order_relaxed);
    }

    /// A slot whose rest is over. Null if there is none, or another thread is looking.
    [[nodiscard]] Slot* take_rested() {
        if (!any_.load(std::memory_order_relaxed)) {
            return nullptr;
        }
        const std::int64_t tick = now();
        const std::unique_lock lock(mutex_, std::try_to_lock);
        if (!lock || ends_.empty() || ends_.begin()->first > tick) {
            return nullptr;
        }
        any_.store(ends_.size() > 1, std::memory_order_relaxed);
        return ends_.extract(ends_.begin()).mapped();
    }

private:
    [[nodiscard]] std::int64_t now() const { return stamps_.frames() + clock_.now() / std::chrono::milliseconds(16); }

    const Clock& clock_;
    const Stamps& stamps_;
    std::mutex mutex_;
    std::multimap<std::int64_t, Slot*> ends_;
    std::atomic<bool> any_{false}; ///< It only saves reading the clock and taking the lock, and orders nothing.
};

} // namespace pso::runtime
