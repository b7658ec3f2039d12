#include <psocache/matrix.hpp>

#include "base/text.hpp"
#include "list/list_data.hpp"

#include <algorithm>
#include <numeric>

namespace pso::list {
namespace {

constexpr std::size_t max_axes = 64;

Result<std::uint64_t> count_combinations(const Matrix& matrix) {
    if (matrix.axes.size() > max_axes) {
        return make_error(Errc::too_large, "{} axes are too many; the limit is {}", matrix.axes.size(), max_axes);
    }
    // Exact as far as any limit reaches, and it cannot wrap around.
    double product = 1;
    std::string factors;
    for (const Matrix::Axis& axis : matrix.axes) {
        if (axis.values.empty()) {
            return make_error(Errc::invalid, "the axis \"{}\" has no values", axis.name);
        }
        product *= static_cast<double>(axis.values.size());
        factors += fmt::format("{}{} {}", factors.empty() ? "" : " x ", axis.values.size(), axis.name);
    }
    const std::uint64_t limit = std::min<std::uint64_t>(matrix.max_combinations, max_rows);
    if (product > static_cast<double>(limit)) {
        return make_error(Errc::too_large, "{} make {:.15g} combinations; the limit is {}", factors, product, limit);
    }
    return static_cast<std::uint64_t>(product);
}

/// Walks the combinations depth first, so that what an outer axis does is done once for all below it.
class Expander {
public:
    explicit Expander(const Matrix& matrix) : matrix_(matrix) {
        for (const Matrix::Pattern& pattern : matrix.exclude) {
            add_pattern(pattern);
        }
        for (const Matrix::Group& group : matrix.groups) {
            add_pattern(group.where);
        }
    }

    Result<Expansion> run(std::uint64_t combinations) && {
        expansion_.combinations = combinations;
        rows_.reserve(static_cast<std::size_t>(combinations));
        Branch root{.desc = matrix_.base, .matching = std::vector<std::size_t>(patterns_.size())};
        std::iota(root.matching.begin(), root.matching.end(), std::size_t{0});
        if (const Result<> walked = walk(0, root); !walked) {
            return walked.error();
        }
        std::size_t stride = rows_.size();
        for (const Matrix::Axis& axis : matrix_.axes) {
            stride /= axis.values.size();
            expansion_.without_axis.push_back(most_for_one_value(axis.values.size(), stride));
        }
        return std::move(expansion_);
    }

private:
    static constexpr std::uint32_t no_row = 0xffffffff;

    /// A combination as far as some axis.
    struct Branch {
        PsoDesc desc{};
        std::string name{};
        std::uint64_t usage = 0;
        std::vector<std::size_t> matching{}; ///< The patterns that nothing so far rules out, ascending.
    };

    void add_pattern(Matrix::Pattern pattern) {
        for (Matrix::Condition& condition : pattern) {
            PSOCACHE_ASSERT(condition.axis < matrix_.axes.size());
            std::sort(condition.values.begin(), condition.values.end());
        }
        patterns_.push_back(std::move(pattern));
    }

    [[nodiscard]] bool admits(std::size_t pattern, std::size_t axis, std::size_t value) const {
        return std::all_of(patterns_[pattern].begin(), patterns_[pattern].end(), [&](const Matrix::Condition& c) {
            return c.axis != axis || std::binary_search(c.values.begin(), c.values.end(), value);
        });
    }

    Result<> walk(std::size_t depth, const Branch& branch) {
        if (depth == matrix_.axes.size()) {
            return add(branch);
        }
        const Matrix::Axis& axis = matrix_.axes[depth];
        Branch next;
        for (std::size_t index = 0; index < axis.values.size(); ++index) {
            const Matrix::Value& value = axis.values[index];
            next = branch;
            if (value.apply) {
                value.apply(next.desc);
            }
            next.name += fmt::format("{}{}={}", depth == 0 ? "" : " ", axis.name, value.name);
            next.usage |= value.usage;
            std::erase_if(next.matching, [&](std::size_t pattern) { return !admits(pattern, depth, index); });
            if (Result<> walked = walk(depth + 1, next); !walked) {
                return walked;
            }
        }
        return {};
    }

    Result<> add(const Branch& combination) {
        const std::size_t exclusions = matrix_.exclude.size();
        if (!combination.matching.empty() && combination.matching.front() < exclusions) {
            ++expansion_.excluded;
            rows_.push_back(no_row);
            return {};
        }
        Row row{.usage = {.mask = combination.usage}, .name = combination.name};
        for (const std::size_t pattern : combination.matching) {
            row.groups.push_back(matrix_.groups[pattern - exclusions].name);
        }
        const Result<std::size_t> index = expansion_.list.add(combination.desc, row);
        if (!index) {
            return with_context(row.name.empty() ? "base" : row.name, index.error());
        }
        rows_.push_back(static_cast<std::uint32_t>(*index));
        return {};
    }

    /// For an axis whose value changes every `stride` combinations.
    [[nodiscard]] std::size_t most_for_one_value(std::size_t values, std::size_t stride) const {
        std::vector<std::size_t> counted_for(expansion_.list.size(), values);
        std::size_t most = 0;
        for (std::size_t value = 0; value < values; ++value) {
            std::size_t distinct = 0;
            for (std::size_t run = value * stride; run < rows_.size(); run += values * stride) {
                for (const std::uint32_t row : std::span(rows_).subspan(run, stride)) {
                    distinct += row != no_row && std::exchange(counted_for[row], value) != value ? 1 : 0;
                }
            }
            most = std::max(most, distinct);
        }
        return most;
    }

    const Matrix& matrix_;
    std::vector<Matrix::Pattern> patterns_; ///< The exclusions, then those of the groups.
    std::vector<std::uint32_t> rows_;       ///< The PSO that each combination gave.
    Expansion expansion_;
};

} // namespace
} // namespace pso::list

namespace pso {

Result<Expansion> expand(const Matrix& matrix) {
    const Result<std::uint64_t> combinations = list::count_combinations(matrix);
    if (!combinations) {
        return combinations.error();
    }
    return list::Expander(matrix).run(*combinations);
}

} // namespace pso
