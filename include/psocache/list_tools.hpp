// What a studio does with lists between play-tests and shipping. Any thread may call anything here.
#pragma once

#include <psocache/batch.hpp>
#include <psocache/list.hpp>
#include <psocache/source.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

namespace pso {

struct ListDiff {
    struct Change {
        std::size_t before = 0;
        std::size_t after = 0;
    };

    std::vector<std::size_t> added{};   ///< Rows of `after`.
    std::vector<std::size_t> removed{}; ///< Rows of `before`.
    std::vector<Change> changed{};      ///< The same PSO with another name, groups or usage.
};

[[nodiscard]] ListDiff diff(const List& before, const List& after);

/// The rows of `recorded` that precaching `shipped` would not make, first needed first: those that it lacks, and those
/// that it has only from before their shaders' interface changed. `List::nearest` explains the former.
[[nodiscard]] std::vector<std::size_t> uncovered(const List& shipped, const List& recorded);

struct PruneOptions {
    /// Drops rows that fewer launches drew with: 1 drops the unused ones.
    std::uint32_t min_launches = 0;
    /// Drops rows last used before this time, in seconds since 1970. Rows that were never recorded stay.
    std::int64_t used_since = 0;
    /// Drops rows with a shader that this answers `not_found` for.
    Source* source = nullptr;
    /// Also drops rows whose layout `source` answers `not_found` for.
    bool layouts = false;
    /// Also drops rows whose pass it answers `not_found` for. Leave it off for an API that has no render passes.
    bool passes = false;
};

struct Pruned {
    List list{};
    // The rows dropped, each under the first reason that holds.
    std::size_t unused = 0;
    std::size_t rare = 0;
    std::size_t old = 0;
    std::size_t gone = 0;
};

[[nodiscard]] Pruned prune(const List& list, const PruneOptions& options);

/// From the old id to the new one. All apply at once, so two ids may swap.
struct Renames {
    std::map<ShaderId, ShaderId> shaders{};
    std::map<LayoutId, LayoutId> layouts{};
    std::map<PassId, PassId> passes{};
};

struct Remapped {
    List list{};                 ///< Rows that became the same PSO are combined.
    std::size_t changed = 0;     ///< Rows that had an old id.
    std::size_t unsupported = 0; ///< Rows that this version cannot read, kept as they were.
    Renames unmatched{};         ///< The renames that no row needed.
};

/// `invalid` if a new id makes a description so.
[[nodiscard]] Result<Remapped> remap(const List& list, const Renames& renames);

/// How many pipelines the list would need if `states` were dynamic in every row.
[[nodiscard]] std::size_t count_folded(const List& list, DynamicSet states);

struct BudgetOptions {
    std::chrono::nanoseconds stall{};   ///< The most that compiles may hold up a frame.
    std::chrono::nanoseconds latency{}; ///< Of one compile.
    std::uint64_t pipelines = 0;
    std::uint32_t workers = 1;
};

struct Budget {
    std::uint64_t misses = 0;                ///< How many compiles, one after another, fit in the stall.
    std::uint64_t baked = 0;                 ///< The rest, which must be ready before they are drawn with.
    double coverage = 0;                     ///< Their share of all, from 0 to 1.
    std::chrono::duration<double> loading{}; ///< To compile them, if the workers do not slow each other.
};

/// `invalid` for a negative stall, no latency or no workers.
[[nodiscard]] Result<Budget> budget(const BudgetOptions& options);

struct StartOptions {
    /// The mean time of one compile on the player's machine. The list's own times then only weigh its rows.
    std::chrono::nanoseconds latency{};
    std::uint32_t workers = 1;      ///< While loading.
    std::uint32_t play_workers = 1; ///< `WorkerOptions::play`.
    BatchOptions rows{};            ///< Only its filters count.
};

struct StartTimes {
    std::chrono::duration<double> playable{};
    std::chrono::duration<double> done{}; ///< Had the loading screen gone on.
};

/// What a cold launch with `early_start` would take, if the workers do not slow each other and priming is quick.
/// `invalid` for no latency or no workers.
[[nodiscard]] Result<StartTimes> predict_start(const List& list, const StartOptions& options);

} // namespace pso
