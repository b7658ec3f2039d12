#include "support/process.hpp"
#include "vulkan/loaders.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>

namespace bench {
namespace {

/// Runs `load` under Fossilize's layer, the first time. Returns the archive.
std::string capture(const Settings& settings, const std::string& parent, const std::function<Figures()>& load) {
    const std::string folder = parent + "/capture";
    if (std::filesystem::create_directories(folder)) {
        // If it loads from a warm start, what warms that up must not be captured too.
        (void)load();
        in_child([&] {
            setenv("VK_LAYER_PATH", settings.fossilize_layer.c_str(), 1);
            setenv("VK_INSTANCE_LAYERS", "VK_LAYER_fossilize", 1);
            setenv("FOSSILIZE_DUMP_PATH", (folder + "/scene").c_str(), 1);
            setenv("FOSSILIZE_DUMP_SYNC", "1", 1); // The process ends without waiting for the layer.
            return load();
        });
    }
    for (const std::filesystem::directory_entry& file : std::filesystem::directory_iterator(folder)) {
        if (file.path().extension() == ".foz") {
            return file.path();
        }
    }
    throw std::runtime_error("no capture: is Fossilize's layer in " + settings.fossilize_layer + "?");
}

std::string replay(const Settings& settings, const Workload& workload, std::uint32_t threads,
                   std::vector<std::string> arguments) {
    workload.write();
    // What is captured is the same from a warm start, and that takes less time.
    const auto load = [&] { return load_with_psocache(workload, Start::warm, settings.workers.front()); };
    arguments.insert(arguments.begin(), {settings.fossilize_replay, capture(settings, workload.folder, load),
                                         "--num-threads", std::to_string(threads)});
    return run_command(std::move(arguments));
}

double device_ms_in(const std::string& log) {
    return number_after(log, "Creating Vulkan device took:");
}

Figures figures_in(const std::string& log, const Workload& workload, double device_ms) {
    const std::size_t created = log.rfind("Playing back ", log.find(" graphics pipelines took"));
    require(created != std::string::npos, "fossilize-replay did not say what it made");
    require_count("pipelines were replayed", std::stoul(log.substr(created + std::strlen("Playing back "))),
                  workload.count);
    const double ms = number_after(log, " objects in") - device_ms;
    return {{"ms", ms}, {"us", 1000 * ms / workload.count}, {"cache_read_ms", device_ms_in(log) - device_ms}};
}

} // namespace

Figures load_with_fossilize(const Settings& settings, const Workload& workload, Start start, std::uint32_t threads) {
    const std::string blob_path = workload.cache(
        "fossilize.bin", start, [&] { load_with_fossilize(settings, workload, Start::cold, settings.workers.back()); });
    const std::string log = replay(settings, workload, threads, {"--on-disk-pipeline-cache", blob_path});
    if (start == Start::cold) {
        return figures_in(log, workload, device_ms_in(log));
    }
    require_count("cache hits", static_cast<std::uint64_t>(number_after(log, "cache hits reported:")), workload.count);
    // It counts reading its pipeline cache as making the device. A replay of nothing, with no cache, tells them apart.
    const std::string idle_log = replay(settings, workload, threads, {"--graphics-pipeline-range", "0", "0"});
    return figures_in(log, workload, std::min(device_ms_in(idle_log), device_ms_in(log)));
}

Figures replay_with_fossilize(const Settings& settings, const std::string& folder, const std::function<Figures()>& load,
                              Start start, std::uint32_t threads) {
    const std::string blob_path = folder + "/fossilize.bin";
    if (start == Start::cold) {
        std::filesystem::remove(blob_path);
    } else if (!std::filesystem::exists(blob_path)) {
        (void)replay_with_fossilize(settings, folder, load, Start::cold, threads);
    }
    const std::string log = run_command({settings.fossilize_replay, capture(settings, folder, load), "--num-threads",
                                         std::to_string(threads), "--on-disk-pipeline-cache", blob_path});
    const std::size_t created = log.rfind("Playing back ", log.find(" raytracing pipelines took"));
    require(created != std::string::npos, "fossilize-replay did not say what it made");
    return {{"ms", number_after(log, " objects in") - device_ms_in(log)},
            {"replayed", std::stod(log.substr(created + std::strlen("Playing back ")))}};
}

Figures load_nothing_with_fossilize(const Settings& settings, const Workload& workload, std::uint32_t threads) {
    const std::string log = replay(settings, workload, threads, {"--null-device"});
    return figures_in(log, workload, device_ms_in(log));
}

} // namespace bench
