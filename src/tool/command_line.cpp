#include "tool/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace pso::tool {
namespace {

// CLI11's own conversions read "010" as octal and wrap "-1" around, so values arrive here as text.

std::string to_choice(const Option& option, const std::string& text) {
    if (text.empty()) {
        throw CLI::ValidationError(option.name, "the value is empty");
    }
    const auto found = std::find_if(option.choices.begin(), option.choices.end(), [&](const std::string& choice) {
        return CLI::detail::to_lower(choice) == CLI::detail::to_lower(text);
    });
    if (found == option.choices.end() && !option.choices.empty()) {
        throw CLI::ValidationError(option.name,
                                   "\"" + text + "\" is not one of " + CLI::detail::join(option.choices, ", "));
    }
    return option.choices.empty() ? text : *found;
}

void assign(const Option& option, const std::string& text, std::string* field) {
    *field = to_choice(option, text);
}

void assign(const Option& option, const std::string& text, std::vector<std::string>* field) {
    field->push_back(to_choice(option, text));
}

void assign(const Option& option, const std::string& text, std::optional<std::uint64_t>* field) {
    const bool hex = text.starts_with("0x") || text.starts_with("0X");
    const char* const last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data() + (hex ? 2 : 0), last, field->emplace(), hex ? 16 : 10);
    if (error != std::errc() || end != last) {
        throw CLI::ValidationError(option.name, "\"" + text + "\" is not a whole number of 0 or more");
    }
}

void assign(const Option& option, const std::string& text, std::optional<double>* field) {
    const char* const last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, field->emplace());
    if (error != std::errc() || end != last || !std::isfinite(**field)) {
        throw CLI::ValidationError(option.name, "\"" + text + "\" is not a number such as 8 or 0.5");
    }
}

CLI::Option* add_option(CLI::App& app, const Option& option, bool* field) {
    return app.add_flag_callback(option.name, [field] { *field = true; }, option.help);
}

template <class Field>
CLI::Option* add_option(CLI::App& app, const Option& option, Field* field) {
    const auto receive = [&option, field](const CLI::results_t& values) {
        for (const std::string& value : values) {
            assign(option, value, field);
        }
        return true;
    };
    CLI::Option* const added = app.add_option(option.name, receive, option.help);
    added->type_name(option.choices.empty() ? option.value_name : CLI::detail::join(option.choices, "|"));
    if (std::is_same_v<Field, std::vector<std::string>>) {
        added->expected(1, -1)->allow_extra_args(option.greedy || added->get_positional());
    }
    return added;
}

void add_options(CLI::App* command, const Synopsis& synopsis) {
    for (const Option& option : synopsis.options) {
        CLI::Option* const added = std::visit([&](auto* to) { return add_option(*command, option, to); }, option.field);
        added->required(option.required);
        if (option.help.empty()) {
            added->group("");
        }
    }
    command->add_flag("--json")->description("Print one JSON object on standard output");
}

/// The end of the help of `command`, or of the tool's if that is null. CLI11's own footer would break the example's
/// line.
std::string footer_of(const Synopsis* command) {
    if (command == nullptr) {
        return "Exit status: 0 done, 1 something failed or a check fell short, 2 unusable arguments or input.\n"
               "Example:\n  psocache bake --help\n";
    }
    const std::string after = command->program != nullptr ? "After the options: -- PROGRAM [ARGUMENT...]\n" : "";
    return after + "Example:\n  " + command->example + "\n";
}

Error no_command(std::span<const Synopsis> commands, const std::vector<std::string>& unknown) {
    std::string message = unknown.empty() ? "no command was given" : "\"" + unknown.front() + "\" is not a command";
    const char* separator = "; the commands are ";
    for (const Synopsis& command : commands) {
        message += std::exchange(separator, ", ") + command.name;
    }
    return {Errc::invalid, message + " (see psocache --help)"};
}

} // namespace

Result<Request> parse_command_line(std::span<const Synopsis> commands, std::span<const std::string> arguments) {
    CLI::App app("Collects, bakes and checks the pipelines of a game.", "psocache");
    app.require_subcommand(0, 1);
    app.allow_windows_style_options(false);
    app.set_version_flag("--version", "psocache " PSOCACHE_VERSION_TEXT, "Print the version and exit");
    app.add_flag("--json")->description("Print one JSON object on standard output");
    std::vector<CLI::App*> added;
    for (const Synopsis& command : commands) {
        added.push_back(app.add_subcommand(command.name, command.summary));
        // Adding every command's options would be most of the time that the tool takes to start.
        if (std::ranges::count(arguments, command.name) > 0) {
            add_options(added.back(), command);
        }
    }
    const auto dashes = std::find(arguments.begin(), arguments.end(), "--");
    const auto name =
        std::find_if(arguments.begin(), dashes, [](const std::string& word) { return !word.starts_with('-'); });
    const auto runner = std::find_if(commands.begin(), commands.end(), [&](const Synopsis& command) {
        return command.program != nullptr && name != dashes && command.name == *name;
    });
    if (runner != commands.end() && dashes != arguments.end()) {
        runner->program->assign(dashes + 1, arguments.end());
        arguments = {arguments.begin(), dashes};
    }
    const auto chosen = [&] {
        return static_cast<std::size_t>(std::ranges::find(added, app.get_subcommands().front()) - added.begin());
    };
    try {
        app.parse(std::vector<std::string>(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::CallForHelp&) {
        std::string help = app.help();
        help.erase(help.find_last_not_of('\n') + 1);
        return Request{.topic = "help",
                       .text =
                           help + "\n\n" + footer_of(app.get_subcommands().empty() ? nullptr : &commands[chosen()])};
    } catch (const CLI::CallForVersion&) {
        return Request{.topic = "version", .text = app.version() + "\n"};
    } catch (const CLI::ParseError& error) {
        if (!app.get_subcommands().empty() && (runner == commands.end() || !runner->program->empty())) {
            return Error{Errc::invalid, std::string(error.what()) + " (see psocache " +
                                            app.get_subcommands().front()->get_name() + " --help)"};
        }
    }
    if (runner != commands.end() && runner->program->empty()) {
        return Error{Errc::invalid,
                     "put -- and then the program after the options (see psocache " + *name + " --help)"};
    }
    if (app.get_subcommands().empty()) {
        return no_command(commands, app.remaining());
    }
    return Request{.command = chosen()};
}

} // namespace pso::tool
