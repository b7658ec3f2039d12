// JSON as people type and save it: UTF-8 or UTF-16, a byte order mark, any line ends, comments, names in any letter
// case. Every value knows its place, and every mistake is a Failure that starts with it.
#pragma once

#include "base/bytes.hpp"
#include "tool/failure.hpp"

#include <psocache/storage.hpp>

#include <nlohmann/json.hpp>

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pso::tool {

inline constexpr std::size_t max_typed_json_size = std::size_t{64} << 20;
inline constexpr std::size_t max_typed_json_depth = 64;

/// Whether two names are equal but for letter case, `_`, `-` and spaces: "depth_test" is "DepthTest".
[[nodiscard]] bool same_name(std::string_view a, std::string_view b);

class JsonNode {
public:
    JsonNode() = default;
    JsonNode(JsonNode&&) = default;
    JsonNode& operator=(JsonNode&&) = default;

    /// A string, number, boolean or null; for an array or object, an empty one. Ask it `is_string()` and the like.
    [[nodiscard]] const nlohmann::json& value() const { return value_; }
    /// Of a member, as typed.
    [[nodiscard]] const std::string& key() const { return key_; }

    /// "matrix.json:12:5: materials[2].cull".
    [[nodiscard]] std::string place() const;
    [[noreturn]] void mistake(std::string_view message) const;

    /// An array's elements, and an object's members in the order typed; no two members have exactly the same key.
    [[nodiscard]] std::span<const JsonNode> elements() const;
    [[nodiscard]] std::span<const JsonNode> members() const;
    /// An array's elements, or else this value alone.
    [[nodiscard]] std::span<const JsonNode> one_or_many() const;

    /// The member with the `same_name`: null if there is none, a mistake if there are two.
    [[nodiscard]] const JsonNode* find(std::string_view name) const;
    [[nodiscard]] const JsonNode& at(std::string_view name) const;
    /// A member with any other name, "$schema" aside, is a mistake that lists these.
    void allow_only(std::span<const std::string_view> names) const;
    void allow_only(std::initializer_list<std::string_view> names) const { allow_only(std::span(names)); }

    [[nodiscard]] const std::string& text() const;
    [[nodiscard]] bool boolean() const;
    /// Here and in `number` and `whole`, a number may be quoted, and a quoted whole one may be hexadecimal.
    [[nodiscard]] bool is_number() const;
    [[nodiscard]] double number() const;
    /// 4 and 4.0 are both whole.
    [[nodiscard]] std::uint64_t whole(std::uint64_t max = std::numeric_limits<std::uint64_t>::max()) const;
    /// The index of the choice with the `same_name` as this string; otherwise a mistake that lists them.
    [[nodiscard]] std::size_t choice(std::span<const std::string_view> choices) const;

private:
    friend class JsonBuilder;

    void expect(bool holds, std::string_view what) const;

    nlohmann::json value_;
    std::string key_; ///< The root's is the file's name.
    std::vector<JsonNode> children_;
    const JsonNode* parent_ = nullptr;
    std::uint32_t line_ = 1;
    std::uint32_t column_ = 1;
};

/// `name` stands for the file in messages.
[[nodiscard]] std::unique_ptr<const JsonNode> parse_typed_json(std::string_view name, ByteView bytes);

[[nodiscard]] inline std::unique_ptr<const JsonNode> read_typed_json(std::string_view path) {
    return parse_typed_json(path, unwrap(native_storage().read(path, max_typed_json_size), path));
}

} // namespace pso::tool
