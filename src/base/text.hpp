// Messages. `fmt` is whichever copy spdlog uses.
#pragma once

#include <psocache/result.hpp>

#include <spdlog/fmt/fmt.h>

#include <charconv>
#include <optional>
#include <utility>

namespace pso {

template <class... Args>
[[nodiscard]] Error make_error(Errc code, fmt::format_string<Args...> format, Args&&... args) {
    return {code, fmt::format(format, std::forward<Args>(args)...)};
}

/// The same error, with what was being done put in front: "level.psolist: truncated".
[[nodiscard]] inline Error with_context(std::string_view context, const Error& error) {
    return make_error(error.code, "{}: {}", context, error.message);
}

/// Nothing unless all of `text` is one decimal number.
[[nodiscard]] inline std::optional<std::uint32_t> decimal_in(std::string_view text) {
    std::uint32_t value = 0;
    const std::from_chars_result read = std::from_chars(text.data(), text.data() + text.size(), value);
    return read.ec == std::errc() && read.ptr == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

} // namespace pso
