#include "schedule/governor.hpp"

#include <algorithm>
#include <utility>

namespace pso::schedule {
namespace {

// A window is long enough that jobs left over from the last width, and the clock's grain, are lost in it.
constexpr std::uint32_t window_jobs_per_worker = 24;
constexpr Nanoseconds shortest_window = std::chrono::milliseconds(2);
/// What a trial must gain for the difference to be more than noise.
constexpr double clear_gain = 1.08;
/// How much of the time the trials on one side may lose.
constexpr double trials_share = 0.015;
constexpr double shortest_rest = 4;

} // namespace

Governor::Governor(const Config& config)
    : config_(config), best_(std::clamp(config.start, 1U, config.cap)), width_(best_) {}

void Governor::record(Nanoseconds start, Nanoseconds end) {
    ++window_.jobs;
    window_.latency += end - start;
    if (end > last_end_) {
        window_.busy += end - std::max(start, last_end_);
        last_end_ = end;
    }
    const bool plainly_slow = window_.jobs >= 2 * width_ && window_.latency / window_.jobs > config_.always_wide;
    if (plainly_slow) {
        best_ = width_ = config_.cap;
        best_rate_ = 0;
        challenger_.reset();
        measured_ = true;
        window_ = {};
    } else if (window_.jobs >= window_jobs_per_worker * width_ && window_.busy >= shortest_window) {
        conclude(std::exchange(window_, {}));
    }
}

void Governor::conclude(const Window& window) {
    const double rate = window.jobs / static_cast<double>(window.busy.count());
    measured_ = true;
    if (const std::uint32_t tried = std::exchange(width_, best_); tried != best_) {
        // A window can be slow by accident, as when the system takes a core away. So a winner is not believed until it
        // has also beaten the window after it.
        if (rate > best_rate_ * clear_gain) {
            challenger_ = {tried, rate};
        } else {
            rest(tried, rate);
        }
        return;
    }
    if (const std::optional<Challenger> challenger = std::exchange(challenger_, {}); !challenger) {
        best_rate_ = best_rate_ > 0 ? (best_rate_ + rate) / 2 : rate;
        narrower_rest_ -= std::min(narrower_rest_, 1U);
        wider_rest_ -= std::min(wider_rest_, 1U);
    } else if (challenger->rate > rate * clear_gain) {
        best_rate_ = challenger->rate;
        rest(std::exchange(best_, challenger->width), rate);
    } else {
        best_rate_ = rate;
        rest(challenger->width, challenger->rate);
    }
    start_trial_if_due();
}

/// Trials never stop, since the work may change. A width that lost narrowly is the likeliest to win next, and the
/// cheapest to try.
void Governor::rest(std::uint32_t loser, double rate) {
    const double windows = (1 - rate / best_rate_) / trials_share;
    (loser < best_ ? narrower_rest_ : wider_rest_) = static_cast<std::uint32_t>(std::max(windows, shortest_rest));
}

void Governor::start_trial_if_due() {
    // Steps grow with the width, so that each can gain more than the noise.
    if (wider_rest_ == 0 && best_ < config_.cap) {
        width_ = std::min(best_ + std::max(best_ / 2, 1U), config_.cap);
    } else {
        width_ = narrower_rest_ == 0 ? std::max(best_ * 2 / 3, 1U) : best_;
    }
}

} // namespace pso::schedule
