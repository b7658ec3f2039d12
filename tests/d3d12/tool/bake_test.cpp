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
        PsoDesc fan = named_inputs_desc();
        fan.vertex_input.topology = Topology::triangle_fan;
        Pack pack("d3d12");
        pack.set_features(feature_names(conventions));
        for (const PsoDesc& desc : {named_inputs_desc(), fill_desc(0.25F), fill_desc(0.5F), fan}) {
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
};

TEST_F(D3D12Tool, BakesForTheEngineThatWroteThePack) {
    const Finished finished = bake({"--api", "d3d12"});
    ASSERT_LT(finished.status, 2) << finished.err;
    const nlohmann::json result = nlohmann::json::parse(finished.out);
    EXPECT_EQ(result["pipelines"], 4);
    EXPECT_EQ(result["compiled"], 3);
    EXPECT_EQ(result["unsupported"], 1);
    EXPECT_EQ(result["failed"], 0);

    // The engine starts from the bake's measurements, so it has the same identity.
    const auto cache =
        Cache::open(must(create_backend({gpu().device(), conventions})), hlsl_source(), {.directory = baked});
    EXPECT_GT(cache->profile().measured.compile_time.count(), 0);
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
