#include "runtime/draws.hpp"

namespace pso::runtime {
namespace {

FirstDraw without_pipeline(const Slot& slot) {
    const bool asked = slot.history.get().foresight != Foresight::none || !(slot.requests() & asking_lanes).empty();
    switch (slot.state().setback) {
    case Setback::failed:
    case Setback::unsupported:
    case Setback::banned: return asked ? FirstDraw::hopeless : FirstDraw::missed;
    // Precaching has given up, and has left the compile to the draw.
    case Setback::spared:
    case Setback::shunned:
    case Setback::shortage:
    case Setback::resting:
    case Setback::failed_once: return FirstDraw::missed;
    default: return asked ? FirstDraw::late : FirstDraw::missed;
    }
}

} // namespace

Pipeline Draws::use(Slot& slot) {
    const Pipeline pipeline = slot.pipeline.load(std::memory_order_acquire);
    if (!slot.history.drawn()) {
        count_first_draw(slot, pipeline != Pipeline::none ? FirstDraw::hit : without_pipeline(slot));
    }
    context_.recorder.stamp(slot);
    return pipeline;
}

void Draws::count_first_draw(Slot& slot, FirstDraw found) {
    const History::Value before = slot.history.note_first_draw(found);
    if (before.first_draw != FirstDraw::none) {
        return;
    }
    Counters& counters = context_.counters;
    if (before.foresight == Foresight::made) {
        counters.never_used.add(-1);
    }
    if (found == FirstDraw::late) {
        slot.history.note_asked();
    }
    if (found != FirstDraw::hopeless) {
        (found == FirstDraw::hit ? counters.hit : found == FirstDraw::late ? counters.late : counters.missed).add();
    }
}

Lookup Draws::get(Slot& slot, OnMiss on_miss) {
    if (context_.generics.any() && use(slot) == Pipeline::none) {
        Slot* const generic = context_.generics.of(slot);
        if (const Lookup lookup = generic != nullptr ? serve_generic(slot, *generic) : Lookup{}) {
            return lookup;
        }
    }
    return get_exact(slot, on_miss);
}

Lookup Draws::serve_generic(Slot& slot, Slot& generic) {
    if (const Lookup own = without_compiling(slot)) {
        return own;
    }
    // The engine has not asked for this one, so it is neither a hit nor a miss.
    count_first_draw(generic, FirstDraw::hopeless);
    const Lookup instead = without_compiling(generic);
    if (!instead) {
        compile_in_background(generic);
        return {};
    }
    // Precaching has given these up, and no check of its applies to what a draw asks for.
    if (const Setback setback = slot.state().setback; setback == Setback::spared || setback == Setback::outdated) {
        context_.pool.submit(slot, schedule::Lane::urgent);
    } else {
        compile_in_background(slot);
    }
    context_.recorder.stamp(generic);
    context_.counters.generic_draws.add();
    return {instead.pipeline, Status::generic};
}

Lookup Draws::without_compiling(Slot& slot) {
    Lookup lookup = context_.attempts.answer(slot);
    const Setback setback = slot.state().setback;
    const bool tried = !(slot.requests() & schedule::LaneSet{schedule::Lane::urgent, schedule::Lane::paced}).empty() ||
                       setback == Setback::shunned || setback == Setback::failed_once;
    if (lookup.status == Status::pending && !tried && (slot.sharing != nullptr || context_.builder.links(slot))) {
        const Nanoseconds start = context_.clock.now();
        lookup = context_.attempts.try_at_once(slot);
        context_.counters.blocked_ns.add((context_.clock.now() - start).count());
    }
    return lookup;
}

void Draws::compile_in_background(Slot& slot) {
    if (goal_for(slot.state(), {.request = true}) == Goal::drawable) {
        context_.pool.submit(slot, schedule::Lane::paced);
    }
}

Lookup Draws::get_exact(Slot& slot, OnMiss on_miss) {
    if (const Pipeline pipeline = use(slot); pipeline != Pipeline::none) {
        return {pipeline, Status::ready};
    }
    if (slot.state().setback == Setback::resting) {
        context_.keeper.end_rests();
    }
    Lookup lookup = context_.attempts.answer(slot);
    if (lookup.status == Status::pending) {
        lookup = serve_miss(slot, on_miss);
    }
    if (!lookup) {
        context_.counters.skipped_draws.add();
    }
    return lookup;
}

Lookup Draws::serve_miss(Slot& slot, OnMiss on_miss) {
    Attempts& attempts = context_.attempts;
    Lookup lookup{.status = Status::pending};
    const bool queued = slot.requests().has(schedule::Lane::urgent);
    const bool shunned = slot.state().setback == Setback::shunned;
    if (on_miss == OnMiss::block || (!queued && (shunned || slot.sharing != nullptr || context_.builder.links(slot)))) {
        const Nanoseconds start = context_.clock.now();
        lookup = on_miss == OnMiss::block ? attempts.block(slot)
                 : shunned                ? attempts.try_if_shunned(slot)
                                          : attempts.try_at_once(slot);
        context_.counters.blocked_ns.add((context_.clock.now() - start).count());
    }
    if (on_miss == OnMiss::skip && lookup.status == Status::pending) {
        context_.pool.submit(slot, schedule::Lane::urgent);
        context_.graph.free_workers();
    }
    return lookup;
}

Pipeline Draws::get_fallback(Slot& slot) {
    if (slot.state().setback == Setback::shunned) {
        (void)serve_miss(slot, OnMiss::skip);
    }
    if (slot.pipeline.load(std::memory_order_relaxed) != Pipeline::none) {
        return use(slot);
    }
    if (context_.attempts.answer(slot).status == Status::pending) {
        context_.pool.submit(slot, schedule::Lane::urgent);
    }
    return Pipeline::none;
}

Lookup Draws::refuse() {
    context_.counters.skipped_draws.add();
    return {.status = Status::failed};
}

Pin Draws::pin(Slot& slot) {
    const SlotLock lock = context_.keeper.lock(slot);
    return slot.native != nullptr ? Pin(slot.native, &slot.native->pipeline) : nullptr;
}

Traced Draws::traced(Slot& slot, Status status) {
    const SlotLock lock = context_.keeper.lock(slot);
    const Linkage* const linkage = slot.native != nullptr ? slot.native->linkage.get() : nullptr;
    if (linkage == nullptr || linkage->handles == nullptr) {
        return {};
    }
    return {slot.native->pipeline, status, linkage->generation, linkage->handles};
}

} // namespace pso::runtime
