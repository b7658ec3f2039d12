// Draws the gallery. It has no pipelines of its own: it asks its caller to bind one before each draw.
#pragma once

#include "gallery.hpp"
#include "gpu/tracer.hpp"

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace demo {

inline constexpr VkExtent2D picture_size{1280, 720};

/// One thread at a time. The device and the scene must outlive it.
class Renderer {
public:
    /// Binds the pipeline of the scene's `material`th entry. False leaves its draws out.
    using Bind = std::function<bool(std::size_t material)>;

    Renderer(const pso::headless::Device& device, std::span<const Material> scene, std::uint32_t marbles);

    /// The command buffer that the next five functions record into.
    [[nodiscard]] VkCommandBuffer commands() { return gpu_.commands(); }
    void bind_pipeline(std::size_t material, VkPipeline pipeline);
    /// Gives a generic pipeline the values that the material's own has built in.
    void pass_constants(std::size_t material);
    void record_frame(const Bind& bind);
    /// Traces the marbles over the frame.
    void record_marbles(const pso::Traced& traced) { tracer_->record(traced); }
    /// Records the smallest draw with the material that still has its real targets, buffers and textures.
    void record_priming(std::size_t material, const Bind& bind);
    /// Submits what has been recorded and waits for it.
    void finish() { gpu_.finish(); }

    /// The last frame as RGBA bytes, top row first. Valid until the next call.
    [[nodiscard]] std::span<const std::byte> read_picture();

private:
    struct Pass {
        VkExtent2D size{};
        Image color{};
        Image depth{};
        Image multisampled{}; ///< If there is one, it is drawn to and then resolved into `color`.
    };

    void make_passes();
    void make_buffers();
    void make_descriptors();

    void begin_pass(const Pass& pass, VkExtent2D area);
    void end_pass();
    void draw(const Object& object, const Material& material);
    void draw_floor();
    void compose(VkExtent2D area);

    Gpu gpu_;
    const VolkDeviceTable& vk_;
    std::span<const Material> scene_;
    Meshes meshes_;
    std::vector<Object> objects_;

    Pass shadows_;
    Pass gallery_;
    Pass centrepiece_;
    Image picture_;
    Buffer read_back_;
    Buffer indices_;
    std::array<std::vector<VkBuffer>, vertex_format_count> streams_;
    VkPipelineLayout layout_ = VK_NULL_HANDLE;
    VkDescriptorSet descriptors_ = VK_NULL_HANDLE;
    std::optional<Tracer> tracer_;
};

} // namespace demo
