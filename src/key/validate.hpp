// What makes a description invalid on every API; the limits of one device are for its backend.
// Errors are `invalid` and start with the field's path. Any thread may call anything here.
#pragma once

#include "key/draft.hpp"
#include "key/fields.hpp"

namespace pso::key {

[[nodiscard]] Result<> validate(const Program& program);
[[nodiscard]] Result<> validate(const InputDraft& input);
[[nodiscard]] Result<> validate(const StateDraft& state);
[[nodiscard]] Result<> validate(const TargetsDraft& targets);
[[nodiscard]] inline Result<> validate(const LayoutPart& /*layout*/) {
    return {};
}

/// Whether a canonical topology and patch size suit the program. It is the only rule that spans parts.
[[nodiscard]] Result<> validate_patches(Shape shape, Topology topology, std::uint32_t patch_size, DynamicSet dynamic);

} // namespace pso::key
