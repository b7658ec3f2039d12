#include "descs.hpp"
#include "key/encoding.hpp"
#include "key/fields.hpp"
#include "key/interface.hpp"
#include "key/value_text.hpp"
#include "key/wire.hpp"
#include "support/random_desc.hpp"
#include "support/samples.hpp"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <cstring>
#include <fstream>
#include <map>
#include <memory>
#include <typeinfo>

namespace pso::test {
namespace {

using key::PartKind;

Result<> decode_hex(PartKind kind, std::string_view hex) {
    PsoDesc desc;
    return key::decode(kind, must(key::parse(key::Of<Bytes>{}, hex)), desc);
}

/// Lines of a name, a space and a value.
std::map<std::string, std::string> golden_key() {
    std::map<std::string, std::string> values;
    std::ifstream file(PSOCACHE_SOURCE_DIR "/tests/golden/v1.key.txt");
    for (std::string name, value; file >> name >> value;) {
        values[name] = value;
    }
    return values;
}

TEST(Encoding, MatchesTheExampleInTheManual) {
    const PsoDesc desc = edited(sample_desc(1), {{"state.raster.cull", "back"}, {"state.raster.line_width", "2"}});
    const key::EncodedParts parts = must(key::encode(desc));
    EXPECT_EQ(key::value_text(parts[3]), "010102090000004000040101020100");
    EXPECT_EQ(key::value_text(parts[4]), "010125027e");
}

TEST(Encoding, MatchesTheGoldenBytesAndDigest) {
    std::map<std::string, std::string> golden = golden_key();
    const key::EncodedParts parts = must(key::encode(full_desc()));
    for (std::size_t index = 0; index < parts.size(); ++index) {
        EXPECT_EQ(key::value_text(parts[index]), golden[fmt::format("part{}", index)]);
    }
    EXPECT_EQ(to_string(must(digest(full_desc()))), golden["digest"]);
    const InterfaceHash interfaces[] = {InterfaceHash{1}, InterfaceHash::unknown, InterfaceHash{2}};
    EXPECT_EQ(fmt::format("{:016x}", static_cast<std::uint64_t>(key::combine(interfaces))), golden["interface"]);
}

/// Pins what no single description can: the default of every field, and the value of every enumerator.
TEST(Encoding, DefaultsAndEnumeratorsKeepTheirGoldenValues) {
    const PsoDesc desc = edited({}, {{"program.stages[0].constants[0].id", "0"},
                                     {"vertex_input.bindings[0].binding", "0"},
                                     {"vertex_input.attributes[0].location", "0"},
                                     {"state.viewports.fixed[0].x", "0"},
                                     {"state.viewports.fixed_scissors[0].x", "0"}});
    std::map<std::string, std::string> now;
    for (const key::FieldText& field : key::dump(desc, key::Show::all)) {
        now[field.path] = field.value;
    }
    const auto add = [&now](const char* name, auto type) {
        now[name] = fmt::format("{},", fmt::join(key::names(type), ","));
    };
    add("PipelineKind", PipelineKind{});
    add("Stage", Stage{});
    add("StageFlag", StageFlag{});
    add("ProgramFlag", ProgramFlag{});
    add("Topology", Topology{});
    add("StepRate", StepRate{});
    add("Dynamic", Dynamic{});
    add("PolygonMode", PolygonMode{});
    add("Cull", Cull{});
    add("FrontFace", FrontFace{});
    add("DepthClip", DepthClip{});
    add("DepthRange", DepthRange{});
    add("LineMode", LineMode{});
    add("ProvokingVertex", ProvokingVertex{});
    add("Conservative", Conservative{});
    add("DomainOrigin", DomainOrigin{});
    add("Compare", Compare{});
    add("StencilOp", StencilOp{});
    add("BlendFactor", BlendFactor{});
    add("BlendOp", BlendOp{});
    add("Channel", Channel{});
    add("LogicOp", LogicOp{});
    add("RateCombiner", RateCombiner{});

    std::size_t compared = 0;
    for (const auto& [name, value] : golden_key()) {
        if (name.starts_with("default:")) {
            EXPECT_EQ(now[name.substr(8)], value) << name;
            ++compared;
        } else if (name.starts_with("enum:")) {
            EXPECT_TRUE(now[name.substr(5)].starts_with(value)) << name;
            ++compared;
        }
    }
    EXPECT_GT(compared, 100U);
}

TEST(Encoding, PaddingAndEarlierContentsOfMemoryDoNotCount) {
    const auto built_over = [](int fill) {
        alignas(PsoDesc) std::byte memory[sizeof(PsoDesc)];
        std::memset(memory, fill, sizeof(memory));
        const std::unique_ptr<PsoDesc, void (*)(PsoDesc*)> desc(new (memory) PsoDesc, std::destroy_at<PsoDesc>);
        desc->program = sample_desc(1).program;
        desc->state.raster.depth_bias.enable = true;
        desc->targets.samples = 4;
        Constant& constant = desc->program.stages[0].constants.emplace_back();
        std::memset(static_cast<void*>(&constant), fill, sizeof(constant));
        constant.id = 1;
        constant.bits = 2;
        constant.size = 4;
        return must(key::encode(*desc));
    };
    EXPECT_EQ(built_over(0x00), built_over(0xff));
}

TEST(Encoding, RoundTripsIntoADescriptionThatHeldAnother) {
    RandomDescs random(3);
    PsoDesc reused;
    for (int round = 0; round < 300; ++round) {
        const PsoDesc desc = random.next();
        const key::EncodedParts parts = must(key::encode(desc));
        for (std::size_t index = 0; index < parts.size(); ++index) {
            ASSERT_TRUE(succeeded(key::decode(static_cast<PartKind>(index), parts[index], reused)));
        }
        ASSERT_EQ(reused, must(key::decode(key::views(parts))));
        ASSERT_EQ(must(key::encode(reused)), parts);
        ASSERT_EQ(key::digest(key::views(parts)), must(digest(desc)));
    }
}

TEST(Encoding, TheLongestValidProgramIsWithinTheStatedLimit) {
    PsoDesc desc{.program = {.kind = PipelineKind::ray_tracing, .extension = Bytes(key::limit<std::byte>)}};
    for (std::uint8_t stage = 0; stage < key::limit<ShaderStage>; ++stage) {
        ShaderStage shader{Stage{stage}, {1, 1}, std::string(key::limit<char>, 'x')};
        for (std::uint32_t id = 0; id < key::limit<Constant>; ++id) {
            shader.constants.push_back({0xf0000000 + id, ~std::uint64_t{0}, 8});
        }
        desc.program.stages.push_back(shader);
    }
    const key::EncodedParts parts = must(key::encode(desc));
    EXPECT_LE(parts[0].size(), key::max_part_size);
    PsoDesc decoded;
    ASSERT_TRUE(succeeded(key::read_part(parts[0], decoded.program)));
    EXPECT_TRUE(decoded == desc);
}

TEST(Encoding, WhatALaterVersionAddedIsUnsupported) {
    EXPECT_TRUE(failed_with(decode_hex(PartKind::targets, "04047f01"), Errc::unsupported, "targets"));
    EXPECT_TRUE(failed_with(decode_hex(PartKind::layout, "0201"), Errc::unsupported));
    EXPECT_TRUE(failed_with(decode_hex(PartKind::state, "0101027f0100"), Errc::unsupported)) << "a nested field";
    EXPECT_TRUE(failed_with(decode_hex(PartKind::state, "01010400"), Errc::unsupported)) << "an enumerator";
    EXPECT_TRUE(failed_with(decode_hex(PartKind::state, "0780808080808080808001"), Errc::unsupported)) << "a flag";
}

TEST(Encoding, OnlyCanonicalBytesDecode) {
    ASSERT_TRUE(succeeded(decode_hex(PartKind::targets, "04040503")));
    for (const char* const hex : {"05030404", "04040404", "0401", "048400", "040400", "048480808010", "0403", "0701",
                                  "0100", "01ffffffff0f", "04"}) {
        EXPECT_TRUE(failed_with(decode_hex(PartKind::targets, hex), Errc::damaged)) << hex;
    }
    for (const char* const hex : {"0100", "01040200", "01090000008000", "01090000c07f00", "04020100"}) {
        EXPECT_TRUE(failed_with(decode_hex(PartKind::state, hex), Errc::damaged)) << hex;
    }
    EXPECT_TRUE(failed_with(decode_hex(PartKind::vertex_input, "0102010200010100"), Errc::damaged, "canonical"));
    EXPECT_TRUE(failed_with(decode_hex(PartKind::program, ""), Errc::damaged, "vertex stage"));
}

TEST(Encoding, PartsThatAreCanonicalOnlyAloneAreNotADescription) {
    key::EncodedParts parts = must(key::encode(sample_desc(1)));
    parts[4].clear();
    EXPECT_TRUE(failed_with(key::decode(key::views(parts)), Errc::damaged, "state"));
    parts[0] = must(key::encode(full_desc()))[0];
    EXPECT_TRUE(failed_with(key::decode(key::views(parts)), Errc::damaged, "vertex_input.topology"));
}

TEST(Encoding, NoTruncatedOrAlteredPartDecodesToTheSameValue) {
    const PsoDesc original = full_desc();
    const key::EncodedParts parts = must(key::encode(original));
    for (std::size_t index = 0; index < parts.size(); ++index) {
        const auto expect_other = [&](ByteView bytes) {
            PsoDesc desc = original;
            EXPECT_TRUE(!key::decode(static_cast<PartKind>(index), bytes, desc) || desc != original);
        };
        for (std::size_t at = 0; at < parts[index].size(); ++at) {
            expect_other(ByteView(parts[index]).first(at));
            for (const std::byte flip : {std::byte{0x01}, std::byte{0x80}, std::byte{0xff}}) {
                Bytes altered = parts[index];
                altered[at] ^= flip;
                expect_other(altered);
            }
        }
    }
}

TEST(Encoding, TheDigestHashesEachPartAfterItsLength) {
    for (const std::size_t size : {0, 1, 1990, 2048, 70'000}) {
        const Bytes part(size, std::byte{7});
        Writer whole;
        for (const ByteView one : {ByteView(), ByteView(part), ByteView(), ByteView(), ByteView()}) {
            whole.sized(one);
        }
        EXPECT_EQ(key::digest({ByteView(), part}), Digest::of(whole.view()));
    }
}

struct AnyMember {
    template <class T>
    operator T() const;
};

template <class Struct, class... Members>
constexpr std::size_t member_count() {
    if constexpr (requires { Struct{Members{}..., AnyMember{}}; }) {
        return member_count<Struct, Members..., AnyMember>();
    } else {
        return sizeof...(Members);
    }
}

template <class T>
void expect_every_member_listed() {
    if constexpr (key::Array<T> || key::Sequence<T>) {
        expect_every_member_listed<typename T::value_type>();
    } else if constexpr (!key::Leaf<T>) {
        const T value{};
        unsigned listed = 0;
        key::each_field(
            [&]<class Field>(unsigned tag, std::string_view name, const Field&) {
                EXPECT_EQ(tag, ++listed) << name;
                expect_every_member_listed<Field>();
            },
            value);
        EXPECT_EQ(listed, member_count<T>()) << typeid(T).name();
    }
}

/// A member that the table missed would not be part of the key.
TEST(Encoding, TheTableOfFieldsListsEveryMember) {
    expect_every_member_listed<PsoDesc>();
}

TEST(Interface, CombinesInOrderAndIsUnknownOnlyIfEveryShaderIs) {
    const auto combined = [](std::initializer_list<InterfaceHash> shaders) { return key::combine(shaders); };
    constexpr InterfaceHash unknown = InterfaceHash::unknown;
    EXPECT_EQ(combined({}), unknown);
    EXPECT_EQ(combined({unknown, unknown}), unknown);
    EXPECT_NE(combined({InterfaceHash{1}, unknown}), unknown);
    EXPECT_NE(combined({InterfaceHash{1}, unknown}), combined({unknown, InterfaceHash{1}}));
    EXPECT_TRUE(key::compatible(unknown, InterfaceHash{1}));
    EXPECT_FALSE(key::compatible(InterfaceHash{2}, InterfaceHash{1}));
}

} // namespace
} // namespace pso::test
