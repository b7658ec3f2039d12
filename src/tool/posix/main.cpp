#include "tool/console.hpp"

#include <vector>

int main(int argc, char** argv) {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    return pso::tool::run_tool(arguments, pso::tool::standard_console());
}
