#include "tool/list/commands.hpp"
#include "tool/list/rows.hpp"

#include <psocache/list_tools.hpp>
#include <psocache/report.hpp>

namespace pso::tool::lists {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

struct BudgetArguments {
    std::string list;
    std::string run;
    std::optional<double> stall_ms;
    std::optional<double> latency_ms;
    std::optional<std::uint64_t> pipelines;
    std::optional<std::uint64_t> workers;
    std::optional<std::uint64_t> play_workers;
    std::vector<std::string> groups;
};

Synopsis describe_budget(BudgetArguments& arguments) {
    return {
        "budget",
        "From a stall target: the misses allowed, the coverage needed, the loading time and the start of play",
        "psocache budget --stall-ms 50 --latency-ms 8 --pipelines 10000 --workers 8",
        {{"LIST", &arguments.list, "FILE", "Take the number of PSOs and their recorded compile time from a list"},
         {"--stall-ms", &arguments.stall_ms, "MS", "The most that compiles may hold up a frame", true},
         {"--latency-ms", &arguments.latency_ms, "MS", "How long one compile takes"},
         {"--run", &arguments.run, "RUN", "Take that from the compiles in a .psorun"},
         {"--pipelines", &arguments.pipelines, "N", "How many PSOs there are"},
         {"--workers", &arguments.workers, "N", "How many compile at once while loading (default 8)"},
         {"--play-workers", &arguments.play_workers, "N", "How many an early start may take during play (default 4)"},
         {"--group", &arguments.groups, "NAME", "Predict the early start for this group of the list alone"}}};
}

std::chrono::nanoseconds from_milliseconds(std::string_view option, double value, double least) {
    constexpr double an_hour = 3'600'000;
    if (value >= least && value <= an_hour) {
        return std::chrono::round<std::chrono::nanoseconds>(Milliseconds(value));
    }
    fail(Errc::invalid, "{}: expected from {} to {} milliseconds, found {}", option, least, an_hour, value);
}

double mean_ms(const std::vector<Milliseconds>& times, std::string_view path) {
    if (times.empty()) {
        fail(Errc::invalid, "{}: it records no compile time; give --latency-ms", path);
    }
    Milliseconds sum{};
    for (const Milliseconds time : times) {
        sum += time;
    }
    return sum.count() / static_cast<double>(times.size());
}

double latency_ms(const BudgetArguments& arguments, const List& list) {
    if (arguments.latency_ms && !arguments.run.empty()) {
        fail(Errc::invalid, "give --latency-ms or --run, not both");
    }
    if (arguments.latency_ms) {
        return *arguments.latency_ms;
    }
    std::vector<Milliseconds> times;
    if (!arguments.run.empty()) {
        const Report run = unwrap(Report::load(arguments.run), arguments.run);
        for (const Report::Creation& creation : run.creations) {
            if (creation.work == Report::Work::compile) {
                times.emplace_back(creation.duration);
            }
        }
        return mean_ms(times, arguments.run);
    }
    if (arguments.list.empty()) {
        fail(Errc::invalid, "say how long a compile takes: --latency-ms, --run or a recorded list");
    }
    for (std::size_t row = 0; row < list.size(); ++row) {
        if (const std::uint32_t time = list.row(row).usage.compile_us; time != 0) {
            times.emplace_back(std::chrono::microseconds(time));
        }
    }
    return mean_ms(times, arguments.list);
}

std::uint32_t worker_count(std::optional<std::uint64_t> given, std::uint32_t usual) {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(given.value_or(usual), UINT32_MAX));
}

void add_early_start(Answer& answer, const List& list, const BudgetArguments& arguments, const BudgetOptions& loading) {
    const std::vector<std::string> known = list.groups();
    for (const std::string& group : arguments.groups) {
        if (!std::ranges::binary_search(known, group)) {
            fail(Errc::invalid, "--group: {} has no group \"{}\"", arguments.list, group);
        }
    }
    const StartOptions options{.latency = loading.latency,
                               .workers = loading.workers,
                               .play_workers = worker_count(arguments.play_workers, 4),
                               .rows = {.groups = arguments.groups}};
    const StartTimes times = unwrap(predict_start(list, options));
    answer.json.update({{"playable_ms", Milliseconds(times.playable).count()}, {"play_workers", options.play_workers}});
    answer.text += fmt::format("Early start:     {:.4g} s of {:.4g} s, then {} at a time during play\n",
                               times.playable.count(), times.done.count(), options.play_workers);
}

Answer run_budget(const BudgetArguments& arguments, const Context& context) {
    if (!arguments.pipelines && arguments.list.empty()) {
        fail(Errc::invalid, "say how many PSOs there are: --pipelines or a list");
    }
    const List list = arguments.list.empty() ? List() : load_list(arguments.list, context.log);
    const double latency = latency_ms(arguments, list);
    const BudgetOptions options{.stall = from_milliseconds("--stall-ms", *arguments.stall_ms, 0),
                                .latency = from_milliseconds("--latency-ms", latency, 1e-6),
                                .pipelines = arguments.pipelines.value_or(list.size()),
                                .workers = worker_count(arguments.workers, 8)};
    const Budget plan = unwrap(budget(options));

    Answer answer{.json = {{"misses", plan.misses},
                           {"baked", plan.baked},
                           {"coverage", plan.coverage},
                           {"loading_ms", Milliseconds(plan.loading).count()},
                           {"pipelines", options.pipelines},
                           {"stall_ms", *arguments.stall_ms},
                           {"latency_ms", latency},
                           {"workers", options.workers}},
                  .text = fmt::format("Misses allowed:  {} ({:g} ms at {:.4g} ms each)\n"
                                      "Coverage needed: {} of {} baked ({:.6g}%)\n"
                                      "Loading time:    {:.4g} s, {} at a time\n",
                                      plan.misses, *arguments.stall_ms, latency, plan.baked,
                                      counted(options.pipelines, "PSO"), 100 * plan.coverage, plan.loading.count(),
                                      options.workers)};
    if (!arguments.list.empty()) {
        add_early_start(answer, list, arguments, options);
    } else if (arguments.play_workers || !arguments.groups.empty()) {
        fail(Errc::invalid, "--play-workers and --group predict an early start, which needs a list");
    }
    return answer;
}

} // namespace

Command budget_command() {
    return make_command(describe_budget, run_budget);
}

} // namespace pso::tool::lists
