#pragma once

#include "base/clock.hpp"

#include <array>
#include <cstdint>
#include <optional>

namespace pso::schedule {

/// Finds how many workers a game's frames can bear. When frames are slow it rests the workers, and blames them only if
/// that helps. Not synchronised.
class Throttle {
public:
    explicit Throttle(std::uint32_t most) : most_(most), bearable_(most) {}

    /// Reports a frame, and how many workers there were beside it.
    void record(Nanoseconds duration, std::uint32_t workers);
    /// It wants `rest_frames` in a row with no worker.
    [[nodiscard]] bool wants_rest() const { return resting_; }
    /// How many should run otherwise.
    [[nodiscard]] std::uint32_t bearable() const { return bearable_; }

    static constexpr std::uint32_t rest_frames = 40;

private:
    /// A window's first frames do not count, because jobs of the last window are still running.
    static constexpr std::uint32_t settling_frames = 10;

    void conclude(Nanoseconds slow_frame);

    std::uint32_t most_;
    std::uint32_t bearable_;
    bool resting_ = false;
    bool just_rested_ = false;
    std::uint32_t good_windows_ = 0;
    std::optional<Nanoseconds> at_rest_; ///< A slow frame of the last rest.

    // The present window.
    std::array<Nanoseconds, rest_frames - settling_frames> durations_{};
    std::uint32_t frames_ = 0;
    std::uint32_t busiest_ = 0;
};

} // namespace pso::schedule
