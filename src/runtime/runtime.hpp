#pragma once

#include "base/lifeline.hpp"
#include "runtime/draws.hpp"
#include "runtime/explainer.hpp"
#include "runtime/own_creations.hpp"
#include "runtime/precacher.hpp"
#include "runtime/primers.hpp"
#include "store/captured.hpp"

#include <psocache/cache.hpp>

#include <memory>
#include <optional>

namespace pso::runtime {

/// How far a batch has to get for a wait to end. Nobody waits for priming, which is the engine's to do.
enum class Until : std::uint8_t { settled, playable };

/// What stands behind a Cache. It owns the parts and connects them, starts and stops them, and has no lock of its own.
class Runtime {
public:
    Runtime(std::unique_ptr<Backend> backend, Source& source, Options options, std::atomic<detail::Stamp>& stamp,
            Owner owner = Owner::library);
    /// Shuts down, and ends every thread and every use by a Batch. It must come before destruction.
    /// False if a thread is stuck in the driver, which may still be using anything here: then never destroy it.
    [[nodiscard]] bool close();

    [[nodiscard]] Backend& backend() { return *backend_; }
    [[nodiscard]] key::Interner& interner() { return interner_; }
    [[nodiscard]] Trace& trace() { return trace_; }
    [[nodiscard]] SlotTable& slots() { return slots_; }
    [[nodiscard]] Recorder& recorder() { return recorder_; }
    [[nodiscard]] Batches& batches() { return batches_; }
    [[nodiscard]] Draws& draws() { return draws_; }
    [[nodiscard]] OwnCreations& own_creations() { return own_creations_; }
    [[nodiscard]] Generics& generics() { return generics_; }
    [[nodiscard]] Precacher& precacher() { return precacher_; }
    [[nodiscard]] const Explainer& explainer() const { return explainer_; }

    /// A Binder was given a combination that is no PSO.
    void refuse_draw(const Error& error);
    void wait(BatchState& batch, Until until, Nanoseconds timeout);
    void set_priority(BatchState& batch, Priority priority);
    std::uint32_t prime(Nanoseconds budget, const Primers::Draw& draw);
    bool work(Nanoseconds budget);
    void set_phase(Phase phase);
    void set_worker_limit(std::uint32_t limit);
    void end_frame(const FrameMarks& marks);
    Result<> flush();
    bool shutdown(Nanoseconds timeout);

private:
    [[nodiscard]] bool run(schedule::Turn& turn);
    [[nodiscard]] Result<> save(store::Occasion occasion);
    [[nodiscard]] Result<> save_recording(store::Occasion occasion);

    // Each of these may use those above it until it is destroyed. The saver, the pool and the watchdog call those below
    // them too, so `close` ends their threads first.
    const Options options_;
    const Log log_;
    const Clock clock_;
    const std::unique_ptr<Backend> backend_;
    store::Captured* const captured_; ///< Null unless the Source captures.
    const std::shared_ptr<Lifeline<Runtime>> lifeline_;
    WaitGraph graph_;
    Stamps stamps_;
    PlayClock play_;
    Counters counters_;
    Timings timings_;
    Trace trace_;
    Failures failures_;
    key::Interner interner_;
    store::Store store_;
    store::RecordingFile recording_file_;
    std::optional<store::Saver> saver_;
    schedule::Pool pool_;
    schedule::Watchdog watchdog_;
    Assets assets_;
    Residency residency_;
    SlotTable slots_;
    Generics generics_;
    SlotKeeper keeper_;
    Recorder recorder_;
    Builder builder_;
    LateContent late_content_;
    Batches batches_;
    Settler settler_;
    Attempts attempts_;
    Draws draws_;
    OwnCreations own_creations_;
    Primers primers_;
    Pacer pacer_;
    Precacher precacher_;
    Explainer explainer_;
};

} // namespace pso::runtime
