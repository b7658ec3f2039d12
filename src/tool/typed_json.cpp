#include "tool/typed_json.hpp"

#include "key/value_text.hpp"

#include <spdlog/fmt/ranges.h>

#include <algorithm>
#include <cmath>

namespace pso::tool {
namespace {

std::string fold_name(std::string_view name) {
    std::string folded;
    for (const char c : name) {
        if (c != '_' && c != '-' && c != ' ') {
            folded += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
        }
    }
    return folded;
}

std::size_t index_of_name(std::span<const std::string_view> names, std::string_view name) {
    const auto found = std::find_if(names.begin(), names.end(), [&](auto other) { return same_name(name, other); });
    return static_cast<std::size_t>(found - names.begin());
}

/// The number that a string spells, or else the value as it is.
nlohmann::json unquoted(const nlohmann::json& value) {
    if (!value.is_string()) {
        return value;
    }
    const std::string_view text = key::trimmed(value.get_ref<const std::string&>());
    if (const Result<std::uint64_t> whole = key::parse_integer(text, 0, std::numeric_limits<std::uint64_t>::max())) {
        return *whole;
    }
    const nlohmann::json parsed = nlohmann::json::parse(text, nullptr, false);
    return parsed.is_number() ? parsed : value;
}

} // namespace

bool same_name(std::string_view a, std::string_view b) {
    return a == b || fold_name(a) == fold_name(b);
}

std::string JsonNode::place() const {
    std::string path;
    const JsonNode* node = this;
    for (; node->parent_ != nullptr; node = node->parent_) {
        const JsonNode& parent = *node->parent_;
        path.insert(0, parent.value_.is_array() ? fmt::format("[{}]", node - parent.children_.data())
                                                : (parent.parent_ != nullptr ? "." : "") + node->key_);
    }
    return fmt::format("{}:{}:{}{}{}", node->key_, line_, column_, path.empty() ? "" : ": ", path);
}

void JsonNode::mistake(std::string_view message) const {
    fail(Errc::invalid, "{}: {}", place(), message);
}

void JsonNode::expect(bool holds, std::string_view what) const {
    if (!holds) {
        mistake(fmt::format("expected {}, found {}", what,
                            value_.is_structured() ? std::string("an ") + value_.type_name() : value_.dump()));
    }
}

std::span<const JsonNode> JsonNode::elements() const {
    expect(value_.is_array(), "an array");
    return children_;
}

std::span<const JsonNode> JsonNode::members() const {
    expect(value_.is_object(), "an object");
    return children_;
}

std::span<const JsonNode> JsonNode::one_or_many() const {
    return value_.is_array() ? elements() : std::span(this, 1);
}

const JsonNode* JsonNode::find(std::string_view name) const {
    const JsonNode* found = nullptr;
    for (const JsonNode& member : members()) {
        if (same_name(member.key_, name)) {
            if (found != nullptr) {
                member.mistake(fmt::format("already given as \"{}\" on line {}", found->key_, found->line_));
            }
            found = &member;
        }
    }
    return found;
}

const JsonNode& JsonNode::at(std::string_view name) const {
    const JsonNode* const found = find(name);
    if (found == nullptr) {
        mistake(fmt::format("\"{}\" is missing", name));
    }
    return *found;
}

void JsonNode::allow_only(std::span<const std::string_view> names) const {
    for (const JsonNode& member : members()) {
        if (member.key_ != "$schema" && index_of_name(names, member.key_) == names.size()) {
            member.mistake(fmt::format("unknown name; the choices are {}", fmt::join(names, ", ")));
        }
    }
}

const std::string& JsonNode::text() const {
    expect(value_.is_string(), "a string");
    return value_.get_ref<const std::string&>();
}

bool JsonNode::boolean() const {
    expect(value_.is_boolean(), "true or false");
    return value_.get<bool>();
}

bool JsonNode::is_number() const {
    return unquoted(value_).is_number();
}

double JsonNode::number() const {
    expect(is_number(), "a number");
    return unquoted(value_).get<double>();
}

std::uint64_t JsonNode::whole(std::uint64_t max) const {
    const nlohmann::json value = unquoted(value_);
    const double real = value.is_number() ? value.get<double>() : -1;
    const bool exact = value.is_number_unsigned() || (real >= 0 && real <= 0x1p53 && real == std::floor(real));
    if (!exact || value.get<std::uint64_t>() > max) {
        expect(false, fmt::format("a whole number from 0 to {}", max));
    }
    return value.get<std::uint64_t>();
}

std::size_t JsonNode::choice(std::span<const std::string_view> choices) const {
    const std::size_t index = value_.is_string() ? index_of_name(choices, text()) : choices.size();
    if (index == choices.size()) {
        expect(false, fmt::format("one of {}", fmt::join(choices, ", ")));
    }
    return index;
}

} // namespace pso::tool
