// Descriptions as an engine writes them for D3D12 itself.
#pragma once

#include "d3d12/rig.hpp"

#include <cstring>

namespace pso::d3d12::test {

[[nodiscard]] inline D3D12_SHADER_BYTECODE bytecode_of(const ShaderStage& stage) {
    const ByteView bytes = must(hlsl_source().shader(stage)).bytes;
    return {bytes.data(), bytes.size()};
}

/// It draws as `tinted_desc(gain)` does, and has what we would never write: zeros in ignored members, appended
/// elements, and semantics of its own.
[[nodiscard]] inline D3D12_GRAPHICS_PIPELINE_STATE_DESC engine_graphics(ID3D12RootSignature* signature,
                                                                        float gain = 1) {
    static constexpr D3D12_INPUT_ELEMENT_DESC elements[] = {
        {"POSITION", 0, DXGI_FORMAT_R32G32B32A32_FLOAT, 0, D3D12_APPEND_ALIGNED_ELEMENT},
        {"COLOR", 1, DXGI_FORMAT_R32G32B32A32_FLOAT, 0, D3D12_APPEND_ALIGNED_ELEMENT}};
    D3D12_GRAPHICS_PIPELINE_STATE_DESC desc{.pRootSignature = signature,
                                            .VS = bytecode_of(named_inputs_desc().program.stages[0]),
                                            .PS = bytecode_of(tinted_desc(gain).program.stages[1]),
                                            .SampleMask = UINT_MAX,
                                            .RasterizerState = {.FillMode = D3D12_FILL_MODE_SOLID,
                                                                .CullMode = D3D12_CULL_MODE_NONE,
                                                                .DepthClipEnable = TRUE},
                                            .InputLayout = {elements, 2},
                                            .PrimitiveTopologyType = D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE,
                                            .NumRenderTargets = 1,
                                            .RTVFormats = {DXGI_FORMAT_R8G8B8A8_UNORM},
                                            .DSVFormat = DXGI_FORMAT_D32_FLOAT_S8X24_UINT,
                                            .SampleDesc = {1, 0},
                                            .NodeMask = 1};
    desc.BlendState.RenderTarget[0].RenderTargetWriteMask = D3D12_COLOR_WRITE_ENABLE_ALL;
    return desc;
}

class EngineStream {
public:
    EngineStream() = default;
    /// It has only the subobjects whose defaults do not do for `engine_graphics`.
    explicit EngineStream(const D3D12_GRAPHICS_PIPELINE_STATE_DESC& desc) {
        add(D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_RENDER_TARGET_FORMATS, D3D12_RT_FORMAT_ARRAY{{desc.RTVFormats[0]}, 1});
        add(D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_PS, desc.PS);
        add(D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_VS, desc.VS);
        add(D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_INPUT_LAYOUT, desc.InputLayout);
        add(D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_PRIMITIVE_TOPOLOGY, desc.PrimitiveTopologyType);
        add(D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_DEPTH_STENCIL_FORMAT, desc.DSVFormat);
        add(D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_ROOT_SIGNATURE, desc.pRootSignature);
    }

    template <class Value>
    EngineStream& add(UINT type, const Value& value) {
        const struct alignas(void*) {
            UINT type;
            Value value;
        } subobject{type, value};
        const ByteView bytes = std::as_bytes(std::span(&subobject, 1));
        bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
        return *this;
    }

    [[nodiscard]] D3D12_PIPELINE_STATE_STREAM_DESC desc() { return {bytes_.size(), bytes_.data()}; }

private:
    Bytes bytes_;
};

// The later subobjects, word by word as their specifications have them.

inline constexpr UINT depth_stencil2_type = 26;
inline constexpr UINT rasterizer1_type = 27;
inline constexpr UINT rasterizer2_type = 28;

/// Both faces replace the stencil value if it is equal, each under masks of its own.
inline constexpr std::array<UINT, 15> two_faced_stencil{TRUE,   1, 2, TRUE, 1, 1,      3,    3,
                                                        0x0201, 1, 1, 3,    3, 0x0403, FALSE};

[[nodiscard]] constexpr std::array<UINT, 11> rasterizer1(float bias) {
    return {D3D12_FILL_MODE_SOLID, D3D12_CULL_MODE_NONE, FALSE, std::bit_cast<UINT>(bias), 0, 0, TRUE};
}

[[nodiscard]] constexpr std::array<UINT, 10> rasterizer2(UINT line_mode) {
    return {D3D12_FILL_MODE_SOLID, D3D12_CULL_MODE_NONE, FALSE, 0, 0, 0, TRUE, line_mode};
}

[[nodiscard]] inline Resolver content_resolver() {
    return {.shader = [](const D3D12_SHADER_BYTECODE& code) -> Result<ShaderId> {
                return ShaderId::of(ByteView(static_cast<const std::byte*>(code.pShaderBytecode), code.BytecodeLength));
            },
            .layout = [](ID3D12RootSignature*) -> Result<LayoutId> { return tinted_desc().layout; }};
}

} // namespace pso::d3d12::test
