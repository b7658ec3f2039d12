#include "d3d12/rig.hpp"

#include "base/text.hpp"
#include "support/native_process.hpp"

namespace pso::d3d12::test {
namespace {

std::string pass_through_hlsl(std::string_view position, std::string_view color) {
    return fmt::format("void main(float4 p : {}, float4 c : {}, out float4 position : SV_Position,"
                       " out float4 color : COLOR0) {{ position = p; color = c; }}",
                       position, color);
}

std::pair<std::string, const char*> hlsl_and_profile(const ShaderStage& stage) {
    const float constant =
        stage.constants.empty() ? 1 : std::bit_cast<float>(static_cast<std::uint32_t>(stage.constants[0].bits));
    if (stage.stage == Stage::compute) {
        return {fmt::format("RWTexture2D<float4> image : register(u0); [numthreads(1, 1, 1)]"
                            " void main() {{ image[uint2(0, 0)] = float4({:f}, 0, 0, 1); }}",
                            constant),
                "cs_5_0"};
    }
    if (stage.stage == Stage::fragment) {
        return {fmt::format("float4 main(float4 position : SV_Position, float4 color : COLOR0) : SV_Target"
                            " {{ return color * {:f}; }}",
                            constant),
                "ps_5_0"};
    }
    // For stages that Wine cannot compile, this stands in: only the strict device sees those.
    const bool named = stage.shader == ShaderId::of("named inputs");
    return {named ? pass_through_hlsl("POSITION", "COLOR1") : pass_through_hlsl("TEXCOORD0", "TEXCOORD1"), "vs_5_0"};
}

} // namespace

std::string own_runtime() {
    const char* const folder = std::getenv("PSOCACHE_RUNTIME");
    return folder != nullptr ? folder : "";
}

headless::d3d::Gpu& gpu() {
    // Never destroyed: at exit, the threads that the device would wait for may be gone.
    static auto& shared = *new headless::d3d::Gpu(must(headless::d3d::Gpu::create({.runtime = own_runtime()})));
    return shared;
}

PsoDesc tinted_desc(float gain) {
    return {.program = {.stages = {{.stage = Stage::vertex, .shader = ShaderId::of("pass through")},
                                   {.stage = Stage::fragment,
                                    .shader = ShaderId::of("tint"),
                                    .constants = {Constant::of_float(0, gain)}}}},
            .layout = LayoutId::of("empty"),
            .vertex_input = {.bindings = {{.binding = 0, .stride = sizeof(Vertex)}},
                             .attributes = {{.location = 0, .format = Format::rgba32_float},
                                            {.location = 1, .format = Format::rgba32_float, .offset = 16}}},
            .targets = headless::d3d::Canvas::targets()};
}

PsoDesc fill_desc(float value) {
    return {.program = {.kind = PipelineKind::compute,
                        .stages = {{.stage = Stage::compute,
                                    .shader = ShaderId::of("fill"),
                                    .constants = {Constant::of_float(0, value)}}}},
            .layout = LayoutId::of("one image")};
}

PsoDesc named_inputs_desc() {
    PsoDesc desc = tinted_desc();
    desc.program.stages[0].shader = ShaderId::of("named inputs");
    return desc;
}

Result<Asset> HlslSource::shader(const ShaderStage& stage) {
    const auto [text, profile] = hlsl_and_profile(stage);
    const std::lock_guard lock(mutex_);
    Bytes& code = compiled_[text];
    if (code.empty()) {
        code = must(headless::d3d::compile_hlsl(text, profile));
    }
    return Asset{.bytes = code};
}

Result<Asset> HlslSource::layout(LayoutId id) {
    const D3D12_DESCRIPTOR_RANGE image{.RangeType = D3D12_DESCRIPTOR_RANGE_TYPE_UAV, .NumDescriptors = 1};
    const D3D12_ROOT_PARAMETER table{.ParameterType = D3D12_ROOT_PARAMETER_TYPE_DESCRIPTOR_TABLE,
                                     .DescriptorTable = {1, &image}};
    const std::lock_guard lock(mutex_);
    Bytes& blob = compiled_[to_string(id)];
    if (blob.empty()) {
        blob = must(headless::d3d::serialize_root_signature({&table, id == LayoutId::of("one image") ? 1U : 0U}));
    }
    return Asset{.bytes = blob};
}

HlslSource& hlsl_source() {
    static HlslSource shared;
    return shared;
}

Result<Made> make(Backend& backend, const PsoDesc& desc, DriverCache* cache, std::string_view label) {
    const PsoDesc clean = must(canonical(desc));
    std::vector<Input> shaders;
    shaders.reserve(clean.program.stages.size());
    for (const ShaderStage& stage : clean.program.stages) {
        shaders.push_back({must(hlsl_source().shader(stage)).bytes});
    }
    const ByteView layout = must(hlsl_source().layout(clean.layout)).bytes;
    const NativeObject root_signature = must(backend.prepare(AssetKind::layout, layout));
    const Result<Created> created = backend.create({.desc = clean,
                                                    .shaders = shaders,
                                                    .layout = {layout, root_signature},
                                                    .cache = cache,
                                                    .name = must(digest(clean)),
                                                    .label = label});
    backend.release(AssetKind::layout, root_signature);
    if (!created) {
        return created.error();
    }
    Made made{pipeline(created->pipeline), created->hit};
    backend.destroy(created->pipeline);
    return made;
}

Geometry::Geometry(std::span<const Vertex> vertices)
    : root_signature_(must(gpu().root_signature(must(hlsl_source().layout(tinted_desc().layout)).bytes))),
      buffer_(must(gpu().upload(std::as_bytes(vertices)))),
      size_(static_cast<UINT>(vertices.size_bytes())) {}

void Geometry::bind(ID3D12GraphicsCommandList& list) const {
    const D3D12_VERTEX_BUFFER_VIEW view{buffer_->GetGPUVirtualAddress(), size_, sizeof(Vertex)};
    list.SetGraphicsRootSignature(root_signature_.Get());
    list.IASetVertexBuffers(0, 1, &view);
}

std::string sibling_program(std::string_view name) {
    const std::string own = own_executable();
    return fmt::format("{}/{}.exe", own.substr(0, own.rfind('/')), name);
}

int drawn_red(ID3D12PipelineState* state) {
    constexpr std::array<float, 4> white{1, 1, 1, 1};
    const Geometry triangle(
        std::array<Vertex, 3>{{{{-1, -1, 0, 1}, white}, {{3, -1, 0, 1}, white}, {{-1, 3, 0, 1}, white}}});
    const Bytes pixels = must(must(headless::d3d::Canvas::create(gpu())).draw([&](ID3D12GraphicsCommandList& list) {
        triangle.bind(list);
        list.SetPipelineState(state);
        list.IASetPrimitiveTopology(D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST);
        list.DrawInstanced(3, 1, 0, 0);
    }));
    return std::to_integer<int>(pixels[0]);
}

} // namespace pso::d3d12::test
