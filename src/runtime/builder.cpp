#include "runtime/builder.hpp"

namespace pso::runtime {
namespace {

/// A link is made of kept parts, whatever the Source has now, so the count of reloads stands in for their content.
Digest name_of_link(const Blueprint& blueprint, const Content& content) {
    return content.name({.high = blueprint.digest.high + blueprint.reloads, .low = blueprint.digest.low});
}

} // namespace

Builder::Builder(Backend& backend, key::Interner& interner, const Driver::Context& context)
    : backend_(&backend),
      interner_(&interner),
      store_(&context.store),
      timings_(&context.timings),
      linking_(context.options.fast_link && backend.device().capabilities.fast_link),
      may_compile_quickly_(context.options.fast_link && !linking_ && backend.device().capabilities.quick_compile &&
                           context.store.measurements().quick_compile_is_faster != Finding::no),
      driver_(context),
      linker_(backend, driver_) {}

Result<Blueprint> Builder::blueprint(const Slot& slot, std::string_view label, Caller caller) const {
    Blueprint blueprint{.key = slot.sharing != nullptr ? slot.sharing->native_key : slot.key,
                        .shared = slot.sharing != nullptr,
                        .label = label,
                        .caller = caller,
                        .reloads = linker_.reloads()};
    if (blueprint.shared) {
        interner_->read(slot.key, blueprint.desc);
        if (const Result<DynamicSet> vetted = backend_->foldable(blueprint.desc); !vetted) {
            return vetted.error();
        }
    }
    interner_->read(blueprint.key, blueprint.desc);
    blueprint.digest = interner_->digest(blueprint.key);
    return blueprint;
}

Result<NativePtr> Builder::link_if_ready(const Blueprint& blueprint, const Content& bindings) {
    if (!linker_.ready(blueprint, bindings)) {
        return NativePtr();
    }
    Result<NativePtr> linked = share(blueprint, name_of_link(blueprint, bindings), Grade::provisional,
                                     [&] { return linker_.link(blueprint, bindings); });
    const bool try_another_way =
        !linked && (linked.error().code == Errc::busy || linked.error().code == Errc::unsupported);
    return try_another_way ? NativePtr() : linked;
}

Result<NativePtr> Builder::build(Goal goal, const Blueprint& blueprint, const Content& content) {
    if (goal == Goal::parts) {
        const Result<> compiled = linker_.compile_shaders(blueprint, content);
        return compiled ? Result(NativePtr()) : compiled.error();
    }
    const Order whole{.call = Call::whole,
                      .desc = blueprint.desc,
                      .content = content,
                      .item = {.shard = store::shard_of(interner_->digest(blueprint.key.program)),
                               .pso = blueprint.digest,
                               .content = content.name(blueprint.digest)},
                      .digest = blueprint.digest,
                      .label = blueprint.label,
                      .caller = blueprint.caller};
    if (goal == Goal::drawable) {
        Result<NativePtr> provisional = build_provisional(blueprint, whole);
        if (provisional ? *provisional != nullptr : provisional.error().code != Errc::unsupported) {
            return provisional;
        }
    }
    return share(blueprint, whole.item.content, Grade::optimized, [&] { return compile(whole); });
}

/// Null where the optimised pipeline is as quick to get.
Result<NativePtr> Builder::build_provisional(const Blueprint& blueprint, const Order& whole) {
    const bool link = linking_ && blueprint.desc.program.kind != PipelineKind::compute;
    if (!(link || compiles_quickly()) ||
        (blueprint.shared && shared_.find({blueprint.key, whole.item.content, Grade::optimized}) != nullptr) ||
        store_->look_up(whole.item, blueprint.caller.mode()) == store::Listed::yes) {
        return NativePtr();
    }
    if (link) {
        return share(blueprint, name_of_link(blueprint, whole.content), Grade::provisional,
                     [&] { return linker_.link(blueprint, whole.content); });
    }
    return share(blueprint, whole.item.content, Grade::provisional, [&] {
        // Its entries in the shard and the journal are its own.
        Order quick = whole;
        quick.call = Call::quick;
        quick.item.pso.high = ~quick.item.pso.high;
        quick.item.content = whole.content.name(quick.item.pso);
        return compile(quick);
    });
}

Result<NativePtr> Builder::compile(const Order& order) {
    return driver_.create(order, [&](const CreateInfo& info) { return backend_->create(info); });
}

Result<NativePtr> Builder::share(const Blueprint& blueprint, Digest content, Grade grade,
                                 FunctionRef<Result<NativePtr>()> make) {
    return blueprint.shared ? shared_.get({blueprint.key, content, grade}, blueprint.caller, make) : make();
}

bool Builder::compiles_quickly() const {
    return may_compile_quickly_ && timings_->quick_compile_is_faster() != Finding::no;
}

} // namespace pso::runtime
