// How a command describes itself and answers.
#pragma once

#include "base/log.hpp"
#include "base/replace_file.hpp"
#include "tool/console.hpp"
#include "tool/failure.hpp"
#include "tool/option.hpp"

#include <nlohmann/json.hpp>

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace pso::tool {

/// Keeps members in the order written. Finding one takes linear time, so large collections are arrays.
using Json = nlohmann::ordered_json;

/// One of `json` and `text` goes to standard output.
struct Answer {
    Json json = Json::object();
    std::string text{}; ///< Whole lines. Names from users go through `printable`.
    bool ok = true;     ///< False when something failed or a check fell short: exit status 1.
    /// If set, it is called once the answer is printed, and gives the exit status.
    std::function<int()> leave{};
};

struct Context {
    const Log& log; ///< Standard error. Any thread may use it.
    const Console& console;
    std::span<const std::string> arguments{}; ///< The whole command line.
    bool json = false;                        ///< Only `Answer::json` will be printed, so a long text need not be made.
};

/// `run` owns the fields that the options point to, usually through a shared pointer. It throws a Failure when its
/// arguments or input are unusable.
struct Command {
    Synopsis synopsis{};
    std::function<Answer(const Context&)> run{};
};

/// A command whose options fill an `Arguments`: `make_command(synopsis_of_merge, run_merge)`.
template <class Arguments>
[[nodiscard]] Command make_command(Synopsis (*describe)(Arguments&), Answer (*run)(const Arguments&, const Context&)) {
    const auto arguments = std::make_shared<Arguments>();
    return {describe(*arguments), [arguments, run](const Context& context) { return run(*arguments, context); }};
}

/// The commands that work on packs and drivers, on lists, and on the record of a run.
[[nodiscard]] std::vector<Command> driver_commands();
[[nodiscard]] std::vector<Command> list_commands();
[[nodiscard]] std::vector<Command> report_commands();

/// Runs the command that `arguments` name, prints its answer and returns the exit status.
[[nodiscard]] int run_command(std::span<const Command> commands, std::span<const std::string> arguments,
                              const Console& console);

/// One line of ASCII, or indented lines; bytes that are not UTF-8 become U+FFFD.
[[nodiscard]] std::string to_text(const Json& json, int indent = -1);

/// Replaces the file in one step, so that it is never half written.
inline void write_output(std::string_view path, std::string_view contents) {
    unwrap(replace_file(native_storage(), path, as_bytes(contents)), path);
}

} // namespace pso::tool
