#include <psocache/storage.hpp>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "platform/flushing.hpp"
#include "platform/windows/win32.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>

namespace pso {
namespace platform {
namespace {

/// The most that one call reads or writes: the count is 32 bits, and network drives refuse far less than that.
constexpr std::size_t largest_transfer = std::size_t{16} << 20;

/// Opens the file without standing in the way of anyone who reads, replaces or removes it.
Result<UniqueHandle> open_file(std::string_view path, DWORD access, DWORD disposition, std::string_view action) {
    const Result<std::wstring> wide = long_path(path);
    if (!wide) {
        return wide.error();
    }
    // A removed file keeps its name until its last handle closes, and Win32 reports that as a lack of permission. Only
    // the status that the failed call left behind tells them apart, and looking the function up could overwrite it.
    constexpr ULONG delete_pending = 0xc0000056;
    static auto* const last_status = find_function<ULONG WINAPI()>(L"ntdll.dll", "RtlGetLastNtStatus");
    HANDLE file = INVALID_HANDLE_VALUE;
    const DWORD code = retry_while_shared([&] {
        file = CreateFileW(wide->c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                           disposition, FILE_ATTRIBUTE_NORMAL, nullptr);
        const DWORD result = outcome(file != INVALID_HANDLE_VALUE);
        const bool pending = result == ERROR_ACCESS_DENIED && last_status != nullptr && last_status() == delete_pending;
        return pending ? ERROR_SHARING_VIOLATION : result;
    });
    if (code != ERROR_SUCCESS) {
        return system_error(code, action, path);
    }
    return UniqueHandle(file);
}

bool has_attribute(const std::wstring& path, DWORD any_of) {
    const DWORD attributes = GetFileAttributesW(path.c_str());
    return attributes != INVALID_FILE_ATTRIBUTES && (attributes & any_of) != 0;
}

/// Replaces a file whose readers share deletion; they keep the old contents. It takes Windows 10 1607 and NTFS.
bool replace_under_readers(const std::wstring& from, const std::wstring& to) {
    // FileRenameInfoEx with FILE_RENAME_FLAG_REPLACE_IF_EXISTS and _POSIX_SEMANTICS, which not every SDK names.
    constexpr int rename_info_ex = 22;
    constexpr DWORD flags = 0x1 | 0x2;
    const auto name_size = static_cast<DWORD>(to.size() * sizeof(wchar_t));
    Bytes info(sizeof(FILE_RENAME_INFO) + name_size);
    std::memcpy(info.data(), &flags, sizeof(flags));
    std::memcpy(&info[offsetof(FILE_RENAME_INFO, FileNameLength)], &name_size, sizeof(name_size));
    std::memcpy(&info[offsetof(FILE_RENAME_INFO, FileName)], to.data(), name_size);

    HANDLE opened = CreateFileW(from.c_str(), DELETE, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                                OPEN_EXISTING, FILE_FLAG_WRITE_THROUGH, nullptr);
    const UniqueHandle file(opened != INVALID_HANDLE_VALUE ? opened : nullptr);
    return file && SetFileInformationByHandle(file.get(), static_cast<FILE_INFO_BY_HANDLE_CLASS>(rename_info_ex),
                                              info.data(), static_cast<DWORD>(info.size())) != FALSE;
}

DWORD replace(const std::wstring& from, const std::wstring& to) {
    // ReplaceFileW can fail with the original gone, and MOVEFILE_COPY_ALLOWED would copy instead of renaming.
    const DWORD code =
        outcome(MoveFileExW(from.c_str(), to.c_str(), MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH));
    // A target that someone has open is reported as denied, just like one that can never be replaced.
    const bool held = code == ERROR_ACCESS_DENIED && has_attribute(to, ~DWORD{0}) &&
                      !has_attribute(to, FILE_ATTRIBUTE_READONLY | FILE_ATTRIBUTE_DIRECTORY);
    if (!held) {
        return code;
    }
    return replace_under_readers(from, to) ? ERROR_SUCCESS : ERROR_SHARING_VIOLATION;
}

DWORD make_directories(const std::wstring& path) {
    DWORD code = outcome(CreateDirectoryW(path.c_str(), nullptr));
    const std::size_t last_separator = path.find_last_of(L'\\');
    if (code == ERROR_PATH_NOT_FOUND && last_separator > std::wstring_view(LR"(\\?\C:)").size()) {
        code = make_directories(path.substr(0, last_separator));
        if (code == ERROR_SUCCESS) {
            code = outcome(CreateDirectoryW(path.c_str(), nullptr));
        }
    }
    // Whatever the complaint: another process may have made it, and a drive's root answers "denied".
    return has_attribute(path, FILE_ATTRIBUTE_DIRECTORY) ? ERROR_SUCCESS : code;
}

FileInfo file_info(const WIN32_FIND_DATAW& found) {
    const auto join = [](DWORD high, DWORD low) { return std::uint64_t{high} << 32 | low; };
    constexpr std::uint64_t ticks_per_second = 10'000'000;
    constexpr std::int64_t seconds_from_1601_to_1970 = 11'644'473'600;
    const std::uint64_t ticks = join(found.ftLastWriteTime.dwHighDateTime, found.ftLastWriteTime.dwLowDateTime);
    return {.name = narrow(found.cFileName),
            .is_directory = (found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0,
            .size = join(found.nFileSizeHigh, found.nFileSizeLow),
            .modified = static_cast<std::int64_t>(ticks / ticks_per_second) - seconds_from_1601_to_1970};
}

class WindowsLockedFile final : public LockedFile {
public:
    explicit WindowsLockedFile(UniqueHandle file) : file_(std::move(file)) {}

    ~WindowsLockedFile() override {
        if (!view_.empty()) {
            UnmapViewOfFile(view_.data());
        }
        // Closing the file would unlock it too, but only some time later.
        OVERLAPPED range = locked_range();
        UnlockFileEx(file_.get(), 0, 1, 0, &range);
    }

    [[nodiscard]] DWORD lock() {
        OVERLAPPED range = locked_range();
        const DWORD code =
            outcome(LockFileEx(file_.get(), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &range));
        // The last holder may have removed the file after we opened it, and a lock on that one excludes nobody.
        FILE_STANDARD_INFO info{.NumberOfLinks = 1};
        GetFileInformationByHandleEx(file_.get(), FileStandardInfo, &info, sizeof(info));
        const bool removed = info.DeletePending != FALSE || info.NumberOfLinks == 0;
        return code == ERROR_SUCCESS && removed ? ERROR_DELETE_PENDING : code;
    }

    /// Maps the first `size` bytes. A shorter file grows.
    [[nodiscard]] DWORD map(std::size_t size) {
        if (size == 0) {
            return ERROR_SUCCESS;
        }
        const ULARGE_INTEGER wide_size{.QuadPart = size};
        const UniqueHandle mapping(CreateFileMappingW(file_.get(), nullptr, PAGE_READWRITE, wide_size.u.HighPart,
                                                      wide_size.u.LowPart, nullptr));
        void* const address = mapping ? MapViewOfFile(mapping.get(), FILE_MAP_WRITE, 0, 0, size) : nullptr;
        if (address == nullptr) {
            return GetLastError();
        }
        view_ = {static_cast<std::byte*>(address), size};
        return ERROR_SUCCESS;
    }

    std::span<std::byte> bytes() override { return view_; }

private:
    /// Windows enforces locks on readers too, so the locked byte lies far past the contents.
    static OVERLAPPED locked_range() {
        OVERLAPPED range{};
        range.OffsetHigh = 0x4000'0000;
        return range;
    }

    UniqueHandle file_;
    std::span<std::byte> view_;
};

Result<> result_of(DWORD code, std::string_view action, std::string_view subject) {
    return code == ERROR_SUCCESS ? Result<>() : system_error(code, action, subject);
}

Result<> flush(const UniqueHandle& file, std::string_view path) {
    return result_of(outcome(FlushFileBuffers(file.get())), "flush", path);
}

class WindowsStorage final : public Storage {
public:
    explicit WindowsStorage(Flushing flushing) : flushing_(flushing) {}

    Result<Bytes> read(std::string_view path, std::uint64_t limit) override {
        const Result<UniqueHandle> file = open_file(path, GENERIC_READ, OPEN_EXISTING, "read");
        if (!file) {
            return file.error();
        }
        LARGE_INTEGER size{};
        if (GetFileSizeEx(file->get(), &size) == FALSE) {
            return system_error(GetLastError(), "read", path);
        }
        limit = std::min<std::uint64_t>(limit, Bytes().max_size());
        if (static_cast<std::uint64_t>(size.QuadPart) > limit) {
            return make_error(Errc::too_large, "{} has {} bytes, and the limit is {}", path, size.QuadPart, limit);
        }
        Bytes bytes(static_cast<std::size_t>(size.QuadPart));
        for (std::size_t done = 0; done < bytes.size();) {
            const auto wanted = static_cast<DWORD>(std::min(bytes.size() - done, largest_transfer));
            DWORD count = 0;
            if (ReadFile(file->get(), &bytes[done], wanted, &count, nullptr) == FALSE) {
                return system_error(GetLastError(), "read", path);
            }
            if (count == 0) {
                bytes.resize(done); // It has shrunk since it was measured.
            }
            done += count;
        }
        return bytes;
    }

    Result<> write_new(std::string_view path, ByteView bytes) override {
        const Result<UniqueHandle> file = open_file(path, GENERIC_WRITE, CREATE_NEW, "create");
        if (!file) {
            return file.error();
        }
        while (!bytes.empty()) {
            const auto wanted = static_cast<DWORD>(std::min(bytes.size(), largest_transfer));
            DWORD count = 0;
            if (WriteFile(file->get(), bytes.data(), wanted, &count, nullptr) == FALSE) {
                return system_error(GetLastError(), "write", path);
            }
            bytes = bytes.subspan(count);
        }
        return flushing_ == Flushing::each_file ? flush(*file, path) : Result<>();
    }

    Result<> rename(std::string_view from, std::string_view to) override {
        const Result<std::wstring> source = long_path(from);
        const Result<std::wstring> target = long_path(to);
        if (!source || !target) {
            return source ? target.error() : source.error();
        }
        return result_of(retry_while_shared([&] { return replace(*source, *target); }), "rename",
                         fmt::format("{} to {}", from, to));
    }

    Result<> remove(std::string_view path) override {
        const Result<std::wstring> wide = long_path(path);
        if (!wide) {
            return wide.error();
        }
        const auto remover = has_attribute(*wide, FILE_ATTRIBUTE_DIRECTORY) ? &RemoveDirectoryW : &DeleteFileW;
        return result_of(retry_while_shared([&] { return outcome(remover(wide->c_str())); }), "remove", path);
    }

    Result<> create_directories(std::string_view path) override {
        const Result<std::wstring> wide = long_path(path);
        return wide ? result_of(make_directories(*wide), "create the directory", path) : wide.error();
    }

    Result<std::vector<FileInfo>> list(std::string_view directory) override {
        const Result<std::wstring> wide = long_path(directory);
        if (!wide) {
            return wide.error();
        }
        const std::wstring pattern = *wide + (wide->ends_with(L'\\') ? L"*" : L"\\*");
        WIN32_FIND_DATAW found{};
        HANDLE search = FindFirstFileExW(pattern.c_str(), FindExInfoBasic, &found, FindExSearchNameMatch, nullptr, 0);
        if (search == INVALID_HANDLE_VALUE) {
            return system_error(GetLastError(), "list", directory);
        }
        std::vector<FileInfo> files;
        DWORD code = ERROR_SUCCESS;
        for (; code == ERROR_SUCCESS; code = outcome(FindNextFileW(search, &found))) {
            if (FileInfo file = file_info(found); file.name != "." && file.name != "..") {
                files.push_back(std::move(file));
            }
        }
        FindClose(search);
        if (code != ERROR_NO_MORE_FILES) {
            return system_error(code, "list", directory);
        }
        return files;
    }

    Result<std::unique_ptr<LockedFile>> try_lock(std::string_view path, std::size_t size) override {
        Result<UniqueHandle> file = open_file(path, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS, "lock");
        if (!file) {
            return file.error();
        }
        auto locked = std::make_unique<WindowsLockedFile>(*std::move(file));
        if (const DWORD code = locked->lock(); code != ERROR_SUCCESS) {
            return system_error(code, "lock", path);
        }
        if (const DWORD code = locked->map(size); code != ERROR_SUCCESS) {
            return system_error(code, "map", path);
        }
        return std::unique_ptr<LockedFile>(std::move(locked));
    }

private:
    Flushing flushing_;
};

} // namespace

Storage& unflushed_storage() {
    static WindowsStorage storage(Flushing::none);
    return storage;
}

Result<> flush_files(std::span<const std::string> paths) {
    for (const std::string& path : paths) {
        // Such a file cannot be flushed, and was not written just now.
        if (const Result<std::wstring> wide = long_path(path); wide && has_attribute(*wide, FILE_ATTRIBUTE_READONLY)) {
            continue;
        }
        const Result<UniqueHandle> file = open_file(path, GENERIC_WRITE, OPEN_EXISTING, "flush");
        if (Result<> flushed = file ? flush(*file, path) : file.error(); !flushed) {
            return flushed;
        }
    }
    return {};
}

void flush_folder(std::string_view /*folder*/) {
    // Every rename here writes through.
}

} // namespace platform

Storage& native_storage() {
    // Never destroyed, so that a Cache that is itself a static can still save while the process exits.
    static union Immortal {
        Immortal() : storage(platform::Flushing::each_file) {}
        ~Immortal() {}
        platform::WindowsStorage storage;
    } instance;
    return instance.storage;
}

} // namespace pso
