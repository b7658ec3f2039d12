#include "meshes.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>

namespace demo {
namespace {

constexpr float pi = std::numbers::pi_v<float>;
constexpr std::uint32_t tile_size = 8;

/// A point of a surface: `u` is an angle around it, and `v` runs from 0 to 1 across it.
using Surface = Vec3 (*)(float u, float v);

Vec3 difference(Vec3 a, Vec3 b) {
    return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}

Vec3 unit_cross(Vec3 a, Vec3 b) {
    const Vec3 c{a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
    const float length = std::hypot(c[0], c[1], c[2]);
    return {c[0] / length, c[1] / length, c[2] / length};
}

Vec3 revolved(float angle, float radius, float height) {
    return {radius * std::sin(angle), height, radius * std::cos(angle)};
}

Vec3 knot(float u, float v) {
    const auto path = [](float t) { return revolved(2 * t, 0.58F + 0.24F * std::cos(5 * t), 0.26F * std::sin(5 * t)); };
    const Vec3 centre = path(u);
    const Vec3 along = difference(path(u + 0.01F), path(u - 0.01F));
    const Vec3 side = unit_cross(along, {0, 1, 0});
    const Vec3 up = unit_cross(side, along);
    const float a = 0.16F * std::cos(2 * pi * v);
    const float b = 0.16F * std::sin(2 * pi * v);
    return {centre[0] + a * side[0] + b * up[0], centre[1] + b * up[1], centre[2] + a * side[2] + b * up[2]};
}

Vec3 ball(float u, float v) {
    return revolved(u, 0.85F * std::sin(pi * v), -0.85F * std::cos(pi * v));
}

Vec3 die(float u, float v) {
    const Vec3 p = ball(u, v);
    const float norm = std::pow(std::pow(p[0], 8.F) + std::pow(p[1], 8.F) + std::pow(p[2], 8.F), 0.125F) / 0.65F;
    return {p[0] / norm, p[1] / norm, p[2] / norm};
}

Vec3 ring(float u, float v) {
    return revolved(u, 0.64F + 0.35F * std::cos(2 * pi * v), 0.35F * std::sin(2 * pi * v));
}

Vec3 vase(float u, float v) {
    return revolved(u, 0.5F + 0.22F * std::sin(6.4F * v - 0.7F), 1.6F * v - 0.8F);
}

Vec3 bowl(float u, float v) {
    return revolved(u, 0.92F * std::sin(1.4F * v) * (1 + 0.07F * v * std::cos(8 * u)),
                    0.15F - 0.8F * std::cos(1.4F * v));
}

Vec3 shell(float u, float v) {
    return revolved(1.6F * u, (0.3F + 0.1F * u) * (0.55F + 0.45F * std::sin(2 * v)), (1.3F - 0.11F * u) * v - 0.65F);
}

void add_vertices(Meshes& meshes, Mesh& mesh, Surface surface) {
    constexpr float step = 0.002F;
    for (std::uint32_t row = 0; row <= mesh.rows; ++row) {
        for (std::uint32_t column = 0; column <= mesh.columns; ++column) {
            const float u = 2 * pi * static_cast<float>(column) / static_cast<float>(mesh.columns);
            const float v = static_cast<float>(row) / static_cast<float>(mesh.rows);
            const float off_pole = std::clamp(v, step, 1 - step);
            const Vec3 position = surface(u, v);
            const Vec3 normal = unit_cross(difference(surface(u + step, off_pole), surface(u - step, off_pole)),
                                           difference(surface(u, off_pole + step), surface(u, off_pole - step)));
            meshes.vertices.push_back({position, normal});
            mesh.lowest = std::min(mesh.lowest, position[1]);
        }
    }
}

void add_indices(Meshes& meshes, const Mesh& mesh) {
    const std::uint32_t pitch = mesh.columns + 1;
    for (std::uint32_t top = 0; top < mesh.rows; top += tile_size) {
        for (std::uint32_t left = 0; left < mesh.columns; left += tile_size) {
            for (std::uint32_t quad = 0; quad < tile_size * tile_size; ++quad) {
                const std::uint32_t corner = (top + quad / tile_size) * pitch + left + quad % tile_size;
                for (const std::uint32_t offset : {0U, 1U, pitch, 1U, pitch + 1, pitch}) {
                    meshes.indices.push_back(static_cast<std::uint16_t>(corner + offset));
                }
            }
        }
    }
}

void add_mesh(Meshes& meshes, Surface surface, std::uint32_t tiles_around, std::uint32_t tiles_across) {
    Mesh mesh{.first_vertex = static_cast<std::uint32_t>(meshes.vertices.size()),
              .first_index = static_cast<std::uint32_t>(meshes.indices.size()),
              .columns = tiles_around * tile_size,
              .rows = tiles_across * tile_size};
    add_vertices(meshes, mesh, surface);
    add_indices(meshes, mesh);
    meshes.shapes.push_back(mesh);
}

template <class Integer>
void write_normalised(Vec3 value, std::byte* out) {
    for (const float component : value) {
        const auto scaled = static_cast<Integer>(std::lround(component * std::numeric_limits<Integer>::max()));
        std::memcpy(out, &scaled, sizeof scaled);
        out += sizeof scaled;
    }
}

void write_attribute(Vec3 value, pso::Format format, std::byte* out) {
    switch (format) {
    case pso::Format::rgba16_snorm: return write_normalised<std::int16_t>(value, out);
    case pso::Format::rgba8_snorm: return write_normalised<std::int8_t>(value, out);
    default: std::memcpy(out, value.data(), sizeof value);
    }
}

} // namespace

std::vector<std::byte> Meshes::stream(const pso::VertexInput& input, const pso::VertexBinding& binding) const {
    std::vector<std::byte> bytes(vertices.size() * binding.stride);
    for (const pso::VertexAttribute& attribute : input.attributes) {
        if (attribute.binding != binding.binding) {
            continue;
        }
        for (std::size_t i = 0; i < vertices.size(); ++i) {
            write_attribute(vertices[i][attribute.location], attribute.format,
                            &bytes[i * binding.stride + attribute.offset]);
        }
    }
    return bytes;
}

Meshes make_meshes(std::size_t objects) {
    const std::uint32_t detail = objects <= 500 ? 2 : 1;
    Meshes meshes;
    add_mesh(meshes, knot, 24, 2);
    for (const Surface surface : {ball, die, ring, vase, bowl, shell}) {
        add_mesh(meshes, surface, 2 * detail, detail);
    }
    return meshes;
}

} // namespace demo
