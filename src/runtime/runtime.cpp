#include "runtime/runtime.hpp"

#include "store/folder.hpp"

namespace pso::runtime {
namespace {

store::Saver::Mode saver_mode(const Options& options) {
    const bool background = !options.directory.empty() && !options.workers.deterministic;
    return background ? store::Saver::Mode::background : store::Saver::Mode::on_flush;
}

Nanoseconds compile_timeout(const WorkerOptions& options) {
    // The limit keeps `milliseconds::max()` from overflowing.
    return options.deterministic
               ? Nanoseconds{}
               : std::min<std::chrono::milliseconds>(options.compile_timeout, std::chrono::hours(24 * 365));
}

schedule::Widths widths_of(const Measurements& measured) {
    return {.hits = measured.hit_workers, .compiles = measured.compile_workers};
}

} // namespace

Runtime::Runtime(std::unique_ptr<Backend> backend, Source& source, Options options, std::atomic<detail::Stamp>& stamp,
                 Owner owner)
    : options_(std::move(options)),
      log_(options_.log),
      clock_(options_.clock),
      backend_(std::move(backend)),
      captured_(source.as_capture() != nullptr ? &store::Captured::of(*source.as_capture()) : nullptr),
      lifeline_(std::make_shared<Lifeline<Runtime>>(*this)),
      stamps_(stamp),
      play_(clock_),
      trace_(options_.trace, clock_),
      store_(*backend_, options_.directory, options_.disk, log_),
      recording_file_(store::storage_of(options_.disk), options_.directory, log_),
      saver_(
          std::in_place, saver_mode(options_), options_.workers.thread_name, options_.disk, clock_, log_,
          [this](store::Occasion occasion) { return save(occasion); }, [this] { store_.finish_unloads(); }),
      pool_(options_.workers, widths_of(store_.measurements()), clock_, log_,
            [this](schedule::Turn& turn) { return run(turn); }),
      watchdog_(compile_timeout(options_.workers), options_.workers.thread_name, log_,
                [this] { pool_.spare_this_thread(); }),
      assets_(*backend_, source, interner_),
      residency_(*backend_, options_, clock_, stamps_),
      slots_(interner_, *backend_, options_.fold, owner),
      generics_(interner_, slots_),
      keeper_(residency_, pool_, graph_, counters_, clock_, stamps_),
      recorder_(slots_, interner_, stamps_, play_, options_.record ? &*saver_ : nullptr),
      builder_(*backend_, interner_, slots_,
               {options_, clock_, assets_, store_, *saver_, residency_.graveyard(), counters_, timings_, trace_,
                watchdog_, pool_.cap(), &pool_},
               owner),
      batches_({keeper_, residency_, pool_, assets_, store_, *saver_, interner_, graph_, log_}, lifeline_,
               options_.prime),
      settler_({keeper_, batches_, late_content_, builder_, recorder_, failures_, slots_, interner_, graph_, log_},
               options_.prime),
      attempts_(graph_, keeper_, slots_, builder_, settler_, pool_, clock_),
      draws_({attempts_, graph_, keeper_, pool_, builder_, generics_, recorder_, counters_, clock_}),
      own_creations_({attempts_, builder_, draws_, recorder_, slots_, interner_, store_, failures_, graph_, counters_,
                      trace_, clock_}),
      primers_({keeper_, batches_, slots_, interner_, graph_, timings_, trace_, clock_}),
      pacer_(pool_, play_, trace_),
      precacher_({options_, interner_, slots_, keeper_, batches_, builder_, generics_, pacer_, play_, recorder_,
                  late_content_, pool_, store_, recording_file_, failures_, counters_, owner}),
      explainer_({*backend_, interner_, slots_, keeper_.locks(), residency_, recorder_, failures_, store_,
                  recording_file_, pool_, counters_, timings_, trace_, captured_, owner}) {
    if (captured_ != nullptr) {
        captured_->listen({.changed = [this](bool soon) { soon ? saver_->changed_much() : saver_->changed(); },
                           .replaced = [this](list::AssetKey asset) { precacher_.invalidate(asset); }});
    }
}

bool Runtime::close() {
    watchdog_.begin_closing();
    saver_->try_again();
    shutdown(Nanoseconds::max());
    const std::vector<std::thread::id> lost = watchdog_.close();
    lifeline_->cut(lost);
    pool_.dismiss(lost);
    saver_.reset();
    if (captured_ != nullptr) {
        captured_->listen({});
    }
    if (!lost.empty()) {
        log_.warn("{} calls are still stuck in the driver, so the Cache's memory and pipelines are not freed",
                  lost.size());
    }
    return lost.empty();
}

bool Runtime::run(schedule::Turn& turn) {
    if (turn.job().family == schedule::Family::none) {
        Errand errand(graph_, Haste::none, turn.priority());
        store_.preload(static_cast<const ReadAhead&>(turn.job()).program, errand);
        return true;
    }
    const bool worked = attempts_.run(turn);
    if (worked) {
        pacer_.advance();
        residency_.catch_up([this](Slot& slot) { return keeper_.evict(slot); });
    }
    return worked;
}

void Runtime::refuse_draw(const Error& error) {
    draws_.refuse();
    // It has no digest, so its message stands in for one: each mistake is logged and reported once.
    if (failures_.note({.digest = Digest::of(error.message), .error = error})) {
        log_.warn("a Binder was given an invalid combination: {}", error.message);
    }
}

void Runtime::wait(BatchState& batch, Until until, Nanoseconds timeout) {
    if (keeper_.locks().inside_attempt()) {
        attempts_.see_through(batch, deadline_after(timeout));
        return;
    }
    // Draws and the engine's own creations settle members too.
    pacer_.advance();
    pool_.wait(
        batch.shared_from_this(), [&] { return batch.settled() || (until == Until::playable && batch.playable()); },
        timeout);
}

void Runtime::set_priority(BatchState& batch, Priority priority) {
    if (batch.playhead == nullptr) {
        batches_.set_priority(batch, priority);
        return;
    }
    batch.playhead->engines_lane.store(lane_of(priority));
    batch.playhead->keeps_engines_lane.store(true);
    pacer_.replan();
}

std::uint32_t Runtime::prime(Nanoseconds budget, const Primers::Draw& draw) {
    const std::uint32_t primed = primers_.prime(budget, draw);
    pacer_.advance();
    return primed;
}

bool Runtime::work(Nanoseconds budget) {
    const Nanoseconds start = clock_.now();
    for (Nanoseconds spent{}; pool_.run_one(budget - spent) && (spent = clock_.now() - start) < budget;) {
    }
    return pool_.has_work();
}

void Runtime::set_phase(Phase phase) {
    using schedule::Pace;
    const Pace in_play = phase == Phase::streaming ? Pace::background : Pace::paused;
    pool_.set_pace(phase == Phase::boot || phase == Phase::loading ? Pace::full : in_play);
    play_.set_phase(phase, Nanoseconds(counters_.blocked_ns.get()));
    pacer_.replan();
    trace_.phase_changed();
}

void Runtime::set_worker_limit(std::uint32_t limit) {
    pool_.set_limit(limit);
    pacer_.replan();
}

void Runtime::end_frame(const FrameMarks& marks) {
    residency_.end_frame(marks, [this](Slot& slot) { return keeper_.evict(slot); });
    trace_.end_frame(counters_);
    const std::optional<Nanoseconds> played =
        play_.end_frame(stamps_.frames() + 1, Nanoseconds(counters_.blocked_ns.get()));
    stamps_.count_frame();
    played ? pacer_.end_frame(*played) : pacer_.advance();
    keeper_.end_rests();
    saver_->poll();
}

Result<> Runtime::flush() {
    const Result<> saved = saver_->flush();
    const Result<> unloaded = store_.take_unload_failure();
    return unloaded ? saved : unloaded;
}

Result<> Runtime::save(store::Occasion occasion) {
    // The recording comes first: it cannot be made again, and the store's budget has to count it.
    const Result<> recorded = options_.record && !options_.directory.empty() ? save_recording(occasion) : Result<>();
    store_.set_measurements(explainer_.profile().measured);
    const Result<> stored = store_.save(occasion);
    return recorded ? stored : recorded;
}

Result<> Runtime::save_recording(store::Occasion occasion) {
    Result<> saved = recorder_.save(recording_file_, occasion,
                                    [&] { return captured_ != nullptr ? captured_->save() : Result<>(); });
    if (saved && captured_ != nullptr) {
        captured_->make_room(recording_file_);
    }
    return saved;
}

bool Runtime::shutdown(Nanoseconds timeout) {
    const Errand::Deadline deadline = deadline_after(timeout);
    pool_.stop();
    graph_.stop();
    batches_.cancel_all();

    Errand errand(graph_);
    const bool idle = keeper_.locks().wait_for_attempts(errand, deadline);
    return saver_->finish(deadline) && idle;
}

} // namespace pso::runtime
