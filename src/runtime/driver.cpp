#include "runtime/driver.hpp"

#include <algorithm>

namespace pso::runtime {
namespace {

bool uses_shard(Call call) {
    return call != Call::interface_part && call != Call::link;
}

Grade grade_of(Call call) {
    switch (call) {
    case Call::whole: return Grade::optimized;
    case Call::quick:
    case Call::link: return Grade::provisional;
    case Call::shader_part:
    case Call::interface_part: break;
    }
    return Grade::part;
}

const char* zone_of(Call call) {
    switch (call) {
    case Call::whole: return "psocache create";
    case Call::quick: return "psocache quick compile";
    case Call::link: return "psocache link";
    case Call::shader_part:
    case Call::interface_part: break;
    }
    return "psocache part";
}

class Zone {
public:
    Zone(Profiler* profiler, const Order& order) : profiler_(profiler) {
        if (profiler_ != nullptr) {
            detail_ = order.label.empty() ? to_string(order.digest) : std::string(order.label);
            profiler_->begin_zone(zone_of(order.call), detail_);
        }
    }
    ~Zone() {
        if (profiler_ != nullptr) {
            profiler_->end_zone();
        }
    }
    Zone(const Zone&) = delete;
    Zone& operator=(const Zone&) = delete;

private:
    Profiler* profiler_;
    std::string detail_;
};

} // namespace

Result<NativePtr> Driver::create(const Order& order, Make make) {
    bool alone = context_.options.workers.serialize;
    if (uses_shard(order.call)) {
        const store::Standing standing = context_.store.standing(order.item);
        if (standing == store::Standing::banned) {
            return Error{banned_code, "banned: it crashed the driver in earlier launches"};
        }
        alone = alone || standing == store::Standing::suspect;
        if (!order.caller.is_draw()) {
            const bool listed = context_.store.look_up(order.item, order.caller.mode()) == store::Listed::yes;
            order.caller.turn->classify(listed ? schedule::Load::hit : schedule::Load::compile);
        }
    }
    Result<Inputs> inputs = context_.assets.prepare(order.desc, order.content, order.caller);
    if (!inputs) {
        return inputs.error();
    }

    Timed timed = attempt(order, *inputs, alone, make);
    const Result<Created>& created = timed.creation.created;
    if (!created && created.error().code == Errc::out_of_memory) {
        if (!order.caller.is_draw()) {
            order.caller.turn->back_off();
        }
        timed = attempt(order, *inputs, true, make);
    }
    if (!created) {
        const Error& error = created.error();
        return Error{error.code == banned_code || error.code == outdated_code ? Errc::failed : error.code,
                     error.message};
    }
    auto native = std::make_shared<Native>(context_.graveyard, created->pipeline, grade_of(order.call));
    native->needs = std::move(inputs->layout_owner);
    account(order, timed, *native);
    return native;
}

Driver::Timed Driver::attempt(const Order& order, const Inputs& inputs, bool alone, Make make) {
    const Zone zone(context_.options.profiler, order);
    const schedule::Gate::Pass pass(gate_, alone, !order.caller.impatient);
    if (!pass.inside()) {
        return {{Error{Errc::busy, "another creation has to run alone"}}};
    }
    if (stopped_.load(std::memory_order_relaxed)) {
        return {{Error{Errc::failed, "the cache is shutting down"}}};
    }

    Nanoseconds start{};
    Nanoseconds end{};
    const auto call = [&](DriverCache* cache) {
        start = context_.clock.now();
        Result<Created> created = make({.desc = order.desc,
                                        .shaders = std::span(inputs.shaders).first(inputs.shader_count),
                                        .layout = inputs.layout,
                                        .pass = inputs.pass,
                                        .cache = cache,
                                        .name = order.item.content,
                                        .label = order.label,
                                        .quick = order.call == Call::quick});
        end = context_.clock.now();
        if (created && order.call == Call::quick) {
            // Drivers need not keep unoptimised code, so a miss here says nothing about the blob.
            created->hit = Hit::unknown;
        }
        return created;
    };
    store::Creation creation = uses_shard(order.call)
                                   ? context_.store.create(order.item, order.caller.mode(alone), call)
                                   : store::Creation{call(nullptr)};
    if (creation.changed) {
        context_.saver.changed();
    }
    return {std::move(creation), start, end - start};
}

void Driver::account(const Order& order, const Timed& timed, Native& native) const {
    Counters& counters = context_.counters;
    const bool listed = timed.creation.listed == store::Listed::yes;
    Report::Work work = Report::Work::part;
    if (order.call == Call::whole) {
        const Hit hit = timed.creation.created->hit;
        const bool cache_hit = listed && hit == Hit::yes;
        work = cache_hit ? Report::Work::cache_hit : Report::Work::compile;
        (cache_hit ? counters.cache_hits : counters.compiled).add();
        (listed ? context_.timings.hit : context_.timings.compile).add(timed.duration);
        if (timed.creation.listed == store::Listed::stale) {
            counters.stale.add();
        }
        if (!listed) {
            const auto microseconds = std::chrono::duration_cast<std::chrono::microseconds>(timed.duration).count();
            native.compile_us = static_cast<std::uint32_t>(std::clamp<std::int64_t>(microseconds, 0, 0xffffffff));
        }
    } else if (native.grade == Grade::provisional) {
        work = Report::Work::link;
        counters.linked.add();
        if (order.call == Call::quick && !listed) {
            context_.timings.quick.add(timed.duration);
        }
    }
    if (context_.trace.enabled()) {
        context_.trace.add({.digest = order.digest,
                            .name = std::string(order.label),
                            .work = work,
                            .blocking = order.caller.is_draw(),
                            .start = timed.start,
                            .duration = timed.duration});
    }
}

} // namespace pso::runtime
