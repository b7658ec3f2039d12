#pragma once

#include "base/errand.hpp"
#include "schedule/pool.hpp"

#include <optional>

namespace pso::runtime {

/// Who is making a pipeline: a job of the pool, or a thread of the engine that needs it now.
struct Caller {
    Errand* errand = nullptr;
    schedule::Turn* turn = nullptr; ///< Null unless it is a job.
    bool for_draw = false;          ///< A draw is waiting for the pipeline, or is being skipped.
    bool reloads = false;           ///< It replaces a pipeline whose shaders the engine has reloaded.
    /// It is a skipping draw, which compiles only what no other thread may. Anything else is `withdrawn`.
    bool only_if_shunned = false;
    /// How often its member has let the rest of its batch go first. Nothing: it cannot.
    std::optional<std::uint8_t> deferrals{};
    /// Hears true, on the watchdog's thread, when a call is given up; and false, on its own, if the call returns.
    std::optional<FunctionRef<void(bool)>> set_stuck{};
};

} // namespace pso::runtime
