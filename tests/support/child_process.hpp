// Real child processes: another program, or this test binary again in a role. All text is UTF-8.
#pragma once

#include "support/temp_dir.hpp"

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pso::test {

using Arguments = std::vector<std::string>;
/// Changes to this process's environment. No value removes the variable.
using Environment = std::map<std::string, std::optional<std::string>>;

struct Command {
    std::string program{}; ///< Without a `/`, it is looked for on the PATH.
    Arguments arguments{};
    Environment environment{};
    std::string directory{}; ///< The working directory. Empty: this process's.
};

struct Finished {
    int status = 0; ///< The exit status, or 128 plus the signal that ended it.
    std::string out{};
    std::string err{};
};

/// Something that this test binary does, when started again, instead of running tests. At namespace scope:
///
///     const Role greeter("greeter", [](const Arguments& arguments) { say("hello " + arguments[0]); return 0; });
///
/// A role that throws, or in which an expectation fails, exits with 1 and explains itself on its output.
class Role {
public:
    using Body = int (*)(const Arguments&);

    Role(std::string name, Body body);

    [[nodiscard]] Command command(Arguments arguments = {}, Environment environment = {}) const;

    /// For `main`: the exit status, if these are the arguments of a role.
    [[nodiscard]] static std::optional<int> play(const Arguments& arguments);

private:
    std::string name_;
};

/// For a role: writes a line to standard output, at once. Any thread may call it.
void say(std::string_view line);
/// For a role: returns once the parent calls `proceed` or `wait`.
void await_parent();
/// For a role: ends it as a crash handler would. Any thread may call it.
[[noreturn]] void exit_at_once(int status);

class NativeProcess;

/// Starts at once, and throws if it cannot. Destroying one that is still running kills it.
class ChildProcess {
public:
    explicit ChildProcess(const Command& command);
    ~ChildProcess();

    /// Waits for the next line of standard output, and gives it without its line ending; nothing at the end.
    [[nodiscard]] std::optional<std::string> read_line();
    /// Closes its standard input.
    void proceed();
    /// Ends it with no chance to clean up. Its status is then 137.
    void kill();
    /// `out` includes the lines already read.
    Finished wait();

private:
    TempDir scratch_;
    std::unique_ptr<NativeProcess> process_;
    std::string out_;
    std::size_t next_line_ = 0;
    std::optional<int> status_;
};

[[nodiscard]] inline Finished run(const Command& command) {
    return ChildProcess(command).wait();
}

} // namespace pso::test
