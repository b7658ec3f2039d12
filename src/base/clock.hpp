#pragma once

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

/// The wall clock, as lists and files record it.
[[nodiscard]] inline std::int64_t seconds_since_1970() {
    return std::chrono::duration_cast<std::chrono::seconds>(std::chrono::system_clock::now().time_since_epoch())
        .count();
}

} // namespace pso
