// What D3D12 has gained since the oldest headers that we build with. Newer headers give it the same layout.
#pragma once

#include "platform/windows/direct3d.hpp"

namespace pso::d3d12::later {

/// `D3D12_PIPELINE_STATE_SUBOBJECT_TYPE`.
enum class Subobject : UINT {
    root_signature,
    vs,
    ps,
    ds,
    hs,
    gs,
    cs,
    stream_output,
    blend,
    sample_mask,
    rasterizer,
    depth_stencil,
    input_layout,
    strip_cut,
    topology,
    target_formats,
    depth_format,
    sample_desc,
    node_mask,
    cached_pso,
    flags,
    depth_stencil1,
    view_instancing,
    as = 24,
    ms,
    depth_stencil2,
    rasterizer1,
    rasterizer2,
};

// Of `D3D12_PIPELINE_STATE_FLAGS`.
inline constexpr UINT dynamic_depth_bias = 0x4;
inline constexpr UINT dynamic_strip_cut = 0x8;

inline constexpr UINT triangle_fan = 6;

/// `D3D12_LINE_RASTERIZATION_MODE`.
enum class Lines : UINT { aliased, alpha_antialiased, quadrilateral_wide, quadrilateral_narrow };

struct Rasterizer1 {
    D3D12_FILL_MODE fill;
    D3D12_CULL_MODE cull;
    BOOL counter_clockwise;
    FLOAT bias;
    FLOAT bias_clamp;
    FLOAT slope;
    BOOL depth_clip;
    BOOL multisample;
    BOOL antialiased_lines;
    UINT forced_samples;
    D3D12_CONSERVATIVE_RASTERIZATION_MODE conservative;
};

struct Rasterizer2 {
    D3D12_FILL_MODE fill;
    D3D12_CULL_MODE cull;
    BOOL counter_clockwise;
    FLOAT bias;
    FLOAT bias_clamp;
    FLOAT slope;
    BOOL depth_clip;
    Lines lines;
    UINT forced_samples;
    D3D12_CONSERVATIVE_RASTERIZATION_MODE conservative;
};

struct StencilMasks {
    UINT8 read;
    UINT8 write;
    friend bool operator==(const StencilMasks&, const StencilMasks&) = default;
};

struct StencilFace1 {
    D3D12_DEPTH_STENCILOP_DESC ops;
    StencilMasks masks;
};

struct DepthStencil2 {
    BOOL depth_test;
    D3D12_DEPTH_WRITE_MASK depth_write;
    D3D12_COMPARISON_FUNC depth_compare;
    BOOL stencil_test;
    StencilFace1 front;
    StencilFace1 back;
    BOOL depth_bounds;
};

/// `D3D12_FEATURE`. Each answer is a row of 32-bit words.
enum class Feature : std::uint8_t { options14 = 43, options15 = 44, options16 = 45, options19 = 48 };

struct CommandList8 : ID3D12GraphicsCommandList6 {
    static constexpr GUID id{0xee936ef9, 0x599d, 0x4d28, {0x93, 0x8e, 0x23, 0xc4, 0xad, 0x05, 0xce, 0x51}};

    virtual void STDMETHODCALLTYPE Barrier(UINT32 count, const void* groups) = 0;
    virtual void STDMETHODCALLTYPE OMSetFrontAndBackStencilRef(UINT front, UINT back) = 0;
};

} // namespace pso::d3d12::later
