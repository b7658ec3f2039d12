#include "platform/thread.hpp"

#include "base/text.hpp"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <climits>
#include <system_error>

namespace pso::platform {
namespace {

class PosixThread final : public Thread {
public:
    PosixThread(ThreadOptions options, std::function<void()> body)
        : options_(std::move(options)), body_(std::move(body)) {}

    ~PosixThread() override {
        if (started_) {
            pthread_join(thread_, nullptr);
        }
    }

    /// Zero, or an errno.
    [[nodiscard]] int start() {
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, std::max<std::size_t>(options_.stack_size, PTHREAD_STACK_MIN));
        const int error = pthread_create(&thread_, &attributes, &PosixThread::run, this);
        pthread_attr_destroy(&attributes);
        started_ = error == 0;
        return error;
    }

private:
    static void* run(void* argument) {
        const auto& self = *static_cast<const PosixThread*>(argument);
        constexpr std::size_t longest_name = 15;
        pthread_setname_np(pthread_self(), self.options_.name.substr(0, longest_name).c_str());
        if (self.options_.priority == ThreadPriority::low) {
            // Linux keeps a nice value for each thread. Only a privileged process could lower it again.
            setpriority(PRIO_PROCESS, static_cast<id_t>(gettid()), 19);
        }
        self.body_();
        return nullptr;
    }

    ThreadOptions options_;
    std::function<void()> body_;
    pthread_t thread_{};
    bool started_ = false;
};

} // namespace

Result<std::unique_ptr<Thread>> start_thread(ThreadOptions options, std::function<void()> body) {
    auto thread = std::make_unique<PosixThread>(std::move(options), std::move(body));
    if (const int error = thread->start(); error != 0) {
        return make_error(Errc::failed, "cannot start a thread: {}", std::generic_category().message(error));
    }
    return std::unique_ptr<Thread>(std::move(thread));
}

ThreadNumber thread_number() {
    return std::bit_cast<ThreadNumber>(pthread_self());
}

std::uint32_t core_count() {
    cpu_set_t allowed;
    const long count =
        sched_getaffinity(0, sizeof(allowed), &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    return static_cast<std::uint32_t>(std::max(count, 1L));
}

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
    // Callers wait again, so a day is as good as for ever, and it cannot overflow.
    const nanoseconds deadline = system_clock::now().time_since_epoch() + std::min<nanoseconds>(timeout, hours(24));
    const timespec until{.tv_sec = static_cast<time_t>(duration_cast<seconds>(deadline).count()),
                         .tv_nsec = static_cast<long>((deadline % seconds(1)).count())};
    while (sem_timedwait(&native_->semaphore, &until) != 0) {
        if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

} // namespace pso::platform
