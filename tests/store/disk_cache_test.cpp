#include <psocache/disk_cache.hpp>

#include "store/rig.hpp"
#include "support/child_process.hpp"

namespace pso::store {
namespace {

const Identity engine_identity{.api = "engine", .vendor_id = 1};

Result<> save_text(DiskCache& cache, std::string_view text) {
    return cache.save([&] { return Bytes(as_bytes(text).begin(), as_bytes(text).end()); });
}

/// Arguments: the directory, and the steps in which the driver crashes.
const test::Role own_cache_engine("own_cache_engine", [](const test::Arguments& arguments) {
    const auto step = [&](std::string_view name) {
        if (arguments[1].find(name) != std::string::npos) {
            test::exit_at_once(3);
        }
    };
    DiskCache cache(engine_identity, arguments[0]);
    const Start start = cache.load([&](ByteView blob) {
        step(blob.empty() ? "empty" : "blob");
        return true;
    });
    must(cache.save([&] {
        step("serialize");
        return Bytes(4);
    }));
    test::say(std::array{"warm", "cold", "uncached"}[static_cast<std::size_t>(start)]);
    return 0;
});

struct DiskCaches : testing::Test {
    DiskCache open() { return {engine_identity, dir.path(), options, logs.sink()}; }

    /// What the next launch is given.
    std::string loaded() {
        std::string text;
        open().load([&](ByteView blob) {
            EXPECT_EQ(blob.empty(), blob.data() == nullptr);
            text = as_text(blob);
            return true;
        });
        return text;
    }

    void store_text(std::string_view text) {
        DiskCache cache = open();
        must(save_text(cache, text));
    }

    [[nodiscard]] std::vector<std::string> launches(int count, const std::string& crashes_in) const {
        std::vector<std::string> outcomes;
        for (int i = 0; i < count; ++i) {
            test::ChildProcess child(own_cache_engine.command({dir.path(), crashes_in}));
            outcomes.push_back(child.read_line().value_or("died"));
            child.wait();
        }
        return outcomes;
    }

    test::TempDir dir;
    test::FaultyStorage storage;
    test::LogCollector logs;
    DiskOptions options{.storage = &storage};
};

TEST_F(DiskCaches, GiveBackWhatWasSavedAndWriteOnlyWhatIsBetter) {
    EXPECT_EQ(loaded(), "");
    for (const std::string_view text : {"one", "one", "", "1", "one, two"}) {
        store_text(text);
    }
    EXPECT_EQ(storage.writes(), 2U);
    EXPECT_EQ(loaded(), "one, two");
    EXPECT_THAT(files_below(dir.path()), SizeIs(1));
}

TEST_F(DiskCaches, WithholdADamagedBlob) {
    store_text("pipelines");
    const std::string path = files_below(dir.path()).at(0);
    Bytes file = test::read_file(path);
    file.back() ^= std::byte{1};
    test::write_file(path, file);
    EXPECT_EQ(loaded(), "");
    EXPECT_THAT(logs.warnings("checksum"), SizeIs(1));
}

TEST_F(DiskCaches, FallBackAndReplaceABlobThatTheDriverRefuses) {
    store_text("a long, refused blob");
    DiskCache without = open();
    EXPECT_EQ(without.load([](ByteView) { return false; }), Start::uncached);
    must(save_text(without, "there is no cache object to take this from"));
    EXPECT_EQ(storage.writes(), 1U);

    DiskCache cache = open();
    EXPECT_EQ(cache.load([](ByteView blob) { return blob.empty(); }), Start::cold);
    EXPECT_THAT(reasons(cache.rejected()), ElementsAre(Refusal::driver_refused));
    must(save_text(cache, "short"));
    EXPECT_EQ(loaded(), "short");
}

TEST_F(DiskCaches, ReadAShippedBlob) {
    const test::TempDir shipped;
    DiskCache baker(engine_identity, shipped.path());
    must(save_text(baker, "baked"));
    options.shipped = {shipped.path()};
    EXPECT_EQ(loaded(), "baked");
}

TEST_F(DiskCaches, SayWhyNoShippedBlobIsOfUse) {
    const test::TempDir shipped;
    const auto warning_with = [&](const std::vector<std::string>& directories) {
        options.shipped = directories;
        const std::vector<RejectedFile> rejected = open().rejected();
        return rejected.empty() ? "" : rejected.at(0).message;
    };
    EXPECT_THAT(warning_with({shipped / "missing"}), testing::HasSubstr("no shipped cache"));
    EXPECT_THAT(warning_with({shipped.path()}), testing::HasSubstr("there is no folder engine-0001"));

    Identity other = engine_identity;
    other.features = {1, 2};
    DiskCache baker(other, shipped.path());
    must(save_text(baker, "for other features"));
    EXPECT_THAT(warning_with({shipped.path()}),
                testing::HasSubstr("in this one, features is " + to_string(other.features)));
    EXPECT_THAT(logs.warnings("features is"), SizeIs(1));

    store_text("ours");
    EXPECT_EQ(warning_with({shipped.path(), dir.path()}), "") << "one of them fits";
}

TEST_F(DiskCaches, KeepToTheBudgetAndStartAfreshOnceItHasLongBeenFull) {
    options.budget = 1000;
    store_text("fits");
    store_text(std::string(950, 'x'));
    EXPECT_EQ(loaded(), "fits");
    std::filesystem::last_write_time(test::native_path(files_below(dir.path()).at(0)),
                                     std::filesystem::file_time_type::clock::now() - std::chrono::hours(24 * 31));
    store_text(std::string(950, 'x'));
    EXPECT_EQ(loaded(), "");
}

TEST_F(DiskCaches, StartWithoutABlobThatCrashedAndThenWithoutAnyIfItsSuccessorDoesToo) {
    EXPECT_THAT(launches(7, "blob"), ElementsAre("cold", "died", "died", "cold", "died", "cold", "cold"));
}

TEST_F(DiskCaches, StayWarmAfterOneDeath) {
    EXPECT_THAT(launches(2, "blob"), ElementsAre("cold", "died"));
    EXPECT_THAT(launches(2, "none"), ElementsAre("warm", "warm"));
}

TEST_F(DiskCaches, GoUncachedIfAnEmptyCacheCrashes) {
    EXPECT_THAT(launches(1, "none"), ElementsAre("cold"));
    EXPECT_THAT(launches(5, "blob, empty"), ElementsAre("died", "died", "died", "uncached", "uncached"));
}

TEST_F(DiskCaches, StopExportingIfThatCrashes) {
    EXPECT_THAT(launches(4, "serialize"), ElementsAre("died", "died", "cold", "cold"));
}

} // namespace
} // namespace pso::store
