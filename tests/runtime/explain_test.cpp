// Counters, explained misses, frame times and profiler zones.
#include "runtime/fixture.hpp"

namespace pso::test {
namespace {

class Explaining : public CacheTest {
protected:
    Explaining() {
        driver.on_create([&](const FakeCreation& creation) {
            clock.advance(creation.cached ? 1ms : 30ms);
            return Result<>();
        });
    }

    /// Takes 16 ms, and whatever its draws take.
    void play_frame(std::initializer_list<std::uint32_t> programs = {}) {
        clock.advance(14ms);
        for (const std::uint32_t program : programs) {
            draw(declare(program));
        }
        cache->before_present();
        clock.advance(2ms);
        end_frames();
    }
};

TEST_F(Explaining, EachPsoIsCountedOnceByWhatItsFirstDrawFound) {
    open();
    precache({0, 1, 2, 3}).wait();
    precache({4, 5});
    (void)declare(9);
    play_frame({0, 4, 6, 7, 8});
    play_frame({0, 4, 6, 7, 8});
    drain();

    const Stats stats = cache->stats();
    EXPECT_EQ(stats.hit, 1U);
    EXPECT_EQ(stats.late, 1U);
    EXPECT_EQ(stats.missed, 3U);
    EXPECT_EQ(stats.never_used, 4U);
    EXPECT_EQ(stats.compiled, 9U);
    EXPECT_EQ(stats.resident, 9U);
    EXPECT_EQ(stats.skipped_draws, 0U);
    EXPECT_EQ(stats.blocked, 120ms);
    EXPECT_EQ(cache->report().stats.blocked, 120ms);
}

TEST_F(Explaining, AMissNamesTheNearestPrecachedPsoAndTheField) {
    open();
    cache->precache(std::array{declare(2), declare(sample_desc(1), "rock"), declare(1, 1)}).wait();
    PsoDesc multisampled = sample_desc(1);
    multisampled.targets.samples = 4;
    end_frames(3);
    draw(declare(multisampled, "smooth rock"));

    const Report report = cache->report();
    EXPECT_EQ(report.device, "Fake GPU");
    EXPECT_EQ(report.stats.never_used, 3U);
    ASSERT_THAT(report.misses, SizeIs(1));
    const Report::Miss& miss = report.misses[0];
    EXPECT_EQ(miss.digest, must(digest(multisampled)));
    EXPECT_EQ(miss.name, "smooth rock");
    EXPECT_EQ(miss.frame, 3U);
    EXPECT_FALSE(miss.late);
    EXPECT_EQ(miss.nearest, must(digest(sample_desc(1))));
    EXPECT_EQ(miss.nearest_name, "rock");
    EXPECT_THAT(miss.differences, ElementsAre(Difference{"targets.samples", "4", "1"}));
}

TEST_F(Explaining, ALateOrLoneMissHasNothingToCompare) {
    open();
    draw(declare(1));
    draw(declare(1, 1));
    EXPECT_THAT(cache->report().misses, Each(testing::Field(&Report::Miss::nearest, Digest{})));

    open();
    precache({1, 2});
    draw(declare(2));
    const Report report = cache->report();
    ASSERT_THAT(report.misses, SizeIs(1));
    EXPECT_TRUE(report.misses[0].late);
    EXPECT_THAT(report.misses[0].differences, IsEmpty());
}

TEST_F(Explaining, AFailureHasItsNameAndTheDriversWords) {
    fail_creations(1);
    open();
    List list;
    must(list.add(sample_desc(1), {.name = "lava"}));
    cache->precache(list).wait();
    const Report report = cache->report();
    ASSERT_THAT(report.failures, SizeIs(1));
    EXPECT_EQ(report.failures[0].digest, must(digest(sample_desc(1))));
    EXPECT_EQ(report.failures[0].name, "lava");
    EXPECT_THAT(report.failures[0].error.message, HasSubstr("the driver says no"));
}

TEST_F(Explaining, AHitchIsChargedToItsFrame) {
    options.trace = true;
    open();
    for (int i = 0; i < 9; ++i) {
        i == 4 ? play_frame({1, 2}) : play_frame();
    }
    const Report report = cache->report();
    ASSERT_THAT(report.frames, SizeIs(9));
    const Report::Frame& hitch = report.frames[4];
    EXPECT_EQ(hitch.start, 4 * 16ms);
    EXPECT_EQ(hitch.duration, 76ms);
    EXPECT_EQ(hitch.present, 2ms);
    EXPECT_EQ(hitch.blocked, 60ms);
    EXPECT_EQ(hitch.stall, 60ms);
    EXPECT_EQ(hitch.misses, 2U);
    EXPECT_EQ(report.misses.at(0).frame, 4U);
    EXPECT_EQ(report.frames[5].stall + report.frames[5].blocked, 0ms);
    EXPECT_EQ(report.frames[5].misses, 0U);
}

TEST_F(Explaining, TheTimelineTellsCompilesHitsAndBlockedDrawsApart) {
    use_directory();
    open();
    play_frame({1});
    EXPECT_THAT(cache->report().frames, IsEmpty());
    EXPECT_THAT(cache->report().creations, IsEmpty());

    options.trace = true;
    open();
    clock.advance(5ms);
    precache({1}).wait();
    on_thread([&] { draw(declare(sample_desc(2), "rock")); }).get();
    const std::vector<Report::Creation> timeline = cache->report().creations;
    ASSERT_THAT(timeline, SizeIs(2));
    const auto fields = [](const Report::Creation& made) {
        return std::tuple(made.work, made.blocking, made.start, made.duration);
    };
    EXPECT_EQ(fields(timeline[0]), std::tuple(Report::Work::cache_hit, false, 5ms, 1ms));
    EXPECT_EQ(fields(timeline[1]), std::tuple(Report::Work::compile, true, 6ms, 30ms));
    EXPECT_EQ(timeline[1].name, "rock");
    EXPECT_EQ(timeline[1].digest, must(digest(sample_desc(2))));
    EXPECT_EQ(timeline[1].thread, timeline[0].thread + 1);
}

TEST_F(Explaining, AProfilerZoneSurroundsEveryCreation) {
    struct Zones final : Profiler {
        void begin_zone(const char* /*zone*/, std::string_view detail) override { open.push_back(detail); }
        void end_zone() override {
            closed.emplace_back(open.back());
            open.pop_back();
        }
        std::vector<std::string_view> open;
        std::vector<std::string> closed;
    } zones;
    options.profiler = &zones;
    options.fast_link = capabilities().fast_link = true;
    driver.on_create([&](const FakeCreation& creation) {
        EXPECT_THAT(zones.open, SizeIs(1));
        return creation.made == Made::full ? Error{} : Result<>();
    });
    open();
    draw(declare(sample_desc(1), "rock"));
    drain();
    close();
    EXPECT_THAT(zones.open, IsEmpty());
    EXPECT_THAT(zones.closed, testing::AllOf(SizeIs(started()), Each(HasSubstr("rock"))));
}

} // namespace
} // namespace pso::test
