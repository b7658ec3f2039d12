#include "runtime/batch_state.hpp"
#include "runtime/runtime.hpp"

#include <algorithm>

namespace pso {
namespace runtime {

BatchState::BatchState(std::shared_ptr<Lifeline<Runtime>> owner, std::vector<Member> batch_members,
                       double priming_weight)
    : runtime(std::move(owner)),
      members(std::move(batch_members)),
      total_(static_cast<std::uint32_t>(members.size())),
      priming_weight_(priming_weight),
      unsettled_(total_),
      unfinished_(total_) {
    for (Member& member : members) {
        member.batch = this;
        total_cost_ += member.cost;
        left_in_shard[static_cast<std::size_t>(member.shard)] += member.want == Want::warm ? 1 : 0;
    }
}

void BatchState::add_settled(Verdict verdict) {
    ++total_;
    verdicts_[static_cast<std::size_t>(verdict)].add();
}

void BatchState::settle(const Member& member, Verdict verdict, bool finished) {
    verdicts_[static_cast<std::size_t>(verdict)].add();
    settled_cost_.add(member.cost);
    if (member.stage == Member::Stage::unattached) {
        free_cost_.add(member.cost);
    }
    if (finished) {
        finish(member);
    }
    unsettled_.fetch_sub(1, std::memory_order_release);
}

void BatchState::finish(const Member& member) {
    finished_cost_.add(member.cost);
    unfinished_.fetch_sub(1, std::memory_order_release);
}

void BatchState::worked(Nanoseconds start, Nanoseconds now) {
    started_ = std::min(started_, start);
    elapsed_.store((now - started_).count(), std::memory_order_relaxed);
}

Progress BatchState::progress() const {
    const bool finished = done();
    const auto count = [&](Verdict verdict) {
        return static_cast<std::uint32_t>(verdicts_[static_cast<std::size_t>(verdict)].get());
    };
    Progress progress{.total = total_,
                      .ready = count(Verdict::ready),
                      .failed = count(Verdict::failed),
                      .skipped = count(Verdict::skipped),
                      .not_yet = count(Verdict::not_yet),
                      .cancelled = count(Verdict::cancelled),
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
    const std::chrono::duration<double, std::nano> elapsed(elapsed_.load(std::memory_order_relaxed));
    progress.time_left.reset();
    if (earned >= enough_to_go_by && elapsed.count() > 0) {
        progress.time_left = std::chrono::round<std::chrono::milliseconds>(elapsed * (1 - fraction) / earned);
    }
    return progress;
}

} // namespace runtime

bool Batch::done() const {
    return state_ == nullptr || state_->done();
}

Progress Batch::progress() const {
    return state_ != nullptr ? state_->progress() : Progress{.fraction = 1, .time_left = std::chrono::milliseconds(0)};
}

void Batch::wait() const {
    set_priority(Priority::high);
    (void)wait_for(Nanoseconds::max());
}

bool Batch::wait_for(Nanoseconds timeout) const {
    if (state_ == nullptr) {
        return true;
    }
    state_->runtime->visit([&](runtime::Runtime& runtime) { runtime.wait(*state_, timeout); });
    return state_->settled();
}

void Batch::set_priority(Priority priority) const {
    if (state_ != nullptr) {
        state_->runtime->visit([&](runtime::Runtime& runtime) { runtime.set_priority(*state_, priority); });
    }
}

void Batch::cancel() const {
    if (state_ != nullptr) {
        state_->runtime->visit([&](runtime::Runtime& runtime) { runtime.cancel(*state_); });
    }
}

void Batch::mark_cold() const {
    if (state_ != nullptr) {
        state_->runtime->visit([&](runtime::Runtime& runtime) { runtime.mark_cold(*state_); });
    }
}

} // namespace pso
