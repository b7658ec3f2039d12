#include "support/temp_dir.hpp"

#include "base/text.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <random>
#include <sstream>

namespace pso::test {

TempDir::TempDir() {
    std::random_device random;
    const std::filesystem::path made =
        std::filesystem::temp_directory_path() / fmt::format("psocache-test-{:08x}{:08x}", random(), random());
    std::filesystem::create_directories(made);
    const std::u8string utf8 = made.generic_u8string();
    path_.assign(utf8.begin(), utf8.end());
}

TempDir::~TempDir() {
    std::error_code ignored;
    std::filesystem::remove_all(native_path(path_), ignored);
}

std::filesystem::path native_path(std::string_view utf8) {
    return {std::u8string(utf8.begin(), utf8.end())};
}

Bytes read_file(std::string_view path) {
    std::ostringstream contents;
    contents << std::ifstream(native_path(path), std::ios::binary).rdbuf();
    const ByteView bytes = as_bytes(contents.view());
    return {bytes.begin(), bytes.end()};
}

void write_file(std::string_view path, ByteView bytes) {
    std::ofstream file(native_path(path), std::ios::binary);
    ASSERT_TRUE(file << as_text(bytes) << std::flush) << "cannot write " << path;
}

} // namespace pso::test
