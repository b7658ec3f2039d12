#pragma once

#include "vulkan/context.hpp"
#include "vulkan/extras.hpp"
#include "vulkan/objects.hpp"

namespace pso::vulkan {

class VulkanBackend final : public Backend {
public:
    VulkanBackend(std::unique_ptr<const Context> context, ExtensionHook hook)
        : context_(std::move(context)), hook_(std::move(hook)), objects_(*context_) {}

    [[nodiscard]] const DeviceInfo& device() const override { return context_->info; }
    [[nodiscard]] Result<Created> create(const CreateInfo& info) override { return create_with(info, 0); }
    void destroy(Pipeline pipeline) override;
    [[nodiscard]] Result<std::unique_ptr<DriverCache>> open_cache(std::vector<std::byte>&& blob) override;
    [[nodiscard]] Result<NativeObject> prepare(AssetKind kind, std::span<const std::byte> bytes) override;
    void release(AssetKind kind, NativeObject object) override;

    [[nodiscard]] PsoDesc reduce(Part part, const PsoDesc& desc) const override;
    [[nodiscard]] Result<Created> create_part(Part part, const CreateInfo& info) override;
    [[nodiscard]] Result<Created> link(const CreateInfo& info, std::span<const Pipeline, 4> parts) override;

    [[nodiscard]] Result<DynamicSet> foldable(const PsoDesc& desc) const override;
    void bind(CommandBuffer commands, PipelineKind kind, Pipeline pipeline) override;
    void set_state(CommandBuffer commands, DynamicSet states, const VertexInput& input, const RenderState& state,
                   std::uint32_t color_count) override;
    [[nodiscard]] Result<> fits(const CreateInfo& info) override;
    [[nodiscard]] Result<GroupHandles> group_handles(Pipeline pipeline, std::uint32_t count) override;

    /// `create` with further create flags.
    [[nodiscard]] Result<Created> create_with(const CreateInfo& info, VkPipelineCreateFlags flags) {
        return compile(info, parts_of(info.desc.program), flags);
    }
    [[nodiscard]] const Context& context() const { return *context_; }

private:
    /// The pass of a creation, and its targets as the pass has them.
    struct Pass {
        VkRenderPass handle = VK_NULL_HANDLE;
        const Targets* subpass = nullptr; ///< Null without a pass, or for one of the engine's own.
    };

    [[nodiscard]] Result<Created> compile(const CreateInfo& info, Parts parts, VkPipelineCreateFlags flags);
    [[nodiscard]] Result<Created> compile_traced(const CreateInfo& info, VkRayTracingPipelineCreateInfoKHR traced);
    [[nodiscard]] Result<Created> link_graphics(const CreateInfo& info, std::span<const Pipeline> libraries,
                                                VkPipelineCreateFlags flags, DriverCache* cache);
    [[nodiscard]] Result<Extras> find_extras(const PsoDesc& desc);
    [[nodiscard]] Result<VkPipelineLayout> find_layout(const CreateInfo& info);
    [[nodiscard]] Result<Pass> find_pass(const CreateInfo& info);
    [[nodiscard]] Result<Created> call_hook(const CreateInfo& info, NativeInfo native);
    [[nodiscard]] Result<Created> call_driver(NativeInfo native, DriverCache* cache, const CreateInfo& wanted) const;
    [[nodiscard]] VkResult create_traced(VkPipelineCache cache, const VkRayTracingPipelineCreateInfoKHR& traced,
                                         Helpers* helpers, VkPipeline& created) const;

    std::unique_ptr<const Context> context_;
    ExtensionHook hook_;
    Objects objects_;
};

} // namespace pso::vulkan
