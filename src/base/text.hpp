// Messages. `fmt` is whichever copy spdlog uses.
#pragma once

#include <psocache/result.hpp>

#include <spdlog/fmt/fmt.h>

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

} // namespace pso
