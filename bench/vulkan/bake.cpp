// Whether the memory of `psocache bake` grows with the list, and how long the whole command takes on others' pipelines.
#include "support/process.hpp"
#include "vulkan/benchmarks.hpp"
#include "vulkan/workload.hpp"

#include <spdlog/fmt/fmt.h>

#include <filesystem>

namespace bench {
namespace {

Figures bake(const std::string& tool, const Workload& workload) {
    const std::string directory = workload.cache("psocache", Start::cold);
    // A child of this process would start with this one's peak, so GNU time stands between.
    const std::string output = run_command({"time", "--format=peak kB: %M", tool, "bake", workload.list(), "--pack",
                                            workload.pack(), "--cache", directory, "--json"});
    require_count("PSOs were compiled", static_cast<std::uint64_t>(number_after(output, "\"compiled\":")),
                  workload.count);
    return {{"ms", number_after(output, "\"wall_ms\":")}, {"MB", number_after(output, "peak kB:") / 1024}};
}

/// Runs a command that fills `cache`, after emptying or filling that, and times the whole process.
std::pair<double, std::string> time_command(const std::vector<std::string>& command, const std::string& cache,
                                            Start start) {
    if (start == Start::cold) {
        std::filesystem::remove_all(cache);
    } else if (!std::filesystem::exists(cache)) {
        (void)run_command(command);
    }
    const Stopwatch watch;
    std::string output = run_command(command);
    return {watch.ms(), std::move(output)};
}

Figures bake_archives(const Settings& settings, const std::string& folder, Start start) {
    const std::string list = folder + "/all.psolist";
    const std::string pack = folder + "/all.psopack";
    const std::string cache = folder + "/psocache";
    if (std::filesystem::create_directories(folder)) {
        (void)run_command({settings.tool, "import", settings.archives, "--list", list, "--pack", pack});
    }
    const auto [ms, output] = time_command({settings.tool, "bake", list, "--pack", pack, "--cache", cache, "--json",
                                            "--workers", std::to_string(settings.workers.front())},
                                           cache, start);
    const double pipelines = number_after(output, "\"pipelines\":");
    require(pipelines > 0 &&
                number_after(output, start == Start::cold ? "\"compiled\":" : "\"cache_hits\":") == pipelines,
            start == Start::cold ? "some PSOs were not compiled" : "some PSOs were not cache hits");
    return {{"ms", ms}, {"pipelines", pipelines}};
}

Figures replay_archives(const Settings& settings, const std::string& cache, Start start) {
    std::vector<std::string> command{settings.fossilize_replay, "--on-disk-pipeline-cache", cache, "--num-threads",
                                     std::to_string(settings.workers.front())};
    for (const std::filesystem::directory_entry& file : std::filesystem::directory_iterator(settings.archives)) {
        if (file.path().extension() == ".foz") {
            command.push_back(file.path());
        }
    }
    const auto [ms, output] = time_command(command, cache, start);
    require(start == Start::cold || number_after(output, "cache misses reported:") == 0, "the replay was not warm");
    return {{"ms", ms}};
}

void add_archives(Suite& suite, const char* name, Start start, double target) {
    const std::string ours = fmt::format("bake/archives/{}/psocache", name);
    const std::string peer = fmt::format("bake/archives/{}/fossilize", name);
    const int repetitions = start == Start::cold ? 21 : 61;
    suite.add(ours, repetitions,
              [&suite, start] { return bake_archives(suite.settings, suite.scratch("archives"), start); });
    if (!suite.settings.fossilize_replay.empty()) {
        suite.add(peer, repetitions,
                  [&suite, start] { return replay_archives(suite.settings, suite.scratch("archives.bin"), start); });
    }
    suite.add(
        {fmt::format("A {} bake of the archives, against fossilize-replay", name), ours, peer, Goal::faster, target});
}

} // namespace

void add_bakes(Suite& suite) {
    const auto add = [&](const char* name, std::uint32_t count) {
        const Workload workload{suite.scratch(name), count, demo::Sharing::modules};
        suite.add(name, 1, [=, tool = suite.settings.tool] { return bake(tool, workload); });
    };
    const std::uint32_t count = suite.settings.quick ? 8 : 3'000;
    add("bake/small", count);
    add("bake/large", 10 * count);
    suite.add(
        {"Peak memory of a bake against one a tenth its size", "bake/large", "bake/small", Goal::within, 2, "MB"});
    if (!suite.settings.archives.empty()) {
        add_archives(suite, "cold", Start::cold, 1);
        add_archives(suite, "warm", Start::warm, 1.1);
    }
}

} // namespace bench
