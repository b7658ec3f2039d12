#pragma once

#include "base/function_ref.hpp"
#include "schedule/job.hpp"

#include <array>
#include <cstdint>
#include <deque>
#include <list>

namespace pso::schedule {

/// The queued jobs, in the order in which they start. Not synchronised.
class Lanes {
public:
    /// Puts the job at the back of `lane`, or of a better one that it has requests for. `none` takes it out.
    void assign(Job& job, Lane lane);
    /// Moves the job up to the best lane that it has requests for.
    void promote(Job& job) { assign(job, job.lane_); }

    /// The next job of the `open` lanes. One whose family is `busy` is passed over while there is other work, and
    /// comes first once the family is free.
    [[nodiscard]] Job* take(LaneSet open, FunctionRef<bool(Family)> busy);

    [[nodiscard]] LaneSet occupied() const { return occupied_; }

private:
    using Entries = std::deque<Job*>;

    struct Parked {
        Family family;
        Entries entries;
    };

    /// A job that leaves keeps its entry, which is dropped when reached: moving and cancelling take constant time.
    struct Queue {
        Entries fresh;
        std::list<Parked> parked;
        std::uint32_t live = 0;
    };

    [[nodiscard]] Queue& queue(Lane lane) { return queues_[static_cast<std::size_t>(lane)]; }
    [[nodiscard]] Job* take_fresh(Lane lane, FunctionRef<bool(Family)> busy);
    [[nodiscard]] Job* take_parked(Lane lane, FunctionRef<bool(Family)> busy);
    [[nodiscard]] static Job* pop_live(Entries& entries, Lane lane);
    void leave(Job& job);

    std::array<Queue, static_cast<std::size_t>(Lane::none)> queues_;
    LaneSet occupied_;
};

} // namespace pso::schedule
