// Generic programs stand in for specialisations that nobody recorded.
#include "runtime/fixture.hpp"

#include <psocache/binder.hpp>

namespace pso::test {
namespace {

constexpr Constant decides_at_run_time{.id = 9, .bits = 1};

PsoDesc specialised(std::vector<Constant> constants, std::uint32_t variant = 0) {
    PsoDesc desc = sample_desc(1, variant);
    desc.program.stages[1].constants = std::move(constants);
    return desc;
}

class GenericPrograms : public CacheTest {
protected:
    /// Precaches one specialisation, and starts to play.
    void load(std::vector<std::uint32_t> replaces = {}) {
        open();
        must(cache->declare_generic({sample_shader(1), {decides_at_run_time}, std::move(replaces)}));
        batch = cache->precache(std::array{declare(specialised({{0, 1}, {1, 1}}))});
        options.workers.deterministic ? drain() : jobs.run();
        cache->set_phase(Phase::gameplay);
    }

    [[nodiscard]] PsoDesc made_from(Lookup lookup) const { return driver.origin(lookup.pipeline).desc; }

    Batch batch;
};

TEST_F(GenericPrograms, ServeAMissAtOnceUntilItsOwnPipelineHasCompiledAtLowPriority) {
    std::vector<ThreadPriority> priorities;
    simulate(4, [&](const FakeCreation&) {
        priorities.push_back(jobs.priority());
        return 10ms;
    });
    load();
    EXPECT_EQ(batch.progress().ready, 2U);

    const Handle unrecorded = declare(specialised({{0, 7}, {1, 2}}));
    for (const OnMiss on_miss : {OnMiss::skip, OnMiss::block}) {
        const Lookup lookup = cache->get(unrecorded, on_miss);
        EXPECT_EQ(lookup.status, Status::generic);
        EXPECT_EQ(made_from(lookup), specialised({decides_at_run_time}));
    }
    EXPECT_EQ(cache->get(unrecorded, declare(2)).status, Status::generic);
    EXPECT_EQ(started(), 2U);

    jobs.run();
    EXPECT_EQ(status(unrecorded), Status::ready);
    draw(unrecorded);
    EXPECT_THAT(priorities, ElementsAre(ThreadPriority::normal, ThreadPriority::normal, ThreadPriority::low));
    const Stats stats = cache->stats();
    EXPECT_EQ(stats.generic_draws, 3U);
    EXPECT_EQ(stats.skipped_draws, 0U);
    EXPECT_EQ(stats.missed, 1U);
    EXPECT_EQ(stats.hit, 0U);
    EXPECT_TRUE(cache->recording().find(cache->desc(unrecorded)));
}

TEST_F(GenericPrograms, NeverStandInForAConstantThatTheyDoNotReplaceOrForOtherState) {
    load({0});
    EXPECT_EQ(made_from(cache->get(declare(specialised({{0, 7}, {1, 1}})), OnMiss::skip)),
              specialised({{1, 1}, decides_at_run_time}));
    EXPECT_EQ(status(declare(specialised({{0, 7}, {1, 2}}))), Status::pending);
    EXPECT_EQ(status(declare(specialised({{0, 7}, {1, 1}}, 1))), Status::pending);
    EXPECT_EQ(status(declare(specialised({{0, 7}, {1, 1}}, 2)), OnMiss::block), Status::waited);

    // Those misses have had their generic forms made for the next one.
    drain();
    EXPECT_EQ(status(declare(specialised({{0, 8}, {1, 2}}))), Status::generic);
}

TEST_F(GenericPrograms, AreLinkedForNewStateWhereTheDeviceCan) {
    options.fast_link = capabilities().fast_link = true;
    load();
    const Lookup lookup = cache->get(declare(specialised({{0, 7}}, 3)), OnMiss::skip);
    EXPECT_EQ(lookup.status, Status::generic);
    EXPECT_EQ(made_from(lookup), specialised({decides_at_run_time}, 3));
    EXPECT_EQ(driver.origin(lookup.pipeline).made, Made::linked);
    // A PSO whose own parts are there needs no stand-in.
    EXPECT_EQ(status(declare(specialised({{0, 1}, {1, 1}}, 3))), Status::waited);
}

TEST_F(GenericPrograms, GoOnDrawingForASpecialisationThatTheDriverRefuses) {
    load();
    fail_creations(1);
    const Handle refused = declare(specialised({{0, 7}}));
    for (int draws = 0; draws < 3; ++draws) {
        EXPECT_EQ(status(refused), Status::generic);
        drain();
    }
    EXPECT_EQ(started(), 3U);
}

TEST_F(GenericPrograms, AreBoundAndPinnedByABinderWithTheDrawsOwnFoldedState) {
    options.fold = true;
    capabilities().foldable = {Dynamic::cull};
    load();
    PsoDesc desc = specialised({{0, 7}});
    desc.state.raster.cull = Cull::front;
    constexpr CommandBuffer commands{1};
    Binder binder(*cache);
    binder.begin(commands);
    binder.set(declare(desc));
    const Lookup lookup = binder.bind(OnMiss::skip);
    EXPECT_EQ(lookup.status, Status::generic);
    EXPECT_EQ(*binder.pin(), lookup.pipeline);
    const std::vector<FakeCommand> recorded = driver.take_commands(commands);
    ASSERT_THAT(recorded, SizeIs(2));
    EXPECT_EQ(recorded[0].pipeline, lookup.pipeline);
    EXPECT_EQ(recorded[1].state.raster.cull, Cull::front);

    drain();
    EXPECT_EQ(binder.bind(OnMiss::skip).status, Status::ready);
    EXPECT_THAT(driver.origin(*binder.pin()).desc.program.stages[1].constants, ElementsAre(Constant{0, 7}));
}

TEST_F(GenericPrograms, CanBeLoadedAloneAndComeWithAListsRows) {
    open();
    must(cache->declare_generic({sample_shader(1), {decides_at_run_time}}));
    cache->precache_generic(std::array{declare(specialised({{0, 1}})), declare(specialised({{0, 2}})), declare(5)})
        .wait();
    EXPECT_THAT(order(), ElementsAre(1, 5));
    EXPECT_EQ(status(declare(specialised({{0, 1}}))), Status::generic);

    List list;
    must(list.add(specialised({{0, 1}}, 4)));
    cache->precache(list).wait();
    EXPECT_EQ(status(declare(specialised({{0, 2}}, 4))), Status::generic);
}

TEST_F(GenericPrograms, AreNotMadeForARowThatIsOutdated) {
    open();
    draw(declare(specialised({{0, 1}})));
    const List old = cache->recording();
    source.set_interface(sample_shader(1), InterfaceHash{2});
    open();
    must(cache->declare_generic({sample_shader(1), {decides_at_run_time}}));
    cache->precache(old).wait();
    EXPECT_EQ(started(), 0U);

    // The engine vouches for what it draws with.
    const Handle drawn = declare(specialised({{0, 1}}));
    cache->precache_generic(std::array{drawn}).wait();
    EXPECT_EQ(status(drawn), Status::generic);
    drain();
    EXPECT_EQ(status(drawn), Status::ready);
}

TEST_F(GenericPrograms, AreDeclaredOnceWithValidConstants) {
    open();
    EXPECT_TRUE(failed_with(cache->declare_generic({sample_shader(1), {{.size = 3}}}), Errc::invalid, "generic"));
    EXPECT_TRUE(succeeded(cache->declare_generic({sample_shader(1), {{1, 1}, {2, 1}}})));
    EXPECT_TRUE(succeeded(cache->declare_generic({sample_shader(1), {{2, 1}, {1, 1}}})));
    EXPECT_TRUE(failed_with(cache->declare_generic({sample_shader(1), {{1, 1}}}), Errc::invalid, "already"));
}

} // namespace
} // namespace pso::test
