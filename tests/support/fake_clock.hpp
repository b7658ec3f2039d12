#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>

namespace pso::test {

/// Time that passes only when told to. Any thread may call any function.
class FakeClock {
public:
    [[nodiscard]] std::chrono::nanoseconds now() const { return std::chrono::nanoseconds(now_.load()); }
    void advance(std::chrono::nanoseconds time) { now_ += time.count(); }

    /// For `Options::clock`. It must not outlive this object.
    [[nodiscard]] std::function<std::chrono::nanoseconds()> reader() const {
        return [this] { return now(); };
    }

private:
    /// Like a real clock, it does not start at zero. It orders nothing.
    std::atomic<std::int64_t> now_{1'000'000'000'000};
};

} // namespace pso::test
