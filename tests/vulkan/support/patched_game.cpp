#include "vulkan/support/patched_game.hpp"

#include "support/results.hpp"
#include "vulkan/support/compile.hpp"

#include <psocache/vulkan.hpp>

namespace pso::test {

PatchedGame::PatchedGame() {
    const auto vertex = ShaderId::of("lit.vert");
    const auto fragment = ShaderId::of("lit.frag");
    const auto old_layout = LayoutId::of("tinted");
    const Bytes vertex_code = compile_glsl(Stage::vertex, R"(
        layout(location = 0) in vec4 position;
        layout(location = 0) out vec2 uv;
        void main() { gl_Position = position; uv = position.xy; })");
    const std::string fragment_start = R"(
        layout(constant_id = 0) const float gain = 1;
        layout(set = 0, binding = 0) uniform Material { vec4 tint; };
        layout(location = 0) in vec2 uv;
        layout(location = 0) out vec4 color;)";
    before.add(fragment, {.bytes = compile_glsl(Stage::fragment, fragment_start + R"(
        void main() { color = tint * gain * uv.x; })")});
    after.add(fragment, {.bytes = compile_glsl(Stage::fragment, fragment_start + R"(
        layout(set = 1, binding = 2) uniform sampler2D detail;
        void main() { color = tint * gain * texture(detail, uv); })")});

    const VkDescriptorSetLayoutBinding tint{0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 1, VK_SHADER_STAGE_FRAGMENT_BIT};
    const VkDescriptorSetLayoutBinding detail{2, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1,
                                              VK_SHADER_STAGE_FRAGMENT_BIT};
    const VkDescriptorSetLayoutCreateInfo sets[] = {
        {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 1, &tint},
        {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 1, &detail}};
    for (Pack* const pack : {&before, &after}) {
        pack->add(vertex, {.bytes = vertex_code});
        pack->add(old_layout, {.bytes = must(vulkan::layout_recipe({.sets = {sets, 1}}))});
    }
    after.add(new_layout, {.bytes = must(vulkan::layout_recipe({.sets = sets}))});

    for (int material = 0; material < 20; ++material) {
        const Constant gain = Constant::of_float(0, static_cast<float>(material + 1));
        descs.push_back(must(
            canonical({.program = {.stages = {{Stage::vertex, vertex}, {Stage::fragment, fragment, "main", {gain}}}},
                       .layout = old_layout,
                       .vertex_input = {.bindings = {{.stride = 16}}, .attributes = {{.format = Format::rgba32_float}}},
                       .targets = {.colors = {Format::rgba8_unorm}}})));
        (void)must(list.add(descs.back(), {.name = "material " + std::to_string(material)}));
    }
}

} // namespace pso::test
