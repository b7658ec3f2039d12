#include "runtime/runtime.hpp"

#include <algorithm>
#include <unordered_map>

namespace pso::runtime {
namespace {

/// The least recently used is evicted first, and the cold before any other.
constexpr std::uint64_t warm_rank = std::uint64_t{1} << 32;
constexpr std::uint64_t keep_rank = ~std::uint64_t{0};
/// A search for victims that falls short rests one frame for each this many slots.
constexpr std::uint32_t slots_per_frame = 4096;

std::uint64_t eviction_rank(const Slot& slot, std::uint32_t frame) {
    const std::uint32_t last_used = slot.last_used.load(std::memory_order_relaxed);
    const bool in_use = last_used == frame || (slot.touched == frame && slot.touched_by_draw);
    if (in_use || slot.members != nullptr || slot.staged || slot.priming != Priming::done) {
        return keep_rank;
    }
    return slot.cold && last_used <= slot.touched ? last_used : warm_rank + std::max(last_used, slot.touched);
}

} // namespace

void Runtime::install(const Attempt& attempt, const NativePtr& native, Followup& followup) {
    Slot& slot = *attempt.slot;
    const bool newer = std::exchange(slot.built_edition, attempt.edition) != attempt.edition;
    slot.behind = false;
    slot.has_parts = slot.has_parts || (native->grade == Grade::provisional && builder_.links(slot));
    if (slot.native == nullptr) {
        const bool for_draw = attempt.caller.for_draw || slot.awaited || slot.requests().has(schedule::Lane::urgent);
        if (options_.prime && !for_draw && !stopped_.load(std::memory_order_relaxed)) {
            slot.priming = Priming::queued;
            unprimed_.push_back({.slot = &slot, .replacement = false});
        }
        const Flags<Mark> before = slot.marks.add(Mark::warmed);
        if (!before.has(Mark::warmed) && !before.has(Mark::drawn)) {
            counters_.never_used.add();
        }
        slot.touch(frame());
        slot.cold = false;
        set_outcome(slot, Outcome::ready);
        slot.clear_requests();
        slot.awaited = false;
        publish(slot, native);
        return;
    }

    if (!newer && (slot.staged || native->grade >= slot.native->grade)) {
        // Another thread got there first.
        return;
    }
    // One that nobody has drawn with or primed yet can be replaced unnoticed, which saves priming both.
    const bool unnoticed = slot.priming == Priming::queued && !slot.marks.has(Mark::drawn) && !slot.staged;
    if (!options_.prime || unnoticed) {
        publish(slot, native);
        return;
    }
    followup.dropped.push_back(std::exchange(staged_[&slot], native));
    if (!slot.staged) {
        slot.staged = true;
        unprimed_.push_back({.slot = &slot, .replacement = true});
    }
}

void Runtime::publish(Slot& slot, NativePtr native) {
    // A pipeline that came whole, from a shard or a reload, has left no parts for later misses to link.
    slot.wants_parts = !slot.has_parts && builder_.links(slot);
    set_wants_optimizing(slot, native->grade == Grade::provisional);
    if (slot.sharing != nullptr) {
        sharers_[slot.sharing->native_key] = &slot;
    }
    native->exposed = true;
    slot.pipeline.store(native->pipeline, std::memory_order_release);
    slot.native = std::move(native);
}

void Runtime::set_wants_optimizing(Slot& slot, bool wanted) {
    if (slot.wants_optimizing != wanted) {
        slot.wants_optimizing = wanted;
        counters_.unoptimized.add(wanted ? 1 : -1);
    }
}

std::uint32_t Runtime::prime(Nanoseconds budget, const std::function<Primed(const Primer&)>& draw) {
    const Nanoseconds first_start = clock_.now();
    Nanoseconds now = first_start;
    PsoDesc desc;
    std::uint32_t primed = 0;
    for (; primed == 0 || now - first_start < budget; ++primed) {
        Lock lock(mutex_);
        if (unprimed_.empty() || stopped_.load(std::memory_order_relaxed)) {
            break;
        }
        const Unprimed next = unprimed_.front();
        unprimed_.pop_front();
        Slot& slot = *next.slot;
        const NativePtr native = next.replacement ? staged_[&slot] : slot.native;
        native->exposed = true;
        slot.priming = next.replacement ? slot.priming : Priming::in_progress;
        lock.unlock();

        interner_.read(slot.key, desc);
        const Nanoseconds start = clock_.now();
        const Primed how = draw({.handle = Handle(&slots_.as(Variant::exact, slot)),
                                 .desc = desc,
                                 .pipeline = native->pipeline,
                                 .binding = Handle(&slot)});
        now = clock_.now();
        if (how == Primed::completed) {
            timings_.add_priming(now - start);
        }
        if (trace_.enabled()) {
            trace_.add({.digest = interner_.digest(slot.key),
                        .name = std::string(slots_.name(slot)),
                        .work = Report::Work::prime,
                        .start = start,
                        .duration = now - start});
        }

        lock.lock();
        Followup followup;
        end_priming(next, native, followup);
        finish_primed_members(slot, start, now, followup);
        conclude(lock, followup);
    }
    return primed;
}

void Runtime::end_priming(const Unprimed& primed, const NativePtr& native, Followup& followup) {
    Slot& slot = *primed.slot;
    if (!primed.replacement) {
        slot.priming = Priming::done;
    } else if (staged_[&slot] != native) {
        // A newer one was staged during the draw.
        unprimed_.push_back(primed);
    } else {
        staged_.erase(&slot);
        slot.staged = false;
        publish(slot, native);
        requeue(slot, followup);
    }
}

void Runtime::mark_cold(BatchState& batch) {
    const Lock lock(mutex_);
    for (const Member& member : batch.members) {
        if (member.slot->last_batch == batch.serial) {
            member.slot->cold = true;
            member.slot->touch(frame());
        }
    }
}

void Runtime::end_frame(const FrameMarks& marks) {
    if (options_.resident_budget != 0 && graveyard_.living() > options_.resident_budget && frame() >= next_eviction_) {
        const Lock lock(mutex_);
        evict();
    }
    graveyard_.end_frame(marks.submitted + options_.frames_ahead, marks.completed);
    trace_.end_frame(counters_);
    frame_.store(std::max(frame() + 1, 1U), std::memory_order_relaxed);
    if (options_.resident_budget != 0) {
        stamp_.store(frame(), std::memory_order_relaxed);
    }
    saver_->poll();
}

void Runtime::evict() {
    // A shared pipeline goes only when all of its slots let go, so it ranks as the highest of them.
    struct Candidate {
        std::uint64_t rank = 0;
        std::vector<Slot*> slots;
    };
    std::vector<Candidate> candidates;
    std::unordered_map<const Native*, std::size_t> shared;
    slots_.for_each([&](Slot& slot) {
        if (slot.native == nullptr) {
            return;
        }
        const std::size_t index = slot.sharing != nullptr
                                      ? shared.try_emplace(slot.native.get(), candidates.size()).first->second
                                      : candidates.size();
        Candidate& candidate = index < candidates.size() ? candidates[index] : candidates.emplace_back();
        candidate.rank =
            std::max(candidate.rank, attempt_on(slot) != nullptr ? keep_rank : eviction_rank(slot, frame()));
        candidate.slots.push_back(&slot);
    });

    const std::size_t excess = candidates.size() - std::min<std::size_t>(candidates.size(), options_.resident_budget);
    std::erase_if(candidates, [](const Candidate& candidate) { return candidate.rank == keep_rank; });
    std::stable_sort(candidates.begin(), candidates.end(),
                     [](const Candidate& a, const Candidate& b) { return a.rank < b.rank; });
    for (const Candidate& victim : std::span(candidates).first(std::min(excess, candidates.size()))) {
        for (Slot* const slot : victim.slots) {
            slot->pipeline.store(Pipeline::none, std::memory_order_relaxed);
            slot->native.reset();
            slot->wants_parts = false;
            set_wants_optimizing(*slot, false);
            set_outcome(*slot, Outcome::none);
        }
        counters_.evicted.add();
    }
    const bool fell_short = graveyard_.living() > options_.resident_budget;
    next_eviction_ = fell_short ? frame() + slots_.size() / slots_per_frame : 0;
}

} // namespace pso::runtime
