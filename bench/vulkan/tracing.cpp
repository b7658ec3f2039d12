// Ray tracing pipelines with many hit groups. Names are tracing/<start>/<way>.
#include "gpu/tracer.hpp"
#include "scene/assets.hpp"
#include "scene/marbles.hpp"
#include "support/process.hpp"
#include "vulkan/benchmarks.hpp"
#include "vulkan/loaders.hpp"
#include "vulkan/workload.hpp"

#include <psocache/cache.hpp>

#include <filesystem>
#include <fstream>
#include <thread>

namespace bench {
namespace {

struct Marbles {
    std::string folder;
    std::uint32_t materials;
    std::uint32_t workers;
};

/// A device and a Cache. The process ends without destroying them.
struct TracingLaunch {
    TracingLaunch(const Marbles& marbles, const std::string& directory)
        : cache(pso::Cache::open(must(pso::vulkan::create_backend(device->config())), assets,
                                 {.directory = directory, .workers = {.cap = marbles.workers}})) {}

    /// Answers the handle of the last.
    [[nodiscard]] pso::Handle load(std::span<const pso::PsoDesc> descs) const {
        std::vector<pso::Handle> handles;
        handles.reserve(descs.size());
        for (const pso::PsoDesc& desc : descs) {
            handles.push_back(must(cache->declare(desc)));
        }
        const pso::Batch batch = cache->precache(handles);
        batch.wait();
        require_count("pipelines are ready", batch.progress().ready, descs.size());
        return handles.back();
    }

    std::unique_ptr<pso::headless::Device> device = open_device();
    demo::Assets assets;
    std::unique_ptr<pso::Cache> cache;
};

Figures load_marbles(const Marbles& marbles, std::span<const pso::PsoDesc> descs, Start start) {
    const std::string directory = marbles.folder + (descs.size() > 1 ? "/linked" : "/whole");
    if (start == Start::cold) {
        std::filesystem::remove_all(directory);
    } else if (!std::filesystem::exists(directory)) {
        (void)load_marbles(marbles, descs, Start::cold);
    }
    return in_child([&] {
        TracingLaunch& launch = *new TracingLaunch(marbles, directory);
        const Stopwatch watch;
        const pso::Handle handle = launch.load(descs);
        const double ms = watch.ms();
        require_count("groups", launch.cache->get_traced(handle, pso::OnMiss::skip).group_count(),
                      marbles.materials + 2);
        const pso::Stats stats = launch.cache->stats();
        // A driver need not report a hit for a link, which compiles little.
        require(start == Start::cold || stats.cache_hits + 1 >= descs.size(), "the libraries were not cache hits");
        launch.cache->shutdown();
        return Figures{{"ms", ms}};
    });
}

/// The driver's own calls and nothing else: the libraries over `threads`, and then the last description on one.
/// A cold start leaves its cache in `blob_path`, and a warm one reads it from there, unchecked.
Figures create_marbles_bare(std::span<const pso::PsoDesc> descs, std::uint32_t threads, Start start,
                            const std::string& blob_path) {
    if (start == Start::warm && !std::filesystem::exists(blob_path)) {
        (void)create_marbles_bare(descs, std::thread::hardware_concurrency(), Start::cold, blob_path);
    }
    return in_child([&] {
        pso::Backend& backend = *must(pso::vulkan::create_backend(open_device().release()->config())).release();
        std::unique_ptr<pso::DriverCache> cache;
        demo::Assets assets;
        const auto create = [&](const pso::PsoDesc& desc, std::span<const pso::Pipeline> libraries) {
            std::vector<pso::Asset> code;
            std::vector<pso::Input> inputs;
            inputs.reserve(desc.program.stages.size());
            for (const pso::ShaderStage& stage : desc.program.stages) {
                inputs.push_back({.bytes = code.emplace_back(must(assets.shader(stage))).bytes});
            }
            const pso::Asset layout = must(assets.layout(desc.layout));
            return must(backend.create({.desc = desc,
                                        .shaders = inputs,
                                        .layout = {layout.bytes},
                                        .cache = cache.get(),
                                        .libraries = libraries}))
                .pipeline;
        };
        std::vector<pso::Pipeline> libraries(descs.size() - 1);
        const Stopwatch watch;
        std::vector<std::byte> blob(start == Start::warm ? std::filesystem::file_size(blob_path) : 0);
        std::ifstream(blob_path, std::ios::binary).read(reinterpret_cast<char*>(blob.data()), std::ssize(blob));
        cache = must(backend.open_cache(std::move(blob)));
        {
            std::vector<std::jthread> pool;
            pool.reserve(threads);
            for (std::uint32_t thread = 0; thread < threads; ++thread) {
                pool.emplace_back([&, thread] {
                    for (std::size_t i = thread; i < libraries.size(); i += threads) {
                        libraries[i] = create(descs[i], {});
                    }
                });
            }
        }
        const Stopwatch last;
        (void)create(descs.back(), libraries);
        const Figures figures{{"ms", watch.ms()}, {"last_call_ms", last.ms()}};
        if (start == Start::cold) {
            const std::vector<std::byte> saved = must(cache->serialize());
            std::ofstream(blob_path, std::ios::binary)
                .write(reinterpret_cast<const char*>(saved.data()), std::ssize(saved));
        }
        return figures;
    });
}

/// Traces the linked and the monolithic pipeline, and then adds materials to the first while it goes on tracing.
Figures trace_marbles(const Marbles& marbles) {
    return in_child([&] {
        constexpr VkExtent2D size{1280, 720};
        constexpr std::uint32_t added = 5;
        TracingLaunch& launch = *new TracingLaunch(marbles, "");
        pso::Cache& cache = *launch.cache;
        demo::Gpu& gpu = *new demo::Gpu(*launch.device);
        demo::Tracer tracer(gpu, gpu.image(size, pso::Format::rgba8_unorm, VK_IMAGE_USAGE_STORAGE_BIT), size,
                            marbles.materials + added);
        const auto trace_ms = [&](pso::Handle handle) {
            std::vector<double> times;
            for (int frame = 0; frame < 21; ++frame) {
                const Stopwatch watch;
                tracer.record(cache.get_traced(handle, pso::OnMiss::skip));
                gpu.finish();
                times.push_back(watch.ms());
            }
            return percentile(times, 0.5);
        };
        pso::Handle last = launch.load(demo::marble_descs(marbles.materials));
        Figures figures{
            {"ms", trace_ms(last)},
            {"monolithic_ms", trace_ms(launch.load(std::array{demo::monolithic_marbles(marbles.materials)}))}};

        cache.set_phase(pso::Phase::gameplay);
        pso::PsoDesc link = demo::linked_marbles(marbles.materials);
        std::vector<double> worst_frames;
        for (std::uint32_t material = marbles.materials; material < marbles.materials + added; ++material) {
            const Stopwatch arrival;
            const pso::PsoDesc library = demo::marble_library(material);
            must(cache.declare(library));
            link.program.libraries.push_back(must(pso::digest(library)));
            const pso::Handle next = must(cache.declare(link));
            double spent = arrival.ms();
            double& worst = worst_frames.emplace_back();
            for (pso::Status status = pso::Status::fallback; status == pso::Status::fallback; spent = 0) {
                const Stopwatch frame;
                const pso::Traced traced = cache.get_traced(next, last);
                require(static_cast<bool>(traced), "a frame had no pipeline to trace with");
                tracer.record(traced);
                worst = std::max(worst, spent + frame.ms());
                gpu.finish();
                status = traced.status;
            }
            figures["until_linked_ms"] = arrival.ms();
            last = next;
        }
        figures["render_thread_ms"] = percentile(worst_frames, 1);
        return figures;
    });
}

} // namespace

void add_tracing(Suite& suite, DriverTraits driver) {
    const Settings& settings = suite.settings;
    const Marbles marbles{suite.scratch("tracing"), std::max(settings.pipelines / 20, 8U), settings.workers.front()};
    const std::vector<pso::PsoDesc> linked = demo::marble_descs(marbles.materials);
    const std::vector<pso::PsoDesc> whole{demo::monolithic_marbles(marbles.materials)};
    const std::uint32_t workers = marbles.workers;
    const std::string blob_path = marbles.folder + "-linked.bin";

    suite.add("tracing/cold/psocache", 3, [=] { return load_marbles(marbles, linked, Start::cold); });
    suite.add("tracing/cold/joined", 3, [=] { return load_marbles(marbles, whole, Start::cold); });
    suite.add("tracing/cold/monolithic", 3,
              [=] { return create_marbles_bare(whole, 1, Start::cold, marbles.folder + "-whole.bin"); });
    suite.add("tracing/cold/bare", 3, [=] { return create_marbles_bare(linked, workers, Start::cold, blob_path); });
    if (driver.keeps_cache) {
        suite.add("tracing/warm/psocache", 5, [=] { return load_marbles(marbles, linked, Start::warm); });
        for (const std::uint32_t threads : {1U, 2U, 4U, 8U}) {
            suite.add(fmt::format("tracing/warm/bare/{}", threads), 3,
                      [=] { return create_marbles_bare(linked, threads, Start::warm, blob_path); });
        }
    }
    if (!settings.fossilize_replay.empty()) {
        const auto load = [=] { return load_marbles(marbles, linked, Start::cold); };
        for (const Start start : {Start::cold, Start::warm}) {
            suite.add(start == Start::cold ? "tracing/cold/fossilize" : "tracing/warm/fossilize", 3,
                      [=] { return replay_with_fossilize(settings, marbles.folder, load, start, workers); });
        }
    }
    suite.add("tracing/play/psocache", 1, [=] { return trace_marbles(marbles); });

    suite.add({"Ray tracing, cold, against one monolithic call", "tracing/cold/psocache", "tracing/cold/monolithic",
               Goal::faster, 4});
    suite.add({"  against a bare loop over the libraries", "tracing/cold/psocache", "tracing/cold/bare", Goal::within});
    suite.add({"  against fossilize-replay", "tracing/cold/psocache", "tracing/cold/fossilize"});
    suite.add(
        {"  the monolithic pipeline on the pool, against one call", "tracing/cold/joined", "tracing/cold/monolithic"});
    suite.add({"Ray tracing, warm, against cold", "tracing/warm/psocache", "tracing/cold/psocache", Goal::faster, 20});
    suite.add({"  against the best bare loop", "tracing/warm/psocache", "tracing/warm/bare/", Goal::within});
    suite.add({"  against fossilize-replay", "tracing/warm/psocache", "tracing/warm/fossilize"});
    suite.add({"A new material, worst frame on the render thread", "tracing/play/psocache", "", Goal::under, 1,
               "render_thread_ms"});
}

} // namespace bench
