// The input is the bytes of a `VulkanState`.
#include "fuzz/fuzzer.hpp"
#include "registry/meaning.hpp"
#include "support/random_struct.hpp"

namespace pso::fuzz {
namespace {

Bytes written(const registry::Struct& owner, const void* object) {
    registry::StateWriter writer;
    const auto conversion = &test::RandomStruct::conversion;
    require(bool{writer.add_even_if_zero(object, owner.bases[0], {.conversion = conversion})}, "a struct is stored");
    return *writer.bytes();
}

} // namespace

std::vector<Bytes> seeds() {
    std::vector<Bytes> all;
    for (const registry::Struct& owner : registry::struct_table) {
        if (owner.role == registry::Role::stored || owner.role == registry::Role::remainder) {
            all.push_back(written(owner, test::RandomStruct(owner, owner.type).object()));
        }
    }
    all.push_back(registry::merged(all.front(), all.back()));
    return all;
}

void run(ByteView input) {
    const Result<registry::State> state = registry::State::decode(input);
    if (!state) {
        return;
    }
    (void)registry::settings_of(*state);
    (void)registry::needs_of(*state);
    require(std::ranges::equal(registry::filtered(input, [](const registry::Struct*) { return true; }), input),
            "no other bytes frame the same structs");
    for (const auto& [owner, object] : state->entries()) {
        const Bytes once = written(*owner, object);
        const Result<registry::State> again = registry::State::decode(once);
        require(again && written(*owner, again->entries()[0].object) == once,
                "what was read is written and read again unchanged");
    }
}

} // namespace pso::fuzz
