#include "schedule/governor.hpp"

#include <gtest/gtest.h>

#include <functional>

namespace pso::schedule {
namespace {

using namespace std::chrono_literals;

/// The time that one job takes when `width` run at once.
using Latency = std::function<Nanoseconds(std::uint32_t width)>;

/// Runs `jobs` in rounds as wide as the governor allows, and returns the time that they took.
Nanoseconds simulate(Governor& governor, std::uint32_t jobs, const Latency& latency, Nanoseconds start = {}) {
    Nanoseconds now = start;
    for (std::uint32_t done = 0; done < jobs;) {
        const std::uint32_t width = governor.width();
        const Nanoseconds end = now + latency(width);
        for (std::uint32_t i = 0; i < width; ++i, ++done) {
            governor.record(now, end);
        }
        now = end;
    }
    return now - start;
}

/// A driver that does best with two threads, and far worse with many.
Nanoseconds contended(std::uint32_t width) {
    return width == 1 ? 58us : width == 2 ? 70us : 100us * width;
}

Nanoseconds scalable(std::uint32_t /*width*/) {
    return 50us;
}

TEST(Governor, NarrowsOnADriverThatContends) {
    Governor governor({.start = 8, .cap = 8});
    EXPECT_EQ(governor.best(), 0);
    simulate(governor, 10'000, [](std::uint32_t width) { return width < 3 ? contended(width) : 40us * width * width; });
    EXPECT_EQ(governor.best(), 2);
}

TEST(Governor, ItsTrialsCostLittleOnceItIsAtTheBestWidth) {
    Governor governor({.start = 2, .cap = 16});
    EXPECT_LT(simulate(governor, 10'000, contended), 5'000 * 70us * 11 / 10);
    EXPECT_EQ(governor.best(), 2);
}

TEST(Governor, IsNotMovedByOneSlowWindow) {
    // A lone thread is a little slower than two, so it wins against any window in which the two were held up.
    for (std::uint32_t stalled_round = 0; stalled_round < 400; stalled_round += 10) {
        Governor governor({.start = 2, .cap = 8});
        std::uint32_t round = 0;
        bool moved = false;
        simulate(governor, 3'000, [&](std::uint32_t width) {
            moved = moved || governor.best() % 2 != 0;
            return round++ == stalled_round ? 10ms : width == 1 ? 45us : contended(width);
        });
        EXPECT_FALSE(moved) << "stalled in round " << stalled_round;
    }
}

TEST(Governor, WidensToTheCapOnADriverThatScales) {
    Governor governor({.start = 2, .cap = 8});
    simulate(governor, 3'000, scalable);
    EXPECT_EQ(governor.best(), 8);
}

TEST(Governor, FollowsAChangeInTheWork) {
    Governor governor({.start = 2, .cap = 8});
    const Nanoseconds elapsed = simulate(governor, 20'000, contended);
    simulate(governor, 20'000, scalable, elapsed);
    EXPECT_EQ(governor.best(), 8);
}

TEST(Governor, NarrowsSoonAfterTheWorkBeginsToContend) {
    // As NVIDIA's hits do: the first of a load are slow and gain from a third thread, and the later ones lose by it.
    const Latency early = [](std::uint32_t width) { return width < 4 ? 39us + 13us * width : 40us * width; };
    const Latency late = [](std::uint32_t width) { return width < 3 ? 18us + 15us * width : 13us * width * width; };
    for (std::uint32_t first = 1'000; first <= 9'000; first += 250) {
        Governor governor({.start = 2, .cap = 8});
        Nanoseconds elapsed = simulate(governor, first, early);
        elapsed += simulate(governor, 10'000 - first, late, elapsed);
        const Nanoseconds ideal = early(3) * first / 3 + late(2) * (10'000 - first) / 2;
        EXPECT_LT(elapsed, ideal * 1.15) << "the work changed after " << first << " jobs";
    }
}

TEST(Governor, RunsSlowJobsAtTheCapWithoutTrials) {
    Governor governor({.start = 2, .cap = 8, .always_wide = 2ms});
    const Nanoseconds elapsed = simulate(governor, 4'004, [](std::uint32_t) { return 30ms; });
    EXPECT_EQ(elapsed, (2 + 500) * 30ms);
}

} // namespace
} // namespace pso::schedule
