// A Storage that fails, stops or counts wherever a test says, and otherwise passes the call on.
#pragma once

#include <psocache/storage.hpp>

#include <array>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <limits>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace pso::test {

enum class StorageCall : std::uint8_t { read, write_new, rename, remove, create_directories, list, try_lock };

inline constexpr std::array all_storage_calls{
    StorageCall::read,    StorageCall::write_new,          StorageCall::rename,
    StorageCall::remove,  StorageCall::create_directories, StorageCall::list,
    StorageCall::try_lock};

struct StorageFault {
    StorageCall call = StorageCall::write_new;
    Errc code = Errc::io;
    std::string path_contains{}; ///< For `rename`, the destination.
    std::uint32_t skip = 0;      ///< This many matching calls succeed first.
    std::uint32_t times = std::numeric_limits<std::uint32_t>::max();
    bool short_write = false; ///< `write_new` leaves half of the bytes behind before it fails.
};

/// Any thread may call any function.
class FaultyStorage final : public Storage {
public:
    explicit FaultyStorage(Storage& inner = native_storage()) : inner_(inner) {}

    void inject(StorageFault fault);
    /// Everything that would change a file is `denied`.
    void make_read_only();
    /// Forgets every fault.
    void heal();

    /// Matching calls stop before they do anything, until `release`.
    void hold(StorageCall call, std::string path_contains = {});
    /// Returns once a call has stopped.
    void wait_until_held();
    void release();

    /// Runs on the calling thread, with no lock held, before every call. Set it before the storage is in use.
    std::function<void(StorageCall, std::string_view path)> before_call;

    /// Calls so far, failed ones included.
    [[nodiscard]] std::size_t count(StorageCall call, std::string_view path_contains = {}) const;
    /// Calls of `write_new`.
    [[nodiscard]] std::size_t writes(std::string_view path_contains = {}) const {
        return count(StorageCall::write_new, path_contains);
    }
    void reset_counts();

    Result<std::vector<std::byte>> read(std::string_view path, std::uint64_t limit) override;
    Result<> write_new(std::string_view path, std::span<const std::byte> bytes) override;
    Result<> rename(std::string_view from, std::string_view to) override;
    Result<> remove(std::string_view path) override;
    Result<> create_directories(std::string_view path) override;
    Result<std::vector<FileInfo>> list(std::string_view directory) override;
    Result<std::unique_ptr<LockedFile>> try_lock(std::string_view path, std::size_t size) override;

private:
    struct Call {
        StorageCall call;
        std::string path;
    };

    /// Counts the call, waits while it is held, and gives the fault that strikes it.
    std::optional<StorageFault> enter(StorageCall call, std::string_view path);

    Storage& inner_;
    mutable std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<StorageFault> faults_;
    std::vector<Call> calls_;
    std::optional<Call> hold_;
    std::uint32_t held_ = 0;
};

} // namespace pso::test
