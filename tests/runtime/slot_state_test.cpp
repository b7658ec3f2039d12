// Every state that a slot can reach, under every event and circumstance, with no thread and no Cache.
#include "runtime/slot_state.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <vector>

namespace pso::runtime {

void PrintTo(SlotState state, std::ostream* out) {
    *out << "supply " << static_cast<int>(state.supply) << ", renewal " << static_cast<int>(state.renewal)
         << ", setback " << static_cast<int>(state.setback) << ", priming " << static_cast<int>(state.priming)
         << ", parts " << static_cast<int>(state.parts);
}

namespace {

template <class Enum>
std::vector<Enum> from_to(Enum first, Enum last) {
    std::vector<Enum> values;
    for (int value = static_cast<int>(first); value <= static_cast<int>(last); ++value) {
        values.push_back(static_cast<Enum>(value));
    }
    return values;
}

std::vector<Want> every_want() {
    return from_to(Want::pipeline, Want::parts);
}

bool is_failure(Event event) {
    return event >= Event::not_yet && event <= Event::banned;
}

/// The events with which an attempt at `goal` can end.
std::vector<Event> endings_of(Goal goal) {
    std::vector<Event> events = from_to(Event::not_yet, Event::banned);
    events.push_back(goal == Goal::parts  ? Event::made_parts
                     : goal == Goal::warm ? Event::warmed
                                          : Event::made_optimized);
    if (goal == Goal::drawable) {
        events.push_back(Event::made_provisional);
    }
    return events;
}

struct Move {
    SlotState before;
    Event event;
    Circumstances now;
    SlotState after;
    Action action;
};

/// Any attempt can end in any state, because others may have changed the slot while it ran.
std::vector<Move> moves_from(SlotState state) {
    std::vector<Move> moves;
    const auto add = [&](Event event, const Circumstances& now) {
        const Transition made = next(state, event, now);
        moves.push_back({state, event, now, made.state, made.action});
    };
    for (const Goal goal : from_to(Goal::drawable, Goal::parts)) {
        for (const Event event : endings_of(goal)) {
            for (unsigned bits = 0; bits < 16; ++bits) {
                add(event, {goal, (bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0, (bits & 8) != 0});
            }
        }
    }
    for (const Event event : from_to(Event::primed, Event::released)) {
        add(event, {});
    }
    return moves;
}

class SlotStates : public testing::Test {
protected:
    SlotStates() {
        for (std::size_t index = 0; index < states.size(); ++index) {
            for (const Move& move : moves_from(states[index])) {
                moves.push_back(move);
                if (std::find(states.begin(), states.end(), move.after) == states.end()) {
                    states.push_back(move.after);
                }
            }
        }
    }

    void expect_of_every_move(const std::function<bool(const Move&)>& holds) const {
        for (const Move& move : moves) {
            ASSERT_TRUE(holds(move)) << "event " << static_cast<int>(move.event) << " for goal "
                                     << static_cast<int>(move.now.goal) << " in "
                                     << testing::PrintToString(move.before);
        }
    }

    std::vector<SlotState> states{SlotState{}};
    std::vector<Move> moves;
};

TEST_F(SlotStates, ThoseThatCanBeReachedAreValid) {
    expect_of_every_move([](const Move& move) { return is_valid(move.after); });
    for (const Setback setback : from_to(Setback::none, Setback::banned)) {
        EXPECT_TRUE(
            std::any_of(states.begin(), states.end(), [&](SlotState state) { return state.setback == setback; }));
    }
}

TEST_F(SlotStates, OnlyAReleaseTakesAPipelineAway) {
    expect_of_every_move([](const Move& move) {
        return move.event == Event::released ? !move.after.resident() && move.after.parts == Parts::none
                                             : move.after.supply >= move.before.supply;
    });
}

TEST_F(SlotStates, EachActionMatchesItsChangeOfState) {
    expect_of_every_move([](const Move& move) {
        const bool was_staged = move.before.priming == Priming::staged;
        const bool is_staged = move.after.priming == Priming::staged;
        const bool same_supply = move.after.supply == move.before.supply;
        switch (move.action) {
        case Action::none: return same_supply && was_staged == is_staged;
        case Action::publish:
            return move.event <= Event::made_optimized && move.after.resident() && !was_staged && !is_staged;
        case Action::stage: return move.event == Event::made_optimized && same_supply && is_staged;
        case Action::promote: return was_staged && !is_staged && move.after.supply == Supply::optimized;
        case Action::clear: return !move.after.resident();
        }
        return false;
    });
}

TEST_F(SlotStates, AFailureThatComesAfterAnotherThreadsSuccessChangesNothing) {
    expect_of_every_move([](const Move& move) {
        const bool outrun = move.before.resident() && (move.now.goal == Goal::drawable || move.now.goal == Goal::warm);
        return !(is_failure(move.event) && outrun) || move.after == move.before;
    });
    expect_of_every_move([](const Move& move) {
        return !is_failure(move.event) || move.now.goal == Goal::optimized || move.after.renewal == move.before.renewal;
    });
}

TEST_F(SlotStates, AShortageOfMemoryNeverLosesAPso) {
    expect_of_every_move([](const Move& move) {
        const SlotState rested = next(move.after, Event::rested).state;
        const bool could_try = move.before.resident() || draw_may_try(move.before);
        return move.event != Event::shortage || !could_try ||
               (move.before.resident() ? rested.renewal == move.before.renewal : draw_may_try(rested));
    });
}

TEST_F(SlotStates, APipelineThatDrawsHaveSeenIsReplacedOnlyOnceTheNewOneIsPrimed) {
    expect_of_every_move([](const Move& move) {
        return !(move.now.primes && move.now.drawn && move.before.resident()) || move.action != Action::publish;
    });
}

TEST_F(SlotStates, AReloadIsAlwaysFollowedByAnAttempt) {
    for (const SlotState state : states) {
        const Goal goal = goal_for(next(state, Event::reloaded).state, {.draw = true});
        EXPECT_EQ(goal, state.resident() ? Goal::optimized : Goal::drawable) << testing::PrintToString(state);
    }
}

TEST_F(SlotStates, EveryBatchGetsItsOutcomeWithinTwoSuccessfulAttempts) {
    for (const SlotState start : states) {
        for (const Want want : every_want()) {
            SlotState state = start;
            bool warmed = false;
            for (int attempts = 0; !known_outcome(state, want) && !warmed; ++attempts) {
                const Goal goal = goal_for(state, {.batches = {want}});
                ASSERT_TRUE(attempts < 2 && still_applies(state, goal)) << testing::PrintToString(start);
                state = next(state, endings_of(goal).back(), {.goal = goal, .links = true}).state;
                warmed = goal == Goal::warm;
            }
        }
    }
}

TEST_F(SlotStates, WorkThatNobodyWaitsForComesToAnEndHoweverItsAttemptsEnd) {
    const std::function<bool(SlotState, int)> ends = [&](SlotState state, int attempts_left) {
        const Goal goal = goal_for(state, {});
        const std::vector<Event> endings = endings_of(goal);
        return goal == Goal::none ||
               (attempts_left > 0 && std::all_of(endings.begin(), endings.end(), [&](Event event) {
                    return ends(next(state, event, {.goal = goal, .links = true}).state, attempts_left - 1);
                }));
    };
    for (const SlotState state : states) {
        EXPECT_TRUE(ends(state, 3)) << testing::PrintToString(state);
        // An engine may wait for `Cache::unoptimized` to reach 0.
        EXPECT_TRUE(!awaits_optimizing(state) || goal_for(state, {}) != Goal::none || state.priming == Priming::staged);
    }
}

TEST(SlotState, ADrawGetsOneMoreTryAfterARefusalAndARequestNone) {
    const Circumstances drawable{.goal = Goal::drawable};
    const SlotState once = next(SlotState(), Event::refused, drawable).state;
    EXPECT_EQ(goal_for(once, {.draw = true}), Goal::drawable);
    EXPECT_EQ(goal_for(once, {.request = true}), Goal::none);
    EXPECT_EQ(known_outcome(once, Want::pipeline), Outcome::failed);
    EXPECT_EQ(goal_for(next(once, Event::refused, drawable).state, {.draw = true}), Goal::none);
}

} // namespace
} // namespace pso::runtime
