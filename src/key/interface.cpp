#include "key/interface.hpp"

#include "base/hash.hpp"

#include <algorithm>
#include <array>

namespace pso::key {

InterfaceHash combine(std::span<const InterfaceHash> shaders) {
    if (std::ranges::all_of(shaders, [](InterfaceHash shader) { return shader == InterfaceHash::unknown; })) {
        return InterfaceHash::unknown;
    }
    // Lists store the result, so it is made of XXH3 alone. Chaining needs no buffer for any number of shaders.
    std::uint64_t chained = 0;
    for (const InterfaceHash shader : shaders) {
        std::array<std::byte, 16> pair{};
        for (std::size_t index = 0; index < 8; ++index) {
            pair[index] = static_cast<std::byte>(chained >> (8 * index));
            pair[8 + index] = static_cast<std::byte>(static_cast<std::uint64_t>(shader) >> (8 * index));
        }
        chained = hash64(pair);
    }
    return InterfaceHash{std::max<std::uint64_t>(chained, 1)};
}

} // namespace pso::key
