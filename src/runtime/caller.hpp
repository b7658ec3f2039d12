#pragma once

#include "schedule/pool.hpp"
#include "store/store.hpp"

namespace pso::runtime {

/// Who is making a pipeline: a job of the pool, or a draw on its own thread.
struct Caller {
    schedule::Turn* turn = nullptr;
    bool for_draw = false;
    /// A draw that would rather skip than wait: it adopts or links, and gives up with `busy` where it would queue.
    bool impatient = false;
    /// It runs inside another attempt, which others may be waiting for, so it waits for none of theirs.
    bool nested = false;

    [[nodiscard]] bool is_draw() const { return turn == nullptr; }
    [[nodiscard]] bool low_priority() const { return turn != nullptr && turn->priority() == ThreadPriority::low; }
    [[nodiscard]] store::CreateMode mode(bool alone = false) const {
        return {.alone = alone, .urgent = for_draw, .low_priority = low_priority()};
    }
};

} // namespace pso::runtime
