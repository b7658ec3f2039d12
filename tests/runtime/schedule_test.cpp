// Who compiles what, when, and how many at once. All of it runs in simulated time, so every figure is exact.
#include "runtime/fixture.hpp"
#include "support/manual_executor.hpp"

#include "platform/thread.hpp"

#include <map>

namespace pso::test {
namespace {

class Schedule : public CacheTest {
protected:
    /// The simulated time that the queued work takes.
    std::chrono::nanoseconds finish(const Batch& batch) {
        const std::chrono::nanoseconds start = clock.now();
        jobs.run_until([&] { return batch.done(); });
        return clock.now() - start;
    }

    /// The most creations that run at once while `count` more start.
    std::size_t peak_over(std::size_t count) {
        const std::size_t until = started() + count;
        std::size_t peak = 0;
        for (std::size_t seen = started(); seen < until && jobs.step(); seen = started()) {
            peak = started() > seen ? std::max(peak, driver.counts().running) : peak;
        }
        return peak;
    }

    /// Programs with their variants side by side.
    static List families(std::uint32_t programs, std::uint32_t variants) {
        List list;
        for (std::uint32_t i = 0; i < programs * variants; ++i) {
            must(list.add(sample_desc(i / variants, i % variants)));
        }
        return list;
    }
};

TEST_F(Schedule, TwoWorkersNeverRepeatOneProgramsCompileWhileOtherWorkWaits) {
    // As on real drivers, a variant is nearly free once its program has been compiled.
    std::map<std::uint32_t, std::chrono::nanoseconds> compiled_at;
    std::size_t full_compiles = 0;
    simulate(8, [&](const FakeCreation& creation) -> std::chrono::nanoseconds {
        const auto ready = compiled_at.try_emplace(program_of(creation.desc), clock.now() + 30ms).first->second;
        full_compiles += clock.now() < ready ? 1 : 0;
        return clock.now() < ready ? 30ms : 100us;
    });
    open();
    const std::chrono::nanoseconds took = finish(cache->precache(families(64, 4)));
    EXPECT_LT(full_compiles, 64U + 8U);
    EXPECT_LE(took, 9 * 31ms);
    EXPECT_EQ(started(), 256U);
}

TEST_F(Schedule, OneProgramsVariantsStillUseEveryWorker) {
    simulate(4);
    open();
    EXPECT_LE(finish(cache->precache(families(1, 41))), 110ms);
}

TEST_F(Schedule, AProgramsVariantsGoOnAfterItsFirstFailsOrIsCancelled) {
    simulate(4);
    driver.on_create([&](const FakeCreation& creation) {
        jobs.spend(10ms);
        return creation.desc == sample_desc(0) ? Error{} : Result<>();
    });
    open();
    const Batch first = precache({1});
    const Batch batch = cache->precache(families(2, 4));
    jobs.run_until([&] { return started() == 2; });
    first.cancel();
    finish(batch);
    EXPECT_EQ(batch.progress().ready, 7U);
}

TEST_F(Schedule, ALongCompileDoesNotStartLast) {
    List list = sample_list(120);
    must(list.add(sample_desc(120), {.usage = {.first_use = 120, .compile_us = 300'000}}));
    for (std::uint32_t program = 0; program < 120; ++program) {
        must(list.add(sample_desc(program), {.usage = {.compile_us = 10'000}}));
    }
    simulate(4, [](const FakeCreation& creation) { return program_of(creation.desc) == 120 ? 300ms : 10ms; });
    open();
    // Started last, it would end at 600 ms; the work divided evenly takes 375.
    EXPECT_LE(finish(cache->precache(list)), 420ms);
}

TEST_F(Schedule, SharedModulesAreMadeOnceAndReleasedWhenTheBatchIsDone) {
    simulate(4);
    open();
    finish(cache->precache(families(30, 4)));
    jobs.run();
    EXPECT_EQ(driver.counts().prepared, 30U * 2 + 1);
    // The layout may stay for the pipelines that were made with it.
    EXPECT_LE(driver.counts().live_prepared, 1U);
    EXPECT_LE(source.live_assets(), 1U);
}

TEST_F(Schedule, ModulesDoNotPileUpDuringALongBatch) {
    open();
    cache->precache(families(300, 2)).wait();
    EXPECT_LT(driver.counts().peak_prepared, 100U);
}

TEST_F(Schedule, EachPlatformHasItsCapAndNeverMoreThanTheCores) {
    const std::map<Platform, std::uint32_t> caps{{Platform::desktop, 8},
                                                 {Platform::xbox_series, 8},
                                                 {Platform::ps5, 6},
                                                 {Platform::switch2, 4},
                                                 {Platform::mobile, 2}};
    simulate(0);
    options.workers.cap.reset();
    for (const auto& [platform, cap] : caps) {
        options.workers.platform = platform;
        open();
        finish(cache->precache(sample_list(20)));
        EXPECT_EQ(driver.counts().peak_running, std::min(cap, platform::core_count()));
    }
}

TEST_F(Schedule, TheMemoryBudgetLimitsCompilesButAllowsOne) {
    simulate(32);
    options.workers.memory_per_compile = 100;
    for (const auto& [budget, peak] : std::map<std::uint64_t, std::size_t>{{0, 32}, {1, 1}, {399, 3}}) {
        options.workers.memory_budget = budget;
        open();
        finish(cache->precache(sample_list(64)));
        EXPECT_EQ(driver.counts().peak_running, peak);
    }
}

TEST_F(Schedule, ALimitAppliesMidBatchAndLosesNothing) {
    simulate(8);
    open();
    const Batch batch = cache->precache(sample_list(100));
    EXPECT_EQ(peak_over(20), 8U);
    cache->set_worker_limit(1);
    EXPECT_EQ(peak_over(10), 1U);

    cache->set_worker_limit(0);
    jobs.run();
    EXPECT_EQ(started(), 30U);
    EXPECT_EQ(status(declare(99)), Status::pending);
    jobs.run();
    EXPECT_EQ(status(declare(99)), Status::ready);
    EXPECT_EQ(started(), 31U);

    cache->set_worker_limit(1'000);
    EXPECT_EQ(peak_over(30), 8U);
    finish(batch);
    EXPECT_EQ(batch.progress().ready, 100U);
    EXPECT_EQ(started(), 100U);
}

TEST_F(Schedule, StreamingUsesFewWorkersAtLowPriority) {
    std::vector<ThreadPriority> priorities;
    simulate(8, [&](const FakeCreation&) {
        priorities.push_back(jobs.priority());
        return 10ms;
    });
    options.workers.background = 2;
    open();
    const Batch batch = cache->precache(sample_list(60));
    EXPECT_EQ(peak_over(16), 8U);
    EXPECT_THAT(std::exchange(priorities, {}), Each(ThreadPriority::normal));

    cache->set_phase(Phase::streaming);
    peak_over(8);
    EXPECT_EQ(peak_over(10), 2U);
    EXPECT_THAT(std::exchange(priorities, {}), Each(ThreadPriority::low));

    cache->set_phase(Phase::loading);
    EXPECT_GE(peak_over(16), 8U);
    finish(batch);
    EXPECT_EQ(priorities.back(), ThreadPriority::normal);
}

TEST_F(Schedule, AMissWhileStreamingRunsAtOnceAtNormalPriority) {
    std::map<std::uint32_t, ThreadPriority> priorities;
    simulate(8, [&](const FakeCreation& creation) {
        priorities[program_of(creation.desc)] = jobs.priority();
        return program_of(creation.desc) == 9 ? 10ms : 500ms;
    });
    open();
    cache->set_phase(Phase::streaming);
    cache->precache(sample_list(10));
    jobs.run_until([&] { return started() == 1; });
    const std::chrono::nanoseconds asked = clock.now();
    jobs.run_until([&] { return status(declare(9)) == Status::ready; });
    EXPECT_EQ(clock.now() - asked, 10ms);
    EXPECT_EQ(priorities.at(9), ThreadPriority::normal);
    jobs.run();
}

TEST_F(Schedule, GameplayLeavesWorkersAsleepExceptForAMiss) {
    simulate(8);
    open();
    cache->set_phase(Phase::gameplay);
    const Batch batch = cache->precache(sample_list(10), {.priority = Priority::high});
    end_frames(3);
    jobs.run();
    EXPECT_EQ(started(), 0U);
    end_frames(3);
    EXPECT_FALSE(jobs.step());

    EXPECT_EQ(status(declare(4)), Status::pending);
    jobs.run();
    EXPECT_THAT(order(), ElementsAre(4));

    cache->set_phase(Phase::loading);
    finish(batch);
    EXPECT_EQ(started(), 10U);
}

/// A driver whose hits contend for a lock, so that two at once is fastest, and whose compiles scale.
class Governor : public Schedule {
protected:
    Governor() {
        use_directory();
        options.disk.quiet_time = options.disk.max_delay = 3'600s;
    }

    void warm(std::uint32_t count) {
        open();
        cache->precache(sample_list(count)).wait();
    }

    void simulate_driver() {
        simulate(8, [this](const FakeCreation& creation) -> std::chrono::nanoseconds {
            if (!creation.cached) {
                return 20ms;
            }
            std::erase_if(hits_, [&](std::chrono::nanoseconds end) { return end <= clock.now(); });
            constexpr std::array cost{58us, 70us, 200us, 400us, 520us, 660us, 800us, 960us};
            const std::chrono::nanoseconds took = hits_contend ? cost.at(hits_.size()) : 500us;
            hits_.push_back(clock.now() + took);
            return took;
        });
    }

    bool hits_contend = true;

private:
    std::vector<std::chrono::nanoseconds> hits_;
};

TEST_F(Governor, RunsContendedHitsNarrowAndRemembersIt) {
    warm(1'500);
    simulate_driver();
    open();
    // Two at a time take 35 us each, one 58 and eight 120.
    EXPECT_LE(finish(cache->precache(sample_list(1'500))), 1'500 * 50us);
    EXPECT_EQ(cache->stats().cache_hits, 1'500U);
    EXPECT_EQ(cache->profile().measured.hit_workers, 2U);

    open();
    EXPECT_EQ(cache->profile().measured.hit_workers, 2U);
}

TEST_F(Governor, RunsHitsWideOnADriverThatRewardsIt) {
    warm(1'500);
    hits_contend = false;
    simulate_driver();
    open();
    // Eight at a time take 63 us each, and two 250.
    EXPECT_LE(finish(cache->precache(sample_list(1'500))), 1'500 * 110us);
}

TEST_F(Governor, RunsCompilesWide) {
    simulate_driver();
    open();
    EXPECT_LE(finish(cache->precache(sample_list(400))), 400 * 20ms / 8 * 11 / 10);
}

TEST_F(Governor, AMixedBatchGetsBoth) {
    List list = sample_list(1'000);
    for (std::uint32_t i = 0; i < 80; ++i) {
        must(list.add(sample_desc(5'000 + i), {.usage = {.first_use = i * 12}}));
    }
    warm(1'000);
    simulate_driver();
    open();
    // The compiles alone take 200 ms on eight workers, and 800 on the two that suit the hits.
    EXPECT_LE(finish(cache->precache(list)), 290ms);
}

class EngineJobs : public CacheTest {
protected:
    EngineJobs() { use_executor(executor, 4); }
    ~EngineJobs() override { close(); }

    ManualExecutor executor;
};

TEST_F(EngineJobs, DoAllTheWorkEvenWithOneThread) {
    open();
    const Batch batch = cache->precache(sample_list(30));
    EXPECT_EQ(started(), 0U);
    EXPECT_LE(executor.pending().size(), 4U);
    executor.run_all();
    EXPECT_EQ(batch.progress().ready, 30U);
}

TEST_F(EngineJobs, TheOnlyThreadMayBlockOnWorkThatIsQueuedBehindIt) {
    open();
    Batch batch;
    executor.post(
        [&] {
            draw(declare(9));
            batch.wait();
        },
        ThreadPriority::normal);
    batch = cache->precache(sample_list(10));
    ASSERT_TRUE(executor.run_one());
    EXPECT_EQ(batch.progress().ready, 10U);
    executor.run_all();
    EXPECT_EQ(started(), 10U);
}

TEST_F(EngineJobs, MayRunAfterTheCacheIsGone) {
    open();
    const Batch batch = cache->precache(sample_list(10));
    close();
    ASSERT_THAT(executor.pending(), testing::Not(IsEmpty()));
    executor.run_all();
    EXPECT_EQ(started(), 0U);
    EXPECT_EQ(batch.progress().cancelled, 10U);
}

TEST_F(EngineJobs, MayRunInsidePostWithoutTheStackGrowing) {
    struct Immediate final : Executor {
        void post(std::function<void()> job, ThreadPriority /*priority*/) override {
            deepest = std::max(deepest, ++depth);
            job();
            --depth;
        }
        int depth = 0;
        int deepest = 0;
    } immediate;
    simulate(4);
    use_executor(immediate, 4);
    open();
    EXPECT_TRUE(cache->precache(sample_list(300)).done());
    EXPECT_LE(immediate.deepest, 8);
    (void)status(declare(5'000));
    EXPECT_EQ(status(declare(5'000)), Status::ready);
    close();
}

TEST_F(EngineJobs, TheSourceMayUseTheCache) {
    source.on_shader([&](const ShaderStage& stage) {
        if (stage.shader == sample_shader(1)) {
            precache({2}, Priority::high);
            cache->request(declare(3));
            draw(declare(4));
            precache({5}).wait();
            EXPECT_EQ(status(declare(1)), Status::pending);
            EXPECT_THAT(cache->report().failures, IsEmpty());
        }
    });
    options.workers.cap = 1;
    for (const bool serialize : {false, true}) {
        options.workers.serialize = serialize;
        open();
        precache({1});
        executor.run_all();
        EXPECT_THAT(order(), UnorderedElementsAre(1, 2, 3, 4, 5));
    }
}

} // namespace
} // namespace pso::test
