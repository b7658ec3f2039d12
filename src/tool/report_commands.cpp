#include "tool/command.hpp"

namespace pso::tool {

std::vector<Command> report_commands() {
    return {};
}

} // namespace pso::tool
