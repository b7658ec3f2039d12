#pragma once

#include "base/clock.hpp"
#include "base/lifeline.hpp"
#include "runtime/playhead.hpp"
#include "runtime/slot.hpp"
#include "runtime/telemetry.hpp"
#include "schedule/lanes.hpp"
#include "store/store.hpp"

#include <psocache/batch.hpp>

#include <array>
#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace pso::runtime {

class Runtime;

/// One PSO of one batch, and the job that asks for it. It is in its slot's list until it is finished, and the slot's
/// lock guards it.
struct Member : schedule::Job {
    enum class Stage : std::uint8_t { unattached, waiting, priming, finished };

    Member(Slot& of_slot, Want wanted) : Job{of_slot.family}, slot(&of_slot), want(wanted) {}

    std::uint32_t cost = 1;
    Slot* slot;
    BatchState* batch = nullptr;
    Member* next = nullptr;
    InterfaceHash interface_hash = InterfaceHash::unknown; ///< Its row was recorded with this.
    std::uint32_t due_ms = 0;                              ///< Its deadline, if the batch starts early.
    Want want;
    Stage stage = Stage::unattached;
    std::uint8_t deferrals = 0; ///< How often it has let the rest of its batch go first.
    bool queued = false;        ///< The pool has its job.
    bool expected = false;      ///< It owes `Assets::stop_expecting`.
    bool resumed = false;       ///< It finishes what an earlier batch began, whose PSO it remains.
    bool recorded = false;      ///< Its row is from the directory's own list.
    bool discards = false; ///< It warms the disk cache for a later launch, so its part of that need not stay loaded.
};

/// A job that reads a program's part of the disk cache before the members need it. It has no family.
struct ReadAhead : schedule::Job {
    Digest program{};
};

/// When some work on a slot went on.
struct Span {
    Nanoseconds start{};
    Nanoseconds end{};
};

/// A batch's members and its counts. Any thread may call any function, except where a comment says otherwise.
class BatchState : public schedule::Queue, public std::enable_shared_from_this<BatchState> {
public:
    /// What one member's step has brought about.
    struct Milestones {
        bool settled = false; ///< Every member now has an outcome.
        bool done = false;    ///< Every member is now finished.
    };

    BatchState(std::shared_ptr<Lifeline<Runtime>> owner, std::uint32_t number, bool for_reload)
        : runtime(std::move(owner)), serial(number), reloads(for_reload) {}

    // These two are for the thread that makes the batch, before any member is attached.
    /// Counts a row that never became a member.
    void add_settled(Outcome outcome);
    /// Priming takes `priming_weight` for each unit of compiling.
    void set_members(std::vector<Member> batch_members, double priming_weight);

    [[nodiscard]] Milestones settle(std::uint32_t cost, Outcome outcome, bool took_work, bool finished);
    /// Counts a settled member that has been primed.
    [[nodiscard]] Milestones finish(std::uint32_t cost);
    void worked(Span span);
    /// Counts a member whose content is gone. Call it before settling that member.
    void count_gone(const std::string& message);

    /// Keeps a member's job back until every member is either settled or kept back.
    void hold(Member& member);
    /// The jobs that were kept back, if that time has come. Call it after `hold`, and after `settle` if `holds_any`.
    [[nodiscard]] std::vector<schedule::Job*> take_held();
    [[nodiscard]] bool holds_any() const { return holds_any_.load(); }

    [[nodiscard]] bool settled() const { return (left_.load(std::memory_order_acquire) & unsettled_mask) == 0; }
    [[nodiscard]] bool done() const { return left_.load(std::memory_order_acquire) == 0; }
    [[nodiscard]] Progress progress() const;
    [[nodiscard]] bool playable() const { return done() || (playhead != nullptr && playhead->playable()); }
    [[nodiscard]] Headway headway() const;
    /// One line about the members whose content is gone, or none. Call it once the batch is settled.
    [[nodiscard]] std::string sum_up_gone() const;

    const std::shared_ptr<Lifeline<Runtime>> runtime;
    const std::uint32_t serial;
    const bool reloads; ///< Its priority cannot be changed.

    // Only the thread that makes the batch changes these, apart from what is inside a member, the playhead or the tour.
    std::vector<Member> members;
    std::deque<ReadAhead> read_aheads;
    std::unique_ptr<Playhead> playhead; ///< Null unless the batch starts early.
    store::Tour tour;                   ///< It counts the members that discard.
    std::uint32_t forgotten = 0;        ///< How many rows were left out because they have been gone for some launches.

private:
    static constexpr std::size_t outcome_count = 5;
    static constexpr std::uint64_t one_unfinished = std::uint64_t{1} << 32;
    static constexpr std::uint64_t unsettled_mask = one_unfinished - 1;

    [[nodiscard]] Milestones count_down(std::uint64_t step);

    std::uint32_t total_ = 0;
    double priming_weight_ = 0;
    std::uint64_t total_cost_ = 0;

    /// Counts the unfinished members in its high half, and the unsettled ones in its low half. Whoever acquires a zero
    /// here also sees every count, and every pipeline of the batch.
    std::atomic<std::uint64_t> left_{0};

    std::array<Counter, outcome_count> outcomes_;
    Counter settled_cost_;
    Counter finished_cost_;
    /// This part of `settled_cost_` took no work, and so says nothing about the speed.
    Counter free_cost_;
    // These are statistics, and order nothing.
    std::atomic<Nanoseconds> started_{Nanoseconds::max()};
    std::atomic<Nanoseconds> elapsed_{Nanoseconds{}};
    std::atomic<std::uint32_t> gone_{0};
    std::string first_gone_; ///< Whoever counts the first writes it, and `left_` publishes it.

    std::mutex held_mutex_;
    std::vector<schedule::Job*> held_;
    /// One thread writes this and reads `left_`, and another does the reverse. All four accesses are sequentially
    /// consistent, so one of them finds that only held members are left.
    std::atomic<bool> holds_any_{false};
};

} // namespace pso::runtime
