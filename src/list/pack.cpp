#include "base/hash.hpp"
#include "base/replace_file.hpp"
#include "base/text.hpp"
#include "list/pack_contents.hpp"
#include "list/tables.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace pso::list {
namespace {

/// SPIR-V is read as words and DXBC as structs, straight from the file's bytes.
constexpr std::size_t blob_alignment = 8;
static_assert(envelope_size % blob_alignment == 0, "the payload starts aligned");

constexpr std::size_t max_pack_features = 65'536;
/// Kind, id, an empty specialisation, both hashes, offset and size.
constexpr std::size_t min_item_size = 1 + 16 + 1 + 16 + 8 + 1 + 1;

std::size_t padding_after(std::size_t size) {
    return (blob_alignment - size % blob_alignment) % blob_alignment;
}

/// The same bytes for stages that need the same bytecode.
std::string encode_specialisation(const ShaderStage& stage) {
    std::vector<Constant> constants = stage.constants;
    std::sort(constants.begin(), constants.end(), [](const Constant& a, const Constant& b) { return a.id < b.id; });
    Writer out;
    out.fixed(static_cast<std::uint8_t>(stage.stage));
    out.text(stage.entry);
    for (const Constant& constant : constants) {
        out.varint(constant.id);
        out.fixed(constant.size);
        out.varint(constant.size < 8 ? constant.bits & ((std::uint64_t{1} << 8 * constant.size) - 1) : constant.bits);
    }
    return std::string(as_text(out.view()));
}

ShaderStage decode_specialisation(AssetId id, std::string_view encoded) {
    Reader in(as_bytes(encoded));
    ShaderStage stage{.stage = static_cast<Stage>(in.fixed<std::uint8_t>()), .shader = {id.high, id.low}};
    stage.entry = in.text();
    while (!in.rest().empty()) {
        Constant& constant = stage.constants.emplace_back();
        constant.id = static_cast<std::uint32_t>(in.varint());
        constant.size = in.fixed<std::uint8_t>();
        constant.bits = in.varint();
    }
    return stage;
}

} // namespace
} // namespace pso::list

namespace pso::detail {

struct PackData {
    struct Name {
        list::AssetKind kind = list::AssetKind::shader;
        list::AssetId id{};
        std::string specialisation{}; ///< Empty if the asset serves every use of the id.

        template <class Tag>
        static Name of(list::AssetKind kind, Id<Tag> id) {
            return {kind, {id.high, id.low}};
        }
        [[nodiscard]] std::uint64_t hash() const {
            const std::uint64_t rest =
                specialisation.empty() ? static_cast<std::uint64_t>(kind) : hash64(as_bytes(specialisation));
            return mix(mix(id.low, id.high), rest);
        }
        friend auto operator<=>(const Name&, const Name&) = default;
    };

    using Item = std::pair<Name, Asset>;

    static const PackData& of(const Pack& pack) { return *pack.data_; }

    [[nodiscard]] std::optional<std::uint32_t> position(const Name& name) const {
        return index.find(name.hash(), [&](std::uint32_t at) { return assets[at].first == name; });
    }

    void insert(Name name, Asset asset) {
        any_specialised = any_specialised || !name.specialisation.empty();
        if (const std::optional<std::uint32_t> known = position(name)) {
            assets[*known].second = std::move(asset);
        } else {
            index.insert(name.hash(), static_cast<std::uint32_t>(assets.size()));
            assets.emplace_back(std::move(name), std::move(asset));
        }
    }

    void insert_copy(Name name, const Asset& asset) {
        PSOCACHE_ASSERT((asset.native == NativeObject::none || !asset.bytes.empty()) &&
                        "a pack cannot hold a native object");
        const auto copy = std::make_shared<const Bytes>(asset.bytes.begin(), asset.bytes.end());
        insert(std::move(name), {.bytes = *copy,
                                 .content = asset.content ? asset.content : ContentHash::of(*copy),
                                 .interface_hash = asset.interface_hash,
                                 .owner = copy});
    }

    [[nodiscard]] Result<Asset> find(const Name& name) const {
        const std::optional<std::uint32_t> found = position(name);
        if (!found) {
            return make_error(Errc::not_found, "the pack has no {} {}", to_string(name.kind), to_string(name.id));
        }
        return assets[*found].second;
    }

    /// So that equal packs are equal files.
    [[nodiscard]] std::vector<const Item*> sorted() const {
        std::vector<const Item*> items;
        items.reserve(assets.size());
        for (const Item& item : assets) {
            items.push_back(&item);
        }
        std::sort(items.begin(), items.end(), [](const Item* a, const Item* b) { return a->first < b->first; });
        return items;
    }

    [[nodiscard]] Result<> read(ByteView payload, std::uint32_t version, const std::shared_ptr<const void>& file);

    std::string api;
    std::vector<std::string> features;
    /// Each asset owns its bytes, or a share of the file that they lie in.
    std::vector<Item> assets;
    std::map<list::AssetId, std::string> names;
    list::HashIndex index;
    bool any_specialised = false;
};

Result<> PackData::read(ByteView payload, std::uint32_t version, const std::shared_ptr<const void>& file) {
    Reader in(payload);
    const ByteView blobs = in.raw(in.fixed<std::uint64_t>());
    api = in.text();
    const std::size_t feature_count = in.count();
    if (feature_count > list::max_pack_features) {
        return make_error(Errc::too_large, "the pack has {} features; the limit is {}", feature_count,
                          list::max_pack_features);
    }
    for (std::size_t i = 0; i < feature_count; ++i) {
        features.emplace_back(in.text());
    }

    const std::uint64_t count = in.varint();
    if (count > list::max_pack_items) {
        return make_error(Errc::too_large, "the pack has {} items; the limit is {}", count, list::max_pack_items);
    }
    if (count > in.rest().size() / list::min_item_size) {
        in.fail();
    } else {
        assets.reserve(static_cast<std::size_t>(count));
        index.reserve(static_cast<std::size_t>(count));
    }
    for (std::uint64_t i = 0; i < count && in.ok(); ++i) {
        Name name{static_cast<list::AssetKind>(in.fixed<std::uint8_t>()), in.id<list::AssetId>(),
                  std::string(in.text())};
        Asset asset{.content = in.id<ContentHash>(),
                    .interface_hash = static_cast<InterfaceHash>(in.fixed<std::uint64_t>()),
                    .owner = file};
        const std::uint64_t offset = in.varint();
        Reader blob(blobs);
        (void)blob.raw(offset);
        asset.bytes = blob.raw(in.varint());
        if (!blob.ok() || offset % list::blob_alignment != 0 || name.kind > list::AssetKind::pass) {
            in.fail();
        }
        insert(std::move(name), std::move(asset));
    }
    const std::size_t name_count = version >= 2 ? in.count() : 0;
    if (name_count > list::max_pack_items) {
        return make_error(Errc::too_large, "the pack has {} names; the limit is {}", name_count, list::max_pack_items);
    }
    for (std::size_t i = 0; i < name_count; ++i) {
        const std::string_view name = in.text();
        names.emplace(list::AssetId::of(name), name);
    }
    if (!in.finished() || assets.size() != count) {
        return make_error(Errc::damaged, "the pack's index is malformed");
    }
    return {};
}

} // namespace pso::detail

namespace pso {

Pack::Pack(std::string_view api) : data_(std::make_unique<detail::PackData>()) {
    data_->api = api;
}

Pack::Pack(Pack&& other) noexcept = default;
Pack& Pack::operator=(Pack&& other) noexcept = default;
Pack::~Pack() = default;

Result<Pack> Pack::parse(std::vector<std::byte> bytes) {
    const auto file = std::make_shared<const Bytes>(std::move(bytes));
    const Envelope envelope = unseal(list::pack_format, *file);
    if (envelope.refusal) {
        return envelope.error;
    }
    if (!envelope.extra.empty()) {
        return make_error(Errc::damaged, "the pack's header is malformed");
    }
    Pack pack({});
    if (const Result<> read = pack.data_->read(envelope.payload, envelope.version, file); !read) {
        return read.error();
    }
    return pack;
}

Result<Pack> Pack::load(std::string_view path, Storage& storage) {
    Result<Bytes> bytes = storage.read(path, list::pack_format.max_size);
    if (!bytes) {
        return bytes.error();
    }
    Result<Pack> pack = parse(*std::move(bytes));
    if (!pack) {
        return with_context(path, pack.error());
    }
    return pack;
}

std::vector<std::byte> Pack::serialize() const {
    Writer index;
    index.text(data_->api);
    index.varint(data_->features.size());
    for (const std::string& feature : data_->features) {
        index.text(feature);
    }

    // Variants often compile to the same bytecode, which is stored once.
    std::unordered_map<std::string_view, std::uint64_t> offsets;
    std::vector<ByteView> blobs;
    std::uint64_t blobs_size = 0;
    index.varint(data_->assets.size());
    for (const detail::PackData::Item* item : data_->sorted()) {
        const auto& [name, asset] = *item;
        const auto [offset, is_new] = offsets.try_emplace(as_text(asset.bytes), blobs_size);
        if (is_new) {
            blobs.push_back(asset.bytes);
            blobs_size += asset.bytes.size() + list::padding_after(asset.bytes.size());
        }
        index.fixed(static_cast<std::uint8_t>(name.kind));
        index.id(name.id);
        index.text(name.specialisation);
        index.id(asset.content);
        index.fixed(static_cast<std::uint64_t>(asset.interface_hash));
        index.varint(offset->second);
        index.varint(asset.bytes.size());
    }

    // Without names it is a file of the first version, which every release reads.
    FileFormat format = list::pack_format;
    if (data_->names.empty()) {
        format.version = 1;
    } else {
        index.varint(data_->names.size());
        for (const auto& [id, name] : data_->names) {
            index.text(name);
        }
    }

    Writer payload;
    payload.fixed(blobs_size);
    for (const ByteView blob : blobs) {
        payload.raw(blob);
        for (std::size_t i = list::padding_after(blob.size()); i > 0; --i) {
            payload.fixed(std::uint8_t{0});
        }
    }
    payload.raw(index.view());
    return seal(format, payload.view());
}

Result<> Pack::save(std::string_view path, Storage& storage) const {
    const Bytes file = serialize();
    if (file.size() > list::pack_format.max_size ||
        std::max(data_->assets.size(), data_->names.size()) > list::max_pack_items ||
        data_->features.size() > list::max_pack_features) {
        return make_error(Errc::too_large,
                          "{}: the pack has {} bytes, {} items and {} features; the limits are {}, {} and {}", path,
                          file.size(), data_->assets.size(), data_->features.size(), list::pack_format.max_size,
                          list::max_pack_items, list::max_pack_features);
    }
    return replace_file(storage, path, file);
}

void Pack::add(ShaderId id, const Asset& asset) {
    data_->insert_copy(detail::PackData::Name::of(list::AssetKind::shader, id), asset);
}

void Pack::add(const ShaderStage& stage, const Asset& asset) {
    auto name = detail::PackData::Name::of(list::AssetKind::shader, stage.shader);
    name.specialisation = list::encode_specialisation(stage);
    data_->insert_copy(std::move(name), asset);
}

void Pack::add(LayoutId id, const Asset& asset) {
    data_->insert_copy(detail::PackData::Name::of(list::AssetKind::layout, id), asset);
}

void Pack::add(PassId id, const Asset& asset) {
    data_->insert_copy(detail::PackData::Name::of(list::AssetKind::pass, id), asset);
}

void Pack::add_name(std::string_view name) {
    data_->names.emplace(list::AssetId::of(name), name);
}

void Pack::set_features(std::vector<std::string> names) {
    data_->features = std::move(names);
}

std::span<const std::string> Pack::features() const {
    return data_->features;
}

std::string_view Pack::api() const {
    return data_->api;
}

Result<Asset> Pack::shader(const ShaderStage& stage) {
    const auto name = detail::PackData::Name::of(list::AssetKind::shader, stage.shader);
    if (!data_->any_specialised) {
        return data_->find(name);
    }
    if (const auto exact = data_->position({name.kind, name.id, list::encode_specialisation(stage)})) {
        return data_->assets[*exact].second;
    }
    Result<Asset> general = data_->find(name);
    if (!general) {
        return make_error(Errc::not_found, "{} for entry point '{}' with these constants", general.error().message,
                          stage.entry);
    }
    return general;
}

Result<Asset> Pack::layout(LayoutId id) {
    return data_->find(detail::PackData::Name::of(list::AssetKind::layout, id));
}

Result<Asset> Pack::pass(PassId id) {
    return data_->find(detail::PackData::Name::of(list::AssetKind::pass, id));
}

} // namespace pso

namespace pso::list {

std::string_view to_string(AssetKind kind) {
    switch (kind) {
    case AssetKind::shader: return "shader";
    case AssetKind::layout: return "layout";
    case AssetKind::pass: return "pass";
    }
    return "asset";
}

std::vector<PackItem> contents(const Pack& pack) {
    std::vector<PackItem> items;
    const detail::PackData& data = detail::PackData::of(pack);
    for (const detail::PackData::Item* item : data.sorted()) {
        const auto& [name, asset] = *item;
        const auto text = data.names.find(name.id);
        items.push_back(
            {.kind = name.kind, .id = name.id, .asset = asset, .name = text != data.names.end() ? text->second : ""});
        if (!name.specialisation.empty()) {
            items.back().specialised = decode_specialisation(name.id, name.specialisation);
        }
    }
    return items;
}

Result<Asset> find(const Pack& pack, AssetKey key, const std::optional<ShaderStage>& specialised) {
    return detail::PackData::of(pack).find({key.kind, key.id, specialised ? encode_specialisation(*specialised) : ""});
}

} // namespace pso::list
