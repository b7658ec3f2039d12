// A device of either graphics API, for the commands that need a driver.
#pragma once

#include "tool/option.hpp"

#include <psocache/backend.hpp>
#include <psocache/log.hpp>
#include <psocache/pack.hpp>

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace pso::tool {

struct DeviceRequest {
    std::string api{};                   ///< "vulkan" or "d3d12".
    std::string gpu{};                   ///< An index, or part of a name. Empty: the best one.
    bool validate = false;               ///< Under the API's validation layer.
    std::string runtime{};               ///< The folder of a game's own D3D12 runtime.
    std::vector<std::string> features{}; ///< A pack's. They are enabled where the device has them.
    LogSink log{};
};

/// A few pipelines to measure a driver with.
struct Workload {
    Pack pack;
    /// Each has shader code of its own, which no earlier run can have left in the driver's own cache.
    std::vector<PsoDesc> descs{};
    /// Draws once with a pipeline of `descs` and waits for it. Empty where the device cannot draw.
    std::function<Result<>(Pipeline)> draw{};
};

/// Every function throws a Failure if it cannot do its job.
class Device {
public:
    virtual ~Device() = default;

    /// The device must outlive what these two make.
    [[nodiscard]] virtual std::unique_ptr<Backend> create_backend() = 0;
    [[nodiscard]] virtual Workload create_workload(std::uint32_t pipelines) = 0;

    /// What is enabled, by the API's names.
    [[nodiscard]] virtual std::vector<std::string> features() const = 0;
    /// The names in the request that the device lacks.
    [[nodiscard]] virtual std::vector<std::string> missing_features() const { return {}; }
    [[nodiscard]] virtual std::uint32_t validation_messages() const { return 0; }
};

/// `--api`, `--gpu`, `--validate` and `--runtime`.
[[nodiscard]] std::vector<Option> device_options(DeviceRequest& to);

/// With a pack, the device is of its API and has its features, and so the Identity of the engine that made it.
[[nodiscard]] std::unique_ptr<Device> open_device(DeviceRequest request, const Pack* pack);

// Each is defined only in a build with its API.
[[nodiscard]] std::unique_ptr<Device> open_vulkan_device(const DeviceRequest& request);
[[nodiscard]] std::unique_ptr<Device> open_d3d12_device(const DeviceRequest& request);

} // namespace pso::tool
