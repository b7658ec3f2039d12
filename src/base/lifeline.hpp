#pragma once

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

namespace pso {

/// Lets things that may outlive an object, such as a posted job, reach it while it is there. Unlike a `weak_ptr` it
/// never makes one of them the last owner, so the object dies when and where its owner says.
template <class T>
class Lifeline {
public:
    explicit Lifeline(T& target) : target_(&target) {}

    /// Calls `use(target)` with no lock held, or nothing once the line is cut.
    template <class Use>
    void visit(const Use& use) {
        std::unique_lock lock(mutex_);
        T* const target = target_;
        if (target == nullptr) {
            return;
        }
        visitors_.push_back(std::this_thread::get_id());
        lock.unlock();
        use(*target);
        lock.lock();
        visitors_.erase(std::find(visitors_.begin(), visitors_.end(), std::this_thread::get_id()));
        left_.notify_all();
    }

    /// Turns new visitors away, and waits for the present ones to leave, except for the `lost` ones that never will.
    void cut(std::span<const std::thread::id> lost = {}) {
        const auto is_lost = [&](std::thread::id id) { return std::find(lost.begin(), lost.end(), id) != lost.end(); };
        std::unique_lock lock(mutex_);
        target_ = nullptr;
        left_.wait(lock, [&] { return std::all_of(visitors_.begin(), visitors_.end(), is_lost); });
    }

private:
    std::mutex mutex_;
    std::condition_variable left_;
    T* target_;
    std::vector<std::thread::id> visitors_;
};

} // namespace pso
