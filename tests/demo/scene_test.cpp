#include "scene/assets.hpp"
#include "scene/scene.hpp"
#include "support/results.hpp"

#include <gmock/gmock.h>

#include <set>

namespace demo {
namespace {

using pso::test::must;

/// How many different SPIR-V modules the exhibits of ten programs have for the stage.
std::size_t modules(Sharing sharing, pso::Stage wanted) {
    Assets assets;
    std::set<pso::ContentHash> contents;
    for (std::uint32_t index = 0; index < 10 * exhibits_per_program; ++index) {
        const Material material = exhibit(index, {.sharing = sharing});
        for (const pso::ShaderStage& stage : material.desc.program.stages) {
            if (stage.stage == wanted) {
                contents.insert(pso::ContentHash::of(must(assets.shader(stage)).bytes));
            }
        }
    }
    return contents.size();
}

TEST(Scene, HasExactlyAsManyDifferentPsosAsAskedFor) {
    for (const std::uint32_t count : {1U, 2U, 3U, 4U, 5U, 97U, max_pipelines}) {
        std::set<pso::Digest> digests;
        const std::vector<Material> scene = make_scene({.pipelines = count});
        for (const Material& material : scene) {
            digests.insert(must(pso::digest(material.desc)));
        }
        EXPECT_EQ(scene.size(), count);
        EXPECT_EQ(digests.size(), count);
    }
}

TEST(Scene, StartsWithOneMaterialForEachRole) {
    const std::vector<Material> scene = make_scene({.pipelines = 5});
    for (std::size_t index = 0; index < scene.size(); ++index) {
        EXPECT_EQ(scene[index].role, static_cast<Role>(index));
    }
}

TEST(Scene, AProgramsFourExhibitsDifferOnlyInBlendingAndCulling) {
    const pso::PsoDesc first = exhibit(8).desc;
    for (std::uint32_t index = 9; index < 12; ++index) {
        const std::vector<pso::Difference> differences = pso::differences(exhibit(index).desc, first);
        EXPECT_THAT(differences, testing::Not(testing::IsEmpty()));
        for (const pso::Difference& difference : differences) {
            EXPECT_THAT(difference.field, testing::ContainsRegex("blend|cull"));
        }
    }
    EXPECT_NE(exhibit(12).desc.program, first.program);
}

TEST(Scene, SharingDecidesHowManyModulesHaveDifferentCode) {
    EXPECT_EQ(modules(Sharing::modules, pso::Stage::fragment), 3U);
    EXPECT_EQ(modules(Sharing::vertex_module, pso::Stage::fragment), 10U);
    EXPECT_EQ(modules(Sharing::vertex_module, pso::Stage::vertex), 1U);
    EXPECT_EQ(modules(Sharing::nothing, pso::Stage::vertex), 10U);
}

TEST(Scene, AssetsAnswerNotFoundForAnotherGamesIds) {
    Assets assets;
    EXPECT_TRUE(pso::test::failed_with(assets.shader({.shader = pso::ShaderId::of("water")}), pso::Errc::not_found));
    EXPECT_TRUE(pso::test::failed_with(assets.layout(pso::LayoutId::of("water")), pso::Errc::not_found));
}

} // namespace
} // namespace demo
