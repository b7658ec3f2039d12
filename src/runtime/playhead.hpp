#pragma once

#include "list/timetable.hpp"
#include "runtime/telemetry.hpp"
#include "schedule/pool.hpp"

#include <psocache/batch.hpp>

#include <atomic>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

namespace pso::runtime {

struct Member;
struct Slot;

/// Where play stands in a batch that starts early, what is left to do for each deadline, and how fast that goes here.
class Playhead {
public:
    struct Start {
        Nanoseconds play_time{};    ///< The PlayClock's reading.
        Nanoseconds position{};     ///< How much of the batch's timetable has been played already.
        Nanoseconds compile_time{}; ///< What earlier launches measured, or 0.
        bool primes_slowly = false; ///< Likewise.
    };

    explicit Playhead(const Start& start);
    /// Call it before any other function. The members are in order of their deadlines.
    void set_members(std::span<const Member> members);

    // Any thread may call these. They take no lock.
    void count_work(const Member& member, Nanoseconds duration, schedule::Load load);
    void count_settled(const Member& member);
    /// A draw has found the member not ready.
    void note_late(const Member& member);
    void count_priming(Nanoseconds duration) { priming_.add(duration); }
    void count_finished(const Member& member);
    [[nodiscard]] bool playable() const { return playable_.load(std::memory_order_acquire); }
    [[nodiscard]] Headway headway(const Progress& progress) const;

    // These are for the Pacer, and need its lock.
    /// Moves on to where play is. Adds to `nearby` the slots that have to come before their turn.
    void follow(Nanoseconds play_time, std::vector<Slot*>& nearby);
    /// Appends what is left to do, in order.
    void add_needs(std::vector<list::Need>& needs);
    /// When play needs the first member that has no outcome yet.
    [[nodiscard]] list::Seconds next_due() const;
    /// As of the last `add_needs`.
    [[nodiscard]] std::optional<list::Seconds> in_hand() const;
    /// Play has left the recorded order, and the PSOs around it are not all ready.
    [[nodiscard]] bool is_on_detour() const { return detour_in_hand_.has_value(); }
    /// Takes the share of the remaining work that has to come before play. True if that makes the batch playable.
    bool set_head_start(double share, const Progress& progress);

    /// Where the Pacer wants the batch, and where the engine does. Each has the writers' last word, and orders nothing.
    std::atomic<schedule::Lane> lane{schedule::Lane::none};
    std::atomic<schedule::Lane> engines_lane{schedule::Lane::normal};
    std::atomic<bool> keeps_engines_lane{false};

private:
    /// The members whose deadlines round to the same time.
    struct Step {
        explicit Step(std::uint32_t ms) : due_ms(ms) {}

        std::uint32_t due_ms;
        std::uint32_t longest = 0; ///< The largest cost.
        Counter unsettled_cost;
        /// Its release publishes the members' pipelines to whoever then finds the batch playable.
        std::atomic<std::uint32_t> unfinished{0};
    };
    /// The compiles so far.
    struct Tally {
        std::uint64_t count = 0;
        std::uint64_t cost = 0;
        std::uint64_t ns = 0;
    };
    enum class Sighting : std::uint8_t {
        none,
        before_the_batch, ///< Its draws say nothing of where play is.
        counted,          ///< It has moved the position.
    };
    static constexpr std::size_t nowhere = ~std::size_t{0};

    [[nodiscard]] Step* step_of(const Member& member);
    [[nodiscard]] list::Seconds from_now(std::uint32_t due_ms) const;
    /// A first draw compiles, so priming during play would be a hitch.
    [[nodiscard]] bool primes_slowly() const { return start_.primes_slowly || priming_.get() >= slow_priming; }
    [[nodiscard]] list::Seconds time_for_a_cost();
    /// Whether the member has had its first draw since the batch began.
    [[nodiscard]] bool is_drawn(std::size_t member) const;
    void follow_detour(std::vector<Slot*>& nearby);

    const Start start_;
    std::span<const Member> members_; ///< Only those with a deadline.
    std::deque<Step> steps_;
    list::Seconds first_guess_{}; ///< For a unit of cost.

    // Workers write these. They are statistics, and order nothing.
    Counter compiles_, compiled_cost_, compile_ns_;
    std::atomic<bool> compiling_{false};
    Mean priming_;
    std::atomic<std::size_t> late_{nowhere}; ///< The last member that a draw had to ask for.

    // The Pacer's lock guards these.
    Tally older_, newer_;
    Nanoseconds play_time_;
    list::Seconds position_;
    double pace_ = 1;      ///< Of play, against the recording.
    std::size_t next_ = 0; ///< The first member past the position.
    std::vector<Sighting> sightings_;
    std::size_t detour_ = nowhere;
    std::optional<list::Seconds> detour_in_hand_;

    // The Pacer publishes these.
    std::atomic<bool> playable_{false};
    std::atomic<float> fraction_{0};
    std::atomic<float> head_start_{1};
    std::atomic<Nanoseconds> in_hand_{Nanoseconds{}}; ///< `max` for none.
};

} // namespace pso::runtime
