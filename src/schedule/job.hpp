#pragma once

#include <psocache/flags.hpp>

#include <atomic>
#include <bit>
#include <cstdint>

namespace pso::schedule {

/// Served in this order.
enum class Lane : std::uint8_t {
    urgent, ///< A draw has missed.
    reload,
    high,
    normal,
    low,
    optimize, ///< Replaces a pipeline that already draws.
    none,
};
using LaneSet = Flags<Lane>;

[[nodiscard]] constexpr Lane first_of(LaneSet lanes) {
    return static_cast<Lane>(std::countr_zero((lanes | LaneSet{Lane::none}).bits()));
}

/// Jobs of one family have the same shaders. Side by side, compiles repeat work and cache hits wait for each other.
enum class Family : std::uint32_t { none = 0 };

/// The scheduler's part of a unit of work, embedded in it so that submitting allocates nothing. Being run is only an
/// invitation: the owner decides then what there is to do, which may be nothing.
class Job {
public:
    explicit Job(Family family = Family::none) : family_(family) {}

    [[nodiscard]] Family family() const { return family_; }

    /// The lanes that `Pool::submit` has asked for. They hold the job up in the queue until the owner clears them.
    [[nodiscard]] LaneSet requests() const { return LaneSet::from_bits(requests_.load() & ~in_intake); }
    void clear_requests() { requests_.fetch_and(in_intake); }

private:
    friend class Intake;
    friend class Lanes;

    static constexpr std::uint8_t in_intake = 0x80;

    /// Belongs to whoever set `in_intake`, then to the consumer that will clear it.
    Job* next_ = nullptr;
    Family family_;
    /// Lane bits and `in_intake`. Sequentially consistent: see `Pool::submit`.
    std::atomic<std::uint8_t> requests_{0};

    // Guarded by the pool's mutex.
    Lane lane_ = Lane::none;
    std::uint8_t entries_ = 0; ///< A bit for each lane that holds an entry for it, live or left over.
};

} // namespace pso::schedule
