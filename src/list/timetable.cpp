#include "list/timetable.hpp"

#include "base/text.hpp"
#include "list/replay.hpp"

#include <psocache/list_tools.hpp>

#include <algorithm>
#include <bit>
#include <map>

namespace pso::list {
namespace {

/// A recording that has only frame numbers is taken to have run this fast, which errs towards early deadlines.
constexpr std::uint64_t assumed_frames_a_second = 120;
/// Compiles are slower beside a running game, and at low priority.
constexpr double slowdown_in_play = 1.25;
/// Covers the first frames of play, in which the workers change over, and a play-through that is slightly ahead.
constexpr Seconds least_lead{0.2};
/// The share of a frame that an engine is expected to give to priming.
constexpr double priming_share = 0.1;

/// Frame numbers also count loading screens, so play is taken to begin with the frame that first drew the most PSOs.
std::uint32_t first_frame_of_play(std::span<const Usage> rows) {
    std::map<std::uint32_t, std::size_t> first_draws;
    for (const Usage& row : rows) {
        if (row.needed_ms == Usage::never && row.first_use != Usage::never) {
            ++first_draws[row.first_use];
        }
    }
    const auto busiest = std::ranges::max_element(first_draws, {}, [](const auto& frame) { return frame.second; });
    return busiest != first_draws.end() ? busiest->first : 0;
}

/// The time of play that passes while the need is met.
Seconds time_for(const Need& need, std::uint32_t workers) {
    // With no worker it is never met. A finite time keeps the sums comparable.
    const Seconds compiling = workers > 0 ? need.work * slowdown_in_play / workers : std::chrono::hours(24 * 365);
    return std::max(compiling, need.priming / priming_share);
}

} // namespace

std::vector<std::uint32_t> deadlines(std::span<const Usage> rows) {
    const std::uint32_t first_frame = first_frame_of_play(rows);
    std::vector<std::uint32_t> due;
    due.reserve(rows.size());
    for (const Usage& row : rows) {
        const std::uint64_t frames = std::max(row.first_use, first_frame) - first_frame;
        const auto by_frame = std::min<std::uint64_t>(frames * 1000 / assumed_frames_a_second, Usage::never - 1);
        const bool by_time = row.needed_ms != Usage::never || row.first_use == Usage::never;
        due.push_back(by_time ? row.needed_ms : static_cast<std::uint32_t>(by_frame));
    }
    if (std::ranges::all_of(due, [](std::uint32_t ms) { return ms == Usage::never; })) {
        std::ranges::fill(due, 0);
    }
    return due;
}

std::uint32_t step_of(std::uint32_t deadline_ms) {
    return deadline_ms - deadline_ms % std::max(std::bit_floor(deadline_ms) / 64, 64U);
}

Seconds head_start(std::span<const Need> needs, const Means& means) {
    Seconds queued{};
    Seconds overrun{};
    for (const Need& need : needs) {
        queued += time_for(need, means.workers);
        const Seconds allowed = need.due - need.longest - least_lead - means.to_spare;
        overrun = std::max(overrun, queued - std::max(allowed, Seconds{}));
    }
    Seconds work{};
    for (auto need = needs.begin(); need != needs.end() && overrun > Seconds{}; ++need) {
        const Seconds time = time_for(*need, means.workers);
        work += need->work * std::min(overrun / time, 1.0);
        overrun -= time;
    }
    return work;
}

} // namespace pso::list

namespace pso {

Result<StartTimes> predict_start(const List& list, const StartOptions& options) {
    if (options.latency.count() <= 0) {
        return make_error(Errc::invalid, "latency: must be more than zero");
    }
    if (options.workers == 0) {
        return make_error(Errc::invalid, "workers: must be at least 1");
    }
    key::Interner unused;
    const list::Replay replay(list, unused);
    std::vector<Usage> rows;
    double known_us = 0;
    double known = 0;
    for (const std::uint32_t row : replay.select(options.rows)) {
        known_us += rows.emplace_back(replay.usage(row)).compile_us;
        known += rows.back().compile_us != 0 ? 1 : 0;
    }

    const std::vector<std::uint32_t> due = list::deadlines(rows);
    std::map<std::uint32_t, list::Need> steps;
    for (std::size_t row = 0; row < rows.size(); ++row) {
        if (due[row] != Usage::never) {
            const double weight = rows[row].compile_us != 0 ? rows[row].compile_us * known / known_us : 1;
            const list::Seconds work = options.latency * weight;
            list::Need& step = steps[list::step_of(due[row])];
            step.work += work;
            step.longest = std::max(step.longest, work);
        }
    }
    std::vector<list::Need> needs;
    needs.reserve(steps.size());
    for (const auto& [due_ms, need] : steps) {
        needs.emplace_back(need).due = std::chrono::milliseconds(due_ms);
    }
    return StartTimes{.playable = list::head_start(needs, {.workers = options.play_workers}) / options.workers,
                      .done = list::Seconds(options.latency) * static_cast<double>(rows.size()) / options.workers};
}

} // namespace pso
