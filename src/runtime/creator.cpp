#include "runtime/creator.hpp"

#include <algorithm>

namespace pso::runtime {
namespace {

using schedule::Company;
using schedule::Watchdog;

store::Item item_of(const Order& order) {
    store::Item item = order.item;
    switch (order.call) {
    case Call::whole: break;
    case Call::quick: item.shortcut = store::Shortcut::quick; break;
    case Call::shader_part: item.shortcut = store::Shortcut::part; break;
    case Call::interface_part: item.shortcut = store::Shortcut::interface_part; break;
    case Call::link: item.shortcut = store::Shortcut::link; break;
    }
    const bool has_all_shaders = order.call == Call::whole || order.call == Call::quick;
    item.ancestry = order.content.ancestry(order.desc.program.stages, has_all_shaders ? item.program : Digest{});
    return item;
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

/// Without a pool, as for a creation that has to be alone, the caller does all of the work.
class PoolHelpers final : public Helpers {
public:
    PoolHelpers(schedule::Pool* pool, Watchdog& watchdog, const Errand& errand)
        : pool_(pool), watchdog_(watchdog), errand_(errand) {}

    void share(std::uint32_t most, const std::function<void()>& work) override {
        if (pool_ == nullptr) {
            return work();
        }
        pool_->share(most, errand_.urgent() ? schedule::Lane::urgent : schedule::Lane::high,
                     [&](schedule::Turn* helper) {
                         if (helper == nullptr) {
                             work();
                         } else if (helper->priority() != ThreadPriority::low || errand_.on_low_priority_thread()) {
                             // A draw that waits for this creation must not come to depend on a thread that the game
                             // may starve.
                             watchdog_.watch(helper->on_worker() ? Watchdog::Whose::workers : Watchdog::Whose::engines,
                                             work, [helper] { helper->abandon(); });
                         }
                     });
    }

private:
    schedule::Pool* pool_;
    Watchdog& watchdog_;
    const Errand& errand_;
};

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

bool Creator::allows_precaching() const {
    return context_.store.allows_precaching() && context_.watchdog.stuck() < 2 * std::max(context_.workers, 2U);
}

Expected<Company> Creator::admit(const store::Item& item, const Caller& caller) const {
    using store::Standing;
    Errand& errand = *caller.errand;
    const Standing standing = context_.store.standing(item, errand);
    if (standing == Standing::banned) {
        const Ban ban = context_.store.ban_on(item, errand);
        return Obstacle{Cause::banned,
                        make_error(Errc::failed,
                                   "banned: this {} crashed or hung the driver in earlier launches (ban {})",
                                   to_string(ban.kind), to_string(ban.id))};
    }
    if (standing == Standing::shunned) {
        if (item.shortcut != store::Shortcut::none) {
            return Obstacle{Cause::spared};
        }
        return errand.draws() ? Expected(Company::none)
                              : Obstacle{Cause::shunned,
                                         {Errc::busy, "left to its first draw: earlier launches died while making it, "
                                                      "or something that it shares"}};
    }
    if (caller.only_if_shunned) {
        return Obstacle{Cause::withdrawn};
    }
    const int rounds_to_wait = standing == Standing::suspect ? 2 : standing == Standing::kin ? 1 : 0;
    if (caller.deferrals && *caller.deferrals < rounds_to_wait && !errand.urgent()) {
        return Obstacle{Cause::deferred};
    }
    if (context_.options.workers.serialize) {
        return Company::none;
    }
    return standing == Standing::clear ? Company::any : Company::none_if_possible;
}

void Creator::watch(const Caller& caller, FunctionRef<void()> call) const {
    const platform::ThreadNumber thread = platform::thread_number();
    const auto tell = [&](bool stuck) {
        if (caller.set_stuck) {
            (*caller.set_stuck)(stuck);
        }
    };
    const bool on_worker = caller.turn != nullptr && caller.turn->on_worker();
    const bool was_stuck =
        context_.watchdog.watch(on_worker ? Watchdog::Whose::workers : Watchdog::Whose::engines, call, [&] {
            // A low-priority thread may only have been starved, which proves nothing.
            if (!caller.errand->on_low_priority_thread()) {
                context_.store.note_stuck(thread);
            }
            tell(true);
        });
    if (was_stuck) {
        tell(false);
    }
}

Expected<NativePtr> Creator::create(const Order& order, Make make) {
    const Caller& caller = order.caller;
    const store::Item item = item_of(order);
    const Expected<Company> company = admit(item, caller);
    if (!company) {
        return company.obstacle();
    }
    if (caller.turn != nullptr && store::holds_code(item.shortcut)) {
        const bool listed = context_.store.look_up(item, *caller.errand) == store::Listed::yes;
        caller.turn->classify(listed ? schedule::Load::hit : schedule::Load::compile);
    }
    Expected<Inputs> inputs =
        context_.assets.prepare(order.desc, order.content, *caller.errand, [&](FunctionRef<void()> prepare) {
            // The journal names the item here too, so a death beside it would count against both.
            const schedule::Gate::Pass pass(gate_, *caller.errand, *company);
            context_.store.prepare(item, *caller.errand, [&] { watch(caller, prepare); });
        });
    if (!inputs) {
        return inputs.obstacle();
    }

    std::optional<Timed> timed = call(order, item, *inputs, *company, make);
    if (timed && !timed->creation.created && timed->creation.created.error().code == Errc::out_of_memory) {
        if (caller.turn != nullptr) {
            caller.turn->back_off();
        }
        timed = call(order, item, *inputs, *company == Company::none ? Company::none : Company::none_for_memory, make);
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

store::Creation Creator::create_own(const Order& order, FunctionRef<Result<Created>(DriverCache*)> make) {
    Errand& errand = *order.caller.errand;
    PSOCACHE_ASSERT(errand.urgent());
    const Zone zone(context_.options.profiler, order);
    std::optional<schedule::Gate::Pass> pass;
    if (context_.options.workers.serialize) {
        pass.emplace(gate_, errand, Company::none);
    }
    store::Creation creation = context_.store.create(item_of(order), errand, make);
    if (creation.changed) {
        context_.saver.changed();
    }
    return creation;
}

std::optional<Creator::Timed> Creator::call(const Order& order, const store::Item& item, const Inputs& inputs,
                                            Company company, Make make) {
    Errand& errand = *order.caller.errand;
    const Zone zone(context_.options.profiler, order);
    const schedule::Gate::Pass pass(gate_, errand, company);
    if (!pass.inside() || errand.stopped()) {
        return std::nullopt;
    }

    std::vector<Pipeline> libraries;
    libraries.reserve(order.content.libraries.size());
    for (const NativePtr& library : order.content.libraries) {
        libraries.push_back(library->pipeline);
    }
    PoolHelpers helpers(company == Company::any ? context_.pool : nullptr, context_.watchdog, errand);

    Nanoseconds start{};
    Nanoseconds end{};
    const auto create_with = [&](DriverCache* cache) {
        start = context_.clock.now();
        Result<Created> created = Created{};
        watch(order.caller, [&] {
            created = make({.desc = order.desc,
                            .shaders = inputs.shaders,
                            .layout = inputs.layout,
                            .pass = inputs.pass,
                            .cache = cache,
                            .name = item.content,
                            .label = order.label,
                            .quick = order.call == Call::quick,
                            .libraries = libraries,
                            .helpers = &helpers,
                            .associated = inputs.associated});
        });
        end = context_.clock.now();
        if (created && order.call == Call::quick) {
            // Drivers need not keep unoptimised code, so a miss here says nothing about the blob.
            created->hit = Hit::unknown;
        }
        return created;
    };
    store::Creation creation = context_.store.create(item, errand, create_with);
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
