// What attaching gains, on the driver whose cache is real.
#include "support/gate.hpp"
#include "vulkan/attach/renderer.hpp"
#include "vulkan/chain.hpp"
#include "vulkan/support/spy.hpp"

#include <psocache/pack.hpp>

#include <future>

namespace pso::test {
namespace {

using testing::HasSubstr;

class Attached : public AttachTest {
protected:
    void record(std::uint32_t count) {
        Renderer first(rig.device(), options);
        for (std::uint32_t value = 0; value < count; ++value) {
            EXPECT_FALSE(first.is_hit(first.compute(value)));
        }
        EXPECT_EQ(first.attachment->stats().missed, count);
    }

    Rig rig{Driver::radv_null};
};

TEST_F(Attached, AWarmLaunchCreatesNothingOfItsOwnAndTheEngineHits) {
    record(4);
    Renderer second(rig.device(), options);
    second.attachment->precaching().wait();
    EXPECT_EQ(second.attachment->precaching().progress().ready, 4U);
    EXPECT_EQ(second.attachment->stats().never_used, 4U);
    for (std::uint32_t value = 0; value < 3; ++value) {
        EXPECT_TRUE(second.is_hit(second.compute(value)));
    }
    EXPECT_FALSE(second.is_hit(second.compute(9)));

    const Report report = second.attachment->report();
    const Stats& stats = report.stats;
    EXPECT_THAT((std::array{stats.hit, stats.missed, stats.never_used, stats.cache_hits, stats.compiled}),
                testing::ElementsAre(3, 1, 1, 3, 1));
    EXPECT_THAT(report.misses.at(0).differences.at(0).field, HasSubstr("constants"));
}

TEST_F(Attached, AfterADriverUpdateEverythingIsCompiledBeforeTheEngineMakesAModule) {
    record(4);
    {
        Renderer first(rig.device(), options);
        first.create(first.graphics());
        first.create(first.graphics(first.pass(VK_ATTACHMENT_LOAD_OP_CLEAR)));
    }
    delete_blobs();
    Renderer second(rig.device(), options);
    second.attachment->precaching().wait();
    EXPECT_EQ(second.attachment->stats().compiled, 6U);
    for (std::uint32_t value = 0; value < 4; ++value) {
        EXPECT_TRUE(second.is_hit(second.compute(value)));
    }
    second.create(second.graphics());
    second.create(second.graphics(second.pass(VK_ATTACHMENT_LOAD_OP_LOAD)));
    const Stats stats = second.attachment->stats();
    EXPECT_THAT((std::array{stats.hit, stats.missed, stats.cache_hits}), testing::ElementsAre(6, 0, 6));
}

TEST_F(Attached, WithAnEarlyStartWhatIsNeededLaterCompilesDuringPlay) {
    std::chrono::seconds now{};
    {
        Options recording = options;
        recording.workers.deterministic = true;
        recording.clock = [&] { return now; };
        Renderer first(rig.device(), recording);
        first.attachment->set_phase(Phase::gameplay);
        for (std::uint32_t value = 0; value < 12; ++value) {
            first.create(first.compute(value));
            for (int frame = 0; frame < 4'000; ++frame, ++now) {
                first.attachment->end_frame();
            }
        }
    }
    delete_blobs();
    Gate gate;
    Spy spy(rig.device().config());
    std::atomic<int> calls = 0;
    spy.replace<PFN_vkCreateComputePipelines>("vkCreateComputePipelines", [&](auto real, auto... arguments) {
        if (++calls == 10) {
            gate.pass();
        }
        return real(arguments...);
    });
    options.early_start = true;
    options.workers.cap = 1;
    Renderer second(rig.device(), spy.config, options);
    const Batch batch = second.attachment->precaching();
    gate.await_arrivals();
    EXPECT_TRUE(batch.wait_playable(patience));
    EXPECT_GT(batch.headway().in_hand, std::chrono::hours(1));

    second.attachment->set_phase(Phase::gameplay);
    gate.open();
    for (const auto end = std::chrono::steady_clock::now() + patience;
         !batch.done() && std::chrono::steady_clock::now() < end;
         std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
        second.attachment->end_frame();
    }
    EXPECT_TRUE(second.is_hit(second.compute(11)));
    EXPECT_EQ(second.attachment->stats().hit, 1U);
}

TEST_F(Attached, PrecachesAShippedDirectoryAndWritesNothingThere) {
    record(3);
    delete_blobs();
    options.disk.shipped = {std::exchange(options.directory, dir / "player")};
    const auto files = [&] {
        return std::distance(std::filesystem::recursive_directory_iterator(options.disk.shipped[0]), {});
    };
    const auto before = files();
    {
        Renderer player(rig.device(), options);
        player.attachment->precaching().wait();
        EXPECT_TRUE(player.is_hit(player.compute(2)));
        EXPECT_EQ(player.attachment->stats().hit, 1U);
    }
    EXPECT_EQ(files(), before);
}

TEST_F(Attached, WhatTheEngineCreatesBeforePrecachingHasIsLate) {
    record(2);
    delete_blobs();
    options.workers.deterministic = true;
    Renderer second(rig.device(), options);
    second.attachment->set_phase(Phase::gameplay);
    EXPECT_FALSE(second.is_hit(second.compute(0)));
    EXPECT_EQ(second.attachment->stats().late, 1U);
    EXPECT_EQ(second.attachment->precaching().progress().ready, 1U);
    second.attachment->precaching().wait();
    EXPECT_EQ(second.attachment->stats().compiled, 2U) << "what the engine has made is not made again";
}

TEST_F(Attached, ACreateWaitsForTheSamePsoInFlightAndAProbeDoesNot) {
    record(1);
    delete_blobs();
    Gate gate;
    std::atomic<int> calls = 0;
    Spy spy(rig.device().config());
    spy.replace<PFN_vkCreateComputePipelines>("vkCreateComputePipelines", [&](auto real, auto... arguments) {
        if (calls++ == 0) {
            gate.pass();
        }
        return real(arguments...);
    });
    Renderer second(rig.device(), spy.config, options);
    gate.await_arrivals();
    EXPECT_EQ(second.create(second.compute(0, VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT)).result,
              VK_PIPELINE_COMPILE_REQUIRED);

    auto hit = std::async(std::launch::async, [&, info = second.compute(0)] { return second.is_hit(info); });
    EXPECT_EQ(hit.wait_for(std::chrono::milliseconds(100)), std::future_status::timeout);
    EXPECT_EQ(calls, 2);
    gate.open();
    EXPECT_TRUE(hit.get());
    EXPECT_EQ(second.attachment->stats().missed, 0U);
}

TEST_F(Attached, WhatNoDescriptionHoldsIsNamedAndStillHasADiskCache) {
    // These pipelines differ only in a constant, so nothing of ours tells them apart.
    const VkBaseInStructure extra{static_cast<VkStructureType>(1999999000)};
    for (std::uint32_t launch = 0; launch < 3; ++launch) {
        Renderer renderer(rig.device(), options);
        for (std::uint32_t value = 0; value <= launch; ++value) {
            VkComputePipelineCreateInfo info = renderer.compute(value);
            info.pNext = &extra;
            EXPECT_EQ(renderer.is_hit(info), value < launch) << launch << " " << value;
        }
        const Report report = renderer.attachment->report();
        EXPECT_EQ(report.stats.unsupported, launch + 1);
        EXPECT_THAT(report.failures.at(0).error.message, HasSubstr("1999999000"));
    }
}

TEST_F(Attached, TheEnginesOwnCacheHasWhatWasCreatedWithIt) {
    Bytes saved;
    {
        Renderer first(rig.device(), options);
        const std::array caches{first.cache(), first.cache()};
        first.create(first.compute(1), caches[0]);
        first.create(first.compute(2), caches[1]);
        ASSERT_EQ(first.vk.vkMergePipelineCaches(rig.device().device(), caches[0], 1, &caches[1]), VK_SUCCESS);
        saved = first.data_of(caches[0]);

        Bytes part(saved.size() - 1);
        std::size_t size = part.size();
        EXPECT_EQ(first.vk.vkGetPipelineCacheData(rig.device().device(), caches[0], &size, part.data()), VK_INCOMPLETE);
        EXPECT_LE(size, part.size());
        EXPECT_TRUE(first.is_hit(first.compute(1))) << "our caches have kept what was merged";
    }
    // A launch that has nothing of ours is as warm as the engine's cache makes it.
    options.directory = dir / "empty";
    for (const bool again : {false, true}) {
        Renderer later(rig.device(), options);
        later.attachment->precaching().wait();
        EXPECT_EQ(later.attachment->stats().compiled, again ? 1U : 0U) << "only what the engine's cache lacks";
        const VkPipelineCache& cache = later.cache(saved);
        EXPECT_TRUE(later.is_hit(later.compute(1), cache));
        EXPECT_TRUE(later.is_hit(later.compute(2), cache));
        EXPECT_EQ(later.is_hit(later.compute(3), cache), again);
        EXPECT_EQ(later.attachment->stats().missed, again ? 0U : 3U);
    }
}

TEST_F(Attached, AnEnginesCacheGivesTheDataWhoseSizeItToldAndOneOfManyGivesOnlyItsOwn) {
    Renderer renderer(rig.device(), options);
    const VkPipelineCache& main = renderer.cache();
    renderer.create(renderer.compute(0), main);
    std::size_t size = 0;
    ASSERT_EQ(renderer.vk.vkGetPipelineCacheData(rig.device().device(), main, &size, nullptr), VK_SUCCESS);
    Bytes data(size);
    for (std::uint32_t value = 1; value < 8; ++value) {
        renderer.create(renderer.compute(value), main);
    }
    EXPECT_EQ(renderer.vk.vkGetPipelineCacheData(rig.device().device(), main, &size, data.data()), VK_SUCCESS);
    EXPECT_EQ(size, data.size());
    EXPECT_GT(renderer.data_of(main).size(), size);

    const VkPipelineCache& small = renderer.cache();
    const std::size_t empty = renderer.data_of(small).size();
    EXPECT_LT(empty, 2 * sizeof(VkPipelineCacheHeaderVersionOne));
    renderer.create(renderer.compute(0), small);
    EXPECT_EQ(renderer.data_of(small).size(), empty);
}

TEST_F(Attached, CapturesOnlyWhatPipelinesUseAndMendsItsFilesInAWarmLaunch) {
    const auto file_of = [&](std::string_view shader) {
        return options.directory + "/captured-vulkan/shader-" + to_string(ShaderId::of(spirv(shader))) + ".psopack";
    };
    record(1);
    const Bytes intact = read_file(file_of("plain.comp"));
    write_file(file_of("plain.comp"), Bytes(intact.size()));
    {
        Renderer second(rig.device(), options);
        (void)second.module("plain.vert");
        second.attachment->precaching().wait();
        EXPECT_TRUE(second.is_hit(second.compute(0)));
    }
    EXPECT_EQ(read_file(file_of("plain.comp")), intact);
    EXPECT_FALSE(std::filesystem::exists(file_of("plain.vert")));

    const Rig launcher(Driver::radv_null, {});
    (void)Renderer(launcher.device(), options);
    EXPECT_THAT(must(Pack::load(options.directory + "/captured-vulkan/features.psopack")).features(),
                testing::ElementsAreArray(rig.device().features()));
}

TEST_F(Attached, UnusedModulesLeaveMemoryPastItsLimitAndTakeAQuarterOfTheBudgetAtMost) {
    Spy spy(rig.device().config());
    std::uint64_t handles = 0;
    spy.replace<PFN_vkCreateShaderModule>("vkCreateShaderModule",
                                          [&](auto, VkDevice, auto, auto, VkShaderModule* made) {
                                              *made = vulkan::handle<VkShaderModule>(NativeObject{++handles});
                                              return VK_SUCCESS;
                                          });
    options.disk.budget = 16 << 20;
    Renderer renderer(rig.device(), spy.config, options);
    std::vector<std::uint32_t> mebibyte(1 << 18);
    const VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, 1 << 20,
                                        mebibyte.data()};
    for (VkShaderModule made = VK_NULL_HANDLE; mebibyte[0] < 40; ++mebibyte[0]) {
        ASSERT_EQ(renderer.vk.vkCreateShaderModule(rig.device().device(), &info, nullptr, &made), VK_SUCCESS);
    }
    must(renderer.attachment->flush());
    const std::vector<FileInfo> files = must(native_storage().list(options.directory + "/captured-vulkan"));
    EXPECT_EQ(std::ranges::count_if(files, [](const FileInfo& file) { return file.name.starts_with("shader-"); }), 4);
}

TEST_F(Attached, RowsThatNoLaunchHasUsedForTwoMonthsAreLeftOutUntilTheyAreAgain) {
    record(3);
    const std::string path = options.directory + "/recorded.psolist";
    const List rows = must(List::load(path));
    List aged;
    for (std::size_t row = 0; row < rows.size(); ++row) {
        Row notes = rows.row(row);
        notes.usage.last_launch -= static_cast<std::int64_t>(row) * 50 * 86'400;
        must(aged.add(must(rows.desc(row)), notes));
    }
    must(aged.save(path));
    for (const std::uint32_t expected : {2, 3}) {
        Renderer later(rig.device(), options);
        EXPECT_EQ(later.attachment->precaching().progress().total, expected);
        later.create(later.compute(2));
    }
}

TEST_F(Attached, SeveralInfosKeepVulkansRulesForThoseThatAreLeftOut) {
    constexpr VkPipelineCreateFlags probe = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
    const auto is_made = testing::Ne(VkPipeline{});
    Renderer renderer(rig.device(), options);
    renderer.create(renderer.compute(0));

    const Renderer::Made on =
        renderer.create(std::array{renderer.compute(0, probe), renderer.compute(1, probe), renderer.compute(2)});
    EXPECT_EQ(on.result, VK_PIPELINE_COMPILE_REQUIRED);
    EXPECT_THAT(on.pipelines, testing::ElementsAre(is_made, nullptr, is_made));

    const Renderer::Made early = renderer.create(
        std::array{renderer.compute(3), renderer.compute(4, probe | VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT),
                   renderer.compute(5)});
    EXPECT_EQ(early.result, VK_PIPELINE_COMPILE_REQUIRED);
    EXPECT_THAT(early.pipelines, testing::ElementsAre(is_made, nullptr, nullptr));
    EXPECT_EQ(renderer.attachment->stats().missed, 3U);
}

TEST_F(Attached, AModuleIdentifierFindsWhatItsModuleHasCompiled) {
    const Rig identifying(Driver::radv_null,
                          {.features = {"VK_EXT_shader_module_identifier", "pipelineCreationCacheControl"}});
    ASSERT_TRUE(identifying.device().has("VK_EXT_shader_module_identifier"));
    Renderer renderer(identifying.device(), options);
    VkComputePipelineCreateInfo info = renderer.compute(1, VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT);
    VkShaderModuleIdentifierEXT identifier{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_IDENTIFIER_EXT};
    renderer.vk.vkGetShaderModuleIdentifierEXT(identifying.device().device(), info.stage.module, &identifier);
    const VkPipelineShaderStageModuleIdentifierCreateInfoEXT by_identifier{
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT, nullptr, identifier.identifierSize,
        identifier.identifier};
    info.stage.module = VK_NULL_HANDLE;
    info.stage.pNext = &by_identifier;
    EXPECT_EQ(renderer.create(info).result, VK_PIPELINE_COMPILE_REQUIRED);

    renderer.create(renderer.compute(1));
    EXPECT_EQ(renderer.create(info).result, VK_SUCCESS);
    identifier.identifier[0] ^= 1;
    EXPECT_EQ(renderer.create(info).result, VK_PIPELINE_COMPILE_REQUIRED);
    EXPECT_EQ(renderer.attachment->stats().missed, 1U);
}

TEST_F(Attached, TwoDevicesShareADirectoryAndATableAndOneNeedNotBeAttached) {
    // Robustness changes the code, so this device has another Identity.
    const std::vector<std::string> robust{"robustBufferAccess"};
    const Rig other(Driver::radv_null, {.features = robust, .everything = true});
    const Rig unattached(Driver::radv_null);
    for (const bool warm : {false, true}) {
        Renderer first(rig.device(), options);
        Renderer second(other.device(), options);
        EXPECT_TRUE(failed_with(vulkan::attach(other.device().config(), options), Errc::invalid));
        EXPECT_EQ(first.is_hit(first.compute(1)), warm);
        EXPECT_EQ(second.is_hit(second.compute(2)), warm);

        VkDescriptorSetLayout set = VK_NULL_HANDLE;
        ASSERT_EQ(first.vk.vkCreateDescriptorSetLayout(unattached.device().device(), &result_set, nullptr, &set),
                  VK_SUCCESS);
        first.vk.vkDestroyDescriptorSetLayout(unattached.device().device(), set, nullptr);
    }
    EXPECT_EQ(must(List::load(options.directory + "/recorded.psolist")).size(), 2U);
}

} // namespace
} // namespace pso::test
