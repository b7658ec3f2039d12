// What each fuzzer defines, and what it may use.
#pragma once

#include "base/bytes.hpp"

#include <cstdio>
#include <cstdlib>
#include <vector>

namespace pso::fuzz {

/// A few small, valid inputs.
[[nodiscard]] std::vector<Bytes> seeds();

/// Hands any bytes to a reader. A mutated checksum never matches, so this should compute the checksums itself.
void run(ByteView input);

/// An assert for every build.
inline void require(bool holds, const char* what) {
    if (!holds) {
        std::fprintf(stderr, "does not hold: %s\n", what);
        std::abort();
    }
}

} // namespace pso::fuzz
