// A D3D12 renderer that keeps its own descriptions and owns its pipelines. Its second launch has them precached.
#include <psocache/d3d12_attach.hpp>

// Stands in for the engine's own device and shader compiler.
#include "headless/d3d12/gpu.hpp"

#include <cstdio>

int main(int argc, char** argv) {
    namespace engine = pso::headless::d3d;
    const auto gpu = engine::Gpu::create();
    const auto blob = engine::serialize_root_signature();
    const auto shader = engine::compile_hlsl("[numthreads(1, 1, 1)] void main() {}", "cs_5_0");
    if (argc != 2 || !gpu || !blob || !shader) {
        std::fputs("usage: example_d3d12_attach CACHE_DIRECTORY, on a machine with D3D12\n", stderr);
        return 2;
    }
    ID3D12Device* const device = gpu->device();
    const char* const directory = argv[1];
    engine::ComPtr<ID3D12RootSignature> signature;
    engine::ComPtr<ID3D12PipelineState> state;

    const auto attached = *pso::d3d12::attach({.device = device}, {.directory = directory});
    attached->precaching().wait(); // Or show its progress on a loading screen.

    // Each of these was a call on the device.
    attached->CreateRootSignature(0, blob->data(), blob->size(), IID_PPV_ARGS(&signature));
    const D3D12_COMPUTE_PIPELINE_STATE_DESC desc{signature.Get(), {shader->data(), shader->size()}};
    const HRESULT result = attached->CreateComputePipelineState(&desc, IID_PPV_ARGS(&state));

    const pso::Stats stats = attached->stats();
    std::printf("hit %u, missed %u\n", static_cast<unsigned>(stats.hit), static_cast<unsigned>(stats.missed));
    return SUCCEEDED(result) ? 0 : 1;
}
