#include "vulkan/support/canvas.hpp"
#include "vulkan/support/rig.hpp"

#include <psocache/binder.hpp>
#include <psocache/cache.hpp>

namespace pso::test {
namespace {

constexpr std::uint32_t red = 0xff0000ff;
constexpr std::uint32_t green = 0xff00ff00;

class Mesh : public testing::TestWithParam<std::tuple<bool, bool>> {
protected:
    /// The pixels near the top left and the bottom right corner, after one workgroup.
    std::pair<std::uint32_t, std::uint32_t> corners(const PsoDesc& desc) {
        const Pixels pixels = canvas_.paint([&](VkCommandBuffer commands) {
            Binder binder(*cache_);
            binder.begin(vulkan::commands(commands));
            binder.set(must(cache_->intern(desc)));
            ASSERT_TRUE(binder.bind(OnMiss::block));
            rig_.device().vk().vkCmdDrawMeshTasksEXT(commands, 1, 1, 1);
        });
        return {pixels.front(), pixels.back()};
    }

    const bool links_ = std::get<0>(GetParam());
    const bool folds_ = std::get<1>(GetParam());
    Rig rig_{Driver::latest,
             {.features = {"dynamicRendering", "meshShader", "taskShader", "graphicsPipelineLibrary",
                           "extendedDynamicState3ColorWriteMask", "vertexInputDynamicState"}}};
    Canvas canvas_{rig_.device()};
    std::unique_ptr<Cache> cache_ = Cache::open(
        rig_.new_backend(), rig_.source, {.fast_link = links_, .fold = folds_, .workers = {.deterministic = true}});
};

TEST_P(Mesh, AMeshShaderDrawsWithItsState) {
    PsoDesc desc = plain_mesh();
    EXPECT_EQ(corners(desc), std::pair(red, Canvas::background));
    desc.state.blend.targets[0].write_mask = {Channel::r};
    EXPECT_EQ(corners(desc), std::pair(Canvas::background | 0xff, Canvas::background));
    desc.state.raster.cull = Cull::both;
    EXPECT_EQ(corners(desc), std::pair(Canvas::background, Canvas::background));
    EXPECT_EQ(cache_->stats().resident < 3, folds_);
    EXPECT_EQ(cache_->stats().linked > 0, links_);
}

TEST_P(Mesh, ATaskShaderLaunchesMeshWorkgroups) {
    PsoDesc desc = plain_mesh();
    desc.program.stages.push_back(stage_of(Stage::task, "plain.task"));
    EXPECT_EQ(corners(desc), std::pair(red, green));
}

INSTANTIATE_TEST_SUITE_P(LinkedAndFolded, Mesh, testing::Combine(testing::Bool(), testing::Bool()));

} // namespace
} // namespace pso::test
