#include "runtime/runtime.hpp"

#include <psocache/cache.hpp>

namespace pso {

std::unique_ptr<Cache> Cache::open(std::unique_ptr<Backend> backend, Source& source, const Options& options) {
    PSOCACHE_ASSERT(backend != nullptr);
    return std::unique_ptr<Cache>(new Cache(std::move(backend), source, options));
}

Cache::Cache(std::unique_ptr<Backend> backend, Source& source, const Options& options)
    : runtime_(std::make_unique<runtime::Runtime>(std::move(backend), source, options, stamp_)) {}

Cache::~Cache() {
    // Callbacks of the creations in progress may still call this Cache.
    if (!runtime_->close()) {
        [[maybe_unused]] const runtime::Runtime* const leaked = runtime_.release();
    }
}

Result<ProgramKey> Cache::intern(const Program& program) {
    return runtime_->interner().intern(program);
}

Result<LayoutKey> Cache::intern(LayoutId layout) {
    return runtime_->interner().intern(layout);
}

Result<VertexInputKey> Cache::intern(const VertexInput& input) {
    return runtime_->interner().intern(input);
}

Result<RenderStateKey> Cache::intern(const RenderState& state) {
    return runtime_->interner().intern(state);
}

Result<TargetsKey> Cache::intern(const Targets& targets) {
    return runtime_->interner().intern(targets);
}

Result<PsoKey> Cache::intern(const PsoDesc& desc) {
    return runtime_->interner().intern(desc);
}

Result<Handle> Cache::declare(const PsoDesc& desc, std::string_view name) {
    const Result<PsoKey> key = intern(desc);
    if (!key) {
        return key.error();
    }
    runtime::SlotTable& slots = runtime_->slots();
    runtime::Slot& slot = slots.declare_canonical(*key, runtime::Variant::exact);
    slots.set_name(slot, name);
    // Made now, so that `request` and a Binder find it without a lock.
    (void)slots.as(slots.preferred(), slot);
    return Handle(&slot);
}

Result<Handle> Cache::declare(const PsoKey& key) {
    runtime::SlotTable& slots = runtime_->slots();
    const Result<runtime::Slot*> slot = slots.declare(key, runtime::Variant::exact);
    if (!slot) {
        return slot.error();
    }
    (void)slots.as(slots.preferred(), **slot);
    return Handle(*slot);
}

Handle Cache::find(const PsoKey& key) const {
    return Handle(runtime_->slots().find(key, runtime::Variant::exact));
}

Result<> Cache::declare_generic(const Generic& generic) {
    return runtime_->generics().declare(generic);
}

Lookup Cache::get_slow(Handle handle, OnMiss on_miss) {
    return handle ? runtime_->draws().get(runtime::slot_of(handle), on_miss) : runtime_->draws().refuse();
}

Lookup Cache::get_fallback(Lookup wanted, Handle fallback) {
    if (!fallback) {
        return wanted;
    }
    const Pipeline pipeline = runtime_->draws().get_fallback(runtime::slot_of(fallback));
    return pipeline != Pipeline::none ? Lookup{pipeline, Status::fallback} : wanted;
}

Traced Cache::get_traced(Handle handle, OnMiss on_miss) {
    runtime::Draws& draws = runtime_->draws();
    if (!handle || !runtime_->interner().shape(runtime::slot_of(handle).key.program).traces()) {
        return {.status = draws.refuse().status};
    }
    for (;;) {
        const Lookup lookup = get(handle, on_miss);
        const Traced traced =
            lookup ? draws.traced(runtime::slot_of(handle), lookup.status) : Traced{.status = lookup.status};
        // It can have been released between the two steps.
        if (traced || !lookup) {
            return traced;
        }
    }
}

Traced Cache::get_traced(Handle handle, Handle fallback) {
    Traced wanted = get_traced(handle, OnMiss::skip);
    if (wanted || !get_fallback({}, fallback)) {
        return wanted;
    }
    const Traced instead = runtime_->draws().traced(runtime::slot_of(fallback), Status::fallback);
    return instead ? instead : wanted;
}

PsoDesc Cache::desc(Handle handle) const {
    return runtime_->interner().desc(runtime::slot_of(handle).key);
}

Pin Cache::pin(Handle handle) {
    return handle ? runtime_->draws().pin(runtime::slot_of(handle)) : nullptr;
}

void Cache::release(Handle handle) {
    if (handle) {
        runtime_->precacher().release(runtime::slot_of(handle));
    }
}

Batch Cache::precache(const List& list, const BatchOptions& options) {
    return runtime_->precacher().precache(list, options);
}

Batch Cache::precache(std::span<const Handle> handles, Priority priority) {
    return runtime_->precacher().precache(handles, runtime::Want::pipeline, priority);
}

Batch Cache::precache_recorded(const BatchOptions& options) {
    return runtime_->precacher().precache_recorded(options);
}

Batch Cache::precache_with_recorded(const List& shipped, const BatchOptions& options) {
    return runtime_->precacher().precache_recorded(options, shipped);
}

void Cache::request(Handle handle, Priority priority) {
    if (handle) {
        runtime_->precacher().request(runtime::slot_of(handle), priority);
    }
}

Batch Cache::precache_programs(std::span<const Handle> handles, Priority priority) {
    return runtime_->precacher().precache(handles, runtime::Want::parts, priority);
}

Batch Cache::precache_generic(std::span<const Handle> handles, Priority priority) {
    return runtime_->precacher().precache_generic(handles, priority);
}

Batch Cache::content_mounted(Priority priority) {
    return runtime_->precacher().content_mounted(priority);
}

Batch Cache::reload(ShaderId shader) {
    return runtime_->precacher().reload(shader);
}

std::uint32_t Cache::prime(Nanoseconds budget, const std::function<Primed(const Primer&)>& draw) {
    return runtime_->prime(budget, draw);
}

bool Cache::work(Nanoseconds budget) {
    return runtime_->work(budget);
}

void Cache::set_phase(Phase phase) {
    runtime_->set_phase(phase);
}

void Cache::set_worker_limit(std::uint32_t limit) {
    runtime_->set_worker_limit(limit);
}

void Cache::before_present() {
    runtime_->trace().before_present();
}

void Cache::end_frame(const FrameMarks& marks) {
    runtime_->end_frame(marks);
}

void Cache::record_as(std::string_view group, std::uint64_t usage) {
    runtime_->recorder().record_as(group, usage);
}

List Cache::recording() {
    return runtime_->recorder().recording();
}

Result<> Cache::flush() {
    return runtime_->flush();
}

bool Cache::shutdown(Nanoseconds timeout) {
    return runtime_->shutdown(timeout);
}

Stats Cache::stats() const {
    return runtime_->explainer().stats();
}

Report Cache::report() const {
    return runtime_->explainer().report();
}

HardwareProfile Cache::profile() const {
    return runtime_->explainer().profile();
}

std::uint32_t Cache::unoptimized() const {
    return runtime_->explainer().unoptimized();
}

} // namespace pso
