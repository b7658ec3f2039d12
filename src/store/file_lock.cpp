#include "store/file_lock.hpp"

#include "store/layout.hpp"

#include <algorithm>
#include <thread>

namespace pso::store {

Result<FileLock> FileLock::take(Storage& storage, std::string path, std::size_t size) {
    Result<std::unique_ptr<LockedFile>> file = storage.try_lock(path, size);
    if (!file) {
        return file.error();
    }
    return FileLock(storage, std::move(path), *std::move(file));
}

Result<FileLock> FileLock::for_writing(Storage& storage, std::string_view target, Deadline deadline) {
    using std::chrono::milliseconds;
    for (milliseconds pause{1};; pause = std::min(2 * pause, milliseconds{16})) {
        Result<FileLock> lock = take(storage, std::string(target).append(lock_suffix), 0);
        if (lock || lock.error().code != Errc::busy || std::chrono::steady_clock::now() >= deadline) {
            return lock;
        }
        std::this_thread::sleep_for(pause);
    }
}

FileLock::~FileLock() {
    // Removed while it is still held: afterwards it could already be someone else's lock.
    if (file_ && !storage_.remove(path_) && !file_->bytes().empty()) {
        // Windows may refuse while it is mapped. Only journals are, and their names are never used again.
        file_.reset();
        (void)storage_.remove(path_);
    }
}

} // namespace pso::store
