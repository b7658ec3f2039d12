// Vertex locations to semantics and back, and the conventions as a pack keeps them.
#pragma once

#include <psocache/d3d12.hpp>

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace pso::d3d12 {

struct Semantic {
    std::string name{}; ///< In capitals: D3D12 ignores case.
    std::uint32_t index = 0;

    [[nodiscard]] static Semantic of(std::string_view name, std::uint32_t index);
    friend bool operator==(const Semantic&, const Semantic&) = default;
};

[[nodiscard]] Result<> validate(const Conventions& conventions);

// These two need conventions that are valid.
[[nodiscard]] std::optional<Semantic> semantic_at(const Conventions& conventions, std::uint32_t location);
[[nodiscard]] std::optional<std::uint32_t> location_of(const Conventions& conventions, const Semantic& semantic);

/// The way back from `feature_names`. `invalid` for a name that it would not give.
[[nodiscard]] Result<Conventions> conventions_from(std::span<const std::string> names);

} // namespace pso::d3d12
