#pragma once

#include "base/clock.hpp"
#include "base/stable_array.hpp"

#include <psocache/cache.hpp>

#include <atomic>
#include <cstdint>
#include <optional>

namespace pso::runtime {

/// The time of play: the sum of the frames of the streaming and gameplay phases, less what their draws waited for
/// pipelines. Any thread may call any function, but `end_frame` is for one at a time. None takes a lock.
class PlayClock {
public:
    explicit PlayClock(const Clock& clock) : clock_(&clock) {}

    // In both, `blocked` is all that draws have waited so far.
    void set_phase(Phase phase, Nanoseconds blocked);
    /// `next_frame` is the number of the one that begins. Returns the length of the frame, if it was one of play.
    std::optional<Nanoseconds> end_frame(std::uint32_t next_frame, Nanoseconds blocked);

    [[nodiscard]] bool playing() const { return playing_.load(); }
    /// At the start of the present frame.
    [[nodiscard]] Nanoseconds now() const { return now_.load(std::memory_order_relaxed); }
    /// Up to a tenth of a second before the frame began. Nothing if the engine has never set a phase, since loading
    /// cannot then be told from play.
    [[nodiscard]] std::optional<Nanoseconds> at(std::uint32_t frame) const;

private:
    struct Reading {
        std::uint32_t frame;
        std::uint32_t play_ms;
    };

    const Clock* clock_;
    std::atomic<bool> has_phases_{false};                 ///< It orders nothing.
    std::atomic<bool> playing_{false};                    ///< Setting it publishes `frame_start_`.
    std::atomic<Nanoseconds> frame_start_{Nanoseconds{}}; ///< The clock, less `blocked`.
    std::atomic<Nanoseconds> now_{Nanoseconds{}};
    StableArray<Reading> readings_;
    Nanoseconds last_reading_{}; ///< It is for `end_frame` alone.
};

} // namespace pso::runtime
