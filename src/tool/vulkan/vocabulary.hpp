// The words for Vulkan's enumerators and flags in a recipe file.
#pragma once

#include "tool/typed_json.hpp"

#include <psocache/vulkan.hpp>

namespace pso::tool::vocabulary {

struct Word {
    std::string_view name;
    std::uint32_t value;
};

inline constexpr Word descriptor_types[] = {
    {"sampler", VK_DESCRIPTOR_TYPE_SAMPLER},
    {"combined_image_sampler", VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER},
    {"sampled_image", VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE},
    {"storage_image", VK_DESCRIPTOR_TYPE_STORAGE_IMAGE},
    {"uniform_texel_buffer", VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER},
    {"storage_texel_buffer", VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER},
    {"uniform_buffer", VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER},
    {"storage_buffer", VK_DESCRIPTOR_TYPE_STORAGE_BUFFER},
    {"uniform_buffer_dynamic", VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC},
    {"storage_buffer_dynamic", VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC},
    {"input_attachment", VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT},
    {"inline_uniform_block", VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK},
    {"acceleration_structure", VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR},
};

inline constexpr Word shader_stages[] = {
    {"vertex", VK_SHADER_STAGE_VERTEX_BIT},
    {"tess_control", VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT},
    {"tess_evaluation", VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT},
    {"geometry", VK_SHADER_STAGE_GEOMETRY_BIT},
    {"fragment", VK_SHADER_STAGE_FRAGMENT_BIT},
    {"compute", VK_SHADER_STAGE_COMPUTE_BIT},
    {"task", VK_SHADER_STAGE_TASK_BIT_EXT},
    {"mesh", VK_SHADER_STAGE_MESH_BIT_EXT},
    {"ray_generation", VK_SHADER_STAGE_RAYGEN_BIT_KHR},
    {"any_hit", VK_SHADER_STAGE_ANY_HIT_BIT_KHR},
    {"closest_hit", VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR},
    {"miss", VK_SHADER_STAGE_MISS_BIT_KHR},
    {"intersection", VK_SHADER_STAGE_INTERSECTION_BIT_KHR},
    {"callable", VK_SHADER_STAGE_CALLABLE_BIT_KHR},
    {"all_graphics", VK_SHADER_STAGE_ALL_GRAPHICS},
    {"all", VK_SHADER_STAGE_ALL},
};

inline constexpr Word layout_flags[] = {{"independent_sets", VK_PIPELINE_LAYOUT_CREATE_INDEPENDENT_SETS_BIT_EXT}};

inline constexpr Word set_flags[] = {
    {"push_descriptor", VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR},
    {"update_after_bind_pool", VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT},
    {"descriptor_buffer", VK_DESCRIPTOR_SET_LAYOUT_CREATE_DESCRIPTOR_BUFFER_BIT_EXT},
};

inline constexpr Word binding_flags[] = {
    {"update_after_bind", VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT},
    {"update_unused_while_pending", VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT},
    {"partially_bound", VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT},
    {"variable_descriptor_count", VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT},
};

inline constexpr Word filters[] = {{"nearest", 0}, {"linear", 1}};

inline constexpr Word address_modes[] = {
    {"repeat", 0}, {"mirrored_repeat", 1}, {"clamp_to_edge", 2}, {"clamp_to_border", 3}, {"mirror_clamp_to_edge", 4}};

inline constexpr Word border_colors[] = {{"float_transparent_black", 0}, {"int_transparent_black", 1},
                                         {"float_opaque_black", 2},      {"int_opaque_black", 3},
                                         {"float_opaque_white", 4},      {"int_opaque_white", 5}};

inline constexpr Word load_ops[] = {{"load", 0}, {"clear", 1}, {"dont_care", 2}};
inline constexpr Word store_ops[] = {{"store", 0}, {"dont_care", 1}, {"none", VK_ATTACHMENT_STORE_OP_NONE}};

inline constexpr Word image_layouts[] = {
    {"undefined", VK_IMAGE_LAYOUT_UNDEFINED},
    {"general", VK_IMAGE_LAYOUT_GENERAL},
    {"color_attachment", VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL},
    {"depth_stencil_attachment", VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL},
    {"depth_stencil_read_only", VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL},
    {"shader_read_only", VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL},
    {"transfer_src", VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL},
    {"transfer_dst", VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL},
    {"present_src", VK_IMAGE_LAYOUT_PRESENT_SRC_KHR},
};

inline constexpr Word pipeline_stages[] = {
    {"top_of_pipe", VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT},
    {"draw_indirect", VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT},
    {"vertex_input", VK_PIPELINE_STAGE_VERTEX_INPUT_BIT},
    {"vertex_shader", VK_PIPELINE_STAGE_VERTEX_SHADER_BIT},
    {"tess_control_shader", VK_PIPELINE_STAGE_TESSELLATION_CONTROL_SHADER_BIT},
    {"tess_evaluation_shader", VK_PIPELINE_STAGE_TESSELLATION_EVALUATION_SHADER_BIT},
    {"geometry_shader", VK_PIPELINE_STAGE_GEOMETRY_SHADER_BIT},
    {"fragment_shader", VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT},
    {"early_fragment_tests", VK_PIPELINE_STAGE_EARLY_FRAGMENT_TESTS_BIT},
    {"late_fragment_tests", VK_PIPELINE_STAGE_LATE_FRAGMENT_TESTS_BIT},
    {"color_attachment_output", VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT},
    {"compute_shader", VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT},
    {"transfer", VK_PIPELINE_STAGE_TRANSFER_BIT},
    {"bottom_of_pipe", VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT},
    {"host", VK_PIPELINE_STAGE_HOST_BIT},
    {"all_graphics", VK_PIPELINE_STAGE_ALL_GRAPHICS_BIT},
    {"all_commands", VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
};

inline constexpr Word accesses[] = {
    {"indirect_command_read", VK_ACCESS_INDIRECT_COMMAND_READ_BIT},
    {"index_read", VK_ACCESS_INDEX_READ_BIT},
    {"vertex_attribute_read", VK_ACCESS_VERTEX_ATTRIBUTE_READ_BIT},
    {"uniform_read", VK_ACCESS_UNIFORM_READ_BIT},
    {"input_attachment_read", VK_ACCESS_INPUT_ATTACHMENT_READ_BIT},
    {"shader_read", VK_ACCESS_SHADER_READ_BIT},
    {"shader_write", VK_ACCESS_SHADER_WRITE_BIT},
    {"color_attachment_read", VK_ACCESS_COLOR_ATTACHMENT_READ_BIT},
    {"color_attachment_write", VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT},
    {"depth_stencil_attachment_read", VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_READ_BIT},
    {"depth_stencil_attachment_write", VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT},
    {"transfer_read", VK_ACCESS_TRANSFER_READ_BIT},
    {"transfer_write", VK_ACCESS_TRANSFER_WRITE_BIT},
    {"host_read", VK_ACCESS_HOST_READ_BIT},
    {"host_write", VK_ACCESS_HOST_WRITE_BIT},
    {"memory_read", VK_ACCESS_MEMORY_READ_BIT},
    {"memory_write", VK_ACCESS_MEMORY_WRITE_BIT},
};

inline constexpr Word dependency_flags[] = {{"by_region", VK_DEPENDENCY_BY_REGION_BIT},
                                            {"view_local", VK_DEPENDENCY_VIEW_LOCAL_BIT},
                                            {"device_group", VK_DEPENDENCY_DEVICE_GROUP_BIT}};

} // namespace pso::tool::vocabulary
