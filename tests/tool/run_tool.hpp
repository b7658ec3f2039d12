// Runs the psocache command inside the test's own process.
#pragma once

#include "tool/console.hpp"

#include <nlohmann/json.hpp>

#include <ostream>
#include <string>
#include <vector>

namespace pso::test {

struct ToolRun {
    int status = 0;
    std::string out{};
    std::string err{};

    /// Throws unless standard output is exactly one JSON value.
    [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(out); }

    /// A console that writes to `out` and `err`.
    [[nodiscard]] tool::Console console() {
        return {.out = [this](std::string_view text) { return out += text, true; },
                .err = [this](std::string_view text) { err += text; }};
    }

    friend std::ostream& operator<<(std::ostream& stream, const ToolRun& run) {
        return stream << "exit status " << run.status << "\n" << run.out << run.err;
    }
};

[[nodiscard]] inline ToolRun run_tool(const std::vector<std::string>& arguments) {
    ToolRun run;
    run.status = tool::run_tool(arguments, run.console());
    return run;
}

} // namespace pso::test
