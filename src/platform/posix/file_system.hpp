// The calls in which systems, and their file systems, differ. Each answers zero or an errno.
#pragma once

#include <sys/stat.h>

#include <cerrno>
#include <cstddef>
#include <optional>
#include <utility>

namespace pso::platform {

/// Repeats a system call that a signal interrupted.
template <class Call>
auto uninterrupted(const Call& call) {
    auto result = call();
    while (result < 0 && errno == EINTR) {
        result = call();
    }
    return result;
}

/// Puts what has been written on the medium.
[[nodiscard]] int flush_file(int file);
/// Grows the file with zeros to `size`, and takes the blocks for it now.
[[nodiscard]] int claim_blocks(int file, const struct stat& status, std::size_t size);

/// Excludes everyone else, in this process too. Where the file system has no locks at all, it excludes only the rest of
/// this process. The file must stay open for as long as it exists.
class ExclusiveLock {
public:
    ExclusiveLock() = default;
    ExclusiveLock(ExclusiveLock&& other) noexcept
        : file_(std::exchange(other.file_, -1)), claim_(std::exchange(other.claim_, {})) {}
    ~ExclusiveLock();

    /// `EWOULDBLOCK` if someone else has it.
    [[nodiscard]] int take(int file, const struct stat& status);

private:
    int file_ = -1;
    std::optional<std::pair<dev_t, ino_t>> claim_;
};

} // namespace pso::platform
