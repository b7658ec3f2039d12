// Replaces the global `operator new`, so exactly one source file of a test program includes this.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <new>

namespace pso::test {

struct Allocations {
    std::size_t count = 0;
    std::size_t bytes = 0;
};

inline thread_local Allocations allocations_so_far;

/// What the calling thread allocates during `work`, freed or not.
template <class Work>
[[nodiscard]] Allocations allocations_in(const Work& work) {
    const Allocations before = allocations_so_far;
    work();
    return {allocations_so_far.count - before.count, allocations_so_far.bytes - before.bytes};
}

} // namespace pso::test

void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
    ++pso::test::allocations_so_far.count;
    pso::test::allocations_so_far.bytes += size;
    return std::malloc(size == 0 ? 1 : size);
}

void* operator new(std::size_t size) {
    if (void* const memory = operator new(size, std::nothrow)) {
        return memory;
    }
    throw std::bad_alloc();
}

void operator delete(void* memory) noexcept {
    std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept {
    std::free(memory);
}
