#include "tool/driver/device.hpp"

#include "tool/failure.hpp"

namespace pso::tool {
namespace {

std::unique_ptr<Device> open_by_api(const DeviceRequest& request) {
#if PSOCACHE_VULKAN
    if (request.api == "vulkan") {
        return open_vulkan_device(request);
    }
#endif
#if PSOCACHE_D3D12
    if (request.api == "d3d12") {
        return open_d3d12_device(request);
    }
#endif
    fail(Errc::unsupported, "this build of psocache has no {} backend", request.api);
}

} // namespace

std::vector<Option> device_options(DeviceRequest& to) {
    return {
        {.name = "--api",
         .field = &to.api,
         .help = "The graphics API (default: the pack's)",
         .choices = {"vulkan", "d3d12"}},
        {.name = "--gpu", .field = &to.gpu, .value_name = "NAME", .help = "A GPU's index, or part of its name"},
        {.name = "--validate", .field = &to.validate, .help = "Run under the API's validation layer"},
        {.name = "--runtime",
         .field = &to.runtime,
         .value_name = "DIR",
         .help = "D3D12: the folder with the game's D3D12Core.dll (default: the system's runtime)"},
    };
}

std::unique_ptr<Device> open_device(DeviceRequest request, const Pack* pack) {
    if (pack != nullptr) {
        if (!request.api.empty() && request.api != pack->api()) {
            fail(Errc::invalid, "--api is {}, but the pack holds shaders for {}", request.api, pack->api());
        }
        request.api = pack->api();
        request.features.insert(request.features.end(), pack->features().begin(), pack->features().end());
    } else if (request.api.empty()) {
        request.api = PSOCACHE_VULKAN != 0 ? "vulkan" : "d3d12";
    }
    if (!request.runtime.empty() && request.api != "d3d12") {
        fail(Errc::invalid, "--runtime is for D3D12, and the API is {}", request.api);
    }
    return open_by_api(request);
}

} // namespace pso::tool
