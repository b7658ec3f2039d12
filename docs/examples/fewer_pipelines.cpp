// Folding, fast linking and priming: three cull modes share one pipeline, and only one of them was precached.
#include "engine.hpp"

#include <psocache/psocache.hpp>
#include <psocache/vulkan.hpp>

#include <cinttypes>
#include <cstdio>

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

    const pso::Options options{.directory = engine.cache_directory, .prime = true, .fast_link = true, .fold = true};
    const auto cache = pso::Cache::open(*std::move(backend), assets, options);
    const pso::Handle material = *cache->declare(
        {.program = {.stages = {{pso::Stage::vertex, vs}, {pso::Stage::fragment, fs}}},
         .layout = layout,
         .vertex_input = {.bindings = {{.stride = 12}}, .attributes = {{.format = pso::Format::rgb32_float}}},
         .targets = {.colors = {pso::Format::rgba8_unorm}}});

    pso::Binder binder(*cache);
    binder.begin(pso::vulkan::commands(engine.commands));

    const pso::Batch batch = cache->precache(std::span(&material, 1));
    while (!batch.done()) {
        cache->prime(std::chrono::milliseconds(8), [&](const pso::Primer& primer) {
            binder.bind(primer);
            // Draw one small triangle here, into targets that match primer.desc.
            return pso::Primed::recorded;
        });
    }

    int draws = 0;
    binder.set(material);
    for (const pso::Cull cull : {pso::Cull::none, pso::Cull::front, pso::Cull::back}) {
        binder.set(pso::Raster{.cull = cull});
        if (binder.bind(pso::OnMiss::skip)) {
            ++draws; // The pipeline is bound and the cull mode set: draw.
        }
    }
    std::printf("%d draws, %" PRIu64 " bind\n", draws, binder.stats().binds);
}
