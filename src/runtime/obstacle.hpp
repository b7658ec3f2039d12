#pragma once

#include <psocache/result.hpp>

#include <cstdint>
#include <utility>
#include <variant>

namespace pso::runtime {

/// Why a pipeline was not made. The runtime decides by this alone, and never by an error's code.
enum class Cause : std::uint8_t {
    not_yet,     ///< The Source has not mounted the content.
    gone,        ///< The Source no longer has the content.
    outdated,    ///< The row was recorded for other shaders than today's.
    misfit,      ///< Today's shaders do not fit the rest of the description, so the driver must not see it.
    unsupported, ///< This device cannot express it.
    refused,     ///< The driver or the Source gave some other error.
    shortage,    ///< Memory ran out, or the Source was busy. It is worth trying again later.
    banned,      ///< It crashed the driver in earlier launches.
    shunned,     ///< Earlier launches died in it, so only a drawing thread may create it.
    spared,      ///< Deaths or hangs have put a stop to this shortcut, or to all precaching.
    deferred,    ///< An earlier launch died in it, so the rest of its batch goes first.
    stuck,       ///< The driver has not returned in time.
    device_lost,
    waiting,   ///< Other threads are making the libraries that it needs.
    withdrawn, ///< Nothing is wrong with it: the Cache is stopping, a skipping draw would have had to wait, or a job
               ///< has done its share.
};

struct Obstacle {
    Cause cause = Cause::refused;
    Error error{}; ///< This goes to the log and the report.
};

/// The obstacle that an error of the backend amounts to.
[[nodiscard]] inline Obstacle from_backend(Error error) {
    switch (error.code) {
    case Errc::unsupported: return {Cause::unsupported, std::move(error)};
    case Errc::out_of_memory: return {Cause::shortage, std::move(error)};
    case Errc::device_lost: return {Cause::device_lost, std::move(error)};
    default: return {Cause::refused, std::move(error)};
    }
}

/// A value, or the obstacle that stood in its way.
template <class T = std::monostate>
class [[nodiscard]] Expected {
public:
    Expected() = default;
    Expected(T value) : held_(std::move(value)) {}
    Expected(Obstacle obstacle) : held_(std::move(obstacle)) {}

    explicit operator bool() const { return held_.index() == 0; }
    [[nodiscard]] T& operator*() { return std::get<T>(held_); }
    [[nodiscard]] const T& operator*() const { return std::get<T>(held_); }
    [[nodiscard]] T* operator->() { return &**this; }
    [[nodiscard]] const T* operator->() const { return &**this; }
    [[nodiscard]] const Obstacle& obstacle() const { return std::get<Obstacle>(held_); }

private:
    std::variant<T, Obstacle> held_;
};

} // namespace pso::runtime
