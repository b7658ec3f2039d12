#include "schedule/intake.hpp"
#include "schedule/lanes.hpp"
#include "schedule/order.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <deque>
#include <thread>

namespace pso::schedule {
namespace {

using testing::ElementsAre;

constexpr LaneSet every_lane = LaneSet::from_bits(0x7f);

class LanesTest : public testing::Test {
protected:
    LooseJob& queue(Lane lane, std::uint32_t family = 0) {
        LooseJob& job = jobs.emplace_back(static_cast<Family>(family));
        ask(job, lane);
        return job;
    }

    void ask(LooseJob& job, Lane lane) {
        (void)intake.push(job, lane);
        intake.drain([&](LooseJob& asked) { lanes.add(asked); });
    }

    /// A queue of `count` new jobs.
    std::shared_ptr<Queue> batch(Lane lane, std::size_t count) {
        auto made = std::make_shared<Queue>();
        lanes.move(made, lane);
        for (; count > 0; --count) {
            lanes.append(made, std::array<Job*, 1>{&jobs.emplace_back()});
        }
        return made;
    }

    /// Takes everything, as indices into `jobs`.
    std::vector<std::size_t> take_all(Family busy = Family::none, LaneSet open = every_lane) {
        std::vector<std::size_t> order;
        while (const Job* job =
                   lanes.take(open, [&](Family family) { return family == busy && busy != Family::none; }).job) {
            order.push_back(index_of(job));
        }
        return order;
    }

    [[nodiscard]] std::size_t index_of(const Job* job) const {
        std::size_t index = 0;
        while (&jobs.at(index) != job) {
            ++index;
        }
        return index;
    }

    std::deque<LooseJob> jobs;
    Intake intake;
    Lanes lanes;
};

TEST_F(LanesTest, ServesBetterLanesFirstAndEachInOrder) {
    for (const Lane lane : {Lane::low, Lane::normal, Lane::urgent, Lane::normal, Lane::optimize}) {
        queue(lane);
    }
    EXPECT_THAT(take_all(Family::none, {Lane::urgent}), ElementsAre(2));
    EXPECT_THAT(take_all(), ElementsAre(1, 3, 0, 4));
    EXPECT_TRUE(lanes.occupied().empty());
}

TEST_F(LanesTest, RunsAMovedJobOnceAndAWithdrawnOneNever) {
    queue(Lane::normal);
    LooseJob& moved = queue(Lane::normal);
    queue(Lane::normal).withdraw(every_lane);
    ask(moved, Lane::high);
    EXPECT_EQ(lanes.take(every_lane, [](Family) { return false; }).job, &moved);
    moved.withdraw(every_lane);
    EXPECT_THAT(take_all(), ElementsAre(0));
}

TEST_F(LanesTest, PassesOverABusyFamilyUntilNothingElseIsLeft) {
    queue(Lane::normal, 1);
    queue(Lane::normal, 1);
    queue(Lane::normal, 2);
    queue(Lane::low, 3);
    queue(Lane::urgent, 1);
    EXPECT_THAT(take_all(Family{1}), ElementsAre(4, 2, 3, 0, 1));
}

TEST_F(LanesTest, AFamilyThatWasPassedOverGoesFirstOnceItIsFree) {
    queue(Lane::normal, 1);
    const Job& second = queue(Lane::normal, 2);
    queue(Lane::normal, 3);
    EXPECT_EQ(lanes.take(every_lane, [](Family family) { return family == Family{1}; }).job, &second);
    EXPECT_THAT(take_all(), ElementsAre(0, 2));
}

TEST_F(LanesTest, AQueueMovesAndIsClearedAsAWhole) {
    const auto moved = batch(Lane::low, 2);
    batch(Lane::normal, 1);
    const auto cleared = batch(Lane::high, 2);
    lanes.move(moved, Lane::high);
    (void)lanes.clear(*cleared);
    EXPECT_THAT(take_all(), ElementsAre(0, 1, 2));
}

TEST_F(LanesTest, AWaiterTakesOnlyItsOwnJobsAndOneThatIsPutBackComesNext) {
    batch(Lane::high, 1);
    const auto own = batch(Lane::low, 2);
    lanes.set_stretch(4);
    const Pick first = lanes.take(own, [](Family) { return false; });
    ASSERT_EQ(first.job, &jobs[1]);
    lanes.put_back(own, *first.job);
    EXPECT_THAT(take_all(), ElementsAre(0, 1, 2));
}

class Stretches : public LanesTest {
protected:
    /// Twelve jobs, in families of two.
    Stretches() {
        for (std::uint32_t index = 0; index < 12; ++index) {
            queue(Lane::normal, 1 + index / 2);
        }
        lanes.set_stretch(4);
    }

    /// Each of `turns` names the worker that finishes its job and takes another. Returns what they take.
    std::vector<std::size_t> take_in(std::initializer_list<std::size_t> turns) {
        std::vector<std::size_t> order;
        for (const std::size_t worker : turns) {
            running.at(worker) = Family::none;
            const Job* const job =
                lanes.take(every_lane, [&](Family family) { return std::ranges::count(running, family) > 0; }).job;
            running.at(worker) = job->family;
            order.push_back(index_of(job));
        }
        return order;
    }

    std::array<Family, 2> running{};
};

TEST_F(Stretches, KeepEachWorkerToNeighboursUntilTheOtherWouldIdle) {
    EXPECT_THAT(take_in({0, 1, 0, 1, 1, 0, 1, 0}), ElementsAre(0, 4, 1, 5, 6, 2, 7, 3));
    queue(Lane::low, 7);
    EXPECT_THAT(take_in({1, 0, 1, 0}), ElementsAre(8, 10, 9, 11));
    EXPECT_THAT(take_all(), ElementsAre(12));
}

TEST_F(Stretches, LeaveOneWorkersOrderAsItIs) {
    EXPECT_THAT(take_all(), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11));
}

TEST_F(Stretches, AreBrokenUpInOrderWithFamiliesStillApart) {
    EXPECT_THAT(take_in({0, 1}), ElementsAre(0, 4));
    lanes.set_stretch(1);
    EXPECT_THAT(take_in({1, 1, 1, 0}), ElementsAre(2, 3, 5, 1));
    EXPECT_THAT(take_all(), ElementsAre(6, 7, 8, 9, 10, 11));
}

TEST(Intake, TakesARequestOnce) {
    Intake intake;
    LooseJob job;
    EXPECT_EQ(intake.push(job, Lane::urgent), LaneSet{Lane::urgent});
    EXPECT_TRUE(intake.push(job, Lane::urgent).empty());
}

TEST(Intake, KeepsEachProducersOrderAndLosesNothing) {
    constexpr std::size_t each = 20'000;
    std::vector<LooseJob> jobs(2 * each);
    Intake intake;
    const auto produce = [&](std::size_t first) {
        for (std::size_t i = first; i < first + each; ++i) {
            (void)intake.push(jobs[i], Lane::normal);
        }
    };
    std::thread a(produce, 0);
    std::thread b(produce, each);
    std::array<std::size_t, 2> next{0, each};
    while (next[0] + next[1] < 3 * each) {
        intake.drain([&](const LooseJob& job) {
            const auto index = static_cast<std::size_t>(&job - jobs.data());
            EXPECT_EQ(index, next[index / each]++);
        });
    }
    a.join();
    b.join();
}

TEST(StartOrder, IsByFirstUseWithUnknownCostsTakenAsTypical) {
    std::vector<Estimate> jobs{{5, 300}, {1, 0}, {5, 100}, {0, 200}};
    const std::uint32_t typical = fill_in_costs(jobs);
    EXPECT_EQ(jobs[1].cost_us, 200);
    EXPECT_THAT(start_order(jobs, typical, 8), ElementsAre(3, 1, 0, 2));
}

TEST(StartOrder, StartsALongCompileJustEarlyEnoughToEndWithTheRest) {
    std::vector<Estimate> jobs(100, {0, 10'000});
    jobs.back().cost_us = 100'000;
    // While it runs, the other three workers need 30 more jobs.
    EXPECT_EQ(start_order(jobs, 10'000, 4)[70], 99);
    EXPECT_EQ(start_order(jobs, 10'000, 1).back(), 99);
}

} // namespace
} // namespace pso::schedule
