#include "runtime/slot_keeper.hpp"

#include "runtime/batch_state.hpp"

#include <utility>

namespace pso::runtime {
namespace {

using schedule::Lane;
using schedule::LaneSet;

constexpr int rests_to_end_at_once = 16;

Counter* counter_for(Counters& counters, Setback setback) {
    switch (setback) {
    case Setback::none:
    case Setback::spared:
    case Setback::shunned: break;
    case Setback::not_yet: return &counters.not_yet;
    case Setback::outdated: return &counters.outdated;
    case Setback::shortage:
    case Setback::resting:
    case Setback::failed_once:
    case Setback::failed: return &counters.failed;
    case Setback::unsupported: return &counters.unsupported;
    case Setback::banned: return &counters.banned;
    }
    return nullptr;
}

bool has_waiting_member(const Slot& slot) {
    const Member* member = slot.members;
    while (member != nullptr && member->stage != Member::Stage::waiting) {
        member = member->next;
    }
    return member != nullptr;
}

/// Whether the slot holds exactly what its state says.
[[maybe_unused]] bool matches_its_state(const Slot& slot) {
    const SlotState state = slot.state();
    const Slot::Extras none;
    const Slot::Extras& extras = slot.extras != nullptr ? *slot.extras : none;
    const Supply held = slot.native == nullptr                     ? Supply::absent
                        : slot.native->grade == Grade::provisional ? Supply::provisional
                                                                   : Supply::optimized;
    return state.supply == held && slot.pipeline.load() == (slot.native ? slot.native->pipeline : Pipeline::none) &&
           (state.priming == Priming::staged) == (extras.staged != nullptr) &&
           (state.parts == Parts::compiled) == (extras.parts != nullptr);
}

} // namespace

void SlotKeeper::apply(SlotLock& lock, Event event, const Circumstances& circumstances, const Product& made) {
    Slot& slot = lock.slot();
    const SlotState before = slot.state();
    const auto [after, action] = next(before, event, circumstances);
    slot.shared_state.store(after, std::memory_order_relaxed);

    if (after.resident() && !before.resident()) {
        residency_.touch(slot);
        note_made(slot);
    }
    switch (action) {
    case Action::none: break;
    case Action::publish: publish(lock, made.pipeline); break;
    case Action::stage: lock.discard(std::exchange(slot.extra().staged, made.pipeline)); break;
    case Action::promote: publish(lock, std::move(slot.extra().staged)); break;
    case Action::clear:
        publish(lock, nullptr);
        lock.discard(before.priming == Priming::staged ? std::move(slot.extra().staged) : nullptr);
        break;
    }
    if ((after.parts == Parts::compiled) != (before.parts == Parts::compiled)) {
        lock.discard(std::exchange(slot.extra().parts, after.parts == Parts::compiled ? made.parts : nullptr));
    }

    if (before.priming == Priming::none && after.priming != Priming::none) {
        add_unprimed(slot);
    }
    if (after.setback == Setback::resting && before.setback != Setback::resting) {
        std::uint8_t& rests = slot.extra().rests;
        rests_.add(slot, rests);
        rests = static_cast<std::uint8_t>(std::min(rests + 1, 255));
    } else if (action != Action::none && slot.extras != nullptr) {
        slot.extras->rests = 0;
    }
    count(after, 1);
    count(before, -1);
    PSOCACHE_ASSERT(matches_its_state(slot));
}

void SlotKeeper::note_made(Slot& slot) {
    counters_.never_used.add(slot.history.note_made() ? 1 : 0);
}

void SlotKeeper::publish(SlotLock& lock, NativePtr native) {
    Slot& slot = lock.slot();
    if (slot.native != nullptr) {
        residency_.leave(slot);
    }
    lock.discard(std::exchange(slot.native, std::move(native)));
    if (slot.native != nullptr) {
        slot.native->exposed.store(true, std::memory_order_relaxed);
        residency_.admit(slot);
    }
    slot.pipeline.store(slot.native != nullptr ? slot.native->pipeline : Pipeline::none, std::memory_order_release);
}

void SlotKeeper::count(SlotState state, std::int64_t change) {
    if (awaits_optimizing(state)) {
        counters_.unoptimized.add(change);
    } else if (Counter* const counter = state.resident() ? nullptr : counter_for(counters_, state.setback)) {
        counter->add(change);
    }
}

void SlotKeeper::reschedule(SlotLock& lock) {
    Slot& slot = lock.slot();
    const SlotState state = slot.state();
    if (graph_.stopped()) {
        return;
    }
    Lane own = Lane::none;
    if (goal_for(state, {}) != Goal::none) {
        own = state.renewal == Renewal::reload ? Lane::reload : Lane::optimize;
    }
    slot.withdraw((LaneSet{Lane::reload, Lane::optimize} - LaneSet{own}) |
                  (state.resident() ? asking_lanes : LaneSet{}));
    if (!slot.requests().empty()) {
        lock.afterwards([this, &slot] { pool_.submit_again(slot); });
    }
    if (own != Lane::none) {
        lock.afterwards([this, &slot, own] { pool_.submit(slot, own); });
    }
    if (slot.extras != nullptr && slot.extras->lease != nullptr && own == Lane::none && slot.requests().empty() &&
        lock.attempt() == nullptr && !has_waiting_member(slot)) {
        lock.discard(std::move(slot.extras->lease));
    }
}

bool SlotKeeper::evict(Slot& slot) {
    SlotLock lock(locks_, slot, std::defer_lock);
    if (!lock.try_lock() || slot.native == nullptr || slot.members != nullptr || lock.attempt() != nullptr ||
        slot.state().priming != Priming::none) {
        return false;
    }
    slot.withdraw(asking_lanes);
    apply(lock, Event::released);
    reschedule(lock);
    return true;
}

void SlotKeeper::end_rests() {
    Slot* slot = nullptr;
    for (int ended = 0; ended < rests_to_end_at_once && (slot = rests_.take_rested()) != nullptr; ++ended) {
        SlotLock lock(locks_, *slot);
        apply(lock, Event::rested);
        reschedule(lock);
    }
}

Slot* SlotKeeper::take_unprimed() {
    const std::lock_guard lock(unprimed_mutex_);
    if (unprimed_.empty()) {
        return nullptr;
    }
    Slot* const slot = unprimed_.front();
    unprimed_.pop_front();
    return slot;
}

void SlotKeeper::add_unprimed(Slot& slot) {
    const std::lock_guard lock(unprimed_mutex_);
    unprimed_.push_back(&slot);
}

} // namespace pso::runtime
