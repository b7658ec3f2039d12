// Unlike the library, the tool throws: unusable input ends a command, with exit status 2, from any depth.
#pragma once

#include "base/text.hpp"

#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <utility>

namespace pso::tool {

class Failure : public std::runtime_error {
public:
    explicit Failure(const Error& error) : std::runtime_error(error.message), code_(error.code) {}

    [[nodiscard]] Errc code() const { return code_; }

private:
    Errc code_;
};

template <class... Args>
[[noreturn]] void fail(Errc code, fmt::format_string<Args...> format, Args&&... args) {
    throw Failure(make_error(code, format, std::forward<Args>(args)...));
}

/// The value, or a Failure. `context`, usually a path, goes in front of a message that does not mention it already.
template <class T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): only Result<void> has nothing to move.
T unwrap(Result<T> result, std::string_view context = {}) {
    if (!result) {
        const Error& error = result.error();
        throw Failure(error.message.find(context) == std::string::npos ? with_context(context, error) : error);
    }
    if constexpr (!std::is_void_v<T>) {
        return *std::move(result);
    }
}

/// The way back, for a callback of the library or for work that goes on after a mistake.
template <class Work>
[[nodiscard]] Result<std::invoke_result_t<Work>> attempt(const Work& work) {
    try {
        if constexpr (std::is_void_v<std::invoke_result_t<Work>>) {
            work();
            return {};
        } else {
            return work();
        }
    } catch (const Failure& failure) {
        return Error{failure.code(), failure.what()};
    }
}

} // namespace pso::tool
