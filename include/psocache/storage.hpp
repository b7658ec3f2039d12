// Every file operation of the library. An engine replaces it to use its own file system.
#pragma once

#include <psocache/result.hpp>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pso {

struct FileInfo {
    std::string name{}; ///< Without the directory.
    bool is_directory = false;
    std::uint64_t size = 0;
    std::int64_t modified = 0; ///< Seconds since 1970.
};

/// A file that no one else can lock, in this process or another, until this object or its process is gone.
class LockedFile {
public:
    virtual ~LockedFile() = default;

    /// The first `size` bytes of the file, aligned to at least 8. What is stored here outlives a crash of the process,
    /// though not a power cut.
    [[nodiscard]] virtual std::span<std::byte> bytes() = 0;
};

/// Paths are UTF-8 with `/` between names. A path that does not exist is `not_found`, and an error's message names the
/// path. Any thread may call any function, several at once.
class Storage {
public:
    virtual ~Storage() = default;

    /// The whole file; `too_large`, before allocating, if it has more than `limit` bytes.
    [[nodiscard]] virtual Result<std::vector<std::byte>> read(std::string_view path, std::uint64_t limit) = 0;
    /// Creates a file that does not exist yet, writes all of `bytes` and flushes them to the medium.
    [[nodiscard]] virtual Result<> write_new(std::string_view path, std::span<const std::byte> bytes) = 0;
    /// Replaces `to` in one step, and leaves it as it was on failure.
    [[nodiscard]] virtual Result<> rename(std::string_view from, std::string_view to) = 0;
    /// Removes a file, even one that this process has locked with a `size` of 0, or an empty directory.
    [[nodiscard]] virtual Result<> remove(std::string_view path) = 0;
    /// Creates the directory and its missing parents.
    [[nodiscard]] virtual Result<> create_directories(std::string_view path) = 0;
    [[nodiscard]] virtual Result<std::vector<FileInfo>> list(std::string_view directory) = 0;
    /// Opens or creates the file, locks it and grows it with zeros to `size`. Answers `busy` rather than wait.
    [[nodiscard]] virtual Result<std::unique_ptr<LockedFile>> try_lock(std::string_view path, std::size_t size) = 0;
};

/// The operating system's files. It holds no state, and is never destroyed.
[[nodiscard]] Storage& native_storage();

} // namespace pso
