#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace pso::tool {

/// One argument of a command, bound to the field that receives it. A field keeps its value if none is given.
struct Option {
    using Field = std::variant<bool*, std::string*, std::vector<std::string>*, std::optional<std::uint64_t>*,
                               std::optional<double>*>;

    std::string name{}; ///< "LIST" for a positional argument; "--pack" or "-o,--output" otherwise.
    Field field{};
    std::string value_name{}; ///< For the help: "FILE", "N".
    std::string help{};       ///< Empty hides the option.
    bool required = false;
    /// A named list takes every value up to the next option, as a shell pattern needs, rather than one each time.
    bool greedy = false;
    /// If not empty, the value is one of these, typed in any letter case; the field gets it as it is written here.
    std::vector<std::string> choices{};
};

/// What `--help` shows and the parser needs. Every command also takes `--json`.
struct Synopsis {
    std::string name{};
    std::string summary{};
    std::string example{}; ///< A whole command line, starting with "psocache".
    std::vector<Option> options{};
    /// If set, `--` and another program's command line must follow the options. Its words go here as they are.
    std::vector<std::string>* program = nullptr;
};

} // namespace pso::tool
