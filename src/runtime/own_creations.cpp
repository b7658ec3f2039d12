#include "runtime/own_creations.hpp"

#include <algorithm>

namespace pso::runtime {

Digest OwnCreations::create(const PsoDesc& desc, const OwnCall& call) {
    const Nanoseconds start = context_.clock.now();
    const Result<PsoKey> key = context_.interner.intern(desc);
    if (!key) {
        return pass_through(Digest::of(key.error().message), key.error(), call);
    }
    Slot& slot = context_.slots.declare_canonical(*key, Variant::exact);
    Errand errand(context_.graph, Haste::urgent);
    const Content content = Content::named_by(desc);
    const Digest pso = context_.interner.digest(*key);
    const Order order{.call = Call::whole,
                      .desc = desc,
                      .content = content,
                      .item = context_.builder.own_item(key->program, pso, content),
                      .digest = pso,
                      .caller = {.errand = &errand}};

    const auto is_precached = [&] { return slot.history.get().foresight == Foresight::made; };
    const bool ready = is_precached() || context_.builder.is_cached(order.item, pso, content, errand);
    const bool queued = slot.history.get().foresight == Foresight::asked && slot.state().setback == Setback::none;
    Made made;
    const auto make_and_record = [&] {
        made = make(order, call, ready || is_precached());
        if (made.succeeded) {
            const bool spared = made.found_in_engines && context_.store.is_forgotten(pso);
            context_.draws.count_first_draw(slot, ready || spared ? FirstDraw::hit
                                                  : queued        ? FirstDraw::late
                                                                  : FirstDraw::missed);
            record(slot, pso, made, ready);
        }
        return made.succeeded;
    };
    call.never_waits ? (void)make_and_record() : context_.attempts.host(slot, errand, make_and_record);
    context_.counters.blocked_ns.add((context_.clock.now() - start).count());
    return made.used_ours ? order.item.program : Digest{};
}

void OwnCreations::record(Slot& slot, Digest pso, const Made& made, bool was_ready) {
    if (!was_ready && !made.hit) {
        const auto microseconds = std::chrono::duration_cast<std::chrono::microseconds>(made.duration).count();
        context_.recorder.learn(slot, InterfaceHash::unknown,
                                static_cast<std::uint32_t>(std::clamp<std::int64_t>(microseconds, 1, 0xffffffff)));
    }
    // What the engine's own cache serves need not be compiled again for ours, for as long as it does.
    made.found_in_engines ? context_.builder.retire(pso) : (void)context_.store.note_present(pso);
    context_.recorder.stamp(slot);
}

Digest OwnCreations::pass_through(Digest likeness, const Error& reason, const OwnCall& call) {
    const Nanoseconds start = context_.clock.now();
    Errand errand(context_.graph, Haste::urgent);
    const PsoDesc no_desc;
    const Content no_content;
    const Order order{.call = Call::whole,
                      .desc = no_desc,
                      .content = no_content,
                      .item = {.program = likeness, .pso = likeness, .content = likeness, .may_vary = true},
                      .digest = likeness,
                      .caller = {.errand = &errand}};
    const Made made = make(order, call, false);
    if (made.succeeded) {
        context_.counters.passed_through.add();
        context_.failures.note({.digest = likeness, .error = {Errc::unsupported, "passed through: " + reason.message}});
    }
    context_.counters.blocked_ns.add((context_.clock.now() - start).count());
    return made.used_ours ? likeness : Digest{};
}

OwnCreations::Made OwnCreations::make(const Order& order, const OwnCall& call, bool expected) {
    const Nanoseconds start = context_.clock.now();
    Made made;
    const auto make_with = [&](DriverCache* cache) {
        made.used_ours = cache != nullptr;
        return call.make(cache);
    };
    const Result<Created> created = call.has_filled_cache && !expected
                                        ? call.make(nullptr)
                                        : context_.builder.creator().create_own(order, make_with).created;
    made.duration = context_.clock.now() - start;
    made.succeeded = static_cast<bool>(created);
    if (!created) {
        return made;
    }
    made.found_in_engines = call.has_filled_cache && !expected && created->hit == Hit::yes;
    made.hit = made.found_in_engines || (expected && created->hit == Hit::yes);
    (made.hit ? context_.counters.cache_hits : context_.counters.compiled).add();
    if (context_.trace.enabled()) {
        context_.trace.add({.digest = order.digest,
                            .work = made.hit ? Report::Work::cache_hit : Report::Work::compile,
                            .blocking = true,
                            .start = start,
                            .duration = made.duration});
    }
    return made;
}

void OwnCreations::with_cache(Digest program, FunctionRef<void(DriverCache&)> use) {
    Errand errand(context_.graph, Haste::urgent);
    const Digest name = Content().name(program);
    const store::Item item{.program = program, .pso = name, .content = name};
    if (context_.store.standing(item, errand) >= store::Standing::shunned) {
        return;
    }
    (void)context_.store.create(item, errand, [&](DriverCache* cache) -> Result<Created> {
        if (cache != nullptr) {
            use(*cache);
        }
        // Nothing has been created, so there is nothing to list.
        return Error{};
    });
}

} // namespace pso::runtime
