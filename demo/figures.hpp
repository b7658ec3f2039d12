// What a launch measured, and how it is printed.
#pragma once

#include <psocache/binder.hpp>
#include <psocache/profile.hpp>
#include <psocache/report.hpp>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace demo {

using Milliseconds = std::chrono::duration<double, std::milli>;

struct RouteFigures {
    std::size_t frames = 0;
    Milliseconds p99_frame{};
    Milliseconds worst_frame{};
    std::optional<Milliseconds> least_in_hand{};
};

/// How two pictures differ.
struct Change {
    std::uint32_t pixels = 0;
    int largest = 0; ///< In any channel, out of 255.
};

struct Figures {
    std::uint32_t pipelines = 0;
    std::uint32_t mesh_pipelines = 0;
    bool software_device = false;

    Milliseconds load{};            ///< From opening the cache until it is playable.
    Milliseconds first_frame{};     ///< From recording to the fence.
    Milliseconds steady_frame{};    ///< The median of the later timed frames.
    std::uint32_t frame_misses = 0; ///< Draws of the timed frames that found no pipeline ready.
    std::string image_hash{};       ///< Of the first frame.
    std::string last_image_hash{};  ///< After swaps, evictions and reloads.
    Change image_change{};          ///< From the first of those two to the last.
    std::uint32_t reloaded = 0;

    pso::Report report{};
    std::optional<RouteFigures> route{};
    std::optional<pso::BinderStats> binder{};
    std::optional<pso::HardwareProfile> profile{};
    std::optional<std::uint32_t> validation_messages{};

    [[nodiscard]] std::uint64_t failed() const {
        return report.stats.failed + report.stats.unsupported + report.stats.banned;
    }
};

/// To standard output: one JSON object, or a line for each figure.
void print(const Figures& figures, bool as_json);
/// Why nothing could be done, as one JSON object on standard output.
void print_as_json(const pso::Error& error);

} // namespace demo
