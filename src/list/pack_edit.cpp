// Moving items between packs.
#include "list/pack_contents.hpp"

#include <set>

namespace pso::list {

std::vector<AssetKey> assets_of(const PsoDesc& desc) {
    std::vector<AssetKey> keys;
    keys.reserve(desc.program.stages.size() + 2);
    for (const ShaderStage& stage : desc.program.stages) {
        keys.push_back(AssetKey::of(AssetKind::shader, stage.shader));
    }
    if (desc.layout) {
        keys.push_back(AssetKey::of(AssetKind::layout, desc.layout));
    }
    for (const D3d12Association& association : desc.program.d3d12.associations) {
        if (association.layout) {
            keys.push_back(AssetKey::of(AssetKind::layout, association.layout));
        }
    }
    if (desc.targets.pass) {
        keys.push_back(AssetKey::of(AssetKind::pass, desc.targets.pass));
    }
    return keys;
}

void add(Pack& pack, const PackItem& item) {
    const auto [high, low] = item.id;
    if (item.specialised) {
        pack.add(*item.specialised, item.asset);
    } else if (item.kind == AssetKind::shader) {
        pack.add(ShaderId{high, low}, item.asset);
    } else if (item.kind == AssetKind::layout) {
        pack.add(LayoutId{high, low}, item.asset);
    } else {
        pack.add(PassId{high, low}, item.asset);
    }
    if (AssetId::of(item.name) == item.id) {
        pack.add_name(item.name);
    }
}

std::vector<PackItem> merge(Pack& into, const Pack& other) {
    std::vector<PackItem> replaced;
    for (const PackItem& item : contents(other)) {
        const Result<Asset> before = find(into, {item.kind, item.id}, item.specialised);
        if (before && before->content != item.asset.content) {
            replaced.push_back(item);
        }
        add(into, item);
    }
    if (!other.features().empty()) {
        std::set<std::string> features(into.features().begin(), into.features().end());
        features.insert(other.features().begin(), other.features().end());
        into.set_features({features.begin(), features.end()});
    }
    return replaced;
}

} // namespace pso::list
