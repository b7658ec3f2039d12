#ifdef _WIN32

#include "support/native_process.hpp"

#include "platform/windows/child.hpp"
#include "support/results.hpp"

#include <fcntl.h>
#include <io.h>
#include <shellapi.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cwchar>
#include <mutex>

namespace pso::test {
namespace {

// The statuses that a POSIX shell gives these endings, so that tests can expect the same everywhere.
constexpr UINT aborted_status = 134;
constexpr UINT killed_status = 137;
constexpr UINT crashed_status = 139;

std::wstring changed_environment(const Environment& changes) {
    std::wstring block;
    wchar_t* const inherited = GetEnvironmentStringsW();
    for (const wchar_t* entry = inherited; *entry != L'\0'; entry += std::wcslen(entry) + 1) {
        const std::string variable = platform::narrow(entry);
        if (!changes.contains(variable.substr(0, variable.find('=')))) {
            block.append(entry) += L'\0';
        }
    }
    FreeEnvironmentStringsW(inherited);
    for (const auto& [name, value] : changes) {
        if (value) {
            block.append(platform::widen(name + "=" + *value)) += L'\0';
        }
    }
    return block;
}

class WindowsProcess final : public NativeProcess {
public:
    WindowsProcess(const Command& command, const std::string& error_file) {
        Arguments words = command.arguments;
        words.insert(words.begin(), command.program);
        const platform::UniqueHandle errors(CreateFileW(must(platform::long_path(error_file)).c_str(), GENERIC_WRITE,
                                                        FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                                                        CREATE_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr));
        static std::mutex starting;
        const std::lock_guard lock(starting);
        process_ = must(platform::start_child({.words = words,
                                               .streams = {input_.reading.get(), output_.writing.get(), errors.get()},
                                               .environment = changed_environment(command.environment),
                                               .directory = platform::widen(command.directory)}));
        input_.reading.reset();
        output_.writing.reset();
    }

    bool read_output(std::string& out) override { return platform::read_pipe(output_, out); }
    void close_input() override { input_.writing.reset(); }
    void kill() override { TerminateProcess(process_.get(), killed_status); }
    int wait() override { return static_cast<int>(platform::wait_for_exit(process_)); }

private:
    platform::Pipe input_ = must(platform::make_pipe());
    platform::Pipe output_ = must(platform::make_pipe());
    platform::UniqueHandle process_;
};

LONG WINAPI end_as_crashed(EXCEPTION_POINTERS* /*exception*/) {
    TerminateProcess(GetCurrentProcess(), crashed_status);
    return EXCEPTION_EXECUTE_HANDLER;
}

} // namespace

std::unique_ptr<NativeProcess> start_process(const Command& command, const std::string& error_file) {
    return std::make_unique<WindowsProcess>(command, error_file);
}

std::string own_executable() {
    std::string path = platform::own_path();
    std::replace(path.begin(), path.end(), '\\', '/');
    return path;
}

Arguments own_arguments(int /*argc*/, char** /*argv*/) {
    // Those of `main` are in the ANSI code page.
    int count = 0;
    wchar_t** const words = CommandLineToArgvW(GetCommandLineW(), &count);
    Arguments arguments;
    for (int i = 1; i < count; ++i) {
        arguments.push_back(platform::narrow(words[i]));
    }
    LocalFree(words);
    return arguments;
}

void exit_at_once(int status) {
    // `_Exit` ends the other threads and then detaches the DLLs, which can wait for ever on a lock that one of them
    // held.
    for (;;) {
        TerminateProcess(GetCurrentProcess(), static_cast<UINT>(status));
    }
}

void crash_quietly() {
    SetUnhandledExceptionFilter(&end_as_crashed);
    std::signal(SIGABRT, [](int) { TerminateProcess(GetCurrentProcess(), aborted_status); });
    // What a role says reaches its parent byte for byte.
    _setmode(_fileno(stdout), _O_BINARY);
}

} // namespace pso::test

#endif
