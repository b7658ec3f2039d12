#include "scene/assets.hpp"

#include <psocache/vulkan.hpp>

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "compose_comp.spv.h"
#include "floor_frag.spv.h"
#include "floor_vert.spv.h"
#include "marble_rchit.spv.h"
#include "marble_rint.spv.h"
#include "marbles_rgen.spv.h"
#include "marbles_rmiss.spv.h"
#include "material_frag.spv.h"
#include "material_mesh.spv.h"
#include "material_task.spv.h"
#include "material_vert.spv.h"
#include "shadow_vert.spv.h"

namespace demo {
namespace {

struct ShaderFile {
    std::string_view name;
    std::span<const std::uint32_t> spirv;
};

/// Indexed by `Shader`.
constexpr std::array<ShaderFile, 12> shader_files{{
    {"material.vert", material_vert},
    {"material.task", material_task},
    {"material.mesh", material_mesh},
    {"material.frag", material_frag},
    {"floor.vert", floor_vert},
    {"floor.frag", floor_frag},
    {"shadow.vert", shadow_vert},
    {"compose.comp", compose_comp},
    {"marbles.rgen", marbles_rgen},
    {"marbles.rmiss", marbles_rmiss},
    {"marble.rint", marble_rint},
    {"marble.rchit", marble_rchit},
}};

constexpr std::array<VkDescriptorSetLayoutBinding, 5> set_bindings{{
    {0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_FRAGMENT_BIT},
    {1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_COMPUTE_BIT},
    {2, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_COMPUTE_BIT},
    {3, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1, VK_SHADER_STAGE_COMPUTE_BIT},
    {4, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_ALL},
}};

constexpr std::array<VkDescriptorSetLayoutBinding, 2> marbles_bindings{{
    {0, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR, 1, VK_SHADER_STAGE_RAYGEN_BIT_KHR},
    {1, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1, VK_SHADER_STAGE_RAYGEN_BIT_KHR},
}};

/// `variant` in object.glsl and marble.rchit. No opcode, id or other constant of the shaders has this value.
constexpr std::uint32_t variant_marker = 0x5eed5eed;

/// An asset that owns its bytes.
template <class T>
pso::Asset asset_of(std::vector<T> data) {
    auto owner = std::make_shared<const std::vector<T>>(std::move(data));
    return {.bytes = std::as_bytes(std::span(*owner)), .owner = owner};
}

} // namespace

pso::ShaderId shader_id(Shader shader, std::uint32_t variant) {
    return {.high = pso::ShaderId::of(shader_files[static_cast<std::size_t>(shader)].name).high, .low = variant};
}

pso::LayoutId layout_id() {
    return pso::LayoutId::of("demo layout");
}

VkDescriptorSetLayoutCreateInfo set_layout_info() {
    return {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
            .bindingCount = set_bindings.size(),
            .pBindings = set_bindings.data()};
}

pso::LayoutId marbles_layout_id() {
    return pso::LayoutId::of("marbles layout");
}

VkDescriptorSetLayoutCreateInfo marbles_set_layout_info() {
    return {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
            .bindingCount = marbles_bindings.size(),
            .pBindings = marbles_bindings.data()};
}

pso::Result<pso::Asset> Assets::shader(const pso::ShaderStage& stage) {
    const auto file = std::find_if(shader_files.begin(), shader_files.end(), [&](const ShaderFile& each) {
        return pso::ShaderId::of(each.name).high == stage.shader.high;
    });
    if (file == shader_files.end()) {
        return pso::Error{pso::Errc::not_found, "the demo has no shader " + to_string(stage.shader)};
    }
    // A real engine has compiled each variant. Patching a constant gives the driver as many modules to compile.
    const auto variant = static_cast<std::uint32_t>(stage.shader.low);
    std::vector<std::uint32_t> spirv(file->spirv.begin(), file->spirv.end());
    std::replace(spirv.begin(), spirv.end(), variant_marker,
                 variant_marker + variant + (is_edited(stage.shader) ? 1U << 20 : 0));
    return asset_of(std::move(spirv));
}

pso::Result<pso::Asset> Assets::layout(pso::LayoutId id) {
    const bool of_marbles = id == marbles_layout_id();
    if (id != layout_id() && !of_marbles) {
        return pso::Error{pso::Errc::not_found, "the demo has no layout " + to_string(id)};
    }
    const VkDescriptorSetLayoutCreateInfo set = of_marbles ? marbles_set_layout_info() : set_layout_info();
    auto recipe =
        pso::vulkan::layout_recipe({.sets = {&set, 1}, .push_constants = {&push_constant_range, of_marbles ? 0U : 1U}});
    if (!recipe) {
        return recipe.error();
    }
    return asset_of(*std::move(recipe));
}

void Assets::edit(pso::ShaderId id) {
    const std::lock_guard lock(mutex_);
    edited_.insert(id);
}

bool Assets::is_edited(pso::ShaderId id) {
    const std::lock_guard lock(mutex_);
    return edited_.contains(id);
}

pso::Result<> Assets::add_to(pso::Pack& pack, const pso::PsoDesc& desc) {
    for (const pso::ShaderStage& stage : desc.program.stages) {
        const pso::Result<pso::Asset> code = shader(stage);
        if (!code) {
            return code.error();
        }
        pack.add(stage.shader, *code);
    }
    const pso::Result<pso::Asset> recipe = layout(desc.layout);
    if (!recipe) {
        return recipe.error();
    }
    pack.add(desc.layout, *recipe);
    return {};
}

} // namespace demo
