#include "runtime/runtime.hpp"

#include "store/folder.hpp"

#include <algorithm>

namespace pso::runtime {
namespace {

store::Saver::Mode saver_mode(const Options& options) {
    const bool background = !options.directory.empty() && !options.workers.deterministic;
    return background ? store::Saver::Mode::background : store::Saver::Mode::on_flush;
}

schedule::Widths widths_of(const Measurements& measured) {
    return {.hits = measured.hit_workers, .compiles = measured.compile_workers};
}

} // namespace

Runtime::Runtime(std::unique_ptr<Backend> backend, Source& source, Options options, std::atomic<std::uint32_t>& stamp)
    : options_(std::move(options)),
      log_(options_.log),
      clock_(options_.clock),
      stamp_(stamp),
      backend_(std::move(backend)),
      trace_(options_.trace, clock_),
      store_(*backend_, options_.directory, options_.disk, log_),
      recording_file_(store::storage_of(options_.disk), options_.directory, log_),
      assets_(*backend_, source, interner_),
      graveyard_(*backend_),
      slots_(interner_, *backend_, options_.fold),
      recorder_(slots_, interner_),
      lifeline_(std::make_shared<Lifeline<Runtime>>(*this)),
      saver_(std::in_place, saver_mode(options_), options_.workers.thread_name, options_.disk, clock_, log_,
             [this] { return save(); }),
      builder_(*backend_, interner_,
               {options_, clock_, assets_, store_, *saver_, graveyard_, counters_, timings_, trace_}),
      pool_(options_.workers, widths_of(store_.measurements()), clock_, log_,
            [this](schedule::Job& job, schedule::Turn& turn) { run(job, turn); }) {}

void Runtime::close() {
    shutdown(Nanoseconds::max());
    lifeline_->cut();
    pool_.dismiss();
    saver_.reset();
}

void Runtime::conclude(Lock& lock, Followup& followup) {
    if (!followup.assignments.empty()) {
        pool_.assign(followup.assignments);
    }
    if (followup.wake) {
        std::erase_if(batches_, [](const std::shared_ptr<BatchState>& batch) { return batch->done(); });
    }
    unloading_ += followup.unload.any() ? 1 : 0;
    lock.unlock();
    for (const ProgramKey program : followup.unexpected) {
        assets_.stop_expecting(program);
    }
    followup.dropped.clear();
    if (followup.unload.any()) {
        unload(followup.unload);
    }
    if (!followup.warning.empty()) {
        log_.warn("{}", followup.warning);
    }
    if (followup.wake || !followup.assignments.empty()) {
        pool_.dispatch();
    }
}

void Runtime::unload(const ShardSet& shards) {
    Result<> result;
    for (std::size_t shard = 0; shard < shards.size(); ++shard) {
        if (shards[shard]) {
            const Result<> saved = store_.unload(static_cast<store::ShardId>(shard));
            result = result ? saved : result;
        }
    }
    const Lock lock(mutex_);
    unloaded_ = unloaded_ ? result : unloaded_;
    --unloading_;
    attempt_ended_.notify_all();
}

Result<> Runtime::flush() {
    Lock lock(mutex_);
    attempt_ended_.wait(lock, [&] { return unloading_ == 0; });
    const Result<> unloaded = std::exchange(unloaded_, {});
    lock.unlock();
    const Result<> saved = saver_->flush();
    return unloaded ? saved : unloaded;
}

bool Runtime::work(Nanoseconds budget) {
    const Nanoseconds start = clock_.now();
    while (pool_.run_one() && clock_.now() - start < budget) {
    }
    return pool_.has_work();
}

Result<> Runtime::save() {
    // The recording first: it cannot be made again, and the store's budget has to count it.
    const Result<> recorded =
        options_.record && !options_.directory.empty() ? recorder_.save(recording_file_) : Result<>();
    store_.set_measurements(profile().measured);
    const Result<> stored = store_.save();
    return recorded ? stored : recorded;
}

void Runtime::stop(Followup& followup) {
    stopped_.store(true, std::memory_order_relaxed);
    builder_.stop();
    for (const std::shared_ptr<BatchState>& batch : batches_) {
        cancel(*batch, followup);
    }

    attempt_ended_.notify_all();
}

bool Runtime::shutdown(Nanoseconds timeout) {
    pool_.stop();
    Lock lock(mutex_);
    Followup followup;
    stop(followup);
    conclude(lock, followup);

    lock.lock();
    // A callback waits for nobody: the other attempts may be waiting for its own.
    const bool idle = attempt_ended_.wait_until(lock, deadline_after(inside_attempt() ? Nanoseconds{} : timeout), [&] {
        return std::all_of(attempts_.begin(), attempts_.end(),
                           [](const Attempt* attempt) { return attempt->thread == std::this_thread::get_id(); });
    });
    lock.unlock();
    // The Saver has logged any failure.
    (void)flush();
    return idle;
}

} // namespace pso::runtime
