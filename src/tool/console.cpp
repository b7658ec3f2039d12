#include "tool/console.hpp"

#include "base/text.hpp"
#include "tool/system.hpp"

#include <cstdio>

namespace pso::tool {
namespace {

/// The length of the character that starts `text`; 0 for a control character or anything but UTF-8.
std::size_t printable_length(std::string_view text) {
    const auto byte = [&](std::size_t i) { return i < text.size() ? static_cast<unsigned char>(text[i]) : 0U; };
    if (byte(0) < 0x80) {
        return byte(0) >= 0x20 && byte(0) != 0x7f ? 1 : 0;
    }
    const std::size_t length = byte(0) >= 0xf0 ? 4 : byte(0) >= 0xe0 ? 3 : 2;
    unsigned code = byte(0) & (0xffU >> length);
    for (std::size_t i = 1; i < length; ++i) {
        if ((byte(i) & 0xc0) != 0x80) {
            return 0;
        }
        code = code << 6 | (byte(i) & 0x3f);
    }
    // Two bytes start at U+00A0, past the second range of control characters.
    const unsigned lowest = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
    const bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return byte(0) >= 0xc0 && code >= lowest && code <= 0x10ffff && !surrogate ? length : 0;
}

std::string escape_all_but(std::string_view kept, std::string_view text) {
    std::string result;
    result.reserve(text.size());
    while (!text.empty()) {
        const std::size_t length = kept.find(text[0]) != std::string_view::npos ? 1 : printable_length(text);
        if (length == 0) {
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
        }
        result += text.substr(0, length);
        text.remove_prefix(length == 0 ? 1 : length);
    }
    return result;
}

bool write_stream(std::FILE* stream, std::string_view text) {
    return std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
}

} // namespace

Console standard_console() {
    return {.out = [](std::string_view text) { return write_stream(stdout, text); },
            .err = [](std::string_view text) { write_stream(stderr, text); },
            .err_is_terminal = standard_error_is_terminal()};
}

std::string counted(std::uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string printable(std::string_view text) {
    return escape_all_but("", text);
}

std::string printable_lines(std::string_view text) {
    return escape_all_but("\n\t", text);
}

} // namespace pso::tool
