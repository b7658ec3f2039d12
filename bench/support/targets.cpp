#include "support/targets.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>

namespace bench {
namespace {

std::optional<double> figure_of(const Samples& samples, const std::string& counter, const std::string& name) {
    std::optional<double> best;
    if (const auto found = samples.find(counter); found != samples.end()) {
        for (const auto& [candidate, values] : found->second) {
            if (name.ends_with('/') ? candidate.starts_with(name) : candidate == name) {
                const double median = percentile(values, 0.5);
                best = std::min(best.value_or(median), median);
            }
        }
    }
    return best;
}

std::string rounded(double value) {
    return value >= 100 ? fmt::format("{:.0f}", value) : fmt::format("{:.3g}", value);
}

std::string format_line(const Target& target, double ours, std::optional<double> baseline) {
    const bool faster = target.goal == Goal::faster;
    const bool ratio = faster || target.goal == Goal::within;
    const bool difference = target.goal == Goal::over_by;
    const double result = !ratio ? ours - (difference ? *baseline : 0) : faster ? *baseline / ours : ours / *baseline;
    std::string line = fmt::format("  {:<62} {:>8} {:>8} {:<8} {:>14}", target.title, rounded(ours),
                                   baseline ? rounded(*baseline) : "", target.counter,
                                   ratio        ? rounded(result) + (faster ? "x faster" : "x of it ")
                                   : difference ? rounded(result) + " more   "
                                                : "");
    if (target.bound) {
        const bool met = faster ? result >= *target.bound : result <= *target.bound;
        line += fmt::format("  {:<6} ({} {}{})", met ? "met" : "MISSED", faster ? "at least" : "at most", *target.bound,
                            ratio ? "x" : "");
    }
    return line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
}

} // namespace

std::string format_targets(std::span<const Target> targets, const Samples& samples) {
    std::string table = fmt::format("  {:<62} {:>8} {:>8}\n", "", "measured", "baseline");
    for (const Target& target : targets) {
        const std::optional<double> ours = figure_of(samples, target.counter, target.ours);
        const std::optional<double> baseline = figure_of(samples, target.counter, target.baseline);
        if (ours && (baseline || target.goal == Goal::under)) {
            table += format_line(target, *ours, baseline);
        }
    }
    return table;
}

double percentile(std::vector<double> values, double share) {
    std::sort(values.begin(), values.end());
    const auto rank = static_cast<std::size_t>(std::ceil(share * static_cast<double>(values.size())));
    return values.at(std::max<std::size_t>(rank, 1) - 1);
}

} // namespace bench
