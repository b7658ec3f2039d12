#pragma once

#include "tool/option.hpp"

#include <psocache/result.hpp>

#include <cstddef>
#include <span>

namespace pso::tool {

/// What the command line asks for: a command, whose fields have been filled, or else the help or the version.
struct Request {
    std::optional<std::size_t> command{};
    std::string topic{}; ///< "help" or "version".
    std::string text{};
};

[[nodiscard]] Result<Request> parse_command_line(std::span<const Synopsis> commands,
                                                 std::span<const std::string> arguments);

} // namespace pso::tool
