// One load of a scene on D3D12, in milliseconds. run.sh starts it once for each measurement.
#include "base/text.hpp"
#include "headless/d3d12/gpu.hpp"

#include <psocache/d3d12.hpp>
#include <psocache/pack.hpp>
#include <psocache/psocache.hpp>

#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

namespace {

using namespace pso;
namespace d3d = headless::d3d;
using d3d::ComPtr;
using Clock = std::chrono::steady_clock;

void require(bool holds, const std::string& problem) {
    if (!holds) {
        throw std::runtime_error(problem);
    }
}

template <class T>
T must(Result<T> result) { // NOLINT(performance-unnecessary-value-param): moved from, unless T is void
    require(static_cast<bool>(result), result ? "" : result.error().message);
    if constexpr (!std::is_void_v<T>) {
        return *std::move(result);
    }
}

double ms_since(Clock::time_point start) {
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

/// Programs with a pixel shader each, in 2 blend modes and 2 cull modes. A program's PSOs are adjacent in the list.
void write_scene(std::uint32_t pipelines) {
    Pack pack("d3d12");
    const auto add = [&](Stage stage, const std::string& text, const char* profile) {
        pack.add(ShaderId::of(text), {.bytes = must(d3d::compile_hlsl(text, profile))});
        return ShaderStage{stage, ShaderId::of(text)};
    };
    pack.add(LayoutId::of("empty"), {.bytes = must(d3d::serialize_root_signature())});
    const ShaderStage vertex =
        add(Stage::vertex, "float4 main(float4 p : TEXCOORD0) : SV_Position { return p; }", "vs_5_0");
    std::mt19937 random(pipelines);
    std::uniform_real_distribution<float> number(0.5F, 2.0F);
    List list;
    while (list.size() < pipelines) {
        std::string text = "float4 main(float4 position : SV_Position) : SV_Target { float4 v = position;";
        for (int step = 0; step < 48; ++step) {
            text += fmt::format(" v = v.yzwx * {:f} - v * v.wxyz + {:f};", number(random), number(random));
        }
        PsoDesc desc{.program = {.stages = {vertex, add(Stage::fragment, text + " return v; }", "ps_5_0")}},
                     .layout = LayoutId::of("empty"),
                     .vertex_input = {.bindings = {{}}, .attributes = {{.format = Format::rgba32_float}}},
                     .targets = {.colors = {Format::rgba8_unorm}}};
        for (int variant = 0; variant < 4; ++variant) {
            desc.state.raster.cull = variant % 2 == 0 ? Cull::none : Cull::back;
            desc.state.blend.targets[0] = {.enable = variant >= 2, .color = {BlendFactor::one, BlendFactor::one}};
            must(list.add(desc));
        }
    }
    must(list.save("scene.psolist"));
    must(pack.save("scene.psopack"));
}

/// The time includes reading and checking the list, the pack and the cache.
double load_with_psocache(const d3d::Gpu& gpu, bool warm, std::uint32_t threads) {
    if (!warm) {
        std::filesystem::remove_all("psocache");
    }
    std::unique_ptr<Backend> backend = must(d3d12::create_backend({gpu.device()}));
    const Clock::time_point start = Clock::now();
    const List list = must(List::load("scene.psolist"));
    Pack pack = must(Pack::load("scene.psopack"));
    const auto cache = Cache::open(std::move(backend), pack, {.directory = "psocache", .workers = {.cap = threads}});
    cache->precache(list).wait();
    const double ms = ms_since(start);
    require((warm ? cache->stats().cache_hits : cache->stats().compiled) == list.size(),
            warm ? "not all were hits" : "not all were compiled");
    return ms;
}

D3D12_GRAPHICS_PIPELINE_STATE_DESC native_desc(const PsoDesc& desc, Pack& pack, ID3D12RootSignature* signature) {
    static constexpr D3D12_INPUT_ELEMENT_DESC position{"TEXCOORD", 0, DXGI_FORMAT_R32G32B32A32_FLOAT};
    const ByteView vertex = must(pack.shader(desc.program.stages[0])).bytes;
    const ByteView pixel = must(pack.shader(desc.program.stages[1])).bytes;
    D3D12_GRAPHICS_PIPELINE_STATE_DESC native{.pRootSignature = signature,
                                              .VS = {vertex.data(), vertex.size()},
                                              .PS = {pixel.data(), pixel.size()},
                                              .SampleMask = UINT_MAX,
                                              .RasterizerState = {.FillMode = D3D12_FILL_MODE_SOLID,
                                                                  .CullMode = desc.state.raster.cull == Cull::back
                                                                                  ? D3D12_CULL_MODE_BACK
                                                                                  : D3D12_CULL_MODE_NONE,
                                                                  .FrontCounterClockwise = TRUE,
                                                                  .DepthClipEnable = TRUE},
                                              .InputLayout = {&position, 1},
                                              .PrimitiveTopologyType = D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE,
                                              .NumRenderTargets = 1,
                                              .RTVFormats = {DXGI_FORMAT_R8G8B8A8_UNORM},
                                              .SampleDesc = {1, 0}};
    native.BlendState.RenderTarget[0] = {desc.state.blend.targets[0].enable,
                                         FALSE,
                                         D3D12_BLEND_ONE,
                                         D3D12_BLEND_ONE,
                                         D3D12_BLEND_OP_ADD,
                                         D3D12_BLEND_ONE,
                                         D3D12_BLEND_ZERO,
                                         D3D12_BLEND_OP_ADD,
                                         D3D12_LOGIC_OP_NOOP,
                                         D3D12_COLOR_WRITE_ENABLE_ALL};
    return native;
}

/// A plain thread pool over one library. Its descriptions are built beforehand, and its blob is not checked.
double load_bare(const d3d::Gpu& gpu, bool warm, std::uint32_t threads) {
    const List list = must(List::load("scene.psolist"));
    Pack pack = must(Pack::load("scene.psopack"));
    const ComPtr<ID3D12RootSignature> signature =
        must(gpu.root_signature(must(pack.layout(LayoutId::of("empty"))).bytes));
    std::vector<D3D12_GRAPHICS_PIPELINE_STATE_DESC> descs;
    descs.reserve(list.size());
    for (std::size_t row = 0; row < list.size(); ++row) {
        descs.push_back(native_desc(must(list.desc(row)), pack, signature.Get()));
    }
    ComPtr<ID3D12Device1> device;
    require(SUCCEEDED(gpu.device()->QueryInterface(IID_PPV_ARGS(&device))), "the runtime has no pipeline libraries");

    const Clock::time_point start = Clock::now();
    std::vector<char> blob(warm ? std::filesystem::file_size("bare.bin") : 0);
    std::ifstream("bare.bin", std::ios::binary).read(blob.data(), std::ssize(blob));
    ComPtr<ID3D12PipelineLibrary> library;
    require(SUCCEEDED(device->CreatePipelineLibrary(blob.data(), blob.size(), IID_PPV_ARGS(&library))),
            "the library was refused");
    std::vector<ComPtr<ID3D12PipelineState>> states(descs.size());
    std::atomic<std::size_t> next{0}; // It only shares out the work.
    const auto work = [&] {
        for (std::size_t i = next++; i < descs.size(); i = next++) {
            const std::wstring name = std::to_wstring(i);
            if (warm) {
                library->LoadGraphicsPipeline(name.c_str(), &descs[i], IID_PPV_ARGS(&states[i]));
            } else if (SUCCEEDED(device->CreateGraphicsPipelineState(&descs[i], IID_PPV_ARGS(&states[i])))) {
                library->StorePipeline(name.c_str(), states[i].Get());
            }
        }
    };
    std::vector<std::thread> pool(threads);
    std::ranges::generate(pool, [&] { return std::thread(work); });
    std::ranges::for_each(pool, &std::thread::join);
    const double ms = ms_since(start);

    require(std::ranges::all_of(states, [](const auto& state) { return state.Get() != nullptr; }),
            "a pipeline is missing");
    if (!warm) {
        blob.resize(library->GetSerializedSize());
        require(SUCCEEDED(library->Serialize(blob.data(), blob.size())), "the library was not serialised");
        std::ofstream("bare.bin", std::ios::binary).write(blob.data(), std::ssize(blob));
    }
    return ms;
}

} // namespace

int main(int argc, char** argv) try {
    const std::vector<std::string> words(argv + 1, argv + argc);
    if (words.size() == 2 && words[0] == "scene") {
        write_scene(decimal_in(words[1]).value());
        return 0;
    }
    require(words.size() == 3, "usage: psocache-bench-d3d12 scene PSOS, or psocache|bare cold|warm THREADS");
    const char* const runtime = std::getenv("PSOCACHE_RUNTIME");
    const d3d::Gpu gpu = must(d3d::Gpu::create({.runtime = runtime != nullptr ? runtime : ""}));
    std::printf("%.1f\n", (words[0] == "bare" ? load_bare : load_with_psocache)(gpu, words[1] == "warm",
                                                                                decimal_in(words[2]).value()));
    std::fflush(stdout);
    // A driver with no GPU behind it may crash as its device goes.
    TerminateProcess(GetCurrentProcess(), 0);
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
}
