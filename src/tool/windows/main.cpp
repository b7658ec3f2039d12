#include "platform/windows/win32.hpp"
#include "tool/console.hpp"

#include <fcntl.h>
#include <io.h>

#include <cstdio>
#include <vector>

// The wide entry point, because the arguments of `main` lose whatever the ANSI code page lacks.
int wmain(int argc, wchar_t** argv) {
    std::vector<std::string> arguments;
    for (int i = 1; i < argc; ++i) {
        arguments.push_back(pso::platform::narrow(argv[i]));
    }
    _setmode(_fileno(stdout), _O_BINARY);
    _setmode(_fileno(stderr), _O_BINARY);

    // The code page belongs to the console, which outlives this program.
    const UINT code_page = GetConsoleOutputCP();
    SetConsoleOutputCP(CP_UTF8);
    const int status = pso::tool::run_tool(arguments, pso::tool::standard_console());
    std::fflush(nullptr);
    SetConsoleOutputCP(code_page);
    return status;
}
