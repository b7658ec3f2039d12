// How deaths are weighed, with the clock in hand. Real deaths are in process_test.cpp.
#include "store/crash_record.hpp"

#include "store/rig.hpp"
#include "store/shard_file.hpp"

namespace pso::store {
namespace {

struct Deaths : testing::Test {
    static constexpr std::int64_t day = 86'400;
    static constexpr Digest pso{0xabcdef, 1};
    static constexpr BlobId blob{.shard = ShardId{3}, .checksum = 77};
    static constexpr Note among_others{.activity = Activity::create, .subject = pso};
    static constexpr Note alone{.activity = Activity::create, .alone = true, .subject = pso};

    Verdict die(std::vector<Note> notes) {
        const std::array journals{std::move(notes)};
        return record.judge(journals, now);
    }
    [[nodiscard]] bool banned(std::int64_t later = 0) const { return record.bars(Accused::item(pso), now + later); }

    CrashRecord record;
    std::int64_t now = 20'000 * day;
};

TEST_F(Deaths, AmongOthersNeverBan) {
    for (int i = 0; i < 10; ++i) {
        die({among_others});
    }
    EXPECT_NE(record.find(Accused::item(pso)), nullptr);
    EXPECT_FALSE(banned());
}

TEST_F(Deaths, AloneBanForLongerEachTimeButNeverForGood) {
    for (const std::int64_t days : {1, 4, 16, 64, 64}) {
        die({alone});
        EXPECT_TRUE(banned(days * day - 1));
        now += days * day;
        EXPECT_FALSE(banned());
    }
    now += 100 * day;
    die({});
    EXPECT_THAT(record.encode(), IsEmpty());
}

TEST_F(Deaths, AmongOthersDoNotReviveALapsedBan) {
    die({alone});
    now += 2 * day;
    die({among_others});
    EXPECT_FALSE(banned());
}

TEST_F(Deaths, UnderAWrongClockDoNotBanUntilItsDate) {
    die({alone});
    EXPECT_FALSE(banned(-365 * day));
}

TEST_F(Deaths, WithAnotherPossibleCauseTakeOneMore) {
    die({alone, {.activity = Activity::serialize, .unproven = true}});
    EXPECT_FALSE(banned());
    die({alone, {.activity = Activity::serialize, .unproven = true}});
    EXPECT_TRUE(banned());
    EXPECT_EQ(record.find(Accused(Accused::Kind::any_serialize)), nullptr) << "the suspect explains both";
}

TEST_F(Deaths, InWhatABlobListsBlameTheBlobThenTheShardAndNeverThePso) {
    const Note listed{.activity = Activity::create, .blob = blob, .alone = true, .listed = true, .subject = pso};
    EXPECT_THAT(die({listed}).blobs, ElementsAre(blob));
    EXPECT_FALSE(record.bars({Accused::Kind::shard, blob.shard}, now));
    die({listed});
    EXPECT_TRUE(record.bars({Accused::Kind::shard, blob.shard}, now));
    EXPECT_FALSE(banned());
}

TEST_F(Deaths, InAnEmptyCacheBesideOtherWorkOnlyCallForATrial) {
    EXPECT_TRUE(die({among_others, {.activity = Activity::open_empty, .unproven = true}}).probe_empty_cache);
    EXPECT_FALSE(record.bars(Accused(Accused::Kind::empty_cache), now));
}

TEST_F(Deaths, OnBlobsThreeLaunchesRunningDiscardThemAll) {
    const auto die_loading = [&](std::uint8_t shard) {
        return die({{.activity = Activity::open_blob, .blob = {.shard = ShardId{shard}, .checksum = 1}}});
    };
    EXPECT_FALSE(die_loading(0).discard_all_blobs);
    EXPECT_FALSE(die_loading(1).discard_all_blobs);
    die({});
    EXPECT_FALSE(die_loading(2).discard_all_blobs);
    EXPECT_FALSE(die_loading(3).discard_all_blobs);
    EXPECT_TRUE(die_loading(4).discard_all_blobs);
    EXPECT_FALSE(record.bars(Accused(Accused::Kind::any_blob), now)) << "other blobs were seen to load";
}

TEST_F(Deaths, InHitsAreAStreakTooWhichOtherDeathsDoNotBreakAndASecondBarsEveryBlob) {
    const Note hit{.activity = Activity::create, .blob = blob, .listed = true, .subject = pso};
    for (const bool second : {false, true}) {
        EXPECT_FALSE(die({hit}).discard_all_blobs);
        EXPECT_FALSE(die({hit, among_others}).discard_all_blobs);
        EXPECT_FALSE(die({hit}).discard_all_blobs);
        EXPECT_TRUE(die({hit}).discard_all_blobs);
        EXPECT_EQ(record.bars(Accused(Accused::Kind::rebuilt_blobs), now), second);
        die({});
    }
}

TEST_F(Deaths, InAnEmptyCacheAfterOneWasMadeBarCachesTheSecondTime) {
    die({{.activity = Activity::open_empty, .unproven = false}});
    EXPECT_FALSE(record.bars(Accused(Accused::Kind::empty_cache), now));
    die({{.activity = Activity::open_empty, .unproven = false}});
    EXPECT_TRUE(record.bars(Accused(Accused::Kind::empty_cache), now));
}

TEST_F(Deaths, AreForgivenAfterAGoodLaunchEvenBesideAProcessThatNeverEnds) {
    for (int kills = 0; kills < 5; ++kills) {
        EXPECT_FALSE(die({{.activity = Activity::create, .blob = blob, .listed = true}}).discard_all_blobs);
        now += 600;
        (void)record.judge({}, now, true);
    }
}

TEST_F(Deaths, InALoadLengthenTheShardsBarOneStepAtATime) {
    const Accused shard(Accused::Kind::shard, blob.shard);
    record.convict(shard, now - 2 * day);
    die({{.activity = Activity::open_blob, .blob = blob}});
    EXPECT_TRUE(record.bars(shard, now + 3 * day));
    EXPECT_FALSE(record.bars(shard, now + 4 * day));
}

TEST_F(Deaths, AfterAnAcquittalDoNotUndoIt) {
    die({among_others});
    die({{.activity = Activity::acquit, .subject = pso}});
    EXPECT_EQ(record.find(Accused::item(pso)), nullptr);
}

TEST_F(Deaths, ThatTwoProcessesRecordedAreMerged) {
    die({among_others});
    const Bytes earlier = record.encode();
    now += 1;
    die({alone});
    CrashRecord merged;
    ASSERT_TRUE(merged.merge(record.encode()) && merged.merge(earlier));
    EXPECT_EQ(merged, record);
    EXPECT_FALSE(merged.merge(ByteView(earlier).first(earlier.size() - 1)));
}

struct Journals : StoreRig {
    void die_creating(const Item& wanted) { die({.activity = Activity::create, .subject = wanted.content}); }

    /// Leaves the journal that a death with this under way would.
    void die(const Note& note) {
        store.reset();
        Folder place{native_storage(), log, directory, folder_name(identity())};
        Journal journal(place);
        const Journal::Scope scope(journal, note);
        test::write_file(dead_journal(), journal.bytes());
    }

    [[nodiscard]] std::string dead_journal() const { return join(folder(), numbered_name(FileKind::journal, 1)); }
};

TEST_F(Journals, OfALiveProcessAreNotJudged) {
    Launcher other(directory);
    launch();
    driver.on_create([&](const test::FakeCreation&) {
        other.launch();
        return Result<>();
    });
    (void)create(item(0));
    EXPECT_EQ(other.store->standing(item(0)), Standing::clear);
    EXPECT_THAT(files_below(directory, ".psojournal"), SizeIs(2));
}

TEST_F(Journals, ASuspectThatSucceedsIsClearedAndLeavesNoTrace) {
    die_creating(item(0));
    launch();
    EXPECT_EQ(store->standing(item(0)), Standing::suspect);
    EXPECT_EQ(store->standing(item(0, 1)), Standing::clear);
    EXPECT_TRUE(create(item(0), {.alone = true}).changed);
    EXPECT_EQ(store->standing(item(0)), Standing::clear);
    must(store->save());
    store.reset();
    EXPECT_EQ(files_below(directory), files_below(directory, ".psoshard"));
}

TEST_F(Journals, ThatBlameAShippedBlobLeaveItOutAndLeaveItAlone) {
    Launcher baker(dir / "shipped");
    baker.play({item(0)});
    const Bytes shipped = test::read_file(baker.shard_path());
    die({.activity = Activity::open_blob, .blob = {.shipped = true, .checksum = parse_shard(shipped).checksum}});

    options.shipped = {baker.directory};
    EXPECT_EQ(play({item(0)}).hits, 0U);
    EXPECT_THAT(refusals(), ElementsAre(Refusal::driver_crashed));
    EXPECT_EQ(play({item(0)}).hits, 1U);
    EXPECT_EQ(test::read_file(baker.shard_path()), shipped);
}

TEST_F(Journals, ThatKeepBlamingBlobsLeaveOutThoseThatCannotBeDeleted) {
    Launcher baker(dir / "shipped");
    baker.play({item(0)});
    options.shipped = {baker.directory};
    play({item(1)});
    storage.inject({.call = StorageCall::remove, .code = Errc::denied, .path_contains = ".psoshard"});
    for (const int shard : {10, 11, 12}) {
        die({.activity = Activity::open_blob, .blob = {.shard = static_cast<ShardId>(shard), .checksum = 1}});
        EXPECT_EQ(play(items(2)).hits, shard == 12 ? 0U : 2U);
    }
}

TEST_F(Journals, ThatOneOpenerHasJudgedAreNotForgottenByASecond) {
    Launcher second(directory);
    launch();
    for (int deaths = 0; deaths < 3; ++deaths) {
        second.store.reset();
        die({.activity = Activity::open_blob, .blob = {.shard = static_cast<ShardId>(10 + deaths), .checksum = 1}});
        launch();
        if (deaths == 0) {
            (void)create(item(0));
            must(store->save());
        }
        second.launch();
    }
    EXPECT_THAT(files_below(directory, ".psoshard"), IsEmpty());
}

TEST_F(Journals, FromExportsOfOneShardAfterAnotherBarThemAll) {
    for (std::uint64_t deaths = 0; deaths < 4; ++deaths) {
        launch();
        die({.activity = Activity::serialize, .blob = {.shard = static_cast<ShardId>(10 + deaths)}});
    }
    play({item(1)});
    EXPECT_EQ(shards_written(), 0U);
}

TEST_F(Journals, FromExportsWithAGoodSaveBetweenDoNotAddUp) {
    for (std::uint64_t deaths = 0; deaths < 8; ++deaths) {
        play({item(64 * deaths)});
        EXPECT_EQ(shards_written(), 1U);
        die({.activity = Activity::serialize, .blob = {.shard = static_cast<ShardId>(10 + deaths)}});
    }
}

TEST_F(Journals, WhoseVerdictIsWrittenLateAreJudgedOnce) {
    launch();
    die({.activity = Activity::serialize});
    storage.inject({.call = StorageCall::write_new, .code = Errc::no_space});
    launch();
    storage.heal();
    must(store->save());
    play({item(0)});
    EXPECT_EQ(shards_written(), 1U);
}

TEST_F(Journals, FromStreaksWithAWarmLaunchBetweenCostOneColdStartEach) {
    play({item(0)});
    for (int streaks = 0; streaks < 3; ++streaks) {
        for (int kills = 0; kills < 3; ++kills) {
            die({.activity = Activity::create, .listed = true, .subject = item(1).content});
            launch();
        }
        EXPECT_EQ(play({item(0)}).hits, 0U);
        EXPECT_EQ(play({item(0)}).hits, 1U);
    }
}

TEST_F(Journals, ThatCannotBeRemovedWhileMappedAreRemovedAfterwards) {
    launch();
    storage.inject({.call = StorageCall::remove, .code = Errc::denied, .path_contains = ".psojournal", .times = 1});
    store.reset();
    EXPECT_THAT(files_below(directory, ".psojournal"), IsEmpty());
}

TEST_F(Journals, StayAsEvidenceWhileTheVerdictCannotBeWritten) {
    die_creating(item(0));
    storage.inject({.call = StorageCall::write_new, .code = Errc::no_space});
    for (int launches = 0; launches < 2; ++launches) {
        launch();
        EXPECT_EQ(store->standing(item(0)), Standing::suspect);
    }
}

TEST_F(Journals, ThatCannotBeRemovedAreJudgedOnce) {
    die_creating(item(0));
    storage.inject({.call = StorageCall::remove, .code = Errc::denied, .path_contains = ".psojournal"});
    play({item(0)});
    launch();
    EXPECT_EQ(store->standing(item(0)), Standing::clear);
}

TEST_F(Journals, WithAnyByteDamagedAccuseNobodyElse) {
    die_creating(item(0));
    Bytes file = test::read_file(dead_journal());
    const std::vector<Note> intact = parse_journal(file).value();
    ASSERT_THAT(intact, SizeIs(1));
    for (std::size_t i = 0; i < file.size(); i += file[i] == std::byte{0} ? 7 : 1) {
        file[i] ^= std::byte{1};
        EXPECT_THAT(parse_journal(file).value(), testing::IsSubsetOf(intact)) << i;
        file[i] ^= std::byte{1};
    }
}

TEST_F(Journals, OfALaterVersionAreLeftAlone) {
    launch();
    FileFormat newer = journal_format;
    ++newer.version;
    test::write_file(dead_journal(), seal(newer, {}));
    launch();
    EXPECT_EQ(test::read_file(dead_journal()), seal(newer, {}));
}

} // namespace
} // namespace pso::store
