// A `.psoshard`: the prefix header with the identity and the listing in it, then the driver's blob, untouched.
#pragma once

#include "base/bytes.hpp"
#include "base/envelope.hpp"
#include "store/layout.hpp"

#include <psocache/backend.hpp>
#include <psocache/report.hpp>

#include <compare>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace pso::store {

inline constexpr FileFormat shard_format{
    .magic = "PSOSHARD", .name = "shard", .version = 1, .max_size = std::uint64_t{1} << 30};

/// The most entries that one shard lists.
inline constexpr std::size_t max_shard_entries = std::size_t{1} << 20;

/// Something that a blob holds.
struct Entry {
    Digest pso{};
    Digest content{};
    friend auto operator<=>(const Entry&, const Entry&) = default;
};

/// The distinct PSOs among sorted entries. The other entries are stale: the same PSOs before an edit.
[[nodiscard]] std::size_t live_count(std::span<const Entry> entries);

struct ShardFile {
    /// With a refusal, only `message` means anything.
    std::optional<Refusal> refusal{};
    std::string message{};

    Identity identity{};
    ShardId shard{};
    std::vector<Entry> entries{}; ///< Sorted and distinct.
    ByteView blob{};              ///< The end of the parsed bytes.
    std::uint64_t checksum = 0;   ///< The header's, which covers every other byte.
};

/// `entries` are sorted and distinct.
[[nodiscard]] Bytes encode_shard(const Identity& identity, ShardId shard, std::span<const Entry> entries,
                                 ByteView blob);
/// Checks every byte of `file`.
[[nodiscard]] ShardFile parse_shard(ByteView file);
/// Also refuses a file that is intact but belongs in another folder, or under another name.
[[nodiscard]] ShardFile parse_shard(ByteView file, std::string_view folder, ShardId shard);
/// The `ShardFile::checksum` of what `encode_shard` returned for a blob of this size.
[[nodiscard]] std::uint64_t shard_checksum(ByteView file, std::size_t blob_size);

/// For a file that `Storage::read` would not give.
[[nodiscard]] inline Refusal refusal_for(const Error& read_error) {
    return read_error.code == Errc::too_large ? Refusal::too_large : Refusal::unreadable;
}

void write_identity(Writer& writer, const Identity& identity);

} // namespace pso::store
