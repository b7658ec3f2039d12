// The fields of a description as people type them in a matrix; docs/matrix.md lists them.
#pragma once

#include "key/value_text.hpp"
#include "tool/typed_json.hpp"

#include <psocache/desc.hpp>

#include <string>
#include <string_view>

namespace pso::tool::lists {

/// Whether `name` is a shorthand, or a path into one of a description's parts.
[[nodiscard]] bool is_setting(std::string_view name);
[[nodiscard]] std::string setting_choices();

/// Whether it makes a mistake depends only on `name` and `value`, so one trial covers every later use.
void apply_setting(PsoDesc& desc, std::string_view name, const JsonNode& value);

/// A string as it is; a number or boolean as JSON writes it, a whole number without a fraction.
[[nodiscard]] std::string scalar_text(const JsonNode& value);

/// The value, or a mistake at `place`.
template <class T>
T checked(Result<T> result, const JsonNode& place) {
    if (!result) {
        place.mistake(result.error().message);
    }
    return unwrap(std::move(result));
}

/// 32 hexadecimal digits, or a name for `Id::of`.
template <class IdType>
[[nodiscard]] IdType read_id(std::string_view text, const JsonNode& place) {
    const Digest id = checked(key::parse_id(key::trimmed(text)), place);
    if (!id) {
        place.mistake("expected a name, or an id of 32 hexadecimal digits that are not all zero");
    }
    return {id.high, id.low};
}

} // namespace pso::tool::lists
