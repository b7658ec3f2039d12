#include "tool/driver/device.hpp"

#include "base/log.hpp"
#include "dxbc/conventions.hpp"
#include "headless/d3d12/gpu.hpp"
#include "tool/failure.hpp"

#include <random>

namespace pso::tool {
namespace {

namespace d3d = headless::d3d;

constexpr std::string_view workload_vertex_hlsl = R"(
void main(uint id : SV_VertexID, out float4 position : SV_Position) {
    position = float4((id == 1) * 4.0 - 1.0, (id == 2) * 4.0 - 1.0, 0.0, 1.0);
})";

/// Enough arithmetic for a compile to take measurable time, with numbers that no earlier run has used.
std::string workload_pixel_hlsl(std::mt19937& random) {
    std::uniform_real_distribution<float> number(0.5F, 2.0F);
    std::string text = "float4 main(float4 position : SV_Position) : SV_Target { float4 v = position;";
    for (int step = 0; step < 24; ++step) {
        text += fmt::format(" v = v.yzwx * {:f} - v * v.wxyz + {:f};", number(random), number(random));
    }
    return text + " return v; }";
}

class D3D12Device final : public Device {
public:
    explicit D3D12Device(const DeviceRequest& request)
        : conventions_(unwrap(dxbc::conventions_from(request.features), "the pack's features")),
          gpu_(
              unwrap(d3d::Gpu::create({.gpu = request.gpu, .validate = request.validate, .runtime = request.runtime}))),
          log_(request.log) {
        const auto names_a_runtime = [](const std::string& name) { return name.starts_with(dxbc::runtime_prefix); };
        if (std::ranges::any_of(request.features, names_a_runtime) &&
            std::ranges::count(request.features, d3d12::runtime_name()) == 0) {
            log_.warn("the game ran on another D3D12 runtime than {}, and will not find what is baked here; give "
                      "--runtime the folder of its D3D12Core.dll",
                      request.runtime.empty() ? "this system's" : "the one in " + request.runtime);
        }
    }

    std::unique_ptr<Backend> create_backend() override {
        return unwrap(d3d12::create_backend({.device = gpu_.device(), .conventions = conventions_}));
    }

    Workload create_workload(std::uint32_t pipelines) override {
        Workload workload{.pack = Pack("d3d12")};
        const auto add_shader = [&](Stage stage, std::string_view text, const char* profile) {
            workload.pack.add(ShaderId::of(text), {.bytes = unwrap(d3d::compile_hlsl(text, profile))});
            return ShaderStage{.stage = stage, .shader = ShaderId::of(text)};
        };
        const Bytes layout = unwrap(d3d::serialize_root_signature());
        workload.pack.add(LayoutId::of(layout), {.bytes = layout});
        const ShaderStage vertex = add_shader(Stage::vertex, workload_vertex_hlsl, "vs_5_0");
        std::mt19937 random(std::random_device{}());
        for (std::uint32_t i = 0; i < pipelines; ++i) {
            const ShaderStage pixel = add_shader(Stage::fragment, workload_pixel_hlsl(random), "ps_5_0");
            workload.descs.push_back({.program = {.stages = {vertex, pixel}},
                                      .layout = LayoutId::of(layout),
                                      .targets = d3d::Canvas::targets()});
        }
        workload.draw = [canvas = unwrap(d3d::Canvas::create(gpu_)),
                         root_signature = unwrap(gpu_.root_signature(layout))](Pipeline pipeline) mutable -> Result<> {
            const Result<Bytes> drawn = canvas.draw([&](ID3D12GraphicsCommandList& list) {
                list.SetGraphicsRootSignature(root_signature.Get());
                list.SetPipelineState(d3d12::pipeline(pipeline));
                list.IASetPrimitiveTopology(D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
                list.DrawInstanced(3, 1, 0, 0);
            });
            return drawn ? Result<>() : drawn.error();
        };
        return workload;
    }

    [[nodiscard]] std::vector<std::string> features() const override { return d3d12::feature_names(conventions_); }

    /// The debug layer queues its messages, so they are logged when someone asks how many there are.
    [[nodiscard]] std::uint32_t validation_messages() const override {
        for (const std::string& message : gpu_.take_messages()) {
            log_.warn("{}", message);
            ++messages_;
        }
        return messages_;
    }

private:
    d3d12::Conventions conventions_;
    mutable d3d::Gpu gpu_;
    mutable std::uint32_t messages_ = 0;
    Log log_;
};

} // namespace

std::unique_ptr<Device> open_d3d12_device(const DeviceRequest& request) {
    return std::make_unique<D3D12Device>(request);
}

} // namespace pso::tool
