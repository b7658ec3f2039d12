#pragma once

#include "base/log.hpp"

#include <psocache/options.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <thread>

namespace pso::schedule {

/// Whoever runs the pool's work: the library's own threads, the engine's job system, or nobody.
class Crew {
public:
    /// One call of `serve` takes jobs for as long as the pool has any for that priority.
    using Serve = std::function<void(ThreadPriority)>;

    enum class Kind : std::uint8_t {
        threads,  ///< A summons is sure to be answered, even if the caller then blocks.
        executor, ///< The caller may be the job system's only thread.
        nobody,
    };

    virtual ~Crew() = default;

    /// Waits for the calls of `serve` in progress, which may go on using the crew. None starts afterwards.
    /// If threads are `lost` in a call that never returns, it does not wait for them, and must never be destroyed.
    virtual void dismiss(std::span<const std::thread::id> lost) = 0;
    /// Makes up for a worker that may never come back. One thread at a time, and not during `dismiss`.
    virtual void reinforce(ThreadPriority /*priority*/) {}

    /// Has `serve` called soon. Any thread, with no lock held.
    virtual void summon(ThreadPriority priority) = 0;

    [[nodiscard]] virtual Kind kind() const = 0;
};

/// `background` is the priority that the threads or jobs summoned as `low` really get.
[[nodiscard]] std::unique_ptr<Crew> make_crew(const WorkerOptions& options, std::uint32_t normal_threads,
                                              std::uint32_t low_threads, ThreadPriority background, const Log& log,
                                              Crew::Serve serve);

} // namespace pso::schedule
