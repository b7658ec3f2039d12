#pragma once

#include <psocache/backend.hpp>

#include <chrono>
#include <cstdint>

namespace pso {

enum class Finding : std::uint8_t { unknown, no, yes };

/// What the library has seen this driver do. Zero and `unknown` mean not measured yet.
struct Measurements {
    std::chrono::nanoseconds compile_time{}; ///< Mean, for a pipeline that no shard listed.
    std::chrono::nanoseconds hit_time{};     ///< Mean, for one that a shard listed.
    std::uint32_t compile_workers = 0;       ///< The concurrency that compiles reward.
    std::uint32_t hit_workers = 0;           ///< The concurrency that cache hits reward.
    Finding cache_works = Finding::unknown;
    Finding compiles_at_first_draw = Finding::unknown; ///< Unless this is `no`, prime.
    Finding quick_compile_is_faster = Finding::unknown;
    friend bool operator==(const Measurements&, const Measurements&) = default;
};

/// Kept in the cache directory for each `Identity`, so a launch starts from what the last one learnt.
struct HardwareProfile {
    DeviceInfo device{};
    Measurements measured{};
};

} // namespace pso
