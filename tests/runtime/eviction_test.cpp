// The resident budget.
#include "runtime/fixture.hpp"

namespace pso::test {
namespace {

class Eviction : public CacheTest {
protected:
    Eviction() { options.resident_budget = 4; }

    void draw_frame(std::initializer_list<std::uint32_t> programs) {
        for (const std::uint32_t program : programs) {
            draw(declare(program));
        }
        end_frames();
    }

    [[nodiscard]] std::vector<std::uint32_t> resident() {
        std::vector<std::uint32_t> programs;
        for (std::uint32_t program = 0; program < 10; ++program) {
            if (cache->pin(declare(program))) {
                programs.push_back(program);
            }
        }
        return programs;
    }
};

TEST_F(Eviction, TakesThoseUnusedForLongestAndHandlesStayValid) {
    open();
    for (const std::uint32_t program : {0U, 1U, 2U, 3U, 0U, 4U, 5U}) {
        draw_frame({program});
    }
    end_frames(10);
    EXPECT_THAT(resident(), ElementsAre(0, 3, 4, 5));
    EXPECT_EQ(driver.counts().live_pipelines, 4U);
    EXPECT_EQ(cache->stats().evicted, 2U);
    EXPECT_EQ(cache->stats().resident, 4U);

    EXPECT_EQ(status(declare(1), OnMiss::block), Status::waited);
    precache({2}).wait();
    EXPECT_EQ(status(declare(2)), Status::ready);
    EXPECT_EQ(cache->stats().missed, 6U);
}

TEST_F(Eviction, DoesNotThrashAFrameThatNeedsMoreThanTheBudget) {
    open();
    for (int i = 0; i < 20; ++i) {
        draw_frame({0, 1, 2, 3, 4, 5});
    }
    EXPECT_EQ(started(), 6U);
}

TEST_F(Eviction, TakesTheLevelThatWasMarkedColdBeforeTheOneJustPrecached) {
    open();
    const Batch previous = precache({0, 1, 2, 3});
    draw_frame({0, 1, 2, 3});
    previous.mark_cold();
    end_frames();
    draw_frame({1});
    precache({2, 4, 5}).wait();
    end_frames(10);
    EXPECT_THAT(resident(), ElementsAre(1, 2, 4, 5));
}

TEST_F(Eviction, SparesWhatWasJustPrecachedRatherThanWhatWasDrawnLongAgo) {
    open();
    draw_frame({0, 1, 2, 3});
    end_frames(10);
    precache({4, 5, 6, 7}).wait();
    end_frames(10);
    EXPECT_THAT(resident(), ElementsAre(4, 5, 6, 7));
}

TEST_F(Eviction, NeverDestroysWhatIsPinnedOrInFlight) {
    options.resident_budget = 1;
    open();
    const Pipeline pinned = draw(declare(0));
    const Pin pin = cache->pin(declare(0));
    const Pipeline in_flight = draw(declare(1));
    for (std::uint32_t submitted = 1; submitted < 20; ++submitted) {
        draw(declare(2));
        cache->end_frame({.submitted = submitted, .completed = 0});
    }
    EXPECT_TRUE(driver.alive(in_flight));
    frame = 20;
    end_frames(10);
    EXPECT_FALSE(driver.alive(in_flight));
    EXPECT_TRUE(driver.alive(pinned));
}

TEST_F(Eviction, ABatchLargerThanTheBudgetStillGetsPrimedAndDone) {
    options.prime = true;
    open();
    const Batch batch = cache->precache(sample_list(10));
    batch.wait();
    end_frames(10);
    cache->prime(1h, [&](const Primer& primer) {
        EXPECT_TRUE(driver.alive(primer.pipeline));
        return Primed::recorded;
    });
    EXPECT_TRUE(batch.done());
    end_frames(10);
    EXPECT_EQ(driver.counts().live_pipelines, 4U);
}

TEST_F(Eviction, SparesThisFramesPipelinesAcrossAChangeOfGroup) {
    open();
    for (const Handle handle : declare_range(0, 6)) {
        draw(handle);
    }
    cache->record_as("next level");
    end_frames();
    EXPECT_THAT(resident(), SizeIs(6));
}

TEST_F(Eviction, ALevelsLateContentGoesColdWithIt) {
    open();
    draw_frame({0, 1, 2, 3});
    source.withhold(sample_shader(4), Errc::not_yet);
    const Batch level = precache({4});
    level.wait();
    source.mount(sample_shader(4));
    cache->content_mounted().wait();
    level.mark_cold();
    end_frames();
    EXPECT_THAT(resident(), ElementsAre(0, 1, 2, 3));
}

} // namespace
} // namespace pso::test
