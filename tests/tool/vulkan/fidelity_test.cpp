// From archive to list to driver, nothing may change but what the Vulkan specification says is ignored.
#include "tool/foz/body.hpp"
#include "tool/vulkan/driver_spy.hpp"
#include "tool/vulkan/workspace.hpp"
#include "vulkan/spirv_interface.hpp"

#include <psocache/cache.hpp>

#include <set>

namespace pso::test::fidelity {
namespace {

using nlohmann::json;
using tool::foz::Kind;

/// The record's object, with each id in it replaced as `last_spied_pipeline` replaces handles.
json expand(const tool::foz::Archives& archives, tool::foz::Key key);

void expand_ids(const tool::foz::Archives& archives, json& value, const std::string& name) {
    static const std::map<std::string, Kind> kinds{{"module", Kind::shader},
                                                   {"layout", Kind::pipeline_layout},
                                                   {"renderPass", Kind::render_pass},
                                                   {"setLayouts", Kind::set_layout},
                                                   {"immutableSamplers", Kind::sampler}};
    if (value.is_structured()) {
        for (const auto& item : value.items()) {
            expand_ids(archives, item.value(), value.is_array() ? name : item.key());
        }
    } else if (value.is_string() && kinds.contains(name)) {
        const std::uint64_t id = std::stoull(value.get<std::string>(), nullptr, 16);
        // A device without pipeline libraries takes no null set, and an empty one means the same.
        value = id != 0 ? expand(archives, {kinds.at(name), id}) : name == "setLayouts" ? json{{"flags", 0}} : json();
    }
}

json expand(const tool::foz::Archives& archives, tool::foz::Key key) {
    const tool::foz::Body body(archives.at(key));
    if (key.kind == Kind::shader) {
        return {{"flags", 0}, {"code", to_string(ContentHash::of(body.spirv()))}};
    }
    json root = body.root().json();
    root.erase("version");
    json object = root.front().front();
    expand_ids(archives, object, "");
    return object;
}

/// One spelling for each value: floats as floats, no empty members, `pNext` by type, constants by id.
void respell(json& value) {
    if (value.is_number_float()) {
        value = static_cast<float>(value.get<double>());
    }
    if (!value.is_structured()) {
        return;
    }
    for (json& child : value) {
        respell(child);
    }
    if (value.contains("mapEntries")) {
        const Bytes data = tool::foz::Value(value["data"], "data", 0).base64();
        json constants;
        for (const json& entry : value["mapEntries"]) {
            constants[entry["constantID"].dump()] = base64(ByteView(data).subspan(entry["offset"], entry["size"]));
        }
        value = constants;
    }
    if (value.contains("pNext")) {
        for (json next : value["pNext"]) {
            const std::string type = next["sType"].dump();
            next.erase("sType");
            value[type] = next;
        }
        value.erase("pNext");
    }
}

/// Lists whose order means nothing.
void sort_sets(json& value, const std::string& name = {}) {
    if (!value.is_structured()) {
        return;
    }
    for (const auto& item : value.items()) {
        sort_sets(item.value(), item.key());
    }
    if (value.is_array() &&
        (name == "stages" || name == "bindings" || name == "attributes" || name == "dynamicState")) {
        std::sort(value.begin(), value.end(), [](const json& a, const json& b) { return a.dump() < b.dump(); });
    }
}

/// A pipeline as "/path/to/field" and value.
class Fields {
public:
    explicit Fields(json pipeline) {
        respell(pipeline);
        sort_sets(pipeline);
        const json flat = pipeline.flatten();
        for (const auto& [path, value] : flat.items()) {
            if (!value.is_null()) {
                fields_[path] = value;
            }
            if (path.starts_with("/dynamicState/dynamicState/")) {
                dynamic_.insert(value.get<int>());
            }
        }
        drop_hints();
        drop_dynamic();
        drop_disabled();
    }

    [[nodiscard]] json to_json() const { return fields_; }

private:
    /// Every field whose path has `part` in it, and then `later`.
    void drop(std::string_view part, std::string_view later = {}) {
        std::erase_if(fields_, [&](const auto& field) {
            return field.first.find(later, field.first.find(part)) != std::string::npos;
        });
    }

    void drop_if_zero(std::string_view part) {
        std::erase_if(fields_, [&](const auto& field) {
            return field.first.find(part) != std::string::npos && field.second == 0;
        });
    }

    [[nodiscard]] bool is(const std::string& path, int value) const {
        return fields_.contains(path) && fields_.at(path) == value;
    }
    [[nodiscard]] bool off(const std::string& path, VkDynamicState state) const {
        return !dynamic_.contains(state) && !is(path, 1);
    }

    void drop_hints() {
        const json flags = fields_.contains("/1000470005/flags") ? fields_["/1000470005/flags"] : fields_["/flags"];
        fields_["/flags"] =
            flags.get<int>() & ~(VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT | VK_PIPELINE_CREATE_DERIVATIVE_BIT);
        drop("/1000470005/");
        drop("/basePipeline");
        drop("/dynamicState/flags");
        // Structs that say nothing when they are zero: robustness, binding flags, line state, view offsets.
        for (const char* const part : {"/1000068000/", "/1000161000/", "/1000259001/", "/viewOffsets/"}) {
            drop_if_zero(part);
        }
        for (auto& [path, value] : fields_) {
            if (path.find("Layout") != std::string::npos && value == VK_IMAGE_LAYOUT_PRESENT_SRC_KHR) {
                value = VK_IMAGE_LAYOUT_GENERAL; // Layouts do not count towards compatibility, and there is no window.
            } else if (path.ends_with("/compareMask") || path.ends_with("/writeMask")) {
                value = value.get<unsigned>() & 0xff;
            }
        }
    }

    void drop_dynamic() {
        // Between them these are what the samples and the corpus use; any other would show as a difference.
        static const std::vector<std::pair<VkDynamicState, std::vector<const char*>>> overridden{
            {VK_DYNAMIC_STATE_VIEWPORT, {"/viewports/"}},
            {VK_DYNAMIC_STATE_SCISSOR, {"/scissors/"}},
            {VK_DYNAMIC_STATE_LINE_WIDTH, {"/lineWidth"}},
            {VK_DYNAMIC_STATE_DEPTH_BIAS, {"/depthBiasC", "/depthBiasSlope"}},
            {VK_DYNAMIC_STATE_BLEND_CONSTANTS, {"/blendConstants/"}},
            {VK_DYNAMIC_STATE_DEPTH_BOUNDS, {"DepthBounds"}},
            {VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK, {"/compareMask"}},
            {VK_DYNAMIC_STATE_STENCIL_WRITE_MASK, {"/writeMask"}},
            {VK_DYNAMIC_STATE_STENCIL_REFERENCE, {"/reference"}},
            {VK_DYNAMIC_STATE_STENCIL_OP, {"/failOp", "/passOp", "/depthFailOp", "/compareOp"}},
            {VK_DYNAMIC_STATE_CULL_MODE, {"/cullMode"}},
            {VK_DYNAMIC_STATE_FRONT_FACE, {"/frontFace"}},
            {VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE, {"/rasterizerDiscardEnable"}},
            {VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE, {"/depthTestEnable"}},
            {VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE, {"/depthWriteEnable"}},
            {VK_DYNAMIC_STATE_DEPTH_COMPARE_OP, {"/depthCompareOp"}},
            {VK_DYNAMIC_STATE_DEPTH_BIAS_ENABLE, {"/depthBiasEnable"}},
            {VK_DYNAMIC_STATE_VERTEX_INPUT_EXT, {"/vertexInputState/"}},
            {VK_DYNAMIC_STATE_LOGIC_OP_EXT, {"/logicOp"}},
            {VK_DYNAMIC_STATE_LINE_STIPPLE_EXT, {"/lineStipple"}},
            {VK_DYNAMIC_STATE_DEPTH_CLIP_ENABLE_EXT, {"/1000102001/"}},
            {VK_DYNAMIC_STATE_PROVOKING_VERTEX_MODE_EXT, {"/1000254001/"}},
            {VK_DYNAMIC_STATE_DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT, {"/1000355001/"}},
            {VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT, {"BlendFactor", "BlendOp"}},
            {VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT, {"/colorWriteMask"}},
        };
        for (const auto& [state, parts] : overridden) {
            for (const char* const part : dynamic_.contains(state) ? parts : std::vector<const char*>()) {
                drop(part);
            }
        }
        if (dynamic_.contains(VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY)) {
            json& topology = fields_["/inputAssemblyState/topology"];
            topology = std::string(1, "plltttllttq"[topology.get<int>()]); // Only the class counts.
        }
    }

    void drop_disabled() {
        const std::string depth =
            "/renderPass/subpasses/" + fields_["/subpass"].dump() + "/depthStencilAttachment/attachment";
        if (fields_.contains("/renderPass/flags") &&
            (!fields_.contains(depth) || fields_[depth] == VK_ATTACHMENT_UNUSED)) {
            drop("/depthStencilState/");
        }
        if (is("/rasterizationState/rasterizerDiscardEnable", 1)) {
            for (const char* const part : {"/viewportState/", "/multisampleState/", "/depthStencilState/",
                                           "/colorBlendState/", "/cullMode", "/frontFace"}) {
                drop(part);
            }
        }
        if (off("/rasterizationState/depthBiasEnable", VK_DYNAMIC_STATE_DEPTH_BIAS_ENABLE)) {
            drop("/depthBias");
        }
        if (!is("/multisampleState/sampleShadingEnable", 1)) {
            drop("/minSampleShading");
        }
        if (off("/depthStencilState/depthTestEnable", VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE)) {
            drop("/depthWriteEnable");
            drop("/depthCompareOp");
        }
        if (off("/depthStencilState/depthBoundsTestEnable", VK_DYNAMIC_STATE_DEPTH_BOUNDS_TEST_ENABLE)) {
            drop("DepthBounds");
        }
        if (off("/depthStencilState/stencilTestEnable", VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE)) {
            drop("/front/");
            drop("/back/");
        }
        drop("/immutableSamplers/", "/maxAnisotropy");
        drop_disabled_blending();
    }

    void drop_disabled_blending() {
        if (!is("/colorBlendState/logicOpEnable", 1)) {
            drop("/logicOp");
        }
        for (int i = 0; i < 8; ++i) {
            const std::string target = "/colorBlendState/attachments/" + std::to_string(i);
            if (off(target + "/blendEnable", VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT)) {
                drop(target, "BlendFactor");
                drop(target, "BlendOp");
            }
        }
    }

    std::map<std::string, json> fields_;
    std::set<int> dynamic_;
};

class Fidelity : public Workspace {
protected:
    /// Imports the archives, and creates each row on lavapipe.
    void expect_the_driver_gets(const std::vector<std::string>& files, std::size_t pipelines) {
        ASSERT_TRUE(answered(import_files(files), 0, json{{"read", pipelines}, {"imported", pipelines}}.dump()));
        const std::map<std::string, json> created = create_each_row();
        tool::foz::Archives archives;
        for (const std::string& file : files) {
            archives.add(read_file(file));
        }
        std::size_t compared = 0;
        for (const tool::foz::Record& record : archives.records()) {
            if (record.key.kind != Kind::graphics_pipeline && record.key.kind != Kind::compute_pipeline) {
                continue;
            }
            ++compared;
            const json wanted = Fields(expand(archives, record.key)).to_json();
            if (const auto row = created.find(foz_id(record.key.id)); row != created.end()) {
                EXPECT_EQ(differences(wanted, row->second), "") << to_string(record.key);
            } else {
                EXPECT_TRUE(std::any_of(created.begin(), created.end(),
                                        [&](auto& any) { return differences(wanted, any.second).empty(); }))
                    << to_string(record.key) << " shares a row with a pipeline that differs from it";
            }
        }
        EXPECT_EQ(compared, pipelines);
    }

private:
    static std::string differences(const json& archive, const json& driver) {
        json both = archive;
        both.update(driver);
        std::string text;
        for (const auto& [path, value] : both.items()) {
            const json before = archive.value(path, json());
            const json after = driver.value(path, json());
            // A block that Vulkan ignores, or whose members are all dynamic, is not in the archive.
            const std::string block = path.substr(0, path.find('/', 1));
            const bool left_out =
                block.ends_with("State") && block != "/dynamicState" && !archive.contains(block + "/flags");
            text += before == after || left_out ? "" : path + ": " + before.dump() + " became " + after.dump() + "\n";
        }
        return text;
    }

    [[nodiscard]] std::map<std::string, json> create_each_row() const {
        use_driver(Driver::lavapipe);
        const List rows = must(List::load(list));
        Pack assets = must(Pack::load(pack));
        const auto device = must(headless::Device::create(
            {.features = {assets.features().begin(), assets.features().end()}, .everything = true}));
        const auto engine = Cache::open(must(vulkan::create_backend(spied(device->config()))), assets,
                                        {.workers = {.deterministic = true}});
        std::map<std::string, json> created;
        for (std::size_t i = 0; i < rows.size(); ++i) {
            EXPECT_EQ(engine->get(must(engine->declare(must(rows.desc(i)))), OnMiss::block).status, Status::waited);
            created[rows.row(i).name] = Fields(last_spied_pipeline()).to_json();
        }
        return created;
    }
};

TEST_F(Fidelity, TheDriverGetsEachFieldOfTheSamples) {
    expect_the_driver_gets({write("a.foz", foz_archive(sample_objects(real_shaders()) + sample_pipelines()))}, 10);
}

/// Archives that other people's programs wrote.
class Corpus : public Fidelity {
protected:
    void SetUp() override {
        const char* const folder = std::getenv("PSOCACHE_CORPUS");
        if (folder == nullptr) {
            GTEST_SKIP() << "PSOCACHE_CORPUS is not set";
        }
        corpus = folder;
    }

    std::string corpus;
};

TEST_F(Corpus, ShaderDbReachesTheDriverUnchangedAndBakesOnBothDrivers) {
    expect_the_driver_gets(files_under(corpus + "/shader-db", ".foz"), 153);
    std::size_t baked = 0;
    for (const Driver driver : {Driver::lavapipe, Driver::radv_null}) {
        const ToolRun run = bake({"--validate"}, environment_of(driver));
        const json result = run.json();
        baked = result["compiled"];
        EXPECT_EQ(baked, must(List::load(list)).size()) << result["failures"];
        // Some of the published shaders are invalid. Nothing else may be.
        std::istringstream lines(run.err);
        for (std::string line; std::getline(lines, line);) {
            EXPECT_THAT(line, testing::ContainsRegex("InconsistentSpirv|does not contain valid spirv|"
                                                     "inside builtin block|driver keeps nothing"));
        }
    }
    EXPECT_TRUE(answered(bake(), 0, json{{"compiled", 0}, {"cache_hits", baked}}.dump()));
}

TEST_F(Corpus, EveryPipelineFitsItsShaders) {
    for (const char* const archives : {"/shader-db", "/godot3-zink.foz", "/vkcube.foz"}) {
        ASSERT_EQ(import_files({corpus + archives}).status, 0);
        EXPECT_TRUE(answered(run_tool({"verify", list, "--pack", pack, "--json"}), 0, R"({"outdated": 0})"));

        // A shader that cannot be read would pass too.
        const List rows = must(List::load(list));
        Pack assets = must(Pack::load(pack));
        ASSERT_GT(rows.size(), 0U);
        for (std::size_t i = 0; i < rows.size(); ++i) {
            for (const ShaderStage& stage : must(rows.desc(i)).program.stages) {
                const ByteView code = must(assets.shader(stage)).bytes;
                EXPECT_TRUE(must(vulkan::spirv::read_interface(code, stage)).outputs_complete) << rows.row(i).name;
                EXPECT_TRUE(succeeded(vulkan::interface_hash(code))) << rows.row(i).name;
            }
        }
    }
}

TEST_F(Corpus, GodotReachesTheDriverUnchangedAndBakes) {
    expect_the_driver_gets({corpus + "/godot3-zink.foz"}, 39);
    EXPECT_TRUE(answered(bake({"--validate"}, environment_of(Driver::lavapipe)), 0,
                         json{{"compiled", must(List::load(list)).size()}, {"validation_messages", 0}}.dump()));
}

} // namespace
} // namespace pso::test::fidelity
