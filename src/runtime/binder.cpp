#include "runtime/dynamic_state.hpp"
#include "runtime/runtime.hpp"

#include <psocache/binder.hpp>

#include <bit>

namespace pso {
namespace {

/// Sets `current`, and says whether that changed it.
template <class T>
bool change(T& current, const T& value) {
    return !(current == value) && (current = value, true);
}

std::uint64_t count_of(DynamicSet states) {
    return static_cast<std::uint64_t>(std::popcount(states.bits()));
}

/// Whether the engine sets some state for `next` that it does not set for `last`.
bool leaves_more(const RenderState& next, const RenderState& last) {
    return !(next.dynamic - last.dynamic).empty() || (next.viewports.fixed.empty() && !last.viewports.fixed.empty()) ||
           (next.viewports.fixed_scissors.empty() && !last.viewports.fixed_scissors.empty());
}

} // namespace

void Binder::begin(CommandBuffer commands) {
    commands_ = commands;
    invalidate();
    told_of_losses_ = false;
}

void Binder::invalidate() {
    forget_bound();
    bound_by_ = {};
    told_of_losses_ = true;
}

void Binder::forget_bound() {
    bound_ = Pipeline::none;
    emitted_ = {};
    valid_ = {};
}

/// From now on the engine may set its own states for a draw with `state`, whether or not that draw happens. They would
/// replace those that the last graphics PSO fixed.
void Binder::leave_to_engine(const RenderState& state) {
    if (emitted_ && leaves_more(state, cache_->runtime_->interner().state(runtime::slot_of(emitted_).key.state))) {
        forget_bound();
    }
}

void Binder::set(Handle handle) {
    set(runtime::slot_of(handle).key);
}

void Binder::set(const PsoKey& key) {
    set(key.program);
    set(key.layout);
    set(key.vertex_input);
    set(key.state);
    set(key.targets);
}

void Binder::set(ProgramKey program) {
    handle_ = change(key_.program, program) ? Handle() : handle_;
}

void Binder::set(LayoutKey layout) {
    handle_ = change(key_.layout, layout) ? Handle() : handle_;
}

void Binder::set(TargetsKey targets) {
    handle_ = change(key_.targets, targets) ? Handle() : handle_;
}

void Binder::set(VertexInputKey input) {
    if (change(key_.vertex_input, input) || input_edited_) {
        input_edited_ = false;
        handle_ = {};
    }
}

void Binder::set(RenderStateKey state) {
    if (change(key_.state, state) || state_edited_) {
        state_edited_ = false;
        handle_ = {};
        leave_to_engine(cache_->runtime_->interner().state(state));
    }
}

void Binder::set(const VertexInput& input) {
    handle_ = change(edit_input(), input) ? Handle() : handle_;
}

void Binder::set(const RenderState& state) {
    if (change(edit_state(), state)) {
        handle_ = {};
        leave_to_engine(state);
    }
}

void Binder::set(Topology topology) {
    handle_ = change(edit_input().topology, topology) ? Handle() : handle_;
}

void Binder::set(const Raster& raster) {
    handle_ = change(edit_state().raster, raster) ? Handle() : handle_;
}

void Binder::set(const DepthStencil& depth_stencil) {
    handle_ = change(edit_state().depth_stencil, depth_stencil) ? Handle() : handle_;
}

void Binder::set(const Multisample& multisample) {
    handle_ = change(edit_state().multisample, multisample) ? Handle() : handle_;
}

void Binder::set(std::size_t target, const TargetBlend& blend) {
    PSOCACHE_ASSERT(target < max_color_targets);
    handle_ = change(edit_state().blend.targets[target], blend) ? Handle() : handle_;
}

VertexInput& Binder::edit_input() {
    if (!std::exchange(input_edited_, true)) {
        input_ = cache_->runtime_->interner().vertex_input(key_.vertex_input);
    }
    return input_;
}

RenderState& Binder::edit_state() {
    if (!std::exchange(state_edited_, true)) {
        state_ = cache_->runtime_->interner().state(key_.state);
    }
    return state_;
}

Handle Binder::resolve() {
    if (handle_) {
        return handle_;
    }
    runtime::Runtime& runtime = *cache_->runtime_;
    const auto refuse = [&](const Error& error) {
        runtime.refuse_draw(error);
        return Handle();
    };
    const Result<VertexInputKey> input = input_edited_ ? runtime.interner().intern(input_) : key_.vertex_input;
    const Result<RenderStateKey> state = state_edited_ ? runtime.interner().intern(state_) : key_.state;
    if (!input || !state) {
        return refuse(input ? state.error() : input.error());
    }
    const PsoKey key{key_.program, key_.layout, *input, *state, key_.targets};
    const Result<runtime::Slot*> slot = runtime.slots().declare(key, runtime.slots().preferred());
    return handle_ = slot ? Handle(*slot) : refuse(slot.error());
}

Lookup Binder::bind(OnMiss on_miss) {
    const Handle handle = resolve();
    if (!handle || handle != emitted_) {
        // A fallback or a primer may have been bound since the state was set.
        leave_to_engine(state_edited_ ? state_ : cache_->runtime_->interner().state(key_.state));
    }
    const Lookup lookup = handle ? cache_->get(handle, on_miss) : Lookup{.status = Status::failed};
    if (lookup.status == Status::generic) {
        emit(Handle(cache_->runtime_->generics().of(runtime::slot_of(handle))), lookup.pipeline);
    } else if (lookup) {
        emit(handle, lookup.pipeline);
    }
    return lookup;
}

Lookup Binder::bind(Handle fallback) {
    const Lookup wanted = bind(OnMiss::skip);
    if (wanted || !fallback) {
        return wanted;
    }
    // Whichever of its variants is ready: precaching makes one, and `Cache::get` the other.
    runtime::SlotTable& slots = cache_->runtime_->slots();
    runtime::Slot& exact = runtime::slot_of(fallback);
    const bool exact_ready = exact.pipeline.load(std::memory_order_relaxed) != Pipeline::none;
    const Handle chosen(exact_ready ? &exact : &slots.as(slots.preferred(), exact));
    const Lookup lookup = cache_->get_fallback(wanted, chosen);
    if (lookup) {
        emit(chosen, lookup.pipeline);
    }
    return lookup;
}

void Binder::bind(const Primer& primer) {
    emit(primer.binding, primer.pipeline);
}

void Binder::emit(Handle handle, Pipeline pipeline) {
    runtime::Runtime& runtime = *cache_->runtime_;
    const key::Interner& interner = runtime.interner();
    const runtime::Slot& slot = runtime::slot_of(handle);
    const PipelineKind kind = interner.kind(slot.key.program);
    const bool draws = kind == PipelineKind::graphics || kind == PipelineKind::mesh;
    if (emitted_ && draws) {
        // Other targets mean another pass. Vulkan discards all state in one that has multiview or executes commands.
        const bool other_pass = slot.key.targets != runtime::slot_of(emitted_).key.targets;
        if (other_pass || (!told_of_losses_ && interner.targets(slot.key.targets).view_mask != 0)) {
            forget_bound();
        }
    }
    bound_by_ = handle;
    if (change(bound_, pipeline)) {
        runtime.backend().bind(commands_, kind, pipeline);
        ++stats_.binds;
    } else {
        ++stats_.binds_saved;
    }
    if (!draws) {
        return;
    }

    // Binding a pipeline overwrites the states that are static in it, and the engine sets its own at will.
    const DynamicSet owned = slot.sharing != nullptr ? slot.sharing->states : DynamicSet{};
    const auto values_of = [&](const PsoKey& key) {
        return runtime::StateValues{interner.vertex_input(key.vertex_input), interner.state(key.state),
                                    interner.targets(key.targets)};
    };
    DynamicSet changed = owned - valid_;
    if (const DynamicSet kept = owned & valid_; !kept.empty() && handle != emitted_) {
        changed = changed | differing(kept, values_of(runtime::slot_of(emitted_).key), values_of(slot.key));
    }
    if (!changed.empty()) {
        const runtime::StateValues values = values_of(slot.key);
        runtime.backend().set_state(commands_, changed, values.input, values.state,
                                    static_cast<std::uint32_t>(values.targets.colors.size()));
    }
    stats_.states += count_of(changed);
    stats_.states_saved += count_of(owned - changed);
    valid_ = owned;
    emitted_ = handle;
}

Pin Binder::pin() {
    Pin pin = bound_by_ ? cache_->pin(bound_by_) : nullptr;
    // It may have been evicted since it was bound.
    while (pin == nullptr && bound_by_ &&
           cache_->runtime_->draws().get_exact(runtime::slot_of(bound_by_), OnMiss::block)) {
        pin = cache_->pin(bound_by_);
    }
    if (pin != nullptr && *pin != bound_) {
        emit(bound_by_, *pin);
    }
    return pin;
}

std::uint64_t Binder::sort_key() {
    const Handle handle = resolve();
    if (!handle) {
        return ~std::uint64_t{0};
    }
    const runtime::Slot& slot = runtime::slot_of(handle);
    const PsoKey& native = slot.sharing != nullptr ? slot.sharing->native_key : slot.key;
    std::uint64_t sort_key = 0;
    // A value too large for its field wraps. That only costs a switch: nothing is decided by a sort key.
    const auto append = [&](unsigned bits, auto value) {
        sort_key = sort_key << bits | (static_cast<std::uint64_t>(value) & ((std::uint64_t{1} << bits) - 1));
    };
    append(7, slot.key.targets);
    append(8, slot.key.layout);
    append(19, slot.key.program);
    append(6, native.vertex_input);
    append(10, native.state);
    append(4, slot.key.vertex_input);
    append(10, slot.key.state);
    return sort_key;
}

} // namespace pso
