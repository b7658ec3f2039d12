#include "store/recording_file.hpp"

#include "list/additions.hpp"
#include "list/list_data.hpp"
#include "store/file_lock.hpp"
#include "store/rig.hpp"
#include "support/samples.hpp"

#include <thread>

namespace pso::store {
namespace {

struct Recordings : testing::Test {
    static List rows(std::uint32_t first, std::uint32_t count) {
        List list;
        for (std::uint32_t i = first; i < first + count; ++i) {
            must(list.add(test::sample_desc(i)));
        }
        return list;
    }

    [[nodiscard]] std::size_t rows_at_next_launch() { return RecordingFile(storage, directory, log).load().size(); }

    test::TempDir dir;
    std::string directory = dir / "Příliš 日本語 🎮";
    std::string path = join(directory, list::recording_name);
    test::FaultyStorage storage;
    test::LogCollector logs;
    Log log{logs.sink()};
    RecordingFile file{storage, directory, log};
};

TEST_F(Recordings, GrowAsAUnion) {
    EXPECT_EQ(file.load().size(), 0U);
    must(file.append(rows(0, 10)));
    must(RecordingFile(storage, directory, log).append(rows(5, 10)));
    must(file.append(List()));
    EXPECT_EQ(must(List::load(path)).size(), 15U);
    EXPECT_EQ(storage.writes(), 2U);
    EXPECT_THAT(files_below(directory), ElementsAre(path));
    EXPECT_THAT(logs.warnings(), IsEmpty());
}

TEST_F(Recordings, WaitForAnotherWriter) {
    must(file.append(rows(0, 1)));
    storage.hold(StorageCall::rename);
    std::thread first([&] { must(file.append(rows(1, 1))); });
    storage.wait_until_held();

    test::FaultyStorage watched;
    watched.before_call = [&](StorageCall, std::string_view) {
        if (watched.count(StorageCall::try_lock) == 2) {
            storage.release();
        }
    };
    must(RecordingFile(watched, directory, log).append(rows(2, 1)));
    first.join();
    EXPECT_EQ(rows_at_next_launch(), 3U);
}

TEST_F(Recordings, ThatAreLargeAreNotRewrittenForAFewRowsUntilTheLaunchEnds) {
    must(file.append(rows(0, 2'000)));
    const Bytes before = test::read_file(path);
    must(file.append(rows(2'000, 1)));
    must(file.append(rows(2'001, 2)));
    EXPECT_EQ(test::read_file(path), before);
    EXPECT_THAT(files_below(directory, ".psoadd"), SizeIs(2));
    EXPECT_EQ(rows_at_next_launch(), 2'003U);
    EXPECT_EQ(must(List::load(path)).size(), 2'003U);

    must(file.consolidate(List()));
    EXPECT_THAT(files_below(directory), ElementsAre(path));
    EXPECT_EQ(must(List::parse(test::read_file(path))).size(), 2'003U);
}

TEST_F(Recordings, AreRewrittenOnceTheirAdditionsHaveGrown) {
    must(file.append(rows(0, 2'000)));
    must(file.append(rows(2'000, 1'500)));
    must(file.append(rows(3'500, 1)));
    EXPECT_THAT(files_below(directory), ElementsAre(path));
    EXPECT_EQ(rows_at_next_launch(), 3'501U);
}

TEST_F(Recordings, AreSavedWhileANeighbourChecksWhetherTheLockOfAnAdditionIsAnOrphan) {
    must(file.append(rows(0, 1)));
    const FileLock neighbour = must(FileLock::for_writing(storage, path));
    storage.inject({.call = StorageCall::try_lock, .code = Errc::busy, .path_contains = ".psoadd", .times = 2});
    must(file.append(rows(1, 1)));
    EXPECT_EQ(rows_at_next_launch(), 2U);
}

TEST_F(Recordings, ThatANeighbourKeepsLockedLoseNothingAndHoldNobodyUp) {
    must(storage.create_directories(directory));
    {
        const FileLock neighbour = must(FileLock::for_writing(storage, path));
        must(file.consolidate(rows(0, 3)));
        EXPECT_EQ(rows_at_next_launch(), 3U);
        EXPECT_EQ(must(List::load(path)).size(), 3U);
    }
    must(file.append(rows(3, 1)));
    EXPECT_THAT(files_below(directory), ElementsAre(path));
    EXPECT_EQ(rows_at_next_launch(), 4U);
}

TEST_F(Recordings, SurviveADamagedAddition) {
    must(file.append(rows(0, 2'000)));
    must(file.append(rows(2'000, 1)));
    test::write_file(files_below(directory, ".psoadd").at(0), as_bytes("junk"));
    must(file.append(rows(2'001, 1)));
    EXPECT_EQ(must(List::load(path)).size(), 2'001U);
    must(file.consolidate(List()));
    EXPECT_THAT(files_below(directory, ".psoadd"), IsEmpty());
    EXPECT_THAT(files_below(directory, ".damaged.psolist"), SizeIs(1));
    EXPECT_EQ(rows_at_next_launch(), 2'001U);
}

TEST_F(Recordings, ThatAreDamagedYieldTheirIntactRowsAndAreSetAside) {
    must(file.append(rows(0, 200)));
    Bytes damaged = test::read_file(path);
    damaged.pop_back();
    test::write_file(path, damaged);

    const std::size_t intact = file.load().size();
    EXPECT_GT(intact, 100U);
    EXPECT_THAT(reasons(file.rejected()), ElementsAre(Refusal::truncated));
    EXPECT_THAT(logs.warnings(), SizeIs(1));
    EXPECT_EQ(test::read_file(files_below(directory, ".damaged.psolist").at(0)), damaged);
    EXPECT_EQ(must(List::load(path)).size(), intact);
}

TEST_F(Recordings, ThatAreDamagedAreNotOverwrittenUntilTheyCanBeSetAside) {
    must(file.append(rows(0, 1)));
    test::write_file(path, as_bytes("perhaps someone can still read this"));
    storage.inject({.call = StorageCall::write_new, .code = Errc::no_space, .path_contains = "damaged"});
    EXPECT_EQ(file.load().size(), 0U);
    EXPECT_TRUE(test::failed_with(file.append(rows(0, 3)), Errc::no_space));
    EXPECT_EQ(as_text(test::read_file(path)), "perhaps someone can still read this");

    storage.heal();
    must(file.append(rows(0, 3)));
    EXPECT_THAT(files_below(directory, ".damaged.psolist"), SizeIs(1));
    EXPECT_EQ(rows_at_next_launch(), 3U);
}

TEST_F(Recordings, FromALaterVersionAreLeftAloneAndRecordingGoesOnBesideThem) {
    FileFormat newer = list::list_format;
    ++newer.version;
    must(storage.create_directories(directory));
    test::write_file(path, seal(newer, as_bytes("rows")));
    EXPECT_EQ(file.load().size(), 0U);
    must(file.append(rows(0, 3)));
    EXPECT_THAT(reasons(file.rejected()), ElementsAre(Refusal::newer_format));
    EXPECT_EQ(test::read_file(path), seal(newer, as_bytes("rows")));
    EXPECT_EQ(rows_at_next_launch(), 3U);
}

TEST_F(Recordings, AreIntactAfterAFaultAtAnyCall) {
    must(file.append(rows(0, 5)));
    const Bytes before = test::read_file(path);
    for (const StorageCall call : {StorageCall::create_directories, StorageCall::try_lock, StorageCall::read,
                                   StorageCall::write_new, StorageCall::rename}) {
        storage.inject({.call = call, .code = Errc::denied, .short_write = true});
        EXPECT_TRUE(test::failed_with(file.append(rows(5, 1)), Errc::denied));
        storage.heal();
        EXPECT_THAT(files_below(directory), ElementsAre(path));
        EXPECT_EQ(test::read_file(path), before);
    }
}

TEST_F(Recordings, WithNoDirectoryTouchNothing) {
    storage.before_call = [](StorageCall, std::string_view touched) { ADD_FAILURE() << touched; };
    RecordingFile nowhere(storage, "", log);
    must(nowhere.append(rows(0, 1)));
    EXPECT_EQ(nowhere.load().size(), 0U);
}

} // namespace
} // namespace pso::store
