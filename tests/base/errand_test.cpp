#include "base/errand.hpp"

#include "support/gate.hpp"

#include <gtest/gtest.h>

#include <future>

namespace pso {
namespace {

using std::chrono_literals::operator""ms;

/// A thread with one Flight, which lands when the test says so, after an optional wait of its own.
class Worker {
public:
    Worker(WaitGraph& graph, std::mutex& guard, ThreadPriority priority = ThreadPriority::normal,
           Flight* awaited = nullptr, Need need = Need::result)
        : thread_([=, this, &graph, &guard] {
              Errand errand(graph, Haste::none, priority);
              Flight flight(errand);
              flight_ = &flight;
              std::unique_lock lock(guard);
              started_.pass();
              if (awaited != nullptr) {
                  waited_.set_value(errand.wait(*awaited, lock, need));
              }
              lock.unlock();
              ending_.pass();
              lock.lock();
              flight.land();
          }) {
        started_.open();
        started_.await_arrivals();
        // The guard is free again once the thread is waiting, or has passed that point.
        const std::lock_guard waiting(guard);
    }
    ~Worker() {
        land();
        thread_.join();
    }

    [[nodiscard]] Flight& flight() const { return *flight_; }
    [[nodiscard]] Waited waited() { return waited_.get_future().get(); }
    void land() { ending_.open(); }

private:
    test::Gate started_;
    test::Gate ending_;
    Flight* flight_ = nullptr;
    std::promise<Waited> waited_;
    std::thread thread_;
};

struct Errands : testing::Test {
    Waited wait(Haste haste, Flight& flight, Need need = Need::result) {
        Errand errand(graph, haste);
        std::unique_lock lock(guard);
        return errand.wait(flight, lock, need, std::chrono::steady_clock::now() + 1ms);
    }

    WaitGraph graph;
    std::mutex guard;
};

TEST_F(Errands, WaitUntilTheFlightLands) {
    Worker maker(graph, guard);
    Worker waiter(graph, guard, ThreadPriority::normal, &maker.flight());
    maker.land();
    EXPECT_EQ(waiter.waited(), Waited::landed);
}

TEST_F(Errands, RefuseByTheirHasteAndTheFlightsPriority) {
    const Worker normal(graph, guard);
    const Worker low(graph, guard, ThreadPriority::low);
    EXPECT_EQ(wait(Haste::none, low.flight()), Waited::expired);
    EXPECT_EQ(wait(Haste::none, normal.flight(), Need::courtesy), Waited::expired);
    EXPECT_EQ(wait(Haste::impatient, normal.flight()), Waited::refused);
    EXPECT_EQ(wait(Haste::urgent, normal.flight(), Need::courtesy), Waited::refused);
    EXPECT_EQ(wait(Haste::urgent, low.flight()), Waited::refused);
    EXPECT_EQ(wait(Haste::urgent, low.flight(), Need::end), Waited::expired);
    EXPECT_EQ(wait(Haste::urgent, normal.flight()), Waited::expired);
}

TEST_F(Errands, PassOnUrgencyUntilItMeetsALowPriorityThread) {
    const Worker low(graph, guard, ThreadPriority::low);
    Worker inner(graph, guard, ThreadPriority::normal, &low.flight());
    const Worker outer(graph, guard, ThreadPriority::normal, &inner.flight());
    EXPECT_FALSE(inner.flight().owner().urgent());
    Errand draw(graph, Haste::urgent);
    [[maybe_unused]] const auto lander = std::async(std::launch::async, [&] {
        EXPECT_EQ(inner.waited(), Waited::refused);
        graph.stop();
    });
    std::unique_lock lock(guard);
    EXPECT_EQ(draw.wait(outer.flight(), lock), Waited::expired);
}

TEST_F(Errands, RefuseTheWaitThatWouldCloseACircle) {
    Errand errand(graph);
    Flight own(errand);
    EXPECT_EQ(wait(Haste::none, own), Waited::refused);
    Worker first(graph, guard, ThreadPriority::normal, &own);
    const Worker second(graph, guard, ThreadPriority::normal, &first.flight());
    EXPECT_EQ(wait(Haste::none, second.flight()), Waited::refused);
    {
        const std::lock_guard lock(guard);
        own.land();
    }
    first.land();
}

TEST_F(Errands, AllWakeAtAStopExceptThoseThatNeedTheEnd) {
    Worker maker(graph, guard);
    Worker ordinary(graph, guard, ThreadPriority::normal, &maker.flight());
    Worker patient(graph, guard, ThreadPriority::normal, &maker.flight(), Need::end);
    graph.stop();
    EXPECT_EQ(ordinary.waited(), Waited::expired);
    maker.land();
    EXPECT_EQ(patient.waited(), Waited::landed);
}

} // namespace
} // namespace pso
