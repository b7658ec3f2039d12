// The disk cache on real drivers, a process for each launch.
#include <psocache/cache.hpp>
#include <psocache/disk_cache.hpp>

#include "store/rig.hpp"
#include "store/shard_file.hpp"
#include "support/child_process.hpp"
#include "vulkan/support/rig.hpp"

#include <spdlog/fmt/ranges.h>

#include <set>

namespace pso::store {
namespace {

using testing::EndsWith;

/// Half are compute programs. The others are 10 graphics programs, each twice with only the culling changed.
std::vector<PsoDesc> driver_scene() {
    std::vector<PsoDesc> scene;
    for (std::uint32_t i = 0; i < 20; ++i) {
        scene.push_back(test::plain_compute(i));
        PsoDesc& graphics = scene.emplace_back(test::plain_graphics());
        graphics.program.stages[1].constants = {{.bits = 0x3f800000 + i / 2}};
        graphics.state.raster.cull = i % 2 == 0 ? Cull::front : Cull::back;
    }
    return scene;
}

const test::Role driver_launch("driver_launch", [](const test::Arguments& arguments) {
    const auto device = must(headless::Device::create({.everything = true, .validate = arguments[1] == "validate"}));
    test::RigSource source;
    const auto cache = Cache::open(must(vulkan::create_backend(device->config())), source, {.directory = arguments[0]});
    std::vector<Handle> handles;
    for (const PsoDesc& desc : driver_scene()) {
        handles.push_back(must(cache->declare(desc)));
    }
    const Batch batch = cache->precache(handles);
    batch.wait();
    must(cache->flush());
    EXPECT_EQ(batch.progress().ready, handles.size());
    EXPECT_EQ(device->validation_messages(), 0U);

    std::set<std::string_view> refused;
    for (const RejectedFile& file : cache->report().rejected) {
        refused.insert(to_string(file.reason));
    }
    test::say(fmt::format("hits={} refused={}", cache->stats().cache_hits, fmt::join(refused, ",")));
    return 0;
});

struct RealDriver : testing::Test {
    void choose(test::Driver driver) {
        for (const auto& [name, value] : test::driver_environment(driver)) {
            environment[name] = value;
        }
        checks = driver == test::Driver::lavapipe ? "validate" : "none";
    }

    [[nodiscard]] std::string launch() const {
        const test::Finished child = test::run(driver_launch.command({directory, checks}, environment));
        EXPECT_EQ(child.status, 0) << child.out << child.err;
        return child.out.substr(0, child.out.find('\n'));
    }

    test::TempDir dir;
    std::string directory = dir / "cache";
    test::Environment environment;
    std::string checks;
};

/// The parameter turns the driver's own disk cache on.
struct Radv : RealDriver, testing::WithParamInterface<bool> {
    Radv() {
        choose(test::Driver::radv_null);
        if (GetParam()) {
            environment["MESA_SHADER_CACHE_DISABLE"] = std::nullopt;
            environment["MESA_SHADER_CACHE_DIR"] = dir / "mesa";
        }
    }
};

TEST_P(Radv, AGoodCacheHitsAndIsNotAccused) {
    EXPECT_EQ(launch(), "hits=0 refused=");
    EXPECT_EQ(launch(), "hits=40 refused=");
    EXPECT_EQ(GetParam(), native_storage().list(dir / "mesa") && files_below(dir / "mesa").size() > 10);

    // With its own cache warm the driver compiles nothing, and must still fill ours.
    std::filesystem::remove_all(directory);
    EXPECT_EQ(launch(), "hits=0 refused=");
    EXPECT_EQ(launch(), "hits=40 refused=");
}

TEST_P(Radv, ABlobWithoutWhatItListsIsReportedAndRebuilt) {
    EXPECT_EQ(launch(), "hits=0 refused=");
    // Each shard gets the blob of the one before: valid in every way, and of no use.
    const std::vector<std::string> paths = files_below(directory, ".psoshard");
    Bytes previous = test::read_file(paths.back());
    for (const std::string& path : paths) {
        Bytes own = test::read_file(path);
        const ShardFile file = parse_shard(own);
        test::write_file(path, encode_shard(file.identity, file.shard, file.entries, parse_shard(previous).blob));
        previous = std::move(own);
    }
    EXPECT_THAT(launch(), EndsWith("refused=driver_ignored"));
    EXPECT_EQ(launch(), "hits=40 refused=");
}

INSTANTIATE_TEST_SUITE_P(OwnCache, Radv, testing::Bool(), [](const auto& own) { return own.param ? "On" : "Off"; });

TEST_F(RealDriver, DamagedFilesGiveACleanColdStart) {
    choose(test::Driver::radv_null);
    EXPECT_EQ(launch(), "hits=0 refused=");
    for (const std::string& path : files_below(directory, ".psoshard")) {
        Bytes file = test::read_file(path);
        std::fill(file.end() - 200, file.end(), std::byte{0xff});
        test::write_file(path, file);
    }
    EXPECT_EQ(launch(), "hits=0 refused=payload_damaged");
    EXPECT_EQ(launch(), "hits=40 refused=");
}

TEST_F(RealDriver, TwoGpusShareADirectory) {
    for (const char* expected : {"hits=0 refused=", "hits=40 refused="}) {
        for (const test::Driver gpu : {test::Driver::radv_null, test::Driver::radv_null_other}) {
            choose(gpu);
            EXPECT_EQ(launch(), expected);
        }
    }
}

TEST_F(RealDriver, OneThatKeepsNothingIsNotAccused) {
    choose(test::Driver::lavapipe);
    EXPECT_EQ(launch(), "hits=0 refused=");
    EXPECT_EQ(launch(), "hits=0 refused=");
    EXPECT_THAT(files_below(directory, ".psoshard"), IsEmpty());
}

TEST_F(RealDriver, ADiskCacheWarmsAnEnginesOwnPipelineCache) {
    test::Rig rig(test::Driver::radv_null);
    const VolkDeviceTable& vk = rig.device().vk();
    VkDevice device = rig.device().device();
    for (const Start expected : {Start::cold, Start::warm}) {
        DiskCache disk(must(vulkan::identity(rig.device().config())), directory);
        VkPipelineCache cache = VK_NULL_HANDLE;
        const Start start = disk.load([&](std::span<const std::byte> blob) {
            const VkPipelineCacheCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                                 .initialDataSize = blob.size(),
                                                 .pInitialData = blob.data()};
            return vk.vkCreatePipelineCache(device, &info, nullptr, &cache) == VK_SUCCESS;
        });
        EXPECT_EQ(start, expected);

        // The engine's own code, in effect: the hook puts its cache object in the call.
        Hit hit = Hit::unknown;
        vulkan::Config config = rig.device().config();
        config.extension_hook = [&](const PsoDesc&, vulkan::NativeInfo info, const auto& create) {
            VkPipelineCreationFeedback feedback{};
            const VkPipelineCreationFeedbackCreateInfo request{
                .sType = VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO,
                .pPipelineCreationFeedback = &feedback};
            VkComputePipelineCreateInfo own = *info.compute;
            own.pNext = &request;
            VkPipeline pipeline = VK_NULL_HANDLE;
            EXPECT_EQ(vk.vkCreateComputePipelines(device, cache, 1, &own, nullptr, &pipeline), VK_SUCCESS);
            vk.vkDestroyPipeline(device, pipeline, nullptr);
            hit = (feedback.flags & VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT) != 0 ? Hit::yes
                                                                                                           : Hit::no;
            return create();
        };
        rig.restart(config);
        PsoDesc desc = test::plain_compute();
        desc.program.extension = {std::byte{1}};
        must(rig.create(desc));
        EXPECT_EQ(hit, expected == Start::warm ? Hit::yes : Hit::no);

        must(disk.save([&] {
            std::size_t size = 0;
            vk.vkGetPipelineCacheData(device, cache, &size, nullptr);
            std::vector<std::byte> blob(size);
            blob.resize(vk.vkGetPipelineCacheData(device, cache, &size, blob.data()) >= VK_SUCCESS ? size : 0);
            return blob;
        }));
        vk.vkDestroyPipelineCache(device, cache, nullptr);
    }
}

} // namespace
} // namespace pso::store
