// Decides which job starts when, and on what kind of thread. It knows nothing of pipelines.
#pragma once

#include "base/clock.hpp"
#include "base/function_ref.hpp"
#include "base/log.hpp"
#include "schedule/crew.hpp"
#include "schedule/governor.hpp"
#include "schedule/intake.hpp"
#include "schedule/lanes.hpp"

#include <psocache/options.hpp>

#include <array>
#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

namespace pso::schedule {

class Pool;

/// What a job turns out to ask of the driver, which is known only once its shard has been read.
enum class Load : std::uint8_t { unknown, hit, compile };

/// How much of the machine queued work may take.
enum class Pace : std::uint8_t { full, background, paused };

/// The best concurrency for each load; 0 if unknown.
struct Widths {
    std::uint32_t hits = 0;
    std::uint32_t compiles = 0;
};

struct Assignment {
    Job* job;
    Lane lane;
};

/// One run of one job.
class Turn {
public:
    [[nodiscard]] ThreadPriority priority() const { return priority_; }
    /// Call it with no lock held, as soon as the load is known: other jobs may be waiting to hear.
    void classify(Load load);
    /// The driver ran out of memory: halves the concurrency until the pace or limit next changes.
    void back_off();

private:
    friend class Pool;
    Turn(Pool& pool, Family family, ThreadPriority priority) : pool_(&pool), family_(family), priority_(priority) {}

    Pool* pool_;
    Family family_;
    ThreadPriority priority_;
    Load load_ = Load::unknown;
    std::thread::id thread_ = std::this_thread::get_id();
};

/// Any thread may call any function. Only `assign` may be called with a lock held that jobs take.
class Pool {
public:
    using Run = std::function<void(Job&, Turn&)>;

    /// `seed` is what an earlier launch measured. `clock` must outlive the pool, and so must every job.
    Pool(const WorkerOptions& options, Widths seed, const Clock& clock, const Log& log, Run run);
    ~Pool() { dismiss(); }

    /// Asks for the job to run in `lane` or a better one. Takes no lock and does not allocate.
    void submit(Job& job, Lane lane) {
        // This writes the intake and then reads `open_`; `replan` does the reverse. All four are sequentially
        // consistent, so at least one side sees the other, and no wake-up is lost.
        const LaneSet lanes = intake_.push(job, lane);
        for (const ThreadPriority priority : priorities) {
            if (!(lanes & open_[index(priority)].load()).empty()) {
                summon(priority);
            }
        }
    }

    /// Queues, moves or withdraws jobs, in order. Wakes nobody: call `dispatch` afterwards.
    void assign(std::span<const Assignment> assignments);
    /// Wakes a worker if one could start something, and has waiters look at their conditions again.
    void dispatch();

    /// Returns once `done`, which must take no lock, or false at the timeout. Where no worker is sure to do the queued
    /// work at normal priority, the caller does it.
    bool wait(FunctionRef<bool()> done, Nanoseconds timeout);
    /// Runs one job here, whatever the pace and limit. False if there is none.
    bool run_one();
    [[nodiscard]] bool has_work();

    void set_pace(Pace pace);
    void set_limit(std::uint32_t limit);
    /// Starts nothing more.
    void stop();
    /// Stops, and waits for the workers to leave. Not from a job.
    void dismiss();

    [[nodiscard]] std::uint32_t cap() const { return cap_; }
    [[nodiscard]] Widths measured();

private:
    friend class Turn;
    using Lock = std::unique_lock<std::mutex>;

    /// The running jobs.
    struct Census {
        std::uint32_t all = 0;
        std::uint32_t low = 0;
        std::uint32_t compiling = 0;
    };

    static constexpr std::array priorities{ThreadPriority::normal, ThreadPriority::low};
    [[nodiscard]] static constexpr std::size_t index(ThreadPriority priority) {
        return static_cast<std::size_t>(priority);
    }

    void summon(ThreadPriority priority);
    void serve(ThreadPriority priority);
    void classify(Turn& turn, Load load);
    void back_off();
    void change(FunctionRef<void()> edit);

    // With the lock held.
    [[nodiscard]] LaneSet open_lanes(ThreadPriority priority) const;
    [[nodiscard]] bool waiters_help() const;
    [[nodiscard]] LaneSet waiter_lanes() const;
    [[nodiscard]] Census take_census() const;
    [[nodiscard]] std::uint32_t limit() const;
    void drain();
    [[nodiscard]] bool run_next(Lock& lock, LaneSet open, ThreadPriority priority);
    /// Publishes what could start now, unlocks, and summons workers for it.
    void replan(Lock& lock);

    const Clock& clock_;
    const Run run_;
    const std::uint32_t cap_;
    const std::uint32_t background_;
    const bool shares_threads_;

    // Producers write the first line, and only read the second.
    alignas(64) Intake intake_;
    /// For each priority, the lanes in which a new job could start at once.
    alignas(64) std::array<std::atomic<LaneSet>, priorities.size()> open_{};
    /// A worker has been called and has not looked at the intake yet, so there is no need to call another.
    std::array<std::atomic<bool>, priorities.size()> summoned_{};

    alignas(64) std::mutex mutex_;
    std::condition_variable changed_;
    Lanes lanes_;
    std::vector<Turn*> running_;
    Governor hits_;
    Governor compiles_;
    /// Above 0 while hits have been seen lately. A job of unknown load then counts as one.
    std::uint32_t expect_hits_ = 0;
    Pace pace_ = Pace::full;
    std::uint32_t limit_;
    std::uint32_t memory_limit_;
    bool stopped_ = false;

    /// The thread that is posting the rest of the work as it leaves. Only that thread acts on it: it orders nothing.
    std::atomic<std::thread::id> yielding_{};

    std::unique_ptr<Crew> crew_;
};

} // namespace pso::schedule
