#include "key/value_text.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <charconv>
#include <locale>
#include <sstream>

namespace pso::key {
namespace {

constexpr std::string_view blanks = " \t\r\n";

bool is_word(std::string_view text, std::string_view word) {
    return find_name(text, Names(&word, 1)).has_value();
}

bool is_hexadecimal(std::string_view text) {
    return text.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

bool remove_hex_prefix(std::string_view& text) {
    const bool present = text.starts_with("0x") || text.starts_with("0X");
    text.remove_prefix(present ? 2 : 0);
    return present;
}

} // namespace

std::string_view trimmed(std::string_view text) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::vector<std::string_view> words(std::string_view text) {
    std::vector<std::string_view> found;
    if (is_word(text, "none")) {
        return found;
    }
    while (!text.empty()) {
        const std::string_view word = text.substr(0, text.find_first_of(" \t\r\n,|"));
        if (!word.empty()) {
            found.push_back(word);
        }
        text.remove_prefix(std::min(word.size() + 1, text.size()));
    }
    return found;
}

std::string value_text(bool value) {
    return value ? "true" : "false";
}

std::string value_text(float value) {
    return fmt::format("{}", value);
}

std::string value_text(std::uint64_t value) {
    // The 64-bit fields hold masks and the bits of floats.
    return value > 0xffff ? fmt::format("{:#x}", value) : std::to_string(value);
}

std::string value_text(const Bytes& value) {
    std::string text = value.empty() ? "none" : "";
    for (const std::byte one : value) {
        text += fmt::format("{:02x}", std::to_integer<unsigned>(one));
    }
    return text;
}

Result<bool> parse(Of<bool>, std::string_view text) {
    static constexpr std::string_view spellings[] = {"true", "false", "on", "off", "yes", "no", "1", "0"};
    const Result<std::size_t> chosen = choose(text, spellings);
    return chosen ? Result<bool>(*chosen % 2 == 0) : chosen.error();
}

Result<float> parse(Of<float>, std::string_view text) {
    if (is_word(text, "inf") || is_word(text, "-inf")) {
        return text.starts_with('-') ? -std::numeric_limits<float>::infinity() : std::numeric_limits<float>::infinity();
    }
    // `strtof` follows the engine's locale, and not every standard library has `from_chars` for floats.
    std::istringstream stream{std::string(text)};
    stream.imbue(std::locale::classic());
    float value = 0;
    if (!(stream >> value) || !stream.eof()) {
        return make_error(Errc::invalid, "'{}' is not a number such as 0.5", text);
    }
    return value;
}

Result<Format> parse(Of<Format>, std::string_view text) {
    const Result<std::uint64_t> number = parse_integer(text, 0, std::numeric_limits<std::uint32_t>::max());
    return number ? static_cast<Format>(*number) : format_named(text);
}

Result<Bytes> parse(Of<Bytes>, std::string_view text) {
    Bytes bytes;
    if (is_word(text, "none")) {
        return bytes;
    }
    std::string_view digits = text;
    remove_hex_prefix(digits);
    if (digits.size() % 2 != 0 || !is_hexadecimal(digits)) {
        return make_error(Errc::invalid, "'{}' is not pairs of hexadecimal digits", text);
    }
    for (std::size_t at = 0; at < digits.size(); at += 2) {
        const char* const pair = &digits[at];
        std::uint8_t one = 0;
        std::from_chars(pair, pair + 2, one, 16);
        bytes.push_back(std::byte{one});
    }
    return bytes;
}

Result<std::uint64_t> parse_integer(std::string_view text, std::int64_t least, std::uint64_t most) {
    const bool negative = text.starts_with('-');
    std::string_view digits = text.substr(negative ? 1 : 0);
    const int base = remove_hex_prefix(digits) ? 16 : 10;
    const char* const first = digits.data();
    const char* const end = first + digits.size();
    std::uint64_t magnitude = 0;
    const std::from_chars_result read = std::from_chars(first, end, magnitude, base);
    if (read.ec != std::errc{} || read.ptr != end ||
        magnitude > (negative ? 0 - static_cast<std::uint64_t>(least) : most)) {
        return make_error(Errc::invalid, "'{}' is not a whole number from {} to {}", text, least, most);
    }
    return negative ? 0 - magnitude : magnitude;
}

Result<std::uint64_t> parse_flags(std::string_view text, Names members) {
    // Members of one letter, the channels, need no separator.
    const bool letters = members.front().size() == 1;
    std::uint64_t bits = 0;
    for (const std::string_view word : words(text)) {
        const std::size_t step = letters ? 1 : word.size();
        for (std::size_t at = 0; at < word.size(); at += step) {
            const Result<std::size_t> member = choose(word.substr(at, step), members);
            if (!member) {
                return member.error();
            }
            bits |= std::uint64_t{1} << *member;
        }
    }
    return bits;
}

Result<Digest> parse_id(std::string_view text) {
    if (text.empty() || is_word(text, "none")) {
        return Digest{};
    }
    std::string_view digits = text;
    remove_hex_prefix(digits);
    if (const std::optional<Digest> id = Digest::parse(digits)) {
        return *id;
    }
    // Hashing a miscopied id as a name would hide the mistake.
    if (digits.size() >= 24 && is_hexadecimal(digits)) {
        return make_error(Errc::invalid, "'{}' has {} hexadecimal digits, and an id has 32", text, digits.size());
    }
    return Digest::of(text);
}

} // namespace pso::key
