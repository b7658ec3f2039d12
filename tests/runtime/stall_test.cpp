// Nothing that the engine calls during a frame waits for long work, or does much of it.
#include "runtime/fixture.hpp"

#include "runtime/residency.hpp"
#include "store/file_lock.hpp"

namespace pso::test {
namespace {

using Stalls = CacheTest;

TEST_F(Stalls, AFrameEvictsAndDestroysABoundedNumberOfPipelines) {
    options.resident_budget = 100;
    open();
    cache->precache(sample_list(2'000)).wait();
    std::size_t live = driver.counts().live_pipelines;
    for (int frames = 0; live > 100 && frames < 100; ++frames) {
        end_frames();
        EXPECT_LE(live - driver.counts().live_pipelines, runtime::Residency::most_per_frame);
        live = driver.counts().live_pipelines;
    }
    EXPECT_EQ(live, 100U);
    EXPECT_EQ(cache->stats().evicted, 1'900U);
}

TEST_F(Stalls, PrecachingPaysForTheEvictionsThatFramesCannotKeepUpWith) {
    options.resident_budget = 100;
    open();
    for (std::uint32_t level = 0; level < 20; ++level) {
        cache->precache(declare_range(level * 300, 300)).wait();
        end_frames();
    }
    EXPECT_LE(cache->stats().resident, 1'000U);
    EXPECT_LE(driver.counts().live_pipelines, 2'000U);
}

TEST_F(Stalls, FramesGoOnWhileACancelIsHeldUpByTheEngine) {
    options.resident_budget = 1;
    options.fast_link = capabilities().fast_link = true;
    open();
    cache->precache_programs(declare_range(1, 1)).wait();
    const Batch batch = cache->precache(std::array{declare(2), declare(2, 1), declare(3)});
    ASSERT_TRUE(cache->work(0ns));
    source.on_release([&, drawing = std::this_thread::get_id()] {
        if (std::this_thread::get_id() != drawing) {
            gate.pass();
        }
    });
    auto cancelled = on_thread([&] { batch.cancel(); });
    gate.await_arrivals();
    EXPECT_EQ(status(declare(1, 1)), Status::waited);
    cache->record_as("cave");
    cache->request(declare(4));
    batch.set_priority(Priority::high);
    end_frames(3);
    gate.open();
    cancelled.get();
    source.on_release({});
}

TEST_F(Stalls, ADrawDoesNotWaitForALowPriorityCompileThatRunsAlone) {
    use_threads(2);
    driver.on_create([&](const FakeCreation& creation) -> Result<> {
        if (program_of(creation.desc) == 1 && started() == 1) {
            return Error{Errc::out_of_memory, "no room"};
        }
        if (program_of(creation.desc) == 1) {
            gate.pass();
        }
        return {};
    });
    open();
    cache->set_phase(Phase::streaming);
    precache({1});
    gate.await_arrivals();
    EXPECT_EQ(status(declare(2), OnMiss::block), Status::waited);
    EXPECT_EQ(driver.counts().running, 1U);
}

TEST_F(Stalls, ADrawThatRunsOutOfMemoryDoesNotWaitForALowPriorityCompile) {
    use_threads(2);
    driver.on_create([&](const FakeCreation& creation) -> Result<> {
        if (program_of(creation.desc) == 1) {
            gate.pass();
        }
        return started() == 2 ? Error{Errc::out_of_memory, "no room"} : Result<>();
    });
    open();
    cache->set_phase(Phase::streaming);
    precache({1});
    gate.await_arrivals();
    EXPECT_EQ(status(declare(2), OnMiss::block), Status::waited);
    EXPECT_EQ(driver.counts().running, 1U);
}

TEST_F(Stalls, ADrawDoesNotWaitForALowPriorityReadByWayOfAWaiter) {
    use_directory();
    use_threads(2);
    open();
    draw(declare(1));
    draw(declare(1, 1));
    open();
    cache->set_phase(Phase::streaming);
    storage.hold(StorageCall::read, ".psoshard");
    precache({1});
    storage.wait_until_held();
    const std::size_t fetches = source.requests(sample_shader(1));
    const Batch batch = cache->precache(std::array{declare(1, 1)});
    [[maybe_unused]] const auto waited = on_thread([&] { batch.wait(); });
    ASSERT_TRUE(eventually([&] { return source.requests(sample_shader(1)) > fetches; }));

    auto drawn = on_thread([&] { return status(declare(1, 1), OnMiss::block); });
    EXPECT_EQ(drawn.wait_for(patience), std::future_status::ready);
    storage.release();
    EXPECT_EQ(drawn.get(), Status::waited);
}

TEST_F(Stalls, ADrawDoesNotWaitForALowPriorityThreadByWayOfACallbacksBatch) {
    use_threads(2);
    Batch slow;
    driver.on_create([&](const FakeCreation& creation) {
        if (program_of(creation.desc) == 2) {
            slow.wait();
        } else if (started() == 1) {
            gate.pass();
        }
        return Result<>();
    });
    open();
    cache->set_phase(Phase::streaming);
    slow = precache({1});
    gate.await_arrivals();
    [[maybe_unused]] const auto waited = on_thread([&] { precache({2}).wait(); });
    driver.await([](const FakeCounts& counts) { return counts.started == 2; });

    auto drawn = on_thread([&] { return status(declare(2), OnMiss::block); });
    EXPECT_EQ(drawn.wait_for(patience), std::future_status::ready);
    gate.open();
    EXPECT_EQ(drawn.get(), Status::waited);
}

TEST_F(Stalls, ASkippedDrawIsServedWhileTheOnlyPlaceIsTakenByAWaitForALowPriorityRead) {
    use_directory();
    use_threads(1);
    open();
    draw(declare(1));
    open();
    cache->set_phase(Phase::streaming);
    storage.hold(StorageCall::read, ".psoshard");
    precache({1});
    storage.wait_until_held();
    const std::size_t fetches = source.requests(sample_shader(1));
    [[maybe_unused]] const auto waited = on_thread([&] { cache->precache(std::array{declare(1, 1)}).wait(); });
    EXPECT_TRUE(eventually([&] { return source.requests(sample_shader(1)) > fetches; }));
    EXPECT_TRUE(eventually([&] { return status(declare(1, 1)) == Status::ready; }));
    storage.release();
}

TEST_F(Stalls, WorkDoesNotGoThroughAllTheJobsThatAnotherBatchHasDone) {
    open();
    const Batch later = cache->precache(sample_list(2'001), {.priority = Priority::low});
    cache->precache(sample_list(2'000)).wait();
    EXPECT_TRUE(cache->work(0ns));
    EXPECT_FALSE(later.done());
    drain();
    EXPECT_TRUE(later.done());
}

TEST_F(Stalls, PollingShutdownEndsThoughTheSaveFailsAndTheDestructorTriesAgain) {
    use_directory();
    use_threads(1);
    open();
    draw(declare(1));
    storage.make_read_only();
    EXPECT_TRUE(cache->shutdown());
    storage.heal();
    EXPECT_TRUE(cache->shutdown(0ns));
    EXPECT_EQ(storage.count(StorageCall::rename, ".psolist"), 0U);
    open();
    EXPECT_EQ(cache->precache_recorded().progress().total, 1U);
}

TEST_F(Stalls, ATimedWaitCompilesNothingOnItsOwnThreadAndNothingOfOtherBatches) {
    use_threads(2);
    hold_creations();
    open();
    cache->set_phase(Phase::gameplay);
    precache({1}, Priority::high);
    const Batch batch = precache({2, 3}, Priority::low);
    EXPECT_TRUE(eventually([&] { return !batch.wait_for(1ms) && gate.arrivals() == 1; }));
    gate.open();
    EXPECT_TRUE(batch.wait_for(patience));
    EXPECT_THAT(order(), ElementsAre(2, 3));
    EXPECT_THAT(driver.history(), Each(testing::Field(&FakeCreation::thread, testing::Ne(std::this_thread::get_id()))));
}

TEST_F(Stalls, AWaiterWithoutWorkersCompilesOnlyItsOwnBatch) {
    open();
    precache({1}, Priority::high);
    EXPECT_TRUE(precache({2}, Priority::low).wait_for(patience));
    EXPECT_THAT(order(), ElementsAre(2));
}

TEST_F(Stalls, WorkKeepsToTheCap) {
    use_threads(1);
    hold_creations(0);
    open();
    const Batch batch = cache->precache(sample_list(20));
    gate.await_arrivals();
    EXPECT_TRUE(cache->work(0ns));
    [[maybe_unused]] const auto first = on_thread([&] { drain(); });
    [[maybe_unused]] const auto second = on_thread([&] { drain(); });
    gate.open();
    batch.wait();
    EXPECT_EQ(driver.counts().peak_running, 1U);
}

TEST_F(Stalls, ShutdownKeepsToItsTimeoutWhileTheDiskIsStuckAndSavesAfterwards) {
    use_directory();
    use_threads(1);
    open();
    draw(declare(1));
    storage.hold(StorageCall::write_new, ".psolist");
    auto stopped = on_thread([&] { return cache->shutdown(1ms); });
    EXPECT_EQ(stopped.wait_for(patience), std::future_status::ready);
    storage.release();
    EXPECT_FALSE(stopped.get());
    EXPECT_TRUE(cache->shutdown());

    open();
    cache->precache_recorded().wait();
    EXPECT_EQ(cache->stats().cache_hits, 1U);
}

TEST_F(Stalls, ANeighbourThatHoldsTheListCostsNoRow) {
    use_directory();
    open();
    draw(declare(1));
    must(cache->flush());
    draw(declare(2));
    {
        const store::FileLock neighbour =
            must(store::FileLock::for_writing(storage, options.directory + "/recorded.psolist"));
        close();
    }
    open();
    EXPECT_EQ(cache->precache_recorded().progress().total, 2U);
    EXPECT_THAT(log.warnings(), IsEmpty());
}

} // namespace
} // namespace pso::test
