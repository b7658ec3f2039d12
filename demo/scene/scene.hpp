// The PSOs of the demo, as plain descriptions. The benchmarks use them too.
#pragma once

#include <psocache/cache.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace demo {

inline constexpr std::uint32_t max_pipelines = 30'000;

/// Which SPIR-V modules programs have in common. Programs always differ, if only in their specialisation constants.
enum class Sharing : std::uint8_t {
    modules,       ///< One vertex module for all, and one fragment module for every four.
    vertex_module, ///< Every program has its own fragment module.
    nothing,       ///< All shaders are distinct.
};

struct SceneOptions {
    std::uint32_t pipelines = 96;
    Sharing sharing = Sharing::modules;
    bool mesh = false; ///< Task and mesh shaders draw whatever has `VertexFormat::floats`.
    std::uint32_t centrepiece_samples = 1;
};

/// A scene has one PSO for each of the first four, in this order and as far as it goes. The rest are exhibits.
enum class Role : std::uint8_t { compose, centrepiece, floor, shadows, exhibit };

/// Ways to store a position and a normal.
enum class VertexFormat : std::uint8_t { floats, packed, split };
inline constexpr std::size_t vertex_format_count = 3;

struct Material {
    Role role = Role::exhibit;
    std::string name{};
    pso::PsoDesc desc{};
    std::uint32_t program = 0;
    VertexFormat vertex_format = VertexFormat::floats;
};

inline constexpr pso::Format shadow_format = pso::Format::d16_unorm;
inline constexpr pso::Format light_format = pso::Format::rgba16_float;
inline constexpr pso::Format gallery_depth_format = pso::Format::d32_float;
inline constexpr pso::Format centrepiece_depth_format = pso::Format::d16_unorm;

[[nodiscard]] pso::VertexInput vertex_input(VertexFormat format);

/// Exhibits are programs x 2 blend modes x 2 cull modes, and a program's four are adjacent.
inline constexpr std::uint32_t exhibits_per_program = 4;
[[nodiscard]] Material exhibit(std::uint32_t index, const SceneOptions& options = {});

/// How the PSO's fragment shader decides at run time; nothing if it has no constants.
[[nodiscard]] std::optional<pso::Generic> generic_of(const pso::PsoDesc& desc);

/// Exactly `options.pipelines` different PSOs. A smaller scene is a prefix of a larger one.
[[nodiscard]] std::vector<Material> make_scene(const SceneOptions& options);

} // namespace demo
