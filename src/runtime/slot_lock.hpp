#pragma once

#include "base/errand.hpp"
#include "base/function_ref.hpp"
#include "runtime/slot.hpp"

#include <array>
#include <functional>
#include <mutex>
#include <optional>
#include <vector>

namespace pso::runtime {

/// One try at a slot's goal, from its start until its result is in the slot. The slot's lock guards it.
struct Attempt {
    /// Says whether its thread is stuck, and in which attempt: this one, or one that a callback of this one has
    /// started.
    using SetStuck = FunctionRef<void(bool stuck, const Attempt& inner)>;

    Attempt(Slot& for_slot, Errand& errand, bool draw_waits) : slot(&for_slot), flight(errand), for_draw(draw_waits) {}

    Slot* slot;
    Flight flight;
    std::optional<SetStuck> set_stuck;
    bool for_draw;       ///< A draw is waiting for it, or is being skipped.
    bool voided = false; ///< A reload or a release has come between, so its result must not be used.
    bool stuck = false;  ///< It has been given up, and counts for nothing unless its call returns after all.
};

/// The mutexes of all slots. Slots share a few, and each mutex also guards the attempts on its slots.
class SlotLocks {
public:
    /// Waits for the attempts that other threads have in flight. False if one is still going at the deadline.
    [[nodiscard]] bool wait_for_attempts(Errand& errand, Errand::Deadline deadline);
    /// A slot's status can be read without its lock. This waits for the rest of every change that has shown that way.
    void wait_for_changes();
    /// Whether one of the engine's callbacks has called back in on this thread.
    [[nodiscard]] bool inside_attempt();
    /// The attempts on one thread, which must not be able to end them meanwhile.
    [[nodiscard]] std::vector<Attempt*> attempts_on(std::thread::id thread);

private:
    friend class SlotLock;

    struct alignas(64) Stripe {
        std::mutex mutex;
        std::vector<Attempt*> attempts;
    };
    std::array<Stripe, 64> stripes_;
};

/// Holds one slot's lock. It is only ever held for a moment, and never together with another slot's. Whatever may take
/// long, or may call the engine, is put off with `afterwards`.
class SlotLock {
public:
    SlotLock(SlotLocks& locks, Slot& slot) : SlotLock(locks, slot, std::defer_lock) { lock(); }
    SlotLock(SlotLocks& locks, Slot& slot, std::defer_lock_t /*tag*/);
    ~SlotLock() { unlock(); }
    SlotLock(const SlotLock&) = delete;
    SlotLock& operator=(const SlotLock&) = delete;

    void lock() { guard_.lock(); }
    [[nodiscard]] bool try_lock() { return guard_.try_lock(); }
    /// Then does what was put off, in order.
    void unlock();

    [[nodiscard]] Slot& slot() const { return slot_; }
    void afterwards(std::function<void()> task) { tasks_.push_back(std::move(task)); }
    /// Lets go of `owned` once unlocked.
    void discard(std::shared_ptr<const void> owned);

    void begin(Attempt& attempt) { stripe_.attempts.push_back(&attempt); }
    void end(Attempt& attempt);
    /// The latest attempt on the slot, or null. There are two if a draw has overtaken a thread that it cannot wait for.
    [[nodiscard]] Attempt* attempt() const;
    [[nodiscard]] bool attempted_by_this_thread() const;
    void void_attempts();
    /// See `Errand::wait`.
    [[nodiscard]] Waited wait(Errand& errand, Attempt& attempt, Errand::Deadline deadline = Errand::Deadline::max()) {
        return errand.wait(attempt.flight, guard_, Need::result, deadline);
    }

private:
    Slot& slot_;
    SlotLocks::Stripe& stripe_;
    std::unique_lock<std::mutex> guard_;
    std::vector<std::function<void()>> tasks_;
};

} // namespace pso::runtime
