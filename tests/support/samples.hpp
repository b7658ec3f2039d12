// Numbered descriptions for tests that do not care what is drawn. All are canonical as they stand.
#pragma once

#include <psocache/desc.hpp>

#include <cstdint>

namespace pso::test {

/// The largest cases run only here: sanitized and emulated builds would take minutes over them.
#ifdef NDEBUG
inline constexpr bool full_size = true;
#else
inline constexpr bool full_size = false;
#endif

inline constexpr LayoutId sample_layout{.high = 9, .low = 1};

[[nodiscard]] constexpr ShaderId sample_shader(std::uint32_t program, Stage stage = Stage::fragment) {
    return {.high = 1 + static_cast<std::uint64_t>(stage), .low = program};
}

/// A graphics PSO with colour and depth. Each `program` has its own two shaders; its variants differ only in the
/// offset of a vertex attribute.
[[nodiscard]] inline PsoDesc sample_desc(std::uint32_t program, std::uint32_t variant = 0) {
    return {
        .program = {.stages = {{.stage = Stage::vertex, .shader = sample_shader(program, Stage::vertex)},
                               {.stage = Stage::fragment, .shader = sample_shader(program, Stage::fragment)}}},
        .layout = sample_layout,
        .vertex_input = {.bindings = {{.stride = 2048}},
                         .attributes = {{.format = Format::rgba8_unorm, .offset = 4 * variant}}},
        .state = {.depth_stencil = {.depth_test = true, .depth_write = true}},
        .targets = {.colors = {Format::rgba8_unorm}, .depth = Format::d32_float},
    };
}

[[nodiscard]] inline PsoDesc sample_compute(std::uint32_t program) {
    return {
        .program = {.kind = PipelineKind::compute,
                    .stages = {{.stage = Stage::compute, .shader = sample_shader(program, Stage::compute)}}},
        .layout = sample_layout,
    };
}

/// A ray tracing library with one hit group.
[[nodiscard]] inline PsoDesc sample_library(std::uint32_t program) {
    return {
        .program = {.kind = PipelineKind::ray_tracing,
                    .stages = {{.stage = Stage::closest_hit, .shader = sample_shader(program, Stage::closest_hit)}},
                    .flags = {ProgramFlag::library},
                    .ray_tracing = {.groups = {{.kind = GroupKind::triangles, .closest_hit = 0}}, .payload_size = 16}},
        .layout = sample_layout};
}

/// A ray generation shader that links these sample libraries.
[[nodiscard]] inline PsoDesc sample_link(std::uint32_t program, std::initializer_list<std::uint32_t> libraries) {
    PsoDesc link{.program = {.kind = PipelineKind::ray_tracing,
                             .stages = {{.stage = Stage::ray_generation,
                                         .shader = sample_shader(program, Stage::ray_generation)}},
                             .ray_tracing = {.groups = {{.general = 0}}, .payload_size = 16}},
                 .layout = sample_layout};
    for (const std::uint32_t library : libraries) {
        link.program.libraries.push_back(*digest(sample_library(library)));
    }
    return link;
}

/// The `program` that a sample with at least one stage was made from.
[[nodiscard]] inline std::uint32_t program_of(const PsoDesc& desc) {
    return static_cast<std::uint32_t>(desc.program.stages.at(0).shader.low);
}

} // namespace pso::test
