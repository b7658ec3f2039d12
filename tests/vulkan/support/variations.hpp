#pragma once

#include <psocache/desc.hpp>

#include <string>
#include <vector>

namespace pso::test {

/// A description that differs from a plainer one in one piece of state.
struct Variation {
    std::string field;   ///< As an error names it.
    std::string feature; ///< What a device must enable for it; empty if nothing.
    PsoDesc base;
    PsoDesc desc;
};

/// Each draws a Canvas's scene otherwise than its base does.
[[nodiscard]] std::vector<Variation> visible_variations();
/// These need other targets or a real GPU to show.
[[nodiscard]] std::vector<Variation> other_variations();

} // namespace pso::test
