// Library hits and living objects: on the runtime that PSOCACHE_RUNTIME names, or else on the double. Nothing here
// draws.
#include "d3d12/engine.hpp"
#include "d3d12/strict_objects.hpp"
#include "support/log_collector.hpp"
#include "support/temp_dir.hpp"

#include <psocache/d3d12_attach.hpp>
#include <psocache/psocache.h>

#include <gmock/gmock.h>

#include <filesystem>

namespace pso::d3d12::test {
namespace {

class D3D12Runtime : public testing::Test {
protected:
    [[nodiscard]] ID3D12Device* device() const { return own_runtime().empty() ? strict.get() : gpu().device(); }
    [[nodiscard]] Options options() { return {.directory = dir.path(), .log = log.sink()}; }

    /// Counts it in `alive` until the runtime has really destroyed it.
    void watch(ID3D12PipelineState* state) {
        constexpr GUID slot{0x51c0ffee, 0, 0, {1, 2, 3, 4, 5, 6, 7, 8}};
        state->SetPrivateDataInterface(slot, ComPtr<IUnknown>(new Counted<IUnknown>(watched)).Get());
    }
    [[nodiscard]] int alive() const { return watched.objects; }

    StrictState watched;
    StrictDevice strict;
    TempDir dir;
    LogCollector log;
};

TEST_F(D3D12Runtime, ALibraryHoldsWhatItHasStoredAndHandsThatOutAgain) {
    ComPtr<ID3D12Device1> with_libraries;
    ComPtr<ID3D12PipelineLibrary> library;
    ComPtr<ID3D12RootSignature> signature;
    ComPtr<ID3D12PipelineState> state;
    const ByteView blob = must(hlsl_source().layout(tinted_desc().layout)).bytes;
    ASSERT_EQ(device()->QueryInterface(IID_PPV_ARGS(&with_libraries)), S_OK);
    ASSERT_EQ(with_libraries->CreatePipelineLibrary(nullptr, 0, IID_PPV_ARGS(&library)), S_OK);
    ASSERT_EQ(device()->CreateRootSignature(0, blob.data(), blob.size(), IID_PPV_ARGS(&signature)), S_OK);
    D3D12_GRAPHICS_PIPELINE_STATE_DESC desc = engine_graphics(signature.Get());
    ASSERT_EQ(device()->CreateGraphicsPipelineState(&desc, IID_PPV_ARGS(&state)), S_OK);
    watch(state.Get());
    ASSERT_EQ(library->StorePipeline(L"one", state.Get()), S_OK);
    const ID3D12PipelineState* const stored = state.Get();
    state.Reset();
    EXPECT_EQ(alive(), 1);
    ASSERT_EQ(library->LoadGraphicsPipeline(L"one", &desc, IID_PPV_ARGS(&state)), S_OK);
    EXPECT_EQ(state.Get(), stored);

    desc.RasterizerState.CullMode = D3D12_CULL_MODE_BACK;
    EXPECT_EQ(library->LoadGraphicsPipeline(L"one", &desc, IID_PPV_ARGS(state.ReleaseAndGetAddressOf())), E_INVALIDARG);
    library.Reset();
    EXPECT_EQ(alive(), 0);
}

TEST_F(D3D12Runtime, EvictionFreesWhatWasCompiledAndWhatWasLoaded) {
    constexpr std::uint32_t count = 300;
    constexpr std::uint32_t budget = 10;
    for (const bool warm : {false, true}) {
        Options with_budget = options();
        with_budget.resident_budget = budget;
        const auto cache = Cache::open(must(create_backend({device()})), hlsl_source(), with_budget);
        for (std::uint32_t frame = 1; frame <= count + 20; ++frame) {
            PsoDesc desc = tinted_desc(static_cast<float>(frame % 30));
            desc.state.raster.depth_bias = {true, static_cast<float>(frame)};
            if (frame <= count) {
                watch(pipeline(cache->get(must(cache->declare(desc)), OnMiss::block)));
            }
            cache->end_frame({frame, frame});
        }
        EXPECT_EQ(cache->stats().cache_hits, warm ? count : 0);
        EXPECT_EQ(cache->stats().resident, budget);
        EXPECT_EQ(alive(), budget);
    }
    EXPECT_EQ(alive(), 0);
}

TEST_F(D3D12Runtime, AReloadFreesThePipelineThatItReplaces) {
    Capture capture("d3d12", options());
    const auto edit = [&](float value) {
        return capture.add_shader(must(hlsl_source().shader(fill_desc(value).program.stages[0])), "fill");
    };
    const PsoDesc desc{.program = {.kind = PipelineKind::compute, .stages = {{Stage::compute, edit(0)}}},
                       .layout = capture.add_layout(must(hlsl_source().layout(fill_desc().layout)))};
    const auto cache = Cache::open(must(create_backend({device()})), capture, options());
    const Handle handle = must(cache->declare(desc));
    std::uint64_t frame = 1;
    for (const float value : {1.0F, 2.0F, 3.0F, 1.0F, 2.0F}) {
        cache->reload(edit(value)).wait();
        watch(pipeline(cache->get(handle, OnMiss::block)));
        for (int frames = 0; frames < 3; ++frames, ++frame) {
            cache->end_frame({frame, frame});
        }
        EXPECT_EQ(alive(), 1);
    }
}

TEST_F(D3D12Runtime, WhatOnlyD3D12HasIsRecordedAndComesFromALibrary) {
    std::vector<PsoDesc> descs(8, tinted_desc());
    descs[0].targets.samples = 4;
    descs[0].state.d3d12.sample_quality = DXGI_STANDARD_MULTISAMPLE_QUALITY_PATTERN;
    descs[1].targets = {.colors = {Format::bgrx8_unorm}};
    descs[1].state.d3d12.forced_sample_count = 1;
    descs[2].targets = {.colors = {Format::a8_unorm}};
    descs[3].state.raster.depth_bias = {true, 0.5F};
    descs[3].state.d3d12.flags = {D3d12StateFlag::dynamic_depth_bias, D3d12StateFlag::dynamic_strip_cut};
    descs[4].state.depth_stencil = {.stencil_test = true,
                                    .front = {.compare = Compare::less, .compare_mask = 1},
                                    .back = {.compare = Compare::less}};
    descs[5].vertex_input.topology = Topology::triangle_fan;
    descs[5].vertex_input.primitive_restart = true;
    descs[5].vertex_input.d3d12.strip_cut = StripCut::index32;
    descs[6].state.d3d12.flags = {D3d12StateFlag::narrow_lines};
    descs[7] = named_inputs_desc();
    descs[7].vertex_input.d3d12.semantics = {"POSITION", "COLOR1"};
    for (const bool warm : {false, true}) {
        const auto cache = Cache::open(must(create_backend({device()})), hlsl_source(), options());
        cache->precache_recorded().wait();
        EXPECT_EQ(cache->stats().cache_hits, warm ? descs.size() : 0);
        for (const PsoDesc& desc : descs) {
            EXPECT_TRUE(cache->get(must(cache->declare(desc)), OnMiss::block))
                << cache->report().failures.back().error.message;
        }
        EXPECT_EQ(cache->stats().compiled, warm ? 0 : descs.size());
    }
}

class D3D12Attached : public D3D12Runtime {
protected:
    static constexpr std::uint32_t scene = 5;

    /// Precaches, and then makes the root signatures.
    void start() {
        attachment.reset();
        attachment = must(attach({device()}, options()));
        attachment->precaching().wait();
        for (const auto& [made, id] : {std::pair(std::addressof(signature), tinted_desc().layout),
                                       std::pair(std::addressof(image_signature), fill_desc().layout)}) {
            const ByteView blob = must(hlsl_source().layout(id)).bytes;
            ASSERT_EQ(attachment->CreateRootSignature(0, blob.data(), blob.size(),
                                                      IID_PPV_ARGS(made->ReleaseAndGetAddressOf())),
                      S_OK);
        }
        precached = attachment->stats();
    }

    ComPtr<ID3D12PipelineState> create(const D3D12_GRAPHICS_PIPELINE_STATE_DESC& desc) const {
        ComPtr<ID3D12PipelineState> state;
        EXPECT_EQ(attachment->CreateGraphicsPipelineState(&desc, IID_PPV_ARGS(&state)), S_OK);
        return state;
    }

    [[nodiscard]] std::vector<ComPtr<ID3D12PipelineState>> play() const {
        std::vector<ComPtr<ID3D12PipelineState>> states{create(engine_graphics(signature.Get(), 0.2F))};
        const D3D12_COMPUTE_PIPELINE_STATE_DESC compute{image_signature.Get(),
                                                        bytecode_of(fill_desc().program.stages[0]), 1};
        EXPECT_EQ(attachment->CreateComputePipelineState(&compute, IID_PPV_ARGS(&states.emplace_back())), S_OK);
        const EngineStream plain(engine_graphics(signature.Get()));
        for (EngineStream stream :
             {plain,
              EngineStream(plain).add(rasterizer1_type, rasterizer1(0.5F)).add(depth_stencil2_type, two_faced_stencil),
              EngineStream()
                  .add(D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_CS, compute.CS)
                  .add(D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_ROOT_SIGNATURE, compute.pRootSignature)}) {
            const D3D12_PIPELINE_STATE_STREAM_DESC desc = stream.desc();
            EXPECT_EQ(attachment->CreatePipelineState(&desc, IID_PPV_ARGS(&states.emplace_back())), S_OK);
        }
        return states;
    }

    /// What the engine's own creations have added to a counter.
    [[nodiscard]] std::uint64_t own(std::uint64_t Stats::* counter) const {
        return attachment->stats().*counter - precached.*counter;
    }

    void update_the_driver() {
        attachment.reset();
        for (const FileInfo& entry : must(native_storage().list(dir.path()))) {
            if (entry.name.starts_with("d3d12-")) {
                std::filesystem::remove_all(platform::widen(dir / entry.name));
            }
        }
    }

    std::unique_ptr<Attachment> attachment;
    ComPtr<ID3D12RootSignature> signature;
    ComPtr<ID3D12RootSignature> image_signature;
    Stats precached;
};

TEST_F(D3D12Attached, AfterADriverUpdateTheEnginesOwnDescriptionsAreAllHits) {
    for (const auto caches : {D3D12_SHADER_CACHE_SUPPORT_LIBRARY, D3D12_SHADER_CACHE_SUPPORT_SINGLE_PSO}) {
        strict.settings().caches = caches;
        start();
        (void)play();
        EXPECT_EQ(own(&Stats::missed), caches == D3D12_SHADER_CACHE_SUPPORT_LIBRARY ? scene : 0);
        update_the_driver();
        for (const std::uint32_t compiles : {scene, 0U}) {
            start();
            EXPECT_EQ(precached.compiled, compiles);
            (void)play();
            EXPECT_EQ(own(&Stats::cache_hits), scene);
            EXPECT_EQ(own(&Stats::compiled) + own(&Stats::missed) + own(&Stats::unsupported), 0U);
        }
        attachment.reset();
    }
}

TEST_F(D3D12Attached, TheEngineAloneOwnsWhatItGetsEvenAfterDetaching) {
    for (int launch = 0; launch < 2; ++launch) {
        start();
        std::vector<ComPtr<ID3D12PipelineState>> states = play();
        for (const auto& state : states) {
            watch(state.Get());
        }
        states.resize(1);
        EXPECT_EQ(alive(), 1);
        attachment.reset();
        EXPECT_EQ(alive(), 1);
    }
    EXPECT_EQ(alive(), 0);
}

TEST_F(D3D12Attached, WhatNoRowCanHoldIsPassedThroughNamedAndStillCached) {
    for (const bool warm : {false, true}) {
        start();
        D3D12_GRAPHICS_PIPELINE_STATE_DESC desc = engine_graphics(signature.Get());
        desc.RasterizerState.DepthBias = (1 << 24) + 1;
        EXPECT_TRUE(create(desc));
        EXPECT_EQ(own(&Stats::unsupported), 1U);
        EXPECT_THAT(attachment->report().failures.at(0).error.message, testing::HasSubstr("DepthBias"));
        if (own_runtime().empty()) {
            EXPECT_EQ(strict.take_compiles(), warm ? 0 : 1);
        }
    }
    const ComPtr<ID3D12RootSignature> unseen =
        must(gpu().root_signature(must(hlsl_source().layout(tinted_desc().layout)).bytes));
    EXPECT_TRUE(create(engine_graphics(unseen.Get())));
    EXPECT_THAT(
        attachment->report().failures,
        testing::Contains(testing::Field(
            &Report::Failure::error,
            testing::Field(&Error::message, testing::HasSubstr("root signature was not created through psocache")))));
}

TEST_F(D3D12Attached, UninitialisedMembersThatTheRuntimeIgnoresAddNoRows) {
    for (std::uint8_t launch = 0; launch < 3; ++launch) {
        start();
        D3D12_GRAPHICS_PIPELINE_STATE_DESC desc = engine_graphics(signature.Get());
        std::memset(&desc.BlendState.RenderTarget[5], 0xc0 + launch, sizeof(D3D12_RENDER_TARGET_BLEND_DESC));
        EXPECT_TRUE(create(desc));
    }
    attachment.reset();
    EXPECT_EQ(must(List::load(dir / "recorded.psolist")).size(), 1U);
}

TEST_F(D3D12Attached, TheEnginesOwnCachedBlobGetsTheRuntimesAnswer) {
    start();
    D3D12_GRAPHICS_PIPELINE_STATE_DESC desc = engine_graphics(signature.Get());
    const Bytes stale(256, std::byte{7});
    desc.CachedPSO = {stale.data(), stale.size()};
    ComPtr<ID3D12PipelineState> state;
    const HRESULT refusal = device()->CreateGraphicsPipelineState(&desc, IID_PPV_ARGS(&state));
    EXPECT_TRUE(FAILED(refusal));
    EXPECT_EQ(attachment->CreateGraphicsPipelineState(&desc, IID_PPV_ARGS(&state)), refusal);

    desc.CachedPSO = {};
    ComPtr<ID3DBlob> blob;
    ASSERT_EQ(create(desc)->GetCachedBlob(&blob), S_OK);
    desc.CachedPSO = {blob->GetBufferPointer(), blob->GetBufferSize()};
    EXPECT_EQ(device()->CreateGraphicsPipelineState(&desc, IID_PPV_ARGS(&state)), S_OK);
}

TEST_F(D3D12Attached, TheCHeaderRecordsAndPrecaches) {
    const std::string directory = dir.path();
    const psocache_d3d12_device given{sizeof(given), device()};
    const psocache_options settings{sizeof(settings), directory.c_str()};
    const ByteView blob = must(hlsl_source().layout(tinted_desc().layout)).bytes;
    for (const std::uint64_t hits : {0, 1}) {
        psocache_attachment* const attached = psocache_d3d12_attach(&given, &settings);
        psocache_wait(attached);
        ComPtr<ID3D12PipelineState> state;
        ASSERT_EQ(psocache_d3d12_create_root_signature(attached, 0, blob.data(), blob.size(),
                                                       IID_PPV_ARGS(signature.ReleaseAndGetAddressOf())),
                  S_OK);
        const D3D12_GRAPHICS_PIPELINE_STATE_DESC desc = engine_graphics(signature.Get());
        EXPECT_EQ(psocache_d3d12_create_graphics_pipeline_state(attached, &desc, IID_PPV_ARGS(&state)), S_OK);
        psocache_status status{sizeof(status)};
        psocache_get_status(attached, &status);
        EXPECT_EQ(status.hit, hits);
        EXPECT_EQ(status.missed, 1 - hits);
        psocache_detach(attached);
    }
    EXPECT_EQ(psocache_d3d12_create_state_object(nullptr, nullptr, {}, nullptr), E_INVALIDARG);
}

} // namespace
} // namespace pso::d3d12::test
