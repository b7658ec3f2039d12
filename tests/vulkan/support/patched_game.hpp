// A game that recorded its PSOs under named shader ids, and whose next patch gives the fragment shader a texture in a
// new set. The patch brings a layout that has the set, but the recorded rows name the old one.
#pragma once

#include <psocache/list.hpp>
#include <psocache/pack.hpp>

#include <string_view>
#include <vector>

namespace pso::test {

struct PatchedGame {
    PatchedGame();

    static constexpr std::string_view misfit =
        "layout: the fragment shader uses set 1, binding 2, which the layout does not have";

    /// Twenty of them.
    std::vector<PsoDesc> descs;
    /// The same as rows "material 0" and so on, with no interface hashes.
    List list;
    Pack before{"vulkan"};
    Pack after{"vulkan"};
    LayoutId new_layout = LayoutId::of("textured");
};

} // namespace pso::test
