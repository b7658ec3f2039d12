#include "runtime/explainer.hpp"

namespace pso::runtime {

Stats Explainer::stats() const {
    const Counters& counters = context_.counters;
    return {.hit = counters.hit.get(),
            .late = counters.late.get(),
            .missed = counters.missed.get(),
            .never_used = counters.never_used.get(),
            .cache_hits = counters.cache_hits.get(),
            .compiled = counters.compiled.get(),
            .linked = counters.linked.get(),
            .resident = context_.residency.living(),
            .evicted = context_.residency.evicted(),
            .failed = counters.failed.get(),
            .unsupported = (context_.owner == Owner::engine ? counters.passed_through : counters.unsupported).get(),
            .banned = counters.banned.get(),
            .outdated = counters.outdated.get(),
            .not_yet = counters.not_yet.get(),
            .stale = counters.stale.get(),
            .skipped_draws = counters.skipped_draws.get(),
            .blocked = Nanoseconds(counters.blocked_ns.get()),
            .generic_draws = counters.generic_draws.get()};
}

Report Explainer::report() const {
    // A caller that has just seen a PSO fail or recover must find the same here.
    context_.locks.wait_for_changes();
    Report report{.device = context_.backend.device().name, .stats = stats(), .rejected = context_.store.rejected()};
    for (RejectedFile& file : context_.recording_file.rejected()) {
        report.rejected.push_back(std::move(file));
    }
    for (RejectedFile& file :
         context_.captured != nullptr ? context_.captured->rejected() : std::vector<RejectedFile>()) {
        report.rejected.push_back(std::move(file));
    }
    report.failures = context_.failures.all();
    report.misses = explain_misses();
    context_.trace.fill(report);
    return report;
}

std::vector<Report::Miss> Explainer::explain_misses() const {
    const std::vector<Recorder::Miss> missed = context_.recorder.missed();
    List precached;
    context_.slots.for_each([&](const Slot& slot) {
        const History::Value history = slot.history.get();
        if (!missed.empty() && history.foresight != Foresight::none && history.first_draw != FirstDraw::missed) {
            (void)precached.add(context_.interner.desc(slot.key), {.name = std::string(context_.slots.name(slot))});
        }
    });

    std::vector<Report::Miss> misses;
    for (const auto& [slot, frame] : missed) {
        Report::Miss& miss =
            misses.emplace_back(Report::Miss{.digest = context_.interner.digest(slot->key),
                                             .name = std::string(context_.slots.name(*slot)),
                                             .frame = frame,
                                             .late = slot->history.get().first_draw == FirstDraw::late});
        if (std::optional<Nearest> nearest =
                miss.late ? std::nullopt : precached.nearest(context_.interner.desc(slot->key))) {
            miss.nearest = precached.digest(nearest->row);
            miss.nearest_name = precached.row(nearest->row).name;
            miss.differences = std::move(nearest->differences);
            for (Difference& difference : miss.differences) {
                put_name_for_id(difference.wanted);
                put_name_for_id(difference.known);
            }
        }
    }
    return misses;
}

void Explainer::put_name_for_id(std::string& value) const {
    const std::optional<list::AssetId> id = context_.captured != nullptr ? list::AssetId::parse(value) : std::nullopt;
    if (std::string name = id ? context_.captured->name_of(*id) : ""; !name.empty()) {
        value = std::move(name);
    }
}

HardwareProfile Explainer::profile() const {
    Measurements measured = context_.timings.update(context_.store.measurements());
    const schedule::Widths widths = context_.pool.measured();
    measured.hit_workers = widths.hits != 0 ? widths.hits : measured.hit_workers;
    measured.compile_workers = widths.compiles != 0 ? widths.compiles : measured.compile_workers;
    return {.device = context_.backend.device(), .measured = measured};
}

} // namespace pso::runtime
