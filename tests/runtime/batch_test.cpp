// Batches, their progress, priming, and the recording that feeds the next launch's batch.
#include "runtime/fixture.hpp"

#include <set>

namespace pso::test {
namespace {

class Batches : public CacheTest {
protected:
    /// The programs that a fresh launch compiles from `list`.
    std::vector<std::uint32_t> compiled(const List& list, const BatchOptions& filter = {}) {
        open();
        cache->precache(list, filter).wait();
        return order();
    }
};

TEST_F(Batches, AnEmptyOneIsDoneAtOnce) {
    open();
    for (const Batch& batch : {Batch(), precache({}), cache->precache(List()), cache->precache_recorded(),
                               cache->content_mounted(), cache->reload(sample_shader(1))}) {
        EXPECT_TRUE(batch.done());
        EXPECT_TRUE(batch.wait_for(0ns));
        EXPECT_EQ(batch.progress().total, 0U);
        EXPECT_EQ(batch.progress().fraction, 1.0F);
        batch.set_priority(Priority::high);
        batch.cancel();
        batch.mark_cold();
        batch.wait();
    }
}

TEST_F(Batches, HandlesCompileInTheOrderGivenAndOnlyWhenAsked) {
    open();
    const Batch batch = precache({5, 3, 9, 1});
    end_frames(3);
    EXPECT_FALSE(batch.done());
    EXPECT_EQ(started(), 0U);
    batch.wait();
    EXPECT_THAT(order(), ElementsAre(5, 3, 9, 1));
    for (const FakeCreation& creation : driver.history()) {
        EXPECT_EQ(creation.thread, std::this_thread::get_id());
    }
}

TEST_F(Batches, RowsCompileFirstNeededFirst) {
    List list;
    must(list.add(sample_desc(1)));
    must(list.add(sample_desc(2), {.usage = {.first_use = 900}}));
    must(list.add(sample_desc(3), {.usage = {.first_use = 0}}));
    must(list.add(sample_desc(4), {.usage = {.first_use = 30}}));
    EXPECT_THAT(compiled(list), ElementsAre(3, 4, 2, 1));
}

TEST_F(Batches, OptionsSelectRows) {
    List list;
    must(list.add(sample_desc(1), {.usage = {.mask = 1, .launches = 1, .last_launch = 100}, .groups = {"cave"}}));
    must(list.add(sample_desc(2), {.usage = {.mask = 2, .launches = 5, .last_launch = 200}, .groups = {"city"}}));
    must(list.add(sample_desc(3)));
    EXPECT_THAT(compiled(list, {.groups = {"city", "moon"}}), ElementsAre(2));
    EXPECT_THAT(compiled(list, {.usage = 1}), UnorderedElementsAre(1, 3));
    EXPECT_THAT(compiled(list, {.min_launches = 2}), ElementsAre(2));
    EXPECT_THAT(compiled(list, {.used_since = 200}), UnorderedElementsAre(2, 3));
}

TEST_F(Batches, SlicesDivideTheListExactly) {
    std::multiset<std::uint32_t> all;
    for (std::uint32_t slice = 0; slice < 3; ++slice) {
        const std::vector<std::uint32_t> part = compiled(sample_list(90), {.slice = slice, .slices = 3});
        EXPECT_GT(part.size(), 10U);
        all.insert(part.begin(), part.end());
    }
    EXPECT_EQ(all.size(), 90U);
    EXPECT_EQ(std::set(all.begin(), all.end()).size(), 90U);
}

TEST_F(Batches, OverlappingBatchesAndRepeatsShareOneCompile) {
    open();
    const Batch first = precache({1, 2, 2, 3});
    const Batch second = cache->precache(sample_list(4));
    second.wait();
    EXPECT_TRUE(first.done());
    EXPECT_EQ(first.progress().ready, first.progress().total);
    EXPECT_EQ(second.progress().ready, 4U);
    EXPECT_TRUE(precache({3, 0}).done());
    EXPECT_EQ(started(), 4U);
}

TEST_F(Batches, HigherPriorityGoesFirstAndCanChange) {
    open();
    const Batch behind = precache({1, 2}, Priority::high);
    const Batch ahead = precache({3, 4}, Priority::low);
    precache({5});
    ASSERT_TRUE(cache->work(0ns));
    behind.set_priority(Priority::low);
    ahead.set_priority(Priority::high);
    drain();
    EXPECT_THAT(order(), ElementsAre(1, 3, 4, 5, 2));
}

TEST_F(Batches, ASharedPsoHasTheHighestPriorityThatWantsIt) {
    open();
    precache({1, 2}, Priority::high);
    const Batch other = precache({3, 2}, Priority::high);
    precache({4});
    other.set_priority(Priority::low);
    drain();
    EXPECT_THAT(order(), ElementsAre(1, 2, 4, 3));
}

TEST_F(Batches, CancelDropsOnlyWhatNobodyElseWants) {
    open();
    const Batch leaving = precache({1, 2, 3, 4, 5});
    const Batch staying = precache({3}, Priority::low);
    ASSERT_TRUE(cache->work(0ns));
    EXPECT_EQ(status(declare(4)), Status::pending);
    cache->request(declare(5), Priority::low);
    leaving.cancel();
    drain();
    EXPECT_THAT(order(), UnorderedElementsAre(1, 3, 4, 5));
    EXPECT_EQ(staying.progress().ready, 1U);
    EXPECT_TRUE(leaving.done());
    const Progress progress = leaving.progress();
    EXPECT_GE(progress.cancelled, 1U);
    EXPECT_EQ(progress.ready + progress.cancelled, 5U);
    EXPECT_EQ(progress.fraction, 1.0F);
}

TEST_F(Batches, CancelledWorkCanBeAskedForAgain) {
    open();
    const Batch first = precache({1, 2});
    first.cancel();
    first.cancel();
    first.set_priority(Priority::high);
    drain();
    EXPECT_EQ(started(), 0U);
    precache({1}).wait();
    draw(declare(2));
    EXPECT_THAT(order(), ElementsAre(1, 2));
    EXPECT_EQ(first.progress().cancelled, 2U);
    EXPECT_EQ(first.progress().ready, 0U);
}

TEST_F(Batches, OneMayOutliveItsCache) {
    open();
    const Batch batch = precache({1, 2, 3});
    ASSERT_TRUE(cache->work(0ns));
    close();
    EXPECT_EQ(driver.counts().live_pipelines, 0U);
    EXPECT_EQ(source.live_assets(), 0U);
    batch.wait();
    batch.set_priority(Priority::high);
    batch.mark_cold();
    batch.cancel();
    EXPECT_TRUE(batch.done());
    EXPECT_EQ(batch.progress().ready, 1U);
    EXPECT_EQ(batch.progress().cancelled, 2U);
}

TEST_F(Batches, WorkKeepsToItsBudget) {
    driver.on_create([&](const FakeCreation&) {
        clock.advance(10ms);
        return Result<>();
    });
    open();
    const Batch batch = cache->precache(sample_list(10));
    EXPECT_TRUE(cache->work(25ms));
    EXPECT_EQ(started(), 3U);
    EXPECT_FALSE(cache->work(std::chrono::nanoseconds::max()));
    EXPECT_TRUE(batch.done());
    EXPECT_FALSE(cache->work(0ns));
}

TEST_F(Batches, WaitForTimesOutWhileACompileRunsAndTakesAnyDuration) {
    use_threads(1);
    options.clock = {};
    hold_creations();
    open();
    const Batch batch = precache({1});
    gate.await_arrivals();
    EXPECT_FALSE(batch.wait_for(1ms));
    EXPECT_FALSE(batch.wait_for(-1ms));
    gate.open();
    EXPECT_TRUE(batch.wait_for(std::chrono::nanoseconds::max()));
}

TEST_F(Batches, ProgressIsWeightedByRecordedCost) {
    List list;
    for (std::uint32_t program = 0; program < 10; ++program) {
        must(list.add(sample_desc(program), {.usage = {.compile_us = program == 0 ? 910'000U : 10'000U}}));
    }
    open();
    const Batch batch = cache->precache(list);
    EXPECT_EQ(batch.progress().fraction, 0.0F);
    EXPECT_FALSE(batch.progress().time_left);
    draw(declare(0));
    EXPECT_NEAR(batch.progress().fraction, 0.91, 0.05);
}

TEST_F(Batches, ProgressNeverGoesBackAndEstimatesTheTimeLeft) {
    simulate(4);
    open();
    const Batch batch = cache->precache(sample_list(200));
    float fraction = 0;
    std::optional<std::chrono::milliseconds> at_half;
    while (jobs.step()) {
        const Progress progress = batch.progress();
        EXPECT_GE(progress.fraction, fraction);
        EXPECT_EQ(progress.fraction == 1.0F, batch.done());
        fraction = progress.fraction;
        at_half = progress.ready == 100 ? progress.time_left : at_half;
    }
    EXPECT_EQ(fraction, 1.0F);
    ASSERT_TRUE(at_half);
    EXPECT_NEAR(static_cast<double>(at_half->count()), 250, 60);
    EXPECT_EQ(batch.progress().time_left.value_or(0ms), 0ms);
}

class Priming : public CacheTest {
protected:
    Priming() { options.prime = true; }

    /// Each priming draw takes 10 ms.
    std::uint32_t prime(std::chrono::nanoseconds budget = 1h) {
        return cache->prime(budget, [&](const Primer& primer) {
            EXPECT_EQ(primer.desc, cache->desc(primer.handle));
            EXPECT_EQ(driver.origin(primer.pipeline).desc, primer.desc);
            primed.push_back(program_of(primer.desc));
            clock.advance(10ms);
            return Primed::recorded;
        });
    }

    std::vector<std::uint32_t> primed;
};

TEST_F(Priming, ABatchIsDoneOnceEachPsoIsPrimedOnceWithinTheBudgets) {
    fail_creations(5);
    open();
    const Batch batch = cache->precache(sample_list(6));
    EXPECT_EQ(prime(), 0U);
    batch.wait();
    EXPECT_FALSE(batch.done());
    const float compiled = batch.progress().fraction;
    EXPECT_LT(compiled, 1.0F);

    EXPECT_EQ(prime(0ns), 1U);
    EXPECT_GT(batch.progress().fraction, compiled);
    EXPECT_EQ(prime(15ms), 2U);
    EXPECT_FALSE(batch.done());
    EXPECT_EQ(prime(std::chrono::nanoseconds::max()), 2U);
    EXPECT_TRUE(batch.done());
    EXPECT_EQ(batch.progress().fraction, 1.0F);
    EXPECT_THAT(primed, ElementsAre(0, 1, 2, 3, 4));

    EXPECT_TRUE(precache({1, 2}).done());
    EXPECT_EQ(prime(), 0U);
}

TEST_F(Priming, IsNotUse) {
    open();
    precache({1, 2}).wait();
    prime();
    EXPECT_EQ(cache->recording().size(), 0U);
    EXPECT_EQ(cache->stats().never_used, 2U);
}

TEST_F(Priming, ALaterBatchWaitsForAPipelineThatIsStillUnprimed) {
    open();
    precache({1}).wait();
    const Batch later = precache({1});
    EXPECT_FALSE(later.done());
    EXPECT_EQ(prime(), 1U);
    EXPECT_TRUE(later.done());
}

TEST_F(Priming, ADrawDoesNotWaitForIt) {
    open();
    const Batch batch = precache({1});
    batch.wait();
    EXPECT_EQ(status(declare(1)), Status::ready);
    prime();
    EXPECT_TRUE(batch.done());
}

TEST_F(Priming, TheCallbackMayUseTheCache) {
    open();
    precache({1}).wait();
    EXPECT_GE(cache->prime(0ns,
                           [&](const Primer& primer) {
                               EXPECT_EQ(draw(primer.handle), primer.pipeline);
                               draw(declare(2));
                               EXPECT_EQ(cache->report().misses.size(), 1U);
                               return Primed::recorded;
                           }),
              1U);
}

TEST_F(Priming, ShutdownEndsABatchThatWaitsForIt) {
    open();
    const Batch batch = precache({1, 2});
    batch.wait();
    EXPECT_TRUE(cache->shutdown());
    EXPECT_TRUE(batch.done());
}

TEST_F(Priming, IsOfferedOnlyWhenAskedFor) {
    options.prime = false;
    open();
    precache({1}).wait();
    EXPECT_EQ(prime(), 0U);
}

class Recording : public CacheTest {
protected:
    static Row row_of(const List& list, std::uint32_t program) {
        return list.row(list.find(sample_desc(program)).value());
    }
};

TEST_F(Recording, HoldsWhatWasDrawnWithItsFirstFrameNameAndCost) {
    driver.on_create([&](const FakeCreation&) {
        clock.advance(7ms);
        return Result<>();
    });
    open();
    precache({1, 2}).wait();
    draw(declare(sample_desc(1), "rock"));
    end_frames(5);
    draw(declare(1));
    EXPECT_EQ(status(declare(3)), Status::pending);

    const List list = cache->recording();
    EXPECT_EQ(list.size(), 2U);
    EXPECT_EQ(list.launches(), 1U);
    const Row rock = row_of(list, 1);
    EXPECT_EQ(rock.name, "rock");
    EXPECT_EQ(rock.usage.launches, 1U);
    EXPECT_EQ(rock.usage.compile_us, 7'000U);
    EXPECT_NE(rock.usage.interface_hash, InterfaceHash::unknown);
    EXPECT_GT(rock.usage.last_launch, 1'600'000'000);
    EXPECT_EQ(row_of(list, 3).usage.first_use, rock.usage.first_use + 5);
}

TEST_F(Recording, APsoJoinsEveryGroupThatDrawsWithIt) {
    open();
    cache->record_as("cave", 1);
    draw(declare(1));
    draw(declare(2));
    end_frames();
    cache->record_as("city", 4);
    draw(declare(2));
    draw(declare(3));
    cache->record_as("moon", 8);
    draw(declare(3));

    const List list = cache->recording();
    EXPECT_THAT(row_of(list, 1).groups, ElementsAre("cave"));
    EXPECT_THAT(row_of(list, 2).groups, UnorderedElementsAre("cave", "city"));
    EXPECT_THAT(row_of(list, 3).groups, UnorderedElementsAre("city", "moon"));
    EXPECT_EQ(row_of(list, 1).usage.mask, 1U);
    EXPECT_EQ(row_of(list, 2).usage.mask, 5U);
    EXPECT_EQ(row_of(list, 2).usage.launches, 1U);
    EXPECT_EQ(cache->stats().missed, 3U);
}

TEST_F(Recording, ADrawIsNotLostToAChangeOfGroupOnAnotherThread) {
    open();
    const std::vector<Handle> handles = declare_range(0, 2'000);
    std::atomic<bool> drawing{true};
    auto streaming = on_thread([&] {
        for (std::uint64_t chunk = 0; drawing; ++chunk) {
            cache->record_as("chunk", chunk);
        }
    });
    for (const Handle handle : handles) {
        (void)cache->get(handle, OnMiss::block);
    }
    drawing = false;
    streaming.get();
    EXPECT_EQ(cache->recording().size(), handles.size());
}

TEST_F(Recording, TheNextLaunchPrecachesItInOrderOfUse) {
    use_directory();
    open();
    for (const std::uint32_t program : {8U, 2U, 5U}) {
        draw(declare(program));
        end_frames();
    }
    precache({9}).wait();

    open();
    cache->precache_recorded().wait();
    EXPECT_THAT(order(), ElementsAre(8, 2, 5));
    EXPECT_EQ(status(declare(2)), Status::ready);
}

TEST_F(Recording, ALaunchCountsOnceHoweverOftenItSaves) {
    use_directory();
    open();
    draw(declare(1));
    must(cache->flush());
    cache->record_as("cave");
    end_frames();
    draw(declare(1));
    draw(declare(2));
    must(cache->flush());
    open();
    draw(declare(2));

    open();
    EXPECT_EQ(cache->precache_recorded({.min_launches = 1}).progress().total, 2U);
    EXPECT_EQ(cache->precache_recorded({.min_launches = 2}).progress().total, 1U);
    EXPECT_EQ(cache->precache_recorded({.min_launches = 3}).progress().total, 0U);
    EXPECT_EQ(cache->precache_recorded({.groups = {"cave"}}).progress().total, 2U);
}

TEST_F(Recording, CanBeTurnedOff) {
    use_directory();
    options.record = false;
    open();
    draw(declare(1));
    open();
    EXPECT_EQ(cache->precache_recorded().progress().total, 0U);
}

TEST_F(Recording, SurvivesAFailedSave) {
    use_directory();
    open();
    draw(declare(1));
    storage.inject({.call = StorageCall::write_new, .code = Errc::no_space});
    EXPECT_TRUE(failed_with(cache->flush(), Errc::no_space));
    storage.heal();
    must(cache->flush());

    open();
    EXPECT_EQ(cache->precache_recorded({.min_launches = 1}).progress().total, 1U);
    EXPECT_EQ(cache->precache_recorded({.min_launches = 2}).progress().total, 0U);
}

TEST_F(Recording, RowsThatWaitForContentSurviveASave) {
    use_directory();
    open();
    draw(declare(1));
    source.withhold(sample_shader(1), Errc::not_yet);
    open();
    cache->precache_recorded().wait();
    draw(declare(2));

    source.mount(sample_shader(1));
    open();
    cache->precache_recorded().wait();
    EXPECT_THAT(order(), UnorderedElementsAre(1, 2));
    EXPECT_EQ(cache->stats().cache_hits, 2U);
}

TEST_F(Recording, ARowForAnotherShaderInterfaceIsNotReplayedUntilItIsDrawnAgain) {
    use_directory();
    open();
    draw(declare(1));
    draw(declare(2));
    source.set_interface(sample_shader(1), InterfaceHash{2});
    source.edit(sample_shader(2));

    open();
    const Batch batch = cache->precache_recorded();
    batch.wait();
    EXPECT_THAT(order(), ElementsAre(2));
    EXPECT_EQ(batch.progress().skipped, 1U);
    EXPECT_EQ(cache->stats().outdated, 1U);
    // The engine's word outranks an old recording.
    draw(declare(1));
    EXPECT_EQ(cache->stats().outdated, 0U);

    open();
    cache->precache_recorded().wait();
    EXPECT_THAT(order(), UnorderedElementsAre(1, 2));
}

TEST_F(Recording, ARowIsNotOutdatedBecauseItsBatchWasCancelledWhileItsShadersWereFetched) {
    open();
    draw(declare(1));
    const List recorded = cache->recording();
    open();
    const Batch batch = cache->precache(recorded);
    source.on_shader([&](const ShaderStage&) { batch.cancel(); });
    drain();
    EXPECT_EQ(cache->stats().outdated, 0U);
    EXPECT_THAT(cache->report().failures, IsEmpty());
}

TEST_F(Recording, AnOutdatedRowDoesNotStopTheEnginesOwnRequest) {
    open();
    draw(declare(1));
    draw(declare(2));
    const List old = cache->recording();
    source.set_interface(sample_shader(1), InterfaceHash{2});
    source.set_interface(sample_shader(2), InterfaceHash{2});

    open();
    precache({1});
    cache->precache(old).wait();
    precache({2}).wait();
    EXPECT_THAT(order(), ElementsAre(1, 2));
}

} // namespace
} // namespace pso::test
