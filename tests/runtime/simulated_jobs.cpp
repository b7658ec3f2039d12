#include "runtime/simulated_jobs.hpp"

#include "support/gate.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

namespace pso::test {

void SimulatedJobs::post(std::function<void()> job, ThreadPriority priority) {
    const std::lock_guard lock(mutex_);
    jobs_.emplace_back().body = std::move(job);
    jobs_.back().priority = priority;
}

void SimulatedJobs::spend(std::chrono::nanoseconds time) {
    std::unique_lock lock(mutex_);
    if (running_ == nullptr) {
        clock_.advance(time);
        return;
    }
    Job& job = *std::exchange(running_, nullptr);
    job.due = clock_.now() + time;
    yielded_.notify_one();
    job.resumed.wait(lock, [&] { return running_ == &job; });
}

ThreadPriority SimulatedJobs::priority() {
    const std::lock_guard lock(mutex_);
    return running_ == nullptr ? ThreadPriority::normal : running_->priority;
}

bool SimulatedJobs::step() {
    std::unique_lock lock(mutex_);
    // A job that has not started is due at time zero.
    const auto job =
        std::min_element(jobs_.begin(), jobs_.end(), [](const Job& a, const Job& b) { return a.due < b.due; });
    if (job == jobs_.end()) {
        return false;
    }
    clock_.advance(std::max(job->due, clock_.now()) - clock_.now());
    running_ = &*job;
    if (job->thread.joinable()) {
        job->resumed.notify_one();
    } else {
        job->thread = std::thread([this, job] { execute(*job); });
    }
    if (!yielded_.wait_for(lock, patience, [&] { return running_ == nullptr; })) {
        ADD_FAILURE() << "a job blocked its thread, waiting for another job";
        std::abort();
    }
    if (job->finished) {
        job->thread.join();
        jobs_.erase(job);
    }
    return true;
}

void SimulatedJobs::run() {
    while (step()) {
    }
}

void SimulatedJobs::run_until(const std::function<bool()>& reached) {
    while (!reached()) {
        ASSERT_TRUE(step()) << "the jobs ran out";
    }
}

void SimulatedJobs::execute(Job& job) {
    std::exchange(job.body, nullptr)();
    const std::lock_guard lock(mutex_);
    job.finished = true;
    running_ = nullptr;
    yielded_.notify_one();
}

} // namespace pso::test
