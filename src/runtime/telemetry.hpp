#pragma once

#include "base/clock.hpp"
#include "base/stable_array.hpp"

#include <psocache/profile.hpp>
#include <psocache/report.hpp>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace pso::runtime {

/// A statistic: it orders nothing. One thread's decrement may be seen before another's increment, so it reads as 0
/// while it is below.
class Counter {
public:
    void add(std::int64_t amount = 1) { value_.fetch_add(amount, std::memory_order_relaxed); }
    [[nodiscard]] std::uint64_t get() const {
        return static_cast<std::uint64_t>(std::max<std::int64_t>(value_.load(std::memory_order_relaxed), 0));
    }

private:
    std::atomic<std::int64_t> value_{0};
};

class Mean {
public:
    void add(Nanoseconds sample) {
        total_.add(sample.count());
        count_.add();
    }
    [[nodiscard]] std::uint64_t count() const { return count_.get(); }
    [[nodiscard]] Nanoseconds get() const { return Nanoseconds(total_.get() / std::max<std::uint64_t>(count(), 1)); }

private:
    Counter total_;
    Counter count_;
};

/// What `Stats` is made of. Any thread may use it.
struct Counters {
    Counter hit, late, missed, never_used;
    Counter cache_hits, compiled, linked, stale, unoptimized;
    Counter passed_through;
    Counter failed, unsupported, banned, outdated, not_yet;
    Counter skipped_draws, generic_draws, blocked_ns;
};

/// Far more than a submit and a fence take, and far less than a compile.
inline constexpr Nanoseconds slow_priming = std::chrono::milliseconds(5);

/// What this launch has seen the driver do. Any thread may use it.
struct Timings {
    Mean compile, hit, quick;
    Counter primed, primed_slowly;

    void add_priming(Nanoseconds duration);
    [[nodiscard]] Finding quick_compile_is_faster() const;
    /// `earlier`, with whatever has been measured well enough since.
    [[nodiscard]] Measurements update(Measurements earlier) const;
};

/// The frames and creations of a Report. Any thread may call any function. When off, it keeps nothing.
class Trace {
public:
    Trace(bool enabled, const Clock& clock) : enabled_(enabled), clock_(&clock), origin_(clock.now()) {}

    /// `creation.start` is a reading of the clock; the thread is the caller's.
    void add(Report::Creation creation);
    void add_margin(Nanoseconds in_hand, std::uint32_t workers);
    [[nodiscard]] bool enabled() const { return enabled_; }

    /// The first frame starts at the last change of phase, so that it does not include the loading screen.
    void phase_changed();
    void before_present();
    void end_frame(const Counters& counters);

    void fill(Report& report) const;

private:
    const bool enabled_;
    const Clock* clock_;
    const Nanoseconds origin_;

    /// It guards appending, and the members below these three. `fill` reads without it, so a report stalls no frame.
    std::mutex mutex_;
    StableArray<Report::Creation> creations_;
    StableArray<Report::Frame> frames_;
    StableArray<Report::Margin> margins_;
    std::vector<std::thread::id> threads_;
    Nanoseconds frame_start_{};
    std::optional<Nanoseconds> present_start_;
    std::uint64_t blocked_ns_ = 0;
    std::uint64_t misses_ = 0;
};

} // namespace pso::runtime
