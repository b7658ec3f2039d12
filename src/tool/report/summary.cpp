#include "tool/report/summary.hpp"

#include <algorithm>
#include <map>

namespace pso::tool::report {
namespace {

constexpr double least_default_hitch_ms = 8;

/// For a miss without differences.
std::string_view plain_reason(const Report::Miss& miss) {
    return miss.late ? "precached, but not ready in time" : "nothing like it was precached";
}

std::vector<Cause> causes_of(const std::vector<Report::Miss>& misses) {
    std::map<std::string_view, std::size_t> counts;
    for (const Report::Miss& miss : misses) {
        if (miss.differences.empty()) {
            ++counts[plain_reason(miss)];
        }
        for (const Difference& difference : miss.differences) {
            ++counts[difference.field];
        }
    }
    std::vector<Cause> causes;
    causes.reserve(counts.size());
    for (const auto& [what, count] : counts) {
        causes.push_back({printable(what), count});
    }
    std::stable_sort(causes.begin(), causes.end(), [](const Cause& a, const Cause& b) { return a.misses > b.misses; });
    return causes;
}

Json counters_json(const Stats& stats) {
    return {{"hit", stats.hit},
            {"late", stats.late},
            {"missed", stats.missed},
            {"never_used", stats.never_used},
            {"cache_hits", stats.cache_hits},
            {"compiled", stats.compiled},
            {"linked", stats.linked},
            {"resident", stats.resident},
            {"evicted", stats.evicted},
            {"failed", stats.failed},
            {"unsupported", stats.unsupported},
            {"banned", stats.banned},
            {"outdated", stats.outdated},
            {"not_yet", stats.not_yet},
            {"stale", stats.stale},
            {"skipped_draws", stats.skipped_draws},
            {"generic_draws", stats.generic_draws},
            {"blocked_ms", milliseconds(stats.blocked)}};
}

Json miss_json(const Report::Miss& miss) {
    return {{"name", label(miss.name, miss.digest)},
            {"digest", to_string(miss.digest)},
            {"frame", miss.frame},
            {"late", miss.late},
            {"nearest", miss.nearest ? Json(label(miss.nearest_name, miss.nearest)) : Json()},
            {"why", explain(miss)}};
}

Json failure_json(const Report::Failure& failure) {
    return {{"name", label(failure.name, failure.digest)},
            {"digest", to_string(failure.digest)},
            {"code", to_string(failure.error.code)},
            {"message", printable(failure.error.message)}};
}

Json rejected_json(const RejectedFile& file) {
    return {{"path", printable(file.path)}, {"reason", to_string(file.reason)}, {"message", printable(file.message)}};
}

Json cause_json(const Cause& cause) {
    return {{"what", cause.what}, {"misses", cause.misses}};
}

template <class Record>
Json table_json(const std::vector<Record>& records, Json (*convert)(const Record&)) {
    Json table = Json::array();
    for (const Record& record : records) {
        table.push_back(convert(record));
    }
    return table;
}

} // namespace

Summary summarize(const Report& run, std::optional<double> hitch_ms) {
    std::vector<double> times;
    times.reserve(run.frames.size());
    for (const Report::Frame& frame : run.frames) {
        times.push_back(milliseconds(frame.duration));
    }
    std::sort(times.begin(), times.end());
    const auto percentile = [&](std::size_t percent) {
        return times.empty() ? 0 : times[(times.size() * percent + 99) / 100 - 1];
    };

    Summary summary{.median_frame_ms = percentile(50),
                    .p99_frame_ms = percentile(99),
                    .worst_frame_ms = percentile(100),
                    .hitch_ms = hitch_ms.value_or(std::max(percentile(50) / 2, least_default_hitch_ms)),
                    .causes = causes_of(run.misses)};
    for (const Report::Frame& frame : run.frames) {
        if (summary.is_hitch(frame)) {
            ++summary.hitches;
            summary.pipeline_hitches += lacked_a_pipeline(frame) ? 1 : 0;
        }
    }
    return summary;
}

std::string label(const std::string& name, Digest digest) {
    return name.empty() ? to_string(digest).substr(0, 12) : printable(name);
}

std::string explain(const Report::Miss& miss) {
    std::string text;
    for (const Difference& difference : miss.differences) {
        text += fmt::format("{}{} {}, precached with {}", text.empty() ? "" : "; ", difference.field, difference.wanted,
                            difference.known);
    }
    return printable(text.empty() ? plain_reason(miss) : text);
}

std::string_view name_of(Report::Work work) {
    switch (work) {
    case Report::Work::compile: return "compile";
    case Report::Work::cache_hit: return "cache hit";
    case Report::Work::part: return "part";
    case Report::Work::link: return "link";
    case Report::Work::prime: return "prime";
    }
    return "unknown";
}

Json to_json(const Report& run, const Summary& summary) {
    const auto tightest = std::ranges::min_element(run.margins, {}, &Report::Margin::in_hand);
    return {{"device", printable(run.device)},
            {"counters", counters_json(run.stats)},
            {"frames", run.frames.size()},
            {"creations", run.creations.size()},
            {"median_frame_ms", summary.median_frame_ms},
            {"p99_frame_ms", summary.p99_frame_ms},
            {"worst_frame_ms", summary.worst_frame_ms},
            {"hitch_ms", summary.hitch_ms},
            {"hitches", summary.hitches},
            {"pipeline_hitches", summary.pipeline_hitches},
            {"least_in_hand_ms", tightest != run.margins.end() ? Json(milliseconds(tightest->in_hand)) : Json()},
            {"causes", table_json(summary.causes, cause_json)},
            {"misses", table_json(run.misses, miss_json)},
            {"failures", table_json(run.failures, failure_json)},
            {"rejected", table_json(run.rejected, rejected_json)}};
}

} // namespace pso::tool::report
