// What reaches D3D12 for a description, and what is refused.
#include "d3d12/command_log.hpp"
#include "d3d12/strict_device.hpp"
#include "dxbc/conventions.hpp"
#include "platform/process.hpp"

#include <gmock/gmock.h>

namespace pso::d3d12::test {
namespace {

using testing::ElementsAre;

using Edit = void (*)(PsoDesc&);

PsoDesc edited(Edit edit) {
    PsoDesc desc = tinted_desc();
    edit(desc);
    return desc;
}

void make_mesh(PsoDesc& desc) {
    desc.program.kind = PipelineKind::mesh;
    desc.program.stages[0].stage = Stage::mesh;
}

void tessellate(PsoDesc& desc, std::uint32_t patch_size) {
    desc.program.stages.push_back({.stage = Stage::tess_control, .shader = ShaderId::of("hull")});
    desc.program.stages.push_back({.stage = Stage::tess_evaluation, .shader = ShaderId::of("domain")});
    desc.vertex_input.topology = Topology::patch_list;
    desc.vertex_input.patch_size = patch_size;
}

void use_stencil(PsoDesc& desc, StencilFace front, StencilFace back) {
    desc.state.depth_stencil = {.stencil_test = true, .front = front, .back = back};
}

/// Runs `inspect` on what the device is asked for.
void inspect_native(const PsoDesc& desc, const std::function<void(const Described&)>& inspect,
                    const Conventions& conventions = {}) {
    StrictDevice device({.compile = false, .on_create = inspect});
    must(make(*device.backend(conventions), desc));
    EXPECT_EQ(device.take_compiles(), 1);
}

TEST(D3D12Backend, MakesGraphicsAndComputePipelinesOnTheRealDevice) {
    const auto backend = must(create_backend({.device = gpu().device()}));
    EXPECT_EQ(drawn_red(must(make(*backend, tinted_desc(0.2F))).state.Get()), 51);
    EXPECT_TRUE(succeeded(make(*backend, fill_desc())));
}

TEST(D3D12Backend, NeedsADeviceAndSemanticsThatMakeSense) {
    EXPECT_TRUE(failed_with(create_backend({}), Errc::invalid, "config.device"));
    for (const char* wrong : {"12", "2D", "TEX COORD", "COLOR99999999999", "position0"}) {
        EXPECT_TRUE(failed_with(create_backend({gpu().device(), {.semantics = {"POSITION", wrong}}}), Errc::invalid,
                                "semantics[1]"))
            << wrong;
    }
}

TEST(D3D12Backend, TheEngineMayNameTheSemanticOfEachLocation) {
    const auto backend = must(create_backend({gpu().device(), {.semantics = {"Position", "COLOR1"}}}));
    EXPECT_EQ(drawn_red(must(make(*backend, named_inputs_desc())).state.Get()), 255);

    PsoDesc beyond = named_inputs_desc();
    beyond.vertex_input.attributes[1].location = 2;
    EXPECT_TRUE(failed_with(make(*backend, beyond), Errc::unsupported, "vertex_input.attributes[1].location"));
}

TEST(D3D12Backend, APsoMayNameItsOwnSemantics) {
    const auto backend = must(create_backend({gpu().device(), {.semantics = {"NORMAL"}}}));
    PsoDesc desc = named_inputs_desc();
    desc.vertex_input.d3d12.semantics = {"POSITION", "COLOR1"};
    EXPECT_EQ(drawn_red(must(make(*backend, desc)).state.Get()), 255);
}

TEST(D3D12Backend, RowsThatNoLongerFitCompiledShadersAreToldApart) {
    const auto backend = must(create_backend({.device = gpu().device()}));
    const auto fit = [&](const PsoDesc& desc) {
        std::vector<Input> shaders;
        shaders.reserve(desc.program.stages.size());
        for (const ShaderStage& stage : desc.program.stages) {
            shaders.push_back({must(hlsl_source().shader(stage)).bytes});
        }
        return backend->fits(
            {.desc = desc, .shaders = shaders, .layout = {must(hlsl_source().layout(desc.layout)).bytes}});
    };
    EXPECT_TRUE(succeeded(fit(tinted_desc())));
    EXPECT_TRUE(succeeded(fit(fill_desc())));
    EXPECT_TRUE(failed_with(fit(named_inputs_desc()), Errc::invalid, "reads POSITION0"));
    PsoDesc unbound = fill_desc();
    unbound.layout = tinted_desc().layout;
    EXPECT_TRUE(failed_with(fit(unbound), Errc::invalid, "register(u0, space0)"));
}

TEST(D3D12Backend, ConventionsSurviveAPack) {
    const Conventions conventions{{"position", "", "TEXCOORD12"}, StripCut::index32, 2};
    const std::vector<std::string> names = feature_names(conventions);
    EXPECT_THAT(names, ElementsAre("location0=POSITION0", "location2=TEXCOORD12", "node_mask=2", "strip_cut=index32"));
    EXPECT_EQ(feature_names(must(dxbc::conventions_from(names))), names);
    for (const char* wrong : {"depthClamp", "location4000000000=A", "strip_cut=8", "node_mask=", ""}) {
        EXPECT_TRUE(failed_with(dxbc::conventions_from(std::array{std::string(wrong)}), Errc::invalid, wrong));
    }
}

TEST(D3D12Backend, IdentityCoversTheAdapterRuntimeAndConventions) {
    const DeviceInfo info = must(create_backend({.device = gpu().device()}))->device();
    EXPECT_FALSE(info.name.empty());
    EXPECT_EQ(info.identity.api, "d3d12");
    EXPECT_NE(info.identity.vendor_id, 0U);
    EXPECT_NE(info.identity.driver_version, 0U);
    EXPECT_NE(info.identity.driver_build, ContentHash::of(ByteView()));
    EXPECT_EQ(info.identity.translated, platform::is_translated());

    EXPECT_EQ(must(create_backend({.device = gpu().device()}))->device().identity, info.identity);
    for (const Conventions& other :
         {Conventions{.semantics = {"POSITION"}}, Conventions{.strip_cut = StripCut::index16}}) {
        EXPECT_NE(must(create_backend({gpu().device(), other}))->device().identity, info.identity);
    }
}

TEST(D3D12Backend, BytesThatAreNotD3D12sNeverReachTheDriver) {
    StrictDevice device;
    const auto backend = device.backend();
    const PsoDesc desc = fill_desc();
    const ByteView whole = must(hlsl_source().shader(desc.program.stages[0])).bytes;
    for (const ByteView bytes : {ByteView(), whole.first(whole.size() - 1), whole.subspan(4)}) {
        const Input shader{bytes};
        EXPECT_TRUE(
            failed_with(backend->create({.desc = desc, .shaders = {&shader, 1}}), Errc::invalid, "compute shader"));
        EXPECT_TRUE(failed_with(backend->prepare(AssetKind::layout, bytes), Errc::invalid, "root signature"));
    }
    EXPECT_EQ(device.take_compiles(), 0);
}

TEST(D3D12Backend, DriverErrorsKeepTheirKind) {
    StrictDevice device;
    const auto backend = device.backend();
    device.settings().create = E_OUTOFMEMORY;
    EXPECT_TRUE(failed_with(make(*backend, tinted_desc()), Errc::out_of_memory));
    device.settings().create = E_INVALIDARG;
    EXPECT_TRUE(failed_with(make(*backend, tinted_desc()), Errc::failed, "E_INVALIDARG"));
    device.settings().removed = DXGI_ERROR_DEVICE_HUNG;
    EXPECT_TRUE(failed_with(make(*backend, tinted_desc()), Errc::device_lost, "DXGI_ERROR_DEVICE_HUNG"));
}

TEST(D3D12Backend, TheLabelBecomesTheDebugName) {
    StrictDevice device;
    const Made made = must(make(*device.backend(), tinted_desc(), nullptr, "skála 岩"));
    std::array<wchar_t, 32> name{};
    UINT size = sizeof(name);
    made.state->GetPrivateData({}, &size, name.data());
    EXPECT_EQ(platform::narrow(name.data()), "skála 岩");
}

TEST(D3D12Backend, TheHookTurnsExtensionBytesIntoState) {
    UINT forced = 0;
    StrictDevice device({.compile = false, .on_create = [&](const Described& desc) {
                             forced = desc.graphics.RasterizerState.ForcedSampleCount;
                         }});
    const auto backend = device.backend({}, [](const PsoDesc& desc, NativeInfo info, const auto& create) {
        info.graphics->RasterizerState.ForcedSampleCount = std::to_integer<UINT>(desc.state.extension.at(0));
        return create();
    });
    must(make(*backend, edited([](PsoDesc& d) { d.state.extension = {std::byte{4}}; })));
    EXPECT_EQ(forced, 4U);
    must(make(*backend, tinted_desc()));
    EXPECT_EQ(forced, 0U);
}

struct Refused {
    const char* field;
    Edit edit;
};

void expect_refused(const StrictSettings& settings, std::initializer_list<Refused> cases) {
    StrictDevice device(settings);
    const auto backend = device.backend();
    for (const auto& [field, edit] : cases) {
        EXPECT_TRUE(failed_with(make(*backend, edited(edit)), Errc::unsupported, field)) << field;
        EXPECT_TRUE(failed_with(backend->foldable(must(canonical(edited(edit)))), Errc::unsupported, field)) << field;
    }
    EXPECT_EQ(device.take_compiles(), 0);
}

TEST(D3D12Backend, WhatD3D12CannotExpressIsUnsupportedByName) {
    expect_refused(
        {},
        {
            {"program.flags", [](PsoDesc& d) { d.program.flags = {ProgramFlag::color_feedback_loop}; }},
            {"program.flags",
             [](PsoDesc& d) { d.program = {.flags = {ProgramFlag::library}, .parts = {Part::output}}; }},
            {"d3d12.semantics[1]", [](PsoDesc& d) { d.vertex_input.d3d12.semantics = {"POSITION", "position0"}; }},
            {"forced_sample_count", [](PsoDesc& d) { d.state.d3d12.forced_sample_count = 3; }},
            {"at quality 9", [](PsoDesc& d) { d.state.d3d12.sample_quality = 9; }},
            {"outputs[0]", [](PsoDesc& d) { d.state.d3d12.stream_output.outputs = {{"no name"}}; }},
            {"program.extension", [](PsoDesc& d) { d.program.extension.resize(1); }},
            {"state.extension", [](PsoDesc& d) { d.state.extension.resize(1); }},
            {"cannot set cull|depth_test", [](PsoDesc& d) { d.state.dynamic = {Dynamic::cull, Dynamic::depth_test}; }},
            {"vertex_input.patch_size", [](PsoDesc& d) { tessellate(d, 33); }},
            {"vertex_input.primitive_restart", [](PsoDesc& d) { d.vertex_input.primitive_restart = true; }},
            {"vertex_input.bindings[1].binding",
             [](PsoDesc& d) { d.vertex_input.bindings.push_back({.binding = 32}); }},
            {"attributes[1].format", [](PsoDesc& d) { d.vertex_input.attributes[1].format = Format::rgb8_unorm; }},
            {"attributes[1].offset", [](PsoDesc& d) { d.vertex_input.attributes[1].offset = 2048; }},
            {"raster.cull", [](PsoDesc& d) { d.state.raster.cull = Cull::both; }},
            {"raster.polygon_mode", [](PsoDesc& d) { d.state.raster.polygon_mode = PolygonMode::point; }},
            {"raster.depth_range", [](PsoDesc& d) { d.state.raster.depth_range = DepthRange::negative_one_to_one; }},
            {"raster.depth_clip", [](PsoDesc& d) { d.state.raster.depth_clip = DepthClip::off; }},
            {"raster.line_width",
             [](PsoDesc& d) { d.state.raster = {.polygon_mode = PolygonMode::line, .line_width = 2}; }},
            {"raster.line_stipple",
             [](PsoDesc& d) { d.state.raster = {.polygon_mode = PolygonMode::line, .line_stipple = {true}}; }},
            {"raster.provoking_vertex", [](PsoDesc& d) { d.state.raster.provoking_vertex = ProvokingVertex::last; }},
            {"raster.conservative", [](PsoDesc& d) { d.state.raster.conservative = Conservative::underestimate; }},
            {"raster.overestimation",
             [](PsoDesc& d) { d.state.raster = {.conservative = Conservative::overestimate, .overestimation = 1}; }},
            {"raster.domain_origin",
             [](PsoDesc& d) {
                 tessellate(d, 3);
                 d.state.raster.domain_origin = DomainOrigin::lower_left;
             }},
            {"raster.stream", [](PsoDesc& d) { d.state.raster.stream = 1; }},
            {"viewports.count", [](PsoDesc& d) { d.state.viewports.count = 17; }},
            {"viewports.fixed", [](PsoDesc& d) { d.state.viewports.fixed = {{.y = 8, .width = 8, .height = -8}}; }},
            {"alpha_to_one", [](PsoDesc& d) { d.state.multisample.alpha_to_one = true; }},
            {"sample_shading",
             [](PsoDesc& d) {
                 d.targets.samples = 4;
                 d.state.multisample.sample_shading = true;
             }},
            {"logic_op_enable", [](PsoDesc& d) { d.state.blend.logic_op_enable = true; }},
            {"blend.targets[0].enable",
             [](PsoDesc& d) {
                 d.targets.colors = {Format::r32_uint};
                 d.state.blend.targets[0].enable = true;
             }},
            {"shading_rate", [](PsoDesc& d) { d.state.shading_rate = {4, 1}; }},
            {"targets.colors[1]", [](PsoDesc& d) { d.targets.colors.push_back(Format::rgba64_float); }},
            {"targets.stencil", [](PsoDesc& d) { d.targets = {.stencil = Format::s8_uint}; }},
            {"targets.samples", [](PsoDesc& d) { d.targets.samples = 64; }},
            {"targets.view_mask", [](PsoDesc& d) { d.targets.view_mask = 0b101; }},
            {"targets.view_mask", [](PsoDesc& d) { d.targets.view_mask = 0b11111; }},
            {"targets.pass", [](PsoDesc& d) { d.targets = {.pass = PassId::of("no formats")}; }},
        });
}

TEST(D3D12Backend, WhatOnlyThisDeviceLacksIsUnsupportedThereAlone) {
    static constexpr StencilFace tests{.compare = Compare::equal};
    const std::initializer_list<Refused> cases{
        {"cannot set depth_bias",
         [](PsoDesc& d) { d.state = {.raster = {.depth_bias = {true}}, .dynamic = {Dynamic::depth_bias}}; }},
        {"vertex_input.topology", [](PsoDesc& d) { d.vertex_input.topology = Topology::triangle_fan; }},
        {"depth_bias.constant", [](PsoDesc& d) { d.state.raster.depth_bias = {true, 1.25F}; }},
        {"back.compare_mask", [](PsoDesc& d) { use_stencil(d, tests, {.compare = Compare::less, .compare_mask = 1}); }},
        {"back.reference", [](PsoDesc& d) { use_stencil(d, tests, {.pass = StencilOp::replace, .reference = 1}); }},
        {"back.write_mask",
         [](PsoDesc& d) { use_stencil(d, {.fail = StencilOp::zero}, {.pass = StencilOp::zero, .write_mask = 1}); }},
        {"cannot set primitive_restart", [](PsoDesc& d) { d.state.dynamic = {Dynamic::primitive_restart}; }},
        {"narrow_lines", [](PsoDesc& d) { d.state.d3d12.flags = {D3d12StateFlag::narrow_lines}; }},
        {"state.d3d12.views", [](PsoDesc& d) { d.state.d3d12.views = {{1, 0}}; }},
        {"mesh shaders", make_mesh},
        {"targets.view_mask", [](PsoDesc& d) { d.targets.view_mask = 3; }},
        {"depth_bounds_test", [](PsoDesc& d) { d.state.depth_stencil.depth_bounds_test = true; }},
        {"raster.conservative", [](PsoDesc& d) { d.state.raster.conservative = Conservative::overestimate; }},
        {"attributes[1].offset", [](PsoDesc& d) { d.vertex_input.attributes[1].offset = 17; }},
        {"constant_alpha", [](PsoDesc& d) { d.state.blend.targets[0] = {true, {BlendFactor::constant_alpha}}; }},
        {"logic ops",
         [](PsoDesc& d) {
             d.targets.colors = {Format::r32_uint};
             d.state.blend.logic_op_enable = true;
         }},
        {"2x2", [](PsoDesc& d) { d.state.shading_rate = {2, 2}; }},
        {"combiners", [](PsoDesc& d) { d.state.shading_rate.attachment = RateCombiner::replace; }},
        {"program.flags", [](PsoDesc& d) { d.program.flags = {ProgramFlag::shading_rate_attachment}; }},
    };
    expect_refused({.modern = false}, cases);

    StrictDevice modern({.compile = false});
    for (const auto& [field, edit] : cases) {
        EXPECT_TRUE(succeeded(make(*modern.backend(), edited(edit)))) << field;
    }
}

TEST(D3D12Backend, StateWithNoEffectIsNoReasonToRefuse) {
    const auto backend = must(create_backend({.device = gpu().device()}));
    PsoDesc desc = tinted_desc();
    desc.state.dynamic = {Dynamic::line_width, Dynamic::depth_bias, Dynamic::stencil_write_mask};
    EXPECT_TRUE(succeeded(make(*backend, desc)));

    desc = tinted_desc();
    use_stencil(desc, {}, {.pass = StencilOp::replace, .compare = Compare::less, .compare_mask = 3, .write_mask = 5});
    inspect_native(desc, [](const Described& native) {
        EXPECT_EQ(native.graphics.DepthStencilState.StencilReadMask, 3);
        EXPECT_EQ(native.graphics.DepthStencilState.StencilWriteMask, 5);
    });
}

TEST(D3D12Backend, VertexInputReachesTheDriverElementByElement) {
    PsoDesc desc = tinted_desc();
    desc.vertex_input = {.bindings = {{.binding = 3, .rate = StepRate::instance, .divisor = 5}},
                         .attributes = {{7, 3, Format::a2b10g10r10_unorm, 12}},
                         .topology = Topology::line_strip,
                         .primitive_restart = true};
    const auto inspect = [](const Described& native) {
        ASSERT_EQ(native.graphics.InputLayout.NumElements, 1U);
        EXPECT_THAT(*native.graphics.InputLayout.pInputElementDescs,
                    testing::FieldsAre(testing::StrEq("TEXCOORD"), 7, DXGI_FORMAT_R10G10B10A2_UNORM, 3, 12,
                                       D3D12_INPUT_CLASSIFICATION_PER_INSTANCE_DATA, 5));
        EXPECT_EQ(native.graphics.PrimitiveTopologyType, D3D12_PRIMITIVE_TOPOLOGY_TYPE_LINE);
        EXPECT_EQ(native.graphics.IBStripCutValue, D3D12_INDEX_BUFFER_STRIP_CUT_VALUE_0xFFFFFFFF);
        EXPECT_FALSE(native.from_stream);
    };
    inspect_native(desc, inspect, {.strip_cut = StripCut::index32});
}

TEST(D3D12Backend, MeshPipelinesGoThroughAStream) {
    PsoDesc desc = edited(make_mesh);
    desc.program.stages.push_back({.stage = Stage::task, .shader = ShaderId::of("named inputs")});
    const ByteView mesh = must(hlsl_source().shader(desc.program.stages[0])).bytes;
    const ByteView task = must(hlsl_source().shader(desc.program.stages[2])).bytes;
    inspect_native(desc, [&](const Described& native) {
        EXPECT_THAT(native.mesh, testing::FieldsAre(mesh.data(), mesh.size()));
        EXPECT_THAT(native.task, testing::FieldsAre(task.data(), task.size()));
        EXPECT_NE(native.graphics.PS.BytecodeLength, 0U);
        EXPECT_EQ(native.graphics.VS.BytecodeLength, 0U);
        EXPECT_EQ(native.graphics.InputLayout.NumElements, 0U);
    });
}

TEST(D3D12Backend, AStreamAddsViewsAndDepthBoundsAndChangesNothingElse) {
    PsoDesc desc = edited([](PsoDesc& d) { tessellate(d, 4); });
    desc.program.stages.push_back({.stage = Stage::geometry, .shader = ShaderId::of("named inputs")});
    desc.state.raster = {.cull = Cull::front, .depth_bias = {true, 3, 0.5F, 2}};
    desc.state.multisample.sample_mask = 0b0110;
    desc.state.blend.targets[0] = {true, {BlendFactor::dst_color}};
    desc.targets.samples = 4;
    use_stencil(desc, {.pass = StencilOp::invert}, {.fail = StencilOp::zero});
    std::string classic;
    inspect_native(desc, [&](const Described& native) { classic = native.fingerprint(); });

    desc.state.depth_stencil.depth_bounds_test = true;
    desc.targets.view_mask = 0b111;
    inspect_native(desc, [&](const Described& native) {
        EXPECT_TRUE(native.depth_bounds);
        ASSERT_EQ(native.views.size(), 3U);
        EXPECT_THAT(native.views[2], testing::FieldsAre(0, 2));
        EXPECT_EQ(Described{native.graphics}.fingerprint(), classic);
    });
}

TEST(D3D12Backend, SetsOnTheCommandListExactlyTheStatesAskedFor) {
    const StrictDevice device;
    const auto backend = device.backend();
    const VertexInput input{.topology = Topology::patch_list, .patch_size = 3};
    RenderState state{.viewports = {.fixed = {{1, 2, 3, 4, 0.25F, 0.5F}}, .fixed_scissors = {{5, 6, 7, UINT32_MAX}}},
                      .depth_stencil = {.min_depth_bounds = 0.125F,
                                        .max_depth_bounds = 0.75F,
                                        .back = {.compare = Compare::less, .reference = 9}},
                      .blend = {.constants = {0, 0.25F, 0.5F, 1}},
                      .shading_rate = {4, 2, RateCombiner::max, RateCombiner::multiply}};
    const DynamicSet all = backend->device().capabilities.always_dynamic;
    CommandLog log;
    backend->set_state(log.commands(), all, input, state, 1);
    EXPECT_THAT(log.take(), ElementsAre("IASetPrimitiveTopology 35", "OMSetFrontAndBackStencilRef 0 9",
                                        "OMSetBlendFactor 0 0.25 0.5 1", "RSSetViewports 1: 1 2 3 4 0.25 0.5",
                                        "RSSetScissorRects 1: 5 6 12 2147483647", "OMSetDepthBounds 0.125 0.75",
                                        "RSSetShadingRate 9 3 4"));

    backend->set_state(log.commands(), {Dynamic::topology}, {.topology = Topology::triangle_fan}, state, 1);
    EXPECT_THAT(log.take(), ElementsAre("IASetPrimitiveTopology 6"));

    const StrictDevice older({.modern = false});
    older.backend()->set_state(log.commands(), {Dynamic::stencil_reference}, input, state, 1);
    EXPECT_THAT(log.take(), ElementsAre("OMSetStencilRef 9"));

    state = {.dynamic = {Dynamic::patch_size}};
    older.backend()->set_state(log.commands(), all - state.dynamic, input, state, 1);
    EXPECT_THAT(log.take(), ElementsAre("OMSetStencilRef 0", "OMSetBlendFactor 0 0 0 0"));
}

} // namespace
} // namespace pso::d3d12::test
