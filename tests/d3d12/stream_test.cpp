// Pipeline streams and the later subobjects: as descriptions, and on their way back to the device.
#include "d3d12/engine.hpp"
#include "d3d12/spelling.hpp"
#include "d3d12/strict_device.hpp"
#include "support/temp_dir.hpp"

#include <gmock/gmock.h>

namespace pso::d3d12::test {
namespace {

class D3D12Stream : public testing::Test {
protected:
    [[nodiscard]] Result<PsoDesc> read() { return describe(stream.desc(), content_resolver()); }

    /// What the device is asked for when `desc` is made. Its pointers are no longer valid.
    [[nodiscard]] static Described made(const PsoDesc& desc) {
        Described seen;
        StrictDevice device({.compile = false, .on_create = [&](const Described& native) { seen = native; }});
        must(make(*device.backend(), desc));
        return seen;
    }

    EngineStream stream{engine_graphics(nullptr)};
};

TEST_F(D3D12Stream, WhatItLeavesOutHasItsDefault) {
    D3D12_GRAPHICS_PIPELINE_STATE_DESC classic = engine_graphics(nullptr);
    classic.RasterizerState.CullMode = D3D12_CULL_MODE_BACK;
    classic.DepthStencilState = {TRUE, D3D12_DEPTH_WRITE_MASK_ALL, D3D12_COMPARISON_FUNC_LESS};
    EXPECT_EQ(must(read()), must(describe(classic, content_resolver())));
    EXPECT_FALSE(made(must(read())).from_stream);
}

TEST_F(D3D12Stream, ItsShadersDecideItsKind) {
    const D3D12_SHADER_BYTECODE code{"code", 4};
    stream = EngineStream()
                 .add(D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_CS, code)
                 .add(D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_VS, D3D12_SHADER_BYTECODE{});
    EXPECT_EQ(must(read()), must(describe(D3D12_COMPUTE_PIPELINE_STATE_DESC{.CS = code}, content_resolver())));
    stream = EngineStream()
                 .add(D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_MS, code)
                 .add(D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_AS, code);
    EXPECT_EQ(
        must(read()).program,
        (Program{PipelineKind::mesh, {{Stage::task, ShaderId::of("code")}, {Stage::mesh, ShaderId::of("code")}}}));
    stream.add(D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_VS, code);
    EXPECT_TRUE(failed_with(read(), Errc::invalid, "vertex stage has no place"));
}

TEST_F(D3D12Stream, AFractionalDepthBiasAndMasksForEachFaceComeBackWordForWord) {
    stream.add(rasterizer1_type, rasterizer1(1.25F)).add(depth_stencil2_type, two_faced_stencil);
    const PsoDesc desc = must(read());
    EXPECT_EQ(desc.state.raster.depth_bias, (DepthBias{true, 1.25F}));
    EXPECT_EQ(desc.state.depth_stencil.back,
              (StencilFace{.pass = StencilOp::replace, .compare = Compare::equal, .compare_mask = 3, .write_mask = 4}));
    EXPECT_THAT(made(desc).later,
                testing::ElementsAre(testing::Pair(depth_stencil2_type, testing::ElementsAreArray(two_faced_stencil)),
                                     testing::Pair(rasterizer1_type, testing::ElementsAreArray(rasterizer1(1.25F)))));
}

TEST_F(D3D12Stream, EachLineModeComesBack) {
    for (UINT mode = 0; mode < 4; ++mode) {
        stream = EngineStream(engine_graphics(nullptr)).add(rasterizer2_type, rasterizer2(mode));
        Described native = made(must(read()));
        EXPECT_EQ(native.later.contains(rasterizer2_type) ? native.later[rasterizer2_type][7]
                                                          : 2U * native.graphics.RasterizerState.MultisampleEnable +
                                                                native.graphics.RasterizerState.AntialiasedLineEnable,
                  mode);
    }
}

TEST_F(D3D12Stream, DynamicStateKeepsTheValueThatSettingThePipelineRestores) {
    constexpr UINT both = 0x4 | 0x8;
    stream.add(D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_FLAGS, both);
    const PsoDesc plain = must(read());
    EXPECT_TRUE(plain.state.dynamic.has(Dynamic::depth_bias) && plain.state.dynamic.has(Dynamic::primitive_restart));
    EXPECT_EQ(plain.state.d3d12, D3d12State{});
    EXPECT_EQ(Description::of(made(plain).graphics).flags(), both);

    stream.add(rasterizer1_type, rasterizer1(2))
        .add(D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_IB_STRIP_CUT_VALUE, D3D12_INDEX_BUFFER_STRIP_CUT_VALUE_0xFFFF);
    const D3D12_GRAPHICS_PIPELINE_STATE_DESC native = made(must(read())).graphics;
    EXPECT_EQ(Description::of(native).flags(), both);
    EXPECT_EQ(native.RasterizerState.DepthBias, 2);
    EXPECT_EQ(native.IBStripCutValue, D3D12_INDEX_BUFFER_STRIP_CUT_VALUE_0xFFFF);
}

TEST_F(D3D12Stream, ViewsAreAMaskWhereTheyCanBeAndDepthBoundsAreKept) {
    std::array<D3D12_VIEW_INSTANCE_LOCATION, 2> views{{{0, 0}, {0, 1}}};
    stream.add(D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_VIEW_INSTANCING,
               D3D12_VIEW_INSTANCING_DESC{2, views.data(), D3D12_VIEW_INSTANCING_FLAG_ENABLE_VIEW_INSTANCE_MASKING});
    stream.add(D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_DEPTH_STENCIL1,
               D3D12_DEPTH_STENCIL_DESC1{.DepthBoundsTestEnable = TRUE});
    EXPECT_EQ(must(read()).targets.view_mask, 3U);
    views[1] = {1, 0};
    const PsoDesc desc = must(read());
    EXPECT_THAT(desc.state.d3d12.views, testing::ElementsAre(D3d12View{}, D3d12View{1, 0}));
    EXPECT_THAT(made(desc), testing::AllOf(testing::Field(&Described::depth_bounds, true),
                                           testing::Field(&Described::view_flags, 1),
                                           testing::Field(&Described::views, testing::SizeIs(2))));
}

TEST_F(D3D12Stream, AMalformedOrUnknownSubobjectIsNamed) {
    const D3D12_PIPELINE_STATE_STREAM_DESC whole = stream.desc();
    EXPECT_TRUE(failed_with(describe({whole.SizeInBytes - 1, whole.pPipelineStateSubobjectStream}, content_resolver()),
                            Errc::invalid, "cut short"));
    EngineStream repeated =
        EngineStream(stream).add(rasterizer1_type, rasterizer1(0)).add(rasterizer2_type, rasterizer2(0));
    EXPECT_TRUE(failed_with(describe(repeated.desc(), content_resolver()), Errc::invalid, "type 28 is repeated"));
    stream.add(99, UINT{0});
    EXPECT_TRUE(failed_with(read(), Errc::unsupported, "type 99"));
}

TEST_F(D3D12Stream, ItsGoldenSpellingIsWhatWouldBeWrittenTodayAndNoPrefixOfItIsRead) {
    stream.add(rasterizer1_type, rasterizer1(1.25F)).add(depth_stencil2_type, two_faced_stencil);
    const Bytes golden = read_file(PSOCACHE_SOURCE_DIR "/tests/golden/v1-d3d12.spelling");
    EXPECT_EQ(spell(must(Description::of(stream.desc()))), golden);
    EXPECT_EQ(spell(read_spelling(golden).value()), golden);
    for (std::size_t size = 0; size < golden.size(); ++size) {
        EXPECT_FALSE(read_spelling(ByteView(golden).first(size))) << size;
    }
}

TEST_F(D3D12Stream, ASpellingCountsOnlyWhileItMeansTheSameAsItsRow) {
    PsoDesc desc = must(read());
    desc.state.d3d12.spelling = spell(must(Description::of(stream.desc())));
    EXPECT_TRUE(made(desc).from_stream);
    desc.state.raster.cull = Cull::front;
    EXPECT_FALSE(made(desc).from_stream);
    EXPECT_EQ(made(desc).graphics.RasterizerState.CullMode, D3D12_CULL_MODE_FRONT);
}

} // namespace
} // namespace pso::d3d12::test
