// Every field and dynamic state, straight through the backend.
#include "key/field_text.hpp"
#include "key/names.hpp"
#include "support/random_desc.hpp"
#include "vulkan/chain.hpp"
#include "vulkan/states.hpp"
#include "vulkan/support/canvas.hpp"
#include "vulkan/support/rig.hpp"
#include "vulkan/support/spy.hpp"
#include "vulkan/support/variations.hpp"

#include <gmock/gmock.h>

#include <algorithm>

namespace pso::test {
namespace {

/// Describes each create info that reaches the driver.
class Echo {
public:
    explicit Echo(Rig& rig, void (*also)(Spy&) = [](Spy&) {}) : rig_(rig), spy_(rig.device().config()) {
        const auto describe = [this](auto real, auto device, auto cache, auto count, auto* info, auto... rest) {
            seen_ = vulkan::describe(*info, resolver());
            return real(device, cache, count, info, rest...);
        };
        spy_.replace<PFN_vkCreateGraphicsPipelines>("vkCreateGraphicsPipelines", describe);
        spy_.replace<PFN_vkCreateComputePipelines>("vkCreateComputePipelines", describe);
        also(spy_);
        rig.restart(spy_.config);
    }

    /// What the last create info was described as.
    [[nodiscard]] PsoDesc seen() const { return must(seen_); }

    /// False if the device lacks something; otherwise the test fails unless the driver saw exactly `desc`.
    bool round_trip(const PsoDesc& desc) {
        sent_ = must(canonical(desc));
        const Result<Created> created = rig_.create(desc);
        if (!created) {
            EXPECT_TRUE(failed_with(created, Errc::unsupported));
            return false;
        }
        if (sent_.state.raster.discard) { // Vulkan then ignores the structs that hold these.
            sent_.targets.samples = 1;
            sent_.state.raster.depth_range = {};
            std::erase_if(sent_.program.stages, [](const ShaderStage& one) { return one.stage == Stage::fragment; });
        }
        if (sent_.state.dynamic.has(Dynamic::samples)) { // The create info then has one word of mask.
            sent_.state.multisample.sample_mask |= ~std::uint64_t{0} << 32;
        }
        for (const Difference& one : differences(sent_, must(seen_))) {
            ADD_FAILURE() << one.field << " is " << one.wanted << ", but reached the driver as " << one.known;
        }
        return true;
    }

private:
    vulkan::Resolver resolver() {
        const auto shader = [this](const VkPipelineShaderStageCreateInfo& info) {
            return std::find_if(sent_.program.stages.begin(), sent_.program.stages.end(),
                                [&](const ShaderStage& one) { return vulkan::native_stage(one.stage) == info.stage; })
                ->shader;
        };
        return {.shader = shader, .layout = [this](VkPipelineLayout) { return sent_.layout; }};
    }

    Rig& rig_;
    Spy spy_;
    PsoDesc sent_;
    Result<PsoDesc> seen_ = Error{};
};

std::vector<Variation> all_variations() {
    std::vector<Variation> all = visible_variations();
    const std::vector<Variation> others = other_variations();
    all.insert(all.end(), others.begin(), others.end());
    return all;
}

/// The layer's notes on shader interfaces are about the test's shaders, which do not follow the targets around.
headless::DeviceOptions rules_only(bool everything = true) {
    return {.features = {"dynamicRendering"},
            .everything = everything,
            .validate = true,
            .log = [](LogLevel, std::string_view message) {
                EXPECT_THAT(message, testing::HasSubstr("UNASSIGNED-CoreValidation-Shader"));
            }};
}

TEST(State, EachFieldChangesTheImageAndLinkedPartsDrawTheSame) {
    Rig rig;
    Canvas canvas(rig.device());
    PsoDesc base;
    Pixels base_pixels;
    for (const Variation& variation : visible_variations()) {
        SCOPED_TRACE(variation.field);
        if (variation.base != base) {
            base = variation.base;
            base_pixels = canvas.paint(must(rig.create(base)).pipeline);
        }
        const Pixels pixels = canvas.paint(must(rig.create(variation.desc)).pipeline);
        EXPECT_TRUE(pixels != base_pixels);
        EXPECT_TRUE(pixels == canvas.paint(must(rig.create_linked(variation.desc)).pipeline));
    }
}

TEST(State, FoldingAsksForNoFeatureThatTheDescriptionDoesNot) {
    Rig rig(Driver::lavapipe, {.features = {"dynamicRendering", "depthClamp", "VK_EXT_extended_dynamic_state3",
                                            "extendedDynamicState3DepthClampEnable"}});
    PsoDesc desc = plain_graphics();
    ASSERT_TRUE(must(rig.backend().foldable(desc)).has(Dynamic::depth_clamp));
    desc.state.raster.depth_clip = DepthClip::on;
    desc.state.dynamic = must(rig.backend().foldable(desc));
    EXPECT_TRUE(succeeded(rig.create(desc)));
}

TEST(State, EachFieldReachesADriverAndIsDescribedBack) {
    std::vector<Variation> left = all_variations();
    for (const Driver driver : {Driver::lavapipe, Driver::radv_null}) {
        Rig rig(driver, rules_only());
        Echo echo(rig);
        EXPECT_TRUE(echo.round_trip(plain_compute(7)));
        std::erase_if(left, [&](const Variation& variation) {
            SCOPED_TRACE(variation.field);
            return echo.round_trip(variation.desc);
        });
    }
    for (const Variation& variation : left) {
        ADD_FAILURE() << "no driver took " << variation.field;
    }
}

TEST(State, AFeatureThatIsNotEnabledIsRefusedWithTheFieldAndTheFeatureNamed) {
    Rig rig(Driver::lavapipe, {.features = {"dynamicRendering"}});
    for (const Variation& variation : all_variations()) {
        if (!variation.feature.empty()) {
            const Result<Created> created = rig.create(variation.desc);
            EXPECT_TRUE(failed_with(created, Errc::unsupported, variation.field));
            EXPECT_TRUE(failed_with(created, Errc::unsupported, variation.feature));
        }
    }
    EXPECT_TRUE(failed_with(rig.create(plain_mesh()), Errc::unsupported));
    EXPECT_TRUE(failed_with(rig.create_linked(plain_graphics()), Errc::unsupported, "graphicsPipelineLibrary"));
}

TEST(State, EachDynamicStateReachesTheDriverOrIsRefusedByName) {
    for (const bool everything : {true, false}) {
        headless::DeviceOptions options = rules_only(everything);
        options.api_version = everything ? VK_API_VERSION_1_3 : VK_API_VERSION_1_1;
        Rig rig(Driver::lavapipe, options);
        Echo echo(rig);
        std::size_t taken = 0;
        for (const vulkan::DynamicRow& row : vulkan::dynamic_rows()) {
            SCOPED_TRACE(key::name_of(row.state));
            PsoDesc desc = everything ? plain_tessellation() : plain_graphics();
            desc.state.dynamic = {row.state};
            if (echo.round_trip(desc)) {
                ++taken;
            } else {
                EXPECT_TRUE(
                    failed_with(rig.create(desc), Errc::unsupported, "state.dynamic: " + key::name_of(row.state)));
            }
        }
        EXPECT_GE(taken, everything ? 43U : 7U);
        EXPECT_TRUE(everything || taken == 7);
    }
}

TEST(State, WhatIsPastALimitIsRefusedWithTheFieldNamed) {
    Rig rig(Driver::lavapipe, {.everything = true, .without = {"VK_KHR_ray_tracing_pipeline"}});
    const std::pair<std::string, std::string> settings[] = {
        {"vertex_input.bindings[0].stride", "100000"},
        {"vertex_input.attributes[1].offset", "100000"},
        {"vertex_input.attributes[1].location", "200"},
        {"vertex_input.attributes[1].format", "rg4_unorm"},
        {"vertex_input.patch_size", "200"},
        {"state.viewports.count", "200"},
        {"program.stages[0].subgroup_size", "128"},
        {"program.flags", "dispatch_base"},
        {"targets.colors[0]", "rgba64_float"},
        {"targets.samples", "64"},
        {"targets.view_mask", "2147483648"},
    };
    for (const auto& [field, value] : settings) {
        PsoDesc desc = plain_tessellation();
        must(key::set_field(desc, field, value));
        EXPECT_TRUE(failed_with(rig.create(desc), Errc::unsupported, field)) << field;
    }
    PsoDesc desc = plain_graphics();
    desc.targets.colors = {Format::rgba8_uint};
    desc.state.blend.targets[0].enable = true;
    EXPECT_TRUE(failed_with(rig.create(desc), Errc::unsupported, "cannot blend rgba8_uint"));
    desc = plain_graphics();
    desc.state.viewports.fixed = {{.width = 1e9F, .height = 1}};
    EXPECT_TRUE(failed_with(rig.create(desc), Errc::unsupported, "state.viewports.fixed[0]"));
    desc = plain_compute();
    desc.program.kind = PipelineKind::ray_tracing;
    EXPECT_TRUE(failed_with(rig.create(desc), Errc::unsupported, "program.kind"));
}

TEST(State, AStreamReachesADriverThatCanSelectOne) {
    Rig rig(Driver::radv_null);
    PsoDesc desc = plain_graphics();
    desc.state.raster.stream = 1;
    EXPECT_TRUE(failed_with(rig.create(desc), Errc::unsupported, "state.raster.stream"));

    // No driver here can, so this one is made to say so; it ignores the struct.
    Echo echo(rig, [](Spy& spy) {
        spy.replace<PFN_vkGetPhysicalDeviceProperties2>("vkGetPhysicalDeviceProperties2", [](auto real, auto gpu,
                                                                                             auto* all) {
            real(gpu, all);
            using Streams = VkPhysicalDeviceTransformFeedbackPropertiesEXT;
            const_cast<Streams*>(vulkan::find_in<Streams>(
                                     all->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_PROPERTIES_EXT))
                ->transformFeedbackRasterizationStreamSelect = VK_TRUE;
        });
    });
    EXPECT_TRUE(echo.round_trip(desc));
}

TEST(State, ADescribedPipelineThatDiscardsMatchesTheTargetsOfItsDraws) {
    Rig rig;
    Canvas canvas(rig.device());
    Echo echo(rig);
    PsoDesc desc = plain_graphics();
    desc.program.stages.pop_back();
    desc.state.raster.discard = true;
    ASSERT_TRUE(echo.round_trip(desc));
    EXPECT_THAT(canvas.paint(must(rig.create(echo.seen())).pipeline), testing::Each(Canvas::background));
}

TEST(State, ADynamicConservativeModeComesWithTheStructThatHoldsItsOverestimation) {
    // No driver here has the dynamic mode, so the backend is told that it is enabled, and the driver never sees it.
    VkPhysicalDeviceExtendedDynamicState3FeaturesEXT dynamic_mode{
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTENDED_DYNAMIC_STATE_3_FEATURES_EXT,
        .extendedDynamicState3ConservativeRasterizationMode = VK_TRUE};
    const VkPhysicalDeviceDynamicRenderingFeatures rendering{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES, &dynamic_mode, VK_TRUE};
    const char* const extensions[] = {"VK_EXT_extended_dynamic_state3", "VK_EXT_conservative_rasterization"};
    VkDeviceCreateInfo claimed{.pNext = &rendering, .enabledExtensionCount = 2, .ppEnabledExtensionNames = extensions};

    Rig rig(Driver::radv_null);
    Spy spy(rig.device().config());
    spy.config.device_info = &claimed;
    bool has_struct = false;
    spy.replace<PFN_vkCreateGraphicsPipelines>(
        "vkCreateGraphicsPipelines", [&](auto, auto, auto, auto, auto* info, auto...) {
            has_struct = vulkan::find_in<VkBaseInStructure>(
                             info->pRasterizationState->pNext,
                             VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT) != nullptr;
            return VK_ERROR_UNKNOWN;
        });
    PsoDesc desc = plain_graphics();
    desc.state.dynamic = {Dynamic::conservative};
    rig.restart(spy.config);
    EXPECT_TRUE(failed_with(rig.create(desc), Errc::failed, "vkCreateGraphicsPipelines"));
    EXPECT_TRUE(has_struct);

    claimed.enabledExtensionCount = 1;
    rig.restart(spy.config);
    EXPECT_TRUE(failed_with(rig.create(desc), Errc::unsupported, "VK_EXT_conservative_rasterization"));
}

TEST(State, ATargetWithNoFormatAtAllIsRefusedByName) {
    Rig rig;
    PsoDesc desc = plain_graphics();
    desc.targets.formatless = true;
    EXPECT_TRUE(failed_with(rig.create(desc), Errc::unsupported, "targets.formatless"));
}

TEST(State, UnusedTargetsNeedNoIndependentBlending) {
    Rig rig(Driver::lavapipe, rules_only(false));
    PsoDesc desc = plain_graphics();
    desc.targets.colors = {Format::rgba8_unorm, Format::undefined};
    desc.state.blend.targets[0].enable = true;
    EXPECT_TRUE(succeeded(rig.create(desc)));
}

/// Takes one random piece of state at a time, so that a fair share is within what the device has.
PsoDesc random_variation(RandomDescs& random) {
    const DynamicSet seldom_offered =
        DynamicSet::from_bits(~std::uint64_t{0} << vulkan::index(Dynamic::sample_locations)) |
        DynamicSet{Dynamic::shading_rate, Dynamic::stream, Dynamic::conservative, Dynamic::overestimation};
    const PsoDesc from = random.next();
    PsoDesc desc = plain_graphics();
    const auto maybe = [&random](auto& field, const auto& value) { field = random.one_in(3) ? value : field; };
    maybe(desc.state.raster, from.state.raster);
    maybe(desc.state.viewports, from.state.viewports);
    maybe(desc.state.multisample, from.state.multisample);
    maybe(desc.state.depth_stencil, from.state.depth_stencil);
    maybe(desc.state.blend, from.state.blend);
    maybe(desc.state.shading_rate, from.state.shading_rate);
    maybe(desc.state.dynamic, DynamicSet::from_bits(random.bits() & random.bits()) - seldom_offered);
    maybe(desc.program.flags, from.program.flags);
    maybe(desc.targets, from.targets);
    maybe(desc.vertex_input.primitive_restart, true);
    desc.targets.pass = {};
    desc.vertex_input.topology = static_cast<Topology>(random.below(10));
    return desc;
}

TEST(State, RandomStateIsEitherRefusedOrValid) {
    for (const auto& [driver, everything] :
         {std::pair(Driver::lavapipe, true), std::pair(Driver::lavapipe, false), std::pair(Driver::radv_null, true)}) {
        Rig rig(driver, rules_only(everything));
        Echo echo(rig);
        RandomDescs random(1);
        int taken = 0;
        for (int i = 0; i < 400 && !HasFailure(); ++i) {
            const Result<PsoDesc> desc = canonical(random_variation(random));
            SCOPED_TRACE(i);
            taken += desc && echo.round_trip(*desc) ? 1 : 0;
        }
        EXPECT_GE(taken, 20);
    }
}

} // namespace
} // namespace pso::test
