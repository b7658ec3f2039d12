// What kind of data a format holds. A format without a name has none of these properties.
#pragma once

#include <psocache/format.hpp>

#include <cstdint>

namespace pso::key {

[[nodiscard]] constexpr bool has_stencil(Format format) {
    return format >= Format::s8_uint && format <= Format::d32_float_s8_uint;
}

[[nodiscard]] constexpr bool is_depth_or_stencil(Format format) {
    return format >= Format::d16_unorm && format <= Format::d32_float_s8_uint;
}

[[nodiscard]] constexpr bool has_depth(Format format) {
    return is_depth_or_stencil(format) && format != Format::s8_uint;
}

/// A colour format that shaders see as integers, and so cannot blend.
[[nodiscard]] constexpr bool is_integer(Format format) {
    // Formats come in families of equal length, each with its unsigned member just before its signed one.
    const auto among = [format](Format first_uint, Format last_sint, std::uint32_t family) {
        return format >= first_uint && format <= last_sint &&
               (static_cast<std::uint32_t>(format) - static_cast<std::uint32_t>(first_uint)) % family < 2;
    };
    return among(Format::r8_uint, Format::abgr8_sint, 7) ||
           among(Format::a2r10g10b10_uint, Format::a2b10g10r10_sint, 6) ||
           among(Format::r16_uint, Format::rgba16_sint, 7) || among(Format::r32_uint, Format::rgba64_sint, 3);
}

} // namespace pso::key
