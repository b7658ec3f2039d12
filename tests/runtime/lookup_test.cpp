// Declaring, the three lookups, and what a draw gets when its pipeline is missing or cannot be made.
#include "runtime/fixture.hpp"

#include <set>

namespace pso::test {
namespace {

using Lookups = CacheTest;

TEST_F(Lookups, OpeningAndDeclaringCompileNothing) {
    open();
    const Handle handle = declare(1);
    drain();
    EXPECT_EQ(cache->desc(handle), sample_desc(1));
    EXPECT_EQ(cache->pin(handle), nullptr);
    EXPECT_EQ(started(), 0U);
    EXPECT_EQ(source.requests(sample_shader(1)), 0U);
}

TEST_F(Lookups, DescriptionKeyAndPartsAllLeadToOneHandle) {
    open();
    const PsoDesc desc = sample_desc(1);
    const PsoKey key = must(cache->intern(desc));
    EXPECT_FALSE(cache->find(key));

    const Handle handle = declare(desc);
    EXPECT_EQ(cache->find(key), handle);
    EXPECT_EQ(must(cache->declare(key)), handle);
    const PsoKey assembled{must(cache->intern(desc.program)), must(cache->intern(desc.layout)),
                           must(cache->intern(desc.vertex_input)), must(cache->intern(desc.state)),
                           must(cache->intern(desc.targets))};
    EXPECT_EQ(must(cache->declare(assembled)), handle);
    EXPECT_NE(declare(1, 1), handle);
}

TEST_F(Lookups, PartsThatDifferOnlyInWhatTheirCombinationIgnoresShareAHandle) {
    open();
    const Handle handle = declare(sample_compute(1));
    PsoKey key = must(cache->intern(sample_compute(1)));
    key.targets = must(cache->intern(sample_desc(1).targets));
    key.state = must(cache->intern(sample_desc(1).state));
    EXPECT_EQ(must(cache->declare(key)), handle);
    EXPECT_EQ(cache->find(key), handle);
    EXPECT_EQ(cache->desc(handle), sample_compute(1));
}

TEST_F(Lookups, AnInvalidDescriptionIsRefusedWithItsField) {
    open();
    PsoDesc desc = sample_desc(1);
    desc.targets.samples = 3;
    EXPECT_TRUE(failed_with(cache->declare(desc), Errc::invalid, "samples"));
    EXPECT_TRUE(failed_with(cache->declare(PsoKey{}), Errc::invalid));
}

TEST_F(Lookups, EachOfManyLookalikesKeepsItsOwnPipeline) {
    open();
    std::set<Pipeline> pipelines;
    for (int round = 0; round < 2; ++round) {
        for (std::uint32_t i = 0; i < 400; ++i) {
            const Pipeline pipeline = cache->get(declare(i / 20, i % 20), OnMiss::block).pipeline;
            ASSERT_EQ(driver.origin(pipeline).desc, sample_desc(i / 20, i % 20));
            pipelines.insert(pipeline);
        }
    }
    EXPECT_EQ(pipelines.size(), 400U);
    EXPECT_EQ(started(), 400U);
}

TEST_F(Lookups, TheDriverGetsTheSourcesBytesAndTheFirstName) {
    open();
    const Handle handle = declare(1);
    EXPECT_EQ(declare(sample_desc(1), "rock"), handle);
    EXPECT_EQ(declare(sample_desc(1), "stone"), handle);
    const FakeCreation made = driver.origin(draw(handle));
    EXPECT_EQ(made.label, "rock");
    EXPECT_THAT(made.shaders,
                ElementsAre(source.content(sample_shader(1, Stage::vertex)), source.content(sample_shader(1))));
}

TEST_F(Lookups, OnlyADeviceWithRenderPassesIsGivenOne) {
    PsoDesc desc = sample_desc(1);
    desc.targets.pass = {.low = 7};
    for (const bool has_passes : {true, false}) {
        bool prepared = false;
        driver.on_prepare([&](AssetKind kind, std::string_view) {
            prepared |= kind == AssetKind::pass;
            return Result<>();
        });
        capabilities().render_passes = has_passes;
        open();
        EXPECT_EQ(status(declare(desc), OnMiss::block), Status::waited);
        EXPECT_EQ(prepared, has_passes);
    }
}

TEST_F(Lookups, AnEmptyHandleFailsAndHarmsNothing) {
    open();
    EXPECT_EQ(status(Handle(), OnMiss::block), Status::failed);
    EXPECT_EQ(status(Handle()), Status::failed);
    draw(declare(1));
    EXPECT_EQ(cache->get(Handle(), declare(1)).status, Status::fallback);
    EXPECT_EQ(cache->stats().skipped_draws, 3U);
    EXPECT_EQ(cache->pin(Handle()), nullptr);
    cache->request(Handle());
    cache->release(Handle());
    EXPECT_EQ(cache->precache(std::array{Handle(), declare(1)}).progress().failed, 1U);
}

using Misses = CacheTest;

TEST_F(Misses, BlockSkipAndFallbackAreToldApart) {
    open();
    const Handle plain = declare(0);
    EXPECT_EQ(status(plain, OnMiss::block), Status::waited);
    EXPECT_EQ(status(plain, OnMiss::block), Status::ready);

    const Handle fancy = declare(1);
    EXPECT_EQ(status(fancy), Status::pending);
    const Lookup substitute = cache->get(fancy, plain);
    EXPECT_EQ(substitute.status, Status::fallback);
    EXPECT_EQ(substitute.pipeline, draw(plain));
    EXPECT_EQ(started(), 1U);

    drain();
    const Lookup real = cache->get(fancy, plain);
    EXPECT_EQ(real.status, Status::ready);
    EXPECT_EQ(driver.origin(real.pipeline).desc, sample_desc(1));
    EXPECT_EQ(cache->stats().skipped_draws, 2U);
}

TEST_F(Misses, AFallbackThatIsNotReadyGivesNothing) {
    open();
    const Lookup found = cache->get(declare(1), declare(0));
    EXPECT_FALSE(found);
    EXPECT_EQ(found.status, Status::pending);
    EXPECT_EQ(cache->stats().skipped_draws, 1U);
}

TEST_F(Misses, APrecachedFallbackServesAtItsFirstUseAndForAFailedPso) {
    fail_creations(1);
    open();
    precache({0}).wait();
    EXPECT_EQ(status(declare(1), OnMiss::block), Status::failed);
    const Lookup found = cache->get(declare(1), declare(0));
    EXPECT_EQ(found.status, Status::fallback);
    EXPECT_EQ(driver.origin(found.pipeline).desc, sample_desc(0));
}

TEST_F(Misses, ASkippedDrawGoesBeforeEveryBatch) {
    open();
    const Batch batch = cache->precache(sample_list(10'000), {.priority = Priority::high});
    EXPECT_EQ(status(declare(9'999)), Status::pending);
    EXPECT_TRUE(cache->work(0ns));
    EXPECT_THAT(order(), ElementsAre(9'999));
    EXPECT_EQ(status(declare(9'999)), Status::ready);
    EXPECT_EQ(batch.progress().ready, 1U);
}

TEST_F(Misses, ABlockedDrawCompilesItsOwnPsoOnceAndNoOther) {
    open();
    const Batch batch = cache->precache(sample_list(50));
    draw(declare(49));
    EXPECT_THAT(order(), ElementsAre(49));
    batch.wait();
    EXPECT_EQ(started(), 50U);
    EXPECT_EQ(batch.progress().ready, 50U);
}

TEST_F(Misses, RequestsKeepTheirPriorityAndCompileOnce) {
    open();
    cache->request(declare(1), Priority::low);
    cache->request(declare(2), Priority::low);
    cache->request(declare(3));
    cache->request(declare(3));
    cache->request(declare(2), Priority::high);
    drain();
    EXPECT_THAT(order(), ElementsAre(2, 3, 1));
}

TEST_F(Misses, ARequestWaitsInGameplayUntilThePhaseChanges) {
    simulate(2);
    open();
    cache->set_phase(Phase::gameplay);
    cache->request(declare(1), Priority::high);
    jobs.run();
    EXPECT_EQ(started(), 0U);
    cache->set_phase(Phase::streaming);
    jobs.run();
    EXPECT_EQ(status(declare(1)), Status::ready);
}

using Failures = CacheTest;

TEST_F(Failures, OneRefusedPsoIsLoggedAndTriedOnceMoreWhileTheRestGoOn) {
    fail_creations(7);
    open();
    const Handle bad = declare(sample_desc(7), "lava");
    const Batch batch = cache->precache(sample_list(20));
    batch.wait();
    EXPECT_TRUE(batch.done());
    EXPECT_EQ(batch.progress().ready, 19U);
    EXPECT_EQ(batch.progress().failed, 1U);
    EXPECT_EQ(batch.progress().fraction, 1.0F);
    EXPECT_THAT(log.warnings("lava"), ElementsAre(HasSubstr("the driver says no")));

    for (int i = 0; i < 100; ++i) {
        EXPECT_EQ(status(bad, OnMiss::block), Status::failed);
        EXPECT_EQ(status(bad), Status::failed);
        cache->request(bad);
        precache({7}).wait();
        end_frames();
    }
    drain();
    EXPECT_EQ(driver.creations(sample_desc(7)), 2U);
    EXPECT_LE(log.warnings().size(), 2U);
    EXPECT_EQ(cache->stats().failed, 1U);
}

TEST_F(Failures, TheSecondTryMaySucceed) {
    fail_creations(7);
    open();
    precache({7}).wait();
    driver.on_create({});
    EXPECT_EQ(status(declare(7)), Status::pending);
    drain();
    EXPECT_EQ(status(declare(7)), Status::ready);
    EXPECT_EQ(cache->stats().failed, 0U);
    EXPECT_THAT(cache->report().failures, IsEmpty());
}

TEST_F(Failures, AnUnsupportedPsoIsSkipped) {
    fail_creations(1, Errc::unsupported);
    open();
    const Batch batch = precache({0, 1});
    batch.wait();
    EXPECT_EQ(batch.progress().skipped, 1U);
    EXPECT_EQ(status(declare(1), OnMiss::block), Status::failed);
    EXPECT_EQ(cache->stats().unsupported, 1U);
    EXPECT_EQ(cache->stats().failed, 0U);
}

TEST_F(Failures, AShaderThatIsGoneOrCannotBePreparedFailsOnlyItsPsos) {
    source.withhold(sample_shader(1), Errc::not_found);
    driver.on_prepare([&](AssetKind, std::string_view bytes) {
        return bytes == source.content(sample_shader(2)) ? Error{Errc::failed, "bad bytecode"} : Result<>();
    });
    open();
    const Batch batch = precache({1, 2, 3});
    batch.wait();
    EXPECT_EQ(batch.progress().failed, 2U);
    EXPECT_THAT(order(), ElementsAre(3));
    EXPECT_THAT(log.warnings(), Contains(HasSubstr("bad bytecode")));
    EXPECT_THAT(log.warnings(), Contains(HasSubstr("withheld")));
}

TEST_F(Failures, RunningOutOfMemoryForGoodEndsAsAFailure) {
    fail_creations(1, Errc::out_of_memory);
    open();
    const Batch batch = precache({1, 2});
    batch.wait();
    EXPECT_EQ(batch.progress().ready, 1U);
    EXPECT_EQ(batch.progress().failed, 1U);
    EXPECT_EQ(status(declare(1), OnMiss::block), Status::failed);
}

using LateContent = CacheTest;

TEST_F(LateContent, DoesNotHoldUpTheLoadingScreenAndCompilesAfterTheNotice) {
    for (std::uint32_t program = 20; program < 100; ++program) {
        source.withhold(sample_shader(program), Errc::not_yet);
    }
    open();
    const Batch batch = cache->precache(sample_list(100));
    batch.wait();
    EXPECT_TRUE(batch.done());
    EXPECT_EQ(batch.progress().ready, 20U);
    EXPECT_EQ(batch.progress().not_yet, 80U);
    EXPECT_EQ(cache->stats().not_yet, 80U);
    EXPECT_THAT(log.warnings(), IsEmpty());

    for (std::uint32_t program = 20; program < 90; ++program) {
        source.mount(sample_shader(program));
    }
    const Batch late = cache->content_mounted();
    late.wait();
    EXPECT_EQ(late.progress().total, 80U);
    EXPECT_EQ(late.progress().ready, 70U);
    EXPECT_EQ(cache->stats().not_yet, 10U);
    EXPECT_EQ(status(declare(89)), Status::ready);
    EXPECT_EQ(cache->content_mounted().progress().total, 10U);
}

TEST_F(LateContent, ABlockedDrawDoesNotWaitForIt) {
    source.withhold(sample_shader(1), Errc::not_yet);
    open();
    EXPECT_EQ(status(declare(1), OnMiss::block), Status::pending);
    source.mount(sample_shader(1));
    cache->content_mounted().wait();
    EXPECT_EQ(status(declare(1)), Status::ready);
}

TEST_F(LateContent, APipelineIsMadeEvenIfADiscardingBatchAskedFirst) {
    source.withhold(sample_shader(0), Errc::not_yet);
    open();
    cache->precache(sample_list(1), {.discard = true}).wait();
    precache({0}).wait();
    source.mount(sample_shader(0));
    cache->content_mounted().wait();
    EXPECT_EQ(status(declare(0)), Status::ready);
}

TEST_F(LateContent, AnOutdatedRowThatTwoListsHoldIsStillNotReplayed) {
    open();
    draw(declare(1));
    const List old = cache->recording();
    source.set_interface(sample_shader(1), InterfaceHash{2});
    source.withhold(sample_shader(1), Errc::not_yet);
    open();
    cache->precache(old);
    cache->precache(old).wait();
    source.mount(sample_shader(1));
    cache->content_mounted().wait();
    EXPECT_EQ(started(), 0U);
}

TEST_F(LateContent, ANoticeIsNotLostOnAWorkerThatHasJustHeardNotYet) {
    source.withhold(sample_shader(1), Errc::not_yet);
    source.on_shader([&](const ShaderStage& stage) {
        if (stage.shader == sample_shader(1)) {
            gate.pass();
        }
    });
    use_threads(1);
    open();
    const Batch batch = precache({1});
    gate.await_arrivals();
    source.mount(sample_shader(1));
    const Batch late = cache->content_mounted();
    gate.open();
    batch.wait();
    late.wait();
    driver.await([](const FakeCounts& counts) { return counts.live_pipelines == 1; });
}

} // namespace
} // namespace pso::test
