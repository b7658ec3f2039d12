#include "schedule/order.hpp"

#include <algorithm>
#include <numeric>

namespace pso::schedule {

std::uint32_t fill_in_costs(std::span<Estimate> jobs) {
    std::vector<std::uint32_t> known;
    for (const Estimate& job : jobs) {
        if (job.cost_us != 0) {
            known.push_back(job.cost_us);
        }
    }
    std::uint32_t median = 1;
    if (!known.empty()) {
        const auto middle = known.begin() + static_cast<std::ptrdiff_t>((known.size() - 1) / 2);
        std::nth_element(known.begin(), middle, known.end());
        median = *middle;
    }
    for (Estimate& job : jobs) {
        job.cost_us = job.cost_us != 0 ? job.cost_us : median;
    }
    return median;
}

std::vector<std::uint32_t> start_order(std::span<const Estimate> jobs, std::uint32_t typical_us,
                                       std::uint32_t workers) {
    std::vector<std::uint32_t> order(jobs.size());
    std::iota(order.begin(), order.end(), 0U);
    const auto sort_by = [&](const auto& rank) {
        const auto before = [&](std::uint32_t a, std::uint32_t b) { return rank(a) < rank(b); };
        if (!std::is_sorted(order.begin(), order.end(), before)) {
            std::stable_sort(order.begin(), order.end(), before);
        }
    };
    sort_by([&](std::uint32_t job) { return jobs[job].first_use; });

    // A job's start is the work queued ahead of it. It ends with the rest if `workers` times its cost is still to do.
    const std::int64_t long_us = std::max<std::int64_t>(std::int64_t{4} * typical_us, 10'000);
    std::vector<std::int64_t> start(jobs.size());
    std::int64_t total = 0;
    for (const std::uint32_t job : order) {
        start[job] = total;
        total += jobs[job].cost_us;
    }
    sort_by([&](std::uint32_t job) {
        const std::int64_t cost = jobs[job].cost_us;
        return cost >= long_us ? std::min(start[job], total - cost * workers) : start[job];
    });
    return order;
}

} // namespace pso::schedule
