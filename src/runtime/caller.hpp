#pragma once

#include "base/errand.hpp"
#include "schedule/pool.hpp"

namespace pso::runtime {

/// Who is making a pipeline: a job of the pool, or a thread of the engine that needs it now.
struct Caller {
    Errand* errand = nullptr;
    schedule::Turn* turn = nullptr; ///< Null unless it is a job.
    bool for_draw = false;          ///< A draw is waiting for the pipeline, or is being skipped.
};

} // namespace pso::runtime
