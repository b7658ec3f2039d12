// The times in a list come from players' and testers' clocks, which may be wrong. Any thread may call anything here.
#pragma once

#include "base/clock.hpp"

#include <cstdint>
#include <utility>

namespace pso::list {

/// Whether a launch has a date that cannot have come yet. A day allows for clocks that are set to the wrong time zone.
[[nodiscard]] inline bool is_ahead(std::int64_t launch, std::int64_t now = seconds_since_1970()) {
    constexpr std::int64_t day = 86'400;
    // A clock that reads earlier than this has been reset, and is no judge of others.
    constexpr std::int64_t start_of_2025 = 1'735'689'600;
    return now >= start_of_2025 && launch > now + day;
}

/// Whether launch `a` counts as later than `b`. One that is ahead would otherwise outrank every real launch until its
/// date came, so it is later only than no launch at all.
[[nodiscard]] inline bool is_later(std::int64_t a, std::int64_t b, std::int64_t now = seconds_since_1970()) {
    const auto order = [now](std::int64_t launch) { return std::pair(launch > 0 && !is_ahead(launch, now), launch); };
    return order(a) > order(b);
}

} // namespace pso::list
