// What stands where: a centrepiece, and around it a spiral with one object for each exhibit's PSO.
#pragma once

#include "meshes.hpp"
#include "scene/scene.hpp"

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace demo {

/// The first of object.glsl's push constants.
struct ObjectConstants {
    Vec3 position{};
    float scale = 0;
    Vec3 color{};
    float yaw = 0;
    float least_alpha = 0.25F;
    std::uint32_t seed = 0;
    std::uint32_t first_vertex = 0;
    std::uint32_t columns = 0;
    std::uint32_t rows = 0;
};

/// The rest: the bits of a material's specialisation constants, in order of their ids.
using MaterialConstants = std::array<std::uint32_t, 3>;

struct Object {
    std::size_t material = 0; ///< An index into the scene.
    Mesh mesh{};
    ObjectConstants constants{};
};

/// The centrepiece comes first. No object hides all of another, so every PSO shows in the picture.
[[nodiscard]] std::vector<Object> arrange(std::span<const Material> scene, const Meshes& meshes);

} // namespace demo
