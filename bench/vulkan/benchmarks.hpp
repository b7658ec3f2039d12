// The benchmarks that run on a Vulkan driver.
#pragma once

#include "support/harness.hpp"

namespace bench {

/// What decides which benchmarks apply.
struct DriverTraits {
    bool keeps_cache = false;
    bool links_fast = false;
    bool traces = false;
};

void add_loads(Suite& suite, DriverTraits driver);
void add_attaching(Suite& suite);
void add_tracing(Suite& suite, DriverTraits driver);
void add_misses(Suite& suite, DriverTraits driver);
void add_streaming(Suite& suite);
void add_routes(Suite& suite, DriverTraits driver);
void add_bakes(Suite& suite);

} // namespace bench
