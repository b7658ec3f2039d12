// Threads and semaphores of the operating system. `std::thread` cannot set a stack size, and with MinGW under Wine
// `std::atomic::wait` (so also latch, barrier and semaphore) hangs and `std::shared_mutex` breaks: use none of them.
#pragma once

#include <psocache/options.hpp>
#include <psocache/result.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace pso::platform {

struct ThreadOptions {
    std::string name{};
    std::size_t stack_size = std::size_t{1} << 20;
    ThreadPriority priority = ThreadPriority::normal;
};

/// A running thread. Destroying it joins.
class Thread {
public:
    virtual ~Thread() = default;
};

[[nodiscard]] Result<std::unique_ptr<Thread>> start_thread(ThreadOptions options, std::function<void()> body);

/// Tells apart the threads that are running.
enum class ThreadNumber : std::uintptr_t { none = 0 };
/// The calling thread's. It makes no system call, and is async-signal-safe.
[[nodiscard]] ThreadNumber thread_number();

/// The cores that this process may run on; at least 1.
[[nodiscard]] std::uint32_t core_count();

/// A counting semaphore that starts at zero. `post` takes no lock and does not allocate.
class Semaphore {
public:
    Semaphore();
    ~Semaphore();

    void post();
    void wait();
    /// False if the time ran out.
    [[nodiscard]] bool wait_for(std::chrono::nanoseconds timeout);

private:
    struct Native;
    std::unique_ptr<Native> native_;
};

} // namespace pso::platform
