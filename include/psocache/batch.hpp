#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace pso {

namespace runtime {
class BatchState;
}

/// A draw that misses goes before all three.
enum class Priority : std::uint8_t { high, normal, low };

struct BatchOptions {
    Priority priority = Priority::normal;
    /// Only rows in one of these groups. Empty: every row.
    std::vector<std::string> groups{};
    /// Only rows whose usage mask is 0 or shares a bit with this.
    std::uint64_t usage = ~std::uint64_t{0};
    /// Only rows that at least this many launches drew with.
    std::uint32_t min_launches = 0;
    /// Only rows last used at or after this time, in seconds since 1970, or never recorded.
    std::int64_t used_since = 0;
    /// Warms the disk cache shard by shard and keeps no pipeline, for lists that would not fit in memory.
    bool discard = false;
    /// Only the `slice`th of `slices` disjoint sets of shards, counted from 0.
    std::uint32_t slice = 0;
    std::uint32_t slices = 1;
    /// The batch becomes playable as soon as compiling will stay ahead of play, and the rest compiles during play, on
    /// up to `WorkerOptions::play` threads. It means nothing with `discard`.
    bool early_start = false;
};

struct Progress {
    std::uint32_t total = 0;
    // The PSOs that the batch has finished with, by outcome.
    std::uint32_t ready = 0;
    std::uint32_t failed = 0;  ///< Refused by the driver, gone from the Source, stuck, or banned.
    std::uint32_t skipped = 0; ///< Unsupported here, outdated, or left to its first draw after a crash.
    std::uint32_t not_yet = 0; ///< Waiting for content; `Cache::content_mounted` takes them up again.
    std::uint32_t cancelled = 0;
    /// From 0 to 1, weighted by cost. It never goes back, and reaches 1 when the batch is done.
    float fraction = 0;
    /// Nothing until there is enough to go by.
    std::optional<std::chrono::milliseconds> time_left{};
};

/// How a batch stands against play. Without `BatchOptions::early_start` a batch is playable only once it is done.
struct Headway {
    /// The loading screen may end. It stays true.
    bool playable = false;
    /// From 0 to 1, towards `playable`. It never goes back.
    float fraction = 0;
    /// Until `playable`. Nothing until there is enough to go by.
    std::optional<std::chrono::milliseconds> time_left{};
    /// How long play could go on at its present pace, if compiling stopped now, before it needed a PSO that is not
    /// ready. Nothing if no such PSO is expected.
    std::optional<std::chrono::milliseconds> in_hand{};
};

/// A shared view of some precache work. Dropping it cancels nothing. Any thread may call any function, also after the
/// Cache is gone. A default-constructed batch is empty and done.
class Batch {
public:
    Batch() = default;
    explicit Batch(std::shared_ptr<runtime::BatchState> state) : state_(std::move(state)) {}

    /// Every PSO has an outcome and, with `Options::prime`, has been primed. Takes no lock.
    [[nodiscard]] bool done() const;
    /// Takes no lock.
    [[nodiscard]] Progress progress() const;
    /// Takes no lock.
    [[nodiscard]] Headway headway() const;

    /// Returns once every PSO has an outcome; priming is left to the engine. The batch moves to high priority, and is
    /// worked on in any phase. With an executor or a worker limit of 0, the caller may do that work itself.
    void wait() const;
    /// Like `wait`, but the priority stays, and it is false if the time runs out first. It has a worker do the work, so
    /// that it can return in time. Only where there is no worker does the caller compile, and then only for this batch.
    [[nodiscard]] bool wait_for(std::chrono::nanoseconds timeout) const;
    /// Like `wait_for`, but true as soon as the batch is playable. With `Options::prime` that takes priming too, so
    /// call `Cache::prime` between calls.
    [[nodiscard]] bool wait_playable(std::chrono::nanoseconds timeout) const;

    void set_priority(Priority priority) const;
    /// Drops the work that has not started and that no other batch or draw wants.
    void cancel() const;
    /// Makes the batch's pipelines the first to be evicted, unless they are drawn with or precached again.
    void mark_cold() const;

private:
    std::shared_ptr<runtime::BatchState> state_;
};

} // namespace pso
