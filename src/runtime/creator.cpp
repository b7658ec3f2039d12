#include "runtime/creator.hpp"

#include <algorithm>

namespace pso::runtime {
namespace {

using schedule::Company;

bool uses_disk(Call call) {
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

Expected<NativePtr> Creator::create(const Order& order, Make make) {
    const Caller& caller = order.caller;
    const bool serialized = context_.options.workers.serialize;
    Company company = serialized ? Company::none : Company::any;
    if (uses_disk(order.call)) {
        const store::Standing standing = context_.store.standing(order.item);
        if (standing == store::Standing::banned) {
            return Obstacle{Cause::banned, {Errc::failed, "banned: it crashed the driver in earlier launches"}};
        }
        company = standing == store::Standing::suspect && !serialized ? Company::none_if_possible : company;
        if (caller.turn != nullptr) {
            const bool listed = context_.store.look_up(order.item, *caller.errand) == store::Listed::yes;
            caller.turn->classify(listed ? schedule::Load::hit : schedule::Load::compile);
        }
    }
    Expected<Inputs> inputs = context_.assets.prepare(order.desc, order.content, *caller.errand);
    if (!inputs) {
        return inputs.obstacle();
    }

    std::optional<Timed> timed = call(order, *inputs, company, make);
    if (timed && !timed->creation.created && timed->creation.created.error().code == Errc::out_of_memory) {
        if (caller.turn != nullptr) {
            caller.turn->back_off();
        }
        timed = call(order, *inputs, serialized ? Company::none : Company::none_for_memory, make);
    }
    if (!timed) {
        return Obstacle{Cause::withdrawn};
    }
    const Result<Created>& created = timed->creation.created;
    if (!created) {
        return from_backend(created.error());
    }
    auto native = std::make_shared<Native>(context_.graveyard, created->pipeline, grade_of(order.call));
    native->layout = std::move(inputs->layout_owner);
    native->interface_hash = order.content.interface_hash();
    account(order, *timed, *native);
    return native;
}

std::optional<Creator::Timed> Creator::call(const Order& order, const Inputs& inputs, Company company, Make make) {
    Errand& errand = *order.caller.errand;
    const Zone zone(context_.options.profiler, order);
    const schedule::Gate::Pass pass(gate_, errand, company);
    if (!pass.inside() || errand.stopped()) {
        return std::nullopt;
    }

    Nanoseconds start{};
    Nanoseconds end{};
    const auto create_with = [&](DriverCache* cache) {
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
    store::Creation creation = uses_disk(order.call)
                                   ? context_.store.create(order.item, errand, pass.alone(), create_with)
                                   : store::Creation{create_with(nullptr)};
    if (creation.changed) {
        context_.saver.changed();
    }
    return Timed{std::move(creation), start, end - start};
}

void Creator::account(const Order& order, const Timed& timed, Native& native) const {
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
                            .blocking = order.caller.turn == nullptr,
                            .start = timed.start,
                            .duration = timed.duration});
    }
}

} // namespace pso::runtime
