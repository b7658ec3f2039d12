// The demo's geometry: a few parametric surfaces.
#pragma once

#include <psocache/desc.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace demo {

using Vec3 = std::array<float, 3>;

/// The last three are open, so they need two-sided materials. All fit the unit sphere.
enum class Shape : std::uint8_t { knot, ball, die, ring, vase, bowl, shell };

/// A grid of quads, indexed in tiles of 8 x 8 so that a mesh shader can draw it in the same order.
struct Mesh {
    std::uint32_t first_vertex = 0;
    std::uint32_t first_index = 0;
    std::uint32_t columns = 0;
    std::uint32_t rows = 0;
    float lowest = 0; ///< The height of its lowest point.

    [[nodiscard]] std::uint32_t index_count() const { return 6 * columns * rows; }
};

struct Meshes {
    std::vector<Mesh> shapes;                  ///< Indexed by `Shape`.
    std::vector<std::array<Vec3, 2>> vertices; ///< Position and normal, indexed by attribute location.
    std::vector<std::uint16_t> indices;        ///< Relative to `Mesh::first_vertex`.

    [[nodiscard]] const Mesh& operator[](Shape shape) const { return shapes[static_cast<std::size_t>(shape)]; }

    /// The contents of the vertex buffer that `input` expects at `binding`.
    [[nodiscard]] std::vector<std::byte> stream(const pso::VertexInput& input, const pso::VertexBinding& binding) const;
};

/// The more objects there are, the smaller and coarser each is.
[[nodiscard]] Meshes make_meshes(std::size_t objects);

} // namespace demo
