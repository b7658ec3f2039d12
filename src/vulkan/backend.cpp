#include "vulkan/backend.hpp"

#include "vulkan/chain.hpp"
#include "vulkan/check.hpp"
#include "vulkan/create_info.hpp"
#include "vulkan/driver_cache.hpp"
#include "vulkan/feedback.hpp"
#include "vulkan/fit.hpp"
#include "vulkan/results.hpp"
#include "vulkan/spirv.hpp"

#include <psocache/assert.hpp>

#include <algorithm>
#include <cstring>

namespace pso::vulkan {
namespace {

Result<VkShaderModule> create_module(const Context& context, ByteView code) {
    if (const Result<> checked = check_module(context, code); !checked) {
        return checked.error();
    }
    std::vector<std::uint32_t> aligned;
    const void* start = code.data();
    if (reinterpret_cast<std::uintptr_t>(start) % alignof(std::uint32_t) != 0) {
        aligned.resize(code.size() / 4);
        start = std::memcpy(aligned.data(), code.data(), code.size());
    }
    const VkShaderModuleCreateInfo info{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                        .codeSize = code.size(),
                                        .pCode = static_cast<const std::uint32_t*>(start)};
    VkShaderModule created = VK_NULL_HANDLE;
    if (const VkResult result = context.vk.vkCreateShaderModule(context.device, &info, context.allocator(), &created)) {
        return call_failed("vkCreateShaderModule", result);
    }
    return created;
}

/// The modules of one creation. Those that nobody prepared are made here, and go with it.
class Modules {
public:
    explicit Modules(const Context& context) : context_(context) {}
    ~Modules() {
        for (const VkShaderModule& module : owned_) {
            context_.vk.vkDestroyShaderModule(context_.device, module, context_.allocator());
        }
    }
    Modules(const Modules&) = delete;
    Modules& operator=(const Modules&) = delete;

    [[nodiscard]] Result<> find(const CreateInfo& info) {
        const std::vector<ShaderStage>& stages = info.desc.program.stages;
        PSOCACHE_ASSERT(stages.size() == info.shaders.size());
        for (std::size_t i = 0; i < stages.size(); ++i) {
            if (const Result<> added = add(stages[i], info.shaders[i]); !added) {
                return with_context(fmt::format("program.stages[{}]", i), added.error());
            }
        }
        return {};
    }

    [[nodiscard]] std::span<const VkShaderModule> handles() const { return {handles_.data(), handles_.size()}; }

private:
    Result<> add(const ShaderStage& stage, const Input& input) {
        if (input.native == NativeObject::none) {
            const Result<VkShaderModule> created = create_module(context_, input.bytes);
            if (!created) {
                return created.error();
            }
            handles_.push_back(*created);
            owned_.push_back(*created);
        } else {
            handles_.push_back(handle<VkShaderModule>(input.native));
        }
        return input.bytes.empty() ? Result<>() : check_entry(context_, input.bytes, stage);
    }

    const Context& context_;
    PerStage<VkShaderModule> handles_;
    PerStage<VkShaderModule> owned_;
};

/// The formats that a description gives beside a pass decided which of its state was kept, so they must be the pass's.
Result<> match_subpass(const PsoDesc& desc, const Targets& subpass) {
    const Targets& given = desc.targets;
    const auto color = [](const Targets& targets, std::size_t i) {
        return i < targets.colors.size() ? targets.colors[i] : Format::undefined;
    };
    const auto depth = [](const Targets& targets) {
        return targets.depth != Format::undefined ? targets.depth : targets.stencil;
    };
    const auto differs = [&given](const std::string& field) {
        return make_error(Errc::unsupported, "targets.{}: it is not that of subpass {} of the pass", field,
                          given.subpass);
    };
    if (names_formats(given)) {
        for (std::size_t i = 0; i < max_color_targets; ++i) {
            if (color(given, i) != color(subpass, i)) {
                return differs(fmt::format("colors[{}]", i));
            }
        }
        if (depth(given) != depth(subpass)) {
            return differs("depth");
        }
    }
    const bool fixes_samples =
        has_attachments(subpass) && !desc.state.dynamic.has(Dynamic::samples) && !desc.state.raster.discard;
    return fixes_samples && given.samples != subpass.samples ? differs("samples") : Result<>();
}

bool has_independent_sets(ByteView layout) {
    const Result<LayoutRecipe> recipe = layout.empty() ? Error{} : decode_layout(layout);
    return recipe && (recipe->flags & VK_PIPELINE_LAYOUT_CREATE_INDEPENDENT_SETS_BIT_EXT) != 0;
}

} // namespace

Result<std::unique_ptr<Backend>> create_backend(const Config& config) {
    Result<std::unique_ptr<const Context>> context = Context::open(config);
    if (!context) {
        return context.error();
    }
    return {std::make_unique<VulkanBackend>(*std::move(context), config.extension_hook)};
}

Result<std::unique_ptr<DriverCache>> VulkanBackend::open_cache(std::vector<std::byte>&& blob) {
    const Bytes taken = std::move(blob); // The driver copies it, so it can go on return.
    return PipelineCache::open(*context_, taken);
}

Result<NativeObject> VulkanBackend::prepare(AssetKind kind, std::span<const std::byte> bytes) {
    const auto erased = [](const auto& made) { return made ? Result<NativeObject>(native(*made)) : made.error(); };
    switch (kind) {
    case AssetKind::shader: return erased(create_module(*context_, bytes));
    case AssetKind::layout: return erased(objects_.layout(bytes));
    case AssetKind::pass: break;
    }
    const Result<const PreparedPass*> pass = objects_.pass(bytes);
    return pass ? Result<NativeObject>(native((*pass)->handle)) : pass.error();
}

void VulkanBackend::release(AssetKind kind, NativeObject object) {
    if (kind == AssetKind::shader) {
        context_->vk.vkDestroyShaderModule(context_->device, handle<VkShaderModule>(object), context_->allocator());
    }
}

void VulkanBackend::destroy(Pipeline pipeline) {
    context_->vk.vkDestroyPipeline(context_->device, vulkan::pipeline(pipeline), context_->allocator());
}

Result<> VulkanBackend::fits(const CreateInfo& info) {
    return check_fit(info.desc, info.shaders, info.layout.bytes,
                     context_->features.default_attributes.on ? MissingAttributes::allowed
                                                              : MissingAttributes::invalid);
}

Result<Extras> VulkanBackend::find_extras(const PsoDesc& desc) {
    Result<Extras> extras = Extras::open(desc, context_->enabled);
    const auto make = [this](ByteView name, const void* conversion) { return objects_.conversion(name, conversion); };
    if (const Result<> made = extras ? extras->make_conversions(make) : Result<>(); !made) {
        return made.error();
    }
    return extras;
}

Result<VkPipelineLayout> VulkanBackend::find_layout(const CreateInfo& info) {
    // A graphics library that is only linked from others may do without one too.
    if (uses_heaps(info.desc.program) || (!info.desc.layout && !info.desc.program.libraries.empty() &&
                                          info.desc.program.flags.has(ProgramFlag::library))) {
        return VkPipelineLayout{};
    }
    if (info.desc.program.kind == PipelineKind::compute && context_->features.libraries.on &&
        has_independent_sets(info.layout.bytes)) {
        return Error{Errc::unsupported, "layout: a compute pipeline cannot have one with independent sets"};
    }
    if (info.layout.native != NativeObject::none) {
        return handle<VkPipelineLayout>(info.layout.native);
    }
    if (info.layout.bytes.empty()) {
        return Error{Errc::unsupported, "layout: Vulkan needs a pipeline layout, if only an empty one"};
    }
    const Result<VkPipelineLayout> layout = objects_.layout(info.layout.bytes);
    return layout ? layout : with_context("layout", layout.error());
}

Result<VulkanBackend::Pass> VulkanBackend::find_pass(const CreateInfo& info) {
    const Targets& targets = info.desc.targets;
    if (!targets.pass) {
        return Pass{};
    }
    const auto given = handle<VkRenderPass>(info.pass.native);
    const PreparedPass* prepared = objects_.find(given);
    if (given == VK_NULL_HANDLE) {
        if (info.pass.bytes.empty()) {
            return Error{Errc::unsupported, "targets.pass: the source gave neither a render pass nor a recipe"};
        }
        const Result<const PreparedPass*> made = objects_.pass(info.pass.bytes);
        if (!made) {
            return with_context("targets.pass", made.error());
        }
        prepared = *made;
    }
    if (prepared == nullptr) {
        return Pass{given};
    }
    if (targets.subpass >= prepared->subpasses.size()) {
        return make_error(Errc::unsupported, "targets.subpass: the pass has no subpass {}", targets.subpass);
    }
    return Pass{prepared->handle, &prepared->subpasses[targets.subpass]};
}

Result<Created> VulkanBackend::compile(const CreateInfo& info, Parts parts, VkPipelineCreateFlags flags) {
    const PsoDesc& desc = info.desc;
    const Result<Pass> pass = find_pass(info);
    if (!pass) {
        return pass.error();
    }
    const Targets* targets = &desc.targets;
    Targets completed;
    if (desc.targets.pass && parts.has(Part::output)) {
        if (pass->subpass != nullptr) {
            if (const Result<> matched = match_subpass(desc, *pass->subpass); !matched) {
                return matched.error();
            }
            completed = *pass->subpass;
            completed.pass = desc.targets.pass;
            completed.samples = desc.targets.samples;
            targets = &completed;
        } else if (!names_formats(desc.targets) && !desc.state.raster.discard) {
            return Error{Errc::unsupported, "targets.colors: give the formats of a native pass's subpass, or one "
                                            "undefined colour if it has no attachments"};
        }
    }
    if (const Result<> checked = check(*context_, desc, *targets, parts); !checked) {
        return checked.error();
    }
    flags |= native_flags(desc.program.flags) | (info.quick ? VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT : 0);
    const bool traces = desc.program.kind == PipelineKind::ray_tracing;
    if (!traces && !desc.program.libraries.empty()) {
        return link_graphics(info, info.libraries, flags, info.cache);
    }
    Result<Extras> extras = find_extras(desc);
    if (!extras) {
        return extras.error();
    }
    const bool has_shaders = traces || parts.has(Part::pre_raster) || parts.has(Part::fragment);
    const Result<VkPipelineLayout> layout = has_shaders ? find_layout(info) : VkPipelineLayout{};
    if (!layout) {
        return layout.error();
    }
    Modules modules(*context_);
    if (const Result<> found = modules.find(info); !found) {
        return found.error();
    }
    const StageInfos stages(desc, parts, modules.handles(), *extras);

    if (desc.program.kind == PipelineKind::compute) {
        VkComputePipelineCreateInfo compute{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                            .stage = stages.infos().front(),
                                            .layout = *layout,
                                            .basePipelineIndex = -1};
        extras->complete(compute, flags);
        return call_hook(info, {.compute = &compute});
    }
    if (traces) {
        VkRayTracingPipelineCreateInfoKHR traced{.sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
                                                 .stageCount = count_of(stages.infos()),
                                                 .pStages = stages.infos().data(),
                                                 .layout = *layout,
                                                 .basePipelineIndex = -1};
        extras->complete(traced, flags);
        return compile_traced(info, traced);
    }
    GraphicsInfo graphics(*context_, desc, *targets, parts, *extras);
    extras->complete(graphics.info, flags);
    graphics.info.stageCount = count_of(stages.infos());
    graphics.info.pStages = stages.infos().empty() ? nullptr : stages.infos().data();
    graphics.info.layout = *layout;
    graphics.info.renderPass = pass->handle;
    VkGraphicsPipelineLibraryCreateInfoEXT library{.sType =
                                                       VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT};
    if ((flags & VK_PIPELINE_CREATE_LIBRARY_BIT_KHR) != 0) {
        for_each(parts, [&library](Part part) { library.flags |= native_parts[index(part)]; });
        prepend(graphics.info, library);
    }
    return call_hook(info, {.graphics = &graphics.info});
}

Result<Created> VulkanBackend::call_hook(const CreateInfo& info, NativeInfo native) {
    if (!has_extension(info.desc)) {
        return call_driver(native, info.cache, info);
    }
    if (!hook_) {
        return make_error(Errc::unsupported, "{}.extension: the backend has no extension hook",
                          info.desc.program.extension.empty() ? "state" : "program");
    }
    return hook_(info.desc, native, [&] { return call_driver(native, info.cache, info); });
}

Result<Created> VulkanBackend::call_driver(NativeInfo native, DriverCache* cache, const CreateInfo& wanted) const {
    const Context& context = *context_;
    const std::string_view label = wanted.label;
    VkPipelineCache handle = cache != nullptr ? handle_of(*cache) : VK_NULL_HANDLE;
    VkPipeline created = VK_NULL_HANDLE;
    const auto ask = [&](const char* name, const auto& info, const auto& call) {
        return std::pair(name, create_and_ask(context.hit_reports, info, call));
    };
    const auto through = [&](auto function) {
        return [&, function](const auto& info) {
            return function(context.device, handle, 1, &info, context.allocator(), &created);
        };
    };
    const auto trace = [&](const auto& info) { return create_traced(handle, info, wanted.helpers, created); };
    const auto [called, outcome] =
        native.graphics != nullptr
            ? ask("vkCreateGraphicsPipelines", *native.graphics, through(context.vk.vkCreateGraphicsPipelines))
        : native.compute != nullptr
            ? ask("vkCreateComputePipelines", *native.compute, through(context.vk.vkCreateComputePipelines))
            : ask("vkCreateRayTracingPipelinesKHR", *native.ray_tracing, trace);
    if (outcome.result != VK_SUCCESS || created == VK_NULL_HANDLE) {
        return call_failed(called, outcome.result);
    }
    if (context.set_name != nullptr && !label.empty()) {
        const std::string name(label);
        const VkDebugUtilsObjectNameInfoEXT name_info{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                                      .objectType = VK_OBJECT_TYPE_PIPELINE,
                                                      .objectHandle = std::bit_cast<std::uint64_t>(created),
                                                      .pObjectName = name.c_str()};
        context.set_name(context.device, &name_info);
    }
    return Created{std::bit_cast<Pipeline>(created), outcome.hit};
}

} // namespace pso::vulkan
