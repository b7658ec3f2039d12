#pragma once

#include "base/concurrent_index.hpp"
#include "base/stable_array.hpp"
#include "runtime/play_clock.hpp"
#include "runtime/slot_table.hpp"
#include "runtime/stamps.hpp"
#include "store/recording_file.hpp"
#include "store/saver.hpp"

#include <psocache/list.hpp>

#include <atomic>

#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace pso::runtime {

/// Turns draws into the rows of a list. A slot's first draw in each scope pushes it on a stack, and the rest is done
/// when the recording is next needed. Any thread may call any function.
class Recorder {
public:
    /// `saver` hears of each change, unless it is null.
    Recorder(const SlotTable& slots, const key::Interner& interner, Stamps& stamps, const PlayClock& play,
             store::Saver* saver);

    // These two take no lock and do not allocate.
    /// Notes a draw.
    void stamp(Slot& slot);
    /// Notes what making the slot's pipeline has shown. An unknown hash and a time of 0 say nothing.
    void learn(Slot& slot, InterfaceHash interface_hash, std::uint32_t compile_us);

    void record_as(std::string_view group, std::uint64_t usage);
    [[nodiscard]] List recording();
    /// How long the present group has been played, if `groups` has it or is empty; otherwise 0.
    [[nodiscard]] Nanoseconds played(std::span<const std::string> groups);

    struct Miss {
        const Slot* slot;
        std::uint32_t frame;
    };
    /// The first draws that were late or missed, in order.
    [[nodiscard]] std::vector<Miss> missed();
    /// Adds to the file what it does not have yet, once `save_assets` has saved what those rows name. Call it from one
    /// thread at a time.
    [[nodiscard]] Result<> save(store::RecordingFile& file, store::Occasion occasion,
                                FunctionRef<Result<>()> save_assets);

private:
    /// What `record_as` was given.
    struct Scope {
        std::string group;
        std::uint64_t usage = 0;
        friend auto operator<=>(const Scope&, const Scope&) = default;
    };
    /// A scope is in force from this stamp until the next period starts.
    struct Period {
        std::uint32_t start;
        const Scope* scope;
        Nanoseconds group_began; ///< By the PlayClock.
    };
    /// What is known of a slot besides its use. When that changes, the slot is recorded again.
    struct Knowledge {
        InterfaceHash interface_hash;
        bool timed;
        std::uint32_t soonest_ms; ///< The least `needed_ms` over the visits to the scope.
        friend bool operator==(const Knowledge&, const Knowledge&) = default;
    };
    struct Record {
        const Slot* slot;
        const Scope* scope;
        Knowledge knowledge; ///< The mutex guards it. The rest never changes.
        std::uint32_t frame;
        std::uint32_t needed_ms;
        bool first_of_key; ///< It counts this launch for its PSO.
    };

    void push(Slot& slot);
    /// Empties the stack, and returns how many records there are then.
    std::uint32_t harvest();
    /// Needs the mutex.
    void record(const Slot& slot, const Period& period, std::uint32_t frame);
    [[nodiscard]] List to_list(std::uint32_t first, std::uint32_t end) const;

    const SlotTable* slots_;
    const key::Interner* interner_;
    Stamps* stamps_;
    const PlayClock* play_;
    store::Saver* saver_;
    const std::int64_t launch_time_;
    std::uint32_t saved_ = 0;

    /// The newest slot on the stack. The oldest points to itself, so that a slot is on the stack exactly if its link is
    /// not null. All accesses are sequentially consistent: a draw that finds its slot on the stack has written its
    /// stamp before the harvest reads it.
    std::atomic<Slot*> newest_{nullptr};

    std::mutex mutex_; ///< No draw takes it.
    std::set<Scope> scopes_;
    std::vector<Period> periods_;
    StableArray<Record> records_;
    ConcurrentIndex by_key_;   ///< It finds the first record of a key.
    ConcurrentIndex by_scope_; ///< It finds the first record of a slot in a scope, unless `by_key_` does.
};

} // namespace pso::runtime
