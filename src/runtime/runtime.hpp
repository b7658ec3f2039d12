// What stands behind a Cache: the state of every slot and batch, and the parts that act on it. Its functions are
// spread over the files named below, one for each job.
//
// One mutex guards that state. It is never held while the Source, the log, an executor or a creation is called, and a
// draw takes it only to block or to link.
#pragma once

#include "base/lifeline.hpp"
#include "runtime/batch_state.hpp"
#include "runtime/builder.hpp"
#include "runtime/recorder.hpp"
#include "runtime/slot_table.hpp"
#include "schedule/pool.hpp"

#include <psocache/cache.hpp>

#include <bitset>
#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <tuple>
#include <unordered_map>
#include <vector>

namespace pso::runtime {

class Runtime {
public:
    // runtime.cpp: starting, saving and stopping.
    Runtime(std::unique_ptr<Backend> backend, Source& source, Options options, std::atomic<std::uint32_t>& stamp);
    /// Shuts down, and ends every thread and every use by a Batch. It must come before destruction.
    void close();
    [[nodiscard]] key::Interner& interner() { return interner_; }
    [[nodiscard]] SlotTable& slots() { return slots_; }
    [[nodiscard]] Backend& backend() { return *backend_; }
    [[nodiscard]] schedule::Pool& pool() { return pool_; }
    [[nodiscard]] Trace& trace() { return trace_; }
    [[nodiscard]] Recorder& recorder() { return recorder_; }
    bool work(Nanoseconds budget);
    Result<> flush();
    bool shutdown(Nanoseconds timeout);

    // draw.cpp: what a draw does when the fast path fails.
    [[nodiscard]] Lookup get(Slot& slot, OnMiss on_miss);
    /// A fallback that is not ready is queued too.
    [[nodiscard]] Pipeline get_fallback(Slot& slot);
    /// A Binder was given a combination that is no PSO.
    void refuse_draw(const Error& error);
    [[nodiscard]] Pin pin(Slot& slot);
    void record_as(std::string_view group, std::uint64_t usage);

    // precache.cpp: making batches.
    Batch precache(const List& list, const BatchOptions& options);
    Batch precache(std::span<const Handle> handles, Want want, Priority priority);
    Batch precache_recorded(const BatchOptions& options);
    Batch content_mounted(Priority priority);
    Batch reload(ShaderId shader);
    void request(Slot& slot, Priority priority) {
        Slot& wanted = slots_.as(slots_.preferred(), slot);
        if (wanted.pipeline.load(std::memory_order_relaxed) == Pipeline::none) {
            pool_.submit(wanted, lane_of(priority));
        }
    }

    // members.cpp: the life of a batch.
    void wait(BatchState& batch, Nanoseconds timeout);
    void set_priority(BatchState& batch, Priority priority);
    void cancel(BatchState& batch);

    // replace.cpp: priming, swapping and evicting.
    std::uint32_t prime(Nanoseconds budget, const std::function<Primed(const Primer&)>& draw);
    void mark_cold(BatchState& batch);
    void end_frame(const FrameMarks& marks);

    // explain.cpp: statistics and reports.
    [[nodiscard]] Stats stats() const;
    [[nodiscard]] std::uint32_t unoptimized() const { return static_cast<std::uint32_t>(counters_.unoptimized.get()); }
    [[nodiscard]] Report report();
    [[nodiscard]] HardwareProfile profile();

private:
    using Lock = std::unique_lock<std::mutex>;
    using ShardSet = std::bitset<store::shard_count>;

    /// One try at a slot's goal, from its start until its result is in the slot.
    struct Attempt {
        Slot* slot;
        Goal goal;
        Caller caller;

        std::uint16_t edition = 0;
        std::uint32_t mounts = 0;

        bool check_interface = false;
        Nanoseconds start{};
        Nanoseconds end{};
        std::thread::id thread = std::this_thread::get_id();
    };

    /// What a change made under the mutex leaves to do once it is unlocked.
    struct Followup {
        std::vector<schedule::Assignment> assignments;
        ShardSet unload;
        // Letting go of these may run the engine's deleters.
        std::vector<ProgramKey> unexpected;
        std::vector<NativePtr> dropped;
        std::string warning;
        bool wake = false;
    };

    /// A pipeline that waits for its priming draw.
    struct Unprimed {
        Slot* slot;
        bool replacement; ///< The one in `staged_`, and not the slot's own.
    };

    [[nodiscard]] static schedule::Lane lane_of(Priority priority) {
        return static_cast<schedule::Lane>(static_cast<unsigned>(schedule::Lane::high) +
                                           static_cast<unsigned>(priority));
    }
    [[nodiscard]] std::uint32_t frame() const { return frame_.load(std::memory_order_relaxed); }

    // Functions that take a Lock release it. The others below need the mutex held, unless they say otherwise.

    // runtime.cpp
    void conclude(Lock& lock, Followup& followup);
    void stop(Followup& followup);
    void unload(const ShardSet& shards); ///< Unlocked.
    [[nodiscard]] Result<> save();       ///< Unlocked.

    // attempt.cpp: deciding what a slot needs, making it, and taking in the result.
    void run(schedule::Job& job, schedule::Turn& turn); ///< Unlocked.
    [[nodiscard]] Goal next_goal(const Slot& slot) const;
    void requeue(Slot& slot, Followup& followup) const;
    void perform(Lock& lock, Attempt attempt);
    [[nodiscard]] Result<NativePtr> make(const Attempt& attempt);                   ///< Unlocked.
    [[nodiscard]] bool still_wanted(const Attempt& attempt, InterfaceHash current); ///< Unlocked.
    [[nodiscard]] NativePtr adopt(Slot& slot);                                      ///< Unlocked.
    void succeed(const Attempt& attempt, const NativePtr& native, Followup& followup);
    void fail(const Attempt& attempt, const Error& error, Followup& followup);
    void remember_not_yet(const Attempt& attempt);
    [[nodiscard]] const Attempt* attempt_on(const Slot& slot) const;
    /// Whether one of the engine's callbacks has called back in on this thread.
    [[nodiscard]] bool inside_attempt() const;

    // draw.cpp, all unlocked.
    /// Stamps the slot, and returns its pipeline if it has one.
    [[nodiscard]] Pipeline use(Slot& slot);
    void note_first_draw(Slot& slot, bool ready);
    [[nodiscard]] Lookup verdict_for_draw(const Slot& slot) const;
    [[nodiscard]] Lookup block(Slot& slot);
    [[nodiscard]] Lookup make_at_once(Slot& slot);

    // precache.cpp; only the last is locked.
    [[nodiscard]] Verdict refuse_row(Digest digest, std::string_view name, const Error& error);
    [[nodiscard]] std::shared_ptr<BatchState> new_batch(std::vector<Member> members, schedule::Lane lane);
    /// The shards in `loading` have been queued already.
    Batch submit(const std::shared_ptr<BatchState>& batch, ShardSet loading = {});
    [[nodiscard]] bool prefetches(std::size_t batch_size) const;
    void queue_shard_loads(const BatchState& batch, ShardSet loading, Followup& followup);

    // members.cpp
    void attach(Member& member, Followup& followup);
    /// Settles the slot's waiting members that `chosen` picks.
    void settle_members(Slot& slot, Verdict verdict, const Attempt& by, Followup& followup,
                        FunctionRef<bool(const Member&)> chosen);
    void settle(Member& member, Verdict verdict, Followup& followup);
    void finish_primed_members(Slot& slot, Nanoseconds start, Nanoseconds end, Followup& followup);
    void cancel(BatchState& batch, Followup& followup);

    // replace.cpp
    void install(const Attempt& attempt, const NativePtr& native, Followup& followup);
    void publish(Slot& slot, NativePtr native);
    void end_priming(const Unprimed& primed, const NativePtr& native, Followup& followup);
    void set_wants_optimizing(Slot& slot, bool wanted);
    void evict();

    // explain.cpp
    void set_outcome(Slot& slot, Outcome outcome);
    /// Keeps the failure for the report. True if there was none for this PSO yet.
    bool note_failure(Digest digest, std::string_view name, const Error& error);
    [[nodiscard]] std::vector<Report::Miss> explain_misses() const; ///< Unlocked.

    // In order of dependence: each may use those above it until it is destroyed.
    const Options options_;
    const Log log_;
    const Clock clock_;
    std::atomic<std::uint32_t>& stamp_;
    const std::unique_ptr<Backend> backend_;
    key::Interner interner_;
    Counters counters_;
    Timings timings_;
    Trace trace_;
    store::Store store_;
    store::RecordingFile recording_file_;
    Assets assets_;
    Graveyard graveyard_;
    SlotTable slots_;
    Recorder recorder_;
    const std::shared_ptr<Lifeline<Runtime>> lifeline_;

    /// Counts frames from 1; it orders nothing.
    std::atomic<std::uint32_t> frame_{1};
    /// Numbers first draws; it orders nothing.
    std::atomic<std::uint32_t> first_draws_{0};
    /// Written under the mutex. A draw that reads it without one only chooses its answer by it.
    std::atomic<bool> stopped_{false};

    std::mutex mutex_;
    std::condition_variable attempt_ended_;
    std::vector<const Attempt*> attempts_;
    std::vector<std::shared_ptr<BatchState>> batches_; ///< Those that may still have members in slots.
    std::deque<Unprimed> unprimed_;
    std::unordered_map<Slot*, NativePtr> staged_;
    /// For each shared native key, the slot that last got a pipeline for it.
    std::unordered_map<PsoKey, const Slot*, key::KeyHash> sharers_;
    /// What `content_mounted` is to ask for again, in order, and the same as a set.
    std::vector<Member> not_yet_;
    std::set<std::tuple<const Slot*, Want, InterfaceHash>> not_yet_set_;
    std::map<Digest, Report::Failure> failures_;
    std::uint32_t batch_serial_ = 0;
    std::uint32_t mounts_ = 0; ///< Counts calls of `content_mounted`.
    std::uint32_t next_eviction_ = 0;
    std::uint32_t unloading_ = 0; ///< Threads that are saving and dropping shards, which `flush` waits for.
    Result<> unloaded_;           ///< Their first failure, which the next `flush` answers.
    /// Each loads its shard ahead of the pipelines in it.
    std::array<schedule::Job, store::shard_count> shard_jobs_;

    std::optional<store::Saver> saver_; ///< Its thread reads the pool's measurements, so `close` ends it first.
    Builder builder_;
    schedule::Pool pool_;
};

} // namespace pso::runtime
