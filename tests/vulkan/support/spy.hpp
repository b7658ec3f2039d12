#pragma once

#include <psocache/vulkan.hpp>

#include <functional>
#include <map>
#include <string>

namespace pso::test {

/// Stands between a backend and the driver. One at a time, and it must outlive the calls that it sees.
class Spy {
public:
    explicit Spy(const vulkan::Config& real) : config(real) {
        next_instance = real.get_instance_proc_addr;
        next_device = reinterpret_cast<PFN_vkGetDeviceProcAddr>(next_instance(real.instance, "vkGetDeviceProcAddr"));
        config.get_instance_proc_addr = instance_function;
        thunks = {{"vkGetDeviceProcAddr", reinterpret_cast<PFN_vkVoidFunction>(&device_function)}};
    }

    /// Backends made from `config` after this call `body(real function, arguments...)` instead.
    template <class Function, class Body>
    void replace(const char* name, Body body) {
        Hook<Function>::real = reinterpret_cast<Function>(std::string_view(name).starts_with("vkGetPhysicalDevice")
                                                              ? next_instance(config.instance, name)
                                                              : next_device(config.device, name));
        Hook<Function>::body = std::move(body);
        thunks[name] = reinterpret_cast<PFN_vkVoidFunction>(&Hook<Function>::thunk);
    }

    vulkan::Config config;

private:
    template <class Function>
    struct Hook;

    template <class Return, class... Args>
    struct Hook<Return (*)(Args...)> {
        static inline Return (*real)(Args...) = nullptr;
        static inline std::function<Return(Return (*)(Args...), Args...)> body;
        static Return thunk(Args... args) { return body(real, args...); }
    };

    static PFN_vkVoidFunction instance_function(VkInstance instance, const char* name) {
        return thunks.contains(name) ? thunks[name] : next_instance(instance, name);
    }
    static PFN_vkVoidFunction device_function(VkDevice device, const char* name) {
        return thunks.contains(name) ? thunks[name] : next_device(device, name);
    }

    static inline PFN_vkGetInstanceProcAddr next_instance = nullptr;
    static inline PFN_vkGetDeviceProcAddr next_device = nullptr;
    static inline std::map<std::string, PFN_vkVoidFunction> thunks;
};

} // namespace pso::test
