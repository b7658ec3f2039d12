#include "runtime/telemetry.hpp"

#include <algorithm>
#include <utility>

namespace pso::runtime {
namespace {

/// A trace that is left on stops growing here.
constexpr std::size_t max_trace_events = 1'000'000;
constexpr std::uint64_t samples_to_compare = 8;

template <class T>
std::vector<T> copy_of(const StableArray<T>& array) {
    std::vector<T> copy(array.size());
    for (std::uint32_t index = 0; index < copy.size(); ++index) {
        copy[index] = array[index];
    }
    return copy;
}

} // namespace

void Timings::add_priming(Nanoseconds duration) {
    primed.add();
    primed_slowly.add(duration >= slow_priming ? 1 : 0);
}

Finding Timings::quick_compile_is_faster() const {
    if (quick.count() < samples_to_compare || compile.count() < samples_to_compare) {
        return Finding::unknown;
    }
    // A smaller gain is not worth compiling twice.
    return quick.get() * 10 < compile.get() * 7 ? Finding::yes : Finding::no;
}

Measurements Timings::update(Measurements earlier) const {
    if (compile.count() > 0) {
        earlier.compile_time = compile.get();
    }
    if (hit.count() > 0) {
        earlier.hit_time = hit.get();
    }
    if (const Finding finding = quick_compile_is_faster(); finding != Finding::unknown) {
        earlier.quick_compile_is_faster = finding;
    }
    if (primed.get() >= 2) {
        // The very first draw is slow on any driver, and keys that share code are quick on any.
        const bool often_slow = primed_slowly.get() >= 2 && primed_slowly.get() * 8 >= primed.get();
        earlier.compiles_at_first_draw = often_slow ? Finding::yes : Finding::no;
    }
    return earlier;
}

void Trace::add(Report::Creation creation) {
    const std::lock_guard lock(mutex_);
    if (!enabled_ || creations_.size() >= max_trace_events) {
        return;
    }
    const auto thread = std::find(threads_.begin(), threads_.end(), std::this_thread::get_id());
    creation.thread = static_cast<std::uint32_t>(thread - threads_.begin());
    if (thread == threads_.end()) {
        threads_.push_back(std::this_thread::get_id());
    }
    creation.start -= origin_;
    creations_.emplace_back(std::move(creation));
}

void Trace::add_margin(Nanoseconds in_hand, std::uint32_t workers) {
    const Nanoseconds now = clock_->now() - origin_;
    const std::lock_guard lock(mutex_);
    if (margins_.size() < max_trace_events) {
        margins_.emplace_back(Report::Margin{.time = now, .in_hand = in_hand, .workers = workers});
    }
}

void Trace::phase_changed() {
    const Nanoseconds now = clock_->now() - origin_;
    const std::lock_guard lock(mutex_);
    frame_start_ = frames_.size() == 0 ? now : frame_start_;
}

void Trace::before_present() {
    if (enabled_) {
        const Nanoseconds now = clock_->now() - origin_;
        const std::lock_guard lock(mutex_);
        present_start_ = now;
    }
}

void Trace::end_frame(const Counters& counters) {
    if (!enabled_) {
        return;
    }
    const Nanoseconds now = clock_->now() - origin_;
    const std::lock_guard lock(mutex_);
    const std::uint64_t blocked_ns = counters.blocked_ns.get();
    const std::uint64_t misses = counters.missed.get() + counters.late.get();
    if (frames_.size() < max_trace_events) {
        frames_.emplace_back(Report::Frame{.start = frame_start_,
                                           .duration = now - frame_start_,
                                           .present = now - present_start_.value_or(now),
                                           .blocked = Nanoseconds(blocked_ns - blocked_ns_),
                                           .misses = static_cast<std::uint32_t>(misses - misses_)});
    }
    frame_start_ = now;
    present_start_.reset();
    blocked_ns_ = blocked_ns;
    misses_ = misses;
}

void Trace::fill(Report& report) const {
    report.creations = copy_of(creations_);
    report.frames = copy_of(frames_);
    report.margins = copy_of(margins_);
    std::stable_sort(report.creations.begin(), report.creations.end(),
                     [](const Report::Creation& a, const Report::Creation& b) { return a.start < b.start; });
    if (report.frames.empty()) {
        return;
    }
    std::vector<Nanoseconds> durations(report.frames.size());
    std::transform(report.frames.begin(), report.frames.end(), durations.begin(),
                   [](const Report::Frame& frame) { return frame.duration; });
    const auto median = durations.begin() + static_cast<std::ptrdiff_t>((durations.size() - 1) / 2);
    std::nth_element(durations.begin(), median, durations.end());
    for (Report::Frame& frame : report.frames) {
        frame.stall = std::max(frame.duration - *median, Nanoseconds{});
    }
}

} // namespace pso::runtime
