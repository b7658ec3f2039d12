// Picks the Vulkan driver through the environment. A driver that is not installed ends the test.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace pso::test {

enum class Driver : std::uint8_t {
    lavapipe,        ///< Draws, but its cache keeps nothing.
    radv_null,       ///< AMD's compiler and a real cache, for a GPU that is not there: it cannot draw.
    radv_null_other, ///< The same for another GPU, and so another Identity. Only children can use it.
    latest,          ///< The lavapipe under the prefix PSOCACHE_LATEST, which has mesh shaders, ray tracing and heaps.
    radv_newer,      ///< Like `radv_null` with ray tracing, from the folder PSOCACHE_MESA. Only children can use it.
    given,           ///< Whichever the environment picks. It keeps a cache, and need not draw.
};

/// Names and values for a child process. They also turn the driver's own disk cache off.
[[nodiscard]] std::vector<std::pair<std::string, std::string>> driver_environment(Driver driver);

/// Sets them in this process, for the devices and children made from now on. No other thread may be running.
void use_driver(Driver driver);

} // namespace pso::test
