// Traces rows of marbles, one of each material. It has no pipeline of its own, and builds its shader binding table from
// what it is given.
#pragma once

#include "gpu/gpu.hpp"

#include <psocache/traced.hpp>

namespace demo {

/// One thread at a time. The Gpu must outlive it.
class Tracer {
public:
    /// The marbles go along the bottom of `picture`, which is a storage image.
    Tracer(Gpu& gpu, const Image& picture, VkExtent2D size, std::uint32_t materials);

    /// The GPU must have finished with the last trace, because the table may be rewritten. A material that the pipeline
    /// does not have yet looks like the first.
    void record(const pso::Traced& traced);

private:
    [[nodiscard]] VkAccelerationStructureKHR
    build(VkAccelerationStructureTypeKHR type, const VkAccelerationStructureGeometryKHR& geometry, std::uint32_t count);
    [[nodiscard]] VkAccelerationStructureKHR place_marbles(VkExtent2D size);
    void make_descriptors(VkAccelerationStructureKHR marbles, const Image& picture);
    /// Its address is a multiple of any alignment that Vulkan may ask of a table or of scratch memory.
    [[nodiscard]] std::pair<std::span<std::byte>, VkDeviceAddress> aligned_buffer(std::size_t size,
                                                                                  VkBufferUsageFlags usage);

    Gpu& gpu_;
    const VolkDeviceTable& vk_;
    const std::uint32_t materials_;
    VkExtent2D area_{};
    VkPipelineLayout layout_ = VK_NULL_HANDLE;
    VkDescriptorSet descriptors_ = VK_NULL_HANDLE;
    std::span<std::byte> table_;
    VkDeviceAddress table_address_ = 0;
    std::uint64_t table_generation_ = 0;
};

} // namespace demo
