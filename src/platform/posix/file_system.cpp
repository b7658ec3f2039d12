#include "platform/posix/file_system.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <set>

namespace pso::platform {
namespace {

/// What Android's shared storage, other FUSE file systems and some network ones answer to a call that they lack.
bool is_lacking(int error) {
    constexpr std::array answers{ENOSYS, ENOTSUP, EOPNOTSUPP, ENOLCK, EINVAL};
    return std::ranges::count(answers, error) > 0;
}

/// The files that this process holds on file systems without locks.
struct Claims {
    std::mutex mutex;
    std::set<std::pair<dev_t, ino_t>> files;
};

Claims& claims() {
    // Never destroyed, so that a Cache that is itself a static can still save while the process exits.
    static auto* const all = new Claims;
    return *all;
}

} // namespace

int flush_file(int file) {
#ifdef F_FULLFSYNC
    // There, `fsync` stops at the drive's own cache. Not every file system has the stronger call.
    if (uninterrupted([&] { return fcntl(file, F_FULLFSYNC); }) == 0) {
        return 0;
    }
#endif
    return uninterrupted([&] { return fsync(file); }) == 0 ? 0 : errno;
}

int claim_blocks(int file, const struct stat& status, std::size_t size) {
    const auto end = static_cast<off_t>(size);
#ifndef __APPLE__
    if (const int error = posix_fallocate(file, 0, end); !is_lacking(error)) {
        return error;
    }
#endif
    static constexpr std::array<char, 4096> zeros{};
    for (off_t at = status.st_size; at < end;) {
        const std::size_t count = std::min(zeros.size(), static_cast<std::size_t>(end - at));
        const ssize_t put = uninterrupted([&] { return pwrite(file, zeros.data(), count, at); });
        if (put <= 0) {
            return put == 0 ? ENOSPC : errno;
        }
        at += put;
    }
    return 0;
}

int ExclusiveLock::take(int file, const struct stat& status) {
    // Unlike a POSIX record lock, this one also excludes the rest of this process.
    if (flock(file, LOCK_EX | LOCK_NB) != 0) {
        if (!is_lacking(errno)) {
            return errno;
        }
        const std::lock_guard lock(claims().mutex);
        if (!claims().files.emplace(status.st_dev, status.st_ino).second) {
            return EWOULDBLOCK;
        }
        claim_.emplace(status.st_dev, status.st_ino);
    }
    file_ = file;
    return 0;
}

ExclusiveLock::~ExclusiveLock() {
    if (file_ >= 0 && claim_) {
        const std::lock_guard lock(claims().mutex);
        claims().files.erase(*claim_);
    } else if (file_ >= 0) {
        // Closing is not enough while a forked child still has the descriptor.
        flock(file_, LOCK_UN);
    }
}

} // namespace pso::platform
