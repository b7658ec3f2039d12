#include "descs.hpp"
#include "key/interner.hpp"
#include "support/samples.hpp"

#include <limits>

namespace pso::test {
namespace {

/// Every way into the library refuses it, with a message that starts with the field.
void expect_refused(const PsoDesc& desc, const std::string& field, std::string_view why = {}) {
    SCOPED_TRACE(field);
    const Result<PsoDesc> result = canonical(desc);
    ASSERT_TRUE(failed_with(result, Errc::invalid, why));
    const std::string& message = result.error().message;
    EXPECT_TRUE(message.starts_with(field + ": ")) << message;
    EXPECT_TRUE(failed_with(digest(desc), Errc::invalid, message));

    // Validation is skipped on a hit, so the valid neighbours are there to be mistaken for it.
    key::Interner interner;
    must(interner.intern(full_desc()));
    must(interner.intern(sample_desc(1)));
    EXPECT_TRUE(failed_with(interner.intern(desc), Errc::invalid, message));
    EXPECT_TRUE(failed_with(interner.intern(desc), Errc::invalid, message));
}

void expect_value_refused(const std::string& field, std::string_view value, std::string_view why = {}) {
    expect_refused(edited(full_desc(), {{field, value}}), field, why);
}

TEST(Validate, NamesAFieldWithAWrongValue) {
    expect_value_refused("program.stages[3].stage", "vertex", "the same as in program.stages[0]");
    expect_value_refused("program.stages[3].stage", "compute", "program.kind is graphics");
    expect_value_refused("program.stages[1].shader", "none");
    expect_value_refused("program.stages[1].entry", "");
    expect_value_refused("program.stages[1].entry", std::string_view("a\0b", 3));
    expect_value_refused("program.stages[1].subgroup_size", "48");
    expect_value_refused("program.stages[0].constants[1].id", "3");
    expect_value_refused("program.stages[0].constants[1].size", "3");
    expect_value_refused("program.stages[0].constants[1].size", "0");
    expect_value_refused("program.flags", "no_protected_access|protected_access_only");
    expect_value_refused("vertex_input.bindings[1].binding", "1");
    expect_value_refused("vertex_input.attributes[0].binding", "7", "no binding 7");
    expect_value_refused("vertex_input.attributes[0].format", "undefined");
    expect_value_refused("vertex_input.attributes[0].format", "d32_float");
    expect_value_refused("vertex_input.topology", "triangle_list", "patch_list");
    expect_value_refused("vertex_input.patch_size", "0");
    expect_value_refused("state.raster.line_stipple.factor", "257");
    expect_value_refused("state.viewports.count", "0");
    expect_value_refused("state.multisample.min_sample_shading", "1.5");
    expect_value_refused("state.shading_rate.height", "3");
    expect_value_refused("targets.colors[2]", "d16_unorm");
    expect_value_refused("targets.colors[2]", "131");
    expect_value_refused("targets.depth", "rgba8_unorm");
    expect_value_refused("targets.depth", "s8_uint");
    expect_value_refused("targets.stencil", "d32_float");
    expect_value_refused("targets.stencil", "s8_uint", "differs from targets.depth");
    for (const char* const samples : {"0", "3", "128"}) {
        expect_value_refused("targets.samples", samples);
    }
}

TEST(Validate, NamesWhatIsMissingOrDoesNotFit) {
    const PsoDesc sample = sample_desc(1);
    expect_refused({}, "program.stages", "needs a vertex stage");
    expect_refused({.program = {.kind = PipelineKind::compute}}, "program.stages", "needs a compute stage");
    expect_refused({.program = {.kind = PipelineKind::mesh}}, "program.stages", "needs a mesh stage");
    expect_refused(edited(sample_compute(1), {{"program.kind", "graphics"}}), "program.stages[0].stage");
    expect_refused(edited(sample, {{"program.stages[1].stage", "tess_control"}}), "program.stages", "both");
    expect_refused(edited(sample, {{"vertex_input.topology", "patch_list"}}), "vertex_input.topology");
    expect_refused(edited(sample, {{"vertex_input.attributes[1].format", "r8_unorm"}}),
                   "vertex_input.attributes[1].location");
    expect_refused(edited(full_desc(), {{"state.viewports.count", "2"}}), "state.viewports.fixed");
}

TEST(Validate, CountsIndicesInTheOrderThatTheCallerWrote) {
    PsoDesc desc = sample_desc(1);
    desc.vertex_input.attributes = {{9, 0, Format::r8_unorm}, {5, 0, Format::r8_unorm}, {1, 3, Format::r8_unorm}};
    expect_refused(desc, "vertex_input.attributes[2].binding");
}

TEST(Validate, RefusesValuesThatTheirTypeDoesNotHave) {
    const auto refused = [](const std::string& field, void (*edit)(PsoDesc&)) {
        PsoDesc desc = full_desc();
        edit(desc);
        expect_refused(desc, field);
    };
    static constexpr float nan = std::numeric_limits<float>::quiet_NaN();
    refused("program.kind", [](PsoDesc& d) { d.program.kind = PipelineKind{4}; });
    refused("program.stages[1].stage", [](PsoDesc& d) { d.program.stages[1].stage = Stage{200}; });
    refused("vertex_input.topology", [](PsoDesc& d) { d.vertex_input.topology = Topology{11}; });
    refused("state.blend.targets[7].alpha.op", [](PsoDesc& d) { d.state.blend.targets[7].alpha.op = BlendOp{5}; });
    refused("state.dynamic", [](PsoDesc& d) { d.state.dynamic.add(Dynamic{63}); });
    refused("state.raster.line_width", [](PsoDesc& d) { d.state.raster.line_width = nan; });
    refused("state.blend.constants[2]", [](PsoDesc& d) { d.state.blend.constants[2] = -nan; });
    refused("state.viewports.fixed[0].y", [](PsoDesc& d) { d.state.viewports.fixed[0].y = nan; });
    refused("targets.colors", [](PsoDesc& d) { d.targets.colors.resize(40); });
    refused("state.extension", [](PsoDesc& d) { d.state.extension.resize(300'000); });
    refused("program.stages[0].entry", [](PsoDesc& d) { d.program.stages[0].entry.resize(1025, 'x'); });
    refused("program.stages[0].constants", [](PsoDesc& d) { d.program.stages[0].constants.resize(1025); });
}

TEST(Validate, AcceptsWhatApplicationsLegallyDo) {
    const auto accepted = [](Edits edits) { return succeeded(canonical(edited(sample_desc(1), edits))); };
    EXPECT_TRUE(accepted({{"layout", "none"}}));
    EXPECT_TRUE(accepted({{"vertex_input.bindings[0].stride", "0"}, {"vertex_input.bindings[1].binding", "31"}}));
    EXPECT_TRUE(accepted({{"vertex_input.primitive_restart", "on"}}));
    EXPECT_TRUE(accepted({{"targets.colors", "undefined 1000470001 undefined"}}));
    EXPECT_TRUE(accepted({{"state.raster.depth_bias.enable", "on"}, {"state.raster.depth_bias.clamp", "inf"}}));
    EXPECT_TRUE(accepted({{"state.dynamic", "viewport_count scissor_count"}, {"state.viewports.count", "0"}}));
    EXPECT_TRUE(accepted({{"state.dynamic", "samples"}, {"targets.samples", "0"}}));
    EXPECT_TRUE(accepted({{"state.dynamic", "line_stipple_enable"}, {"state.raster.line_stipple.factor", "0"}}));
    EXPECT_TRUE(accepted({{"program.stages[1].stage", "geometry"},
                          {"vertex_input.topology", "patch_list"},
                          {"vertex_input.patch_size", "16"}}));
    EXPECT_TRUE(
        succeeded(canonical(edited(full_desc(), {{"state.dynamic", "patch_size"}, {"vertex_input.patch_size", "0"}}))));
}

TEST(Validate, AcceptsGarbageInIgnoredFields) {
    PsoDesc desc = sample_desc(1);
    desc.state.raster.depth_bias.slope = std::numeric_limits<float>::quiet_NaN();
    desc.state.depth_stencil.back.compare = Compare{0xcd};
    desc.state.blend.targets[0].color.src = BlendFactor{0xcd};
    desc.vertex_input.patch_size = 0xcdcdcdcd;
    EXPECT_EQ(must(canonical(desc)), sample_desc(1));
}

} // namespace
} // namespace pso::test
