#pragma once

#include "base/concurrent_index.hpp"
#include "base/stable_array.hpp"
#include "key/interner.hpp"
#include "runtime/library_table.hpp"
#include "runtime/slot.hpp"

#include <cstring>
#include <mutex>
#include <string>
#include <string_view>

namespace pso::runtime {

/// Gives each key its slot. Any thread may call any function; only adding something takes a lock.
class SlotTable {
public:
    SlotTable(key::Interner& interner, const Backend& backend, bool fold, Owner owner = Owner::library);

    [[nodiscard]] Slot* find(const PsoKey& key, Variant variant) const {
        Slot* found = nullptr;
        const std::uint32_t value = index_.find(hash(key, variant), [&](std::uint32_t candidate) {
            if ((candidate & alias_bit) != 0) [[unlikely]] {
                const Alias& alias = aliases_[candidate ^ alias_bit];
                found = alias.slot;
                return alias.key == key && alias.variant == variant;
            }
            found = &slots_[candidate];
            // Three comparisons, where `==` makes five.
            return std::memcmp(&found->key, &key, sizeof key) == 0 && found->variant == variant;
        });
        return value != ConcurrentIndex::none ? found : nullptr;
    }

    /// For a key assembled from parts, which need not be canonical as a whole.
    [[nodiscard]] Result<Slot*> declare(const PsoKey& key, Variant variant);
    /// A PSO with nothing to fold has only its exact slot.
    [[nodiscard]] Slot& declare_canonical(const PsoKey& key, Variant variant);

    /// Null unless a library with this digest has been declared, and is within `deepest_link`.
    [[nodiscard]] Slot* find_library(Digest digest) const { return libraries_.find(digest); }

    /// The variant that is precached, and that a Binder draws with.
    [[nodiscard]] Variant preferred() const { return preferred_; }
    [[nodiscard]] Slot& as(Variant variant, Slot& slot) {
        return slot.variant == variant ? slot : declare_canonical(slot.key, variant);
    }

    /// The first name stays. Both variants of a key have the same.
    void set_name(Slot& slot, std::string_view name);
    [[nodiscard]] std::string_view name(const Slot& slot) const;

    /// Visits the slots that exist when it is called.
    template <class Visit>
    void for_each(const Visit& visit) const {
        for (std::uint32_t index = 0, count = slots_.size(); index < count; ++index) {
            visit(slots_[index]);
        }
    }

private:
    /// A key that leads to the slot of another.
    struct Alias {
        PsoKey key;
        Variant variant;
        Slot* slot;
    };
    static constexpr std::uint32_t alias_bit = 0x80000000;

    [[nodiscard]] static std::uint64_t hash(const PsoKey& key, Variant variant) {
        return key::hash(key) + static_cast<std::uint64_t>(variant);
    }
    [[nodiscard]] Sharing plan_sharing(const PsoKey& key, Variant variant);
    Slot& add_alias(const PsoKey& key, Variant variant, Slot& slot);

    key::Interner* interner_;
    const Backend* backend_;
    DynamicSet always_dynamic_;
    Variant preferred_;
    Owner owner_;

    ConcurrentIndex index_;
    StableArray<Slot> slots_;
    LibraryTable libraries_;
    StableArray<Alias> aliases_;
    StableArray<Sharing> sharings_;
    StableArray<std::string> names_;
    std::mutex adding_;
};

} // namespace pso::runtime
