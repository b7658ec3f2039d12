#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace pso::tool {

/// Standard output and standard error, or a test's stand-ins for them.
struct Console {
    std::function<bool(std::string_view)> out{}; ///< False if the text could not be written.
    std::function<void(std::string_view)> err{};
    bool err_is_terminal = false;
};

/// This process's own.
[[nodiscard]] Console standard_console();

/// The whole program. `arguments` are UTF-8, without the program's name. Returns the exit status.
[[nodiscard]] int run_tool(std::span<const std::string> arguments, const Console& console);

/// "1 shard", "2 shards".
[[nodiscard]] std::string counted(std::uint64_t count, std::string_view noun);

/// `text` on one line and safe for a terminal: control characters and bytes that are not UTF-8 become `\xNN`.
[[nodiscard]] std::string printable(std::string_view text);

/// Like `printable`, for text of several lines. It leaves alone what `printable` has made.
[[nodiscard]] std::string printable_lines(std::string_view text);

} // namespace pso::tool
