// What a Cache can say about a run: cheap counters, and a detailed report.
#pragma once

#include <psocache/desc.hpp>
#include <psocache/storage.hpp>

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace pso {

struct Stats {
    // PSOs, by what their first draw found.
    std::uint64_t hit = 0;        ///< Ready.
    std::uint64_t late = 0;       ///< Asked for in time, but still queued or compiling.
    std::uint64_t missed = 0;     ///< Never precached, or precaching failed or left it out.
    std::uint64_t never_used = 0; ///< Made ready by precaching, and not drawn with so far.

    // Native pipelines made, parts aside.
    std::uint64_t cache_hits = 0; ///< A shard from disk listed it, and the driver reported a hit.
    std::uint64_t compiled = 0;   ///< Every other full creation.
    std::uint64_t linked = 0;     ///< Linked from parts, or compiled quickly, to be optimised later.
    std::uint64_t resident = 0;   ///< Alive now.
    std::uint64_t evicted = 0;

    // PSOs that have no pipeline, as things stand.
    std::uint64_t failed = 0;      ///< The driver refused or is stuck, or the content is gone.
    std::uint64_t unsupported = 0; ///< This device cannot express it.
    std::uint64_t banned = 0;      ///< It crashed the driver in earlier launches.
    std::uint64_t outdated = 0;    ///< Its row was recorded for another shader interface, or no longer fits.
    std::uint64_t not_yet = 0;     ///< Waiting for `Cache::content_mounted`.

    std::uint64_t stale = 0;            ///< Creations that a shard listed with other content, as after a patch.
    std::uint64_t skipped_draws = 0;    ///< Calls of `get` that returned a fallback or nothing.
    std::chrono::nanoseconds blocked{}; ///< Time that draws spent waiting.
    std::uint64_t generic_draws = 0;    ///< Calls of `get` that returned a generic pipeline.
};

/// Why a file in the cache directory was not used.
enum class Refusal : std::uint8_t {
    unreadable,
    truncated,
    not_ours, ///< The magic is wrong.
    newer_format,
    too_large,
    header_damaged,
    payload_damaged,
    other_identity,
    driver_refused,
    driver_crashed, ///< An earlier process died while the driver loaded it.
    driver_ignored, ///< The driver took it, then compiled what it lists.
};

[[nodiscard]] std::string_view to_string(Refusal reason);

struct RejectedFile {
    std::string path{};
    Refusal reason = Refusal::unreadable;
    std::string message{};
};

/// Times count from `Cache::open`. `frames`, `creations` and `margins` are kept only with `Options::trace`.
struct Report {
    struct Frame {
        std::chrono::nanoseconds start{};
        std::chrono::nanoseconds duration{}; ///< From one `end_frame` to the next.
        std::chrono::nanoseconds present{};  ///< From `before_present` to `end_frame`.
        std::chrono::nanoseconds blocked{};  ///< Spent by draws waiting for pipelines.
        std::chrono::nanoseconds stall{};    ///< How much longer it took than the median frame.
        std::uint32_t misses = 0;            ///< First draws that found no pipeline.
    };

    enum class Work : std::uint8_t { compile, cache_hit, part, link, prime };

    struct Creation {
        Digest digest{};
        std::string name{};
        Work work = Work::compile;
        bool blocking = false;    ///< A draw was waiting on this thread.
        std::uint32_t thread = 0; ///< Small numbers, in order of appearance.
        std::chrono::nanoseconds start{};
        std::chrono::nanoseconds duration{};
    };

    struct Miss {
        Digest digest{};
        std::string name{};
        std::uint32_t frame = 0;
        bool late = false; ///< It was precached, only not in time; there is nothing to compare.
        Digest nearest{};  ///< The precached PSO most like it; none if nothing was precached.
        std::string nearest_name{};
        std::vector<Difference> differences{};
    };

    struct Failure {
        Digest digest{};
        std::string name{};
        Error error{};
    };

    /// Taken up to ten times a second of play, while a batch with `early_start` has PSOs to come.
    struct Margin {
        std::chrono::nanoseconds time{};
        std::chrono::nanoseconds in_hand{}; ///< As in `Headway`; the least of all such batches.
        std::uint32_t workers = 0;          ///< How many those batches were allowed.
    };

    std::string device{};
    Stats stats{};
    std::vector<RejectedFile> rejected{};
    std::vector<Failure> failures{};
    std::vector<Miss> misses{};
    std::vector<Frame> frames{};
    std::vector<Creation> creations{};
    std::vector<Margin> margins{};

    /// Writes a `.psorun` for `psocache report`, replacing the file in one step.
    [[nodiscard]] Result<> save(std::string_view path, Storage& storage = native_storage()) const;
    [[nodiscard]] static Result<Report> load(std::string_view path, Storage& storage = native_storage());
};

} // namespace pso
