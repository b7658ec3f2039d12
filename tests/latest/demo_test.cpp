// The demo and the tool, as programs.
#include "support/child_process.hpp"
#include "vulkan/support/drivers.hpp"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <program_paths.hpp>

#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_PNG
#include <stb_image.h>

#include <algorithm>
#include <filesystem>

namespace pso::test {
namespace {

using Json = nlohmann::json;

class Programs : public testing::Test {
protected:
    Programs() { use_driver(Driver::latest); }

    static Json json_of(const char* program, Arguments arguments) {
        arguments.emplace_back("--json");
        const Finished finished = run({.program = program, .arguments = arguments});
        EXPECT_EQ(finished.status, 0) << finished.err;
        return Json::parse(finished.out);
    }

    Json demo(Arguments arguments) {
        arguments.insert(arguments.end(), {"--cache", folder / "cache", "--pipelines", "2", "--frames", "2", "--image",
                                           folder / "frame.png"});
        return json_of(PSOCACHE_DEMO, arguments);
    }

    /// Red, green and blue of each pixel of the demo's last frame.
    [[nodiscard]] std::vector<int> picture() const {
        int width = 0;
        int height = 0;
        const std::unique_ptr<stbi_uc, void (*)(void*)> rgb(
            stbi_load((folder / "frame.png").c_str(), &width, &height, nullptr, 3), stbi_image_free);
        if (!rgb) {
            throw std::runtime_error("the demo saved no picture");
        }
        return {rgb.get(), rgb.get() + std::ptrdiff_t{3} * width * height};
    }

    void expect_to_bake(const Json& rows) {
        const Json baked =
            json_of(PSOCACHE_TOOL, {"bake", list, "--pack", pack, "--cache", folder / "baked", "--validate"});
        EXPECT_EQ(baked["compiled"], rows) << baked;
        EXPECT_EQ(baked["validation_messages"], 0);
    }

    TempDir folder;
    std::string list = folder / "a.psolist";
    std::string pack = folder / "a.psopack";
};

TEST_F(Programs, MeshShadersDrawTheSamePictureButForRounding) {
    EXPECT_EQ(demo({})["mesh_pipelines"], 0);
    const std::vector<int> vertex = picture();
    EXPECT_EQ(demo({"--mesh"})["mesh_pipelines"], 1);
    const std::vector<int> mesh = picture();
    EXPECT_GT(*std::max_element(mesh.begin(), mesh.end()), 0);
    EXPECT_TRUE(std::equal(vertex.begin(), vertex.end(), mesh.begin(), mesh.end(),
                           [](int a, int b) { return std::abs(a - b) <= 2; }));
}

TEST_F(Programs, TheMarblesLookTheSameWithoutPrecachingAndAfterEviction) {
    (void)demo({});
    const std::vector<int> plain = picture();
    EXPECT_EQ(demo({"--ray-tracing", "--validate", "--list", list, "--pack", pack})["frame_misses"], 0);
    const std::vector<int> traced = picture();
    EXPECT_FALSE(traced == plain);
    EXPECT_GT(demo({"--ray-tracing", "--no-precache", "--validate", "--resident-budget", "1"})["evicted"], 9);
    EXPECT_TRUE(picture() == traced);
    expect_to_bake(2 + 9);
}

TEST(NewerRadv, ServesEveryLibraryAndTheLinkFromTheDiskInASecondLaunch) {
    const TempDir cache;
    const auto variables = driver_environment(Driver::radv_newer);
    for (const char* const counted : {"compiled", "cache_hits"}) {
        const Finished finished =
            run({.program = PSOCACHE_DEMO,
                 .arguments = {"--cache", cache.path(), "--pipelines", "2", "--ray-tracing", "--no-draw", "--json"},
                 .environment = {variables.begin(), variables.end()}});
        ASSERT_EQ(finished.status, 0) << finished.err;
        EXPECT_EQ(Json::parse(finished.out)[counted], 2 + 9) << finished.out;
    }
}

TEST_F(Programs, TheLayerPrecachesLibrariesAndTheirLink) {
    const auto launch = [&](const std::string& name) {
        const Finished finished =
            run({.program = PSOCACHE_TOOL,
                 .arguments = {"run", "--cache", folder / "layer", "--", PSOCACHE_DEMO, "--cache", folder / name,
                               "--pipelines", "2", "--frames", "2", "--ray-tracing", "--validate"}});
        EXPECT_EQ(finished.status, 0) << finished.err;
        return finished.err;
    };
    EXPECT_THAT(launch("first"), testing::ContainsRegex("missed: +11"));
    EXPECT_THAT(launch("second"), testing::ContainsRegex("missed: +0"));
}

TEST_F(Programs, EachSampleOfNewerStateImportsAndBakesWithNothingSkipped) {
    const char* const corpus = std::getenv("PSOCACHE_CORPUS");
    if (corpus == nullptr) {
        GTEST_SKIP() << "PSOCACHE_CORPUS is not set";
    }
    for (const auto& sample : std::filesystem::directory_iterator(std::string(corpus) + "/unsupported")) {
        SCOPED_TRACE(sample.path());
        const Json imported = json_of(PSOCACHE_TOOL, {"import", sample.path(), "--list", list, "--pack", pack});
        EXPECT_GT(imported["read"], 0);
        EXPECT_EQ(imported["imported"], imported["read"]);
        expect_to_bake(imported["pipelines"]);
        EXPECT_EQ(run({PSOCACHE_TOOL, {"verify", list, "--pack", pack}}).status, 0);
    }
}

} // namespace
} // namespace pso::test
