#pragma once

#include "base/log.hpp"
#include "runtime/assets.hpp"
#include "runtime/batch_state.hpp"
#include "runtime/slot_keeper.hpp"
#include "store/saver.hpp"
#include "store/store.hpp"

#include <memory>
#include <mutex>
#include <optional>
#include <set>

namespace pso::runtime {

[[nodiscard]] constexpr schedule::Lane lane_of(Priority priority) {
    return static_cast<schedule::Lane>(static_cast<unsigned>(schedule::Lane::high) + static_cast<unsigned>(priority));
}

/// The life of every batch: it attaches members to slots, queues their jobs, and gives them their outcomes. It locks
/// one slot at a time, so a batch of any size delays nobody. Any thread may call any function.
class Batches {
public:
    struct Context {
        SlotKeeper& keeper;
        Residency& residency;
        schedule::Pool& pool;
        Assets& assets;
        store::Store& store;
        store::Saver& saver;
        const key::Interner& interner;
        const WaitGraph& graph;
        const Log& log;
    };

    /// The attempt that gives members their outcomes.
    struct Work {
        Span span{};
        bool by_job = false; ///< Only a job has the time to write the disk cache for a discarding batch.
        schedule::Load load = schedule::Load::unknown;
    };
    /// Gives a waiting member its outcome, or leaves it to what the slot's state says.
    using Decide = FunctionRef<std::optional<Outcome>(Member&)>;

    Batches(const Context& context, std::shared_ptr<Lifeline<Runtime>> runtime, bool primes)
        : context_(context), runtime_(std::move(runtime)), primes_(primes) {}

    // These make a batch, and are called in this order.
    [[nodiscard]] std::shared_ptr<BatchState> open(schedule::Lane lane);
    void read_ahead(const std::shared_ptr<BatchState>& batch, Digest program);
    Batch submit(const std::shared_ptr<BatchState>& batch, std::vector<Member> members);

    void set_priority(BatchState& batch, Priority priority);
    void cancel(BatchState& batch);
    /// Call it after stopping the WaitGraph, which keeps further batches from starting.
    void cancel_all();
    void mark_cold(BatchState& batch);

    // These act on the members of one slot, after its state has changed.
    void settle(SlotLock& lock, const std::optional<Work>& work, Decide decide);
    void finish_primed(SlotLock& lock, const std::optional<Span>& span);
    /// Queues again the waiting members whose jobs have been run.
    void put_back(SlotLock& lock);
    /// The same, but only once the rest of their batches has been settled.
    void defer(SlotLock& lock);

private:
    /// True if the member's job has to be queued.
    [[nodiscard]] bool attach(Member& member);
    void settle_one(SlotLock& lock, Member& member, Outcome outcome, bool by_job);
    void finish_one(SlotLock& lock, Member& member);
    void pass(SlotLock& lock, std::shared_ptr<BatchState> batch, BatchState::Milestones milestones);
    void queue_held(SlotLock& lock, BatchState& batch);
    void sum_up(const BatchState& batch) const;

    const Context context_;
    const std::shared_ptr<Lifeline<Runtime>> runtime_;
    const bool primes_;
    std::atomic<std::uint32_t> serials_{0}; ///< It only hands out numbers, and orders nothing.

    std::mutex mutex_;
    /// Slots point to the members of these, so they stay alive whatever the engine does with its Batch.
    std::set<std::shared_ptr<BatchState>> unfinished_;
};

} // namespace pso::runtime
