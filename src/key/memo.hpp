#pragma once

#include "base/concurrent_index.hpp"
#include "base/hash.hpp"
#include "base/stable_array.hpp"

#include <psocache/render_state.hpp>

#include <cstdint>
#include <mutex>

namespace pso::key {

/// Remembers what a part becomes beside the others. A question holds only what the answer depends on, never the other
/// parts' ids, so its size follows the number of parts and not that of PSOs.
/// Any thread may ask; a question that was asked before takes no lock.
class Memo {
public:
    struct Question {
        std::uint32_t part = 0;
        std::uint32_t context = 0;
        DynamicSet dynamic{};
        friend bool operator==(const Question&, const Question&) = default;
    };

    explicit Memo(std::uint64_t hash_mask) : hash_mask_(hash_mask) {}

    template <class Work>
    [[nodiscard]] std::uint32_t answer(const Question& question, const Work& work) {
        const std::uint64_t hashed =
            mix(std::uint64_t{question.context} << 32 | question.part, question.dynamic.bits()) & hash_mask_;
        const auto same = [&](std::uint32_t at) { return entries_[at].question == question; };
        if (const std::uint32_t at = index_.find(hashed, same); at != ConcurrentIndex::none) {
            return entries_[at].answer;
        }
        const std::uint32_t result = work();
        const std::lock_guard lock(mutex_);
        if (index_.find(hashed, same) == ConcurrentIndex::none) {
            entries_.emplace_back(Entry{question, result});
            index_.insert(hashed, entries_.size() - 1);
        }
        return result;
    }

private:
    struct Entry {
        Question question;
        std::uint32_t answer;
    };

    std::uint64_t hash_mask_;
    ConcurrentIndex index_;
    StableArray<Entry> entries_;
    std::mutex mutex_; ///< Held to append to the two above.
};

} // namespace pso::key
