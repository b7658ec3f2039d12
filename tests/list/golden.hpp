// What tests/golden/v1.psolist, v1-timed.psolist and v1.psopack hold, so none ever changes.
#pragma once

#include "list/replay.hpp"
#include "support/results.hpp"

#include <psocache/pack.hpp>

namespace pso::test {

/// Enough rows for two in each block, not in the order of their programs, and with every column in use.
[[nodiscard]] inline List golden_list() {
    List list;
    for (std::uint32_t i = 0; i < 130; ++i) {
        const PsoDesc desc{
            .program = {.stages = {{.shader = {1, 1}}, {Stage::fragment, {2, i % 3}, "main", {{0, i / 6}}}}},
            .layout = {3, i % 2},
            .vertex_input = {.topology = i % 5 == 0 ? Topology::triangle_strip : Topology::triangle_list},
            .state = {.raster = {.cull = i % 6 < 3 ? Cull::none : Cull::back}},
            .targets = {.colors = {Format::rgba8_unorm}, .samples = i % 7 == 0 ? 4U : 1U}};
        Row row;
        if (i % 4 != 0) {
            row = {.usage = {i % 3, 500 - i, 1 + i % 2, 1'700'000'000 + i % 2, 8000 + i, InterfaceHash{i % 3}},
                   .groups = {"level " + std::to_string(i % 2), "menu"},
                   .name = "pso " + std::to_string(i)};
        }
        must(list.add(desc, row));
    }
    list::set_launches(list, 2);
    return list;
}

/// The same, with a time for two rows in three.
[[nodiscard]] inline List golden_timed_list() {
    List list = golden_list();
    for (std::uint32_t i = 0; i < list.size(); ++i) {
        Row row = list.row(i);
        row.usage.launches = 0;
        row.usage.needed_ms = i % 3 != 1 ? i / 8 * 9'000 : Usage::never;
        must(list.add(must(list.desc(i)), row));
    }
    return list;
}

[[nodiscard]] inline Pack golden_pack() {
    Pack pack("vulkan");
    pack.set_features({"geometryShader", "VK_EXT_mesh_shader"});
    pack.add(ShaderId{1, 1}, {.bytes = as_bytes("vertex code"), .interface_hash = InterfaceHash{7}});
    pack.add(ShaderId{1, 2}, {.bytes = as_bytes("vertex code"), .content = {5, 5}});
    pack.add({Stage::fragment, {2, 1}, "lit", {{1, 2}, {3, 4, 8}}}, {.bytes = as_bytes("specialised")});
    pack.add(LayoutId{3, 1}, {.bytes = as_bytes("layout")});
    pack.add(PassId{4, 1}, {.bytes = as_bytes("pass")});
    return pack;
}

} // namespace pso::test
