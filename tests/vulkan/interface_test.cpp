// Reading what a SPIR-V entry point uses, and the hash of it.
#include "base/text.hpp"
#include "support/results.hpp"
#include "vulkan/spirv_interface.hpp"
#include "vulkan/support/compile.hpp"

#include <psocache/vulkan.hpp>

#include <gmock/gmock.h>

#include <set>

namespace pso::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using vulkan::spirv::Descriptor;
using vulkan::spirv::Interface;
using vulkan::spirv::Number;
using vulkan::spirv::PushRange;
using vulkan::spirv::read_interface;
using vulkan::spirv::Varying;

Interface interface_of(Stage stage, std::string_view glsl) {
    return must(read_interface(compile_glsl(stage, glsl), {.stage = stage}));
}

std::vector<std::uint32_t> bindings_in(const Interface& found) {
    std::vector<std::uint32_t> bindings(found.descriptors.size());
    std::transform(found.descriptors.begin(), found.descriptors.end(), bindings.begin(),
                   [](const Descriptor& one) { return one.binding; });
    return bindings;
}

/// A compute shader in assembly, whose `%main` has `body`. It has the types `%void`, `%fn`, `%uint` and `%float`.
Bytes assembled(std::string_view head, std::string_view globals, std::string_view body, std::string_view rest = "") {
    return assemble_spirv(fmt::format(R"(
        OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        {}
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32
        {}
        %main = OpFunction %void None %fn
        %start = OpLabel
        {}
        OpReturn
        OpFunctionEnd
        {})",
                                      head, globals, body, rest));
}

Result<Interface> read_compute(ByteView code, const std::string& entry = "main") {
    return read_interface(code, {.stage = Stage::compute, .entry = entry});
}

constexpr std::string_view busy_fragment = R"(
    layout(set = 0, binding = 0) uniform Frame { vec4 tint; };
    layout(set = 0, binding = 1) readonly buffer Lights { vec4 light[]; } lights[2];
    layout(set = 2, binding = 5) uniform sampler2D maps[3];
    layout(set = 3, binding = 0) uniform sampler2D only_in_dead_code;
    layout(push_constant) uniform Draw { float scale; vec2 shift; };
    layout(location = 0) in vec2 uv;
    layout(location = 1) flat in int layer;
    layout(location = 2) in vec3 unread;
    layout(location = 0) out vec4 color;
    vec4 never_called() { return texture(only_in_dead_code, uv); }
    vec4 fetch(sampler2D map) { return texture(map, interpolateAtCentroid(uv) + shift); }
    vec4 shade() { return fetch(maps[1]) * lights[0].light[layer]; }
    void main() { color = shade() * tint; })";

TEST(SpirvInterface, FollowsCallsInEveryVersionAndWithDebugInformation) {
    const Arguments builds[] = {{"--target-env", "vulkan1.0", "--keep-uncalled"},
                                {"--target-env", "vulkan1.3", "--keep-uncalled"},
                                {"--target-env", "vulkan1.1", "-gVS"},
                                {"--target-env", "vulkan1.2", "-Os", "-g0"}};
    // An optimiser may take an unread member out of the push constants, and so change the interface.
    std::string all_read(busy_fragment);
    all_read.insert(all_read.find("shade() * tint"), "scale * ");
    std::set<InterfaceHash> hashes;
    for (const Arguments& options : builds) {
        SCOPED_TRACE(options[1]);
        const Bytes code = compile_glsl(Stage::fragment, busy_fragment, options);
        const Interface found = must(read_interface(code, {.stage = Stage::fragment}));
        EXPECT_THAT(found.descriptors, ElementsAre(Descriptor{0, 0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1},
                                                   Descriptor{0, 1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 2},
                                                   Descriptor{2, 5, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 3}));
        EXPECT_THAT(found.push_constants, ElementsAre(PushRange{8, 8}));
        EXPECT_THAT(found.inputs, ElementsAre(Varying{0, 0b11}, Varying{1, 0b1, Number::signed_integer}));
        EXPECT_THAT(found.outputs, ElementsAre(Varying{0, 0b1111}));
        hashes.insert(must(vulkan::interface_hash(compile_glsl(Stage::fragment, all_read, options))));
    }
    EXPECT_EQ(hashes.size(), 1U);
}

TEST(SpirvInterface, KeepsEntryPointsApart) {
    const Bytes code = assembled(R"(OpEntryPoint GLCompute %other "next"
                                    OpDecorate %a DescriptorSet 0 OpDecorate %a Binding 1
                                    OpDecorate %b DescriptorSet 0 OpDecorate %b Binding 2)",
                                 R"(%sampler = OpTypeSampler %p = OpTypePointer UniformConstant %sampler
                                    %a = OpVariable %p UniformConstant %b = OpVariable %p UniformConstant)",
                                 "%x = OpLoad %sampler %a",
                                 R"(%other = OpFunction %void None %fn %l = OpLabel
                                    %y = OpLoad %sampler %b OpReturn OpFunctionEnd)");
    EXPECT_THAT(bindings_in(must(read_compute(code))), ElementsAre(1));
    EXPECT_THAT(bindings_in(must(read_compute(code, "next"))), ElementsAre(2));
    EXPECT_TRUE(failed_with(read_compute(code, "third"), Errc::not_found, "no compute entry point \"third\""));
    EXPECT_TRUE(failed_with(read_interface(code, {.stage = Stage::vertex}), Errc::not_found));
}

TEST(SpirvInterface, FindsAnAccelerationStructure) {
    const Bytes code = compile_glsl(Stage::compute, R"(#extension GL_EXT_ray_query : require
        layout(binding = 4) uniform accelerationStructureEXT scene;
        void main() { rayQueryEXT q; rayQueryInitializeEXT(q, scene, 0, 1, vec3(0), 0, vec3(1), 1); })",
                                    {"--target-env", "vulkan1.2"});
    EXPECT_THAT(must(read_compute(code)).descriptors,
                ElementsAre(Descriptor{0, 4, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR, 1}));
}

TEST(SpirvInterface, MeasuresPushConstantsWithoutTheirPadding) {
    const Interface found = interface_of(Stage::vertex, R"(#extension GL_EXT_buffer_reference : require
        layout(constant_id = 0) const int n = 4;
        layout(buffer_reference) buffer Far { float x; };
        struct Pair { vec3 a; vec3 b; };
        layout(push_constant) uniform P {
            mat2x3 columns; layout(row_major) mat2x3 rows; Far far; vec3 list[2]; Pair pair; float sized[n];
        };
        void main() { gl_Position = vec4(columns[0] + rows[0] + list[0] + pair.a, far.x + sized[0]); })");
    EXPECT_THAT(found.push_constants, ElementsAre(PushRange{0, 28}, PushRange{32, 24}, PushRange{56, 8},
                                                  PushRange{64, 28}, PushRange{96, 28}, PushRange{128, 4}));
}

TEST(SpirvInterface, LoadingAllPushConstantsNamesNoMember) {
    const Interface found = must(read_compute(
        assembled("OpDecorate %block Block OpMemberDecorate %block 0 Offset 0",
                  "%block = OpTypeStruct %uint %p = OpTypePointer PushConstant %block %v = OpVariable %p PushConstant",
                  "%x = OpLoad %block %v")));
    EXPECT_TRUE(found.has_push_constants);
    EXPECT_THAT(found.push_constants, IsEmpty());
}

TEST(SpirvInterface, PlacesEveryKindOfVarying) {
    const Interface found = interface_of(Stage::vertex, R"(
        struct Pair { uint a; vec2 b[2]; };
        layout(location = 0) out mat2x3 matrix;
        layout(location = 2, component = 3) out float list[2];
        layout(location = 4) out dvec3 wide;
        layout(location = 6) out Pair pair;
        out Block { layout(location = 12, component = 1) ivec2 late; layout(location = 10) float early; };
        void main() { gl_Position = vec4(gl_VertexIndex); })");
    EXPECT_THAT(found.outputs, testing::ElementsAreArray<Varying>({{0, 0b111},
                                                                   {1, 0b111},
                                                                   {2, 0b1000},
                                                                   {3, 0b1000},
                                                                   {4, 0b1111, Number::floating, 64},
                                                                   {5, 0b11, Number::floating, 64},
                                                                   {6, 0b1, Number::unsigned_integer},
                                                                   {7, 0b11},
                                                                   {8, 0b11},
                                                                   {10, 0b1},
                                                                   {12, 0b110, Number::signed_integer}}));
    EXPECT_TRUE(found.outputs_complete);
    EXPECT_THAT(found.inputs, IsEmpty());
}

TEST(SpirvInterface, TheVerticesOfAnArrayShareTheirLocations) {
    const Interface control = interface_of(Stage::tess_control, R"(layout(vertices = 4) out;
        layout(location = 0) in Block { vec4 unread; vec4 read; } i[];
        layout(location = 0) out float each[];
        layout(location = 1) patch out Patch { float p; } patches[2];
        void main() { patches[1].p = i[0].read.x + gl_in[0].gl_Position.x; })");
    EXPECT_THAT(control.inputs, ElementsAre(Varying{1, 0b1111}));
    EXPECT_THAT(control.outputs, ElementsAre(Varying{0, 1}, Varying{1, 1}, Varying{2, 1}));
    const Interface fragment = interface_of(Stage::fragment, R"(#extension GL_EXT_fragment_shader_barycentric : require
        layout(location = 0) pervertexEXT in float corner[];
        void main() { gl_FragDepth = corner[2]; })");
    EXPECT_THAT(fragment.inputs, ElementsAre(Varying{0, 1}));
}

/// Fragment shaders with a few specialisation constants, in which `use(n)` samples the texture at binding n.
class Specialised : public testing::Test {
protected:
    void compile(std::string_view body, std::string_view functions = "") {
        std::string text = R"(
            layout(constant_id = 0) const bool flag = false;
            layout(constant_id = 1) const int number = -3;
            layout(constant_id = 2) const uint bits = 6;
            layout(constant_id = 3) const float amount = 0.5;
            layout(location = 0) out vec4 color;
            #define use(n) color += texture(t##n, vec2(0))
            )";
        for (int binding = 0; binding < 40; ++binding) {
            text += fmt::format("layout(binding = {0}) uniform sampler2D t{0};", binding);
        }
        code_ = compile_glsl(Stage::fragment, fmt::format("{}{} void main() {{ {} }}", text, functions, body));
    }

    [[nodiscard]] std::vector<std::uint32_t> used(std::vector<Constant> constants = {}) const {
        return bindings_in(must(read_interface(code_, {.stage = Stage::fragment, .constants = std::move(constants)})));
    }

    const std::vector<Constant> flag_on_{{.id = 0, .bits = 1}};
    Bytes code_;
};

TEST_F(Specialised, BranchesOnRunTimeValuesHideNothing) {
    compile(R"(if (gl_FrontFacing) { use(0); } else { use(1); }
               if (color.a < 0.5) { return; }
               for (int i = 0; i < color.r; ++i) { if (i == 7) { break; } use(2); }
               switch (int(color.g)) { case 1: use(3); break; default: use(4); }
               use(5);)");
    EXPECT_THAT(used(), ElementsAre(0, 1, 2, 3, 4, 5));
}

TEST_F(Specialised, AKnownConditionChoosesItsBranch) {
    compile(R"(if (flag) { helper(); } else { use(1); }
               if (false) { use(2); }
               if (!flag) { return; }
               use(3);)",
            "void helper() { if (gl_FrontFacing) { use(0); } }");
    EXPECT_THAT(used(), ElementsAre(1));
    EXPECT_THAT(used(flag_on_), ElementsAre(0, 3));
    EXPECT_THAT(used({{.id = 0, .bits = 0x100}}), ElementsAre(0, 3));
    EXPECT_THAT(used({{.id = 0, .bits = 1, .size = 1}}), IsEmpty());
}

TEST_F(Specialised, AKnownSelectorChoosesItsCase) {
    compile(
        "switch (number) { case 1: use(0); case 2: use(1); break; case -3: use(2); break; default: use(3); } use(4);");
    EXPECT_THAT(used(), ElementsAre(2, 4));
    EXPECT_THAT(used({{.id = 1, .bits = 1}}), ElementsAre(0, 1, 4));
    EXPECT_THAT(used({{.id = 1, .bits = 9}}), ElementsAre(3, 4));
}

TEST_F(Specialised, WorksOutEachSimpleOperation) {
    // Each is true with the default values, where its neighbours among the operations would not be.
    const std::string_view conditions[] = {"number + 5 == 2",
                                           "number - 5 == -8",
                                           "number * 5 == -15",
                                           "(bits | 3) == 7",
                                           "(bits & 3) == 2",
                                           "(bits ^ 3) == 5",
                                           "~number == 2",
                                           "bits << 2 == 24",
                                           "~bits >> 31 == 1",
                                           "number >> 1 == -2",
                                           "number != 3",
                                           "number < 1 && !(number < -3)",
                                           "number <= -3 && number <= 1",
                                           "1 > number && !(number > -3)",
                                           "number >= -3 && 1 >= number",
                                           "bits < ~0u && !(bits < 6)",
                                           "bits <= 6 && bits <= ~0u",
                                           "~0u > bits && !(bits > 6)",
                                           "bits >= 6 && ~0u >= bits",
                                           "flag || bits == 6",
                                           "!(flag && bits == 6)",
                                           "flag == (bits == 0)",
                                           "flag != (bits == 6)",
                                           "(flag ? 1 : number) == -3",
                                           "amount == 0.5",
                                           "amount != 1",
                                           "(amount < 1) != (amount < 0.5)",
                                           "(amount <= 0.5) == (amount <= 1)",
                                           "(amount > 0) != (amount > 0.5)",
                                           "(amount >= 0.5) == (amount >= 0)"};
    for (const bool negated : {false, true}) {
        std::string body;
        std::vector<std::uint32_t> all;
        for (const std::string_view condition : conditions) {
            body += fmt::format("if ({}) {} {{ use({}); }}", condition, negated ? "{} else" : "", all.size());
            all.push_back(static_cast<std::uint32_t>(all.size()));
        }
        compile(body);
        EXPECT_EQ(used(), negated ? std::vector<std::uint32_t>() : all);
    }
}

TEST(SpirvInterface, ALoopCounterDoesNotKeepItsFirstValue) {
    const Bytes code = assembled("OpDecorate %a DescriptorSet 0 OpDecorate %a Binding 1",
                                 R"(%bool = OpTypeBool %no = OpConstantFalse %bool %yes = OpConstantTrue %bool
                                    %sampler = OpTypeSampler %p = OpTypePointer UniformConstant %sampler
                                    %a = OpVariable %p UniformConstant)",
                                 R"(OpBranch %loop
                                    %loop = OpLabel %done = OpPhi %bool %no %start %yes %again
                                    OpLoopMerge %after %again None OpBranchConditional %done %after %again
                                    %again = OpLabel OpBranch %loop
                                    %after = OpLabel %x = OpLoad %sampler %a)");
    EXPECT_THAT(bindings_in(must(read_compute(code))), ElementsAre(1));
}

TEST_F(Specialised, AnUnknownConditionHidesBothBranchesAndNothingAfterThem) {
    compile(R"(if (sqrt(amount) > 0) { use(0); } else { use(1); }
               for (int i = 0; i < number; ++i) { use(2); }
               if (gl_FragCoord.x < amount) { discard; }
               use(3);
               if (number / 2 > 0) { return; }
               use(4);)");
    EXPECT_THAT(used(), ElementsAre(3));
}

TEST_F(Specialised, ALoopRunsIfItsCountIsTwoOrMore) {
    compile(R"(for (int i = 0; i < number; ++i) { use(0); }
               for (int i = 1; number > i; ++i) { use(1); }
               if (number < 2) { use(2); })");
    EXPECT_THAT(used({{.id = 1, .bits = 0}}), ElementsAre(2));
    EXPECT_THAT(used({{.id = 1, .bits = 1}}), ElementsAre(2));
    EXPECT_THAT(used({{.id = 1, .bits = 2}}), ElementsAre(0, 1));
}

TEST_F(Specialised, AnUnknownBreakHidesTheRestOfItsLoop) {
    compile("for (int i = 0; i < 4; ++i) { use(0); if (i >= number) { break; } use(1); } use(2);");
    EXPECT_THAT(used(), ElementsAre(0, 2));
}

TEST_F(Specialised, AConstantIsTracedThroughVariablesAndCalls) {
    compile(R"(bool copy = flag;                         if (copy) { use(0); }
               bvec2 pair; pair.y = flag;                if (pair.y) { use(1); }
               bool set = false; if (flag) { set = true; } if (set) { use(2); }
               bool kept = gl_FrontFacing; if (flag) { kept = false; } if (kept) { use(3); }
               if (returned()) { use(4); }
               if (chosen()) { use(5); }
               bool filled; fill(filled);                if (filled) { use(6); }
               remember();                               if (global) { use(7); }
               if (flag && sin(gl_FragCoord.x) > 0) { use(8); }
               passed(flag);
               use(10);)",
            R"(bool global;
               bool returned() { return flag; }
               bool chosen() { if (flag) { return true; } return false; }
               void fill(out bool result) { result = flag; }
               void remember() { global = flag; }
               void passed(bool wanted) { if (wanted) { use(9); } })");
    EXPECT_THAT(used(), ElementsAre(10));
    EXPECT_THAT(used(flag_on_), ElementsAre(10));
}

TEST(SpirvInterface, RefusesEveryTruncationAndReadsAtAnyAlignment) {
    const Bytes code = compile_glsl(Stage::fragment, "void main() { gl_FragDepth = 1; }");
    for (std::size_t size = 0; size < code.size(); ++size) {
        EXPECT_TRUE(failed_with(vulkan::interface_hash(ByteView(code).first(size)), Errc::damaged)) << size;
    }
    Bytes shifted = code;
    shifted.insert(shifted.begin(), std::byte{0});
    EXPECT_EQ(must(vulkan::interface_hash(ByteView(shifted).subspan(1))), must(vulkan::interface_hash(code)));
}

TEST(SpirvInterface, StopsAtItsLimitsOnIdsSizeAndEntryPoints) {
    const Bytes small = assembled("", "", "");
    const auto with_bound = [&small](std::uint32_t bound) {
        Bytes code = small;
        std::memcpy(&code[12], &bound, 4);
        return read_compute(code);
    };
    EXPECT_TRUE(succeeded(with_bound(vulkan::spirv::max_id_bound)));
    EXPECT_TRUE(failed_with(with_bound(vulkan::spirv::max_id_bound + 1), Errc::too_large, "ids"));
    EXPECT_TRUE(failed_with(with_bound(2), Errc::damaged, "outside its bound"));

    Bytes huge = small;
    huge.resize(vulkan::spirv::max_module_size + 4);
    EXPECT_TRUE(failed_with(read_compute(huge), Errc::too_large, "bytes"));

    std::string entries;
    for (std::size_t i = 0; i < vulkan::spirv::max_entry_points; ++i) {
        entries += fmt::format("OpEntryPoint GLCompute %main \"e{}\"\n", i);
    }
    EXPECT_TRUE(failed_with(read_compute(assembled(entries, "", "")), Errc::too_large, "entry points"));
    EXPECT_TRUE(failed_with(read_compute(assembled("%group = OpDecorationGroup", "", "")), Errc::unsupported));
}

TEST(SpirvInterface, StopsAtDeepCallsAndEndsOnRecursion) {
    const auto calls = [](std::uint32_t depth) {
        std::string functions;
        for (std::uint32_t i = 1; i <= depth; ++i) {
            functions += fmt::format(R"(%f{0} = OpFunction %void None %fn %l{0} = OpLabel
                                        %r{0} = OpFunctionCall %void %f{1} OpReturn OpFunctionEnd )",
                                     i, i < depth ? i + 1 : 1);
        }
        return read_compute(assembled("", "", "%r = OpFunctionCall %void %f1", functions));
    };
    EXPECT_TRUE(succeeded(calls(vulkan::spirv::max_nesting)));
    EXPECT_TRUE(failed_with(calls(vulkan::spirv::max_nesting + 1), Errc::too_large, "nests calls"));
}

TEST(SpirvInterface, StopsAtTypesThatAreEndlessOrVast) {
    std::string doubling = "%t0 = OpTypeStruct %float";
    for (int i = 1; i < 40; ++i) {
        doubling += fmt::format(" %t{0} = OpTypeStruct %t{1} %t{1}", i, i - 1);
    }
    const std::string_view zero = "%zero = OpConstant %uint 0 %most = OpConstant %uint 4294967295";
    const std::pair<std::string_view, std::string> cases[] = {{"Input", "%t = OpTypeArray %float %most"},
                                                              {"Input", "%t = OpTypeStruct %t"},
                                                              {"Uniform", "%t = OpTypeArray %t %most"},
                                                              {"PushConstant", "%t = OpTypeStruct %t"},
                                                              {"PushConstant", doubling + " %t = OpTypeStruct %t39"}};
    for (const auto& [storage, types] : cases) {
        const Bytes code =
            assembled("OpDecorate %v Location 0 OpDecorate %v DescriptorSet 0 OpDecorate %v Binding 0",
                      fmt::format("{0} {1} %p = OpTypePointer {2} %t %v = OpVariable %p {2}", zero, types, storage),
                      "%x = OpAccessChain %p %v %zero");
        EXPECT_TRUE(failed_with(read_compute(code), Errc::too_large, "types")) << types;
    }
}

/// The hash of `busy_fragment` with some of its text replaced.
InterfaceHash hash_after(std::string_view text, std::string_view replacement) {
    std::string glsl(busy_fragment);
    return must(
        vulkan::interface_hash(compile_glsl(Stage::fragment, glsl.replace(glsl.find(text), text.size(), replacement))));
}

TEST(SpirvInterfaceHash, NeverChangesBetweenVersions) {
    EXPECT_EQ(hash_after("", ""), InterfaceHash{0xb603721234b45b02});
    EXPECT_EQ(must(vulkan::interface_hash(assembled("", "", ""))), InterfaceHash{0x1b69d72d3221556d});
    EXPECT_EQ(must(vulkan::interface_hash(compile_glsl(Stage::vertex, R"(
        layout(location = 3) in dvec3 wide;
        layout(location = 1, component = 2) out uvec2 narrow;
        void main() { narrow = uvec2(wide); })"))),
              InterfaceHash{0x33e1340d76b40719});
}

TEST(SpirvInterfaceHash, SurvivesEditsThatKeepTheInterface) {
    const InterfaceHash original = hash_after("", "");
    EXPECT_EQ(hash_after("shade() * tint", "sqrt(tint + shade()) * gl_FragCoord"), original);
    EXPECT_EQ(hash_after("+ shift", "* scale"), original);
    EXPECT_EQ(hash_after("maps[1]", "maps[2]"), original);
    EXPECT_EQ(hash_after("Frame { vec4 tint; }", "Renamed { float added; vec4 tint; }"), original);
    EXPECT_EQ(hash_after("set = 3", "set = 4"), original);
    EXPECT_EQ(hash_after("void main() { color =", "layout(constant_id = 0) const bool on = false;"
                                                  "void main() { if (on) color ="),
              original);
}

TEST(SpirvInterfaceHash, ChangesWithEachPartOfTheInterface) {
    const std::pair<std::string_view, std::string_view> edits[] = {
        {"", ""},
        {"set = 2", "set = 1"},
        {"binding = 5", "binding = 6"},
        {"maps[3]", "maps[4]"},
        {"uniform Frame", "readonly buffer Frame"},
        {"shade() * tint", "shade() * tint + never_called()"},
        {"vec2 shift;", "vec2 shift; float more;"},
        {"location = 1", "location = 7"},
        {"location = 1", "location = 1, component = 1"},
        {"in int layer", "in uint layer"},
        {"* tint", "* tint * unread.x"},
        {"location = 0) out", "location = 1) out"}};
    std::set<InterfaceHash> hashes{InterfaceHash::unknown};
    for (const auto& [text, replacement] : edits) {
        EXPECT_TRUE(hashes.insert(hash_after(text, replacement)).second) << replacement;
    }
}

TEST(SpirvInterfaceHash, CoversEveryEntryPointInAnyOrder) {
    const auto hash = [](std::string_view first, std::string_view second) {
        return must(vulkan::interface_hash(assembled(
            fmt::format(R"(OpEntryPoint GLCompute %main "{}" OpEntryPoint GLCompute %main "{}")", first, second), "",
            "")));
    };
    EXPECT_EQ(hash("a", "b"), hash("b", "a"));
    EXPECT_NE(hash("a", "b"), hash("a", "c"));
}

} // namespace
} // namespace pso::test
