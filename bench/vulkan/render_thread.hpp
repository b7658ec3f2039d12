#pragma once

#include "base/hash.hpp"
#include "support/harness.hpp"

#include <psocache/cache.hpp>

#include <span>
#include <vector>

namespace bench {

/// A render thread with a fixed amount of work in each frame: a few milliseconds, over more memory than a core caches.
class RenderThread {
public:
    explicit RenderThread(pso::Cache& cache) : cache_(cache) {}

    /// Draws with each of `visible` at least once. Returns the time that took.
    double draw_frame(std::span<const pso::Handle> visible) {
        const Stopwatch watch;
        for (std::size_t draw = 0; draw < std::max<std::size_t>(10'000, visible.size()); ++draw) {
            for (int step = 0; step < 16; ++step) {
                std::uint64_t& cell = memory_[state_ % memory_.size()];
                cell = state_ = pso::mix(state_, cell + 1);
            }
            missed_ += cache_.get(visible[draw % visible.size()], pso::OnMiss::skip) ? 0 : 1;
        }
        ++frame_;
        cache_.end_frame({.submitted = frame_, .completed = frame_});
        return watch.ms();
    }

    [[nodiscard]] std::uint64_t missed() const { return missed_; }

private:
    pso::Cache& cache_;
    std::vector<std::uint64_t> memory_ = std::vector<std::uint64_t>(std::size_t{1} << 19);
    std::uint64_t state_ = 1;
    std::uint64_t frame_ = 0;
    std::uint64_t missed_ = 0;
};

} // namespace bench
