#pragma once

#include <cstddef>
#include <string>

namespace pso::tool {

/// Tells `run_self` how many words of the command line reached `main`. Call it before any thread starts.
void note_argument_count(std::size_t count);

/// The file of this program, without links, even if it was started through `ld.so`.
[[nodiscard]] std::string own_path();

} // namespace pso::tool
