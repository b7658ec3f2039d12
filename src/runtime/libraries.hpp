#pragma once

#include "base/hash.hpp"
#include "runtime/reloads.hpp"
#include "runtime/shared_map.hpp"
#include "runtime/slot_table.hpp"

#include <unordered_map>
#include <unordered_set>

namespace pso::runtime {

/// Keeps every library that is made or found, for as long as some link is still to be made.
struct Lease {
    std::mutex mutex;
    std::unordered_set<NativePtr> kept;
};

/// The pipelines of libraries, which their own slots and all that link them share, and the links that wait for them.
/// Any thread may call any function.
class Libraries {
public:
    /// What to do about a library that another thread is making.
    enum class IfBusy : std::uint8_t { wait, give_null };

    Libraries(const SlotTable& slots, const key::Interner& interner, const Reloads& reloads)
        : slots_(slots), interner_(interner), reloads_(reloads) {}

    /// The slots of a program's libraries, in order. It fails, naming the digest, if one has not been declared.
    [[nodiscard]] Expected<std::vector<Slot*>> of(const Program& program) const;
    /// Names a library for a message.
    [[nodiscard]] std::string name(const Slot& library) const;
    [[nodiscard]] std::string_view label(const Slot& library) const { return slots_.name(library); }

    // `reloads` is what `Reloads::count` answered before any content was fetched.
    [[nodiscard]] NativePtr find(const Slot& library, std::uint32_t reloads);
    [[nodiscard]] Expected<NativePtr> get(const Slot& library, std::uint32_t reloads, Errand& errand, IfBusy if_busy,
                                          FunctionRef<Expected<NativePtr>()> make);

    [[nodiscard]] std::shared_ptr<Lease> lease();

    // A job that finds its libraries busy is parked, and takes no worker until one of them has landed.
    [[nodiscard]] std::uint32_t landings();
    /// False if a library has landed since `landings` answered `seen`. The job must then be run again at once.
    [[nodiscard]] bool park(Slot& slot, std::uint32_t seen);
    /// `get` calls it. So does the watchdog, for a thread that may never come back.
    void note_landing();
    /// The slots whose jobs have to be queued again.
    [[nodiscard]] std::vector<Slot*> take_woken();

    // Nobody compiles a library again while a call for it is stuck. Those that fail for that reason are pardoned if it
    // returns.
    void note_stuck(const Slot& library, std::uint32_t reloads, Slot& wanting);
    [[nodiscard]] bool hinders(const Slot& library, std::uint32_t reloads, Slot& wanting);
    [[nodiscard]] std::vector<Slot*> take_pardoned();

private:
    struct Key {
        const Slot* library;
        std::uint32_t generation;
        friend bool operator==(const Key&, const Key&) = default;
    };
    struct KeyHash {
        std::size_t operator()(const Key& one) const noexcept { return key::KeyHash()(one.library->key); }
    };

    [[nodiscard]] std::uint32_t generation(const Slot& library, std::uint32_t reloads) const;
    void keep(const NativePtr& library);

    const SlotTable& slots_;
    const key::Interner& interner_;
    const Reloads& reloads_;
    SharedMap<Key, Native, KeyHash> made_;

    std::mutex mutex_; ///< It may be taken inside a slot's lock.
    std::weak_ptr<Lease> lease_;
    std::uint32_t landings_ = 0;
    std::vector<Slot*> parked_;
    std::vector<Slot*> woken_;
    std::unordered_map<Key, std::unordered_set<Slot*>, KeyHash> stuck_; ///< With those that each has hindered.
    std::vector<Slot*> pardoned_;
};

} // namespace pso::runtime
