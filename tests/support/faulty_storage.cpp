#include "support/faulty_storage.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace pso::test {
namespace {

bool path_has(std::string_view path, std::string_view part) {
    return path.find(part) != std::string_view::npos;
}

Error injected_error(const StorageFault& fault, std::string_view path) {
    return make_error(fault.code, "cannot use {}: injected {}", path, to_string(fault.code));
}

} // namespace

void FaultyStorage::inject(StorageFault fault) {
    const std::lock_guard lock(mutex_);
    faults_.push_back(std::move(fault));
}

void FaultyStorage::make_read_only() {
    for (const StorageCall call : all_storage_calls) {
        if (call != StorageCall::read && call != StorageCall::list) {
            inject({.call = call, .code = Errc::denied});
        }
    }
}

void FaultyStorage::heal() {
    const std::lock_guard lock(mutex_);
    faults_.clear();
}

void FaultyStorage::hold(StorageCall call, std::string path_contains) {
    const std::lock_guard lock(mutex_);
    hold_ = Call{call, std::move(path_contains)};
}

void FaultyStorage::wait_until_held() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return held_ != 0; });
}

void FaultyStorage::release() {
    const std::lock_guard lock(mutex_);
    hold_.reset();
    changed_.notify_all();
}

std::size_t FaultyStorage::count(StorageCall call, std::string_view path_contains) const {
    const std::lock_guard lock(mutex_);
    return static_cast<std::size_t>(std::count_if(calls_.begin(), calls_.end(), [&](const Call& made) {
        return made.call == call && path_has(made.path, path_contains);
    }));
}

void FaultyStorage::reset_counts() {
    const std::lock_guard lock(mutex_);
    calls_.clear();
}

std::optional<StorageFault> FaultyStorage::enter(StorageCall call, std::string_view path) {
    if (before_call) {
        before_call(call, path);
    }
    std::unique_lock lock(mutex_);
    calls_.push_back({call, std::string(path)});

    const auto is_free = [&] { return !hold_ || hold_->call != call || !path_has(path, hold_->path); };
    if (!is_free()) {
        ++held_;
        changed_.notify_all();
        changed_.wait(lock, is_free);
        --held_;
    }

    for (StorageFault& fault : faults_) {
        if (fault.call != call || fault.times == 0 || !path_has(path, fault.path_contains)) {
            continue;
        }
        if (fault.skip == 0) {
            --fault.times;
            return fault;
        }
        --fault.skip;
    }
    return std::nullopt;
}

Result<std::vector<std::byte>> FaultyStorage::read(std::string_view path, std::uint64_t limit) {
    const std::optional<StorageFault> fault = enter(StorageCall::read, path);
    return fault ? injected_error(*fault, path) : inner_.read(path, limit);
}

Result<> FaultyStorage::write_new(std::string_view path, std::span<const std::byte> bytes) {
    const std::optional<StorageFault> fault = enter(StorageCall::write_new, path);
    if (fault && fault->short_write) {
        (void)inner_.write_new(path, bytes.first(bytes.size() / 2));
    }
    return fault ? injected_error(*fault, path) : inner_.write_new(path, bytes);
}

Result<> FaultyStorage::rename(std::string_view from, std::string_view to) {
    const std::optional<StorageFault> fault = enter(StorageCall::rename, to);
    return fault ? injected_error(*fault, to) : inner_.rename(from, to);
}

Result<> FaultyStorage::remove(std::string_view path) {
    const std::optional<StorageFault> fault = enter(StorageCall::remove, path);
    return fault ? injected_error(*fault, path) : inner_.remove(path);
}

Result<> FaultyStorage::create_directories(std::string_view path) {
    const std::optional<StorageFault> fault = enter(StorageCall::create_directories, path);
    return fault ? injected_error(*fault, path) : inner_.create_directories(path);
}

Result<std::vector<FileInfo>> FaultyStorage::list(std::string_view directory) {
    const std::optional<StorageFault> fault = enter(StorageCall::list, directory);
    return fault ? injected_error(*fault, directory) : inner_.list(directory);
}

Result<std::unique_ptr<LockedFile>> FaultyStorage::try_lock(std::string_view path, std::size_t size) {
    const std::optional<StorageFault> fault = enter(StorageCall::try_lock, path);
    return fault ? injected_error(*fault, path) : inner_.try_lock(path, size);
}

} // namespace pso::test
