#include "runtime/runtime.hpp"

namespace pso::runtime {

Pipeline Runtime::use(Slot& slot) {
    const Pipeline pipeline = slot.pipeline.load(std::memory_order_acquire);
    const std::uint32_t last_used = slot.last_used.load(std::memory_order_relaxed);
    if (const std::uint32_t stamp = stamp_.load(std::memory_order_relaxed); last_used != stamp) {
        slot.last_used.store(stamp, std::memory_order_relaxed);
    }
    if (last_used == 0) {
        note_first_draw(slot, pipeline != Pipeline::none);
        if (options_.record) {
            saver_->changed();
        }
    }
    return pipeline;
}

void Runtime::note_first_draw(Slot& slot, bool ready) {
    const Flags<Mark> before = slot.marks.add(Mark::drawn);
    if (before.has(Mark::drawn)) {
        return;
    }
    if (before.has(Mark::warmed)) {
        counters_.never_used.add(-1);
    }
    if (ready) {
        counters_.hit.add();
    } else if (!before.has(Mark::precached) && slot.requests().empty()) {
        counters_.missed.add();
        slot.marks.add(Mark::missed);
    } else if (slot.outcome.load(std::memory_order_relaxed) < Outcome::failed_once) {
        counters_.late.add();
        slot.marks.add(Mark::late);
    }
    slot.first_use = frame() - 1;
    slot.use_order.store(first_draws_.fetch_add(1, std::memory_order_relaxed) + 1, std::memory_order_release);
}

Lookup Runtime::get(Slot& slot, OnMiss on_miss) {
    if (const Pipeline pipeline = use(slot); pipeline != Pipeline::none) {
        return {pipeline, Status::ready};
    }
    Lookup lookup = verdict_for_draw(slot);
    if (lookup.status == Status::pending) {
        const bool worth_a_try =
            (slot.sharing != nullptr || builder_.links(slot)) && !slot.requests().has(schedule::Lane::urgent);
        if (on_miss == OnMiss::block || worth_a_try) {
            const Nanoseconds start = clock_.now();
            lookup = on_miss == OnMiss::block ? block(slot) : make_at_once(slot);
            counters_.blocked_ns.add((clock_.now() - start).count());
        }
        if (on_miss == OnMiss::skip && lookup.status == Status::pending) {
            pool_.submit(slot, schedule::Lane::urgent);
        }
    }
    if (!lookup) {
        counters_.skipped_draws.add();
    }
    return lookup;
}

Pipeline Runtime::get_fallback(Slot& slot) {
    if (slot.pipeline.load(std::memory_order_relaxed) != Pipeline::none) {
        return use(slot);
    }
    if (verdict_for_draw(slot).status == Status::pending) {
        pool_.submit(slot, schedule::Lane::urgent);
    }
    return Pipeline::none;
}

void Runtime::refuse_draw(const Error& error) {
    counters_.skipped_draws.add();
    Lock lock(mutex_);
    // It has no digest, so its message stands in for one: each mistake is logged and reported once.
    Followup followup;
    if (note_failure(Digest::of(error.message), {}, error)) {
        followup.warning = "a Binder was given an invalid combination: " + error.message;
    }
    conclude(lock, followup);
}

Lookup Runtime::verdict_for_draw(const Slot& slot) const {
    if (const Pipeline pipeline = slot.pipeline.load(std::memory_order_acquire); pipeline != Pipeline::none) {
        return {pipeline, Status::waited};
    }
    if (stopped_.load(std::memory_order_relaxed)) {
        return {.status = Status::cancelled};
    }
    return {.status = is_final(slot.outcome.load(std::memory_order_relaxed)) ? Status::failed : Status::pending};
}

Lookup Runtime::block(Slot& slot) {
    Lock lock(mutex_);
    for (const std::uint8_t failures = slot.failures;;) {
        if (const Lookup lookup = verdict_for_draw(slot); lookup.status != Status::pending) {
            slot.awaited = false;
            return lookup;
        }
        if (slot.failures != failures) {
            const bool not_yet = slot.outcome.load(std::memory_order_relaxed) == Outcome::not_yet;
            return {.status = not_yet ? Status::pending : Status::failed};
        }
        const Attempt* const other = attempt_on(slot);
        if (other != nullptr && other->thread == std::this_thread::get_id()) {
            // One of the engine's callbacks is asking for the very PSO that it was called for.
            return {.status = Status::pending};
        }
        slot.awaited = true;
        if (other != nullptr && !other->caller.low_priority() && !inside_attempt()) {
            attempt_ended_.wait(lock);
        } else {
            // A compile under way is done again where the game may starve its thread, or it may be waiting for this
            // one.
            perform(lock, {.slot = &slot, .goal = Goal::drawable, .caller = {}});
            lock.lock();
        }
    }
}

Lookup Runtime::make_at_once(Slot& slot) {
    Lock lock(mutex_);
    if (verdict_for_draw(slot).status == Status::pending && attempt_on(slot) == nullptr) {
        perform(lock, {.slot = &slot, .goal = Goal::drawable, .caller = {.impatient = true}});
    }
    return verdict_for_draw(slot);
}

Pin Runtime::pin(Slot& slot) {
    const Lock lock(mutex_);
    return slot.native != nullptr ? Pin(slot.native, &slot.native->pipeline) : nullptr;
}

void Runtime::record_as(std::string_view group, std::uint64_t usage) {
    recorder_.record_as(group, usage, mutex_, [](Slot& slot, std::uint32_t last_used) {
        // Eviction still has to know when it was used.
        slot.cold = slot.cold && last_used <= slot.touched;
        if (last_used >= slot.touched) {
            slot.touched = last_used;
            slot.touched_by_draw = true;
        }
    });
}

} // namespace pso::runtime
