#include <psocache/storage.hpp>

#include "base/text.hpp"
#include "platform/flushing.hpp"
#include "platform/posix/file_system.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <limits>
#include <system_error>

namespace pso {
namespace {

using platform::Flushing;
using platform::uninterrupted;

Errc storage_errc(int error) {
    switch (error) {
    case ENOENT:
    case ENOTDIR: return Errc::not_found;
    case EACCES:
    case EPERM:
    case EROFS: return Errc::denied;
    case ENOSPC:
    case EDQUOT:
    case EFBIG: return Errc::no_space;
    case EWOULDBLOCK:
    case EBUSY:
    case ETXTBSY: return Errc::busy;
    default: return Errc::io;
    }
}

Error storage_error(std::string_view action, std::string_view path, int error = errno) {
    return make_error(storage_errc(error), "cannot {} {}: {}", action, path, std::generic_category().message(error));
}

/// Going past the process's limit on file size raises SIGXFSZ, which would end the game.
bool exceeds_file_size_limit(std::uint64_t size) {
    rlimit limit{};
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY && size > limit.rlim_cur;
}

class Descriptor {
public:
    /// O_NONBLOCK means nothing to a file, and keeps a FIFO in its place from hanging the call.
    Descriptor(const std::string& path, int flags)
        : fd_(uninterrupted([&] { return ::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666); })) {}
    Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
    ~Descriptor() { (void)close(); }

    explicit operator bool() const { return fd_ >= 0; }
    [[nodiscard]] int get() const { return fd_; }
    [[nodiscard]] bool close() { return fd_ < 0 || ::close(std::exchange(fd_, -1)) == 0 || errno == EINTR; }

private:
    int fd_;
};

Result<struct stat> regular_file_status(const Descriptor& file, std::string_view path) {
    struct stat status{};
    if (!file || fstat(file.get(), &status) != 0) {
        return storage_error("open", path);
    }
    if (!S_ISREG(status.st_mode)) {
        return make_error(Errc::io, "cannot open {}: it is {}", path,
                          S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
    }
    return status;
}

/// A rename would put a regular file in the place of `/dev/null`, a FIFO or `/dev/stdout`, for everyone who uses it.
Result<> check_replaceable(const std::string& path) {
    struct stat target{};
    if (stat(path.c_str(), &target) != 0 || S_ISDIR(target.st_mode)) {
        return {}; // The rename has the right answer for these.
    }
    if (!S_ISREG(target.st_mode)) {
        return make_error(Errc::io, "cannot replace {}: it is not a regular file", path);
    }
    const auto is_target = [&](int stream) {
        struct stat opened{};
        return fstat(stream, &opened) == 0 && opened.st_dev == target.st_dev && opened.st_ino == target.st_ino;
    };
    if (struct stat link{}; lstat(path.c_str(), &link) == 0 && S_ISLNK(link.st_mode) &&
                            (is_target(STDIN_FILENO) || is_target(STDOUT_FILENO) || is_target(STDERR_FILENO))) {
        return make_error(Errc::io, "cannot replace {}: it is a link to a standard stream", path);
    }
    return {};
}

/// Faulting in a large buffer page by page takes longer than reading a cached file into it.
std::vector<std::byte> read_buffer(std::size_t size) {
    std::vector<std::byte> bytes;
    bytes.reserve(size);
#ifdef MADV_HUGEPAGE
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    void* start = bytes.data();
    if (std::size_t space = size; std::align(huge_page, huge_page, start, space) != nullptr) {
        (void)madvise(start, space - space % huge_page, MADV_HUGEPAGE);
    }
#endif
    bytes.resize(size);
    return bytes;
}

class MappedFile final : public LockedFile {
public:
    MappedFile(Descriptor file, platform::ExclusiveLock lock, std::span<std::byte> bytes)
        : file_(std::move(file)), lock_(std::move(lock)), bytes_(bytes) {}

    ~MappedFile() override {
        if (!bytes_.empty()) {
            munmap(bytes_.data(), bytes_.size());
        }
    }

    std::span<std::byte> bytes() override { return bytes_; }

private:
    Descriptor file_;
    platform::ExclusiveLock lock_;
    std::span<std::byte> bytes_;
};

class PosixStorage final : public Storage {
public:
    explicit PosixStorage(Flushing flushing) : flushing_(flushing) {}

    Result<std::vector<std::byte>> read(std::string_view path, std::uint64_t limit) override {
        const Descriptor file(std::string(path), O_RDONLY);
        const Result<struct stat> status = regular_file_status(file, path);
        if (!status) {
            return status.error();
        }
        const auto size = static_cast<std::uint64_t>(status->st_size);
        limit = std::min<std::uint64_t>(limit, std::numeric_limits<std::ptrdiff_t>::max());
        if (size > limit) {
            return make_error(Errc::too_large, "{} has {} bytes; the limit is {}", path, size, limit);
        }
        std::vector<std::byte> bytes = read_buffer(static_cast<std::size_t>(size));
        for (std::size_t done = 0; done < bytes.size();) {
            const auto got = uninterrupted([&] { return ::read(file.get(), &bytes[done], bytes.size() - done); });
            if (got < 0) {
                return storage_error("read", path);
            }
            if (got == 0) {
                bytes.resize(done);
            }
            done += static_cast<std::size_t>(got);
        }
        return bytes;
    }

    Result<> write_new(std::string_view path, std::span<const std::byte> bytes) override {
        if (exceeds_file_size_limit(bytes.size())) {
            return storage_error("write", path, EFBIG);
        }
        Descriptor file(std::string(path), O_WRONLY | O_CREAT | O_EXCL);
        if (!file) {
            return storage_error("create", path);
        }
        while (!bytes.empty()) {
            const auto put = uninterrupted([&] { return ::write(file.get(), bytes.data(), bytes.size()); });
            if (put <= 0) {
                return storage_error("write", path, put == 0 ? ENOSPC : errno);
            }
            bytes = bytes.subspan(static_cast<std::size_t>(put));
        }
        const int error = flushing_ == Flushing::each_file ? platform::flush_file(file.get()) : 0;
        if (error != 0 || !file.close()) {
            return storage_error("flush", path, error != 0 ? error : errno);
        }
        return {};
    }

    Result<> rename(std::string_view from, std::string_view to) override {
        const std::string target(to);
        if (Result<> replaceable = check_replaceable(target); !replaceable) {
            return replaceable;
        }
        if (std::rename(std::string(from).c_str(), target.c_str()) != 0) {
            return storage_error("replace", to);
        }
        if (flushing_ == Flushing::each_file) {
            const std::size_t slash = to.rfind('/');
            platform::flush_folder(slash == std::string_view::npos ? "." : to.substr(0, slash + 1));
        }
        return {};
    }

    Result<> remove(std::string_view path) override {
        return std::remove(std::string(path).c_str()) == 0 ? Result<>() : storage_error("remove", path);
    }

    Result<> create_directories(std::string_view path) override {
        std::error_code error;
        std::filesystem::create_directories(path, error);
        return error ? storage_error("create", path, error.value()) : Result<>();
    }

    Result<std::vector<FileInfo>> list(std::string_view directory) override {
        const auto close = [](DIR* opened) { closedir(opened); };
        const std::unique_ptr<DIR, decltype(close)> stream(opendir(std::string(directory).c_str()), close);
        if (!stream) {
            return storage_error("list", directory);
        }
        std::vector<FileInfo> files;
        while (const dirent* const entry = readdir(stream.get())) {
            const std::string_view name = entry->d_name;
            struct stat status{};
            if (name != "." && name != ".." && fstatat(dirfd(stream.get()), entry->d_name, &status, 0) == 0) {
                files.push_back({.name = std::string(name),
                                 .is_directory = S_ISDIR(status.st_mode),
                                 .size = static_cast<std::uint64_t>(status.st_size),
                                 .modified = status.st_mtime});
            }
        }
        return files;
    }

    Result<std::unique_ptr<LockedFile>> try_lock(std::string_view path, std::size_t size) override {
        const std::string name(path);
        // A lock that another account left behind can still be taken for reading.
        const bool read_only = size == 0 && faccessat(AT_FDCWD, name.c_str(), W_OK, AT_EACCESS) != 0 && errno == EACCES;
        Descriptor file(name, (read_only ? O_RDONLY : O_RDWR) | O_CREAT | O_NOFOLLOW);
        const Result<struct stat> status = regular_file_status(file, path);
        if (!status) {
            return status.error();
        }
        platform::ExclusiveLock lock;
        if (const int error = lock.take(file.get(), *status); error != 0) {
            return storage_error("lock", path, error);
        }
        // The previous holder may have removed the file, and a lock on one with no name excludes nobody.
        if (struct stat named{}; stat(name.c_str(), &named) != 0 || named.st_ino != status->st_ino) {
            return storage_error("lock", path, EBUSY);
        }
        void* mapped = nullptr;
        if (size != 0) {
            // A store into a hole of a sparse file is SIGBUS on a full disk, so the blocks are claimed now.
            const int error = exceeds_file_size_limit(size) ? EFBIG : platform::claim_blocks(file.get(), *status, size);
            if (error != 0) {
                return storage_error("grow", path, error);
            }
            mapped = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
            if (mapped == MAP_FAILED) {
                return storage_error("map", path);
            }
        }
        return std::unique_ptr<LockedFile>(std::make_unique<MappedFile>(
            std::move(file), std::move(lock), std::span(static_cast<std::byte*>(mapped), size)));
    }

private:
    Flushing flushing_;
};

} // namespace

Storage& native_storage() {
    // Never destroyed, so that a Cache that is itself a static can still save while the process exits.
    static union Immortal {
        Immortal() : storage(Flushing::each_file) {}
        ~Immortal() {}
        PosixStorage storage;
    } instance;
    return instance.storage;
}

Storage& platform::unflushed_storage() {
    static PosixStorage storage(Flushing::none);
    return storage;
}

Result<> platform::flush_files(std::span<const std::string> paths) {
    std::vector<Descriptor> files;
    for (const std::string& path : paths) {
        if (!files.emplace_back(path, O_RDONLY)) {
            return storage_error("flush", path);
        }
#ifdef SYNC_FILE_RANGE_WRITE
        // Once all the writes are under way, the flushes wait for them together.
        (void)sync_file_range(files.back().get(), 0, 0, SYNC_FILE_RANGE_WRITE);
#endif
    }
    for (std::size_t i = 0; i < files.size(); ++i) {
        if (const int error = flush_file(files[i].get()); error != 0) {
            return storage_error("flush", paths[i], error);
        }
    }
    return {};
}

void platform::flush_folder(std::string_view folder) {
    if (const Descriptor opened(std::string(folder), O_RDONLY | O_DIRECTORY); opened) {
        (void)flush_file(opened.get());
    }
}

} // namespace pso
