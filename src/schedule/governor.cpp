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
constexpr std::uint32_t longest_rest = 64;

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
    if (width_ != best_) {
        // A window can be slow by accident, as when the system takes a core away. So a winner is not believed until it
        // has also beaten the window after it.
        if (rate > best_rate_ * clear_gain) {
            challenger_ = {std::exchange(width_, best_), rate};
        } else {
            end_failed_trial();
        }
    } else if (const std::optional<Challenger> challenger = std::exchange(challenger_, {})) {
        if (challenger->rate > rate * clear_gain) {
            best_ = challenger->width;
            best_rate_ = challenger->rate;
            failed_trials_ = 0;
            start_trial();
        } else {
            best_rate_ = rate;
            end_failed_trial();
        }
    } else {
        best_rate_ = best_rate_ > 0 ? (best_rate_ + rate) / 2 : rate;
        if (rest_ == 0) {
            start_trial();
        } else {
            --rest_;
        }
    }
}

void Governor::end_failed_trial() {
    // The other side is tried next. Once both have lost, trials thin out but never stop: the work may change.
    width_ = best_;
    widen_ = !widen_;
    failed_trials_ = std::min(failed_trials_ + 1, 8U);
    rest_ = failed_trials_ < 2 ? 0 : std::min(2U << failed_trials_, longest_rest);
}

void Governor::start_trial() {
    widen_ = best_ < config_.cap && (widen_ || best_ == 1);
    // Steps grow with the width, so that each can gain more than the noise.
    width_ = widen_ ? std::min(best_ + std::max(best_ / 2, 1U), config_.cap) : std::max(best_ * 2 / 3, 1U);
}

} // namespace pso::schedule
