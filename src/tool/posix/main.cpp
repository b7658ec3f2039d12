#include "tool/console.hpp"
#include "tool/posix/start.hpp"

#include <vector>

int main(int argc, char** argv) {
    pso::tool::note_argument_count(static_cast<std::size_t>(argc));
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    return pso::tool::run_tool(arguments, pso::tool::standard_console());
}
