#include "attaching/tether.hpp"

#include "store/folder.hpp"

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

List shipped_rows(const Options& options) {
    const Log log(options.log);
    List rows;
    for (const std::string& path : store::shipped_files(options.disk, ".psolist")) {
        const Result<List> list = List::load(path, store::storage_of(options.disk));
        if (const Result<> merged = list ? rows.merge(*list) : list.error(); !merged) {
            log.warn("going on without a shipped list: {}", merged.error().message);
        }
    }
    return rows;
}

Options for_own_pipelines(Options options) {
    options.prime = options.fast_link = options.fold = false;
    options.resident_budget = 0;
    return options;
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

Parts::Parts(std::unique_ptr<Backend> backend, const Next& next, const Options& options)
    : capture("vulkan", options),
      runtime(std::move(backend), capture, options, stamp, runtime::Owner::engine),
      objects(next, store::Captured::of(capture), options),
      caches(next, runtime.backend(), runtime.own_creations()),
      pipelines(next, objects, caches, runtime.own_creations(), runtime.backend().device().capabilities.hit_feedback) {}

Tether::Tether(Route& route, std::unique_ptr<Backend> backend, const Options& options,
               std::vector<std::string> features)
    : route_(&route) {
    if (backend != nullptr) {
        parts_ = std::make_unique<Parts>(std::move(backend), route.next, for_own_pipelines(options));
        lifeline_.emplace(parts_->runtime);
        parts_->capture.set_features(std::move(features));
        precaching_ = parts_->runtime.precacher().precache_recorded({}, shipped_rows(options));
    }
    route.tether.store(this, std::memory_order_release);
}

Stats Tether::stats() {
    std::optional<Stats> now;
    visit([&](runtime::Runtime& runtime) { now = runtime.explainer().stats(); });
    const std::lock_guard lock(stats_mutex_);
    return last_stats_ = now.value_or(last_stats_);
}

void Tether::close() {
    if (route_ != nullptr) {
        std::exchange(route_, nullptr)->tether.store(nullptr, std::memory_order_release);
    }
    if (parts_ == nullptr) {
        return;
    }
    (void)stats();
    lifeline_->cut();
    const bool may_free = parts_->runtime.close();
    if (!may_free) {
        [[maybe_unused]] const Parts* const leaked = parts_.release();
    }
    parts_.reset();
}

} // namespace pso::attaching
