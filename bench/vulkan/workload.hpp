#pragma once

#include "headless/device.hpp"
#include "support/harness.hpp"
#include "support/scene.hpp"

#include <memory>
#include <string>
#include <vector>

namespace bench {

enum class Start : std::uint8_t { cold, warm };

/// Some of the demo's PSOs, and the files that each way of loading them reads and leaves.
struct Workload {
    std::string folder;
    std::uint32_t count;
    demo::Sharing sharing;

    [[nodiscard]] std::vector<pso::PsoDesc> descs() const { return exhibits(count, sharing); }
    [[nodiscard]] std::string list() const { return folder + "/scene.psolist"; }
    [[nodiscard]] std::string pack() const { return folder + "/scene.psopack"; }

    /// Writes the list and the pack, unless they are there.
    void write() const;
    /// The path of a cache of this name. For a cold start it is removed; for a warm one, `fill` makes it if need be.
    [[nodiscard]] std::string cache(const char* name, Start start, const std::function<void()>& fill = {}) const;
};

/// The device as the demo makes it. Only in a child process: a driver does not survive a fork.
[[nodiscard]] std::unique_ptr<pso::headless::Device> open_device();

[[nodiscard]] std::unique_ptr<pso::Cache> open_cache(const pso::headless::Device& device, pso::Source& source,
                                                     const pso::Options& options);

} // namespace bench
