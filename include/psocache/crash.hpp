// What an engine can tell the library about the end of its process, and what it can do about bans. None of this is
// required, and the library installs no handler of its own. docs/crashes.md has the rules.
#pragma once

#include <psocache/id.hpp>
#include <psocache/result.hpp>
#include <psocache/storage.hpp>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pso {

/// Call it from the crash handler, on the thread that faulted. Every open Cache and DiskCache records whether that
/// thread was inside one of its calls to the driver, so the next launch knows what to blame and what to excuse.
/// It is async-signal-safe.
void note_crash() noexcept;

/// The process is about to end on purpose, perhaps without destructors. What the driver is doing at that moment is not
/// held against anything. It is async-signal-safe, and any thread may call it.
void note_quitting() noexcept;

/// Something that launches go without for a while, because earlier ones died in it.
struct Ban {
    enum class Kind : std::uint8_t {
        // Draws that need one of these three are refused.
        pso,
        program, ///< One combination of shaders and constants, in any state.
        shader,
        // These cost only time.
        cache,      ///< Loading or saving some of the driver's cache.
        precaching, ///< All of it, or compiling several PSOs at once.
        shortcut,   ///< Fast linking or quick compiling.
    };

    Digest id{}; ///< `Report::failures` gives it for each PSO that it refuses.
    Kind kind = Kind::pso;
    std::string folder{};   ///< The name of the folder of the GPU and driver that it applies to.
    std::int64_t until = 0; ///< Seconds since 1970.
};

[[nodiscard]] std::string_view to_string(Ban::Kind kind);

/// The bans that hold now in `Options::directory`. A death leads to one when the next launch opens the directory.
[[nodiscard]] Result<std::vector<Ban>> list_bans(std::string_view directory, Storage& storage = native_storage());

/// Lifts one ban or all of them, forgets every suspicion, and answers how many bans that was. Call it before opening a
/// Cache on the directory: while any process has one open, it answers `busy` and changes nothing.
[[nodiscard]] Result<std::size_t> lift_bans(std::string_view directory, std::optional<Digest> id = std::nullopt,
                                            Storage& storage = native_storage());

} // namespace pso
