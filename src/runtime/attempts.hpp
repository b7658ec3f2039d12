#pragma once

#include "runtime/builder.hpp"
#include "runtime/settler.hpp"

#include <psocache/handle.hpp>

namespace pso::runtime {

/// Decides which thread makes a slot's pipeline and which threads wait for it, and carries out each attempt. Any thread
/// may call any function, with no lock held.
class Attempts {
public:
    Attempts(WaitGraph& graph, SlotKeeper& keeper, const SlotTable& slots, Builder& builder, Settler& settler,
             schedule::Pool& pool, const Clock& clock)
        : graph_(graph),
          keeper_(keeper),
          slots_(slots),
          builder_(builder),
          settler_(settler),
          pool_(pool),
          clock_(clock) {}

    /// Runs the job of a member or of a slot. False if there was nothing to make.
    bool run(schedule::Turn& turn);

    /// What a draw that has missed is told without any work.
    [[nodiscard]] Lookup answer(const Slot& slot) const;
    /// Waits for the slot's pipeline, or makes it on this thread.
    [[nodiscard]] Lookup block(Slot& slot);
    /// Gives the slot a pipeline if that takes no compile and no wait.
    [[nodiscard]] Lookup try_at_once(Slot& slot);
    /// Compiles the slot's pipeline on this thread if no other thread may.
    [[nodiscard]] Lookup try_if_shunned(Slot& slot);

    /// Lets the engine make the slot's PSO itself, once whoever is making it has finished. `create` answers whether the
    /// batches that want the PSO may count it as warm.
    void host(Slot& slot, Errand& errand, FunctionRef<bool()> create);

    /// Waits for a batch from inside one of the engine's callbacks. Others may be waiting for the attempt that made the
    /// callback, so this thread waits for the batch's attempts as a draw does, and makes the rest itself.
    void see_through(const BatchState& batch, Errand::Deadline deadline);

private:
    /// Leaves the slot unlocked. True if the attempt has failed, and that is now the slot's setback.
    bool perform(SlotLock& lock, Goal goal, Caller caller);
    /// Has the workers make a link's libraries side by side, as urgently as the link itself is asked for.
    void ask_for_libraries(const Slot& link, bool for_draw);
    void set_stuck(Attempt& attempt, bool stuck, bool in_own_call, Settler::Ending ending, const Caller& caller);
    [[nodiscard]] bool overtakes(SlotLock& lock, Attempt& other, const Errand& errand);
    [[nodiscard]] bool is_wanted(const Attempt& attempt, InterfaceHash current);

    WaitGraph& graph_;
    SlotKeeper& keeper_;
    const SlotTable& slots_;
    Builder& builder_;
    Settler& settler_;
    schedule::Pool& pool_;
    const Clock& clock_;
};

} // namespace pso::runtime
