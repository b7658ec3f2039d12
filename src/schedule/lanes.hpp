#pragma once

#include "base/function_ref.hpp"
#include "schedule/job.hpp"

#include <array>
#include <cstdint>
#include <deque>
#include <list>
#include <memory>
#include <span>

namespace pso::schedule {

/// Jobs that keep their order and change lane together, in constant time however many they are. Its owner derives from
/// it and keeps the jobs alive. Only Lanes looks inside.
class Queue {
private:
    friend class Lanes;

    /// Jobs that are passed over while one of `family` runs.
    struct Parked {
        Family family;
        std::deque<Job*> jobs;
        bool is_stretch = false; ///< They follow the job that was taken last. Otherwise they are all of its family.
    };

    std::deque<Job*> fresh_;
    std::list<Parked> parked_;
    Lane lane_ = Lane::normal;
    bool listed_ = false; ///< It has jobs, and so stands in its lane at `place_`.
    std::list<std::shared_ptr<Queue>>::iterator place_{};
};

/// A job that is to start now.
struct Pick {
    Job* job = nullptr;
    std::shared_ptr<Queue> queue{}; ///< Null for a LooseJob.
    Lane lane = Lane::none;

    explicit operator bool() const { return job != nullptr; }
};

/// The queued jobs, in the order in which they start. It is not synchronised.
class Lanes {
public:
    using Busy = FunctionRef<bool(Family)>;

    Lanes();

    /// Puts the job at the back of each lane in which it has been asked for.
    void add(LooseJob& job);
    void append(const std::shared_ptr<Queue>& queue, std::span<Job* const> jobs);
    /// Makes a job that was taken from `queue` its next one again.
    void put_back(const std::shared_ptr<Queue>& queue, Job& job);
    /// Puts the queue at the back of `lane`, unless it is in that lane already.
    void move(const std::shared_ptr<Queue>& queue, Lane lane);
    /// Takes all jobs out of `queue`. They are returned so that the caller can free their memory outside its lock.
    [[nodiscard]] Queue clear(Queue& queue);

    /// The next job of the `open` lanes. One whose family is `busy` is passed over while there is other work, and
    /// comes first once the family is free.
    [[nodiscard]] Pick take(LaneSet open, Busy busy);
    /// The same for one queue, whatever its lane.
    [[nodiscard]] Pick take(const std::shared_ptr<Queue>& queue, Busy busy);

    /// Jobs are given out in stretches of this length. While one of a stretch is busy, the rest is passed over, unless
    /// its queue has nothing else. A length of 1 also breaks up the stretches that have begun.
    void set_stretch(std::uint32_t length) { stretch_ = length; }

    [[nodiscard]] LaneSet occupied() const { return occupied_; }

private:
    static constexpr std::size_t lane_count = static_cast<std::size_t>(Lane::none);

    void list(const std::shared_ptr<Queue>& queue);
    void unlist(Queue& queue);
    /// The first job of `queue` whose family is not busy. This may take the queue out of its lane.
    [[nodiscard]] Pick take_free(std::shared_ptr<Queue> queue, Busy busy);
    [[nodiscard]] Job* pop_free(Queue& queue, Busy busy) const;
    [[nodiscard]] static Job* pop_parked(Queue& queue, Busy busy);
    [[nodiscard]] static Job* pop_fresh(Queue& queue, Busy busy);
    /// Keeps the jobs that follow `first` for whoever has taken it.
    void start_stretch(Queue& queue, const Job& first) const;
    static void end_stretches(Queue& queue);

    std::array<std::list<std::shared_ptr<Queue>>, lane_count> lanes_;
    /// Each lane keeps its loose jobs in a queue of its own.
    std::array<std::shared_ptr<Queue>, lane_count> loose_;
    LaneSet occupied_;
    std::uint32_t stretch_ = 1;
};

} // namespace pso::schedule
