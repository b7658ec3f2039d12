// What replaces the pipeline behind a handle: fast linking and hot reload.
#include "runtime/fixture.hpp"

namespace pso::test {
namespace {

class Replacing : public CacheTest {
protected:
    [[nodiscard]] Made made(Handle handle) { return driver.origin(draw(handle)).made; }

    [[nodiscard]] bool is_current(std::uint32_t program, std::uint32_t variant = 0) {
        return driver.origin(draw(declare(program, variant))).shaders.at(1) == source.content(sample_shader(program));
    }

    /// The creations that had shaders to compile.
    [[nodiscard]] std::size_t shader_compiles() const {
        const std::vector<FakeCreation> history = driver.history();
        return static_cast<std::size_t>(std::count_if(history.begin(), history.end(), [](const FakeCreation& one) {
            return one.made != Made::linked && !one.shaders.empty();
        }));
    }

    void reload(std::uint32_t program) {
        source.edit(sample_shader(program));
        cache->reload(sample_shader(program)).wait();
    }

    void prime_all() {
        cache->prime(1h, [](const Primer&) { return Primed::recorded; });
    }
};

class FastLink : public Replacing {
protected:
    FastLink() {
        options.fast_link = true;
        capabilities().fast_link = true;
    }
};

TEST_F(FastLink, AnUnseenCombinationOfReadyPartsIsLinkedAtOnceAndOptimisedLater) {
    open();
    cache->precache_programs(declare_range(1, 1)).wait();
    const std::size_t compiles = shader_compiles();

    PsoDesc unseen = sample_desc(1, 5);
    unseen.targets.colors = {Format::rgba16_float};
    unseen.state.blend.targets[0] = {.enable = true, .color = {.dst = BlendFactor::one}};
    const Handle handle = declare(unseen);
    const Lookup linked = cache->get(handle, OnMiss::skip);
    ASSERT_TRUE(linked);
    EXPECT_EQ(driver.origin(linked.pipeline).made, Made::linked);
    EXPECT_EQ(driver.origin(linked.pipeline).desc, unseen);
    EXPECT_EQ(shader_compiles(), compiles);
    EXPECT_GE(cache->stats().linked, 1U);
    EXPECT_GE(cache->unoptimized(), 1U);

    drain();
    EXPECT_EQ(cache->unoptimized(), 0U);
    EXPECT_EQ(made(handle), Made::full);
    EXPECT_TRUE(driver.alive(linked.pipeline));
    end_frames(5);
    EXPECT_FALSE(driver.alive(linked.pipeline));
}

TEST_F(FastLink, ASkippingDrawNeverCompilesAShader) {
    open();
    cache->precache_programs(declare_range(1, 1)).wait();
    const std::size_t compiles = shader_compiles();
    PsoDesc culled = sample_desc(1);
    culled.state.raster.cull = Cull::back;
    EXPECT_EQ(status(declare(culled)), Status::pending);
    EXPECT_EQ(status(declare(2)), Status::pending);
    EXPECT_EQ(shader_compiles(), compiles);
    drain();
    EXPECT_EQ(made(declare(culled)), Made::full);
}

TEST_F(FastLink, ALoadingScreenEndsAtDrawableAndOptimisesDuringPlayAtLowPriority) {
    std::vector<ThreadPriority> optimising;
    simulate(4, [&](const FakeCreation& creation) {
        if (creation.made == Made::full) {
            optimising.push_back(jobs.priority());
        }
        return 20ms;
    });
    open();
    std::vector<Handle> handles(24);
    for (std::uint32_t i = 0; i < handles.size(); ++i) {
        handles[i] = declare(i / 3, i % 3);
    }
    cache->precache(handles).wait();
    // Two parts for each of eight programs.
    EXPECT_EQ(shader_compiles(), 16U);
    EXPECT_EQ(cache->unoptimized(), 24U);

    cache->set_phase(Phase::gameplay);
    for (const Handle handle : handles) {
        EXPECT_EQ(status(handle), Status::ready);
    }
    jobs.run();
    EXPECT_THAT(optimising, testing::AllOf(SizeIs(24), Each(ThreadPriority::low)));
    for (const Handle handle : handles) {
        EXPECT_EQ(made(handle), Made::full);
    }
}

TEST_F(FastLink, AWarmStartGoesStraightToTheOptimisedPipelines) {
    use_directory();
    open();
    cache->precache(sample_list(5));
    drain();
    open();
    cache->precache(sample_list(5)).wait();
    EXPECT_EQ(cache->stats().cache_hits, 5U);
    EXPECT_EQ(started(), 5U);
}

TEST_F(FastLink, TheLinkedPipelineStaysIfOptimisingFails) {
    driver.on_create([](const FakeCreation& creation) { return creation.made == Made::full ? Error{} : Result<>(); });
    open();
    const Pipeline linked = draw(declare(1));
    drain();
    end_frames(5);
    EXPECT_EQ(draw(declare(1)), linked);
    EXPECT_EQ(cache->stats().failed, 0U);
    EXPECT_EQ(cache->unoptimized(), 0U);
}

TEST_F(FastLink, OptimisingThatLacksItsShaderIsTakenUpOnceThatIsMounted) {
    open();
    draw(declare(1));
    source.withhold(sample_shader(1), Errc::not_yet);
    drain();
    EXPECT_EQ(made(declare(1)), Made::linked);
    source.mount(sample_shader(1));
    cache->content_mounted().wait();
    drain();
    EXPECT_EQ(made(declare(1)), Made::full);
}

TEST_F(FastLink, WhatCannotBeLinkedIsCompiledWhole) {
    for (const Made refused : {Made::part, Made::linked}) {
        driver.on_create([=](const FakeCreation& creation) {
            return creation.made == refused ? Error{Errc::unsupported, "not in parts"} : Result<>();
        });
        open();
        cache->precache_programs(declare_range(1, 1)).wait();
        EXPECT_EQ(made(declare(1)), Made::full);
        EXPECT_EQ(made(declare(1, 1)), Made::full);
        EXPECT_EQ(made(declare(sample_compute(2))), Made::full);
    }
}

TEST_F(FastLink, IsOptIn) {
    options.fast_link = false;
    capabilities().quick_compile = true;
    open();
    cache->precache_programs(declare_range(1, 1)).wait();
    EXPECT_THAT(driver.history(), ElementsAre(testing::Field(&FakeCreation::made, Made::full)));
}

TEST_F(FastLink, WithoutPartsAQuickCompileComesFirstOnlyWhereItIsFaster) {
    capabilities() = {.quick_compile = true};
    for (const std::chrono::nanoseconds quick_time : {5ms, 30ms}) {
        driver.on_create([&](const FakeCreation& creation) {
            clock.advance(creation.made == Made::quick ? quick_time : 30ms);
            return Result<>();
        });
        open();
        for (std::uint32_t program = 0; program < 40; ++program) {
            draw(declare(program));
            drain();
            EXPECT_EQ(made(declare(program)), Made::full);
        }
        const bool faster = quick_time < 30ms;
        EXPECT_EQ(made(declare(40)), faster ? Made::quick : Made::full);
        EXPECT_EQ(cache->profile().measured.quick_compile_is_faster, faster ? Finding::yes : Finding::no);
    }
}

TEST_F(FastLink, WithPrimingTheSwapWaitsForThePrimingDraw) {
    options.prime = true;
    open();
    const Batch batch = precache({1});
    batch.wait();
    prime_all();
    EXPECT_TRUE(batch.done());
    const Pipeline linked = draw(declare(1));
    drain();
    EXPECT_EQ(draw(declare(1)), linked);

    Pipeline primed = Pipeline::none;
    cache->prime(1h, [&](const Primer& primer) {
        primed = primer.pipeline;
        return Primed::recorded;
    });
    EXPECT_EQ(driver.origin(primed).made, Made::full);
    EXPECT_EQ(draw(declare(1)), primed);
}

TEST_F(FastLink, NoLinkUsesThePartsOfAReloadedShader) {
    open();
    cache->precache_programs(declare_range(1, 1)).wait();
    const Pipeline old = draw(declare(1, 1));
    reload(1);
    EXPECT_TRUE(is_current(1, 1));
    EXPECT_TRUE(is_current(1, 2));
    EXPECT_TRUE(driver.alive(old));
    drain();
    end_frames(5);
    const std::size_t parts = driver.counts().live_parts;
    for (std::uint32_t variant = 1; variant < 9; ++variant) {
        reload(1);
        EXPECT_TRUE(is_current(1, 1 + variant % 2));
        drain();
        end_frames(5);
    }
    EXPECT_LE(driver.counts().live_parts, parts);
}

TEST_F(FastLink, ALinkDoesNotWaitForAnOptimisationThatIsRunning) {
    use_threads(2);
    driver.on_create([&](const FakeCreation& creation) {
        if (creation.made == Made::full) {
            gate.pass();
        }
        return Result<>();
    });
    open();
    draw(declare(1));
    gate.await_arrivals();
    EXPECT_EQ(status(declare(1, 1)), Status::waited);
}

TEST_F(FastLink, ASkippingDrawDoesNotWaitItsTurnBehindASerialisedCompile) {
    use_threads(1);
    options.workers.serialize = true;
    open();
    cache->precache_programs(declare_range(1, 1)).wait();
    hold_creations(2);
    precache({2});
    gate.await_arrivals();
    EXPECT_EQ(status(declare(1, 1)), Status::pending);
}

TEST_F(FastLink, APrecachedProgramLinksAtOnceAgainAfterAReload) {
    for (const bool drawn : {false, true}) {
        open();
        cache->precache_programs(declare_range(1, 1)).wait();
        if (drawn) {
            draw(declare(1));
        }
        reload(1);
        drain();
        EXPECT_EQ(status(declare(1, 1)), Status::waited) << drawn;
    }
}

using Reload = Replacing;

TEST_F(Reload, RecompilesOnlyTheShadersUsersWhileTheOldPipelinesDraw) {
    open();
    const Pipeline old = draw(declare(1));
    draw(declare(1, 1));
    const Pipeline other = draw(declare(2));
    (void)declare(1, 2);
    source.edit(sample_shader(1));
    const Batch batch = cache->reload(sample_shader(1));
    EXPECT_EQ(draw(declare(1)), old);
    EXPECT_FALSE(batch.done());

    batch.wait();
    EXPECT_EQ(batch.progress().ready, 2U);
    EXPECT_EQ(started(), 5U);
    EXPECT_TRUE(is_current(1));
    EXPECT_TRUE(is_current(1, 1));
    EXPECT_TRUE(is_current(1, 2));
    EXPECT_EQ(draw(declare(2)), other);
}

TEST_F(Reload, TheOldPipelineStaysIfTheNewShaderFailsAndAFixIsPickedUp) {
    open();
    const Pipeline old = draw(declare(1));
    fail_creations(1);
    source.edit(sample_shader(1));
    const Batch broken = cache->reload(sample_shader(1));
    broken.wait();
    EXPECT_EQ(broken.progress().failed, 1U);
    EXPECT_THAT(log.warnings(), Contains(HasSubstr("the driver says no")));
    end_frames(9);
    EXPECT_EQ(draw(declare(1)), old);
    EXPECT_EQ(cache->stats().failed, 0U);

    driver.on_create({});
    reload(1);
    EXPECT_TRUE(is_current(1));
}

TEST_F(Reload, GivesAFailedPsoAnotherChance) {
    fail_creations(1);
    open();
    for (int i = 0; i < 3; ++i) {
        EXPECT_EQ(status(declare(1), OnMiss::block), Status::failed);
    }
    driver.on_create({});
    reload(1);
    EXPECT_TRUE(is_current(1));
    EXPECT_EQ(cache->stats().failed, 0U);
}

TEST_F(Reload, QueuedWorkDoesNotReuseTheOldModule) {
    open();
    const Batch batch = cache->precache(std::array{declare(1, 0), declare(1, 1), declare(1, 2)});
    ASSERT_TRUE(cache->work(0ns));
    reload(1);
    batch.wait();
    for (std::uint32_t variant = 0; variant < 3; ++variant) {
        EXPECT_TRUE(is_current(1, variant));
    }
}

TEST_F(Reload, OvertakesACompileOfTheOldShader) {
    use_threads(2);
    for (const bool in_source : {false, true}) {
        Gate held;
        source.on_shader([&](const ShaderStage& stage) {
            if (in_source && stage.stage == Stage::fragment) {
                held.pass();
            }
        });
        driver.on_create([&](const FakeCreation&) {
            held.pass();
            return Result<>();
        });
        open();
        precache({1});
        held.await_arrivals();
        source.edit(sample_shader(1));
        const Batch batch = cache->reload(sample_shader(1));
        held.open();
        batch.wait();
        EXPECT_TRUE(is_current(1));
        close();
    }
}

TEST_F(Reload, RunsDuringGameplayWithNobodyWaiting) {
    simulate(2);
    open();
    draw(declare(1));
    cache->set_phase(Phase::gameplay);
    source.edit(sample_shader(1));
    const Batch batch = cache->reload(sample_shader(1));
    jobs.run();
    EXPECT_TRUE(batch.done());
    EXPECT_TRUE(is_current(1));
}

TEST_F(Reload, TwiceBeforePrimingHasAnOutcomeAndKeepsOnlyTheNewest) {
    options.prime = true;
    open();
    const Pipeline old = draw(declare(1));
    reload(1);
    source.edit(sample_shader(1));
    const Batch second = cache->reload(sample_shader(1));
    drain();
    // Otherwise `wait` would never return on the thread that primes.
    EXPECT_TRUE(second.wait_for(0ns));
    EXPECT_EQ(draw(declare(1)), old);
    prime_all();
    EXPECT_TRUE(second.done());
    EXPECT_TRUE(is_current(1));
    end_frames(5);
    EXPECT_EQ(driver.counts().live_pipelines, 1U);
}

TEST_F(Reload, DuringThePrimingDrawOfTheLastOneIsPrimedInItsTurn) {
    options.prime = true;
    open();
    draw(declare(1));
    reload(1);
    std::vector<Pipeline> primed;
    cache->prime(1h, [&](const Primer& primer) {
        primed.push_back(primer.pipeline);
        if (primed.size() == 1) {
            reload(1);
        }
        return Primed::recorded;
    });
    ASSERT_THAT(primed, SizeIs(2));
    EXPECT_EQ(draw(declare(1)), primed[1]);
    EXPECT_TRUE(is_current(1));
    EXPECT_TRUE(driver.alive(primed[0])) << "its priming draw has not completed";
}

TEST_F(Reload, OfAShaderThatIsNotThereYetIsTakenUpOnceItIsMounted) {
    open();
    draw(declare(1));
    source.withhold(sample_shader(1), Errc::not_yet);
    reload(1);
    source.mount(sample_shader(1));
    cache->content_mounted().wait();
    EXPECT_TRUE(is_current(1));
}

using Lifetimes = Replacing;

TEST_F(Lifetimes, AReplacedPipelineLivesUntilEveryFrameThatMayHoldItHasCompleted) {
    for (const std::uint32_t ahead : {0U, 2U, 5U}) {
        options.frames_ahead = ahead;
        open();
        const std::uint64_t submitted = std::uint64_t{1} << 40;
        cache->end_frame({.submitted = submitted, .completed = submitted - 2});
        const Pipeline old = draw(declare(1));
        reload(1);

        // It was handed out for the next frame and those ahead of it. The GPU lags far behind.
        const std::uint64_t last = submitted + 1 + ahead;
        for (std::uint64_t next = submitted + 1; next < last + 20; ++next) {
            cache->end_frame({.submitted = next, .completed = std::min(next, last - 1)});
        }
        EXPECT_TRUE(driver.alive(old));
        cache->end_frame({.submitted = last + 20, .completed = last + 1});
        EXPECT_FALSE(driver.alive(old));
    }
}

TEST_F(Lifetimes, APipelineReplacedBeforeTheFirstFrameMarkIsSafeWhateverTheEngineCountsFrom) {
    open();
    const Pipeline old = draw(declare(1));
    reload(1);
    cache->end_frame({.submitted = 5'000, .completed = 4'999});
    EXPECT_TRUE(driver.alive(old));
}

TEST_F(Lifetimes, APinOutlastsReplacementAndItsLastSubmission) {
    open();
    const Pipeline old = draw(declare(1));
    Pin pin = cache->pin(declare(1));
    Pin second = cache->pin(declare(1));
    EXPECT_EQ(*pin, old);
    reload(1);
    second.reset();
    end_frames(20);
    EXPECT_TRUE(driver.alive(old));

    pin.reset();
    cache->end_frame({.submitted = frame + 1, .completed = frame});
    EXPECT_TRUE(driver.alive(old));
    end_frames(8);
    EXPECT_FALSE(driver.alive(old));
}

} // namespace
} // namespace pso::test
