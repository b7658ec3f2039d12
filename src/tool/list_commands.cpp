#include "tool/list/commands.hpp"

namespace pso::tool {

std::vector<Command> list_commands() {
    return {lists::matrix_command(), lists::merge_command(),   lists::prune_command(),
            lists::remap_command(),  lists::diff_command(),    lists::coverage_command(),
            lists::budget_command(), lists::inspect_command(), lists::bans_command()};
}

} // namespace pso::tool
