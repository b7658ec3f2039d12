#pragma once

namespace pso::platform {

/// Whether Wine or Proton sits between this process and the driver.
[[nodiscard]] bool is_translated();

} // namespace pso::platform
