// What tools need of a pack beyond its public face.
#pragma once

#include "base/envelope.hpp"

#include <psocache/pack.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace pso::list {

inline constexpr FileFormat pack_format{
    .magic = "PSOPACK\n", .name = "pack", .version = 1, .max_size = std::uint64_t{4} << 30};
inline constexpr std::size_t max_pack_items = 8'000'000;

/// The values are part of the format.
enum class AssetKind : std::uint8_t { shader, layout, pass };

[[nodiscard]] std::string_view to_string(AssetKind kind);

/// A shader, layout or pass id, as the kind beside it says.
using AssetId = Id<struct AssetTag>;

struct PackItem {
    AssetKind kind = AssetKind::shader;
    AssetId id{};
    /// For bytecode that is already specialised: the stage, entry point and constants that it answers.
    std::optional<ShaderStage> specialised{};
    Asset asset{};
};

/// Everything in the pack, by kind and then id. Any thread may call it while nobody changes the pack.
[[nodiscard]] std::vector<PackItem> contents(const Pack& pack);

} // namespace pso::list
