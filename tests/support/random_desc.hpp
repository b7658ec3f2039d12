// Valid descriptions from a seed: the same sequence with every compiler. Their shaders are ids with nothing behind
// them.
#pragma once

#include <psocache/desc.hpp>

#include <cstdint>
#include <random>

namespace pso::test {

class RandomDescs {
public:
    explicit RandomDescs(std::uint64_t seed) : engine_(seed) {}

    /// Graphics, mesh or compute, with a program of its own and any field set. Seldom canonical: lists are out of
    /// order, and ignored state has values.
    [[nodiscard]] PsoDesc next();

    /// A number from 0 to `limit` - 1.
    [[nodiscard]] std::uint32_t below(std::size_t limit);
    [[nodiscard]] bool one_in(std::uint32_t times) { return below(times) == 0; }
    [[nodiscard]] std::uint64_t bits();

private:
    std::mt19937_64 engine_;
};

} // namespace pso::test
