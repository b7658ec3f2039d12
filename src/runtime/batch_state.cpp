#include "runtime/batch_state.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace pso::runtime {

void BatchState::add_settled(Outcome outcome) {
    ++total_;
    outcomes_[static_cast<std::size_t>(outcome)].add();
}

void BatchState::set_members(std::vector<Member> batch_members, double priming_weight) {
    members = std::move(batch_members);
    if (playhead != nullptr) {
        std::ranges::stable_sort(members, {}, &Member::due_ms);
        playhead->set_members(members);
    }
    priming_weight_ = priming_weight;
    total_ += static_cast<std::uint32_t>(members.size());
    for (Member& member : members) {
        member.batch = this;
        total_cost_ += member.cost;
    }
    left_.store(members.size() * (one_unfinished + 1), std::memory_order_relaxed);
}

BatchState::Milestones BatchState::settle(std::uint32_t cost, Outcome outcome, bool took_work, bool finished) {
    outcomes_[static_cast<std::size_t>(outcome)].add();
    settled_cost_.add(cost);
    if (!took_work) {
        free_cost_.add(cost);
    }
    if (finished) {
        finished_cost_.add(cost);
    }
    return count_down(finished ? one_unfinished + 1 : 1);
}

BatchState::Milestones BatchState::finish(std::uint32_t cost) {
    finished_cost_.add(cost);
    return count_down(one_unfinished);
}

BatchState::Milestones BatchState::count_down(std::uint64_t step) {
    const std::uint64_t left = left_.fetch_sub(step) - step;
    return {.settled = (step & unsettled_mask) != 0 && (left & unsettled_mask) == 0, .done = left == 0};
}

void BatchState::hold(Member& member) {
    const std::lock_guard lock(held_mutex_);
    held_.push_back(&member);
    holds_any_.store(true);
}

std::vector<schedule::Job*> BatchState::take_held() {
    const std::lock_guard lock(held_mutex_);
    if ((left_.load() & unsettled_mask) > held_.size()) {
        return {};
    }
    holds_any_.store(false);
    return std::exchange(held_, {});
}

void BatchState::worked(Span span) {
    Nanoseconds started = started_.load(std::memory_order_relaxed);
    while (span.start < started && !started_.compare_exchange_weak(started, span.start, std::memory_order_relaxed)) {
    }
    elapsed_.store(span.end - std::min(started, span.start), std::memory_order_relaxed);
}

void BatchState::count_gone(const std::string& message) {
    if (gone_.fetch_add(1, std::memory_order_relaxed) == 0) {
        first_gone_ = message;
    }
}

std::string BatchState::sum_up_gone() const {
    const std::uint32_t gone = gone_.load(std::memory_order_relaxed);
    if (gone == 0 || (gone == 1 && forgotten == 0)) {
        return first_gone_;
    }
    return fmt::format("the content of {} PSOs of a batch is gone{}; the first is {}", gone,
                       forgotten > 0 ? fmt::format(", besides {} that were left out for that reason", forgotten) : "",
                       first_gone_);
}

Progress BatchState::progress() const {
    const bool finished = done();
    const auto count = [&](Outcome outcome) {
        return static_cast<std::uint32_t>(outcomes_[static_cast<std::size_t>(outcome)].get());
    };
    Progress progress{.total = total_,
                      .ready = count(Outcome::ready),
                      .failed = count(Outcome::failed),
                      .skipped = count(Outcome::skipped),
                      .not_yet = count(Outcome::not_yet),
                      .cancelled = count(Outcome::cancelled),
                      .fraction = 1,
                      .time_left = std::chrono::milliseconds(0)};
    if (finished) {
        return progress;
    }

    const auto share = [&](const Counter& cost) {
        return static_cast<double>(cost.get()) / static_cast<double>(total_cost_);
    };
    const double fraction = (share(settled_cost_) + priming_weight_ * share(finished_cost_)) / (1 + priming_weight_);
    progress.fraction = std::min(static_cast<float>(fraction), 0.9999F);

    constexpr double enough_to_go_by = 0.01;
    const double earned = fraction - share(free_cost_);
    const std::chrono::duration<double, std::nano> elapsed = elapsed_.load(std::memory_order_relaxed);
    progress.time_left.reset();
    if (earned >= enough_to_go_by && elapsed.count() > 0) {
        progress.time_left = std::chrono::round<std::chrono::milliseconds>(elapsed * (1 - fraction) / earned);
    }
    return progress;
}

Headway BatchState::headway() const {
    const bool finished = done();
    const Progress now = progress();
    return playhead != nullptr && !finished
               ? playhead->headway(now)
               : Headway{.playable = finished, .fraction = now.fraction, .time_left = now.time_left};
}

} // namespace pso::runtime
