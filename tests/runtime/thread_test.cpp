// The built-in workers, draws that wait for them, and stopping, on real threads.
#include "runtime/fixture.hpp"

namespace pso::test {
namespace {

class Workers : public CacheTest {
protected:
    Workers() { use_threads(2); }

    /// Starts a blocking draw on another thread, and returns once the Cache has counted it.
    std::future<Status> blocked_draw(Handle handle) {
        const auto misses = [this] { return cache->stats().late + cache->stats().missed; };
        const std::uint64_t before = misses();
        auto drawn = on_thread([this, handle] { return status(handle, OnMiss::block); });
        EXPECT_TRUE(eventually([&] { return misses() > before; }));
        return drawn;
    }

    void await_pipelines(std::size_t count) {
        driver.await([=](const FakeCounts& counts) { return counts.live_pipelines >= count; });
    }
};

TEST_F(Workers, CompileSideBySideUpToTheCapWithNobodyWaiting) {
    use_threads(3);
    hold_creations();
    open();
    cache->precache(sample_list(12));
    gate.await_arrivals(3);
    gate.open();
    await_pipelines(12);
    EXPECT_EQ(driver.counts().peak_running, 3U);
}

TEST_F(Workers, HaveTheStackThatDriversNeed) {
    driver.on_create([](const FakeCreation&) {
        burn_stack(std::size_t{12} << 20);
        return Result<>();
    });
    options.workers.stack_size = std::size_t{48} << 20;
    for (const Phase phase : {Phase::loading, Phase::streaming}) {
        open();
        cache->set_phase(phase);
        precache({1, 2});
        await_pipelines(2);
    }
}

TEST_F(Workers, TwoCallbacksMayEachBlockOnTheOthersPso) {
    std::atomic<int> calls{0};
    driver.on_create([&](const FakeCreation& creation) {
        if (calls++ < 2) {
            gate.pass();
            draw(declare(3 - program_of(creation.desc)));
        }
        return Result<>();
    });
    open();
    const Batch batch = precache({1, 2});
    gate.await_arrivals(2);
    gate.open();
    EXPECT_TRUE(batch.wait_for(patience));
    EXPECT_TRUE(cache->shutdown(patience));
    EXPECT_EQ(batch.progress().ready, 2U);
}

TEST_F(Workers, ManyDrawsShareOneCompile) {
    hold_creations();
    open();
    precache({1});
    gate.await_arrivals();
    std::vector<std::future<Pipeline>> draws(6);
    for (auto& drawn : draws) {
        drawn = on_thread([&] { return draw(declare(1)); });
    }
    EXPECT_TRUE(eventually([&] { return cache->stats().late == 1; }));
    gate.open();
    for (auto& drawn : draws) {
        EXPECT_EQ(drawn.get(), draw(declare(1)));
    }
    EXPECT_EQ(started(), 1U);
    EXPECT_EQ(cache->stats().late, 1U);
    EXPECT_EQ(cache->recording().size(), 1U);
}

TEST_F(Workers, ADrawDoesNotWaitBehindUnrelatedWork) {
    driver.on_create([&](const FakeCreation& creation) {
        if (program_of(creation.desc) != 9'999) {
            gate.pass();
        }
        return Result<>();
    });
    open();
    const Batch batch = cache->precache(sample_list(10'000));
    gate.await_arrivals(2);
    draw(declare(9'999));
    EXPECT_EQ(started(), 3U);
    batch.cancel();
}

TEST_F(Workers, ADrawNeverWaitsForALowPriorityThread) {
    driver.on_create([&, drawing = std::this_thread::get_id()](const FakeCreation& creation) {
        if (creation.thread != drawing) {
            gate.pass();
        }
        return Result<>();
    });
    open();
    cache->set_phase(Phase::streaming);
    const Batch batch = precache({1});
    gate.await_arrivals();
    const Pipeline pipeline = draw(declare(1));
    gate.open();
    batch.wait();
    EXPECT_TRUE(cache->shutdown());
    EXPECT_EQ(batch.progress().ready, 1U);
    EXPECT_TRUE(driver.alive(pipeline));
    end_frames(8);
    draw(declare(1));
    EXPECT_TRUE(eventually([&] { return driver.counts().live_pipelines == 1 && cache->stats().resident == 1; }));
}

TEST_F(Workers, ASkippedDrawDoesNotStayMissingBehindALowPriorityThread) {
    driver.on_create([&](const FakeCreation&) {
        if (started() == 1) {
            gate.pass();
        }
        return Result<>();
    });
    open();
    cache->set_phase(Phase::streaming);
    precache({1});
    gate.await_arrivals();
    EXPECT_TRUE(eventually([&] { return status(declare(1)) == Status::ready; }));
    EXPECT_EQ(started(), 2U);
}

TEST_F(Workers, ADrawDoesNotWaitForALowPriorityThreadByWayOfAWorker) {
    // Two keys share a pipeline. A low-priority thread makes it for one, and a worker then wants it for the other.
    capabilities().always_dynamic = {Dynamic::cull};
    driver.on_create([&](const FakeCreation&) {
        if (started() == 1) {
            gate.pass();
        }
        return Result<>();
    });
    open();
    cache->set_phase(Phase::streaming);
    precache({1});
    gate.await_arrivals();
    PsoDesc culled = sample_desc(1);
    culled.state.raster.cull = Cull::back;
    (void)status(declare(culled));
    EXPECT_TRUE(eventually([&] { return source.requests(sample_shader(1)) >= 2; }));
    EXPECT_TRUE(cache->get(declare(culled), OnMiss::block));
}

TEST_F(Workers, RunningOutOfMemoryIsRetriedAtLowerConcurrency) {
    use_threads(8);
    driver.on_create([&](const FakeCreation&) {
        const bool crowded = gate.arrivals() < 8;
        gate.pass();
        return crowded ? Error{Errc::out_of_memory, "no room"} : Result<>();
    });
    open();
    const Batch first = cache->precache(sample_list(8));
    gate.await_arrivals(8);
    gate.open();
    first.wait();
    EXPECT_EQ(first.progress().ready, 8U);

    driver.reset();
    cache->precache(sample_list(200)).wait();
    EXPECT_LE(driver.counts().peak_running, 4U);
}

TEST_F(Workers, AssetsAreLetGoWithNoLockHeld) {
    // An engine's deleter takes the lock of its asset system, whose holder may be calling the Cache.
    std::vector<std::future<Pin>> calls;
    options.workers.deterministic = true;
    open();
    source.on_release([&, handle = declare(1)] {
        calls.push_back(on_thread([this, handle] { return cache->pin(handle); }));
        EXPECT_TRUE(HasFailure() || calls.back().wait_for(patience) == std::future_status::ready);
    });
    const Batch batch = cache->precache(std::array{declare(1), declare(1, 1), declare(2), declare(2, 1)});
    for (int i = 0; i < 3; ++i) {
        cache->work(0ns);
    }
    batch.cancel();
    source.on_release({});
    EXPECT_THAT(calls, testing::Not(IsEmpty()));
}

TEST_F(Workers, AReloadLetsPartsGoWithNoLockHeld) {
    std::vector<std::future<Status>> calls;
    options.workers.deterministic = true;
    options.fast_link = capabilities().fast_link = true;
    open();
    cache->precache_programs(std::array{declare(1)}).wait();
    source.on_release([&, handle = declare(2), reloading = std::this_thread::get_id()] {
        if (std::this_thread::get_id() == reloading && calls.empty()) {
            calls.push_back(on_thread([this, handle] { return status(handle); }));
            EXPECT_EQ(calls.back().wait_for(patience), std::future_status::ready);
        }
    });
    cache->reload(sample_desc(1).program.stages[0].shader);
    cache->reload(sample_desc(1).program.stages[1].shader);
    source.on_release({});
    EXPECT_THAT(calls, SizeIs(1));
}

TEST_F(Workers, ADrawWakesWhenTheCompileThatItWaitsForFails) {
    driver.on_create([&](const FakeCreation&) {
        gate.pass();
        return Result<>(Error{});
    });
    open();
    precache({1});
    gate.await_arrivals();
    auto drawn = blocked_draw(declare(1));
    gate.open();
    EXPECT_EQ(drawn.get(), Status::failed);
    EXPECT_LE(started(), 2U);
}

TEST_F(Workers, SerialisedCreationsNeverOverlapEvenWithBlockedDraws) {
    use_threads(4);
    options.workers.serialize = true;
    hold_creations(0);
    open();
    const Batch batch = cache->precache(sample_list(40));
    gate.await_arrivals();
    auto first = blocked_draw(declare(100));
    auto second = blocked_draw(declare(101));
    gate.open();
    batch.wait();
    EXPECT_EQ(first.get(), Status::waited);
    EXPECT_EQ(second.get(), Status::waited);
    EXPECT_EQ(driver.counts().peak_running, 1U);
}

TEST_F(Workers, NoWakeUpIsLostAtLimitsZeroAndOne) {
    open();
    for (std::uint32_t i = 0; i < 300 && !HasFailure(); ++i) {
        // Each submission races the worker that is going to sleep after the last.
        switch (i % 5) {
        case 0:
            cache->set_worker_limit(0);
            (void)status(declare(i));
            break;
        case 1:
            cache->request(declare(i));
            cache->set_worker_limit(1);
            break;
        case 2: cache->request(declare(i), Priority::low); break;
        case 3: precache({i}); break;
        default: (void)status(declare(i)); break;
        }
        await_pipelines(i + 1);
    }
    EXPECT_EQ(started(), 300U);
}

TEST_F(Workers, AWaiterDoesTheWorkThatNoWorkerWould) {
    open();
    cache->set_worker_limit(0);
    precache({1, 2}).wait();
    cache->set_worker_limit(2);
    cache->set_phase(Phase::gameplay);
    precache({3}).wait();
    EXPECT_EQ(driver.counts().live_pipelines, 3U);

    use_threads(0);
    open();
    precache({1, 2}).wait();
    draw(declare(3));
}

TEST_F(Workers, AWaiterTakesOverWhenTheWorkersAreStopped) {
    use_threads(1);
    hold_creations(0);
    open();
    const Batch batch = cache->precache(sample_list(5));
    gate.await_arrivals();
    auto waited = on_thread([&] { return batch.wait_for(patience); });
    cache->set_phase(Phase::gameplay);
    gate.open();
    EXPECT_TRUE(waited.get());
    EXPECT_EQ(batch.progress().ready, 5U);
}

TEST_F(Workers, CancelLetsARunningCompileFinish) {
    use_threads(1);
    hold_creations();
    open();
    const Batch batch = precache({1, 2, 3});
    gate.await_arrivals();
    batch.cancel();
    gate.open();
    batch.wait();
    draw(declare(1));
    EXPECT_THAT(order(), ElementsAre(1));
}

using Stopping = Workers;

TEST_F(Stopping, CancelsTheQueueKeepsRunningInputsAliveAndSavesWhatFinished) {
    use_directory();
    hold_creations();
    open();
    const Batch batch = cache->precache(sample_list(10'000));
    gate.await_arrivals(2);
    auto waiter = on_thread([&] { batch.wait(); });

    EXPECT_FALSE(cache->shutdown(1ms));
    EXPECT_GE(source.live_assets(), 4U);
    EXPECT_EQ(status(declare(500), OnMiss::block), Status::cancelled);
    EXPECT_EQ(precache({30'000}).progress().cancelled, 1U);
    gate.open();
    EXPECT_TRUE(cache->shutdown());
    waiter.get();
    EXPECT_TRUE(batch.done());
    EXPECT_GE(batch.progress().cancelled, 9'998U);
    EXPECT_EQ(started(), 2U);
    EXPECT_TRUE(cache->shutdown(0ns));
    EXPECT_EQ(status(declare(0)), Status::ready);

    open();
    precache({0, 1}).wait();
    EXPECT_EQ(cache->stats().cache_hits, 2U);
}

TEST_F(Stopping, WakesADrawThatWaitsForAStuckCompile) {
    hold_creations();
    open();
    precache({1});
    gate.await_arrivals();
    auto drawn = blocked_draw(declare(1));
    EXPECT_FALSE(cache->shutdown(0ns));
    EXPECT_EQ(drawn.get(), Status::cancelled);
}

TEST_F(Stopping, AShutdownThatTimesOutStillSavesWhatHadFinished) {
    use_directory();
    hold_creations(2);
    open();
    draw(declare(1));
    precache({2});
    gate.await_arrivals();
    EXPECT_FALSE(cache->shutdown(0ns));
    EXPECT_TRUE(eventually([&] { return storage.writes(".psoshard") > 0 && storage.writes(".psolist") > 0; }));
}

TEST_F(Stopping, TwoCallbacksThatShutDownDoNotWaitForEachOther) {
    driver.on_create([&](const FakeCreation&) {
        gate.pass();
        cache->shutdown();
        return Result<>();
    });
    open();
    precache({1, 2});
    gate.await_arrivals(2);
    gate.open();
    EXPECT_TRUE(cache->shutdown(patience));
}

TEST_F(Stopping, WaitsForADrawsOwnCompile) {
    hold_creations();
    open();
    auto drawn = blocked_draw(declare(1));
    gate.await_arrivals();
    EXPECT_FALSE(cache->shutdown(1ms));
    gate.open();
    EXPECT_TRUE(cache->shutdown(std::chrono::nanoseconds::max()));
    EXPECT_EQ(driver.counts().running, 0U);
    drawn.wait();
}

TEST_F(Stopping, ALostDeviceCancelsEverythingAndBlamesNobody) {
    use_directory();
    use_threads(1);
    fail_creations(7, Errc::device_lost);
    open();
    const Batch batch = cache->precache(sample_list(20));
    batch.wait();
    EXPECT_EQ(batch.progress().ready, 7U);
    EXPECT_EQ(batch.progress().cancelled, 13U);
    EXPECT_EQ(status(declare(7), OnMiss::block), Status::cancelled);
    EXPECT_EQ(status(declare(19)), Status::cancelled);
    EXPECT_EQ(started(), 8U);
    EXPECT_EQ(cache->stats().failed, 0U);
    EXPECT_THAT(log.warnings(), testing::Not(IsEmpty()));

    driver.on_create({});
    open();
    cache->precache(sample_list(20)).wait();
    EXPECT_EQ(cache->stats().resident, 20U);
    EXPECT_EQ(cache->stats().cache_hits, 7U);
}

TEST_F(Stopping, ACacheMayBeDestroyedAtAnyMomentOfABatch) {
    use_threads(4);
    const List list = sample_list(40);
    for (std::size_t moment = 0; moment < 40; ++moment) {
        open();
        cache->set_phase(moment % 3 == 0 ? Phase::streaming : Phase::loading);
        const Batch batch = cache->precache(list);
        auto waiter = on_thread([&] { batch.wait(); });
        driver.await([=](const FakeCounts& counts) { return counts.started >= moment / 2; });
        close();
        EXPECT_EQ(driver.counts().live_pipelines + driver.counts().running, 0U);
        waiter.get();
        EXPECT_EQ(batch.progress().ready + batch.progress().cancelled, 40U);
    }
}

} // namespace
} // namespace pso::test
