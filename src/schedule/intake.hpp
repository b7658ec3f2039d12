#pragma once

#include "schedule/job.hpp"

#include <atomic>
#include <utility>

namespace pso::schedule {

/// The lock-free queue from any number of producers to one consumer at a time. It is intrusive, so it is never full,
/// and it holds a job once however many ask for it.
class Intake {
public:
    /// Returns the lanes for which the caller must see that a consumer comes; none if the request is not new.
    [[nodiscard]] LaneSet push(Job& job, Lane lane) {
        const auto bit = static_cast<std::uint8_t>(LaneSet{lane}.bits());
        if ((job.requests_.load(std::memory_order_relaxed) & bit) != 0) {
            return {};
        }
        if ((job.requests_.fetch_or(bit | Job::in_intake) & Job::in_intake) == 0) {
            job.next_ = newest_.load(std::memory_order_relaxed);
            while (!newest_.compare_exchange_weak(job.next_, &job)) {
            }
        }
        // Read again: a producer that added a lane meanwhile may have called a consumer before the job was linked.
        return job.requests();
    }

    /// Calls `take(job)` for everything pushed so far, oldest first.
    template <class Take>
    void drain(const Take& take) {
        if (newest_.load() == nullptr) {
            return;
        }
        Job* oldest = nullptr;
        for (Job* job = newest_.exchange(nullptr); job != nullptr;) {
            Job* const older = std::exchange(job->next_, oldest);
            oldest = std::exchange(job, older);
        }
        while (oldest != nullptr) {
            Job& job = *std::exchange(oldest, oldest->next_);
            job.requests_.fetch_and(static_cast<std::uint8_t>(~Job::in_intake));
            take(job);
        }
    }

private:
    /// A stack, which the consumer takes whole. Writing it publishes `Job::next_`.
    std::atomic<Job*> newest_{nullptr};
};

} // namespace pso::schedule
