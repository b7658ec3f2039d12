#pragma once

#include "base/clock.hpp"
#include "base/lifeline.hpp"
#include "runtime/slot.hpp"
#include "runtime/telemetry.hpp"
#include "store/store.hpp"

#include <psocache/batch.hpp>

#include <array>
#include <atomic>
#include <memory>
#include <vector>

namespace pso::runtime {

class Runtime;

/// What a batch wants of a slot.
enum class Want : std::uint8_t { pipeline, replacement, warm, parts };

/// The members of `Progress`.
enum class Verdict : std::uint8_t { ready, failed, skipped, not_yet, cancelled };

/// One PSO of one batch. It is in its slot's list until it is finished. Guarded by the runtime's mutex.
struct Member {
    enum class Stage : std::uint8_t { unattached, waiting, priming, finished };

    Slot* slot = nullptr;
    BatchState* batch = nullptr;
    Member* next = nullptr;
    InterfaceHash interface_hash = InterfaceHash::unknown; ///< What its row was recorded with.
    std::uint32_t cost = 1;
    Want want = Want::pipeline;
    Stage stage = Stage::unattached;
    store::ShardId shard{};
    bool expected : 1 = false; ///< It owes `Assets::stop_expecting`.
    bool outdated : 1 = false; ///< Its interface hash has been found not to match.
    bool resumed : 1 = false;  ///< It finishes what an earlier batch began, whose PSO it remains.
};

class BatchState {
public:
    /// Priming takes `priming_weight` for each unit of compiling.
    BatchState(std::shared_ptr<Lifeline<Runtime>> owner, std::vector<Member> batch_members, double priming_weight);

    /// Counts rows that never became members. Only before the batch is shared.
    void add_settled(Verdict verdict);

    // With the runtime's mutex held.
    void settle(const Member& member, Verdict verdict, bool finished);
    /// A settled member has been primed.
    void finish(const Member& member);
    /// Work on the batch went on from `start` until `now`.
    void worked(Nanoseconds start, Nanoseconds now);

    // From any thread.
    [[nodiscard]] bool settled() const { return unsettled_.load(std::memory_order_acquire) == 0; }
    [[nodiscard]] bool done() const { return unfinished_.load(std::memory_order_acquire) == 0; }
    [[nodiscard]] Progress progress() const;

    const std::shared_ptr<Lifeline<Runtime>> runtime;

    // Guarded by the runtime's mutex.
    std::vector<Member> members;
    schedule::Lane lane = schedule::Lane::normal;
    std::uint32_t serial = 0;
    /// Members with `Want::warm` that are not settled. A shard is unloaded after its last.
    std::array<std::uint32_t, store::shard_count> left_in_shard{};

private:
    static constexpr std::size_t verdict_count = 5;

    std::uint32_t total_;
    double priming_weight_;
    std::uint64_t total_cost_ = 0;
    Nanoseconds started_ = Nanoseconds::max();

    // Whoever acquires a zero here also sees every count, and every pipeline of the batch.
    std::atomic<std::uint32_t> unsettled_;
    std::atomic<std::uint32_t> unfinished_;

    std::array<Counter, verdict_count> verdicts_;
    Counter settled_cost_;
    Counter finished_cost_;
    /// The part of `settled_cost_` that took no work, and so says nothing about the speed.
    Counter free_cost_;
    std::atomic<Nanoseconds::rep> elapsed_{0}; ///< Only a statistic: it orders nothing.
};

} // namespace pso::runtime
