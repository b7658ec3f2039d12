#pragma once

#include <cstdint>
#include <type_traits>

namespace pso {

// Interned parts. They mean something only to the Cache that gave them out; zero is the part's default value.
enum class ProgramKey : std::uint32_t {};
enum class LayoutKey : std::uint32_t {};
enum class VertexInputKey : std::uint32_t {};
enum class RenderStateKey : std::uint32_t {};
enum class TargetsKey : std::uint32_t {};

/// A PSO as five small ids: cheap to assemble at draw time from parts interned at load time. Never store one in a file.
struct PsoKey {
    ProgramKey program{};
    LayoutKey layout{};
    VertexInputKey vertex_input{};
    RenderStateKey state{};
    TargetsKey targets{};
    friend bool operator==(const PsoKey&, const PsoKey&) = default;
};
static_assert(std::has_unique_object_representations_v<PsoKey>, "a key has no padding");

} // namespace pso
