#include "store/saver.hpp"

#include "support/fake_clock.hpp"
#include "support/gate.hpp"
#include "support/log_collector.hpp"
#include "support/results.hpp"

#include <thread>

namespace pso::store {
namespace {

struct Savers : testing::Test {
    using Hours = std::chrono::hours;

    Saver start(Saver::Mode mode = Saver::Mode::background) {
        return {mode, "saver", options, clock, log, [this](Occasion) -> Result<> {
                    times.push_back(fake.now() - origin);
                    entered.pass();
                    return failing ? Error{Errc::no_space, "the disk is full"} : Result<>();
                }};
    }

    /// Lets the thread see the time, so that a save that came too early would be caught.
    void advance(Saver& saver, Nanoseconds time) {
        fake.advance(time);
        saver.poll();
        std::this_thread::yield();
    }

    // Hours, so that no real wait ever runs out.
    DiskOptions options{.quiet_time = Hours(2), .max_delay = Hours(10)};
    test::FakeClock fake;
    const Nanoseconds origin = fake.now();
    Clock clock{fake.reader()};
    test::LogCollector logs;
    Log log{logs.sink()};
    test::Gate entered;
    std::vector<Nanoseconds> times;
    bool failing = false;
};

TEST_F(Savers, SaveOnceChangesHaveGoneQuietAndThenRest) {
    entered.open();
    {
        Saver saver = start();
        advance(saver, Hours(100));
        saver.changed();
        advance(saver, Hours(1));
        saver.changed();
        advance(saver, Hours(1));
        advance(saver, Hours(1));
        entered.await_arrivals(1);
        advance(saver, Hours(100));
    }
    EXPECT_EQ(times, std::vector<Nanoseconds>{Hours(103)});
}

TEST_F(Savers, AreNotPutOffForEverByConstantChanges) {
    entered.open();
    Saver saver = start();
    for (int hour = 0; hour < 10; ++hour) {
        saver.changed();
        advance(saver, Hours(1));
    }
    entered.await_arrivals(1);
    EXPECT_EQ(times, std::vector<Nanoseconds>{Hours(10)});
}

TEST_F(Savers, NeedNoPollWithTheSystemsClock) {
    entered.open();
    clock = Clock();
    options.quiet_time = std::chrono::milliseconds(1);
    options.max_delay = std::chrono::milliseconds::max();
    Saver saver = start();
    saver.changed();
    entered.await_arrivals(1);
    EXPECT_EQ(times.size(), 1U);
}

TEST_F(Savers, SaveAgainForAChangeMadeDuringASave) {
    Saver saver = start();
    saver.changed();
    advance(saver, Hours(2));
    entered.await_arrivals(1);
    saver.changed();
    entered.open();
    advance(saver, Hours(2));
    entered.await_arrivals(2);
    EXPECT_EQ(times.back(), Hours(4));
}

TEST_F(Savers, NeverOverlap) {
    Saver saver = start();
    saver.changed();
    advance(saver, Hours(2));
    entered.await_arrivals(1);
    std::thread flusher([&] { test::must(saver.flush()); });
    std::this_thread::yield();
    EXPECT_EQ(entered.arrivals(), 1U);
    entered.open();
    flusher.join();
    EXPECT_EQ(entered.arrivals(), 2U);
}

TEST_F(Savers, WarnOnceAndBackOffWhileSavesFail) {
    entered.open();
    options.quiet_time = {};
    failing = true;
    Saver saver = start();
    for (int i = 0; i < 3; ++i) {
        EXPECT_TRUE(test::failed_with(saver.flush(), Errc::no_space));
    }
    for (int second = 0; second < 8; ++second) {
        saver.changed();
        advance(saver, std::chrono::seconds(1));
    }
    entered.await_arrivals(4);
    EXPECT_EQ(times.at(3), std::chrono::seconds(8)) << "2, 4, 8";
    EXPECT_EQ(logs.warnings("the disk is full").size(), 1U);
}

TEST_F(Savers, WithoutAThreadSaveOnlyOnFlush) {
    entered.open();
    Saver saver = start(Saver::Mode::on_flush);
    saver.changed();
    advance(saver, Hours(100));
    EXPECT_TRUE(times.empty());
    test::must(saver.flush());
    EXPECT_EQ(times.size(), 1U);
}

} // namespace
} // namespace pso::store
