#include "runtime/slot_lock.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace pso::runtime {
namespace {

bool is_on_this_thread(const Attempt* attempt) {
    return attempt->flight.owner().on_this_thread();
}

} // namespace

bool SlotLocks::wait_for_attempts(Errand& errand, Errand::Deadline deadline) {
    for (Stripe& stripe : stripes_) {
        std::unique_lock lock(stripe.mutex);
        const auto first_of_others = [&] {
            const auto found = std::find_if(stripe.attempts.begin(), stripe.attempts.end(), [](const Attempt* each) {
                return !each->stuck && !is_on_this_thread(each);
            });
            return found != stripe.attempts.end() ? *found : nullptr;
        };
        while (Attempt* const other = first_of_others()) {
            if (errand.wait(other->flight, lock, Need::end, deadline) != Waited::landed && first_of_others() == other) {
                return false;
            }
        }
    }
    return true;
}

void SlotLocks::wait_for_changes() {
    for (Stripe& stripe : stripes_) {
        const std::lock_guard lock(stripe.mutex);
    }
}

bool SlotLocks::inside_attempt() {
    return !attempts_on(std::this_thread::get_id()).empty();
}

std::vector<Attempt*> SlotLocks::attempts_on(std::thread::id thread) {
    std::vector<Attempt*> found;
    for (Stripe& stripe : stripes_) {
        const std::lock_guard lock(stripe.mutex);
        std::copy_if(stripe.attempts.begin(), stripe.attempts.end(), std::back_inserter(found),
                     [&](const Attempt* each) { return each->flight.owner().thread() == thread; });
    }
    return found;
}

SlotLock::SlotLock(SlotLocks& locks, Slot& slot, std::defer_lock_t tag)
    : slot_(slot),
      stripe_(locks.stripes_[reinterpret_cast<std::uintptr_t>(&slot) / sizeof(Slot) % locks.stripes_.size()]),
      guard_(stripe_.mutex, tag) {}

void SlotLock::unlock() {
    if (guard_) {
        guard_.unlock();
    }
    for (std::function<void()>& task : tasks_) {
        std::exchange(task, nullptr)();
    }
    tasks_.clear();
}

void SlotLock::discard(std::shared_ptr<const void> owned) {
    if (owned != nullptr) {
        afterwards([last = std::move(owned)] {});
    }
}

void SlotLock::end(Attempt& attempt) {
    std::erase(stripe_.attempts, &attempt);
    attempt.flight.land();
}

Attempt* SlotLock::attempt() const {
    const auto found = std::find_if(stripe_.attempts.rbegin(), stripe_.attempts.rend(),
                                    [&](const Attempt* each) { return each->slot == &slot_ && !each->stuck; });
    return found != stripe_.attempts.rend() ? *found : nullptr;
}

bool SlotLock::attempted_by_this_thread() const {
    return std::any_of(stripe_.attempts.begin(), stripe_.attempts.end(),
                       [&](const Attempt* each) { return each->slot == &slot_ && is_on_this_thread(each); });
}

void SlotLock::void_attempts() {
    for (Attempt* each : stripe_.attempts) {
        each->voided = each->voided || each->slot == &slot_;
    }
}

} // namespace pso::runtime
