// A Vulkan device with no window, for the programs and tests of this project. The loader is found at run time.
#pragma once

#include <volk.h>

#include <psocache/log.hpp>
#include <psocache/vulkan.hpp>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace pso::headless {

struct DeviceOptions {
    /// Features ("depthClamp") and extensions ("VK_EXT_mesh_shader") to enable, with what they depend on, where the
    /// device has them. With the names in a pack, the device gets the Identity of the engine that recorded them.
    std::vector<std::string> features{};
    /// Also everything that a pipeline can need, except the features that are part of the Identity, such as robustness.
    bool everything = false;
    /// Names to leave off all the same.
    std::vector<std::string> without{};
    /// The latest version to use, from 1.1 to 1.4.
    std::uint32_t api_version = VK_MAKE_API_VERSION(0, 1, 4, 0);
    /// The index of a GPU, or part of its name. Empty: a discrete GPU before an integrated one before any other.
    std::string gpu{};
    /// Runs under the Khronos validation layer; an error if that is not installed.
    bool validate = false;
    /// Receives the layer's warnings and errors. Empty: standard error.
    LogSink log{};
};

/// Create devices on one thread at a time; then any thread may call any function.
class Device {
public:
    /// `not_found` if there is no loader, driver, GPU or validation layer.
    [[nodiscard]] static Result<std::unique_ptr<Device>> create(const DeviceOptions& options = {});
    ~Device();

    /// For `vulkan::create_backend`. It points into this object.
    [[nodiscard]] vulkan::Config config() const;

    [[nodiscard]] VkInstance instance() const;
    [[nodiscard]] VkPhysicalDevice physical_device() const;
    [[nodiscard]] VkDevice device() const;
    /// Does graphics and compute.
    [[nodiscard]] VkQueue queue() const;
    [[nodiscard]] std::uint32_t queue_family() const;
    /// Core names are filled in from the extension where only that is enabled, for dynamic rendering.
    [[nodiscard]] const VolkDeviceTable& vk() const;

    [[nodiscard]] const VkPhysicalDeviceProperties& properties() const;
    /// False for RADV's null device, and under one of Mesa's shims: they take commands, but no GPU runs them.
    [[nodiscard]] bool can_draw() const;
    [[nodiscard]] VkFormatProperties format_properties(VkFormat format) const;
    /// The first of the memory types in `allowed` that has all of `wanted`.
    [[nodiscard]] Result<std::uint32_t> memory_type(std::uint32_t allowed, VkMemoryPropertyFlags wanted) const;

    /// What is enabled, sorted, as `vulkan::feature_names` gives it.
    [[nodiscard]] std::span<const std::string> features() const;
    [[nodiscard]] bool has(std::string_view feature) const;
    /// The names in `DeviceOptions::features` that this device lacks.
    [[nodiscard]] std::span<const std::string> missing() const;

    /// Warnings and errors of the validation layer so far.
    [[nodiscard]] std::uint32_t validation_messages() const;

private:
    struct State;
    explicit Device(std::unique_ptr<State> state);

    std::unique_ptr<State> state_;
};

} // namespace pso::headless
