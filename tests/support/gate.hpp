// Holding and awaiting threads without sleeps. Every wait gives up, failing the test, rather than hang it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <mutex>

namespace pso::test {

/// How long a test waits for something that must happen. Only a failing test ever waits this long.
inline constexpr std::chrono::seconds patience{60};

/// Holds the threads that call `pass` until the test lets them through. Any thread may call any function.
class Gate {
public:
    /// Arrives, then waits to be let through.
    void pass();
    /// Lets everyone through, now and later.
    void open();
    /// Lets `count` more through, in order of arrival.
    void admit(std::size_t count = 1);

    /// Waits until `count` have arrived in all, those already through included.
    void await_arrivals(std::size_t count = 1);
    [[nodiscard]] std::size_t arrivals() const;

private:
    mutable std::mutex mutex_;
    std::condition_variable changed_;
    std::size_t arrivals_ = 0;
    std::size_t admitted_ = 0;
    bool open_ = false;
};

} // namespace pso::test
