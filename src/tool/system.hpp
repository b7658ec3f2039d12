// What the tool needs of the operating system beyond the library's Storage; posix/ and windows/ implement it.
#pragma once

#include "base/function_ref.hpp"

#include <psocache/result.hpp>

#include <span>
#include <string>
#include <string_view>

namespace pso::tool {

[[nodiscard]] bool standard_error_is_terminal();

struct ChildExit {
    /// Someone asked it to stop, as with Ctrl+C. A crash or an out-of-memory kill does not count.
    bool interrupted = false;
    std::string how{}; ///< For people: "exit status 3", "Segmentation fault".
};

/// Runs this program again and waits for it. The child shares standard error and the environment; its standard output
/// goes to `on_output` as it comes, on this thread, in pieces of any size.
[[nodiscard]] Result<ChildExit> run_self(std::span<const std::string> arguments,
                                         FunctionRef<void(std::string_view)> on_output);

} // namespace pso::tool
