#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace pso::schedule {

struct Estimate {
    std::uint32_t first_use = 0;
    std::uint32_t cost_us = 0; ///< 0 if unknown.
};

/// Gives every unknown cost the median of the known ones, and returns that median.
std::uint32_t fill_in_costs(std::span<Estimate> jobs);

/// The order in which to start `jobs`, as indices: first needed first, except that a compile far longer than `typical`
/// starts early enough not to be running alone at the end.
[[nodiscard]] std::vector<std::uint32_t> start_order(std::span<const Estimate> jobs, std::uint32_t typical_us,
                                                     std::uint32_t workers);

} // namespace pso::schedule
