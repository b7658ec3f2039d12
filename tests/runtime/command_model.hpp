#pragma once

#include "support/fake_backend.hpp"

namespace pso::test {

/// The states that the model knows.
inline constexpr DynamicSet modelled_foldable{Dynamic::cull,           Dynamic::front_face,  Dynamic::topology,
                                              Dynamic::depth_test,     Dynamic::depth_write, Dynamic::blend_enable,
                                              Dynamic::blend_equation, Dynamic::write_mask};
inline constexpr DynamicSet modelled_always_dynamic{Dynamic::stencil_reference, Dynamic::blend_constants};

/// Executes what a Binder recorded, by Vulkan's rules: a pipeline in which a state is static undoes what was set.
class CommandModel {
public:
    CommandModel(FakeDriver& driver, CommandBuffer commands);

    /// Executes the new commands. Gives the canonical description that a draw or dispatch would now run with, given
    /// the states that the engine sets itself. The test fails if a state that it needs has no value.
    [[nodiscard]] PsoDesc effective(PipelineKind kind = PipelineKind::graphics, DynamicSet engines = {});

private:
    void execute(const FakeCommand& command);

    FakeDriver* driver_;
    CommandBuffer commands_;
    DynamicSet always_dynamic_;
    PsoDesc graphics_;
    PsoDesc compute_;
    PsoDesc values_;
    /// The states that have a value, for each colour target.
    std::array<DynamicSet, max_color_targets> valid_{};
};

} // namespace pso::test
