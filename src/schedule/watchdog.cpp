#include "schedule/watchdog.hpp"

#include <algorithm>
#include <utility>

namespace pso::schedule {
namespace {

constexpr std::uint32_t ticks_in_timeout = 8;
/// Losing a thread means leaking everything, so a call that is just returning is waited for.
constexpr Nanoseconds last_chance = std::chrono::milliseconds(250);

} // namespace

Watchdog::Watchdog(Nanoseconds timeout, const std::string& thread_name, const Log& log, std::function<void()> on_start)
    : timeout_(timeout) {
    if (timeout <= Nanoseconds::zero()) {
        return;
    }
    if (auto thread = platform::start_thread({.name = thread_name}, [this, on_start = std::move(on_start)] {
            on_start();
            run();
        })) {
        thread_ = *std::move(thread);
    } else {
        log.warn("going on without a limit on the time of a compile: {}", thread.error().message);
    }
}

bool Watchdog::watch(Whose whose, FunctionRef<void()> call, FunctionRef<void()> give_up) {
    Watch watch{whose, give_up};
    std::unique_lock lock(mutex_);
    watches_.push_back(&watch);
    if (!std::exchange(ticking_, true)) {
        wake_.notify_one();
    }
    lock.unlock();
    call();
    lock.lock();
    changed_.wait(lock, [&] { return giving_up_ != &watch && !is_lost(watch); });
    std::erase(watches_, &watch);
    if (watch.given_up) {
        stuck_.fetch_sub(1, std::memory_order_relaxed);
        changed_.notify_all();
    }
    return watch.given_up;
}

bool Watchdog::is_lost(const Watch& watch) const {
    return watch.given_up && (closed_ || (closing_ && watch.whose == Whose::engines));
}

void Watchdog::run() {
    const auto overdue = [](const Watch* watch) { return !watch->given_up && watch->ticks > ticks_in_timeout; };
    std::unique_lock lock(mutex_);
    for (;;) {
        wake_.wait(lock, [&] { return ticking_ || ending_; });
        if (wake_.wait_until(lock, deadline_after(timeout_ / ticks_in_timeout), [&] { return ending_; })) {
            return;
        }
        for (Watch* watch : watches_) {
            ++watch->ticks;
        }
        for (auto late = watches_.begin();
             (late = std::find_if(watches_.begin(), watches_.end(), overdue)) != watches_.end();) {
            Watch& watch = **late;
            watch.given_up = true;
            stuck_.fetch_add(1, std::memory_order_relaxed);
            giving_up_ = &watch;
            lock.unlock();
            watch.give_up();
            lock.lock();
            giving_up_ = nullptr;
            changed_.notify_all();
        }
        ticking_ = watches_.size() > stuck();
    }
}

void Watchdog::begin_closing() {
    const std::lock_guard lock(mutex_);
    closing_ = true;
}

std::vector<std::thread::id> Watchdog::close() {
    std::unique_lock lock(mutex_);
    ending_ = true;
    wake_.notify_one();
    lock.unlock();
    thread_.reset();

    lock.lock();
    changed_.wait_until(lock, deadline_after(last_chance), [&] { return stuck() == 0; });
    closed_ = true;
    std::vector<std::thread::id> lost;
    for (const Watch* watch : watches_) {
        if (watch->given_up) {
            lost.push_back(watch->thread);
        }
    }
    return lost;
}

} // namespace pso::schedule
