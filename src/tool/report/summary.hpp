// What a run comes to, for the terminal, the page and the trace alike.
#pragma once

#include "tool/command.hpp"

#include <psocache/report.hpp>

#include <optional>
#include <string>

namespace pso::tool::report {

[[nodiscard]] inline double milliseconds(std::chrono::nanoseconds time) {
    return std::chrono::duration<double, std::milli>(time).count();
}

/// A field that set missed PSOs apart from their nearest precached ones, or the reason that there is none.
struct Cause {
    std::string what{};
    std::size_t misses = 0;
};

struct Summary {
    double median_frame_ms = 0;
    double p99_frame_ms = 0;
    double worst_frame_ms = 0;
    double hitch_ms = 0; ///< The stall from which a frame is a hitch.
    std::size_t hitches = 0;
    std::size_t pipeline_hitches = 0; ///< Those in which a draw missed or waited.
    std::vector<Cause> causes{};      ///< The commonest first.

    [[nodiscard]] bool is_hitch(const Report::Frame& frame) const { return milliseconds(frame.stall) >= hitch_ms; }
};

/// Without `hitch_ms`, a hitch takes half as long again as the median frame, and at least 8 ms longer.
[[nodiscard]] Summary summarize(const Report& run, std::optional<double> hitch_ms);

[[nodiscard]] inline bool lacked_a_pipeline(const Report::Frame& frame) {
    return frame.misses > 0 || frame.blocked.count() > 0;
}

/// The engine's name, made printable; for a PSO without one, the start of its digest.
[[nodiscard]] std::string label(const std::string& name, Digest digest);
/// "targets.samples 4, precached with 1"
[[nodiscard]] std::string explain(const Report::Miss& miss);
[[nodiscard]] std::string_view name_of(Report::Work work);

/// Everything but the frames and creations themselves.
[[nodiscard]] Json to_json(const Report& run, const Summary& summary);

/// One HTML file that fetches nothing.
[[nodiscard]] std::string page(const Report& run, const Summary& summary, std::string_view title);
/// In the Trace Event format, which Perfetto opens.
[[nodiscard]] std::string trace(const Report& run, const Summary& summary);

} // namespace pso::tool::report
