// A bake is two processes. The child talks to the driver; the parent shows progress, and starts the child again when
// the driver kills it. The cache's own crash journal finds the PSO to blame.
#pragma once

#include "tool/command.hpp"
#include "tool/driver/device.hpp"

#include <psocache/batch.hpp>

namespace pso::tool {

struct BakeJob {
    std::string list{};
    std::string pack{};
    std::string cache{};
    DeviceRequest device{};
    BatchOptions batch{};
    std::optional<std::uint32_t> workers{};
};

/// Starts each of the child's messages, which tells them from whatever a driver prints. One line of JSON follows, with
/// one of these members:
///   log        {level, text}
///   started    the driver is about to get its first PSO
///   settled    how many PSOs had an outcome when another creation began
///   progress   {fraction, done, total, seconds_left}
///   result     what `bake --json` prints, or {error, code} if the bake could not start
inline constexpr std::string_view bake_message_mark = "\x1epsocache ";

/// The child's side: bakes, and sends messages to standard output.
void bake_as_child(const BakeJob& job, const Console& console);

/// The parent's side: runs the command line again with `--child` until there is a result, and adds `restarts` to it.
[[nodiscard]] Json supervise_bake(const Context& context);

/// A result in which nothing was baked, because of `error`.
[[nodiscard]] Json failed_bake(std::string_view error);

} // namespace pso::tool
