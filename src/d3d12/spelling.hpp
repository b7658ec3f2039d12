// A Description as bytes, member for member, but for its shaders, its root signature and its cached blob.
#pragma once

#include "d3d12/description.hpp"

namespace pso::d3d12 {

/// `desc` must have passed `check_arrays`. Empty if an enum or a BOOL holds what looks like uninitialised memory: that
/// differs in every launch, and each spelling is a row of its own.
[[nodiscard]] Bytes spell(const Description& desc);
[[nodiscard]] std::optional<Description> read_spelling(ByteView spelling);

/// Where a description keeps its spelling.
template <class Desc>
[[nodiscard]] auto& spelling_in(Desc& desc) {
    return desc.program.kind == PipelineKind::compute ? desc.program.d3d12.spelling : desc.state.d3d12.spelling;
}

} // namespace pso::d3d12
