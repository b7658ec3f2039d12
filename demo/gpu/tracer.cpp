#include "gpu/tracer.hpp"

#include "scene/assets.hpp"
#include "scene/marbles.hpp"

#include <algorithm>
#include <cstring>
#include <tuple>

namespace demo {
namespace {

/// No device may ask for more than 64 for the base of a table's region.
constexpr std::uint32_t record_size = 64;
constexpr std::size_t buffer_alignment = 256;
constexpr std::uint32_t most_in_a_row = 32;

constexpr std::uint32_t number(Group group) {
    return static_cast<std::uint32_t>(group);
}

} // namespace

Tracer::Tracer(Gpu& gpu, const Image& picture, VkExtent2D size, std::uint32_t materials)
    : gpu_(gpu), vk_(gpu.vk()), materials_(materials) {
    make_descriptors(place_marbles(size), picture);
    std::tie(table_, table_address_) =
        aligned_buffer(std::size_t{record_size} * (number(Group::first_material) + materials),
                       VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR);
}

std::pair<std::span<std::byte>, VkDeviceAddress> Tracer::aligned_buffer(std::size_t size, VkBufferUsageFlags usage) {
    const Buffer buffer =
        gpu_.buffer(std::vector<std::byte>(size + buffer_alignment), usage | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
    const VkBufferDeviceAddressInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                         .buffer = buffer.buffer};
    const VkDeviceAddress address = vk_.vkGetBufferDeviceAddress(gpu_.device(), &info);
    const std::size_t skipped = buffer_alignment - address % buffer_alignment;
    return {buffer.mapped.subspan(skipped, size), address + skipped};
}

VkAccelerationStructureKHR Tracer::build(VkAccelerationStructureTypeKHR type,
                                         const VkAccelerationStructureGeometryKHR& geometry, std::uint32_t count) {
    VkAccelerationStructureBuildGeometryInfoKHR info{
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
        .type = type,
        .geometryCount = 1,
        .pGeometries = &geometry};
    VkAccelerationStructureBuildSizesInfoKHR sizes{VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
    vk_.vkGetAccelerationStructureBuildSizesKHR(gpu_.device(), VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &info,
                                                &count, &sizes);
    const Buffer storage =
        gpu_.buffer(std::vector<std::byte>(sizes.accelerationStructureSize),
                    VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT);
    info.dstAccelerationStructure = gpu_.make(
        vk_.vkCreateAccelerationStructureKHR, vk_.vkDestroyAccelerationStructureKHR,
        VkAccelerationStructureCreateInfoKHR{.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
                                             .buffer = storage.buffer,
                                             .size = sizes.accelerationStructureSize,
                                             .type = type});
    info.scratchData.deviceAddress = aligned_buffer(sizes.buildScratchSize, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT).second;
    const VkAccelerationStructureBuildRangeInfoKHR range{.primitiveCount = count};
    const VkAccelerationStructureBuildRangeInfoKHR* const ranges = &range;
    vk_.vkCmdBuildAccelerationStructuresKHR(gpu_.commands(), 1, &info, &ranges);
    gpu_.barrier();
    gpu_.finish();
    return info.dstAccelerationStructure;
}

VkAccelerationStructureKHR Tracer::place_marbles(VkExtent2D size) {
    const auto upload = [this](std::span<const std::byte> bytes) {
        const auto [mapped, address] =
            aligned_buffer(bytes.size(), VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR);
        std::ranges::copy(bytes, mapped.begin());
        return VkDeviceOrHostAddressConstKHR{address};
    };
    constexpr std::array<VkAabbPositionsKHR, 1> box{{{-1, -1, -1, 1, 1, 1}}};
    const VkAccelerationStructureDeviceAddressInfoKHR sphere{
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR,
        .accelerationStructure =
            build(VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR,
                  {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
                   .geometryType = VK_GEOMETRY_TYPE_AABBS_KHR,
                   .geometry = {.aabbs = {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR,
                                          .data = upload(std::as_bytes(std::span(box))),
                                          .stride = sizeof(VkAabbPositionsKHR)}}},
                  1)};

    const std::uint32_t columns = std::min(materials_, most_in_a_row);
    const std::uint32_t pitch = size.width / columns;
    area_ = {size.width, std::min(size.height, pitch * ((materials_ + columns - 1) / columns))};
    const auto centre = [pitch](std::uint32_t place) {
        return (static_cast<float>(place) + 0.5F) * static_cast<float>(pitch);
    };
    const float radius = 0.45F * static_cast<float>(pitch);
    std::vector<VkAccelerationStructureInstanceKHR> marbles(materials_);
    for (std::uint32_t material = 0; material < materials_; ++material) {
        marbles[material] = {.transform = {{{radius, 0, 0, centre(material % columns)},
                                            {0, radius, 0, centre(material / columns)},
                                            {0, 0, radius, 0}}},
                             .mask = 0xff,
                             .instanceShaderBindingTableRecordOffset = material & 0xffffff,
                             .accelerationStructureReference =
                                 vk_.vkGetAccelerationStructureDeviceAddressKHR(gpu_.device(), &sphere)};
    }
    return build(
        VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR,
        {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
         .geometryType = VK_GEOMETRY_TYPE_INSTANCES_KHR,
         .geometry = {.instances = {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR,
                                    .data = upload(std::as_bytes(std::span(marbles)))}}},
        materials_);
}

void Tracer::make_descriptors(VkAccelerationStructureKHR marbles, const Image& picture) {
    std::tie(layout_, descriptors_) = gpu_.one_set(marbles_set_layout_info(), {});
    const VkWriteDescriptorSetAccelerationStructureKHR structure{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR, nullptr, 1, &marbles};
    const VkDescriptorImageInfo image{VK_NULL_HANDLE, picture.view, VK_IMAGE_LAYOUT_GENERAL};
    const std::array<VkWriteDescriptorSet, 2> writes{{{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, &structure, descriptors_,
                                                       0, 0, 1, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR},
                                                      {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, descriptors_, 1,
                                                       0, 1, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, &image}}};
    vk_.vkUpdateDescriptorSets(gpu_.device(), writes.size(), writes.data(), 0, nullptr);
}

void Tracer::record(const pso::Traced& traced) {
    if (std::exchange(table_generation_, traced.generation) != traced.generation) {
        for (std::uint32_t group = 0; group < table_.size() / record_size; ++group) {
            std::ranges::copy(traced.handle(group, number(Group::first_material)),
                              &table_[std::size_t{group} * record_size]);
        }
    }
    const auto region = [this](Group first, std::uint32_t count) {
        return VkStridedDeviceAddressRegionKHR{table_address_ + VkDeviceSize{record_size} * number(first), record_size,
                                               VkDeviceSize{record_size} * count};
    };
    const std::array regions{region(Group::ray_generation, 1), region(Group::miss, 1),
                             region(Group::first_material, materials_), VkStridedDeviceAddressRegionKHR{}};
    constexpr VkPipelineBindPoint point = VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR;
    vk_.vkCmdBindPipeline(gpu_.commands(), point, pso::vulkan::pipeline(traced.pipeline));
    vk_.vkCmdBindDescriptorSets(gpu_.commands(), point, layout_, 0, 1, &descriptors_, 0, nullptr);
    vk_.vkCmdTraceRaysKHR(gpu_.commands(), &regions[0], &regions[1], &regions[2], &regions[3], area_.width,
                          area_.height, 1);
    gpu_.barrier();
}

} // namespace demo
