// Vertex locations to semantics and back, and the conventions as a pack keeps them.
#pragma once

#include "dxbc/semantic.hpp"

#include <psocache/d3d12.hpp>

#include <span>

namespace pso::dxbc {

using d3d12::Conventions;

/// The name in a pack's features that says which D3D12 runtime the game has. It is not a convention.
inline constexpr std::string_view runtime_prefix = "runtime=";

/// `invalid` if one is misspelt or repeated. `field` names the table.
[[nodiscard]] Result<> validate_semantics(std::string_view field, std::span<const std::string> semantics);

/// The table that applies to a description.
[[nodiscard]] inline std::span<const std::string> semantics_of(const VertexInput& input,
                                                               const Conventions& conventions) {
    return input.d3d12.semantics.empty() ? conventions.semantics : input.d3d12.semantics;
}

// In an empty table, location N is TEXCOORD<N>.
[[nodiscard]] std::optional<Semantic> semantic_at(std::span<const std::string> semantics, std::uint32_t location);
[[nodiscard]] std::optional<std::uint32_t> location_of(std::span<const std::string> semantics,
                                                       const Semantic& semantic);

[[nodiscard]] std::vector<std::string> names_of(const Conventions& conventions);
/// The way back from `names_of`. `invalid` for a name that it would not give, other than a runtime's.
[[nodiscard]] Result<Conventions> conventions_from(std::span<const std::string> names);

} // namespace pso::dxbc
