#pragma once

#include "dxbc/container.hpp"

namespace pso::dxbc {

/// The registers that a serialised root signature binds.
class RootSignature {
public:
    /// Nothing unless the container has one, of version 1.0 to 1.2, that can be read.
    [[nodiscard]] static std::optional<RootSignature> read(ByteView container);

    [[nodiscard]] bool binds(const Register& slot, Stage stage) const;

private:
    struct Range {
        Register first;
        std::uint32_t count;
        std::uint32_t visibility; ///< A `D3D12_SHADER_VISIBILITY`.
    };

    std::vector<Range> ranges_;
};

} // namespace pso::dxbc
