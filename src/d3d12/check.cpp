#include "d3d12/check.hpp"

#include "base/text.hpp"
#include "d3d12/command_state.hpp"
#include "d3d12/enums.hpp"
#include "d3d12/fixed_function.hpp"
#include "d3d12/formats.hpp"
#include "d3d12/stencil.hpp"
#include "dxbc/conventions.hpp"
#include "key/names.hpp"

#include <bit>

namespace pso::d3d12 {
namespace {

bool is_constant_alpha(BlendFactor factor) {
    return factor == BlendFactor::constant_alpha || factor == BlendFactor::one_minus_constant_alpha;
}

/// The primitives that reach the rasteriser are filled triangles, whatever the shaders do.
bool draws_only_solids(const PsoDesc& desc) {
    const Topology topology = desc.vertex_input.topology;
    const bool triangles = topology == Topology::triangle_list || topology == Topology::triangle_strip;
    return triangles && desc.state.raster.polygon_mode == PolygonMode::fill &&
           std::all_of(desc.program.stages.begin(), desc.program.stages.end(), [](const ShaderStage& stage) {
               return stage.stage == Stage::vertex || stage.stage == Stage::fragment;
           });
}

/// Vulkan engines often leave the same states dynamic in every pipeline. These have no effect on this one.
DynamicSet without_effect(const PsoDesc& desc) {
    DynamicSet states;
    if (!desc.state.depth_stencil.stencil_test) {
        states = states | DynamicSet{Dynamic::stencil_compare_mask, Dynamic::stencil_write_mask};
    }
    if (draws_only_solids(desc)) {
        states = states | DynamicSet{Dynamic::line_width, Dynamic::line_stipple};
    }
    return states;
}

/// Keeps the first rule that the description breaks.
class Checker {
public:
    Checker(const Device& device, const Config& config, const PsoDesc& desc)
        : device_(device), config_(config), desc_(desc) {}

    Result<> run() && {
        program();
        if (desc_.program.kind == PipelineKind::graphics || desc_.program.kind == PipelineKind::mesh) {
            dynamic_state();
            vertex_input();
            stream_output();
            raster();
            viewports();
            multisample();
            depth_stencil();
            color_targets();
            logic_op();
            views();
            shading_rate();
        }
        return std::move(result_);
    }

private:
    template <class... Args>
    void require(bool holds, fmt::format_string<Args...> message, Args&&... args) {
        if (!holds && result_) {
            result_ = make_error(Errc::unsupported, message, std::forward<Args>(args)...);
        }
    }

    template <class Enum>
    void require_value(bool holds, std::string_view field, Enum value) {
        if (!holds) {
            require(false, "{}: D3D12 has no {}", field, key::name_of(value));
        }
    }

    void program() {
        const Program& program = desc_.program;
        const bool traces = program.kind == PipelineKind::ray_tracing;
        require(!traces || device_.with_tracing, "program.kind: the device has no ray_tracing");
        require(traces || program.libraries.empty(), "program.libraries: D3D12 links only ray tracing pipelines");
        require(
            device_.with_additions ||
                (program.d3d12.flags & Flags{D3d12ProgramFlag::allows_additions, D3d12ProgramFlag::addition}).empty(),
            "program.d3d12.flags: the device cannot add to a state object");
        require(program.kind != PipelineKind::mesh || device_.mesh, "program.kind: the device has no mesh shaders");

        // These are hints, or permit what D3D12 always permits.
        Flags<ProgramFlag> allowed{ProgramFlag::disable_optimization, ProgramFlag::descriptor_buffer,
                                   ProgramFlag::no_protected_access};
        if (device_.shading_rate_tier >= D3D12_VARIABLE_SHADING_RATE_TIER_2) {
            allowed.add(ProgramFlag::shading_rate_attachment);
        }
        if (traces) {
            allowed.add(ProgramFlag::library);
        }
        if (traces && device_.with_additions) {
            allowed = allowed | Flags{ProgramFlag::skip_triangles, ProgramFlag::skip_procedural};
        }
        require_value((program.flags - allowed).empty(), "program.flags", program.flags - allowed);

        const bool hooked = static_cast<bool>(config_.extension_hook);
        require(hooked || program.extension.empty(), "program.extension: the backend has no extension hook");
        require(hooked || desc_.state.extension.empty(), "state.extension: the backend has no extension hook");
    }

    void dynamic_state() {
        require(device_.dynamic_depth_bias || !has_dynamic_bias(desc_.state),
                "state.dynamic: the device cannot set depth_bias on a command list");
        require(device_.dynamic_strip_cut || !has_dynamic_strip_cut(desc_.state),
                "state.dynamic: the device cannot set primitive_restart on a command list");
        const DynamicSet settable = command_list_state | DynamicSet{Dynamic::depth_bias, Dynamic::primitive_restart};
        if (const DynamicSet rest = desc_.state.dynamic - settable - without_effect(desc_); !rest.empty()) {
            require(false, "state.dynamic: D3D12 cannot set {} on a command list", key::name_of(rest));
        }
    }

    void vertex_input() {
        const VertexInput& input = desc_.vertex_input;
        require(input.topology != Topology::triangle_fan || device_.fans,
                "vertex_input.topology: the device has no triangle_fan");
        if (const Result<> valid = dxbc::validate_semantics("vertex_input.d3d12.semantics", input.d3d12.semantics);
            !valid) {
            require(false, "{}", valid.error().message);
        }
        require(input.patch_size <= D3D12_IA_PATCH_MAX_CONTROL_POINT_COUNT,
                "vertex_input.patch_size: D3D12 allows 32 control points");
        require(!input.primitive_restart || strip_cut_of(input, config_.conventions) != StripCut::none,
                "vertex_input.primitive_restart: D3D12 needs the index size in vertex_input.d3d12.strip_cut or "
                "Conventions::strip_cut");
        require(input.attributes.size() <= D3D12_IA_VERTEX_INPUT_STRUCTURE_ELEMENT_COUNT,
                "vertex_input.attributes: D3D12 allows 32");
        for (std::size_t i = 0; i < input.bindings.size(); ++i) {
            require(input.bindings[i].binding < D3D12_IA_VERTEX_INPUT_RESOURCE_SLOT_COUNT,
                    "vertex_input.bindings[{}].binding: D3D12 has 32 slots", i);
        }
        for (std::size_t i = 0; i < input.attributes.size(); ++i) {
            attribute(i, input.attributes[i]);
        }
    }

    void attribute(std::size_t i, const VertexAttribute& attribute) {
        const FormatInfo format = format_info(attribute.format);
        if (!usable(attribute.format, D3D12_FORMAT_SUPPORT1_IA_VERTEX_BUFFER)) {
            return require(false, "vertex_input.attributes[{}].format: the device cannot read {} from a vertex buffer",
                           i, key::name_of(attribute.format));
        }
        require(device_.unaligned_attributes || attribute.offset % format.alignment() == 0,
                "vertex_input.attributes[{}].offset: the device needs a multiple of {}", i, format.alignment());
        require(std::uint64_t{attribute.offset} + format.size <= D3D12_REQ_MULTI_ELEMENT_STRUCTURE_SIZE_IN_BYTES,
                "vertex_input.attributes[{}].offset: a D3D12 vertex ends at 2048 bytes", i);
        require(dxbc::semantic_at(dxbc::semantics_of(desc_.vertex_input, config_.conventions), attribute.location)
                    .has_value(),
                "vertex_input.attributes[{}].location: {} has nothing for {}", i,
                desc_.vertex_input.d3d12.semantics.empty() ? "Conventions::semantics" : "vertex_input.d3d12.semantics",
                attribute.location);
    }

    void stream_output() {
        const D3d12StreamOutput& output = desc_.state.d3d12.stream_output;
        require(output == D3d12StreamOutput{} ||
                    (desc_.program.kind == PipelineKind::graphics && !output.outputs.empty()),
                "state.d3d12.stream_output: it needs outputs, and no mesh shader");
        require(output.strides.size() <= D3D12_SO_BUFFER_SLOT_COUNT,
                "state.d3d12.stream_output.strides: D3D12 allows 4");
        for (std::size_t i = 0; i < output.outputs.size(); ++i) {
            const D3d12Output& one = output.outputs[i];
            require(
                (one.semantic.empty() || dxbc::Semantic::parse(one.semantic)) &&
                    one.slot < D3D12_SO_BUFFER_SLOT_COUNT && one.stream < D3D12_SO_STREAM_COUNT,
                "state.d3d12.stream_output.outputs[{}]: it needs a semantic or none, and a slot and a stream below 4",
                i);
        }
    }

    void raster() {
        const Raster& raster = desc_.state.raster;
        require_value(has_native(raster.cull), "state.raster.cull", raster.cull);
        require_value(has_native(raster.polygon_mode), "state.raster.polygon_mode", raster.polygon_mode);
        require_value(raster.depth_range == DepthRange::zero_to_one, "state.raster.depth_range", raster.depth_range);
        require(raster.depth_clip != DepthClip::off || raster.depth_clamp,
                "state.raster.depth_clip: D3D12 clamps the depth that it does not clip, so depth_clamp must be on");
        require(has_whole_bias(raster) || device_.dynamic_depth_bias,
                "state.raster.depth_bias.constant: the device takes a whole number, not {}",
                raster.depth_bias.constant);
        require(!desc_.state.d3d12.flags.has(D3d12StateFlag::narrow_lines) || device_.narrow_lines,
                "state.d3d12.flags: the device has no narrow_lines");
        if (!draws_only_solids(desc_)) {
            require(raster.line_width == 1, "state.raster.line_width: D3D12 has no wide lines");
            require(!raster.line_stipple.enable, "state.raster.line_stipple: D3D12 has no stippled lines");
        }
        require(raster.provoking_vertex == ProvokingVertex::first,
                "state.raster.provoking_vertex: in D3D12 it is always the first");
        require_value(has_native(raster.conservative), "state.raster.conservative", raster.conservative);
        require(raster.conservative == Conservative::off || device_.conservative,
                "state.raster.conservative: the device has no conservative rasterisation");
        require(raster.overestimation == 0, "state.raster.overestimation: D3D12 adds none");
        require_value(raster.domain_origin == DomainOrigin::upper_left, "state.raster.domain_origin",
                      raster.domain_origin);
        require(raster.stream == 0, "state.raster.stream: D3D12 has it in state.d3d12.stream_output");
    }

    void viewports() {
        const Viewports& viewports = desc_.state.viewports;
        require(viewports.count <= D3D12_VIEWPORT_AND_SCISSORRECT_OBJECT_COUNT_PER_PIPELINE,
                "state.viewports.count: D3D12 allows 16");
        for (const Viewport& viewport : viewports.fixed) {
            require(viewport.height >= 0 && viewport.min_depth <= viewport.max_depth,
                    "state.viewports.fixed: a D3D12 viewport cannot be flipped");
        }
    }

    void multisample() {
        const Multisample& multisample = desc_.state.multisample;
        require(!multisample.alpha_to_one, "state.multisample.alpha_to_one: D3D12 has no such state");
        require(!multisample.sample_shading || desc_.targets.samples == 1,
                "state.multisample.sample_shading: in D3D12 only the shader can ask for it");
        require(desc_.targets.samples <= D3D12_MAX_MULTISAMPLE_SAMPLE_COUNT, "targets.samples: D3D12 allows 32");
        const std::uint32_t forced = desc_.state.d3d12.forced_sample_count;
        require(forced == 0 || (std::has_single_bit(forced) && forced <= 16),
                "state.d3d12.forced_sample_count: D3D12 has 1, 2, 4, 8 and 16");
    }

    void depth_stencil() {
        const Targets& targets = desc_.targets;
        if (const Format format = depth_stencil_format(targets); format != Format::undefined) {
            target(format == targets.depth ? "targets.depth" : "targets.stencil", format,
                   D3D12_FORMAT_SUPPORT1_DEPTH_STENCIL);
        }
        require(!desc_.state.depth_stencil.depth_bounds_test || device_.depth_bounds,
                "state.depth_stencil.depth_bounds_test: the device has none");
        const RenderState& state = desc_.state;
        for (const auto& [shared, name] :
             {std::pair(for_both_faces(state, &StencilFace::compare_mask).has_value(), "compare_mask"),
              std::pair(for_both_faces(state, &StencilFace::write_mask).has_value(), "write_mask"),
              std::pair(for_both_faces(state, &StencilFace::reference) == stencil_reference(state.depth_stencil),
                        "reference")}) {
            require(shared || device_.separate_faces, "state.depth_stencil.back.{}: the device has one for both faces",
                    name);
        }
    }

    void color_targets() {
        require(!desc_.targets.pass || !desc_.targets.colors.empty() ||
                    depth_stencil_format(desc_.targets) != Format::undefined,
                "targets.pass: D3D12 has no render passes, so it needs the subpass's formats as well");
        for (std::size_t i = 0; i < desc_.targets.colors.size(); ++i) {
            const Format format = desc_.targets.colors[i];
            const TargetBlend& blend = desc_.state.blend.targets[i];
            if (format == Format::undefined) {
                continue;
            }
            target(fmt::format("targets.colors[{}]", i), format, D3D12_FORMAT_SUPPORT1_RENDER_TARGET);
            if (blend.enable && !desc_.state.blend.logic_op_enable) {
                require(usable(format, D3D12_FORMAT_SUPPORT1_BLENDABLE),
                        "state.blend.targets[{}].enable: the device cannot blend {}", i, key::name_of(format));
                require(device_.alpha_factor ||
                            !(is_constant_alpha(blend.color.src) || is_constant_alpha(blend.color.dst)),
                        "state.blend.targets[{}].color: the device has no constant_alpha factor", i);
            }
        }
    }

    /// D3D12 takes a logic op only where one blend description serves every target.
    void logic_op() {
        const Blend& blend = desc_.state.blend;
        if (!blend.logic_op_enable) {
            return;
        }
        require(device_.logic_op, "state.blend.logic_op_enable: the device has no logic ops");
        for (std::size_t i = 0; i < desc_.targets.colors.size(); ++i) {
            if (const Format format = desc_.targets.colors[i]; format != Format::undefined) {
                require(format_info(format).is_uint, "state.blend.logic_op_enable: D3D12 needs uint targets, not {}",
                        key::name_of(format));
                require(blend.targets[i].write_mask == blend.targets[0].write_mask,
                        "state.blend.targets[{}].write_mask: with a logic op, D3D12 has one for all targets", i);
            }
        }
    }

    void views() {
        const std::uint32_t mask = desc_.targets.view_mask;
        require(mask == 0 || device_.view_instancing, "targets.view_mask: the device has no view instancing");
        // SV_ViewID counts the views, so with a gap it would not be the view's bit.
        require(mask < 1U << D3D12_MAX_VIEW_INSTANCE_COUNT && std::has_single_bit(mask + 1),
                "targets.view_mask: D3D12 needs views 0 to at most 3, with no gap");
        const std::size_t located = desc_.state.d3d12.views.size();
        require(located == 0 || device_.view_instancing, "state.d3d12.views: the device has no view instancing");
        require(located <= (mask == 0 ? D3D12_MAX_VIEW_INSTANCE_COUNT : 0),
                "state.d3d12.views: D3D12 allows 4, and none beside targets.view_mask");
    }

    void shading_rate() {
        const ShadingRate& rate = desc_.state.shading_rate;
        const int pixels = rate.width * rate.height;
        const bool exists = rate.width <= 2 * rate.height && rate.height <= 2 * rate.width;
        const bool coarse = device_.shading_rate_tier >= D3D12_VARIABLE_SHADING_RATE_TIER_1;
        require(pixels == 1 || (exists && coarse && (pixels <= 4 || device_.wide_shading_rates)),
                "state.shading_rate: the device has no {}x{} rate", rate.width, rate.height);
        require((rate.primitive == RateCombiner::keep && rate.attachment == RateCombiner::keep) ||
                    device_.shading_rate_tier >= D3D12_VARIABLE_SHADING_RATE_TIER_2,
                "state.shading_rate: the device has no combiners");
    }

    void target(std::string_view field, Format format, D3D12_FORMAT_SUPPORT1 use) {
        if (!usable(format, use)) {
            require(false, "{}: the device cannot render to {}", field, key::name_of(format));
        } else if (const UINT quality = desc_.state.d3d12.sample_quality;
                   !device_.supports_samples(format_info(format).dxgi, desc_.targets.samples, quality)) {
            require(false, "targets.samples: the device has no {} with {} at quality {}", key::name_of(format),
                    desc_.targets.samples, quality);
        }
    }

    [[nodiscard]] bool usable(Format format, D3D12_FORMAT_SUPPORT1 use) const {
        const DXGI_FORMAT dxgi = format_info(format).dxgi;
        return dxgi != DXGI_FORMAT_UNKNOWN && device_.supports(dxgi, use);
    }

    const Device& device_;
    const Config& config_;
    const PsoDesc& desc_;
    Result<> result_;
};

} // namespace

Result<> check_support(const Device& device, const Config& config, const PsoDesc& desc) {
    return Checker(device, config, desc).run();
}

} // namespace pso::d3d12
