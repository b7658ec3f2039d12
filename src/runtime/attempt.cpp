#include "key/interface.hpp"
#include "runtime/runtime.hpp"

#include <algorithm>

namespace pso::runtime {
namespace {

using schedule::Lane;

Flags<Want> waiting_wants(const Slot& slot) {
    Flags<Want> wants;
    for (const Member* member = slot.members; member != nullptr; member = member->next) {
        if (member->stage == Member::Stage::waiting) {
            wants.add(member->want);
        }
    }
    return wants;
}

/// Whether reaching `goal` gives a member what it wants.
bool serves(Goal goal, Want want) {
    switch (goal) {
    case Goal::parts: return want == Want::parts;
    case Goal::warm: return want == Want::warm;
    default: return want != Want::parts;
    }
}

Outcome outcome_of(Errc code, Outcome before) {
    switch (code) {
    case Errc::not_yet: return Outcome::not_yet;
    case Errc::unsupported: return Outcome::unsupported;
    case banned_code: return Outcome::banned;
    default: return before == Outcome::failed_once ? Outcome::failed : Outcome::failed_once;
    }
}

Verdict verdict_of(Errc code) {
    if (code == Errc::not_yet) {
        return Verdict::not_yet;
    }
    return code == Errc::unsupported ? Verdict::skipped : Verdict::failed;
}

bool draw_wants(const Slot& slot) {
    return slot.awaited || slot.requests().has(Lane::urgent);
}

/// Has the recording take the slot again, because more is known of it.
void rerecord(Slot& slot, store::Saver& saver) {
    slot.marks.remove(Mark::recorded);
    if (slot.marks.has(Mark::drawn)) {
        saver.changed();
    }
}

} // namespace

void Runtime::run(schedule::Job& job, schedule::Turn& turn) {
    if (job.family() == schedule::Family::none) {
        store_.preload(static_cast<store::ShardId>(&job - shard_jobs_.data()), Caller{&turn}.mode());
        return;
    }
    Slot& slot = static_cast<Slot&>(job);
    Lock lock(mutex_);
    if (const Attempt* const other = attempt_on(slot)) {
        // A miss does not wait for a thread that the game may starve.
        const bool overtakes = other->caller.low_priority() && !Caller{&turn}.low_priority() &&
                               other->thread != std::this_thread::get_id() && slot.native == nullptr &&
                               draw_wants(slot);
        if (!overtakes) {
            // That attempt queues the slot again if anything is left to do.
            return;
        }
    }
    const Outcome outcome = slot.outcome.load(std::memory_order_relaxed);
    const Goal goal = next_goal(slot);
    if (slot.native != nullptr || (goal == Goal::none && outcome >= Outcome::failed_once)) {
        slot.clear_requests();
    }
    if (goal != Goal::none) {
        perform(lock, {.slot = &slot, .goal = goal, .caller = {&turn}});
    }
}

Goal Runtime::next_goal(const Slot& slot) const {
    if (stopped_.load(std::memory_order_relaxed)) {
        return Goal::none;
    }
    const Flags<Want> wants = waiting_wants(slot);
    if (slot.native != nullptr) {
        if (slot.built_edition != slot.edition) {
            return Goal::optimized;
        }
        if (wants.has(Want::parts) || slot.wants_parts) {
            return Goal::parts;
        }
        return slot.wants_optimizing && !slot.staged ? Goal::optimized : Goal::none;
    }

    const Outcome outcome = slot.outcome.load(std::memory_order_relaxed);
    const bool requested =
        outcome == Outcome::failed_once ? draw_wants(slot) : slot.awaited || !slot.requests().empty();
    if ((requested && !is_final(outcome)) || wants.has(Want::pipeline) || wants.has(Want::replacement)) {
        return Goal::drawable;
    }
    if (wants.has(Want::parts)) {
        return Goal::parts;
    }
    return wants.has(Want::warm) ? Goal::warm : Goal::none;
}

void Runtime::requeue(Slot& slot, Followup& followup) const {
    Lane lane = Lane::none;
    if (slot.native != nullptr && next_goal(slot) != Goal::none) {
        lane = slot.built_edition != slot.edition ? Lane::reload : Lane::optimize;
    }
    for (const Member* member = slot.members; member != nullptr; member = member->next) {
        if (member->stage == Member::Stage::waiting) {
            lane = std::min(lane, member->batch->lane);
        }
    }
    followup.assignments.push_back({&slot, lane});
}

const Runtime::Attempt* Runtime::attempt_on(const Slot& slot) const {
    // The latest, which is for a draw if one has overtaken a low-priority thread.
    const auto found = std::find_if(attempts_.rbegin(), attempts_.rend(),
                                    [&](const Attempt* attempt) { return attempt->slot == &slot; });
    return found != attempts_.rend() ? *found : nullptr;
}

bool Runtime::inside_attempt() const {
    return std::any_of(attempts_.begin(), attempts_.end(),
                       [](const Attempt* attempt) { return attempt->thread == std::this_thread::get_id(); });
}

void Runtime::perform(Lock& lock, Attempt attempt) {
    Slot& slot = *attempt.slot;
    attempt.edition = slot.edition;
    attempt.mounts = mounts_;
    attempt.caller.for_draw = attempt.caller.is_draw() || draw_wants(slot);
    for (const Member* member = slot.members; member != nullptr; member = member->next) {
        attempt.check_interface = attempt.check_interface || member->interface_hash != InterfaceHash::unknown;
    }
    if (!(slot.requests() - schedule::LaneSet{Lane::urgent}).empty()) {
        slot.marks.add(Mark::precached);
    }
    attempt.caller.nested = inside_attempt();
    attempts_.push_back(&attempt);
    lock.unlock();

    attempt.start = clock_.now();
    const Result<NativePtr> made = make(attempt);
    attempt.end = clock_.now();

    lock.lock();
    Followup followup;
    // A result from before a reload or a mount is void, and so is a failure after another thread's success.
    const bool outrun = attempt.edition != slot.edition ||
                        (!made && made.error().code == Errc::not_yet && attempt.mounts != mounts_) ||
                        (!made && attempt.goal == Goal::drawable && slot.native != nullptr);
    if (!outrun && made && (*made != nullptr || attempt.goal == Goal::parts)) {
        succeed(attempt, *made, followup);
    } else if (!outrun && !made) {
        fail(attempt, made.error(), followup);
    }
    // A draw works outside the pool, so the slot may still be queued there.
    if (attempt.caller.is_draw() || next_goal(slot) != Goal::none || !slot.requests().empty()) {
        requeue(slot, followup);
    }
    if (attempt.caller.is_draw()) {
        // Unloading a shard writes it, which a draw never waits for. It stays loaded, and the saver writes it.
        followup.unload.reset();
    }
    std::erase(attempts_, &attempt);
    attempt_ended_.notify_all();
    conclude(lock, followup);
}

/// Null if there turned out to be nothing to make.
Result<NativePtr> Runtime::make(const Attempt& attempt) {
    Slot& slot = *attempt.slot;
    const Result<Blueprint> blueprint = builder_.blueprint(slot, slots_.name(slot), attempt.caller);
    if (!blueprint) {
        return blueprint.error();
    }
    const bool hurry = attempt.caller.for_draw && attempt.goal == Goal::drawable;
    if (NativePtr adopted = hurry && blueprint->shared ? adopt(slot) : nullptr;
        adopted != nullptr || (attempt.caller.impatient && !builder_.links(slot))) {
        return adopted;
    }
    Content content;
    if (Result<> fetched = assets_.fetch_bindings(blueprint->desc, content); !fetched) {
        return fetched.error();
    }
    if (hurry && builder_.links(slot)) {
        Result<NativePtr> linked = builder_.link_if_ready(*blueprint, content);
        if (!linked || *linked != nullptr || attempt.caller.impatient) {
            return linked;
        }
    }
    if (Result<> fetched = assets_.fetch_shaders(blueprint->desc, content); !fetched) {
        return fetched.error();
    }

    const InterfaceHash current = content.interface_hash();
    if (attempt.check_interface && !still_wanted(attempt, current)) {
        return Error{outdated_code, "its row was recorded when its shaders had other inputs or bindings"};
    }
    if (slot.interface_hash.exchange(current, std::memory_order_relaxed) != current) {
        rerecord(slot, *saver_);
    }
    return builder_.build(attempt.goal, *blueprint, content);
}

/// The pipeline of a slot with the same native key, if one has it. No content is fetched: a reload reaches both.
NativePtr Runtime::adopt(Slot& slot) {
    const Lock lock(mutex_);
    const auto found = sharers_.find(slot.sharing->native_key);
    if (found == sharers_.end() || found->second->built_edition != found->second->edition || found->second->staged ||
        found->second->behind) {
        return nullptr;
    }
    slot.interface_hash.store(found->second->interface_hash.load(std::memory_order_relaxed), std::memory_order_relaxed);
    return found->second->native;
}

/// Marks the members that were recorded for another interface.
bool Runtime::still_wanted(const Attempt& attempt, InterfaceHash current) {
    Slot& slot = *attempt.slot;
    const Lock lock(mutex_);
    bool wanted = slot.native != nullptr || slot.awaited || !slot.requests().empty();
    for (Member* member = slot.members; member != nullptr; member = member->next) {
        member->outdated = member->stage == Member::Stage::waiting && !key::compatible(member->interface_hash, current);
        wanted = wanted || !member->outdated;
    }
    return wanted || attempt.caller.is_draw();
}

void Runtime::succeed(const Attempt& attempt, const NativePtr& native, Followup& followup) {
    Slot& slot = *attempt.slot;
    if (attempt.goal == Goal::parts) {
        slot.wants_parts = false;
        slot.has_parts = true;
    } else {
        if (native->compile_us != 0 && slot.compile_us.exchange(native->compile_us, std::memory_order_relaxed) == 0) {
            rerecord(slot, *saver_);
        }
        if (attempt.goal != Goal::warm) {
            install(attempt, native, followup);
        } else if (slot.native == nullptr) {
            set_outcome(slot, Outcome::none);
        }
        if (slot.has_failure) {
            slot.has_failure = false;
            failures_.erase(interner_.digest(slot.key));
        }
    }
    settle_members(slot, Verdict::skipped, attempt, followup, [](const Member& member) { return member.outdated; });
    settle_members(slot, Verdict::ready, attempt, followup,
                   [&](const Member& member) { return serves(attempt.goal, member.want); });
}

void Runtime::fail(const Attempt& attempt, const Error& error, Followup& followup) {
    Slot& slot = *attempt.slot;
    if (stopped_.load(std::memory_order_relaxed)) {
        return;
    }
    if (error.code == Errc::device_lost) {
        followup.warning = "the device is lost, so precaching stops: " + error.message;
        stop(followup);
        return;
    }
    if (attempt.goal == Goal::parts) {
        slot.wants_parts = false;
        if (error.code == Errc::unsupported || slot.native != nullptr) {
            // The whole pipeline serves instead.
            for (Member* member = slot.members; member != nullptr; member = member->next) {
                member->want = member->want == Want::parts ? Want::pipeline : member->want;
            }
            settle_members(slot, Verdict::ready, attempt, followup, [&](const Member& member) {
                return slot.native != nullptr && member.want == Want::pipeline;
            });
            return;
        }
    }

    const bool outdated = error.code == outdated_code;
    if (slot.native != nullptr) {
        // The old pipeline goes on drawing.
        slot.built_edition = attempt.edition;
        slot.behind = error.code == Errc::not_yet;
        set_wants_optimizing(slot, false);
    } else if (outdated) {
        slot.marks.remove(Mark::precached);
        set_outcome(slot, Outcome::outdated);
    } else {
        set_outcome(slot, outcome_of(error.code, slot.outcome.load(std::memory_order_relaxed)));
        slot.clear_requests();
        slot.awaited = false;
        ++slot.failures;
    }
    if (error.code == Errc::not_yet) {
        remember_not_yet(attempt);
    } else {
        const Digest digest = interner_.digest(slot.key);
        const std::string_view name = slots_.name(slot);
        slot.has_failure = true;
        // Patches and other platforms' rows are everyday causes, which the report lists.
        const bool routine = outdated || (error.code == Errc::unsupported && !attempt.caller.for_draw);
        if (note_failure(digest, name, error) && !routine) {
            followup.warning =
                fmt::format("PSO {}: {}", name.empty() ? to_string(digest) : std::string(name), error.message);
        }
    }
    settle_members(slot, Verdict::skipped, attempt, followup, [](const Member& member) { return member.outdated; });
    settle_members(slot, verdict_of(error.code), attempt, followup, [&](const Member&) { return !outdated; });
}

void Runtime::remember_not_yet(const Attempt& attempt) {
    const auto remember = [&](const Member& member) {
        if (not_yet_set_.emplace(member.slot, member.want, member.interface_hash).second) {
            not_yet_.push_back({.slot = member.slot,
                                .interface_hash = member.interface_hash,
                                .cost = member.cost,
                                .want = member.want,
                                .shard = member.shard,
                                .resumed = true});
        }
    };
    Slot& slot = *attempt.slot;
    for (const Member* member = slot.members; member != nullptr; member = member->next) {
        if (member->stage == Member::Stage::waiting) {
            remember(*member);
        }
    }
    if (slot.native != nullptr) {
        remember({.slot = &slot, .want = Want::replacement});
    } else if (attempt.caller.for_draw || slot.members == nullptr) {
        remember({.slot = &slot});
    }
}

} // namespace pso::runtime
