#pragma once

#include "base/bytes.hpp"

#include <filesystem>
#include <string>
#include <string_view>

namespace pso::test {

/// A fresh directory, removed with everything in it. Paths are UTF-8 with `/` between names.
class TempDir {
public:
    TempDir();
    ~TempDir();
    TempDir(const TempDir&) = delete;
    TempDir& operator=(const TempDir&) = delete;

    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

private:
    std::string path_;
};

[[nodiscard]] std::filesystem::path native_path(std::string_view utf8);
/// Empty if the file cannot be read.
[[nodiscard]] Bytes read_file(std::string_view path);
void write_file(std::string_view path, ByteView bytes);

} // namespace pso::test
