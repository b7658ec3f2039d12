// A real device with a backend, a Source of trivial shaders, and descriptions that use them.
#pragma once

#include "base/bytes.hpp"
#include "headless/device.hpp"
#include "support/results.hpp"
#include "vulkan/support/drivers.hpp"

#include <psocache/vulkan.hpp>

#include <map>
#include <mutex>
#include <string_view>

namespace pso::test {

/// One of the files in shaders/, such as "plain.frag", or "edited.frag" or "doubles.comp".
[[nodiscard]] ByteView spirv(std::string_view name);
[[nodiscard]] ShaderStage stage_of(Stage stage, std::string_view shader);

/// Any thread may call any function. What it has handed out stays valid when an id gets new bytes.
class RigSource final : public Source {
public:
    /// Has every shader under `ShaderId::of(name)`, and a layout with one storage buffer.
    RigSource();

    void set(ShaderId id, ByteView bytes) { put(id.low, bytes); }
    /// Each names the recipe by its hash.
    LayoutId add_layout(ByteView recipe);
    PassId add_pass(ByteView recipe);

    [[nodiscard]] Result<Asset> shader(const ShaderStage& stage) override { return find(stage.shader.low); }
    [[nodiscard]] Result<Asset> layout(LayoutId id) override { return find(id.low); }
    [[nodiscard]] Result<Asset> pass(PassId id) override { return find(id.low); }

private:
    void put(std::uint64_t id, ByteView bytes);
    [[nodiscard]] Result<Asset> find(std::uint64_t id);

    std::mutex mutex_;
    std::map<std::uint64_t, std::shared_ptr<const Bytes>> assets_;
};

inline constexpr VkDescriptorSetLayoutBinding result_binding{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                             VK_SHADER_STAGE_COMPUTE_BIT};
inline constexpr VkDescriptorSetLayoutCreateInfo result_set{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                            nullptr, 0, 1, &result_binding};

/// Draws a Canvas's vertices into its targets, by dynamic rendering.
[[nodiscard]] PsoDesc plain_graphics();
[[nodiscard]] PsoDesc plain_tessellation();
[[nodiscard]] PsoDesc plain_mesh();
/// Writes `value` to the storage buffer.
[[nodiscard]] PsoDesc plain_compute(std::uint32_t value = 1);

/// Unless the options have a log, the test fails if the validation layer says anything, leaks included.
class Rig {
public:
    /// Lavapipe runs under the validation layer, as does RADV if `options` asks for it.
    explicit Rig(Driver driver = Driver::lavapipe, headless::DeviceOptions options = {.everything = true});
    ~Rig();

    [[nodiscard]] const headless::Device& device() const { return *device_; }
    [[nodiscard]] Backend& backend() { return *backend_; }
    [[nodiscard]] const Capabilities& capabilities() const { return backend_->device().capabilities; }
    [[nodiscard]] std::unique_ptr<Backend> new_backend() const;
    /// Destroys what the present backend has made, and goes on with one that has this configuration.
    void restart(const vulkan::Config& config);

    // Each makes the description canonical first. The Rig destroys the pipelines.
    [[nodiscard]] Result<Created> create(const PsoDesc& desc, DriverCache* cache = nullptr);
    [[nodiscard]] Result<Created> create_linked(const PsoDesc& desc);

    /// Lets the validation layer say this, about something that the test does on purpose. Call it before starting
    /// threads.
    void tolerate(std::string_view words) { tolerated_.emplace_back(words); }

    RigSource source;

private:
    void destroy_pipelines();

    std::vector<std::string> tolerated_;
    std::unique_ptr<headless::Device> device_;
    std::unique_ptr<Backend> backend_;
    std::vector<Pipeline> pipelines_;
};

} // namespace pso::test
