#include "schedule/gate.hpp"

#include "support/gate.hpp"

#include <gtest/gtest.h>

#include <future>

namespace pso::schedule {
namespace {

class Gates : public testing::Test {
protected:
    ~Gates() override { held.open(); }

    /// Has another thread go in and stay there.
    void occupy(Company company, ThreadPriority priority) {
        occupant = std::async(std::launch::async, [=, this] {
            Errand errand(graph, Haste::none, priority);
            const Gate::Pass pass(gate, errand, company);
            held.pass();
            left = true;
        });
        held.await_arrivals();
    }

    WaitGraph graph;
    Gate gate;
    test::Gate held;
    std::atomic<bool> left{false};
    std::future<void> occupant;
};

TEST_F(Gates, LetADrawPassAPrecaution) {
    occupy(Company::none_if_possible, ThreadPriority::normal);
    for (const Company company : {Company::any, Company::none_if_possible}) {
        Errand draw(graph, Haste::urgent);
        const Gate::Pass pass(gate, draw, company);
        EXPECT_TRUE(pass.inside());
        EXPECT_FALSE(left);
    }
}

TEST_F(Gates, KeepOtherWorkOutUntilWhatRunsAloneHasLeft) {
    occupy(Company::none_if_possible, ThreadPriority::low);
    auto other = std::async(std::launch::async, [&] {
        Errand errand(graph);
        const Gate::Pass pass(gate, errand, Company::any);
        return pass.inside() && left;
    });
    held.open();
    EXPECT_TRUE(other.get());
}

TEST_F(Gates, TurnAwayASkippingDrawAndAStoppedErrandWhereCallsAreSerialised) {
    occupy(Company::none, ThreadPriority::normal);
    Errand skipping(graph, Haste::impatient);
    EXPECT_FALSE(Gate::Pass(gate, skipping, Company::none).inside());
    graph.stop();
    Errand blocking(graph, Haste::urgent);
    EXPECT_FALSE(Gate::Pass(gate, blocking, Company::none).inside());
}

} // namespace
} // namespace pso::schedule
