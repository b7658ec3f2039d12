// Ways to get from files to every pipeline of a workload. Each runs in a new process, and its time leaves out making
// the device and saving the cache. A cold start must make every pipeline; a warm one must find each in its cache.
#pragma once

#include "vulkan/workload.hpp"

namespace bench {

/// With `fast_link` the load ends when every PSO can be drawn with.
Figures load_with_psocache(const Workload& workload, Start start, std::uint32_t workers, bool fast_link = false);

/// How the bare loop calls the driver.
enum class Calls : std::uint8_t {
    fifo, ///< Each thread takes the next PSO of the list.
    // Each thread takes the next four programs, and creates their PSOs
    single,  ///< one by one,
    batched, ///< in one call,
    derived, ///< or one by one, each as a derivative of its program's first.
};

/// Plain Vulkan over one VkPipelineCache. Its create infos are ready beforehand, and its blob is not checked.
Figures load_bare(const Workload& workload, Start start, std::uint32_t threads, Calls calls = Calls::fifo);

/// `fossilize-replay` on a capture of `load_with_psocache`, by its own clock.
Figures load_with_fossilize(const Settings& settings, const Workload& workload, Start start, std::uint32_t threads);

// The same with no driver behind them.
Figures load_nothing_with_psocache(const Workload& workload, std::uint32_t workers);
Figures load_nothing_with_fossilize(const Settings& settings, const Workload& workload, std::uint32_t threads);

/// Replays the ray tracing pipelines that `load` makes. Making the device and reading the cache are not counted.
[[nodiscard]] Figures replay_with_fossilize(const Settings& settings, const std::string& folder,
                                            const std::function<Figures()>& load, Start start, std::uint32_t threads);

} // namespace bench
