#include "d3d12/vulkan/variations.hpp"

namespace pso::d3d12::test {
namespace {

template <class Enum>
std::vector<Enum> values_up_to(Enum last) {
    std::vector<Enum> values;
    for (int value = 0; value <= static_cast<int>(last); ++value) {
        values.push_back(static_cast<Enum>(value));
    }
    return values;
}

PsoDesc with_state(PsoDesc desc, const RenderState& state) {
    desc.state = state;
    return desc;
}

void add_blending(std::vector<Variation>& all, const PsoDesc& base) {
    const auto blended = [&](const TargetBlend& blend) {
        return with_state(base, {.blend = {.targets = {blend}, .constants = {0.2F, 0.4F, 0.9F, 0.7F}}});
    };
    for (const BlendFactor factor : values_up_to(BlendFactor::one_minus_constant_color)) {
        const BlendEquation equation{factor, BlendFactor::src_alpha};
        all.push_back({"blend factor", {blended({true, equation, equation})}});
    }
    all.push_back(
        {"blend factor", {blended({true, {BlendFactor::src_alpha_saturate}, {BlendFactor::constant_alpha}})}});
    for (const BlendOp op : values_up_to(BlendOp::max)) {
        all.push_back(
            {"blend op",
             {blended({true, {BlendFactor::one, BlendFactor::one, op}, {BlendFactor::zero, BlendFactor::one}})}});
    }
    for (const Channel channel : values_up_to(Channel::a)) {
        all.push_back({"write mask", {blended({.write_mask = {channel}})}});
    }
}

void add_raster(std::vector<Variation>& all, const PsoDesc& base) {
    for (const FrontFace face : values_up_to(FrontFace::clockwise)) {
        for (const Cull cull : {Cull::front, Cull::back}) {
            all.push_back({face == FrontFace::clockwise ? "clockwise" : "counter-clockwise",
                           {with_state(base, {.raster = {.cull = cull, .front_face = face}})}});
        }
    }
    PsoDesc strip = base;
    strip.vertex_input.topology = Topology::triangle_strip;
    PsoDesc dim = base;
    dim.program.stages[1].constants = {Constant::of_float(0, 0.5F)};
    for (const PsoDesc& desc : {base, strip, dim, with_state(base, {.raster = {.depth_clamp = true}}),
                                with_state(base, {.raster = {.discard = true}})}) {
        all.push_back({"other", {desc}});
    }
}

void add_depth(std::vector<Variation>& all, const PsoDesc& base) {
    const PsoDesc prepass = with_state(base, {.depth_stencil = {.depth_test = true, .depth_write = true}});
    for (const Compare compare : {Compare::equal, Compare::greater, Compare::less}) {
        PsoDesc second = with_state(base, {.depth_stencil = {.depth_test = true, .depth_compare = compare}});
        second.program.stages[1].constants = {Constant::of_float(0, 0.5F)};
        all.push_back({"depth", {prepass, second}});
    }
    all.push_back({"depth", {with_state(base, {.depth_stencil = {.depth_test = true}})}});
}

/// The first draw leaves a pattern in the stencil alone, and the second shows where a test of it passes.
void add_stencil(std::vector<Variation>& all, const PsoDesc& base) {
    const auto marks = [&](StencilFace front, StencilFace back) {
        return with_state(
            base, {.depth_stencil =
                       {.depth_test = true, .depth_write = true, .stencil_test = true, .front = front, .back = back},
                   .blend = {.targets = {TargetBlend{.write_mask = {}}}}});
    };
    const auto shows = [&](Compare compare, std::uint8_t reference, std::uint8_t mask = 0xff) {
        const StencilFace face{.compare = compare, .compare_mask = mask, .reference = reference};
        return with_state(base, {.depth_stencil = {.stencil_test = true, .front = face, .back = face}});
    };
    const StencilFace counts{.pass = StencilOp::increment_clamp, .depth_fail = StencilOp::increment_clamp};
    const StencilFace counts_down{.pass = StencilOp::decrement_clamp};
    for (const Compare compare : values_up_to(Compare::always)) {
        all.push_back({"stencil compare", {marks(counts, counts_down), shows(compare, 1)}});
    }
    // From 0 under some triangles and 255 under others, which tells clamping from wrapping. The picture shows each
    // of the two low bits in a channel.
    const StencilFace fills{.pass = StencilOp::replace, .reference = 255};
    for (const StencilOp op : values_up_to(StencilOp::decrement_wrap)) {
        const StencilFace face{.pass = op, .depth_fail = op, .reference = 2};
        Variation variation{"stencil op",
                            {marks(fills, {.pass = StencilOp::zero, .reference = 255}), marks(face, face)}};
        for (const Channel channel : {Channel::r, Channel::g}) {
            variation.draws.push_back(shows(Compare::equal, 0xff, channel == Channel::r ? 1 : 2));
            variation.draws.back().state.blend.targets[0].write_mask = {channel};
        }
        all.push_back(variation);
    }
    for (const StencilFace& face :
         {StencilFace{.fail = StencilOp::invert, .compare = Compare::never}, StencilFace{.pass = StencilOp::invert},
          StencilFace{.depth_fail = StencilOp::invert}, StencilFace{.pass = StencilOp::invert, .write_mask = 0x0f}}) {
        all.push_back({"stencil outcome", {marks(face, face), shows(Compare::less, 0x80)}});
    }
}

} // namespace

std::vector<Variation> variations(const PsoDesc& base) {
    std::vector<Variation> all;
    add_blending(all, base);
    add_raster(all, base);
    add_depth(all, base);
    add_stencil(all, base);
    return all;
}

} // namespace pso::d3d12::test
