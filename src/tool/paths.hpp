// The tool's paths are UTF-8 strings; these lead to and from the standard library's.
#pragma once

#include "tool/failure.hpp"

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace pso::tool {

[[nodiscard]] inline std::filesystem::path to_path(std::string_view utf8) {
    return {std::u8string(utf8.begin(), utf8.end())};
}

[[nodiscard]] inline std::string from_path(const std::filesystem::path& path) {
    const std::u8string utf8 = path.generic_u8string();
    return {utf8.begin(), utf8.end()};
}

[[nodiscard]] inline bool is_folder(std::string_view path) {
    std::error_code ignored;
    return std::filesystem::is_directory(to_path(path), ignored);
}

/// Absolute and without links, whether or not the file exists.
[[nodiscard]] inline std::filesystem::path resolved(std::string_view path) {
    return std::filesystem::weakly_canonical(std::filesystem::absolute(to_path(path)));
}

/// `path` as it is meant in the file `from`.
[[nodiscard]] inline std::string beside(std::string_view from, std::string_view path) {
    return from_path(to_path(from).parent_path() / to_path(path));
}

/// Refuses, before any work is done, an output that has no folder to go to, or that would replace a device, a FIFO or
/// one of `others`.
inline void check_output(const std::string& output, std::span<const std::string> others) {
    if (std::error_code missing; std::filesystem::is_other(to_path(output), missing)) {
        fail(Errc::invalid, "{}: it is not a regular file", output);
    }
    const std::filesystem::path path = resolved(output);
    if (is_folder(output) || !is_folder(from_path(path.parent_path()))) {
        fail(Errc::invalid, "{}: {}", output, is_folder(output) ? "it is a folder" : "its folder does not exist");
    }
    for (const std::string& other : others) {
        if (resolved(other) == path) {
            fail(Errc::invalid, "{}: writing it would replace another file of this command", output);
        }
    }
}

} // namespace pso::tool
