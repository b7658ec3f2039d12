// psocache.exe itself, on D3D12.
#include "d3d12/rig.hpp"
#include "support/child_process.hpp"

#include <psocache/pack.hpp>
#include <psocache/psocache.hpp>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace pso::d3d12::test {
namespace {

class D3D12Tool : public testing::Test {
protected:
    D3D12Tool() {
        PsoDesc points = named_inputs_desc();
        points.state.raster.polygon_mode = PolygonMode::point;
        pack.set_features(feature_names(conventions));
        for (const PsoDesc& desc : {named_inputs_desc(), fill_desc(0.25F), fill_desc(0.5F), points}) {
            must(list.add(desc));
            pack.add(desc.layout, must(hlsl_source().layout(desc.layout)));
            for (const ShaderStage& stage : desc.program.stages) {
                pack.add(stage, must(hlsl_source().shader(stage)));
            }
        }
        must(list.save(dir / "úroveň 語.psolist"));
        must(pack.save(dir / "game.psopack"));
    }

    [[nodiscard]] Finished bake(Arguments more) const {
        more.insert(more.begin(),
                    {"bake", dir / "úroveň 語.psolist", "--pack", dir / "game.psopack", "--cache", baked, "--json"});
        return run({.program = sibling_program("psocache"), .arguments = more});
    }

    const Conventions conventions{.semantics = {"POSITION", "COLOR1"}};
    TempDir dir;
    std::string baked = dir / "mezipaměť 🎮";
    List list;
    Pack pack{"d3d12"};
};

TEST_F(D3D12Tool, BakesForTheEngineThatWroteThePack) {
    const Finished finished =
        bake(own_runtime().empty() ? Arguments{"--api", "d3d12"} : Arguments{"--runtime", own_runtime()});
    ASSERT_LT(finished.status, 2) << finished.err;
    SCOPED_TRACE(finished.err);
    const nlohmann::json result = nlohmann::json::parse(finished.out);
    EXPECT_EQ(result["pipelines"], 4);
    EXPECT_EQ(result["compiled"], 3);
    EXPECT_EQ(result["unsupported"], 1);
    EXPECT_EQ(result["failed"], 0);

    // The engine starts from the bake's measurements, so it has the same identity.
    const auto cache =
        Cache::open(must(create_backend({gpu().device(), conventions})), hlsl_source(), {.directory = baked});
    EXPECT_GT(cache->profile().measured.compile_time.count(), 0);
    cache->precache(list).wait();
    EXPECT_EQ(cache->stats().cache_hits, own_runtime().empty() ? 0U : 3U);
}

TEST_F(D3D12Tool, SaysWhenItsRuntimeIsNotTheGames) {
    const auto warns_with = [&](const std::string& runtime) {
        std::vector<std::string> names = feature_names(conventions);
        names.push_back(runtime);
        pack.set_features(names);
        must(pack.save(dir / "game.psopack"));
        return bake({}).err.find("give --runtime the folder") != std::string::npos;
    };
    (void)gpu();
    EXPECT_TRUE(warns_with("runtime=00000000000000000000000000000001"));
    EXPECT_EQ(warns_with(runtime_name()), !own_runtime().empty());
}

TEST_F(D3D12Tool, NamesAFolderThatHasNoRuntime) {
    const Finished finished = bake({"--runtime", dir.path()});
    EXPECT_EQ(finished.status, 2);
    EXPECT_THAT(finished.err, testing::HasSubstr("has no D3D12Core.dll"));
}

TEST_F(D3D12Tool, NamesTheAdaptersWhenNoneMatches) {
    const Finished finished = bake({"--gpu", "no such adapter"});
    EXPECT_EQ(finished.status, 2);
    EXPECT_THAT(finished.err, testing::HasSubstr("no D3D12 device matches no such adapter (adapters: 0: "));
}

TEST_F(D3D12Tool, ProfilesTheDriverWithItsOwnWorkload) {
    const Finished finished = run({sibling_program("psocache"), {"profile", "--api", "d3d12", "--json"}});
    ASSERT_EQ(finished.status, 0) << finished.err;
    EXPECT_THAT(finished.out, testing::HasSubstr("d3d12"));
}

} // namespace
} // namespace pso::d3d12::test
