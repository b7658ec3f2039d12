// The figures that the library aims for, and how a run stands against them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace bench {

enum class Goal : std::uint8_t {
    faster,  ///< The baseline over our figure is at least the bound.
    within,  ///< Our figure over the baseline is at most the bound.
    over_by, ///< Our figure less the baseline is at most the bound.
    under,   ///< Our figure is at most the bound.
};

/// A line of the table. Less is better in every figure.
struct Target {
    std::string title{};
    /// Names of benchmarks. One that ends in `/` stands for the best of those that start with it.
    std::string ours{};
    std::string baseline{};
    Goal goal = Goal::faster;
    std::optional<double> bound{}; ///< Nothing: the line only informs.
    std::string counter = "ms";
};

/// By counter, then by benchmark: a value for each repetition.
using Samples = std::map<std::string, std::map<std::string, std::vector<double>>>;

/// Compares medians. A target is left out unless its benchmarks ran.
[[nodiscard]] std::string format_targets(std::span<const Target> targets, const Samples& samples);

/// The smallest of `values` that at least `share` of them do not exceed.
[[nodiscard]] double percentile(std::vector<double> values, double share);

} // namespace bench
