#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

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
        ++visitors_;
        lock.unlock();
        use(*target);
        lock.lock();
        if (--visitors_ == 0) {
            left_.notify_all();
        }
    }

    /// Turns new visitors away, and waits for the present ones to leave.
    void cut() {
        std::unique_lock lock(mutex_);
        target_ = nullptr;
        left_.wait(lock, [&] { return visitors_ == 0; });
    }

private:
    std::mutex mutex_;
    std::condition_variable left_;
    T* target_;
    std::uint32_t visitors_ = 0;
};

} // namespace pso
