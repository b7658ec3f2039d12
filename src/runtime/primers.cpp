#include "runtime/primers.hpp"

namespace pso::runtime {
namespace {

/// The pipeline that waits for priming, if there is one. This needs the slot's lock.
NativePtr unprimed_of(const Slot& slot) {
    switch (slot.state().priming) {
    case Priming::none: break;
    case Priming::own: return slot.native;
    case Priming::staged: return slot.extras->staged;
    }
    return nullptr;
}

} // namespace

std::uint32_t Primers::prime(Nanoseconds budget, const Draw& draw) {
    SlotKeeper& keeper = context_.keeper;
    const Nanoseconds start = context_.clock.now();
    std::uint32_t primed = 0;
    for (Nanoseconds now = start; (primed == 0 || now - start < budget) && !context_.graph.stopped();) {
        Slot* const slot = keeper.take_unprimed();
        if (slot == nullptr) {
            break;
        }
        SlotLock lock = keeper.lock(*slot);
        const NativePtr native = unprimed_of(*slot);
        lock.unlock();
        if (native == nullptr) {
            continue;
        }
        native->exposed.store(true, std::memory_order_relaxed);
        const Span span = draw_with(*slot, native->pipeline, draw);
        now = span.end;
        ++primed;

        lock.lock();
        if (unprimed_of(*slot) == native) {
            keeper.apply(lock, Event::primed);
            context_.batches.finish_primed(lock, span);
            keeper.reschedule(lock);
        } else if (slot->state().priming != Priming::none) {
            // A newer pipeline has come during the draw.
            keeper.add_unprimed(*slot);
        }
        lock.unlock();
    }
    return primed;
}

Span Primers::draw_with(Slot& slot, Pipeline pipeline, const Draw& draw) {
    const PsoDesc desc = context_.interner.desc(slot.key);
    Span span{.start = context_.clock.now()};
    const Primed how = draw({.handle = Handle(&context_.slots.as(Variant::exact, slot)),
                             .desc = desc,
                             .pipeline = pipeline,
                             .binding = Handle(&slot)});
    span.end = context_.clock.now();
    if (how == Primed::completed) {
        context_.timings.add_priming(span.end - span.start);
    }
    if (context_.trace.enabled()) {
        context_.trace.add({.digest = context_.interner.digest(slot.key),
                            .name = std::string(context_.slots.name(slot)),
                            .work = Report::Work::prime,
                            .start = span.start,
                            .duration = span.end - span.start});
    }
    return span;
}

} // namespace pso::runtime
