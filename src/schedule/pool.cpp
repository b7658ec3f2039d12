#include "schedule/pool.hpp"

#include "platform/thread.hpp"

#include <algorithm>

namespace pso::schedule {
namespace {

constexpr LaneSet replacing_lanes{Lane::reload, Lane::optimize};
constexpr LaneSet queued_lanes = replacing_lanes | LaneSet{Lane::high, Lane::normal, Lane::low};
constexpr LaneSet all_lanes = queued_lanes | LaneSet{Lane::urgent};

/// How many compiles in a row it takes to stop expecting hits.
constexpr std::uint32_t hit_memory = 16;
/// Drivers take a lock of their own for much of a hit, so the search starts narrow.
constexpr std::uint32_t first_hit_width = 2;
constexpr Nanoseconds real_compile = std::chrono::milliseconds(2);
/// After this long a job system gets its thread back, and the rest is posted anew.
constexpr Nanoseconds executor_slice = std::chrono::milliseconds(2);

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

void Turn::classify(Load load) {
    if (load != load_) {
        pool_->classify(*this, load);
    }
}

void Turn::back_off() {
    pool_->back_off();
}

Pool::Pool(const WorkerOptions& options, Widths seed, const Clock& clock, const Log& log, Run run)
    : clock_(clock),
      run_(std::move(run)),
      cap_(worker_cap(options)),
      background_(options.background),
      shares_threads_(options.executor != nullptr),
      hits_({.start = seed.hits != 0 ? seed.hits : first_hit_width, .cap = std::max(cap_, 1U)}),
      compiles_(
          {.start = seed.compiles != 0 ? seed.compiles : cap_, .cap = std::max(cap_, 1U), .always_wide = real_compile}),
      limit_(cap_),
      memory_limit_(cap_),
      crew_(make_crew(options, std::max(cap_, 1U), std::max(std::min(background_, cap_), 1U), log,
                      [this](ThreadPriority priority) { serve(priority); })) {
    dispatch();
}

void Pool::dismiss() {
    stop();
    crew_->dismiss();
}

void Pool::assign(std::span<const Assignment> assignments) {
    const Lock lock(mutex_);
    drain();
    for (const Assignment& assignment : assignments) {
        lanes_.assign(*assignment.job, assignment.lane);
    }
}

void Pool::dispatch() {
    change([] {});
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
    });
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
    changed_.notify_all();
    replan(lock);
}

bool Pool::wait(FunctionRef<bool()> done, Nanoseconds timeout) {
    const auto deadline = deadline_after(timeout);
    Lock lock(mutex_);
    bool helped = false;
    while (!done() && std::chrono::steady_clock::now() < deadline) {
        drain();
        if (run_next(lock, waiter_lanes(), ThreadPriority::normal)) {
            helped = true;
        } else if (std::exchange(helped, false)) {
            replan(lock);
            lock.lock();
        } else {
            changed_.wait_until(lock, deadline);
        }
    }
    replan(lock);
    return done();
}

bool Pool::run_one() {
    Lock lock(mutex_);
    drain();
    const bool ran = run_next(lock, stopped_ ? LaneSet{} : all_lanes, ThreadPriority::normal);
    replan(lock);
    return ran;
}

bool Pool::has_work() {
    const Lock lock(mutex_);
    drain();
    return !stopped_ && !lanes_.occupied().empty();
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
    // A job system may run a job inside `post`. Giving the thread back to such a one would only deepen the stack.
    const bool sliced = shares_threads_ && yielding_.load(std::memory_order_relaxed) != std::this_thread::get_id();
    const Nanoseconds arrived = sliced ? clock_.now() : Nanoseconds{};
    Lock lock(mutex_);
    do {
        drain();
    } while (run_next(lock, open_lanes(priority), priority) && !(sliced && clock_.now() - arrived > executor_slice));
    yielding_.store(std::this_thread::get_id(), std::memory_order_relaxed);
    replan(lock);
    yielding_.store({}, std::memory_order_relaxed);
}

bool Pool::run_next(Lock& lock, LaneSet open, ThreadPriority priority) {
    Job* const job = lanes_.take(open, [&](Family family) {
        return family != Family::none &&
               std::any_of(running_.begin(), running_.end(), [&](const Turn* turn) { return turn->family_ == family; });
    });
    if (job == nullptr) {
        return false;
    }
    Turn turn(*this, job->family(), priority);
    running_.push_back(&turn);
    // Each worker that starts calls the next, for as long as there is room.
    replan(lock);

    const Nanoseconds start = clock_.now();
    run_(*job, turn);
    const Nanoseconds end = clock_.now();

    lock.lock();
    std::erase(running_, &turn);
    // Only a pool at full width says anything about the driver.
    if (turn.load_ != Load::unknown && pace_ == Pace::full && limit() == cap_) {
        (turn.load_ == Load::hit ? hits_ : compiles_).record(start, end);
    }
    if (waiters_help()) {
        changed_.notify_all();
    }
    return true;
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
        if (pace_ == Pace::full || !room || census.low >= std::max(background_, 1U)) {
            return {};
        }
        return pace_ == Pace::background && background_ > 0 ? queued_lanes : replacing_lanes;
    }

    // A miss waits neither for the governor nor for a low-priority thread, and is served even at a limit of 0.
    const LaneSet urgent = census.all - census.low < std::max(limit(), 1U) ? LaneSet{Lane::urgent} : LaneSet{};
    // A job counts as a hit until it proves to be a compile, which frees its place: so a mixed batch runs its hits
    // narrow and its compiles wide, without knowing in advance which is which.
    const bool governed = expect_hits_ > 0
                              ? census.all - census.compiling < hits_.width() && census.compiling < compiles_.width()
                              : census.all < compiles_.width();
    return pace_ == Pace::full && room && governed ? urgent | queued_lanes : urgent;
}

bool Pool::waiters_help() const {
    return !crew_->dedicated() || pace_ != Pace::full || limit() == 0;
}

LaneSet Pool::waiter_lanes() const {
    // A job that waits, from one of the engine's callbacks, lends its own place.
    const bool nested = std::any_of(running_.begin(), running_.end(),
                                    [](const Turn* turn) { return turn->thread_ == std::this_thread::get_id(); });
    const Census census = take_census();
    const bool helps = nested || (waiters_help() && census.all - census.low < std::max(limit(), 1U));
    return helps && !stopped_ ? all_lanes - LaneSet{Lane::optimize} : LaneSet{};
}

Pool::Census Pool::take_census() const {
    Census census;
    for (const Turn* turn : running_) {
        ++census.all;
        census.low += turn->priority_ == ThreadPriority::low ? 1 : 0;
        census.compiling += turn->load_ == Load::compile ? 1 : 0;
    }
    return census;
}

void Pool::drain() {
    intake_.drain([&](Job& job) { lanes_.promote(job); });
}

void Pool::replan(Lock& lock) {
    std::array<LaneSet, priorities.size()> open;
    for (const ThreadPriority priority : priorities) {
        open[index(priority)] = open_lanes(priority);
        if (open_[index(priority)].load(std::memory_order_relaxed) != open[index(priority)]) {
            open_[index(priority)].store(open[index(priority)]);
        }
    }
    drain();
    const LaneSet occupied = lanes_.occupied();
    lock.unlock();
    for (const ThreadPriority priority : priorities) {
        if (!(open[index(priority)] & occupied).empty()) {
            summon(priority);
        }
    }
}

} // namespace pso::schedule
