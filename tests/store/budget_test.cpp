// Stale entries, and what is deleted to keep to the budget.
#include "store/rig.hpp"

#include "store/file_lock.hpp"
#include "store/shard_file.hpp"

namespace pso::store {
namespace {

using Patches = StoreRig;

struct Budgets : StoreRig {
    Budgets() { driver.settings.bytes_per_entry = 10'000; }

    /// The size of the directory once the launch has ended.
    std::uint64_t used() {
        store.reset();
        return bytes_below(directory);
    }

    static void age(const std::string& path, int days) {
        std::filesystem::last_write_time(test::native_path(path),
                                         std::filesystem::file_time_type::clock::now() - std::chrono::hours(24 * days));
    }
};

TEST_F(Patches, OfATenthLeaveTheRestWarm) {
    play(items(100));
    std::vector<Item> patched = items(100);
    for (std::size_t i = 0; i < 100; i += 10) {
        patched[i] = item(i, 1);
    }
    const Tally tally = play(patched);
    EXPECT_EQ(tally.hits, 90U);
    EXPECT_EQ(tally.stale, 10U);
    EXPECT_EQ(play(patched).hits, 100U);
}

TEST_F(Patches, StaleEntriesAgeOutDuringAPatchAndNeverInTheLaunchAfter) {
    play(items(10, 64));
    for (std::uint64_t patch = 1; patch <= 6; ++patch) {
        EXPECT_EQ(play(items(10, 64, patch)).stale, 10U);
        EXPECT_EQ(summarize_shard(shard_path()).stale, patch % 2 * 10);
        EXPECT_EQ(play(items(10, 64, patch)).hits, 10U);
    }
    EXPECT_THAT(refusals(), IsEmpty());
}

TEST_F(Patches, StaleEntriesAgeOutEvenIfTheFirstPsoNeverChanges) {
    for (std::uint64_t patch = 0; patch < 50; ++patch) {
        play({item(0), item(64, patch)});
        EXPECT_LE(summarize_shard(shard_path()).stale, 32U);
    }
}

TEST_F(Patches, TwoBuildsShareADirectoryWithoutRebuilding) {
    play(items(20, 64));
    play(items(20, 64, 1));
    for (const std::uint64_t build : {0U, 1U, 0U}) {
        EXPECT_EQ(play(items(20, 64, build)).hits, 20U);
    }
}

TEST_F(Budgets, AnOldDriversCacheGoesBeforeAnotherGpus) {
    options.budget = 130'000;
    play(items(4));
    const Identity other_gpu = identity();
    ++identity().device_id;
    play(items(4));
    const std::string old_driver = folder();
    ++identity().driver_version;
    play(items(8));

    EXPECT_LE(used(), options.budget);
    EXPECT_FALSE(native_storage().list(old_driver));
    EXPECT_EQ(play(items(8)).hits, 8U);
    identity() = other_gpu;
    EXPECT_EQ(play(items(4)).hits, 4U);
}

TEST_F(Budgets, AnIdentityThatIsRunningKeepsItsCache) {
    Launcher other(directory);
    other.driver.settings = driver.settings;
    ++other.identity().device_id;
    other.play(items(4));
    options.budget = 75'000;
    play(items(4));
    EXPECT_EQ(other.play(items(4)).hits, 4U);
    other.store.reset();
    EXPECT_LE(used(), options.budget);
}

TEST_F(Budgets, AWorkingSetAboveItKeepsWhatFitsAndStopsWriting) {
    options.budget = 110'000;
    play(items(30));
    EXPECT_THAT(logs.warnings("budget"), SizeIs(1));
    for (int launches = 0; launches < 3; ++launches) {
        EXPECT_EQ(play(items(30)).hits, 10U);
        EXPECT_EQ(shards_written(), 0U);
        EXPECT_LE(used(), options.budget);
    }
}

TEST_F(Budgets, ALoweredOneIsMetAtTheNextSave) {
    play(items(10));
    options.budget = 45'000;
    play({});
    EXPECT_LE(used(), options.budget);
    EXPECT_EQ(play(items(10)).hits, 4U);
}

TEST_F(Budgets, StaleShardsMakeRoom) {
    options.budget = 65'000;
    play(items(6));
    for (int launches = 0; launches < 2; ++launches) {
        play(items(6, 1, 1));
        EXPECT_LE(used(), options.budget);
    }
    EXPECT_EQ(play(items(6, 1, 1)).hits, 6U);
    EXPECT_EQ(shards_written(), 0U);
}

TEST_F(Budgets, AShardFullOfPsosThatAreGoneIsStartedAfreshOnceItIsOld) {
    options.budget = 55'000;
    play(items(5, 64));
    play({item(640)});
    EXPECT_EQ(play({item(640)}).hits, 0U);
    age(shard_path(), 31);
    play({item(640)});
    play({item(640)});
    EXPECT_EQ(play({item(640)}).hits, 1U);
}

TEST_F(Budgets, OrphanedTemporaryFilesGoButNotALiveWritersOne) {
    play({item(0)});
    const std::string suffix = ".0123456789abcdef.psotmp";
    for (const std::string& target : {shard_path(1), shard_path(2), join(directory, recording_name)}) {
        test::write_file(target + suffix, as_bytes("half"));
        test::write_file(target + ".psolock", {});
    }
    const FileLock writer = must(FileLock::for_writing(native_storage(), shard_path(2)));
    play({});
    EXPECT_THAT(files_below(directory, ".psotmp"), ElementsAre(shard_path(2) + suffix));
    EXPECT_THAT(files_below(directory, ".psolock"), ElementsAre(shard_path(2) + ".psolock"));
}

TEST_F(Budgets, OnlyTheLibrarysOwnFilesAreEverDeleted) {
    play(items(3));
    const std::string old = folder();
    FileFormat newer = shard_format;
    ++newer.version;
    test::write_file(shard_path(1), seal(newer, {}));
    std::vector<std::string> kept{shard_path(1)};
    ++identity().driver_version;
    launch();
    must(native_storage().create_directories(join(directory, "saves")));
    for (const std::string& path :
         {join(directory, recording_name), join(directory, "0123456789abcdef.damaged.psolist"),
          join(directory, "00.psoshard"), join(directory, "saves/00.psoshard"), join(directory, "notes.psotmp"),
          join(directory, "level.psolist.0123456789abcdef.psotmp"), join(old, "notes.txt"), join(old, "64.psoshard"),
          join(old, "00.psoshard.bak"), join(old, recording_name), join(folder(), "x"),
          join(folder(), "mine.psolock")}) {
        test::write_file(path, as_bytes("mine"));
        kept.push_back(path);
    }
    options.budget = 0;
    play(items(3));
    store.reset();
    EXPECT_THAT(files_below(directory), testing::UnorderedElementsAreArray(kept));
}

} // namespace
} // namespace pso::store
