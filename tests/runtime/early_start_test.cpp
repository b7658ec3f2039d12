// Starting to play while the rest compiles, in simulated time. Unless a test says otherwise there are 200 PSOs of 100
// ms each, 8 workers while loading and 4 in play, so a whole load takes 2.5 s.
#include "runtime/fixture.hpp"

#include <psocache/list_tools.hpp>

namespace pso::test {
namespace {

using Time = std::chrono::nanoseconds;
using Arrival = std::function<Time(std::uint32_t program)>;

constexpr std::uint32_t route_size = 200;
constexpr std::uint32_t first_frame_size = 20;

Arrival evenly_over(Time length) {
    return [length](std::uint32_t program) {
        return length * (std::max(program + 1, first_frame_size) - first_frame_size) / (route_size - first_frame_size);
    };
}

List recording_of(const Arrival& arrival, std::uint32_t first = 0, std::uint32_t step = 1) {
    List list;
    // The list's own order says nothing.
    for (std::uint32_t row = first; row < route_size; row += step) {
        const std::uint32_t program = route_size - 1 - row;
        must(list.add(
            sample_desc(program),
            {.usage = {.compile_us = 30'000, .needed_ms = static_cast<std::uint32_t>(arrival(program) / 1ms)}}));
    }
    return list;
}

class EarlyStart : public CacheTest {
protected:
    EarlyStart() {
        options.workers.play = 4;
        use_executor(jobs, 8);
        driver.on_create([this](const FakeCreation& creation) {
            const std::size_t low = jobs.priority() == ThreadPriority::low ? 1 : 0;
            widest_in_play = std::max(widest_in_play, low_running += low);
            normal_in_play += playing ? 1 - low : 0;
            // Other jobs would wait for a part without shaders, which a simulated job cannot.
            if (!creation.desc.program.stages.empty()) {
                jobs.spend(creation.cached || creation.made == Made::linked ? 100us : cost);
            }
            low_running -= low;
            return Result<>();
        });
    }

    /// The hook counts into this object.
    ~EarlyStart() override { close(); }

    /// Lets the workers go on for this long.
    void pass(Time time) {
        bool over = false;
        jobs.post(
            [&] {
                jobs.spend(time);
                over = true;
            },
            ThreadPriority::normal);
        jobs.run_until([&] { return over; });
    }

    /// Returns how long the loading screen lasted.
    Time load(const List& list) {
        open();
        playing = false;
        cache->set_phase(Phase::loading);
        batch = cache->precache(list, {.early_start = true});
        return until_playable(batch);
    }

    Time until_playable(const Batch& awaited) {
        const Time start = clock.now();
        for (float fraction = 0; !awaited.headway().playable; fraction = awaited.headway().fraction) {
            pass(10ms);
            prime(10ms);
            EXPECT_GE(awaited.headway().fraction, fraction);
        }
        return clock.now() - start;
    }

    void prime(Time budget) {
        cache->prime(budget, [this](const Primer&) {
            clock.advance(priming_cost);
            return Primed::completed;
        });
    }

    /// Plays the route from `from` to `to`, and returns how many PSOs were not ready at their first draw.
    std::uint64_t play(const Arrival& arrival, Time to, Time from = {}) {
        const std::vector<Handle> handles = declare_range(0, route_size);
        cache->set_phase(Phase::gameplay);
        playing = true;
        for (Time now = from; now <= to; now += frame_time) {
            for (std::uint32_t program = 0; program < route_size; ++program) {
                if (arrival(program) <= now && arrival(program) > now - 2 * frame_time) {
                    (void)cache->get(handles[program], OnMiss::skip);
                }
            }
            pass(frame_time + harm(driver.counts().running));
            prime(2ms);
            end_frames();
        }
        return cache->stats().late + cache->stats().missed;
    }

    Time cost = 100ms;
    Time priming_cost = 100us;
    Time frame_time = 50ms;
    /// What this many compiles add to a frame.
    std::function<Time(std::size_t)> harm = [](std::size_t) { return Time{}; };

    Batch batch;
    bool playing = false;
    std::size_t low_running = 0;
    std::size_t widest_in_play = 0;
    std::size_t normal_in_play = 0;
};

TEST_F(EarlyStart, PlaysAfterLittleMoreThanTheFirstFrameAndTheRestComesInTimeAtLowPriority) {
    options.trace = true;
    const Arrival route = evenly_over(10s);
    const Time loading = load(recording_of(route));
    EXPECT_GE(loading, 300ms);
    EXPECT_LE(loading, 500ms);
    EXPECT_FALSE(batch.done());
    EXPECT_EQ(batch.headway().fraction, 1);
    EXPECT_EQ(batch.headway().time_left, 0ms);
    EXPECT_GT(batch.headway().in_hand, 200ms);

    EXPECT_EQ(play(route, 10s), 0U);
    EXPECT_TRUE(batch.done());
    EXPECT_EQ(cache->stats().hit, route_size);
    EXPECT_EQ(batch.headway().in_hand, std::nullopt);
    EXPECT_EQ(widest_in_play, 4U);
    EXPECT_EQ(normal_in_play, 0U);

    const std::vector<Report::Margin> margins = cache->report().margins;
    ASSERT_GT(margins.size(), 10U);
    EXPECT_GT(margins.back().in_hand, margins.front().in_hand);
    EXPECT_EQ(margins.front().workers, 4U);

    const StartTimes predicted =
        must(predict_start(recording_of(route), {.latency = cost, .workers = 8, .play_workers = 4}));
    EXPECT_NEAR(predicted.playable / loading, 1, 0.25);
    EXPECT_EQ(predicted.done, 2500ms);
}

TEST_F(EarlyStart, IsNotTheDefault) {
    open();
    batch = cache->precache(recording_of(evenly_over(10s)));
    pass(1s);
    EXPECT_FALSE(batch.headway().playable);
    EXPECT_EQ(batch.headway().fraction, batch.progress().fraction);
    cache->set_phase(Phase::gameplay);
    jobs.run();
    EXPECT_LT(batch.progress().ready, route_size / 2);
    EXPECT_TRUE(Batch().headway().playable);
}

TEST_F(EarlyStart, GivesTheTimeLeftUntilPlayable) {
    open();
    batch = cache->precache(recording_of(evenly_over(3s)), {.early_start = true});
    pass(500ms);
    const Headway early = batch.headway();
    const Time left = until_playable(batch);
    EXPECT_LE(std::chrono::abs(early.time_left.value_or(0ms) - left), 200ms);
    EXPECT_NEAR(early.fraction, std::chrono::duration<double>(500ms) / (500ms + left), 0.15);
}

TEST_F(EarlyStart, ARouteThatIsTooDenseWaitsAndDoesNotHitch) {
    const Arrival route = evenly_over(500ms);
    EXPECT_GE(load(recording_of(route)), 2300ms);
    EXPECT_EQ(play(route, 500ms), 0U);
}

TEST_F(EarlyStart, ASlowerMachineAndFewerWorkersWaitLonger) {
    const Arrival route = evenly_over(10s);
    cost = 300ms;
    EXPECT_GT(load(recording_of(route)), 3s);
    EXPECT_EQ(play(route, 10s), 0U);

    cost = 100ms;
    options.workers.play = 0;
    widest_in_play = 0;
    EXPECT_GT(load(recording_of(route)), 1400ms);
    EXPECT_EQ(play(route, 10s), 0U);
    EXPECT_EQ(widest_in_play, 1U);
}

TEST_F(EarlyStart, BurstsAreReadyWhenTheyCome) {
    const Arrival route = [](std::uint32_t program) { return Time((program + 10) / 30 * 2s); };
    EXPECT_LE(load(recording_of(route)), 310ms);
    EXPECT_EQ(play(route, 12s), 0U);
}

TEST_F(EarlyStart, TakesFewWorkersWhenTimeIsPlentifulAndWidensWhenPlayIsFaster) {
    const List list = recording_of(evenly_over(40s));
    frame_time = 100ms;
    options.trace = true;
    const auto workers_at_the_end = [&] { return cache->report().margins.back().workers; };
    load(list);
    EXPECT_EQ(play(evenly_over(40s), 5s), 0U);
    EXPECT_LE(workers_at_the_end(), 1U);

    load(list);
    EXPECT_EQ(play(evenly_over(10s), 3s), 0U);
    EXPECT_GE(workers_at_the_end(), 2U);
    EXPECT_LT(batch.headway().in_hand, 7s) << "at the recorded pace it would be 15 s";
    EXPECT_EQ(play(evenly_over(10s), 10s, 3100ms), 0U);
}

TEST_F(EarlyStart, APlayerWhoJumpsAheadMissesOnlyWhatComesAtOnce) {
    const Arrival route = evenly_over(20s);
    load(recording_of(route));
    EXPECT_LE(play(route, 20s, 12s), 3U);
    EXPECT_GE(cache->stats().hit, 70U);
}

TEST_F(EarlyStart, AStrayDrawDoesNotCostWhatComesNext) {
    const Arrival route = evenly_over(20s);
    load(recording_of(route));
    EXPECT_EQ(play(route, 3s), 0U);
    EXPECT_EQ(status(declare(180)), Status::pending);
    EXPECT_EQ(play(route, 20s, 3050ms), 1U);
}

TEST_F(EarlyStart, BacksOffWhileFramesSufferUnlessThatWouldMissADraw) {
    options.trace = true;
    frame_time = 20ms;
    harm = [](std::size_t compiles) { return compiles * 5ms; };
    const auto rests = [&] { return std::ranges::count(cache->report().margins, 0U, &Report::Margin::workers); };
    const Arrival route = evenly_over(60s);
    load(recording_of(route));
    EXPECT_EQ(play(route, 8s), 0U);
    const auto harmful = rests();

    harm = [](std::size_t) { return Time{}; };
    load(recording_of(route));
    EXPECT_EQ(play(route, 8s), 0U);
    EXPECT_GT(harmful, 2 * rests());

    harm = [](std::size_t compiles) { return compiles * 1ms; };
    load(recording_of(evenly_over(5s)));
    EXPECT_EQ(play(evenly_over(5s), 5s), 0U);
}

TEST_F(EarlyStart, BuildsItsLeadOnADenseRouteBeforeItRests) {
    frame_time = 20ms;
    const Arrival route = evenly_over(20s);
    load(recording_of(route));
    EXPECT_EQ(play(route, 5s), 0U);
    EXPECT_GT(batch.headway().in_hand, 4s);
}

TEST_F(EarlyStart, LeavesRoomForWhatStreamsAndEndsWithoutFramesWhileStreaming) {
    options.workers.play = 0;
    options.trace = true;
    const Arrival route = evenly_over(600s);
    load(recording_of(route));
    cache->set_phase(Phase::streaming);
    const Batch zone = cache->precache(declare_range(route_size, 3), Priority::high);
    pass(500ms);
    EXPECT_TRUE(zone.done());

    do {
        pass(frame_time);
        end_frames();
    } while (!batch.done() && cache->report().margins.back().workers > 0);
    ASSERT_FALSE(batch.done());
    jobs.run();
    EXPECT_TRUE(batch.done());
}

TEST_F(EarlyStart, CountsOnNoMoreWorkersThanTheEnginesLimit) {
    const Arrival route = evenly_over(10s);
    open();
    cache->set_worker_limit(1);
    batch = cache->precache(recording_of(route), {.early_start = true});
    EXPECT_GT(until_playable(batch), 10s);
    EXPECT_EQ(play(route, 10s), 0U);
}

TEST_F(EarlyStart, TwoBatchesShareTheWorkersEarliestDeadlineFirst) {
    const Arrival route = evenly_over(10s);
    open();
    const Batch even = cache->precache(recording_of(route, 0, 2), {.early_start = true});
    const Batch odd = cache->precache(recording_of(route, 1, 2), {.early_start = true});
    EXPECT_LE(until_playable(even) + until_playable(odd), 700ms);
    EXPECT_EQ(play(route, 10s), 0U);
    EXPECT_EQ(widest_in_play, 4U);
}

TEST_F(EarlyStart, HitsFromALaunchThatEndedHalfwayDoNotMakeTheRestLookCheap) {
    use_directory();
    const Arrival route = evenly_over(2s);
    open();
    (void)cache->precache(declare_range(0, 60));
    EXPECT_GT(load(recording_of(route)), 900ms);
    EXPECT_EQ(play(route, 2s), 0U);
    EXPECT_EQ(cache->stats().cache_hits, 60U);

    EXPECT_LE(load(recording_of(route)), 20ms);
    EXPECT_EQ(play(route, 2s), 0U);
    EXPECT_EQ(cache->stats().cache_hits, route_size);
}

TEST_F(EarlyStart, PrimesDuringPlayUnlessAFirstDrawCompiles) {
    options.prime = true;
    const Arrival route = evenly_over(10s);
    EXPECT_LE(load(recording_of(route)), 500ms);
    EXPECT_EQ(play(route, 10s), 0U);
    EXPECT_TRUE(batch.done());

    priming_cost = 8ms;
    List with_unused_rows = recording_of(route);
    for (std::uint32_t program = route_size; program < 2 * route_size; ++program) {
        must(with_unused_rows.add(sample_desc(program)));
    }
    load(with_unused_rows);
    EXPECT_TRUE(batch.done());
}

TEST_F(EarlyStart, WithFastLinkingItNeedsOnlyDrawablePipelines) {
    options.fast_link = capabilities().fast_link = true;
    cost = 20ms;
    const Arrival route = evenly_over(10s);
    load(recording_of(route));
    EXPECT_LT(batch.progress().ready, route_size / 4);
    EXPECT_EQ(play(route, 10s), 0U);
    EXPECT_EQ(cache->stats().linked, route_size);
}

TEST_F(EarlyStart, AnOlderListGoesByItsFramesAndOneWithoutUseIsLoadedWhole) {
    const Arrival route = evenly_over(20s);
    List older;
    List unused;
    for (std::uint32_t program = 0; program < route_size; ++program) {
        // A loading screen of 600 frames came first, and drew with one PSO.
        const auto first_use = static_cast<std::uint32_t>(program == 0 ? 0 : 600 + route(program) * 60 / 1s);
        must(older.add(sample_desc(program), {.usage = {.first_use = first_use}}));
        must(unused.add(sample_desc(program)));
    }
    EXPECT_LE(load(older), 500ms);
    EXPECT_EQ(play(route, 20s), 0U);

    load(unused);
    EXPECT_TRUE(batch.done());
}

TEST_F(EarlyStart, OnThreadsAWaitEndsAtPlayableAndTheRestFinishesDuringPlay) {
    options.workers.executor = nullptr;
    options.clock = {};
    hold_creations(route_size - 1);
    open();
    batch = cache->precache(recording_of(evenly_over(1h)), {.early_start = true});
    EXPECT_TRUE(batch.wait_playable(1h));
    EXPECT_GE(batch.progress().ready, first_frame_size);
    EXPECT_FALSE(batch.done());

    cache->set_phase(Phase::gameplay);
    gate.open();
    EXPECT_TRUE(eventually([&] {
        end_frames();
        return batch.done();
    }));
    EXPECT_EQ(batch.progress().ready, route_size);
}

TEST_F(EarlyStart, WithoutWorkersNothingIsLeftForPlay) {
    options.workers.deterministic = true;
    open();
    batch = cache->precache(recording_of(evenly_over(1h)), {.early_start = true});
    EXPECT_TRUE(batch.wait_playable(1h));
    EXPECT_TRUE(batch.done());
}

class TimeOfPlay : public CacheTest {
protected:
    void play(Time time) {
        for (; time > Time{}; time -= 100ms) {
            clock.advance(100ms);
            end_frames();
        }
    }

    [[nodiscard]] Usage usage(std::uint32_t program) const {
        const List list = cache->recording();
        return list.row(list.find(sample_desc(program)).value()).usage;
    }
};

TEST_F(TimeOfPlay, CountsFromTheStartOfTheGroupAndLeavesOutLoadingWaitingAndSuspension) {
    driver.on_create([this](const FakeCreation&) {
        clock.advance(100ms);
        return Result<>();
    });
    open();
    cache->set_phase(Phase::loading);
    play(5s);
    draw(declare(0));
    cache->set_phase(Phase::gameplay);
    play(2s);
    draw(declare(1));
    play(1s);
    cache->set_phase(Phase::loading);
    play(7s);
    cache->set_phase(Phase::streaming);
    play(1s);
    draw(declare(2));
    clock.advance(1h);
    end_frames();
    draw(declare(3));
    EXPECT_EQ(usage(0).needed_ms, 0U);
    EXPECT_EQ(usage(1).needed_ms, 2000U);
    EXPECT_EQ(usage(2).needed_ms, 4000U);
    EXPECT_EQ(usage(3).needed_ms, 4250U);

    play(100ms);
    cache->record_as("cave");
    play(1s);
    cache->record_as("cave", 2);
    play(500ms);
    draw(declare(2));
    draw(declare(4));
    EXPECT_EQ(usage(4).needed_ms, 1500U);
    EXPECT_EQ(usage(2).needed_ms, 1500U);
    EXPECT_EQ(usage(2).first_use, 160U);
}

TEST_F(TimeOfPlay, IsUnknownWithoutPhasesAndLaunchesKeepTheEarliest) {
    use_directory();
    const auto launch = [&](std::optional<Phase> phase, Time before_the_draw) {
        open();
        if (phase) {
            cache->set_phase(*phase);
        }
        play(before_the_draw);
        draw(declare(0));
        close();
        return must(List::load(options.directory + "/recorded.psolist")).row(0).usage.needed_ms;
    };
    EXPECT_EQ(launch(std::nullopt, 1s), Usage::never);
    EXPECT_EQ(launch(Phase::gameplay, 5s), 5000U);
    EXPECT_EQ(launch(Phase::gameplay, 3s), 3000U);
    EXPECT_EQ(launch(Phase::gameplay, 4s), 3000U);
}

} // namespace
} // namespace pso::test
