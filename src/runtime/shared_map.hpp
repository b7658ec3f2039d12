#pragma once

#include "base/function_ref.hpp"
#include "runtime/caller.hpp"

#include <psocache/result.hpp>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <unordered_map>

namespace pso::runtime {

/// Makes the value for a key once, however many threads ask, and finds it again for as long as someone holds it.
template <class Key, class Value, class Hash>
class SharedMap {
public:
    using Pointer = std::shared_ptr<Value>;

    [[nodiscard]] Pointer find(const Key& key) {
        const std::lock_guard lock(mutex_);
        const auto found = entries_.find(key);
        return found != entries_.end() ? found->second.value.lock() : nullptr;
    }

    /// Calls `make` with no lock held. Only a low-priority thread waits for another; the rest make their own.
    [[nodiscard]] Result<Pointer> get(const Key& key, Caller caller, FunctionRef<Result<Pointer>()> make) {
        std::unique_lock lock(mutex_);
        sweep();
        Entry& entry = entries_[key];
        ++entry.users;
        made_.wait(lock, [&] {
            return entry.maker == std::thread::id() || caller.nested || caller.impatient ||
                   (entry.maker_is_slow && !caller.low_priority());
        });
        Result<Pointer> result = entry.value.lock();
        if (*result == nullptr) {
            entry.maker = std::this_thread::get_id();
            entry.maker_is_slow = caller.low_priority();
            lock.unlock();
            result = make();
            lock.lock();
            entry.maker = entry.maker == std::this_thread::get_id() ? std::thread::id() : entry.maker;
            if (result && entry.value.expired()) {
                entry.value = *result;
            }
            if (entry.users > 1) {
                made_.notify_all();
            }
        }
        --entry.users;
        return result;
    }

private:
    struct Entry {
        std::weak_ptr<Value> value;
        std::thread::id maker;
        bool maker_is_slow = false;
        std::uint32_t users = 0; ///< Calls of `get` that refer to this entry.
    };

    /// Forgets dead values whenever the map has doubled.
    void sweep() {
        if (entries_.size() >= sweep_at_) {
            std::erase_if(entries_,
                          [](const auto& pair) { return pair.second.users == 0 && pair.second.value.expired(); });
            sweep_at_ = 2 * entries_.size() + 64;
        }
    }

    std::mutex mutex_;
    std::condition_variable made_;
    std::unordered_map<Key, Entry, Hash> entries_;
    std::size_t sweep_at_ = 0;
};

} // namespace pso::runtime
