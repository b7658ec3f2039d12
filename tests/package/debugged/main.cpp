// Has one local variable for each view of debug/psocache_gdb.py.
#include <psocache/psocache.hpp>
#include <psocache/vulkan.hpp>

void look() {}

int main() {
    const pso::ShaderId shader{0xab, 0xcd};
    const pso::LayoutId no_layout;
    pso::detail::HotSlot absent;
    pso::detail::HotSlot made{pso::Pipeline{42}};
    const pso::Handle empty;
    const pso::Handle waiting(&absent);
    const pso::Handle ready(&made);
    const pso::Result<int> number = 7;
    const pso::Result<int> missing = pso::Error{pso::Errc::not_found, "no such list"};
    const pso::Result<> done;
    const pso::Result<> refused = pso::Error{pso::Errc::invalid, "why not"};
    const pso::DynamicSet states{pso::Dynamic::depth_bias, pso::Dynamic::stencil_reference};
    look();
    return pso::vulkan::layout_recipe({}) ? 0 : 1;
}
