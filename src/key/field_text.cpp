#include "key/field_text.hpp"

#include "base/text.hpp"
#include "key/fields.hpp"
#include "key/value_text.hpp"
#include "registry/meaning.hpp"

#include <algorithm>
#include <map>
#include <optional>

namespace pso::key {
namespace {

/// The members of Vulkan state by their names. Nothing for other values, and for bytes that this version cannot read.
template <class T>
std::optional<std::vector<FieldText>> vulkan_fields([[maybe_unused]] const Path& path,
                                                    [[maybe_unused]] const T& value) {
    if constexpr (std::is_same_v<T, VulkanState>) {
        if (const Result<registry::State> state = path.name == "vulkan" ? registry::State::decode(value) : Error{}) {
            std::vector<FieldText> fields;
            for (registry::Setting& setting : registry::settings_of(*state)) {
                fields.push_back({(path / setting.path).text(), std::move(setting.value)});
            }
            return fields;
        }
    }
    return std::nullopt;
}

class Dumper {
public:
    explicit Dumper(Show show) : show_(show) {}

    template <class T>
    void add(const Path& path, const T& value, const T& usual, bool always = false) {
        if constexpr (Leaf<T>) {
            if (const auto named = vulkan_fields(path, value); named && !named->empty()) {
                fields_.insert(fields_.end(), named->begin(), named->end());
            } else if (always || show_ == Show::all || value != usual) {
                fields_.push_back({path.text(), value_text(value)});
            }
        } else if constexpr (Array<T> || Sequence<T>) {
            for (std::size_t index = 0; index < value.size(); ++index) {
                add(path[index], value[index], typename T::value_type{}, Sequence<T>);
            }
        } else {
            each_field([&](unsigned tag, std::string_view name, const auto& field,
                           const auto& other) { add(path / name, field, other, always && tag == 1); },
                       value, usual);
        }
    }

    [[nodiscard]] std::vector<FieldText> take() && { return std::move(fields_); }

private:
    Show show_;
    std::vector<FieldText> fields_;
};

/// An element of a list on one line: "{location=2, format=rg16_float}".
template <class T>
std::string element_text(const T& element) {
    if constexpr (Leaf<T>) {
        return value_text(element);
    } else {
        Dumper dumper(Show::changed);
        dumper.add(Path{}, element, T{}, true);
        std::string text;
        for (const FieldText& field : std::move(dumper).take()) {
            text.append(text.empty() ? "{" : ", ").append(field.path).append("=").append(field.value);
        }
        return text + "}";
    }
}

class Comparer {
public:
    template <class T>
    void compare(const Path& path, const T& wanted, const T& known) {
        if (wanted == known) {
            return;
        }
        if constexpr (Leaf<T>) {
            if (!compare_named(vulkan_fields(path, wanted), vulkan_fields(path, known))) {
                found_.push_back({path.text(), value_text(wanted), value_text(known)});
            }
        } else if constexpr (Array<T> || Sequence<T>) {
            compare_elements(path, wanted, known);
        } else {
            each_field(
                [&](unsigned, std::string_view name, const auto& a, const auto& b) { compare(path / name, a, b); },
                wanted, known);
        }
    }

    [[nodiscard]] std::vector<Difference> take() && { return std::move(found_); }

private:
    /// False unless it has found a difference.
    bool compare_named(const std::optional<std::vector<FieldText>>& wanted,
                       const std::optional<std::vector<FieldText>>& known) {
        if (!wanted || !known) {
            return false;
        }
        std::map<std::string_view, Difference> both;
        for (const FieldText& field : *wanted) {
            both[field.path] = {field.path, field.value, "absent"};
        }
        for (const FieldText& field : *known) {
            both.try_emplace(field.path, Difference{field.path, "absent"}).first->second.known = field.value;
        }
        const std::size_t before = found_.size();
        for (auto& [path, difference] : both) {
            if (difference.wanted != difference.known) {
                found_.push_back(std::move(difference));
            }
        }
        return found_.size() > before;
    }

    template <class T>
    static std::uint64_t place(const T& list, std::size_t index) {
        if (index == list.size()) {
            return ~std::uint64_t{0};
        }
        if constexpr (Ranked<typename T::value_type>) {
            return are_traced(list) ? index : rank(list[index]);
        } else {
            return index;
        }
    }

    /// Pairs elements by what identifies them, so that one more attribute is one difference.
    template <class T>
    void compare_elements(const Path& path, const T& wanted, const T& known) {
        for (std::size_t w = 0, k = 0; w < wanted.size() || k < known.size();) {
            if (place(wanted, w) < place(known, k)) {
                found_.push_back({path[w].text(), element_text(wanted[w]), "absent"});
                ++w;
            } else if (place(known, k) < place(wanted, w)) {
                found_.push_back({path[k].text(), "absent", element_text(known[k])});
                ++k;
            } else {
                compare(path[w], wanted[w], known[k]);
                ++w;
                ++k;
            }
        }
    }

    std::vector<Difference> found_;
};

// Setting. `rest` is the part of the path that is still to follow, and nothing changes unless all of it succeeds.

template <class T>
Result<> set_in(T& value, std::string_view rest, std::string_view text);

template <class Struct>
Result<> set_member(Struct& value, std::string_view rest, std::string_view text) {
    const std::string_view name = rest.substr(0, rest.find_first_of(".["));
    std::vector<std::string_view> members;
    each_field([&](unsigned, std::string_view member, const auto&) { members.push_back(member); }, value);
    const Result<std::size_t> chosen = choose(trimmed(name), members);
    if (!chosen) {
        return name.empty() ? with_context("the path needs one more field", chosen.error()) : chosen.error();
    }
    Result<> result;
    each_field(
        [&](unsigned, std::string_view member, auto& field) {
            if (member == members[*chosen]) {
                result = set_in(field, rest.substr(name.size()), text);
            }
        },
        value);
    return result;
}

template <class T>
Result<> set_all_elements(T& list, std::string_view text) {
    const std::vector<std::string_view> items = words(text);
    T parsed{};
    if constexpr (Sequence<T>) {
        parsed.resize(items.size());
    }
    if (items.size() != parsed.size()) {
        return make_error(Errc::invalid, "'{}' has {} values, not {}", text, items.size(), parsed.size());
    }
    for (std::size_t index = 0; index < items.size(); ++index) {
        if (Result<> one = parse_value(items[index], parsed[index]); !one) {
            return one;
        }
    }
    list = std::move(parsed);
    return {};
}

template <class T>
Result<> set_element(T& list, std::string_view rest, std::string_view text) {
    using Element = typename T::value_type;
    const std::size_t most = Array<T> ? list.size() : limit<Element>;
    const std::size_t close = rest.find(']');
    std::uint32_t index = 0;
    if (!rest.starts_with('[') || close == std::string_view::npos ||
        !parse_value(trimmed(rest.substr(1, close - 1)), index) || index >= most) {
        return make_error(Errc::invalid, "a list needs an index from [0] to [{}]", most - 1);
    }
    Element element = index < list.size() ? list[index] : Element{};
    Result<> result = set_in(element, rest.substr(close + 1), text);
    if (result) {
        if constexpr (Sequence<T>) {
            list.resize(std::max<std::size_t>(list.size(), index + 1));
        }
        list[index] = std::move(element);
    }
    return result;
}

template <class T>
Result<> set_in(T& value, std::string_view rest, std::string_view text) {
    if constexpr (Leaf<T>) {
        return rest.empty() ? parse_value(text, value) : make_error(Errc::invalid, "'{}' follows a plain value", rest);
    } else if constexpr (Array<T> || Sequence<T>) {
        if constexpr (Leaf<typename T::value_type>) {
            if (rest.empty()) {
                return set_all_elements(value, text);
            }
        }
        return set_element(value, rest, text);
    } else {
        return rest.starts_with('[') ? make_error(Errc::invalid, "'{}' follows something that is not a list", rest)
                                     : set_member(value, rest.substr(rest.starts_with('.') ? 1 : 0), text);
    }
}

} // namespace

std::vector<FieldText> dump(const PsoDesc& desc, Show show) {
    Dumper dumper(show);
    dumper.add(Path{}, desc, PsoDesc{});
    return std::move(dumper).take();
}

Result<> set_field(PsoDesc& desc, std::string_view path, std::string_view value) {
    const Result<> result = set_in(desc, trimmed(path), trimmed(value));
    return result ? result : with_context(trimmed(path), result.error());
}

} // namespace pso::key

namespace pso {

std::vector<Difference> differences(const PsoDesc& wanted, const PsoDesc& known) {
    key::Comparer comparer;
    comparer.compare(key::Path{}, wanted, known);
    return std::move(comparer).take();
}

} // namespace pso
