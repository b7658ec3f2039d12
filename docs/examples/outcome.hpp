#pragma once

#include <psocache/report.hpp>

#include <cinttypes>
#include <cstdio>

/// Prints how a launch went, and returns the exit status.
inline int print_outcome(const pso::Stats& stats) {
    std::printf("compiled %" PRIu64 ", cache hits %" PRIu64 ", missed %" PRIu64 "\n", stats.compiled, stats.cache_hits,
                stats.missed);
    return stats.skipped_draws == 0 ? 0 : 1;
}
