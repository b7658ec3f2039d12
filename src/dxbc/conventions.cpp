#include "dxbc/conventions.hpp"

#include "base/text.hpp"

#include <algorithm>

namespace pso::dxbc {
namespace {

using d3d12::StripCut;

constexpr std::string_view default_semantic = "TEXCOORD";
/// Far more than any engine has; it bounds what a pack can make us allocate.
constexpr std::uint32_t most_semantics = 1024;

/// Applies one "key=value" of `names_of`. False if it is none of those.
bool apply_name(std::string_view name, Conventions& conventions) {
    constexpr std::string_view location_prefix = "location";
    const std::size_t equals = name.find('=');
    const std::string_view key = name.substr(0, equals);
    const std::string_view value = equals == name.npos ? std::string_view() : name.substr(equals + 1);
    if (key == "strip_cut" && (value == "index16" || value == "index32")) {
        conventions.strip_cut = value == "index16" ? StripCut::index16 : StripCut::index32;
        return true;
    }
    if (const std::optional<std::uint32_t> mask = decimal_in(value); mask && key == "node_mask") {
        conventions.node_mask = *mask;
        return true;
    }
    const std::optional<std::uint32_t> location =
        key.starts_with(location_prefix) ? decimal_in(key.substr(location_prefix.size())) : std::nullopt;
    if (!location || *location >= most_semantics) {
        return false;
    }
    conventions.semantics.resize(std::max<std::size_t>(conventions.semantics.size(), *location + 1));
    conventions.semantics[*location] = value;
    return true;
}

} // namespace

Result<> validate_semantics(std::string_view field, std::span<const std::string> semantics) {
    if (semantics.size() > most_semantics) {
        return make_error(Errc::invalid, "{}: more than {}", field, most_semantics);
    }
    std::vector<std::optional<Semantic>> seen;
    for (const std::string& text : semantics) {
        const std::optional<Semantic> semantic = Semantic::parse(text);
        if (!semantic && !text.empty()) {
            return make_error(Errc::invalid, "{}[{}]: \"{}\" is not a semantic", field, seen.size(), text);
        }
        if (const auto first = std::ranges::find(seen, semantic); semantic && first != seen.end()) {
            return make_error(Errc::invalid, "{}[{}]: {} is already location {}", field, seen.size(), text,
                              first - seen.begin());
        }
        seen.push_back(semantic);
    }
    return {};
}

std::optional<Semantic> semantic_at(std::span<const std::string> semantics, std::uint32_t location) {
    if (semantics.empty()) {
        return Semantic::of(default_semantic, location);
    }
    return location < semantics.size() ? Semantic::parse(semantics[location]) : std::nullopt;
}

std::optional<std::uint32_t> location_of(std::span<const std::string> semantics, const Semantic& semantic) {
    if (semantics.empty() && semantic.name == default_semantic) {
        return semantic.index;
    }
    for (std::uint32_t location = 0; location < semantics.size(); ++location) {
        if (semantic_at(semantics, location) == semantic) {
            return location;
        }
    }
    return std::nullopt;
}

std::vector<std::string> names_of(const Conventions& conventions) {
    std::vector<std::string> names;
    for (std::uint32_t location = 0; location < conventions.semantics.size(); ++location) {
        if (const std::optional<Semantic> semantic = semantic_at(conventions.semantics, location)) {
            names.push_back(fmt::format("location{}={}", location, semantic->text()));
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
        if (!name.starts_with(runtime_prefix) && !apply_name(name, conventions)) {
            return make_error(Errc::invalid, "\"{}\" is not a D3D12 convention", name);
        }
    }
    return conventions;
}

} // namespace pso::dxbc
