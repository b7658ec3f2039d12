#pragma once

#include "runtime/slot_table.hpp"

#include <psocache/cache.hpp>

#include <atomic>
#include <map>
#include <mutex>

namespace pso::runtime {

/// Knows the generic form of each PSO. Any thread may call any function.
class Generics {
public:
    Generics(key::Interner& interner, SlotTable& slots) : interner_(&interner), slots_(&slots) {}

    [[nodiscard]] Result<> declare(Generic generic);
    [[nodiscard]] bool any() const { return declarations_.load(std::memory_order_relaxed) > 0; }
    /// Null if the slot has no generic form, or is one. For a slot seen before it neither locks nor allocates.
    [[nodiscard]] Slot* of(const Slot& slot);

private:
    /// It holds for as long as no further shader is declared.
    struct Answer {
        ProgramKey program;
        std::uint32_t declarations;
        ProgramKey generic;
    };

    [[nodiscard]] ProgramKey generic_program(ProgramKey program);
    /// Needs the mutex.
    [[nodiscard]] ProgramKey work_out(ProgramKey key);

    key::Interner* interner_;
    SlotTable* slots_;
    std::atomic<std::uint32_t> declarations_{0}; ///< It is written under the mutex, and orders nothing.
    ConcurrentIndex index_;
    StableArray<Answer> answers_;

    std::mutex mutex_;
    std::map<ShaderId, Generic> declared_;
};

} // namespace pso::runtime
