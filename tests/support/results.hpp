// Assertions on a Result that print its error.
#pragma once

#include <psocache/result.hpp>

#include <gtest/gtest.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace pso::test {

template <class T>
[[nodiscard]] testing::AssertionResult succeeded(const Result<T>& result) {
    if (result) {
        return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << to_string(result.error().code) << ": " << result.error().message;
}

/// The result is an error with this code, whose message contains `mentions`.
template <class T>
[[nodiscard]] testing::AssertionResult failed_with(const Result<T>& result, Errc code, std::string_view mentions = {}) {
    if (result) {
        return testing::AssertionFailure() << "it succeeded";
    }
    const Error& error = result.error();
    const bool expected = error.code == code && error.message.find(mentions) != std::string::npos;
    return testing::AssertionResult(expected) << to_string(error.code) << ": " << error.message;
}

/// The value; an error ends the test.
template <class T>
T must(Result<T> result) { // NOLINT(performance-unnecessary-value-param): moved from, unless T is void
    if (!result) {
        throw std::runtime_error(result.error().message);
    }
    if constexpr (!std::is_void_v<T>) {
        return *std::move(result);
    }
}

} // namespace pso::test
