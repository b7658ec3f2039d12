#include "runtime/play_clock.hpp"

#include <algorithm>

namespace pso::runtime {
namespace {

using std::chrono::milliseconds;

/// A longer frame is a hitch or a suspended game, in which the player has got no further.
constexpr Nanoseconds longest_frame = milliseconds(250);
constexpr Nanoseconds between_readings = milliseconds(100);
/// Later draws are recorded with this time, so that the readings take under 7 MB.
constexpr Nanoseconds last_reading = std::chrono::hours(24);

} // namespace

void PlayClock::set_phase(Phase phase, Nanoseconds blocked) {
    const bool plays = phase == Phase::streaming || phase == Phase::gameplay;
    if (plays && !playing()) {
        frame_start_.store(clock_->now() - blocked, std::memory_order_relaxed);
    }
    has_phases_.store(true, std::memory_order_relaxed);
    playing_.store(plays);
}

std::optional<Nanoseconds> PlayClock::end_frame(std::uint32_t next_frame, Nanoseconds blocked) {
    if (!playing()) {
        return std::nullopt;
    }
    const Nanoseconds end = clock_->now() - blocked;
    // Several threads can wait for longer than a frame between them.
    const Nanoseconds length = std::max(end - frame_start_.exchange(end, std::memory_order_relaxed), Nanoseconds{});
    const Nanoseconds played = now() + std::min(length, longest_frame);
    now_.store(played, std::memory_order_relaxed);
    if (played - last_reading_ >= between_readings && played <= last_reading) {
        last_reading_ = played;
        readings_.emplace_back(Reading{next_frame, static_cast<std::uint32_t>(played / milliseconds(1))});
    }
    return length;
}

std::optional<Nanoseconds> PlayClock::at(std::uint32_t frame) const {
    if (!has_phases_.load(std::memory_order_relaxed)) {
        return std::nullopt;
    }
    std::uint32_t after = 0; // The first reading of a later frame.
    for (std::uint32_t end = readings_.size(); after < end;) {
        const std::uint32_t middle = after + (end - after) / 2;
        readings_[middle].frame <= frame ? after = middle + 1 : end = middle;
    }
    return milliseconds(after > 0 ? readings_[after - 1].play_ms : 0);
}

} // namespace pso::runtime
