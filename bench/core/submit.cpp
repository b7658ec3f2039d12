// What a render thread pays to ask for a PSO that nobody has asked for yet.
#include "core/benchmarks.hpp"
#include "support/scene.hpp"

#include <spdlog/fmt/fmt.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <numeric>
#include <thread>

namespace bench {
namespace {

struct Traffic {
    std::uint32_t requests;
    std::uint32_t producers;
    bool consumed; ///< A worker takes the requests meanwhile. Otherwise it sleeps until they are all in.
};

/// Producers start together, and each submits its own share of `handles`.
template <class Submit>
Figures produce(std::span<const pso::Handle> handles, std::uint32_t producers, const Submit& submit) {
    const std::size_t share = handles.size() / producers;
    std::atomic<std::uint32_t> absent{producers};
    std::vector<double> times(producers);
    std::vector<std::thread> threads;
    threads.reserve(producers);
    for (std::uint32_t producer = 0; producer < producers; ++producer) {
        threads.emplace_back([&, producer] {
            for (--absent; absent != 0;) {
            }
            const Stopwatch watch;
            for (const pso::Handle handle : handles.subspan(producer * share, share)) {
                submit(handle);
            }
            times[producer] = watch.ms();
        });
    }
    for (std::thread& thread : threads) {
        thread.join();
    }
    const double total = std::accumulate(times.begin(), times.end(), 0.0);
    return {{"ms", total / producers}, {"ns", total * 1e6 / static_cast<double>(handles.size())}};
}

Figures submit_to_cache(const Traffic& traffic) {
    const auto cache = open_null_cache({.workers = {.cap = 1}});
    cache->set_phase(traffic.consumed ? pso::Phase::loading : pso::Phase::gameplay);
    const std::vector<pso::Handle> handles = declare_all(*cache, exhibits(traffic.requests));
    Figures figures = produce(handles, traffic.producers, [&](pso::Handle handle) { cache->request(handle); });
    while (cache->work(std::chrono::seconds(1))) {
    }
    cache->shutdown();
    // Shutting down may turn away the one that the worker has just taken.
    require(cache->stats().compiled + 1 >= handles.size(), "a request was lost");
    return figures;
}

Figures submit_to_deque(const Traffic& traffic) {
    std::mutex mutex;
    std::condition_variable filled;
    std::deque<pso::Handle> queue;
    const std::vector<pso::Handle> handles(traffic.requests);
    const auto consume = [&] {
        for (std::size_t taken = 0; taken < handles.size(); ++taken) {
            std::unique_lock lock(mutex);
            filled.wait(lock, [&] { return !queue.empty(); });
            queue.pop_front();
        }
    };
    const auto push = [&](pso::Handle handle) {
        const std::lock_guard lock(mutex);
        queue.push_back(handle);
    };
    if (!traffic.consumed) {
        Figures figures = produce(handles, traffic.producers, push);
        require_count("requests", queue.size(), handles.size());
        return figures;
    }
    const std::jthread consumer(consume);
    return produce(handles, traffic.producers, [&](pso::Handle handle) {
        push(handle);
        filled.notify_one();
    });
}

} // namespace

void add_submits(Suite& suite) {
    for (const bool consumed : {false, true}) {
        for (const std::uint32_t producers : {1U, 2U}) {
            const Traffic traffic{suite.settings.quick ? 1'000U : 30'000U, producers, consumed};
            const char* const worker = consumed ? "awake" : "asleep";
            const std::string name = fmt::format("submit/{}/{}/", worker, producers);
            suite.add(name + "deque", 11, [=] { return submit_to_deque(traffic); });
            suite.add(name + "request", 11, [=] { return submit_to_cache(traffic); });
            suite.add({.title = fmt::format("Request against a locked deque, worker {}, {} producer{}", worker,
                                            producers, producers > 1 ? "s" : ""),
                       .ours = name + "request",
                       .baseline = name + "deque",
                       .bound = 1,
                       .counter = "ns"});
        }
    }
}

} // namespace bench
