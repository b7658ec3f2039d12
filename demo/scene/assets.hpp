// The demo's side of psocache's `Source`: shaders and pipeline layouts, by id.
#pragma once

#include <psocache/pack.hpp>
#include <psocache/source.hpp>

#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <mutex>
#include <set>

namespace demo {

/// The files in demo/shaders.
enum class Shader : std::uint8_t {
    material_vert,
    material_task,
    material_mesh,
    material_frag,
    floor_vert,
    floor_frag,
    shadow_vert,
    compose_comp,
    marbles_rgen,
    marbles_rmiss,
    marble_rint,
    marble_rchit,
};

/// Each variant of a material's vertex, mesh or fragment shader is a SPIR-V module with different code.
[[nodiscard]] pso::ShaderId shader_id(Shader shader, std::uint32_t variant = 0);

// Every PSO of the gallery has the same layout: one descriptor set, and push constants for all stages.

enum class Binding : std::uint8_t { shadow_map, gallery, centrepiece, picture, vertices };
inline constexpr std::uint32_t push_constant_size = 64;
inline constexpr VkPushConstantRange push_constant_range{VK_SHADER_STAGE_ALL, 0, push_constant_size};

[[nodiscard]] pso::LayoutId layout_id();
/// Its bindings are indexed by `Binding`.
[[nodiscard]] VkDescriptorSetLayoutCreateInfo set_layout_info();

/// The marbles' one set holds their acceleration structure and the picture.
[[nodiscard]] pso::LayoutId marbles_layout_id();
[[nodiscard]] VkDescriptorSetLayoutCreateInfo marbles_set_layout_info();

/// Any thread may call any function.
class Assets final : public pso::Source {
public:
    [[nodiscard]] pso::Result<pso::Asset> shader(const pso::ShaderStage& stage) override;
    [[nodiscard]] pso::Result<pso::Asset> layout(pso::LayoutId id) override;

    /// Changes the code behind the id, as an artist saving the file would.
    void edit(pso::ShaderId id);

    /// Adds what `desc` needs to `pack`.
    [[nodiscard]] pso::Result<> add_to(pso::Pack& pack, const pso::PsoDesc& desc);

private:
    [[nodiscard]] bool is_edited(pso::ShaderId id);

    std::mutex mutex_;
    std::set<pso::ShaderId> edited_;
};

} // namespace demo
