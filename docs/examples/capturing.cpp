// An engine that uses handles, and has no ids and no Source of its own.
#include "engine.hpp"
#include "outcome.hpp"

#include <psocache/psocache.hpp>
#include <psocache/vulkan.hpp>

int main(int argc, char** argv) {
    const Engine engine(argc, argv);
    auto backend = pso::vulkan::create_backend(
        {engine.instance, engine.gpu, engine.device, vkGetInstanceProcAddr, &engine.device_info, VK_API_VERSION_1_3});

    const pso::Options options{.directory = engine.cache_directory};
    pso::Capture assets("vulkan", options);
    assets.set_features(pso::vulkan::feature_names(engine.device_info));
    const auto cache = pso::Cache::open(*std::move(backend), assets, options);
    cache->precache_recorded().wait();

    // Wherever the engine loads a shader or makes a layout:
    const pso::ShaderId shader = assets.add_shader({.bytes = engine.compute_spirv}, "idle.comp");
    const pso::LayoutId layout = assets.add_layout({.bytes = *pso::vulkan::layout_recipe({})});

    const pso::Handle handle = *cache->declare(
        {.program = {.kind = pso::PipelineKind::compute, .stages = {{pso::Stage::compute, shader}}}, .layout = layout});
    (void)cache->get(handle, pso::OnMiss::block);
    return print_outcome(cache->stats());
}
