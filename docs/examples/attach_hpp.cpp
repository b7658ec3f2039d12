// A renderer that uses vulkan.hpp with its dynamic dispatcher attaches psocache.
#define VULKAN_HPP_DISPATCH_LOADER_DYNAMIC 1
#include <vulkan/vulkan.hpp>

#include "outcome.hpp"
#include "renderer.hpp"

#include <psocache/vulkan_attach.hpp>

VULKAN_HPP_DEFAULT_DISPATCH_LOADER_DYNAMIC_STORAGE

int main(int argc, char** argv) {
    const Engine engine(argc, argv);
    const auto psos = *pso::vulkan::attach(
        {engine.instance, engine.gpu, engine.device, vkGetInstanceProcAddr, &engine.device_info, VK_API_VERSION_1_3},
        {.directory = engine.cache_directory});

    VULKAN_HPP_DEFAULT_DISPATCHER.init(engine.instance, vkGetInstanceProcAddr, engine.device, vkGetDeviceProcAddr);
    psos->intercept(VULKAN_HPP_DEFAULT_DISPATCHER);

    psos->precaching().wait();
    render(engine, VULKAN_HPP_DEFAULT_DISPATCHER);
    return print_outcome(psos->stats());
}
