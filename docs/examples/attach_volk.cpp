// A renderer with a volk table attaches psocache, and changes nothing else.
#include "outcome.hpp"
#include "renderer.hpp"

#include <psocache/vulkan_attach.hpp>

// clang-format off
int main(int argc, char** argv) {
    const Engine engine(argc, argv);
    VolkDeviceTable table{};
    volkLoadDeviceTable(&table, engine.device);

    // Right after creating the device and loading its functions:
    const auto psos = *pso::vulkan::attach(
        {engine.instance, engine.gpu, engine.device, vkGetInstanceProcAddr, &engine.device_info, VK_API_VERSION_1_3},
        {.directory = engine.cache_directory});
    psos->intercept(table);    // A volk table, or the dispatcher of vulkan.hpp.
    psos->precaching().wait(); // Or draw a loading bar from progress() until done().
    psos->set_phase(pso::Phase::gameplay);

    render(engine, table);
    return print_outcome(psos->stats());
}
// clang-format on
