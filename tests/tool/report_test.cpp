#include "support/results.hpp"
#include "support/sample_run.hpp"
#include "support/temp_dir.hpp"
#include "tool/run_tool.hpp"

#include <gmock/gmock.h>

#include <algorithm>

namespace pso::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class ReportCommand : public testing::Test {
protected:
    ToolRun report(const Report& run, std::vector<std::string> arguments = {}) const {
        must(run.save(run_path));
        arguments.insert(arguments.begin(), {"report", run_path});
        return run_tool(arguments);
    }

    static std::string text_of(const std::string& path) { return std::string(as_text(read_file(path))); }

    /// The page with its block of data taken out, and that block, ending where a browser would end it.
    std::pair<std::string, std::string> split_page() const {
        std::string html = text_of(page);
        const std::string_view opening = R"(<script type="application/json" id="run">)";
        const std::size_t first = html.find(opening) + opening.size();
        const std::string data = html.substr(first, html.find('<', first) - first);
        return {html.erase(first, data.size()), data};
    }

    nlohmann::json page_data() const { return nlohmann::json::parse(split_page().second); }

    /// The trace's slices in one category.
    nlohmann::json slices(const std::string& category) const {
        nlohmann::json found = nlohmann::json::array();
        const nlohmann::json file = nlohmann::json::parse(text_of(trace));
        for (const nlohmann::json& event : file.at("traceEvents")) {
            if (event.at("ph") == "X" && event.at("cat") == category) {
                found.push_back(event);
            }
        }
        return found;
    }

    TempDir dir;
    std::string run_path = dir / "play.psorun";
    std::string page = dir / "play.html";
    std::string trace = dir / "play.json";
};

TEST_F(ReportCommand, ExplainsEachMissFailureAndRefusedFile) {
    const ToolRun run = report(sample_run());
    ASSERT_EQ(run.status, 0) << run;
    for (const char* const line :
         {"1 hit, 2 late, 3 missed, 4 never used", "3, median 16.0 ms, worst 96.0 ms",
          "frame 2, rock: targets.samples 4, precached with 1", "frame 3, glass: precached, but not ready in time",
          "water: no wide lines", "cache/07.psoshard: a flipped bit"}) {
        EXPECT_THAT(run.out, HasSubstr(line));
    }

    const nlohmann::json json = report(sample_run(), {"--json"}).json();
    EXPECT_EQ(json["counters"]["blocked_ms"], 17);
    EXPECT_EQ(json["misses"][0]["nearest"], "rock 1x");
    EXPECT_EQ(json["causes"][1], R"({"what": "targets.samples", "misses": 1})"_json);
    EXPECT_EQ(json["rejected"][0]["reason"], "payload_damaged");
}

TEST_F(ReportCommand, CountsHitchesByAThresholdAndByCause) {
    using std::chrono::milliseconds;
    Report run = sample_run();
    run.frames.push_back({.duration = milliseconds(32), .stall = milliseconds(16)});
    const nlohmann::json json = report(run, {"--json"}).json();
    EXPECT_EQ(json["hitch_ms"], 8);
    EXPECT_EQ(json["hitches"], 2);
    EXPECT_EQ(json["pipeline_hitches"], 1);
    EXPECT_EQ(report(run, {"--json", "--hitch-ms", "50"}).json()["hitches"], 1);
    EXPECT_EQ(report(run, {"--hitch-ms", "0"}).status, 2);
}

TEST_F(ReportCommand, ThePageHoldsTheRunAndFetchesNothing) {
    ASSERT_EQ(report(sample_run(), {"-o", page}).status, 0);
    const nlohmann::json data = page_data();
    EXPECT_EQ(data["title"], "play.psorun");
    EXPECT_EQ(data["frames"][1], R"([116, 96, 2, 79, 1, 2])"_json);
    EXPECT_EQ(data["creations"][2], R"([120, 79, 2, "compile", 1, "rock", "00000000000000030000000000000004"])"_json);
    for (const char* const forbidden : {"://", "src=", "href=", "url(", "innerHTML", "@STYLE@", "@SCRIPT@"}) {
        EXPECT_THAT(split_page().first, Not(HasSubstr(forbidden)));
    }
}

TEST_F(ReportCommand, TheTraceHasASliceForEachFrameMissAndCreation) {
    ASSERT_EQ(report(sample_run(), {"--trace", trace}).status, 0);
    EXPECT_EQ(slices("frame").size(), 3U);
    EXPECT_EQ(slices("frame")[1]["name"], "hitch");
    EXPECT_EQ(slices("miss")[0]["args"]["why"], "targets.samples 4, precached with 1");
    const nlohmann::json blocking = slices("compile")[1];
    EXPECT_EQ(blocking["name"], "rock");
    EXPECT_EQ(blocking["ts"], 120'000);
    EXPECT_EQ(blocking["dur"], 79'000);
    EXPECT_NE(blocking["tid"], slices("cache hit")[0]["tid"]);
}

TEST_F(ReportCommand, NamesStayText) {
    ASSERT_EQ(report({}, {"-o", page}).status, 0);
    const std::string program = split_page().first;

    const std::string markup = "</script><!--<img src=x> \"'&amp; {{run}} \xe7\x9f\xb3";
    const std::string name = markup + "\xff\n\x1b";
    const std::string shown = markup + R"(\xff\x0a\x1b)";
    const ToolRun run = report({.device = name,
                                .rejected = {{name, Refusal::truncated, name}},
                                .failures = {{{}, name, {Errc::failed, name}}},
                                .misses = {{{}, name, 0, false, {1, 1}, name, {{name, name, name}}}},
                                .frames = {{}},
                                .creations = {{{}, name}}},
                               {"-o", page, "--trace", trace});
    ASSERT_EQ(run.status, 0) << run;
    EXPECT_THAT(run.out, HasSubstr(shown));
    EXPECT_THAT(run.out, Not(HasSubstr("\x1b")));
    EXPECT_EQ(split_page().first, program);
    EXPECT_EQ(page_data()["misses"][0]["name"], shown);
    EXPECT_EQ(page_data()["creations"][0][5], shown);
    EXPECT_EQ(slices("compile")[0]["name"], shown);
}

TEST_F(ReportCommand, AnEmptyRunSaysHowToRecordFrames) {
    const ToolRun run = report({}, {"-o", page, "--trace", trace});
    ASSERT_EQ(run.status, 0) << run;
    EXPECT_THAT(run.out, HasSubstr("Options::trace"));
    EXPECT_TRUE(page_data()["frames"].empty());
    EXPECT_TRUE(slices("frame").empty());
}

TEST_F(ReportCommand, ALongRunMakesAModestPageAndAShortSummary) {
    using std::chrono::nanoseconds;
    Report run{.misses = std::vector<Report::Miss>(500)};
    for (std::int64_t i = 0; i < 100'000; ++i) {
        run.frames.push_back({nanoseconds(i * 16'666'667), nanoseconds(16'666'667), nanoseconds(1'234'567)});
    }
    run.creations.resize(30'000, {.name = "a material with a name of ordinary length"});
    const ToolRun done = report(run, {"-o", page});
    EXPECT_THAT(done.out, HasSubstr("and 490 more"));
    EXPECT_LT(std::count(done.out.begin(), done.out.end(), '\n'), 25);
    EXPECT_LT(std::filesystem::file_size(native_path(page)), 8'000'000U);
}

TEST_F(ReportCommand, NeverOverwritesTheRunAndWritesNothingForABadOne) {
    EXPECT_EQ(report(sample_run(), {"-o", dir / "./play.psorun"}).status, 2);
    EXPECT_TRUE(succeeded(Report::load(run_path)));
    EXPECT_EQ(report(sample_run(), {"-o", page, "--trace", page}).status, 2);
    EXPECT_EQ(report(sample_run(), {"-o", page, "--trace", dir / "absent/trace.json"}).status, 2);

    write_file(run_path, as_bytes("<html>"));
    const ToolRun run = run_tool({"report", run_path, "-o", page});
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr("play.psorun: not a psocache run"));
    EXPECT_FALSE(std::filesystem::exists(native_path(page)));
}

} // namespace
} // namespace pso::test
