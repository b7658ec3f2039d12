// What tools need of a pack beyond its public face.
#pragma once

#include "base/envelope.hpp"

#include <psocache/pack.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pso::list {

inline constexpr FileFormat pack_format{
    .magic = "PSOPACK\n", .name = "pack", .version = 2, .max_size = std::uint64_t{4} << 30};
inline constexpr std::size_t max_pack_items = 8'000'000;

/// The values are part of the format.
enum class AssetKind : std::uint8_t { shader, layout, pass };

[[nodiscard]] std::string_view to_string(AssetKind kind);

/// A shader, layout or pass id, as the kind beside it says.
using AssetId = Id<struct AssetTag>;

struct AssetKey {
    AssetKind kind = AssetKind::shader;
    AssetId id{};

    template <class Tag>
    [[nodiscard]] static AssetKey of(AssetKind kind, Id<Tag> id) {
        return {kind, {id.high, id.low}};
    }
    friend auto operator<=>(const AssetKey&, const AssetKey&) = default;
};

/// The shaders, layout and pass that a description names.
[[nodiscard]] std::vector<AssetKey> assets_of(const PsoDesc& desc);

struct PackItem {
    AssetKind kind = AssetKind::shader;
    AssetId id{};
    /// For bytecode that is already specialised: the stage, entry point and constants that it answers.
    std::optional<ShaderStage> specialised{};
    Asset asset{};
    std::string name{}; ///< What the id was made from, if that is known.
};

/// Everything in the pack, by kind and then id. Any thread may call it while nobody changes the pack.
[[nodiscard]] std::vector<PackItem> contents(const Pack& pack);
/// Exactly this item, and not the general one in place of a specialised one.
[[nodiscard]] Result<Asset> find(const Pack& pack, AssetKey key, const std::optional<ShaderStage>& specialised = {});

void add(Pack& pack, const PackItem& item);
/// Adds the items and features of `other`, and answers the items that have taken the place of different ones.
[[nodiscard]] std::vector<PackItem> merge(Pack& into, const Pack& other);

} // namespace pso::list
