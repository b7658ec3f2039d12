// An RHI that keeps its create infos, modules and layouts, and only stops calling vkCreateGraphicsPipelines itself.
#include "engine.hpp"
#include "outcome.hpp"

#include <psocache/psocache.hpp>
#include <psocache/vulkan.hpp>

#include <map>

namespace {

/// The RHI's objects under stable ids, in both directions. It is filled before the Cache opens, so it needs no lock.
class Registry final : public pso::Source {
public:
    void add(VkShaderModule module, std::string_view name, std::span<const std::byte> spirv) {
        shader_ids_[module] = pso::ShaderId::of(name);
        shaders_[pso::ShaderId::of(name)] = {.bytes = spirv};
    }

    /// `description` is anything that changes when the layout's bindings do.
    void add(VkPipelineLayout layout, std::string_view name, std::string_view description) {
        layout_ids_[layout] = pso::LayoutId::of(name);
        layouts_[pso::LayoutId::of(name)] = {.native = pso::vulkan::native(layout),
                                             .content = pso::ContentHash::of(description)};
    }

    [[nodiscard]] pso::vulkan::Resolver resolver() const {
        return {
            .shader = [this](const VkPipelineShaderStageCreateInfo& stage) { return find(shader_ids_, stage.module); },
            .layout = [this](VkPipelineLayout layout) { return find(layout_ids_, layout); }};
    }

    pso::Result<pso::Asset> shader(const pso::ShaderStage& stage) override { return find(shaders_, stage.shader); }
    pso::Result<pso::Asset> layout(pso::LayoutId id) override { return find(layouts_, id); }

private:
    template <class Key, class Value>
    static pso::Result<Value> find(const std::map<Key, Value>& map, Key key) {
        const auto found = map.find(key);
        if (found == map.end()) {
            return pso::Error{pso::Errc::not_found, "it is not in the registry"};
        }
        return found->second;
    }

    std::map<VkShaderModule, pso::ShaderId> shader_ids_;
    std::map<VkPipelineLayout, pso::LayoutId> layout_ids_;
    std::map<pso::ShaderId, pso::Asset> shaders_;
    std::map<pso::LayoutId, pso::Asset> layouts_;
};

/// Takes the place of vkCreateGraphicsPipelines.
pso::Result<pso::Handle> create_pipeline(pso::Cache& cache, const Registry& registry,
                                         const VkGraphicsPipelineCreateInfo& info, std::string_view name) {
    const pso::Result<pso::PsoDesc> desc = pso::vulkan::describe(info, registry.resolver());
    if (!desc) {
        return desc.error();
    }
    return cache.declare(*desc, name);
}

} // namespace

int main(int argc, char** argv) {
    const Engine engine(argc, argv);
    Registry registry;
    registry.add(engine.vertex_module, "triangle.vert", engine.vertex_spirv);
    registry.add(engine.fragment_module, "tinted.frag", engine.fragment_spirv);
    registry.add(engine.layout, "material", "no sets, no push constants");

    auto backend = pso::vulkan::create_backend({.instance = engine.instance,
                                                .physical_device = engine.gpu,
                                                .device = engine.device,
                                                .get_instance_proc_addr = vkGetInstanceProcAddr,
                                                .device_info = &engine.device_info,
                                                .api_version = VK_API_VERSION_1_3});
    if (!backend) {
        std::fprintf(stderr, "%s\n", backend.error().message.c_str());
        return 2;
    }
    const auto log = [](pso::LogLevel, std::string_view text) {
        std::fprintf(stderr, "[pipelines] %.*s\n", static_cast<int>(text.size()), text.data());
    };
    const auto cache =
        pso::Cache::open(*std::move(backend), registry, {.directory = engine.cache_directory, .log = log});
    cache->precache_recorded().wait();

    for (const float tint : {0.25F, 0.5F, 0.75F}) {
        const MaterialInfo material(engine, tint);
        const pso::Result<pso::Handle> handle = create_pipeline(*cache, registry, material.info, "tinted");
        if (!handle) {
            std::fprintf(stderr, "%s\n", handle.error().message.c_str());
            return 1;
        }
        if (VkPipeline pipeline = pso::vulkan::pipeline(cache->get(*handle, pso::OnMiss::block))) {
            engine.draw(pipeline);
        }
    }
    return print_outcome(cache->stats());
}
