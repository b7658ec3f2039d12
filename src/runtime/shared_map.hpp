#pragma once

#include "base/errand.hpp"
#include "base/function_ref.hpp"
#include "runtime/obstacle.hpp"
#include "runtime/partitioned.hpp"

#include <cstdint>
#include <memory>

namespace pso::runtime {

/// Makes the value for a key once, however many threads ask, and finds it again for as long as someone holds it.
/// Any thread may call any function.
template <class Key, class Value, class Hash>
class SharedMap {
public:
    using Pointer = std::shared_ptr<Value>;

    [[nodiscard]] Pointer find(const Key& key) {
        Piece& piece = map_.piece_of(key);
        const std::lock_guard lock(piece.mutex);
        const auto found = piece.entries.find(key);
        return found != piece.entries.end() ? found->second.value.lock() : nullptr;
    }

    void put(const Key& key, const Pointer& value) {
        Piece& piece = map_.piece_of(key);
        const std::lock_guard lock(piece.mutex);
        entry_in(piece, key).value = value;
    }

    /// Waits for another thread that is making the value, if the errand may. Otherwise it calls `make`, with no lock
    /// held.
    [[nodiscard]] Expected<Pointer> get(const Key& key, Errand& errand, FunctionRef<Expected<Pointer>()> make) {
        Piece& piece = map_.piece_of(key);
        std::unique_lock lock(piece.mutex);
        return get_locked(entry_in(piece, key), lock, errand, make);
    }

    /// The same, but it gives null where it would have waited.
    [[nodiscard]] Expected<Pointer> get_unless_busy(const Key& key, Errand& errand,
                                                    FunctionRef<Expected<Pointer>()> make) {
        Piece& piece = map_.piece_of(key);
        std::unique_lock lock(piece.mutex);
        Entry& entry = entry_in(piece, key);
        if (entry.making != nullptr && entry.value.expired() && errand.would_wait(*entry.making)) {
            if (errand.urgent()) {
                entry.making->owner().hurry();
            }
            return Pointer();
        }
        return get_locked(entry, lock, errand, make);
    }

private:
    struct Entry {
        std::weak_ptr<Value> value;
        Flight* making = nullptr;
        std::uint32_t users = 0; ///< How many calls of `get` refer to this entry.
    };
    using Piece = typename Partitioned<Key, Entry, Hash>::Piece;

    [[nodiscard]] static Expected<Pointer> get_locked(Entry& entry, std::unique_lock<std::mutex>& lock, Errand& errand,
                                                      FunctionRef<Expected<Pointer>()> make) {
        ++entry.users;
        while (entry.making != nullptr && entry.value.expired() && errand.wait(*entry.making, lock) == Waited::landed) {
        }
        Expected<Pointer> result = entry.value.lock();
        if (*result == nullptr) {
            Flight flight(errand);
            entry.making = &flight;
            lock.unlock();
            result = make();
            lock.lock();
            entry.making = entry.making == &flight ? nullptr : entry.making;
            flight.land();
            if (result && entry.value.expired()) {
                entry.value = *result;
            }
        }
        --entry.users;
        return result;
    }

    [[nodiscard]] static Entry& entry_in(Piece& piece, const Key& key) {
        if (piece.entries.size() >= piece.sweep_at) {
            std::erase_if(piece.entries,
                          [](const auto& pair) { return pair.second.users == 0 && pair.second.value.expired(); });
            piece.sweep_at = 2 * piece.entries.size() + 4;
        }
        return piece.entries[key];
    }

    Partitioned<Key, Entry, Hash> map_;
};

} // namespace pso::runtime
