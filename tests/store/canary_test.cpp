#include "store/rig.hpp"

#include "store/canary.hpp"

namespace pso::store {
namespace {

using Canaries = StoreRig;

TEST_F(Canaries, AHitShowsThatTheCacheWorksWithNoExtraCreation) {
    play(items(4));
    EXPECT_EQ(store->measurements().cache_works, Finding::unknown);
    play(items(4));
    EXPECT_EQ(driver.counts().started, 4U);
    launch();
    EXPECT_EQ(store->measurements().cache_works, Finding::yes);
}

TEST_F(Canaries, AnIgnoredBlobIsReportedAndRebuilt) {
    play({item(0), item(64), item(128), item(1)});
    driver.settings.ignores_blob = true;
    play({item(0), item(64), item(1)});
    EXPECT_THAT(refusals(), ElementsAre(Refusal::driver_ignored, Refusal::driver_ignored));
    EXPECT_EQ(store->measurements().cache_works, Finding::no);
    EXPECT_EQ(driver.counts().started, 4U) << "one creation is repeated, to see that hits are reported";
    EXPECT_EQ(summarize_shard(shard_path()).live, 2U);

    driver.settings.ignores_blob = false;
    EXPECT_EQ(play({item(0), item(64), item(1)}).hits, 3U);
    EXPECT_THAT(refusals(), IsEmpty());
    EXPECT_EQ(store->measurements().cache_works, Finding::yes);
}

TEST_F(Canaries, AnIgnoredShippedBlobGivesWayToThePoorerRebuiltOne) {
    Launcher baker(dir / "shipped");
    baker.play(items(4, 64));
    options.shipped = {baker.directory};
    driver.settings.ignores_blob = true;
    play({item(0)});

    driver.settings.ignores_blob = false;
    EXPECT_EQ(play(items(4, 64)).hits, 1U);
    EXPECT_THAT(refusals(), ElementsAre(Refusal::driver_ignored));
}

TEST_F(Canaries, ASiblingsHitDoesNotVouchForTheBlob) {
    play(items(2, 64));
    driver.settings.ignores_blob = true;
    launch();
    (void)create(item(640), {}, item(0).content);
    EXPECT_EQ(create(item(0)).created->hit, Hit::yes);
    EXPECT_EQ(store->measurements().cache_works, Finding::unknown);
    (void)create(item(64));
    EXPECT_THAT(refusals(), ElementsAre(Refusal::driver_ignored));
}

TEST(Canary, AHitBesideARunningCreationProvesNothing) {
    Canary canary;
    canary.start();
    canary.start();
    canary.finish(true, Hit::yes);
    EXPECT_EQ(canary.finding(), Finding::unknown);
    canary.finish(true, Hit::no);
    EXPECT_EQ(canary.finding(), Finding::no);
}

TEST_F(Canaries, ADrawIsNotKeptWaitingForTheRepeatAndALaterHitSettlesIt) {
    play({item(0)});
    driver.settings.ignores_blob = true;
    launch();
    (void)create(item(0), {.haste = Haste::urgent});
    EXPECT_EQ(driver.counts().started, 1U);
    EXPECT_THAT(refusals(), IsEmpty());
    EXPECT_TRUE(create(item(0)).changed);
    EXPECT_THAT(refusals(), ElementsAre(Refusal::driver_ignored));
}

TEST_F(Canaries, ADriverThatAlwaysReportsAMissIsNotAccused) {
    play(items(4));
    for (const std::size_t repeats : {1U, 0U}) {
        launch();
        for (const Item& each : items(4)) {
            Errand errand(graph);
            const Creation creation = store->create(each, errand, [&](DriverCache* cache) -> Result<Created> {
                return Created{must(backend->create({.desc = PsoDesc{}, .cache = cache})).pipeline, Hit::no};
            });
            backend->destroy(creation.created->pipeline);
        }
        must(store->save());
        EXPECT_EQ(driver.counts().started, 4 + repeats);
        EXPECT_THAT(refusals(), IsEmpty());
        EXPECT_EQ(shards_written(), 0U);
    }
}

TEST_F(Canaries, ADriverWithoutFeedbackIsNotAccused) {
    driver.settings.device.capabilities.hit_feedback = false;
    play(items(4));
    play(items(4));
    EXPECT_EQ(driver.counts().cache_hits, 4U);
    EXPECT_EQ(storage.writes(), 0U);
    EXPECT_EQ(store->measurements().cache_works, Finding::unknown);
}

TEST_F(Canaries, AnEntryThatAGoodBlobLacksIsSavedAgain) {
    launch();
    (void)create(item(0));
    (void)create(item(64), {}, item(0).content);
    must(store->save());
    EXPECT_EQ(play(items(2, 64)).hits, 1U);
    EXPECT_THAT(refusals(), IsEmpty());
    EXPECT_EQ(play(items(2, 64)).hits, 2U);
}

} // namespace
} // namespace pso::store
