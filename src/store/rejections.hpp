#pragma once

#include "base/log.hpp"

#include <psocache/report.hpp>

#include <algorithm>
#include <mutex>
#include <vector>

namespace pso::store {

/// The files that were refused, each once. Any thread may call any function.
class Rejections {
public:
    explicit Rejections(const Log& log) : log_(log) {}

    /// Only the first file for each reason is a warning: what damages one shard often damages them all.
    void add(const RejectedFile& file) {
        std::unique_lock lock(mutex_);
        const auto same_reason = [&](const RejectedFile& known) { return known.reason == file.reason; };
        const auto same = [&](const RejectedFile& known) { return same_reason(known) && known.path == file.path; };
        if (std::any_of(files_.begin(), files_.end(), same)) {
            return;
        }
        const bool repeated = std::any_of(files_.begin(), files_.end(), same_reason);
        files_.push_back(file);
        lock.unlock();
        if (repeated) {
            log_.info("refused {}: {}", file.path, file.message);
        } else {
            log_.warn("refused {}: {}", file.path, file.message);
        }
    }

    [[nodiscard]] std::vector<RejectedFile> all() const {
        const std::lock_guard lock(mutex_);
        return files_;
    }

private:
    const Log& log_;
    mutable std::mutex mutex_;
    std::vector<RejectedFile> files_;
};

} // namespace pso::store
