// Stands in for libFuzzer, so that every build compiles and runs every fuzzer. The arguments are further inputs.
#include "fuzz/fuzzer.hpp"

#include <psocache/storage.hpp>

int main(int argc, char** argv) {
    using namespace pso;
    constexpr std::size_t places_per_seed = 64;

    const std::vector<Bytes> seeds = fuzz::seeds();
    fuzz::require(!seeds.empty(), "the fuzzer has seeds");
    for (const Bytes& seed : seeds) {
        fuzz::run(seed);
        for (std::size_t at = 0; at < seed.size(); at += seed.size() / places_per_seed + 1) {
            fuzz::run(ByteView(seed).first(at));
            Bytes changed = seed;
            changed[at] ^= std::byte{1} << at % 8;
            fuzz::run(changed);
        }
    }
    for (const char* path : std::span(argv, argc).subspan(1)) {
        const Result<Bytes> input = native_storage().read(path, std::uint64_t{1} << 30);
        fuzz::require(bool{input}, "the input can be read");
        fuzz::run(*input);
    }
}
