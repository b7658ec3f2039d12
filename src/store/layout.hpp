// The names in a cache directory. A name is the library's only if it matches exactly, and nothing else is touched.
#pragma once

#include "list/additions.hpp"

#include <psocache/backend.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace pso::store {

/// Part of the format: baked slices are copied together, so every process must agree on it.
inline constexpr std::uint32_t shard_count = 64;

enum class ShardId : std::uint8_t {};

/// Drivers share a program's compiled code between its PSOs, so they all go to one shard.
[[nodiscard]] constexpr ShardId shard_of(Digest program) {
    return static_cast<ShardId>(program.low % shard_count);
}

/// The one blob of a DiskCache, which is stored like a shard that lists nothing.
inline constexpr ShardId engine_shard{shard_count};

using list::recording_name;
inline constexpr std::string_view lock_suffix = ".psolock";

enum class FileKind : std::uint8_t {
    foreign,
    recording, ///< The list, or an addition to it.
    shard,
    // These five are named by `numbered_name`.
    set_aside,
    journal,
    crash_record,
    profile,
    absences,
    // These two stand beside a file of another kind while it is being written.
    temporary,
    lock,
};

/// A custom backend's name for its API must not lead out of the directory.
[[nodiscard]] std::string api_in_names(std::string_view api);
/// "vulkan-1002-73bf-<16 hexadecimal digits>"
[[nodiscard]] std::string folder_name(const Identity& identity);
[[nodiscard]] bool is_folder_name(std::string_view name);
/// Whether two identities' folders are for the same API and GPU, as before and after a driver update.
[[nodiscard]] bool same_device(std::string_view folder, std::string_view other);

[[nodiscard]] std::string shard_name(ShardId shard);
[[nodiscard]] std::optional<ShardId> shard_named(std::string_view name);

/// "<16 hexadecimal digits>.<the kind's extension>"
[[nodiscard]] std::string numbered_name(FileKind kind, std::uint64_t number);

[[nodiscard]] FileKind kind_of(std::string_view name);
/// The file that a `temporary` or a `lock` stands beside.
[[nodiscard]] std::string_view target_of(std::string_view name);

[[nodiscard]] std::string join(std::string_view directory, std::string_view name);

} // namespace pso::store
