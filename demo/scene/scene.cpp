#include "scene/scene.hpp"

#include "scene/assets.hpp"

#include <array>
#include <string_view>

namespace demo {
namespace {

using pso::BlendFactor;
using pso::Format;
using pso::Stage;

struct BlendMode {
    std::string_view name;
    pso::TargetBlend blend;
};

constexpr BlendMode opaque{"opaque", {}};
constexpr std::array<BlendMode, 4> translucent{{
    {"alpha", {.enable = true, .color = {BlendFactor::src_alpha, BlendFactor::one_minus_src_alpha}}},
    {"additive", {.enable = true, .color = {BlendFactor::src_alpha, BlendFactor::one}}},
    {"premultiplied", {.enable = true, .color = {BlendFactor::one, BlendFactor::one_minus_src_alpha}}},
    {"tinting", {.enable = true, .color = {BlendFactor::src_alpha, BlendFactor::src_color}}},
}};

/// In the order of material.frag's `pattern`.
constexpr std::array<std::string_view, 5> patterns{"glaze", "marble", "embers", "metal", "agate"};

constexpr pso::DepthStencil depth_tested{.depth_test = true, .depth_write = true};

pso::Targets gallery_targets() {
    return {.colors = {light_format}, .depth = gallery_depth_format};
}

pso::ShaderStage fragment_stage(std::uint32_t program, Sharing sharing) {
    return {.stage = Stage::fragment,
            .shader = shader_id(Shader::material_frag, sharing == Sharing::modules ? program / 4 : program),
            .constants = {{.id = 0, .bits = program % patterns.size()},
                          {.id = 1, .bits = 3 - program / 3 % 2},
                          pso::Constant::of_float(2, 1.9F - 0.15F * static_cast<float>(program % 7))}};
}

/// A lit material without its blending, culling and targets.
Material lit_material(Role role, std::uint32_t program, const SceneOptions& options) {
    Material material{.role = role,
                      .desc = {.layout = layout_id(), .state = {.depth_stencil = depth_tested}},
                      .program = program,
                      .vertex_format = static_cast<VertexFormat>(program % vertex_format_count)};
    const std::uint32_t variant = options.sharing == Sharing::nothing ? program : 0;
    pso::PsoDesc& desc = material.desc;
    if (options.mesh && material.vertex_format == VertexFormat::floats) {
        desc.program = {.kind = pso::PipelineKind::mesh,
                        .stages = {{Stage::task, shader_id(Shader::material_task)},
                                   {Stage::mesh, shader_id(Shader::material_mesh, variant)}}};
    } else {
        desc.program.stages = {{Stage::vertex, shader_id(Shader::material_vert, variant)}};
        desc.vertex_input = vertex_input(material.vertex_format);
    }
    desc.program.stages.push_back(fragment_stage(program, options.sharing));
    return material;
}

Material compose() {
    const pso::Program program{.kind = pso::PipelineKind::compute,
                               .stages = {{Stage::compute, shader_id(Shader::compose_comp)}}};
    return {.role = Role::compose, .name = "compose", .desc = {.program = program, .layout = layout_id()}};
}

Material centrepiece(const SceneOptions& options) {
    Material material = lit_material(Role::centrepiece, 0, options);
    material.name = "centrepiece";
    material.desc.state.raster.cull = pso::Cull::back;
    material.desc.targets = {
        .colors = {light_format}, .depth = centrepiece_depth_format, .samples = options.centrepiece_samples};
    return material;
}

Material slate_floor() {
    return {.role = Role::floor,
            .name = "floor",
            .desc = {.program = {.stages = {{Stage::vertex, shader_id(Shader::floor_vert)},
                                            {Stage::fragment, shader_id(Shader::floor_frag)}}},
                     .layout = layout_id(),
                     .vertex_input = {.topology = pso::Topology::triangle_strip},
                     .state = {.depth_stencil = depth_tested},
                     .targets = gallery_targets()}};
}

/// One PSO casts every shadow, from the position stream of the split format.
Material shadows() {
    pso::VertexInput positions = vertex_input(VertexFormat::split);
    positions.bindings.resize(1);
    positions.attributes.resize(1);
    return {.role = Role::shadows,
            .name = "shadows",
            .desc = {.program = {.stages = {{Stage::vertex, shader_id(Shader::shadow_vert)}}},
                     .layout = layout_id(),
                     .vertex_input = positions,
                     .state = {.raster = {.depth_bias = {.enable = true, .slope = 2}}, .depth_stencil = depth_tested},
                     .targets = {.depth = shadow_format}},
            .vertex_format = VertexFormat::split};
}

} // namespace

pso::VertexInput vertex_input(VertexFormat format) {
    switch (format) {
    case VertexFormat::floats:
        return {.bindings = {{.stride = 24}},
                .attributes = {{.location = 0, .format = Format::rgb32_float},
                               {.location = 1, .format = Format::rgb32_float, .offset = 12}}};
    case VertexFormat::packed:
        return {.bindings = {{.stride = 12}},
                .attributes = {{.location = 0, .format = Format::rgba16_snorm},
                               {.location = 1, .format = Format::rgba8_snorm, .offset = 8}}};
    case VertexFormat::split:
        return {.bindings = {{.binding = 0, .stride = 12}, {.binding = 1, .stride = 8}},
                .attributes = {{.location = 0, .binding = 0, .format = Format::rgb32_float},
                               {.location = 1, .binding = 1, .format = Format::rgba16_snorm}}};
    }
    return {};
}

Material exhibit(std::uint32_t index, const SceneOptions& options) {
    const std::uint32_t program = 1 + index / exhibits_per_program; // The centrepiece has program 0.
    const BlendMode& mode = (index & 2) != 0 ? translucent[program % translucent.size()] : opaque;
    const bool two_sided = (index & 1) != 0;

    Material material = lit_material(Role::exhibit, program, options);
    material.name = std::string(patterns[program % patterns.size()]) + " " + std::to_string(program) + ", " +
                    std::string(mode.name) + (two_sided ? ", two-sided" : "");
    material.desc.state.blend.targets[0] = mode.blend;
    material.desc.state.raster.cull = two_sided ? pso::Cull::none : pso::Cull::back;
    material.desc.targets = gallery_targets();
    return material;
}

std::optional<pso::Generic> generic_of(const pso::PsoDesc& desc) {
    const pso::ShaderStage& stage = desc.program.stages.back();
    if (stage.stage != Stage::fragment || stage.constants.empty()) {
        return std::nullopt;
    }
    return pso::Generic{.shader = stage.shader, .constants = {{.id = 3, .bits = 1}}};
}

std::vector<Material> make_scene(const SceneOptions& options) {
    std::vector<Material> scene{compose(), centrepiece(options), slate_floor(), shadows()};
    for (std::uint32_t index = 0; scene.size() < options.pipelines; ++index) {
        scene.push_back(exhibit(index, options));
    }
    scene.resize(options.pipelines);
    return scene;
}

} // namespace demo
