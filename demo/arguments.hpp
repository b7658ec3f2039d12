#pragma once

#include "scene/scene.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

namespace demo {

enum class Exit : std::uint8_t { done, fell_short, unusable };

/// `psocache-demo --help` explains each. An empty path means that the file is not wanted.
struct Arguments {
    std::string cache;
    SceneOptions scene;
    bool ray_tracing = false;
    std::uint32_t frames = 8;
    bool precache = true;
    bool draw = true;
    std::string shipped;
    std::uint32_t route = 0; ///< In seconds.

    bool fast_link = false;
    bool fold = false;
    bool early_start = false;
    bool generic = false;
    bool reload = false;
    std::uint32_t resident_budget = 0;
    std::optional<std::uint32_t> workers;
    std::optional<std::uint32_t> play_workers;

    std::string gpu;
    bool validate = false;

    bool json = false;
    bool profile = false;
    std::string image;
    std::string list;
    std::string pack;
    std::string report;

    [[nodiscard]] std::uint32_t marbles() const { return ray_tracing ? 8 : 0; }
};

/// Or the exit status, once it has printed the help or a mistake.
[[nodiscard]] std::variant<Arguments, Exit> parse_arguments(int argc, const char* const* argv);

} // namespace demo
