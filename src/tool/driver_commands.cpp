#include "tool/driver/commands.hpp"

namespace pso::tool {

std::vector<Command> driver_commands() {
    std::vector<Command> commands{pack_command(), bake_command(), manifest_command(), verify_command(),
                                  profile_command()};
#if PSOCACHE_VULKAN
    commands.insert(commands.begin(), import_command());
    commands.push_back(shader_stats_command());
#endif
#if PSOCACHE_LAYER
    commands.push_back(run_program_command());
#endif
    return commands;
}

} // namespace pso::tool
