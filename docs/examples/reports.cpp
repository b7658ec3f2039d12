// Explaining a miss, timing frames, and feeding the engine's profiler.
#include "engine.hpp"

#include <psocache/psocache.hpp>
#include <psocache/vulkan.hpp>

#include <cstdio>

namespace {

// Stand in for the engine's own.
void push_zone(const char* zone, std::string_view detail) {
    std::printf("%s: %.*s\n", zone, static_cast<int>(detail.size()), detail.data());
}
void pop_zone() {}
void present() {}

struct Zones final : pso::Profiler {
    void begin_zone(const char* zone, std::string_view detail) override { push_zone(zone, detail); }
    void end_zone() override { pop_zone(); }
};

} // namespace

int main(int argc, char** argv) {
    const Engine engine(argc, argv);
    const auto vs = pso::ShaderId::of("triangle.vert");
    const auto fs = pso::ShaderId::of("tinted.frag");
    const auto layout = pso::LayoutId::of("no bindings");
    pso::Pack assets("vulkan");
    assets.add(vs, {.bytes = engine.vertex_spirv});
    assets.add(fs, {.bytes = engine.fragment_spirv});
    assets.add(layout, {.bytes = *pso::vulkan::layout_recipe({})});
    auto backend = pso::vulkan::create_backend(
        {engine.instance, engine.gpu, engine.device, vkGetInstanceProcAddr, &engine.device_info, VK_API_VERSION_1_3});
    Zones zones;
    const auto cache = pso::Cache::open(*std::move(backend), assets, {.trace = true, .profiler = &zones});

    // The material is precached without multisampling, and drawn with it.
    pso::PsoDesc rock{
        .program = {.stages = {{pso::Stage::vertex, vs}, {pso::Stage::fragment, fs}}},
        .layout = layout,
        .vertex_input = {.bindings = {{.stride = 12}}, .attributes = {{.format = pso::Format::rgb32_float}}},
        .targets = {.colors = {pso::Format::rgba8_unorm}}};
    const pso::Handle precached = *cache->declare(rock, "rock");
    cache->precache(std::span(&precached, 1)).wait();
    rock.targets.samples = 4;
    engine.draw(pso::vulkan::pipeline(cache->get(*cache->declare(rock, "rock"), pso::OnMiss::block)));

    const std::uint64_t frame = 1;
    const std::uint64_t gpu_finished_frame = 0;
    cache->before_present();
    present();
    cache->end_frame({.submitted = frame, .completed = gpu_finished_frame});

    // At exit, or from a console command.
    const pso::Result<> saved = cache->report().save(engine.cache_directory + "/play.psorun");

    for (const pso::Report::Miss& miss : cache->report().misses) {
        for (const pso::Difference& d : miss.differences) {
            // rock: targets.samples 4, precached with 1
            std::printf("%s: %s %s, precached with %s\n", miss.name.c_str(), d.field.c_str(), d.wanted.c_str(),
                        d.known.c_str());
        }
    }
    return saved ? 0 : 1;
}
