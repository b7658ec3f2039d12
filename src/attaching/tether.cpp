#include "attaching/tether.hpp"

#include "store/folder.hpp"

namespace pso::attaching {
namespace {

List shipped_rows(const Options& options) {
    const Log log(options.log);
    List rows;
    for (const std::string& path : store::shipped_files(options.disk, ".psolist")) {
        const Result<List> list = List::load(path, store::storage_of(options.disk));
        if (const Result<> merged = list ? rows.merge(*list) : list.error(); !merged) {
            log.warn("going on without a shipped list: {}", merged.error().message);
        }
    }
    return rows;
}

Options for_own_pipelines(Options options) {
    options.prime = options.fast_link = options.fold = false;
    options.resident_budget = 0;
    return options;
}

} // namespace

Core::Core(std::unique_ptr<Backend> backend, const Options& options, std::vector<std::string> features)
    : capture(backend->device().identity.api, options),
      runtime(std::move(backend), capture, for_own_pipelines(options), stamp, runtime::Owner::engine) {
    capture.set_features(std::move(features));
}

Tether::Tether(std::unique_ptr<Core> core, const Options& options) : core_(std::move(core)) {
    if (core_ != nullptr) {
        lifeline_.emplace(core_->runtime);
        precaching_ =
            core_->runtime.precacher().precache_recorded({.early_start = options.early_start}, shipped_rows(options));
    }
}

Stats Tether::stats() {
    std::optional<Stats> now;
    visit([&](runtime::Runtime& runtime) { now = runtime.explainer().stats(); });
    const std::lock_guard lock(stats_mutex_);
    return last_stats_ = now.value_or(last_stats_);
}

void Tether::close() {
    if (core_ == nullptr) {
        return;
    }
    (void)stats();
    lifeline_->cut();
    const bool may_free = core_->runtime.close();
    if (!may_free) {
        [[maybe_unused]] const Core* const leaked = core_.release();
    }
    core_.reset();
}

} // namespace pso::attaching
