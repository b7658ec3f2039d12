#include "gallery.hpp"

#include "scene/assets.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace demo {
namespace {

static_assert(sizeof(ObjectConstants) + sizeof(MaterialConstants) == push_constant_size);

constexpr float full_turn = 2 * std::numbers::pi_v<float>;

Vec3 hue(float turns) {
    const auto channel = [turns](float phase) {
        return std::pow(0.52F + 0.44F * std::cos(full_turn * (turns - phase)), 2.F);
    };
    return {channel(0), channel(0.3F), channel(0.58F)};
}

Object standing(std::size_t material, const Mesh& mesh, float x, float z, float scale, Vec3 color) {
    return {.material = material,
            .mesh = mesh,
            .constants = {.position = {x, -mesh.lowest * scale, z},
                          .scale = scale,
                          .color = color,
                          .yaw = 2.4F * static_cast<float>(material),
                          .seed = static_cast<std::uint32_t>(material),
                          .first_vertex = mesh.first_vertex,
                          .columns = mesh.columns,
                          .rows = mesh.rows}};
}

Shape shape_of(const Material& material, std::size_t index) {
    constexpr std::array closed{Shape::ball, Shape::die, Shape::ring};
    constexpr std::array open{Shape::vase, Shape::bowl, Shape::shell};
    const bool two_sided = material.desc.state.raster.cull == pso::Cull::none;
    return (two_sided ? open : closed)[(index / 2 + index / 12) % closed.size()];
}

} // namespace

std::vector<Object> arrange(std::span<const Material> scene, const Meshes& meshes) {
    // On an Archimedean spiral, objects are `spacing` apart both along it and between its turns.
    constexpr float inner = 0.42F;
    constexpr float outer = 0.97F;
    constexpr float stretch = 1.2F;
    const float area_each = (outer * outer - inner * inner) / std::max(static_cast<float>(scene.size()), 64.F);
    const float spacing = std::sqrt(area_each * full_turn / 2);

    std::vector<Object> objects;
    float exhibits = 0;
    for (std::size_t index = 0; index < scene.size(); ++index) {
        const Material& material = scene[index];
        if (material.role == Role::centrepiece) {
            objects.push_back(standing(index, meshes[Shape::knot], 0, 0.11F, 0.3F, {0.01F, 0.2F, 0.3F}));
            objects.back().constants.least_alpha = 1; // Its layer's alpha says where it covers the gallery.
        } else if (material.role == Role::exhibit) {
            const float radius = std::sqrt(inner * inner + area_each * exhibits++);
            const float turns = (radius - inner) / spacing + 0.5F;
            objects.push_back(standing(index, meshes[shape_of(material, index)],
                                       stretch * radius * std::sin(full_turn * turns),
                                       radius * std::cos(full_turn * turns), 0.43F * spacing, hue(turns + radius / 2)));
        }
    }
    return objects;
}

} // namespace demo
