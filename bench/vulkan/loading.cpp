// How long a loading screen lasts. Names are <start>/<workload>/<loader>/<threads>.
#include "vulkan/benchmarks.hpp"
#include "vulkan/loaders.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace bench {
namespace {

constexpr int warm_repetitions = 5;

Workload workload_of(const Suite& suite, std::string_view name, std::uint32_t count, demo::Sharing sharing) {
    return {suite.scratch(name), count, sharing};
}

/// A tenth of a load, in whole programs, for what takes one thread or many runs.
std::uint32_t small_count(const Settings& settings) {
    return std::max(settings.pipelines / 40, 2U) * demo::exhibits_per_program;
}

void add_cold(Suite& suite, std::string_view name, const Workload& workload, std::uint32_t workers) {
    const Settings& settings = suite.settings;
    const auto named = [&](std::string_view loader) { return fmt::format("cold/{}/{}/{}", name, loader, workers); };
    suite.add(named("psocache"), 1, [=] { return load_with_psocache(workload, Start::cold, workers); });
    suite.add(named("fifo"), 1, [=] { return load_bare(workload, Start::cold, workers); });
    if (!settings.fossilize_replay.empty()) {
        suite.add(named("fossilize"), 1, [=] { return load_with_fossilize(settings, workload, Start::cold, workers); });
    }
    const std::string title = fmt::format("Cold, {} modules, {} workers, against ", name, workers);
    suite.add({title + "a FIFO pool", named("psocache"), named("fifo"), Goal::faster, 1.7});
    suite.add({title + "fossilize-replay", named("psocache"), named("fossilize"), Goal::faster, 1});
}

void add_warm(Suite& suite, std::string_view name, const Workload& workload) {
    const Settings& settings = suite.settings;
    const auto named = [&](std::string_view loader, auto threads) {
        return fmt::format("warm/{}/{}/{}", name, loader, threads);
    };
    const auto add_bare = [&](std::string_view loader, std::uint32_t threads, Calls calls) {
        suite.add(named(loader, threads), warm_repetitions,
                  [=] { return load_bare(workload, Start::warm, threads, calls); });
    };
    // Threads that keep to programs of their own are the stronger baseline on some drivers.
    const std::uint32_t most = *std::max_element(settings.workers.begin(), settings.workers.end());
    for (std::uint32_t threads = 1; threads <= std::min(most, 4U); ++threads) {
        add_bare("bare/apart", threads, Calls::single);
    }
    for (const std::uint32_t workers : settings.workers) {
        add_bare("bare/fifo", workers, Calls::fifo);
    }
    for (const std::uint32_t workers : settings.workers) {
        const std::string ours = named("psocache", workers);
        suite.add(ours, warm_repetitions, [=] { return load_with_psocache(workload, Start::warm, workers); });
        if (!settings.fossilize_replay.empty()) {
            suite.add(named("fossilize", workers), warm_repetitions,
                      [=] { return load_with_fossilize(settings, workload, Start::warm, workers); });
        }
        const std::string title = fmt::format("Warm, {} modules, {} workers, against ", name, workers);
        suite.add({title + "fossilize-replay", ours, named("fossilize", workers)});
        suite.add({title + "the best bare loop", ours, named("bare", ""), Goal::within, 1.1});
        suite.add({title + "a FIFO pool", ours, named("bare/fifo", workers)});
        suite.add({title + "cold", ours, fmt::format("cold/{}/psocache/{}", name, workers), Goal::faster, 20});
    }
}

void add_distinct(Suite& suite) {
    const Workload workload = workload_of(suite, "distinct", small_count(suite.settings), demo::Sharing::nothing);
    const auto add = [&](const std::string& name, std::uint32_t threads, const std::function<Figures()>& load) {
        suite.add(name, 1, [=] {
            Figures figures = load();
            figures["core_ms"] = figures["ms"] * threads;
            return figures;
        });
    };
    const std::string alone = "cold/distinct/alone";
    add(alone, 1, [=] { return load_bare(workload, Start::cold, 1); });
    for (const std::uint32_t workers : suite.settings.workers) {
        const std::string ours = fmt::format("cold/distinct/psocache/{}", workers);
        const std::string fifo = fmt::format("cold/distinct/fifo/{}", workers);
        add(ours, workers, [=] { return load_with_psocache(workload, Start::cold, workers); });
        add(fifo, workers, [=] { return load_bare(workload, Start::cold, workers); });
        const std::string title = fmt::format("Cold, distinct shaders, {} workers, against ", workers);
        suite.add({title + "one thread", ours, alone, Goal::within, 1.1, "core_ms"});
        suite.add({title + "a FIFO pool", ours, fifo});
    }
}

void add_drawable(Suite& suite, const Workload& workload, std::uint32_t workers) {
    const std::string name = fmt::format("drawable/shared/psocache/{}", workers);
    suite.add(name, 1, [=] { return load_with_psocache(workload, Start::cold, workers, true); });
    suite.add({fmt::format("Cold to drawable, {} workers, against full compiles", workers), name,
               fmt::format("cold/shared/psocache/{}", workers), Goal::faster, 1.7});
}

/// Whether the driver rewards calls that the library does not make.
void add_calls(Suite& suite, const Workload& full, DriverTraits driver) {
    const Workload part = workload_of(suite, "calls", small_count(suite.settings), demo::Sharing::modules);
    const auto add = [&](const char* name, const Workload& workload, Start start, std::uint32_t threads, Calls calls) {
        suite.add(name, 3, [=] { return load_bare(workload, start, threads, calls); });
    };
    const std::uint32_t workers = suite.settings.workers.front();
    add("calls/cold/single", part, Start::cold, workers, Calls::single);
    add("calls/cold/batched", part, Start::cold, workers, Calls::batched);
    add("calls/cold/derived", part, Start::cold, workers, Calls::derived);
    suite.add({"Plain Vulkan, cold: batches against single calls", "calls/cold/batched", "calls/cold/single"});
    suite.add({"Plain Vulkan, cold: derivatives against single calls", "calls/cold/derived", "calls/cold/single"});
    if (driver.keeps_cache) {
        add("calls/warm/single", full, Start::warm, 2, Calls::single);
        add("calls/warm/batched", full, Start::warm, 2, Calls::batched);
        suite.add({"Plain Vulkan, warm: batches against single calls", "calls/warm/batched", "calls/warm/single"});
    }
}

void add_own_cost(Suite& suite, const Workload& workload) {
    const Settings& settings = suite.settings;
    for (const std::uint32_t workers : {1U, 2U}) {
        const std::string ours = fmt::format("own_cost/psocache/{}", workers);
        const std::string peer = fmt::format("own_cost/fossilize/{}", workers);
        suite.add(ours, 9, [=] { return load_nothing_with_psocache(workload, workers); });
        const std::string title = fmt::format("Own cost per PSO, {} worker{}", workers, workers > 1 ? "s" : "");
        if (settings.fossilize_replay.empty()) {
            suite.add({.title = title, .ours = ours, .goal = Goal::under, .counter = "us"});
        } else {
            suite.add(peer, 5, [=] { return load_nothing_with_fossilize(settings, workload, workers); });
            suite.add({title + ", against fossilize-replay", ours, peer, Goal::faster, 10, "us"});
        }
    }
}

} // namespace

void add_loads(Suite& suite, DriverTraits driver) {
    const Settings& settings = suite.settings;
    const Workload shared = workload_of(suite, "shared", settings.pipelines, demo::Sharing::modules);
    const Workload own = workload_of(suite, "own", settings.pipelines, demo::Sharing::vertex_module);
    for (const auto& [name, workload] : {std::pair("shared", shared), std::pair("own", own)}) {
        for (const std::uint32_t workers : settings.workers) {
            add_cold(suite, name, workload, workers);
        }
        if (driver.keeps_cache) {
            add_warm(suite, name, workload);
        }
    }
    add_distinct(suite);
    if (driver.links_fast) {
        add_drawable(suite, shared, settings.workers.front());
    }
    add_calls(suite, shared, driver);
    add_own_cost(suite, shared);
}

} // namespace bench
