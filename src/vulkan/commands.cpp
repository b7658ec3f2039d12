// What the backend records for a Binder.
#include "vulkan/backend.hpp"
#include "vulkan/chain.hpp"
#include "vulkan/check.hpp"
#include "vulkan/extras.hpp"

#include <psocache/assert.hpp>

#include <algorithm>

namespace pso::vulkan {
namespace {

/// Records the dynamic states that can be folded.
class StateSetter {
public:
    StateSetter(const VolkDeviceTable& vk, VkCommandBuffer commands, const VertexInput& input, const RenderState& state,
                std::uint32_t color_count)
        : vk_(vk), cmd_(commands), input_(input), state_(state), color_count_(color_count) {}

    void set(Dynamic state) const {
        const Raster& raster = state_.raster;
        const DepthBias& bias = raster.depth_bias;
        const DepthStencil& tests = state_.depth_stencil;
        const Blend& blend = state_.blend;
        using enum Dynamic;
        switch (state) {
        case vertex_input: return set_vertex_input();
        case topology: return vk_.vkCmdSetPrimitiveTopology(cmd_, to<VkPrimitiveTopology>(input_.topology));
        case primitive_restart: return vk_.vkCmdSetPrimitiveRestartEnable(cmd_, input_.primitive_restart);
        case patch_size: return vk_.vkCmdSetPatchControlPointsEXT(cmd_, std::max(input_.patch_size, 1U));
        case domain_origin:
            return vk_.vkCmdSetTessellationDomainOriginEXT(cmd_, to<VkTessellationDomainOrigin>(raster.domain_origin));
        case cull: return vk_.vkCmdSetCullMode(cmd_, to<VkCullModeFlags>(raster.cull));
        case front_face: return vk_.vkCmdSetFrontFace(cmd_, to<VkFrontFace>(raster.front_face));
        case polygon_mode: return vk_.vkCmdSetPolygonModeEXT(cmd_, to<VkPolygonMode>(raster.polygon_mode));
        case depth_clamp: return vk_.vkCmdSetDepthClampEnableEXT(cmd_, raster.depth_clamp);
        case depth_range: return vk_.vkCmdSetDepthClipNegativeOneToOneEXT(cmd_, to<VkBool32>(raster.depth_range));
        case depth_bias_enable: return vk_.vkCmdSetDepthBiasEnable(cmd_, bias.enable);
        case depth_bias: return vk_.vkCmdSetDepthBias(cmd_, bias.constant, bias.clamp, bias.slope);
        case provoking_vertex:
            return vk_.vkCmdSetProvokingVertexModeEXT(cmd_, to<VkProvokingVertexModeEXT>(raster.provoking_vertex));
        case line_width: return vk_.vkCmdSetLineWidth(cmd_, raster.line_width);
        case line_mode:
            return vk_.vkCmdSetLineRasterizationModeEXT(cmd_, to<VkLineRasterizationModeEXT>(raster.line_mode));
        case line_stipple_enable: return vk_.vkCmdSetLineStippleEnableEXT(cmd_, raster.line_stipple.enable);
        case line_stipple:
            // The factor of a stipple that only the engine enables has not been validated.
            return vk_.vkCmdSetLineStippleEXT(cmd_, std::clamp<std::uint32_t>(raster.line_stipple.factor, 1, 256),
                                              raster.line_stipple.pattern);
        case depth_test: return vk_.vkCmdSetDepthTestEnable(cmd_, tests.depth_test);
        case depth_write: return vk_.vkCmdSetDepthWriteEnable(cmd_, tests.depth_write);
        case depth_compare: return vk_.vkCmdSetDepthCompareOp(cmd_, to<VkCompareOp>(tests.depth_compare));
        case depth_bounds_test: return vk_.vkCmdSetDepthBoundsTestEnable(cmd_, tests.depth_bounds_test);
        case depth_bounds: return vk_.vkCmdSetDepthBounds(cmd_, tests.min_depth_bounds, tests.max_depth_bounds);
        case stencil_test: return vk_.vkCmdSetStencilTestEnable(cmd_, tests.stencil_test);
        case stencil_op: return set_stencil_ops();
        case stencil_compare_mask: return set_faces(vk_.vkCmdSetStencilCompareMask, &StencilFace::compare_mask);
        case stencil_write_mask: return set_faces(vk_.vkCmdSetStencilWriteMask, &StencilFace::write_mask);
        case stencil_reference: return set_faces(vk_.vkCmdSetStencilReference, &StencilFace::reference);
        case alpha_to_coverage: return vk_.vkCmdSetAlphaToCoverageEnableEXT(cmd_, state_.multisample.alpha_to_coverage);
        case logic_op_enable: return vk_.vkCmdSetLogicOpEnableEXT(cmd_, blend.logic_op_enable);
        case blend_constants: return vk_.vkCmdSetBlendConstants(cmd_, blend.constants.data());
        case blend_enable: return set_targets(vk_.vkCmdSetColorBlendEnableEXT, enable_of);
        case blend_equation: return set_targets(vk_.vkCmdSetColorBlendEquationEXT, equation_of);
        case write_mask: return set_targets(vk_.vkCmdSetColorWriteMaskEXT, mask_of);
        default: PSOCACHE_ASSERT(false && "the state is not foldable");
        }
    }

private:
    static VkBool32 enable_of(const TargetBlend& target) { return target.enable; }
    static VkColorComponentFlags mask_of(const TargetBlend& target) {
        return static_cast<VkColorComponentFlags>(target.write_mask.bits());
    }
    static VkColorBlendEquationEXT equation_of(const TargetBlend& target) {
        return {to<VkBlendFactor>(target.color.src), to<VkBlendFactor>(target.color.dst),
                to<VkBlendOp>(target.color.op),      to<VkBlendFactor>(target.alpha.src),
                to<VkBlendFactor>(target.alpha.dst), to<VkBlendOp>(target.alpha.op)};
    }

    template <class Command, class Value>
    void set_targets(Command command, Value (*value_of)(const TargetBlend&)) const {
        if (color_count_ != 0) {
            std::array<Value, max_color_targets> values;
            std::transform(state_.blend.targets.begin(), state_.blend.targets.begin() + color_count_, values.begin(),
                           value_of);
            command(cmd_, 0, color_count_, values.data());
        }
    }

    void set_faces(PFN_vkCmdSetStencilReference command, std::uint8_t StencilFace::* value) const {
        command(cmd_, VK_STENCIL_FACE_FRONT_BIT, state_.depth_stencil.front.*value);
        command(cmd_, VK_STENCIL_FACE_BACK_BIT, state_.depth_stencil.back.*value);
    }

    void set_stencil_ops() const {
        const auto set_face = [this](VkStencilFaceFlags which, const StencilFace& face) {
            vk_.vkCmdSetStencilOp(cmd_, which, to<VkStencilOp>(face.fail), to<VkStencilOp>(face.pass),
                                  to<VkStencilOp>(face.depth_fail), to<VkCompareOp>(face.compare));
        };
        set_face(VK_STENCIL_FACE_FRONT_BIT, state_.depth_stencil.front);
        set_face(VK_STENCIL_FACE_BACK_BIT, state_.depth_stencil.back);
    }

    void set_vertex_input() const {
        // On the stack, for all but the widest inputs.
        fmt::basic_memory_buffer<VkVertexInputBindingDescription2EXT, 32> bindings;
        fmt::basic_memory_buffer<VkVertexInputAttributeDescription2EXT, 32> attributes;
        bindings.resize(input_.bindings.size());
        attributes.resize(input_.attributes.size());
        std::transform(input_.bindings.begin(), input_.bindings.end(), bindings.begin(), [](const VertexBinding& from) {
            return VkVertexInputBindingDescription2EXT{VK_STRUCTURE_TYPE_VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT,
                                                       nullptr,
                                                       from.binding,
                                                       from.stride,
                                                       to<VkVertexInputRate>(from.rate),
                                                       from.rate == StepRate::instance ? from.divisor : 1};
        });
        std::transform(
            input_.attributes.begin(), input_.attributes.end(), attributes.begin(), [](const VertexAttribute& from) {
                return VkVertexInputAttributeDescription2EXT{VK_STRUCTURE_TYPE_VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT,
                                                             nullptr,
                                                             from.location,
                                                             from.binding,
                                                             to<VkFormat>(from.format),
                                                             from.offset};
            });
        vk_.vkCmdSetVertexInputEXT(cmd_, count_of(input_.bindings), bindings.data(), count_of(input_.attributes),
                                   attributes.data());
    }

    const VolkDeviceTable& vk_;
    VkCommandBuffer cmd_;
    const VertexInput& input_;
    const RenderState& state_;
    std::uint32_t color_count_;
};

} // namespace

Result<DynamicSet> VulkanBackend::foldable(const PsoDesc& desc) const {
    // Folding would hide a value that the device refuses from `create`, and hand it to `set_state`.
    if (const Result<> checked = check(*context_, desc, desc.targets, whole); !checked) {
        return checked.error();
    }
    if (has_extension(desc)) {
        return DynamicSet{}; // The extension hook may set any state itself.
    }
    if (desc.state.raster.discard) {
        return DynamicSet{}; // It has no fragment state, so none may be set after it is bound.
    }
    DynamicSet states = context_->info.capabilities.foldable - pinned_by(desc.state.vulkan);
    if (desc.targets.colors.empty()) {
        // A dynamic state must be set before a draw, and these cannot be set for no targets.
        states = states - DynamicSet{Dynamic::blend_enable, Dynamic::blend_equation, Dynamic::write_mask};
    }
    // Folding these would make the pipeline need a feature that the description does not.
    const Raster& raster = desc.state.raster;
    if (raster.depth_clip != DepthClip::unless_clamped && !context_->features.depth_clip.on) {
        states.remove(Dynamic::depth_clamp);
    }
    if (raster.line_stipple.enable) {
        states.remove(Dynamic::line_mode);
    }
    return states;
}

void VulkanBackend::bind(CommandBuffer commands, PipelineKind kind, Pipeline pipeline) {
    context_->vk.vkCmdBindPipeline(std::bit_cast<VkCommandBuffer>(commands),
                                   kind == PipelineKind::compute       ? VK_PIPELINE_BIND_POINT_COMPUTE
                                   : kind == PipelineKind::ray_tracing ? VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR
                                                                       : VK_PIPELINE_BIND_POINT_GRAPHICS,
                                   vulkan::pipeline(pipeline));
}

void VulkanBackend::set_state(CommandBuffer commands, DynamicSet states, const VertexInput& input,
                              const RenderState& state, std::uint32_t color_count) {
    PSOCACHE_ASSERT((states - context_->info.capabilities.foldable).empty() && color_count <= max_color_targets);
    const StateSetter setter(context_->vk, std::bit_cast<VkCommandBuffer>(commands), input, state, color_count);
    for_each(states, [&setter](Dynamic one) { setter.set(one); });
}

} // namespace pso::vulkan
