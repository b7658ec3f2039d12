// What the Windows sources share: the system's header, handles, text and errors. Any thread may call anything here.
#pragma once

#include "base/function_ref.hpp"

#include <psocache/result.hpp>

#ifndef NOMINMAX
#define NOMINMAX
#endif
#ifndef WIN32_LEAN_AND_MEAN
#define WIN32_LEAN_AND_MEAN
#endif
#include <windows.h>

#include <memory>
#include <string>
#include <string_view>

namespace pso::platform {

struct HandleCloser {
    void operator()(HANDLE handle) const { CloseHandle(handle); }
};
/// Null when there is none, never `INVALID_HANDLE_VALUE`.
using UniqueHandle = std::unique_ptr<void, HandleCloser>;

// UTF-8 to UTF-16 and back, whatever the code page. What is not valid becomes U+FFFD.
[[nodiscard]] std::wstring widen(std::string_view text);
[[nodiscard]] std::string narrow(std::wstring_view text);

/// The absolute `\\?\` form of a UTF-8 path, which may be longer than `MAX_PATH` without a manifest that says so.
[[nodiscard]] Result<std::wstring> long_path(std::string_view path);

/// "cannot <action> <subject>: <the system's message>".
[[nodiscard]] Error system_error(DWORD code, std::string_view action, std::string_view subject);

/// `ERROR_SUCCESS`, or why the call that has just returned failed.
[[nodiscard]] inline DWORD outcome(BOOL succeeded) {
    return succeeded != FALSE ? ERROR_SUCCESS : GetLastError();
}

/// Virus scanners and indexers hold new files open for a moment. Repeats `attempt`, for about half a second in all,
/// while it answers `ERROR_SHARING_VIOLATION`. Returns its last answer.
[[nodiscard]] DWORD retry_while_shared(FunctionRef<DWORD()> attempt);

/// A function that not every system has; null where it, or its module, is not loaded.
template <class Function>
[[nodiscard]] Function* find_function(const wchar_t* module_name, const char* name) {
    const HMODULE loaded = GetModuleHandleW(module_name); // NOLINT(misc-misplaced-const)
    // By way of the one function type that compilers let any other be cast to and from.
    return loaded == nullptr ? nullptr
                             : reinterpret_cast<Function*>(reinterpret_cast<void (*)()>(GetProcAddress(loaded, name)));
}

} // namespace pso::platform
