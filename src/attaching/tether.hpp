// What ties a device to its attachment.
#pragma once

#include "attaching/pipelines.hpp"
#include "runtime/runtime.hpp"

#include <atomic>
#include <memory>

namespace pso::attaching {

/// Everything that one attached device has.
struct Parts {
    Parts(std::unique_ptr<Backend> backend, const Next& next, const Options& options);

    std::atomic<detail::Stamp> stamp{detail::Stamp{}};
    Capture capture;
    runtime::Runtime runtime;
    Objects objects;
    EngineCaches caches;
    Pipelines pipelines;
};

class Tether;

/// A device that has been seen, and where its calls go. Routes are never freed, only used again, so looking one up
/// takes no lock. Vulkan's rules for destroying a device order everything but `device`.
struct Route {
    std::atomic<VkDevice> device{VK_NULL_HANDLE}; ///< Its release publishes `next`.
    Next next;
    std::atomic<Tether*> tether{nullptr}; ///< Null unless the device is attached. Its release publishes the Tether.
    Route* older = nullptr;
};

/// Null if nothing has been attached in this process, so that there is no way to reach a driver.
[[nodiscard]] Route* find_route(VkDevice device);
/// Null if the device is attached already.
[[nodiscard]] Route* open_route(VkDevice device, PFN_vkGetDeviceProcAddr get);

/// It ends with the Attachment or with the device, whichever goes first.
class Tether {
public:
    /// With no `backend`, calls are only passed on.
    Tether(Route& route, std::unique_ptr<Backend> backend, const Options& options, std::vector<std::string> features);
    ~Tether() { close(); }
    Tether(const Tether&) = delete;
    Tether& operator=(const Tether&) = delete;

    /// Waits for the calls of `visit`. No Vulkan call may be in progress.
    void close();

    /// Calls `use(runtime)` unless it is closed. Any thread may call it, even while the device is being destroyed.
    template <class Use>
    void visit(const Use& use) {
        if (lifeline_) {
            lifeline_->visit(use);
        }
    }
    /// For the device's own calls. Null once closed.
    [[nodiscard]] Parts* parts() const { return parts_.get(); }
    [[nodiscard]] const Batch& precaching() const { return precaching_; }
    [[nodiscard]] Stats stats();

private:
    Route* route_;
    std::unique_ptr<Parts> parts_;
    Batch precaching_;
    std::optional<Lifeline<runtime::Runtime>> lifeline_;
    std::mutex stats_mutex_;
    Stats last_stats_;
};

} // namespace pso::attaching
