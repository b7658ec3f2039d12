#include "tool/vulkan/workspace.hpp"

#include <psocache/report.hpp>
#include <psocache/vulkan.hpp>

#include <regex>

namespace pso::test {
namespace {

using testing::HasSubstr;

constexpr std::string_view typed_recipes = R"(// As someone might type it.
{
  "Features": ["RobustBufferAccess", "vk_khr_MULTIVIEW"],
  "Shaders": {
    "lit.vert": "spv\\plain.vert.spv",
    "lit.frag": {"file": "spv/plain.frag.spv", "interface": "00000000000000aB", "content": "revision 7"}
  },
  "Layouts": {
    "main": {
      "sets": [[], [{"type": "Uniform_Buffer", "stages": ["vertex", "FRAGMENT"]},
                    {"binding": 4, "type": "combinedImageSampler", "stages": "fragment", "flags": "partially-bound",
                     "samplers": {"mag_filter": "linear", "compare": "less", "max_lod": 8}}]],
      "push_constants": {"stages": "vertex", "size": 64}
    }
  },
  "Passes": {
    "forward": {
      "attachments": [{"format": "RGBA8_UNORM", "samples": 4, "load": "clear"}, {"format": "d32_float", "samples": 4},
                      {"format": 37, "final_layout": "shader_read_only"}],
      "subpasses": [{"colors": [0], "resolves": [2], "depth_stencil": 1}],
      "dependencies": [{"src": "External", "dst": 0, "src_stages": "fragment_shader",
                        "dst_stages": "color_attachment_output", "dst_access": ["color_attachment_write"]}]
    }
  }
})";

class PackCommand : public Workspace {
protected:
    PackCommand() {
        std::filesystem::create_directory(dir / "spv");
        write("spv/plain.vert.spv", as_text(std::as_bytes(real_shaders().vertex)));
        write("spv/plain.frag.spv", as_text(std::as_bytes(real_shaders().fragment)));
    }

    ToolRun make_pack(std::string_view recipes) const {
        return run_tool({"pack", write("recipes.json", recipes), "-o", pack, "--json"});
    }

    void save_list(const PsoDesc& desc, const Row& row = {}) const {
        List one;
        (void)must(one.add(desc, row));
        must(one.save(list));
    }

    /// A container with no parts, ending in `tag`.
    static std::string container(char tag) {
        return "DXBC" + std::string(20, '\0') + std::string("\x20\0\0\0\0\0\0", 7) + tag;
    }

    const PsoDesc lit{
        .program = {.stages = {{.shader = ShaderId::of("lit.vert")},
                               {.stage = Stage::fragment, .shader = ShaderId::of("lit.frag")}}},
        .layout = LayoutId::of("main"),
        .vertex_input = {.bindings = {{.stride = 16}}, .attributes = {{.format = Format::rgba32_float}}},
        .targets = {
            .colors = {Format::rgba8_unorm}, .depth = Format::d32_float, .samples = 4, .pass = PassId::of("forward")}};
};

TEST_F(PackCommand, EveryNumberMayBeQuoted) {
    ASSERT_EQ(make_pack(typed_recipes).status, 0);
    const Bytes plain = read_file(pack);
    const std::string quoted =
        std::regex_replace(std::string(typed_recipes), std::regex(R"((: \[?)(\d+))"), R"($1"$2")");
    ASSERT_THAT(quoted, HasSubstr(R"("binding": "4")"));
    EXPECT_TRUE(answered(make_pack(quoted), 0, "{}"));
    EXPECT_EQ(read_file(pack), plain);
}

TEST_F(PackCommand, TypedRecipesAreWhatAnEngineWouldMake) {
    ASSERT_TRUE(answered(make_pack(typed_recipes), 0, R"({"api": "vulkan", "shaders": 2, "layouts": 1, "passes": 1,
                                                          "features": ["VK_KHR_multiview", "robustBufferAccess"]})"));
    Pack made = must(Pack::load(pack));
    const Asset fragment = must(made.shader(lit.program.stages[1]));
    EXPECT_EQ(as_text(fragment.bytes), as_text(std::as_bytes(real_shaders().fragment)));
    EXPECT_EQ(fragment.interface_hash, InterfaceHash{0xab});
    EXPECT_EQ(fragment.content, ContentHash::of("revision 7"));
    EXPECT_EQ(must(vulkan::subpass_targets(lit.targets.pass, must(made.pass(lit.targets.pass)).bytes, 0)), lit.targets);

    const VkSamplerCreateInfo sampler{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                      .magFilter = VK_FILTER_LINEAR,
                                      .compareEnable = VK_TRUE,
                                      .compareOp = VK_COMPARE_OP_LESS,
                                      .maxLod = 8};
    const auto handle = vulkan::handle<VkSampler>(NativeObject{1});
    const VkDescriptorSetLayoutBinding bindings[] = {
        {0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT},
        {4, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_FRAGMENT_BIT, &handle}};
    const VkDescriptorBindingFlags flags[] = {0, VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT};
    const VkDescriptorSetLayoutBindingFlagsCreateInfo next{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, 2, flags};
    const VkDescriptorSetLayoutCreateInfo sets[] = {
        {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO},
        {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, &next, 0, 2, bindings}};
    const VkPushConstantRange range{VK_SHADER_STAGE_VERTEX_BIT, 0, 64};
    const Bytes recipe = must(vulkan::layout_recipe(
        {.sets = sets, .push_constants = {&range, 1}, .sampler = [&](VkSampler) { return &sampler; }}));
    EXPECT_EQ(as_text(must(made.layout(lit.layout)).bytes), as_text(recipe));

    save_list(lit);
    EXPECT_TRUE(
        answered(bake({"--validate"}), 0, R"({"compiled": 1, "validation_messages": 0, "missing_features": []})"));
}

TEST_F(PackCommand, AShaderFileIsNamedAfterItself) {
    ASSERT_EQ(run_tool({"pack", dir / "spv/plain.vert.spv", "-o", pack}).status, 0);
    EXPECT_TRUE(succeeded(must(Pack::load(pack)).shader({.shader = ShaderId::of("plain.vert")})));
    EXPECT_THAT(run_tool({"pack", dir / "spv/plain.vert.spv", "-o", dir / "spv/plain.vert.spv"}).err,
                HasSubstr("would replace"));
    EXPECT_THAT(run_tool({"pack", write("a.glsl", "#version 450"), "-o", pack}).err, HasSubstr("not SPIR-V, DXBC"));
}

TEST_F(PackCommand, HoldsSpecialisedBytecodeAndRootSignaturesForD3d12) {
    write("any.dxil", container('a'));
    write("foggy.dxil", container('f'));
    write("root.bin", container('r'));
    ASSERT_TRUE(answered(make_pack(R"({"layouts": {"main": "root.bin"}, "shaders": {"lit": ["any.dxil",
        {"file": "foggy.dxil", "for": {"Fragment": {"constants": {"3": true}}}}]}})"),
                         0, R"({"api": "d3d12", "shaders": 2})"));
    Pack made = must(Pack::load(pack));
    ShaderStage stage{.stage = Stage::fragment, .shader = ShaderId::of("lit")};
    EXPECT_EQ(as_text(must(made.shader(stage)).bytes), container('a'));
    stage.constants = {{3, 1}};
    EXPECT_EQ(as_text(must(made.shader(stage)).bytes), container('f'));
    EXPECT_EQ(as_text(must(made.layout(LayoutId::of("main"))).bytes), container('r'));
}

TEST_F(PackCommand, AMistakeGetsItsPlaceAndTheChoices) {
    write("x.dxil", container('x'));
    write("cut.spv", as_text(std::as_bytes(real_shaders().vertex)).substr(0, 100));
    const std::vector<std::array<std::string, 3>> cases{
        {"\"Shaders\"", "\"shadres\"", ":4:3: shadres: unknown name; the choices are api, features, shaders"},
        {"RobustBufferAccess", "robustAccess",
         "Features[0]: \"robustAccess\" is not a Vulkan feature or extension, such as robustBufferAccess"},
        {"plain.frag.spv", "absent.spv", ":6:18: Shaders.lit.frag.file: "},
        {"spv/plain.frag.spv", "x.dxil", "this is for d3d12, but the pack is for vulkan"},
        {"spv/plain.frag.spv", "cut.spv", "the SPIR-V is cut short"},
        {"\"lit.vert\"", "\"" + to_string(ShaderId::of("lit.frag")) + "\"", "has the same id as"},
        {"Uniform_Buffer", "ubo", "Layouts.main.sets[1][0].type: expected one of sampler, combined_image_sampler"},
        {"\"binding\": 4", "\"binding\": 0", "has binding 0 already"},
        {"\"size\": 64", "\"size\": 3", "multiples of 4"},
        {"RGBA8_UNORM", "rgba8", "attachments[0].format: "},
        {"\"samples\": 4", "\"samples\": 3", "expected one of 1, 2, 4"},
        {"\"colors\": [0]", "\"colors\": [3]", "the pass has 3 attachments"},
        {"\"colors\": [0]", "\"colors\": [1]", "has a depth or stencil format"},
        {"\"dst\": 0", "\"dst\": 1", "dependencies[0].dst: expected a whole number from 0 to 0"},
    };
    for (const auto& [right, wrong, message] : cases) {
        std::string recipes(typed_recipes);
        const ToolRun run = make_pack(recipes.replace(recipes.find(right), right.size(), wrong));
        EXPECT_EQ(run.status, 2) << wrong;
        EXPECT_THAT(run.err, HasSubstr(message));
    }
    EXPECT_FALSE(std::filesystem::exists(pack));
}

TEST_F(PackCommand, VerifyChecksAListAgainstIt) {
    ASSERT_EQ(make_pack(typed_recipes).status, 0);
    const auto verify = [&](const PsoDesc& desc, InterfaceHash recorded = {}) {
        save_list(desc, {.usage = {.interface_hash = recorded}, .name = "lit"});
        return run_tool({"verify", list, "--pack", pack});
    };
    EXPECT_EQ(verify(lit).status, 0);
    EXPECT_THAT(verify(lit, InterfaceHash{1}).out, HasSubstr("PSO lit: it was recorded for another shader interface"));
    PsoDesc other = lit;
    other.targets.pass = PassId::of("absent");
    EXPECT_THAT(verify(other).out, HasSubstr(to_string(other.targets.pass)));
    other.layout = LayoutId::of("gone");
    EXPECT_THAT(verify(other).out, HasSubstr(to_string(other.layout)));
    other.program.stages[0].shader = ShaderId::of("renamed");
    const ToolRun run = verify(other);
    EXPECT_EQ(run.status, 1);
    EXPECT_THAT(run.out, HasSubstr(to_string(ShaderId::of("renamed"))));
    EXPECT_TRUE(answered(bake(), 1, R"({"failed": 1})"));
}

TEST_F(PackCommand, VerifyTellsDamageFromFilesThatAreNotOurs) {
    ASSERT_EQ(make_pack(typed_recipes).status, 0);
    save_list(lit);
    ASSERT_EQ(bake().status, 0);
    must(Report().save(dir / "a.psorun"));
    for (const std::string& path : {list, pack, dir / "a.psorun", files_under(cache, ".psoshard").at(0),
                                    files_under(cache, ".psoprofile").at(0)}) {
        EXPECT_TRUE(answered(run_tool({"verify", path, "--json"}), 0, R"({"ok": true})"));
        const Bytes good = read_file(path);
        for (const std::size_t offset : {std::size_t{0}, good.size() - 1}) {
            Bytes bad = good;
            bad[offset] ^= std::byte{1};
            write_file(path, bad);
            EXPECT_TRUE(answered(run_tool({"verify", path, "--json"}), 1, R"({"ok": false})"));
        }
    }
    EXPECT_EQ(run_tool({"verify", dir / "spv"}).status, 1);
    for (const char* const name : {"spv/plain.vert.spv", "recipes.json", "absent.psolist"}) {
        EXPECT_EQ(run_tool({"verify", dir / name}).status, 2) << name;
    }
}

} // namespace
} // namespace pso::test
