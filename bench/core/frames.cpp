// What a frame pays for its calls into a very large Cache while other threads keep that Cache busy, and how loading and
// saving grow with its size.
#include "core/benchmarks.hpp"
#include "support/null_backend.hpp"
#include "support/process.hpp"
#include "support/scene.hpp"

#include <spdlog/fmt/fmt.h>

#include <sys/resource.h>

#include <array>
#include <ctime>
#include <filesystem>
#include <random>
#include <thread>

namespace bench {
namespace {

using std::chrono::milliseconds;

constexpr std::array frame_calls{"end_frame", "get", "request", "stats"};

/// Times one kind of call by its thread's processor clock, and notices when it sleeps.
class CallTimer {
public:
    template <class Call>
    void time(const Call& call) {
        const long sleeps = sleeps_so_far();
        const Stopwatch wall;
        const double start = processor_ms();
        call();
        times_.push_back(processor_ms() - start);
        const double elapsed = wall.ms();
        if (sleeps_so_far() != sleeps) {
            ++sleeps_;
            longest_sleep_ms_ = std::max(longest_sleep_ms_, elapsed);
        }
    }

    void report(const std::string& name, Figures& figures) const {
        figures[name] = percentile(times_, 0.999);
        figures["sleeps"] += sleeps_;
        figures["sleep_ms"] = std::max(figures["sleep_ms"], longest_sleep_ms_);
    }

private:
    static double processor_ms() {
        timespec now{};
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
        return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
    }
    static long sleeps_so_far() {
        rusage usage{};
        getrusage(RUSAGE_THREAD, &usage);
        return usage.ru_nvcsw;
    }

    std::vector<double> times_;
    std::uint32_t sleeps_ = 0;
    double longest_sleep_ms_ = 0;
};

std::vector<pso::Handle> declare_exhibits(pso::Cache& cache, std::uint32_t count) {
    std::vector<pso::Handle> handles(count);
    for (std::uint32_t index = 0; index < count; ++index) {
        handles[index] = must(cache.declare(demo::exhibit(index).desc));
    }
    return handles;
}

/// Precaches one tenth of the PSOs after another, each as a level with its own group, and leaves every other one early.
void stream_levels(pso::Cache& cache, std::span<const pso::Handle> handles, const std::stop_token& stop) {
    const std::size_t size = handles.size() / 10;
    pso::Batch last;
    for (std::size_t level = 5; !stop.stop_requested(); ++level) {
        const pso::Batch next = cache.precache(handles.subspan(level % 10 * size, size), pso::Priority::low);
        cache.record_as(fmt::format("level {}", level % 10));
        next.set_priority(pso::Priority::high);
        for (int polls = 0;
             !next.wait_for(milliseconds(16)) && !stop.stop_requested() && (level % 2 == 0 || polls < 3);) {
            ++polls;
        }
        next.cancel();
        std::exchange(last, next).mark_cold();
    }
}

/// With `busy`, other threads precache, cancel, record and save meanwhile, and the budget makes the Cache evict.
Figures play_frames(const std::string& directory, std::uint32_t known, std::uint32_t frames, bool busy) {
    std::filesystem::remove_all(directory);
    const auto cache = open_null_cache({.directory = directory, .resident_budget = known / 2, .workers = {.cap = 2}});
    const std::vector<pso::Handle> handles = declare_exhibits(*cache, known);
    finish(cache->precache(std::span(handles).first(known / 2)), known / 2);
    cache->set_phase(busy ? pso::Phase::loading : pso::Phase::gameplay);
    std::vector<std::jthread> others;
    if (busy) {
        others.emplace_back([&](const std::stop_token& stop) { stream_levels(*cache, handles, stop); });
        others.emplace_back([&](const std::stop_token& stop) {
            for (; !stop.stop_requested(); std::this_thread::sleep_for(milliseconds(50))) {
                (void)cache->flush();
            }
        });
    }

    std::array<CallTimer, frame_calls.size()> timers;
    std::mt19937 random(1);
    std::uint64_t most_destroyed = 0;
    for (std::uint64_t frame = 1; frame <= frames; ++frame) {
        // Each draw is of any PSO at all, so that nearly every one is a first draw, and half of them miss.
        for (int draw = 0; draw < 10; ++draw) {
            const std::array picked{handles[random() % known], handles[random() % known]};
            timers[1].time([&] { benchmark::DoNotOptimize(cache->get(picked[0], pso::OnMiss::skip)); });
            timers[2].time([&] { cache->request(picked[1]); });
        }
        timers[3].time([&] { benchmark::DoNotOptimize(cache->stats()); });
        const std::uint64_t destroyed = NullBackend::destroyed_by_this_thread;
        timers[0].time([&] { cache->end_frame({.submitted = frame, .completed = frame - 1}); });
        most_destroyed = std::max(most_destroyed, NullBackend::destroyed_by_this_thread - destroyed);
        std::this_thread::sleep_for(milliseconds(1));
    }
    others.clear();
    must(cache->flush());
    require(cache->stats().evicted > 0, "nothing was evicted");

    Figures figures{{"destroys", static_cast<double>(most_destroyed)},
                    {"evicted", static_cast<double>(cache->stats().evicted)},
                    {"resident", static_cast<double>(cache->stats().resident)}};
    for (std::size_t call = 0; call < timers.size(); ++call) {
        timers[call].report(frame_calls[call], figures);
    }
    return figures;
}

/// Loads a recording of `count` PSOs, and then saves the first draw of one more.
Figures load_and_save(const std::string& directory, std::uint32_t count) {
    const Stopwatch loading;
    const auto cache = open_null_cache({.directory = directory, .workers = {.cap = 1}});
    finish(cache->precache_recorded({.groups = {"all"}}), count);
    Figures figures{{"ms", loading.ms()}};
    figures["load_us"] = figures["ms"] * 1e3 / count;

    require(static_cast<bool>(cache->get(must(cache->declare(demo::exhibit(count).desc)), pso::OnMiss::block)),
            "no draw");
    const Stopwatch saving;
    must(cache->flush());
    figures["save_ms"] = saving.ms();
    return figures;
}

Figures write_recording(const std::string& directory, std::uint32_t count) {
    pso::List list;
    for (std::uint32_t index = 0; index < count; ++index) {
        must(list.add(demo::exhibit(index).desc, {.usage = {.first_use = index / 100}, .groups = {"all"}}));
    }
    std::filesystem::create_directories(directory);
    must(list.save(directory + "/recorded.psolist"));
    return {};
}

} // namespace

void add_frames(Suite& suite) {
    const bool quick = suite.settings.quick;
    const std::uint32_t known = quick ? 2'000 : 1'000'000;
    for (const bool busy : {false, true}) {
        suite.add(busy ? "frames/busy" : "frames/idle", quick ? 1 : 3, [=, directory = suite.scratch("frames")] {
            return in_child([=] { return play_frames(directory, known, quick ? 100 : 5'000, busy); });
        });
    }
    const auto add_target = [&](const std::string& title, const std::string& counter, std::optional<double> bound) {
        suite.add({.title = title, .ours = "frames/busy", .goal = Goal::under, .bound = bound, .counter = counter});
        suite.add({.title = "  with no other work", .ours = "frames/idle", .goal = Goal::under, .counter = counter});
    };
    for (const char* call : frame_calls) {
        add_target(fmt::format("Processor time of {} among {} PSOs, p99.9 in ms", call, known), call, 0.1);
    }
    add_target("Most pipelines destroyed in one end_frame", "destroys", 64);
    add_target("Calls that slept", "sleeps", {});
    add_target("The longest of those", "sleep_ms", {});

    for (const std::uint32_t count : {known / 10, known}) {
        const std::string directory = suite.scratch(fmt::format("recording-{}", count));
        suite.add(count == known ? "scale/large" : "scale/small", quick ? 1 : 5, [=] {
            if (!std::filesystem::exists(directory)) {
                (void)in_child([=] { return write_recording(directory, count); });
            }
            return in_child([=] { return load_and_save(directory, count); });
        });
    }
    for (const auto& [title, counter] : {std::pair{"Loading each PSO of a recording ten times the size", "load_us"},
                                         std::pair{"Saving a first draw beside it", "save_ms"}}) {
        suite.add({.title = title,
                   .ours = "scale/large",
                   .baseline = "scale/small",
                   .goal = Goal::within,
                   .counter = counter});
    }
}

} // namespace bench
