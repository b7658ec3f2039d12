#include "support/results.hpp"
#include "support/temp_dir.hpp"
#include "tool/list/settings.hpp"
#include "tool/run_tool.hpp"

#include <psocache/list.hpp>

#include <gmock/gmock.h>

#include <algorithm>

namespace pso::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class MatrixCommand : public testing::Test {
protected:
    ToolRun expand(std::string_view text) {
        write_file(matrix_, as_bytes(text));
        return run_tool({"matrix", matrix_, "-o", output_, "--json"});
    }

    /// `rest` follows a base that is a valid PSO, on line 2.
    static std::string with_base(std::string_view rest) {
        return fmt::format(
            R"({{"base": {{"layout": "l", "vertex": "v", "fragment": "f", "format": "rgba8_unorm"}},{}{}}})", "\n",
            rest);
    }

    List list_from(std::string_view text) {
        const ToolRun run = expand(text);
        EXPECT_EQ(run.status, 0) << run;
        return must(List::load(output_));
    }

    /// The one PSO of a matrix whose only value has these settings.
    PsoDesc desc_with(std::string_view settings) {
        return must(list_from(with_base(fmt::format(R"("axes": {{"only": [{{{}}}]}})", settings))).desc(0));
    }

    const TempDir dir_;
    const std::string matrix_ = dir_ / "m.json";
    const std::string output_ = dir_ / "m.psolist";
};

TEST_F(MatrixCommand, UsageBitsMayBeQuoted) {
    const auto with_usage = [](std::string_view bits) {
        return with_base(fmt::format(R"("axes": {{"only": [{{"usage": "{}"}}]}})", bits));
    };
    EXPECT_EQ(list_from(with_usage("6")).row(0).usage.mask, 6U);
    EXPECT_EQ(list_from(with_usage(" 6.0 ")).row(0).usage.mask, 6U);
    EXPECT_EQ(list_from(with_usage("0x8000000000000001")).row(0).usage.mask, 0x8000000000000001U);
    for (const char* const wrong : {"", "six", "-1", "1.5", "1,000", "18446744073709551616"}) {
        EXPECT_THAT(expand(with_usage(wrong)).err, HasSubstr("usage: expected a whole number")) << wrong;
    }
}

TEST_F(MatrixCommand, TheExampleHas2304PsosAndShowsWhatMultipliesThem) {
    const std::string example(as_text(read_file(PSOCACHE_SOURCE_DIR "/docs/examples/matrix.json")));
    const nlohmann::json json = expand(example).json();
    EXPECT_EQ(json["pipelines"], 2304);
    EXPECT_EQ(json["axes"][1],
              (nlohmann::json{{"name", "material"}, {"values", 12}, {"factor", 12}, {"pipelines_without", 192}}));
    EXPECT_EQ(json["folding"][2]["pipelines"], 12 * 6);
    const List list = must(List::load(output_));
    EXPECT_EQ(list.size(), 2304U);
    EXPECT_THAT(list.groups(), ElementsAre("effects", "forest", "town"));

    const ToolRun text = run_tool({"matrix", matrix_, "-o", output_});
    EXPECT_THAT(text.out, testing::AllOf(HasSubstr("2304 PSOs"), HasSubstr("12.00"), HasSubstr("2232")));
}

TEST_F(MatrixCommand, GivesTheDescriptionThatAnEngineWouldWrite) {
    const List list = list_from(R"({
        "base": {"layout": "forward", "vertex": "000000000000000100000000000000aB", "topology": "triangle_strip",
                 "vertex_format": ["rgb32_float", "a2b10g10r10_snorm", "rg16_float"],
                 "format": ["rgba8_srgb", "b10g11r11_float"], "depth_format": "d24_unorm_s8_uint", "depth_test": true,
                 "state": {"raster": {"depth_bias": {"enable": true, "slope": 1.5}}, "dynamic": ["stencil_reference", "line_width"]},
                 "state.blend.targets[1].write_mask": "rg"},
        "axes": {"material": {"Rock": {"fragment": {"shader": "Lit", "entry": "ps", "constants": {"0": 1, "3": 2.0}}}},
                 "quality": [{"name": "high", "usage": 2, "fragment": {"constants": {"0": -2, "1": true}}}],
                 "blend": [["opaque", "additive"]], "msaa": 4, "shading_rate": ["2x1"], "state.raster.cull": ["back"]}})");
    PsoDesc expected{
        .program = {.stages = {{.shader = {1, 0xab}},
                               {Stage::fragment,
                                ShaderId::of("Lit"),
                                "ps",
                                {{0, 0xfffffffe}, {1, 1}, Constant::of_float(3, 2)}}}},
        .layout = LayoutId::of("forward"),
        .vertex_input = {.bindings = {{.stride = 20}},
                         .attributes = {{0, 0, Format::rgb32_float, 0},
                                        {1, 0, Format::a2b10g10r10_snorm, 12},
                                        {2, 0, Format::rg16_float, 16}},
                         .topology = Topology::triangle_strip},
        .state = {.raster = {.cull = Cull::back, .depth_bias = {.enable = true, .slope = 1.5F}},
                  .depth_stencil = {.depth_test = true},
                  .shading_rate = {2, 1},
                  .dynamic = {Dynamic::stencil_reference, Dynamic::line_width}},
        .targets = {
            {Format::rgba8_srgb, Format::b10g11r11_float}, Format::d24_unorm_s8_uint, Format::d24_unorm_s8_uint, 4}};
    const BlendEquation sum{BlendFactor::one, BlendFactor::one};
    expected.state.blend.targets[1] = {true, sum, sum, {Channel::r, Channel::g}};

    ASSERT_EQ(list.size(), 1U);
    EXPECT_EQ(must(list.desc(0)), must(canonical(expected)));
    EXPECT_EQ(list.row(0),
              (Row{{.mask = 2},
                   {},
                   "material=Rock quality=high blend=opaque+additive msaa=4 shading_rate=2x1 state.raster.cull=back"}));
}

TEST_F(MatrixCommand, AnArrayReplacesAListAndNullRemovesAStage) {
    const PsoDesc shadow = desc_with(R"("vertex_format": ["rg32_float", "r32_float"], "fragment": null, "format": [],
        "depth_format": "d16_unorm", "vertex_input": {"attributes": [{"location": 3, "format": "r8_uint"}]})");
    EXPECT_THAT(shadow.vertex_input.attributes, ElementsAre(VertexAttribute{3, 0, Format::r8_uint, 0}));
    EXPECT_EQ(shadow.program.stages.size(), 1U);
    EXPECT_EQ(shadow.targets, Targets{.depth = Format::d16_unorm});

    EXPECT_EQ(desc_with(R"("vertex": null, "fragment": null, "compute": "blur")").program.kind, PipelineKind::compute);
    EXPECT_EQ(desc_with(R"("vertex": null, "mesh": "grass")").program.kind, PipelineKind::mesh);
}

TEST_F(MatrixCommand, ExclusionsGroupsAndDuplicatesAreCounted) {
    const nlohmann::json json = expand(with_base(R"(
        "axes": {"cull": ["none", "back", "BACK"], "state.viewports.fixed[0].x": [-1, 1],
                 "size": [{"state.viewports.fixed[0].width": 8, "state.viewports.fixed[0].height": 8}]},
        "exclude": {"cull": "Back", "state.viewports.fixed[0].x": -1},
        "groups": {"left": {"state.viewports.fixed[0].x": [-1.0]}, "all": {}})"))
                                    .json();
    EXPECT_EQ(json["combinations"], 6) << json;
    EXPECT_EQ(json["excluded"], 2);
    EXPECT_EQ(json["duplicates"], 1);
    const List list = must(List::load(output_));
    ASSERT_EQ(list.size(), 3U);
    EXPECT_THAT(list.row(0).groups, ElementsAre("all", "left"));
    EXPECT_THAT(list.row(1).groups, ElementsAre("all"));
}

TEST_F(MatrixCommand, AFileAsPeopleTypeItGivesTheSamePsos) {
    const std::string clean = with_base(R"("axes": {"blend": ["alpha", "max"], "msaa": [1, 4], "depth_test": [true],
        "depth_format": ["d32_float"], "level": [{"fragment": {"constants": {"0": 2}}}]},
        "exclude": [{"blend": "max", "msaa": 4}])");
    const std::string typed = with_base("// By hand.\r\n"
                                        R"("AXES": {"Blend": ["Alpha", "MAX"], "MSAA": ["1", 4.0], /* on */
        "DepthTest": ["Yes"], "Depth Format": [" D32_FLOAT"], "level": [{"Fragment": {"Constants": {"0": "2"}}}]},)"
                                        "\r\n"
                                        R"("Exclude": [{"BLEND": ["Max"], "Msaa": "4"}])");
    std::string wide = "\xff\xfe";
    for (const char c : typed) {
        wide.append({c, '\0'});
    }

    const List expected = list_from(clean);
    ASSERT_EQ(expected.size(), 3U);
    for (const std::string& text : {typed, "\xef\xbb\xbf" + typed, wide}) {
        const List list = list_from(text);
        ASSERT_EQ(list.size(), expected.size());
        for (std::size_t row = 0; row < list.size(); ++row) {
            EXPECT_EQ(list.digest(row), expected.digest(row));
        }
    }
}

TEST_F(MatrixCommand, AMistakeGetsItsPlaceAndTheChoicesAndWritesNothing) {
    struct Mistake {
        const char* text;
        const char* place;
        const char* help;
    };
    const Mistake mistakes[] = {
        {R"("axes": {"blend": ["alpah"]})", "m.json:2:20: axes.blend[0]", "opaque, alpha, premultiplied"},
        {R"("axes": {"cull": ["bakc"]})", "axes.cull[0]", "none, front, back, both"},
        {R"("axes": {"format": ["rgba8"]})", "axes.format[0]", "rgba8_unorm"},
        {R"("axes": {"msaa": [1, 3]})", "axes.msaa[1]", "1, 2, 4, 8"},
        {R"("axes": {"msaa": []})", "axes.msaa", "at least one value"},
        {R"("axes": {"msaa": [1,]})", "m.json:2:", "']'"},
        {R"("axes": {"msaa": [1], "msaa": [2]})", "m.json:2:23", "already given"},
        {R"("axes": {"msaa": [1], "MSAA": [2]})", "axes.MSAA", "already given"},
        {R"("axes": {"material": ["rock"]})", "axes.material[0]", "fragment"},
        {R"("axes": {"m": [{"fragmnet": "a"}]})", "axes.m[0].fragmnet", "fragment"},
        {R"("axes": {"m": [{"state": {"raster": {"cul": 1}}}]})", "state.raster.cul", "cull, front_face"},
        {R"("axes": {"fragment": ["0123456789abcdef0123456789abcde"]})", "axes.fragment[0]", "an id has 32"},
        {R"("axes": {"m": [{"fragment": {"constants": {"fog": 1}}}]})", "constants.fog", "number of"},
        {R"("axes": {"m": [{"fragment": {"constants": {"0": 4294967296}}}]})", "constants.0", "32-bit"},
        {R"("axes": {"depth_format": ["r32_float"]})", "axes.depth_format[0]", "d32_float"},
        {R"("axes": {"vertex_format": [["d32_float"]]})", "axes.vertex_format[0][0]", "vertex attribute"},
        {R"("axes": {"layout": [5]})", "axes.layout[0]", "expected a string"},
        {R"("axes": {"cull": [null]})", "axes.cull[0]", "null"},
        {R"("axes": {"msaa": [1]}, "exclude": [{"mssa": 1}])", "exclude[0].mssa", "choices are msaa"},
        {R"("axes": {"msaa": [1, 2]}, "groups": {"a": {"msaa": 4}})", "groups.a.msaa", "choices are 1, 2"},
        {R"("axes": {"msaa": [1, 2]}, "exclude": {"msaa": []})", "exclude.msaa", "at least one of 1, 2"},
        {R"("axes": {"msaa": [1]}, "exclude": [{}])", "exclude", "every combination"},
        {R"("axes": {"topology": ["line_list", "patch_list"]})", "topology=patch_list", "vertex_input"},
        {R"("axis": {})", "m.json:2:1", "base, axes, exclude, groups"},
        {R"("groups": {})", "m.json:1:1", "\"axes\" is missing"},
    };
    write_file(output_, as_bytes("the old list"));
    for (const Mistake& mistake : mistakes) {
        const ToolRun run = expand(with_base(mistake.text));
        EXPECT_EQ(run.status, 2) << mistake.text;
        EXPECT_THAT(run.err, testing::AllOf(HasSubstr(mistake.place), HasSubstr(mistake.help)));
        ASSERT_EQ(as_text(read_file(output_)), "the old list") << mistake.text;
    }
}

TEST_F(MatrixCommand, AnOversizedProductIsRefusedWithItsFactors) {
    std::string axes;
    for (int i = 0; i < 30; ++i) {
        axes += fmt::format(R"({}"a{}": [{{}}, {{}}, {{}}, {{}}, {{}}])", i == 0 ? "" : ",", i);
    }
    const ToolRun run = expand(with_base("\"axes\": {" + axes + "}"));
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, testing::AllOf(HasSubstr("5 a0 x 5 a1 x"), HasSubstr("the limit is 1000000")));

    ASSERT_EQ(expand(with_base(R"("axes": {"msaa": [1, 2]})")).status, 0);
    EXPECT_EQ(run_tool({"matrix", matrix_, "-o", output_, "--max-combinations", "1"}).status, 2);
}

TEST_F(MatrixCommand, NeverReplacesTheMatrixItself) {
    const std::string text = with_base(R"("axes": {})");
    ASSERT_EQ(expand(text).status, 0);
    EXPECT_EQ(run_tool({"matrix", matrix_, "-o", dir_ / "./m.json"}).status, 2);
    EXPECT_EQ(as_text(read_file(matrix_)), text);
}

TEST(MatrixSchema, NamesExactlyTheSettingsThatTheToolKnows) {
    const auto schema =
        nlohmann::ordered_json::parse(as_text(read_file(PSOCACHE_SOURCE_DIR "/docs/matrix.schema.json")));
    std::string names;
    for (const auto& setting : schema["definitions"]["settings"]["properties"].items()) {
        if (setting.key() != "name" && setting.key() != "usage") {
            names += (names.empty() ? "" : ", ") + setting.key();
        }
    }
    EXPECT_EQ(names, tool::lists::setting_choices());
}

} // namespace
} // namespace pso::test
