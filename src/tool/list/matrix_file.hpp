#pragma once

#include "tool/typed_json.hpp"

#include <psocache/matrix.hpp>

namespace pso::tool::lists {

/// Every value is tried once, so a mistake in the file is a Failure now rather than during the expansion. The matrix
/// refers to `root`.
[[nodiscard]] Matrix read_matrix(const JsonNode& root);

} // namespace pso::tool::lists
