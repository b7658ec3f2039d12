#pragma once

#include "runtime/native.hpp"
#include "schedule/job.hpp"

#include <psocache/handle.hpp>
#include <psocache/key.hpp>

#include <atomic>
#include <cstdint>

namespace pso::runtime {

struct Member;

/// How the last attempt to give a slot its pipeline ended.
enum class Outcome : std::uint8_t {
    none,
    ready,
    not_yet,
    outdated,
    failed_once, ///< A draw gets one more try.
    failed,
    unsupported,
    banned,
};

/// Nothing but a reload will change it.
[[nodiscard]] constexpr bool is_final(Outcome outcome) {
    return outcome >= Outcome::failed;
}

/// What has happened to a slot, as far as draws and statistics need to know it without the lock.
enum class Mark : std::uint8_t {
    drawn,
    precached, ///< Asked for ahead of its draw.
    warmed,    ///< Made ready ahead of its draw.
    missed,
    late,
    recorded, ///< The recording has it as it stands, in the present group.
    counted,  ///< The recording has counted this launch for it.
};

/// Removing `recorded` publishes the values that the recording is to take; the other marks order nothing.
class Marks {
public:
    [[nodiscard]] Flags<Mark> get() const { return Flags<Mark>::from_bits(bits_.load(std::memory_order_relaxed)); }
    [[nodiscard]] bool has(Mark mark) const { return get().has(mark); }
    /// Returns the marks from before.
    Flags<Mark> add(Mark mark) { return Flags<Mark>::from_bits(bits_.fetch_or(bit(mark), std::memory_order_acq_rel)); }
    void remove(Mark mark) { bits_.fetch_and(static_cast<std::uint8_t>(~bit(mark)), std::memory_order_acq_rel); }

private:
    static std::uint8_t bit(Mark mark) { return static_cast<std::uint8_t>(Flags<Mark>{mark}.bits()); }

    std::atomic<std::uint8_t> bits_{0};
};

/// A key has up to two slots. Only a Binder may draw with the folded one, because it sets the state that is left out.
enum class Variant : std::uint8_t { exact, folded };

/// How a slot shares its native pipeline with keys that differ only in dynamic state.
struct Sharing {
    PsoKey native_key;
    DynamicSet states; ///< Dynamic in the native pipeline but not in the slot's key: the Binder sets them.
};

enum class Priming : std::uint8_t { done, queued, in_progress };

/// Everything about one PSO. What a lookup and a draw read lies in the first cache line.
struct alignas(64) Slot : detail::HotSlot, schedule::Job {
    Slot(const PsoKey& canonical_key, Variant slot_variant, const Sharing* slot_sharing)
        : Job(static_cast<schedule::Family>(canonical_key.program)),
          key(canonical_key),
          variant(slot_variant),
          sharing(slot_sharing) {}

    /// With the runtime's mutex held.
    void touch(std::uint32_t frame) {
        touched_by_draw = touched_by_draw && touched == frame;
        touched = frame;
    }

    const PsoKey key;
    const Variant variant;
    Marks marks;
    /// Written under the runtime's mutex. A draw that reads it without one only chooses its answer by it.
    std::atomic<Outcome> outcome{Outcome::none};
    const Sharing* const sharing; ///< Null if the native pipeline is the slot's alone.

    // For the recording. `use_order` is stored with release after `first_use`; the others order nothing.
    std::atomic<InterfaceHash> interface_hash{InterfaceHash::unknown};
    std::atomic<std::uint32_t> use_order{0};
    std::uint32_t first_use = 0;
    std::atomic<std::uint32_t> compile_us{0};
    /// One more than its place in the table of names, stored with release; 0 for none.
    std::atomic<std::uint32_t> name{0};

    // Guarded by the runtime's mutex.
    NativePtr native;
    Member* members = nullptr;    ///< The batches that wait for it.
    std::uint32_t touched = 0;    ///< The frame at which it was last made, precached or marked cold.
    std::uint32_t last_batch = 0; ///< The serial number of the last batch that precached it.
    std::uint16_t edition = 0;    ///< Counts reloads of its shaders.
    std::uint16_t built_edition = 0;
    Priming priming = Priming::done;
    std::uint8_t failures = 0;        ///< Counts failed attempts, so that a blocked draw notices one.
    bool staged : 1 = false;          ///< A replacement is waiting to be primed.
    bool awaited : 1 = false;         ///< A draw has blocked on it.
    bool touched_by_draw : 1 = false; ///< `touched` is a draw's stamp, which `record_as` has moved there.
    bool cold : 1 = false;
    bool wants_parts : 1 = false;
    bool wants_optimizing : 1 = false;
    bool has_parts : 1 = false;   ///< They have been compiled for its present edition.
    bool behind : 1 = false;      ///< Its reload is waiting for content.
    bool has_failure : 1 = false; ///< The report lists it.
};
static_assert(sizeof(Slot) <= 128, "a game may know a million PSOs");

[[nodiscard]] inline Slot& slot_of(Handle handle) {
    assert(handle);
    return *static_cast<Slot*>(handle.slot());
}

} // namespace pso::runtime
