// What becomes of PSOs for which memory ran out, and of those that patches have removed.
#include "runtime/fixture.hpp"

#include <filesystem>
#include <numeric>

namespace pso::test {
namespace {

using Shortages = CacheTest;

TEST_F(Shortages, APsoComesBackOnceThereIsMemoryAgain) {
    for (const OnMiss on_miss : {OnMiss::block, OnMiss::skip}) {
        fail_creations(1, Errc::out_of_memory);
        open();
        for (int i = 0; i < 5; ++i) {
            EXPECT_FALSE(cache->get(declare(1), on_miss));
            drain();
            end_frames();
        }
        EXPECT_EQ(cache->stats().failed, 1U);
        driver.on_create({});
        end_frames(8);
        (void)cache->get(declare(1), on_miss);
        drain();
        EXPECT_EQ(status(declare(1)), Status::ready);
        EXPECT_EQ(cache->stats().failed, 0U);
        EXPECT_THAT(cache->report().failures, IsEmpty());
    }
}

TEST_F(Shortages, AreTriedAgainLessAndLessOftenAndLoggedOnce) {
    fail_creations(1, Errc::out_of_memory);
    open();
    for (int i = 0; i < 1'000; ++i) {
        EXPECT_EQ(status(declare(1), OnMiss::block), Status::failed);
        cache->request(declare(1));
        drain();
        end_frames();
    }
    // The tries come in frames 0, 1, 3, 7 and so on up to 511, and each is repeated once on its own.
    EXPECT_EQ(started(), 20U);
    EXPECT_THAT(log.warnings(), SizeIs(1));
}

TEST_F(Shortages, EndWithTimeWhereThereAreNoFrames) {
    source.withhold(sample_shader(1), Errc::busy);
    open();
    EXPECT_EQ(status(declare(1), OnMiss::block), Status::failed);
    source.mount(sample_shader(1));
    EXPECT_EQ(status(declare(1), OnMiss::block), Status::failed);
    clock.advance(16ms);
    EXPECT_EQ(status(declare(1), OnMiss::block), Status::waited);
}

TEST_F(Shortages, DuringPrecachingKeepNeitherADrawNorABatchFromTrying) {
    driver.on_create([](const FakeCreation&) { return Result<>(Error{Errc::out_of_memory, "no room"}); });
    open();
    precache({1, 2}).wait();
    EXPECT_EQ(status(declare(2), OnMiss::block), Status::failed);
    driver.on_create({});
    EXPECT_EQ(status(declare(1), OnMiss::block), Status::waited);
    precache({2}).wait();
    EXPECT_EQ(status(declare(2)), Status::ready);
}

TEST_F(Shortages, OnlyPostponeAnOptimisation) {
    options.fast_link = capabilities().fast_link = true;
    open();
    draw(declare(1));
    fail_creations(1, Errc::out_of_memory);
    drain();
    driver.on_create({});
    end_frames();
    drain();
    EXPECT_EQ(driver.origin(draw(declare(1))).made, Made::full);
}

TEST_F(Shortages, AFailureThatComesAfterADrawHasLinkedThePsoCostsNothing) {
    use_threads(2);
    options.fast_link = capabilities().fast_link = true;
    driver.on_create([&](const FakeCreation&) -> Result<> {
        if (started() > 1) {
            return {};
        }
        gate.pass();
        return Error{};
    });
    open();
    cache->set_phase(Phase::streaming);
    const Batch batch = cache->precache(sample_list(1), {.discard = true});
    gate.await_arrivals();
    EXPECT_EQ(driver.origin(draw(declare(0))).made, Made::linked);
    gate.open();
    EXPECT_TRUE(eventually([&] { return cache->unoptimized() == 0; }));
    EXPECT_EQ(driver.origin(draw(declare(0))).made, Made::full);
    EXPECT_EQ(batch.progress().ready, 1U);
    EXPECT_THAT(cache->report().failures, IsEmpty());
    EXPECT_THAT(log.warnings(), IsEmpty());
}

class Patches : public CacheTest {
protected:
    Patches() { use_directory(); }

    /// Precaches the recording, and then draws `programs`.
    Progress play(const std::vector<std::uint32_t>& programs) {
        open();
        const Batch batch = cache->precache_recorded();
        batch.wait();
        for (const std::uint32_t program : programs) {
            draw(declare(program));
        }
        return batch.progress();
    }

    [[nodiscard]] std::uint64_t bytes_on_disk() const {
        std::uint64_t bytes = 0;
        for (const auto& entry : std::filesystem::recursive_directory_iterator(native_path(options.directory))) {
            bytes += entry.is_regular_file() ? entry.file_size() : 0;
        }
        return bytes;
    }
};

TEST_F(Patches, ARowThatIsGoneIsLeftOutAfterThreeLaunchesUntilItIsDrawnAgain) {
    for (const bool linked : {false, true}) {
        options.directory += "x";
        options.fast_link = capabilities().fast_link = linked;
        play({1, 2, 3});
        source.withhold(sample_shader(2), Errc::not_found);
        source.withhold(sample_shader(3), Errc::not_found);
        for (int launch = 0; launch < 3; ++launch) {
            const std::size_t warnings = log.warnings().size();
            EXPECT_EQ(play({1}).failed, 2U);
            EXPECT_EQ(log.warnings().size(), warnings + 1);
            EXPECT_THAT(cache->report().failures, SizeIs(2));
        }
        EXPECT_EQ(play({1}).total, 1U);
        EXPECT_EQ(must(List::load(options.directory + "/recorded.psolist")).size(), 3U);

        source.mount(sample_shader(2));
        source.mount(sample_shader(3));
        EXPECT_EQ(play({2}).total, 1U);
        EXPECT_EQ(play({}).ready, 2U);
    }
    EXPECT_THAT(log.warnings(), Each(HasSubstr("the content of 2 PSOs")));
}

TEST_F(Patches, ContentThatIsOnlyLateOrSometimesMissingIsNeverForgotten) {
    play({1, 2});
    source.withhold(sample_shader(1), Errc::not_yet);
    for (int launch = 0; launch < 9; ++launch) {
        launch % 3 == 2 ? source.mount(sample_shader(2)) : source.withhold(sample_shader(2), Errc::not_found);
        EXPECT_EQ(play({}).total, 2U);
    }
}

TEST_F(Patches, DeadEntriesGiveWayToLiveOnesUnderADiskBudget) {
    constexpr std::uint32_t live = 400;
    constexpr std::uint32_t replaced = 20;
    driver.settings.bytes_per_entry = 2'048;
    std::vector<std::uint32_t> programs(live);
    std::iota(programs.begin(), programs.end(), 0);
    play(programs);
    close();
    options.disk.budget = bytes_on_disk() * 5 / 2;

    std::uint64_t hits = 0;
    constexpr std::uint32_t launches = full_size ? 80 : 45;
    for (std::uint32_t launch = 0; launch < launches; ++launch) {
        for (std::uint32_t& program : std::span(programs).subspan(launch * replaced % live, replaced)) {
            source.withhold(sample_shader(program), Errc::not_found);
            program += live;
        }
        EXPECT_LE(play(programs).total, live + 2 * replaced);
        hits += launch >= launches - 20 ? cache->stats().cache_hits : 0;
    }
    close();
    EXPECT_GE(hits / 20, live * 85 / 100);
    EXPECT_LE(bytes_on_disk(), options.disk.budget);
    EXPECT_THAT(log.warnings(), Each(testing::AnyOf(HasSubstr("the content of"), HasSubstr("reached its budget"))));
    EXPECT_THAT(log.warnings(), Contains(HasSubstr("the content of")).Times(launches));
}

TEST_F(Patches, ADrawThatCompilesWhatPrecachingCouldNotFindIsAMiss) {
    source.withhold(sample_shader(1), Errc::not_found);
    open();
    precache({1}).wait();
    source.mount(sample_shader(1));
    EXPECT_EQ(status(declare(1), OnMiss::block), Status::waited);
    EXPECT_EQ(cache->stats().missed, 1U);
    EXPECT_THAT(cache->report().misses, SizeIs(1));
}

} // namespace
} // namespace pso::test
