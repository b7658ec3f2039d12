#pragma once

#include <psocache/id.hpp>

#include <span>

namespace pso::key {

/// What a list's row stores for a program: the interface hashes of its shaders, in canonical stage order, as one.
/// It is `unknown` if all of them are.
[[nodiscard]] InterfaceHash combine(std::span<const InterfaceHash> shaders);

/// Whether a row recorded with one interface may be replayed with the other. An unknown one contradicts nothing.
[[nodiscard]] constexpr bool compatible(InterfaceHash recorded, InterfaceHash current) {
    return recorded == current || recorded == InterfaceHash::unknown || current == InterfaceHash::unknown;
}

} // namespace pso::key
