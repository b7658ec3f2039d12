// How soon play can start when compiling only has to stay ahead of it, and what the frames then pay.
#include "support/process.hpp"
#include "vulkan/benchmarks.hpp"
#include "vulkan/loaders.hpp"
#include "vulkan/render_thread.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <filesystem>
#include <thread>

namespace bench {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double frames_a_second = 60;

/// A tenth of the PSOs is drawn in the first frame, and the rest comes into view in order.
struct Route {
    Seconds length;
    std::uint32_t bursts = 0; ///< 0: evenly.
    double pace = 1;          ///< How much faster it is played than it was recorded.

    /// Of `count` PSOs, once `share` of the route has been played.
    [[nodiscard]] std::size_t in_view(std::size_t count, double share) const {
        const double arrived = std::min(bursts != 0 ? std::floor(share * bursts) / bursts : share, 1.0);
        const std::size_t at_once = count / 10;
        return at_once + static_cast<std::size_t>(arrived * static_cast<double>(count - at_once));
    }
};

/// What each PSO costs on this driver, from a recording of a cold load.
std::string record_costs(const Workload& workload) {
    return workload.cache("costs.psolist", Start::warm, [&] {
        const std::string directory = workload.cache("psocache", Start::cold);
        in_child([&] {
            const auto device = open_device();
            pso::Pack pack = must(pso::Pack::load(workload.pack()));
            const auto cache = open_cache(
                *device, pack,
                {.directory = directory, .record = false, .workers = {.cap = std::thread::hardware_concurrency()}});
            const std::vector<pso::Handle> handles = declare_all(*cache, workload.descs());
            finish(cache->precache(handles), workload.count);
            RenderThread(*cache).draw_frame(handles);
            must(cache->recording().save(workload.folder + "/costs.psolist"));
            return Figures{};
        });
    });
}

/// The library's own recording of the route, played with no driver and a clock that does not wait.
void record_route(const Workload& workload, const Route& route, const std::string& path) {
    const std::string costs = record_costs(workload);
    in_child([&] {
        std::chrono::nanoseconds now{};
        const auto cache = open_null_cache({.workers = {.deterministic = true}, .clock = [&] { return now; }});
        const std::vector<pso::Handle> handles = declare_all(*cache, workload.descs());
        cache->set_phase(pso::Phase::gameplay);
        for (std::size_t frame = 1, drawn = 0; drawn < handles.size(); ++frame) {
            for (; drawn < route.in_view(handles.size(), now / route.length); ++drawn) {
                require(static_cast<bool>(cache->get(handles[drawn], pso::OnMiss::block)), "a draw failed");
            }
            now += std::chrono::round<std::chrono::nanoseconds>(Seconds(1 / frames_a_second));
            cache->end_frame({.submitted = frame, .completed = frame});
        }
        pso::List list = cache->recording();
        must(list.merge(must(pso::List::load(costs))));
        must(list.save(path));
        return Figures{};
    });
}

/// Plays at 60 frames a second, so that the whole route would take `length`. After each frame `goes_on` is given its
/// time, and the share of the route that has been played. Returns that share.
double play(RenderThread& game, std::span<const pso::Handle> handles, const Route& route, Seconds length,
            const std::function<bool(double, double)>& goes_on) {
    const auto start = std::chrono::steady_clock::now();
    const double frames = std::ceil(length.count() * frames_a_second);
    for (std::uint32_t frame = 0;; ++frame) {
        std::this_thread::sleep_until(start + Seconds(frame / frames_a_second));
        const double share = frame / frames;
        if (!goes_on(game.draw_frame(handles.first(route.in_view(handles.size(), share))), share) || share >= 1) {
            return share;
        }
    }
}

struct Launch {
    Route route;
    Start start = Start::cold;
    bool fast_link = false;
};

Figures start_early(const Workload& workload, const Launch& launch, const std::string& list_path,
                    const pso::Options& options) {
    const auto device = open_device();
    const Stopwatch watch;
    pso::Pack pack = must(pso::Pack::load(workload.pack()));
    const auto cache = open_cache(*device, pack, options);
    cache->set_phase(pso::Phase::loading);
    const pso::Batch batch = cache->precache(must(pso::List::load(list_path)), {.early_start = true});
    require(batch.wait_playable(std::chrono::hours(1)), "it never became playable");
    Figures figures{{"ms", watch.ms()}, {"ready", batch.progress().ready}};

    cache->set_phase(pso::Phase::gameplay);
    const std::vector<pso::Handle> handles = declare_all(*cache, workload.descs());
    RenderThread game(*cache);
    std::vector<double> busy;
    const Seconds length = launch.route.length / launch.route.pace;
    // Once all is compiled no draw can miss, and further frames would only dilute those that had workers beside them.
    constexpr double least_share = 0.125;
    const double played = play(game, handles, launch.route, length, [&](double ms, double share) {
        busy.push_back(ms);
        if (const auto in_hand = batch.headway().in_hand) {
            const double seconds = Seconds(*in_hand).count();
            double& least = figures.try_emplace("least_in_hand_s", seconds).first->second;
            least = std::min(least, seconds);
        }
        return !batch.done() || share < least_share;
    });
    finish(batch, workload.count);
    const pso::Stats stats = cache->stats();
    require_count("cache hits", stats.cache_hits, launch.start == Start::warm ? workload.count : 0);

    // The same part of the route, with nothing left to compile. What was linked is optimised no further.
    cache->set_worker_limit(0);
    std::vector<double> idle;
    play(game, handles, launch.route, length * least_share / played, [&](double ms, double share) {
        idle.push_back(ms);
        return share < played;
    });
    figures.insert({{"missed", static_cast<double>(stats.late + stats.missed)},
                    {"p50_ratio", percentile(busy, 0.5) / percentile(idle, 0.5)},
                    {"p99_ms", percentile(busy, 0.99)},
                    {"p99_ratio", percentile(busy, 0.99) / percentile(idle, 0.99)}});
    return figures;
}

} // namespace

void add_routes(Suite& suite, DriverTraits driver) {
    const Settings& settings = suite.settings;
    const Workload workload{suite.scratch("shared"), settings.pipelines, demo::Sharing::modules};
    const Workload first_frame{suite.scratch("first frame"), settings.pipelines / 10, demo::Sharing::modules};
    const std::uint32_t workers = settings.workers.front();
    const std::string peer = fmt::format("cold/shared/fossilize/{}", workers);
    const std::string alone = "route/first_frame_alone";
    suite.add(alone, 1, [=] { return load_with_psocache(first_frame, Start::cold, workers); });

    const auto add = [&](const std::string& name, const char* title, const Launch& launch) {
        suite.add("route/" + name, 1, [=] {
            const std::string list = workload.folder + "/route.psolist";
            record_route(workload, launch.route, list);
            const pso::Options options{.directory = launch.start == Start::warm ? workload.folder + "/psocache"
                                                                                : workload.cache("route", Start::cold),
                                       .record = false,
                                       .fast_link = launch.fast_link,
                                       .workers = {.cap = workers, .play = std::max(workers / 2, 1U)}};
            return in_child([&] { return start_early(workload, launch, list, options); });
        });
        const bool main = name == "even";
        const auto bound = [&](double value) { return main ? std::optional(value) : std::nullopt; };
        suite.add({fmt::format("Playable, {}, against fossilize-replay", title), "route/" + name, peer, Goal::faster,
                   bound(10)});
        suite.add({fmt::format("Playable, {}, against the first frame alone", title), "route/" + name, alone,
                   Goal::within, bound(1.25)});
        suite.add({"  PSOs that a draw missed", "route/" + name, "", Goal::under, 0, "missed"});
        suite.add({"  frame time over idle", "route/" + name, "", Goal::under, bound(1.1), "p99_ratio"});
    };
    // 180 s for 10,000 PSOs.
    const Seconds length(settings.quick ? 0.2 : 0.018 * settings.pipelines);
    if (driver.links_fast) {
        add("linked", "with fast linking", {.route = {length}, .fast_link = true});
    }
    add("even", "an even route", {{length}});
    add("bursts", "six bursts", {{.length = length, .bursts = 6}});
    add("twice_as_fast", "played twice as fast", {{.length = length, .pace = 2}});
    add("dense", "too dense", {{length / 60}});
    if (driver.keeps_cache) {
        add("warm", "warm", {{length}, Start::warm});
    }
}

} // namespace bench
