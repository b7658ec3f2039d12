#pragma once

#include <psocache/flags.hpp>

#include <atomic>
#include <bit>
#include <cstdint>

namespace pso::schedule {

/// Lanes are served in this order.
enum class Lane : std::uint8_t {
    urgent, ///< A draw has missed.
    reload,
    paced, ///< Play is about to need it. It goes on during play, at a width of its own.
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
enum class Family : std::uint32_t {
    none = 0,
    shared = ~std::uint32_t{0}, ///< The pool's own jobs, for `Pool::share`.
};

/// The scheduler's part of a unit of work, which is embedded in it. Being run is only an invitation: the owner decides
/// then what there is to do, which may be nothing.
struct Job {
    Family family = Family::none;
};

/// A job that belongs to no Queue. Any thread may ask for it to be run, without a lock or an allocation.
class LooseJob : public Job {
public:
    explicit LooseJob(Family job_family = Family::none) : Job{job_family} {}

    /// The lanes in which it has been asked for. Asking again does nothing until the owner has withdrawn the lane.
    [[nodiscard]] LaneSet requests() const { return LaneSet::from_bits(requests_.load() & ~in_intake); }
    void withdraw(LaneSet lanes) {
        if (!(requests() & lanes).empty()) {
            requests_.fetch_and(static_cast<std::uint8_t>(~lanes.bits()));
        }
    }

private:
    friend class Intake;
    friend class Lanes;

    static constexpr std::uint8_t in_intake = 0x80;

    /// Holds a bit for each lane, and `in_intake`. It is sequentially consistent for the sake of `Pool::submit`.
    std::atomic<std::uint8_t> requests_{0};
    /// Holds a bit for each lane that has an entry for this job. The pool's mutex guards it.
    std::uint8_t entries_ = 0;
    /// Belongs to whoever set `in_intake`, and then to the consumer that will clear it.
    LooseJob* next_ = nullptr;
};

} // namespace pso::schedule
