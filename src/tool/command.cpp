#include "tool/command.hpp"

#include "tool/command_line.hpp"

#include <algorithm>
#include <mutex>

namespace pso::tool {
namespace {

constexpr int exit_done = 0;
constexpr int exit_fell_short = 1;
constexpr int exit_unusable = 2;

/// Looked for by hand, because a command line that does not parse still gets its answer as JSON.
bool wants_json(std::span<const std::string> arguments) {
    const auto options_end = std::find(arguments.begin(), arguments.end(), "--");
    return std::find(arguments.begin(), options_end, "--json") != options_end;
}

LogSink sink_for(const Console& console) {
    return [&console, mutex = std::make_shared<std::mutex>()](LogLevel level, std::string_view text) {
        if (level == LogLevel::debug) {
            return;
        }
        const char* const label = level == LogLevel::error ? "error: " : level == LogLevel::warning ? "warning: " : "";
        const std::scoped_lock lock(*mutex);
        console.err(fmt::format("psocache: {}{}\n", label, printable(text)));
    };
}

Answer dispatch(std::span<const Command> commands, const Context& context) {
    std::vector<Synopsis> synopses;
    for (const Command& command : commands) {
        synopses.push_back(command.synopsis);
    }
    const Request request = unwrap(parse_command_line(synopses, context.arguments));
    if (request.command) {
        return commands[*request.command].run(context);
    }
    return {.json = {{request.topic, request.text.substr(0, request.text.find_last_not_of('\n') + 1)}},
            .text = request.text};
}

Result<Answer> dispatch_and_catch(std::span<const Command> commands, const Context& context) {
    try {
        return dispatch(commands, context);
    } catch (const Failure& failure) {
        return Error{failure.code(), failure.what()};
    } catch (const std::bad_alloc&) {
        return Error{Errc::out_of_memory, "out of memory"};
    } catch (const std::exception& exception) {
        return Error{Errc::failed, exception.what()};
    }
}

} // namespace

std::string to_text(const Json& json, int indent) {
    return json.dump(indent, ' ', true, Json::error_handler_t::replace);
}

int run_command(std::span<const Command> commands, std::span<const std::string> arguments, const Console& console) {
    const Log log(sink_for(console));
    const Context context{.log = log, .console = console, .arguments = arguments, .json = wants_json(arguments)};
    const Result<Answer> answer = dispatch_and_catch(commands, context);
    if (!answer) {
        const Error& error = answer.error();
        log.error("{}", error.message);
        if (context.json) {
            console.out(to_text({{"error", error.message}, {"code", to_string(error.code)}}) + "\n");
        }
        return exit_unusable;
    }
    const bool printed = console.out(context.json ? to_text(answer->json) + "\n" : printable_lines(answer->text));
    if (!printed) {
        log.error("cannot write to standard output");
    }
    if (answer->leave) {
        return answer->leave();
    }
    return printed && answer->ok ? exit_done : exit_fell_short;
}

int run_tool(std::span<const std::string> arguments, const Console& console) {
    std::vector<Command> commands;
    for (const std::vector<Command>& group : {list_commands(), driver_commands(), report_commands()}) {
        commands.insert(commands.end(), group.begin(), group.end());
    }
    return run_command(commands, arguments, console);
}

} // namespace pso::tool
