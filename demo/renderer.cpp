#include "renderer.hpp"

#include "scene/assets.hpp"

#include <tuple>

namespace demo {
namespace {

constexpr VkExtent2D shadow_size{1536, 1536};
constexpr std::uint32_t compose_group_size = 8;

/// Where the scene has the one material with this role, if it is large enough.
constexpr std::size_t index_of(Role role) {
    return static_cast<std::size_t>(role);
}

VkRenderingAttachmentInfo cleared(const Image& image, VkClearValue value) {
    return {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
            .imageView = image.view,
            .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
            .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
            .storeOp = VK_ATTACHMENT_STORE_OP_STORE,
            .clearValue = value};
}

} // namespace

Renderer::Renderer(const pso::headless::Device& device, std::span<const Material> scene, std::uint32_t marbles)
    : gpu_(device),
      vk_(device.vk()),
      scene_(scene),
      meshes_(make_meshes(scene.size())),
      objects_(arrange(scene, meshes_)) {
    make_passes();
    make_buffers();
    make_descriptors();
    if (marbles > 0) {
        tracer_.emplace(gpu_, picture_, picture_size, marbles);
    }
    // An empty frame touches the targets' memory, so that the first real frame is slow only if its pipelines are.
    gpu_.barrier();
    record_frame([](std::size_t) { return false; });
    finish();
}

void Renderer::make_passes() {
    constexpr VkImageUsageFlags color = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    constexpr VkImageUsageFlags depth = VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
    constexpr VkImageUsageFlags sampled = VK_IMAGE_USAGE_SAMPLED_BIT;
    const std::uint32_t samples = objects_.empty() ? 1 : scene_[index_of(Role::centrepiece)].desc.targets.samples;

    shadows_ = {.size = shadow_size, .depth = gpu_.image(shadow_size, shadow_format, depth | sampled)};
    gallery_ = {.size = picture_size,
                .color = gpu_.image(picture_size, light_format, color | sampled),
                .depth = gpu_.image(picture_size, gallery_depth_format, depth)};
    centrepiece_ = {.size = picture_size,
                    .color = gpu_.image(picture_size, light_format, color | sampled),
                    .depth = gpu_.image(picture_size, centrepiece_depth_format, depth, samples),
                    .multisampled = samples > 1 ? gpu_.image(picture_size, light_format, color, samples) : Image{}};
    picture_ = gpu_.image(picture_size, pso::Format::rgba8_unorm,
                          VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
}

void Renderer::make_buffers() {
    for (std::size_t format = 0; format < vertex_format_count; ++format) {
        const pso::VertexInput input = vertex_input(static_cast<VertexFormat>(format));
        for (const pso::VertexBinding& binding : input.bindings) {
            constexpr VkBufferUsageFlags usage = VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
            streams_[format].push_back(gpu_.buffer(meshes_.stream(input, binding), usage).buffer);
        }
    }
    indices_ = gpu_.buffer(std::as_bytes(std::span(meshes_.indices)), VK_BUFFER_USAGE_INDEX_BUFFER_BIT);
    const std::vector<std::byte> black(std::size_t{4} * picture_size.width * picture_size.height);
    read_back_ = gpu_.buffer(black, VK_BUFFER_USAGE_TRANSFER_DST_BIT);
}

void Renderer::make_descriptors() {
    // psocache makes its own layout from the recipe that `Assets` gives it. Layouts defined alike are compatible.
    const VkDescriptorSetLayoutCreateInfo set_info = set_layout_info();
    std::tie(layout_, descriptors_) = gpu_.one_set(set_info, {&push_constant_range, 1});

    const auto sampler = [&](VkFilter filter, VkBool32 compare) {
        return gpu_.make(vk_.vkCreateSampler, vk_.vkDestroySampler,
                         VkSamplerCreateInfo{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                             .magFilter = filter,
                                             .minFilter = filter,
                                             .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                             .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                             .compareEnable = compare,
                                             .compareOp = VK_COMPARE_OP_LESS_OR_EQUAL});
    };
    const auto write = [&](Binding binding, VkDescriptorImageInfo image, VkDescriptorBufferInfo buffer = {}) {
        const VkDescriptorSetLayoutBinding& slot = set_info.pBindings[static_cast<std::size_t>(binding)];
        const VkWriteDescriptorSet info{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                        .dstSet = descriptors_,
                                        .dstBinding = slot.binding,
                                        .descriptorCount = 1,
                                        .descriptorType = slot.descriptorType,
                                        .pImageInfo = &image,
                                        .pBufferInfo = &buffer};
        vk_.vkUpdateDescriptorSets(gpu_.device(), 1, &info, 0, nullptr);
    };
    VkSampler nearest = sampler(VK_FILTER_NEAREST, VK_FALSE);
    write(Binding::shadow_map, {sampler(VK_FILTER_LINEAR, VK_TRUE), shadows_.depth.view, VK_IMAGE_LAYOUT_GENERAL});
    write(Binding::gallery, {nearest, gallery_.color.view, VK_IMAGE_LAYOUT_GENERAL});
    write(Binding::centrepiece, {nearest, centrepiece_.color.view, VK_IMAGE_LAYOUT_GENERAL});
    write(Binding::picture, {VK_NULL_HANDLE, picture_.view, VK_IMAGE_LAYOUT_GENERAL});
    write(Binding::vertices, {}, {streams_[static_cast<std::size_t>(VertexFormat::floats)][0], 0, VK_WHOLE_SIZE});
}

void Renderer::bind_pipeline(std::size_t material, VkPipeline pipeline) {
    const bool compute = scene_[material].role == Role::compose;
    vk_.vkCmdBindPipeline(commands(), compute ? VK_PIPELINE_BIND_POINT_COMPUTE : VK_PIPELINE_BIND_POINT_GRAPHICS,
                          pipeline);
}

void Renderer::pass_constants(std::size_t material) {
    MaterialConstants values{};
    for (const pso::Constant& constant : scene_[material].desc.program.stages.back().constants) {
        values.at(constant.id) = static_cast<std::uint32_t>(constant.bits);
    }
    vk_.vkCmdPushConstants(commands(), layout_, push_constant_range.stageFlags, sizeof(ObjectConstants), sizeof values,
                           values.data());
}

void Renderer::record_frame(const Bind& bind) {
    const auto bound = [&](Role role) { return index_of(role) < scene_.size() && bind(index_of(role)); };

    begin_pass(shadows_, shadow_size);
    if (bound(Role::shadows)) {
        for (const Object& object : objects_) {
            draw(object, scene_[index_of(Role::shadows)]);
        }
    }
    end_pass();

    begin_pass(gallery_, picture_size);
    if (bound(Role::floor)) {
        draw_floor();
    }
    for (const Object& object : objects_) {
        if (scene_[object.material].role == Role::exhibit && bind(object.material)) {
            draw(object, scene_[object.material]);
        }
    }
    end_pass();

    begin_pass(centrepiece_, picture_size);
    if (bound(Role::centrepiece)) {
        draw(objects_.front(), scene_[index_of(Role::centrepiece)]);
    }
    end_pass();

    if (bound(Role::compose)) {
        compose(picture_size);
    }
}

void Renderer::record_priming(std::size_t material, const Bind& bind) {
    constexpr VkExtent2D corner{compose_group_size, compose_group_size};
    const Role role = scene_[material].role;
    if (role == Role::compose) {
        if (bind(material)) {
            compose(corner);
        }
        return;
    }
    begin_pass(role == Role::shadows ? shadows_ : role == Role::centrepiece ? centrepiece_ : gallery_, corner);
    if (bind(material)) {
        role == Role::floor ? draw_floor() : draw(objects_.back(), scene_[material]);
    }
    end_pass();
}

void Renderer::begin_pass(const Pass& pass, VkExtent2D area) {
    VkRenderingAttachmentInfo color = cleared(pass.color, {.color = {}});
    if (pass.multisampled.view != VK_NULL_HANDLE) {
        color.imageView = pass.multisampled.view;
        color.resolveMode = VK_RESOLVE_MODE_AVERAGE_BIT;
        color.resolveImageView = pass.color.view;
        color.resolveImageLayout = VK_IMAGE_LAYOUT_GENERAL;
    }
    const VkRenderingAttachmentInfo depth = cleared(pass.depth, {.depthStencil = {.depth = 1}});
    const VkRenderingInfo info{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                               .renderArea = {.extent = area},
                               .layerCount = 1,
                               .colorAttachmentCount = color.imageView != VK_NULL_HANDLE ? 1U : 0U,
                               .pColorAttachments = &color,
                               .pDepthAttachment = &depth};
    const VkViewport viewport{
        .width = static_cast<float>(pass.size.width), .height = static_cast<float>(pass.size.height), .maxDepth = 1};
    vk_.vkCmdBeginRendering(commands(), &info);
    vk_.vkCmdSetViewport(commands(), 0, 1, &viewport);
    vk_.vkCmdSetScissor(commands(), 0, 1, &info.renderArea);
    vk_.vkCmdBindDescriptorSets(commands(), VK_PIPELINE_BIND_POINT_GRAPHICS, layout_, 0, 1, &descriptors_, 0, nullptr);
    vk_.vkCmdBindIndexBuffer(commands(), indices_.buffer, 0, VK_INDEX_TYPE_UINT16);
}

void Renderer::end_pass() {
    vk_.vkCmdEndRendering(commands());
    gpu_.barrier();
}

void Renderer::draw(const Object& object, const Material& material) {
    vk_.vkCmdPushConstants(commands(), layout_, push_constant_range.stageFlags, 0, sizeof object.constants,
                           &object.constants);
    if (material.desc.program.kind == pso::PipelineKind::mesh) {
        vk_.vkCmdDrawMeshTasksEXT(commands(), 1, 1, 1);
        return;
    }
    const std::vector<VkBuffer>& streams = streams_[static_cast<std::size_t>(material.vertex_format)];
    constexpr std::array<VkDeviceSize, 2> offsets{};
    vk_.vkCmdBindVertexBuffers(commands(), 0, static_cast<std::uint32_t>(streams.size()), streams.data(),
                               offsets.data());
    const Mesh& mesh = object.mesh;
    vk_.vkCmdDrawIndexed(commands(), mesh.index_count(), 1, mesh.first_index,
                         static_cast<std::int32_t>(mesh.first_vertex), 0);
}

void Renderer::draw_floor() {
    vk_.vkCmdDraw(commands(), 4, 1, 0, 0);
}

void Renderer::compose(VkExtent2D area) {
    vk_.vkCmdBindDescriptorSets(commands(), VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &descriptors_, 0, nullptr);
    vk_.vkCmdDispatch(commands(), area.width / compose_group_size, area.height / compose_group_size, 1);
    gpu_.barrier();
}

std::span<const std::byte> Renderer::read_picture() {
    const VkBufferImageCopy whole{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                  .imageExtent = {picture_size.width, picture_size.height, 1}};
    vk_.vkCmdCopyImageToBuffer(commands(), picture_.image, VK_IMAGE_LAYOUT_GENERAL, read_back_.buffer, 1, &whole);
    gpu_.barrier();
    finish();
    return read_back_.mapped;
}

} // namespace demo
