// Libraries, the pipelines that link them, and their group handles.
#include "base/bytes.hpp"
#include "runtime/fixture.hpp"

#include <psocache/list_tools.hpp>

namespace pso::test {
namespace {

constexpr std::uint32_t the_link = 99;

class Linking : public CacheTest {
protected:
    Linking() { capabilities().libraries = capabilities().ray_tracing = true; }

    /// Declares the libraries too. The program of a link is `the_link`.
    Handle link(std::initializer_list<std::uint32_t> materials) {
        for (const std::uint32_t material : materials) {
            (void)declare(sample_library(material), "material " + std::to_string(material));
        }
        return declare(sample_link(the_link, materials));
    }

    Batch load(Handle handle, Priority priority = Priority::normal) { return cache->precache({&handle, 1}, priority); }

    /// The test fails unless each handle is that of the pipeline.
    static Traced checked(Traced traced) {
        for (std::uint32_t group = 0; group < traced.group_count(); ++group) {
            EXPECT_EQ(Pipeline{Reader(traced.handle(group)).fixed<std::uint64_t>()}, traced.pipeline);
        }
        return traced;
    }
    Traced trace(Handle handle) { return checked(cache->get_traced(handle, OnMiss::block)); }

    [[nodiscard]] std::vector<std::uint32_t> materials_of(const Traced& traced) const {
        std::vector<std::uint32_t> materials;
        for (const Pipeline library : driver.origin(traced.pipeline).libraries) {
            materials.push_back(program_of(driver.origin(library).desc));
        }
        return materials;
    }
    [[nodiscard]] std::string failures() const {
        std::string all;
        for (const Report::Failure& failure : cache->report().failures) {
            all += failure.error.message + "\n";
        }
        return all;
    }
};

TEST_F(Linking, AllLibrariesUseOneDriverCacheSoThatTheShadersTheyShareAreKept) {
    open();
    load(link({1, 2, 3, 4, 5, 6, 7, 8})).wait();
    EXPECT_EQ(order().size(), 9U);
    EXPECT_EQ(driver.counts().caches_opened, 1U);
}

TEST_F(Linking, StateThatOnlyD3D12HasNeverReachesAnotherBackend) {
    open();
    PsoDesc named = sample_link(the_link, {});
    named.program.stages[0].d3d12_name = "raygen";
    PsoDesc forced = sample_desc(1);
    forced.state.d3d12.forced_sample_count = 4;
    for (const PsoDesc& desc : {named, forced}) {
        EXPECT_EQ(cache->get(declare(desc), OnMiss::block).status, Status::failed);
    }
    EXPECT_EQ(cache->stats().unsupported, 2U);
    EXPECT_THAT(failures(), testing::HasSubstr("only D3D12 has this state"));
    EXPECT_TRUE(order().empty());
}

TEST_F(Linking, AChainOfAdditionsIsTracedWithUpToItsLimitInWhateverOrderItIsDeclared) {
    capabilities().d3d12_state = true;
    open();
    std::vector<PsoDesc> chain{sample_link(the_link, {})};
    chain.front().program.d3d12.flags = {D3d12ProgramFlag::allows_additions};
    while (chain.size() < 5000) {
        PsoDesc next = chain.back();
        next.program.d3d12.flags.add(D3d12ProgramFlag::addition);
        next.program.libraries = {must(digest(chain.back()))};
        chain.push_back(next);
    }
    std::vector<Handle> handles(chain.size());
    std::transform(chain.rbegin(), chain.rend(), handles.rbegin(), [&](const PsoDesc& desc) { return declare(desc); });
    EXPECT_EQ(trace(handles[64]).group_count(), 65U);
    EXPECT_EQ(cache->stats().missed, 1U);
    EXPECT_FALSE(trace(handles[65]));
    EXPECT_FALSE(trace(handles.back()));
    EXPECT_THAT(failures(), testing::HasSubstr("more than 63 deep"));
}

TEST_F(Linking, APipelineThatWasMadeOnlyToWarmTheDiskForAnAdditionStillHasItsHandles) {
    capabilities().d3d12_state = true;
    use_threads(1);
    hold_creations(5);
    open();
    PsoDesc base = sample_link(the_link, {});
    base.program.d3d12.flags = {D3d12ProgramFlag::allows_additions};
    PsoDesc addition = sample_link(5, {});
    addition.program.d3d12.flags = {D3d12ProgramFlag::allows_additions, D3d12ProgramFlag::addition};
    addition.program.libraries = {must(digest(base))};
    List list;
    must(list.add(base));
    must(list.add(addition));
    const Batch batch = cache->precache(list, {.discard = true});
    gate.await_arrivals(1);
    EXPECT_EQ(trace(declare(base)).group_count(), 1U);
    EXPECT_EQ(order().size(), 2U) << "the draw has taken the one that was made";
    gate.open();
}

TEST_F(Linking, ALibraryCompilesOnceAndEachLinkKeepsItsOrder) {
    open();
    const std::array links{link({1, 2, 3}), link({3, 1})};
    cache->precache(links).wait();
    EXPECT_THAT(order(), ElementsAre(1, 2, 3, the_link, the_link));
    EXPECT_THAT(materials_of(trace(links[0])), ElementsAre(1, 2, 3));
    EXPECT_THAT(materials_of(trace(links[1])), ElementsAre(3, 1));
    EXPECT_EQ(trace(links[0]).group_count(), 4U);
    EXPECT_NE(trace(links[0]).generation, trace(links[1]).generation);
    EXPECT_EQ(cache->stats().missed, 0U);
}

TEST_F(Linking, LibrariesCompileSideBySideAndAreHitsOnTheNextLaunch) {
    use_directory();
    use_threads(3);
    hold_creations();
    open();
    const Batch cold = load(link({1, 2, 3}));
    gate.await_arrivals(3);
    gate.open();
    cold.wait();
    open();
    load(link({1, 2, 3})).wait();
    EXPECT_EQ(driver.counts().cache_hits, 4U);
}

TEST_F(Linking, ALinkHoldsNoWorkerWhileItWaits) {
    use_threads(2);
    hold_creations(1);
    open();
    const Batch waiting = load(link({1}));
    gate.await_arrivals();
    const Batch others = precache({5, 6}, Priority::low);
    EXPECT_TRUE(others.wait_for(patience));
    EXPECT_FALSE(waiting.done());
    gate.open();
    EXPECT_TRUE(waiting.wait_for(patience));
    EXPECT_EQ(waiting.progress().ready, waiting.progress().total);
}

TEST_F(Linking, ABlockedDrawBringsItsLibrariesForwardAndTheWorkersHelp) {
    use_threads(2);
    hold_creations();
    open();
    cache->set_phase(Phase::gameplay);
    (void)precache({5, 6, 7});
    const Handle handle = link({1, 2});
    (void)load(handle, Priority::low);
    auto drawn = on_thread([&] { return trace(handle); });
    gate.await_arrivals(2);
    gate.open();
    EXPECT_EQ(drawn.get().status, Status::waited);
    EXPECT_THAT(order(), UnorderedElementsAre(1, 2, the_link));
}

TEST_F(Linking, TheLastLinkServesWhileANewMaterialCompiles) {
    open();
    const Handle last = link({1});
    const Traced before = trace(last);
    const Handle next = link({1, 2});
    const Traced meanwhile = checked(cache->get_traced(next, last));
    EXPECT_EQ(meanwhile.status, Status::fallback);
    EXPECT_EQ(meanwhile.generation, before.generation);
    EXPECT_EQ(meanwhile.handle(2, 1).data(), meanwhile.handle(1).data());
    EXPECT_THAT(order(), ElementsAre(1, the_link));
    drain();
    const Traced after = checked(cache->get_traced(next, last));
    EXPECT_EQ(after.status, Status::ready);
    EXPECT_NE(after.generation, before.generation);
    EXPECT_THAT(order(), ElementsAre(1, the_link, 2, the_link));
}

TEST_F(Linking, ALibraryThatFailsOrIsNotDeclaredIsNamed) {
    fail_creations(2);
    open();
    const Batch batch = load(link({1, 2}));
    batch.wait();
    EXPECT_EQ(batch.progress().failed, 2U);
    EXPECT_EQ(driver.creations(sample_library(2)), 1U);
    EXPECT_EQ(trace(link({1, 2})).status, Status::failed);
    EXPECT_THAT(failures(), HasSubstr("library material 2"));
    EXPECT_TRUE(trace(link({1})));

    EXPECT_FALSE(trace(declare(sample_link(the_link, {7}))));
    EXPECT_THAT(failures(), HasSubstr("no library " + to_string(must(digest(sample_library(7))))));
    EXPECT_TRUE(trace(link({7}))) << "it has been declared since";
}

TEST_F(Linking, AStuckLibraryIsCompiledOnceAndItsLinksAreMadeIfItReturns) {
    use_threads(2);
    options.workers.compile_timeout = 200ms;
    hold_creations(1);
    open();
    const std::array links{link({1}), link({2, 1}), link({3, 1})};
    cache->precache(links).wait();
    for (const Handle handle : links) {
        EXPECT_EQ(trace(handle).status, Status::failed);
    }
    EXPECT_EQ(driver.creations(sample_library(1)), 1U);
    EXPECT_THAT(failures(), HasSubstr("library material 1: stuck"));
    gate.open();
    for (const Handle handle : links) {
        EXPECT_TRUE(eventually([&] { return cache->get_traced(handle, OnMiss::skip).status == Status::ready; }));
    }
}

TEST_F(Linking, WorkersThatHaveJoinedAStuckCreationAreReplaced) {
    use_threads(2);
    options.workers.compile_timeout = 200ms;
    driver.on_create([&](const FakeCreation& creation) {
        creation.helpers->share(100, [&] { gate.pass(); });
        return Result<>();
    });
    open();
    (void)load(link({}));
    gate.await_arrivals(2);
    (void)precache({5});
    gate.await_arrivals(4);
    EXPECT_EQ(started(), 2U) << "a new worker has begun the second creation, and another has joined it";
}

TEST_F(Linking, ALibraryThatDisagreesNeverReachesALink) {
    open();
    (void)link({1});
    PsoDesc desc = sample_link(the_link, {1});
    desc.program.ray_tracing.payload_size = 64;
    EXPECT_FALSE(trace(declare(desc)));
    EXPECT_THAT(failures(), HasSubstr("payload_size: it differs from that of library material 1"));
    EXPECT_EQ(driver.creations(desc), 0U);
}

TEST_F(Linking, ALinkWaitsForALibrarysContentToBeMounted) {
    source.withhold(sample_shader(2, Stage::closest_hit), Errc::not_yet);
    open();
    const Handle handle = link({1, 2});
    load(handle).wait();
    EXPECT_FALSE(cache->get_traced(handle, OnMiss::skip));
    source.mount(sample_shader(2, Stage::closest_hit));
    cache->content_mounted().wait();
    EXPECT_EQ(trace(handle).status, Status::ready);
}

TEST_F(Linking, AReloadedLibraryIsLinkedAgainUnderANewGeneration) {
    open();
    const Handle handle = link({1, 2});
    const Traced before = trace(handle);
    const ShaderId edited = sample_shader(2, Stage::closest_hit);
    source.edit(edited);
    cache->reload(edited).wait();
    const Traced after = trace(handle);
    EXPECT_NE(after.generation, before.generation);
    EXPECT_THAT(driver.origin(after.pipeline).shaders, Contains(source.content(edited)));
    EXPECT_EQ(driver.creations(sample_library(1)), 1U);
    EXPECT_EQ(driver.creations(sample_library(2)), 2U);
    end_frames(10);
    EXPECT_FALSE(driver.alive(before.pipeline));
    (void)checked(before);
}

TEST_F(Linking, LibrariesOutliveTheirLinksWhenBothAreEvicted) {
    options.resident_budget = 1;
    open();
    const Handle handle = link({1, 2});
    const Traced before = trace(handle);
    for (int i = 0; i < 20; ++i) {
        draw(declare(5));
        end_frames();
        drain();
    }
    EXPECT_EQ(driver.counts().live_pipelines, 1U);
    EXPECT_NE(trace(handle).generation, before.generation);
}

TEST_F(Linking, ABatchThatKeepsNothingStillCompilesEachLibraryOnce) {
    open();
    List list;
    for (const PsoDesc& desc :
         {sample_link(the_link, {1, 2}), sample_link(the_link, {2}), sample_library(1), sample_library(2)}) {
        must(list.add(desc));
    }
    cache->precache(list, {.discard = true}).wait();
    EXPECT_THAT(order(), UnorderedElementsAre(1, 2, the_link, the_link));
}

TEST_F(Linking, ARecordedLinkBringsItsLibrariesThroughRenaming) {
    open();
    (void)trace(link({1, 2}));
    const Renames renames{.shaders = {{sample_shader(2, Stage::closest_hit), sample_shader(3, Stage::closest_hit)}}};
    const List list = must(remap(cache->recording(), renames)).list;
    open();
    cache->precache(list).wait();
    EXPECT_THAT(order(), UnorderedElementsAre(1, 3, the_link));
    EXPECT_EQ(trace(link({1, 3})).status, Status::ready);
}

TEST_F(Linking, AMissNamesTheLibraryThatDiffers) {
    open();
    load(link({1, 2})).wait();
    (void)trace(link({1, 3}));
    const Digest missed = must(digest(sample_link(the_link, {1, 3})));
    const Report report = cache->report();
    const auto miss = std::ranges::find(report.misses, missed, &Report::Miss::digest);
    ASSERT_NE(miss, report.misses.end());
    EXPECT_THAT(miss->differences.at(0).field, HasSubstr("program.libraries"));
}

TEST_F(Linking, OnlyWhatCanTraceHasHandles) {
    open();
    EXPECT_EQ(trace(declare(sample_library(1))).status, Status::failed);
    EXPECT_EQ(trace(declare(1)).status, Status::failed);
    EXPECT_EQ(trace(Handle()).group_count(), 0U);
}

TEST_F(Linking, IdleWorkersJoinOneCreationWithinTheCap) {
    use_threads(3);
    std::atomic<int> joined = 0;
    driver.on_create([&](const FakeCreation& creation) {
        creation.helpers->share(100, [&] {
            ++joined;
            // Not std::barrier: with MinGW's GCC 12 it can miss its wake-up.
            EXPECT_TRUE(eventually([&] { return joined >= 3; }));
        });
        return Result<>();
    });
    open();
    const Batch batch = load(link({}));
    EXPECT_TRUE(eventually([&] { return batch.done(); }));
    EXPECT_EQ(joined, 3);
}

TEST_F(Linking, HandlesMatchTheirPipelineWhileOthersReloadCancelAndRelease) {
    use_threads(3);
    open();
    const std::array links{link({1, 2, 3}), link({3, 2}), link({4, 1}), link({4})};
    auto churn = on_thread([&] {
        for (std::uint32_t i = 0; i < 200; ++i) {
            source.edit(sample_shader(1 + i % 4, Stage::closest_hit));
            (void)cache->reload(sample_shader(1 + i % 4, Stage::closest_hit));
            load(links[i % 4]).cancel();
            cache->release(links[i % 3]);
        }
    });
    std::map<std::uint64_t, Pipeline> seen;
    for (std::size_t i = 0; i < 400; ++i) {
        const Traced traced = trace(links[i % 4]);
        EXPECT_TRUE(traced);
        EXPECT_EQ(seen.emplace(traced.generation, traced.pipeline).first->second, traced.pipeline);
        end_frames();
    }
    churn.get();
    for (std::uint32_t material = 1; material <= 4; ++material) {
        cache->reload(sample_shader(material, Stage::closest_hit)).wait();
    }
    EXPECT_THAT(driver.origin(trace(links[3]).pipeline).shaders,
                Contains(source.content(sample_shader(4, Stage::closest_hit))));
}

} // namespace
} // namespace pso::test
