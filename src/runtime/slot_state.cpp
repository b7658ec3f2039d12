#include "runtime/slot_state.hpp"

#include <psocache/assert.hpp>

namespace pso::runtime {
namespace {

/// Nothing but a reload changes these.
bool is_final(Setback setback) {
    return setback == Setback::failed || setback == Setback::unsupported || setback == Setback::banned;
}

/// A pipeline that came whole, from the disk cache or a reload, has left no parts for later misses to link.
Parts parts_after(Supply made, Parts before, bool links) {
    if (!links) {
        return Parts::none;
    }
    return made == Supply::provisional || before == Parts::compiled ? Parts::compiled : Parts::wanted;
}

Transition first_pipeline(SlotState state, Supply made, const Circumstances& now) {
    if (now.goal != Goal::drawable) {
        return {state};
    }
    state.supply = made;
    state.renewal = made == Supply::provisional ? Renewal::optimize : Renewal::none;
    state.setback = Setback::none;
    state.priming = now.primes && !now.for_draw ? Priming::own : Priming::none;
    state.parts = parts_after(made, state.parts, now.links);
    return {state, Action::publish};
}

Transition replacement(SlotState state, Supply made, const Circumstances& now) {
    const bool improves =
        state.renewal != Renewal::none || (state.supply == Supply::provisional && state.priming != Priming::staged);
    if (made == Supply::provisional || !improves) {
        return {state};
    }
    state.renewal = Renewal::none;
    state.setback = Setback::none;
    state.parts = parts_after(made, state.parts, now.links);
    // A pipeline that nobody has drawn with or primed can be replaced unnoticed, which saves priming both.
    const bool unnoticed = state.priming == Priming::own && !now.drawn;
    if (state.priming == Priming::staged || (now.primes && !unnoticed)) {
        state.priming = Priming::staged;
        return {state, Action::stage};
    }
    state.supply = made;
    return {state, Action::publish};
}

Setback setback_without_pipeline(Setback before, Event failure, bool for_draw) {
    if (is_final(before)) {
        return before;
    }
    switch (failure) {
    case Event::not_yet: return Setback::not_yet;
    case Event::outdated: return Setback::outdated;
    case Event::spared: return Setback::spared;
    case Event::shunned: return Setback::shunned;
    case Event::stuck: return Setback::failed;
    case Event::unsupported: return Setback::unsupported;
    case Event::banned: return Setback::banned;
    case Event::shortage:
        // One shortage during precaching must not keep the first draw from trying.
        return for_draw || before == Setback::shortage || before == Setback::resting ? Setback::resting
                                                                                     : Setback::shortage;
    default: return before == Setback::failed_once ? Setback::failed : Setback::failed_once;
    }
}

SlotState after_failure(SlotState state, Event failure, const Circumstances& now) {
    if (!still_applies(state, now.goal)) {
        return state;
    }
    if (now.goal == Goal::parts && (state.resident() || failure != Event::not_yet)) {
        // Parts are only a shortcut. The whole pipeline serves instead.
        state.parts = Parts::none;
    } else if (!state.resident()) {
        state.setback = setback_without_pipeline(state.setback, failure, now.for_draw);
    } else if (failure == Event::not_yet || failure == Event::shortage) {
        // The old pipeline goes on drawing meanwhile.
        state.setback = failure == Event::not_yet ? Setback::not_yet : Setback::resting;
    } else {
        state.renewal = Renewal::none;
        state.setback = Setback::failed;
    }
    return state;
}

Transition transition(SlotState state, Event event, const Circumstances& now) {
    switch (event) {
    case Event::made_provisional:
    case Event::made_optimized: {
        const Supply made = event == Event::made_provisional ? Supply::provisional : Supply::optimized;
        return state.resident() ? replacement(state, made, now) : first_pipeline(state, made, now);
    }
    case Event::made_parts:
        state.parts = Parts::compiled;
        state.setback = !state.resident() && state.setback == Setback::not_yet ? Setback::none : state.setback;
        break;
    case Event::warmed: state.setback = state.resident() ? state.setback : Setback::none; break;

    case Event::not_yet:
    case Event::outdated:
    case Event::shortage:
    case Event::spared:
    case Event::shunned:
    case Event::refused:
    case Event::stuck:
    case Event::unsupported:
    case Event::banned: return {after_failure(state, event, now)};

    case Event::primed: {
        const bool staged = state.priming == Priming::staged;
        state.priming = Priming::none;
        state.supply = staged ? Supply::optimized : state.supply;
        return {state, staged ? Action::promote : Action::none};
    }
    case Event::reloaded:
        state.parts = Parts::none;
        state.renewal = state.resident() ? Renewal::reload : Renewal::none;
        if (state.resident() || (state.setback != Setback::not_yet && state.setback != Setback::outdated)) {
            state.setback = Setback::none;
        }
        break;
    case Event::mounted:
        if (state.resident() && state.setback == Setback::not_yet) {
            state.renewal = Renewal::reload;
            state.setback = Setback::none;
        }
        break;
    case Event::rested:
        if (state.setback == Setback::resting) {
            state.setback = state.resident() ? Setback::none : Setback::shortage;
        }
        break;
    case Event::released: state.parts = Parts::none; return {state.resident() ? SlotState{} : state, Action::clear};
    }
    return {state};
}

} // namespace

Transition next(SlotState state, Event event, const Circumstances& circumstances) {
    PSOCACHE_ASSERT(is_valid(state));
    const Transition made = transition(state, event, circumstances);
    PSOCACHE_ASSERT(is_valid(made.state));
    return made;
}

bool is_valid(SlotState state) {
    if (!state.resident()) {
        return state.renewal == Renewal::none && state.priming == Priming::none && state.parts != Parts::wanted;
    }
    if (state.renewal == Renewal::optimize &&
        (state.supply != Supply::provisional || state.priming == Priming::staged)) {
        return false;
    }
    const bool postponed = state.setback == Setback::not_yet || state.setback == Setback::resting;
    return state.setback == Setback::none ||
           (state.renewal == Renewal::none ? state.setback == Setback::failed : postponed);
}

Goal goal_for(SlotState state, Demand demand) {
    const Flags<Want> batches = demand.batches;
    if (state.resident()) {
        const bool renews =
            state.renewal != Renewal::none && (state.setback == Setback::none || batches.has(Want::replacement));
        if (renews && state.renewal == Renewal::reload) {
            return Goal::optimized;
        }
        if (state.parts == Parts::wanted || (batches.has(Want::parts) && state.parts == Parts::none)) {
            return Goal::parts;
        }
        return renews ? Goal::optimized : Goal::none;
    }
    const bool left_to_draws =
        state.setback == Setback::failed_once || state.setback == Setback::spared || state.setback == Setback::shunned;
    const bool asked = demand.draw || (demand.request && !left_to_draws);
    if ((asked && draw_may_try(state)) || batches.has(Want::pipeline) || batches.has(Want::replacement)) {
        return Goal::drawable;
    }
    if (batches.has(Want::parts) && state.parts == Parts::none) {
        return Goal::parts;
    }
    return batches.has(Want::warm) ? Goal::warm : Goal::none;
}

bool still_applies(SlotState state, Goal goal) {
    switch (goal) {
    case Goal::none: break;
    case Goal::drawable:
    case Goal::warm: return !state.resident();
    case Goal::optimized: return state.renewal != Renewal::none;
    case Goal::parts: return state.parts != Parts::compiled;
    }
    return false;
}

std::optional<Outcome> known_outcome(SlotState state, Want want) {
    if (want == Want::parts && state.parts == Parts::compiled) {
        return Outcome::ready;
    }
    if (!state.resident()) {
        if (state.setback == Setback::unsupported) {
            return Outcome::skipped;
        }
        const bool failed = is_final(state.setback) || state.setback == Setback::failed_once;
        return failed ? std::optional(Outcome::failed) : std::nullopt;
    }
    if (want == Want::parts || (want == Want::replacement && state.renewal == Renewal::reload)) {
        return std::nullopt;
    }
    return want == Want::replacement && state.setback == Setback::failed ? Outcome::failed : Outcome::ready;
}

bool awaits_priming(SlotState state, Want want) {
    return (want == Want::pipeline && state.priming == Priming::own) ||
           (want == Want::replacement && state.priming != Priming::none);
}

bool draw_may_try(SlotState state) {
    return !is_final(state.setback) && state.setback != Setback::resting;
}

bool awaits_optimizing(SlotState state) {
    return state.supply == Supply::provisional && state.setback == Setback::none &&
           (state.renewal != Renewal::none || state.priming == Priming::staged);
}

} // namespace pso::runtime
