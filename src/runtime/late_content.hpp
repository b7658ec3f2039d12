#pragma once

#include "runtime/batch_state.hpp"

#include <atomic>
#include <deque>
#include <mutex>
#include <set>
#include <span>
#include <tuple>

namespace pso::runtime {

/// What `content_mounted` is to ask for again. Any thread may call any function.
class LateContent {
public:
    [[nodiscard]] std::uint32_t mounts() const { return mounts_.load(); }

    /// False if there has been a mount since `mounts` answered `seen`. The Source's `not_yet` is then out of date, and
    /// nothing is added.
    [[nodiscard]] bool add(std::uint32_t seen, std::span<const Member> members) {
        const std::lock_guard lock(mutex_);
        if (seen != mounts()) {
            return false;
        }
        for (const Member& member : members) {
            if (known_.emplace(member.slot, member.want, member.interface_hash).second) {
                Member& again = waiting_.emplace_back(*member.slot, member.want);
                again.cost = member.cost;
                again.interface_hash = member.interface_hash;
                again.recorded = member.recorded;
                again.resumed = true;
            }
        }
        return true;
    }

    /// Counts a mount, and hands over what was waiting for it, oldest first.
    [[nodiscard]] std::vector<Member> take() {
        std::unique_lock lock(mutex_);
        ++mounts_;
        const std::deque<Member> waiting = std::exchange(waiting_, {});
        const auto known = std::exchange(known_, {});
        lock.unlock();
        return {waiting.begin(), waiting.end()};
    }

private:
    std::mutex mutex_;
    std::deque<Member> waiting_;
    std::set<std::tuple<const Slot*, Want, InterfaceHash>> known_;
    /// It is written under the mutex. Whoever reads the new count also sees the mounted content.
    std::atomic<std::uint32_t> mounts_{0};
};

} // namespace pso::runtime
