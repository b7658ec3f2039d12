#include "runtime/attempts.hpp"

#include "key/interface.hpp"

#include <utility>

namespace pso::runtime {
namespace {

using schedule::Lane;

/// Members whose rows do not fit `current` are left out.
Demand demand_for(const Slot& slot, InterfaceHash current = InterfaceHash::unknown) {
    schedule::LaneSet asked = slot.requests() & asking_lanes;
    // Until a draw has vouched for the description, the paced lane only lets the slot's members go sooner.
    if (!slot.history.drawn()) {
        asked.remove(Lane::paced);
    }
    Demand demand{.draw = asked.has(Lane::urgent), .request = !(asked - schedule::LaneSet{Lane::urgent}).empty()};
    for (const Member* member = slot.members; member != nullptr; member = member->next) {
        if (member->stage == Member::Stage::waiting && key::compatible(member->interface_hash, current)) {
            demand.batches.add(member->want);
        }
    }
    return demand;
}

bool has_recorded_interface(const Slot& slot) {
    const Member* member = slot.members;
    while (member != nullptr && member->interface_hash == InterfaceHash::unknown) {
        member = member->next;
    }
    return member != nullptr;
}

} // namespace

bool Attempts::run(schedule::Turn& turn) {
    Member* const member = turn.queue() != nullptr ? &static_cast<Member&>(turn.job()) : nullptr;
    Slot& slot = member != nullptr ? *member->slot : static_cast<Slot&>(turn.job());
    Errand errand(graph_, Haste::none, turn.priority());
    SlotLock lock = keeper_.lock(slot);
    if (member != nullptr) {
        member->queued = false;
    }
    if (graph_.stopped() || (member != nullptr && member->stage != Member::Stage::waiting)) {
        return false;
    }
    if (Attempt* const other = lock.attempt(); other != nullptr && !overtakes(lock, *other, errand)) {
        // That attempt queues again whatever it leaves undone.
        return false;
    }

    const schedule::LaneSet asked = slot.requests() & asking_lanes;
    Demand demand = demand_for(slot);
    demand.request = demand.request && builder_.owner() == Owner::library;
    const SlotState state = slot.state();
    // A request that has been served meanwhile must not lend its lane to the slot's optimisation.
    const bool served = member == nullptr && state.resident() && !asked.empty();
    const Goal goal = served ? Goal::none : goal_for(state, demand);
    if (goal == Goal::none) {
        slot.withdraw(asked);
        keeper_.reschedule(lock);
        return false;
    }
    const bool for_draw = demand.draw && goal == Goal::drawable;
    if (for_draw) {
        errand.hurry();
    }
    perform(lock, goal,
            {.errand = &errand,
             .turn = &turn,
             .for_draw = for_draw,
             .deferrals = member != nullptr ? std::optional(member->deferrals) : std::nullopt});
    return true;
}

/// A skipped draw passes its urgency to the attempt in flight, or has the pipeline made again if the game may starve
/// that attempt's thread.
bool Attempts::overtakes(SlotLock& lock, Attempt& other, const Errand& errand) {
    const Slot& slot = lock.slot();
    if (slot.state().resident() || !slot.requests().has(Lane::urgent)) {
        return false;
    }
    other.for_draw = true;
    if (other.flight.owner().on_low_priority_thread()) {
        return !errand.on_low_priority_thread();
    }
    other.flight.owner().hurry();
    return false;
}

Lookup Attempts::answer(const Slot& slot) const {
    if (const Pipeline pipeline = slot.pipeline.load(std::memory_order_acquire); pipeline != Pipeline::none) {
        return {pipeline, Status::waited};
    }
    if (graph_.stopped()) {
        return {.status = Status::cancelled};
    }
    const SlotState state = slot.state();
    return {.status = state.resident() || draw_may_try(state) ? Status::pending : Status::failed};
}

Lookup Attempts::block(Slot& slot) {
    Errand errand(graph_, Haste::urgent);
    SlotLock lock = keeper_.lock(slot);
    for (bool may_wait = true;;) {
        // One of the engine's callbacks may be asking for the very PSO that it was called for.
        if (const Lookup lookup = answer(slot); lookup.status != Status::pending || lock.attempted_by_this_thread()) {
            return lookup;
        }
        if (Attempt* const other = lock.attempt(); other != nullptr && may_wait) {
            other->for_draw = true;
            may_wait = lock.wait(errand, *other) == Waited::landed;
        } else if (perform(lock, Goal::drawable, {.errand = &errand, .for_draw = true})) {
            return {.status = slot.state().setback == Setback::not_yet ? Status::pending : Status::failed};
        } else {
            lock.lock();
        }
    }
}

Lookup Attempts::try_at_once(Slot& slot) {
    Errand errand(graph_, Haste::impatient);
    SlotLock lock = keeper_.lock(slot);
    if (answer(slot).status == Status::pending && lock.attempt() == nullptr) {
        perform(lock, Goal::drawable, {.errand = &errand, .for_draw = true});
    }
    return answer(slot);
}

Lookup Attempts::try_if_shunned(Slot& slot) {
    Errand errand(graph_, Haste::urgent);
    SlotLock lock = keeper_.lock(slot);
    if (answer(slot).status == Status::pending && lock.attempt() == nullptr) {
        perform(lock, Goal::drawable, {.errand = &errand, .for_draw = true, .only_if_shunned = true});
    }
    return answer(slot);
}

void Attempts::host(Slot& slot, Errand& errand, FunctionRef<bool()> create) {
    SlotLock lock = keeper_.lock(slot);
    while (lock.attempt() != nullptr && lock.wait(errand, *lock.attempt()) == Waited::landed) {
    }
    Attempt attempt(slot, errand, true);
    lock.begin(attempt);
    lock.unlock();

    Settler::Ending ending{.goal = Goal::warm, .work = {.span = {.start = clock_.now()}}};
    const bool made = create();
    ending.work.span.end = clock_.now();

    lock.lock();
    lock.end(attempt);
    // Where no batch is waiting, the report goes on saying why precaching did not make it.
    const bool awaited = made && slot.members != nullptr;
    (void)settler_.take_in(lock, ending, awaited ? Expected(Product{}) : Obstacle{Cause::withdrawn});
}

void Attempts::see_through(const BatchState& batch, Errand::Deadline deadline) {
    Errand errand(graph_);
    for (const Member& member : batch.members) {
        SlotLock lock = keeper_.lock(*member.slot);
        for (bool may_wait = true; member.stage == Member::Stage::waiting && !lock.attempted_by_this_thread();) {
            if (graph_.stopped() || std::chrono::steady_clock::now() >= deadline) {
                return;
            }
            if (Attempt* const other = lock.attempt(); other != nullptr && may_wait) {
                may_wait = lock.wait(errand, *other, deadline) == Waited::landed;
            } else {
                perform(lock, goal_for(member.slot->state(), demand_for(*member.slot)), {.errand = &errand});
                lock.lock();
            }
        }
    }
}

bool Attempts::perform(SlotLock& lock, Goal goal, Caller caller) {
    Slot& slot = lock.slot();
    Attempt attempt(slot, *caller.errand, caller.for_draw);
    Settler::Ending ending{.goal = goal, .mounts = settler_.mounts(), .work = {.by_job = caller.turn != nullptr}};
    const bool vets = has_recorded_interface(slot);
    if (demand_for(slot).request) {
        slot.history.note_asked();
    }
    for (const Member* member = slot.members; member != nullptr && caller.for_draw; member = member->next) {
        if (member->batch->playhead != nullptr) {
            member->batch->playhead->note_late(*member);
        }
    }
    const auto hear = [&](bool stuck, const Attempt& inner) {
        set_stuck(attempt, stuck, &inner == &attempt, ending, caller);
    };
    // If a callback has started this attempt, the ones that made the callback cannot go on either.
    const auto tell_all = [&](bool stuck) {
        for (const Attempt* each : keeper_.locks().attempts_on(caller.errand->thread())) {
            if (each->set_stuck) {
                (*each->set_stuck)(stuck, attempt);
            }
        }
    };
    attempt.set_stuck = hear;
    caller.set_stuck = tell_all;
    caller.reloads = slot.state().renewal == Renewal::reload;
    const key::Shape shape = builder_.shape(slot);
    if (shape.involves_libraries()) {
        ending.landings = builder_.libraries().landings();
    }
    if (shape.links && slot.extra().lease == nullptr) {
        slot.extra().lease = builder_.libraries().lease();
    }
    lock.begin(attempt);
    lock.unlock();

    if (shape.links) {
        ask_for_libraries(slot, caller.for_draw);
    }
    ending.work.span.start = clock_.now();
    const Expected<Product> made = builder_.build(slot, slots_.name(slot), goal, caller, [&](InterfaceHash current) {
        ending.interface_hash = current;
        return !vets || is_wanted(attempt, current);
    });
    ending.work.span.end = clock_.now();
    ending.work.load = caller.turn != nullptr ? caller.turn->load() : schedule::Load::unknown;

    lock.lock();
    lock.end(attempt);
    ending.voided = attempt.voided;
    ending.for_draw = attempt.for_draw || slot.requests().has(Lane::urgent);
    if (ending.for_draw && !caller.for_draw && goal == Goal::drawable) {
        // A draw has come meanwhile, and may not be able to wait for the same threads.
        ending.landings.reset();
    }
    const std::shared_ptr<Lease> lease = shape.links && caller.only_if_shunned ? slot.extra().lease : nullptr;
    const bool failed = settler_.take_in(lock, ending, made);
    if (lease != nullptr && !failed && !slot.state().resident()) {
        // The draw is about to ask a worker for the link, which needs the libraries that were made here.
        slot.extra().lease = lease;
    }
    // What was made and is not wanted is destroyed after this, with no lock held.
    lock.unlock();
    if (shape.involves_libraries()) {
        settler_.resume_parked();
    }
    return failed;
}

void Attempts::ask_for_libraries(const Slot& link, bool for_draw) {
    // A batch has the libraries among its own members.
    const Lane lane = for_draw ? Lane::urgent : schedule::first_of(link.requests() & asking_lanes);
    for (Slot* const library : lane != Lane::none ? builder_.libraries_of(link) : std::vector<Slot*>()) {
        if (const SlotState state = library->state(); !state.resident() && draw_may_try(state)) {
            pool_.submit(*library, lane);
        }
    }
}

void Attempts::set_stuck(Attempt& attempt, bool stuck, bool in_own_call, Settler::Ending ending, const Caller& caller) {
    // Whoever is refused a wait for the errand must then find the attempt stuck, so that is set first and cleared last.
    if (!stuck) {
        caller.errand->set_stuck(false);
    }
    // A draw gets a try of its own if the call is another PSO's, or if a low-priority thread may only have been
    // starved.
    const Cause cause = in_own_call && !caller.errand->on_low_priority_thread() ? Cause::stuck : Cause::refused;
    SlotLock lock = keeper_.lock(*attempt.slot);
    if (std::exchange(attempt.stuck, stuck) == stuck) {
        return;
    }
    if (!stuck) {
        if (caller.reloads && !attempt.voided) {
            // Giving up has dropped the reload, and its pipeline is coming after all.
            keeper_.apply(lock, Event::reloaded);
        }
        return;
    }
    ending.work = {.span = {ending.work.span.start, clock_.now()}};
    ending.voided = attempt.voided;
    ending.for_draw = attempt.for_draw;
    settler_.give_up(lock, ending, {cause, {Errc::failed, "stuck: the driver has not returned within the time limit"}});
    lock.unlock();
    caller.errand->set_stuck(true);
    builder_.libraries().note_landing();
    settler_.resume_parked();
    if (caller.turn != nullptr) {
        caller.turn->abandon();
    }
}

bool Attempts::is_wanted(const Attempt& attempt, InterfaceHash current) {
    const SlotLock lock = keeper_.lock(*attempt.slot);
    const Demand demand = demand_for(*attempt.slot, current);
    const bool cancelled = demand_for(*attempt.slot).batches.empty();
    return attempt.for_draw || attempt.slot->state().resident() || demand.draw || demand.request ||
           !demand.batches.empty() || cancelled;
}

} // namespace pso::runtime
