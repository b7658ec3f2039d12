// The demo as a user runs it: a child process on a real driver.
#include "support/child_process.hpp"
#include "support/results.hpp"
#include "support/temp_dir.hpp"
#include "vulkan/support/drivers.hpp"

#include <psocache/list.hpp>
#include <psocache/report.hpp>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>
#include <set>

namespace pso::test {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;

/// The four PSOs that every scene has, and one program's four exhibits.
constexpr int pipelines = 8;

Environment environment_of(Driver driver) {
    const auto variables = driver_environment(driver);
    return {variables.begin(), variables.end()};
}

/// A `$` line of a manual page, and the output that the page shows for it.
struct Step {
    std::string command;
    std::vector<std::string> shown{};
};

std::vector<Step> steps_in(const std::string& page) {
    std::vector<Step> steps;
    std::ifstream file(page);
    bool in_console = false;
    for (std::string line; std::getline(file, line);) {
        if (line.starts_with("```")) {
            in_console = line == "```console";
        } else if (in_console && line.starts_with("$ ")) {
            steps.push_back({line.substr(2)});
        } else if (in_console && line != "...") {
            steps.back().shown.push_back(line);
        }
    }
    return steps;
}

class Demo : public testing::Test {
protected:
    Finished start(Driver driver, Arguments arguments, int count = pipelines) {
        arguments.insert(arguments.end(),
                         {"--cache", cache_, "--pipelines", std::to_string(count), "--frames", "2", "--json"});
        return run({.program = PSOCACHE_DEMO, .arguments = arguments, .environment = environment_of(driver)});
    }

    /// The figures of a launch that succeeds.
    Json launch(Driver driver, const Arguments& arguments, int count = pipelines) {
        const Finished finished = start(driver, arguments, count);
        EXPECT_EQ(finished.status, 0) << finished.out << finished.err;
        return Json::parse(finished.out);
    }

    Json draw(Arguments arguments, int count = pipelines, Driver driver = Driver::lavapipe) {
        arguments.emplace_back("--validate");
        Json figures = launch(driver, arguments, count);
        EXPECT_EQ(figures["validation_messages"], 0);
        EXPECT_EQ(figures["failed"], 0);
        return figures;
    }

    Json load() { return launch(Driver::radv_null, {"--no-draw"}); }

    /// Runs a script with both programs on the PATH.
    Finished shell(const std::string& script) {
        const std::string bin = std::filesystem::path(PSOCACHE_DEMO).parent_path().string();
        return run({.program = "bash",
                    .arguments = {"-ec", "PATH=$0:$PATH\n" + script, bin},
                    .environment = environment_of(Driver::lavapipe),
                    .directory = folder_.path()});
    }

    TempDir folder_;
    std::string cache_ = folder_ / "caché 缓存";
};

TEST_F(Demo, PrecachingRemovesEveryMissAndNoFeatureChangesThePicture) {
    Json plain = draw({"--no-precache"});
    EXPECT_EQ(plain["frame_misses"], pipelines);
    EXPECT_EQ(plain["compiled"], pipelines);

    const auto precached = [&](const Arguments& arguments) {
        SCOPED_TRACE(testing::PrintToString(arguments));
        Json figures = draw(arguments);
        EXPECT_EQ(figures["frame_misses"], 0);
        EXPECT_EQ(figures["image_hash"], plain["image_hash"]);
        EXPECT_EQ(figures["last_image_hash"], plain["image_hash"]);
        return figures;
    };
    EXPECT_EQ(precached({})["compiled"], pipelines);
    EXPECT_LT(precached({"--fold"})["compiled"], pipelines);
    Json linked = precached({"--fast-link"});
    EXPECT_GT(linked["linked"], 0);
    EXPECT_EQ(linked["compiled"], pipelines);
}

TEST_F(Demo, GenericMaterialsDrawTheSamePictureUntilTheirOwnAreCompiled) {
    const Json plain = draw({});
    for (const Arguments& arguments : {Arguments{"--generic"}, {"--generic", "--fast-link", "--fold"}}) {
        SCOPED_TRACE(testing::PrintToString(arguments));
        Json figures = draw(arguments);
        EXPECT_GE(figures["generic_draws"], 5);
        EXPECT_EQ(figures["frame_misses"], 0);
        EXPECT_EQ(figures["image_hash"], plain["image_hash"]);
        EXPECT_EQ(figures["last_image_hash"], plain["image_hash"]);
    }
}

TEST_F(Demo, ARouteEndsWithThePictureOfTheWholeScene) {
    const Json plain = draw({});
    Json walked = draw({"--route", "1", "--early-start"});
    EXPECT_NE(walked["image_hash"], plain["image_hash"]);
    EXPECT_EQ(walked["last_image_hash"], plain["image_hash"]);
}

TEST_F(Demo, ARouteIsRecordedWithItsTimesAndStartsEarlyFromThatRecording) {
    constexpr int count = 100;
    Json recorded = launch(Driver::radv_null, {"--no-draw", "--route", "1"}, count);
    EXPECT_EQ(recorded["frame_misses"], 0);
    const std::string shipped = folder_ / "shipped.psolist";
    std::filesystem::rename(cache_ + "/recorded.psolist", shipped);
    const List list = must(List::load(shipped));
    ASSERT_EQ(list.size(), count);
    EXPECT_EQ(list.row(9).usage.needed_ms, 0U);
    EXPECT_GT(list.row(count - 1).usage.needed_ms, 500U);

    const std::string report = folder_ / "play.psorun";
    for (const char* feature : {"--fold", "--fast-link"}) {
        std::filesystem::remove_all(cache_);
        Json early = launch(
            Driver::lavapipe,
            {"--no-draw", "--route", "1", "--early-start", "--shipped", shipped, "--report", report, feature}, count);
        EXPECT_EQ(early["failed"], 0);
        // Whether a busy machine keeps ahead is for the benchmarks to say.
        const Stats stats = must(Report::load(report)).stats;
        EXPECT_EQ(stats.hit + stats.late, count);
        EXPECT_GE(stats.hit, count / 10);
    }
}

TEST_F(Demo, EachPsoOfASmallSceneChangesThePicture) {
    std::set<std::string> pictures;
    for (int count = 1; count <= 5; ++count) {
        Json figures = draw({}, count);
        EXPECT_EQ(figures["pipelines"], count);
        EXPECT_EQ(figures["compiled"], count);
        EXPECT_TRUE(pictures.insert(figures["image_hash"]).second) << count;
    }
}

TEST_F(Demo, EvictedPipelinesComeBackAndDrawTheSamePicture) {
    Json figures = draw({"--resident-budget", "5"});
    EXPECT_GE(figures["evicted"], pipelines - 5);
    EXPECT_EQ(figures["last_image_hash"], figures["image_hash"]);
    EXPECT_EQ(figures["changed_pixels"], 0);
    EXPECT_EQ(figures["largest_change"], 0);
}

TEST_F(Demo, ReloadRecompilesOnlyThePsosThatUseTheShader) {
    Json figures = draw({"--reload"}, 5);
    EXPECT_EQ(figures["reloaded"], 2);
    EXPECT_EQ(figures["compiled"], 5 + 2);
    EXPECT_NE(figures["last_image_hash"], figures["image_hash"]);
    EXPECT_GT(figures["changed_pixels"], 0);
    EXPECT_GT(figures["largest_change"], 0);
}

TEST_F(Demo, WithoutMeshShadersItWarnsAndUsesVertexShaders) {
    const Finished finished = start(Driver::radv_null_other, {"--mesh", "--no-draw"}, 2);
    ASSERT_EQ(finished.status, 0) << finished.err;
    EXPECT_THAT(finished.err, HasSubstr("no task and mesh shaders"));
    EXPECT_EQ(Json::parse(finished.out)["mesh_pipelines"], 0);
}

TEST_F(Demo, WithoutRayTracingItWarnsAndGoesOn) {
    const Finished finished = start(Driver::radv_null_other, {"--ray-tracing", "--no-draw"}, 2);
    ASSERT_EQ(finished.status, 0) << finished.err;
    EXPECT_THAT(finished.err, HasSubstr("no ray tracing pipelines"));
    EXPECT_EQ(Json::parse(finished.out)["compiled"], 2);
}

TEST_F(Demo, SavesThePictureTheReportAndTheProfile) {
    Json figures = draw({"--image", folder_ / "frame.png", "--report", folder_ / "run.psorun", "--profile"}, 3);
    EXPECT_EQ(figures["profile"]["fast_link"], true);

    const Bytes png = read_file(folder_ / "frame.png");
    ASSERT_GT(png.size(), 100'000U) << "a blank picture is smaller";
    EXPECT_EQ(std::string_view(reinterpret_cast<const char*>(&png[1]), 3), "PNG");
    const Report report = must(Report::load(folder_ / "run.psorun"));
    EXPECT_EQ(report.stats.hit, 3U);
    EXPECT_EQ(report.frames.size(), 3U);
}

TEST_F(Demo, PrintsEveryFigureOfTheContractEvenWithoutDrawing) {
    Json figures = load();
    for (const char* name : {"pipelines", "compiled", "cache_hits", "failed", "frame_misses", "load_ms",
                             "first_frame_ms", "steady_frame_ms", "stall_ms"}) {
        EXPECT_TRUE(figures[name].is_number()) << name;
    }
    EXPECT_TRUE(figures["image_hash"].is_string());
    EXPECT_EQ(figures["rejected"], Json::array());
}

TEST_F(Demo, ASecondProcessCompilesNothing) {
    Json cold = load();
    EXPECT_EQ(cold["compiled"], pipelines);
    EXPECT_EQ(cold["cache_hits"], 0);
    Json warm = load();
    EXPECT_EQ(warm["compiled"], 0);
    EXPECT_EQ(warm["cache_hits"], pipelines);
}

TEST_F(Demo, TheFirstLaunchAfterABakeCompilesNothing) {
    const std::string list = folder_ / "demo.psolist";
    const std::string pack = folder_ / "demo.psopack";
    EXPECT_EQ(launch(Driver::radv_null, {"--no-draw", "--no-precache", "--list", list, "--pack", pack})["compiled"], 0);
    const Finished bake = run({.program = PSOCACHE_TOOL,
                               .arguments = {"bake", list, "--pack", pack, "--cache", cache_},
                               .environment = environment_of(Driver::radv_null)});
    ASSERT_EQ(bake.status, 0) << bake.err;

    Json first = load();
    EXPECT_EQ(first["compiled"], 0);
    EXPECT_EQ(first["cache_hits"], pipelines);
}

TEST_F(Demo, ADamagedCacheIsAWarningAndIsRepaired) {
    load();
    for (const auto& entry : std::filesystem::recursive_directory_iterator(native_path(cache_))) {
        if (Bytes bytes = entry.is_regular_file() ? read_file(entry.path().string()) : Bytes(); !bytes.empty()) {
            bytes[bytes.size() / 2] ^= std::byte{0x55};
            write_file(entry.path().string(), bytes);
        }
    }
    const Finished damaged = start(Driver::radv_null, {"--no-draw"});
    ASSERT_EQ(damaged.status, 0) << damaged.err;
    EXPECT_THAT(damaged.err, HasSubstr("warning"));
    Json figures = Json::parse(damaged.out);
    EXPECT_EQ(figures["compiled"], pipelines);
    ASSERT_FALSE(figures["rejected"].empty());
    EXPECT_THAT(figures["rejected"][0]["path"].get<std::string>(), HasSubstr(cache_));
    EXPECT_THAT(figures["rejected"].dump(), HasSubstr(std::string(to_string(Refusal::payload_damaged))));

    EXPECT_EQ(load()["cache_hits"], pipelines);
}

TEST_F(Demo, AnUnwritableCacheIsAWarning) {
    write_file(folder_ / "file", {});
    cache_ = folder_ / "file/cache"; // Not even root can make this directory.
    const Finished finished = start(Driver::radv_null, {"--no-draw"});
    ASSERT_EQ(finished.status, 0) << finished.err;
    EXPECT_THAT(finished.err, HasSubstr("warning"));
    EXPECT_EQ(Json::parse(finished.out)["compiled"], pipelines);
}

TEST_F(Demo, SaysThatTheNullDeviceCannotDraw) {
    const Finished finished = start(Driver::radv_null, {});
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, HasSubstr("cannot draw: pass --no-draw"));
    EXPECT_EQ(Json::parse(finished.out)["compiled"], pipelines);
}

TEST_F(Demo, AnOutputThatCannotBeWrittenIsAFailure) {
    write_file(folder_ / "file", {});
    for (const char* option : {"--image", "--list", "--pack", "--report"}) {
        const Finished finished = start(Driver::lavapipe, {option, folder_ / "file/output"}, 1);
        EXPECT_EQ(finished.status, 1) << option;
        EXPECT_THAT(finished.err, HasSubstr("file/output")) << option;
    }
}

TEST_F(Demo, UnusableArgumentsAreNamedAndTouchNothing) {
    const std::vector<std::pair<Arguments, std::string>> mistakes{
        {{}, "--cache"},
        {{"--cache", ""}, "--cache"},
        {{"--cache", cache_, "--pipelines", "0"}, "from 1 to 30000"},
        {{"--cache", cache_, "--pipelines", "30001"}, "from 1 to 30000"},
        {{"--cache", cache_, "--pipelines", "-1"}, "from 1 to 30000"},
        {{"--cache", cache_, "--pipelines", "2,000"}, "from 1 to 30000"},
        {{"--cache", cache_, "--pipelines", "4294967297"}, "from 1 to 30000"},
        {{"--cache", cache_, "--msaa", "3"}, "--msaa"},
        {{"--cache", cache_, "--no-draw", "--image", "frame.png"}, "--no-draw"},
        {{"--cache", cache_, "--shipped", folder_ / "absent.psolist"}, "absent.psolist"},
        {{"--cache", cache_, "--gpu", "no such GPU"}, "no such GPU"},
        {{"--cache", cache_, "--list", folder_ / "x", "--pack", folder_ / "./x"}, "two options"},
        {{"--cache", cache_, "--faster"}, "--faster"},
    };
    for (const auto& [arguments, named] : mistakes) {
        const Finished finished =
            run({.program = PSOCACHE_DEMO, .arguments = arguments, .environment = environment_of(Driver::lavapipe)});
        EXPECT_EQ(finished.status, 2) << named;
        EXPECT_EQ(finished.out, "");
        EXPECT_THAT(finished.err, HasSubstr(named));
    }
    for (const char* mistake : {"--pipelines=0", "--shipped=absent.psolist", "--faster"}) {
        const Finished finished = run({.program = PSOCACHE_DEMO, .arguments = {"--cache", cache_, mistake, "--json"}});
        EXPECT_TRUE(Json::parse(finished.out).contains("error")) << mistake;
    }
    EXPECT_FALSE(std::filesystem::exists(native_path(cache_)));
}

TEST_F(Demo, TheComparisonShowsStallsAndLoadsSideBySide) {
    const Finished finished =
        shell("'" PSOCACHE_SOURCE_DIR "/demo/compare.sh' psocache-demo out --pipelines 3 --frames 2");
    ASSERT_EQ(finished.status, 0) << finished.err;
    EXPECT_THAT(finished.out, testing::ContainsRegex("frame_misses +3 +0\n"));
    EXPECT_THAT(finished.out, testing::ContainsRegex("cache_hits +0 +3\n"));
    EXPECT_THAT(finished.out, HasSubstr("out/frame.png"));
    EXPECT_FALSE(read_file(folder_ / "out/frame.png").empty());
}

TEST_F(Demo, TheWorkflowPageDoesWhatItSays) {
    const std::vector<Step> steps = steps_in(PSOCACHE_SOURCE_DIR "/docs/workflow.md");
    ASSERT_GE(steps.size(), 9U);
    for (const Step& step : steps) {
        SCOPED_TRACE(step.command);
        const Finished finished = shell(step.command);
        ASSERT_EQ(finished.status, step.command.ends_with("# exit status 1") ? 1 : 0) << finished.out << finished.err;
        for (const std::string& line : step.shown) {
            EXPECT_THAT(finished.out, HasSubstr(line + "\n"));
        }
    }
}

} // namespace
} // namespace pso::test
