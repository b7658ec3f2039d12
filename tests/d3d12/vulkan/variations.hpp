#pragma once

#include <psocache/desc.hpp>

#include <string>
#include <vector>

namespace pso::d3d12::test {

/// One picture: the same triangles drawn with each description in turn.
struct Variation {
    std::string family{}; ///< No two pictures of one family are alike.
    std::vector<PsoDesc> draws{};
};

/// Every value that both APIs have for blending, culling, winding, depth, stencil and write masks, applied to `base`.
[[nodiscard]] std::vector<Variation> variations(const PsoDesc& base);

} // namespace pso::d3d12::test
