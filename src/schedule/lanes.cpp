#include "schedule/lanes.hpp"

#include <algorithm>
#include <utility>

namespace pso::schedule {
namespace {

/// The search for a job whose family is free gives up after this many queues, so that it takes bounded time.
constexpr std::size_t queues_to_search = 64;

std::size_t index_of(Lane lane) {
    return static_cast<std::size_t>(lane);
}

std::uint8_t bit_of(Lane lane) {
    return static_cast<std::uint8_t>(LaneSet{lane}.bits());
}

Job* pop_front(std::deque<Job*>& jobs) {
    Job* const job = jobs.front();
    jobs.pop_front();
    return job;
}

constexpr auto never_busy = [](Family) { return false; };

} // namespace

Lanes::Lanes() {
    for (std::size_t lane = 0; lane < lane_count; ++lane) {
        loose_[lane] = std::make_shared<Queue>();
        loose_[lane]->lane_ = static_cast<Lane>(lane);
    }
}

void Lanes::add(LooseJob& job) {
    // The best lane may be closed while a worse one is open.
    for (LaneSet left = job.requests() - LaneSet::from_bits(job.entries_); !left.empty(); left.remove(first_of(left))) {
        job.entries_ |= bit_of(first_of(left));
        append(loose_[index_of(first_of(left))], std::array<Job*, 1>{&job});
    }
}

void Lanes::append(const std::shared_ptr<Queue>& queue, std::span<Job* const> jobs) {
    queue->fresh_.insert(queue->fresh_.end(), jobs.begin(), jobs.end());
    list(queue);
}

void Lanes::put_back(const std::shared_ptr<Queue>& queue, Job& job) {
    end_stretches(*queue);
    queue->fresh_.push_front(&job);
    list(queue);
}

void Lanes::move(const std::shared_ptr<Queue>& queue, Lane lane) {
    if (queue->lane_ != lane) {
        unlist(*queue);
        queue->lane_ = lane;
        list(queue);
    }
}

Queue Lanes::clear(Queue& queue) {
    Queue cleared;
    cleared.fresh_.swap(queue.fresh_);
    cleared.parked_.swap(queue.parked_);
    unlist(queue);
    return cleared;
}

void Lanes::list(const std::shared_ptr<Queue>& queue) {
    if (!queue->listed_ && !(queue->fresh_.empty() && queue->parked_.empty())) {
        auto& lane = lanes_[index_of(queue->lane_)];
        // The paced lane's queues last for minutes, and a loose job there is one that cannot wait for them.
        const bool goes_first = queue == loose_[index_of(Lane::paced)];
        queue->place_ = lane.insert(goes_first ? lane.begin() : lane.end(), queue);
        queue->listed_ = true;
        occupied_.add(queue->lane_);
    }
}

void Lanes::unlist(Queue& queue) {
    if (std::exchange(queue.listed_, false)) {
        auto& lane = lanes_[index_of(queue.lane_)];
        if (lane.size() == 1) {
            occupied_.remove(queue.lane_);
        }
        lane.erase(queue.place_);
    }
}

Pick Lanes::take(LaneSet open, Busy busy) {
    std::size_t searched = 0;
    for (LaneSet left = open & occupied_; !left.empty(); left.remove(first_of(left))) {
        auto& lane = lanes_[index_of(first_of(left))];
        for (auto next = lane.begin(); next != lane.end() && searched < queues_to_search; ++searched) {
            if (Pick pick = take_free(*next++, first_of(left) == Lane::urgent ? Busy(never_busy) : busy)) {
                return pick;
            }
        }
    }
    // Only relatives of running jobs are left. They may well need compiles of their own, so idling gains nothing.
    while (!(open & occupied_).empty()) {
        if (Pick pick = take_free(lanes_[index_of(first_of(open & occupied_))].front(), never_busy)) {
            return pick;
        }
    }
    return {};
}

Pick Lanes::take(const std::shared_ptr<Queue>& queue, Busy busy) {
    Pick pick = take_free(queue, busy);
    return pick ? pick : take_free(queue, never_busy);
}

Pick Lanes::take_free(std::shared_ptr<Queue> queue, Busy busy) {
    const bool loose = queue == loose_[index_of(queue->lane_)];
    Job* job = pop_free(*queue, busy);
    // A loose job that has been withdrawn keeps its entry until that is reached.
    for (; loose && job != nullptr; job = pop_free(*queue, busy)) {
        auto& asked = static_cast<LooseJob&>(*job);
        asked.entries_ &= static_cast<std::uint8_t>(~bit_of(queue->lane_));
        if (asked.requests().has(queue->lane_)) {
            break;
        }
    }
    if (queue->fresh_.empty() && queue->parked_.empty()) {
        unlist(*queue);
    }
    const Lane lane = queue->lane_;
    return {job, loose || job == nullptr ? nullptr : std::move(queue), lane};
}

Job* Lanes::pop_free(Queue& queue, Busy busy) const {
    if (stretch_ > 1) {
        if (Job* const job = pop_parked(queue, busy)) {
            return job;
        }
        if (Job* const job = pop_fresh(queue, busy)) {
            start_stretch(queue, *job);
            return job;
        }
    }
    end_stretches(queue);
    Job* const job = pop_parked(queue, busy);
    return job != nullptr ? job : pop_fresh(queue, busy);
}

Job* Lanes::pop_parked(Queue& queue, Busy busy) {
    std::list<Queue::Parked>& parked = queue.parked_;
    const auto freed = std::find_if(parked.begin(), parked.end(), [&](const Queue::Parked& each) {
        return !busy(each.family) && !busy(each.jobs.front()->family);
    });
    if (freed == parked.end()) {
        return nullptr;
    }
    Job* const job = pop_front(freed->jobs);
    freed->family = job->family;
    if (freed->jobs.empty()) {
        parked.erase(freed);
    }
    return job;
}

Job* Lanes::pop_fresh(Queue& queue, Busy busy) {
    std::list<Queue::Parked>& parked = queue.parked_;
    while (!queue.fresh_.empty()) {
        Job* const job = pop_front(queue.fresh_);
        if (!busy(job->family)) {
            return job;
        }
        const auto relatives = std::find_if(parked.begin(), parked.end(), [&](const Queue::Parked& each) {
            return each.family == job->family && !each.is_stretch;
        });
        (relatives != parked.end() ? *relatives : parked.emplace_back(Queue::Parked{job->family, {}}))
            .jobs.push_back(job);
    }
    return nullptr;
}

void Lanes::start_stretch(Queue& queue, const Job& first) const {
    std::deque<Job*>& fresh = queue.fresh_;
    if (!fresh.empty()) {
        const auto end = fresh.begin() + static_cast<std::ptrdiff_t>(std::min<std::size_t>(stretch_ - 1, fresh.size()));
        queue.parked_.push_back({.family = first.family, .jobs = {fresh.begin(), end}, .is_stretch = true});
        fresh.erase(fresh.begin(), end);
    }
}

void Lanes::end_stretches(Queue& queue) {
    std::for_each(queue.parked_.rbegin(), queue.parked_.rend(), [&](const Queue::Parked& each) {
        if (each.is_stretch) {
            queue.fresh_.insert(queue.fresh_.begin(), each.jobs.begin(), each.jobs.end());
        }
    });
    queue.parked_.remove_if([](const Queue::Parked& each) { return each.is_stretch; });
}

} // namespace pso::schedule
