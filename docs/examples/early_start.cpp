// Starting early, and generic shaders. It is only compiled; the demo's --early-start and --generic run the same calls.
#include <psocache/psocache.hpp>

#include <functional>

/// The Cache was opened with `.workers = {.play = 4}`.
pso::Batch enter_village(pso::Cache& cache, const pso::List& shipped, const std::function<void(float)>& draw_bar) {
    cache.set_phase(pso::Phase::loading);
    pso::Batch village = cache.precache_with_recorded(shipped, {.groups = {"village"}, .early_start = true});
    while (!village.wait_playable(std::chrono::milliseconds(16))) {
        draw_bar(village.headway().fraction);
    }
    cache.record_as("village");
    cache.set_phase(pso::Phase::gameplay);
    return village;
}

pso::Result<> declare_material_shader(pso::Cache& cache, pso::ShaderId shader) {
    // With constant 3 set, this shader reads constants 0, 1 and 2 from push constants instead.
    return cache.declare_generic({.shader = shader, .constants = {{.id = 3, .bits = 1}}, .replaces = {0, 1, 2}});
}

pso::Lookup look_up(pso::Cache& cache, pso::Handle material, const std::function<void()>& push_the_constants) {
    const pso::Lookup lookup = cache.get(material, pso::OnMiss::skip);
    if (lookup.status == pso::LookupStatus::generic) {
        push_the_constants();
    }
    return lookup;
}
