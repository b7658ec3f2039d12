#include "tool/system.hpp"

#include "base/text.hpp"
#include "platform/windows/child.hpp"

#include <vector>

namespace pso::tool {

bool standard_error_is_terminal() {
    DWORD mode = 0;
    return GetConsoleMode(GetStdHandle(STD_ERROR_HANDLE), &mode) != FALSE;
}

Result<ChildExit> run_self(std::span<const std::string> arguments, FunctionRef<void(std::string_view)> on_output) {
    Result<platform::Pipe> output = platform::make_pipe();
    if (!output) {
        return output.error();
    }
    std::vector<std::string> words{platform::own_path()};
    words.insert(words.end(), arguments.begin(), arguments.end());

    // The child inherits this mode, so a crash of the driver opens no dialogue for a build machine to wait on.
    const UINT error_mode = SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX);
    const Result<platform::UniqueHandle> child = platform::start_child(
        {.words = words, .streams = {nullptr, output->writing.get(), GetStdHandle(STD_ERROR_HANDLE)}});
    SetErrorMode(error_mode);
    if (!child) {
        return child.error();
    }

    output->writing.reset();
    for (std::string piece; platform::read_pipe(*output, piece); piece.clear()) {
        on_output(piece);
    }
    const DWORD status = platform::wait_for_exit(*child);
    constexpr DWORD first_exception = 0x8000'0000;
    return ChildExit{.interrupted = status == STATUS_CONTROL_C_EXIT,
                     .how = status >= first_exception ? fmt::format("exception {:#x}", status)
                                                      : fmt::format("exit status {}", status)};
}

} // namespace pso::tool
