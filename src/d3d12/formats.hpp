#pragma once

#include "platform/windows/direct3d.hpp"

#include <psocache/desc.hpp>

namespace pso::d3d12 {

struct FormatInfo {
    Format format = Format::undefined;
    DXGI_FORMAT dxgi = DXGI_FORMAT_UNKNOWN;
    std::uint8_t size = 0; ///< In bytes.
    bool is_uint = false;

    /// What an attribute's offset must be a multiple of.
    [[nodiscard]] std::uint32_t alignment() const { return size < 4 ? size : 4; }
};

// All defaults for a format that the other side lacks.
[[nodiscard]] FormatInfo format_info(Format format);
[[nodiscard]] FormatInfo format_info(DXGI_FORMAT dxgi);

/// D3D12 has one view for both aspects.
[[nodiscard]] inline Format depth_stencil_format(const Targets& targets) {
    return targets.stencil != Format::undefined ? targets.stencil : targets.depth;
}

} // namespace pso::d3d12
