#pragma once

#include "base/clock.hpp"
#include "base/function_ref.hpp"
#include "base/log.hpp"
#include "platform/thread.hpp"

#include <atomic>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace pso::schedule {

/// Notices calls that do not return. It counts the ticks of its own thread, so the time that a machine spends suspended
/// does not count. Any thread may call any function.
class Watchdog {
public:
    /// Whose thread makes a call. The owner can wait for a worker to leave, but not for a thread of the engine's.
    enum class Whose : std::uint8_t { workers, engines };

    /// With no `timeout` it has no thread, and notices nothing. Its thread begins with `on_start`.
    Watchdog(Nanoseconds timeout, const std::string& thread_name, const Log& log, std::function<void()> on_start);
    ~Watchdog() { (void)close(); }

    /// Makes the call. If that takes too long, `give_up` is called once on the watchdog's thread, and this does not
    /// return before it has. True if that has happened.
    bool watch(Whose whose, FunctionRef<void()> call, FunctionRef<void()> give_up);

    /// How many calls have been given up, and have still not returned.
    [[nodiscard]] std::uint32_t stuck() const { return stuck_.load(std::memory_order_relaxed); }

    /// The owner is about to be destroyed, so from now on a stuck thread of the engine's is kept from going back into
    /// it.
    void begin_closing();
    /// Ends the thread, and names the threads that are stuck. Should one of them return after all, it sleeps for ever,
    /// because what it would go on to use may be gone. If there are any, the watchdog must never be destroyed.
    [[nodiscard]] std::vector<std::thread::id> close();

private:
    struct Watch {
        Whose whose;
        FunctionRef<void()> give_up;
        std::thread::id thread = std::this_thread::get_id();
        std::uint32_t ticks = 0;
        bool given_up = false;
    };

    void run();
    /// Whether its thread must never leave `watch`. Needs the mutex held.
    [[nodiscard]] bool is_lost(const Watch& watch) const;

    const Nanoseconds timeout_;
    std::mutex mutex_;
    std::condition_variable wake_;    ///< The watchdog's thread sleeps on this,
    std::condition_variable changed_; ///< and everyone else on this.
    std::vector<Watch*> watches_;
    const Watch* giving_up_ = nullptr;
    /// It is written under the mutex. A reader without it only chooses its way by it.
    std::atomic<std::uint32_t> stuck_{0};
    bool ticking_ = false;
    bool closing_ = false;
    bool ending_ = false;
    bool closed_ = false;
    std::unique_ptr<platform::Thread> thread_;
};

} // namespace pso::schedule
