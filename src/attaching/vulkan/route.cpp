#include "attaching/vulkan/route.hpp"

#include "vulkan/backend.hpp"

#include <thread>

namespace pso::attaching {
namespace {

// Vulkan's functions have no room for a pointer of ours, so this table has to be global.
constinit std::atomic<Route*> newest_route{nullptr};
/// What the latest attachment was given, which serves for the process's other devices too.
constinit std::atomic<PFN_vkGetDeviceProcAddr> any_device_functions{nullptr};
constinit std::atomic_flag opening_route;

Route* route_with(VkDevice device) {
    Route* route = newest_route.load(std::memory_order_acquire);
    while (route != nullptr && route->device.load(std::memory_order_acquire) != device) {
        route = route->older;
    }
    return route;
}

enum class Known : std::uint8_t { keep, renew };

Route* add_route(const Next& next, Known known) {
    while (opening_route.test_and_set(std::memory_order_acquire)) {
        std::this_thread::yield();
    }
    Route* route = route_with(next.device);
    if (route == nullptr || known == Known::renew) {
        route = route != nullptr ? route : route_with(VK_NULL_HANDLE);
        if (route == nullptr) {
            route = new Route{.older = newest_route.load(std::memory_order_relaxed)};
            newest_route.store(route, std::memory_order_release);
        }
        route->next = next;
        route->device.store(next.device, std::memory_order_release);
    }
    opening_route.clear(std::memory_order_release);
    return route;
}

} // namespace

Route* find_route(VkDevice device) {
    if (Route* const route = route_with(device)) {
        return route;
    }
    const PFN_vkGetDeviceProcAddr get = any_device_functions.load(std::memory_order_acquire);
    return get != nullptr ? add_route(Next(device, get), Known::keep) : nullptr;
}

Route* open_route(VkDevice device, PFN_vkGetDeviceProcAddr get) {
    if (const Route* const known = route_with(device); known != nullptr && known->tether.load() != nullptr) {
        return nullptr;
    }
    any_device_functions.store(get, std::memory_order_release);
    // An earlier device with this handle may have been destroyed behind our back.
    return add_route(Next(device, get), Known::renew);
}

Parts::Parts(std::unique_ptr<Backend> backend, const Next& next, const Options& options,
             std::vector<std::string> features)
    : Core(std::move(backend), options, std::move(features)),
      objects(next, store::Captured::of(capture), options),
      caches(next, runtime.backend(), runtime.own_creations()),
      pipelines(next, objects, caches, runtime.own_creations(),
                static_cast<const vulkan::VulkanBackend&>(runtime.backend()).context().hit_reports) {}

RoutedTether::RoutedTether(Route& route, std::unique_ptr<Parts> parts, const Options& options)
    : Tether(std::move(parts), options), route_(&route) {
    route.tether.store(this, std::memory_order_release);
}

void RoutedTether::leave() {
    if (route_ != nullptr) {
        std::exchange(route_, nullptr)->tether.store(nullptr, std::memory_order_release);
    }
    close();
}

} // namespace pso::attaching

namespace pso::vulkan {

Result<std::unique_ptr<Attachment>> attach(const Config& config, const Options& options) {
    Result<std::unique_ptr<Backend>> backend = create_backend(config);
    if (!backend && backend.error().code != Errc::unsupported) {
        return backend.error();
    }
    attaching::Route* const route = attaching::open_route(config.device, device_functions(config));
    if (route == nullptr) {
        return Error{Errc::invalid, "the device is attached already"};
    }
    std::unique_ptr<attaching::Parts> parts;
    if (backend) {
        parts = std::make_unique<attaching::Parts>(*std::move(backend), route->next, options,
                                                   feature_names(*config.device_info));
    } else {
        Log(options.log).warn("going on without a pipeline cache: {}", backend.error().message);
    }
    return std::make_unique<Attachment>(std::make_unique<attaching::RoutedTether>(*route, std::move(parts), options));
}

} // namespace pso::vulkan
