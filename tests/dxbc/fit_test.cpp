// Recorded rows against the D3D12 shaders of today.
#include "dxbc/fit.hpp"
#include "support/containers.hpp"
#include "support/results.hpp"

namespace pso::test {
namespace {

using dxbc::Register;
using enum dxbc::RegisterKind;

Result<> fit_of(const PsoDesc& desc, const std::vector<Bytes>& shaders, ByteView layout, ByteView local = {},
                const d3d12::Conventions& conventions = {}) {
    std::vector<Input> inputs;
    inputs.reserve(shaders.size());
    for (const Bytes& shader : shaders) {
        inputs.push_back({shader});
    }
    const std::vector<Input> associated(desc.program.d3d12.associations.size(), Input{local});
    return dxbc::check_fit({.desc = desc, .shaders = inputs, .layout = {layout}, .associated = associated},
                           conventions);
}

class D3D12Fit : public testing::TestWithParam<Bytecode> {
protected:
    [[nodiscard]] Result<> fit(const d3d12::Conventions& conventions = {}) const {
        return fit_of(desc, {shader_container(vertex), shader_container(pixel)}, root_signature_container(ranges), {},
                      conventions);
    }

    PsoDesc desc{.program = {.stages = {{.stage = Stage::vertex}, {.stage = Stage::fragment}}},
                 .layout = LayoutId::of("layout"),
                 .vertex_input = {.attributes = {{.location = 0}, {.location = 1}}}};
    ShaderSample vertex{
        Stage::vertex, {"TEXCOORD1", "SV_VertexID", "TANGENT?"}, {"SV_Position", "COLOR0"}, {{cbv, 0, 0}}, GetParam()};
    ShaderSample pixel{
        Stage::fragment, {"Color", "SV_IsFrontFace"}, {"SV_Target"}, {{srv, 0, 5}, {sampler, 0, 1}}, GetParam()};
    std::vector<RangeSample> ranges{{{cbv, 0, 0}, 1, 1}, {{srv, 0, 2}, ~0U}, {{sampler, 0, 0}, 2, 5}};
};

INSTANTIATE_TEST_SUITE_P(, D3D12Fit, testing::Values(Bytecode::model_5_0, Bytecode::model_5_1, Bytecode::dxil));

TEST_P(D3D12Fit, AnInputThatIsReadNeedsItsSemanticFromWhicheverTableApplies) {
    EXPECT_TRUE(succeeded(fit()));
    vertex.inputs.emplace_back("NORMAL");
    EXPECT_TRUE(failed_with(fit(), Errc::invalid, "reads NORMAL0, which vertex_input does not supply"));
    const d3d12::Conventions conventions{.semantics = {"normal", "TEXCOORD1"}};
    EXPECT_TRUE(succeeded(fit(conventions)));
    desc.vertex_input.d3d12.semantics = {"NORMAL0", "TEXCOORD2"};
    EXPECT_TRUE(failed_with(fit(conventions), Errc::invalid, "TEXCOORD1"));
}

TEST_P(D3D12Fit, AStageReadsOnlyWhatTheOneBeforeItWrites) {
    pixel.inputs.emplace_back("COLOR1");
    EXPECT_TRUE(failed_with(fit(), Errc::invalid, "reads COLOR1, which the vertex shader does not supply"));
    desc.state.raster.discard = true;
    EXPECT_TRUE(succeeded(fit()));
}

TEST_P(D3D12Fit, EachRegisterNeedsARangeOfItsKindThatTheStageCanSee) {
    for (const auto& [slot, name] : {std::pair(Register{srv, 0, 1}, "t1"), std::pair(Register{uav, 0, 5}, "u5"),
                                     std::pair(Register{sampler, 0, 2}, "s2"), std::pair(Register{cbv, 0, 0}, "b0")}) {
        pixel.registers = {slot};
        EXPECT_TRUE(failed_with(fit(), Errc::invalid, std::string("uses register(") + name + ", space0)"));
    }
    pixel.registers = {{srv, 3, 5}};
    EXPECT_EQ(static_cast<bool>(fit()), GetParam() == Bytecode::model_5_0) << "only that model has no spaces";
}

TEST_P(D3D12Fit, BytecodeOfAnotherStageIsNamed) {
    pixel.stage = Stage::compute;
    EXPECT_TRUE(failed_with(fit(), Errc::invalid, "was compiled as a compute shader"));
}

TEST_P(D3D12Fit, WhatCannotBeReadIsTakenToFit) {
    pixel.registers = {{uav, 0, 9}};
    EXPECT_TRUE(succeeded(fit_of(desc, {shader_container(vertex), shader_container(pixel)}, {})));
    const Bytes whole = shader_container(pixel);
    for (std::size_t size = 0; size < whole.size(); ++size) {
        EXPECT_TRUE(
            succeeded(fit_of(desc, {{}, Bytes(whole.data(), whole.data() + size)}, root_signature_container(ranges))));
    }
}

class StateObjectFit : public testing::Test {
protected:
    [[nodiscard]] Result<> fit() const {
        const Bytes library = library_container(
            {{"raygen", Stage::ray_generation, 0, {{uav, 0, 0}}}, {"hit", Stage::closest_hit, 16, {{cbv, 1, 0}}}});
        return fit_of(desc, {library, library}, root_signature_container({{{uav, 0, 0}}}),
                      root_signature_container({{{cbv, 1, 0}}}));
    }

    PsoDesc desc{.program = {.kind = PipelineKind::ray_tracing,
                             .stages = {{.stage = Stage::ray_generation, .entry = "raygen"},
                                        {.stage = Stage::closest_hit, .entry = "hit"}},
                             .ray_tracing = {.payload_size = 16},
                             .d3d12 = {.associations = {{.layout = LayoutId::of("local")}}}},
                 .layout = LayoutId::of("global")};
};

TEST_F(StateObjectFit, EachEntryMustBeExportedAsItsStage) {
    EXPECT_TRUE(succeeded(fit()));
    desc.program.stages[1].stage = Stage::any_hit;
    EXPECT_TRUE(failed_with(fit(), Errc::invalid, "has hit as a closest_hit"));
    desc.program.stages[1].entry = "renamed";
    EXPECT_TRUE(failed_with(fit(), Errc::invalid, "exports nothing named renamed"));
}

TEST_F(StateObjectFit, APayloadThatHasGrownDoesNotFit) {
    desc.program.ray_tracing.payload_size = 12;
    EXPECT_TRUE(failed_with(fit(), Errc::invalid, "a payload of 16 bytes"));
    desc.program.d3d12.flags = {D3d12ProgramFlag::no_shader_config};
    EXPECT_TRUE(succeeded(fit()));
}

TEST_F(StateObjectFit, ARegisterNeedsSomeRootSignatureUnlessALinkMayBringOne) {
    desc.program.d3d12.associations.clear();
    EXPECT_TRUE(failed_with(fit(), Errc::invalid, "register(b0, space1)"));
    desc.program.d3d12.flags = {D3d12ProgramFlag::needs_external_definitions};
    EXPECT_TRUE(succeeded(fit()));
}

} // namespace
} // namespace pso::test
