#include "tool/foz/objects.hpp"

#include "list/pack_contents.hpp"
#include "tool/bytecode.hpp"
#include "tool/failure.hpp"
#include "vulkan/chain.hpp"

namespace pso::tool::foz {
namespace {

template <class Handle>
std::uint64_t id_of(Handle handle) {
    return std::bit_cast<std::uint64_t>(handle);
}

template <class To, class From>
To same_id(From id) {
    return {id.high, id.low};
}

} // namespace

template <class T, class Read>
const T& Objects::load(Memo<T>& memo, Key key, const Read& read) {
    auto found = memo.find(key);
    if (found == memo.end()) {
        found = memo.emplace(key, attempt([&]() -> T { return read(Body(archives_.at(key))); })).first;
    }
    if (!found->second) {
        throw Failure(with_context(to_string(key), found->second.error()));
    }
    return *found->second;
}

vulkan::Resolver Objects::resolver(NullSets null_sets) {
    vulkan::Resolver resolver{.conversion = InfoReader::conversion};
    resolver.shader = [this](const VkPipelineShaderStageCreateInfo& stage) {
        return attempt([&] { return same_id<ShaderId>(shader(id_of(stage.module))); });
    };
    resolver.layout = [this, null_sets](VkPipelineLayout handle) {
        return attempt([&] { return same_id<LayoutId>(layout(id_of(handle), null_sets)); });
    };
    resolver.subpass = [this](VkRenderPass pass, std::uint32_t index) {
        return attempt([&] { return subpass(id_of(pass), index); });
    };
    resolver.library = [this](VkPipeline library) {
        const auto found = libraries_.find({Kind::graphics_pipeline, id_of(library)});
        return found != libraries_.end() && found->second ? &*found->second : nullptr;
    };
    return resolver;
}

ContentHash Objects::hold(Bytes asset) {
    const auto content = ContentHash::of(asset);
    if (!held_.contains(content)) {
        if (asset_bytes_ + asset.size() > list::pack_format.max_size) {
            fail(Errc::too_large, "the pack would pass its limit of {} GiB", list::pack_format.max_size >> 30);
        }
        asset_bytes_ += asset.size();
        held_.emplace(content, std::move(asset));
    }
    return content;
}

ContentHash Objects::shader(std::uint64_t id) {
    return load(assets_, {Kind::shader, id}, [&](const Body& body) {
        Bytes code = body.spirv();
        unwrap(check_bytecode(code, "vulkan"));
        return hold(std::move(code));
    });
}

const VkDescriptorSetLayoutCreateInfo& Objects::set_layout(std::uint64_t id) {
    return load(set_layouts_, {Kind::set_layout, id}, [&](const Body& body) {
        const VkDescriptorSetLayoutCreateInfo info = reader_.set_layout(body.object("setLayouts"));
        for (const VkDescriptorSetLayoutBinding& binding : std::span(info.pBindings, info.bindingCount)) {
            for (std::uint32_t i = 0; binding.pImmutableSamplers != nullptr && i < binding.descriptorCount; ++i) {
                load(samplers_, {Kind::sampler, id_of(binding.pImmutableSamplers[i])},
                     [&](const Body& sampler) { return reader_.sampler(sampler.object("samplers")); });
            }
        }
        return info;
    });
}

ContentHash Objects::layout(std::uint64_t id, NullSets null_sets) {
    return load(null_sets == NullSets::kept ? layouts_with_nulls_ : assets_, {Kind::pipeline_layout, id},
                [&](const Body& body) {
                    const Value in = body.object("pipelineLayouts");
                    if (in.elements("setLayouts").size() > max_sets) {
                        fail(Errc::too_large, "it has more than the limit of {} sets", max_sets);
                    }
                    Arena arena;
                    std::uint64_t nulls = 0;
                    unsigned position = 0;
                    const auto sets = arena.map(in.elements("setLayouts"), [&](Value set) {
                        nulls |= std::uint64_t{set.id() == 0 && null_sets == NullSets::kept} << position++;
                        constexpr VkDescriptorSetLayoutCreateInfo unused{
                            VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO};
                        return set.id() == 0 ? unused : set_layout(set.id());
                    });
                    const auto ranges = arena.map(in.elements("pushConstantRanges"), [](Value range) {
                        return VkPushConstantRange{range["stageFlags"], range["offset"], range["size"]};
                    });
                    const auto sampler = [&](VkSampler handle) {
                        const auto found = samplers_.find({Kind::sampler, id_of(handle)});
                        return found != samplers_.end() && found->second ? &*found->second : nullptr;
                    };
                    return hold(unwrap(vulkan::layout_recipe({.sets = sets,
                                                              .push_constants = ranges,
                                                              .flags = in["flags"],
                                                              .sampler = sampler,
                                                              .conversion = InfoReader::conversion,
                                                              .null_sets = nulls})));
                });
}

Targets Objects::subpass(std::uint64_t id, std::uint32_t subpass) {
    const Key key{Kind::render_pass, id};
    const ContentHash content = load(assets_, key, [&](const Body& body) {
        Arena arena;
        InfoReader reader(arena);
        return hold(unwrap(body.root().has("renderPasses2")
                               ? vulkan::pass_recipe(reader.pass2(body.object("renderPasses2")))
                               : vulkan::pass_recipe(reader.pass(body.object("renderPasses")))));
    });
    return unwrap(vulkan::subpass_targets(same_id<PassId>(content), held_.at(content), subpass), to_string(key));
}

std::vector<std::uint64_t> Objects::load_libraries(const VkGraphicsPipelineCreateInfo& info) {
    std::vector<std::uint64_t> ids;
    const auto add_links_of = [&](const VkGraphicsPipelineCreateInfo& linker) {
        for (const auto& library : vulkan::libraries_of(linker)) {
            if (ids.size() == max_libraries) {
                fail(Errc::damaged, "it links more than {} libraries, or they link each other", max_libraries);
            }
            ids.push_back(id_of(library));
        }
    };
    add_links_of(info);
    for (std::size_t i = 0; i < ids.size(); ++i) { // NOLINT(modernize-loop-convert): it grows meanwhile.
        add_links_of(load(libraries_, {Kind::graphics_pipeline, ids[i]},
                          [&](const Body& body) { return reader_.graphics(body.object("graphicsPipelines")); }));
    }
    return ids;
}

void Objects::move_assets(const PsoDesc& desc, Pack& pack) {
    const auto add = [&](auto id) {
        const auto content = same_id<ContentHash>(id);
        if (id && packed_.insert(content).second) {
            pack.add(id, {.bytes = held_.at(content), .content = content});
        }
    };
    for (const ShaderStage& stage : desc.program.stages) {
        add(stage.shader);
        // Shaders are the bulk of an archive, and unlike a pass, one is never looked at again.
        held_.at(same_id<ContentHash>(stage.shader)) = Bytes();
    }
    add(desc.layout);
    add(desc.targets.pass);
}

} // namespace pso::tool::foz
