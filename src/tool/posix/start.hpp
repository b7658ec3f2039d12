#pragma once

#include <cstddef>

namespace pso::tool {

/// Tells `run_self` how many words of the command line reached `main`. Call it before any thread starts.
void note_argument_count(std::size_t count);

} // namespace pso::tool
