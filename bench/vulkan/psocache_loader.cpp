#include "support/null_backend.hpp"
#include "support/process.hpp"
#include "vulkan/loaders.hpp"

#include <thread>

namespace bench {
namespace {

using MakeBackend = std::function<std::unique_ptr<pso::Backend>()>;

Figures launch(const Workload& workload, const MakeBackend& make_backend, const pso::Options& options, Start start) {
    const Stopwatch watch;
    pso::Pack pack = must(pso::Pack::load(workload.pack()));
    const pso::List list = must(pso::List::load(workload.list()));
    const double read_ms = watch.ms();
    const auto cache = pso::Cache::open(make_backend(), pack, options);
    finish(cache->precache(list), workload.count);
    const double ms = watch.ms();

    cache->set_phase(pso::Phase::gameplay);
    const pso::Stats stats = cache->stats();
    require_count("cache hits", stats.cache_hits, start == Start::warm ? workload.count : 0);
    require_count("PSOs were linked", stats.linked, options.fast_link ? workload.count : 0);
    for (const pso::Handle handle : declare_all(*cache, workload.descs())) {
        // Unlike a draw, a pin leaves nothing in the recording that could help the next launch.
        require(cache->pin(handle) != nullptr, "a PSO has no pipeline");
    }
    must(cache->flush());
    const pso::Measurements measured = cache->profile().measured;
    return {{"ms", ms},
            {"us", 1000 * ms / workload.count},
            {"read_ms", read_ms},
            {"width", start == Start::warm ? measured.hit_workers : measured.compile_workers}};
}

} // namespace

Figures load_with_psocache(const Workload& workload, Start start, std::uint32_t workers, bool fast_link) {
    const std::string directory = workload.cache(fast_link ? "linked" : "psocache", start, [&] {
        load_with_psocache(workload, Start::cold, std::thread::hardware_concurrency());
    });
    return in_child([&] {
        const auto device = open_device();
        return launch(
            workload, [&] { return must(pso::vulkan::create_backend(device->config())); },
            {.directory = directory, .fast_link = fast_link, .workers = {.cap = workers}}, start);
    });
}

Figures load_nothing_with_psocache(const Workload& workload, std::uint32_t workers) {
    const std::string directory = workload.cache("nothing", Start::cold);
    return in_child([&] {
        return launch(
            workload, [] { return std::make_unique<NullBackend>(); },
            {.directory = directory, .workers = {.cap = workers}}, Start::cold);
    });
}

} // namespace bench
