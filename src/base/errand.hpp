// The one way in which a thread of the library waits for work that another thread has in flight.
//
// A thread works on an Errand. Each piece of that work that others may want is a Flight. `Errand::wait` decides whether
// waiting for a Flight is right, and a WaitGraph, which knows who waits for whom, passes a blocked draw's urgency on.
#pragma once

#include <psocache/options.hpp>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace pso {

class Errand;
class WaitGraph;

/// Why a thread would wait for a Flight.
enum class Need : std::uint8_t {
    result,   ///< It wants what the Flight makes or frees, and could otherwise do without or repeat the work.
    courtesy, ///< It only keeps out of the Flight's way, which an urgent errand never does.
    end,      ///< Nothing but the end of the Flight will do, even after the graph has been stopped.
};

enum class Waited : std::uint8_t {
    landed,  ///< The Flight has ended.
    refused, ///< Waiting would be too slow, or would never end. The caller goes on without the Flight.
    expired, ///< The deadline has passed, or the graph has been stopped.
};

/// Work in flight. It is published and landed under a mutex of whoever offers it, which this file calls its guard.
class Flight {
public:
    explicit Flight(Errand& owner) : owner_(&owner) {}
    Flight(const Flight&) = delete;
    Flight& operator=(const Flight&) = delete;

    [[nodiscard]] Errand& owner() const { return *owner_; }
    /// Wakes those who wait. Call it with the guard held, and let nobody find the Flight afterwards.
    void land();

private:
    friend class Errand;

    Errand* owner_;
    bool watched_ = false; ///< Someone has waited for it, so landing has to tell the graph. The guard protects it.
};

enum class Haste : std::uint8_t {
    none,      ///< Work ahead of need.
    urgent,    ///< A draw is waiting for the result, or is being skipped for want of it.
    impatient, ///< A draw on its own thread that would rather be skipped than wait for anything.
};

/// One thread's piece of work, from start to end. Only that thread calls `wait`; any thread may call the rest.
class Errand {
public:
    using Deadline = std::chrono::steady_clock::time_point;

    explicit Errand(WaitGraph& graph, Haste haste = Haste::none, ThreadPriority priority = ThreadPriority::normal);
    ~Errand();
    Errand(const Errand&) = delete;
    Errand& operator=(const Errand&) = delete;

    /// Unlocks `guard` for as long as it waits. It refuses to wait in these cases, which it also watches for meanwhile:
    ///
    /// - this errand is impatient;
    /// - the Flight's errand is stuck;
    /// - the Flight's thread is this one, or is waiting for this one, however indirectly;
    /// - this errand is urgent, and either `need` is a courtesy or the Flight is on a low-priority thread. The game may
    ///   starve such a thread, and its priority cannot be raised again.
    ///
    /// An urgent errand that does wait makes the Flight's errand urgent, which then applies the same rules.
    [[nodiscard]] Waited wait(Flight& flight, std::unique_lock<std::mutex>& guard, Need need = Need::result,
                              Deadline deadline = Deadline::max());
    /// Whether `wait` would wait for the Flight's result now. Call it with the guard held.
    [[nodiscard]] bool would_wait(const Flight& flight) const;
    /// Makes this errand urgent, and with it everything that it waits for.
    void hurry();
    /// Says whether its thread is in a call that may never return.
    void set_stuck(bool stuck);

    [[nodiscard]] bool urgent() const { return urgent_.load(std::memory_order_relaxed); }
    [[nodiscard]] bool impatient() const { return haste_ == Haste::impatient; }
    /// Whether its own thread is the one that wants to draw.
    [[nodiscard]] bool draws() const { return haste_ != Haste::none; }
    [[nodiscard]] std::thread::id thread() const { return thread_; }
    [[nodiscard]] bool on_this_thread() const { return thread_ == std::this_thread::get_id(); }
    [[nodiscard]] bool on_low_priority_thread() const;
    [[nodiscard]] bool stopped() const;

private:
    friend class Flight;
    friend class WaitGraph;

    /// Needs the graph's mutex.
    [[nodiscard]] bool refuses(const Flight& flight, Need need) const;

    WaitGraph* graph_;
    const std::thread::id thread_ = std::this_thread::get_id();
    const ThreadPriority priority_;
    const Haste haste_;
    bool stuck_ = false; ///< The graph's mutex guards it.
    /// It is raised under the graph's mutex. A reader without that mutex only chooses its way by it.
    std::atomic<bool> urgent_;
};

/// Knows which errand waits for which. Work for which nobody waits does not touch it. Any thread may call any function.
class WaitGraph {
public:
    /// Ends every wait, now and later, except those with `Need::end`.
    void stop();
    /// A draw is being skipped, and the workers that could serve it may be waiting for a low-priority thread. This
    /// makes such workers urgent. It does nothing if it would have to wait for the mutex, because the draw will come
    /// again.
    void free_workers();
    [[nodiscard]] bool stopped() const { return stopped_.load(std::memory_order_relaxed); }

private:
    friend class Errand;
    friend class Flight;

    struct Edge {
        Errand* waiter;
        const Flight* flight; ///< Null once it has landed.
    };

    // These need the mutex held.
    [[nodiscard]] bool leads_to(std::thread::id thread, const Flight& flight) const;
    [[nodiscard]] bool has_low_priority(std::thread::id thread) const;
    void spread_urgency();

    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<Edge*> edges_;
    /// A callback's errands count as low-priority too when they run on one of these.
    std::vector<std::thread::id> low_priority_threads_;
    /// How many waits began as ones for a low-priority thread. It only saves taking the mutex, and orders nothing.
    std::atomic<std::uint32_t> slow_waits_{0};
    /// It is set under the mutex. A reader that then takes a lock which `stop`'s caller takes later cannot miss it.
    std::atomic<bool> stopped_{false};
};

inline bool Errand::stopped() const {
    return graph_->stopped();
}

} // namespace pso
