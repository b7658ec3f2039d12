#include "support/gate.hpp"

#include <gtest/gtest.h>

namespace pso::test {

void Gate::pass() {
    std::unique_lock lock(mutex_);
    const std::size_t ticket = arrivals_++;
    changed_.notify_all();
    if (!changed_.wait_for(lock, patience, [&] { return open_ || ticket < admitted_; })) {
        ADD_FAILURE() << "a thread was never let through the gate";
        open_ = true;
    }
}

void Gate::open() {
    const std::lock_guard lock(mutex_);
    open_ = true;
    changed_.notify_all();
}

void Gate::admit(std::size_t count) {
    const std::lock_guard lock(mutex_);
    admitted_ += count;
    changed_.notify_all();
}

void Gate::await_arrivals(std::size_t count) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait_for(lock, patience, [&] { return arrivals_ >= count; })) {
        ADD_FAILURE() << "only " << arrivals_ << " of " << count << " threads reached the gate";
    }
}

std::size_t Gate::arrivals() const {
    const std::lock_guard lock(mutex_);
    return arrivals_;
}

} // namespace pso::test
