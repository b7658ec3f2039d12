#pragma once

#include "key/field_text.hpp"
#include "support/results.hpp"

#include <psocache/desc.hpp>

#include <initializer_list>
#include <ostream>
#include <string_view>
#include <utility>

namespace pso {

inline void PrintTo(const PsoDesc& desc, std::ostream* out) {
    for (const key::FieldText& field : key::dump(desc)) {
        *out << "\n  " << field.path << " = " << field.value;
    }
}

inline void PrintTo(const Difference& difference, std::ostream* out) {
    *out << difference.field << ": " << difference.wanted << " against " << difference.known;
}

} // namespace pso

namespace pso::test {

using Edits = std::initializer_list<std::pair<std::string_view, std::string_view>>;

[[nodiscard]] inline PsoDesc edited(PsoDesc desc, Edits edits) {
    for (const auto& [path, value] : edits) {
        must(key::set_field(desc, path, value));
    }
    return desc;
}

/// A canonical description in which every field matters, and nearly all are away from their defaults.
/// The golden file holds its encoding.
[[nodiscard]] inline PsoDesc full_desc() {
    const TargetBlend blend{.enable = true,
                            .color = {BlendFactor::constant_color, BlendFactor::src_alpha, BlendOp::subtract},
                            .alpha = {BlendFactor::dst_alpha, BlendFactor::one, BlendOp::reverse_subtract},
                            .write_mask = {Channel::r, Channel::a}};
    PsoDesc desc;
    desc.program = {.stages = {{.shader = {1, 2},
                                .entry = "skin",
                                .constants = {{3, 0x1234, 2}, {900, 0x0102030405060708, 8}},
                                .subgroup_size = 32,
                                .flags = {StageFlag::full_subgroups}},
                               {.stage = Stage::tess_control, .shader = {3, 4}},
                               {.stage = Stage::tess_evaluation, .shader = {5, 6}},
                               {.stage = Stage::fragment, .shader = {7, 8}}},
                    .flags = {ProgramFlag::descriptor_buffer},
                    .extension = {std::byte{0xab}}};
    desc.layout = {9, 10};
    desc.vertex_input = {.bindings = {{1, 200, StepRate::instance, 3}, {2, 16, StepRate::instance, 0}},
                         .attributes = {{4, 1, Format::rgb32_float, 12}},
                         .topology = Topology::patch_list,
                         .primitive_restart = true,
                         .patch_size = 3};
    desc.state.raster = {.cull = Cull::back,
                         .front_face = FrontFace::clockwise,
                         .polygon_mode = PolygonMode::line,
                         .depth_clamp = true,
                         .depth_clip = DepthClip::on,
                         .depth_range = DepthRange::negative_one_to_one,
                         .depth_bias = {true, 1.5F, -2, 0.1F},
                         .line_width = 2,
                         .line_mode = LineMode::smooth,
                         .line_stipple = {true, 7, 0xf0f0},
                         .provoking_vertex = ProvokingVertex::last,
                         .conservative = Conservative::overestimate,
                         .overestimation = 0.25F,
                         .domain_origin = DomainOrigin::lower_left,
                         .stream = 1};
    desc.state.viewports = {.fixed = {{1, 2, 640, -480, 0.25F, 0.5F}}, .fixed_scissors = {{-1, 2, 30, 40}}};
    desc.state.multisample = {true, true, true, 0.5F, 0x5};
    desc.state.depth_stencil = {
        .depth_test = true,
        .depth_write = true,
        .depth_compare = Compare::greater,
        .depth_bounds_test = true,
        .min_depth_bounds = 0.125F,
        .max_depth_bounds = 0.875F,
        .stencil_test = true,
        .front = {StencilOp::zero, StencilOp::replace, StencilOp::invert, Compare::equal, 1, 2, 3},
        .back = {StencilOp::invert, StencilOp::zero, StencilOp::replace, Compare::never, 4, 5, 6}};
    desc.state.blend = {.constants = {1, 2, 3, 4}, .logic_op_enable = true, .logic_op = LogicOp::nand};
    desc.state.blend.targets.fill(blend);
    desc.state.shading_rate = {2, 4, RateCombiner::max, RateCombiner::replace};
    desc.state.dynamic = {Dynamic::sample_locations};
    desc.state.extension = {std::byte{0}, std::byte{0xcd}};
    desc.targets = {.colors = std::vector(max_color_targets, Format::argb4_unorm),
                    .depth = Format::d24_unorm_s8_uint,
                    .stencil = Format::d24_unorm_s8_uint,
                    .samples = 4,
                    .view_mask = 3,
                    .pass = {11, 12},
                    .subpass = 1};
    return desc;
}

} // namespace pso::test
