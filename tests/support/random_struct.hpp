#pragma once

#include "registry/schema.hpp"

#include <random>
#include <vector>

namespace pso::test {

/// Any struct of Vulkan's registry, filled with random values so that no member is ignored and no pointer is null.
class RandomStruct {
public:
    /// One that neither counts an array nor picks the member of a union.
    struct Number {
        const registry::Member* member;
        std::byte* element;
    };

    RandomStruct(const registry::Struct& owner, std::uint32_t seed) : random_(seed), object_(make(owner)) {}

    [[nodiscard]] const void* object() const { return object_; }
    [[nodiscard]] std::span<const Number> numbers() const { return numbers_; }

    /// The handle of a Y'CbCr conversion is the address of its create info.
    [[nodiscard]] static const void* conversion(registry::Handle handle) {
        return reinterpret_cast<const void*>(static_cast<std::uintptr_t>(handle));
    }

private:
    [[nodiscard]] std::byte* allocate(std::size_t size);
    [[nodiscard]] std::byte* make(const registry::Struct& owner);
    void fill(const registry::Struct& owner, std::byte* object);
    void fill(const registry::Member& member, std::byte* element);

    std::mt19937_64 random_;
    std::vector<std::vector<std::uint64_t>> memory_;
    std::vector<Number> numbers_;
    std::byte* object_;
};

/// Every number that a struct holds or points to, in the order of its members.
[[nodiscard]] std::vector<std::uint64_t> numbers_in(const registry::Struct& owner, const void* object);

} // namespace pso::test
