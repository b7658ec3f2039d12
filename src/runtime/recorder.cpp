#include "runtime/recorder.hpp"

#include "base/clock.hpp"
#include "list/replay.hpp"

#include <algorithm>

namespace pso::runtime {

Recorder::Recorder(const SlotTable& slots, const key::Interner& interner, Stamps& stamps, const PlayClock& play,
                   store::Saver* saver)
    : slots_(&slots),
      interner_(&interner),
      stamps_(&stamps),
      play_(&play),
      saver_(saver),
      launch_time_(seconds_since_1970()) {
    periods_.push_back({0, &*scopes_.emplace().first, {}});
}

void Recorder::stamp(Slot& slot) {
    const detail::Stamp stamp = stamps_->get();
    const std::uint32_t last_used = slot.last_used.load(std::memory_order_relaxed);
    if (last_used >= stamp.now) {
        return;
    }
    const bool first_in_scope = last_used < stamp.scope_start;
    if (first_in_scope) {
        slot.first_use.store(stamps_->frames());
    }
    slot.last_used.store(stamp.now);
    if (first_in_scope) {
        push(slot);
    }
}

void Recorder::learn(Slot& slot, InterfaceHash interface_hash, std::uint32_t compile_us) {
    const bool new_interface =
        interface_hash != InterfaceHash::unknown && slot.interface_hash.exchange(interface_hash) != interface_hash;
    const bool first_timing = compile_us != 0 && slot.compile_us.exchange(compile_us) == 0;
    if ((new_interface || first_timing) && slot.last_used.load() != 0) {
        push(slot);
    }
}

void Recorder::push(Slot& slot) {
    if (Slot* off_the_stack = nullptr; !slot.next_drawn.compare_exchange_strong(off_the_stack, &slot)) {
        return;
    }
    Slot* older = newest_.load();
    do {
        slot.next_drawn.store(older != nullptr ? older : &slot);
    } while (!newest_.compare_exchange_weak(older, &slot));
    if (saver_ != nullptr) {
        saver_->changed();
    }
}

std::uint32_t Recorder::harvest() {
    const std::lock_guard lock(mutex_);
    std::vector<const Slot*> taken;
    for (Slot* slot = newest_.exchange(nullptr); slot != nullptr;) {
        taken.push_back(slot);
        Slot* const older = slot->next_drawn.exchange(nullptr);
        slot = older != slot ? older : nullptr;
    }
    std::for_each(taken.rbegin(), taken.rend(), [&](const Slot* slot) {
        const auto later = std::ranges::upper_bound(periods_, slot->last_used.load(), {}, &Period::start);
        record(*slot, *std::prev(later), slot->first_use.load());
    });
    return records_.size();
}

void Recorder::record(const Slot& slot, const Period& period, std::uint32_t frame) {
    // Whatever selects a link's row then selects those of its libraries too.
    if (interner_->shape(slot.key.program).links) {
        for (const Digest digest : interner_->program(slot.key.program).libraries) {
            if (const Slot* const library = slots_->find_library(digest)) {
                record(*library, period, frame);
            }
        }
    }
    const Scope* const scope = period.scope;
    const std::optional<Nanoseconds> drawn = play_->at(frame);
    const std::uint32_t needed_ms =
        drawn ? static_cast<std::uint32_t>(std::max(*drawn - period.group_began, Nanoseconds{}) /
                                           std::chrono::milliseconds(1))
              : Usage::never;
    Knowledge knowledge{slot.interface_hash.load(), slot.compile_us.load() != 0, needed_ms};
    const auto is_this_use = [&](std::uint32_t at) {
        return records_[at].slot == &slot && records_[at].scope == scope;
    };

    const std::uint64_t key_hash = key::hash(slot.key);
    const std::uint64_t scope_hash = key_hash + reinterpret_cast<std::uintptr_t>(scope) * 0x9e3779b97f4a7c15 / 0x10000;
    const std::uint32_t first =
        by_key_.find(key_hash, [&](std::uint32_t at) { return records_[at].slot->key == slot.key; });
    const bool first_of_key = first == ConcurrentIndex::none;
    const std::uint32_t earlier = first_of_key || is_this_use(first) ? first : by_scope_.find(scope_hash, is_this_use);
    if (earlier == ConcurrentIndex::none) {
        first_of_key ? by_key_.insert(key_hash, records_.size()) : by_scope_.insert(scope_hash, records_.size());
    } else {
        knowledge.soonest_ms = std::min(needed_ms, records_[earlier].knowledge.soonest_ms);
        if (std::exchange(records_[earlier].knowledge, knowledge) == knowledge) {
            return;
        }
    }
    records_.emplace_back(Record{&slot, scope, knowledge, frame, needed_ms, first_of_key});
}

void Recorder::record_as(std::string_view group, std::uint64_t usage) {
    // A slot can be on the stack only once, so those of the present scope have to leave it first.
    harvest();
    const std::lock_guard lock(mutex_);
    const Scope* const scope = &*scopes_.insert({std::string(group), usage}).first;
    if (const Period last = periods_.back(); scope != last.scope) {
        periods_.push_back(
            {stamps_->begin_scope(), scope, group == last.scope->group ? last.group_began : play_->now()});
    }
}

Nanoseconds Recorder::played(std::span<const std::string> groups) {
    const std::lock_guard lock(mutex_);
    const Period& period = periods_.back();
    const bool under_way = groups.empty() || std::ranges::count(groups, period.scope->group) > 0;
    return under_way ? play_->now() - period.group_began : Nanoseconds{};
}

List Recorder::to_list(std::uint32_t first, std::uint32_t end) const {
    List list;
    PsoDesc desc;
    for (std::uint32_t index = first; index < end; ++index) {
        const Record& record = records_[index];
        const Slot& slot = *record.slot;
        Row row{.usage = {.mask = record.scope->usage,
                          .first_use = record.frame,
                          .launches = record.first_of_key ? 1U : 0U,
                          .last_launch = launch_time_,
                          .compile_us = slot.compile_us.load(std::memory_order_relaxed),
                          .interface_hash = slot.interface_hash.load(std::memory_order_relaxed),
                          .needed_ms = record.needed_ms},
                .name = std::string(slots_->name(slot))};
        if (!record.scope->group.empty()) {
            row.groups.push_back(record.scope->group);
        }
        interner_->read(slot.key, desc);
        if (!list.add(desc, row)) {
            // A name or group past the format's limits must not cost the PSO itself.
            (void)list.add(desc, {.usage = row.usage});
        }
    }
    return list;
}

List Recorder::recording() {
    List list = to_list(0, harvest());
    list::set_launches(list, list.size() > 0 ? 1 : 0);
    return list;
}

std::vector<Recorder::Miss> Recorder::missed() {
    std::vector<Miss> misses;
    std::set<const Slot*> seen;
    for (std::uint32_t index = 0, end = harvest(); index < end; ++index) {
        const Slot* const slot = records_[index].slot;
        const FirstDraw found = slot->history.get().first_draw;
        if ((found == FirstDraw::late || found == FirstDraw::missed) && seen.insert(slot).second) {
            misses.push_back({slot, records_[index].frame});
        }
    }
    return misses;
}

Result<> Recorder::save(store::RecordingFile& file, store::Occasion occasion, FunctionRef<Result<>()> save_assets) {
    const std::uint32_t end = harvest();
    if (Result<> saved = save_assets(); !saved) {
        return saved;
    }
    const bool consolidates = occasion == store::Occasion::exit && end > 0;
    if (end == saved_ && !consolidates) {
        return {};
    }
    List list = to_list(saved_, end);
    list::set_launches(list, saved_ == 0 ? 1 : 0);
    Result<> result = consolidates ? file.consolidate(list) : file.append(list);
    saved_ = result ? end : saved_;
    return result;
}

} // namespace pso::runtime
