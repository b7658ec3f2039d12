#pragma once

#include <psocache/options.hpp>

#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

namespace pso::test {

/// A job system whose jobs run only when the test runs them. Any thread may call any function.
class ManualExecutor final : public Executor {
public:
    void post(std::function<void()> job, ThreadPriority priority) override {
        const std::lock_guard lock(mutex_);
        jobs_.emplace_back(std::move(job), priority);
    }

    /// Runs the oldest job on this thread. False if there is none.
    bool run_one() {
        std::unique_lock lock(mutex_);
        if (jobs_.empty()) {
            return false;
        }
        const std::function<void()> job = std::move(jobs_.front().first);
        jobs_.pop_front();
        lock.unlock();
        job();
        return true;
    }

    /// Runs jobs, and those that they post, until none is left.
    void run_all() {
        while (run_one()) {
        }
    }

    /// The priority of each job that has not run, oldest first.
    [[nodiscard]] std::vector<ThreadPriority> pending() const {
        const std::lock_guard lock(mutex_);
        std::vector<ThreadPriority> priorities;
        priorities.reserve(jobs_.size());
        for (const auto& [job, priority] : jobs_) {
            priorities.push_back(priority);
        }
        return priorities;
    }

private:
    mutable std::mutex mutex_;
    std::deque<std::pair<std::function<void()>, ThreadPriority>> jobs_;
};

} // namespace pso::test
