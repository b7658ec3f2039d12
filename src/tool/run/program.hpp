// Standing in for another program, as a shell would see it.
#pragma once

#include <map>
#include <span>
#include <string>

namespace pso::tool {

/// How a program has ended: by a signal, or else with a status.
struct Ending {
    int status = 0;
    int signal = 0;
};

/// Runs a program from the PATH on this process's streams, with `environment` added, and waits for it. Signals that are
/// sent to this process go to the program, which also dies with it. It throws a Failure if the program cannot be
/// started.
[[nodiscard]] Ending run_program(std::span<const std::string> words,
                                 const std::map<std::string, std::string>& environment);

/// Ends this process by the signal, and leaves no core dump of its own.
void die_by(int signal);

} // namespace pso::tool
