// What a cache directory holds, read without a device. Nothing is written. Any thread may call anything here.
#pragma once

#include "store/layout.hpp"

#include <psocache/backend.hpp>
#include <psocache/report.hpp>
#include <psocache/storage.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pso::store {

struct ShardSummary {
    std::string path{};     ///< Relative to the cache directory; for `summarize_shard`, as given.
    std::uint64_t size = 0; ///< Of the file.
    ContentHash checksum{}; ///< XXH3-128 of the file; none if it cannot be read.
    /// Why the library would not use it. The members after `message` are then empty.
    std::optional<Refusal> refusal{};
    std::string message{};
    Identity identity{};
    ShardId shard{};
    std::uint64_t live = 0;  ///< Distinct pipelines and parts.
    std::uint64_t stale = 0; ///< Further entries: the same ones with other shader content.
    std::uint64_t blob_size = 0;
};

struct FolderSummary {
    std::string name{};
    std::optional<Identity> identity{}; ///< Nothing if no shard is usable.
    std::vector<ShardSummary> shards{}; ///< By name.
};

/// One folder for each identity that has shards, by name. Fails only if a directory cannot be listed.
[[nodiscard]] Result<std::vector<FolderSummary>> summarize_directory(std::string_view directory,
                                                                     Storage& storage = native_storage());

/// One `.psoshard`, wherever it is.
[[nodiscard]] ShardSummary summarize_shard(std::string_view path, Storage& storage = native_storage());

} // namespace pso::store
