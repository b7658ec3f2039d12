#include "d3d12/device.hpp"
#include "d3d12/engine.hpp"
#include "d3d12/formats.hpp"
#include "d3d12/strict_device.hpp"
#include "key/names.hpp"

#include <gmock/gmock.h>

#include <random>

namespace pso::d3d12::test {
namespace {

using Graphics = D3D12_GRAPHICS_PIPELINE_STATE_DESC;

Resolver test_resolver() {
    Resolver resolver = content_resolver();
    resolver.conventions = {.semantics = {"POSITION", "NORMAL", "TEXCOORD0", "TEXCOORD1"},
                            .strip_cut = StripCut::index16};
    return resolver;
}

/// As engines write one: zeros wherever the runtime does not look.
Graphics sparse_graphics() {
    Graphics info{.VS = {"vertex", 6}, .PS = {"pixel", 5}, .SampleMask = UINT_MAX};
    info.RasterizerState = {
        .FillMode = D3D12_FILL_MODE_SOLID, .CullMode = D3D12_CULL_MODE_BACK, .DepthClipEnable = TRUE};
    info.BlendState.RenderTarget[0].RenderTargetWriteMask = D3D12_COLOR_WRITE_ENABLE_ALL;
    info.PrimitiveTopologyType = D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE;
    info.NumRenderTargets = 1;
    info.RTVFormats[0] = DXGI_FORMAT_B8G8R8A8_UNORM_SRGB;
    info.SampleDesc.Count = 1;
    return info;
}

TEST(D3D12Describe, ReadsAPlainDescription) {
    const PsoDesc expected{.program = {.stages = {{.stage = Stage::vertex, .shader = ShaderId::of("vertex")},
                                                  {.stage = Stage::fragment, .shader = ShaderId::of("pixel")}}},
                           .layout = tinted_desc().layout,
                           .state = {.raster = {.cull = Cull::back, .front_face = FrontFace::clockwise},
                                     .dynamic = StrictDevice().backend()->device().capabilities.always_dynamic},
                           .targets = {.colors = {Format::bgra8_srgb}}};
    EXPECT_EQ(must(describe(sparse_graphics(), test_resolver())), must(canonical(expected)));
}

TEST(D3D12Describe, ReadsAComputeDescription) {
    const PsoDesc desc = must(describe(D3D12_COMPUTE_PIPELINE_STATE_DESC{.CS = {"fill", 4}}, test_resolver()));
    EXPECT_EQ(desc.program, (Program{PipelineKind::compute, {{Stage::compute, ShaderId::of("fill")}}}));
    EXPECT_EQ(desc.layout, tinted_desc().layout);
}

TEST(D3D12Describe, AppendedElementsFollowTheLastOfTheirSlot) {
    constexpr UINT append = D3D12_APPEND_ALIGNED_ELEMENT;
    const D3D12_INPUT_ELEMENT_DESC elements[] = {
        {"Position", 0, DXGI_FORMAT_R32G32B32_FLOAT, 0, append},
        {"TEXCOORD", 1, DXGI_FORMAT_R8G8_UINT, 2, 4, D3D12_INPUT_CLASSIFICATION_PER_INSTANCE_DATA, 3},
        {"NORMAL", 0, DXGI_FORMAT_R8G8B8A8_SNORM, 0, append},
        {"texcoord", 0, DXGI_FORMAT_R32_FLOAT, 2, append, D3D12_INPUT_CLASSIFICATION_PER_INSTANCE_DATA, 3}};
    Graphics info = sparse_graphics();
    info.InputLayout = {elements, 4};
    const VertexInput input = must(describe(info, test_resolver())).vertex_input;
    EXPECT_THAT(input.bindings, testing::ElementsAre(VertexBinding{0}, VertexBinding{2, 0, StepRate::instance, 3}));
    EXPECT_THAT(input.attributes, testing::ElementsAre(VertexAttribute{0, 0, Format::rgb32_float, 0},
                                                       VertexAttribute{1, 0, Format::rgba8_snorm, 12},
                                                       VertexAttribute{2, 2, Format::r32_float, 8},
                                                       VertexAttribute{3, 2, Format::rg8_uint, 4}));
}

TEST(D3D12Describe, ItNamesSemanticsAndAStripCutOnlyWhereTheConventionsDoNot) {
    std::array<D3D12_INPUT_ELEMENT_DESC, 2> elements{
        {{"Tangent", 1, DXGI_FORMAT_R32_FLOAT, 0, 4}, {"POSITION", 0, DXGI_FORMAT_R16_FLOAT}}};
    Graphics info = sparse_graphics();
    info.InputLayout = {elements.data(), 2};
    info.IBStripCutValue = D3D12_INDEX_BUFFER_STRIP_CUT_VALUE_0xFFFFFFFF;
    const PsoDesc desc = must(describe(info, test_resolver()));
    EXPECT_EQ(desc.vertex_input.d3d12, (D3d12Input{{"POSITION0", "TANGENT1"}, StripCut::index32}));
    EXPECT_EQ(desc.vertex_input.attributes[1], (VertexAttribute{1, 0, Format::r32_float, 4}));
    std::swap(elements[0], elements[1]);
    EXPECT_EQ(must(describe(info, test_resolver())), desc);

    info.InputLayout.NumElements = 1;
    info.IBStripCutValue = D3D12_INDEX_BUFFER_STRIP_CUT_VALUE_0xFFFF;
    EXPECT_EQ(must(describe(info, test_resolver())).vertex_input.d3d12, D3d12Input{});
}

TEST(D3D12Describe, OnlyTheFirstTargetsBlendCountsUnlessTheyAreIndependent) {
    Graphics info = sparse_graphics();
    info.NumRenderTargets = 2;
    info.RTVFormats[1] = DXGI_FORMAT_R16_FLOAT;
    info.BlendState.RenderTarget[1].RenderTargetWriteMask = D3D12_COLOR_WRITE_ENABLE_GREEN;
    EXPECT_EQ(must(describe(info, test_resolver())).state.blend.targets[1], TargetBlend{});
    info.BlendState.IndependentBlendEnable = TRUE;
    EXPECT_EQ(must(describe(info, test_resolver())).state.blend.targets[1].write_mask, Flags<Channel>{Channel::g});
}

TEST(D3D12Describe, TestsWithNoDepthFormatRunAgainstTheBoundView) {
    Graphics info = sparse_graphics();
    info.RasterizerState.CullMode = D3D12_CULL_MODE_NONE;
    info.RTVFormats[0] = DXGI_FORMAT_R8G8B8A8_UNORM;

    const auto backend = must(create_backend({.device = gpu().device()}));
    const auto red_with = [&](const D3D12_DEPTH_STENCIL_DESC& tests) {
        info.DepthStencilState = tests;
        PsoDesc desc = must(describe(info, test_resolver()));
        desc.program = tinted_desc().program;
        desc.vertex_input = tinted_desc().vertex_input;
        return drawn_red(must(make(*backend, desc)).state.Get());
    };
    constexpr D3D12_STENCIL_OP keep = D3D12_STENCIL_OP_KEEP;
    constexpr D3D12_DEPTH_STENCILOP_DESC never{keep, keep, keep, D3D12_COMPARISON_FUNC_NEVER};
    EXPECT_EQ(red_with({}), 255);
    EXPECT_EQ(red_with({.DepthEnable = TRUE, .DepthFunc = D3D12_COMPARISON_FUNC_LESS}), 255);
    EXPECT_EQ(red_with({.DepthEnable = TRUE, .DepthFunc = D3D12_COMPARISON_FUNC_GREATER}), 0);
    EXPECT_EQ(red_with({.StencilEnable = TRUE, .FrontFace = never, .BackFace = never}), 0);
}

TEST(D3D12Describe, ADepthTestWithNoFormatThatChangesNothingKeepsTheKeyOfNoTest) {
    Graphics info = sparse_graphics();
    const PsoDesc untested = must(describe(info, test_resolver()));
    info.DepthStencilState = {.DepthEnable = TRUE, .DepthFunc = D3D12_COMPARISON_FUNC_ALWAYS};
    EXPECT_EQ(must(describe(info, test_resolver())), untested);
    info.DepthStencilState.DepthWriteMask = D3D12_DEPTH_WRITE_MASK_ALL;
    EXPECT_NE(must(describe(info, test_resolver())), untested);
}

TEST(D3D12Describe, ALogicOpOfALaterTargetIsRefusedByName) {
    Graphics info = sparse_graphics();
    info.NumRenderTargets = 2;
    info.RTVFormats[1] = DXGI_FORMAT_R32_UINT;
    info.BlendState.RenderTarget[1].LogicOpEnable = TRUE;
    EXPECT_TRUE(succeeded(describe(info, test_resolver())));
    info.BlendState.IndependentBlendEnable = TRUE;
    EXPECT_TRUE(failed_with(describe(info, test_resolver()), Errc::unsupported, "LogicOp"));
}

TEST(D3D12Describe, NothingIsDroppedSilently) {
    static const D3D12_INPUT_ELEMENT_DESC numbered{"TEXCOORD1", 0, DXGI_FORMAT_R32_FLOAT};
    struct Case {
        Errc code;
        const char* field;
        void (*edit)(Graphics&);
    };
    for (const auto& [code, field, edit] : std::initializer_list<Case>{
             {Errc::invalid, "StreamOutput", [](Graphics& g) { g.StreamOutput.NumEntries = 1; }},
             {Errc::unsupported, "SampleMask",
              [](Graphics& g) {
                  g.RasterizerState.ForcedSampleCount = 4;
                  g.SampleMask = 5;
              }},
             {Errc::unsupported, "DepthBias", [](Graphics& g) { g.RasterizerState.DepthBias = (1 << 24) + 1; }},
             {Errc::unsupported, "Flags", [](Graphics& g) { g.Flags = D3D12_PIPELINE_STATE_FLAG_TOOL_DEBUG; }},
             {Errc::unsupported, "NodeMask", [](Graphics& g) { g.NodeMask = 2; }},
             {Errc::unsupported, "RTVFormats", [](Graphics& g) { g.RTVFormats[0] = DXGI_FORMAT_BC1_UNORM; }},
             {Errc::invalid, "TEXCOORD1", [](Graphics& g) { g.InputLayout = {&numbered, 1}; }},
             {Errc::invalid, "InputLayout", [](Graphics& g) { g.InputLayout.NumElements = 1; }},
             {Errc::invalid, "CullMode", [](Graphics& g) { g.RasterizerState.CullMode = {}; }},
             {Errc::invalid, "DepthFunc", [](Graphics& g) { g.DepthStencilState.DepthEnable = TRUE; }},
             {Errc::invalid, "NumRenderTargets", [](Graphics& g) { g.NumRenderTargets = 9; }},
             {Errc::invalid, "PrimitiveTopologyType", [](Graphics& g) { g.PrimitiveTopologyType = {}; }},
             {Errc::invalid, "targets.samples", [](Graphics& g) { g.SampleDesc.Count = 0; }},
             {Errc::invalid, "vertex stage", [](Graphics& g) { g.VS = {}; }}}) {
        Graphics info = sparse_graphics();
        edit(info);
        EXPECT_TRUE(failed_with(describe(info, test_resolver()), code, field)) << field;
    }
}

TEST(D3D12Describe, PassesOnWhatTheResolverSays) {
    Resolver resolver = test_resolver();
    resolver.layout = [](ID3D12RootSignature*) { return Error{Errc::not_found, "not one of mine"}; };
    EXPECT_TRUE(failed_with(describe(sparse_graphics(), resolver), Errc::not_found, "not one of mine"));
    EXPECT_TRUE(failed_with(describe(sparse_graphics(), {}), Errc::invalid, "resolver.layout"));
}

TEST(D3D12Formats, EachDxgiFormatHasOneNameAndItsTrueSize) {
    int known = 0;
    for (unsigned number = 1; number <= DXGI_FORMAT_B4G4R4A4_UNORM; ++number) {
        const FormatInfo info = format_info(static_cast<DXGI_FORMAT>(number));
        if (info.format == Format::undefined) {
            continue;
        }
        ++known;
        EXPECT_EQ(format_info(info.format).dxgi, number);

        const D3D12_RESOURCE_DESC texel{D3D12_RESOURCE_DIMENSION_TEXTURE2D, 0, 1, 1, 1, 1, info.dxgi, {1, 0}};
        UINT64 size = 0;
        if (info.format < Format::d16_unorm &&
            Device(gpu().device()).supports(info.dxgi, D3D12_FORMAT_SUPPORT1_TEXTURE2D)) {
            gpu().device()->GetCopyableFootprints(&texel, 0, 1, 0, nullptr, nullptr, &size, nullptr);
            EXPECT_EQ(size, info.size) << key::name_of(info.format);
        }
    }
    EXPECT_EQ(known, 57);
}

/// Any state that both a description and D3D12's struct can hold.
PsoDesc random_d3d12_desc(std::mt19937& random) {
    const auto below = [&]<class T>(T limit) { return static_cast<T>(random() % static_cast<unsigned>(limit)); };
    const auto up_to = [&]<class T>(T last) { return static_cast<T>(below(static_cast<unsigned>(last) + 1)); };
    const auto flip = [&] { return below(2) == 1; };
    const auto face = [&](std::uint8_t mask) {
        constexpr StencilOp last = StencilOp::decrement_wrap;
        return StencilFace{up_to(last), up_to(last), up_to(last), up_to(Compare::always), mask, mask};
    };
    const auto equation = [&] {
        constexpr BlendFactor last = BlendFactor::one_minus_src1_alpha;
        return BlendEquation{up_to(last), up_to(last), up_to(BlendOp::max)};
    };

    PsoDesc desc = tinted_desc();
    desc.vertex_input.topology = up_to(Topology::triangle_strip);
    desc.vertex_input.primitive_restart = flip();
    desc.vertex_input.bindings[0] = {0, 20, up_to(StepRate::instance), below(3U)};
    desc.state.raster = {.cull = up_to(Cull::back),
                         .front_face = up_to(FrontFace::clockwise),
                         .polygon_mode = up_to(PolygonMode::line),
                         .depth_clamp = flip(),
                         .depth_bias = {flip(), static_cast<float>(below(9) - 4), 0.5F, 1.5F},
                         .line_mode = up_to(LineMode::smooth),
                         .conservative = up_to(Conservative::overestimate)};
    desc.state.multisample = {.alpha_to_coverage = flip(), .sample_mask = random()};
    const std::uint8_t mask = up_to(std::uint8_t{255});
    desc.state.depth_stencil = {flip(), flip(), up_to(Compare::always), false, 0, 1, flip(), face(mask), face(mask)};
    desc.targets.samples = flip() ? 4 : 1;
    if (flip()) {
        desc.vertex_input.d3d12 = {{"BINORMAL3", "WEIGHT"}, up_to(StripCut::index32)};
        desc.state.d3d12 = {
            .sample_quality = desc.targets.samples == 4 ? ~0U : 0,
            .forced_sample_count = below(2U),
            .stream_output = {{{"COLOR1", below(4U), 1, 2, 3}, {.components = 1}}, {16, below(64U)}, below(4U)}};
    }
    desc.state.blend.logic_op_enable = below(4) == 0;
    desc.state.blend.logic_op = up_to(LogicOp::set);
    desc.targets.colors.assign(below(4U), desc.state.blend.logic_op_enable ? Format::rgba8_uint : Format::rgba16_float);
    for (std::size_t i = 0; i < desc.targets.colors.size() && !desc.state.blend.logic_op_enable; ++i) {
        desc.state.blend.targets[i] = {flip(), equation(), equation(), Flags<Channel>::from_bits(below(16))};
    }
    return desc;
}

TEST(D3D12Describe, WhatItReadsMakesTheSameNativePipelineAgain) {
    const Resolver resolver = test_resolver();
    std::vector<std::string> natives;
    PsoDesc read;
    StrictDevice device({.compile = false, .on_create = [&](const Described& native) {
                             natives.push_back(native.fingerprint());
                             read = must(describe(native.graphics, resolver));
                         }});
    const auto backend = device.backend(resolver.conventions);
    for (unsigned seed = 0; seed < 500; ++seed) {
        std::mt19937 random(seed);
        const PsoDesc original = random_d3d12_desc(random);
        must(make(*backend, original));
        read.program = original.program;
        must(make(*backend, PsoDesc(read)));
        ASSERT_EQ(natives.back(), natives[natives.size() - 2]) << "seed " << seed;
    }
}

} // namespace
} // namespace pso::d3d12::test
