// Backend::fits: each way in which a pipeline's parts can disagree, and each doubt that lets one through.
#include "vulkan/recipe.hpp"
#include "vulkan/support/compile.hpp"
#include "vulkan/support/rig.hpp"

#include <set>

namespace pso::test {
namespace {

class Fit : public testing::Test {
protected:
    using Binding = vulkan::BindingRecipe;
    static constexpr VkShaderStageFlags all_stages = VK_SHADER_STAGE_ALL;

    Fit() {
        vertex("");
        desc_.targets.colors = {Format::rgba8_unorm};
    }

    void shader(Stage stage, const std::string& text) { code_[stage] = compile_glsl(stage, text); }
    void vertex(const std::string& declarations, const std::string& position = "vec4(0)") {
        shader(Stage::vertex, declarations + "void main() { gl_Position = " + position + "; gl_PointSize = 1; }");
    }
    void fragment(const std::string& declarations, const std::string& color) {
        shader(Stage::fragment, declarations + "layout(location = 0) out vec4 c; void main() { c = " + color + "; }");
    }
    void sample_a_texture() { fragment("layout(binding = 1) uniform sampler2D t;", "texture(t, vec2(0))"); }
    /// The layout gets one set, with this as its only binding.
    void bind(const Binding& binding) { layout_.sets = {{.bindings = {binding}}}; }
    void attributes(std::vector<VertexAttribute> given) {
        desc_.vertex_input = {.bindings = {{.stride = 64}}, .attributes = std::move(given)};
    }

    /// Calls `use` with what a Cache would pass.
    template <class Use>
    Result<> with_info(const Use& use) {
        PsoDesc desc = desc_;
        desc.layout = LayoutId::of("layout");
        for (const auto& [stage, code] : code_) {
            desc.program.stages.push_back({.stage = stage, .shader = ShaderId::of(code), .constants = constants_});
        }
        desc = must(canonical(desc));
        std::vector<Input> shaders;
        shaders.reserve(desc.program.stages.size());
        for (const ShaderStage& stage : desc.program.stages) {
            shaders.push_back({code_[stage.stage]});
        }
        const Bytes recipe = must(vulkan::encode(layout_));
        return use(CreateInfo{.desc = desc, .shaders = shaders, .layout = {recipe}});
    }

    Result<> fits() {
        return with_info([this](const CreateInfo& info) { return rig_.backend().fits(info); });
    }
    testing::AssertionResult refused(std::string_view message) { return failed_with(fits(), Errc::invalid, message); }
    testing::AssertionResult let_through() { return succeeded(fits()); }
    /// It fits, and the validation layer agrees.
    testing::AssertionResult valid() {
        return succeeded(with_info([this](const CreateInfo& info) {
            Result<> fitting = rig_.backend().fits(info);
            if (fitting) {
                rig_.backend().destroy(must(rig_.backend().create(info)).pipeline);
            }
            return fitting;
        }));
    }

    Rig rig_{Driver::lavapipe,
             {.everything = true, .without = {"VK_EXT_vertex_attribute_robustness", "VK_KHR_maintenance9"}}};
    PsoDesc desc_;
    vulkan::LayoutRecipe layout_;
    std::map<Stage, Bytes> code_;
    std::vector<Constant> constants_;
};

TEST_F(Fit, RefusesAMissingSetOrBinding) {
    constexpr std::string_view missing = "the fragment shader uses set 0, binding 1, which the layout does not have";
    sample_a_texture();
    EXPECT_TRUE(refused(missing));
    for (const std::uint32_t other : {0, 2}) {
        bind({other, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, all_stages});
        EXPECT_TRUE(refused(missing));
    }
    bind({1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 0, all_stages});
    EXPECT_TRUE(refused(missing));
    bind({1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, all_stages});
    EXPECT_TRUE(valid());
}

TEST_F(Fit, TakesExactlyTheDescriptorTypesThatServeADeclaration) {
    struct Case {
        const char* declaration;
        const char* use;
        std::set<VkDescriptorType> types;
    };
    const Case cases[] = {
        {"uniform sampler2D r;", "texture(r, vec2(0))", {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER}},
        {"uniform texture2D r; layout(set = 1, binding = 0) uniform sampler s;",
         "texture(sampler2D(r, s), vec2(0))",
         {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER}},
        {"uniform sampler r; layout(set = 1, binding = 0) uniform texture2D t;",
         "texture(sampler2D(t, r), vec2(0))",
         {VK_DESCRIPTOR_TYPE_SAMPLER, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER}},
        {"layout(rgba8) readonly uniform image2D r;", "imageLoad(r, ivec2(0))", {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE}},
        {"layout(r32ui) uniform uimage2D r;",
         "vec4(imageAtomicAdd(r, ivec2(0), 1))",
         {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE}},
        {"uniform samplerBuffer r;", "texelFetch(r, 0)", {VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER}},
        {"uniform textureBuffer r;", "texelFetch(r, 0)", {VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER}},
        {"layout(rgba8) readonly uniform imageBuffer r;", "imageLoad(r, 0)", {VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER}},
        {"uniform B { vec4 v; };",
         "v",
         {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC,
          VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK}},
        {"readonly buffer B { vec4 v[]; };",
         "vec4(v.length())",
         {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC}},
        {"layout(input_attachment_index = 0) uniform subpassInput r;",
         "subpassLoad(r)",
         {VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT}},
    };
    std::set<VkDescriptorType> every_type{VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR};
    for (const Case& one : cases) {
        every_type.insert(one.types.begin(), one.types.end());
    }
    for (const Case& one : cases) {
        fragment(std::string("layout(binding = 3) ") + one.declaration, one.use);
        for (const VkDescriptorType type : every_type) {
            bind({3, type, 4, all_stages});
            layout_.sets.push_back({.bindings = {{0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, all_stages}}});
            EXPECT_TRUE(one.types.contains(type) ? let_through() : refused("set 0, binding 3 as "))
                << one.declaration << " against type " << type;
        }
    }
}

TEST_F(Fit, NamesBothDescriptorTypes) {
    sample_a_texture();
    bind({1, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, all_stages});
    EXPECT_TRUE(refused("set 0, binding 1 as combined_image_sampler, and the layout has uniform_buffer"));
}

TEST_F(Fit, RefusesABindingOfAnotherStage) {
    sample_a_texture();
    bind({1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_VERTEX_BIT});
    EXPECT_TRUE(refused("fragment shader uses set 0, binding 1, which the layout does not give to that stage"));
    layout_.sets[0].bindings[0].stages = VK_SHADER_STAGE_FRAGMENT_BIT;
    EXPECT_TRUE(valid());
}

TEST_F(Fit, RefusesAnArrayLongerThanItsBinding) {
    fragment("layout(binding = 0) uniform sampler2D t[4];", "texture(t[3], vec2(0))");
    bind({0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 3, all_stages});
    EXPECT_TRUE(refused("set 0, binding 0 as an array of 4, and the layout has 3"));
    for (const std::uint32_t count : {4, 5}) {
        layout_.sets[0].bindings[0].count = count;
        EXPECT_TRUE(valid());
    }
}

TEST_F(Fit, ChecksAComputeShader) {
    code_.clear();
    desc_ = {.program = {.kind = PipelineKind::compute}};
    shader(Stage::compute, "layout(binding = 0) buffer B { uint n; }; void main() { atomicAdd(n, 1); }");
    EXPECT_TRUE(refused("the compute shader uses set 0, binding 0"));
    bind({0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT});
    EXPECT_TRUE(valid());
}

TEST_F(Fit, RefusesPushConstantsOutsideTheStagesRange) {
    fragment("layout(push_constant) uniform P { mat4 unused; vec4 tint; vec4 spare; };", "tint");
    EXPECT_TRUE(refused("the fragment shader uses push constants, and the layout gives it none"));
    layout_.push_constants = {{VK_SHADER_STAGE_VERTEX_BIT, 0, 96}};
    EXPECT_TRUE(refused("the layout gives it none"));
    layout_.push_constants.push_back({VK_SHADER_STAGE_FRAGMENT_BIT, 64, 12});
    EXPECT_TRUE(refused("uses push constant bytes 64 to 79, and the layout gives it 64 to 75"));
    layout_.push_constants[1] = {VK_SHADER_STAGE_FRAGMENT_BIT, 68, 16};
    EXPECT_TRUE(refused("bytes 64 to 79, and the layout gives it 68 to 83"));
    layout_.push_constants[1] = {VK_SHADER_STAGE_FRAGMENT_BIT, 64, 16};
    EXPECT_TRUE(let_through());
    layout_.push_constants[1] = {VK_SHADER_STAGE_FRAGMENT_BIT, 0, 96};
    EXPECT_TRUE(valid());
}

TEST_F(Fit, RefusesAVertexInputWithoutAnAttribute) {
    vertex("layout(location = 2) in mat2 m;", "vec4(m * vec2(1), 0, 1)");
    attributes({{2, 0, Format::rg32_float}});
    EXPECT_TRUE(refused("the vertex shader reads location 3, which has no attribute"));
    attributes({{2, 0, Format::rg32_float}, {3, 0, Format::r8_unorm}});
    EXPECT_TRUE(valid());
}

TEST_F(Fit, RefusesIntegersForFloatsInAnAttribute) {
    vertex("layout(location = 0) in vec4 a; layout(location = 1) in uvec4 b;", "a + b");
    attributes({{0, 0, Format::rgba8_uint}, {1, 0, Format::rgba8_uint}});
    EXPECT_TRUE(refused("reads floats at location 0, and the format is rgba8_uint"));
    attributes({{0, 0, Format::rgba8_uscaled}, {1, 0, Format::rgba8_uscaled}});
    EXPECT_TRUE(refused("reads integers at location 1, and the format is rgba8_uscaled"));
    attributes({{0, 0, Format::rgba8_uscaled}, {1, 0, Format::rgba8_uint}});
    EXPECT_TRUE(valid());
}

TEST_F(Fit, AWideAttributeFillsTwoLocations) {
    vertex("layout(location = 0) in dvec3 d;", "vec4(d, 1)");
    attributes({{0, 0, Format::rg64_float}});
    EXPECT_TRUE(refused("location 1"));
    attributes({{0, 0, Format::rgb64_float}});
    EXPECT_TRUE(let_through());
}

TEST_F(Fit, RefusesAnInputThatTheStageBeforeDoesNotGive) {
    fragment("layout(location = 1, component = 2) in vec2 uv;", "uv.xyxy");
    vertex("layout(location = 0) out vec4 a; layout(location = 1) out vec2 b; layout(location = 2) out vec4 d;");
    EXPECT_TRUE(refused("the fragment shader reads location 1, component 2, where the vertex shader has no output"));
    vertex("layout(location = 1, component = 2) out ivec2 b;");
    EXPECT_TRUE(refused("the fragment shader reads floats at location 1, where the vertex shader writes integers"));
    vertex("layout(location = 1, component = 2) out vec2 b;");
    EXPECT_TRUE(valid());
}

TEST_F(Fit, ComparesEachStageWithItsNeighbour) {
    const std::map<Stage, std::string> texts{
        {Stage::tess_control, R"(layout(vertices = 3) out;
            layout(location = INPUT) in vec4 i[]; layout(location = 0) out vec4 o[];
            layout(location = 1) patch out vec4 p[2];
            void main() { o[gl_InvocationID] = p[0] = p[1] = i[1]; gl_TessLevelOuter[0] = 1; })"},
        {Stage::tess_evaluation, R"(layout(triangles) in;
            layout(location = INPUT) in vec4 i[]; layout(location = 0) out vec4 o;
            layout(location = 1) patch in vec4 p[2];
            void main() { o = i[2] + p[0] + p[1]; })"},
        {Stage::geometry, R"(layout(triangles) in; layout(triangle_strip, max_vertices = 1) out;
            layout(location = INPUT) in vec4 i[]; layout(location = 0) out vec4 o;
            void main() { o = i[2]; EmitVertex(); })"},
        {Stage::fragment, R"(layout(location = INPUT) in vec4 i; layout(location = 0) out vec4 o;
            void main() { o = i; })"}};
    const auto read_at = [&](Stage stage, int location) {
        shader(stage, "#define INPUT " + std::to_string(location) + "\n" + texts.at(stage));
    };
    vertex("layout(location = 0) out vec4 o;");
    desc_.vertex_input = {.topology = Topology::patch_list, .patch_size = 3};
    for (const auto& [stage, text] : texts) {
        read_at(stage, 0);
    }
    EXPECT_TRUE(valid());
    const std::pair<Stage, const char*> misfits[] = {
        {Stage::fragment, "fragment shader reads location 3, component 0, where the geometry shader"},
        {Stage::geometry, "geometry shader reads location 3, component 0, where the tess_evaluation shader"},
        {Stage::tess_evaluation, "tess_evaluation shader reads location 3, component 0, where the tess_control shader"},
        {Stage::tess_control, "tess_control shader reads location 3, component 0, where the vertex shader"}};
    for (const auto& [stage, message] : misfits) {
        read_at(stage, 3);
        EXPECT_TRUE(refused(message));
    }
}

TEST_F(Fit, ComparesAMeshShaderWithTheFragmentShader) {
    desc_.program.kind = PipelineKind::mesh;
    code_.clear();
    for (const auto& [stage, name] : {std::pair(Stage::task, "plain.task"), std::pair(Stage::mesh, "plain.mesh")}) {
        code_[stage].assign(spirv(name).begin(), spirv(name).end());
    }
    fragment("layout(location = 1) flat in vec4 i;", "i");
    EXPECT_TRUE(let_through());
    fragment("layout(location = 2) in vec4 i;", "i");
    EXPECT_TRUE(refused("location 2, component 0, where the mesh shader has no output"));
}

TEST_F(Fit, FollowsTheBranchThatTheConstantsChoose) {
    shader(Stage::fragment, R"(
        layout(constant_id = 4) const bool textured = false;
        layout(binding = 1) uniform sampler2D t;
        layout(location = 0) out vec4 c;
        void main() { c = vec4(1); if (textured) { c = texture(t, vec2(0)); } })");
    EXPECT_TRUE(let_through());
    constants_ = {{.id = 4, .bits = 1}};
    EXPECT_TRUE(refused("set 0, binding 1"));
}

TEST_F(Fit, ChecksTheEnginesOwnLayoutOnlyIfItsRecipeComesWithIt) {
    sample_a_texture();
    const auto fits_native = [this](bool with_recipe) {
        return with_info([&](CreateInfo info) {
            info.layout = {with_recipe ? info.layout.bytes : ByteView(),
                           must(rig_.backend().prepare(AssetKind::layout, info.layout.bytes))};
            return rig_.backend().fits(info);
        });
    };
    EXPECT_TRUE(succeeded(fits_native(false)));
    EXPECT_TRUE(failed_with(fits_native(true), Errc::invalid, "binding 1"));
}

TEST_F(Fit, ChecksTheRestWhenTheLayoutIsUnknown) {
    fragment("layout(location = 0) in vec4 i;", "i");
    const Result<> result = with_info([this](CreateInfo info) {
        info.layout = {.native = NativeObject{1}};
        return rig_.backend().fits(info);
    });
    EXPECT_TRUE(failed_with(result, Errc::invalid, "location 0"));
}

TEST_F(Fit, LetsThroughWhatIsDeclaredAndNotUsed) {
    vertex("layout(location = 0) in vec4 unused;");
    fragment(R"(layout(binding = 0) uniform sampler2D t; layout(push_constant) uniform P { vec4 p; };
                layout(location = 5) in vec4 i;
                vec4 never_called() { return texture(t, i.xy) + p; })",
             "vec4(1)");
    EXPECT_TRUE(let_through());
}

TEST_F(Fit, LetsThroughMembersAndElementsThatAreNotRead) {
    vertex("layout(location = 0) in vec4 a[2]; layout(location = 0) out Block { vec4 first; };", "a[1]");
    attributes({{1, 0, Format::rgba32_float}});
    fragment("layout(location = 0) in Block { vec4 first; vec4 second; };", "first");
    EXPECT_TRUE(let_through());
    fragment("layout(location = 0) in Block { vec4 first; vec4 second; };", "second");
    EXPECT_TRUE(refused("location 1"));
}

TEST_F(Fit, LetsThroughArraysWithoutAFixedLength) {
    bind({0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 2, all_stages});
    fragment("layout(constant_id = 0) const int n = 8; layout(binding = 0) uniform sampler2D t[n];",
             "texture(t[1], vec2(0))");
    EXPECT_TRUE(let_through());
    fragment("#extension GL_EXT_nonuniform_qualifier : require\nlayout(binding = 0) uniform sampler2D t[];",
             "texture(t[int(gl_FragCoord.x)], vec2(0))");
    EXPECT_TRUE(let_through());
    layout_.sets.clear();
    EXPECT_TRUE(refused("set 0, binding 0"));
}

TEST_F(Fit, LetsThroughVaryingsWhoseLengthIsAConstant) {
    const std::string length = "layout(constant_id = 0) const int n = 1;";
    vertex(length + "layout(location = 0) out vec4 o[n];");
    fragment("layout(location = 2) in vec4 i;", "i");
    EXPECT_TRUE(let_through());
    vertex("layout(location = 0) out vec4 o;");
    fragment("layout(constant_id = 0) const int n = 4; layout(location = 0) in vec4 i[n];", "i[int(gl_FragCoord.x)]");
    EXPECT_TRUE(let_through());
}

TEST_F(Fit, LetsThroughAShortBindlessArray) {
    fragment("layout(binding = 0) uniform sampler2D t[4096];", "texture(t[1], vec2(0))");
    for (const VkDescriptorBindingFlags flag :
         {VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT, VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT}) {
        bind({0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 16, all_stages, flag});
        EXPECT_TRUE(let_through());
    }
}

TEST_F(Fit, LetsThroughAnyTypeAtAMutableBinding) {
    sample_a_texture();
    bind({1, VK_DESCRIPTOR_TYPE_MUTABLE_EXT, 1, all_stages, 0, {}, {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER}});
    EXPECT_TRUE(let_through());
}

TEST_F(Fit, LetsThroughABindingThatServesOneOfItsAliases) {
    fragment("layout(binding = 0) uniform sampler2D t; layout(binding = 0) uniform B { vec4 v; };",
             "gl_FrontFacing ? v : texture(t, vec2(0))");
    bind({0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, all_stages});
    EXPECT_TRUE(let_through());
    bind({0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, all_stages});
    EXPECT_TRUE(refused("set 0, binding 0"));
}

TEST_F(Fit, LetsThroughDynamicVertexInput) {
    vertex("layout(location = 0) in vec4 a;", "a");
    desc_.state.dynamic.add(Dynamic::vertex_input);
    EXPECT_TRUE(valid());
}

TEST_F(Fit, LetsThroughAMissingAttributeWhereTheDeviceSuppliesOne) {
    vertex("layout(location = 0) in vec4 a;", "a");
    EXPECT_TRUE(refused("location 0"));
    vulkan::Config config = rig_.device().config();
    const char* const extension = "VK_KHR_maintenance9";
    const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .enabledExtensionCount = 1,
                                  .ppEnabledExtensionNames = &extension};
    config.device_info = &info;
    rig_.restart(config);
    EXPECT_TRUE(let_through());
}

TEST_F(Fit, LetsThroughAnAttributeFormatThatItDoesNotKnow) {
    vertex("layout(location = 0) in uvec4 a;", "vec4(a)");
    attributes({{0, 0, static_cast<Format>(1000609000)}});
    EXPECT_TRUE(let_through());
}

TEST_F(Fit, LetsThroughOtherSignsAndWidths) {
    vertex("layout(location = 0) in ivec4 a; layout(location = 0) out ivec2 o;", "vec4(a)");
    attributes({{0, 0, Format::r8_uint}});
    fragment("layout(location = 0) flat in uvec4 i;", "vec4(i)");
    EXPECT_TRUE(let_through());
}

TEST_F(Fit, LetsThroughTheOutputsOfAPassthroughGeometryShader) {
    vertex("layout(location = 0) out vec4 o;");
    shader(Stage::geometry, R"(#extension GL_NV_geometry_shader_passthrough : require
        layout(triangles) in;
        layout(location = 0, passthrough) in vec4 i[];
        void main() { gl_Layer = 1; })");
    fragment("layout(location = 0) in vec4 i;", "i");
    EXPECT_TRUE(let_through());
}

TEST_F(Fit, LetsThroughAFragmentShaderThatNeverRuns) {
    sample_a_texture();
    desc_.state.raster.discard = true;
    EXPECT_TRUE(valid());
    desc_.state.dynamic.add(Dynamic::discard);
    EXPECT_TRUE(refused("binding 1"));
}

TEST_F(Fit, LetsThroughWhatAnExtensionHookMayChange) {
    sample_a_texture();
    desc_.program.extension = {std::byte{1}};
    EXPECT_TRUE(let_through());
    std::swap(desc_.program.extension, desc_.state.extension);
    EXPECT_TRUE(let_through());
}

TEST_F(Fit, LetsThroughShadersThatItCannotRead) {
    // A module of the engine's own has no bytes. It also hides the stages before it from those after it.
    fragment("layout(location = 0) in vec4 i;", "i");
    code_[Stage::geometry] = {};
    EXPECT_TRUE(let_through());
    code_.erase(Stage::geometry);
    code_[Stage::fragment].resize(code_[Stage::fragment].size() - 4);
    EXPECT_TRUE(let_through());
    code_[Stage::fragment] = code_[Stage::vertex];
    EXPECT_TRUE(let_through());
}

} // namespace
} // namespace pso::test
