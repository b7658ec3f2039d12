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
    [[nodiscard]] LaneSet push(LooseJob& job, Lane lane) {
        const auto bit = static_cast<std::uint8_t>(LaneSet{lane}.bits());
        return (job.requests_.load(std::memory_order_relaxed) & bit) != 0 ? LaneSet{} : link(job, bit);
    }

    /// Pushes a job that has been run once more, for the lanes that have not been withdrawn. Returns those.
    [[nodiscard]] LaneSet push_again(LooseJob& job) { return link(job, 0); }

    /// Calls `take(job)` for everything pushed so far, oldest first.
    template <class Take>
    void drain(const Take& take) {
        if (newest_.load() == nullptr) {
            return;
        }
        LooseJob* oldest = nullptr;
        for (LooseJob* job = newest_.exchange(nullptr); job != nullptr;) {
            LooseJob* const older = std::exchange(job->next_, oldest);
            oldest = std::exchange(job, older);
        }
        while (oldest != nullptr) {
            LooseJob& job = *std::exchange(oldest, oldest->next_);
            job.requests_.fetch_and(static_cast<std::uint8_t>(~LooseJob::in_intake));
            take(job);
        }
    }

private:
    [[nodiscard]] LaneSet link(LooseJob& job, std::uint8_t lane_bit) {
        if ((job.requests_.fetch_or(lane_bit | LooseJob::in_intake) & LooseJob::in_intake) == 0) {
            job.next_ = newest_.load(std::memory_order_relaxed);
            while (!newest_.compare_exchange_weak(job.next_, &job)) {
            }
        }
        // A producer that added a lane meanwhile may have called a consumer before the job was linked.
        return job.requests();
    }

    /// A stack, which the consumer takes whole. Writing it publishes `LooseJob::next_`.
    std::atomic<LooseJob*> newest_{nullptr};
};

} // namespace pso::schedule
