#include "runtime/runtime.hpp"

#include <algorithm>

namespace pso::runtime {
namespace {

Counter* counter_for(Counters& counters, Outcome outcome) {
    switch (outcome) {
    case Outcome::not_yet: return &counters.not_yet;
    case Outcome::outdated: return &counters.outdated;
    case Outcome::failed_once:
    case Outcome::failed: return &counters.failed;
    case Outcome::unsupported: return &counters.unsupported;
    case Outcome::banned: return &counters.banned;
    case Outcome::none:
    case Outcome::ready: break;
    }
    return nullptr;
}

} // namespace

void Runtime::set_outcome(Slot& slot, Outcome outcome) {
    if (Counter* const before = counter_for(counters_, slot.outcome.load(std::memory_order_relaxed))) {
        before->add(-1);
    }
    if (Counter* const after = counter_for(counters_, outcome)) {
        after->add();
    }
    slot.outcome.store(outcome, std::memory_order_relaxed);
}

bool Runtime::note_failure(Digest digest, std::string_view name, const Error& error) {
    Report::Failure failure{.digest = digest, .name = std::string(name), .error = error};
    if (error.code == banned_code || error.code == outdated_code) {
        failure.error.code = error.code == banned_code ? Errc::failed : Errc::invalid;
    }
    return failures_.insert_or_assign(digest, std::move(failure)).second;
}

Stats Runtime::stats() const {
    return {.hit = counters_.hit.get(),
            .late = counters_.late.get(),
            .missed = counters_.missed.get(),
            .never_used = counters_.never_used.get(),
            .cache_hits = counters_.cache_hits.get(),
            .compiled = counters_.compiled.get(),
            .linked = counters_.linked.get(),
            .resident = graveyard_.living(),
            .evicted = counters_.evicted.get(),
            .failed = counters_.failed.get(),
            .unsupported = counters_.unsupported.get(),
            .banned = counters_.banned.get(),
            .outdated = counters_.outdated.get(),
            .not_yet = counters_.not_yet.get(),
            .stale = counters_.stale.get(),
            .skipped_draws = counters_.skipped_draws.get(),
            .blocked = Nanoseconds(counters_.blocked_ns.get())};
}

Report Runtime::report() {
    Report report{.device = backend_->device().name, .stats = stats(), .rejected = store_.rejected()};
    for (RejectedFile& file : recording_file_.rejected()) {
        report.rejected.push_back(std::move(file));
    }
    {
        const Lock lock(mutex_);
        for (const auto& [digest, failure] : failures_) {
            report.failures.push_back(failure);
        }
    }
    report.misses = explain_misses();
    trace_.fill(report);
    return report;
}

std::vector<Report::Miss> Runtime::explain_misses() const {
    std::vector<std::pair<std::uint32_t, const Slot*>> missed;
    slots_.for_each([&](const Slot& slot) {
        const std::uint32_t order = slot.use_order.load(std::memory_order_acquire);
        if (order != 0 && (slot.marks.has(Mark::missed) || slot.marks.has(Mark::late))) {
            missed.emplace_back(order, &slot);
        }
    });
    std::sort(missed.begin(), missed.end());

    List precached;
    slots_.for_each([&](const Slot& slot) {
        if (!missed.empty() && slot.marks.has(Mark::precached) && !slot.marks.has(Mark::missed)) {
            (void)precached.add(interner_.desc(slot.key), {.name = std::string(slots_.name(slot))});
        }
    });

    std::vector<Report::Miss> misses;
    for (const auto& [order, slot] : missed) {
        Report::Miss& miss = misses.emplace_back(Report::Miss{.digest = interner_.digest(slot->key),
                                                              .name = std::string(slots_.name(*slot)),
                                                              .frame = slot->first_use,
                                                              .late = slot->marks.has(Mark::late)});
        if (std::optional<Nearest> nearest = miss.late ? std::nullopt : precached.nearest(interner_.desc(slot->key))) {
            miss.nearest = precached.digest(nearest->row);
            miss.nearest_name = precached.row(nearest->row).name;
            miss.differences = std::move(nearest->differences);
        }
    }
    return misses;
}

HardwareProfile Runtime::profile() {
    Measurements measured = timings_.update(store_.measurements());
    const schedule::Widths widths = pool_.measured();
    measured.hit_workers = widths.hits != 0 ? widths.hits : measured.hit_workers;
    measured.compile_workers = widths.compiles != 0 ? widths.compiles : measured.compile_workers;
    return {.device = backend_->device(), .measured = measured};
}

} // namespace pso::runtime
