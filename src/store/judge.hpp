// Weighs deaths. Without a word from the engine a crash and a kill look alike, so a death only adds weight to whatever
// was under way, and a success takes it all off again. Weight first moves a creation to where the next death says more:
// alone, then onto the drawing thread. Only a death there, or one with proof, convicts. docs/crashes.md has the table.
#pragma once

#include "store/crash_record.hpp"

#include <span>
#include <vector>

namespace pso::store {

/// What one death adds.
namespace weight {
/// The crash handler ran on another thread. That may have been one of the driver's own.
inline constexpr std::uint32_t elsewhere = 1;
inline constexpr std::uint32_t ahead = 3;
inline constexpr std::uint32_t draw = 4;
inline constexpr std::uint32_t proof = 5;
} // namespace weight

/// What it takes.
namespace threshold {
inline constexpr std::uint32_t suspect = weight::ahead;
/// From here on, an item that would be the first use of a blob is compiled without it, to tell the two apart.
inline constexpr std::uint32_t uncached = weight::proof;
inline constexpr std::uint32_t shunned = 2 * weight::ahead;
/// With proof, to convict anything.
inline constexpr std::uint32_t proven = 2 * weight::proof;
/// Without proof, to convict an item or a blob. It takes more to convict what an item shares with others.
inline constexpr std::uint32_t convicted = 3 * weight::draw;
} // namespace threshold

/// What has to be done about some deaths.
struct Verdict {
    std::vector<BlobId> blobs{}; ///< Not to be loaded again.
    bool discard_all_blobs = false;
};

/// Enters into `record` the journals of the processes that have died since the last launch, oldest first.
/// With `others_running`, the lack of a death may only mean that one of them has just judged it.
[[nodiscard]] Verdict judge(CrashRecord& record, std::span<const Testimony> journals, std::int64_t now,
                            bool others_running = false);

} // namespace pso::store
