#pragma once

#include <psocache/render_state.hpp>

#include <optional>

namespace pso::d3d12 {

/// Most devices have one compare mask, write mask and reference for both faces. This is the value of one of those that
/// serves both, or nothing if each face needs its own.
[[nodiscard]] inline std::optional<std::uint8_t> for_both_faces(const RenderState& state,
                                                                std::uint8_t StencilFace::* member) {
    const auto matters = [member](const StencilFace& face) {
        const auto ops_that_are = [&](StencilOp op) {
            return int{face.fail == op} + int{face.pass == op} + int{face.depth_fail == op};
        };
        if (member == &StencilFace::write_mask) {
            return ops_that_are(StencilOp::keep) < 3;
        }
        const bool compares = face.compare != Compare::always && face.compare != Compare::never;
        return compares || (member == &StencilFace::reference && ops_that_are(StencilOp::replace) > 0);
    };
    const StencilFace& front = state.depth_stencil.front;
    const StencilFace& back = state.depth_stencil.back;
    if (front.*member == back.*member || state.raster.cull == Cull::back || !matters(back)) {
        return front.*member;
    }
    return matters(front) ? std::nullopt : std::optional(back.*member);
}

[[nodiscard]] inline bool faces_share_masks(const RenderState& state) {
    return for_both_faces(state, &StencilFace::compare_mask) && for_both_faces(state, &StencilFace::write_mask);
}

/// The reference to set on such a device. A Binder sets it again only when the references change, so it depends on
/// nothing else.
[[nodiscard]] inline std::uint8_t stencil_reference(const DepthStencil& tests) {
    return tests.front.reference != 0 ? tests.front.reference : tests.back.reference;
}

} // namespace pso::d3d12
