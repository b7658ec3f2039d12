#include "runtime/playhead.hpp"

#include "runtime/batch_state.hpp"

#include <algorithm>

namespace pso::runtime {
namespace {

using list::Seconds;
using std::chrono::milliseconds;

/// How many members past a position are looked at for each frame.
constexpr std::size_t lookout = 256;
// A draw that is far ahead of its turn brings forward what was recorded this near to it.
constexpr std::size_t members_before_detour = 32;
constexpr Seconds time_before_detour{1};
constexpr Seconds time_after_detour{5};
/// Play is taken to have kept to the recording for this long before it began, which steadies the first estimates.
constexpr Seconds inertia{2};
constexpr double fastest_pace = 4;

constexpr std::uint64_t compiles_to_go_by = 8;
/// The speed is that of the last one or two runs of this many compiles.
constexpr std::uint64_t compiles_to_remember = 256;

Seconds due_of(const Member& member) {
    return milliseconds(member.due_ms);
}

} // namespace

Playhead::Playhead(const Start& start) : start_(start), play_time_(start.play_time), position_(start.position) {}

void Playhead::set_members(std::span<const Member> members) {
    members_ = {members.begin(), std::ranges::lower_bound(members, Usage::never, {}, &Member::due_ms)};
    double total_cost = 0;
    for (const Member& member : members_) {
        if (const std::uint32_t due_ms = list::step_of(member.due_ms);
            steps_.empty() || steps_.back().due_ms != due_ms) {
            steps_.emplace_back(due_ms);
        }
        Step& step = steps_.back();
        step.longest = std::max(step.longest, member.cost);
        step.unsettled_cost.add(member.cost);
        step.unfinished.fetch_add(1, std::memory_order_relaxed);
        total_cost += member.cost;
        sightings_.push_back(member.slot->history.drawn() ? Sighting::before_the_batch : Sighting::none);
    }
    // Costs are in microseconds, or all 1 if the list has none. With nothing to go by, compiles are taken to be slow.
    const double mean_cost = total_cost / static_cast<double>(std::max<std::size_t>(members_.size(), 1));
    first_guess_ = start_.compile_time.count() > 0 ? Seconds(start_.compile_time) / std::max(mean_cost, 1.0)
                   : mean_cost > 1                 ? Seconds(std::chrono::microseconds(2))
                                                   : Seconds(1);
}

Playhead::Step* Playhead::step_of(const Member& member) {
    return member.due_ms != Usage::never
               ? &*std::ranges::lower_bound(steps_, list::step_of(member.due_ms), {}, &Step::due_ms)
               : nullptr;
}

void Playhead::count_work(const Member& member, Nanoseconds duration, schedule::Load load) {
    // Hits say nothing of what is to come, since an earlier launch may have ended halfway through the batch. A member
    // that needed no creation, because it shares one, belongs with the creations around it.
    if (load != schedule::Load::unknown) {
        compiling_.store(load == schedule::Load::compile, std::memory_order_relaxed);
    }
    if (load == schedule::Load::compile ||
        (load == schedule::Load::unknown && compiling_.load(std::memory_order_relaxed))) {
        compile_ns_.add(duration.count());
        compiled_cost_.add(member.cost);
        compiles_.add(load == schedule::Load::compile ? 1 : 0);
    }
}

void Playhead::count_settled(const Member& member) {
    if (Step* const step = step_of(member)) {
        step->unsettled_cost.add(-std::int64_t{member.cost});
    }
    if (member.stage != Member::Stage::unattached && member.slot->history.get().first_draw == FirstDraw::late) {
        note_late(member);
    }
}

void Playhead::note_late(const Member& member) {
    if (member.due_ms != Usage::never) {
        late_.store(static_cast<std::size_t>(&member - members_.data()), std::memory_order_relaxed);
    }
}

void Playhead::count_finished(const Member& member) {
    if (Step* const step = step_of(member)) {
        step->unfinished.fetch_sub(1, std::memory_order_release);
    }
}

Headway Playhead::headway(const Progress& progress) const {
    Headway headway{.playable = playable(), .fraction = 1, .time_left = milliseconds(0)};
    if (!headway.playable) {
        headway.fraction = fraction_.load(std::memory_order_relaxed);
        headway.time_left = progress.time_left;
        if (progress.time_left) {
            headway.time_left =
                std::chrono::round<milliseconds>(*progress.time_left * head_start_.load(std::memory_order_relaxed));
        }
    }
    if (const std::optional<Seconds> left = in_hand()) {
        headway.in_hand = std::chrono::floor<milliseconds>(*left);
    }
    return headway;
}

bool Playhead::is_drawn(std::size_t member) const {
    return sightings_[member] != Sighting::before_the_batch && members_[member].slot->history.drawn();
}

void Playhead::follow(Nanoseconds play_time, std::vector<Slot*>& nearby) {
    position_ += std::max(play_time - play_time_, Nanoseconds{});
    play_time_ = std::max(play_time, play_time_);
    const auto catch_up = [&] {
        next_ = static_cast<std::size_t>(std::ranges::upper_bound(members_, position_, {}, due_of) - members_.begin());
    };
    catch_up();

    // Each PSO that is drawn before its time moves the position on by one member, so a stray one changes little.
    std::size_t early = 0;
    for (std::size_t member = next_; member < std::min(next_ + lookout, members_.size()); ++member) {
        if (sightings_[member] == Sighting::none && is_drawn(member)) {
            sightings_[member] = Sighting::counted;
            ++early;
        }
    }
    if (early > 0) {
        position_ = due_of(members_[next_ + early - 1]);
        catch_up();
    }
    pace_ = std::min((position_ - start_.position + inertia) / (play_time_ - start_.play_time + inertia), fastest_pace);
    follow_detour(nearby);
}

void Playhead::follow_detour(std::vector<Slot*>& nearby) {
    const std::size_t late = late_.exchange(nowhere, std::memory_order_relaxed);
    detour_ = late != nowhere ? late : detour_;
    detour_in_hand_.reset();
    if (detour_ == nowhere || detour_ < next_) {
        detour_ = nowhere;
        return;
    }
    for (std::size_t member = detour_, end = std::min(detour_ + lookout, members_.size()); member < end; ++member) {
        if (due_of(members_[member]) <= due_of(members_[detour_]) + time_after_detour && is_drawn(member)) {
            detour_ = member;
        }
    }

    const Seconds here = due_of(members_[detour_]);
    const auto bring_forward = [&](const Member& member) {
        const History::Value history = member.slot->history.get();
        if (history.foresight == Foresight::asked && history.first_draw == FirstDraw::none &&
            member.slot->state().setback == Setback::none) {
            const Seconds away = std::max(due_of(member) - here, Seconds{}) / pace_;
            detour_in_hand_ = std::min(detour_in_hand_.value_or(away), away);
            if (!member.slot->requests().has(schedule::Lane::paced)) {
                nearby.push_back(member.slot);
            }
        }
    };
    for (const Member& member : members_.subspan(detour_, std::min(lookout, members_.size() - detour_))) {
        if (due_of(member) <= here + time_after_detour * pace_) {
            bring_forward(member);
        }
    }
    for (const Member& member : members_.first(detour_).last(std::min(members_before_detour, detour_))) {
        if (due_of(member) >= here - time_before_detour) {
            bring_forward(member);
        }
    }
}

Seconds Playhead::from_now(std::uint32_t due_ms) const {
    return std::max<Seconds>(milliseconds(due_ms) - position_, {}) / pace_;
}

Seconds Playhead::time_for_a_cost() {
    const Tally now{compiles_.get(), compiled_cost_.get(), compile_ns_.get()};
    if (now.count - newer_.count >= compiles_to_remember) {
        older_ = std::exchange(newer_, now);
    }
    const Seconds measured = Seconds(Nanoseconds(now.ns - older_.ns)) /
                             static_cast<double>(std::max<std::uint64_t>(now.cost - older_.cost, 1));
    return std::max(measured, now.count < compiles_to_go_by ? first_guess_ : Seconds(1e-12));
}

void Playhead::add_needs(std::vector<list::Need>& needs) {
    const Seconds unit = time_for_a_cost();
    const Seconds priming = priming_.get();
    std::optional<Seconds> in_hand = detour_in_hand_;
    for (const Step& step : steps_) {
        if (const std::uint32_t unfinished = step.unfinished.load(std::memory_order_acquire); unfinished > 0) {
            const Seconds due = from_now(step.due_ms);
            const auto cost = static_cast<double>(std::max<std::uint64_t>(step.unsettled_cost.get(), 1));
            needs.push_back(
                {.due = due, .work = unit * cost, .longest = unit * step.longest, .priming = priming * unfinished});
            in_hand = std::min(in_hand.value_or(due), due);
        }
    }
    in_hand_.store(in_hand ? std::chrono::floor<Nanoseconds>(*in_hand) : Nanoseconds::max(), std::memory_order_relaxed);
}

Seconds Playhead::next_due() const {
    const auto next = std::ranges::find_if(steps_, [](const Step& step) { return step.unsettled_cost.get() > 0; });
    return from_now(next != steps_.end() ? next->due_ms : Usage::never);
}

std::optional<Seconds> Playhead::in_hand() const {
    const Nanoseconds left = in_hand_.load(std::memory_order_relaxed);
    return left != Nanoseconds::max() ? std::optional<Seconds>(left) : std::nullopt;
}

bool Playhead::set_head_start(double share, const Progress& progress) {
    share = primes_slowly() ? 1 : share;
    if (share <= 0) {
        return !playable_.exchange(true, std::memory_order_release);
    }
    const double done = progress.fraction;
    const auto fraction = static_cast<float>(std::min(done / (done + share * (1 - done)), 0.9999));
    fraction_.store(std::max(fraction, fraction_.load(std::memory_order_relaxed)), std::memory_order_relaxed);
    head_start_.store(static_cast<float>(share), std::memory_order_relaxed);
    return false;
}

} // namespace pso::runtime
