// How psocache reports bad data. Nothing is thrown; misuse is an assert.
#pragma once

#include <psocache/assert.hpp>
#include <psocache/version.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace pso {

enum class Errc : std::uint8_t {
    invalid,       ///< A description or argument is wrong. The message names the field.
    unsupported,   ///< Valid, but this device, API or version of the library cannot do it.
    not_found,     ///< No such file, or a Source no longer has the content.
    not_yet,       ///< A Source will have the content once it is mounted.
    damaged,       ///< The bytes are not what was written.
    newer_format,  ///< A later version of the library wrote the file.
    too_large,     ///< Past a reader's stated limit.
    denied,        ///< No permission, or a read-only volume.
    no_space,      ///< The volume is full.
    busy,          ///< Someone else holds it; worth another try.
    io,            ///< Any other storage failure.
    out_of_memory, ///< The driver ran out of host or device memory.
    device_lost,
    failed, ///< The driver refused for a reason of its own.
};

[[nodiscard]] std::string_view to_string(Errc code);

struct Error {
    Errc code = Errc::failed;
    std::string message{};
};

/// A value, or the Error that prevented it.
template <class T = void>
class [[nodiscard]] Result {
public:
    Result(T value) : state_(std::in_place_index<0>, std::move(value)) {}
    Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

    explicit operator bool() const { return state_.index() == 0; }

    T* operator->() {
        PSOCACHE_ASSERT(*this);
        return std::get_if<0>(&state_);
    }
    const T* operator->() const {
        PSOCACHE_ASSERT(*this);
        return std::get_if<0>(&state_);
    }
    T& operator*() & { return *operator->(); }
    const T& operator*() const& { return *operator->(); }
    T operator*() && { return std::move(*operator->()); }

    [[nodiscard]] const Error& error() const {
        PSOCACHE_ASSERT(!*this);
        return *std::get_if<1>(&state_);
    }

private:
    std::variant<T, Error> state_;
};

/// Success, or an Error.
template <>
class [[nodiscard]] Result<void> {
public:
    Result() = default;
    Result(Error error) : error_(std::move(error)), failed_(true) {}

    explicit operator bool() const { return !failed_; }

    [[nodiscard]] const Error& error() const {
        PSOCACHE_ASSERT(failed_);
        return error_;
    }

private:
    Error error_;
    bool failed_ = false;
};

} // namespace pso
