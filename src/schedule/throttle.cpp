#include "schedule/throttle.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace pso::schedule {
namespace {

/// Less than this is noise, whatever share of a frame it is.
constexpr Nanoseconds least_harm = std::chrono::microseconds(500);
constexpr std::uint32_t good_windows_to_widen = 8;

} // namespace

void Throttle::record(Nanoseconds duration, std::uint32_t workers) {
    if (resting_ && workers > 0) {
        // The rest has had to wait, or has been cut short.
        frames_ = 0;
        return;
    }
    if (++frames_ <= settling_frames) {
        return;
    }
    durations_[frames_ - settling_frames - 1] = duration;
    busiest_ = std::max(busiest_, workers);
    if (frames_ == settling_frames + durations_.size()) {
        // The third longest, since a game has a long frame of its own now and then.
        std::ranges::nth_element(durations_, durations_.begin() + 2, std::greater());
        conclude(durations_[2]);
        frames_ = 0;
        busiest_ = 0;
    }
}

void Throttle::conclude(Nanoseconds slow_frame) {
    const bool after_rest = std::exchange(just_rested_, busiest_ == 0);
    if (busiest_ == 0) {
        at_rest_ = slow_frame;
        resting_ = false;
    } else if (!at_rest_ || slow_frame > *at_rest_ + std::max(*at_rest_ / 10, least_harm)) {
        bearable_ = after_rest ? std::max(busiest_ - 1, 1U) : bearable_;
        resting_ = true;
        good_windows_ = 0;
    } else if (++good_windows_ % good_windows_to_widen == 0) {
        bearable_ = std::min(bearable_ + 1, most_);
    }
}

} // namespace pso::schedule
