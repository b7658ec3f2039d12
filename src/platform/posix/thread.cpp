#include "platform/thread.hpp"

#include "base/text.hpp"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>
#ifndef __APPLE__
#include <sys/syscall.h>
#endif

#include <algorithm>
#include <bit>
#include <climits>
#include <system_error>

namespace pso::platform {
namespace {

void describe_this_thread(const ThreadOptions& options) {
#ifdef __APPLE__
    constexpr std::size_t longest_name = 63;
    pthread_setname_np(options.name.substr(0, longest_name).c_str());
    // The class below this one also throttles the thread's reading and writing.
    pthread_set_qos_class_self_np(
        options.priority == ThreadPriority::low ? QOS_CLASS_UTILITY : QOS_CLASS_USER_INITIATED, 0);
#else
    constexpr std::size_t longest_name = 15;
    pthread_setname_np(pthread_self(), options.name.substr(0, longest_name).c_str());
    if (options.priority == ThreadPriority::low) {
        // Linux keeps a nice value for each thread. Only a privileged process could lower it again.
        // glibc has no `gettid` before 2.30.
        setpriority(PRIO_PROCESS, static_cast<id_t>(syscall(SYS_gettid)), 19);
    }
#endif
}

/// macOS refuses a stack that is not a whole number of pages.
std::size_t stack_size_for(std::size_t wanted) {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    return (std::max<std::size_t>(wanted, PTHREAD_STACK_MIN) + page - 1) / page * page;
}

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
        pthread_attr_setstacksize(&attributes, stack_size_for(options_.stack_size));
        const int error = pthread_create(&thread_, &attributes, &PosixThread::run, this);
        pthread_attr_destroy(&attributes);
        started_ = error == 0;
        return error;
    }

private:
    static void* run(void* argument) {
        const auto& self = *static_cast<const PosixThread*>(argument);
        describe_this_thread(self.options_);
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
#ifndef __APPLE__
    if (cpu_set_t allowed; sched_getaffinity(0, sizeof(allowed), &allowed) == 0) {
        return static_cast<std::uint32_t>(std::max(CPU_COUNT(&allowed), 1));
    }
#endif
    return static_cast<std::uint32_t>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 1L));
}

} // namespace pso::platform
