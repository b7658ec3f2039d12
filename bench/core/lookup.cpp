// What a draw pays to find its pipeline. An iteration is a frame: draws in random order, then `end_frame`.
#include "base/hash.hpp"
#include "core/benchmarks.hpp"
#include "support/scene.hpp"

#include <psocache/binder.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>
#include <numeric>
#include <random>
#include <unordered_map>

namespace bench {
namespace {

/// What an engine's own cache is keyed by.
struct FlatDesc {
    std::array<std::byte, 256> bytes{};

    /// An array's own comparison goes byte by byte, which is many times slower.
    bool operator==(const FlatDesc& other) const { return std::memcmp(&bytes, &other.bytes, sizeof bytes) == 0; }
};

struct FlatHash {
    std::size_t operator()(const FlatDesc& desc) const { return pso::hash64(desc.bytes); }
};

/// A draw's own copy of each way to name a PSO, as a material would hold it.
struct Materials {
    std::vector<pso::PsoDesc> descs;
    std::vector<FlatDesc> flat;
    std::vector<pso::PsoKey> keys;
};

struct Shape {
    std::uint32_t known;
    std::uint32_t in_use;
    std::uint32_t draws; ///< By each thread in a frame.
    bool fold = false;
    bool budget = false; ///< One that is never reached. It has draws stamp their slots in every frame.
};

/// A Cache and the baselines, holding the same pipelines.
struct World {
    World(const Shape& shape, const std::string& directory);

    std::unique_ptr<pso::Cache> cache;
    std::uint64_t frame = 0;

    std::mutex mutex;
    std::unordered_map<FlatDesc, pso::Pipeline, FlatHash> map;
    std::vector<pso::Pipeline> pipelines;

    Materials materials;
    /// For each thread. A draw names its material, and carries the handle or pointer itself.
    struct Draws {
        std::vector<std::uint32_t> materials;
        std::vector<pso::Handle> handles;
        std::vector<const pso::Pipeline*> pointers;
        std::uint64_t sum = 0; ///< Of the right pipelines.
    };
    std::array<Draws, 2> draws;
};

FlatDesc flatten(const pso::PsoKey& key) {
    FlatDesc flat{};
    std::memcpy(flat.bytes.data(), &key, sizeof key);
    return flat;
}

World::World(const Shape& shape, const std::string& directory)
    : cache(open_null_cache({.directory = directory,
                             .record = true,
                             .fold = shape.fold,
                             .resident_budget = shape.budget ? shape.known : 0})) {
    const std::vector<pso::PsoDesc> descs = exhibits(shape.known);
    const std::vector<pso::Handle> handles = declare_all(*cache, descs);
    finish(cache->precache(handles), shape.known);
    cache->set_phase(pso::Phase::gameplay);

    pso::Binder binder(*cache);
    for (const pso::PsoDesc& desc : descs) {
        const pso::PsoKey key = must(cache->intern(desc));
        binder.set(key);
        const pso::Lookup lookup = binder.bind(pso::OnMiss::skip);
        require(lookup.status == pso::Status::ready, "a precached PSO is not ready");
        pipelines.push_back(lookup.pipeline);
        map.emplace(flatten(key), lookup.pipeline);
    }
    require_count("native pipelines", cache->stats().resident, shape.known / (shape.fold ? 4 : 1));
    must(cache->flush());

    std::mt19937 random(1);
    std::vector<std::uint32_t> used(shape.known);
    std::iota(used.begin(), used.end(), 0U);
    std::shuffle(used.begin(), used.end(), random);
    used.resize(shape.in_use);
    for (const std::uint32_t index : used) {
        materials.descs.push_back(descs[index]);
        materials.keys.push_back(must(cache->intern(descs[index])));
        materials.flat.push_back(flatten(materials.keys.back()));
    }
    for (Draws& thread : draws) {
        for (std::uint32_t draw = 0; draw < shape.draws; ++draw) {
            const std::uint32_t material = thread.materials.emplace_back(random() % shape.in_use);
            thread.handles.push_back(handles[used[material]]);
            thread.pointers.push_back(&pipelines[used[material]]);
            thread.sum += static_cast<std::uint64_t>(pipelines[used[material]]);
        }
    }
}

/// Each pipeline passes through a register, as on its way to a bind, so that no loop is vectorised.
template <class Draw, class Find>
std::uint64_t sum_of(const std::vector<Draw>& draws, const Find& find) {
    std::uint64_t sum = 0;
    for (const Draw& draw : draws) {
        auto pipeline = static_cast<std::uint64_t>(find(draw));
        asm volatile("" : "+r"(pipeline));
        sum += pipeline;
    }
    return sum;
}

std::uint64_t by_pointer(World& /*world*/, const World::Draws& draws) {
    return sum_of(draws.pointers, [](const pso::Pipeline* pointer) { return *pointer; });
}

std::uint64_t by_handle(World& world, const World::Draws& draws) {
    pso::Cache& cache = *world.cache;
    return sum_of(draws.handles, [&](pso::Handle handle) { return cache.get(handle, pso::OnMiss::skip).pipeline; });
}

std::uint64_t by_map(World& world, const World::Draws& draws) {
    return sum_of(draws.materials, [&](std::uint32_t material) {
        const std::lock_guard lock(world.mutex);
        return world.map.find(world.materials.flat[material])->second;
    });
}

std::uint64_t by_key(World& world, const World::Draws& draws) {
    pso::Cache& cache = *world.cache;
    return sum_of(draws.materials, [&](std::uint32_t material) {
        return cache.get(cache.find(world.materials.keys[material]), pso::OnMiss::skip).pipeline;
    });
}

std::uint64_t by_desc(World& world, const World::Draws& draws) {
    pso::Cache& cache = *world.cache;
    return sum_of(draws.materials, [&](std::uint32_t material) {
        return cache.get(*cache.declare(world.materials.descs[material]), pso::OnMiss::skip).pipeline;
    });
}

std::uint64_t by_binder(World& world, const World::Draws& draws) {
    pso::Binder binder(*world.cache);
    binder.begin(pso::CommandBuffer{1});
    return sum_of(draws.materials, [&](std::uint32_t material) {
        binder.set(world.materials.keys[material]);
        return binder.bind(pso::OnMiss::skip).pipeline;
    });
}

using Way = std::uint64_t (*)(World&, const World::Draws&);

void draw_frames(benchmark::State& state, World& world, Way way) {
    const World::Draws& draws = world.draws[static_cast<std::size_t>(state.thread_index())];
    bool right = true;
    const Stopwatch watch;
    for ([[maybe_unused]] const auto iteration : state) {
        right = way(world, draws) == draws.sum && right;
        if (state.thread_index() == 0) {
            ++world.frame;
            world.cache->end_frame({.submitted = world.frame, .completed = world.frame});
        }
    }
    const double lookups = static_cast<double>(state.iterations()) * static_cast<double>(draws.materials.size());
    state.counters["ns"] = {watch.ms() * 1e6 / lookups, benchmark::Counter::kAvgThreads};
    require(right, "a draw got the wrong pipeline");
}

using Ways = std::initializer_list<std::pair<const char*, Way>>;

/// Adds lookup/<world>/<threads>/<way>. The world is made when first needed.
void add_world(Suite& suite, const std::string& name, const Shape& shape, Ways ways) {
    struct Lazy {
        std::once_flag once;
        std::optional<World> world;
    };
    const auto lazy = std::make_shared<Lazy>();
    for (const int threads : {1, 2}) {
        for (const auto& way : ways) {
            const auto body = [=, directory = suite.scratch(name)](benchmark::State& state) {
                std::call_once(lazy->once, [&] { lazy->world.emplace(shape, directory); });
                draw_frames(state, *lazy->world, way.second);
            };
            suite.add_loop(fmt::format("lookup/{}/{}/{}", name, threads, way.first), body)
                ->Threads(threads)
                ->UseRealTime()
                ->MinTime(suite.settings.quick ? 0.001 : 0.1)
                ->Repetitions(suite.settings.quick ? 1 : 5);
        }
    }
}

void add_lookup_targets(Suite& suite, int threads) {
    const auto compare = [&](std::string_view title, std::string_view world, std::string_view way,
                             std::optional<double> bound) {
        const bool handle = way == "handle";
        suite.add({.title = fmt::format("{} against {}, {} thread{}", title, handle ? "a pointer" : "a locked map",
                                        threads, threads > 1 ? "s" : ""),
                   .ours = fmt::format("lookup/{}/{}/{}", world, threads, way),
                   .baseline = fmt::format("lookup/{}/{}/{}", world, threads, handle ? "pointer" : "map"),
                   .goal = handle ? Goal::within : Goal::faster,
                   .bound = bound,
                   .counter = "ns"});
    };
    compare("Key", "scene", "key", 6);
    compare("Handle", "scene", "handle", 3);
    compare("Handle, with a resident budget,", "budget", "handle", 3);
    compare("Key, every PSO in use,", "all", "key", 6);
    compare("Handle, every PSO in use,", "all", "handle", 3);
    compare("Description", "scene", "desc", {});
    compare("Binder", "scene", "binder", {});
    compare("Binder with folding", "folded", "binder", {});
}

} // namespace

void add_lookups(Suite& suite) {
    const std::uint32_t scale = suite.settings.quick ? 10 : 1;
    const Shape scene{.known = 30'000 / scale, .in_use = 2'000 / scale, .draws = 10'000 / scale};
    add_world(suite, "scene", scene,
              {{"pointer", by_pointer},
               {"handle", by_handle},
               {"map", by_map},
               {"key", by_key},
               {"desc", by_desc},
               {"binder", by_binder}});
    add_world(suite, "folded", {scene.known, scene.in_use, scene.draws, true},
              {{"map", by_map}, {"binder", by_binder}});
    add_world(suite, "budget", {.known = scene.known, .in_use = scene.in_use, .draws = scene.draws, .budget = true},
              {{"pointer", by_pointer}, {"handle", by_handle}});
    add_world(suite, "all", {scene.known, scene.known, 5 * scene.known},
              {{"pointer", by_pointer}, {"handle", by_handle}, {"map", by_map}, {"key", by_key}});
    add_lookup_targets(suite, 1);
    add_lookup_targets(suite, 2);
}

} // namespace bench
