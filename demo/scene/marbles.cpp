#include "scene/marbles.hpp"

#include "scene/assets.hpp"

namespace demo {
namespace {

using pso::Stage;

pso::PsoDesc traced(std::vector<pso::ShaderStage> stages, std::vector<pso::ShaderGroup> groups) {
    // The sizes are those of `Surface` and `point` in the shaders.
    return {.program = {.kind = pso::PipelineKind::ray_tracing,
                        .stages = std::move(stages),
                        .ray_tracing = {.groups = std::move(groups), .payload_size = 32, .attribute_size = 12}},
            .layout = marbles_layout_id()};
}

pso::PsoDesc without_materials() {
    return traced({{.stage = Stage::ray_generation, .shader = shader_id(Shader::marbles_rgen)},
                   {.stage = Stage::miss, .shader = shader_id(Shader::marbles_rmiss)}},
                  {{.general = 0}, {.general = 1}});
}

} // namespace

pso::PsoDesc marble_library(std::uint32_t material) {
    pso::PsoDesc library = traced({{.stage = Stage::intersection, .shader = shader_id(Shader::marble_rint)},
                                   {.stage = Stage::closest_hit, .shader = shader_id(Shader::marble_rchit, material)}},
                                  {{.kind = pso::GroupKind::procedural, .closest_hit = 1, .intersection = 0}});
    library.program.flags = {pso::ProgramFlag::library};
    return library;
}

pso::PsoDesc linked_marbles(std::uint32_t materials) {
    pso::PsoDesc link = without_materials();
    for (std::uint32_t material = 0; material < materials; ++material) {
        link.program.libraries.push_back(*pso::digest(marble_library(material)));
    }
    return link;
}

std::vector<pso::PsoDesc> marble_descs(std::uint32_t materials) {
    std::vector<pso::PsoDesc> descs;
    descs.reserve(materials + 1);
    for (std::uint32_t material = 0; material < materials; ++material) {
        descs.push_back(marble_library(material));
    }
    descs.push_back(linked_marbles(materials));
    return descs;
}

pso::PsoDesc monolithic_marbles(std::uint32_t materials) {
    pso::PsoDesc whole = without_materials();
    pso::Program& program = whole.program;
    program.stages.push_back(marble_library(0).program.stages.front());
    for (std::uint32_t material = 0; material < materials; ++material) {
        program.stages.push_back(marble_library(material).program.stages.back());
        program.ray_tracing.groups.push_back(
            {.kind = pso::GroupKind::procedural, .closest_hit = 3 + material, .intersection = 2});
    }
    return whole;
}

} // namespace demo
