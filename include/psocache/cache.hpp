// The runtime: declare PSOs, precache them, and get their pipelines at draw time.
#pragma once

#include <psocache/backend.hpp>
#include <psocache/batch.hpp>
#include <psocache/desc.hpp>
#include <psocache/handle.hpp>
#include <psocache/key.hpp>
#include <psocache/list.hpp>
#include <psocache/options.hpp>
#include <psocache/profile.hpp>
#include <psocache/report.hpp>
#include <psocache/source.hpp>
#include <psocache/traced.hpp>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace pso {

namespace runtime {
class Runtime;
}

/// How much of the machine the workers may take. A Cache starts in `boot`.
enum class Phase : std::uint8_t {
    boot,      ///< Up to the cap.
    loading,   ///< Up to the cap.
    streaming, ///< `WorkerOptions::background`, at low priority.
    gameplay,  ///< Batches wait, unless they start early. Workers wake for a miss, or to replace a pipeline.
};

/// The engine's own frame numbers.
struct FrameMarks {
    std::uint64_t submitted = 0; ///< The frame that was just submitted.
    std::uint64_t completed = 0; ///< The latest frame that has finished on every queue.
};

/// A pipeline that wants one draw or dispatch before players see it.
struct Primer {
    Handle handle;
    const PsoDesc& desc;
    Pipeline pipeline; ///< With `Options::fold`, bind it with `Binder::bind(primer)`.
    Handle binding;    ///< For the Binder's own use.
};

enum class Primed : std::uint8_t {
    recorded,  ///< The draw is in a command buffer, which the engine waits for before it shows the scene.
    completed, ///< The draw was submitted and has finished, so its time tells whether this driver needs priming.
};

/// How to make a shader decide at run time what its specialisation constants otherwise fix.
struct Generic {
    ShaderId shader{};
    /// The constants that make it do so.
    std::vector<Constant> constants{};
    /// The ids of the constants that it then does without. Empty: all the others.
    std::vector<std::uint32_t> replaces{};
};

/// Unless a function says otherwise, any thread may call it, several at once.
class Cache {
public:
    /// Cannot fail and compiles nothing: trouble with the directory is logged, and costs only a slower start.
    /// `source` and the backend's device must outlive the Cache.
    [[nodiscard]] static std::unique_ptr<Cache> open(std::unique_ptr<Backend> backend, Source& source,
                                                     const Options& options = {});

    /// Shuts down, then destroys every pipeline: the GPU must have finished with them, and no call may be in progress.
    /// While a compile is stuck past `WorkerOptions::compile_timeout`, it leaks them instead.
    ~Cache();
    Cache(const Cache&) = delete;
    Cache& operator=(const Cache&) = delete;

    // Lookups. For something seen before, none of them locks or allocates. None of them starts a compile but `get`.

    [[nodiscard]] Result<ProgramKey> intern(const Program& program);
    [[nodiscard]] Result<LayoutKey> intern(LayoutId layout);
    [[nodiscard]] Result<VertexInputKey> intern(const VertexInput& input);
    [[nodiscard]] Result<RenderStateKey> intern(const RenderState& state);
    [[nodiscard]] Result<TargetsKey> intern(const Targets& targets);
    [[nodiscard]] Result<PsoKey> intern(const PsoDesc& desc);

    /// `name` appears in logs, reports, lists and debuggers; the first one given stays.
    [[nodiscard]] Result<Handle> declare(const PsoDesc& desc, std::string_view name = {});
    [[nodiscard]] Result<Handle> declare(const PsoKey& key);
    /// The handle of a key that has been declared; an empty one otherwise.
    [[nodiscard]] Handle find(const PsoKey& key) const;
    /// From now on, batches also make the generic form of each PSO that uses the shader. A draw that misses such a PSO
    /// gets that form, with `Status::generic`, while its own compiles at low priority. It does not apply to ray tracing
    /// or libraries. `invalid` if the constants are, or if the shader has been declared otherwise.
    Result<> declare_generic(const Generic& generic);

    /// The pipeline for a draw. This, and nothing else, records that the PSO is used. An empty handle gives `failed`.
    [[nodiscard]] Lookup get(Handle handle, OnMiss on_miss) {
        const Pipeline pipeline = use(handle);
        if (pipeline != Pipeline::none) [[likely]] {
            return {pipeline, LookupStatus::ready};
        }
        return get_slow(handle, on_miss);
    }

    /// Like `OnMiss::skip`, but answers a miss with the pipeline of `fallback` if that is ready.
    [[nodiscard]] Lookup get(Handle handle, Handle fallback) {
        const Lookup wanted = get(handle, OnMiss::skip);
        return wanted ? wanted : get_fallback(wanted, fallback);
    }

    /// `get` for a ray tracing pipeline, which also gives its group handles. It takes a short lock, so call it once for
    /// each pass. A handle of another kind, or of a library, gives `failed`.
    [[nodiscard]] Traced get_traced(Handle handle, OnMiss on_miss);
    /// With the last link as `fallback`, the engine goes on tracing while a new library compiles.
    [[nodiscard]] Traced get_traced(Handle handle, Handle fallback);

    /// The canonical description. The handle must not be empty.
    [[nodiscard]] PsoDesc desc(Handle handle) const;
    /// The handle's present pipeline; null if it has none. Record `*pin`: it may be newer than what `get` just gave.
    [[nodiscard]] Pin pin(Handle handle);
    /// Lets go of the handle's pipeline and its parts, as eviction would. The pipeline is destroyed once its frames
    /// have completed and no pin or other PSO holds it. The handle stays valid, and its next draw or batch makes it
    /// anew.
    void release(Handle handle);

    // Precaching.

    /// Queues the rows of `list`, first needed first. The list may be dropped afterwards.
    Batch precache(const List& list, const BatchOptions& options = {});
    /// Queues PSOs in the order given. An empty handle counts as failed. In any batch, a PSO that links libraries comes
    /// last, and they count among its PSOs.
    Batch precache(std::span<const Handle> handles, Priority priority = Priority::normal);
    /// Queues what earlier launches recorded in `Options::directory`. A row whose content three launches have found
    /// gone is left out until its PSO is made again.
    Batch precache_recorded(const BatchOptions& options = {});
    /// Queues those rows and the rows of `shipped` as one batch, which has one time at which it is playable.
    Batch precache_with_recorded(const List& shipped, const BatchOptions& options = {});
    /// Queues one PSO without taking a lock, for render threads. It waits like a batch: in `Phase::gameplay` nothing is
    /// compiled for it until the phase changes, `work` reaches it or a draw misses it.
    void request(Handle handle, Priority priority = Priority::normal);

    /// With `Options::fast_link`, compiles the shaders of these PSOs so that a later miss that differs only in vertex
    /// input, blending or colour formats is linked at once. Where the device cannot link, it compiles them whole.
    Batch precache_programs(std::span<const Handle> handles, Priority priority = Priority::normal);
    /// Makes these PSOs drawable by their generic forms alone. One that has none is queued itself.
    Batch precache_generic(std::span<const Handle> handles, Priority priority = Priority::normal);

    /// Takes up again the PSOs for which the Source said `not_yet`.
    Batch content_mounted(Priority priority = Priority::normal);
    /// Recompiles the PSOs that use `shader`. Their old pipelines draw until then, and stay if the new ones fail.
    Batch reload(ShaderId shader);

    /// With `Options::prime`, calls `draw` for pipelines that are waiting to be primed, until `budget` is spent, but
    /// at least once if there is one. Returns how many. One thread at a time.
    std::uint32_t prime(std::chrono::nanoseconds budget, const std::function<Primed(const Primer&)>& draw);

    /// Does queued work on this thread, in any phase, until `budget` is spent. It does at least one job, unless the
    /// workers fill the cap for all that time. False once no work is left.
    bool work(std::chrono::nanoseconds budget);

    void set_phase(Phase phase);
    /// Lowers the number of workers below the cap, or restores it. At 0, batches pause and misses are still served.
    void set_worker_limit(std::uint32_t limit);

    // Frames and recording.

    /// Marks the start of present, for the frame times in `report`. Same thread as `end_frame`.
    void before_present();
    /// Call it once a frame, after present, from one thread at a time. It evicts and destroys a bounded number of
    /// pipelines. Where that is too few to keep up with precaching, the workers do the rest.
    void end_frame(const FrameMarks& marks);
    /// PSOs drawn with from now on are recorded in `group` (none if empty) and with the engine's `usage` bits.
    void record_as(std::string_view group, std::uint64_t usage = 0);
    /// What this launch has drawn with so far.
    [[nodiscard]] List recording();

    // Saving and stopping.

    /// Writes whatever has changed, now; call it when the game is suspended. Draws and compiles go on meanwhile.
    Result<> flush();
    /// Cancels queued work, wakes waiters, lets running compiles finish and saves. Pipelines stay usable.
    /// False if compiles or the save were still running after `timeout`; call it again. The call that starts the
    /// save allows it 200 ms however short the timeout is. A lost device cancels the same way.
    bool shutdown(std::chrono::nanoseconds timeout = std::chrono::hours(24));

    // Reports.

    /// A few counters; takes no lock.
    [[nodiscard]] Stats stats() const;
    /// Explains every miss and failure. Too slow to call each frame.
    [[nodiscard]] Report report() const;
    [[nodiscard]] HardwareProfile profile() const;
    /// How many PSOs draw with a fast-linked or quickly compiled pipeline that is yet to be replaced. Takes no lock.
    [[nodiscard]] std::uint32_t unoptimized() const;

private:
    friend class Binder;

    Cache(std::unique_ptr<Backend> backend, Source& source, const Options& options);

    /// Stamps the slot, with at most one write a frame. It gives none on a miss, and at the first use in a group, which
    /// has more to record.
    [[nodiscard]] Pipeline use(Handle handle) const {
        if (!handle) [[unlikely]] {
            return Pipeline::none;
        }
        detail::HotSlot& slot = *handle.slot();
        const detail::Stamp stamp = stamp_.load(std::memory_order_relaxed);
        const std::uint32_t last_used = slot.last_used.load(std::memory_order_relaxed);
        if (last_used != stamp.now) [[unlikely]] {
            if (last_used < stamp.scope_start) {
                return Pipeline::none;
            }
            slot.last_used.store(stamp.now, std::memory_order_relaxed);
        }
        return slot.pipeline.load(std::memory_order_acquire);
    }

    [[nodiscard]] Lookup get_slow(Handle handle, OnMiss on_miss);
    [[nodiscard]] Lookup get_fallback(Lookup wanted, Handle fallback);

    /// It is only a statistic, and orders nothing.
    std::atomic<detail::Stamp> stamp_{detail::Stamp{}};
    std::unique_ptr<runtime::Runtime> runtime_;
};

} // namespace pso
