// Where the calls of a Vulkan device go.
#pragma once

#include "attaching/tether.hpp"
#include "attaching/vulkan/pipelines.hpp"

#include <atomic>
#include <memory>

namespace pso::attaching {

/// Everything that one attached device has.
struct Parts final : Core {
    Parts(std::unique_ptr<Backend> backend, const Next& next, const Options& options,
          std::vector<std::string> features);

    Objects objects;
    EngineCaches caches;
    Pipelines pipelines;
};

class RoutedTether;

/// A device that has been seen, and where its calls go. Routes are never freed, only used again, so looking one up
/// takes no lock. Vulkan's rules for destroying a device order everything but `device`.
struct Route {
    std::atomic<VkDevice> device{VK_NULL_HANDLE}; ///< Its release publishes `next`.
    Next next;
    std::atomic<RoutedTether*> tether{
        nullptr}; ///< Null unless the device is attached. Its release publishes the Tether.
    Route* older = nullptr;
};

/// Null if nothing has been attached in this process, so that there is no way to reach a driver.
[[nodiscard]] Route* find_route(VkDevice device);
/// Null if the device is attached already.
[[nodiscard]] Route* open_route(VkDevice device, PFN_vkGetDeviceProcAddr get);

/// It ends with the Attachment or with the device, whichever goes first.
class RoutedTether final : public Tether {
public:
    RoutedTether(Route& route, std::unique_ptr<Parts> parts, const Options& options);
    ~RoutedTether() override { leave(); }
    RoutedTether(const RoutedTether&) = delete;
    RoutedTether& operator=(const RoutedTether&) = delete;

    /// Leaves its route, and closes.
    void leave();
    [[nodiscard]] Parts* parts() const { return static_cast<Parts*>(core()); }

private:
    Route* route_;
};

} // namespace pso::attaching
