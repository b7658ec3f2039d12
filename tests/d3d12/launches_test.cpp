// The whole library on D3D12, from one launch to the next.
#include "d3d12/command_log.hpp"
#include "d3d12/strict_device.hpp"
#include "support/child_process.hpp"
#include "support/log_collector.hpp"

#include <psocache/psocache.hpp>

#include <gmock/gmock.h>

namespace pso::d3d12::test {
namespace {

constexpr std::uint32_t scene_size = 13;

struct Launch {
    Report report;
    std::uint32_t precached = 0;
};

/// Precaches what `directory` has recorded, then asks for every PSO of the scene.
Launch launch(std::unique_ptr<Backend> backend, const std::string& directory) {
    LogCollector log;
    const auto cache = Cache::open(std::move(backend), hlsl_source(), {.directory = directory, .log = log.sink()});
    const Batch batch = cache->precache_recorded();
    batch.wait();
    for (std::uint32_t i = 0; i < scene_size; ++i) {
        // Each program twice, so that a shard holds more than one PSO.
        PsoDesc desc = i == 0 ? fill_desc() : tinted_desc(static_cast<float>(i % 6));
        desc.state.raster.cull = i > 6 ? Cull::back : Cull::none;
        EXPECT_TRUE(cache->get(must(cache->declare(desc)), OnMiss::block));
    }
    cache->end_frame({1, 1});
    EXPECT_TRUE(cache->shutdown());
    return {cache->report(), batch.progress().ready};
}

void expect_warm(const Launch& run) {
    EXPECT_EQ(run.precached, scene_size);
    EXPECT_EQ(run.report.stats.cache_hits, scene_size);
    EXPECT_EQ(run.report.stats.missed + run.report.stats.compiled, 0U);
    EXPECT_TRUE(run.report.rejected.empty());
}

void expect_cold_but_precached(const Launch& run) {
    EXPECT_EQ(run.precached, scene_size);
    EXPECT_EQ(run.report.stats.compiled, scene_size);
    EXPECT_EQ(run.report.stats.missed + run.report.stats.cache_hits, 0U);
}

/// The contents of every file in the directories of identities.
std::map<std::string, Bytes> driver_files(const std::string& directory) {
    std::map<std::string, Bytes> files;
    for (const FileInfo& folder : must(native_storage().list(directory))) {
        if (folder.is_directory && folder.name.starts_with("d3d12")) {
            for (const FileInfo& file : must(native_storage().list(directory + "/" + folder.name))) {
                const std::string path = directory + "/" + folder.name + "/" + file.name;
                files[path] = read_file(path);
            }
        }
    }
    return files;
}

TEST(D3D12Launches, TheRealDeviceRecordsAndPrecachesWithOrWithoutACache) {
    const TempDir dir;
    const auto backend = [] { return must(create_backend({.device = gpu().device()})); };
    EXPECT_EQ(launch(backend(), dir.path()).report.stats.missed, scene_size);
    (backend()->device().capabilities.hit_feedback ? expect_warm
                                                   : expect_cold_but_precached)(launch(backend(), dir.path()));
}

TEST(D3D12Launches, TheSecondIsWarmWhateverTheUsersFolderIsCalled) {
    const TempDir dir;
    const std::string deep = std::string(150, 'a') + "/" + std::string(150, 'b');
    for (const std::string& name : {std::string("Příliš žluťoučký"), std::string("日本語 🎮"), deep}) {
        StrictDevice device;
        (void)launch(device.backend(), dir / name);
        EXPECT_EQ(device.take_compiles(), scene_size);
        expect_warm(launch(device.backend(), dir / name));
        EXPECT_EQ(device.take_compiles(), 0);
    }
}

TEST(D3D12Launches, EachStaleCodeCostsOneLaunchOfCompiles) {
    for (const auto caches : {D3D12_SHADER_CACHE_SUPPORT_LIBRARY, D3D12_SHADER_CACHE_SUPPORT_SINGLE_PSO}) {
        const TempDir dir;
        StrictDevice device({.caches = caches});
        (void)launch(device.backend(), dir.path());
        for (const HRESULT code : {E_INVALIDARG, D3D12_ERROR_DRIVER_VERSION_MISMATCH, D3D12_ERROR_ADAPTER_NOT_FOUND}) {
            SCOPED_TRACE(testing::Message() << "caches " << caches << ", code " << std::hex << code);
            // As after an update of the system that nothing in the identity shows.
            ++device.settings().version;
            device.settings().stale_code = code;
            const Launch stale = launch(device.backend(), dir.path());
            expect_cold_but_precached(stale);
            if (caches == D3D12_SHADER_CACHE_SUPPORT_LIBRARY) {
                ASSERT_FALSE(stale.report.rejected.empty());
                EXPECT_EQ(stale.report.rejected[0].reason, Refusal::driver_refused);
            }
            expect_warm(launch(device.backend(), dir.path()));
        }
    }
}

TEST(D3D12Launches, ACaptureToolThatHidesLibrariesLeavesThemAsTheyWere) {
    const TempDir dir;
    StrictDevice plain;
    (void)launch(plain.backend(), dir.path());
    expect_warm(launch(plain.backend(), dir.path()));
    const std::map<std::string, Bytes> good = driver_files(dir.path());
    ASSERT_FALSE(good.empty());

    // One offers libraries and then refuses them, which leaves cached blobs. The other offers nothing.
    StrictDevice refusing({.open_library = DXGI_ERROR_UNSUPPORTED});
    expect_cold_but_precached(launch(refusing.backend(), dir.path()));
    expect_warm(launch(refusing.backend(), dir.path()));
    StrictDevice bare({.caches = D3D12_SHADER_CACHE_SUPPORT_NONE});
    expect_cold_but_precached(launch(bare.backend(), dir.path()));

    EXPECT_THAT(driver_files(dir.path()), testing::IsSupersetOf(good));
    expect_warm(launch(plain.backend(), dir.path()));
}

TEST(D3D12Launches, LibrariesThatStopWorkingAfterStartUpAreNotThrownAway) {
    const TempDir dir;
    StrictDevice device;
    (void)launch(device.backend(), dir.path());
    std::unique_ptr<Backend> backend = device.backend();
    device.settings().open_library = DXGI_ERROR_UNSUPPORTED;
    expect_cold_but_precached(launch(std::move(backend), dir.path()));

    device.settings().open_library = S_OK;
    expect_warm(launch(device.backend(), dir.path()));
}

TEST(D3D12Launches, TheExampleMissesInItsFirstAndNotInItsSecond) {
    const TempDir dir;
    const Command example{.program = sibling_program("example_d3d12"), .arguments = {dir.path()}};
    for (const char* expected :
         {"precached 0, primed 0, missed 3, red 70", "precached 3, primed 3, missed 0, red 70"}) {
        const Finished finished = run(example);
        EXPECT_EQ(finished.status, 0) << finished.err;
        EXPECT_THAT(finished.out, testing::StartsWith(expected));
    }
}

class D3D12Sharing : public testing::Test {
protected:
    D3D12Sharing() { binder.begin(list.commands()); }

    Lookup bind(const PsoDesc& desc) {
        binder.set(must(cache->intern(desc)));
        return binder.bind(OnMiss::block);
    }

    StrictDevice device;
    LogCollector log;
    CommandLog list;
    std::unique_ptr<Cache> cache = Cache::open(device.backend(), hlsl_source(), {.log = log.sink()});
    Binder binder{*cache};
};

TEST_F(D3D12Sharing, StateOnTheCommandListMakesNoNewPipeline) {
    PsoDesc desc = tinted_desc();
    desc.state.depth_stencil = {.stencil_test = true, .front = {.compare = Compare::equal}};
    desc.state.blend.targets[0] = {true, {BlendFactor::constant_color}};
    const Pipeline first = bind(desc).pipeline;
    (void)list.take();

    const auto expect_only = [&](const std::vector<std::string>& calls) {
        EXPECT_EQ(bind(desc).pipeline, first);
        EXPECT_EQ(list.take(), calls);
    };
    desc.vertex_input.topology = Topology::triangle_strip;
    expect_only({"IASetPrimitiveTopology 5"});
    desc.vertex_input.bindings[0].stride = 64;
    expect_only({});
    desc.state.depth_stencil.front.reference = desc.state.depth_stencil.back.reference = 7;
    expect_only({"OMSetStencilRef 7"});
    desc.state.blend.constants[1] = 0.5F;
    expect_only({"OMSetBlendFactor 0 0.5 0 0"});
    desc.state.viewports.fixed = {{.width = 8, .height = 4}};
    expect_only({"RSSetViewports 1: 0 0 8 4 0 1"});
    desc.state.shading_rate = {2, 2};
    expect_only({"RSSetShadingRate 5 0 0"});
    EXPECT_EQ(device.take_compiles(), 1);

    desc.vertex_input.topology = Topology::line_list;
    EXPECT_NE(bind(desc).pipeline, first);
}

TEST_F(D3D12Sharing, AValueThatTheCommandListCannotTakeDoesNotBorrowAPipeline) {
    PsoDesc desc = tinted_desc();
    EXPECT_TRUE(bind(desc));
    desc.state.viewports.fixed = {{.y = 8, .width = 8, .height = -8}};
    EXPECT_EQ(bind(desc).status, Status::failed);
    EXPECT_EQ(cache->stats().unsupported, 1U);
    EXPECT_THAT(cache->report().failures.at(0).error.message, testing::HasSubstr("state.viewports.fixed"));
}

} // namespace
} // namespace pso::d3d12::test
