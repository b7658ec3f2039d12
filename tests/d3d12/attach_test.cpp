// What an attached engine's calls become on their way to the device.
#include "d3d12/engine.hpp"
#include "d3d12/strict_device.hpp"
#include "support/child_process.hpp"
#include "support/containers.hpp"

#include <psocache/d3d12_attach.hpp>

#include <gmock/gmock.h>

#include <future>

namespace pso::d3d12::test {
namespace {

ComPtr<ID3D12RootSignature> empty_signature(Attachment& attachment) {
    ComPtr<ID3D12RootSignature> signature;
    const ByteView blob = must(hlsl_source().layout(tinted_desc().layout)).bytes;
    EXPECT_EQ(attachment.CreateRootSignature(0, blob.data(), blob.size(), IID_PPV_ARGS(&signature)), S_OK);
    return signature;
}

TEST(D3D12Attach, ItNeedsADevice) {
    EXPECT_TRUE(failed_with(attach({}, {}), Errc::invalid, "config.device"));
}

TEST(D3D12Attach, TheRealDeviceDrawsTheSameFromEveryThreadColdAndPrecached) {
    const TempDir dir;
    for (const std::uint64_t missed : {3, 0}) {
        const auto attachment = must(attach({gpu().device()}, {.directory = dir.path()}));
        attachment->precaching().wait();
        const ComPtr<ID3D12RootSignature> signature = empty_signature(*attachment);
        std::vector<std::future<ComPtr<ID3D12PipelineState>>> states(6);
        for (std::size_t i = 0; i < states.size(); ++i) {
            states[i] = std::async(std::launch::async, [&, i] {
                const D3D12_GRAPHICS_PIPELINE_STATE_DESC desc =
                    engine_graphics(signature.Get(), 0.2F * static_cast<float>(i % 3));
                ComPtr<ID3D12PipelineState> state;
                EXPECT_EQ(attachment->CreateGraphicsPipelineState(&desc, IID_PPV_ARGS(&state)), S_OK);
                return state;
            });
        }
        for (std::size_t i = 0; i < states.size(); ++i) {
            EXPECT_EQ(drawn_red(states[i].get().Get()), 51 * (i % 3));
        }
        EXPECT_EQ(attachment->stats().missed, missed);
        EXPECT_EQ(attachment->stats().hit, 3 - missed);
    }
}

TEST(D3D12Attach, TheDeviceGetsTheEnginesOwnDescriptionAndTheEngineItsAnswer) {
    std::vector<std::string> asked;
    StrictDevice device(
        {.compile = false, .on_create = [&](const Described& native) { asked.push_back(native.fingerprint()); }});
    const auto attachment = must(attach({device.get()}, {}));
    const ComPtr<ID3D12RootSignature> signature = empty_signature(*attachment);
    D3D12_GRAPHICS_PIPELINE_STATE_DESC desc = engine_graphics(signature.Get());
    ComPtr<ID3D12PipelineState> state;
    EXPECT_EQ(attachment->CreateGraphicsPipelineState(&desc, IID_PPV_ARGS(&state)), S_OK);
    EXPECT_THAT(asked, testing::ElementsAre(Described{desc}.fingerprint()));
    ComPtr<ID3D12Heap> heap;
    EXPECT_EQ(attachment->CreateGraphicsPipelineState(&desc, IID_PPV_ARGS(&heap)), E_NOINTERFACE);

    desc.SampleMask = 0;
    device.settings().create = DXGI_ERROR_DEVICE_REMOVED;
    EXPECT_EQ(attachment->CreateGraphicsPipelineState(&desc, IID_PPV_ARGS(state.ReleaseAndGetAddressOf())),
              DXGI_ERROR_DEVICE_REMOVED);
    EXPECT_EQ(attachment->stats().missed, 1U) << "a failure is not recorded";

    device.settings().create = S_OK;
    EngineStream stream = EngineStream(desc).add(99, UINT{0});
    const D3D12_PIPELINE_STATE_STREAM_DESC unknown = stream.desc();
    EXPECT_EQ(attachment->CreatePipelineState(&unknown, IID_PPV_ARGS(&state)), S_OK);
    EXPECT_EQ(attachment->stats().unsupported, 1U);
}

TEST(D3D12Attach, AShaderThatMayCallAVendorsExtensionsIsNeverServedWhatAWorkerCompiled) {
    for (const Bytecode bytecode : {Bytecode::model_5_0, Bytecode::model_5_1, Bytecode::dxil}) {
        for (const bool calls : {false, true}) {
            const TempDir dir;
            const Bytes code =
                shader_container({.stage = Stage::compute, .bytecode = bytecode, .calls_extensions = calls});
            const auto own_compiles = [&](D3D12_SHADER_CACHE_SUPPORT_FLAGS caches) {
                StrictDevice device({.caches = caches, .compile = false});
                const auto attachment = must(attach({device.get()}, {.directory = dir.path()}));
                attachment->precaching().wait();
                (void)device.take_compiles();
                const D3D12_COMPUTE_PIPELINE_STATE_DESC desc{.CS = {code.data(), code.size()}};
                ComPtr<ID3D12PipelineState> state;
                EXPECT_EQ(attachment->CreateComputePipelineState(&desc, IID_PPV_ARGS(&state)), S_OK);
                return device.take_compiles();
            };
            // Another kind of cache is another identity, as after a driver update.
            EXPECT_EQ(own_compiles(D3D12_SHADER_CACHE_SUPPORT_SINGLE_PSO), 1);
            EXPECT_EQ(own_compiles(D3D12_SHADER_CACHE_SUPPORT_LIBRARY), calls ? 1 : 0);
            EXPECT_EQ(own_compiles(D3D12_SHADER_CACHE_SUPPORT_LIBRARY), 0);
        }
    }
}

TEST(D3D12Attach, TheEnginesCachedBlobServesWhatOurCacheRefuses) {
    const TempDir dir;
    StrictDevice device({.compile = false});
    ComPtr<ID3DBlob> blob;
    for (const int compiles : {1, 0}) {
        const auto attachment = must(attach({device.get()}, {.directory = dir.path()}));
        const ComPtr<ID3D12RootSignature> signature = empty_signature(*attachment);
        D3D12_GRAPHICS_PIPELINE_STATE_DESC desc = engine_graphics(signature.Get());
        desc.CachedPSO =
            blob ? D3D12_CACHED_PIPELINE_STATE{blob->GetBufferPointer(), blob->GetBufferSize()} : desc.CachedPSO;
        device.settings().load = E_INVALIDARG;
        ComPtr<ID3D12PipelineState> state;
        ASSERT_EQ(attachment->CreateGraphicsPipelineState(&desc, IID_PPV_ARGS(&state)), S_OK);
        EXPECT_EQ(device.take_compiles(), compiles);
        state->GetCachedBlob(blob.ReleaseAndGetAddressOf());
    }
}

TEST(D3D12Attach, TheExampleMissesInItsFirstLaunchAndNotInItsSecond) {
    const TempDir dir;
    for (const char* expected : {"hit 0, missed 1", "hit 1, missed 0"}) {
        const Finished finished = run({.program = sibling_program("example_d3d12_attach"), .arguments = {dir.path()}});
        EXPECT_EQ(finished.status, 0) << finished.err;
        EXPECT_THAT(finished.out, testing::StartsWith(expected));
    }
}

} // namespace
} // namespace pso::d3d12::test
