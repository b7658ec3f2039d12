#pragma once

#include <psocache/backend.hpp>
#include <psocache/profile.hpp>

#include <cstdint>

namespace pso::store {

/// Finds out whether the driver really took one blob, from the creations that use it. Not thread-safe.
class Canary {
public:
    void start() { ++unaccounted_; }

    /// `expects_hit`: only the blob can have had it.
    void finish(bool expects_hit, Hit hit) {
        unaccounted_ -= hit == Hit::yes ? 1 : 0;
        if (finding_ != Finding::unknown || !expects_hit) {
            return;
        }
        if (hit == Hit::no) {
            finding_ = Finding::no;
        } else if (hit == Hit::yes && unaccounted_ == 0) {
            finding_ = Finding::yes;
        }
    }

    /// `no` is a miss, which convicts the blob only on a driver that reports hits.
    [[nodiscard]] Finding finding() const { return finding_; }

private:
    /// Creations that have compiled, or still may. After any of them a hit proves nothing: it may be a sibling's code.
    std::uint64_t unaccounted_ = 0;
    Finding finding_ = Finding::unknown;
};

} // namespace pso::store
