#pragma once

#include "runtime/history.hpp"
#include "runtime/native.hpp"
#include "runtime/slot_state.hpp"
#include "schedule/job.hpp"

#include <psocache/assert.hpp>
#include <psocache/handle.hpp>
#include <psocache/key.hpp>

#include <atomic>
#include <cstdint>
#include <memory>

namespace pso::runtime {

struct Lease;
struct Member;

/// A key has up to two slots. Only a Binder may draw with the folded one, because it sets the state that is left out.
enum class Variant : std::uint8_t { exact, folded };

/// How a slot shares its native pipeline with keys that differ only in dynamic state.
struct Sharing {
    PsoKey native_key;
    DynamicSet states; ///< These are dynamic in the native pipeline but not in the slot's key, so the Binder sets them.
};

/// Which batch last precached a slot, and whether that batch has been marked cold since.
struct alignas(4) Claim {
    std::uint32_t batch : 31 = 0;
    std::uint32_t cold : 1 = 0;
};

/// The lanes in which draws, `Cache::request` and the Pacer ask for a slot.
inline constexpr schedule::LaneSet asking_lanes{schedule::Lane::urgent, schedule::Lane::paced, schedule::Lane::high,
                                                schedule::Lane::normal, schedule::Lane::low};

/// Everything about one PSO. What a lookup and a draw read lies in the first cache line.
struct alignas(64) Slot : schedule::LooseJob, detail::HotSlot {
    /// What few slots need.
    struct Extras {
        NativePtr staged;
        KitPtr parts;
        std::shared_ptr<Lease> lease;  ///< A link has one for as long as anyone wants it made.
        std::uint32_t parts_batch = 0; ///< The last batch that asked for its parts.
        std::uint8_t rests = 0;        ///< How often it has rested since an attempt last succeeded.
        bool reported = false;         ///< The report lists a failure for it.
    };
    static constexpr std::uint32_t never = ~std::uint32_t{0};

    Slot(const PsoKey& canonical_key, Variant slot_variant, const Sharing* slot_sharing)
        : LooseJob(static_cast<schedule::Family>(canonical_key.program)),
          key(canonical_key),
          variant(slot_variant),
          sharing(slot_sharing) {}

    [[nodiscard]] SlotState state() const { return shared_state.load(std::memory_order_relaxed); }
    /// Needs the slot's lock.
    [[nodiscard]] Extras& extra() { return extras != nullptr ? *extras : *(extras = std::make_unique<Extras>()); }

    const PsoKey key;
    /// Only the SlotKeeper writes it, under the slot's lock. A draw that reads it without only chooses its answer by
    /// it.
    std::atomic<SlotState> shared_state{SlotState{}};
    History history;
    const Variant variant;
    /// One more than its place in the table of names, or 0. It is stored with release.
    std::atomic<std::uint32_t> name{0};
    const Sharing* const sharing; ///< Null if the native pipeline is the slot's alone.

    // These are for the Recorder. Writing `next_drawn` publishes the other three.
    std::atomic<Slot*> next_drawn{nullptr};
    std::atomic<InterfaceHash> interface_hash{InterfaceHash::unknown};
    std::atomic<std::uint32_t> first_use{never}; ///< The frame of its first draw in the last scope that had one.
    std::atomic<std::uint32_t> compile_us{0};

    // These are for Residency. They are written under the slot's lock, and order nothing.
    std::atomic<std::uint32_t> touched{0}; ///< The stamp at which it was last made, precached or marked cold.
    std::atomic<Claim> claim{Claim{}};

    // The slot's lock guards these.
    NativePtr native;
    Member* members = nullptr; ///< The batches that have not finished with it.
    std::unique_ptr<Extras> extras;
};
#ifndef _MSC_VER // It does not reuse the padding at the end of a base class.
static_assert(sizeof(Slot) <= 128, "a game may know a million PSOs");
#endif

[[nodiscard]] inline Slot& slot_of(Handle handle) {
    PSOCACHE_ASSERT(handle);
    return *static_cast<Slot*>(handle.slot());
}

} // namespace pso::runtime
