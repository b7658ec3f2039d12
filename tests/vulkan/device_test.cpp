// What the backend makes of the engine's device, and of a driver that misbehaves.
#include "conformance/direct.hpp"
#include "vulkan/chain.hpp"
#include "vulkan/enabled.hpp"
#include "vulkan/executables.hpp"
#include "vulkan/support/canvas.hpp"
#include "vulkan/support/rig.hpp"
#include "vulkan/support/spy.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

namespace pso::test {
namespace {

using testing::ElementsAre;

TEST(Enabled, FeaturesAreFoundInEveryFormThatVulkanAllows) {
    const VkPhysicalDeviceFeatures plain{.depthClamp = VK_TRUE, .inheritedQueries = VK_TRUE};
    EXPECT_THAT(vulkan::feature_names({.pEnabledFeatures = &plain}), ElementsAre("depthClamp", "inheritedQueries"));

    VkPhysicalDeviceVulkan13Features whole{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                           .dynamicRendering = VK_TRUE};
    VkPhysicalDeviceDepthClipEnableFeaturesEXT clip{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DEPTH_CLIP_ENABLE_FEATURES_EXT,
                                                    &whole, VK_TRUE};
    const VkPhysicalDeviceFeatures2 second{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &clip, {.logicOp = VK_TRUE}};
    VkDeviceCreateInfo info{.pNext = &second};
    EXPECT_THAT(vulkan::feature_names(info), ElementsAre("dynamicRendering", "logicOp"))
        << "a struct needs its extension";
    const char* const extension = "VK_EXT_depth_clip_enable";
    info.enabledExtensionCount = 1;
    info.ppEnabledExtensionNames = &extension;
    EXPECT_THAT(vulkan::feature_names(info), ElementsAre(extension, "depthClipEnable", "dynamicRendering", "logicOp"));
}

TEST(Enabled, TheVersionIsTheInstancesUnlessAFeatureProvesALaterOne) {
    const auto minor = [](const VkDeviceCreateInfo& info, std::uint32_t asked, std::uint32_t offered) {
        return vulkan::Enabled(info, asked, offered).minor();
    };
    EXPECT_EQ(minor({}, VK_API_VERSION_1_1, VK_API_VERSION_1_3), 1U);
    EXPECT_EQ(minor({}, VK_API_VERSION_1_3, VK_API_VERSION_1_2), 2U);
    const VkPhysicalDeviceDynamicRenderingFeatures rendering{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES, nullptr, VK_TRUE};
    const char* const extension = "VK_KHR_dynamic_rendering";
    EXPECT_EQ(minor({.pNext = &rendering}, VK_API_VERSION_1_1, VK_API_VERSION_1_3), 3U);
    EXPECT_EQ(minor({.pNext = &rendering, .enabledExtensionCount = 1, .ppEnabledExtensionNames = &extension},
                    VK_API_VERSION_1_1, VK_API_VERSION_1_3),
              1U);
}

TEST(Config, WhatIsMissingIsNamed) {
    const Rig rig;
    vulkan::Config config = rig.device().config();
    config.api_version = VK_API_VERSION_1_0;
    EXPECT_TRUE(failed_with(vulkan::create_backend(config), Errc::unsupported, "Vulkan 1.1"));
    config.device_info = nullptr;
    EXPECT_TRUE(failed_with(vulkan::create_backend(config), Errc::invalid, "device_info"));
    EXPECT_TRUE(failed_with(vulkan::identity({}), Errc::invalid, "instance"));
}

TEST(Headless, RecordedNamesGiveTheEnginesIdentityOnAnyVersion) {
    const auto identity = [](const Rig& rig) { return must(vulkan::identity(rig.device().config())); };
    const Rig engine(Driver::lavapipe,
                     {.features = {"robustBufferAccess2", "robustImageAccess", "dynamicRendering", "rayQuery"},
                      .without = {"rayQuery"},
                      .api_version = VK_API_VERSION_1_1});
    EXPECT_THAT(std::vector(engine.device().missing().begin(), engine.device().missing().end()),
                ElementsAre("rayQuery"));
    EXPECT_TRUE(engine.device().has("robustBufferAccess") && engine.device().has("VK_KHR_create_renderpass2"));
    EXPECT_EQ(identity(engine), engine.new_backend()->device().identity);

    std::vector<std::string> names = vulkan::feature_names(*engine.device().config().device_info);
    names.emplace_back("VK_KHR_swapchain");
    EXPECT_EQ(identity(Rig(Driver::lavapipe, {.features = names, .everything = true})), identity(engine));
    const Identity bare = identity(Rig(Driver::lavapipe, {}));
    EXPECT_NE(bare, identity(engine));
    EXPECT_EQ(bare, identity(Rig(Driver::lavapipe, {.everything = true, .api_version = VK_API_VERSION_1_2})));
}

TEST(Headless, AGpuIsChosenByNameOrIndex) {
    use_driver(Driver::lavapipe);
    EXPECT_TRUE(succeeded(headless::Device::create({.gpu = "llvmpipe"})));
    EXPECT_FALSE(
        must(headless::Device::create({.everything = true, .without = {"depthClamp"}, .gpu = "0"}))->has("depthClamp"));
    EXPECT_TRUE(failed_with(headless::Device::create({.gpu = "Voodoo"}), Errc::not_found, "0: llvmpipe"));
}

TEST(Headless, ValidationMessagesAreCounted) {
    const Rig rig(Driver::lavapipe, {.log = [](LogLevel, std::string_view) {}});
    const VkSamplerCreateInfo info{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .minLod = 2, .maxLod = 1};
    VkSampler sampler = VK_NULL_HANDLE;
    EXPECT_EQ(rig.device().validation_messages(), 0U);
    rig.device().vk().vkCreateSampler(rig.device().device(), &info, nullptr, &sampler);
    rig.device().vk().vkDestroySampler(rig.device().device(), sampler, nullptr);
    EXPECT_EQ(rig.device().validation_messages(), 1U);
}

TEST(Config, AllocationCallbacksSeeEverythingMadeAndFreed) {
    static std::atomic<int> made;
    static std::atomic<int> live;
    Rig rig;
    vulkan::Config config = rig.device().config();
    {
        const VkAllocationCallbacks callbacks{
            .pfnAllocation = [](void*, std::size_t size, std::size_t,
                                VkSystemAllocationScope) { return ++made, ++live, std::malloc(size); },
            .pfnReallocation = [](void*, void* old, std::size_t size, std::size_t,
                                  VkSystemAllocationScope) { return std::realloc(old, size); },
            .pfnFree = [](void*, void* memory) { live -= memory != nullptr ? 1 : 0, std::free(memory); }};
        config.allocator = &callbacks;
        rig.restart(config);
    }
    std::unique_ptr<DriverCache> cache = must(rig.backend().open_cache({}));
    const int before = made;
    EXPECT_TRUE(succeeded(rig.create(plain_graphics(), cache.get())));
    EXPECT_GT(made, before);
    cache.reset();
    rig.restart(rig.device().config());
    EXPECT_EQ(live, 0);
}

TEST(Config, PipelinesAreNamedOnlyWithDebugUtils) {
    Rig rig;
    Spy spy(rig.device().config());
    std::vector<std::string> names;
    spy.replace<PFN_vkSetDebugUtilsObjectNameEXT>("vkSetDebugUtilsObjectNameEXT",
                                                  [&](auto real, auto device, auto* info) {
                                                      names.emplace_back(info->pObjectName);
                                                      return real(device, info);
                                                  });
    for (const bool debug_utils : {false, true}) {
        spy.config.debug_utils = debug_utils;
        rig.restart(spy.config);
        const std::string_view label = std::string_view("rock/opaque").substr(0, 4);
        rig.backend().destroy(
            must(Direct(rig.backend(), rig.source).create(plain_compute(), {.label = label})).pipeline);
    }
    EXPECT_THAT(names, ElementsAre("rock"));
}

TEST(Config, TheHookTurnsExtensionBytesIntoStructs) {
    Rig rig;
    Canvas canvas(rig.device());
    PsoDesc desc = plain_graphics();
    desc.state.extension = {std::byte{VK_FALSE}};
    EXPECT_TRUE(failed_with(rig.create(desc), Errc::unsupported, "state.extension"));

    vulkan::Config config = rig.device().config();
    config.extension_hook = [](const PsoDesc& wanted, vulkan::NativeInfo info, const auto& create) {
        const auto enable = std::to_integer<VkBool32>(wanted.state.extension.at(0));
        const VkPipelineColorWriteCreateInfoEXT writes{VK_STRUCTURE_TYPE_PIPELINE_COLOR_WRITE_CREATE_INFO_EXT, nullptr,
                                                       1, &enable};
        VkPipelineColorBlendStateCreateInfo blend = *info.graphics->pColorBlendState;
        blend.pNext = &writes;
        info.graphics->pColorBlendState = &blend;
        return create();
    };
    rig.restart(config);
    const Pixels blank(std::size_t{Canvas::size} * Canvas::size, Canvas::background);
    EXPECT_TRUE(canvas.paint(must(rig.create(desc)).pipeline) == blank);
    EXPECT_TRUE(canvas.paint(must(rig.create(plain_graphics())).pipeline) != blank);
    EXPECT_TRUE(failed_with(rig.create_linked(desc), Errc::unsupported, "extension"));
    EXPECT_TRUE(must(rig.backend().foldable(desc)).empty());
}

TEST(Create, TheDriversRefusalsKeepTheirMeaning) {
    Rig rig;
    Spy spy(rig.device().config());
    VkResult answer{};
    spy.replace<PFN_vkCreateComputePipelines>("vkCreateComputePipelines", [&answer](auto...) { return answer; });
    rig.restart(spy.config);
    for (const auto& [result, code] :
         {std::pair(VK_ERROR_OUT_OF_HOST_MEMORY, Errc::out_of_memory),
          std::pair(VK_ERROR_OUT_OF_DEVICE_MEMORY, Errc::out_of_memory),
          std::pair(VK_ERROR_DEVICE_LOST, Errc::device_lost), std::pair(VK_ERROR_UNKNOWN, Errc::failed),
          std::pair(VK_PIPELINE_COMPILE_REQUIRED, Errc::failed), std::pair(VK_SUCCESS, Errc::failed)}) {
        answer = result;
        EXPECT_TRUE(failed_with(rig.create(plain_compute()), code, "vkCreateComputePipelines"));
    }
}

TEST(Create, AMissingLayoutOrEntryPointIsRefused) {
    Rig rig;
    PsoDesc desc = plain_graphics();
    desc.layout = {};
    EXPECT_TRUE(failed_with(rig.create(desc), Errc::unsupported, "layout"));
    desc = plain_graphics();
    desc.program.stages[1].entry = "mai";
    EXPECT_TRUE(failed_with(rig.create(desc), Errc::unsupported,
                            "program.stages[1]: the SPIR-V has no fragment entry point \"mai\""));
    desc.program.stages[1] = stage_of(Stage::fragment, "plain.vert");
    EXPECT_TRUE(failed_with(rig.create(desc), Errc::unsupported, "no fragment entry point"));
}

TEST(Create, BytesThatNobodyPreparedServeEvenIfUnaligned) {
    Rig rig;
    const PsoDesc desc = plain_compute();
    Bytes shifted(spirv("plain.comp").size() + 1);
    std::memcpy(&shifted[1], spirv("plain.comp").data(), shifted.size() - 1);
    const Input shader{.bytes = ByteView(shifted).subspan(1)};
    const Asset layout = must(rig.source.layout(desc.layout));
    const Created created =
        must(rig.backend().create({.desc = desc, .shaders = {&shader, 1}, .layout = {.bytes = layout.bytes}}));
    EXPECT_NE(created.pipeline, Pipeline::none);
    rig.backend().destroy(created.pipeline);
}

TEST(Spirv, WhatIsNotAWholeModuleNeverReachesTheDriver) {
    Rig rig;
    const ByteView code = spirv("plain.frag");
    for (std::size_t size = 0; size < code.size(); ++size) {
        ASSERT_TRUE(
            failed_with(rig.backend().prepare(AssetKind::shader, code.first(size)), Errc::unsupported, "SPIR-V"))
            << size;
    }
    EXPECT_TRUE(failed_with(rig.backend().prepare(AssetKind::shader, as_bytes("#version 450\nvoid main() {}\n")),
                            Errc::unsupported, "not SPIR-V"));
    Bytes zeroed(code.begin(), code.end());
    std::fill(zeroed.end() - 64, zeroed.end(), std::byte{});
    EXPECT_TRUE(failed_with(rig.backend().prepare(AssetKind::shader, zeroed), Errc::unsupported, "damaged"));
}

TEST(Spirv, WhatTheDeviceLacksIsNamed) {
    Rig rig(Driver::lavapipe, {.api_version = VK_API_VERSION_1_1});
    EXPECT_TRUE(failed_with(rig.backend().prepare(AssetKind::shader, spirv("doubles.comp")), Errc::unsupported,
                            "Float64: needs shaderFloat64"));
    EXPECT_TRUE(
        failed_with(rig.backend().prepare(AssetKind::shader, spirv("plain.mesh")), Errc::unsupported, "SPIR-V 1.5"));

    // The module starts with a header of 5 words and OpCapability; its only 64 is the workgroup's width.
    const auto edited = [](const auto& edit) {
        std::vector<std::uint32_t> words(spirv("plain.comp").size() / 4);
        std::memcpy(words.data(), spirv("plain.comp").data(), words.size() * 4);
        edit(words);
        const ByteView bytes = std::as_bytes(std::span(words));
        return Bytes(bytes.begin(), bytes.end());
    };
    const ShaderId id = ShaderId::of("plain.comp");
    rig.source.set(id, edited([](auto& words) { words[6] = 6; }));
    EXPECT_TRUE(failed_with(rig.create(plain_compute()), Errc::unsupported, "capability 6"));
    rig.source.set(id, edited([](auto& words) { words.insert(words.begin() + 7, {0x0003000a, 0x5f565053, 0x58}); }));
    EXPECT_TRUE(failed_with(rig.create(plain_compute()), Errc::unsupported, "SPV_X: needs VK_X"));
    rig.source.set(id, edited([](auto& words) { *std::find(words.begin(), words.end(), 64U) = 1 << 20; }));
    EXPECT_TRUE(failed_with(rig.create(plain_compute()), Errc::unsupported, "workgroup of 1048576x1x1"));
}

TEST(Executables, RadvGivesStatisticsAndListings) {
    Rig rig(Driver::radv_null);
    const auto executables =
        must(vulkan::executables(rig.backend(), rig.source, plain_graphics(), vulkan::Listings::yes));
    ASSERT_EQ(executables.size(), 2U);
    EXPECT_EQ(executables[1].stages, Flags<Stage>{Stage::fragment});
    EXPECT_THAT(executables[1].statistics, testing::Contains(testing::Field(&vulkan::Statistic::name, "VGPRs")));
    EXPECT_THAT(executables[1].listings,
                testing::Contains(testing::Field(&vulkan::Listing::text, testing::HasSubstr("s_endpgm"))));

    Rig plain(Driver::radv_null, {});
    EXPECT_TRUE(failed_with(vulkan::executables(plain.backend(), plain.source, plain_compute(), vulkan::Listings::no),
                            Errc::unsupported, "pipelineExecutableInfo"));
}

/// RADV, with the calls on its caches watched and, on request, answered by the test.
class DriverCaches : public testing::Test {
protected:
    DriverCaches() {
        spy_.replace<PFN_vkCreatePipelineCache>("vkCreatePipelineCache",
                                                [this](auto real, auto device, auto* info, auto... rest) {
                                                    opened_.push_back(*info);
                                                    return real(device, info, rest...);
                                                });
        spy_.replace<PFN_vkGetPipelineCacheData>(
            "vkGetPipelineCacheData", [this](auto real, auto device, auto cache, std::size_t* size, void* data) {
                ++reads_;
                return read_ ? read_(*size, data) : real(device, cache, size, data);
            });
        rig_.restart(spy_.config);
        cache_ = must(rig_.backend().open_cache({}));
    }

    /// A driver whose cache holds `held` bytes of 7.
    static VkResult give(std::size_t held, std::size_t& size, void* data) {
        size = data != nullptr ? std::min(size, held) : held;
        std::fill_n(static_cast<char*>(data), data != nullptr ? size : 0, 7);
        return size < held ? VK_INCOMPLETE : VK_SUCCESS;
    }

    Rig rig_{Driver::radv_null};
    Spy spy_{rig_.device().config()};
    std::vector<VkPipelineCacheCreateInfo> opened_;
    std::function<VkResult(std::size_t&, void*)> read_;
    std::size_t reads_ = 0;
    std::unique_ptr<DriverCache> cache_;
};

TEST_F(DriverCaches, NoBytesAreANullPointerAndAHeaderAloneIsNoBytes) {
    Bytes reserved;
    reserved.reserve(64);
    read_ = [](std::size_t& size, void* data) { return give(sizeof(VkPipelineCacheHeaderVersionOne), size, data); };
    EXPECT_TRUE(must(must(rig_.backend().open_cache(std::move(reserved)))->serialize()).empty());
    EXPECT_EQ(opened_.back().pInitialData, nullptr);
    EXPECT_EQ(opened_.back().initialDataSize, 0U);
}

TEST_F(DriverCaches, TheDriverNeverSeesAForeignOrShortHeader) {
    must(rig_.create(plain_compute(), cache_.get()));
    const Bytes blob = must(cache_->serialize());
    for (std::ptrdiff_t i = 0; i < 32; ++i) {
        Bytes changed = blob;
        changed[i] ^= std::byte{1};
        EXPECT_TRUE(failed_with(rig_.backend().open_cache(std::move(changed)), Errc::damaged, "header")) << i;
        EXPECT_TRUE(failed_with(
            rig_.backend().open_cache({blob.begin(), blob.begin() + std::max<std::ptrdiff_t>(i, 1)}), Errc::damaged))
            << i;
    }
    EXPECT_EQ(opened_.size(), 1U);
}

TEST_F(DriverCaches, OnlyWhatTheDriverWroteIsKept) {
    read_ = [](std::size_t& size, void* data) { return give(data != nullptr ? 100 : 500, size, data); };
    EXPECT_EQ(must(cache_->serialize()), Bytes(100, std::byte{7}));
}

TEST_F(DriverCaches, ACacheThatGrowsIsReadAgain) {
    read_ = [this](std::size_t& size, void* data) { return give(100 * reads_, size, data); };
    EXPECT_EQ(must(cache_->serialize()), Bytes(400, std::byte{7}));
}

TEST_F(DriverCaches, ADriverThatAlwaysSaysIncompleteIsStillSaved) {
    read_ = [](std::size_t& size, void* data) { return give(100, size, data), VK_INCOMPLETE; };
    EXPECT_EQ(must(cache_->serialize()), Bytes(100, std::byte{7}));
}

TEST_F(DriverCaches, ACacheThatOutgrowsEveryBufferIsBusyAndAFailureIsPassedOn) {
    read_ = [this](std::size_t& size, void* data) {
        return give(reads_ << 20, size, data) == VK_SUCCESS && data == nullptr ? VK_SUCCESS : VK_INCOMPLETE;
    };
    EXPECT_TRUE(failed_with(cache_->serialize(), Errc::busy));
    EXPECT_LE(reads_, 8U);
    read_ = [](std::size_t&, void*) { return VK_ERROR_OUT_OF_HOST_MEMORY; };
    EXPECT_TRUE(failed_with(cache_->serialize(), Errc::out_of_memory));
}

} // namespace
} // namespace pso::test
