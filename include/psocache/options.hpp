// How a Cache is set up. Every default is safe, and every pointer is borrowed for the life of the Cache.
#pragma once

#include <psocache/log.hpp>
#include <psocache/storage.hpp>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pso {

/// Decides the most workers that compile at once: 8, 8, 6, 4 and 2, in this order, and never more than the cores.
enum class Platform : std::uint8_t { desktop, xbox_series, ps5, switch2, mobile };

enum class ThreadPriority : std::uint8_t { normal, low };

/// The engine's job system, used instead of the library's worker threads.
class Executor {
public:
    virtual ~Executor() = default;

    /// Runs `job` once, some time, on any thread with a large stack: drivers recurse deeply. Called from any thread
    /// with no lock held. One thread is enough, and a job may safely run after its Cache is gone.
    virtual void post(std::function<void()> job, ThreadPriority priority) = 0;
};

/// Zones for the engine's profiler, around every call that creates a pipeline. Called on the creating thread.
class Profiler {
public:
    virtual ~Profiler() = default;

    /// `zone` is a string literal. `detail` names the PSO, and lasts until `end_zone`.
    virtual void begin_zone(const char* zone, std::string_view detail) = 0;
    virtual void end_zone() = 0;
};

struct WorkerOptions {
    Platform platform = Platform::desktop;
    /// Replaces the platform's cap, even above the number of cores.
    std::optional<std::uint32_t> cap{};
    /// Low-priority workers, for streaming and for optimising during play.
    std::uint32_t background = 1;
    /// No threads at all, not even for saving: work runs only inside `get`, `wait`, `work` and `flush`.
    bool deterministic = false;
    /// Never two creations at once, for drivers that get it wrong.
    bool serialize = false;
    /// Compiles at once are limited to `memory_budget / memory_per_compile`, but at least one. 0: no limit.
    std::uint64_t memory_budget = 0;
    std::uint64_t memory_per_compile = std::uint64_t{256} << 20;
    std::size_t stack_size = std::size_t{8} << 20;
    std::string thread_name = "psocache";
    Executor* executor = nullptr;
    /// A creation that takes longer is reported as failed, and nothing waits for it any more. If it does return, its
    /// pipeline is used. This is real time, whatever `Options::clock` says. 0, or `deterministic`: no limit.
    std::chrono::milliseconds compile_timeout{60'000};
    /// The most low-priority workers that a batch with `early_start` takes during play, beside those of `background`.
    /// 0: as many as `background`.
    std::uint32_t play = 0;
};

struct DiskOptions {
    /// Caches that shipped with the game. They are only read, and only where `directory` has nothing better.
    std::vector<std::string> shipped{};
    /// Over the whole directory. The recorded list is never given up for it, but for old rows whose assets a Capture
    /// has to delete.
    std::uint64_t budget = std::uint64_t{1} << 30;
    /// A save starts once nothing new has been made for this long,
    std::chrono::milliseconds quiet_time{2'000};
    /// or this long after the first unsaved change.
    std::chrono::milliseconds max_delay{30'000};
    Storage* storage = nullptr; ///< Null: `native_storage()`.
    /// For a tool that is started again whenever it dies. Every death then counts as a crash, and precaching goes on
    /// until the cause is banned, however many that takes.
    bool supervised = false;
};

struct Options {
    /// Where the driver's blobs and the recorded list live, in UTF-8. Empty: nothing is kept between launches.
    std::string directory{};
    /// Adds the PSOs that this launch draws with to the directory's list.
    bool record = true;
    /// The engine calls `Cache::prime`. A batch is then done, and a pipeline replaced, only once it has been primed.
    bool prime = false;
    /// Gets to a drawable pipeline first, by linking parts or compiling quickly, and swaps in the optimised one later.
    bool fast_link = false;
    /// Keys that differ only in state that this device can set dynamically share a pipeline. Draw through a Binder.
    bool fold = false;
    /// Past this many native pipelines, those unused for longest are evicted, with the parts that only they used.
    /// 0: no limit.
    std::uint32_t resident_budget = 0;
    /// How many frames past the last submitted one the engine may already be recording.
    std::uint32_t frames_ahead = 2;
    /// Keeps frame times and a timeline of creations for `Cache::report`.
    bool trace = false;
    WorkerOptions workers{};
    DiskOptions disk{};
    LogSink log{};
    Profiler* profiler = nullptr;
    /// A monotonic clock that any thread may read. Empty: `std::chrono::steady_clock`.
    std::function<std::chrono::nanoseconds()> clock{};
    /// For `attach` only: its precaching has `BatchOptions::early_start`.
    bool early_start = false;
};

} // namespace pso
