#include "platform/windows/win32.hpp"

#include "base/text.hpp"

#include <array>

namespace pso::platform {
namespace {

Errc errc_of(DWORD code) {
    constexpr DWORD disk_quota_exceeded = 1295; // MinGW has no name for it.
    switch (code) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_NET_NAME: return Errc::not_found;
    case ERROR_ACCESS_DENIED:
    case ERROR_WRITE_PROTECT:
    case ERROR_NETWORK_ACCESS_DENIED:
    case ERROR_PRIVILEGE_NOT_HELD: return Errc::denied;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
    case disk_quota_exceeded: return Errc::no_space;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
    case ERROR_DELETE_PENDING: return Errc::busy;
    default: return Errc::io;
    }
}

/// In the user's language, so it is asked for as UTF-16.
std::string message_of(DWORD code) {
    std::array<wchar_t, 512> buffer{};
    const DWORD length =
        FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK,
                       nullptr, code, 0, buffer.data(), static_cast<DWORD>(buffer.size()), nullptr);
    const std::wstring_view text(buffer.data(), length);
    return narrow(text.substr(0, text.find_last_not_of(L" .\r\n") + 1));
}

} // namespace

std::wstring widen(std::string_view text) {
    // No character takes more UTF-16 units than it has bytes.
    std::wstring wide(text.size(), L'\0');
    wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), wide.data(),
                                    static_cast<int>(wide.size())));
    return wide;
}

std::string narrow(std::wstring_view text) {
    std::string utf8(3 * text.size(), '\0');
    utf8.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), utf8.data(),
                                    static_cast<int>(utf8.size()), nullptr, nullptr));
    return utf8;
}

Result<std::wstring> long_path(std::string_view path) {
    const std::wstring wide = widen(path);
    if (narrow(wide) != path || path.find('\0') != std::string_view::npos) {
        // Most likely it came from an ANSI function. Guessing would put the files where nobody looks for them.
        return make_error(Errc::invalid, "the path {} is not UTF-8 text", narrow(wide));
    }

    // The prefix turns off the system's own handling of `/`, `.` and `..`, so that comes first.
    std::wstring full;
    DWORD length = MAX_PATH;
    while (length > full.size()) {
        full.resize(length);
        length = GetFullPathNameW(wide.c_str(), length, full.data(), nullptr);
    }
    if (length == 0) {
        return system_error(ERROR_PATH_NOT_FOUND, "find", path);
    }
    full.resize(length);

    if (full.starts_with(LR"(\\?\)") || full.starts_with(LR"(\\.\)")) {
        return full;
    }
    return full.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + full.substr(1) : LR"(\\?\)" + full;
}

Error system_error(DWORD code, std::string_view action, std::string_view subject) {
    return make_error(errc_of(code), "cannot {} {}: {} (error {})", action, subject, message_of(code), code);
}

DWORD retry_while_shared(FunctionRef<DWORD()> attempt) {
    constexpr DWORD longest_pause_ms = 256;
    DWORD code = attempt();
    for (DWORD pause_ms = 1; code == ERROR_SHARING_VIOLATION && pause_ms <= longest_pause_ms; pause_ms *= 2) {
        Sleep(pause_ms);
        code = attempt();
    }
    return code;
}

} // namespace pso::platform
