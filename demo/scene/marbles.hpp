// The ray tracing pipelines of the marbles: a library for each material, and the pipeline that links them.
#pragma once

#include <psocache/desc.hpp>

#include <cstdint>
#include <vector>

namespace demo {

/// The groups of every pipeline here, in order.
enum class Group : std::uint8_t { ray_generation, miss, first_material };

[[nodiscard]] pso::PsoDesc marble_library(std::uint32_t material);
/// Has the first two groups itself, and links the libraries of the first `materials`.
[[nodiscard]] pso::PsoDesc linked_marbles(std::uint32_t materials);
/// The libraries, and then their link.
[[nodiscard]] std::vector<pso::PsoDesc> marble_descs(std::uint32_t materials);
/// The same groups in one pipeline without libraries.
[[nodiscard]] pso::PsoDesc monolithic_marbles(std::uint32_t materials);

} // namespace demo
