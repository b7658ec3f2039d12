#include "runtime/recorder.hpp"

#include "base/clock.hpp"
#include "list/replay.hpp"

#include <algorithm>

namespace pso::runtime {

Recorder::Recorder(SlotTable& slots, const key::Interner& interner)
    : slots_(&slots), interner_(&interner), launch_time_(seconds_since_1970()) {}

void Recorder::record_as(std::string_view group, std::uint64_t usage, std::mutex& mutex, Cleared cleared) {
    const std::scoped_lock lock(mutex_, mutex);
    const Scope scope{std::string(group), usage};
    if (scope == scopes_[scope_]) {
        return;
    }
    harvest(&cleared);
    scope_ = static_cast<std::uint32_t>(std::find(scopes_.begin(), scopes_.end(), scope) - scopes_.begin());
    if (scope_ == scopes_.size()) {
        scopes_.push_back(scope);
    }
}

void Recorder::record(Slot& slot) {
    slot.marks.add(Mark::recorded);
    const std::pair known(slot.interface_hash.load(std::memory_order_relaxed),
                          slot.compile_us.load(std::memory_order_relaxed));
    const auto [earlier, fresh] = recorded_.try_emplace({&slot, scope_}, known);
    if (fresh || std::exchange(earlier->second, known) != known) {
        const bool counted = slots_->as(Variant::exact, slot).marks.add(Mark::counted).has(Mark::counted);
        records_.push_back({&slot, scope_, !counted});
    }
}

void Recorder::harvest(const Cleared* cleared) {
    const std::size_t first = records_.size();
    slots_->for_each([&](Slot& slot) {
        if (slot.use_order.load(std::memory_order_acquire) == 0 ||
            slot.last_used.load(std::memory_order_relaxed) == 0) {
            return;
        }
        if (!slot.marks.has(Mark::recorded)) {
            record(slot);
        }
        if (cleared != nullptr) {
            (*cleared)(slot, slot.last_used.exchange(0, std::memory_order_relaxed));
            slot.marks.remove(Mark::recorded);
        }
    });
    std::sort(records_.begin() + static_cast<std::ptrdiff_t>(first), records_.end(),
              [](const Record& a, const Record& b) {
                  return a.slot->use_order.load(std::memory_order_relaxed) <
                         b.slot->use_order.load(std::memory_order_relaxed);
              });
}

Recorder::Snapshot Recorder::snapshot(std::size_t first) {
    const std::lock_guard lock(mutex_);
    harvest();
    return {{records_.begin() + static_cast<std::ptrdiff_t>(first), records_.end()}, scopes_};
}

List Recorder::to_list(const Snapshot& snapshot) const {
    List list;
    PsoDesc desc;
    for (const Record& record : snapshot.records) {
        const Slot& slot = *record.slot;
        const Scope& scope = snapshot.scopes[record.scope];
        Row row{.usage = {.mask = scope.usage,
                          .first_use = slot.first_use,
                          .launches = record.counts_launch ? 1U : 0U,
                          .last_launch = launch_time_,
                          .compile_us = slot.compile_us.load(std::memory_order_relaxed),
                          .interface_hash = slot.interface_hash.load(std::memory_order_relaxed)},
                .name = std::string(slots_->name(slot))};
        if (!scope.group.empty()) {
            row.groups.push_back(scope.group);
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
    List list = to_list(snapshot(0));
    list::set_launches(list, list.size() > 0 ? 1 : 0);
    return list;
}

Result<> Recorder::save(store::RecordingFile& file) {
    const Snapshot unsaved = snapshot(saved_);
    if (unsaved.records.empty()) {
        return {};
    }
    List list = to_list(unsaved);
    list::set_launches(list, saved_ == 0 ? 1 : 0);
    Result<> result = file.append(list);
    saved_ += result ? unsaved.records.size() : 0;
    return result;
}

} // namespace pso::runtime
