// An attached device keeps Vulkan's contract, on the driver that draws and under the validation layer.
#include "vulkan/attach/renderer.hpp"
#include "vulkan/chain.hpp"
#include "vulkan/support/canvas.hpp"
#include "vulkan/support/spy.hpp"

#include <psocache/psocache.h>

#include <thread>

namespace pso::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Contract : public AttachTest {
protected:
    // Engines destroy set layouts as early as the Renderer does, though newer layers object.
    Contract() { rig.tolerate("references deleted object VkDescriptorSetLayout"); }

    [[nodiscard]] std::uint32_t value_of(VkPipeline pipeline) {
        return canvas.dispatch([&](VkCommandBuffer commands) {
            rig.device().vk().vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
        });
    }
    [[nodiscard]] Pixels picture_of(VkPipeline pipeline) { return canvas.paint(std::bit_cast<Pipeline>(pipeline)); }
    [[nodiscard]] std::size_t rows() const { return must(List::load(options.directory + "/recorded.psolist")).size(); }

    Rig rig;
    Canvas canvas{rig.device()};
};

TEST_F(Contract, DrawsTheSameInEachLaunchThoughInputsAreDestroyedAtOnce) {
    const Pixels expected = canvas.paint(must(rig.create(plain_graphics())).pipeline);
    for (const bool precached : {false, true}) {
        Renderer renderer(rig.device(), options);
        renderer.attachment->precaching().wait();
        const VkPipeline& graphics = renderer.create(renderer.graphics());
        const Renderer::Made made = renderer.create(std::array{renderer.compute(7), renderer.compute(8)});
        renderer.destroy_inputs();
        EXPECT_EQ(picture_of(graphics), expected);
        EXPECT_EQ(value_of(made.pipelines[0]), 7U);
        EXPECT_EQ(value_of(made.pipelines[1]), 8U);
        EXPECT_EQ(renderer.attachment->stats().hit, precached ? 3U : 0U);
    }
}

TEST_F(Contract, CompatiblePassesShareAPso) {
    for (const bool precached : {false, true}) {
        Renderer renderer(rig.device(), options);
        renderer.attachment->precaching().wait();
        renderer.create(renderer.graphics(renderer.pass(VK_ATTACHMENT_LOAD_OP_CLEAR)));
        renderer.create(renderer.graphics(renderer.pass(VK_ATTACHMENT_LOAD_OP_LOAD)));
        EXPECT_EQ(renderer.attachment->stats().hit, precached ? 1U : 0U);
    }
    EXPECT_EQ(rows(), 1U);
}

TEST_F(Contract, APipelineOfTheSharedPassDrawsInTheEnginesAndOtherPassesStayApart) {
    const auto shared = [](const VkRenderPassCreateInfo& info) {
        return must(vulkan::compatible_pass_recipe(must(vulkan::pass_recipe(info))));
    };
    const Bytes recipe = shared(Canvas::pass_info());
    PsoDesc desc = plain_graphics();
    desc.targets = must(vulkan::subpass_targets(rig.source.add_pass(recipe), recipe, 0));
    const Pipeline pipeline = must(rig.create(desc)).pipeline;
    const Pixels picture = canvas.paint_in_pass([&](VkCommandBuffer commands) {
        rig.device().vk().vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, vulkan::pipeline(pipeline));
        canvas.draw_scene(commands);
    });
    EXPECT_EQ(picture, canvas.paint(must(rig.create(plain_graphics())).pipeline));

    VkRenderPassCreateInfo other = Canvas::pass_info();
    const VkSubpassDependency dependency{VK_SUBPASS_EXTERNAL, 0, VK_PIPELINE_STAGE_TRANSFER_BIT,
                                         VK_PIPELINE_STAGE_VERTEX_SHADER_BIT};
    other.dependencyCount = 1;
    other.pDependencies = &dependency;
    EXPECT_NE(shared(other), recipe);
}

TEST_F(Contract, InlineCodeIsTheSamePsoAsItsModule) {
    Renderer renderer(rig.device(), options);
    renderer.create(renderer.compute(4));
    const ByteView code = spirv("plain.comp");
    const VkShaderModuleCreateInfo inline_code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size(),
                                               reinterpret_cast<const std::uint32_t*>(code.data())};
    VkComputePipelineCreateInfo info = renderer.compute(4);
    info.stage.module = VK_NULL_HANDLE;
    info.stage.pNext = &inline_code;
    EXPECT_EQ(value_of(renderer.create(info).pipelines[0]), 4U);
    const Stats stats = renderer.attachment->stats();
    EXPECT_THAT((std::array{stats.missed, stats.unsupported}), ElementsAre(1, 0));
}

TEST_F(Contract, LibrariesAreLinkedAfterTheirInputsAreGone) {
    Renderer renderer(rig.device(), options);
    const auto library = [&](VkGraphicsPipelineLibraryFlagsEXT which) {
        VkGraphicsPipelineCreateInfo info = renderer.graphics();
        VkGraphicsPipelineLibraryCreateInfoEXT parts{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
                                                     nullptr, which};
        vulkan::prepend(info, parts);
        info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
        info.stageCount = which == VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT ? 0 : 2;
        return renderer.create(info);
    };
    const std::array parts{library(1), library(2 | 4 | 8)};
    renderer.destroy_inputs();

    const VkPipelineLibraryCreateInfoKHR libraries{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr, 2,
                                                   parts.data()};
    const VkPipeline& linked = renderer.create(VkGraphicsPipelineCreateInfo{
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, .pNext = &libraries, .layout = renderer.layout()});
    EXPECT_EQ(picture_of(linked), canvas.paint(must(rig.create(plain_graphics())).pipeline));
    const Report report = renderer.attachment->report();
    EXPECT_EQ(report.stats.missed, 3U);
    EXPECT_THAT(report.failures, testing::IsEmpty());
}

TEST_F(Contract, ADerivativeGetsItsBaseAndAFailureInTheMiddleSparesTheRest) {
    Spy spy(rig.device().config());
    std::vector<VkPipeline> bases;
    VkResult failure = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    spy.replace<PFN_vkCreateComputePipelines>(
        "vkCreateComputePipelines",
        [&](auto real, VkDevice device, VkPipelineCache cache, std::uint32_t count,
            const VkComputePipelineCreateInfo* info, const VkAllocationCallbacks* allocator, VkPipeline* made) {
            bases.push_back(info->basePipelineHandle);
            *made = VK_NULL_HANDLE;
            return *static_cast<const std::uint32_t*>(info->stage.pSpecializationInfo->pData) == 13
                       ? failure
                       : real(device, cache, count, info, allocator, made);
        });
    {
        Renderer renderer(rig.device(), spy.config, options);
        std::array infos{renderer.compute(1, VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT), renderer.compute(13),
                         renderer.compute(2, VK_PIPELINE_CREATE_DERIVATIVE_BIT)};
        infos[2].basePipelineIndex = 0;
        const Renderer::Made made = renderer.create(infos);
        EXPECT_EQ(made.result, failure);
        EXPECT_EQ(made.pipelines[1], nullptr);
        EXPECT_EQ(value_of(made.pipelines[2]), 2U);
        EXPECT_THAT(bases, ElementsAre(nullptr, nullptr, made.pipelines[0]));

        failure = VK_ERROR_DEVICE_LOST;
        EXPECT_EQ(renderer.create(renderer.compute(13)).result, VK_ERROR_DEVICE_LOST);
    }
    EXPECT_EQ(rows(), 2U);
}

TEST_F(Contract, ADeviceThatIsLostWhilePrecachingLeavesTheEnginesCallsAlone) {
    {
        Renderer first(rig.device(), options);
        first.create(std::array{first.compute(1), first.compute(2)});
    }
    std::atomic<bool> lost = true;
    Spy spy(rig.device().config());
    spy.replace<PFN_vkCreateComputePipelines>("vkCreateComputePipelines", [&](auto real, auto... arguments) {
        return lost ? VK_ERROR_DEVICE_LOST : real(arguments...);
    });
    LogCollector own_log;
    options.log = own_log.sink();
    Renderer second(rig.device(), spy.config, options);
    second.attachment->precaching().wait();
    EXPECT_EQ(second.attachment->precaching().progress().cancelled, 2U);
    lost = false;
    EXPECT_EQ(value_of(second.create(second.compute(2)).pipelines[0]), 2U);
    EXPECT_THAT(own_log.warnings(), ElementsAre(HasSubstr("the device is lost")));
}

TEST_F(Contract, TheEnginesAllocatorReachesTheDriver) {
    const VkAllocationCallbacks callbacks{};
    const VkAllocationCallbacks* seen = nullptr;
    Spy spy(rig.device().config());
    spy.replace<PFN_vkCreateComputePipelines>(
        "vkCreateComputePipelines",
        [&](auto, VkDevice, VkPipelineCache, std::uint32_t, auto, const VkAllocationCallbacks* allocator, VkPipeline*) {
            seen = allocator;
            return VK_ERROR_OUT_OF_HOST_MEMORY;
        });
    Renderer renderer(rig.device(), spy.config, options);
    const VkComputePipelineCreateInfo info = renderer.compute(1);
    VkPipeline made = VK_NULL_HANDLE;
    EXPECT_EQ(renderer.vk.vkCreateComputePipelines(rig.device().device(), VK_NULL_HANDLE, 1, &info, &callbacks, &made),
              VK_ERROR_OUT_OF_HOST_MEMORY);
    EXPECT_EQ(seen, &callbacks);
}

TEST_F(Contract, AHandleThatIsUsedAgainStandsForItsNewObjectAndOneThatIsSharedOutlivesTheFirstDestroy) {
    // This driver gives every module the same handle.
    const auto only_handle = vulkan::handle<VkShaderModule>(NativeObject{0x1000});
    Spy spy(rig.device().config());
    spy.replace<PFN_vkCreateShaderModule>(
        "vkCreateShaderModule",
        [&](auto, VkDevice, auto, auto, VkShaderModule* made) { return *made = only_handle, VK_SUCCESS; });
    spy.replace<PFN_vkDestroyShaderModule>("vkDestroyShaderModule", [](auto...) {});
    spy.replace<PFN_vkCreateComputePipelines>("vkCreateComputePipelines", [](auto...) { return VK_SUCCESS; });
    {
        Renderer renderer(rig.device(), spy.config, options);
        const VkComputePipelineCreateInfo info = renderer.compute(1);
        (void)renderer.module("plain.comp");
        renderer.vk.vkDestroyShaderModule(rig.device().device(), only_handle, nullptr);
        renderer.create(info);
        renderer.vk.vkDestroyShaderModule(rig.device().device(), only_handle, nullptr);
        renderer.create(info);
        EXPECT_THAT(renderer.attachment->report().failures.at(0).error.message,
                    HasSubstr("not created through psocache"));
        (void)renderer.module("doubles.comp");
        renderer.create(info);
    }
    const List recorded = must(List::load(options.directory + "/recorded.psolist"));
    ASSERT_EQ(recorded.size(), 2U);
    EXPECT_EQ(must(recorded.desc(0)).program.stages[0].shader, ShaderId::of(spirv("plain.comp")));
    EXPECT_EQ(must(recorded.desc(1)).program.stages[0].shader, ShaderId::of(spirv("doubles.comp")));
}

TEST_F(Contract, DestroyingTheDeviceThroughUsEndsTheAttachmentFirst) {
    Spy spy(rig.device().config());
    std::size_t rows_at_destroy = 0;
    spy.replace<PFN_vkDestroyDevice>("vkDestroyDevice", [&](auto...) { rows_at_destroy = rows(); });
    Renderer renderer(rig.device(), spy.config, options);
    renderer.create(renderer.compute(1));
    renderer.vk.vkDestroyDevice(rig.device().device(), nullptr);
    EXPECT_EQ(rows_at_destroy, 1U);
    renderer.attachment->end_frame();
    EXPECT_TRUE(renderer.attachment->flush());
    EXPECT_EQ(renderer.attachment->report().stats.missed, 1U);
}

TEST_F(Contract, BelowVulkan11CallsAreOnlyPassedOn) {
    vulkan::Config config = rig.device().config();
    config.api_version = VK_API_VERSION_1_0;
    LogCollector own_log;
    Renderer renderer(rig.device(), config, {.log = own_log.sink()});
    EXPECT_EQ(value_of(renderer.create(renderer.compute(5)).pipelines[0]), 5U);
    EXPECT_TRUE(renderer.attachment->precaching().done());
    EXPECT_THAT(own_log.warnings(), ElementsAre(HasSubstr("Vulkan 1.1")));
}

TEST_F(Contract, ThreadsCreateWhileWorkersPrecacheTheSamePsos) {
    constexpr std::uint32_t count = 12;
    for (int launch = 0; launch < 2; ++launch) {
        Renderer renderer(rig.device(), options);
        std::vector<VkComputePipelineCreateInfo> infos(count);
        std::generate(infos.begin(), infos.end(), [&, value = 0U]() mutable { return renderer.compute(value++); });
        const VkPipelineCache& cache = renderer.cache();
        std::array<Renderer::Made, 3> made;
        std::vector<std::jthread> threads;
        threads.reserve(made.size());
        for (Renderer::Made& each : made) {
            threads.emplace_back([&] {
                each = renderer.create(infos, cache);
                EXPECT_FALSE(renderer.data_of(cache).empty());
                EXPECT_TRUE(renderer.attachment->flush());
            });
        }
        threads.clear();
        EXPECT_EQ(value_of(made[1].pipelines[5]), 5U);
        const Stats stats = renderer.attachment->stats();
        EXPECT_EQ(launch == 0 ? stats.missed : stats.hit + stats.late, count);
    }
}

TEST_F(Contract, TheCStructsMayBeShorterOrLongerThanOurs) {
    const vulkan::Config config = rig.device().config();
    struct {
        psocache_vulkan_device known;
        std::uint64_t later;
    } device{{sizeof device, config.instance, config.physical_device, config.device, config.get_instance_proc_addr,
              config.device_info, config.api_version},
             1};
    std::string logged;
    psocache_options given{
        .directory = options.directory.c_str(),
        .log = [](void* user, psocache_log_level, const char* text) { *static_cast<std::string*>(user) += text; },
        .log_user = &logged};
    given.size = sizeof given;
    const psocache_vulkan_device unsized{};
    EXPECT_EQ(psocache_vulkan_attach(&unsized, &given), nullptr);
    EXPECT_THAT(logged, HasSubstr("`size`"));

    given.size = offsetof(psocache_options, shipped);
    given.shipped_count = 1'000;
    psocache_attachment* const attachment = psocache_vulkan_attach(&device.known, &given);
    ASSERT_NE(attachment, nullptr);
    psocache_status status{.size = offsetof(psocache_status, hit), .hit = 77};
    psocache_get_status(attachment, &status);
    EXPECT_TRUE(status.done);
    EXPECT_EQ(status.hit, 77U);
    EXPECT_TRUE(psocache_save_report(attachment, (dir / "play.psorun").c_str()));
    EXPECT_THAT(must(Report::load(dir / "play.psorun")).device, HasSubstr("llvmpipe"));
    psocache_detach(attachment);
}

} // namespace
} // namespace pso::test
