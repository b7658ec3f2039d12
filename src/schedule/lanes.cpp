#include "schedule/lanes.hpp"

#include <algorithm>
#include <utility>

namespace pso::schedule {
namespace {

std::uint8_t bit_of(Lane lane) {
    return static_cast<std::uint8_t>(LaneSet{lane}.bits());
}

} // namespace

void Lanes::assign(Job& job, Lane lane) {
    lane = std::min(lane, first_of(job.requests()));
    if (lane == job.lane_) {
        return;
    }
    leave(job);
    if (lane == Lane::none) {
        return;
    }
    job.lane_ = lane;
    ++queue(lane).live;
    occupied_.add(lane);
    if ((job.entries_ & bit_of(lane)) == 0) {
        job.entries_ |= bit_of(lane);
        queue(lane).fresh.push_back(&job);
    }
}

Job* Lanes::take(LaneSet open, FunctionRef<bool(Family)> busy) {
    open = open & occupied_;
    Job* job = nullptr;
    for (LaneSet left = open; job == nullptr && !left.empty(); left.remove(first_of(left))) {
        job = take_parked(first_of(left), busy);
        job = job != nullptr ? job : take_fresh(first_of(left), busy);
    }
    if (job == nullptr && !open.empty()) {
        // Only relatives of running jobs are left. They may well need compiles of their own, so idling gains nothing.
        job = take_parked(first_of(open), [](Family) { return false; });
    }
    if (job != nullptr) {
        leave(*job);
    }
    return job;
}

Job* Lanes::take_fresh(Lane lane, FunctionRef<bool(Family)> busy) {
    std::list<Parked>& parked = queue(lane).parked;
    while (Job* const job = pop_live(queue(lane).fresh, lane)) {
        if (lane == Lane::urgent || !busy(job->family_)) {
            return job;
        }
        const auto relatives = std::find_if(parked.begin(), parked.end(),
                                            [&](const Parked& other) { return other.family == job->family_; });
        (relatives != parked.end() ? *relatives : parked.emplace_back(Parked{job->family_, {}})).entries.push_back(job);
        job->entries_ |= bit_of(lane);
    }
    return nullptr;
}

Job* Lanes::take_parked(Lane lane, FunctionRef<bool(Family)> busy) {
    std::list<Parked>& parked = queue(lane).parked;
    for (auto relatives = parked.begin(); relatives != parked.end();) {
        Job* const job = busy(relatives->family) ? nullptr : pop_live(relatives->entries, lane);
        relatives = relatives->entries.empty() ? parked.erase(relatives) : std::next(relatives);
        if (job != nullptr) {
            return job;
        }
    }
    return nullptr;
}

Job* Lanes::pop_live(Entries& entries, Lane lane) {
    while (!entries.empty()) {
        Job* const job = entries.front();
        entries.pop_front();
        job->entries_ &= static_cast<std::uint8_t>(~bit_of(lane));
        if (job->lane_ == lane) {
            return job;
        }
    }
    return nullptr;
}

void Lanes::leave(Job& job) {
    const Lane lane = std::exchange(job.lane_, Lane::none);
    if (lane == Lane::none || --queue(lane).live > 0) {
        return;
    }
    // Drop the left-over entries, so that jobs which come back later queue in their new order.
    occupied_.remove(lane);
    (void)pop_live(queue(lane).fresh, lane);
    (void)take_parked(lane, [](Family) { return false; });
}

} // namespace pso::schedule
