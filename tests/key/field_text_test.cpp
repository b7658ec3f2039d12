#include "descs.hpp"
#include "key/format_traits.hpp"
#include "key/names.hpp"
#include "support/random_desc.hpp"
#include "support/samples.hpp"

#include <gmock/gmock.h>

namespace pso::test {
namespace {

using testing::ElementsAre;

TEST(Differences, NameEachFieldWithBothValues) {
    const PsoDesc known = sample_desc(1);
    EXPECT_THAT(differences(known, known), testing::IsEmpty());
    const PsoDesc wanted = edited(known, {{"state.blend.targets[0].write_mask", "rg"},
                                          {"state.raster.line_width", "1.5"},
                                          {"targets.colors", "rgba16_float r8_unorm"},
                                          {"targets.samples", "4"}});
    EXPECT_THAT(differences(wanted, known),
                ElementsAre(Difference{"state.raster.line_width", "1.5", "1"},
                            Difference{"state.blend.targets[0].write_mask", "r|g", "r|g|b|a"},
                            Difference{"targets.colors[0]", "rgba16_float", "rgba8_unorm"},
                            Difference{"targets.colors[1]", "r8_unorm", "absent"},
                            Difference{"targets.samples", "4", "1"}));
}

TEST(Differences, AnExtraElementIsOneDifference) {
    PsoDesc fewer = sample_desc(1);
    fewer.vertex_input.attributes.push_back({5, 0, Format::r8_unorm});
    PsoDesc more = fewer;
    more.vertex_input.attributes.push_back({2, 0, Format::rg16_float});
    more = must(canonical(more));
    const std::string element = "{location=2, format=rg16_float}";
    EXPECT_THAT(differences(more, fewer), ElementsAre(Difference{"vertex_input.attributes[1]", element, "absent"}));
    EXPECT_THAT(differences(fewer, more), ElementsAre(Difference{"vertex_input.attributes[1]", "absent", element}));
}

TEST(FieldText, ADumpShowsWhatIsNotDefault) {
    using key::FieldText;
    EXPECT_THAT(key::dump(sample_compute(10)),
                ElementsAre(FieldText{"program.kind", "compute"}, FieldText{"program.stages[0].stage", "compute"},
                            FieldText{"program.stages[0].shader", "0000000000000006000000000000000a"},
                            FieldText{"layout", "00000000000000090000000000000001"}));
}

TEST(FieldText, SettingTheFieldsOfADumpGivesTheDescriptionAgain) {
    RandomDescs random(8);
    for (int round = 0; round < 60; ++round) {
        const PsoDesc desc = round < 2 ? full_desc() : random.next();
        PsoDesc rebuilt;
        for (const key::FieldText& field : key::dump(desc, round % 2 == 0 ? key::Show::changed : key::Show::all)) {
            ASSERT_TRUE(succeeded(key::set_field(rebuilt, field.path, field.value)));
        }
        ASSERT_EQ(rebuilt, desc);
    }
}

TEST(FieldText, TakesValuesAsPeopleTypeThem) {
    const PsoDesc desc = edited({}, {{" State.Raster.CULL ", " Back\r\n"},
                                     {"state.raster.discard", "Yes"},
                                     {"state.raster.line_width", "+2.5e0"},
                                     {"state.dynamic", "Cull, front_face | TOPOLOGY"},
                                     {"state.blend.targets[ 1 ].write_mask", "RGB"},
                                     {"state.blend.targets[2].write_mask", "None"},
                                     {"state.depth_stencil.back.reference", "0X7f"},
                                     {"state.viewports.fixed_scissors[0].x", "-2147483648"},
                                     {"state.extension", "0xAb01"},
                                     {"program.stages[0].entry", "MainVS"},
                                     {"program.stages[0].shader", "Lit/Skinned"},
                                     {"layout", "0x000000000000000A000000000000000b"},
                                     {"targets.colors", "RGBA8_Unorm,97"}});
    EXPECT_EQ(desc.state.raster, (Raster{.cull = Cull::back, .discard = true, .line_width = 2.5F}));
    EXPECT_EQ(desc.state.dynamic, (DynamicSet{Dynamic::cull, Dynamic::front_face, Dynamic::topology}));
    EXPECT_EQ(key::name_of(desc.state.blend.targets[1].write_mask), "r|g|b");
    EXPECT_TRUE(desc.state.blend.targets[2].write_mask.empty());
    EXPECT_EQ(desc.state.depth_stencil.back.reference, 127);
    EXPECT_EQ(desc.state.viewports.fixed_scissors.at(0).x, INT32_MIN);
    EXPECT_THAT(desc.state.extension, ElementsAre(std::byte{0xab}, std::byte{1}));
    EXPECT_THAT(desc.program.stages,
                ElementsAre(ShaderStage{.shader = ShaderId::of("Lit/Skinned"), .entry = "MainVS"}));
    EXPECT_EQ(desc.layout, (LayoutId{10, 11}));
    EXPECT_THAT(desc.targets.colors, ElementsAre(Format::rgba8_unorm, Format::rgba16_float));
}

TEST(FieldText, AMistakeIsExplainedAndChangesNothing) {
    const auto refused = [](std::string_view path, std::string_view value, std::string_view mentions) {
        PsoDesc desc = sample_desc(1);
        const Result<> result = key::set_field(desc, path, value);
        ASSERT_TRUE(failed_with(result, Errc::invalid, mentions)) << path;
        EXPECT_TRUE(result.error().message.starts_with(path));
        EXPECT_EQ(desc, sample_desc(1));
    };
    refused("state.raster.cull", "bak", "'bak' is not one of: none, front, back, both");
    refused("state.rastr.cull", "back", "'rastr' is not one of: raster, viewports");
    refused("state.raster", "back", "needs one more field");
    refused("state.raster.cull.mode", "back", "'.mode' follows a plain value");
    refused("state[0].raster", "back", "not a list");
    refused("state.blend.targets[8].enable", "on", "from [0] to [7]");
    refused("state.blend.targets.enable", "on", "from [0] to [7]");
    refused("state.blend.targets[0", "on", "from [0] to [7]");
    refused("state.blend.constants", "1 2 3", "3 values, not 4");
    refused("state.raster.line_width", "1,5", "not a number");
    refused("state.raster.line_width", "nan", "not a number");
    refused("state.depth_stencil.front.reference", "256", "from 0 to 255");
    refused("targets.samples", "-1", "from 0 to 4294967295");
    refused("targets.colors", "r8_unorm rgba8", "rgba8_unorm");
    refused("vertex_input.attributes[5].format", "float3", "rgb32_float");
    refused("state.dynamic", "cull|viewport", "'viewport' is not one of");
    refused("state.extension", "abc", "pairs of hexadecimal digits");
    refused("layout", "000000000000000a00000000000000b", "31 hexadecimal digits");
}

TEST(Formats, TraitsAgreeWithTheNames) {
    std::vector formats{Format::argb4_unorm, Format::abgr4_unorm,         Format::a8_unorm,
                        Format::bgrx8_unorm, Format::a2b10g10r10_xr_bias, Format::bgrx8_srgb};
    for (std::uint32_t value = 0; value <= static_cast<std::uint32_t>(Format::d32_float_s8_uint); ++value) {
        formats.push_back(Format{value});
    }
    for (const Format format : formats) {
        const std::string name = key::name_of(format);
        const bool depth = name.starts_with('d') || name.starts_with("x8_d");
        const bool stencil = name.ends_with("s8_uint");
        EXPECT_EQ(must(key::format_named(name)), format);
        EXPECT_EQ(key::has_depth(format), depth) << name;
        EXPECT_EQ(key::has_stencil(format), stencil) << name;
        EXPECT_EQ(key::is_integer(format), name.ends_with("int") && !stencil) << name;
    }
    EXPECT_EQ(key::name_of(Format{131}), "131");
}

} // namespace
} // namespace pso::test
