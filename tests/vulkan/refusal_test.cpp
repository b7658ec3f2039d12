// Descriptions that are valid as keys, and that a device must never be given.
#include "registry/structs.gen.hpp"
#include "vulkan/support/rig.hpp"

#include <gmock/gmock.h>

namespace pso::test {
namespace {

class Refusal : public testing::Test {
protected:
    testing::AssertionResult refuses(std::string_view field, const std::function<void(PsoDesc&)>& change) {
        PsoDesc desc = plain_graphics();
        change(desc);
        return failed_with(rig.create(desc), Errc::unsupported, field);
    }

    Rig rig{Driver::lavapipe, {.everything = true, .without = {"VK_EXT_depth_bias_control"}}};
};

TEST_F(Refusal, ThePortabilitySubsetsLimitsApplyWhereItIsEnabled) {
    const std::pair<const char*, std::function<void(PsoDesc&)>> cases[] = {
        {"triangleFans", [](PsoDesc& desc) { desc.vertex_input.topology = Topology::triangle_fan; }},
        {"pointPolygons", [](PsoDesc& desc) { desc.state.raster.polygon_mode = PolygonMode::point; }},
        {"vertexAttributeAccessBeyondStride", [](PsoDesc& desc) { desc.vertex_input.bindings[0].stride = 16; }},
        {"constantAlphaColorBlendFactors",
         [](PsoDesc& desc) {
             desc.state.blend.targets[0] = {.enable = true, .color = {.src = BlendFactor::constant_alpha}};
         }},
        {"separateStencilMaskRef",
         [](PsoDesc& desc) { desc.state.depth_stencil = {.stencil_test = true, .front = {.reference = 1}}; }},
    };
    for (const auto& [feature, change] : cases) {
        PsoDesc desc = plain_graphics();
        change(desc);
        EXPECT_TRUE(succeeded(rig.create(desc))) << feature;
    }
    vulkan::Config config = rig.device().config();
    VkDeviceCreateInfo info = *config.device_info;
    std::vector<const char*> extensions(info.ppEnabledExtensionNames,
                                        info.ppEnabledExtensionNames + info.enabledExtensionCount++);
    extensions.push_back("VK_KHR_portability_subset");
    info.ppEnabledExtensionNames = extensions.data();
    config.device_info = &info;
    rig.restart(config);
    for (const auto& [feature, change] : cases) {
        EXPECT_TRUE(refuses(feature, change));
    }
    EXPECT_TRUE(succeeded(rig.create(plain_graphics())));
}

TEST_F(Refusal, DepthBoundsAreInOrderAndSharedExponentsAreWrittenWhole) {
    Rig radv(Driver::radv_null);
    PsoDesc desc = plain_graphics();
    desc.state.depth_stencil = {.depth_bounds_test = true, .min_depth_bounds = 0.75F, .max_depth_bounds = 0.25F};
    EXPECT_TRUE(failed_with(radv.create(desc), Errc::unsupported, "it is above max_depth_bounds"));
    desc = plain_graphics();
    desc.targets.colors = {Format::e5b9g9r9_float};
    EXPECT_TRUE(succeeded(radv.create(desc)));
    desc.state.blend.targets[0].write_mask = {Channel::r};
    EXPECT_TRUE(failed_with(radv.create(desc), Errc::unsupported, "all of r, g and b"));
}

TEST_F(Refusal, StoredStateNeedsItsFeatureAndItsPlaceAndMustBeWhole) {
    const registry::DepthBiasRepresentationInfoEXT bias{.depthBiasExact = VK_TRUE};
    EXPECT_TRUE(refuses("VK_EXT_depth_bias_control", [&](PsoDesc& desc) { must(vulkan::add_structs(desc, &bias)); }));
    EXPECT_TRUE(refuses("does not belong here", [&](PsoDesc& desc) {
        must(vulkan::add_structs(desc, &bias));
        std::swap(desc.state.vulkan, desc.program.vulkan);
    }));
    EXPECT_TRUE(refuses("state.vulkan", [](PsoDesc& desc) { desc.state.vulkan = {std::byte{0xff}}; }));
}

} // namespace
} // namespace pso::test
