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
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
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

/// One run of one job.
class Turn {
public:
    [[nodiscard]] Job& job() const { return *job_; }
    /// Null for a LooseJob.
    [[nodiscard]] Queue* queue() const { return queue_; }
    /// The priority of the thread that runs it.
    [[nodiscard]] ThreadPriority priority() const;
    /// False if a thread runs it in `Pool::wait` or `Pool::run_one`.
    [[nodiscard]] bool on_worker() const { return runner_ == Runner::worker; }
    /// Call it with no lock held, as soon as the load is known: other jobs may be waiting to hear.
    void classify(Load load);
    [[nodiscard]] Load load() const { return load_; }
    /// The driver ran out of memory: halves the concurrency until the pace or limit next changes.
    void back_off();
    /// The job's thread may never come back, so another worker takes its place. Only the watchdog calls it.
    void abandon();

private:
    friend class Pool;
    enum class Runner : std::uint8_t { worker, caller };

    Turn(Pool& pool, const Pick& pick, ThreadPriority shift, Runner runner)
        : pool_(&pool),
          job_(pick.job),
          queue_(pick.queue.get()),
          family_(pick.job->family),
          lane_(pick.lane),
          shift_(shift),
          runner_(runner) {}

    Pool* pool_;
    Job* job_;
    Queue* queue_;
    Family family_;
    Lane lane_;
    ThreadPriority shift_; ///< Which of the pool's two limits it counts against.
    Runner runner_;
    Load load_ = Load::unknown;
    std::thread::id thread_ = std::this_thread::get_id();
};

/// Any thread may call any function, with no lock held: an executor may run a job inside any of them.
class Pool {
public:
    /// Answers false if the job turned out to have nothing to do.
    using Run = std::function<bool(Turn&)>;

    /// `seed` is what an earlier launch measured. `clock` must outlive the pool, and so must every LooseJob.
    Pool(const WorkerOptions& options, Widths seed, const Clock& clock, const Log& log, Run run);
    ~Pool() { dismiss(); }

    /// Asks for the job to run in `lane` or a better one. Takes no lock and does not allocate.
    void submit(LooseJob& job, Lane lane) { summon_for(intake_.push(job, lane)); }
    /// The same for the lanes that the job has been asked for and that its last run did not withdraw.
    void submit_again(LooseJob& job) { summon_for(intake_.push_again(job)); }

    void append(const std::shared_ptr<Queue>& queue, std::span<Job* const> jobs);
    void put_back(const std::shared_ptr<Queue>& queue, Job& job);
    void move(const std::shared_ptr<Queue>& queue, Lane lane);
    /// Drops the queue's jobs, and has those who wait for it look at their conditions again.
    void finish(Queue& queue);

    /// Returns once `done`, which must take no lock, or false at the timeout. If no worker is about to run the jobs of
    /// `queue` at normal priority, the caller sees to it, one job at a time. It hands them to a worker, so that
    /// no job can hold it. It runs them itself if there is nobody else, or if it has no timeout and the engine has
    /// chosen the threads, with an executor or a limit of 0.
    bool wait(const std::shared_ptr<Queue>& queue, FunctionRef<bool()> done, Nanoseconds timeout);
    /// Runs one job that has something to do, whatever the pace and limit but within the cap. False if there is no such
    /// job, or if it found no room or no such job within `patience`.
    bool run_one(Nanoseconds patience);
    [[nodiscard]] bool has_work();
    /// Calls `work` on this thread, and on up to `most` workers that come free in `lane` before it has returned here.
    /// It then waits for those.
    /// Each of the others is given its turn.
    void share(std::uint32_t most, Lane lane, FunctionRef<void(Turn*)> work);

    void set_pace(Pace pace);
    void set_limit(std::uint32_t limit);
    /// How many low-priority workers the paced lane has unless the pace is full, up to `most_paced`; nothing for the
    /// usual number. It takes no lock unless that changes.
    void set_paced_width(std::optional<std::uint32_t> width);
    /// No job will run on the calling thread, even if an executor runs what is posted to it at once. For one thread
    /// only.
    void spare_this_thread() { spared_.store(std::this_thread::get_id(), std::memory_order_relaxed); }
    /// Starts nothing more.
    void stop();
    /// Stops, and waits for the workers to leave. Not from a job. See `Crew::dismiss`.
    void dismiss(std::span<const std::thread::id> lost = {});

    [[nodiscard]] std::uint32_t cap() const { return cap_; }
    /// Within the engine's present limit; 0 if there are no workers.
    [[nodiscard]] std::uint32_t most_paced() const { return paced_room_.load(std::memory_order_relaxed); }
    [[nodiscard]] Widths measured();

private:
    friend class Turn;
    using Lock = std::unique_lock<std::mutex>;

    /// The running jobs.
    struct Census {
        std::uint32_t all = 0;
        std::uint32_t low = 0;
        std::uint32_t paced = 0; ///< Among the low ones.
        std::uint32_t compiling = 0;
    };

    static constexpr std::array priorities{ThreadPriority::normal, ThreadPriority::low};
    [[nodiscard]] static constexpr std::size_t index(ThreadPriority priority) {
        return static_cast<std::size_t>(priority);
    }

    void summon_for(LaneSet lanes) {
        // The caller has written the intake, and this reads `open_`; `replan` does the reverse. All four accesses are
        // sequentially consistent, so at least one side sees the other, and no wake-up is lost.
        for (const ThreadPriority priority : priorities) {
            if (!(lanes & open_[index(priority)].load()).empty()) {
                summon(priority);
            }
        }
    }
    void summon(ThreadPriority priority);
    void serve(ThreadPriority priority);
    void classify(Turn& turn, Load load);
    void back_off();
    void change(FunctionRef<void()> edit);

    // These need the lock held.
    [[nodiscard]] LaneSet open_lanes(ThreadPriority priority) const;
    [[nodiscard]] bool has_room_for_a_miss() const;
    [[nodiscard]] bool is_running(Family family) const;
    [[nodiscard]] bool workers_are_absent();
    [[nodiscard]] Pick take(LaneSet open);
    void choose_stretch();
    [[nodiscard]] Pick take_for_waiter(const std::shared_ptr<Queue>& queue, bool timed);
    [[nodiscard]] Census take_census() const;
    [[nodiscard]] std::uint32_t limit() const;
    void drain();
    /// The lanes that have a job to start.
    [[nodiscard]] LaneSet queued();
    void announce();
    /// Unlocks while the job runs, and passes on its answer.
    bool run(Lock& lock, Pick pick, ThreadPriority shift, Turn::Runner runner);
    /// `run` for a job of `share`.
    void help(Lock& lock, const Pick& pick, Turn& turn);
    /// Publishes what could start now, unlocks, and summons workers for it.
    void replan(Lock& lock);

    const Clock& clock_;
    const Run run_;
    const std::uint32_t cap_;
    const std::uint32_t background_;
    const std::uint32_t most_paced_;
    const bool shares_threads_;
    /// The priority of background threads. A draw cannot overtake a serialised creation, so there it is not lowered.
    const ThreadPriority background_priority_;

    // Producers write the first line, and only read the second.
    alignas(64) Intake intake_;
    /// For each priority, the lanes in which a new job could start at once.
    alignas(64) std::array<std::atomic<LaneSet>, priorities.size()> open_{};
    /// A worker has been called and has not looked at the intake yet, so there is no need to call another.
    std::array<std::atomic<bool>, priorities.size()> summoned_{};

    alignas(64) std::mutex mutex_;
    std::condition_variable changed_;
    std::uint64_t changes_ = 0; ///< Counts the calls of `announce`, which wakes those who sleep on `changed_`.
    Lanes lanes_;
    /// Jobs that timed waiters have handed over, at most one for each queue. They start after the misses.
    std::deque<Pick> handed_over_;
    std::vector<Turn*> running_;
    /// The threads in `wait` and `run_one` that want to hear when a job ends.
    std::uint32_t wanting_room_ = 0;
    /// When a waiter first saw that the executor had neither started a posted job nor any other of ours.
    std::optional<std::chrono::steady_clock::time_point> unanswered_since_;
    Governor hits_;
    Governor compiles_;
    /// Above 0 while hits have been seen lately. A job of unknown load then counts as one.
    std::uint32_t expect_hits_ = 0;
    Pace pace_ = Pace::full;
    std::uint32_t limit_;
    std::uint32_t memory_limit_;
    /// It is written under the lock. A read without it only spares taking the lock.
    std::atomic<std::uint32_t> paced_width_;
    std::atomic<std::uint32_t> paced_room_; ///< It is written under the lock, and orders nothing.
    bool stopped_ = false;

    /// The thread that is posting the rest of the work as it leaves. Only that thread acts on it: it orders nothing.
    std::atomic<std::thread::id> yielding_{};
    /// Likewise, only the thread that it names acts on it.
    std::atomic<std::thread::id> spared_{};

    std::unique_ptr<Crew> crew_;
};

} // namespace pso::schedule
