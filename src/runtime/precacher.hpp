#pragma once

#include "list/pack_contents.hpp"
#include "list/replay.hpp"
#include "runtime/batches.hpp"
#include "runtime/builder.hpp"
#include "runtime/failures.hpp"
#include "runtime/generics.hpp"
#include "runtime/late_content.hpp"
#include "runtime/pacer.hpp"
#include "runtime/recorder.hpp"
#include "runtime/slot_table.hpp"
#include "store/recording_file.hpp"

#include <span>

namespace pso::runtime {

/// Turns what the engine asks for ahead of its draws into members of batches, and takes it back. Any thread may call
/// any function. Cache describes each of them.
class Precacher {
public:
    struct Context {
        const Options& options;
        key::Interner& interner;
        SlotTable& slots;
        SlotKeeper& keeper;
        Batches& batches;
        Builder& builder;
        Generics& generics;
        Pacer& pacer;
        const PlayClock& play;
        Recorder& recorder;
        LateContent& late_content;
        schedule::Pool& pool;
        store::Store& store;
        store::RecordingFile& recording_file;
        Failures& failures;
        Counters& counters;
        Owner owner;
    };

    explicit Precacher(const Context& context) : context_(context) {}

    Batch precache(const List& list, const BatchOptions& options) { return precache_rows(list, options, false); }
    /// With the rows of `shipped` too.
    Batch precache_recorded(const BatchOptions& options, const List& shipped = {});
    Batch precache(std::span<const Handle> handles, Want want, Priority priority);
    Batch precache_generic(std::span<const Handle> handles, Priority priority);
    Batch content_mounted(Priority priority);
    Batch reload(ShaderId shader);

    void request(Slot& slot, Priority priority) {
        Slot& wanted = context_.slots.as(context_.slots.preferred(), slot);
        if (wanted.pipeline.load(std::memory_order_relaxed) == Pipeline::none) {
            context_.pool.submit(wanted, lane_of(priority));
        }
    }
    void release(Slot& slot);
    /// Releases every pipeline that was made from the asset, and forgets that any could not be.
    void invalidate(list::AssetKey asset);

private:
    /// Where a miss can be linked, a generic PSO needs only its parts.
    [[nodiscard]] Member generic_member(Slot& generic) const;
    void add_generics(std::vector<Member>& members);
    void start_early(BatchState& batch, std::span<Member> members, std::span<const Usage> usages,
                     const BatchOptions& options);
    /// The list may have libraries that the members link.
    Batch submit_rows(const std::shared_ptr<BatchState>& batch, std::vector<Member> members, const List& list,
                      list::Replay& replay, const BatchOptions& options);
    [[nodiscard]] bool has_links(std::span<const Member> members) const;
    /// Puts the links last. With `adds_missing`, each library of theirs becomes a member if it is not one.
    Batch submit_with_libraries(const std::shared_ptr<BatchState>& batch, std::vector<Member> members,
                                bool adds_missing);
    Batch precache_rows(const List& list, const BatchOptions& options, bool recorded);
    [[nodiscard]] List without_retired(List rows, const List& shipped);
    void let_go(SlotLock& lock);
    [[nodiscard]] Outcome refuse_row(Report::Failure failure);
    [[nodiscard]] bool reads_ahead(std::size_t batch_size) const;
    Batch submit(const std::shared_ptr<BatchState>& batch, std::vector<Member> members);

    const Context context_;
};

} // namespace pso::runtime
