// Whole launches of a game, through the public Cache, in processes that really die.
#include "base/hash.hpp"
#include "store/game.hpp"
#include "store/shard_file.hpp"
#include "support/fake_clock.hpp"
#include "support/gate.hpp"

#include <atomic>
#include <cstdlib>
#include <deque>
#include <random>
#include <set>

namespace pso::store {
namespace {

using testing::AnyOf;
using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::StartsWith;

std::uint32_t blob_tag(ByteView blob) {
    return static_cast<std::uint32_t>(hash64(blob));
}

/// No destructor runs and nothing is saved, as in a crash.
Result<> die_if(bool fatal) {
    if (fatal) {
        test::exit_at_once(3);
    }
    return {};
}

/// A loading screen and a draw of everything, on a driver that crashes where the settings say.
const test::Role loading_screen("loading_screen", [](const test::Arguments& arguments) {
    Game game(arguments);
    game.driver.on_create([&](const test::FakeCreation& creation) {
        const std::uint32_t program = test::program_of(creation.desc);
        if (program == game.setting("hang_in")) {
            test::say("compiling");
            test::await_parent();
        }
        return die_if(program == game.setting("crash_in") ||
                      (creation.cached && game.setting("crash_in_hits", 0) != 0) ||
                      (creation.cached && program % 10 == game.setting("crash_in_hits_ending")) ||
                      (creation.cached && program == game.setting("crash_in_hit")));
    });
    game.driver.on_open_cache([&](ByteView blob) {
        return die_if(blob.empty()
                          ? game.setting("crash_in_empty", 0) != 0
                          : game.setting("crash_in_blobs", 0) != 0 || blob_tag(blob) == game.setting("crash_in_blob"));
    });
    game.driver.on_serialize([&] { return die_if(game.setting("crash_in_serialize", 0) != 0); });
    for (std::uint32_t patch = 0; patch < game.setting("patches", 0); ++patch) {
        for (std::uint32_t program = patch % 10; program < 100; program += 10) {
            game.source.edit(test::sample_shader(program));
        }
    }

    Cache& cache = game.open();
    const std::uint32_t count = game.setting("count", 100);
    (void)game.precache(count);
    std::uint32_t drawn = 0;
    for (std::uint32_t program = 0; program < count; ++program) {
        drawn += game.draw(program) ? 1 : 0;
    }
    must(cache.flush());
    test::say(fmt::format("drawn={} banned={} {}", drawn, cache.stats().banned, game.summary()));
    return 0;
});

/// The driver dies as soon as two creations overlap, and the first waits for that unless the library has ruled it out.
/// Each launch has PSOs of its own, so that none is a suspect.
const test::Role overlapping("overlapping", [](const test::Arguments& arguments) {
    Game game(arguments);
    game.driver.on_create([&](const test::FakeCreation&) {
        if (game.logs.warnings("launch after launch").empty()) {
            game.driver.await([](const test::FakeCounts& counts) { return counts.running > 1; });
        }
        return die_if(game.driver.counts().running > 1);
    });
    Cache& cache = game.open();
    const std::uint32_t first = game.setting("first");
    const std::array handles{must(cache.declare(test::sample_desc(first))),
                             must(cache.declare(test::sample_desc(first + 1)))};
    const Batch batch = cache.precache(handles);
    batch.wait();
    return batch.progress().ready == 2 ? 0 : 2;
});

/// Launches on every damaged form of the one shard. The fake driver fails the test if it sees a damaged byte.
const test::Role damaged_launches("damaged_launches", [](const test::Arguments& arguments) {
    Game game(arguments);
    game.options.record = false;
    game.options.workers.deterministic = true;
    std::size_t blobs_seen = 0;
    game.driver.on_open_cache([&](ByteView blob) {
        blobs_seen += blob.empty() ? 0 : 1;
        return Result<>();
    });

    const std::string path = files_below(arguments[0], ".psoshard").at(0);
    const Bytes good = test::read_file(path);
    std::vector<Bytes> forms{good, good};
    forms[0].push_back(std::byte{0});
    std::fill(forms[1].end() - 20, forms[1].end(), std::byte{0});
    for (std::size_t i = 0; i < good.size(); ++i) {
        forms.emplace_back(good.begin(), good.begin() + static_cast<std::ptrdiff_t>(i));
        forms.emplace_back(good)[i] ^= std::byte{0xff};
    }
    for (const Bytes& form : forms) {
        test::write_file(path, form);
        Cache& cache = game.open();
        EXPECT_TRUE(game.draw(0));
        EXPECT_THAT(cache.report().rejected, SizeIs(1));
        must(cache.flush());
        EXPECT_EQ(test::read_file(path), good) << "the next save repairs it";
    }
    test::say(fmt::format("forms={} blobs={}", forms.size(), blobs_seen));
    return 0;
});

/// Draws with new PSOs, and names each once it is flushed. `stop_at` is the storage call at which it asks to be killed.
const test::Role recorder("recorder", [](const test::Arguments& arguments) {
    std::atomic<std::uint32_t> calls{0};
    Game game(arguments);
    game.storage.before_call = [&](StorageCall, std::string_view) {
        if (calls++ == game.setting("stop_at")) {
            test::say("now");
            if (game.setting("wait", 0) != 0) {
                test::await_parent();
            }
        }
    };
    if (game.setting("together", 0) != 0) {
        test::say("ready");
        test::await_parent();
    }
    Cache& cache = game.open();
    const std::uint32_t first = game.setting("first");
    for (std::uint32_t program = first; program < first + game.setting("count"); ++program) {
        EXPECT_TRUE(game.draw(program));
        must(cache.flush());
        test::say(std::to_string(program));
    }
    test::await_parent();
    return 0;
});

/// Compiles one pipeline, lets time pass, and tells when the background save has got past its shard.
const test::Role idler("idler", [](const test::Arguments& arguments) {
    test::FakeClock clock;
    Game game(arguments);
    game.options.clock = clock.reader();
    game.storage.hold(StorageCall::remove, ".psoshard.psolock");
    Cache& cache = game.open();
    EXPECT_TRUE(game.draw(0));
    clock.advance(game.options.disk.max_delay);
    cache.end_frame({.submitted = 1});
    game.storage.wait_until_held();
    test::say("saved");
    test::await_parent();
    return 1;
});

struct Launches : testing::Test {
    [[nodiscard]] test::Command command(const test::Role& role, test::Arguments settings) const {
        settings.insert(settings.begin(), directory);
        return role.command(std::move(settings));
    }

    /// Its summary, or "died".
    [[nodiscard]] std::string launch(const test::Arguments& settings = {}) const {
        test::ChildProcess child(command(loading_screen, settings));
        const std::string line = child.read_line().value_or("died");
        const test::Finished finished = child.wait();
        EXPECT_EQ(finished.status, line == "died" ? 3 : 0) << finished.out << finished.err;
        return line;
    }

    /// The summary of the first launch that lives, which must be one of the first `most`.
    [[nodiscard]] std::string launch_until_it_starts(int most, const test::Arguments& settings) const {
        std::string outcome = launch(settings);
        EXPECT_EQ(outcome, "died");
        for (int launches = 1; launches < most && outcome == "died"; ++launches) {
            outcome = launch(settings);
        }
        return outcome;
    }

    void expect_every_file_readable() const {
        for (const std::string& path : files_below(directory, ".psoshard")) {
            EXPECT_EQ(summarize_shard(path).message, "") << path;
        }
    }

    /// The programs in the recording, which must be intact.
    [[nodiscard]] std::set<std::uint32_t> recorded() const {
        const Result<List> list = List::load(join(directory, recording_name));
        EXPECT_TRUE(list || list.error().code == Errc::not_found) << list.error().message;
        std::set<std::uint32_t> programs;
        for (std::size_t row = 0; list && row < list->size(); ++row) {
            programs.insert(test::program_of(must(list->desc(row))));
        }
        return programs;
    }

    test::TempDir dir;
    std::string directory = dir / "Příliš 日本語 🎮";
    const std::string cold = "drawn=100 banned=0 hits=0 refused=";
    const std::string warm = "drawn=100 banned=0 hits=100 refused=";
};

TEST_F(Launches, TheSecondIsWarm) {
    EXPECT_EQ(launch(), cold);
    EXPECT_EQ(launch(), warm);
    EXPECT_THAT(files_below(directory, ".psojournal"), IsEmpty());
}

TEST_F(Launches, NoDamagedByteReachesTheDriver) {
    (void)launch({"count=1"});
    const std::size_t size = test::read_file(files_below(directory, ".psoshard").at(0)).size();
    const test::Finished child = test::run(command(damaged_launches, {}));
    EXPECT_EQ(child.status, 0);
    EXPECT_THAT(child.out, StartsWith(fmt::format("forms={} blobs=0", 2 * size + 2)));
    EXPECT_EQ(launch({"count=1"}), "drawn=1 banned=0 hits=1 refused=");
}

TEST_F(Launches, ACrashingPsoIsBannedUntilItsShaderOrTheDriverChanges) {
    EXPECT_THAT(launch_until_it_starts(5, {"crash_in=7"}), StartsWith("drawn=99 banned=1"));
    EXPECT_EQ(launch({"crash_in=7"}), "drawn=99 banned=1 hits=99 refused=");
    EXPECT_EQ(launch({"driver=2"}), cold);
    EXPECT_THAT(launch({"patches=8"}), StartsWith("drawn=100 banned=0"));
}

TEST_F(Launches, ACrashingPsoInAPatchIsBannedAndTheCacheSurvives) {
    EXPECT_EQ(launch(), cold);
    EXPECT_EQ(launch_until_it_starts(5, {"patches=1", "crash_in=50"}), "drawn=99 banned=1 hits=90 refused=");
}

TEST_F(Launches, ADriverThatCrashesOnlyWhenCompilesOverlapGetsThemOneAtATime) {
    const auto status = [&](int first) {
        return test::run(command(overlapping, {fmt::format("first={}", first)})).status;
    };
    EXPECT_THAT((std::array{status(0), status(2), status(4), status(6), status(8)}),
                testing::ElementsAre(3, 3, 3, 2, 0))
        << "the fourth launch does not precache at all";
    EXPECT_EQ(status(10), 3) << "after a launch that got through, creations overlap again";
}

TEST_F(Launches, ManyEntriesThatCrashWhenHitEndWithNoBlobAtAll) {
    EXPECT_EQ(launch(), cold);
    const test::Arguments settings{"crash_in_hits_ending=7", "workers=1"};
    EXPECT_THAT(launch_until_it_starts(6, settings), StartsWith("drawn=100 banned=0"));
    EXPECT_THAT(launch_until_it_starts(2, settings), StartsWith("drawn=100 banned=0"));
    EXPECT_EQ(launch(settings), "drawn=100 banned=0 hits=0 refused=driver_crashed");
}

TEST_F(Launches, KillsBanNobody) {
    for (const char* hang : {"hang_in=7", "hang_in=99"}) {
        test::ChildProcess child(command(loading_screen, {hang, "workers=1"}));
        ASSERT_EQ(child.read_line(), "compiling");
        child.kill();
    }
    EXPECT_THAT(launch(), StartsWith("drawn=100 banned=0"));
    EXPECT_EQ(launch(), warm);
    EXPECT_THAT(files_below(directory, ".psocrashes"), IsEmpty());
}

TEST_F(Launches, ABlobThatCrashesIsLeftOutAndRebuilt) {
    EXPECT_EQ(launch(), cold);
    const Bytes file = test::read_file(files_below(directory, ".psoshard").at(0));
    const ShardFile shard = parse_shard(file);
    EXPECT_EQ(launch_until_it_starts(5, {fmt::format("crash_in_blob={}", blob_tag(shard.blob)), "workers=1"}),
              fmt::format("drawn=100 banned=0 hits={} refused=driver_crashed", 100 - shard.entries.size()));
    EXPECT_EQ(launch(), warm);
}

TEST_F(Launches, ADriverThatCrashesOnEveryBlobEndsUpWithNone) {
    EXPECT_EQ(launch(), cold);
    const test::Arguments crash{"crash_in_blobs=1"};
    EXPECT_EQ(launch_until_it_starts(6, crash), cold + "driver_crashed");
    EXPECT_EQ(launch_until_it_starts(2, crash), cold + "driver_crashed");
    EXPECT_EQ(launch(crash), cold + "driver_crashed");
}

TEST_F(Launches, BlobsThatCrashOnlyWhenUsedAreBlamedInsteadOfThePsos) {
    EXPECT_EQ(launch(), cold);
    EXPECT_EQ(launch_until_it_starts(6, {"crash_in_hits=1"}), cold + "driver_crashed");
    EXPECT_EQ(launch(), warm);
}

TEST_F(Launches, AnEntryThatTheDriverCannotReadBackCostsItsShardAndNotThePso) {
    EXPECT_EQ(launch(), cold);
    const test::Arguments crash{"crash_in_hit=60", "workers=1"};
    EXPECT_THAT(launch_until_it_starts(6, crash), StartsWith("drawn=100 banned=0"));
    EXPECT_THAT(launch_until_it_starts(2, crash), StartsWith("drawn=100 banned=0"));
    EXPECT_THAT(launch(crash), StartsWith("drawn=100 banned=0 hits=9"));
}

TEST_F(Launches, AnEmptyCacheThatCrashesTooLeadsToNoCacheObject) {
    EXPECT_EQ(launch(), cold);
    const test::Arguments crash{"crash_in_blobs=1", "crash_in_empty=1"};
    EXPECT_EQ(launch_until_it_starts(7, crash), cold + "driver_crashed");
    EXPECT_EQ(launch(crash), cold + "driver_crashed");
}

TEST_F(Launches, AnExportThatCrashesIsGivenUp) {
    EXPECT_EQ(launch_until_it_starts(3, {"crash_in_serialize=1"}), cold + "driver_crashed");
}

TEST_F(Launches, OneThatIsKilledWhileIdleHasAlreadySaved) {
    test::ChildProcess child(command(idler, {}));
    ASSERT_EQ(child.read_line(), "saved");
    child.kill();
    child.wait();
    EXPECT_EQ(launch({"count=1"}), "drawn=1 banned=0 hits=1 refused=");
    EXPECT_THAT(files_below(directory, ".psolock"), IsEmpty());
}

TEST_F(Launches, TwoHundredKillsLeaveEveryFileReadableAndEveryFlushedRecord) {
    std::mt19937 random(3);
    std::set<std::uint32_t> flushed;
    const std::uint32_t kills = test::full_size ? 200 : 20;
    for (std::uint32_t kill = 0; kill < kills; ++kill) {
        // Half stop just before a storage call; the others run on, and die wherever the kill finds them.
        test::ChildProcess child(
            command(recorder, {fmt::format("first={}", kill * 100), "count=100",
                               fmt::format("stop_at={}", random() % 70), fmt::format("wait={}", kill % 2)}));
        while (const std::optional<std::string> line = child.read_line()) {
            if (*line == "now") {
                child.kill();
            } else {
                flushed.insert(static_cast<std::uint32_t>(std::stoul(*line)));
            }
        }
        ASSERT_EQ(child.wait().status, 137);
        const std::set<std::uint32_t> kept = recorded();
        ASSERT_TRUE(std::includes(kept.begin(), kept.end(), flushed.begin(), flushed.end())) << "kill " << kill;
        expect_every_file_readable();
    }
    EXPECT_GT(flushed.size(), kills / 2);

    EXPECT_THAT(launch(), StartsWith("drawn=100 banned=0"));
    EXPECT_EQ(launch(), warm);
    EXPECT_THAT(files_below(directory), Each(AnyOf(HasSubstr(".psoshard"), HasSubstr(".psoprofile"),
                                                   HasSubstr(".psocrashes"), HasSubstr(recording_name))));
    EXPECT_THAT(files_below(directory, ".psotmp"), IsEmpty());
}

TEST_F(Launches, EightAtOnceKeepEveryRecord) {
    std::deque<test::ChildProcess> children;
    for (int i = 0; i < 8; ++i) {
        children.emplace_back(command(recorder, {fmt::format("first={}", i * 25), "count=25", "together=1"}));
        ASSERT_EQ(children.back().read_line(), "ready");
    }
    for (test::ChildProcess& child : children) {
        child.proceed();
    }
    for (test::ChildProcess& child : children) {
        const test::Finished finished = child.wait();
        EXPECT_EQ(finished.status, 0) << finished.out;
    }
    EXPECT_THAT(recorded(), SizeIs(200));
    expect_every_file_readable();
    EXPECT_THAT(files_below(directory, ".psolock"), IsEmpty());
    EXPECT_THAT(files_below(directory, ".psojournal"), IsEmpty());
}

TEST_F(Launches, FiftyPatchesAndDriverUpdatesStayWithinTheBudget) {
    constexpr std::uint64_t budget = 200'000; // The working set takes 115,000.
    std::uint64_t hits = 0;
    for (int patch = 0; patch < 50; ++patch) {
        const std::string outcome = launch({fmt::format("patches={}", patch), fmt::format("driver={}", patch / 17),
                                            "entry_size=1000", fmt::format("budget={}", budget)});
        ASSERT_THAT(outcome, StartsWith("drawn=100 banned=0"));
        EXPECT_LE(bytes_below(directory), budget);
        if (patch % 17 == 1) {
            EXPECT_THAT(outcome, HasSubstr("hits=90"));
        }
        hits += std::stoul(outcome.substr(outcome.find("hits=") + 5));
    }
    EXPECT_GT(hits, 47U * 75) << "rebuilds take a small share";
}

TEST_F(Launches, OnAnUnwritableDirectoryDrawAndWarnOnce) {
    EXPECT_EQ(launch({"count=3"}), "drawn=3 banned=0 hits=0 refused=");
    Game game({directory});
    game.storage.make_read_only();
    Cache& cache = game.open();
    for (std::uint32_t program = 0; program < 6; ++program) {
        EXPECT_TRUE(game.draw(program));
        EXPECT_TRUE(test::failed_with(cache.flush(), Errc::denied));
    }
    EXPECT_EQ(game.summary(), "hits=3 refused=");
    EXPECT_THAT(game.logs.warnings(), SizeIs(1));
}

TEST_F(Launches, SurviveAFaultAtEveryStorageCallInTurn) {
    EXPECT_EQ(launch({"count=1"}), "drawn=1 banned=0 hits=0 refused=");
    std::uint32_t program = 0;
    for (const StorageCall call : test::all_storage_calls) {
        for (std::uint32_t skip = 0, calls = 1; skip < calls; ++skip) {
            Game game({directory, "workers=1"});
            game.storage.inject({.call = call, .skip = skip, .times = 1, .short_write = true});
            Cache& cache = game.open();
            EXPECT_TRUE(game.draw(0) && game.draw(++program));
            (void)cache.flush();
            calls = static_cast<std::uint32_t>(game.storage.count(call));
            game.storage.heal();
            must(cache.flush());
            EXPECT_LE(game.logs.warnings().size(), 2U) << "one for a refused file, one for a failed save";
            EXPECT_THAT(recorded(), SizeIs(program + 1));
            expect_every_file_readable();
        }
    }
}

} // namespace
} // namespace pso::store
