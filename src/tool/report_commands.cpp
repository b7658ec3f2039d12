#include "tool/paths.hpp"
#include "tool/report/summary.hpp"

#include <algorithm>

namespace pso::tool::report {
namespace {

struct ReportArguments {
    std::string run;
    std::string page;
    std::string trace;
    std::optional<double> hitch_ms;
};

Synopsis describe_report(ReportArguments& to) {
    return {
        .name = "report",
        .summary = "Explains the hitches and misses of a run, as text, a web page or a trace",
        .example = "psocache report play.psorun -o play.html --trace play.json",
        .options = {
            {.name = "RUN", .field = &to.run, .help = "A file that Report::save wrote", .required = true},
            {.name = "-o,--output", .field = &to.page, .value_name = "FILE", .help = "Writes one HTML page"},
            {.name = "--trace", .field = &to.trace, .value_name = "FILE", .help = "Writes a trace for Perfetto"},
            {.name = "--hitch-ms",
             .field = &to.hitch_ms,
             .value_name = "MS",
             .help = "A hitch is this much longer than the median frame; by default half the median, and at least 8"},
        }};
}

void check_arguments(const ReportArguments& arguments) {
    if (arguments.hitch_ms && *arguments.hitch_ms <= 0) {
        fail(Errc::invalid, "--hitch-ms must be more than 0");
    }
    std::vector<std::string> taken{arguments.run};
    for (const std::string& output : {arguments.page, arguments.trace}) {
        if (!output.empty()) {
            check_output(output, taken);
            taken.push_back(output);
        }
    }
}

/// A heading and the first few records; nothing if there are none.
template <class Record, class Line>
std::string first_lines(std::string_view heading, const std::vector<Record>& records, Line line) {
    constexpr std::size_t most = 10;
    std::string text = records.empty() ? "" : fmt::format("{}:\n", heading);
    for (std::size_t i = 0; i < std::min(records.size(), most); ++i) {
        text += "  " + printable(line(records[i])) + "\n";
    }
    return records.size() > most ? text + fmt::format("  and {} more\n", records.size() - most) : text;
}

std::string summary_text(const Report& run, const Summary& summary) {
    const Stats& stats = run.stats;
    std::string text = fmt::format("Device:    {}\nPSOs:      {} hit, {} late, {} missed, {} never used\n"
                                   "Pipelines: {} compiled, {} from the cache, {} linked\n",
                                   printable(run.device), stats.hit, stats.late, stats.missed, stats.never_used,
                                   stats.compiled, stats.cache_hits, stats.linked);
    if (run.frames.empty()) {
        text += "Frames:    none recorded; set Options::trace and call Cache::end_frame\n";
    } else {
        text += fmt::format("Frames:    {}, median {:.1f} ms, worst {:.1f} ms\n"
                            "Hitches:   {}, of which {} lacked a pipeline\n",
                            run.frames.size(), summary.median_frame_ms, summary.worst_frame_ms, summary.hitches,
                            summary.pipeline_hitches);
    }
    text += first_lines("Misses", run.misses, [](const Report::Miss& miss) {
        return fmt::format("frame {}, {}: {}", miss.frame, label(miss.name, miss.digest), explain(miss));
    });
    text += first_lines("Failures", run.failures, [](const Report::Failure& failure) {
        return fmt::format("{}: {}", label(failure.name, failure.digest), failure.error.message);
    });
    return text + first_lines("Refused files", run.rejected,
                              [](const RejectedFile& file) { return fmt::format("{}: {}", file.path, file.message); });
}

Answer run_report(const ReportArguments& arguments, const Context& context) {
    check_arguments(arguments);
    const Report run = unwrap(Report::load(arguments.run), arguments.run);
    const Summary summary = summarize(run, arguments.hitch_ms);
    Answer answer{.json = context.json ? to_json(run, summary) : Json::object(), .text = summary_text(run, summary)};
    const auto write = [&](const char* what, const std::string& path, std::string_view contents) {
        write_output(path, contents);
        answer.json[what] = path;
        answer.text += fmt::format("Wrote the {} to {}\n", what, printable(path));
    };
    if (!arguments.page.empty()) {
        // The page is passed around, so it does not name the folder.
        write("page", arguments.page, page(run, summary, arguments.run.substr(arguments.run.find_last_of("/\\") + 1)));
    }
    if (!arguments.trace.empty()) {
        write("trace", arguments.trace, trace(run, summary));
    }
    return answer;
}

} // namespace
} // namespace pso::tool::report

namespace pso::tool {

std::vector<Command> report_commands() {
    return {make_command(report::describe_report, report::run_report)};
}

} // namespace pso::tool
