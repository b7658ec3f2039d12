#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <utility>

namespace pso {

using Nanoseconds = std::chrono::nanoseconds;

/// The engine's monotonic clock, or the system's. Any thread may read it.
class Clock {
public:
    explicit Clock(std::function<Nanoseconds()> read = {}) : read_(std::move(read)) {}

    [[nodiscard]] Nanoseconds now() const {
        return read_ ? read_() : std::chrono::steady_clock::now().time_since_epoch();
    }

private:
    std::function<Nanoseconds()> read_;
};

/// For timed waits, which follow the system's clock whatever the engine's says. No timeout overflows it.
[[nodiscard]] inline std::chrono::steady_clock::time_point deadline_after(Nanoseconds timeout) {
    return std::chrono::steady_clock::now() + std::min<Nanoseconds>(timeout, std::chrono::hours(24 * 365));
}

/// The wall clock, as lists and files record it.
[[nodiscard]] inline std::int64_t seconds_since_1970() {
    return std::chrono::duration_cast<std::chrono::seconds>(std::chrono::system_clock::now().time_since_epoch())
        .count();
}

} // namespace pso
