#pragma once

#include <psocache/report.hpp>

#include <chrono>

namespace pso::test {

/// A short run in which no field has its default. tests/golden/v1.psorun holds it, so it never changes.
[[nodiscard]] inline Report sample_run() {
    using std::chrono::milliseconds;
    return {
        .device = "Fake GPU",
        .stats = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, milliseconds(17)},
        .rejected = {{"cache/07.psoshard", Refusal::payload_damaged, "a flipped bit"}},
        .failures = {{{1, 2}, "water", {Errc::unsupported, "no wide lines"}}},
        .misses = {{{3, 4}, "rock", 2, false, {5, 6}, "rock 1x", {{"targets.samples", "4", "1"}}},
                   {{7, 8}, "glass", 3, true}},
        .frames = {{milliseconds(100), milliseconds(16), milliseconds(1)},
                   {milliseconds(116), milliseconds(96), milliseconds(2), milliseconds(79), milliseconds(80), 1},
                   {milliseconds(212), milliseconds(16), milliseconds(1), {}, {}, 1}},
        .creations = {{{5, 6}, "rock 1x", Report::Work::compile, false, 0, milliseconds(5), milliseconds(30)},
                      {{9, 1}, "sky", Report::Work::cache_hit, false, 1, milliseconds(6), milliseconds(1)},
                      {{3, 4}, "rock", Report::Work::compile, true, 2, milliseconds(120), milliseconds(79)}},
    };
}

/// The same with what the second version adds. tests/golden/v2.psorun holds it.
[[nodiscard]] inline Report sample_early_run() {
    using std::chrono::milliseconds;
    Report run = sample_run();
    run.stats.generic_draws = 18;
    run.margins = {{milliseconds(100), milliseconds(400), 4}, {milliseconds(212), milliseconds(900), 2}};
    return run;
}

} // namespace pso::test
