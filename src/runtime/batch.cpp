#include "runtime/batch_state.hpp"
#include "runtime/runtime.hpp"

namespace pso {

bool Batch::done() const {
    return state_ == nullptr || state_->done();
}

Progress Batch::progress() const {
    return state_ != nullptr ? state_->progress() : Progress{.fraction = 1, .time_left = std::chrono::milliseconds(0)};
}

Headway Batch::headway() const {
    return state_ != nullptr ? state_->headway()
                             : Headway{.playable = true, .fraction = 1, .time_left = std::chrono::milliseconds(0)};
}

void Batch::wait() const {
    set_priority(Priority::high);
    (void)wait_for(Nanoseconds::max());
}

bool Batch::wait_for(Nanoseconds timeout) const {
    if (state_ == nullptr || state_->settled()) {
        return true;
    }
    state_->runtime->visit([&](runtime::Runtime& runtime) { runtime.wait(*state_, runtime::Until::settled, timeout); });
    return state_->settled();
}

bool Batch::wait_playable(Nanoseconds timeout) const {
    if (state_ != nullptr && !state_->playable()) {
        state_->runtime->visit(
            [&](runtime::Runtime& runtime) { runtime.wait(*state_, runtime::Until::playable, timeout); });
    }
    return state_ == nullptr || state_->playable();
}

void Batch::set_priority(Priority priority) const {
    if (state_ != nullptr) {
        state_->runtime->visit([&](runtime::Runtime& runtime) { runtime.set_priority(*state_, priority); });
    }
}

void Batch::cancel() const {
    if (state_ != nullptr) {
        state_->runtime->visit([&](runtime::Runtime& runtime) { runtime.batches().cancel(*state_); });
    }
}

void Batch::mark_cold() const {
    if (state_ != nullptr) {
        state_->runtime->visit([&](runtime::Runtime& runtime) { runtime.batches().mark_cold(*state_); });
    }
}

} // namespace pso
