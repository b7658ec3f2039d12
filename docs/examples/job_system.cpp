// Precaching on the engine's job system, through a loading screen, streaming and play.
#include "engine.hpp"
#include "outcome.hpp"

#include <psocache/psocache.hpp>
#include <psocache/vulkan.hpp>

#include <condition_variable>
#include <csignal>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <thread>

namespace {

/// Stands in for the engine's scheduler: one thread, and important jobs first.
class Jobs {
public:
    ~Jobs() {
        enqueue(nullptr, false);
        thread_.join();
    }

    void enqueue(std::function<void()> job, bool important) {
        const std::lock_guard lock(mutex_);
        queue_.insert(important ? queue_.begin() : queue_.end(), std::move(job));
        queued_.notify_one();
    }

private:
    std::function<void()> next() {
        std::unique_lock lock(mutex_);
        queued_.wait(lock, [&] { return !queue_.empty(); });
        std::function<void()> job = std::move(queue_.front());
        queue_.pop_front();
        return job;
    }

    std::mutex mutex_;
    std::condition_variable queued_;
    std::deque<std::function<void()>> queue_;
    std::thread thread_{[this] {
        while (const std::function<void()> job = next()) {
            job();
        }
    }};
};

struct EngineExecutor final : pso::Executor {
    void post(std::function<void()> job, pso::ThreadPriority priority) override {
        jobs.enqueue(std::move(job), priority == pso::ThreadPriority::normal);
    }
    Jobs jobs;
};

pso::PsoDesc material(float tint) {
    return {.program = {.stages = {{.stage = pso::Stage::vertex, .shader = pso::ShaderId::of("triangle.vert")},
                                   {.stage = pso::Stage::fragment,
                                    .shader = pso::ShaderId::of("tinted.frag"),
                                    .constants = {pso::Constant::of_float(0, tint)}}}},
            .layout = pso::LayoutId::of("no bindings"),
            .vertex_input = {.bindings = {{.stride = 12}}, .attributes = {{.format = pso::Format::rgb32_float}}},
            .targets = {.colors = {pso::Format::rgba8_unorm}}};
}

void draw_loading_bar(const pso::Progress& progress) {
    std::fprintf(stderr, "\rloading %3.0f%%", 100.0 * progress.fraction);
}

} // namespace

extern "C" void on_fatal_signal(int signal) {
    pso::note_crash(); // On the thread that faulted.
    std::_Exit(128 + signal);
}

int main(int argc, char** argv) {
    (void)std::signal(SIGSEGV, on_fatal_signal);
    const Engine engine(argc, argv);
    pso::Pack assets("vulkan");
    assets.add(pso::ShaderId::of("triangle.vert"), {.bytes = engine.vertex_spirv});
    assets.add(pso::ShaderId::of("tinted.frag"), {.bytes = engine.fragment_spirv});
    assets.add(pso::LayoutId::of("no bindings"), {.bytes = *pso::vulkan::layout_recipe({})});

    // A game loads this with pso::List::load.
    pso::List shipped;
    (void)shipped.add(material(1), {.groups = {"village"}});
    (void)shipped.add(material(2), {.groups = {"village", "forest"}});
    (void)shipped.add(material(3), {.groups = {"forest"}});

    auto backend = pso::vulkan::create_backend(
        {engine.instance, engine.gpu, engine.device, vkGetInstanceProcAddr, &engine.device_info, VK_API_VERSION_1_3});
    EngineExecutor executor;
    const auto cache = pso::Cache::open(*std::move(backend), assets,
                                        {.directory = engine.cache_directory, .workers = {.executor = &executor}});

    // The loading screen.
    cache->set_phase(pso::Phase::loading);
    const pso::Batch village = cache->precache(shipped, {.groups = {"village"}});
    while (!village.wait_for(std::chrono::milliseconds(16))) {
        draw_loading_bar(village.progress());
    }

    // The player is in the village, and may walk towards the forest.
    cache->set_phase(pso::Phase::streaming);
    cache->record_as("village");
    const pso::Batch forest = cache->precache(shipped, {.priority = pso::Priority::low, .groups = {"forest"}});

    // They do. Had they turned back: forest.cancel().
    forest.set_priority(pso::Priority::high);
    forest.wait();
    village.mark_cold();
    cache->record_as("forest");
    cache->set_phase(pso::Phase::gameplay);

    if (VkPipeline pipeline = pso::vulkan::pipeline(cache->get(*cache->declare(material(3)), pso::OnMiss::skip))) {
        engine.draw(pipeline);
    }
    return print_outcome(cache->stats());
}
