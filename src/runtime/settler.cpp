#include "runtime/settler.hpp"

#include "key/interface.hpp"

namespace pso::runtime {
namespace {

Event event_of(Cause cause) {
    switch (cause) {
    case Cause::not_yet: return Event::not_yet;
    case Cause::outdated:
    case Cause::misfit: return Event::outdated;
    case Cause::spared: return Event::spared;
    case Cause::shunned: return Event::shunned;
    case Cause::stuck: return Event::stuck;
    case Cause::unsupported: return Event::unsupported;
    case Cause::shortage: return Event::shortage;
    case Cause::banned: return Event::banned;
    default: return Event::refused;
    }
}

Event event_of(Goal goal, const Product& made) {
    if (goal == Goal::parts || goal == Goal::warm) {
        return goal == Goal::parts ? Event::made_parts : Event::warmed;
    }
    return made.pipeline->grade == Grade::provisional ? Event::made_provisional : Event::made_optimized;
}

Outcome outcome_of(Cause cause) {
    switch (cause) {
    case Cause::not_yet: return Outcome::not_yet;
    case Cause::unsupported:
    case Cause::misfit:
    case Cause::spared:
    case Cause::shunned: return Outcome::skipped;
    default: return Outcome::failed;
    }
}

std::optional<Outcome> skipped_if_outdated(const Member& member, InterfaceHash current) {
    return key::compatible(member.interface_hash, current) ? std::nullopt : std::optional(Outcome::skipped);
}

} // namespace

bool Settler::take_in(SlotLock& lock, const Ending& ending, const Expected<Product>& made) {
    bool failed = false;
    if (!made && made.obstacle().cause == Cause::device_lost) {
        if (!context_.graph.stopped()) {
            context_.graph.stop();
            lock.afterwards([this, message = made.obstacle().error.message] {
                context_.log.warn("the device is lost, so precaching stops: {}", message);
                context_.batches.cancel_all();
            });
        }
    } else if (made && !ending.voided) {
        succeed(lock, ending, *made);
    } else if (!made && made.obstacle().cause == Cause::deferred) {
        context_.batches.defer(lock);
    } else if (!made && made.obstacle().cause == Cause::waiting) {
        if (ending.landings && context_.builder.libraries().park(lock.slot(), *ending.landings)) {
            return false;
        }
    } else if (!ending.voided && made.obstacle().cause != Cause::withdrawn && !context_.graph.stopped() &&
               still_applies(lock.slot().state(), ending.goal)) {
        failed = fail(lock, ending, made.obstacle());
    }
    context_.batches.put_back(lock);
    context_.keeper.reschedule(lock);
    return failed;
}

void Settler::give_up(SlotLock& lock, const Ending& ending, const Obstacle& obstacle) {
    if (!take_in(lock, ending, obstacle)) {
        report(lock, ending, obstacle);
    }
}

void Settler::resume_parked() {
    for (Slot* const slot : context_.builder.libraries().take_pardoned()) {
        SlotLock lock = context_.keeper.lock(*slot);
        lock.void_attempts();
        context_.keeper.apply(lock, Event::reloaded);
        context_.keeper.reschedule(lock);
    }
    for (Slot* const slot : context_.builder.libraries().take_woken()) {
        SlotLock lock = context_.keeper.lock(*slot);
        context_.batches.put_back(lock);
        context_.keeper.reschedule(lock);
    }
}

Circumstances Settler::circumstances(const Slot& slot, const Ending& ending) const {
    // Nothing can be drawn with a library, and the description of a graphics link does not say how to.
    const key::Shape shape = context_.builder.shape(slot);
    const bool can_prime = !shape.involves_libraries() || shape.traces();
    return {.goal = ending.goal,
            .for_draw = ending.for_draw,
            .drawn = slot.history.drawn(),
            .primes = primes_ && can_prime && !context_.graph.stopped(),
            .links = context_.builder.links(slot)};
}

void Settler::succeed(SlotLock& lock, const Ending& ending, const Product& made) {
    Slot& slot = lock.slot();
    context_.keeper.apply(lock, event_of(ending.goal, made), circumstances(slot, ending), made);
    if (made.pipeline != nullptr) {
        const bool fetched = ending.interface_hash != InterfaceHash::unknown;
        context_.recorder.learn(slot, fetched ? ending.interface_hash : made.pipeline->interface_hash,
                                made.pipeline->compile_us);
    }
    if (slot.extras != nullptr && slot.state().setback == Setback::none &&
        std::exchange(slot.extras->reported, false)) {
        context_.failures.forget(context_.interner.digest(slot.key));
    }
    context_.batches.settle(lock, ending.work, [&](const Member& member) -> std::optional<Outcome> {
        const bool warmed = ending.goal == Goal::warm && member.want == Want::warm;
        const std::optional<Outcome> outdated = skipped_if_outdated(member, ending.interface_hash);
        if (warmed && !member.discards) {
            context_.keeper.note_made(slot);
        }
        return warmed && !outdated ? Outcome::ready : outdated;
    });
}

bool Settler::fail(SlotLock& lock, const Ending& ending, const Obstacle& obstacle) {
    Slot& slot = lock.slot();
    const bool resident = slot.state().resident();
    const Cause cause = obstacle.cause;
    if (ending.goal == Goal::parts && (resident || cause != Cause::not_yet)) {
        context_.keeper.apply(lock, event_of(cause), circumstances(slot, ending));
        context_.batches.settle(lock, ending.work, [&](Member& member) {
            // The whole pipeline serves instead of the parts.
            member.want = member.want == Want::parts ? Want::pipeline : member.want;
            return skipped_if_outdated(member, ending.interface_hash);
        });
        return false;
    }
    if (cause == Cause::not_yet && !postpone(slot, ending)) {
        return false;
    }

    context_.keeper.apply(lock, event_of(cause), circumstances(slot, ending));
    if (cause == Cause::outdated) {
        slot.history.forget_asked();
    } else if (cause == Cause::misfit || cause == Cause::spared) {
        // Neither applies to a draw, so one that has asked meanwhile is still served.
        slot.history.forget_asked();
        slot.withdraw(asking_lanes - schedule::LaneSet{schedule::Lane::urgent});
    } else {
        slot.withdraw(asking_lanes);
        context_.recorder.learn(slot, resident ? InterfaceHash::unknown : ending.interface_hash, 0);
    }
    if (cause != Cause::not_yet && cause != Cause::spared) {
        report(lock, ending, obstacle);
    }
    context_.batches.settle(lock, ending.work, [&](const Member& member) {
        // Whoever joined an outdated attempt with a fitting row, or wants only parts of a resident slot, still waits.
        const bool concerned = cause != Cause::outdated && (!resident || member.want != Want::parts);
        const std::optional<Outcome> outdated = skipped_if_outdated(member, ending.interface_hash);
        return concerned && !outdated ? outcome_of(cause) : outdated;
    });
    return true;
}

bool Settler::postpone(Slot& slot, const Ending& ending) {
    std::vector<Member> again;
    for (const Member* member = slot.members; member != nullptr; member = member->next) {
        if (member->stage == Member::Stage::waiting) {
            again.push_back(*member);
        }
    }
    if (slot.state().resident()) {
        again.emplace_back(slot, Want::replacement);
    } else if (ending.for_draw || again.empty() || !(slot.requests() & asking_lanes).empty()) {
        again.emplace_back(slot, Want::pipeline);
    }
    return context_.late_content.add(ending.mounts, again);
}

void Settler::report(SlotLock& lock, const Ending& ending, const Obstacle& obstacle) {
    Slot& slot = lock.slot();
    const Digest digest = context_.interner.digest(slot.key);
    const std::string name(context_.slots.name(slot));
    std::string message = fmt::format("PSO {}: {}", name.empty() ? to_string(digest) : name, obstacle.error.message);

    // Patches and other platforms' rows are everyday causes. The report lists them, and a batch sums up what is gone.
    bool everyday = obstacle.cause == Cause::outdated || obstacle.cause == Cause::shunned ||
                    (obstacle.cause == Cause::misfit && !lock.slot().state().resident()) ||
                    (obstacle.cause == Cause::unsupported && !ending.for_draw);
    bool recorded = false;
    for (Member* member = slot.members; member != nullptr && obstacle.cause == Cause::gone; member = member->next) {
        if (member->stage == Member::Stage::waiting) {
            member->batch->count_gone(message);
            everyday = true;
            recorded = recorded || member->recorded;
        }
    }
    if (recorded) {
        lock.afterwards([this, &slot] { context_.builder.note_gone(slot); });
    }
    slot.extra().reported = true;
    if (context_.failures.note({.digest = digest, .name = name, .error = obstacle.error}) && !everyday) {
        lock.afterwards([this, message = std::move(message)] { context_.log.warn("{}", message); });
    }
}

} // namespace pso::runtime
