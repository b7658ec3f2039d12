// A patch that changes a shader's bindings, against rows that were recorded before it.
#include "support/temp_dir.hpp"
#include "vulkan/support/patched_game.hpp"
#include "vulkan/support/rig.hpp"

#include <psocache/cache.hpp>

#include <gmock/gmock.h>

#include <thread>

namespace pso::test {
namespace {

class AfterAPatch : public testing::Test {
protected:
    /// Asks as a Cache does, and creates the pipeline only if it fits.
    static Result<> precache(Backend& backend, Pack& pack, const PsoDesc& desc) {
        const Input shaders[] = {{must(pack.shader(desc.program.stages[0])).bytes},
                                 {must(pack.shader(desc.program.stages[1])).bytes}};
        const CreateInfo info{.desc = desc, .shaders = shaders, .layout = {must(pack.layout(desc.layout)).bytes}};
        Result<> fitting = backend.fits(info);
        if (fitting) {
            backend.destroy(must(backend.create(info)).pipeline);
        }
        return fitting;
    }

    PatchedGame game_;
};

TEST_F(AfterAPatch, TheBackendRefusesTheOldRowsAndTakesTheNewOnes) {
    for (const Driver driver : {Driver::lavapipe, Driver::radv_null}) {
        Rig rig(driver);
        for (PsoDesc desc : game_.descs) {
            EXPECT_TRUE(succeeded(precache(rig.backend(), game_.before, desc)));
            EXPECT_TRUE(failed_with(precache(rig.backend(), game_.after, desc), Errc::invalid, game_.misfit));
            desc.layout = game_.new_layout;
            EXPECT_TRUE(succeeded(precache(rig.backend(), game_.after, desc)));
        }
    }
}

TEST_F(AfterAPatch, ThreadsCreateAndAskAtOnce) {
    Rig rig(Driver::radv_null);
    std::vector<std::jthread> threads;
    for (const PsoDesc& desc : std::span(game_.descs).first(4)) {
        threads.emplace_back([&] {
            EXPECT_TRUE(succeeded(precache(rig.backend(), game_.before, desc)));
            EXPECT_TRUE(failed_with(precache(rig.backend(), game_.after, desc), Errc::invalid, game_.misfit));
        });
    }
}

TEST_F(AfterAPatch, ACacheCountsTheRecordedRowsAsOutdated) {
    const Rig rig(Driver::radv_null);
    const TempDir directory;
    {
        const auto cache = Cache::open(rig.new_backend(), game_.before, {.directory = directory.path()});
        for (const PsoDesc& desc : game_.descs) {
            ASSERT_TRUE(cache->get(must(cache->declare(desc)), OnMiss::block));
        }
        cache->end_frame({.submitted = 1, .completed = 1});
        must(cache->flush());
    }
    for (int launch = 0; launch < 2; ++launch) {
        const auto cache = Cache::open(rig.new_backend(), game_.after, {.directory = directory.path()});
        const Batch batch = cache->precache_recorded();
        batch.wait();
        EXPECT_EQ(batch.progress().skipped, 20U);
        const Report report = cache->report();
        EXPECT_EQ(report.stats.outdated, 20U);
        EXPECT_EQ(report.stats.compiled + report.stats.cache_hits + report.stats.failed + report.stats.banned, 0U);
        EXPECT_EQ(report.failures.size(), 20U);
        for (const Report::Failure& failure : report.failures) {
            EXPECT_THAT(failure.error.message, testing::HasSubstr(std::string(game_.misfit)));
        }
    }
}

} // namespace
} // namespace pso::test
