#include "tool/command.hpp"

namespace pso::tool {

std::vector<Command> list_commands() {
    return {};
}

} // namespace pso::tool
