#include "support/harness.hpp"

#include <spdlog/fmt/fmt.h>

#include <getopt.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <thread>

namespace bench {
namespace {

void print_usage() {
    std::puts("  --quick                  small sizes: checks the results, and the times mean nothing\n"
              "  --summary FILE           append the table of targets to FILE instead of printing it\n"
              "  --keep DIR               keep lists and caches in DIR, for later runs on the same driver\n"
              "For psocache-bench-vulkan:\n"
              "  --pipelines N            PSOs in a load, from 40 to 30000 (10000)\n"
              "  --workers N              threads on each side; may be repeated (the cores, up to 8)\n"
              "  --fossilize-replay FILE  compare with this program,\n"
              "  --fossilize-layer DIR    on a capture made with the layer whose manifest is in DIR\n"
              "  --tool FILE              measure `bake` of this psocache command\n"
              "  --archives DIR           also on the pipelines of these Fossilize archives\n"
              "Google Benchmark's own options, such as --benchmark_filter=REGEX, work too.");
}

std::uint32_t number_in(std::string_view text, std::uint32_t least, std::uint32_t most) {
    std::uint32_t value = 0;
    const std::from_chars_result read = std::from_chars(text.data(), text.data() + text.size(), value);
    if (read.ptr != text.data() + text.size() || value < least || value > most) {
        throw std::invalid_argument(fmt::format("'{}' is not a whole number from {} to {}", text, least, most));
    }
    return value;
}

Settings parse_settings(int argc, char** argv) {
    static constexpr std::array<option, 10> options{{{"quick", no_argument, nullptr, 'q'},
                                                     {"summary", required_argument, nullptr, 's'},
                                                     {"keep", required_argument, nullptr, 'k'},
                                                     {"pipelines", required_argument, nullptr, 'p'},
                                                     {"workers", required_argument, nullptr, 'w'},
                                                     {"fossilize-replay", required_argument, nullptr, 'r'},
                                                     {"fossilize-layer", required_argument, nullptr, 'l'},
                                                     {"archives", required_argument, nullptr, 'a'},
                                                     {"tool", required_argument, nullptr, 't'}}};
    Settings settings;
    for (int found = 0; (found = getopt_long(argc, argv, "", options.data(), nullptr)) != -1;) {
        switch (found) {
        case 'q': settings.quick = true; break;
        case 's': settings.summary = optarg; break;
        case 'k': settings.keep = optarg; break;
        case 'p': settings.pipelines = number_in(optarg, 40, 30'000) / 4 * 4; break;
        case 'w': settings.workers.push_back(number_in(optarg, 1, 256)); break;
        case 'r': settings.fossilize_replay = optarg; break;
        case 'l': settings.fossilize_layer = optarg; break;
        case 'a': settings.archives = optarg; break;
        case 't': settings.tool = optarg; break;
        default: throw std::invalid_argument("see --help");
        }
    }
    if (optind != argc) {
        throw std::invalid_argument(fmt::format("unexpected argument '{}'", argv[optind]));
    }
    if (settings.fossilize_replay.empty() != settings.fossilize_layer.empty()) {
        throw std::invalid_argument("--fossilize-replay and --fossilize-layer go together");
    }
    if (settings.workers.empty()) {
        settings.workers = {std::clamp(std::thread::hardware_concurrency(), 1U, 8U)};
    }
    settings.pipelines = settings.quick ? 40 : settings.pipelines;
    return settings;
}

/// Prints each run, and keeps its counters for the targets.
class Collector final : public benchmark::ConsoleReporter {
public:
    Collector() : ConsoleReporter(OO_None) {}

    void ReportRuns(const std::vector<Run>& runs) override {
        if (runs.empty() || runs.front().run_type != Run::RT_Iteration) {
            return;
        }
        ConsoleReporter::ReportRuns(runs);
        for (const Run& run : runs) {
            for (const auto& [counter, value] : run.counters) {
                samples[counter][run.run_name.function_name].push_back(value);
            }
        }
    }

    Samples samples;
};

} // namespace

Suite::Suite(Settings suite_settings)
    : settings(std::move(suite_settings)), scratch_(std::filesystem::temp_directory_path() / "psocache-bench-XXXXXX") {
    if (!settings.keep.empty()) {
        scratch_ = std::filesystem::absolute(settings.keep) / std::to_string(settings.pipelines);
        std::filesystem::create_directories(scratch_);
        return;
    }
    require(mkdtemp(scratch_.data()) != nullptr, "cannot make a temporary folder");
}

Suite::~Suite() {
    if (std::error_code ignored; settings.keep.empty()) {
        std::filesystem::remove_all(scratch_, ignored);
    }
}

benchmark::internal::Benchmark* Suite::add_loop(const std::string& name, std::function<void(benchmark::State&)> body) {
    return benchmark::RegisterBenchmark(name.c_str(), [this, body = std::move(body)](benchmark::State& state) {
        try {
            body(state);
        } catch (const std::exception& error) {
            failed_.store(true, std::memory_order_relaxed);
            state.SkipWithError(error.what());
        }
    });
}

void Suite::add(const std::string& name, int repetitions, std::function<Figures()> measure) {
    const auto body = [measure = std::move(measure)](benchmark::State& state) {
        const Figures figures = measure();
        for ([[maybe_unused]] const auto iteration : state) {
            state.SetIterationTime(figures.contains("ms") ? figures.at("ms") / 1000 : 0);
        }
        state.counters.insert(figures.begin(), figures.end());
    };
    add_loop(name, body)
        ->UseManualTime()
        ->Iterations(1)
        ->Repetitions(settings.quick ? 1 : repetitions)
        ->Unit(benchmark::kMillisecond);
}

bool Suite::run(const std::string& heading) {
    benchmark::AddCustomContext("measuring", heading);
    Collector collector;
    const bool ran = benchmark::RunSpecifiedBenchmarks(&collector) > 0;
    benchmark::ClearRegisteredBenchmarks(); // What they hold may write to the scratch folder as it goes.
    const std::string table = fmt::format("\n{}{}\n{}", heading, settings.quick ? " (quick: times mean nothing)" : "",
                                          format_targets(targets_, collector.samples));
    if (settings.summary.empty()) {
        std::fputs(table.c_str(), stdout);
    } else {
        require((std::ofstream(settings.summary, std::ios::app) << table).good(), "cannot write the summary");
    }
    return ran && !failed_.load(std::memory_order_relaxed);
}

int run_program(int argc, char** argv, std::string (*fill)(Suite&)) {
    benchmark::Initialize(&argc, argv, print_usage);
    try {
        Suite suite(parse_settings(argc, argv));
        return suite.run(fill(suite)) ? 0 : 1;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "error: %s\n", error.what());
        return 2;
    }
}

void require_count(std::string_view what, std::uint64_t found, std::uint64_t expected) {
    if (found != expected) {
        throw std::runtime_error(fmt::format("{} {}, and not {}", found, what, expected));
    }
}

} // namespace bench
