// What the commands make of rows whose shaders no longer fit them.
#include "tool/vulkan/workspace.hpp"
#include "vulkan/support/patched_game.hpp"

namespace pso::test {
namespace {

using testing::HasSubstr;

class Outdated : public Workspace {
protected:
    void SetUp() override {
        must(game.list.save(list));
        must(game.after.save(pack));
    }

    [[nodiscard]] ToolRun verify() const { return run_tool({"verify", list, "--pack", pack, "--json"}); }

    /// Adds a row for the first material with the patch's layout.
    void add_a_row_that_fits() {
        PsoDesc desc = game.descs[0];
        desc.layout = game.new_layout;
        (void)must(game.list.add(desc));
        must(game.list.save(list));
    }

    PatchedGame game;
    const std::string misfit{PatchedGame::misfit};
};

TEST_F(Outdated, VerifyNamesTheRowsAndTheBindingWithoutADriver) {
    add_a_row_that_fits();
    const ToolRun run = verify();
    EXPECT_TRUE(answered(run, 1, R"({"ok": false, "outdated": 20})"));
    EXPECT_EQ(run.json()["problems"].size(), 20U);

    const ToolRun text = run_psocache({"verify", list, "--pack", pack},
                                      {{"VK_ICD_FILENAMES", dir / "none"}, {"VK_DRIVER_FILES", dir / "none"}});
    EXPECT_EQ(text.status, 1);
    EXPECT_THAT(text.out, HasSubstr("PSO material 7: outdated: " + misfit));

    game.after.add(game.descs[0].layout, must(game.after.layout(game.new_layout)));
    must(game.after.save(pack));
    EXPECT_TRUE(answered(verify(), 0, R"({"ok": true, "outdated": 0})"));
}

TEST_F(Outdated, VerifyPassesTheRowsBeforeThePatch) {
    must(game.before.save(pack));
    EXPECT_TRUE(answered(verify(), 0, R"({"ok": true, "outdated": 0})"));
}

TEST_F(Outdated, VerifyGoesByThePacksFeatures) {
    List bare;
    PsoDesc desc = game.descs[0];
    desc.vertex_input = {};
    (void)must(bare.add(desc));
    must(bare.save(list));
    must(game.before.save(pack));
    EXPECT_THAT(verify().out, HasSubstr("the vertex shader reads location 0, which has no attribute"));
    game.before.set_features({"VK_EXT_vertex_attribute_robustness"});
    must(game.before.save(pack));
    EXPECT_TRUE(answered(verify(), 0, R"({"outdated": 0})"));
}

TEST_F(Outdated, ShaderStatsKeepsThemFromTheDriver) {
    add_a_row_that_fits();
    const ToolRun run = run_psocache({"shader-stats", list, "--pack", pack, "--json"});
    EXPECT_TRUE(answered(run, 1, R"({"failed": 20})"));
    EXPECT_THAT(run.err, HasSubstr("material 7: " + misfit));
}

TEST_F(Outdated, BakeNamesThemAndBakesTheRest) {
    EXPECT_TRUE(answered(bake(), 1, R"({"pipelines": 20, "outdated": 20, "compiled": 0, "failed": 0, "restarts": 0})"));

    add_a_row_that_fits();
    const ToolRun run = bake();
    EXPECT_TRUE(answered(run, 0, R"({"pipelines": 21, "outdated": 20, "compiled": 1, "failed": 0, "restarts": 0})"));
    const nlohmann::json failures = run.json()["failures"];
    EXPECT_EQ(failures.size(), 20U);
    for (const nlohmann::json& failure : failures) {
        EXPECT_THAT(failure["name"].get<std::string>(), testing::StartsWith("material "));
        EXPECT_THAT(failure["message"].get<std::string>(), HasSubstr(misfit));
    }
    EXPECT_THAT(run_psocache({"bake", list, "--pack", pack, "--cache", cache}).out,
                testing::AllOf(HasSubstr("20 were recorded for other shader interfaces"), HasSubstr(misfit)));
}

} // namespace
} // namespace pso::test
