#include "base/hash.hpp"

// Inlined into this file alone, so that the library neither links xxHash nor clashes with the engine's copy.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace pso {

std::uint64_t hash64(ByteView bytes) {
    return XXH3_64bits(bytes.data(), bytes.size());
}

detail::Bits128 detail::hash128(ByteView bytes) {
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    return {hash.high64, hash.low64};
}

} // namespace pso
