#include "runtime/runtime.hpp"

namespace pso::runtime {
namespace {

/// What can be said without an attempt.
std::optional<Verdict> known_verdict(const Member& member) {
    const Slot& slot = *member.slot;
    if (slot.native != nullptr) {
        const bool up_to_date = slot.built_edition == slot.edition;
        const bool served = member.want == Want::replacement ? up_to_date : member.want != Want::parts;
        return served ? std::optional(Verdict::ready) : std::nullopt;
    }
    const Outcome outcome = slot.outcome.load(std::memory_order_relaxed);
    if (outcome == Outcome::unsupported) {
        return Verdict::skipped;
    }
    return outcome >= Outcome::failed_once ? std::optional(Verdict::failed) : std::nullopt;
}

bool needs_priming(const Member& member) {
    const Slot& slot = *member.slot;
    if (member.want == Want::warm || member.want == Want::parts) {
        return false;
    }
    return slot.priming != Priming::done || (member.want == Want::replacement && slot.staged);
}

void unlink_finished(Slot& slot) {
    for (Member** link = &slot.members; *link != nullptr;) {
        if ((*link)->stage == Member::Stage::finished) {
            *link = (*link)->next;
        } else {
            link = &(*link)->next;
        }
    }
}

} // namespace

void Runtime::attach(Member& member, Followup& followup) {
    if (member.stage != Member::Stage::unattached) {
        return;
    }
    Slot& slot = *member.slot;
    if (member.want == Want::pipeline) {
        slot.marks.add(Mark::precached);
        slot.cold = false;
        slot.touch(frame());
        slot.last_batch = member.resumed ? slot.last_batch : member.batch->serial;
    }
    member.next = std::exchange(slot.members, &member);
    if (const std::optional<Verdict> verdict = known_verdict(member)) {
        settle(member, *verdict, followup);
        unlink_finished(slot);
    } else {
        member.stage = Member::Stage::waiting;
        requeue(slot, followup);
    }
}

void Runtime::settle_members(Slot& slot, Verdict verdict, const Attempt& by, Followup& followup,
                             FunctionRef<bool(const Member&)> chosen) {
    for (Member* member = slot.members; member != nullptr; member = member->next) {
        if (member->stage == Member::Stage::waiting && chosen(*member)) {
            member->batch->worked(by.start, by.end);
            settle(*member, verdict, followup);
        }
    }
    unlink_finished(slot);
}

void Runtime::settle(Member& member, Verdict verdict, Followup& followup) {
    BatchState& batch = *member.batch;
    if (member.expected) {
        followup.unexpected.push_back(member.slot->key.program);
    }
    const auto shard = static_cast<std::size_t>(member.shard);
    if (member.want == Want::warm && --batch.left_in_shard[shard] == 0 && verdict != Verdict::cancelled) {
        followup.unload.set(shard);
    }
    const bool priming = verdict == Verdict::ready && needs_priming(member);
    batch.settle(member, verdict, !priming);
    member.stage = priming ? Member::Stage::priming : Member::Stage::finished;
    followup.wake = followup.wake || batch.settled();
}

void Runtime::finish_primed_members(Slot& slot, Nanoseconds start, Nanoseconds end, Followup& followup) {
    for (Member* member = slot.members; member != nullptr; member = member->next) {
        if (member->stage == Member::Stage::priming && !needs_priming(*member)) {
            member->stage = Member::Stage::finished;
            member->batch->worked(start, end);
            member->batch->finish(*member);
            followup.wake = followup.wake || member->batch->done();
        }
    }
    unlink_finished(slot);
}

void Runtime::wait(BatchState& batch, Nanoseconds timeout) {
    pool_.wait([&] { return batch.settled(); }, timeout);
}

void Runtime::set_priority(BatchState& batch, Priority priority) {
    Lock lock(mutex_);
    if (batch.lane == lane_of(priority) || batch.lane == schedule::Lane::reload || batch.settled()) {
        return;
    }
    batch.lane = lane_of(priority);
    Followup followup;
    queue_shard_loads(batch, {}, followup);
    for (const Member& member : batch.members) {
        if (member.stage == Member::Stage::waiting) {
            requeue(*member.slot, followup);
        }
    }
    conclude(lock, followup);
}

void Runtime::cancel(BatchState& batch) {
    Lock lock(mutex_);
    Followup followup;
    cancel(batch, followup);
    conclude(lock, followup);
}

void Runtime::cancel(BatchState& batch, Followup& followup) {
    for (Member& member : batch.members) {
        Slot& slot = *member.slot;
        if (member.stage == Member::Stage::finished) {
            continue;
        }
        if (member.stage == Member::Stage::priming) {
            member.stage = Member::Stage::finished;
            batch.finish(member);
        } else {
            settle(member, Verdict::cancelled, followup);
        }
        unlink_finished(slot);
        if (slot.members == nullptr && slot.native == nullptr && attempt_on(slot) == nullptr) {
            slot.marks.remove(Mark::precached);
        }
        requeue(slot, followup);
    }
    followup.wake = true;
}

} // namespace pso::runtime
