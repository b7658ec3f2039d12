#include "store/saver.hpp"

#include "platform/thread.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>

namespace pso::store {
namespace {

constexpr Nanoseconds no_time = Nanoseconds::min();
constexpr Nanoseconds first_back_off = std::chrono::seconds(2);
constexpr Nanoseconds longest_back_off = std::chrono::minutes(5);
/// A game that gives `shutdown` no time, and then exits, would otherwise lose what it has not saved.
constexpr Nanoseconds least_time_to_finish = std::chrono::milliseconds(200);

/// An engine may say "never" with the largest duration, which must not overflow.
Nanoseconds bounded_delay(std::chrono::milliseconds delay) {
    return std::clamp<std::chrono::milliseconds>(delay, {}, std::chrono::hours(24 * 365));
}

} // namespace

struct Saver::State {
    /// Nothing while all is saved.
    [[nodiscard]] std::optional<Nanoseconds> due() const {
        const Nanoseconds first = first_change;
        if (first == no_time) {
            return std::nullopt;
        }
        return std::max(std::min(last_change.load() + quiet_time, first + max_delay), retry_at.load());
    }

    void mark_unsaved() {
        const Nanoseconds now = clock.now();
        last_change.exchange(now);
        Nanoseconds clean = no_time;
        if (first_change.load() == no_time && first_change.compare_exchange_strong(clean, now) && has_thread) {
            wake.post();
        }
    }

    /// This needs `mutex` held.
    Result<> save_now(Occasion occasion) {
        first_change = no_time;
        (void)last_change.load();
        Result<> result = save(occasion);
        if (result) {
            back_off = {};
            retry_at = no_time;
            return result;
        }
        if (back_off == Nanoseconds{}) {
            log.warn("cannot save the pipeline cache, and will keep trying: {}", result.error().message);
        }
        back_off = std::clamp(2 * back_off, first_back_off, longest_back_off);
        retry_at = clock.now() + back_off;
        mark_unsaved();
        return result;
    }

    /// Makes the last save that `finish` has asked for, if it has not been made. This needs `mutex` held.
    bool save_for_exit() {
        std::unique_lock lock(exit_mutex);
        const std::uint32_t asked = exits_asked;
        if (asked == exits_done) {
            return false;
        }
        lock.unlock();
        (void)save_now(Occasion::exit);
        lock.lock();
        exits_done = asked;
        exit_saved.notify_all();
        return true;
    }

    void run() {
        for (;;) {
            polled = false;
            std::unique_lock lock(mutex);
            if (save_for_exit()) {
                continue;
            }
            if (unloads_wanted.exchange(false)) {
                finish_unloads();
                continue;
            }
            const Nanoseconds now = clock.now();
            const std::optional<Nanoseconds> when = due();
            const Nanoseconds left = when ? *when - now : Nanoseconds::max();
            if (stopping) {
                return;
            }
            if (left <= Nanoseconds{}) {
                (void)save_now(Occasion::routine);
                continue;
            }
            lock.unlock();
            if (when) {
                (void)wake.wait_for(left);
            } else {
                wake.wait();
            }
        }
    }

    const bool has_thread;
    const Nanoseconds quiet_time;
    const Nanoseconds max_delay;
    const Clock& clock;
    const Log& log;
    const std::function<Result<>(Occasion)> save;
    const std::function<void()> finish_unloads;

    /// Held for a whole save. It guards `back_off`.
    std::mutex mutex{};
    Nanoseconds back_off{};

    /// It guards the two counts, and is never held during a save.
    std::mutex exit_mutex{};
    std::condition_variable exit_saved{};
    std::uint32_t exits_asked = 0;
    std::uint32_t exits_done = 0;
    /// It is sequentially consistent, so the save that clears it sees the change that set it.
    std::atomic<bool> changed_since_exit{true};

    // These two are sequentially consistent. A change either finds `first_change` clear and sets it, or comes before
    // the save that clears it, which then reads `last_change` and so sees whatever the change was.
    std::atomic<Nanoseconds> first_change{no_time};
    std::atomic<Nanoseconds> last_change{no_time};
    // These four only steer the thread, and publish nothing.
    std::atomic<Nanoseconds> retry_at{no_time};
    std::atomic<bool> polled{false};
    std::atomic<bool> unloads_wanted{false};
    std::atomic<bool> stopping{false};

    platform::Semaphore wake{};
    std::unique_ptr<platform::Thread> thread{};
};

Saver::Saver(Mode mode, const std::string& thread_name, const DiskOptions& options, const Clock& clock, const Log& log,
             std::function<Result<>(Occasion)> save, std::function<void()> finish_unloads)
    : state_(new State{mode == Mode::background, bounded_delay(options.quiet_time), bounded_delay(options.max_delay),
                       clock, log, std::move(save), std::move(finish_unloads)}) {
    if (!state_->has_thread) {
        return;
    }
    // At normal priority: it may hold a lock of the driver's, and a flush may be waiting for it.
    auto thread = platform::start_thread({.name = thread_name, .stack_size = std::size_t{8} << 20},
                                         [state = state_.get()] { state->run(); });
    if (thread) {
        state_->thread = *std::move(thread);
    } else {
        log.warn("the pipeline cache will be saved only on flush: {}", thread.error().message);
    }
}

Saver::~Saver() {
    state_->stopping = true;
    state_->wake.post();
    state_->thread.reset();
}

void Saver::changed() {
    if (!state_->changed_since_exit.load()) {
        state_->changed_since_exit.store(true);
    }
    state_->mark_unsaved();
}

void Saver::changed_much() {
    changed();
    state_->first_change = state_->clock.now() - state_->max_delay;
    poll();
}

void Saver::unloaded() {
    if (!state_->thread) {
        state_->finish_unloads();
    } else if (!state_->unloads_wanted.exchange(true)) {
        state_->wake.post();
    }
}

void Saver::poll() {
    const std::optional<Nanoseconds> due = state_->due();
    if (state_->has_thread && due && *due <= state_->clock.now() && !state_->polled.exchange(true)) {
        state_->wake.post();
    }
}

Result<> Saver::flush() {
    const std::lock_guard lock(state_->mutex);
    return state_->save_now(Occasion::routine);
}

void Saver::try_again() {
    if (state_->due()) {
        state_->changed_since_exit.store(true);
    }
}

bool Saver::finish(std::chrono::steady_clock::time_point deadline) {
    State& state = *state_;
    std::unique_lock lock(state.exit_mutex);
    if (state.exits_done == state.exits_asked) {
        deadline = std::max(deadline, deadline_after(least_time_to_finish));
    }
    const std::uint32_t asked = state.exits_asked += state.changed_since_exit.exchange(false) ? 1 : 0;
    lock.unlock();
    if (!state.thread) {
        const std::lock_guard saving(state.mutex);
        state.save_for_exit();
        return true;
    }
    state.wake.post();
    lock.lock();
    return state.exit_saved.wait_until(lock, deadline, [&] { return state.exits_done >= asked; });
}

} // namespace pso::store
