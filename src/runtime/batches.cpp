#include "runtime/batches.hpp"

#include "runtime/home.hpp"

#include <algorithm>

namespace pso::runtime {
namespace {

/// Members are queued this many at a time, so that workers start early and the pool's lock is held only briefly.
constexpr std::size_t jobs_at_a_time = 256;

void unlink(Member& member) {
    Member** link = &member.slot->members;
    while (*link != &member) {
        link = &(*link)->next;
    }
    *link = member.next;
}

} // namespace

std::shared_ptr<BatchState> Batches::open(schedule::Lane lane) {
    const std::uint32_t serial = serials_.fetch_add(1, std::memory_order_relaxed) % 0x7fffffff + 1;
    auto batch = std::make_shared<BatchState>(runtime_, serial, lane == schedule::Lane::reload);
    context_.pool.move(batch, lane);
    return batch;
}

void Batches::read_ahead(const std::shared_ptr<BatchState>& batch, Digest program) {
    ReadAhead& job = batch->read_aheads.emplace_back();
    job.program = program;
    context_.pool.append(batch, std::array<schedule::Job*, 1>{&job});
}

Batch Batches::submit(const std::shared_ptr<BatchState>& batch, std::vector<Member> members) {
    for (Member& member : members) {
        const ProgramKey program = member.slot->key.program;
        if (member.discards) {
            // It expects nothing: in the order of its visits, a module that programs share would stay for long.
            batch->tour.add(home_of(context_.interner, program));
        } else if (member.want != Want::pipeline || !member.slot->state().resident()) {
            member.expected = true;
            context_.assets.expect(program);
        }
    }
    const bool primed = primes_ && !members.empty() && members.front().want != Want::warm;
    const double priming_weight = context_.store.measurements().compiles_at_first_draw == Finding::no ? 0.05 : 1;
    batch->set_members(std::move(members), primed ? priming_weight : 0);
    if (batch->members.empty()) {
        sum_up(*batch);
    }

    std::vector<schedule::Job*> jobs;
    for (Member& member : batch->members) {
        if (attach(member)) {
            jobs.push_back(&member);
        }
        if (jobs.size() == jobs_at_a_time || (&member == &batch->members.back() && !jobs.empty())) {
            context_.pool.append(batch, jobs);
            jobs.clear();
        }
    }
    if (const std::lock_guard lock(mutex_); !batch->done()) {
        unfinished_.insert(batch);
    }
    if (context_.graph.stopped()) {
        cancel(*batch);
    }
    return Batch(batch);
}

bool Batches::attach(Member& member) {
    Slot& slot = *member.slot;
    SlotLock lock = context_.keeper.lock(slot);
    member.next = std::exchange(slot.members, &member);
    if (context_.graph.stopped()) {
        settle_one(lock, member, Outcome::cancelled, false);
        return false;
    }
    if (member.want == Want::pipeline) {
        slot.history.note_asked();
        if (!member.resumed) {
            slot.claim.store({.batch = member.batch->serial & 0x7fffffffU}, std::memory_order_relaxed);
        }
        context_.residency.touch(slot);
    } else if (member.want == Want::parts) {
        slot.extra().parts_batch = member.batch->serial;
    } else if (member.want == Want::warm && !member.discards) {
        slot.history.note_asked();
    }
    if (const std::optional<Outcome> outcome = known_outcome(slot.state(), member.want)) {
        settle_one(lock, member, *outcome, true);
    } else {
        member.stage = Member::Stage::waiting;
        member.queued = true;
    }
    return member.queued;
}

void Batches::settle(SlotLock& lock, const std::optional<Work>& work, Decide decide) {
    for (Member* next = lock.slot().members; next != nullptr;) {
        Member& member = *std::exchange(next, next->next);
        if (member.stage != Member::Stage::waiting) {
            continue;
        }
        std::optional<Outcome> outcome = decide(member);
        outcome = outcome ? outcome : known_outcome(lock.slot().state(), member.want);
        if (outcome) {
            if (work) {
                member.batch->worked(work->span);
            }
            if (work && work->by_job && outcome == Outcome::ready && member.batch->playhead != nullptr) {
                member.batch->playhead->count_work(member, work->span.end - work->span.start, work->load);
            }
            settle_one(lock, member, *outcome, work && work->by_job);
        }
    }
}

void Batches::settle_one(SlotLock& lock, Member& member, Outcome outcome, bool by_job) {
    const ProgramKey program = member.slot->key.program;
    if (member.expected) {
        lock.afterwards([this, program] { context_.assets.stop_expecting(program); });
    }
    if (member.discards && member.batch->tour.finish(home_of(context_.interner, program)) && by_job) {
        lock.afterwards([this, program] {
            if (context_.store.unload(home_of(context_.interner, program))) {
                context_.saver.unloaded();
            }
        });
    }
    const bool finished = outcome != Outcome::ready || !awaits_priming(member.slot->state(), member.want);
    const bool took_work = member.stage != Member::Stage::unattached;
    if (Playhead* const playhead = member.batch->playhead.get()) {
        playhead->count_settled(member);
        if (finished) {
            playhead->count_finished(member);
        }
    }
    member.stage = finished ? Member::Stage::finished : Member::Stage::priming;
    if (finished) {
        unlink(member);
    }
    std::shared_ptr<BatchState> batch = member.batch->shared_from_this();
    const BatchState::Milestones milestones = batch->settle(member.cost, outcome, took_work, finished);
    if (batch->holds_any()) {
        queue_held(lock, *batch);
    }
    pass(lock, std::move(batch), milestones);
}

void Batches::finish_primed(SlotLock& lock, const std::optional<Span>& span) {
    for (Member* next = lock.slot().members; next != nullptr && lock.slot().state().priming == Priming::none;) {
        Member& member = *std::exchange(next, next->next);
        if (member.stage == Member::Stage::priming) {
            if (span) {
                member.batch->worked(*span);
            }
            if (span && member.batch->playhead != nullptr) {
                member.batch->playhead->count_priming(span->end - span->start);
            }
            finish_one(lock, member);
        }
    }
}

void Batches::finish_one(SlotLock& lock, Member& member) {
    if (member.batch->playhead != nullptr) {
        member.batch->playhead->count_finished(member);
    }
    member.stage = Member::Stage::finished;
    unlink(member);
    std::shared_ptr<BatchState> batch = member.batch->shared_from_this();
    const BatchState::Milestones milestones = batch->finish(member.cost);
    pass(lock, std::move(batch), milestones);
}

void Batches::pass(SlotLock& lock, std::shared_ptr<BatchState> batch, BatchState::Milestones milestones) {
    if (!milestones.settled && !milestones.done) {
        // Another thread may have finished the batch since, and freeing it would take too long under the lock.
        lock.discard(batch.use_count() == 1 ? std::move(batch) : nullptr);
        return;
    }
    lock.afterwards([this, batch = std::move(batch), milestones] {
        if (milestones.settled) {
            sum_up(*batch);
            context_.pool.finish(*batch);
        }
        if (milestones.done) {
            const std::lock_guard registry(mutex_);
            unfinished_.erase(batch);
        }
    });
}

void Batches::sum_up(const BatchState& batch) const {
    if (const std::string line = batch.sum_up_gone(); !line.empty()) {
        context_.log.warn("{}", line);
    } else if (batch.forgotten > 0) {
        context_.log.info("{} recorded PSOs were left out, because their content has been gone for some launches",
                          batch.forgotten);
    }
}

void Batches::put_back(SlotLock& lock) {
    for (Member* member = lock.slot().members; member != nullptr; member = member->next) {
        if (member->stage == Member::Stage::waiting && !std::exchange(member->queued, true)) {
            lock.afterwards(
                [this, member, batch = member->batch->shared_from_this()] { context_.pool.put_back(batch, *member); });
        }
    }
}

void Batches::defer(SlotLock& lock) {
    for (Member* member = lock.slot().members; member != nullptr; member = member->next) {
        if (member->stage == Member::Stage::waiting && !std::exchange(member->queued, true)) {
            ++member->deferrals;
            member->batch->hold(*member);
            queue_held(lock, *member->batch);
        }
    }
}

void Batches::queue_held(SlotLock& lock, BatchState& batch) {
    lock.afterwards([this, batch = batch.shared_from_this()] {
        if (const std::vector<schedule::Job*> jobs = batch->take_held(); !jobs.empty() && !batch->settled()) {
            context_.pool.append(batch, jobs);
        }
    });
}

void Batches::set_priority(BatchState& batch, Priority priority) {
    if (!batch.reloads) {
        context_.pool.move(batch.shared_from_this(), lane_of(priority));
    }
}

void Batches::cancel(BatchState& batch) {
    context_.pool.finish(batch);
    for (auto member = batch.members.begin(); member != batch.members.end() && !batch.done(); ++member) {
        Slot& slot = *member->slot;
        SlotLock lock = context_.keeper.lock(slot);
        if (member->stage == Member::Stage::priming) {
            finish_one(lock, *member);
        } else if (member->stage == Member::Stage::waiting) {
            settle_one(lock, *member, Outcome::cancelled, false);
            if (slot.members == nullptr && lock.attempt() == nullptr) {
                slot.history.forget_asked();
            }
            // A reloaded shader is still compiled, with or without its batch.
            context_.keeper.reschedule(lock);
        }
    }
}

void Batches::cancel_all() {
    std::unique_lock lock(mutex_);
    const std::set<std::shared_ptr<BatchState>> batches = unfinished_;
    lock.unlock();
    for (const std::shared_ptr<BatchState>& batch : batches) {
        cancel(*batch);
    }
}

void Batches::mark_cold(BatchState& batch) {
    for (const Member& member : batch.members) {
        Slot& slot = *member.slot;
        SlotLock lock = context_.keeper.lock(slot);
        if (slot.claim.load(std::memory_order_relaxed).batch == batch.serial) {
            context_.residency.cool(slot);
        }
        // Parts without a pipeline are not on the roll, so eviction would never reach them.
        if (member.want == Want::parts && slot.extra().parts_batch == batch.serial && !slot.state().resident() &&
            context_.residency.has_budget()) {
            context_.keeper.apply(lock, Event::released);
        }
    }
}

} // namespace pso::runtime
