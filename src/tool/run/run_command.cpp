#include "layer/settings.hpp"
#include "tool/driver/commands.hpp"
#include "tool/paths.hpp"
#include "tool/posix/start.hpp"
#include "tool/run/program.hpp"

#include <psocache/report.hpp>

#include <layer_path.hpp>

#include <algorithm>
#include <cstdlib>
#include <set>

namespace pso::tool {
namespace {

struct RunArguments {
    std::string cache;
    std::string report;
    std::string shipped;
    std::optional<double> wait;
    std::vector<std::string> program;
};

Synopsis describe_run(RunArguments& to) {
    return {.name = "run",
            .summary =
                "Run an unchanged Vulkan program, recording its pipelines and precaching them at its next launch",
            .example = "psocache run --cache cache --report play.psorun -- vkcube --c 100",
            .options =
                {
                    {.name = "--cache",
                     .field = &to.cache,
                     .value_name = "DIR",
                     .help = "The cache directory",
                     .required = true},
                    {.name = "--report",
                     .field = &to.report,
                     .value_name = "FILE",
                     .help = "Write a run, for psocache report"},
                    {.name = "--shipped",
                     .field = &to.shipped,
                     .value_name = "DIR",
                     .help = "Also precache from this directory, which is only read"},
                    {.name = "--wait",
                     .field = &to.wait,
                     .value_name = "SECONDS",
                     .help = "Hold the program's start for precaching, at most this long (default: 2)"},
                },
            .program = &to.program};
}

/// A new folder, which goes with this object.
class ScratchFolder {
public:
    ScratchFolder()
        : path_(from_path(std::filesystem::absolute(std::filesystem::temp_directory_path() / "psocache-XXXXXX"))) {
        if (mkdtemp(path_.data()) == nullptr) {
            fail(Errc::io, "cannot make the folder {}", path_);
        }
    }
    ~ScratchFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;

    [[nodiscard]] const std::string& path() const { return path_; }

private:
    std::string path_;
};

std::string layer_folder() {
    std::string folder = from_path(resolved(beside(own_path(), PSOCACHE_LAYER_FROM_TOOL)));
    if (!std::filesystem::exists(folder + "/VkLayer_psocache.json")) {
        fail(Errc::not_found, "the layer is not in {}, where it belongs beside this tool", folder);
    }
    if (folder.find(':') != std::string::npos) {
        fail(Errc::invalid, "the Vulkan loader cannot be told of {}, because the path has a colon", folder);
    }
    return folder;
}

std::map<std::string, std::string> environment_for(const RunArguments& arguments, const std::string& reports) {
    const auto in_front = [](const char* variable, const std::string& first) {
        const std::string_view rest = std::getenv(variable) != nullptr ? std::getenv(variable) : "";
        return std::pair(variable, rest.empty() ? first : fmt::format("{}:{}", first, rest));
    };
    const double wait_ms = std::min(arguments.wait.value_or(0), 1e6) * 1000;
    // The program may change its working directory. Where VK_LAYER_PATH is set, the loader looks nowhere else.
    return {in_front(std::getenv("VK_LAYER_PATH") != nullptr ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH", layer_folder()),
            in_front("VK_INSTANCE_LAYERS", layer::layer_name),
            {layer::directory_variable, from_path(resolved(arguments.cache))},
            {layer::shipped_variable, arguments.shipped.empty() ? "" : from_path(resolved(arguments.shipped))},
            {layer::wait_variable, arguments.wait ? fmt::format("{:.0f}", wait_ms) : ""},
            {layer::reports_variable, reports},
            {layer::trace_variable, arguments.report.empty() ? "" : "1"}};
}

void add_to(Report& all, const Report& one) {
    for (const auto counter :
         {&Stats::hit, &Stats::late, &Stats::missed, &Stats::never_used, &Stats::cache_hits, &Stats::compiled,
          &Stats::failed, &Stats::unsupported, &Stats::banned, &Stats::outdated, &Stats::stale}) {
        all.stats.*counter += one.stats.*counter;
    }
    all.stats.blocked += one.stats.blocked;
    all.rejected.insert(all.rejected.end(), one.rejected.begin(), one.rejected.end());
    all.failures.insert(all.failures.end(), one.failures.begin(), one.failures.end());
    all.misses.insert(all.misses.end(), one.misses.begin(), one.misses.end());
    // Each device has a clock of its own, so the timeline is that of the busiest.
    if (all.device.empty() || one.frames.size() + one.creations.size() > all.frames.size() + all.creations.size()) {
        all.device = one.device;
        all.frames = one.frames;
        all.creations = one.creations;
    }
}

/// One report for each device that the program and its children have made.
std::vector<Report> reports_in(const std::string& folder) {
    std::vector<Report> reports;
    for (const auto& file : std::set<std::filesystem::path>(std::filesystem::directory_iterator(folder), {})) {
        if (Result<Report> report = file.extension() == ".psorun" ? Report::load(from_path(file)) : Error{}) {
            reports.push_back(*std::move(report));
        }
    }
    return reports;
}

std::string summary_of(const Report& run, std::uint64_t pipelines, double create_ms) {
    const Stats& stats = run.stats;
    std::string text = fmt::format(
        "psocache: pipelines:       {}\npsocache: precached:       {}{}\npsocache: missed:          {}\n", pipelines,
        stats.hit, stats.late != 0 ? fmt::format(", and {} not in time", stats.late) : "", stats.missed);
    const auto unsupported = std::ranges::find(run.failures, Errc::unsupported,
                                               [](const Report::Failure& failure) { return failure.error.code; });
    if (stats.unsupported != 0 && unsupported != run.failures.end()) {
        text += fmt::format("psocache: unsupported:     {} (the first: {})\n", stats.unsupported,
                            printable(unsupported->error.message));
    }
    return text + fmt::format("psocache: time in creates: {:.1f} ms\n", create_ms);
}

void check_run(const RunArguments& arguments) {
    if (arguments.wait.value_or(0) < 0) {
        fail(Errc::invalid, "--wait must be 0 or more");
    }
    if (!arguments.shipped.empty() && !is_folder(arguments.shipped)) {
        fail(Errc::not_found, "{}: it is not a folder", arguments.shipped);
    }
    unwrap(native_storage().create_directories(arguments.cache), arguments.cache);
    if (!arguments.report.empty()) {
        check_output(arguments.report, {});
    }
}

Answer run_under_layer(const RunArguments& arguments, const Context& context) {
    check_run(arguments);
    const ScratchFolder scratch;
    const Ending ending = run_program(arguments.program, environment_for(arguments, scratch.path()));

    const std::vector<Report> reports = reports_in(scratch.path());
    Report run;
    for (const Report& report : reports) {
        add_to(run, report);
    }
    if (reports.empty()) {
        context.log.warn("the layer saw no Vulkan device: {} made none, or is built for another processor",
                         arguments.program[0]);
    }
    // The exit status is the program's whatever happens here.
    if (const Result<> saved = arguments.report.empty() ? Result<>() : run.save(arguments.report); !saved) {
        context.log.error("{}", saved.error().message);
    }

    const Stats& stats = run.stats;
    const std::uint64_t pipelines = stats.hit + stats.late + stats.missed + stats.unsupported;
    const double create_ms = std::chrono::duration<double, std::milli>(stats.blocked).count();
    if (!context.json) {
        // Standard output is the program's.
        context.console.err(summary_of(run, pipelines, create_ms));
    }
    return {.json = {{"status", ending.status},
                     {"devices", reports.size()},
                     {"pipelines", pipelines},
                     {"precached", stats.hit},
                     {"late", stats.late},
                     {"missed", stats.missed},
                     {"unsupported", stats.unsupported},
                     {"cache_hits", stats.cache_hits},
                     {"create_ms", create_ms}},
            .leave = [ending] {
                if (ending.signal != 0) {
                    die_by(ending.signal);
                }
                return ending.status;
            }};
}

} // namespace

Command run_program_command() {
    return make_command(describe_run, run_under_layer);
}

} // namespace pso::tool
