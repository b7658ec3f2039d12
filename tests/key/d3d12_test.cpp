// The keys of state that only D3D12 has.
#include "descs.hpp"
#include "key/interner.hpp"
#include "support/samples.hpp"

#include <psocache/list.hpp>

#include <gmock/gmock.h>

namespace pso::test {
namespace {

PsoDesc d3d12_graphics() {
    PsoDesc desc = sample_desc(1);
    desc.vertex_input.d3d12 = {{"NORMAL0", "POSITION0"}, d3d12::StripCut::index32};
    desc.state.d3d12 = {.flags = {D3d12StateFlag::dynamic_strip_cut, D3d12StateFlag::view_masking},
                        .sample_quality = ~0U,
                        .forced_sample_count = 4,
                        .stream_output = {{{"COLOR1", 1, 2, 1, 3}, {}}, {16, 32}, ~0U},
                        .views = {{1, 2}},
                        .spelling = {std::byte{1}}};
    desc.targets.colors = {Format::a8_unorm, Format::bgrx8_unorm, Format::bgrx8_srgb, Format::a2b10g10r10_xr_bias};
    return desc;
}

PsoDesc d3d12_addition() {
    return {
        .program = {
            .kind = PipelineKind::ray_tracing,
            .stages = {{.stage = Stage::dxil_export, .shader = {1, 2}, .entry = "*"},
                       {.stage = Stage::closest_hit, .shader = {1, 2}, .entry = "hit", .d3d12_name = "wood"}},
            .libraries = {{3, 4}, {5, 6}},
            .ray_tracing =
                {.groups = {{.kind = GroupKind::procedural, .closest_hit = 1, .d3d12 = {"plank", "", "alpha", "box"}},
                            {.kind = GroupKind::triangles, .d3d12 = {.name = "stone", .in_bytecode = true}}}},
            .d3d12 = {.flags = {D3d12ProgramFlag::allows_additions, D3d12ProgramFlag::addition,
                                D3d12ProgramFlag::no_pipeline_config},
                      .associations =
                          {{.layout = {7, 8}, .exports = {"plank"}},
                           {.kind = D3d12AssociationKind::global_root_signature, .layout = {9, 1}, .implicit = true},
                           {.kind = D3d12AssociationKind::in_bytecode, .subobject = "config"}},
                      .imports = {{1, "alpha", "any"}}}}};
}

TEST(D3D12Key, ItsGoldenListOpensAndIsWhatWouldBeWrittenToday) {
    PsoDesc compute{.program = {.kind = PipelineKind::compute, .stages = {{Stage::compute, {1, 2}}}}};
    compute.program.d3d12.spelling = {std::byte{2}};
    const List golden = must(List::load(PSOCACHE_SOURCE_DIR "/tests/golden/v1-d3d12.psolist"));
    key::Interner interner;
    List today;
    for (const PsoDesc& desc : {d3d12_graphics(), d3d12_addition(), compute}) {
        const PsoDesc stored = must(golden.desc(today.size()));
        EXPECT_EQ(std::tie(stored.program.d3d12, stored.vertex_input.d3d12, stored.state.d3d12),
                  std::tie(desc.program.d3d12, desc.vertex_input.d3d12, desc.state.d3d12));
        EXPECT_EQ(interner.desc(must(interner.intern(desc))), stored);
        must(today.add(desc));
    }
    EXPECT_EQ(today.serialize(), golden.serialize());
}

TEST(D3D12Key, ADifferenceIsExplainedByName) {
    const PsoDesc known = must(canonical(d3d12_graphics()));
    EXPECT_THAT(differences(edited(known, {{"vertex_input.d3d12.semantics[0]", "TANGENT0"},
                                           {"state.d3d12.forced_sample_count", "8"}}),
                            known),
                testing::ElementsAre(Difference{"vertex_input.d3d12.semantics[0]", "TANGENT0", "NORMAL0"},
                                     Difference{"state.d3d12.forced_sample_count", "8", "4"}));
}

TEST(D3D12Key, AStateObjectThatMakesNoSenseIsNamed) {
    for (const auto& [field, value, named] :
         {std::tuple("program.flags", "library", "an addition is no library"),
          std::tuple("program.d3d12.associations[0].layout", "none", "associations[0]"),
          std::tuple("program.d3d12.associations[0].implicit", "true", "associations[0].implicit"),
          std::tuple("program.d3d12.imports[0].library", "2", "imports[0]"),
          std::tuple("program.ray_tracing.groups[0].d3d12.closest_hit", "other", "groups[0].closest_hit")}) {
        EXPECT_TRUE(failed_with(digest(edited(d3d12_addition(), {{field, value}})), Errc::invalid, named)) << field;
    }
    EXPECT_TRUE(failed_with(digest(edited(d3d12_graphics(), {{"program.d3d12.flags", "allows_additions"}})),
                            Errc::invalid, "program.d3d12"));
}

} // namespace
} // namespace pso::test
