#include "runtime/pacer.hpp"

#include <algorithm>

namespace pso::runtime {
namespace {

using list::Seconds;
using schedule::Lane;

/// The workers are as few as will have everything ready this much sooner than needed.
constexpr Seconds comfortable_lead{5};
/// They give way to the game's frames only while all of them together could still do so with this much to spare.
constexpr Seconds lead_to_give_way{1.5};
constexpr Nanoseconds between_margins = std::chrono::milliseconds(100);

/// Passes on the value that several threads may be changing, until what was passed last is the latest.
template <class T, class Tell>
void pass_on(const std::atomic<T>& wanted, const Tell& tell) {
    for (std::optional<T> told; told != wanted.load();) {
        tell(*(told = wanted.load()));
    }
}

} // namespace

void Pacer::add(std::shared_ptr<BatchState> batch) {
    Lock lock(mutex_);
    batches_.push_back(std::move(batch));
    active_.store(true);
    plan(lock);
}

void Pacer::replan() {
    if (active_.load()) {
        Lock lock(mutex_);
        plan(lock);
    }
}

void Pacer::advance() {
    if (Lock lock(mutex_, std::defer_lock); active_.load(std::memory_order_relaxed) && lock.try_lock()) {
        plan(lock);
    }
}

void Pacer::end_frame(Nanoseconds length) {
    if (Lock lock(mutex_, std::defer_lock); active_.load(std::memory_order_relaxed) && lock.try_lock()) {
        plan(lock, length);
    }
}

void Pacer::plan(Lock& lock, std::optional<Nanoseconds> frame) {
    const auto ended = std::ranges::partition(batches_, [](const auto& batch) { return !batch->done(); });
    const std::vector<std::shared_ptr<BatchState>> freed_later(ended.begin(), ended.end());
    batches_.erase(ended.begin(), ended.end());
    active_.store(!batches_.empty());

    std::vector<Slot*> nearby;
    needs_.clear();
    for (const std::shared_ptr<BatchState>& batch : batches_) {
        if (frame) {
            batch->playhead->follow(play_.now(), nearby);
        }
        batch->playhead->add_needs(needs_);
    }
    if (batches_.size() > 1) {
        std::ranges::sort(needs_, {}, &list::Need::due);
    }
    const bool became_playable = find_playable();
    // Moving a batch also wakes those who wait for it.
    const auto moved = assign_lanes() || became_playable ? batches_ : decltype(batches_)();
    if (const std::uint32_t width = width_.load(); frame && width != usual) {
        throttle_.record(*frame, width);
        last_frame_ = *frame;
    }
    if (batches_.empty() || !play_.playing()) {
        width_.store(usual);
    } else if (frame || width_.load() == usual || !moved.empty()) {
        width_.store(choose_width());
        trace_margin();
    }
    lock.unlock();

    for (Slot* const slot : nearby) {
        pool_.submit(*slot, Lane::paced);
    }
    for (const std::shared_ptr<BatchState>& batch : moved) {
        pass_on(batch->playhead->lane, [&](Lane lane) { pool_.move(batch, lane); });
    }
    pass_on(width_,
            [&](std::uint32_t width) { pool_.set_paced_width(width != usual ? std::optional(width) : std::nullopt); });
}

bool Pacer::find_playable() {
    if (std::ranges::all_of(batches_, [](const auto& batch) { return batch->playhead->playable(); })) {
        return false;
    }
    Seconds work{};
    for (const list::Need& need : needs_) {
        work += need.work;
    }
    const double share = needs_.empty() ? 0 : head_start(needs_, {.workers = pool_.most_paced()}) / work;
    bool any = false;
    for (const std::shared_ptr<BatchState>& batch : batches_) {
        any |= batch->playhead->set_head_start(share, batch->progress());
    }
    return any;
}

/// The batch that play needs first leads, and the others fill what room it leaves.
bool Pacer::assign_lanes() {
    const bool playing = play_.playing();
    const Playhead* leader = nullptr;
    Lane leaders_lane = playing ? Lane::paced : Lane::low;
    for (const std::shared_ptr<BatchState>& batch : batches_) {
        const Playhead& playhead = *batch->playhead;
        if (!batch->settled() && (leader == nullptr || playhead.next_due() < leader->next_due())) {
            leader = &playhead;
        }
        leaders_lane = playhead.playable() ? leaders_lane : std::min(leaders_lane, playhead.engines_lane.load());
    }
    bool changed = false;
    for (const std::shared_ptr<BatchState>& batch : batches_) {
        Playhead& playhead = *batch->playhead;
        Lane lane = &playhead == leader ? leaders_lane : Lane::low;
        lane = playhead.keeps_engines_lane.load() ? std::min(lane, playhead.engines_lane.load()) : lane;
        changed |= playhead.lane.exchange(lane) != lane;
    }
    return changed;
}

std::uint32_t Pacer::choose_width() const {
    const std::uint32_t most = std::max(pool_.most_paced(), 1U);
    const auto suffice = [&](std::uint32_t workers, Seconds lead) {
        return head_start(needs_, {.workers = workers, .to_spare = lead}) <= Seconds{};
    };
    if (!suffice(most, lead_to_give_way) ||
        std::ranges::any_of(batches_, [](const auto& batch) { return batch->playhead->is_on_detour(); })) {
        return most;
    }
    // A rest that would be cut short teaches nothing, and would only use up the lead.
    if (throttle_.wants_rest() &&
        (width_.load() == 0 || suffice(most, lead_to_give_way + last_frame_ * schedule::Throttle::rest_frames))) {
        return 0;
    }
    std::uint32_t width = 1;
    while (width < most && !suffice(width, comfortable_lead)) {
        ++width;
    }
    return std::min(width, throttle_.bearable());
}

void Pacer::trace_margin() {
    if (!trace_.enabled() || (last_margin_ && play_.now() - *last_margin_ < between_margins)) {
        return;
    }
    Seconds least = Seconds::max();
    for (const std::shared_ptr<BatchState>& batch : batches_) {
        least = std::min(least, batch->playhead->in_hand().value_or(least));
    }
    if (least != Seconds::max()) {
        last_margin_ = play_.now();
        trace_.add_margin(std::chrono::floor<Nanoseconds>(least), width_.load());
    }
}

} // namespace pso::runtime
