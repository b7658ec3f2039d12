// What one launch leaves for the next, through the Cache: warm starts, saving, patches and the profile.
#include "runtime/fixture.hpp"

#include <filesystem>

namespace pso::test {
namespace {

class Launches : public CacheTest {
protected:
    Launches() { use_directory(); }

    /// Starts a launch and precaches the first `count` samples.
    Stats launch(std::uint32_t count, const BatchOptions& batch = {}) {
        open();
        cache->precache(sample_list(count), batch).wait();
        return cache->stats();
    }
};

TEST_F(Launches, TheSecondCompilesNothing) {
    const Stats cold = launch(100);
    EXPECT_EQ(cold.compiled, 100U);
    EXPECT_EQ(cold.cache_hits, 0U);

    open();
    EXPECT_EQ(started(), 0U);
    EXPECT_EQ(storage.count(StorageCall::read, ".psoshard"), 0U);

    const Stats warm = launch(100);
    EXPECT_EQ(warm.compiled, 0U);
    EXPECT_EQ(warm.cache_hits, 100U);
    EXPECT_EQ(driver.counts().cache_hits, 100U);
    EXPECT_THAT(cache->report().rejected, IsEmpty());
    EXPECT_THAT(log.warnings(), IsEmpty());
}

TEST_F(Launches, ALargeBatchReadsEachShardOnce) {
    launch(1'000);
    open();
    const std::size_t before = storage.count(StorageCall::read, ".psoshard");
    cache->precache(sample_list(1'000)).wait();
    EXPECT_EQ(cache->stats().cache_hits, 1'000U);
    EXPECT_EQ(storage.count(StorageCall::read, ".psoshard") - before, 64U);
}

TEST_F(Launches, TheOrderOfDeclarationDoesNotMatter) {
    launch(20);
    open();
    for (std::uint32_t program = 20; program-- > 0;) {
        (void)declare(program + 100, program);
        draw(declare(program));
    }
    EXPECT_EQ(cache->stats().cache_hits, 20U);
}

TEST_F(Launches, APatchRecompilesOnlyWhatChangedAndNeverServesOldCode) {
    launch(100);
    for (std::uint32_t program = 0; program < 100; program += 10) {
        source.edit(sample_shader(program));
    }
    const Stats patched = launch(100);
    EXPECT_EQ(patched.cache_hits, 90U);
    EXPECT_EQ(patched.compiled, 10U);
    EXPECT_EQ(patched.stale, 10U);
    const FakeCreation edited = driver.origin(draw(declare(10)));
    EXPECT_FALSE(edited.cached);
    EXPECT_THAT(edited.shaders, Contains(source.content(sample_shader(10))));

    launch(100);
    EXPECT_EQ(launch(100).cache_hits, 100U);
}

TEST_F(Launches, ADriverUpdateStartsColdButKeepsTheRecording) {
    open();
    draw(declare(1));
    ++driver.settings.device.identity.driver_version;
    open();
    cache->precache_recorded().wait();
    EXPECT_EQ(cache->stats().compiled, 1U);
}

TEST_F(Launches, ADamagedShardIsReportedAndRepaired) {
    launch(1);
    close();
    for (const auto& entry : std::filesystem::recursive_directory_iterator(native_path(options.directory))) {
        if (entry.path().extension() == ".psoshard") {
            std::filesystem::resize_file(entry.path(), std::filesystem::file_size(entry.path()) - 1);
        }
    }
    EXPECT_EQ(launch(1).compiled, 1U);
    EXPECT_THAT(cache->report().rejected, ElementsAre(testing::Field(&RejectedFile::reason, Refusal::truncated)));
    EXPECT_EQ(launch(1).cache_hits, 1U);
}

TEST_F(Launches, AShippedCacheWarmsTheFirstOne) {
    launch(10);
    options.disk.shipped = {options.directory};
    options.directory += "-player";
    EXPECT_EQ(launch(10).cache_hits, 10U);
}

TEST_F(Launches, ACacheShippedWithAPatchServesALargeBatchInsteadOfThePlayersOldOne) {
    constexpr std::uint32_t count = 200;
    const std::string players = options.directory;
    launch(count);
    close();
    for (std::uint32_t program = 0; program < count; ++program) {
        source.edit(sample_shader(program));
    }
    options.directory += "-baked";
    launch(count);
    options.disk.shipped = {std::exchange(options.directory, players)};
    use_threads(2);
    EXPECT_EQ(launch(count).cache_hits, count);
}

TEST_F(Launches, GoingBackToAGroupWritesNothingNew) {
    open();
    const auto visit_both = [&] {
        for (const char* group : {"village", "forest"}) {
            cache->record_as(group);
            draw(declare(1));
        }
        EXPECT_TRUE(succeeded(cache->flush()));
        return storage.writes(".psolist");
    };
    const auto writes = visit_both();
    EXPECT_EQ(visit_both(), writes);
    EXPECT_THAT(cache->recording().row(0).groups, UnorderedElementsAre("village", "forest"));
}

TEST_F(Launches, RenderingGoesOnWithoutAWritableDirectoryOrADriverCache) {
    storage.make_read_only();
    EXPECT_EQ(launch(5).resident, 5U);
    draw(declare(1));
    EXPECT_FALSE(cache->flush());
    close();
    EXPECT_THAT(log.warnings(), testing::Not(IsEmpty()));

    storage.heal();
    driver.settings.has_cache = false;
    EXPECT_EQ(launch(5).resident, 5U);
    EXPECT_TRUE(succeeded(cache->flush()));
}

TEST_F(Launches, WithoutADirectoryFlushTouchesNoFile) {
    options.directory.clear();
    launch(5);
    draw(declare(1));
    EXPECT_TRUE(succeeded(cache->flush()));
    close();
    for (const StorageCall call : all_storage_calls) {
        EXPECT_EQ(storage.count(call), 0U);
    }
}

TEST_F(Launches, NothingIsWrittenWhenNothingChanged) {
    launch(20);
    draw(declare(1));
    must(cache->flush());
    storage.reset_counts();
    end_frames(3);
    draw(declare(1));
    must(cache->flush());
    close();
    EXPECT_EQ(storage.writes(), 0U);

    launch(20);
    close();
    EXPECT_EQ(storage.writes(".psoshard") + storage.writes(".psolist"), 0U);
}

TEST_F(Launches, ANewPipelineRewritesOneShard) {
    launch(100);
    launch(101);
    must(cache->flush());
    EXPECT_EQ(storage.writes(".psoshard"), 1U);
}

TEST_F(Launches, OnePipelineIsSavedInTheBackgroundOnceCreationGoesQuiet) {
    use_threads(1);
    options.disk.quiet_time = 1h;
    options.disk.max_delay = 100h;
    open();
    draw(declare(1));
    EXPECT_EQ(storage.writes(".psoshard"), 0U);
    EXPECT_TRUE(eventually([&] {
        clock.advance(1h);
        end_frames();
        return storage.count(StorageCall::rename, ".psoshard") > 0 &&
               storage.count(StorageCall::rename, ".psolist") > 0;
    }));
}

TEST_F(Launches, AFirstDrawAloneIsSavedInTheBackground) {
    use_threads(1);
    launch(1);
    must(cache->flush());
    storage.reset_counts();
    draw(declare(0));
    EXPECT_TRUE(eventually([&] {
        clock.advance(1h);
        end_frames();
        return storage.count(StorageCall::rename, ".psolist") > 0;
    }));
}

TEST_F(Launches, ConstantNewWorkCannotPostponeSaving) {
    use_threads(1);
    options.disk.quiet_time = 10h;
    options.disk.max_delay = 20h;
    open();
    std::uint32_t program = 0;
    EXPECT_TRUE(eventually([&] {
        draw(declare(program++));
        clock.advance(1h);
        end_frames();
        return storage.count(StorageCall::rename, ".psoshard") > 0;
    }));
}

TEST_F(Launches, ADeterministicCacheSavesOnlyWhenTold) {
    launch(1);
    clock.advance(24h);
    end_frames(3);
    EXPECT_EQ(storage.writes(".psoshard"), 0U);
}

TEST_F(Launches, DrawsAndCompilesGoOnDuringASaveAndReachTheNext) {
    use_threads(2);
    for (const char* const file : {".psoshard", ".psolist"}) {
        options.directory += "x";
        open();
        draw(declare(1));
        storage.hold(StorageCall::write_new, file);
        auto flushed = on_thread([&] { return cache->flush(); });
        storage.wait_until_held();
        cache->record_as("cave");
        draw(declare(1, 1));
        precache({2}).wait();
        end_frames();
        storage.release();
        must(flushed.get());

        open();
        cache->precache_recorded().wait();
        EXPECT_EQ(cache->stats().cache_hits, 2U);
    }
}

class Discarding : public Launches, public testing::WithParamInterface<bool> {};
INSTANTIATE_TEST_SUITE_P(OnWorkers, Discarding, testing::Bool());

TEST_P(Discarding, WarmsTheDiskWithBoundedMemory) {
    // Each simulated job takes a thread, which is too slow for the long list.
    const bool on_workers = GetParam();
    const std::uint32_t count = full_size && !on_workers ? 100'000 : 1'000;
    options.disk.max_delay = 24h; // So that only unloading writes.
    if (on_workers) {
        simulate(4);
    }
    open();
    const Batch batch = cache->precache(sample_list(count), {.discard = true});
    on_workers ? jobs.run() : drain();
    EXPECT_TRUE(batch.done());
    EXPECT_EQ(batch.progress().ready, count);
    EXPECT_TRUE(eventually([&] { return driver.counts().live_caches == 0; }));
    const FakeCounts counts = driver.counts();
    EXPECT_EQ(counts.live_pipelines, 0U);
    EXPECT_LE(counts.peak_pipelines, 4U);
    EXPECT_LE(counts.peak_caches, 8U);
    EXPECT_LE(counts.peak_prepared, 100U);
    EXPECT_EQ(cache->stats().resident, 0U);
    EXPECT_LE(storage.writes(".psoshard"), 64U);

    options.workers = {.deterministic = true};
    EXPECT_EQ(launch(count).cache_hits, count);
}

TEST_F(Launches, DiscardKeepsItsMemoryBoundedWithAnotherSuchBatchQueued) {
    open();
    const Batch first = cache->precache(sample_list(300), {.discard = true});
    cache->precache(sample_list(600), {.discard = true});
    first.wait();
    EXPECT_EQ(driver.counts().peak_caches, 1U);
}

TEST_F(Launches, DiscardSparesWhatDrawsAndOtherBatchesWant) {
    open();
    const Pipeline drawn = draw(declare(0));
    const Batch warming = cache->precache(sample_list(5), {.priority = Priority::high, .discard = true});
    const Batch kept = precache({1}, Priority::low);
    EXPECT_EQ(status(declare(2)), Status::pending);
    warming.wait();
    kept.wait();
    EXPECT_EQ(draw(declare(0)), drawn);
    EXPECT_EQ(status(declare(1)), Status::ready);
    EXPECT_EQ(status(declare(2)), Status::ready);
    EXPECT_EQ(driver.counts().live_pipelines, 3U);
    EXPECT_TRUE(driver.origin(draw(declare(3))).cached);
}

TEST_F(Launches, ADrawThatFinishesADiscardedShardDoesNotWriteIt) {
    open();
    const Batch batch = cache->precache(sample_list(1), {.discard = true});
    draw(declare(0));
    EXPECT_TRUE(batch.done());
    EXPECT_EQ(storage.writes(".psoshard"), 0U);
    EXPECT_EQ(launch(1).cache_hits, 1U);
}

TEST_F(Launches, DiscardNeedsNoPrimingAndBakesWholePipelines) {
    options.prime = true;
    options.fast_link = true;
    capabilities().fast_link = true;
    open();
    const Batch batch = cache->precache(sample_list(5), {.discard = true});
    batch.wait();
    EXPECT_TRUE(batch.done());

    options.fast_link = false;
    EXPECT_EQ(launch(5).cache_hits, 5U);
}

using Profiles = Launches;

TEST_F(Profiles, HoldWhatWasMeasuredOnThisIdentity) {
    driver.on_create([&](const FakeCreation& creation) {
        clock.advance(creation.cached ? 1ms : 30ms);
        return Result<>();
    });
    open();
    EXPECT_EQ(cache->profile().device.name, "Fake GPU");
    EXPECT_EQ(cache->profile().measured, Measurements{});
    launch(40);
    launch(40);

    open();
    const Measurements measured = cache->profile().measured;
    EXPECT_EQ(measured.compile_time, 30ms);
    EXPECT_EQ(measured.hit_time, 1ms);
    EXPECT_EQ(measured.cache_works, Finding::yes);

    ++driver.settings.device.identity.device_id;
    open();
    EXPECT_EQ(cache->profile().measured, Measurements{});
}

TEST_F(Profiles, LearnFromCompletedPrimingDrawsWhetherTheDriverCompilesThen) {
    options.prime = true;
    const auto finding_after = [&](std::chrono::nanoseconds time, Primed answer) {
        options.directory += "x";
        launch(40);
        cache->prime(1h, [&](const Primer&) {
            clock.advance(time);
            return answer;
        });
        open();
        return cache->profile().measured.compiles_at_first_draw;
    };
    EXPECT_EQ(finding_after(120ms, Primed::completed), Finding::yes);
    EXPECT_EQ(finding_after(50us, Primed::completed), Finding::no);
    EXPECT_EQ(finding_after(50us, Primed::recorded), Finding::unknown);
}

} // namespace
} // namespace pso::test
