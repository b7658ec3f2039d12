#include "d3d12/conventions.hpp"

#include "base/text.hpp"

#include <algorithm>
#include <charconv>

namespace pso::d3d12 {
namespace {

constexpr std::string_view default_semantic = "TEXCOORD";
constexpr std::string_view decimal_digits = "0123456789";
/// Far more than any engine has; it bounds what a pack can make us allocate.
constexpr std::uint32_t most_semantics = 1024;

std::optional<std::uint32_t> number_in(std::string_view text) {
    std::uint32_t value = 0;
    const std::from_chars_result read = std::from_chars(text.data(), text.data() + text.size(), value);
    return read.ec == std::errc() && read.ptr == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// "TexCoord1" is TEXCOORD and 1. Nothing unless it is an identifier.
std::optional<Semantic> parse_semantic(std::string_view text) {
    const std::size_t name_size = text.find_last_not_of(decimal_digits) + 1;
    const std::optional<std::uint32_t> index = name_size == text.size() ? 0 : number_in(text.substr(name_size));
    Semantic semantic = Semantic::of(text.substr(0, name_size), index.value_or(0));
    const bool is_identifier = semantic.name.find_first_not_of(decimal_digits) == 0 &&
                               semantic.name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") == text.npos;
    return index && is_identifier ? std::optional(std::move(semantic)) : std::nullopt;
}

/// Applies one "key=value" of `feature_names`. False if it is none of those.
bool apply_name(std::string_view name, Conventions& conventions) {
    constexpr std::string_view location_prefix = "location";
    const std::size_t equals = name.find('=');
    const std::string_view key = name.substr(0, equals);
    const std::string_view value = equals == name.npos ? std::string_view() : name.substr(equals + 1);
    if (key == "strip_cut" && (value == "index16" || value == "index32")) {
        conventions.strip_cut = value == "index16" ? StripCut::index16 : StripCut::index32;
        return true;
    }
    if (const std::optional<std::uint32_t> mask = number_in(value); mask && key == "node_mask") {
        conventions.node_mask = *mask;
        return true;
    }
    const std::optional<std::uint32_t> location =
        key.starts_with(location_prefix) ? number_in(key.substr(location_prefix.size())) : std::nullopt;
    if (!location || *location >= most_semantics) {
        return false;
    }
    conventions.semantics.resize(std::max<std::size_t>(conventions.semantics.size(), *location + 1));
    conventions.semantics[*location] = value;
    return true;
}

} // namespace

Semantic Semantic::of(std::string_view name, std::uint32_t index) {
    Semantic semantic{std::string(name), index};
    for (char& letter : semantic.name) {
        letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
    }
    return semantic;
}

Result<> validate(const Conventions& conventions) {
    if (conventions.semantics.size() > most_semantics) {
        return make_error(Errc::invalid, "conventions.semantics: more than {}", most_semantics);
    }
    for (std::uint32_t location = 0; location < conventions.semantics.size(); ++location) {
        const std::string& text = conventions.semantics[location];
        const std::optional<Semantic> semantic = parse_semantic(text);
        if (!semantic && !text.empty()) {
            return make_error(Errc::invalid, "conventions.semantics[{}]: \"{}\" is not a semantic", location, text);
        }
        if (const auto first = semantic ? *location_of(conventions, *semantic) : location; first != location) {
            return make_error(Errc::invalid, "conventions.semantics[{}]: {} is already location {}", location, text,
                              first);
        }
    }
    return {};
}

std::optional<Semantic> semantic_at(const Conventions& conventions, std::uint32_t location) {
    if (conventions.semantics.empty()) {
        return Semantic::of(default_semantic, location);
    }
    return location < conventions.semantics.size() ? parse_semantic(conventions.semantics[location]) : std::nullopt;
}

std::optional<std::uint32_t> location_of(const Conventions& conventions, const Semantic& semantic) {
    if (conventions.semantics.empty() && semantic.name == default_semantic) {
        return semantic.index;
    }
    for (std::uint32_t location = 0; location < conventions.semantics.size(); ++location) {
        if (semantic_at(conventions, location) == semantic) {
            return location;
        }
    }
    return std::nullopt;
}

std::vector<std::string> feature_names(const Conventions& conventions) {
    std::vector<std::string> names;
    for (std::uint32_t location = 0; location < conventions.semantics.size(); ++location) {
        if (const std::optional<Semantic> semantic = semantic_at(conventions, location)) {
            names.push_back(fmt::format("location{}={}{}", location, semantic->name, semantic->index));
        }
    }
    if (conventions.node_mask != 0) {
        names.push_back(fmt::format("node_mask={}", conventions.node_mask));
    }
    if (conventions.strip_cut != StripCut::none) {
        names.emplace_back(conventions.strip_cut == StripCut::index16 ? "strip_cut=index16" : "strip_cut=index32");
    }
    return names;
}

Result<Conventions> conventions_from(std::span<const std::string> names) {
    Conventions conventions;
    for (const std::string& name : names) {
        if (!apply_name(name, conventions)) {
            return make_error(Errc::invalid, "\"{}\" is not a D3D12 convention", name);
        }
    }
    return conventions;
}

} // namespace pso::d3d12
