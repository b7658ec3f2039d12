// State that descriptions have no field for. Each test changes a create info on its way to the driver, and expects the
// description of that info to draw the same.
#include "registry/structs.gen.hpp"
#include "vulkan/support/canvas.hpp"
#include "vulkan/support/compile.hpp"
#include "vulkan/support/rig.hpp"
#include "vulkan/support/spy.hpp"

#include <psocache/binder.hpp>
#include <psocache/cache.hpp>

#include <gmock/gmock.h>

namespace pso::test {
namespace {

/// The blocks are the backend's own, so they may be written to.
template <class Block>
Block& writable(const Block* block) {
    return *const_cast<Block*>(block);
}

template <class Block, class Extension>
void extend(const Block* block, Extension& extension) {
    extension.pNext = std::exchange(writable(block).pNext, &extension);
}

class NewerState : public testing::Test {
protected:
    using Info = VkGraphicsPipelineCreateInfo;

    /// Leaves the description in `desc`, and answers the picture.
    Pixels expect_the_same(const std::function<void(const Info&)>& change) {
        Spy spy(rig.device().config());
        const vulkan::Resolver resolver{
            .shader =
                [&](const VkPipelineShaderStageCreateInfo& stage) {
                    return desc.program.stages[stage.stage == VK_SHADER_STAGE_FRAGMENT_BIT ? 1 : 0].shader;
                },
            .layout = [&](VkPipelineLayout) { return desc.layout; }};
        PsoDesc described;
        spy.replace<PFN_vkCreateGraphicsPipelines>(
            "vkCreateGraphicsPipelines",
            [&](auto real, VkDevice device, VkPipelineCache with, std::uint32_t count, const Info* info, auto... rest) {
                change(*info);
                described = must(vulkan::describe(*info, resolver));
                return real(device, with, count, info, rest...);
            });
        rig.restart(spy.config);
        const Pipeline reference = must(rig.create(desc)).pipeline;
        const Pixels expected = canvas.paint([&](VkCommandBuffer commands) {
            rig.device().vk().vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, vulkan::pipeline(reference));
            draw(commands);
        });
        EXPECT_NE(described, must(canonical(desc)));
        desc = described;
        for (const bool shortcuts : {false, true}) {
            open({.fast_link = shortcuts, .fold = shortcuts});
            EXPECT_TRUE(paint(desc) == expected) << (shortcuts ? "linked and folded" : "whole");
            EXPECT_EQ(cache->stats().linked, shortcuts ? 1U : 0U);
        }
        return expected;
    }

    void expect_it_folds() {
        PsoDesc culled = desc;
        culled.state.raster.cull = Cull::both;
        EXPECT_THAT(paint(culled), testing::Each(Canvas::background));
        EXPECT_EQ(cache->stats().resident, 1U);
    }

    void open(Options options) {
        options.workers.deterministic = true;
        options.log = [](LogLevel level, std::string_view message) { EXPECT_LT(level, LogLevel::warning) << message; };
        cache = Cache::open(rig.new_backend(), rig.source, options);
    }

    Pixels paint(const PsoDesc& wanted) {
        return canvas.paint([&](VkCommandBuffer commands) {
            Binder binder(*cache);
            binder.begin(vulkan::commands(commands));
            binder.set(must(cache->intern(wanted)));
            ASSERT_TRUE(binder.bind(OnMiss::block));
            draw(commands);
        });
    }

    void draw(VkCommandBuffer commands) {
        before_draw(commands);
        canvas.draw_scene(commands);
    }

    /// A command that is newer than the headers.
    template <class... Arguments>
    void call(const char* name, VkCommandBuffer commands, Arguments... arguments) {
        const vulkan::Config config = rig.device().config();
        reinterpret_cast<void (*)(VkCommandBuffer, Arguments...)>(config.get_instance_proc_addr(config.instance, name))(
            commands, arguments...);
    }

    Rig rig{Driver::latest, {.features = {"pipelineRobustness"}, .everything = true}};
    Canvas canvas{rig.device()};
    PsoDesc desc = plain_graphics();
    const Pixels plain = canvas.paint(must(rig.create(desc)).pipeline);
    Canvas::Recorder before_draw = [](VkCommandBuffer) {};
    std::unique_ptr<Cache> cache;
};

TEST_F(NewerState, Robustness) {
    registry::PipelineRobustnessCreateInfo of_pipeline{.storageBuffers = 2, .vertexInputs = 3};
    registry::PipelineRobustnessCreateInfo of_stage{.images = 2};
    EXPECT_TRUE(expect_the_same([&](const Info& info) {
                    extend(&info, of_pipeline);
                    extend(&info.pStages[1], of_stage);
                }) == plain);
    expect_it_folds();
}

TEST_F(NewerState, LocalRead) {
    rig.source.set(desc.program.stages[1].shader, compile_glsl(Stage::fragment, R"(
        layout(location = 0) in vec4 shade;
        layout(location = 1) flat in vec4 facet;
        layout(location = 2) out vec4 color;
        void main() { color = shade; })"));
    const std::uint32_t moved = 2;
    registry::RenderingAttachmentLocationInfo locations{.colorAttachmentCount = 1, .pColorAttachmentLocations = &moved};
    const registry::RenderingAttachmentLocationInfo command = locations;
    registry::RenderingInputAttachmentIndexInfo inputs{.colorAttachmentCount = 1};
    before_draw = [&](VkCommandBuffer commands) { call("vkCmdSetRenderingAttachmentLocations", commands, &command); };
    EXPECT_TRUE(expect_the_same([&](const Info& info) {
                    extend(&info, locations);
                    extend(&info, inputs);
                }) == plain);
    expect_it_folds();
}

TEST_F(NewerState, DescriptorHeap) {
    rig.source.set(desc.program.stages[1].shader, compile_glsl(Stage::fragment, R"(
        layout(binding = 3) uniform Paint { vec4 tint; };
        layout(location = 0) in vec4 shade;
        layout(location = 1) flat in vec4 facet;
        layout(location = 0) out vec4 color;
        void main() { color = tint + shade * facet * 0; })"));
    constexpr std::uint32_t from_push_data = 5;
    const registry::DescriptorSetAndBindingMappingEXT mapping{.firstBinding = 3,
                                                              .bindingCount = 1,
                                                              .resourceMask = 0x7fffffff,
                                                              .source = from_push_data,
                                                              .sourceData = {.pushDataOffset = 16}};
    registry::ShaderDescriptorSetAndBindingMappingInfoEXT mappings{.mappingCount = 1, .pMappings = &mapping};
    registry::PipelineCreateFlags2CreateInfo flags{.flags = std::uint64_t{1} << 36};
    const std::array<float, 4> tint{0, 1, 0, 1};
    const struct {
        std::uint32_t type = 1000135004;
        const void* next = nullptr;
        std::uint32_t offset;
        const void* data;
        std::size_t size;
    } push{.offset = 16, .data = tint.data(), .size = sizeof tint};
    before_draw = [&](VkCommandBuffer commands) { call("vkCmdPushDataEXT", commands, &push); };
    EXPECT_THAT(expect_the_same([&](const Info& info) {
                    writable(&info).layout = VK_NULL_HANDLE;
                    extend(&info, flags);
                    extend(&info.pStages[1], mappings);
                }),
                testing::Contains(0xff00ff00));
    EXPECT_FALSE(desc.layout);
    expect_it_folds();
    desc.program.stages[1].vulkan.clear();
    open({});
    cache->precache(std::array{must(cache->declare(desc))}).wait();
    EXPECT_THAT(cache->report().failures.at(0).error.message, testing::HasSubstr("binding 3, which has no mapping"));
}

TEST_F(NewerState, ADynamicStateWithoutAnEnumerator) {
    std::vector<VkDynamicState> states;
    before_draw = [&](VkCommandBuffer commands) {
        call("vkCmdSetAttachmentFeedbackLoopEnableEXT", commands, VkImageAspectFlags{0});
    };
    EXPECT_TRUE(expect_the_same([&](const Info& info) {
                    VkPipelineDynamicStateCreateInfo& dynamic = writable(info.pDynamicState);
                    states.assign(dynamic.pDynamicStates, dynamic.pDynamicStates + dynamic.dynamicStateCount);
                    states.push_back(static_cast<VkDynamicState>(1000524000));
                    dynamic.pDynamicStates = states.data();
                    dynamic.dynamicStateCount = static_cast<std::uint32_t>(states.size());
                }) == plain);
    expect_it_folds();
}

TEST_F(NewerState, DepthBiasRepresentation) {
    desc.state.depth_stencil = {.depth_test = true, .depth_compare = Compare::less};
    desc.state.raster.depth_bias = {.enable = true, .constant = 0.5F};
    const Pixels in_least_steps = canvas.paint(must(rig.create(desc)).pipeline);
    registry::DepthBiasRepresentationInfoEXT as_float{.depthBiasRepresentation = 2};
    EXPECT_FALSE(expect_the_same([&](const Info& info) { extend(info.pRasterizationState, as_float); }) ==
                 in_least_steps);
}

TEST_F(NewerState, AdvancedBlendingInRasterisationOrder) {
    registry::PipelineColorBlendAdvancedStateCreateInfoEXT advanced{.dstPremultiplied = VK_TRUE,
                                                                    .blendOverlap = VK_BLEND_OVERLAP_UNCORRELATED_EXT};
    desc.state.blend.targets[0].enable = true;
    EXPECT_FALSE(expect_the_same([&](const Info& info) {
                     extend(info.pColorBlendState, advanced);
                     writable(info.pColorBlendState).flags =
                         VK_PIPELINE_COLOR_BLEND_STATE_CREATE_RASTERIZATION_ORDER_ATTACHMENT_ACCESS_BIT_EXT;
                     VkPipelineColorBlendAttachmentState& target = writable(info.pColorBlendState->pAttachments);
                     target.colorBlendOp = target.alphaBlendOp = VK_BLEND_OP_MULTIPLY_EXT;
                 }) == plain);
}

TEST_F(NewerState, ColorWriteEnables) {
    const VkBool32 off = VK_FALSE;
    registry::PipelineColorWriteCreateInfoEXT writes{.attachmentCount = 1, .pColorWriteEnables = &off};
    EXPECT_THAT(expect_the_same([&](const Info& info) { extend(info.pColorBlendState, writes); }),
                testing::Each(Canvas::background));
}

TEST_F(NewerState, SampleLocationsRenderedToASingleSample) {
    desc.targets.samples = canvas.samples = 4;
    const Pixels standard = canvas.paint(must(rig.create(desc)).pipeline);
    const std::array<registry::SampleLocationEXT, 4> corner{};
    registry::PipelineSampleLocationsStateCreateInfoEXT locations{
        .sampleLocationsEnable = VK_TRUE,
        .sampleLocationsInfo = {.sampleLocationsPerPixel = 4,
                                .sampleLocationGridSize = {1, 1},
                                .sampleLocationsCount = 4,
                                .pSampleLocations = corner.data()}};
    EXPECT_FALSE(expect_the_same([&](const Info& info) { extend(info.pMultisampleState, locations); }) == standard);
}

TEST_F(NewerState, AnImmutableSamplerWithAConversion) {
    const VkSamplerYcbcrConversionCreateInfo conversion{.format = VK_FORMAT_G8_B8R8_2PLANE_420_UNORM,
                                                        .ycbcrModel = VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_709,
                                                        .xChromaOffset = VK_CHROMA_LOCATION_COSITED_EVEN,
                                                        .yChromaOffset = VK_CHROMA_LOCATION_COSITED_EVEN};
    const registry::SamplerYcbcrConversionInfo converts{.conversion = 1};
    constexpr VkSamplerAddressMode clamp = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    const VkSamplerCreateInfo sampler{
        .pNext = &converts, .addressModeU = clamp, .addressModeV = clamp, .addressModeW = clamp};
    VkSampler handle = VK_NULL_HANDLE;
    const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1,
                                               VK_SHADER_STAGE_FRAGMENT_BIT, &handle};
    const VkDescriptorSetLayoutCreateInfo set{.bindingCount = 1, .pBindings = &binding};
    desc.layout = rig.source.add_layout(
        must(vulkan::layout_recipe({.sets = {&set, 1},
                                    .sampler = [&](VkSampler) { return &sampler; },
                                    .conversion = [&](VkSamplerYcbcrConversion) { return &conversion; }})));
    Spy spy(rig.device().config());
    VkSamplerYcbcrConversionCreateInfo seen{};
    spy.replace<PFN_vkCreateSamplerYcbcrConversion>("vkCreateSamplerYcbcrConversion",
                                                    [&](auto real, VkDevice device, const auto* info, auto... rest) {
                                                        seen = *info;
                                                        return real(device, info, rest...);
                                                    });
    rig.restart(spy.config);
    EXPECT_TRUE(canvas.paint(must(rig.create(desc)).pipeline) == plain);
    EXPECT_EQ(seen.ycbcrModel, conversion.ycbcrModel);
}

TEST_F(NewerState, LibrariesWithANullSetArePrecachedAndLinked) {
    const std::array<VkDescriptorSetLayoutCreateInfo, 2> sets{result_set, result_set};
    const auto layout = [&](std::uint64_t null_sets) {
        return rig.source.add_layout(must(vulkan::layout_recipe(
            {.sets = sets, .flags = VK_PIPELINE_LAYOUT_CREATE_INDEPENDENT_SETS_BIT_EXT, .null_sets = null_sets})));
    };
    open({});
    PsoDesc link{.layout = layout(0)};
    std::vector<Handle> libraries;
    for (const Part part : {Part::vertex_input, Part::pre_raster, Part::fragment, Part::output}) {
        PsoDesc library = rig.backend().reduce(part, must(canonical(desc)));
        library.program.flags.add(ProgramFlag::library);
        library.program.parts = {part};
        library.layout = library.program.stages.empty() ? LayoutId{} : layout(part == Part::fragment ? 1 : 2);
        libraries.push_back(must(cache->declare(library)));
        link.program.libraries.push_back(must(digest(library)));
    }
    cache->precache(libraries).wait();
    EXPECT_EQ(cache->stats().compiled, 4U);
    EXPECT_TRUE(canvas.paint(cache->get(must(cache->declare(link)), OnMiss::block).pipeline) == plain);
    EXPECT_EQ(cache->stats().compiled, 5U);
}

} // namespace
} // namespace pso::test
