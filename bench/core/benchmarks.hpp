// The benchmarks that need no driver.
#pragma once

#include "support/harness.hpp"

namespace bench {

void add_lookups(Suite& suite);
void add_submits(Suite& suite);
void add_frames(Suite& suite);
void add_footprints(Suite& suite);
void add_readers(Suite& suite);

} // namespace bench
