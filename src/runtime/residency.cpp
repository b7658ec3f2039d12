#include "runtime/residency.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace pso::runtime {
namespace {

/// A rank is a stamp, with this added unless the pipeline is cold. The lowest rank is evicted first.
constexpr std::uint64_t warm_rank = std::uint64_t{1} << 32;
/// Filing a pipeline again is about this many times cheaper than evicting or destroying one.
constexpr std::uint32_t refiles_per_eviction = 16;

std::uint64_t rank_of(const Slot& slot) {
    const std::uint32_t last_used = slot.last_used.load(std::memory_order_relaxed);
    const std::uint32_t touched = slot.touched.load(std::memory_order_relaxed);
    const bool cold = slot.claim.load(std::memory_order_relaxed).cold != 0 && last_used <= touched;
    return cold ? last_used : warm_rank + std::max(last_used, touched);
}

/// The share of a frame that one kind of housekeeping may take. A few steps are always allowed, so that it gets done.
class Slice {
public:
    explicit Slice(const Clock& clock) : clock_(clock), start_(clock.now()) {}

    /// Counts a step, and answers whether there is room for another.
    [[nodiscard]] bool spend(std::uint32_t refiles) {
        spent_ += refiles;
        return ++steps_ < fewest_steps ||
               (spent_ < Residency::most_per_frame * refiles_per_eviction && clock_.now() - start_ < duration);
    }

private:
    static constexpr std::uint32_t fewest_steps = 8;
    static constexpr Nanoseconds duration = std::chrono::microseconds(20);

    const Clock& clock_;
    const Nanoseconds start_;
    std::uint32_t steps_ = 0;
    std::uint32_t spent_ = 0;
};

} // namespace

Residency::Residency(Backend& backend, const Options& options, const Clock& clock, Stamps& stamps)
    : budget_(options.resident_budget),
      frames_ahead_(options.frames_ahead),
      clock_(clock),
      stamps_(stamps),
      graveyard_(backend),
      frame_start_(stamps.now()) {}

void Residency::admit(Slot& slot) {
    if (has_budget()) {
        const std::lock_guard lock(mutex_);
        std::optional<Roll::iterator>& place = slot.native->place;
        if (!place) {
            place = roll_.emplace_hint(roll_.end(), rank_of(slot), Roll::mapped_type{.native = slot.native.get()});
        }
        (*place)->second.holders.push_back(&slot);
    }
}

void Residency::leave(Slot& slot) {
    if (has_budget()) {
        const std::lock_guard lock(mutex_);
        std::optional<Roll::iterator>& place = slot.native->place;
        std::vector<Slot*>& holders = place.value()->second.holders;
        *std::find(holders.rbegin(), holders.rend(), &slot) = holders.back();
        holders.pop_back();
        if (holders.empty()) {
            roll_.erase(*place);
            place.reset();
        }
    }
}

void Residency::touch(Slot& slot) const {
    slot.touched.store(stamps_.now(), std::memory_order_relaxed);
    slot.claim.store({.batch = slot.claim.load(std::memory_order_relaxed).batch}, std::memory_order_relaxed);
}

void Residency::cool(Slot& slot) {
    slot.touched.store(stamps_.now(), std::memory_order_relaxed);
    slot.claim.store({.batch = slot.claim.load(std::memory_order_relaxed).batch, .cold = 1}, std::memory_order_relaxed);
    if (has_budget() && slot.native != nullptr) {
        const std::lock_guard lock(mutex_);
        refile(slot.native->place.value(), rank_of(slot));
    }
}

void Residency::refile(Roll::iterator place, std::uint64_t rank) {
    Roll::node_type node = roll_.extract(place);
    node.key() = rank;
    Native& native = *node.mapped().native;
    native.place = roll_.insert(roll_.end(), std::move(node));
}

Residency::Step Residency::step(Evict evict) {
    const std::unique_lock turn(evicting_, std::try_to_lock);
    std::unique_lock lock(mutex_, std::defer_lock);
    if (!turn || !lock.try_lock() || roll_.size() <= budget_) {
        return Step::finished;
    }
    const auto front = roll_.begin();
    const Native* const native = front->second.native;
    const std::span<Slot* const> holders = front->second.holders;
    // A shared pipeline goes only when all of its slots let go, so it ranks as the highest of them.
    std::uint64_t rank = 0;
    for (const Slot* holder : std::exchange(victim_, nullptr) == native ? holders.last(1) : holders) {
        rank = std::max(rank, rank_of(*holder));
    }
    if (rank > front->first) {
        refile(front, rank);
        return Step::refiled;
    }
    if (front->first % warm_rank >= spared_from_.load(std::memory_order_relaxed)) {
        return Step::finished;
    }

    Slot& holder = *holders.back();
    const bool last = holders.size() == 1;
    lock.unlock();
    if (evict(holder)) {
        evicted_.add(last ? 1 : 0);
        victim_ = last ? nullptr : native;
        return Step::evicted;
    }
    if (lock.try_lock() && !roll_.empty() && roll_.begin()->second.native == native) {
        refile(roll_.begin(), warm_rank + stamps_.now());
    }
    return Step::refiled;
}

void Residency::end_frame(const FrameMarks& marks, Evict evict) {
    bool room = true;
    if (has_budget()) {

        spared_from_.store(frame_start_, std::memory_order_relaxed);
        Slice slice(clock_);
        for (Step made{}; room && (made = step(evict)) != Step::finished;) {
            room = slice.spend(made == Step::evicted ? refiles_per_eviction : 1);
        }
        frame_start_ = stamps_.advance();
    }
    // A worker may have been evicting just then, and must not be told to stop.
    const bool evicting_behind = !room || (has_budget() && living() > budget_);

    graveyard_.end_frame(marks.submitted + frames_ahead_, marks.completed);
    Slice slice(clock_);
    for (room = true; room && graveyard_.destroy_one();) {
        room = slice.spend(refiles_per_eviction);
    }
    behind_.store(evicting_behind || !room, std::memory_order_relaxed);
}

void Residency::catch_up(Evict evict) {
    for (int round = 0; round < 2 && behind_.load(std::memory_order_relaxed); ++round) {
        for (std::uint32_t refiles = 0; refiles < refiles_per_eviction && step(evict) == Step::refiled; ++refiles) {
        }
        graveyard_.destroy_one();
    }
}

} // namespace pso::runtime
