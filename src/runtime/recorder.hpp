#pragma once

#include "base/function_ref.hpp"
#include "runtime/slot_table.hpp"
#include "store/recording_file.hpp"

#include <psocache/list.hpp>

#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace pso::runtime {

/// Turns the stamps that draws leave on slots into rows of a list, so that a draw itself does next to nothing.
/// Any thread may call any function.
class Recorder {
public:
    using Cleared = FunctionRef<void(Slot&, std::uint32_t last_used)>;

    Recorder(SlotTable& slots, const key::Interner& interner);

    /// Ends the present group, and clears the slots' stamps so that each next draw is noticed again. `cleared` is told
    /// each stamp, while `mutex` is held.
    void record_as(std::string_view group, std::uint64_t usage, std::mutex& mutex, Cleared cleared);

    [[nodiscard]] List recording();
    /// Adds to the file what it does not have yet. One thread at a time.
    [[nodiscard]] Result<> save(store::RecordingFile& file);

private:
    struct Scope {
        std::string group;
        std::uint64_t usage = 0;
        friend bool operator==(const Scope&, const Scope&) = default;
    };

    struct Record {
        const Slot* slot;
        std::uint32_t scope;
        bool counts_launch;
    };

    /// The records from `first` on, with their scopes.
    struct Snapshot {
        std::vector<Record> records;
        std::vector<Scope> scopes;
    };

    /// With `cleared`, it takes each stamp away as it reads it, so that no draw falls between the two.
    void harvest(const Cleared* cleared = nullptr);
    void record(Slot& slot);
    [[nodiscard]] Snapshot snapshot(std::size_t first);
    [[nodiscard]] List to_list(const Snapshot& snapshot) const;

    SlotTable* slots_;
    const key::Interner* interner_;
    const std::int64_t launch_time_;
    std::size_t saved_ = 0;

    std::mutex mutex_;
    std::vector<Scope> scopes_{1};
    std::uint32_t scope_ = 0;
    /// What each slot was last recorded with in each scope, so that going back and forth adds nothing.
    std::map<std::pair<const Slot*, std::uint32_t>, std::pair<InterfaceHash, std::uint32_t>> recorded_;
    std::vector<Record> records_;
};

} // namespace pso::runtime
