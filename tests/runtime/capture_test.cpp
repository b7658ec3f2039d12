// A Capture as the Source of an engine that uses handles.
#include "runtime/fixture.hpp"
#include "store/capture_folder.hpp"
#include "support/child_process.hpp"

#include <psocache/capture.hpp>
#include <psocache/list_tools.hpp>

#include <spdlog/fmt/fmt.h>

namespace pso::test {
namespace {

namespace fs = std::filesystem;

/// Gives the Capture the assets of one material, and describes it.
PsoDesc add_material(Capture& capture, std::uint32_t number, std::size_t size = 0) {
    const auto add = [&](std::string text) {
        text.resize(std::max(text.size(), size));
        return capture.add_shader({.bytes = as_bytes(text)});
    };
    PsoDesc desc = sample_desc(0);
    desc.program.stages[0].shader = add("vertex");
    desc.program.stages[1].shader = add(fmt::format("fragment {}", number));
    desc.layout = capture.add_layout({.bytes = as_bytes("layout")});
    return desc;
}

class Capturing : public CacheTest {
protected:
    Capturing() { use_directory(); }
    ~Capturing() override { cache.reset(); }

    void launch() {
        cache.reset();
        driver.reset();
        storage.reset_counts();
        capture.reset();
        capture.emplace("fake", options);
        cache = Cache::open(driver.backend(), *capture, options);
    }
    void play(std::uint32_t first, std::uint32_t count, std::size_t size = 0) {
        for (std::uint32_t number = first; number < first + count; ++number) {
            draw(declare(add_material(*capture, number, size)));
        }
    }
    [[nodiscard]] Progress precache_recorded() {
        const Batch batch = cache->precache_recorded();
        batch.wait();
        return batch.progress();
    }
    [[nodiscard]] std::string file_of(std::string_view shader) const {
        return fmt::format("{}/captured-fake/shader-{}.psopack", options.directory, to_string(ShaderId::of(shader)));
    }

    std::optional<Capture> capture;
};

TEST_F(Capturing, TheNextLaunchPrecachesBeforeTheEngineHasAddedAnything) {
    launch();
    play(0, 5);
    launch();
    EXPECT_EQ(precache_recorded().ready, 5U);
    EXPECT_EQ(cache->stats().cache_hits, 5U);
    play(0, 5);
    EXPECT_EQ(cache->stats().hit, 5U);
    EXPECT_EQ(started(), 5U);
}

TEST_F(Capturing, WritesOnlyWhatIsNew) {
    launch();
    play(0, 5);
    launch();
    play(0, 6);
    must(cache->flush());
    EXPECT_EQ(storage.writes("captured-fake"), 1U);
}

TEST_F(Capturing, SavesNoRowBeforeItsAssets) {
    launch();
    play(0, 3);
    storage.inject({.code = Errc::no_space, .path_contains = to_string(ShaderId::of("fragment 2"))});
    EXPECT_TRUE(failed_with(cache->flush(), Errc::no_space));
    EXPECT_EQ(storage.writes("psolist"), 0U);
    storage.heal();
    launch();
    EXPECT_EQ(precache_recorded().ready, 3U);
}

TEST_F(Capturing, LetsGoOfWhatItHasSavedAndReadsItBack) {
    launch();
    const PsoDesc desc = add_material(*capture, 0);
    const std::weak_ptr<const void> copy = must(capture->shader(desc.program.stages[1])).owner;
    EXPECT_FALSE(copy.expired());
    must(cache->flush());
    EXPECT_TRUE(copy.expired());
    EXPECT_EQ(driver.origin(draw(declare(desc))).shaders[1], "fragment 0");
}

TEST_F(Capturing, SavesWithoutWaitingForQuietOnceMuchIsHeld) {
    use_threads(1);
    options.disk.quiet_time = options.disk.max_delay = 1h;
    launch();
    const PsoDesc desc = add_material(*capture, 0, 5 << 20);
    const std::weak_ptr<const void> copy = must(capture->shader(desc.program.stages[0])).owner;
    EXPECT_TRUE(eventually([&] { return copy.expired(); }));
}

TEST_F(Capturing, DrawsFromTheEnginesBytesWhenThePlayerHasDeletedTheDirectory) {
    launch();
    const auto code = std::make_shared<const std::string>("kept by the engine");
    PsoDesc desc = add_material(*capture, 0);
    desc.program.stages[1].shader = capture->add_shader({.bytes = as_bytes(*code), .owner = code});
    must(cache->flush());
    fs::remove(file_of(*code));
    EXPECT_EQ(code.use_count(), 1);
    EXPECT_EQ(driver.origin(draw(declare(desc))).shaders[1], *code);

    // Windows leaves the folder, because a file in it is open.
    std::error_code in_use;
    fs::remove_all(options.directory + "/captured-fake", in_use);
    (void)capture->add_shader({.bytes = as_bytes("afterwards")});
    must(capture->flush());
    EXPECT_TRUE(fs::exists(file_of("afterwards")));
}

TEST_F(Capturing, ADamagedFileCostsOnePsoForOneLaunch) {
    launch();
    play(0, 3);
    close();
    Bytes file = read_file(file_of("fragment 1"));
    file.back() ^= std::byte{1};
    write_file(file_of("fragment 1"), file);

    launch();
    EXPECT_EQ(precache_recorded().ready, 2U);
    EXPECT_THAT(cache->report().rejected, ElementsAre(testing::Field(&RejectedFile::reason, Refusal::payload_damaged)));
    play(0, 3);
    launch();
    EXPECT_EQ(precache_recorded().ready, 3U);
}

TEST_F(Capturing, LeavesAFileOfALaterVersionAlone) {
    launch();
    FileFormat later = list::pack_format;
    ++later.version;
    const Bytes file = seal(later, as_bytes("unknown"));
    write_file(file_of("fragment 0"), file);
    const PsoDesc desc = add_material(*capture, 0);
    must(cache->flush());
    draw(declare(desc));
    EXPECT_EQ(read_file(file_of("fragment 0")), file);
}

TEST_F(Capturing, NeverDrawsWithWhatANameStoodForBeforeAPatch) {
    const auto material = [&](std::string_view code, std::string_view layout) {
        PsoDesc desc = add_material(*capture, 0);
        desc.program.stages[1].shader = capture->add_shader({.bytes = as_bytes(code)}, "rock.frag");
        desc.layout = capture->add_layout({.bytes = as_bytes(layout)}, "rock");
        return declare(desc);
    };
    for (const bool fast_link : {false, true}) {
        options.fast_link = capabilities().fast_link = fast_link;
        launch();
        draw(material("old", "one set"));
        launch();
        ASSERT_EQ(precache_recorded().ready, 1U);
        const Pipeline patched = draw(material("new", "one set"));
        EXPECT_EQ(driver.origin(patched).shaders[1], "new");
        EXPECT_EQ(draw(material("new", "one set")), patched);
        EXPECT_NE(draw(material("new", "two sets")), patched);
    }
}

TEST_F(Capturing, KeepsItsOwnVersionOfANameThatANeighbourHasSavedToo) {
    launch();
    const ShaderId id = capture->add_shader({.bytes = as_bytes("ours")}, "rock.frag");
    must(capture->flush());
    Capture editor("fake", options);
    editor.add_shader({.bytes = as_bytes("theirs")}, "rock.frag");
    must(editor.flush());
    EXPECT_EQ(as_text(must(capture->shader({.shader = id})).bytes), "ours");
    EXPECT_EQ(as_text(must(editor.shader({.shader = id})).bytes), "theirs");
}

TEST_F(Capturing, ExplainsAMissByTheNamesOfItsShaders) {
    launch();
    PsoDesc desc = add_material(*capture, 0);
    desc.program.stages[1].shader = capture->add_shader({.bytes = as_bytes("a")}, "rock.frag");
    cache->precache(std::array{declare(desc)}).wait();
    desc.program.stages[1].shader = capture->add_shader({.bytes = as_bytes("b")}, "moss.frag");
    draw(declare(desc));
    const Difference difference = cache->report().misses.at(0).differences.at(0);
    EXPECT_EQ(difference.wanted, "moss.frag");
    EXPECT_EQ(difference.known, "rock.frag");
}

TEST_F(Capturing, ServesAShippedDirectoryAndAShippedPack) {
    launch();
    play(0, 2);
    close();
    const TempDir shipped;
    fs::rename(options.directory, shipped / "game");
    Pack pack("fake");
    pack.add(ShaderId::of("fragment 1"), {.bytes = as_bytes("fragment 1")});
    must(pack.save(shipped / "game/more.psopack"));
    fs::remove(
        fmt::format("{}/captured-fake/shader-{}.psopack", shipped / "game", to_string(ShaderId::of("fragment 1"))));

    options.disk.shipped = {shipped / "game"};
    launch();
    const Batch batch = cache->precache(must(List::load(shipped / "game/recorded.psolist")));
    batch.wait();
    EXPECT_EQ(batch.progress().ready, 2U);
}

TEST_F(Capturing, OldAssetsAndTheirRowsGiveWayToTheBudgetUnlessANeighbourIsRunning) {
    constexpr std::size_t size = 10'000;
    launch();
    play(0, 20, size);
    close();
    // The same rows, as if they had last been drawn long ago.
    const std::string recording = options.directory + "/recorded.psolist";
    const List rows = must(List::load(recording));
    List old;
    for (std::size_t row = 0; row < rows.size(); ++row) {
        must(old.add(must(rows.desc(row)), {.usage = {.launches = 1, .last_launch = 1'000'000}}));
    }
    must(old.save(recording));

    options.disk.budget = 24 * size;
    {
        const Capture neighbour("fake", options);
        launch();
        play(20, 2, size);
        close();
        EXPECT_EQ(must(List::load(recording)).size(), 22U);
    }
    launch();
    play(20, 2, size);
    launch();
    const Progress progress = precache_recorded();
    EXPECT_EQ(progress.ready, progress.total);
    EXPECT_THAT(progress.total, testing::AllOf(testing::Ge(4U), testing::Le(8U)));
    play(20, 2, size);
    EXPECT_EQ(cache->stats().hit, 2U);
}

TEST_F(Capturing, CountsTowardsTheBudgetOfTheDriversBlobs) {
    driver.settings.bytes_per_entry = 10'000;
    options.disk.budget = 150'000;
    launch();
    play(0, 10, 10'000);
    close();
    std::uint64_t total = 0;
    for (const fs::directory_entry& file : fs::recursive_directory_iterator(options.directory)) {
        total += file.is_regular_file() ? file.file_size() : 0;
    }
    EXPECT_LE(total, options.disk.budget);
    EXPECT_GT(total, 130'000U);
}

/// Draws new materials on two threads, and saves all the time, until it is killed.
const Role capturing_game("capturing_game", [](const Arguments& arguments) -> int {
    FakeDriver driver;
    const Options options{.directory = arguments.at(0), .disk = {.quiet_time = 0ms, .max_delay = 0ms}};
    Capture capture("fake", options);
    const auto cache = Cache::open(driver.backend(), capture, options);
    const auto first = static_cast<std::uint32_t>(std::stoul(arguments.at(1)));
    const auto play = [&](bool speaks) {
        // Each thread goes round its own materials, so that a slow disk is not left ever further behind.
        for (std::uint32_t drawn = 0;; ++drawn, std::this_thread::sleep_for(5ms)) {
            const PsoDesc desc = add_material(capture, first + drawn % 20 + (speaks ? 0 : 20));
            EXPECT_TRUE(cache->get(must(cache->declare(desc)), OnMiss::block));
            if (speaks && drawn % 2 == 1 && cache->flush()) {
                say("saved");
            }
        }
    };
    std::thread(play, false).detach();
    play(true);
    return 0;
});

TEST_F(Capturing, KilledNeighboursLeaveNoRowWithoutItsAssets) {
    for (std::uint32_t round = 0; round < 3; ++round) {
        ChildProcess first(capturing_game.command({options.directory, std::to_string(round * 10'000)}));
        ChildProcess second(capturing_game.command({options.directory, std::to_string(round * 10'000 + 5)}));
        for (ChildProcess* game : {&first, &second, &first, &second}) {
            ASSERT_EQ(game->read_line(), "saved");
        }
        for (ChildProcess* game : {&first, &second}) {
            game->kill();
            EXPECT_THAT(game->wait().out, testing::Not(HasSubstr("Failure")));
        }
    }
    const List rows = must(List::load(options.directory + "/recorded.psolist"));
    launch();
    EXPECT_GT(rows.size(), 5U);
    EXPECT_EQ(prune(rows, {.source = &*capture, .layouts = true}).gone, 0U);
}

} // namespace
} // namespace pso::test
