// That each field is described is shown in state_test.cpp, from create infos that a driver has accepted.
#include "support/results.hpp"
#include "vulkan/chain.hpp"

#include <psocache/vulkan.hpp>

#include <gmock/gmock.h>

namespace pso::test {
namespace {

/// Following it crashes.
template <class T>
void poison(const T*& pointer) {
    pointer = reinterpret_cast<const T*>(std::uintptr_t{16});
}

template <class VulkanHandle>
VulkanHandle numbered(std::uint64_t number) {
    return vulkan::handle<VulkanHandle>(NativeObject{number});
}

class Describe : public testing::Test {
protected:
    Result<PsoDesc> describe() {
        dynamic_.dynamicStateCount = vulkan::count_of(states_);
        dynamic_.pDynamicStates = states_.data();
        return vulkan::describe(info_, resolver_);
    }

    std::array<VkPipelineShaderStageCreateInfo, 2> stages_{{
        {.stage = VK_SHADER_STAGE_FRAGMENT_BIT, .module = numbered<VkShaderModule>(2), .pName = "shade"},
        {.stage = VK_SHADER_STAGE_VERTEX_BIT, .module = numbered<VkShaderModule>(1), .pName = "main"},
    }};
    VkPipelineVertexInputStateCreateInfo input_{};
    VkPipelineInputAssemblyStateCreateInfo assembly_{.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP};
    VkPipelineViewportStateCreateInfo viewport_{.viewportCount = 1, .scissorCount = 1};
    VkPipelineRasterizationStateCreateInfo raster_{.cullMode = VK_CULL_MODE_BACK_BIT, .lineWidth = 1};
    VkPipelineMultisampleStateCreateInfo multisample_{.rasterizationSamples = VK_SAMPLE_COUNT_4_BIT};
    VkPipelineDepthStencilStateCreateInfo depth_{.depthTestEnable = VK_TRUE, .depthCompareOp = VK_COMPARE_OP_GREATER};
    VkPipelineColorBlendAttachmentState target_{.colorWriteMask = VK_COLOR_COMPONENT_G_BIT};
    VkPipelineColorBlendStateCreateInfo blend_{.attachmentCount = 1, .pAttachments = &target_};
    std::vector<VkDynamicState> states_{VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
    VkPipelineDynamicStateCreateInfo dynamic_{};
    VkFormat color_ = VK_FORMAT_R8G8B8A8_SRGB;
    VkPipelineRenderingCreateInfo rendering_{
        VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr, 0, 1, &color_, VK_FORMAT_D32_SFLOAT};
    VkGraphicsPipelineCreateInfo info_{{},         &rendering_,    0,
                                       2,          stages_.data(), &input_,
                                       &assembly_, nullptr,        &viewport_,
                                       &raster_,   &multisample_,  &depth_,
                                       &blend_,    &dynamic_,      numbered<VkPipelineLayout>(3)};
    vulkan::Resolver resolver_{
        .shader =
            [](const auto& stage) { return ShaderId{.low = static_cast<std::uint64_t>(vulkan::native(stage.module))}; },
        .layout =
            [](VkPipelineLayout layout) {
                return LayoutId{.low = static_cast<std::uint64_t>(vulkan::native(layout))};
            }};
    const PsoDesc expected_{
        .program = {.stages = {{Stage::vertex, {.low = 1}}, {Stage::fragment, {.low = 2}, "shade"}}},
        .layout = {.low = 3},
        .vertex_input = {.topology = Topology::triangle_strip},
        .state = {.raster = {.cull = Cull::back},
                  .depth_stencil = {.depth_test = true, .depth_compare = Compare::greater},
                  .blend = {.targets = {{{.write_mask = {Channel::g}}}}}},
        .targets = {.colors = {Format::rgba8_srgb}, .depth = Format::d32_float, .samples = 4}};
};

TEST_F(Describe, WhatOnlySaysHowToCreateIsLeftOut) {
    EXPECT_EQ(must(describe()), expected_);
    VkPipelineCreationFeedbackCreateInfo feedback{VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO};
    VkPipelineRobustnessCreateInfoEXT defaults{VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT};
    vulkan::prepend(info_, feedback);
    vulkan::prepend(info_, defaults);
    info_.flags = VK_PIPELINE_CREATE_DERIVATIVE_BIT | VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
    EXPECT_EQ(must(describe()), expected_);
}

TEST_F(Describe, PointersAndValuesUnderDynamicStateAreIgnored) {
    states_.insert(states_.end(), {VK_DYNAMIC_STATE_VERTEX_INPUT_EXT, VK_DYNAMIC_STATE_SAMPLE_MASK_EXT,
                                   VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT, VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT,
                                   VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT, VK_DYNAMIC_STATE_CULL_MODE});
    const PsoDesc clean = must(describe());
    poison(info_.pVertexInputState);
    poison(info_.pTessellationState);
    poison(viewport_.pViewports);
    poison(viewport_.pScissors);
    poison(multisample_.pSampleMask);
    poison(blend_.pAttachments);
    raster_.cullMode = 0xdeadbeef;
    EXPECT_EQ(must(describe()), clean);
}

TEST_F(Describe, StaticDiscardIgnoresEverythingAfterIt) {
    raster_.rasterizerDiscardEnable = VK_TRUE;
    states_.push_back(VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE);
    EXPECT_EQ(must(describe()).state.depth_stencil, expected_.state.depth_stencil);
    states_.pop_back();
    poison(info_.pViewportState);
    poison(info_.pMultisampleState);
    poison(info_.pDepthStencilState);
    poison(info_.pColorBlendState);
    EXPECT_TRUE(must(describe()).state.raster.discard);
}

TEST_F(Describe, StaticDiscardKeepsTheFormatsThatDrawsMustMatch) {
    raster_.rasterizerDiscardEnable = VK_TRUE;
    EXPECT_EQ(must(describe()).targets, (Targets{.colors = {Format::rgba8_srgb}, .depth = Format::d32_float}));
    rendering_.pColorAttachmentFormats = nullptr;
    EXPECT_EQ(must(describe()).targets, (Targets{.colors = {Format::undefined}, .depth = Format::d32_float}));
    info_.pNext = nullptr;
    EXPECT_EQ(must(describe()).targets, Targets{});
}

TEST_F(Describe, ADiscardingLibraryTakesItsFormatsFromTheLink) {
    raster_.rasterizerDiscardEnable = VK_TRUE;
    const PsoDesc whole = must(describe());
    VkPipelineRenderingCreateInfo ignored = rendering_;
    poison(ignored.pColorAttachmentFormats);
    const VkGraphicsPipelineLibraryCreateInfoEXT parts{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
                                                       &ignored, 7};
    VkGraphicsPipelineCreateInfo library = info_;
    library.pNext = &parts;
    library.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    resolver_.library = [&](VkPipeline) { return &library; };
    const std::array handles{numbered<VkPipeline>(1)};
    VkPipelineLibraryCreateInfoKHR link{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, &rendering_, 1,
                                        handles.data()};
    info_ = {.pNext = &link, .layout = info_.layout};
    EXPECT_EQ(must(describe()), whole);
    link.pNext = nullptr;
    EXPECT_EQ(must(describe()).targets, Targets{});
}

TEST_F(Describe, ATargetWithAnExternalFormatKeepsItsWriteMask) {
    color_ = VK_FORMAT_UNDEFINED;
    resolver_.extension = [](const VkBaseInStructure&, const auto* /*stage*/, PsoDesc& desc) {
        desc.state.extension.push_back(std::byte{1});
        return true;
    };
    // Android's struct and OpenHarmony's.
    for (const std::uint32_t type : {1000129005U, 1000452005U}) {
        struct {
            std::uint32_t type;
            const void* next = nullptr;
            std::uint64_t format = 0;
        } external{type};
        rendering_.pNext = &external;
        poison(info_.pColorBlendState);
        const PsoDesc unused = must(describe());

        external.format = 0x7fa30c04;
        info_.pColorBlendState = &blend_;
        target_.colorWriteMask = 0x1;
        EXPECT_EQ(must(describe()).state.blend.targets[0].write_mask, Flags<Channel>{Channel::r});
        target_.colorWriteMask = 0xf;
        EXPECT_EQ(must(describe()), unused) << "rows that were right keep their digest";
        info_.pColorBlendState = nullptr;
        EXPECT_EQ(must(describe()), unused);
    }
}

TEST_F(Describe, StateOfAbsentTargetsAndOfMeshInputIsIgnored) {
    color_ = rendering_.depthAttachmentFormat = VK_FORMAT_UNDEFINED;
    stages_[1].stage = VK_SHADER_STAGE_MESH_BIT_EXT;
    poison(info_.pDepthStencilState);
    poison(info_.pColorBlendState);
    poison(info_.pVertexInputState);
    poison(info_.pInputAssemblyState);
    EXPECT_EQ(must(describe()).program.kind, PipelineKind::mesh);
}

TEST_F(Describe, ARenderPassReplacesTheRenderingStruct) {
    info_.renderPass = numbered<VkRenderPass>(4);
    info_.subpass = 2;
    poison(rendering_.pColorAttachmentFormats);
    poison(info_.pDepthStencilState);
    EXPECT_TRUE(failed_with(describe(), Errc::invalid, "Resolver::subpass"));
    resolver_.subpass = [](VkRenderPass, std::uint32_t) { return Targets{.pass = {.low = 4}}; };
    EXPECT_TRUE(failed_with(describe(), Errc::invalid, "no formats"));
    resolver_.subpass = [](VkRenderPass, std::uint32_t) {
        return Targets{.colors = {Format::r8_unorm}, .pass = {.low = 4}};
    };
    EXPECT_EQ(must(describe()).targets,
              (Targets{.colors = {Format::r8_unorm}, .samples = 4, .pass = {.low = 4}, .subpass = 2}));
}

TEST_F(Describe, WhatADescriptionCannotHoldIsRefusedByName) {
    const VkSubpassShadingPipelineCreateInfoHUAWEI foreign{
        VK_STRUCTURE_TYPE_SUBPASS_SHADING_PIPELINE_CREATE_INFO_HUAWEI};
    for (const void** chain : {&rendering_.pNext, &stages_[0].pNext, &input_.pNext, &assembly_.pNext, &viewport_.pNext,
                               &raster_.pNext, &multisample_.pNext, &depth_.pNext, &blend_.pNext, &dynamic_.pNext}) {
        *chain = &foreign;
        EXPECT_TRUE(failed_with(describe(), Errc::unsupported, "VkSubpassShadingPipelineCreateInfoHUAWEI"));
        *chain = nullptr;
    }
    states_.push_back(static_cast<VkDynamicState>(1999999000));
    EXPECT_TRUE(failed_with(describe(), Errc::unsupported, "dynamic state 1999999000"));
}

TEST_F(Describe, ValuesThatHaveNoEnumeratorOfOursAreStored) {
    const PsoDesc plain = must(describe());
    const auto stored = [&](auto& field, auto value, std::string_view name) {
        const auto before = std::exchange(field, value);
        EXPECT_THAT(differences(must(describe()), plain),
                    testing::Contains(testing::Field(&Difference::wanted, testing::HasSubstr(std::string(name)))));
        field = before;
    };
    stored(raster_.polygonMode, VK_POLYGON_MODE_FILL_RECTANGLE_NV, "VK_POLYGON_MODE_FILL_RECTANGLE_NV");
    stored(blend_.flags, 1U, "RASTERIZATION_ORDER");
    stored(target_,
           VkPipelineColorBlendAttachmentState{
               .blendEnable = VK_TRUE, .colorBlendOp = VK_BLEND_OP_SCREEN_EXT, .alphaBlendOp = VK_BLEND_OP_SCREEN_EXT},
           "VK_BLEND_OP_SCREEN_EXT");
}

TEST_F(Describe, TheEngineCanCarryAStructAsExtensionBytes) {
    VkPipelineRobustnessCreateInfoEXT robustness{VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT};
    robustness.images = VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_ROBUST_IMAGE_ACCESS_EXT;
    resolver_.extension = [](const VkBaseInStructure& next, const auto* /*stage*/, PsoDesc& desc) {
        desc.state.extension.push_back(
            static_cast<std::byte>(vulkan::as<VkPipelineRobustnessCreateInfoEXT>(next).images));
        return true;
    };
    rendering_.pNext = &robustness;
    EXPECT_EQ(must(describe()).state.extension, std::vector{std::byte{2}});
    stages_[0].stage = VK_SHADER_STAGE_COMPUTE_BIT;
    const VkComputePipelineCreateInfo compute{.pNext = &robustness, .stage = stages_[0]};
    EXPECT_EQ(must(vulkan::describe(compute, resolver_)).program.extension, std::vector{std::byte{2}});
}

TEST_F(Describe, AStagesDefaultRobustnessCountsWhereItOverridesThePipelines) {
    const VkPipelineRobustnessCreateInfoEXT usual{VK_STRUCTURE_TYPE_PIPELINE_ROBUSTNESS_CREATE_INFO_EXT};
    VkPipelineRobustnessCreateInfoEXT robust = usual;
    robust.images = VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_ROBUST_IMAGE_ACCESS_EXT;
    resolver_.extension = [](const VkBaseInStructure&, const VkPipelineShaderStageCreateInfo* stage, PsoDesc& desc) {
        desc.state.extension.push_back(stage != nullptr ? static_cast<std::byte>(stage->stage) : std::byte{0});
        return true;
    };
    stages_[0].pNext = &usual;
    EXPECT_TRUE(must(describe()).state.extension.empty());
    rendering_.pNext = &robust;
    EXPECT_EQ(must(describe()).state.extension, (std::vector{std::byte{VK_SHADER_STAGE_FRAGMENT_BIT}, std::byte{0}}));
}

TEST_F(Describe, WideFlagsAndColourWritesTakeThePlaceOfOlderFields) {
    const struct {
        std::uint32_t type = 1000470005;
        const void* next = nullptr;
        std::uint64_t flags = VK_PIPELINE_CREATE_DESCRIPTOR_BUFFER_BIT_EXT;
    } wide;
    rendering_.pNext = &wide;
    info_.flags = VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT;
    const VkBool32 off = VK_FALSE;
    const VkPipelineColorWriteCreateInfoEXT writes{VK_STRUCTURE_TYPE_PIPELINE_COLOR_WRITE_CREATE_INFO_EXT, nullptr, 1,
                                                   &off};
    blend_.pNext = &writes;
    EXPECT_EQ(must(describe()).program.flags, Flags<ProgramFlag>{ProgramFlag::descriptor_buffer});
    EXPECT_TRUE(must(describe()).state.blend.targets[0].write_mask.empty());
    states_.push_back(VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT);
    EXPECT_FALSE(must(describe()).state.vulkan.empty()) << "no write mask can stand in for it now";
}

TEST_F(Describe, ABrokenCreateInfoOrAResolversErrorIsReported) {
    const VkSpecializationMapEntry entry{5, 2, 4};
    const VkSpecializationInfo constants{1, &entry, 4, "abc"};
    stages_[0].pSpecializationInfo = &constants;
    EXPECT_TRUE(failed_with(describe(), Errc::invalid, "constant 5"));
    stages_[0].pSpecializationInfo = nullptr;
    blend_.attachmentCount = 0;
    EXPECT_TRUE(failed_with(describe(), Errc::invalid, "colour target 0"));
    info_.pMultisampleState = nullptr;
    EXPECT_TRUE(failed_with(describe(), Errc::invalid, "pMultisampleState"));
    resolver_.layout = [](VkPipelineLayout) { return Error{Errc::not_found, "no such layout"}; };
    EXPECT_TRUE(failed_with(describe(), Errc::not_found, "no such layout"));
}

TEST_F(Describe, LinkedLibrariesAreOnePipeline) {
    states_.push_back(VK_DYNAMIC_STATE_DEPTH_BIAS);
    const PsoDesc whole = must(describe());
    std::array<VkGraphicsPipelineLibraryCreateInfoEXT, 4> parts{};
    std::array<VkGraphicsPipelineCreateInfo, 4> libraries{};
    std::array<VkPipeline, 4> handles{};
    for (std::uint32_t i = 0; i < 4; ++i) {
        parts[i] = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, &rendering_, 1U << i};
        libraries[i] = info_;
        libraries[i].pNext = &parts[i];
        libraries[i].flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
        handles[i] = numbered<VkPipeline>(i + 1);
    }
    poison(libraries[0].pStages);
    poison(libraries[1].pVertexInputState);
    poison(libraries[2].pColorBlendState);
    poison(libraries[3].pRasterizationState);
    VkPipelineLibraryCreateInfoKHR link{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr, 4, handles.data()};
    info_ = {.pNext = &link, .layout = info_.layout};
    EXPECT_TRUE(failed_with(describe(), Errc::invalid, "Resolver::library"));

    resolver_.library = [&](VkPipeline handle) {
        return &libraries.at(static_cast<std::size_t>(vulkan::native(handle)) - 1);
    };
    EXPECT_EQ(must(describe()), whole);
    link.libraryCount = 3;
    EXPECT_TRUE(failed_with(describe(), Errc::invalid, "leave out a part"));
    handles[2] = handles[1];
    EXPECT_TRUE(failed_with(describe(), Errc::invalid, "same part"));
    libraries[0] = info_;
    EXPECT_TRUE(failed_with(describe(), Errc::invalid, "links itself"));
}

} // namespace
} // namespace pso::test
