#include "vulkan/check.hpp"

#include "base/text.hpp"
#include "key/fields.hpp"
#include "vulkan/registry.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace pso::vulkan {
namespace {

/// A field's name, with "{}" where its index goes. It is put together only for a message.
struct Field {
    Field(const char* name, std::size_t position = 0) : pattern(name), at(position) {}

    [[nodiscard]] std::string text() const { return fmt::format(fmt::runtime(pattern), at); }

    const char* pattern;
    std::size_t at;
};

bool reads_second_source(const BlendEquation& equation) {
    return std::max(equation.src, equation.dst) >= BlendFactor::src1_color;
}

bool reads_constant_alpha(BlendFactor factor) {
    return factor == BlendFactor::constant_alpha || factor == BlendFactor::one_minus_constant_alpha;
}

bool outside_unit(float low, float high) {
    return std::min(low, high) < 0 || std::max(low, high) > 1;
}

/// Keeps the first refusal.
class Checker {
public:
    Checker(const Context& context, const PsoDesc& desc, const Targets& targets)
        : context_(context),
          has_(context.features),
          limits_(context.limits()),
          desc_(desc),
          state_(desc.state),
          targets_(targets),
          stages_(stages_of(desc.program)) {}

    [[nodiscard]] Result<> run(Parts parts) && {
        program();
        if (desc_.program.kind == PipelineKind::ray_tracing) {
            ray_tracing();
        } else if (desc_.program.kind != PipelineKind::compute) {
            graphics(parts);
        }
        return error_ ? Result<>(*std::move(error_)) : Result<>();
    }

private:
    void ray_tracing() {
        const Program& program = desc_.program;
        const auto& device = context_.properties.tracing;
        need(true, "program.kind", has_.ray_tracing);
        refuse(!key::are_traced(program.stages) && !program.stages.empty(), "program.stages",
               "they are not ray tracing stages");
        refuse(program.stages.empty() && program.libraries.empty(), "program.stages", "there are none");
        refuse(!program.libraries.empty() && !context_.info.capabilities.libraries, "program.libraries",
               "VK_KHR_pipeline_library is not enabled on this device");
        at_most(program.ray_tracing.max_recursion, device.maxRayRecursionDepth, "program.ray_tracing.max_recursion");
        at_most(program.ray_tracing.attribute_size, device.maxRayHitAttributeSize,
                "program.ray_tracing.attribute_size");
    }

    void graphics(Parts parts) {
        need(!desc_.program.parts.empty(), "program.parts", has_.libraries);
        need(!desc_.program.libraries.empty(), "program.libraries", has_.libraries);
        for_each(state_.dynamic - context_.dynamic_states, [this](Dynamic state) {
            keep(not_enabled("state.dynamic: " + key::name_of(state), dynamic_rows()[index(state)].needs));
        });
        if (parts.has(Part::vertex_input) && desc_.program.kind == PipelineKind::graphics) {
            vertex_layout();
            topology();
        }
        if (!(parts - Parts{Part::vertex_input}).empty()) {
            rendering();
            shading_rate();
        }
        if (parts.has(Part::pre_raster)) {
            raster();
            lines();
            conservative();
            viewports();
        }
        if (parts.has(Part::fragment) || parts.has(Part::output)) {
            fragment_tests(parts.has(Part::pre_raster));
            samples(parts.has(Part::output));
        }
        if (parts.has(Part::output)) {
            formats();
            blend();
        }
    }

    void program() {
        const Program& program = desc_.program;
        need(program.kind == PipelineKind::mesh, "program.kind", has_.mesh);
        for_each(program.flags, [&](ProgramFlag flag) {
            const FlagRow& row = flag_rows()[index(flag)];
            if (!row.kinds.has(program.kind)) {
                keep(make_error(Errc::unsupported, "program.flags: {} is not for {} pipelines", key::name_of(flag),
                                key::name_of(program.kind)));
            } else if (!context_.program_flags.has(flag)) {
                keep(not_enabled("program.flags: " + key::name_of(flag), row.needs));
            }
        });
        for (std::size_t i = 0; i < program.stages.size(); ++i) {
            const Stage stage = program.stages[i].stage;
            const Field field("program.stages[{}].stage", i);
            need(stage == Stage::tess_control || stage == Stage::tess_evaluation, field, has_.tessellation);
            need(stage == Stage::geometry, field, has_.geometry);
            need(stage == Stage::task, field, has_.task);
            subgroups(program.stages[i], i);
        }
    }

    void subgroups(const ShaderStage& stage, std::size_t i) {
        const Field flags("program.stages[{}].flags", i);
        const bool varying = stage.flags.has(StageFlag::varying_subgroup_size);
        const bool full = stage.flags.has(StageFlag::full_subgroups);
        need(varying, flags, has_.subgroup_size);
        need(full, flags, has_.full_subgroups);
        refuse(full && (stage.stage < Stage::compute || stage.stage > Stage::mesh), flags,
               "full_subgroups is for compute, task and mesh stages");
        if (stage.subgroup_size != 0) {
            const Field size("program.stages[{}].subgroup_size", i);
            const auto& control = context_.properties.subgroup_size;
            need(true, size, has_.subgroup_size);
            refuse(varying, size, "it cannot be both required and varying");
            refuse((control.requiredSubgroupSizeStages & native_stage(stage.stage)) == 0, size,
                   "the device cannot fix it in this stage");
            refuse(stage.subgroup_size < control.minSubgroupSize, size, "it is below the device's minSubgroupSize");
            at_most(stage.subgroup_size, control.maxSubgroupSize, size);
        }
    }

    void vertex_layout() {
        const VertexInput& input = desc_.vertex_input;
        for (std::size_t i = 0; i < input.bindings.size(); ++i) {
            const VertexBinding& binding = input.bindings[i];
            at_most(binding.binding, limits_.maxVertexInputBindings - 1, {"vertex_input.bindings[{}].binding", i});
            at_most(binding.stride, limits_.maxVertexInputBindingStride, {"vertex_input.bindings[{}].stride", i});
            if (const std::uint32_t alignment = context_.properties.portability.minVertexInputBindingStrideAlignment) {
                refuse(!state_.dynamic.has(Dynamic::vertex_stride) &&
                           (binding.stride < alignment || binding.stride % alignment != 0),
                       {"vertex_input.bindings[{}].stride", i},
                       "it is not a positive multiple of the device's minVertexInputBindingStrideAlignment");
            }
            if (binding.rate == StepRate::instance && binding.divisor != 1) {
                const Field divisor("vertex_input.bindings[{}].divisor", i);
                need(true, divisor, has_.divisor);
                need(binding.divisor == 0, divisor, has_.divisor_zero);
                at_most(binding.divisor, context_.properties.divisor.maxVertexAttribDivisor, divisor);
            }
        }
        for (std::size_t i = 0; i < input.attributes.size(); ++i) {
            const VertexAttribute& attribute = input.attributes[i];
            at_most(attribute.location, limits_.maxVertexInputAttributes - 1,
                    {"vertex_input.attributes[{}].location", i});
            at_most(attribute.offset, limits_.maxVertexInputAttributeOffset, {"vertex_input.attributes[{}].offset", i});
            if (!has_.beyond_stride.on && !state_.dynamic.has(Dynamic::vertex_stride) &&
                index(attribute.format) < format_sizes.size()) {
                const auto binding = std::ranges::find(input.bindings, attribute.binding, &VertexBinding::binding);
                need(std::uint64_t{attribute.offset} + format_sizes[index(attribute.format)] > binding->stride,
                     {"vertex_input.attributes[{}].offset", i}, has_.beyond_stride);
            }
            if ((context_.format(attribute.format).bufferFeatures & VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT) == 0) {
                refuse_format({"vertex_input.attributes[{}].format", i}, "read vertices as", attribute.format);
            }
        }
    }

    void topology() {
        using enum Topology;
        const Topology topology = desc_.vertex_input.topology;
        const bool restart = desc_.vertex_input.primitive_restart;
        const bool list = topology == point_list || topology == line_list || topology == triangle_list ||
                          topology == line_list_adjacency || topology == triangle_list_adjacency;
        need(topology >= line_list_adjacency && topology < patch_list, "vertex_input.topology", has_.geometry);
        need(topology == patch_list, "vertex_input.topology", has_.tessellation);
        need(topology == triangle_fan, "vertex_input.topology", has_.fans);
        need(restart && list, "vertex_input.primitive_restart", has_.list_restart);
        need(restart && topology == patch_list, "vertex_input.primitive_restart", has_.patch_restart);
    }

    void rendering() {
        need(!targets_.pass, "targets.pass (none)", has_.dynamic_rendering);
        refuse(targets_.formatless && !targets_.pass && !has_extension(desc_) &&
                   parts_of(desc_.program).has(Part::output),
               "targets.formatless",
               "on Vulkan, a target needs a format, or an external one in a pass or in extension bytes");
        if (targets_.view_mask != 0) {
            const Field field("targets.view_mask");
            need(true, field, has_.multiview);
            need(stages_.has(Stage::geometry), field, has_.multiview_geometry);
            need(stages_.has(Stage::tess_control), field, has_.multiview_tessellation);
            need(stages_.has(Stage::mesh), field, has_.multiview_mesh);
            const std::uint32_t most = stages_.has(Stage::mesh) ? context_.properties.mesh.maxMeshMultiviewViewCount
                                                                : context_.properties.multiview.maxMultiviewViewCount;
            refuse(static_cast<std::uint32_t>(std::bit_width(targets_.view_mask)) > most, field,
                   "the device has fewer views");
        }
    }

    void shading_rate() {
        const ShadingRate& rate = state_.shading_rate;
        need(rate.width != 1, "state.shading_rate.width", has_.rate_pipeline);
        need(rate.height != 1, "state.shading_rate.height", has_.rate_pipeline);
        const auto combiner = [this](RateCombiner op, const char* field, const Feature& feature) {
            need(op != RateCombiner::keep, field, feature);
            refuse(op > RateCombiner::replace &&
                       context_.properties.rate.fragmentShadingRateNonTrivialCombinerOps == VK_FALSE,
                   field, "the device can only keep or replace");
        };
        combiner(rate.primitive, "state.shading_rate.primitive", has_.rate_primitive);
        combiner(rate.attachment, "state.shading_rate.attachment", has_.rate_attachment);
    }

    void raster() {
        const Raster& raster = state_.raster;
        const bool patches = desc_.vertex_input.topology == Topology::patch_list;
        refuse(patches && !stages_.has(Stage::tess_control), "vertex_input.topology",
               "on Vulkan, patches need tessellation stages");
        at_most(desc_.vertex_input.patch_size, limits_.maxTessellationPatchSize, "vertex_input.patch_size");
        need(raster.polygon_mode != PolygonMode::fill, "state.raster.polygon_mode", has_.fill_mode);
        need(raster.polygon_mode == PolygonMode::point && !raster.discard, "state.raster.polygon_mode",
             has_.point_polygons);
        need(raster.depth_clamp, "state.raster.depth_clamp", has_.depth_clamp);
        need(needs_depth_clip_state(state_), "state.raster.depth_clip", has_.depth_clip);
        need(raster.depth_range != DepthRange::zero_to_one, "state.raster.depth_range", has_.clip_control);
        need(raster.depth_bias.clamp != 0, "state.raster.depth_bias.clamp", has_.depth_bias_clamp);
        need(raster.provoking_vertex == ProvokingVertex::last, "state.raster.provoking_vertex", has_.provoking_last);
        if (raster.stream != 0) {
            const auto& streams = context_.properties.streams;
            need(true, "state.raster.stream", has_.streams);
            at_most(raster.stream,
                    streams.transformFeedbackRasterizationStreamSelect != VK_FALSE
                        ? streams.maxTransformFeedbackStreams - 1
                        : 0,
                    "state.raster.stream");
        }
    }

    void lines() {
        const Raster& raster = state_.raster;
        const Multisample& multisample = state_.multisample;
        need(raster.line_width != 1, "state.raster.line_width", has_.wide_lines);
        need(true, "state.raster.line_mode", has_.line_modes[index(raster.line_mode)]);
        refuse(raster.line_mode >= LineMode::bresenham &&
                   (multisample.alpha_to_coverage || multisample.alpha_to_one || multisample.sample_shading),
               "state.raster.line_mode",
               "bresenham and smooth lines exclude sample shading, alpha to coverage and alpha to one");
        if (raster.line_stipple.enable) {
            need(true, "state.raster.line_stipple", has_.line_state);
            // A dynamic mode reaches the driver as the standard one, and the rules make no exception for it.
            need(true, "state.raster.line_stipple", has_.line_stipples[index(raster.line_mode)]);
            refuse(raster.line_mode == LineMode::standard && limits_.strictLines == VK_FALSE,
                   "state.raster.line_stipple", "the device cannot stipple standard lines");
        }
    }

    void conservative() {
        const Raster& raster = state_.raster;
        const auto& device = context_.properties.conservative;
        const Field field("state.raster.conservative");
        need(needs_conservative_state(state_), field, has_.conservative);
        refuse(raster.conservative == Conservative::underestimate && device.primitiveUnderestimation == VK_FALSE, field,
               "the device cannot underestimate");
        const Topology topology = desc_.vertex_input.topology;
        const bool thin = topology <= Topology::line_strip || topology == Topology::line_list_adjacency ||
                          topology == Topology::line_strip_adjacency;
        refuse(raster.conservative != Conservative::off && thin && !stages_.has(Stage::geometry) &&
                   device.conservativePointAndLineRasterization == VK_FALSE,
               field, "the device has it only for triangles");
        refuse(raster.overestimation < 0, "state.raster.overestimation", "it is negative");
        at_most(raster.overestimation, device.maxExtraPrimitiveOverestimationSize, "state.raster.overestimation");
    }

    void viewports() {
        const Viewports& viewports = state_.viewports;
        need(viewports.count > 1, "state.viewports.count", has_.multi_viewport);
        at_most(viewports.count, limits_.maxViewports, "state.viewports.count");
        for (std::size_t i = 0; i < viewports.fixed.size(); ++i) {
            const Viewport& v = viewports.fixed[i];
            const Field field("state.viewports.fixed[{}]", i);
            const auto [low, high] = std::minmax({v.x, v.x + v.width, v.y, v.y + v.height});
            refuse(v.width <= 0, field, "its width is not positive");
            refuse(v.width > static_cast<float>(limits_.maxViewportDimensions[0]) ||
                       std::abs(v.height) > static_cast<float>(limits_.maxViewportDimensions[1]) ||
                       low < limits_.viewportBoundsRange[0] || high > limits_.viewportBoundsRange[1],
                   field, "it is past the device's viewport bounds");
            need(outside_unit(v.min_depth, v.max_depth), field, has_.depth_unrestricted);
        }
        for (std::size_t i = 0; i < viewports.fixed_scissors.size(); ++i) {
            const Scissor& s = viewports.fixed_scissors[i];
            refuse(std::min(s.x, s.y) < 0 ||
                       std::max(std::int64_t{s.x} + s.width, std::int64_t{s.y} + s.height) > INT32_MAX,
                   {"state.viewports.fixed_scissors[{}]", i}, "it reaches below 0 or past 2^31");
        }
    }

    /// Without `holds_raster`, the cull mode is not known.
    void fragment_tests(bool holds_raster) {
        const DepthStencil& tests = state_.depth_stencil;
        need(tests.depth_bounds_test, "state.depth_stencil.depth_bounds_test", has_.depth_bounds);
        need(outside_unit(tests.min_depth_bounds, 0), "state.depth_stencil.min_depth_bounds", has_.depth_unrestricted);
        need(outside_unit(0, tests.max_depth_bounds), "state.depth_stencil.max_depth_bounds", has_.depth_unrestricted);
        refuse(tests.min_depth_bounds > tests.max_depth_bounds, "state.depth_stencil.min_depth_bounds",
               "it is above max_depth_bounds");
        need(tests.stencil_test && tests.front.reference != tests.back.reference && state_.raster.cull == Cull::none &&
                 holds_raster,
             "state.depth_stencil.back.reference", has_.separate_stencil);
        need(state_.multisample.sample_shading, "state.multisample.sample_shading", has_.sample_shading);
        need(state_.multisample.alpha_to_one, "state.multisample.alpha_to_one", has_.alpha_to_one);
    }

    void samples(bool knows_targets) {
        const bool color = std::any_of(targets_.colors.begin(), targets_.colors.end(),
                                       [](Format format) { return format != Format::undefined; });
        const bool depth = targets_.depth != Format::undefined;
        const bool stencil = targets_.stencil != Format::undefined;
        if (targets_.pass && context_.passes_take_any_samples() && (color || depth || stencil || !knows_targets)) {
            return;
        }
        // A fragment part does not know its targets, so with none, any count that the device has will do.
        VkSampleCountFlags counts = limits_.framebufferColorSampleCounts | limits_.framebufferDepthSampleCounts |
                                    limits_.framebufferNoAttachmentsSampleCounts;
        counts &= color ? limits_.framebufferColorSampleCounts : ~0U;
        counts &= depth ? limits_.framebufferDepthSampleCounts : ~0U;
        counts &= stencil ? limits_.framebufferStencilSampleCounts : ~0U;
        if ((counts & targets_.samples) == 0) {
            keep(make_error(Errc::unsupported, "targets.samples: the device cannot render with {} samples",
                            targets_.samples));
        }
    }

    void formats() {
        at_most(targets_.colors.size(), std::size_t{limits_.maxColorAttachments}, "targets.colors");
        const auto attachment = [this](Format format, VkFormatFeatureFlags use, const Field& field) {
            if (format != Format::undefined && !allows(format, use)) {
                refuse_format(field, "render to", format);
            }
        };
        for (std::size_t i = 0; i < targets_.colors.size(); ++i) {
            attachment(targets_.colors[i], VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT, {"targets.colors[{}]", i});
        }
        attachment(targets_.depth, VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT, "targets.depth");
        attachment(targets_.stencil, VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT, "targets.stencil");
    }

    void blend() {
        need(state_.blend.logic_op_enable, "state.blend.logic_op_enable", has_.logic_op);
        const TargetBlend* first = nullptr;
        for (std::size_t i = 0; i < targets_.colors.size(); ++i) {
            if (targets_.colors[i] == Format::undefined) {
                continue;
            }
            const TargetBlend& target = state_.blend.targets[i];
            const Field field("state.blend.targets[{}]", i);
            first = first != nullptr ? first : &target;
            need(target != *first, field, has_.independent_blend);
            need(reads_second_source(target.color) || reads_second_source(target.alpha), field, has_.dual_source);
            need(reads_constant_alpha(target.color.src) || reads_constant_alpha(target.color.dst), field,
                 has_.constant_alpha);
            constexpr Flags<Channel> colors{Channel::r, Channel::g, Channel::b};
            const Flags<Channel> written = target.write_mask & colors;
            refuse(targets_.colors[i] == Format::e5b9g9r9_float && !written.empty() && written != colors,
                   {"state.blend.targets[{}].write_mask", i},
                   "e5b9g9r9_float is written with all of r, g and b, or none");
            if (target.enable && !allows(targets_.colors[i], VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT)) {
                refuse_format(field, "blend", targets_.colors[i]);
            }
        }
    }

    [[nodiscard]] bool allows(Format format, VkFormatFeatureFlags use) const {
        const VkFormatProperties& support = context_.format(format);
        return ((support.optimalTilingFeatures | support.linearTilingFeatures) & use) != 0;
    }

    void need(bool used, const Field& field, const Feature& feature) {
        if (used && !feature.on) [[unlikely]] {
            keep(not_enabled(field.text(), feature.names));
        }
    }

    void refuse(bool wrong, const Field& field, const char* why) {
        if (wrong) [[unlikely]] {
            keep(make_error(Errc::unsupported, "{}: {}", field.text(), why));
        }
    }

    template <class Number>
    void at_most(Number value, Number limit, const Field& field) {
        if (value > limit) [[unlikely]] {
            keep(make_error(Errc::unsupported, "{}: {} is past the device's limit of {}", field.text(), value, limit));
        }
    }

    void refuse_format(const Field& field, const char* use, Format format) {
        keep(make_error(Errc::unsupported, "{}: the device cannot {} {}", field.text(), use, key::name_of(format)));
    }

    void keep(Error error) {
        if (!error_) {
            error_ = std::move(error);
        }
    }

    const Context& context_;
    const Features& has_;
    const VkPhysicalDeviceLimits& limits_;
    const PsoDesc& desc_;
    const RenderState& state_;
    const Targets& targets_;
    Flags<Stage> stages_;
    std::optional<Error> error_;
};

} // namespace

Result<> check(const Context& context, const PsoDesc& desc, const Targets& targets, Parts parts) {
    return Checker(context, desc, targets).run(parts);
}

} // namespace pso::vulkan
