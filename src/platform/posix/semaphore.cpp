#include "platform/thread.hpp"

#ifdef __APPLE__
#include <dispatch/dispatch.h>
#else
#include <semaphore.h>
#endif

#include <algorithm>
#include <cerrno>

namespace pso::platform {
namespace {

/// Callers wait again, so a day is as good as for ever, and it cannot overflow.
std::chrono::nanoseconds at_most_a_day(std::chrono::nanoseconds timeout) {
    return std::min<std::chrono::nanoseconds>(timeout, std::chrono::hours(24));
}

} // namespace

#ifdef __APPLE__ // Its `sem_init` always fails.

struct Semaphore::Native {
    dispatch_semaphore_t semaphore = dispatch_semaphore_create(0);
};

Semaphore::Semaphore() : native_(std::make_unique<Native>()) {}

Semaphore::~Semaphore() {
    dispatch_release(native_->semaphore);
}

void Semaphore::post() {
    dispatch_semaphore_signal(native_->semaphore);
}

void Semaphore::wait() {
    dispatch_semaphore_wait(native_->semaphore, DISPATCH_TIME_FOREVER);
}

bool Semaphore::wait_for(std::chrono::nanoseconds timeout) {
    const dispatch_time_t until = dispatch_time(DISPATCH_TIME_NOW, at_most_a_day(timeout).count());
    return dispatch_semaphore_wait(native_->semaphore, until) == 0;
}

#else

struct Semaphore::Native {
    sem_t semaphore;
};

Semaphore::Semaphore() : native_(std::make_unique<Native>()) {
    sem_init(&native_->semaphore, 0, 0);
}

Semaphore::~Semaphore() {
    sem_destroy(&native_->semaphore);
}

void Semaphore::post() {
    sem_post(&native_->semaphore);
}

void Semaphore::wait() {
    while (sem_wait(&native_->semaphore) != 0 && errno == EINTR) {
    }
}

bool Semaphore::wait_for(std::chrono::nanoseconds timeout) {
    using namespace std::chrono;
    const nanoseconds deadline = system_clock::now().time_since_epoch() + at_most_a_day(timeout);
    timespec until{};
    until.tv_sec = static_cast<time_t>(duration_cast<seconds>(deadline).count());
    until.tv_nsec = static_cast<long>((deadline % seconds(1)).count());
    while (sem_timedwait(&native_->semaphore, &until) != 0) {
        if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

#endif

} // namespace pso::platform
