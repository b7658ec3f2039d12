// The JSON file that lists baked caches by platform and driver, with a checksum for each shard.
#pragma once

#include "tool/command.hpp"

#include <psocache/backend.hpp>

namespace pso::tool {

[[nodiscard]] Json identity_json(const Identity& identity);

/// Something that `verify` found.
struct Problem {
    std::string path{};
    std::string message{};
};

class Manifest {
public:
    struct File {
        std::string name{};
        std::uint64_t size = 0;
        ContentHash checksum{};
    };

    /// The folder of one Identity.
    struct Entry {
        std::string platform{};
        std::string directory{}; ///< From the manifest's own folder.
        Json driver{};
        std::uint64_t pipelines = 0;
        std::vector<File> files{};
    };

    [[nodiscard]] static Manifest load(const std::string& path);
    /// An empty one if there is no such file. Any other kind of file is a Failure, and so is never replaced.
    [[nodiscard]] static Manifest load_or_start(const std::string& path);

    /// Replaces what it says of this cache directory, and returns how many identities are there. An empty `platform`
    /// keeps the one that the directory had, or else takes its name.
    std::size_t enter(const std::string& cache, std::string platform);
    void save() const;

    [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
    /// Shards that are missing, changed or not listed.
    [[nodiscard]] std::vector<Problem> check() const;

private:
    explicit Manifest(std::string path) : path_(std::move(path)) {}

    std::string path_;
    std::vector<Entry> entries_;
};

} // namespace pso::tool
