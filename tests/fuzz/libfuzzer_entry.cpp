// libFuzzer's entry points. It leaves arguments that start with two dashes to us: --seeds=DIR fills a corpus.
#include "base/replace_file.hpp"
#include "fuzz/fuzzer.hpp"

#include <string>

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
    constexpr std::string_view flag = "--seeds=";
    pso::Storage& storage = pso::native_storage();
    for (const std::string_view argument : std::span(*argv, *argc)) {
        if (!argument.starts_with(flag)) {
            continue;
        }
        const std::string directory(argument.substr(flag.size()));
        pso::fuzz::require(bool{storage.create_directories(directory)}, "the corpus directory can be made");
        int number = 0;
        for (const pso::Bytes& seed : pso::fuzz::seeds()) {
            const std::string path = directory + "/seed" + std::to_string(number++);
            pso::fuzz::require(bool{pso::replace_file(storage, path, seed)}, "a seed can be written");
        }
    }
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    pso::fuzz::run(std::as_bytes(std::span(data, size)));
    return 0;
}
