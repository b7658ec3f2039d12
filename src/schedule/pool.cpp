#include "schedule/pool.hpp"

#include "platform/thread.hpp"

#include <algorithm>

namespace pso::schedule {
namespace {

constexpr LaneSet replacing_lanes{Lane::reload, Lane::optimize};
constexpr LaneSet queued_lanes = replacing_lanes | LaneSet{Lane::paced, Lane::high, Lane::normal, Lane::low};
constexpr LaneSet all_lanes = queued_lanes | LaneSet{Lane::urgent};

/// How many compiles in a row it takes to stop expecting hits.
constexpr std::uint32_t hit_memory = 16;
/// Neighbours in a list share shaders and objects, so workers that load hits side by side would keep waiting for each
/// other. Each gets this many in a row.
constexpr std::uint32_t hit_stretch = 64;
/// Drivers take a lock of their own for much of a hit, so the search starts narrow.
constexpr std::uint32_t first_hit_width = 2;
constexpr Nanoseconds real_compile = std::chrono::milliseconds(2);
/// After this long a job system gets its thread back, and the rest is posted anew.
constexpr Nanoseconds executor_slice = std::chrono::milliseconds(2);
/// An executor that leaves a posted job for this long is taken to be waiting for the thread that waits for it.
constexpr Nanoseconds executor_patience = std::chrono::milliseconds(100);
/// However little time it has, `run_one` gets past this many jobs that turn out to have nothing to do.
constexpr std::uint32_t idle_jobs_to_skip = 256;

/// The jobs of `Pool::share`, which all do the same.
struct SharedWork : Queue {
    explicit SharedWork(FunctionRef<void(Turn*)> to_do) : work(to_do) {}

    FunctionRef<void(Turn*)> work;
    Job job{Family::shared};
    std::uint32_t running = 0; ///< The pool's mutex guards it.
};

std::uint32_t platform_cap(Platform platform) {
    switch (platform) {
    case Platform::desktop:
    case Platform::xbox_series: return 8;
    case Platform::ps5: return 6;
    case Platform::switch2: return 4;
    case Platform::mobile: return 2;
    }
    return 1;
}

std::uint32_t worker_cap(const WorkerOptions& options) {
    std::uint64_t cap = options.cap.value_or(std::min(platform_cap(options.platform), platform::core_count()));
    if (options.memory_budget != 0 && options.memory_per_compile != 0) {
        cap = std::min(cap, std::max<std::uint64_t>(options.memory_budget / options.memory_per_compile, 1));
    }
    return static_cast<std::uint32_t>(options.serialize ? std::min<std::uint64_t>(cap, 1) : cap);
}

} // namespace

ThreadPriority Turn::priority() const {
    return shift_ == ThreadPriority::low ? pool_->background_priority_ : ThreadPriority::normal;
}

void Turn::classify(Load load) {
    if (load != load_) {
        pool_->classify(*this, load);
    }
}

void Turn::back_off() {
    pool_->back_off();
}

void Turn::abandon() {
    pool_->crew_->reinforce(shift_);
    pool_->change([&] { std::erase(pool_->running_, this); });
}

Pool::Pool(const WorkerOptions& options, Widths seed, const Clock& clock, const Log& log, Run run)
    : clock_(clock),
      run_(std::move(run)),
      cap_(worker_cap(options)),
      background_(options.background),
      most_paced_(options.deterministic ? 0
                                        : std::min(options.play != 0 ? options.play : std::max(background_, 1U), cap_)),
      shares_threads_(options.executor != nullptr),
      background_priority_(options.serialize ? ThreadPriority::normal : ThreadPriority::low),
      hits_({.start = seed.hits != 0 ? seed.hits : first_hit_width, .cap = std::max(cap_, 1U)}),
      compiles_(
          {.start = seed.compiles != 0 ? seed.compiles : cap_, .cap = std::max(cap_, 1U), .always_wide = real_compile}),
      limit_(cap_),
      memory_limit_(cap_),
      paced_width_(std::max(background_, 1U)),
      paced_room_(most_paced_),
      crew_(make_crew(options, std::max(cap_, 1U),
                      std::max(std::min(std::clamp(background_, 1U, std::max(cap_, 1U)) + most_paced_, cap_), 1U),
                      background_priority_, log, [this](ThreadPriority priority) { serve(priority); })) {
    change([] {});
}

void Pool::dismiss(std::span<const std::thread::id> lost) {
    stop();
    crew_->dismiss(lost);
}

void Pool::append(const std::shared_ptr<Queue>& queue, std::span<Job* const> jobs) {
    change([&] {
        // Loose jobs that were asked for earlier keep their place in front.
        drain();
        lanes_.append(queue, jobs);
    });
}

void Pool::put_back(const std::shared_ptr<Queue>& queue, Job& job) {
    change([&] { lanes_.put_back(queue, job); });
}

void Pool::move(const std::shared_ptr<Queue>& queue, Lane lane) {
    change([&] { lanes_.move(queue, lane); });
}

void Pool::finish(Queue& queue) {
    Lock lock(mutex_);
    const Queue dropped = lanes_.clear(queue);
    announce();
    lock.unlock();
}

void Pool::set_pace(Pace pace) {
    change([&] {
        memory_limit_ = pace != pace_ ? cap_ : memory_limit_;
        pace_ = pace;
    });
}

void Pool::set_limit(std::uint32_t limit) {
    change([&] {
        memory_limit_ = limit != limit_ ? cap_ : memory_limit_;
        limit_ = limit;
        paced_room_.store(std::min(most_paced_, limit), std::memory_order_relaxed);
    });
}

void Pool::set_paced_width(std::optional<std::uint32_t> width) {
    const std::uint32_t wanted = width.value_or(std::max(background_, 1U));
    if (paced_width_.load(std::memory_order_relaxed) != wanted) {
        change([&] { paced_width_.store(wanted, std::memory_order_relaxed); });
    }
}

void Pool::back_off() {
    change([&] { memory_limit_ = std::min(memory_limit_, std::max(take_census().all / 2, 1U)); });
}

void Pool::stop() {
    change([&] { stopped_ = true; });
}

void Pool::change(FunctionRef<void()> edit) {
    Lock lock(mutex_);
    edit();
    announce();
    replan(lock);
}

bool Pool::wait(const std::shared_ptr<Queue>& queue, FunctionRef<bool()> done, Nanoseconds timeout) {
    const auto deadline = deadline_after(timeout);
    Lock lock(mutex_);
    while (!done() && std::chrono::steady_clock::now() < deadline) {
        const bool workers_see_to_it = crew_->kind() == Crew::Kind::threads && pace_ == Pace::full && limit() > 0;
        if (Pick pick = workers_see_to_it ? Pick{} : take_for_waiter(queue, timeout != Nanoseconds::max())) {
            run(lock, std::move(pick), ThreadPriority::normal, Turn::Runner::caller);
            continue;
        }
        // Whatever changes while `replan` has the lock released counts, so that no change is slept through.
        const std::uint64_t seen = changes_;
        wanting_room_ += workers_see_to_it ? 0 : 1;
        replan(lock);
        lock.lock();
        changed_.wait_until(lock, shares_threads_ ? std::min(deadline, deadline_after(executor_patience)) : deadline,
                            [&] { return changes_ != seen; });
        wanting_room_ -= workers_see_to_it ? 0 : 1;
    }
    replan(lock);
    return done();
}

Pick Pool::take_for_waiter(const std::shared_ptr<Queue>& queue, bool timed) {
    if (stopped_ || !has_room_for_a_miss()) {
        return {};
    }
    choose_stretch();
    const auto busy = [this](Family family) { return is_running(family); };
    const auto handed =
        std::find_if(handed_over_.begin(), handed_over_.end(), [&](const Pick& pick) { return pick.queue == queue; });
    if ((!timed && (shares_threads_ || limit() == 0)) || workers_are_absent()) {
        if (handed == handed_over_.end()) {
            return lanes_.take(queue, busy);
        }
        Pick pick = std::move(*handed);
        handed_over_.erase(handed);
        return pick;
    }
    const bool under_way =
        handed != handed_over_.end() || std::any_of(running_.begin(), running_.end(), [&](const Turn* turn) {
            return turn->queue_ == queue.get() && turn->shift_ == ThreadPriority::normal;
        });
    if (Pick pick = under_way ? Pick{} : lanes_.take(queue, busy)) {
        handed_over_.push_back(std::move(pick));
    }
    return {};
}

bool Pool::workers_are_absent() {
    if (crew_->kind() != Crew::Kind::executor) {
        return crew_->kind() == Crew::Kind::nobody;
    }
    const auto now = std::chrono::steady_clock::now();
    if (!running_.empty() || !summoned_[index(ThreadPriority::normal)].load()) {
        return false;
    }
    unanswered_since_ = unanswered_since_.value_or(now);
    return now - *unanswered_since_ >= executor_patience;
}

bool Pool::run_one(Nanoseconds patience) {
    const auto deadline = deadline_after(patience);
    const auto has_room = [&] {
        // A job that calls this from one of the engine's callbacks lends its own place.
        return running_.size() < std::max(std::min(cap_, memory_limit_), 1U) ||
               std::any_of(
                   running_.begin(), running_.end(),
                   [](const Turn* turn) { return turn->thread_ == std::this_thread::get_id(); });
    };
    Lock lock(mutex_);
    bool worked = false;
    for (std::uint32_t idle_jobs = 0; !worked; ++idle_jobs) {
        if (idle_jobs >= idle_jobs_to_skip && std::chrono::steady_clock::now() >= deadline) {
            break;
        }
        ++wanting_room_;
        const bool may_go_on = changed_.wait_until(lock, deadline, [&] { return queued().empty() || has_room(); });
        --wanting_room_;
        if (!may_go_on || queued().empty()) {
            break;
        }
        if (Pick pick = take(all_lanes)) {
            worked = run(lock, std::move(pick), ThreadPriority::normal, Turn::Runner::caller);
        }
    }
    replan(lock);
    return worked;
}

bool Pool::has_work() {
    const Lock lock(mutex_);
    return !queued().empty();
}

void Pool::share(std::uint32_t most, Lane lane, FunctionRef<void(Turn*)> work) {
    const auto shared = std::make_shared<SharedWork>(work);
    const std::vector<Job*> jobs(std::min(most, std::max(cap_, 1U) - 1), &shared->job);
    if (!jobs.empty()) {
        change([&] {
            lanes_.move(shared, lane);
            lanes_.append(shared, jobs);
        });
    }
    work(nullptr);
    Lock lock(mutex_);
    (void)lanes_.clear(*shared);
    changed_.wait(lock, [&] { return shared->running == 0; });
}

void Pool::help(Lock& lock, const Pick& pick, Turn& turn) {
    auto& shared = static_cast<SharedWork&>(*pick.queue);
    ++shared.running;
    turn.load_ = Load::compile;
    replan(lock);
    shared.work(&turn);
    lock.lock();
    --shared.running;
    std::erase(running_, &turn);
    announce();
}

Widths Pool::measured() {
    const Lock lock(mutex_);
    return {.hits = hits_.best(), .compiles = compiles_.best()};
}

void Pool::summon(ThreadPriority priority) {
    std::atomic<bool>& summoned = summoned_[index(priority)];
    if (!summoned.load() && !summoned.exchange(true)) {
        crew_->summon(priority);
    }
}

void Pool::serve(ThreadPriority priority) {
    summoned_[index(priority)].store(false);
    if (spared_.load(std::memory_order_relaxed) == std::this_thread::get_id()) {
        return;
    }
    // A job system may run a job inside `post`. Giving the thread back to such a one would only deepen the stack.
    const bool sliced = shares_threads_ && yielding_.load(std::memory_order_relaxed) != std::this_thread::get_id();
    const Nanoseconds arrived = sliced ? clock_.now() : Nanoseconds{};
    Lock lock(mutex_);
    unanswered_since_.reset();
    while (Pick pick = take(open_lanes(priority))) {
        run(lock, std::move(pick), priority, Turn::Runner::worker);
        if (sliced && clock_.now() - arrived > executor_slice) {
            break;
        }
    }
    yielding_.store(std::this_thread::get_id(), std::memory_order_relaxed);
    replan(lock);
    yielding_.store({}, std::memory_order_relaxed);
}

void Pool::choose_stretch() {
    // Nothing is kept for a worker that is compiling, which would hold it up for too long.
    const bool only_hits = pace_ == Pace::full && expect_hits_ > 0 && take_census().compiling == 0;
    lanes_.set_stretch(only_hits ? hit_stretch : 1);
}

Pick Pool::take(LaneSet open) {
    drain();
    choose_stretch();
    const auto busy = [this](Family family) { return is_running(family); };
    if (handed_over_.empty() || !open.has(Lane::urgent)) {
        return lanes_.take(open, busy);
    }
    Pick pick = lanes_.take({Lane::urgent}, busy);
    if (!pick) {
        pick = std::move(handed_over_.front());
        handed_over_.pop_front();
    }
    return pick;
}

bool Pool::run(Lock& lock, Pick pick, ThreadPriority shift, Turn::Runner runner) {
    Turn turn(*this, pick, shift, runner);
    running_.push_back(&turn);
    if (pick.job->family == Family::shared) {
        help(lock, pick, turn);
        return true;
    }
    // Each worker that starts calls the next, for as long as there is room.
    replan(lock);

    const Nanoseconds start = clock_.now();
    const bool worked = run_(turn);
    const Nanoseconds end = clock_.now();
    // This may free a whole batch, which is not to be done under the lock.
    pick = {};

    lock.lock();
    std::erase(running_, &turn);
    // Only a pool at full width says anything about the driver.
    if (turn.load_ != Load::unknown && pace_ == Pace::full && limit() == cap_) {
        (turn.load_ == Load::hit ? hits_ : compiles_).record(start, end);
    }
    if (wanting_room_ > 0) {
        announce();
    }
    return worked;
}

void Pool::classify(Turn& turn, Load load) {
    Lock lock(mutex_);
    turn.load_ = load;
    expect_hits_ = load == Load::hit ? hit_memory : std::max(expect_hits_, 1U) - 1;
    replan(lock);
}

std::uint32_t Pool::limit() const {
    return std::min({cap_, limit_, memory_limit_});
}

LaneSet Pool::open_lanes(ThreadPriority priority) const {
    if (stopped_) {
        return {};
    }
    const Census census = take_census();
    const bool room = census.all < limit();

    if (priority == ThreadPriority::low) {
        if (pace_ == Pace::full || !room) {
            return {};
        }
        // The paced lane has places of its own, so that neither it nor the others can starve. While batches stream, it
        // does not rest altogether: a rest ends only with frames, and the engine may have stopped them to wait.
        const bool streams = pace_ == Pace::background && background_ > 0;
        const std::uint32_t paced = std::max(paced_width_.load(std::memory_order_relaxed), streams ? 1U : 0U);
        LaneSet open;
        if (census.low - census.paced < std::max(background_, 1U)) {
            open = streams ? queued_lanes - LaneSet{Lane::paced} : replacing_lanes;
        }
        return census.paced < paced ? open | LaneSet{Lane::paced} : open;
    }

    const LaneSet urgent = has_room_for_a_miss() ? LaneSet{Lane::urgent} : LaneSet{};
    // A job counts as a hit until it proves to be a compile, which frees its place: so a mixed batch runs its hits
    // narrow and its compiles wide, without knowing in advance which is which.
    const bool governed = expect_hits_ > 0
                              ? census.all - census.compiling < hits_.width() && census.compiling < compiles_.width()
                              : census.all < compiles_.width();
    return pace_ == Pace::full && room && governed ? urgent | queued_lanes : urgent;
}

bool Pool::has_room_for_a_miss() const {
    // A miss waits neither for the governor nor for a low-priority thread, and is served even at a limit of 0.
    const Census census = take_census();
    return census.all - census.low < std::max(limit(), 1U);
}

bool Pool::is_running(Family family) const {
    return family != Family::none && family != Family::shared &&
           std::any_of(running_.begin(), running_.end(), [&](const Turn* turn) { return turn->family_ == family; });
}

Pool::Census Pool::take_census() const {
    Census census;
    for (const Turn* turn : running_) {
        ++census.all;
        census.low += turn->shift_ == ThreadPriority::low ? 1 : 0;
        census.paced += turn->shift_ == ThreadPriority::low && turn->lane_ == Lane::paced ? 1 : 0;
        census.compiling += turn->load_ == Load::compile ? 1 : 0;
    }
    return census;
}

void Pool::drain() {
    intake_.drain([&](LooseJob& job) { lanes_.add(job); });
}

LaneSet Pool::queued() {
    drain();
    return stopped_ ? LaneSet{} : lanes_.occupied() | (handed_over_.empty() ? LaneSet{} : LaneSet{Lane::urgent});
}

void Pool::announce() {
    ++changes_;
    changed_.notify_all();
}

void Pool::replan(Lock& lock) {
    std::array<LaneSet, priorities.size()> open;
    for (const ThreadPriority priority : priorities) {
        open[index(priority)] = open_lanes(priority);
        if (open_[index(priority)].load(std::memory_order_relaxed) != open[index(priority)]) {
            open_[index(priority)].store(open[index(priority)]);
        }
    }
    const LaneSet occupied = queued();
    lock.unlock();
    for (const ThreadPriority priority : priorities) {
        if (!(open[index(priority)] & occupied).empty()) {
            summon(priority);
        }
    }
}

} // namespace pso::schedule
