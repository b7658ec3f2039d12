// One field's value as text and back, in the spellings that field_text.hpp lists. Any thread may call anything here.
#pragma once

#include "base/bytes.hpp"
#include "key/fields.hpp"

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace pso::key {

[[nodiscard]] std::string_view trimmed(std::string_view text);
/// Splits at spaces, commas and bars. "none" has no words.
[[nodiscard]] std::vector<std::string_view> words(std::string_view text);

[[nodiscard]] std::string value_text(bool value);
[[nodiscard]] std::string value_text(float value);
[[nodiscard]] std::string value_text(std::uint64_t value);
[[nodiscard]] std::string value_text(const Bytes& value);

template <Leaf T>
[[nodiscard]] std::string value_text(const T& value) {
    if constexpr (std::is_integral_v<T>) {
        return std::to_string(value);
    } else if constexpr (Identifier<T>) {
        return value ? to_string(value) : "none";
    } else if constexpr (Blob<T>) {
        return value;
    } else {
        return name_of(value);
    }
}

[[nodiscard]] Result<bool> parse(Of<bool>, std::string_view text);
[[nodiscard]] Result<float> parse(Of<float>, std::string_view text);
[[nodiscard]] Result<Format> parse(Of<Format>, std::string_view text);
[[nodiscard]] Result<Bytes> parse(Of<Bytes>, std::string_view text);
/// A negative number comes back in two's complement.
[[nodiscard]] Result<std::uint64_t> parse_integer(std::string_view text, std::int64_t least, std::uint64_t most);
[[nodiscard]] Result<std::uint64_t> parse_flags(std::string_view text, Names members);
[[nodiscard]] Result<Digest> parse_id(std::string_view text);

/// Leaves `value` alone after an error.
template <Leaf T>
[[nodiscard]] Result<> parse_value(std::string_view text, T& value) {
    const auto take = [&value](const auto& parsed, const auto& convert) -> Result<> {
        if (!parsed) {
            return parsed.error();
        }
        value = convert(*parsed);
        return {};
    };
    [[maybe_unused]] const auto cast = [](const auto& parsed) { return static_cast<T>(parsed); };
    if constexpr (requires { parse(Of<T>{}, text); }) {
        return take(parse(Of<T>{}, text), cast);
    } else if constexpr (std::is_integral_v<T>) {
        return take(parse_integer(text, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()), cast);
    } else if constexpr (Enumerator<T>) {
        return take(choose(text, names(T{})), cast);
    } else if constexpr (FlagSet<T>) {
        return take(parse_flags(text, member_names(value)), &T::from_bits);
    } else if constexpr (Identifier<T>) {
        return take(parse_id(text), [](Digest id) { return T{id.high, id.low}; });
    } else {
        return take(Result<std::string_view>(text), cast);
    }
}

} // namespace pso::key
