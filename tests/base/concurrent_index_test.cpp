#include "base/concurrent_index.hpp"
#include "base/hash.hpp"
#include "base/stable_array.hpp"

#include <gtest/gtest.h>

#include <thread>

namespace pso {
namespace {

TEST(ConcurrentIndex, TellsApartValuesWhoseHashesCollide) {
    ConcurrentIndex index;
    for (std::uint32_t value = 0; value < 100; ++value) {
        index.insert(7, value);
    }
    for (std::uint32_t wanted = 0; wanted <= 100; ++wanted) {
        EXPECT_EQ(index.find(7, [&](std::uint32_t value) { return value == wanted; }),
                  wanted < 100 ? wanted : ConcurrentIndex::none);
    }
}

TEST(ConcurrentIndex, ReadersSeeWholeElementsWhileItGrows) {
    constexpr std::uint32_t count = 20'000;
    ConcurrentIndex index;
    StableArray<std::uint32_t> triples;
    std::thread writer([&] {
        for (std::uint32_t value = 0; value < count; ++value) {
            triples.emplace_back(value * 3);
            index.insert(mix(value, 0), value);
        }
    });
    for (std::uint32_t wanted = 0; wanted < count; ++wanted) {
        std::uint32_t found = ConcurrentIndex::none;
        while (found == ConcurrentIndex::none) {
            found = index.find(mix(wanted, 0), [&](std::uint32_t value) { return triples[value] == wanted * 3; });
        }
        EXPECT_EQ(found, wanted);
    }
    writer.join();
}

} // namespace
} // namespace pso
