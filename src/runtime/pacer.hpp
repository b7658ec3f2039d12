#pragma once

#include "runtime/batch_state.hpp"
#include "runtime/play_clock.hpp"
#include "schedule/throttle.hpp"

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

namespace pso::runtime {

/// Keeps the batches that start early ahead of play. It says when they are playable, which of them goes first and on
/// how many workers. Any thread may call any function, with no lock held.
class Pacer {
public:
    Pacer(schedule::Pool& pool, const PlayClock& play, Trace& trace)
        : pool_(pool), play_(play), trace_(trace), throttle_(pool.most_paced()) {}

    /// The batch has a Playhead, and has been submitted.
    void add(std::shared_ptr<BatchState> batch);
    /// Call it after a change of phase, of the worker limit, or of the lane that the engine wants.
    void replan();
    /// Call it after some work. It does nothing if another thread is planning, so it never waits.
    void advance();
    /// The same after a frame of play.
    void end_frame(Nanoseconds length);

private:
    using Lock = std::unique_lock<std::mutex>;

    /// Decides, unlocks, and then tells the pool, where an executor may run a job at once.
    void plan(Lock& lock, std::optional<Nanoseconds> frame = {});
    // These need the lock held.
    [[nodiscard]] bool find_playable();
    [[nodiscard]] bool assign_lanes();
    [[nodiscard]] std::uint32_t choose_width() const;
    void trace_margin();

    schedule::Pool& pool_;
    const PlayClock& play_;
    Trace& trace_;
    std::atomic<bool> active_{false}; ///< There are batches. It only spares taking the lock.
    /// What the last plan chose, or `usual`. Whoever tells the pool reads it again afterwards.
    std::atomic<std::uint32_t> width_{usual};
    static constexpr std::uint32_t usual = ~std::uint32_t{0};

    std::mutex mutex_;
    std::vector<std::shared_ptr<BatchState>> batches_;
    std::vector<list::Need> needs_; ///< Of all batches together, since they share the workers.
    schedule::Throttle throttle_;
    Nanoseconds last_frame_{};
    std::optional<Nanoseconds> last_margin_;
};

} // namespace pso::runtime
