#include "list/golden.hpp"
#include "list/pack_contents.hpp"
#include "support/temp_dir.hpp"

#include <gmock/gmock.h>

namespace pso::test {
namespace {

std::string text_of(const Result<Asset>& asset) {
    return asset ? std::string(as_text(asset->bytes)) : asset.error().message;
}

/// A pack with good checksums around an index that claims `count` items, followed by `items`.
Result<Pack> parse_pack_index(std::uint64_t count, ByteView items = {}) {
    Writer payload;
    payload.fixed(std::uint64_t{16});
    payload.raw(Bytes(16));
    payload.text("vulkan");
    payload.varint(0);
    payload.varint(count);
    payload.raw(items);
    payload.varint(0);
    return Pack::parse(seal(list::pack_format, payload.view()));
}

Bytes pack_item(std::uint8_t kind, std::uint64_t offset, std::uint64_t size) {
    Writer item;
    item.fixed(kind);
    item.raw(Bytes(16 + 1 + 16 + 8));
    item.varint(offset);
    item.varint(size);
    return std::move(item).take();
}

TEST(Pack, TheGoldenFileIsWhatIsWrittenAndRead) {
    const std::string path = PSOCACHE_SOURCE_DIR "/tests/golden/v1.psopack";
    EXPECT_EQ(golden_pack().serialize(), read_file(path));

    Pack pack = must(Pack::load(path));
    EXPECT_EQ(pack.api(), "vulkan");
    ASSERT_EQ(pack.features().size(), 2U);
    EXPECT_EQ(pack.features()[1], "VK_EXT_mesh_shader");
    const Asset shader = must(pack.shader({.shader = {1, 1}}));
    EXPECT_EQ(as_text(shader.bytes), "vertex code");
    EXPECT_EQ(shader.content, ContentHash::of("vertex code"));
    EXPECT_EQ(shader.interface_hash, InterfaceHash{7});
    EXPECT_EQ(must(pack.shader({.shader = {1, 2}})).content, (ContentHash{5, 5})) << "the engine's own hash is kept";
    EXPECT_EQ(text_of(pack.layout({3, 1})), "layout");
    EXPECT_EQ(text_of(pack.pass({4, 1})), "pass");
    EXPECT_EQ(pack.serialize(), read_file(path));
}

TEST(Pack, WithNamesIsOfTheSecondVersionAndItsGoldenFile) {
    Pack pack = golden_pack();
    pack.add(ShaderId::of("rock.frag"), {.bytes = as_bytes("named code")});
    pack.add_name("rock.frag");
    const Bytes golden = read_file(PSOCACHE_SOURCE_DIR "/tests/golden/v2.psopack");
    EXPECT_EQ(pack.serialize(), golden);
    EXPECT_EQ(unseal(list::pack_format, golden).version, 2U);
    EXPECT_THAT(list::contents(must(Pack::parse(golden))),
                testing::Contains(testing::Field(&list::PackItem::name, "rock.frag")).Times(1));
}

TEST(Pack, AMissingIdIsNotFoundAndNamed) {
    Pack pack = golden_pack();
    EXPECT_TRUE(failed_with(pack.shader({.shader = {3, 1}}), Errc::not_found, "shader " + to_string(ShaderId{3, 1})));
    EXPECT_TRUE(failed_with(pack.layout({1, 1}), Errc::not_found, "layout"));
    EXPECT_TRUE(failed_with(pack.pass({3, 1}), Errc::not_found, "pass"));
}

TEST(Pack, SpecialisedBytecodeAnswersOnlyItsOwnUse) {
    Pack pack = must(Pack::parse(golden_pack().serialize()));
    const ShaderStage exact{Stage::fragment, {2, 1}, "lit", {{3, 4, 8}, {1, 0xf00000002}}};
    EXPECT_EQ(text_of(pack.shader(exact)), "specialised") << "neither order nor bits past the size count";

    std::vector<ShaderStage> others(4, exact);
    others[0].stage = Stage::vertex;
    others[1].entry = "main";
    others[2].constants[0].bits = 5;
    others[3].constants.pop_back();
    for (const ShaderStage& other : others) {
        EXPECT_TRUE(failed_with(pack.shader(other), Errc::not_found, "entry point"));
    }

    pack.add(exact.shader, {.bytes = as_bytes("general")});
    EXPECT_EQ(text_of(pack.shader(others[2])), "general");
    EXPECT_EQ(text_of(pack.shader(exact)), "specialised");
}

TEST(Pack, ParsedBytecodeLiesAlignedInTheFileAndOnlyOnce) {
    Bytes file = golden_pack().serialize();
    const ByteView whole = file;
    const Pack pack = must(Pack::parse(std::move(file)));
    const std::vector<list::PackItem> items = list::contents(pack);
    ASSERT_EQ(items.size(), 5U);
    for (const list::PackItem& item : items) {
        EXPECT_GE(item.asset.bytes.data(), whole.data());
        EXPECT_LT(item.asset.bytes.data(), whole.data() + whole.size());
        EXPECT_EQ(reinterpret_cast<std::uintptr_t>(item.asset.bytes.data()) % 8, 0U);
    }
    EXPECT_EQ(items[0].asset.bytes.data(), items[1].asset.bytes.data());
    EXPECT_EQ(items[2].specialised, (ShaderStage{Stage::fragment, {2, 1}, "lit", {{1, 2}, {3, 4, 8}}}));
    EXPECT_EQ(items[4].kind, list::AssetKind::pass);
}

TEST(Pack, AssetsOutliveMovingReplacingAndDestroying) {
    Asset parsed;
    Asset added;
    {
        Pack pack = must(Pack::parse(golden_pack().serialize()));
        pack.add(LayoutId{9, 9}, {.bytes = as_bytes(std::string("first"))});
        parsed = must(pack.layout({3, 1}));
        added = must(pack.layout({9, 9}));
        Pack moved = std::move(pack);
        moved.add(LayoutId{9, 9}, {.bytes = as_bytes("second")});
        EXPECT_EQ(text_of(moved.layout({9, 9})), "second");
    }
    EXPECT_EQ(as_text(parsed.bytes), "layout");
    EXPECT_EQ(as_text(added.bytes), "first");
}

TEST(Pack, EveryTruncationAndFlippedByteIsDamage) {
    const Bytes file = golden_pack().serialize();
    for (std::size_t at = 0; at < file.size(); ++at) {
        Bytes flipped = file;
        flipped[at] ^= std::byte{0x10};
        ASSERT_TRUE(failed_with(Pack::parse(flipped), Errc::damaged)) << at;
        flipped = file;
        flipped.resize(at);
        ASSERT_TRUE(failed_with(Pack::parse(flipped), Errc::damaged)) << at;
    }
}

TEST(Pack, AnIndexThatLiesIsRefused) {
    ASSERT_TRUE(succeeded(parse_pack_index(1, pack_item(0, 8, 8))));
    EXPECT_TRUE(failed_with(parse_pack_index(list::max_pack_items + 1), Errc::too_large, "8000000"));
    EXPECT_TRUE(failed_with(parse_pack_index(list::max_pack_items), Errc::damaged));
    EXPECT_TRUE(failed_with(parse_pack_index(1, pack_item(0, 8, 9)), Errc::damaged));
    EXPECT_TRUE(failed_with(parse_pack_index(1, pack_item(0, ~std::uint64_t{7}, 8)), Errc::damaged));
    EXPECT_TRUE(failed_with(parse_pack_index(1, pack_item(0, 2, 4)), Errc::damaged));
    EXPECT_TRUE(failed_with(parse_pack_index(1, pack_item(3, 0, 4)), Errc::damaged));

    Writer twice;
    twice.raw(pack_item(0, 0, 4));
    twice.raw(pack_item(0, 8, 4));
    EXPECT_TRUE(failed_with(parse_pack_index(2, twice.view()), Errc::damaged));
}

TEST(Pack, LoadingSaysWhichFileAndWhy) {
    const TempDir dir;
    const std::string path = dir / "\xc4\x8d.psopack";
    EXPECT_TRUE(failed_with(Pack::load(path), Errc::not_found));
    must(golden_pack().save(path));
    EXPECT_EQ(must(Pack::load(path)).api(), "vulkan");

    FileFormat later = list::pack_format;
    ++later.version;
    write_file(path, seal(later, {}));
    EXPECT_TRUE(failed_with(Pack::load(path), Errc::newer_format, path));
}

} // namespace
} // namespace pso::test
