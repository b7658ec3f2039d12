// A ray tracing pipeline that gains materials during play. It is only compiled; the demo's marbles run the same calls.
#include <psocache/psocache.hpp>

#include <functional>

class Materials {
public:
    /// `generation` has the ray generation and miss shaders, and the same `payload_size` as the materials.
    Materials(pso::Cache& cache, pso::PsoDesc generation) : cache_(cache), link_(std::move(generation)) {}

    void add(pso::ShaderId closest_hit, std::string_view name) {
        const pso::PsoDesc library{
            .program = {.kind = pso::PipelineKind::ray_tracing,
                        .stages = {{pso::Stage::closest_hit, closest_hit}},
                        .flags = {pso::ProgramFlag::library},
                        .ray_tracing = {.groups = {{.kind = pso::GroupKind::triangles, .closest_hit = 0}},
                                        .payload_size = 32}},
            .layout = link_.layout};
        (void)cache_.declare(library, name);
        link_.program.libraries.push_back(*pso::digest(library));
        newest_ = *cache_.declare(link_);
    }

    pso::Pipeline for_this_frame(const std::function<void(const pso::Traced&)>& rebuild_table) {
        const pso::Traced traced = cache_.get_traced(newest_, last_ready_);
        if (traced.status == pso::Status::ready) {
            last_ready_ = newest_;
        }
        if (traced && traced.generation != table_generation_) {
            rebuild_table(traced); // From traced.handle(group, stand_in).
            table_generation_ = traced.generation;
        }
        return traced.pipeline;
    }

private:
    pso::Cache& cache_;
    pso::PsoDesc link_;
    pso::Handle newest_;
    pso::Handle last_ready_;
    std::uint64_t table_generation_ = 0;
};
