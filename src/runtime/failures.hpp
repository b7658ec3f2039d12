#pragma once

#include <psocache/report.hpp>

#include <map>
#include <mutex>
#include <vector>

namespace pso::runtime {

/// The failures that a report lists, one for each PSO. Any thread may call any function.
class Failures {
public:
    /// True if there was none for this PSO yet.
    bool note(Report::Failure failure) {
        const std::lock_guard lock(mutex_);
        const Digest digest = failure.digest;
        return failures_.insert_or_assign(digest, std::move(failure)).second;
    }

    void forget(Digest digest) {
        const std::lock_guard lock(mutex_);
        failures_.erase(digest);
    }

    /// Takes the lock for one failure at a time, because a draw may need it.
    [[nodiscard]] std::vector<Report::Failure> all() const {
        std::vector<Report::Failure> copies;
        for (;;) {
            std::unique_lock lock(mutex_);
            const auto next = copies.empty() ? failures_.begin() : failures_.upper_bound(copies.back().digest);
            if (next == failures_.end()) {
                return copies;
            }
            Report::Failure copy = next->second;
            lock.unlock();
            copies.push_back(std::move(copy));
        }
    }

private:
    mutable std::mutex mutex_;
    std::map<Digest, Report::Failure> failures_;
};

} // namespace pso::runtime
