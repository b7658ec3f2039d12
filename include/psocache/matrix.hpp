// Collecting PSOs without a GPU: every combination of some axes, less those that never occur.
#pragma once

#include <psocache/list.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace pso {

struct Matrix {
    struct Value {
        std::string name{};
        std::function<void(PsoDesc&)> apply{};
        std::uint64_t usage = 0; ///< A row's usage mask is the union of its values'.
    };

    struct Axis {
        std::string name{};
        std::vector<Value> values{};
    };

    /// Holds for the combinations that have one of these values on this axis. All are indices.
    struct Condition {
        std::size_t axis = 0;
        std::vector<std::size_t> values{};
    };

    /// Matches where all of its conditions hold.
    using Pattern = std::vector<Condition>;

    /// Several may have the same name.
    struct Group {
        std::string name{};
        Pattern where{};
    };

    /// Each combination starts from this, and applies its values in the order of the axes.
    PsoDesc base{};
    std::vector<Axis> axes{}; ///< At most 64.
    std::vector<Pattern> exclude{};
    std::vector<Group> groups{};
    /// A larger product, exclusions aside, is refused before anything is expanded. At most what a list holds.
    std::uint64_t max_combinations = 1'000'000;
};

struct Expansion {
    /// Each distinct PSO once, named after the first combination that gave it: "material=rock msaa=4".
    List list{};
    std::uint64_t combinations = 0;
    std::uint64_t excluded = 0;
    /// For each axis, the most PSOs that any one of its values has: what is left if the axis is folded into one value.
    std::vector<std::size_t> without_axis{};
};

/// `too_large`, or `invalid` with the axis or the combination and field named. Any thread may call it.
[[nodiscard]] Result<Expansion> expand(const Matrix& matrix);

} // namespace pso
