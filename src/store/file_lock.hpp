#pragma once

#include <psocache/storage.hpp>

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

namespace pso::store {

/// A locked file that is removed when this object goes, and so is found again only after a death.
class FileLock {
public:
    using Deadline = std::chrono::steady_clock::time_point;

    /// Locks `path` itself, or answers `busy`.
    [[nodiscard]] static Result<FileLock> take(Storage& storage, std::string path, std::size_t size);
    /// Excludes other writers of `target` through a file beside it. Waits for one until `deadline`.
    [[nodiscard]] static Result<FileLock> for_writing(Storage& storage, std::string_view target,
                                                      Deadline deadline = {});

    FileLock(FileLock&&) noexcept = default;
    ~FileLock();

    [[nodiscard]] std::span<std::byte> bytes() const { return file_->bytes(); }
    /// Unlocks the file, and leaves it there.
    void leave() { file_.reset(); }

private:
    FileLock(Storage& storage, std::string path, std::unique_ptr<LockedFile> file)
        : storage_(storage), path_(std::move(path)), file_(std::move(file)) {}

    Storage& storage_;
    std::string path_;
    std::unique_ptr<LockedFile> file_;
};

} // namespace pso::store
