// One launch of a tiny D3D12 game. Run it twice: the first launch misses every pipeline and records it, and the second
// precaches and primes them all before it draws.
#include <psocache/d3d12.hpp>
#include <psocache/psocache.hpp>

// Stands in for the engine's own device, render targets and shader compiler.
#include "headless/d3d12/gpu.hpp"

#include <cstdio>
#include <cstdlib>

namespace {

namespace engine = pso::headless::d3d;

template <class T>
T or_exit(pso::Result<T> result) {
    if (!result) {
        std::fprintf(stderr, "%s\n", result.error().message.c_str());
        std::exit(1);
    }
    return *std::move(result);
}

/// D3D12 has no specialisation constants, so the Source answers with bytecode that has them built in.
class Assets final : public pso::Source {
public:
    explicit Assets(const engine::Gpu& gpu)
        : blob_(or_exit(engine::serialize_root_signature())), root_signature_(or_exit(gpu.root_signature(blob_))) {}

    pso::Result<pso::Asset> shader(const pso::ShaderStage& stage) override {
        if (stage.stage == pso::Stage::vertex) {
            return compile("float4 main(float4 position : POSITION) : SV_Position { return position; }", "vs_5_0");
        }
        const std::string red = std::to_string(stage.constants.at(0).bits);
        return compile("float4 main() : SV_Target { return float4(" + red + " / 255.0, 0, 0, 0); }", "ps_5_0");
    }

    pso::Result<pso::Asset> layout(pso::LayoutId /*id*/) override {
        return pso::Asset{.native = pso::d3d12::native(root_signature()), .content = pso::ContentHash::of(blob_)};
    }

    [[nodiscard]] ID3D12RootSignature* root_signature() const { return root_signature_.Get(); }

private:
    static pso::Result<pso::Asset> compile(const std::string& text, const char* profile) {
        pso::Result<pso::Bytes> code = engine::compile_hlsl(text, profile);
        if (!code) {
            return code.error();
        }
        const auto kept = std::make_shared<const pso::Bytes>(*std::move(code));
        return pso::Asset{.bytes = *kept, .owner = kept};
    }

    pso::Bytes blob_;
    engine::ComPtr<ID3D12RootSignature> root_signature_;
};

/// A strip that covers the screen.
constexpr float quad[4][2] = {{-1, -1}, {1, -1}, {-1, 1}, {1, 1}};

/// Adds some red to what is already there.
pso::PsoDesc glow(std::uint32_t red) {
    pso::PsoDesc desc{.program = {.stages = {{.stage = pso::Stage::vertex, .shader = pso::ShaderId::of("quad")},
                                             {.stage = pso::Stage::fragment,
                                              .shader = pso::ShaderId::of("glow"),
                                              .constants = {{0, red}}}}},
                      .layout = pso::LayoutId::of("no resources"),
                      .vertex_input = {.bindings = {{.stride = sizeof(quad[0])}},
                                       .attributes = {{.location = 0, .format = pso::Format::rg32_float}},
                                       .topology = pso::Topology::triangle_strip},
                      .targets = engine::Canvas::targets()};
    desc.state.blend.targets[0] = {.enable = true, .color = {.dst = pso::BlendFactor::one}};
    return desc;
}

} // namespace

int main(int argc, char** argv) {
    engine::Gpu gpu = or_exit(engine::Gpu::create());
    engine::Canvas canvas = or_exit(engine::Canvas::create(gpu));
    const auto vertices = or_exit(gpu.upload(std::as_bytes(std::span(quad))));
    Assets assets(gpu);

    auto backend = pso::d3d12::create_backend({.device = gpu.device(), .conventions = {.semantics = {"POSITION"}}});
    const auto cache = pso::Cache::open(or_exit(std::move(backend)), assets,
                                        {.directory = argc > 1 ? argv[1] : "pipeline-cache", .prime = true});

    // The Binder sets what D3D12 keeps on the command list, such as strip or list.
    pso::Binder binder(*cache);
    const auto render = [&](const auto& draws) {
        return or_exit(canvas.draw([&](ID3D12GraphicsCommandList& list) {
            const D3D12_VERTEX_BUFFER_VIEW view{vertices->GetGPUVirtualAddress(), sizeof(quad), sizeof(quad[0])};
            list.SetGraphicsRootSignature(assets.root_signature());
            list.IASetVertexBuffers(0, 1, &view);
            binder.begin(pso::d3d12::commands(&list));
            draws(list);
        }));
    };

    // The loading screen: compile what earlier launches drew with, and draw once with each out of sight.
    const pso::Batch batch = cache->precache_recorded();
    std::uint32_t primed = 0;
    while (!batch.done()) {
        (void)batch.wait_for(std::chrono::milliseconds(8));
        render([&](ID3D12GraphicsCommandList& list) {
            primed += cache->prime(std::chrono::milliseconds(8), [&](const pso::Primer& primer) {
                binder.bind(primer);
                list.DrawInstanced(4, 1, 0, 0);
                return pso::Primed::recorded;
            });
        });
    }
    cache->set_phase(pso::Phase::gameplay);

    const pso::Bytes pixel = render([&](ID3D12GraphicsCommandList& list) {
        for (const std::uint32_t red : {10, 20, 40}) {
            binder.set(or_exit(cache->intern(glow(red))));
            if (binder.bind(pso::OnMiss::block)) {
                list.DrawInstanced(4, 1, 0, 0);
            }
        }
    });
    cache->end_frame({.submitted = 1, .completed = 1});

    std::printf("precached %u, primed %u, missed %u, red %d\n", batch.progress().ready, primed,
                static_cast<unsigned>(cache->stats().missed), std::to_integer<int>(pixel[0]));
}
