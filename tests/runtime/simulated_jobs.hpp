#pragma once

#include "support/fake_clock.hpp"

#include <psocache/options.hpp>

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

namespace pso::test {

/// A job system with any number of cores, in simulated time. Each job has a thread, but only one runs at a time, and
/// the clock moves only when all of them are in `spend`. So concurrency and durations are exact on any machine.
class SimulatedJobs final : public Executor {
public:
    explicit SimulatedJobs(FakeClock& clock) : clock_(clock) {}

    void post(std::function<void()> job, ThreadPriority priority) override;

    /// Keeps the calling job busy for this long while the others go on. Outside a job it only moves the clock.
    void spend(std::chrono::nanoseconds time);
    /// The priority that the calling job was posted with.
    [[nodiscard]] ThreadPriority priority();

    // For the test's own thread:

    /// Starts a job, or else resumes the one that is due first, until it ends or spends. False if there is none.
    bool step();
    void run();
    /// The test fails if the jobs run out first.
    void run_until(const std::function<bool()>& reached);

private:
    struct Job {
        std::function<void()> body;
        ThreadPriority priority{};
        std::chrono::nanoseconds due{};
        bool finished = false;
        std::condition_variable resumed{};
        std::thread thread{};
    };

    void execute(Job& job);

    FakeClock& clock_;
    std::mutex mutex_;
    std::condition_variable yielded_;
    std::list<Job> jobs_;
    Job* running_ = nullptr;
};

} // namespace pso::test
