// Child processes, for the tool and the tests. The library starts none, so all of this is inline.
#pragma once

#include "platform/windows/win32.hpp"

#include <array>
#include <span>
#include <string>
#include <string_view>

namespace pso::platform {

/// The command line that a C runtime splits into exactly these words.
[[nodiscard]] inline std::wstring command_line(std::span<const std::string> words) {
    std::string line;
    for (const std::string& word : words) {
        line += line.empty() ? "\"" : " \"";
        // Backslashes are special only in front of a quote.
        std::size_t backslashes = 0;
        for (const char letter : word) {
            line.append(letter == '"' ? backslashes + 1 : 0, '\\') += letter;
            backslashes = letter == '\\' ? backslashes + 1 : 0;
        }
        line.append(backslashes, '\\') += '"';
    }
    return widen(line);
}

[[nodiscard]] inline std::string own_path() {
    constexpr DWORD longest_path = 32'768;
    std::wstring path(longest_path, L'\0');
    path.resize(GetModuleFileNameW(nullptr, path.data(), longest_path));
    return narrow(path);
}

struct Pipe {
    UniqueHandle reading{};
    UniqueHandle writing{};
};

[[nodiscard]] inline Result<Pipe> make_pipe() {
    HANDLE reading = nullptr;
    HANDLE writing = nullptr;
    if (CreatePipe(&reading, &writing, nullptr, 0) == FALSE) {
        return system_error(GetLastError(), "make", "a pipe");
    }
    return Pipe{UniqueHandle(reading), UniqueHandle(writing)};
}

/// Waits for more bytes and appends them. False once every writer has gone.
[[nodiscard]] inline bool read_pipe(const Pipe& pipe, std::string& out) {
    std::array<char, 4096> buffer{};
    DWORD count = 0;
    const BOOL open = ReadFile(pipe.reading.get(), buffer.data(), static_cast<DWORD>(buffer.size()), &count, nullptr);
    out.append(buffer.data(), count);
    return open != FALSE;
}

struct ChildOptions {
    std::span<const std::string> words{}; ///< The program, then its arguments.
    std::array<HANDLE, 3> streams{};      ///< Standard input, output and error; null for none.
    std::wstring environment{};           ///< Each "name=value" with a null after it. Empty: this process's.
    std::wstring directory{};             ///< Empty: this process's.
};

/// One thread at a time, or one child would inherit the streams of another.
[[nodiscard]] inline Result<UniqueHandle> start_child(ChildOptions options) {
    std::array<UniqueHandle, 3> inheritable;
    for (std::size_t i = 0; i < inheritable.size(); ++i) {
        HANDLE copy = nullptr;
        DuplicateHandle(GetCurrentProcess(), options.streams[i], GetCurrentProcess(), &copy, 0, TRUE,
                        DUPLICATE_SAME_ACCESS);
        inheritable[i].reset(copy);
    }
    STARTUPINFOW startup{.cb = sizeof(startup),
                         .dwFlags = STARTF_USESTDHANDLES,
                         .hStdInput = inheritable[0].get(),
                         .hStdOutput = inheritable[1].get(),
                         .hStdError = inheritable[2].get()};
    PROCESS_INFORMATION child{};
    if (CreateProcessW(nullptr, command_line(options.words).data(), nullptr, nullptr, TRUE, CREATE_UNICODE_ENVIRONMENT,
                       options.environment.empty() ? nullptr : options.environment.data(),
                       options.directory.empty() ? nullptr : options.directory.c_str(), &startup, &child) == FALSE) {
        return system_error(GetLastError(), "start", options.words.front());
    }
    CloseHandle(child.hThread);
    return UniqueHandle(child.hProcess);
}

[[nodiscard]] inline DWORD wait_for_exit(const UniqueHandle& process) {
    WaitForSingleObject(process.get(), INFINITE);
    DWORD status = 0;
    GetExitCodeProcess(process.get(), &status);
    return status;
}

} // namespace pso::platform
