// Loading and saving shards.
#include "store/rig.hpp"

#include "store/profile_file.hpp"
#include "store/shard_file.hpp"
#include "support/gate.hpp"

#include <thread>

namespace pso::store {
namespace {

using Loading = StoreRig;
using Saving = StoreRig;
using Shipped = StoreRig;
using Unloading = StoreRig;
using Profiles = StoreRig;

Result<> refuse_blobs(ByteView blob) {
    return blob.empty() ? Result<>() : Error{Errc::failed, "no, thank you"};
}

TEST_F(Loading, TheSecondLaunchHitsEverything) {
    EXPECT_EQ(play(items(200)).hits, 0U);
    EXPECT_EQ(play(items(200)).hits, 200U);
    EXPECT_THAT(refusals(), IsEmpty());
    EXPECT_THAT(logs.warnings(), IsEmpty());
}

TEST_F(Loading, AShardIsReadAtFirstNeedAndOnlyOnce) {
    play(items(128));
    launch();
    EXPECT_EQ(storage.count(StorageCall::read, ".psoshard"), 0U);
    EXPECT_EQ(look_up(item(5)), Listed::yes);
    EXPECT_EQ(storage.count(StorageCall::read, ".psoshard"), 1U);

    storage.before_call = [](StorageCall, std::string_view path) { ADD_FAILURE() << path; };
    EXPECT_EQ(create(item(69)).listed, Listed::yes);
    EXPECT_EQ(create(item(69, 1)).listed, Listed::stale);
    EXPECT_EQ(create(item(133)).listed, Listed::no);
    storage.before_call = {};
}

TEST_F(Loading, ShardsLoadSideBySide) {
    play(items(2));
    launch();
    storage.hold(StorageCall::read, "00.psoshard");
    std::thread slow([&] { EXPECT_EQ(look_up(item(0)), Listed::yes); });
    storage.wait_until_held();
    EXPECT_EQ(create(item(1)).created->hit, Hit::yes);
    storage.release();
    slow.join();
}

TEST_F(Loading, ADrawDoesNotWaitForALowPriorityLoad) {
    play(items(2, 64));
    launch();
    storage.hold(StorageCall::read, ".psoshard");
    std::thread streamer([&] { EXPECT_EQ(create(item(0), {.priority = ThreadPriority::low}).created->hit, Hit::yes); });
    storage.wait_until_held();
    EXPECT_EQ(create(item(64), {.haste = Haste::urgent}).listed, Listed::no);
    EXPECT_FALSE(driver.history().at(0).has_cache);
    storage.release();
    streamer.join();
}

TEST_F(Loading, EachFieldOfTheIdentityHasItsOwnCache) {
    const Identity first = identity();
    const std::vector<void (*)(Identity&)> changes{
        [](Identity& id) { id.api = "other"; },       [](Identity& id) { ++id.vendor_id; },
        [](Identity& id) { ++id.device_id; },         [](Identity& id) { ++id.driver_id; },
        [](Identity& id) { ++id.driver_version; },    [](Identity& id) { ++id.driver_build.high; },
        [](Identity& id) { ++id.cache_uuid.back(); }, [](Identity& id) { ++id.features.low; },
        [](Identity& id) { id.pointer_size ^= 12; },  [](Identity& id) { id.translated = true; }};
    play({item(0)});
    for (const auto change : changes) {
        change(identity());
        EXPECT_EQ(play({item(0)}).hits, 0U);
        identity() = first;
        EXPECT_EQ(play({item(0)}).hits, 1U);
    }
}

TEST_F(Loading, AFileCopiedFromAnotherIdentityOrShardIsRefused) {
    play(items(2));
    const Bytes foreign = test::read_file(shard_path(0));
    ++identity().driver_version;
    play(items(2));
    test::write_file(shard_path(1), test::read_file(shard_path(0)));
    test::write_file(shard_path(0), foreign);

    EXPECT_EQ(play(items(2)).hits, 0U);
    EXPECT_THAT(refusals(), ElementsAre(Refusal::other_identity, Refusal::other_identity));
    EXPECT_THAT(logs.warnings(), SizeIs(1));
    EXPECT_EQ(play(items(2)).hits, 2U);
}

TEST_F(Loading, AnApiNameCannotLeadOutOfTheDirectory) {
    identity().api = "../My API/..";
    play({item(0)});
    EXPECT_THAT(must(summarize_directory(directory)), SizeIs(1));
    EXPECT_THAT(must(native_storage().list(dir.path())), SizeIs(1));
}

TEST_F(Loading, ABlobThatTheDriverRefusesGivesWayToAnEmptyCacheAndIsReplaced) {
    play(items(3, 64));
    driver.on_open_cache(refuse_blobs);
    EXPECT_EQ(play({item(0)}).hits, 0U);
    EXPECT_TRUE(driver.history().at(0).has_cache);
    EXPECT_THAT(refusals(), ElementsAre(Refusal::driver_refused));
    EXPECT_EQ(summarize_shard(shard_path()).live, 1U);
}

TEST_F(Loading, ABlobIsKeptWhenTheDriverWasOnlyShortOfMemory) {
    play(items(3, 64));
    driver.on_open_cache([](ByteView blob) { return blob.empty() ? Result<>() : Error{Errc::out_of_memory}; });
    play({item(0)});
    driver.on_open_cache({});
    EXPECT_EQ(play(items(3, 64)).hits, 3U);
}

TEST_F(Loading, AnEmptyCacheThatTheDriverRefusesGivesWayToNone) {
    driver.on_open_cache([](ByteView) -> Result<> { return Error{Errc::failed, "never"}; });
    play(items(10));
    EXPECT_FALSE(driver.history().at(0).has_cache);
    EXPECT_EQ(shards_written(), 0U);
    EXPECT_THAT(logs.warnings("empty cache"), SizeIs(1));
}

TEST_F(Loading, ADeviceWithoutCachesLeavesTheFilesAlone) {
    play(items(3));
    driver.settings.has_cache = false;
    EXPECT_EQ(play(items(6)).hits, 0U);
    EXPECT_EQ(storage.writes(), 0U);
    EXPECT_THAT(refusals(), IsEmpty());
    driver.settings.has_cache = true;
    EXPECT_EQ(play(items(3)).hits, 3U);
}

TEST_F(Loading, ANewerFileIsLeftAlone) {
    play({item(0)});
    FileFormat newer = shard_format;
    ++newer.version;
    const Bytes file = seal(newer, as_bytes("from the future"));
    test::write_file(shard_path(), file);
    options.budget = 1;
    EXPECT_EQ(play({item(0)}).hits, 0U);
    EXPECT_THAT(refusals(), ElementsAre(Refusal::newer_format));
    options.budget = 1 << 20;
    play({item(0)});
    EXPECT_EQ(test::read_file(shard_path()), file);
}

TEST_F(Loading, ANewerProfileIsLeftAloneEvenPastThisVersionsLimit) {
    play({item(0)});
    FileFormat newer = profile_format;
    ++newer.version;
    const std::string path = join(folder(), numbered_name(FileKind::profile, 1));
    const Bytes file = seal(newer, Bytes(static_cast<std::size_t>(profile_format.max_size)));
    test::write_file(path, file);
    play({item(0)});
    EXPECT_THAT(refusals(), ElementsAre(Refusal::newer_format));
    EXPECT_EQ(test::read_file(path), file);
}

TEST_F(Loading, AnOversizedFileIsRefusedAndReplaced) {
    play({item(0)});
    storage.inject({.call = StorageCall::read, .code = Errc::too_large, .path_contains = ".psoshard"});
    play({item(0)});
    EXPECT_THAT(refusals(), ElementsAre(Refusal::too_large));
    EXPECT_EQ(shards_written(), 1U);
}

TEST_F(Loading, AFileThatCannotBeOpenedIsNeitherDeletedNorReplaced) {
    play(items(3, 64));
    storage.inject({.call = StorageCall::read, .code = Errc::busy, .path_contains = ".psoshard"});
    launch();
    EXPECT_EQ(create(item(0)).listed, Listed::no);
    EXPECT_THAT(refusals(), ElementsAre(Refusal::unreadable));
    EXPECT_TRUE(test::failed_with(store->save(), Errc::busy));
    storage.heal();
    EXPECT_EQ(play(items(3, 64)).hits, 3U);
}

TEST_F(Saving, WithNoDirectoryNoFileIsTouchedAndTheDriversCacheStillServes) {
    directory.clear();
    storage.before_call = [](StorageCall, std::string_view path) { ADD_FAILURE() << path; };
    play({item(0), item(0)});
    EXPECT_EQ(driver.counts().cache_hits, 1U);
    must(unload(item(0)));
    EXPECT_EQ(driver.counts().live_caches, 0U);
}

TEST_F(Saving, NothingChangedNothingWritten) {
    play(items(100));
    storage.reset_counts();
    EXPECT_FALSE(create(item(7)).changed);
    must(store->save());
    EXPECT_EQ(storage.writes(), 0U);

    // The first warm launch has one thing to tell: that the cache works.
    play(items(100));
    EXPECT_EQ(storage.writes(), storage.writes(".psoprofile"));
    play(items(100));
    EXPECT_EQ(storage.writes(), 0U);
    EXPECT_EQ(driver.counts().serialized, 0U);
}

TEST_F(Saving, ANewPipelineRewritesOneShard) {
    play(items(100));
    EXPECT_EQ(play(items(101)).hits, 100U);
    EXPECT_EQ(shards_written(), 1U);
    EXPECT_EQ(play(items(101)).hits, 101U);
}

TEST_F(Saving, WhatALaunchDidNotUseIsKept) {
    play(items(3, 64));
    play({item(640)});
    EXPECT_EQ(play({item(0), item(64), item(128), item(640)}).hits, 4U);
}

TEST_F(Saving, AFailedCreationIsNotListed) {
    driver.on_create([](const test::FakeCreation&) -> Result<> { return Error{}; });
    play({item(0)});
    EXPECT_EQ(shards_written(), 0U);
}

TEST_F(Saving, ACleanExitLeavesOnlyShardsAndTheProfile) {
    play(items(3));
    play(items(4));
    store.reset();
    EXPECT_THAT(files_below(directory, ".psoshard"), SizeIs(4));
    EXPECT_THAT(files_below(directory, ".psoprofile"), SizeIs(1));
    EXPECT_THAT(files_below(directory), SizeIs(5));
}

TEST_F(Saving, CreationsGoOnDuringAWriteAndReachTheNextSave) {
    launch();
    (void)create(item(0));
    storage.hold(StorageCall::write_new);
    std::thread saver([&] { must(store->save()); });
    storage.wait_until_held();
    EXPECT_EQ(look_up(item(64)), Listed::no);
    EXPECT_TRUE(create(item(64)).changed);
    EXPECT_THAT(store->rejected(), IsEmpty());
    storage.release();
    saver.join();

    must(store->save());
    EXPECT_EQ(play(items(2, 64)).hits, 2U);
}

TEST_F(Saving, TheListingNeverClaimsWhatWasMadeDuringTheExport) {
    launch();
    (void)create(item(0));
    driver.on_serialize([&] {
        (void)create(item(64));
        return Result<>();
    });
    must(store->save());
    EXPECT_EQ(summarize_shard(shard_path()).live, 1U);
    driver.on_serialize({});
    must(store->save());
    EXPECT_EQ(summarize_shard(shard_path()).live, 2U);
}

TEST_F(Saving, AFailedExportStaysUnsavedAndStopsNoOtherShard) {
    launch();
    (void)create(item(0));
    (void)create(item(1));
    driver.on_serialize([&]() -> Result<> { return driver.counts().serialized == 0 ? Error{Errc::busy} : Result<>(); });
    EXPECT_TRUE(test::failed_with(store->save(), Errc::busy, "export"));
    EXPECT_EQ(shards_written(), 1U);
    must(store->save());
    EXPECT_EQ(play(items(2)).hits, 2U);
}

TEST_F(Saving, AnEmptyOrShrunkenExportDoesNotReplaceAGoodFile) {
    play(items(5, 64));
    const Bytes good = test::read_file(shard_path());
    driver.settings.empty_blob = true;
    play({item(640)});
    driver.settings.empty_blob = false;
    driver.settings.ignores_blob = true;
    play({item(640)});
    EXPECT_EQ(test::read_file(shard_path()), good);
}

TEST_F(Saving, APoorerProcessNeverReplacesARicherOnesFile) {
    Launcher other(directory);
    launch();
    (void)create(item(640));
    other.play(items(3, 64));
    must(store->save());
    EXPECT_EQ(other.play(items(3, 64)).hits, 3U);

    for (const Item& each : items(3, 64)) {
        (void)create(each);
    }
    must(store->save());
    EXPECT_EQ(summarize_shard(shard_path()).live, 4U);
}

TEST_F(Saving, EveryFaultLeavesTheOldFileAndNoLitterAndIsMadeGoodLater) {
    play({item(0)});
    std::uint64_t next = 0;
    for (const StorageCall call : {StorageCall::create_directories, StorageCall::try_lock, StorageCall::read,
                                   StorageCall::write_new, StorageCall::rename}) {
        for (const Errc code : {Errc::denied, Errc::no_space, Errc::io}) {
            const Bytes before = test::read_file(shard_path());
            (void)create(item(next += 64));
            storage.inject({.call = call, .code = code, .short_write = code == Errc::no_space});
            EXPECT_TRUE(test::failed_with(store->save(), code));
            EXPECT_EQ(test::read_file(shard_path()), before);
            EXPECT_THAT(files_below(directory, ".psotmp"), IsEmpty());
            EXPECT_THAT(files_below(directory, ".psolock"), IsEmpty());
            storage.heal();
            must(store->save());
            EXPECT_EQ(summarize_shard(shard_path()).live, next / 64 + 1);
        }
    }
}

TEST_F(Saving, ADirectoryDeletedUnderARunningGameComesBack) {
    play({item(0)});
    std::error_code ignored;
    std::filesystem::remove_all(test::native_path(directory), ignored);
    (void)create(item(1));
    must(store->save());
    EXPECT_EQ(play({item(1)}).hits, 1U);
}

TEST_F(Saving, ManyThreadsCreateWhileOthersSaveAndUnload) {
    launch();
    std::vector<std::thread> threads;
    threads.reserve(4);
    for (std::uint64_t first = 0; first < 4; ++first) {
        threads.emplace_back([this, first] {
            for (std::uint64_t i = first; i < 400; i += 4) {
                (void)create(item(i * 16));
                if (i % 37 == 0) {
                    must(i % 2 == 0 ? store->save() : unload(item(i * 16)));
                }
            }
        });
    }
    for (std::thread& thread : threads) {
        thread.join();
    }
    must(store->save());
    EXPECT_EQ(play(items(400, 16)).hits, 400U);
}

TEST_F(Unloading, SavesFreesAndLoadsAgain) {
    launch();
    (void)create(item(0));
    (void)create(item(1));
    must(unload(item(0)));
    EXPECT_EQ(driver.counts().live_caches, 1U);
    EXPECT_EQ(shards_written(), 1U);
    EXPECT_EQ(create(item(0)).created->hit, Hit::yes);
}

TEST_F(Unloading, LeavesTheCacheToACreationThatIsUsingIt) {
    play({item(0)});
    launch();
    test::Gate gate;
    driver.on_create([&](const test::FakeCreation&) {
        gate.pass();
        return Result<>();
    });
    std::thread worker([&] { (void)create(item(0)); });
    gate.await_arrivals();
    must(unload(item(0)));
    EXPECT_EQ(driver.counts().live_caches, 1U);
    gate.open();
    worker.join();
    EXPECT_EQ(driver.counts().live_caches, 0U);
}

TEST_F(Unloading, FreesEvenWhatCannotBeSaved) {
    launch();
    (void)create(item(0));
    storage.make_read_only();
    EXPECT_TRUE(test::failed_with(unload(item(0)), Errc::denied));
    EXPECT_EQ(driver.counts().live_caches, 0U);
    storage.heal();
}

TEST_F(Shipped, SlicesBakedApartAreCopiedTogetherAndOnlyRead) {
    for (std::uint64_t slice = 0; slice < 2; ++slice) {
        Launcher baker(dir / fmt::format("slice{}", slice));
        baker.play({item(slice), item(slice + 64)});
        baker.store->set_measurements({.compile_workers = static_cast<std::uint32_t>(slice + 1)});
        must(baker.store->save());
        baker.store.reset();
        // File by file, because MinGW cannot copy into a directory that exists. This throws if a name is taken.
        const std::filesystem::path from = test::native_path(baker.directory);
        for (const auto& entry : std::filesystem::recursive_directory_iterator(from)) {
            const std::filesystem::path to = test::native_path(dir / "shipped") / entry.path().lexically_relative(from);
            if (entry.is_regular_file()) {
                std::filesystem::create_directories(to.parent_path());
                std::filesystem::copy_file(entry.path(), to);
            }
        }
    }
    options.shipped = {dir / "missing", dir / "shipped"};
    storage.before_call = [](StorageCall call, std::string_view path) {
        EXPECT_TRUE(call == StorageCall::read || call == StorageCall::list ||
                    path.find("shipped") == std::string_view::npos)
            << path;
    };
    EXPECT_EQ(play({item(0), item(1), item(64), item(65)}).hits, 4U);
    EXPECT_EQ(shards_written(), 0U);
    EXPECT_THAT(refusals(), ElementsAre(Refusal::unreadable));
    EXPECT_THAT(logs.warnings("missing"), SizeIs(1));

    play({item(128)});
    EXPECT_EQ(play(items(3, 64)).hits, 3U);
    directory.clear();
    EXPECT_EQ(play(items(3, 64)).hits, 2U);
}

TEST_F(Shipped, ServesWhereTheWritableShardIsPoorerDamagedOrFromBeforeAPatch) {
    Launcher(dir / "shipped").play(items(3, 64, 1));
    play({item(0, 1)});
    options.shipped = {dir / "shipped"};
    EXPECT_EQ(play(items(3, 64, 1)).hits, 3U);

    test::write_file(shard_path(), as_bytes("junk"));
    EXPECT_EQ(play(items(3, 64, 1)).hits, 3U);

    Launcher(directory).play(items(5, 64));
    EXPECT_EQ(play(items(4, 64, 1)).hits, 3U);
    EXPECT_EQ(play(items(4, 64, 1)).hits, 4U);
}

TEST_F(Profiles, AreKeptForEachIdentity) {
    const Measurements measured{
        .compile_time = std::chrono::milliseconds(30), .compile_workers = 8, .compiles_at_first_draw = Finding::no};
    launch();
    store->set_measurements(measured);
    must(store->save());
    launch();
    EXPECT_EQ(store->measurements(), measured);
    ++identity().device_id;
    launch();
    EXPECT_EQ(store->measurements(), Measurements{});
}

TEST_F(Profiles, NoiseIsSavedOnlyAlongWithAShard) {
    launch();
    store->set_measurements({.hit_time = std::chrono::microseconds(40), .hit_workers = 2});
    must(store->save());
    launch();
    store->set_measurements({.hit_time = std::chrono::microseconds(90), .hit_workers = 3});
    must(store->save());
    EXPECT_EQ(storage.writes(), 0U);

    (void)create(item(0));
    must(store->save());
    launch();
    EXPECT_EQ(store->measurements().hit_workers, 3U);
    EXPECT_THAT(files_below(directory, ".psoprofile"), SizeIs(1));
}

TEST_F(Profiles, ADamagedOneIsReportedAndReplaced) {
    play({item(0), item(0)});
    test::write_file(files_below(directory, ".psoprofile").at(0), as_bytes("PSOPROFL"));
    play({});
    EXPECT_THAT(refusals(), ElementsAre(Refusal::truncated));
    play({});
    EXPECT_THAT(refusals(), IsEmpty());
}

} // namespace
} // namespace pso::store
