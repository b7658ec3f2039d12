// The smallest integration. The first launch compiles at the draw and records it; later ones precache it from disk.
#include "engine.hpp"
#include "outcome.hpp"

#include <psocache/psocache.hpp>
#include <psocache/vulkan.hpp>

// clang-format off
int main(int argc, char** argv) {
    const Engine engine(argc, argv);

    // Where shaders and layouts come from. A large engine implements pso::Source over its own assets instead.
    const auto vs = pso::ShaderId::of("triangle.vert"), fs = pso::ShaderId::of("tinted.frag");
    const auto layout = pso::LayoutId::of("no bindings");
    pso::Pack assets("vulkan");
    assets.add(vs, {.bytes = engine.vertex_spirv});
    assets.add(fs, {.bytes = engine.fragment_spirv});
    assets.add(layout, {.bytes = *pso::vulkan::layout_recipe({})});

    // Start-up: precache what earlier launches drew with.
    auto backend = pso::vulkan::create_backend({engine.instance, engine.gpu, engine.device, vkGetInstanceProcAddr,
                                                &engine.device_info, VK_API_VERSION_1_3});
    const auto cache = pso::Cache::open(*std::move(backend), assets, {.directory = engine.cache_directory});
    cache->precache_recorded().wait(); // Or draw a loading bar from progress() until done().
    cache->set_phase(pso::Phase::gameplay);

    // Once for each material and pass.
    const pso::Handle handle = *cache->declare({
        .program = {.stages = {{pso::Stage::vertex, vs}, {pso::Stage::fragment, fs}}},
        .layout = layout,
        .vertex_input = {.bindings = {{.stride = 12}}, .attributes = {{.format = pso::Format::rgb32_float}}},
        .targets = {.colors = {pso::Format::rgba8_unorm}}});

    // For each draw: no lock, no allocation. Then once a frame.
    if (VkPipeline pipeline = pso::vulkan::pipeline(cache->get(handle, pso::OnMiss::block))) {
        engine.draw(pipeline);
    }
    cache->end_frame({.submitted = 1, .completed = 0});

    return print_outcome(cache->stats());
}
// clang-format on
