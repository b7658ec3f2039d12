// Compiles that do not return. The tests wait for the time limit to pass, and assert nothing about how long that takes.
#include "runtime/fixture.hpp"
#include "support/child_process.hpp"

#include <psocache/crash.hpp>

#include <cstdlib>
#include <filesystem>

namespace pso::test {
namespace {

class Stuck : public CacheTest {
protected:
    Stuck() {
        use_threads(1);
        options.workers.compile_timeout = 200ms;
    }

    /// On a busy machine, a compile that is not held may be given up too, and then counts as failed in its batch.
    [[nodiscard]] bool becomes_ready(std::uint32_t program) {
        return eventually([&] { return status(declare(program)) == Status::ready; });
    }
    [[nodiscard]] bool is_reported(std::uint32_t program) {
        const std::vector<Report::Failure> failures = cache->report().failures;
        return std::any_of(failures.begin(), failures.end(), [&](const Report::Failure& failure) {
            return failure.digest == must(digest(sample_desc(program))) && failure.error.message.starts_with("stuck");
        });
    }
};

TEST_F(Stuck, ACompileHoldsNeitherItsBatchNorItsWorkersPlaceAndIsUsedIfItReturns) {
    hold_creations(1);
    open();
    const Batch batch = precache({0, 1, 2});
    batch.wait();
    EXPECT_GE(batch.progress().failed, 1U);
    EXPECT_TRUE(is_reported(1));
    EXPECT_EQ(status(declare(1), OnMiss::block), Status::failed);
    EXPECT_TRUE(becomes_ready(2));

    gate.open();
    EXPECT_TRUE(becomes_ready(1));
    EXPECT_FALSE(is_reported(1));
}

TEST_F(Stuck, ACompileDoesNotHoldAWaitDuringPlay) {
    hold_creations(1);
    open();
    cache->set_phase(Phase::gameplay);
    precache({1}).wait();
    EXPECT_TRUE(is_reported(1));
}

TEST_F(Stuck, ACompileDoesNotHoldADrawThatWaitsForIt) {
    hold_creations(1);
    open();
    precache({1});
    gate.await_arrivals();
    EXPECT_EQ(status(declare(1), OnMiss::block), Status::failed);
}

TEST_F(Stuck, ACompileDoesNotHoldTheOthersWhereCallsAreSerialised) {
    options.workers.serialize = true;
    hold_creations(1);
    open();
    precache({1, 2}).wait();
    EXPECT_TRUE(becomes_ready(2));
}

TEST_F(Stuck, ACompileDoesNotHoldShutdownAndIsStillNamed) {
    hold_creations(1);
    open();
    precache({1});
    gate.await_arrivals();
    EXPECT_TRUE(cache->shutdown());
    EXPECT_TRUE(is_reported(1));
}

TEST_F(Stuck, ManyCompilesEndPrecachingAndDrawsGoOn) {
    driver.on_create([&](const FakeCreation& creation) {
        if (program_of(creation.desc) < 100) {
            gate.pass();
        }
        return Result<>();
    });
    open();
    const Batch batch = cache->precache(declare_range(0, 100));
    batch.wait();
    EXPECT_EQ(batch.progress().failed, 4U);
    EXPECT_EQ(batch.progress().skipped, 96U);
    EXPECT_TRUE(becomes_ready(100));
}

TEST_F(Stuck, AReloadIsUsedIfItReturns) {
    open();
    const Handle handle = declare(1);
    const Pipeline old = draw(handle);
    hold_creations(1);
    source.edit(sample_shader(1));
    cache->reload(sample_shader(1)).wait();
    EXPECT_EQ(draw(handle), old);
    gate.open();
    EXPECT_TRUE(eventually([&] { return cache->get(handle, OnMiss::skip).pipeline != old; }));
}

TEST_F(Stuck, ACompileInsideACallbackHoldsNeitherTheOuterBatchNorItsPso) {
    hold_creations(1);
    std::atomic<bool> called = false;
    source.on_shader([&](const ShaderStage& stage) {
        if (stage.shader == sample_shader(2) && !called.exchange(true)) {
            (void)cache->get(declare(1), OnMiss::block);
        }
    });
    open();
    precache({2}).wait();
    EXPECT_TRUE(becomes_ready(2));
    EXPECT_TRUE(cache->shutdown());
    gate.open();
    EXPECT_TRUE(becomes_ready(1));
    close();
}

TEST_F(Stuck, AnExecutorThatRunsJobsAtOnceNeverCompilesOnTheThreadThatKeepsTheTime) {
    struct AtOnce final : Executor {
        void post(std::function<void()> job, ThreadPriority /*priority*/) override { job(); }
    } executor;
    use_executor(executor, 1);
    hold_creations(1);
    open();
    auto loading = on_thread([&] {
        precache({1, 2}).wait();
        return std::this_thread::get_id();
    });
    EXPECT_TRUE(eventually([&] { return is_reported(1); }));
    gate.open();
    const std::thread::id loader = loading.get();
    EXPECT_THAT(driver.history(), Each(testing::Field(&FakeCreation::thread, loader)));
    close();
}

TEST_F(Stuck, ALowPriorityCompileMayOnlyBeStarvedAndIsNotBanned) {
    use_directory();
    hold_creations(1);
    open();
    cache->set_phase(Phase::streaming);
    precache({1});
    ASSERT_TRUE(eventually([&] { return is_reported(1); }));
    const TempDir after_kill;
    std::filesystem::copy(options.directory, after_kill / "cache", std::filesystem::copy_options::recursive);
    gate.open();
    options.directory = after_kill / "cache";
    open();
    EXPECT_THAT(must(list_bans(options.directory)), IsEmpty());
    close();
}

/// A drawing thread is stuck, and comes back while the Cache is being destroyed. Prints whether it got out.
const Role late_return("late_return", [](const Arguments&) -> int {
    FakeSource source;
    FakeDriver driver;
    Gate gate;
    driver.on_create([&](const FakeCreation&) { return gate.pass(), Result<>(); });
    auto cache = Cache::open(driver.backend(), source, {.workers = {.cap = 2, .compile_timeout = 100ms}});
    const auto drawing =
        on_thread([&cache = *cache] { (void)cache.get(must(cache.declare(sample_desc(1))), OnMiss::block); });
    (void)eventually([&] { return !cache->report().failures.empty(); });
    [[maybe_unused]] const auto releasing = on_thread([&] {
        std::this_thread::sleep_for(150ms);
        gate.open();
    });
    cache.reset();
    say(drawing.wait_for(300ms) == std::future_status::timeout ? "kept" : "got out");
    exit_at_once(0);
});

TEST_F(Stuck, AThreadOfTheEnginesNeverReturnsIntoACacheThatIsBeingDestroyed) {
    EXPECT_THAT(run(late_return.command({})).out, testing::StartsWith("kept"));
}

/// Sample 1 never returns. The Cache is destroyed all the same.
const Role hanging_launch("hanging_launch", [](const Arguments& arguments) -> int {
    FakeSource source;
    FakeDriver driver;
    driver.on_create([&](const FakeCreation& creation) {
        while (program_of(creation.desc) == 1) {
            std::this_thread::sleep_for(1s);
        }
        return Result<>();
    });
    auto cache = Cache::open(driver.backend(), source,
                             {.directory = arguments.at(0), .workers = {.cap = 2, .compile_timeout = 500ms}});
    cache->precache(sample_list(3)).wait();
    const std::string message = cache->report().failures.at(0).error.message;
    cache.reset();
    say(message);
    exit_at_once(0);
});

TEST_F(Stuck, ACompileDoesNotHoldTheDestructorAndTheNextLaunchLeavesItOut) {
    use_directory();
    EXPECT_THAT(run(hanging_launch.command({options.directory})).out, testing::StartsWith("stuck"));
    EXPECT_THAT(run(hanging_launch.command({options.directory})).out, testing::StartsWith("banned"));
}

} // namespace
} // namespace pso::test
