#include "vulkan/support/variations.hpp"

#include "key/field_text.hpp"
#include "vulkan/registry.hpp"
#include "vulkan/support/rig.hpp"

namespace pso::test {
namespace {

/// `settings` is "field=value field=value", each field below `prefix`.
PsoDesc with(PsoDesc desc, const std::string& prefix, std::string_view settings) {
    for (const std::string_view setting : vulkan::words(settings)) {
        const std::size_t equals = setting.find('=');
        must(key::set_field(desc, prefix + std::string(setting.substr(0, equals)), setting.substr(equals + 1)));
    }
    return desc;
}

struct Variations {
    /// Later variations start from `from` with these settings, and name their fields below `below`.
    void start(const PsoDesc& from, std::string below, std::string_view settings = {}) {
        prefix = std::move(below);
        base = with(from, prefix, settings);
    }

    void add(std::string_view settings, std::string feature = {}) {
        list.push_back({prefix + std::string(settings.substr(0, settings.find('='))), std::move(feature), base,
                        with(base, prefix, settings)});
    }

    template <class Edit>
    void add(std::string field, std::string feature, const Edit& edit) {
        list.push_back({std::move(field), std::move(feature), base, base});
        edit(list.back().desc);
    }

    std::vector<Variation> list;
    PsoDesc base;
    std::string prefix;
};

void add_geometry(Variations& all) {
    all.start(plain_graphics(), "vertex_input.");
    all.add("topology=triangle_strip");
    all.add("topology=triangle_fan");
    all.add("topology=line_list");
    all.add("topology=point_list");
    all.add("topology=triangle_list_adjacency", "geometryShader");
    all.add("vertex_input.attributes", "",
            [](PsoDesc& d) { d.vertex_input.attributes[1].format = Format::rg32_float; });
    all.add("vertex_input.bindings", "", [](PsoDesc& d) { d.vertex_input.bindings[0].stride = 16; });
    all.add("Geometry", "geometryShader",
            [](PsoDesc& d) { d.program.stages.push_back(stage_of(Stage::geometry, "plain.geom")); });
    all.add("Tessellation", "tessellationShader", [](PsoDesc& d) { d = plain_tessellation(); });
    all.add("constants", "", [](PsoDesc& d) { d.program.stages[1].constants = {Constant::of_float(0, 0.5F)}; });
    all.start(plain_tessellation(), "", "state.raster.cull=back");
    all.add("vertex_input.patch_size=4");
    all.add("state.raster.domain_origin=lower_left");
}

void add_raster(Variations& all) {
    all.start(plain_graphics(), "state.raster.");
    all.add("cull=front");
    all.add("cull=back");
    all.add("polygon_mode=line", "fillModeNonSolid");
    all.add("discard=true");
    all.add("depth_clamp=true", "depthClamp");
    all.add("depth_clip=off", "depthClipEnable");
    all.add("depth_range=negative_one_to_one", "depthClipControl");
    all.add("viewports", "", [](PsoDesc& d) { d.state.viewports.fixed = {{4, 2, 20, 24}}; });
    all.add("scissors", "", [](PsoDesc& d) { d.state.viewports.fixed_scissors = {{4, 2, 20, 10}}; });
    all.start(plain_graphics(), "state.raster.", "cull=back");
    all.add("front_face=clockwise");
    all.start(plain_graphics(), "state.raster.");
    all.base.program.stages[1].constants = {{.id = 1, .bits = 1}};
    all.add("provoking_vertex=last", "provokingVertexLast");
    all.start(with(plain_graphics(), "", "vertex_input.topology=line_strip"), "state.raster.");
    all.add("line_width=3", "wideLines");
    all.add("line_mode=smooth", "smoothLines");
    all.start(all.base, "state.raster.", "line_mode=bresenham");
    all.add("line_stipple.enable=true line_stipple.pattern=13107");
    all.start(all.list.back().desc, "state.raster.");
    all.add("line_stipple.factor=3");
    all.start(with(plain_graphics(), "state.depth_stencil.", "depth_test=true"), "state.raster.depth_bias.");
    all.add("enable=true constant=4000000");
    all.start(all.list.back().desc, "state.raster.depth_bias.");
    all.add("clamp=0.01", "depthBiasClamp");
}

void add_tests(Variations& all) {
    all.start(plain_graphics(), "state.depth_stencil.", "depth_test=true");
    all.add("depth_write=true");
    all.add("depth_compare=greater");
    all.start(plain_graphics(), "state.depth_stencil.", "depth_write=true");
    all.add("depth_test=true");
    all.start(plain_graphics(), "state.depth_stencil.",
              "front.compare=equal front.reference=1 front.pass=increment_wrap back.compare=equal back.reference=1 "
              "back.pass=zero");
    all.add("stencil_test=true");
    all.start(all.list.back().desc, "state.depth_stencil.");
    all.add("front.reference=2");
    all.add("back.compare=not_equal");
    all.add("front.pass=keep back.pass=keep");
    all.add("front.compare_mask=0");
    all.add("front.write_mask=0 back.write_mask=0");
    all.start(plain_graphics(), "state.multisample.");
    all.add("alpha_to_coverage=true");
    all.add("alpha_to_one=true", "alphaToOne");
}

void add_blend(Variations& all) {
    all.start(plain_graphics(), "state.blend.targets[0].", "color.src=src_alpha color.dst=one");
    all.add("enable=true");
    all.add("write_mask=r|a");
    all.start(all.base, "state.blend.targets[0].", "enable=true");
    all.add("color.src=dst_color");
    all.add("color.dst=one_minus_src_alpha");
    all.add("color.op=reverse_subtract");
    all.add("alpha.op=max");
    all.start(all.base, "state.blend.", "targets[0].color.src=constant_color");
    all.add("constants[1]=0.5");
    all.start(plain_graphics(), "state.blend.", "logic_op=bit_xor");
    all.add("logic_op_enable=true", "logicOp");
    all.start(all.list.back().desc, "state.blend.");
    all.add("logic_op=bit_or");
}

} // namespace

std::vector<Variation> visible_variations() {
    Variations all;
    add_geometry(all);
    add_raster(all);
    add_tests(all);
    add_blend(all);
    return all.list;
}

std::vector<Variation> other_variations() {
    Variations all;
    all.start(plain_graphics(), "");
    all.add("vertex_input.primitive_restart=true", "primitiveTopologyListRestart");
    all.add("targets.samples=4 state.multisample.sample_mask=5");
    all.add("targets.view_mask=3", "multiview");
    all.add("state.viewports.count=2", "multiViewport");
    all.add("state.multisample.sample_shading=true state.multisample.min_sample_shading=0.5", "sampleRateShading");
    all.add("state.depth_stencil.depth_bounds_test=true state.depth_stencil.max_depth_bounds=0.5", "depthBounds");
    all.add("state.raster.conservative=overestimate", "VK_EXT_conservative_rasterization");
    all.add("state.shading_rate.width=2", "pipelineFragmentShadingRate");
    all.add("state.shading_rate.primitive=max", "primitiveFragmentShadingRate");
    all.add("state.shading_rate.attachment=replace program.flags=shading_rate_attachment");
    all.add("program.flags=color_feedback_loop", "attachmentFeedbackLoopLayout");
    all.add("vertex_input.bindings[0].divisor=3 vertex_input.bindings[0].rate=instance",
            "vertexAttributeInstanceRateDivisor");
    all.add("program.stages[1].flags=varying_subgroup_size", "subgroupSizeControl");

    all.add("state.blend.targets[0]", "dualSrcBlend",
            [](PsoDesc& d) { d.state.blend.targets[0] = {.enable = true, .color = {BlendFactor::src1_color}}; });
    all.add("state.blend.targets[2]", "independentBlend", [](PsoDesc& d) {
        d.targets.colors = {Format::rgba8_unorm, Format::undefined, Format::r32_uint};
        d.state.blend.targets[2].write_mask = {};
    });
    all.add("depth only", "", [](PsoDesc& d) {
        d.program.stages.pop_back();
        d.targets = {.depth = Format::d32_float};
    });
    all.add("constants of each size", "", [](PsoDesc& d) {
        d.program.stages[0].constants = {{7, 0x11, 1}, {8, 0x2222333344445555, 8}, {9, 0x6666, 2}};
        d.program.stages[1].constants = {Constant::of_float(0, 2), {1, 1}};
    });
    all.start(plain_compute(), "program.stages[0].");
    all.add("subgroup_size=32", "subgroupSizeControl");
    all.add("flags=full_subgroups", "computeFullSubgroups");
    return all.list;
}

} // namespace pso::test
