#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace pso::dxbc {

/// The name by which an input layout and the stages refer to a value.
struct Semantic {
    std::string name{}; ///< In capitals: D3D12 ignores case.
    std::uint32_t index = 0;

    [[nodiscard]] static Semantic of(std::string_view name, std::uint32_t index);
    /// "TexCoord1" is TEXCOORD and 1. Nothing unless it is an identifier.
    [[nodiscard]] static std::optional<Semantic> parse(std::string_view text);
    [[nodiscard]] std::string text() const { return name + std::to_string(index); }
    friend bool operator==(const Semantic&, const Semantic&) = default;
};

} // namespace pso::dxbc
