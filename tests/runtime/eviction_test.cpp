// The resident budget, and releasing by hand.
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

TEST_F(Eviction, TakesThePartsThatOnlyItsVictimsUsed) {
    options.fast_link = capabilities().fast_link = true;
    open();
    for (std::uint32_t program = 0; program < 50; ++program) {
        draw_frame({program});
        drain();
    }
    end_frames(10);
    // Each of the four has two parts with its own shaders, and they share the other two.
    EXPECT_EQ(driver.counts().live_parts, 10U);
    EXPECT_EQ(status(declare(49, 1)), Status::waited);
}

TEST_F(Eviction, TakesThePartsOfPrecachedProgramsOnlyOnceTheyAreMarkedCold) {
    options.fast_link = capabilities().fast_link = true;
    open();
    const Batch programs = cache->precache_programs(declare_range(0, 10));
    programs.wait();
    end_frames(10);
    EXPECT_EQ(driver.counts().live_parts, 20U);
    cache->precache_programs(declare_range(0, 1)).wait();
    programs.mark_cold();
    EXPECT_EQ(driver.counts().live_parts, 2U);
}

using Releasing = CacheTest;

TEST_F(Releasing, DestroysThePipelineAfterItsFramesAndLeavesTheHandleValid) {
    open();
    const Handle handle = declare(1);
    const Pipeline old = draw(handle);
    cache->release(handle);
    cache->release(handle);
    EXPECT_EQ(cache->stats().resident, 0U);
    end_frames();
    EXPECT_TRUE(driver.alive(old));
    end_frames(2);
    EXPECT_FALSE(driver.alive(old));
    EXPECT_EQ(status(handle, OnMiss::block), Status::waited);
    EXPECT_EQ(cache->stats().missed, 1U);
}

TEST_F(Releasing, SparesWhatIsPinnedOrShared) {
    capabilities().always_dynamic = {Dynamic::cull};
    open();
    PsoDesc culled = sample_desc(1);
    culled.state.raster.cull = Cull::back;
    const Pipeline shared = cache->get(declare(1), OnMiss::block).pipeline;
    ASSERT_EQ(cache->get(declare(culled), OnMiss::block).pipeline, shared);
    ASSERT_TRUE(cache->get(declare(2), OnMiss::block));
    const Pin pin = cache->pin(declare(2));
    cache->release(declare(1));
    cache->release(declare(2));
    end_frames(5);
    EXPECT_TRUE(driver.alive(*pin));
    EXPECT_EQ(cache->get(declare(culled), OnMiss::skip).pipeline, shared);
}

TEST_F(Releasing, ReachesTheFoldedPipelineAndTheParts) {
    options.fold = options.fast_link = capabilities().fast_link = true;
    capabilities().foldable = {Dynamic::cull};
    open();
    precache({1}).wait();
    cache->precache_programs(declare_range(2, 1)).wait();
    cache->release(declare(1));
    cache->release(declare(2));
    drain();
    end_frames(5);
    EXPECT_EQ(driver.counts().live_pipelines + driver.counts().live_parts, 0U);
    EXPECT_EQ(cache->unoptimized(), 0U);
}

TEST_F(Releasing, EndsTheBatchesThatWaitToPrimeOrReplaceThePipeline) {
    options.prime = true;
    open();
    const Batch unprimed = precache({1});
    unprimed.wait();
    const Batch reloading = cache->reload(sample_shader(1));
    cache->release(declare(1));
    EXPECT_TRUE(unprimed.done());
    EXPECT_EQ(reloading.progress().cancelled, 1U);
    drain();
    EXPECT_EQ(cache->prime(1h, [](const Primer&) { return Primed::recorded; }), 0U);
    EXPECT_EQ(started(), 1U);
}

} // namespace
} // namespace pso::test
