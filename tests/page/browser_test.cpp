// Writes pages with `psocache report`, and has drive.py use each of them in headless Chromium.
#include "support/child_process.hpp"
#include "support/results.hpp"
#include "support/sample_run.hpp"
#include "tool/run_tool.hpp"

namespace pso::test {
namespace {

using std::chrono::milliseconds;

void drive(const char* scenario, const Report& report) {
    const TempDir dir;
    must(report.save(dir / "play.psorun"));
    ASSERT_EQ(run_tool({"report", dir / "play.psorun", "-o", dir / "page.html"}).err, "");
    // Debian's Selenium is for Debian's Python.
    const Finished driven =
        run({.program = "/usr/bin/python3",
             .arguments = {"-B", PSOCACHE_SOURCE_DIR "/tests/page/drive.py", scenario, dir / "page.html"}});
    EXPECT_EQ(driven.status, 0) << driven.out << driven.err;
}

TEST(Page, ZoomsEveryChartByDraggingAndByItsButtons) {
    drive("zoom", sample_early_run());
}

TEST(Page, OfAnEmptyRunSaysSo) {
    drive("empty", {});
}

TEST(Page, FiltersAHundredThousandCreations) {
    Report report;
    for (std::uint32_t i = 0; i < 100'000; ++i) {
        report.creations.push_back({.digest = {1, i},
                                    .name = "material " + std::to_string(i),
                                    .thread = i % 8,
                                    .start = milliseconds(i),
                                    .duration = std::chrono::microseconds(1 + i)});
        report.frames.push_back({.start = milliseconds(i), .duration = milliseconds(1)});
    }
    drive("large", report);
}

TEST(Page, ShowsMarkupInNamesAsText) {
    const std::string markup = R"(</script><img src=x onerror="document.title='ran'"><b id="bold">&amp;)";
    Report report = sample_run();
    report.device = report.rejected[0].path = report.rejected[0].message = markup;
    report.failures[0].name = report.failures[0].error.message = markup;
    report.misses[0].name = report.misses[0].nearest_name = markup;
    report.misses[0].differences = {{markup, markup, markup}};
    report.creations[2].name = markup;
    drive("markup", report);
}

} // namespace
} // namespace pso::test
