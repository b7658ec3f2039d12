#include "runtime/command_model.hpp"

#include "support/results.hpp"

namespace pso::test {
namespace {

constexpr DynamicSet per_target_states{Dynamic::blend_enable, Dynamic::blend_equation, Dynamic::write_mask};

void copy_states(DynamicSet states, const PsoDesc& from, PsoDesc& to, std::size_t color_count) {
    const auto copy = [&](Dynamic state, auto& target, const auto& value) {
        if (states.has(state)) {
            target = value;
        }
    };
    const RenderState& in = from.state;
    RenderState& out = to.state;
    copy(Dynamic::topology, to.vertex_input.topology, from.vertex_input.topology);
    copy(Dynamic::cull, out.raster.cull, in.raster.cull);
    copy(Dynamic::front_face, out.raster.front_face, in.raster.front_face);
    copy(Dynamic::depth_test, out.depth_stencil.depth_test, in.depth_stencil.depth_test);
    copy(Dynamic::depth_write, out.depth_stencil.depth_write, in.depth_stencil.depth_write);
    copy(Dynamic::stencil_reference, out.depth_stencil.front.reference, in.depth_stencil.front.reference);
    copy(Dynamic::stencil_reference, out.depth_stencil.back.reference, in.depth_stencil.back.reference);
    copy(Dynamic::blend_constants, out.blend.constants, in.blend.constants);
    for (std::size_t i = 0; i < color_count; ++i) {
        copy(Dynamic::blend_enable, out.blend.targets[i].enable, in.blend.targets[i].enable);
        copy(Dynamic::blend_equation, out.blend.targets[i].color, in.blend.targets[i].color);
        copy(Dynamic::blend_equation, out.blend.targets[i].alpha, in.blend.targets[i].alpha);
        copy(Dynamic::write_mask, out.blend.targets[i].write_mask, in.blend.targets[i].write_mask);
    }
}

bool draws_lines(const PsoDesc& desc) {
    return desc.vertex_input.topology == Topology::line_list || desc.vertex_input.topology == Topology::line_strip;
}

} // namespace

CommandModel::CommandModel(FakeDriver& driver, CommandBuffer commands)
    : driver_(&driver), commands_(commands), always_dynamic_(driver.settings.device.capabilities.always_dynamic) {
    // Values that no test asks for.
    values_.state.depth_stencil.front.reference = 0xee;
    values_.state.blend.constants = {9, 9, 9, 9};
}

PsoDesc CommandModel::effective(PipelineKind kind, DynamicSet engines) {
    for (const FakeCommand& command : driver_->take_commands(commands_)) {
        execute(command);
    }
    if (kind == PipelineKind::compute) {
        return compute_;
    }
    PsoDesc desc = graphics_;
    const DynamicSet needed = desc.state.dynamic - engines;
    EXPECT_EQ((needed - per_target_states - always_dynamic_ - valid_[0]).bits(), 0U) << "states have no value";
    for (std::size_t i = 0; i < desc.targets.colors.size(); ++i) {
        EXPECT_EQ(((needed & per_target_states) - valid_[i]).bits(), 0U)
            << "states of target " << i << " have no value";
    }
    copy_states((needed | always_dynamic_) - engines, values_, desc, desc.targets.colors.size());
    EXPECT_EQ(draws_lines(desc), draws_lines(graphics_)) << "the topology left the pipeline's class";
    desc.state.dynamic = desc.state.dynamic & engines;
    return must(canonical(desc));
}

void CommandModel::execute(const FakeCommand& command) {
    if (!command.states.empty()) {
        copy_states(command.states, {.vertex_input = command.input, .state = command.state}, values_,
                    command.color_count);
        for (std::size_t i = 0; i < valid_.size(); ++i) {
            valid_[i] = valid_[i] | (i < command.color_count ? command.states : command.states - per_target_states);
        }
    } else if (command.kind == PipelineKind::compute) {
        compute_ = driver_->origin(command.pipeline).desc;
    } else {
        graphics_ = driver_->origin(command.pipeline).desc;
        for (DynamicSet& valid : valid_) {
            valid = valid & (graphics_.state.dynamic | always_dynamic_);
        }
    }
}

} // namespace pso::test
