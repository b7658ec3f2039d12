#include "tool/command.hpp"

namespace pso::tool {

std::vector<Command> driver_commands() {
    return {};
}

} // namespace pso::tool
