#pragma once

#include "base/clock.hpp"
#include "base/function_ref.hpp"
#include "runtime/graveyard.hpp"
#include "runtime/slot.hpp"
#include "runtime/stamps.hpp"
#include "runtime/telemetry.hpp"

#include <psocache/cache.hpp>

#include <atomic>
#include <cstdint>
#include <mutex>

namespace pso::runtime {

/// Decides how long pipelines live: it evicts those beyond the budget, and destroys those that no frame can be using.
/// Each call does a bounded amount of work. Any thread may call any function.
///
/// A draw only stamps its slot, so the roll is not kept in order. A pipeline that reaches the front and turns out to
/// have been used since it was filed is filed again.
class Residency {
public:
    /// Makes the slot let go of its pipeline, and answers false if it is too busy for that.
    using Evict = FunctionRef<bool(Slot&)>;

    /// One frame evicts at most this many pipelines, and destroys at most this many, each with the parts that it held.
    static constexpr std::uint32_t most_per_frame = 64;

    Residency(Backend& backend, const Options& options, const Clock& clock, Stamps& stamps);

    [[nodiscard]] Graveyard& graveyard() { return graveyard_; }
    [[nodiscard]] bool has_budget() const { return budget_ != 0; }
    [[nodiscard]] std::uint32_t living() const { return graveyard_.living(); }
    [[nodiscard]] std::uint64_t evicted() const { return evicted_.get(); }

    // These need the slot's lock.
    /// The slot has been given its pipeline, or is about to let go of it.
    void admit(Slot& slot);
    void leave(Slot& slot);
    /// The slot counts as just used, and no longer as cold.
    void touch(Slot& slot) const;
    /// The slot's pipeline goes before the others, unless it is drawn with or touched again.
    void cool(Slot& slot);

    /// Call it from one thread at a time, with no lock held.
    void end_frame(const FrameMarks& marks, Evict evict);
    /// A worker calls this for each pipeline that it makes, with no lock held. If frames are falling behind, it evicts
    /// and destroys a little more than it has added.
    void catch_up(Evict evict);

private:
    enum class Step : std::uint8_t { finished, refiled, evicted };

    /// Looks at the front of the roll, and evicts at most one slot.
    [[nodiscard]] Step step(Evict evict);
    /// Needs the mutex.
    void refile(Roll::iterator place, std::uint64_t rank);

    const std::uint32_t budget_;
    const std::uint32_t frames_ahead_;
    const Clock& clock_;
    Stamps& stamps_;
    Graveyard graveyard_;
    Counter evicted_;

    std::uint32_t frame_start_; ///< The stamp at which the present frame began. Only `end_frame` uses it.
    // These two only steer eviction, and order nothing.
    std::atomic<std::uint32_t> spared_from_{0}; ///< What has been used since this stamp is not evicted.
    std::atomic<bool> behind_{false};           ///< The last frame left work undone.

    /// Whoever evicts holds this, and others do not wait for it. It guards the next member.
    std::mutex evicting_;
    const Native* victim_ = nullptr; ///< Some of its slots have let go already. It is only compared.

    std::mutex mutex_; ///< It guards the roll, and is held for one entry at a time.
    Roll roll_;        ///< It stays empty without a budget.
};

} // namespace pso::runtime
