// Compiles that do not return. The tests wait for the time limit to pass, and assert nothing about how long that takes.
#include "runtime/fixture.hpp"
#include "support/child_process.hpp"

#include <cstdlib>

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
    std::_Exit(0);
});

TEST_F(Stuck, ACompileDoesNotHoldTheDestructorAndTheNextLaunchLeavesItOut) {
    use_directory();
    EXPECT_THAT(run(hanging_launch.command({options.directory})).out, testing::StartsWith("stuck"));
    EXPECT_THAT(run(hanging_launch.command({options.directory})).out, testing::StartsWith("banned"));
}

} // namespace
} // namespace pso::test
