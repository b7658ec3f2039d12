#include "dxbc/semantic.hpp"

#include "base/text.hpp"

namespace pso::dxbc {

Semantic Semantic::of(std::string_view name, std::uint32_t index) {
    Semantic semantic{std::string(name), index};
    for (char& letter : semantic.name) {
        letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
    }
    return semantic;
}

std::optional<Semantic> Semantic::parse(std::string_view text) {
    constexpr std::string_view digits = "0123456789";
    const std::size_t name_size = text.find_last_not_of(digits) + 1;
    const std::optional<std::uint32_t> index = name_size == text.size() ? 0 : decimal_in(text.substr(name_size));
    Semantic semantic = of(text.substr(0, name_size), index.value_or(0));
    const bool is_identifier = semantic.name.find_first_not_of(digits) == 0 &&
                               semantic.name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789") == text.npos;
    return index && is_identifier ? std::optional(std::move(semantic)) : std::nullopt;
}

} // namespace pso::dxbc
