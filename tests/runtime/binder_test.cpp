// The Binder, and the folding of dynamic state that it makes possible.
#include "runtime/command_model.hpp"
#include "runtime/fixture.hpp"

#include <psocache/binder.hpp>

#include <random>

namespace pso::test {
namespace {

constexpr std::array<TargetBlend, 5> blend_modes{{
    {},
    {.enable = true, .color = {BlendFactor::src_alpha, BlendFactor::one_minus_src_alpha}},
    {.enable = true, .color = {BlendFactor::one, BlendFactor::one}},
    {.enable = true, .color = {BlendFactor::constant_color, BlendFactor::zero}},
    {.write_mask = {Channel::r}},
}};

/// One of 60: 5 blend modes, 3 cull modes, depth writes on and off, lists and strips.
PsoDesc state_variant(std::uint32_t index, std::uint32_t program = 1) {
    PsoDesc desc = sample_desc(program);
    desc.state.blend.targets[0] = blend_modes.at(index % 5);
    desc.state.raster.cull = static_cast<Cull>(index / 5 % 3);
    desc.state.depth_stencil.depth_write = index / 15 % 2 == 0;
    desc.vertex_input.topology = index / 30 == 0 ? Topology::triangle_list : Topology::triangle_strip;
    return desc;
}

class Binding : public CacheTest {
protected:
    static constexpr CommandBuffer commands{1};

    void begin() {
        open();
        binder.emplace(*cache);
        restart();
    }

    void restart() {
        binder->begin(commands);
        model.emplace(driver, commands);
    }

    /// The command buffer loses its pipeline and its state, and nobody tells the Binder.
    void lose_state() { model.emplace(driver, commands); }

    void set(const PsoDesc& desc) { binder->set(must(cache->intern(desc))); }

    /// Binds, and checks that a draw would run with `wanted`.
    void expect_draws(const PsoDesc& wanted) {
        ASSERT_TRUE(binder->bind(OnMiss::block));
        EXPECT_THAT(differences(must(canonical(wanted)), model->effective(wanted.program.kind, wanted.state.dynamic)),
                    Each(testing::Field(&Difference::field, "")));
    }

    void draw_with(const PsoDesc& desc) {
        set(desc);
        expect_draws(desc);
    }

    /// Changes one piece of `desc`, and tells the Binder in the way that an engine would.
    void change_something(std::mt19937& random, PsoDesc& desc) {
        const auto pick = [&](std::uint32_t count) { return static_cast<std::uint32_t>(random() % count); };
        switch (pick(8)) {
        case 0: desc.program = sample_desc(pick(2)).program; return binder->set(must(cache->intern(desc.program)));
        case 1:
            desc.vertex_input.topology = static_cast<Topology>(1 + pick(4));
            return binder->set(desc.vertex_input.topology);
        case 2:
            desc.state.raster = {.cull = static_cast<Cull>(pick(3)), .front_face = static_cast<FrontFace>(pick(2))};
            return binder->set(desc.state.raster);
        case 3:
            desc.state.depth_stencil = {.depth_test = pick(2) == 0,
                                        .depth_write = pick(2) == 0,
                                        .stencil_test = pick(2) == 0,
                                        .front = {.compare = Compare::equal, .reference = pick(2) == 0}};
            return binder->set(desc.state.depth_stencil);
        case 4:
            desc.targets = {.colors = std::vector(pick(3), Format::rgba8_unorm)};
            desc.targets.depth = desc.targets.stencil = pick(3) == 0 ? Format::undefined : Format::d24_unorm_s8_uint;
            return binder->set(must(cache->intern(desc.targets)));
        case 5:
            desc.state = state_variant(pick(60)).state;
            desc.state.blend.constants[0] = static_cast<float>(pick(2));
            desc.state.dynamic = pick(3) == 0 ? DynamicSet{Dynamic::cull, Dynamic::stencil_reference} : DynamicSet{};
            return binder->set(desc.state);
        default:
            const std::size_t target = pick(2);
            desc.state.blend.targets[target] = blend_modes.at(pick(5));
            return binder->set(target, desc.state.blend.targets[target]);
        }
    }

    std::optional<Binder> binder;
    std::optional<CommandModel> model;
};

TEST_F(Binding, RecordsABindOnlyWhenThePipelineChanges) {
    begin();
    draw_with(sample_desc(1));
    draw_with(sample_desc(1));
    expect_draws(sample_desc(1));
    draw_with(sample_desc(2));
    EXPECT_EQ(binder->stats().binds, 2U);
    EXPECT_EQ(binder->stats().binds_saved, 2U);
    EXPECT_EQ(binder->stats().states, 0U);

    restart();
    draw_with(sample_desc(2));
    EXPECT_EQ(cache->recording().size(), 2U);
}

TEST_F(Binding, AKeyOrHandleUndoesEditsAndAValueKeepsWhatItIgnoresForNow) {
    begin();
    PsoDesc desc = sample_desc(1);
    set(desc);
    desc.vertex_input.primitive_restart = true;
    binder->set(desc.vertex_input);
    binder->set(desc.vertex_input.topology = Topology::triangle_strip);
    binder->set(desc.state.multisample = {.alpha_to_coverage = true});
    expect_draws(desc);
    binder->set(declare(1));
    expect_draws(sample_desc(1));
}

TEST_F(Binding, AMissOrAnInvalidCombinationRecordsNothing) {
    begin();
    EXPECT_EQ(binder->bind(OnMiss::block).status, Status::failed);
    set(sample_desc(1));
    EXPECT_EQ(binder->bind(OnMiss::skip).status, Status::pending);
    binder->set(Topology::patch_list);
    EXPECT_EQ(binder->bind(OnMiss::block).status, Status::failed);
    EXPECT_THAT(driver.take_commands(commands), IsEmpty());
    binder->set(Topology::triangle_list);
    expect_draws(sample_desc(1));
}

TEST_F(Binding, PicksUpAReplacedPipelineWithNoChangeOfState) {
    begin();
    draw_with(sample_desc(1));
    source.edit(sample_shader(1));
    cache->reload(sample_shader(1)).wait();
    const Lookup found = binder->bind(OnMiss::skip);
    EXPECT_THAT(driver.origin(found.pipeline).shaders, Contains(source.content(sample_shader(1))));
    EXPECT_THAT(driver.take_commands(commands), ElementsAre(testing::Field(&FakeCommand::pipeline, found.pipeline)));
}

TEST_F(Binding, AMissWhoseStatesTheEngineSetsHasTheLastPipelineBoundAgain) {
    begin();
    draw_with(sample_desc(1));
    PsoDesc own_cull = sample_desc(2);
    own_cull.state.dynamic = {Dynamic::cull};
    set(own_cull);
    ASSERT_FALSE(binder->bind(OnMiss::skip));
    draw_with(sample_desc(1));
    EXPECT_EQ(binder->stats().binds, 2U);
}

TEST_F(Binding, FixedViewportsAndScissorsAreBoundAgainAfterADrawThatDidNotHappen) {
    const std::function<void()> abandoned_draws[] = {
        [&] { EXPECT_FALSE(binder->bind(OnMiss::skip)); },
        [&] {
            binder->set(Topology::patch_list);
            EXPECT_FALSE(binder->bind(OnMiss::block));
        },
        [] {}, // The engine culled the draw, and never called `bind`.
    };
    for (const Viewports& viewports :
         {Viewports{.fixed = {{.width = 1}}}, Viewports{.fixed_scissors = {{.width = 1}}}}) {
        for (const auto& abandon : abandoned_draws) {
            begin();
            PsoDesc fixed = sample_desc(1);
            fixed.state.viewports = viewports;
            draw_with(fixed);
            set(sample_desc(2));
            abandon();
            draw_with(fixed);
            EXPECT_EQ(binder->stats().binds, 2U);
            draw_with(fixed);
            EXPECT_EQ(binder->stats().binds, 2U);
        }
    }
}

TEST_F(Binding, AMissThatLeavesTheEngineNothingNewToSetCostsNoBind) {
    begin();
    draw_with(sample_desc(1));
    set(state_variant(7, 2));
    ASSERT_FALSE(binder->bind(OnMiss::skip));
    draw_with(sample_desc(1));
    EXPECT_EQ(binder->stats().binds, 1U);
}

TEST_F(Binding, AFallbackWithAFixedViewportIsBoundAgainAtEachMiss) {
    begin();
    PsoDesc fixed = sample_desc(1);
    fixed.state.viewports.fixed = {{.width = 1}};
    draw_with(fixed);
    set(sample_desc(2));
    for (const unsigned binds : {2U, 3U}) {
        EXPECT_EQ(binder->bind(declare(fixed)).status, Status::fallback);
        EXPECT_EQ(binder->stats().binds, binds);
    }
}

TEST_F(Binding, StateThatTheApiAlwaysSetsSharesAPipelineWithoutFolding) {
    capabilities().always_dynamic = modelled_always_dynamic;
    capabilities().foldable = modelled_foldable;
    begin();
    PsoDesc desc = state_variant(3);
    for (const float red : {0.25F, 0.5F, 0.0F}) {
        desc.state.blend.constants[0] = red;
        draw_with(desc);
    }
    EXPECT_EQ(started(), 1U);
    draw_with(state_variant(8));
    EXPECT_EQ(started(), 2U);
}

TEST_F(Binding, ANewValueOfStateThatTheApiAlwaysSetsSkipsNoDraw) {
    capabilities().always_dynamic = modelled_always_dynamic;
    begin();
    PsoDesc desc = state_variant(3);
    draw_with(desc);
    desc.state.blend.constants[0] = 0.5F;
    set(desc);
    EXPECT_TRUE(binder->bind(OnMiss::skip));
}

TEST_F(Binding, AnyWalkThroughStatesDrawsWhatWasSet) {
    std::mt19937 random(7);
    for (int device = 0; device < 8 && !HasFailure(); ++device) {
        options.fold = device > 0;
        options.fast_link = capabilities().fast_link = device % 3 == 2;
        capabilities().always_dynamic = device % 2 == 0 ? modelled_always_dynamic : DynamicSet{};
        capabilities().foldable =
            device < 4 ? modelled_foldable : modelled_foldable & DynamicSet::from_bits(random() * random());
        begin();
        PsoDesc desc = sample_desc(0);
        set(desc);
        for (int step = 0; step < 300 && !HasFailure(); ++step) {
            SCOPED_TRACE(testing::Message() << "device " << device << ", step " << step);
            change_something(random, desc);
            if (random() % 3 != 0) {
                expect_draws(desc);
            }
            if (step % 50 == 0) {
                drain();
            }
        }
    }
}

class Folding : public Binding {
protected:
    Folding() {
        options.fold = true;
        capabilities().foldable = modelled_foldable;
    }

    Batch precache_variants(std::uint32_t count) {
        List list;
        for (std::uint32_t index = 0; index < count; ++index) {
            must(list.add(state_variant(index)));
        }
        return cache->precache(list);
    }
};

TEST_F(Folding, SixtyKeysShareOnePipelineAndTheListKeepsAllSixty) {
    begin();
    const Batch batch = precache_variants(60);
    batch.wait();
    EXPECT_EQ(batch.progress().ready, 60U);
    for (std::uint32_t index = 0; index < 60; ++index) {
        draw_with(state_variant(index));
    }
    EXPECT_EQ(started(), 1U);
    EXPECT_EQ(binder->stats().binds, 1U);
    EXPECT_EQ(cache->stats().hit, 60U);
    const List recorded = cache->recording();
    for (std::uint32_t index = 0; index < 60; ++index) {
        EXPECT_TRUE(recorded.find(state_variant(index)));
    }
}

TEST_F(Folding, AKeyThatNobodyRecordedDrawsAtOnce) {
    begin();
    precache_variants(1).wait();
    set(state_variant(59));
    ASSERT_TRUE(binder->bind(OnMiss::skip));
    EXPECT_EQ(model->effective(), state_variant(59));
    EXPECT_EQ(started(), 1U);
}

TEST_F(Folding, ANewKeyTakesTheOptimisedPipelineRatherThanLinkAnother) {
    options.fast_link = capabilities().fast_link = true;
    begin();
    precache_variants(1);
    drain();
    driver.reset();
    draw_with(state_variant(59));
    EXPECT_EQ(started(), 0U);
}

TEST_F(Folding, AKeyFirstDrawnWhileAReloadWaitsForContentGetsTheNewCodeToo) {
    begin();
    draw_with(state_variant(0));
    source.edit(sample_shader(1));
    source.withhold(sample_shader(1), Errc::not_yet);
    cache->reload(sample_shader(1)).wait();
    set(state_variant(1));
    (void)binder->bind(OnMiss::skip);
    source.mount(sample_shader(1));
    cache->content_mounted().wait();
    EXPECT_THAT(driver.origin(binder->bind(OnMiss::block).pipeline).shaders,
                Contains(source.content(sample_shader(1))));
}

TEST_F(Folding, ALinkOfOldPartsIsNotSharedAfterTheReload) {
    options.fast_link = capabilities().fast_link = true;
    begin();
    cache->precache_programs(std::array{declare(state_variant(0))}).wait();
    source.edit(sample_shader(1));
    cache->precache(std::array{declare(state_variant(5))}).wait();
    cache->reload(sample_shader(1));
    set(state_variant(10));
    EXPECT_THAT(driver.origin(binder->bind(OnMiss::block).pipeline).shaders,
                Contains(source.content(sample_shader(1))));
}

TEST_F(Folding, PlainGetNeverHandsOutAPipelineThatNeedsStateSet) {
    begin();
    draw_with(state_variant(6));
    const Lookup found = cache->get(declare(state_variant(6)), OnMiss::block);
    EXPECT_TRUE(!found || driver.origin(found.pipeline).desc == state_variant(6));
}

TEST_F(Folding, OnlyTheStateThatChangedIsSet) {
    begin();
    draw_with(state_variant(0));
    const BinderStats before = binder->stats();
    binder->set(Raster{.cull = Cull::back});
    ASSERT_TRUE(binder->bind(OnMiss::block));
    ASSERT_TRUE(binder->bind(OnMiss::skip));
    EXPECT_THAT(driver.take_commands(commands),
                ElementsAre(testing::Field(&FakeCommand::states, DynamicSet{Dynamic::cull})));
    EXPECT_EQ(binder->stats().states, before.states + 1);
    EXPECT_GT(binder->stats().states_saved, before.states_saved);

    set(state_variant(10, 2));
    ASSERT_TRUE(binder->bind(OnMiss::block));
    EXPECT_THAT(driver.take_commands(commands), SizeIs(1));
}

TEST_F(Folding, OtherTargetsMeanAnotherPassAndSoEverythingIsSetAgain) {
    begin();
    PsoDesc desc = state_variant(7);
    desc.targets.pass = {1, 1};
    draw_with(desc);
    lose_state();
    desc.targets.subpass = 1;
    draw_with(desc);
    lose_state();
    draw_with(state_variant(7));
}

TEST_F(Folding, AnyMultiviewDrawMayBeTheFirstOfItsSubpass) {
    begin();
    PsoDesc desc = state_variant(7);
    desc.targets.view_mask = 3;
    draw_with(desc);
    lose_state();
    expect_draws(desc);
}

TEST_F(Folding, AnEngineThatSaysWhenStateIsLostPaysOnlyThen) {
    begin();
    PsoDesc desc = state_variant(7);
    desc.targets.view_mask = 3;
    for (const unsigned binds : {1U, 2U}) {
        lose_state();
        binder->invalidate();
        draw_with(desc);
        expect_draws(desc);
        EXPECT_EQ(binder->stats().binds, binds);
    }
}

TEST_F(Folding, StateThatTheEngineSetsIsLeftToIt) {
    begin();
    PsoDesc desc = state_variant(0);
    desc.state.dynamic = {Dynamic::cull};
    set(desc);
    ASSERT_TRUE(binder->bind(OnMiss::block));
    for (const FakeCommand& command : driver.take_commands(commands)) {
        EXPECT_FALSE(command.states.has(Dynamic::cull));
    }
}

TEST_F(Folding, TheBackendMayNarrowItOrRefuseAKey) {
    capabilities().always_dynamic = {Dynamic::cull};
    driver.settings.foldable = [](const PsoDesc& desc) -> Result<DynamicSet> {
        if (desc.state.raster.cull == Cull::front) {
            return Error{Errc::unsupported, "no front culling"};
        }
        return DynamicSet{Dynamic::cull};
    };
    begin();
    const Batch batch = precache_variants(15);
    batch.wait();
    EXPECT_EQ(batch.progress().ready, 10U);
    EXPECT_EQ(batch.progress().skipped, 5U);
    EXPECT_EQ(started(), 5U);
    draw_with(state_variant(11));
    set(state_variant(6));
    EXPECT_EQ(binder->bind(OnMiss::block).status, Status::failed);
}

TEST_F(Folding, TheBindersPinBindsAgainWhatWasEvictedSinceTheBind) {
    options.resident_budget = 1;
    begin();
    set(state_variant(1));
    ASSERT_TRUE(binder->bind(OnMiss::block));
    end_frames();
    draw(declare(2));
    end_frames();
    ASSERT_EQ(cache->stats().evicted, 1U);
    const Pin pin = binder->pin();
    ASSERT_NE(pin, nullptr);
    end_frames(10);
    EXPECT_TRUE(driver.alive(*pin));
}

TEST_F(Folding, TheBindersPinKeepsWhatItBound) {
    begin();
    EXPECT_EQ(binder->pin(), nullptr);
    set(state_variant(1));
    ASSERT_TRUE(binder->bind(OnMiss::block));
    // The swap comes between the bind and the pin, as it may from a worker.
    source.edit(sample_shader(1));
    cache->reload(sample_shader(1)).wait();
    const Pin pin = binder->pin();
    ASSERT_NE(pin, nullptr);
    const Pipeline bound = driver.take_commands(commands).back().pipeline;
    EXPECT_EQ(*pin, bound);
    source.edit(sample_shader(1));
    cache->reload(sample_shader(1)).wait();
    end_frames(10);
    EXPECT_TRUE(driver.alive(bound));
}

TEST_F(Folding, ADispatchDoesNotDisturbDraws) {
    begin();
    draw_with(state_variant(7));
    draw_with(sample_compute(1));
    draw_with(state_variant(7));
    draw_with(sample_compute(1));
    draw_with(state_variant(21));
}

TEST_F(Folding, AFallbackDrawsWithItsOwnState) {
    begin();
    draw_with(state_variant(7, 0));
    draw_with(state_variant(20, 0));
    set(state_variant(41));
    EXPECT_EQ(binder->bind(declare(state_variant(7, 0))).status, Status::fallback);
    EXPECT_EQ(model->effective(), state_variant(7, 0));
    drain();
    EXPECT_EQ(binder->bind(declare(state_variant(7, 0))).status, Status::ready);
    EXPECT_EQ(model->effective(), state_variant(41));
}

TEST_F(Folding, EachKeyIsPrimedWithItsOwnStateAndAgainAfterASwap) {
    options.prime = true;
    begin();
    const auto prime = [&] {
        return cache->prime(1h, [&](const Primer& primer) {
            binder->bind(primer);
            EXPECT_EQ(model->effective(), primer.desc);
            return Primed::recorded;
        });
    };
    const Batch batch = precache_variants(10);
    batch.wait();
    EXPECT_EQ(prime(), 10U);
    EXPECT_TRUE(batch.done());
    const Batch more = precache_variants(12);
    more.wait();
    EXPECT_FALSE(more.done());
    EXPECT_EQ(prime(), 2U);
    EXPECT_EQ(cache->recording().size(), 0U);

    source.edit(sample_shader(1));
    const Batch reloaded = cache->reload(sample_shader(1));
    reloaded.wait();
    EXPECT_EQ(prime(), 12U);
    EXPECT_TRUE(reloaded.done());
    draw_with(state_variant(11));
    EXPECT_EQ(started(), 2U);
}

TEST_F(Folding, AnyKeysUseKeepsTheSharedPipelineAndEvictionReachesEveryKey) {
    options.resident_budget = 2;
    begin();
    draw_with(state_variant(0));
    for (std::uint32_t program = 2; program < 12; ++program) {
        draw_with(state_variant(1));
        draw_with(sample_desc(program));
        end_frames();
    }
    EXPECT_EQ(started(), 11U);

    for (std::uint32_t program = 20; program < 30; ++program) {
        draw_with(sample_desc(program));
        end_frames();
    }
    draw_with(state_variant(0));
    draw_with(state_variant(1));
    EXPECT_EQ(started(), 22U);
}

TEST_F(Folding, SortKeysGroupDrawsByWhatCostsMostToSwitch) {
    begin();
    // Each bit of a number changes one thing; the higher the bit, the dearer the switch.
    std::vector<std::pair<std::uint64_t, std::uint32_t>> sorted;
    for (std::uint32_t i = 0; i < 32; ++i) {
        const std::uint32_t bits = i * 13 % 32;
        PsoDesc desc = sample_desc(bits >> 2 & 1, bits >> 1 & 1);
        desc.state.raster.cull = static_cast<Cull>(bits & 1);
        desc.layout.low += bits >> 3 & 1;
        desc.targets.samples <<= bits >> 4;
        set(desc);
        sorted.emplace_back(binder->sort_key(), bits);
    }
    std::sort(sorted.begin(), sorted.end());
    for (std::uint32_t bit = 0; bit < 5; ++bit) {
        for (std::size_t i = 0; i < sorted.size(); ++i) {
            EXPECT_EQ(sorted[i].second >> bit, sorted[i >> bit << bit].second >> bit) << "bit " << bit;
        }
    }
    EXPECT_NE(sorted[0].first, sorted[1].first);
    EXPECT_EQ(started(), 0U);
    EXPECT_EQ(cache->recording().size(), 0U);
}

} // namespace
} // namespace pso::test
