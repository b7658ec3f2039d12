// How deaths are weighed, with the clock in hand. Real deaths are in process_test.cpp and death_test.cpp.
#include "store/judge.hpp"

#include "store/rig.hpp"
#include "store/shard_file.hpp"

namespace pso::store {
namespace {

struct Deaths : testing::Test {
    using Kind = Accused::Kind;

    static constexpr std::int64_t day = 86'400;
    static constexpr Digest pso{0xabcdef, 1};
    static constexpr BlobId blob{.shard = ShardId{3}, .checksum = 77};
    static constexpr Tag layout{2};
    static constexpr Tag vertex{3};
    static constexpr Tag fragment{4};

    [[nodiscard]] static Note compile(Purpose purpose, Fate fate = Fate::unknown) {
        return {.activity = Activity::create,
                .subject = pso,
                .purpose = purpose,
                .ancestry = {Tag{1}, layout, {vertex, fragment}},
                .fate = fate};
    }
    /// Another program with the same fragment shader.
    [[nodiscard]] static Note relative(Note note) {
        note.subject.low = 100;
        note.ancestry.program = Tag{101};
        note.ancestry.shaders[0] = Tag{102};
        return note;
    }
    [[nodiscard]] static Note hit(Purpose purpose, Fate fate = Fate::unknown) {
        Note note = compile(purpose, fate);
        note.blob = blob;
        note.listed = true;
        return note;
    }

    Verdict die(std::vector<Note> notes, Farewell farewell = Farewell::none, int times = 1) {
        const std::array journals{Testimony{std::move(notes), farewell}};
        for (; times > 1; --times) {
            EXPECT_THAT(judge(record, journals, now).blobs, IsEmpty());
        }
        return judge(record, journals, now);
    }
    void live() { (void)judge(record, {}, now); }

    [[nodiscard]] bool bars(const Accused& accused, std::int64_t later = 0) const {
        return record.bars(accused, now + later);
    }
    /// How many bans refuse draws.
    [[nodiscard]] std::size_t bans() const {
        return std::count_if(record.marks().begin(), record.marks().end(), [&](const auto& mark) {
            const Accused accused = Accused::from_key(mark.first).value();
            return bars(accused) && accused.ban_kind() <= Ban::Kind::shader;
        });
    }

    const Accused pso_ban{Kind::pso_ban, pso};
    const Accused precaching{Kind::precaching};
    CrashRecord record;
    std::int64_t now = 20'000 * day;
};

TEST_F(Deaths, OnOtherThreadsThanTheDrawingOneNeverBanOrCostABlob) {
    for (const Purpose purpose : {Purpose::ahead, Purpose::for_draw}) {
        die({compile(purpose)}, Farewell::none, 20);
        EXPECT_THAT(die({hit(purpose)}, Farewell::none, 20).blobs, IsEmpty());
        EXPECT_THAT(
            die({{.activity = Activity::open_blob, .blob = blob, .purpose = purpose}}, Farewell::none, 20).blobs,
            IsEmpty());
    }
    EXPECT_EQ(bans(), 0U);
}

TEST_F(Deaths, OnTheDrawingThreadBanAtTheThirdUnlessSomethingElseKeepsBeingUnderWayToo) {
    const Note exporting{.activity = Activity::serialize};
    die({compile(Purpose::by_draw), exporting}, Farewell::none, 5);
    EXPECT_EQ(bans(), 0U);
    record = {};
    die({compile(Purpose::by_draw)}, Farewell::none, 2);
    EXPECT_EQ(bans(), 0U);
    die({compile(Purpose::by_draw), exporting});
    EXPECT_TRUE(bars(pso_ban));
    EXPECT_EQ(bans(), 1U);
}

TEST_F(Deaths, AfterTheEngineSaidThatItQuitsCountForNothing) {
    die({compile(Purpose::by_draw), hit(Purpose::ahead), {.activity = Activity::serialize}}, Farewell::quit, 20);
    EXPECT_THAT(record.marks(), IsEmpty());
}

TEST_F(Deaths, OnAnotherThreadConvictOnlyAtTheTwelfthInTheSameCall) {
    die({compile(Purpose::by_draw)}, Farewell::crash, 11);
    EXPECT_EQ(bans(), 0U);
    die({compile(Purpose::by_draw)}, Farewell::crash);
    EXPECT_TRUE(bars(pso_ban));

    record = {};
    EXPECT_THAT(die({hit(Purpose::by_draw)}, Farewell::crash, 12).blobs, ElementsAre(blob));

    die({{.activity = Activity::serialize}}, Farewell::crash, 11);
    EXPECT_FALSE(bars(Accused(Kind::any_serialize)));
    die({{.activity = Activity::serialize}}, Farewell::crash);
    EXPECT_TRUE(bars(Accused(Kind::any_serialize)));
}

TEST_F(Deaths, WithProofBanAtOnceAndExcuseTheRest) {
    die({compile(Purpose::ahead, Fate::faulted), relative(compile(Purpose::ahead))}, Farewell::crash);
    EXPECT_TRUE(bars(pso_ban));
    EXPECT_EQ(record.find({Kind::shader, Tag{102}}), nullptr);
}

TEST_F(Deaths, WithProofInPrecachingBanAShaderOnlyWithThatLayout) {
    die({compile(Purpose::ahead, Fate::faulted)});
    die({relative(compile(Purpose::ahead, Fate::faulted))});
    EXPECT_TRUE(bars(Accused::with_layout(Kind::shader_ban, fragment, layout)));
    EXPECT_FALSE(bars({Kind::shader_ban, fragment}));
}

TEST_F(Deaths, BanNeitherOfTwoShadersThatHaveOnlyDiedTogether) {
    die({compile(Purpose::by_draw)}, Farewell::none, 4);
    EXPECT_TRUE(bars({Kind::program_ban, Tag{1}}));
    EXPECT_FALSE(bars({Kind::shader_ban, vertex}) || bars({Kind::shader_ban, fragment}));
    die({relative(compile(Purpose::by_draw))});
    EXPECT_TRUE(bars({Kind::shader_ban, fragment}));
}

TEST_F(Deaths, InTheFirstUseOfABlobBanNothingAndInTheEndCostTheBlob) {
    Note note = compile(Purpose::by_draw);
    note.blob = blob;
    note.first_use = true;
    EXPECT_THAT(die({note}, Farewell::none, 3).blobs, ElementsAre(blob));
    EXPECT_EQ(bans(), 0U);
}

TEST_F(Deaths, WithSeveralCallsStuckProveNothing) {
    die({compile(Purpose::ahead, Fate::stuck), relative(compile(Purpose::ahead, Fate::stuck))}, Farewell::quit);
    EXPECT_EQ(bans(), 0U);
    die({compile(Purpose::ahead, Fate::stuck)}, Farewell::quit);
    EXPECT_TRUE(bars(pso_ban));
}

TEST_F(Deaths, BanForLongerEachTimeButNeverForGood) {
    for (const std::int64_t days : {1, 4, 16, 64, 64}) {
        record.convict(pso_ban, now);
        EXPECT_TRUE(bars(pso_ban, days * day - 1));
        EXPECT_FALSE(bars(pso_ban, -365 * day)) << "a wrong clock must not ban until its date";
        now += days * day;
        EXPECT_FALSE(bars(pso_ban));
    }
    now += 100 * day;
    live();
    EXPECT_THAT(record.encode(), IsEmpty());
}

TEST_F(Deaths, InWhatABlobListsBlameTheBlobThenTheShardAndNeverThePso) {
    EXPECT_THAT(die({hit(Purpose::by_draw)}, Farewell::none, 3).blobs, ElementsAre(blob));
    EXPECT_FALSE(bars({Kind::shard, blob.shard}));
    live();
    EXPECT_FALSE(die({hit(Purpose::by_draw)}).discard_all_blobs);
    EXPECT_TRUE(bars({Kind::shard, blob.shard}));
    EXPECT_EQ(bans(), 0U);
}

TEST_F(Deaths, ThatConvictBlobsTwiceRunningDiscardThemAllAndTheNextBarsThem) {
    Note note = hit(Purpose::ahead, Fate::faulted);
    for (const bool all : {false, true}) {
        note.subject.low += 1;
        note.blob.shard = ShardId{static_cast<std::uint8_t>(note.subject.low)};
        EXPECT_EQ(die({note}).discard_all_blobs, all);
    }
    EXPECT_FALSE(bars(Accused(Kind::rebuilt_blobs)));
    live();
    die({hit(Purpose::ahead)});
    EXPECT_TRUE(bars(Accused(Kind::rebuilt_blobs)));
}

TEST_F(Deaths, InPrecachingPauseItAtTheThirdAndForLongerEachTimeThatATryFails) {
    die({compile(Purpose::ahead)}, Farewell::crash, 2);
    EXPECT_FALSE(bars(precaching));
    for (int launches : {1, 1, 2, 4, 8}) {
        die({hit(Purpose::ahead)});
        for (; launches > 0; --launches) {
            EXPECT_TRUE(bars(precaching));
            live();
        }
        EXPECT_FALSE(bars(precaching));
    }
    live();
    EXPECT_EQ(record.find(precaching), nullptr);
}

TEST_F(Deaths, AreForgivenAfterAGoodLaunchEvenBesideAProcessThatNeverEnds) {
    for (int kills = 0; kills < 5; ++kills) {
        die({hit(Purpose::ahead)});
        EXPECT_FALSE(bars(precaching));
        now += 600;
        (void)judge(record, {}, now, true);
    }
}

TEST_F(Deaths, InALoadLengthenTheShardsBarOneStepAtATime) {
    const Accused shard(Kind::shard, blob.shard);
    record.convict(shard, now - 2 * day);
    die({{.activity = Activity::open_blob, .blob = blob}});
    EXPECT_TRUE(bars(shard, 3 * day));
    EXPECT_FALSE(bars(shard, 4 * day));
}

TEST_F(Deaths, AfterAnAcquittalDoNotUndoIt) {
    const Accused weight(Kind::pso, pso);
    die({compile(Purpose::ahead)});
    die({{.activity = Activity::acquit, .subject = weight.key()}});
    EXPECT_EQ(record.find(weight), nullptr);
}

TEST_F(Deaths, ThatTwoProcessesRecordedAreMerged) {
    die({compile(Purpose::ahead)});
    const Bytes earlier = record.encode();
    now += 1;
    die({compile(Purpose::ahead)});
    CrashRecord merged;
    ASSERT_TRUE(merged.merge(record.encode()) && merged.merge(earlier));
    EXPECT_EQ(merged, record);
    EXPECT_FALSE(merged.merge(ByteView(earlier).first(earlier.size() - 1)));
}

struct Journals : StoreRig {
    void die_creating(const Item& wanted) { die({.activity = Activity::create, .subject = wanted.content}); }

    void crash_loading(const BlobId& blob) {
        die({.activity = Activity::open_blob, .blob = blob, .fate = Fate::faulted});
    }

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
    EXPECT_EQ(other.standing(item(0)), Standing::clear);
    EXPECT_THAT(files_below(directory, ".psojournal"), SizeIs(2));
}

TEST_F(Journals, ASuspectThatSucceedsIsClearedAndLeavesNoTrace) {
    die_creating(item(0));
    launch();
    EXPECT_EQ(standing(item(0)), Standing::suspect);
    EXPECT_EQ(standing(item(0, 1)), Standing::clear);
    EXPECT_TRUE(create(item(0)).changed);
    EXPECT_EQ(standing(item(0)), Standing::clear);
    must(store->save());
    launch();
    store.reset();
    EXPECT_EQ(files_below(directory), files_below(directory, ".psoshard"));
}

TEST_F(Journals, ThatBlameAShippedBlobLeaveItOutAndLeaveItAlone) {
    Launcher baker(dir / "shipped");
    baker.play({item(0)});
    const Bytes shipped = test::read_file(baker.shard_path());
    crash_loading({.shipped = true, .checksum = parse_shard(shipped).checksum});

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
    for (const int shard : {10, 11}) {
        crash_loading({.shard = static_cast<ShardId>(shard), .checksum = 1});
        EXPECT_EQ(play(items(2)).hits, shard == 11 ? 0U : 2U);
    }
}

TEST_F(Journals, ThatOneOpenerHasJudgedAreNotForgottenByASecond) {
    Launcher second(directory);
    launch();
    for (int deaths = 0; deaths < 3; ++deaths) {
        second.store.reset();
        die_creating(item(deaths));
        launch();
        second.launch();
    }
    EXPECT_FALSE(second.store->allows_precaching());
}

TEST_F(Journals, FromExportsOfOneShardAfterAnotherBarThemAll) {
    for (std::uint64_t deaths = 0; deaths < 4; ++deaths) {
        launch();
        die({.activity = Activity::serialize, .blob = {.shard = static_cast<ShardId>(10 + deaths / 2)}});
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

TEST_F(Journals, ThatPointToAnItemOrItsBlobHaveTheItemTriedWithoutTheBlob) {
    play({item(0)});
    for (int deaths = 0; deaths < 2; ++deaths) {
        die({.activity = Activity::create, .first_use = true, .subject = item(64).content});
        launch();
    }
    EXPECT_EQ(standing(item(64)), Standing::shunned);
    (void)create(item(64), {.haste = Haste::urgent});
    EXPECT_FALSE(driver.history().back().has_cache);
    EXPECT_EQ(standing(item(64)), Standing::shunned) << "the blob is still in doubt";
    (void)create(item(64), {.haste = Haste::urgent});
    EXPECT_TRUE(driver.history().back().has_cache);
    EXPECT_EQ(standing(item(64)), Standing::clear);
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
        EXPECT_EQ(standing(item(0)), Standing::suspect);
    }
}

TEST_F(Journals, ThatCannotBeRemovedAreJudgedOnce) {
    die_creating(item(0));
    storage.inject({.call = StorageCall::remove, .code = Errc::denied, .path_contains = ".psojournal"});
    play({item(0)});
    launch();
    EXPECT_EQ(standing(item(0)), Standing::clear);
}

TEST_F(Journals, WithAnyByteDamagedAccuseNobodyElse) {
    die_creating(item(0));
    Bytes file = test::read_file(dead_journal());
    const std::vector<Note> intact = parse_journal(file).value().notes;
    ASSERT_THAT(intact, SizeIs(1));
    for (std::size_t i = 0; i < file.size(); i += file[i] == std::byte{0} ? 7 : 1) {
        file[i] ^= std::byte{1};
        for (const Note& note : parse_journal(file).value_or(Testimony{}).notes) {
            EXPECT_EQ(note, intact[0]) << i;
        }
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
