#include "d3d12/formats.hpp"

namespace pso::d3d12 {
namespace {

constexpr FormatInfo format_table[] = {
    {Format::r8_unorm, DXGI_FORMAT_R8_UNORM, 1},
    {Format::r8_snorm, DXGI_FORMAT_R8_SNORM, 1},
    {Format::r8_uint, DXGI_FORMAT_R8_UINT, 1, true},
    {Format::r8_sint, DXGI_FORMAT_R8_SINT, 1},
    {Format::r16_unorm, DXGI_FORMAT_R16_UNORM, 2},
    {Format::r16_snorm, DXGI_FORMAT_R16_SNORM, 2},
    {Format::r16_uint, DXGI_FORMAT_R16_UINT, 2, true},
    {Format::r16_sint, DXGI_FORMAT_R16_SINT, 2},
    {Format::r16_float, DXGI_FORMAT_R16_FLOAT, 2},
    {Format::r32_uint, DXGI_FORMAT_R32_UINT, 4, true},
    {Format::r32_sint, DXGI_FORMAT_R32_SINT, 4},
    {Format::r32_float, DXGI_FORMAT_R32_FLOAT, 4},
    {Format::rg8_unorm, DXGI_FORMAT_R8G8_UNORM, 2},
    {Format::rg8_snorm, DXGI_FORMAT_R8G8_SNORM, 2},
    {Format::rg8_uint, DXGI_FORMAT_R8G8_UINT, 2, true},
    {Format::rg8_sint, DXGI_FORMAT_R8G8_SINT, 2},
    {Format::rg16_unorm, DXGI_FORMAT_R16G16_UNORM, 4},
    {Format::rg16_snorm, DXGI_FORMAT_R16G16_SNORM, 4},
    {Format::rg16_uint, DXGI_FORMAT_R16G16_UINT, 4, true},
    {Format::rg16_sint, DXGI_FORMAT_R16G16_SINT, 4},
    {Format::rg16_float, DXGI_FORMAT_R16G16_FLOAT, 4},
    {Format::rg32_uint, DXGI_FORMAT_R32G32_UINT, 8, true},
    {Format::rg32_sint, DXGI_FORMAT_R32G32_SINT, 8},
    {Format::rg32_float, DXGI_FORMAT_R32G32_FLOAT, 8},
    {Format::rgba8_unorm, DXGI_FORMAT_R8G8B8A8_UNORM, 4},
    {Format::rgba8_snorm, DXGI_FORMAT_R8G8B8A8_SNORM, 4},
    {Format::rgba8_uint, DXGI_FORMAT_R8G8B8A8_UINT, 4, true},
    {Format::rgba8_sint, DXGI_FORMAT_R8G8B8A8_SINT, 4},
    {Format::rgba16_unorm, DXGI_FORMAT_R16G16B16A16_UNORM, 8},
    {Format::rgba16_snorm, DXGI_FORMAT_R16G16B16A16_SNORM, 8},
    {Format::rgba16_uint, DXGI_FORMAT_R16G16B16A16_UINT, 8, true},
    {Format::rgba16_sint, DXGI_FORMAT_R16G16B16A16_SINT, 8},
    {Format::rgba16_float, DXGI_FORMAT_R16G16B16A16_FLOAT, 8},
    {Format::rgba32_uint, DXGI_FORMAT_R32G32B32A32_UINT, 16, true},
    {Format::rgba32_sint, DXGI_FORMAT_R32G32B32A32_SINT, 16},
    {Format::rgba32_float, DXGI_FORMAT_R32G32B32A32_FLOAT, 16},
    {Format::rgb32_uint, DXGI_FORMAT_R32G32B32_UINT, 12, true},
    {Format::rgb32_sint, DXGI_FORMAT_R32G32B32_SINT, 12},
    {Format::rgb32_float, DXGI_FORMAT_R32G32B32_FLOAT, 12},
    {Format::rgba8_srgb, DXGI_FORMAT_R8G8B8A8_UNORM_SRGB, 4},
    {Format::bgra8_unorm, DXGI_FORMAT_B8G8R8A8_UNORM, 4},
    {Format::bgra8_srgb, DXGI_FORMAT_B8G8R8A8_UNORM_SRGB, 4},
    {Format::bgrx8_unorm, DXGI_FORMAT_B8G8R8X8_UNORM, 4},
    {Format::bgrx8_srgb, DXGI_FORMAT_B8G8R8X8_UNORM_SRGB, 4},
    {Format::a8_unorm, DXGI_FORMAT_A8_UNORM, 1},
    {Format::a2b10g10r10_xr_bias, DXGI_FORMAT_R10G10B10_XR_BIAS_A2_UNORM, 4},
    {Format::r5g6b5_unorm, DXGI_FORMAT_B5G6R5_UNORM, 2},
    {Format::a1r5g5b5_unorm, DXGI_FORMAT_B5G5R5A1_UNORM, 2},
    {Format::argb4_unorm, DXGI_FORMAT_B4G4R4A4_UNORM, 2},
    {Format::a2b10g10r10_unorm, DXGI_FORMAT_R10G10B10A2_UNORM, 4},
    {Format::a2b10g10r10_uint, DXGI_FORMAT_R10G10B10A2_UINT, 4, true},
    {Format::b10g11r11_float, DXGI_FORMAT_R11G11B10_FLOAT, 4},
    {Format::e5b9g9r9_float, DXGI_FORMAT_R9G9B9E5_SHAREDEXP, 4},
    {Format::d16_unorm, DXGI_FORMAT_D16_UNORM, 2},
    {Format::d32_float, DXGI_FORMAT_D32_FLOAT, 4},
    {Format::d24_unorm_s8_uint, DXGI_FORMAT_D24_UNORM_S8_UINT, 4},
    {Format::d32_float_s8_uint, DXGI_FORMAT_D32_FLOAT_S8X24_UINT, 8},
    // Other names for the same bits. They come last, so that the way back does not find them.
    {Format::x8_d24_unorm, DXGI_FORMAT_D24_UNORM_S8_UINT, 4},
    {Format::abgr8_unorm, DXGI_FORMAT_R8G8B8A8_UNORM, 4},
    {Format::abgr8_snorm, DXGI_FORMAT_R8G8B8A8_SNORM, 4},
    {Format::abgr8_uint, DXGI_FORMAT_R8G8B8A8_UINT, 4, true},
    {Format::abgr8_sint, DXGI_FORMAT_R8G8B8A8_SINT, 4},
    {Format::abgr8_srgb, DXGI_FORMAT_R8G8B8A8_UNORM_SRGB, 4},
};

template <class Value>
FormatInfo find_format(Value FormatInfo::* member, Value value) {
    for (const FormatInfo& info : format_table) {
        if (info.*member == value) {
            return info;
        }
    }
    return {};
}

} // namespace

FormatInfo format_info(Format format) {
    return find_format(&FormatInfo::format, format);
}

FormatInfo format_info(DXGI_FORMAT dxgi) {
    return find_format(&FormatInfo::dxgi, dxgi);
}

} // namespace pso::d3d12
