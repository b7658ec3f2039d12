// What each operating system provides for child_process.hpp.
#pragma once

#include "support/child_process.hpp"

namespace pso::test {

class NativeProcess {
public:
    virtual ~NativeProcess() = default;

    /// Waits for more standard output and appends it. False at its end.
    [[nodiscard]] virtual bool read_output(std::string& out) = 0;
    /// May be called more than once.
    virtual void close_input() = 0;
    /// Makes its status 137. Never called after `wait`.
    virtual void kill() = 0;
    /// The status. Called once.
    [[nodiscard]] virtual int wait() = 0;
};

/// Standard input and output are pipes, and standard error is a new file. Throws if the program cannot be started.
[[nodiscard]] std::unique_ptr<NativeProcess> start_process(const Command& command, const std::string& error_file);

[[nodiscard]] std::string own_executable();
/// Without the program's name.
[[nodiscard]] Arguments own_arguments(int argc, char** argv);
/// A crash of this process leaves no dump and opens no dialogue.
void crash_quietly();

} // namespace pso::test
