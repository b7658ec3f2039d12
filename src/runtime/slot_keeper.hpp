#pragma once

#include "runtime/residency.hpp"
#include "runtime/rests.hpp"
#include "runtime/slot_lock.hpp"
#include "runtime/telemetry.hpp"
#include "schedule/pool.hpp"

#include <deque>
#include <mutex>

namespace pso::runtime {

/// Carries out the transitions of slot_state.hpp. It alone changes a slot's state and its pipelines, and it keeps the
/// counters, the timers and the priming queue in step with them. Any thread may call any function.
class SlotKeeper {
public:
    SlotKeeper(Residency& residency, schedule::Pool& pool, const WaitGraph& graph, Counters& counters,
               const Clock& clock, const Stamps& stamps)
        : residency_(residency), pool_(pool), graph_(graph), counters_(counters), rests_(clock, stamps) {}

    [[nodiscard]] SlotLock lock(Slot& slot) { return {locks_, slot}; }
    [[nodiscard]] SlotLocks& locks() { return locks_; }

    /// `made` is what the attempt made, if `event` is its success.
    void apply(SlotLock& lock, Event event, const Circumstances& circumstances = {}, const Product& made = {});
    /// Counts the slot as precached, if this is the first time.
    void note_made(Slot& slot);
    /// Has the pool run the slot again if a request for it stands, or if it has work of its own to do.
    void reschedule(SlotLock& lock);

    // These are called with no lock held.
    /// Makes the slot let go of its pipeline, unless something is at work on it.
    [[nodiscard]] bool evict(Slot& slot);
    /// Ends a few of the rests that are over.
    void end_rests();
    /// The slot that has waited longest for priming, or null. It may have been released since.
    [[nodiscard]] Slot* take_unprimed();
    void add_unprimed(Slot& slot);

private:
    void publish(SlotLock& lock, NativePtr native);
    void count(SlotState state, std::int64_t change);

    Residency& residency_;
    schedule::Pool& pool_;
    const WaitGraph& graph_;
    Counters& counters_;
    SlotLocks locks_;
    Rests rests_;

    std::mutex unprimed_mutex_;
    std::deque<Slot*> unprimed_;
};

} // namespace pso::runtime
