// The backend's graphics pipeline libraries.
#include "vulkan/backend.hpp"
#include "vulkan/chain.hpp"
#include "vulkan/check.hpp"

#include <algorithm>
#include <iterator>

namespace pso::vulkan {
namespace {

void keep_shaders(PsoDesc& reduced, const PsoDesc& desc, bool fragment) {
    std::copy_if(desc.program.stages.begin(), desc.program.stages.end(), std::back_inserter(reduced.program.stages),
                 [fragment](const ShaderStage& stage) { return (stage.stage == Stage::fragment) == fragment; });
    reduced.layout = desc.layout;
    reduced.state.shading_rate = desc.state.shading_rate;
    reduced.targets.view_mask = desc.targets.view_mask;
    reduced.targets.pass = desc.targets.pass;
    reduced.targets.subpass = desc.targets.subpass;
}

} // namespace

PsoDesc VulkanBackend::reduce(Part part, const PsoDesc& desc) const {
    // Linked parts must agree on the flags. Extension bytes could concern any part.
    PsoDesc reduced{
        .program = {.flags = desc.program.flags, .extension = desc.program.extension, .vulkan = desc.program.vulkan},
        .state = {.dynamic = desc.state.dynamic & dynamic_states_of(part),
                  .extension = desc.state.extension,
                  .vulkan = state_of_part(desc.state.vulkan, part)}};
    switch (part) {
    case Part::vertex_input: reduced.vertex_input = desc.vertex_input; break;
    case Part::pre_raster:
        keep_shaders(reduced, desc, false);
        reduced.program.kind = desc.program.kind;
        if (desc.vertex_input.topology == Topology::patch_list) {
            reduced.vertex_input = {.topology = Topology::patch_list, .patch_size = desc.vertex_input.patch_size};
        }
        reduced.state.raster = desc.state.raster;
        reduced.state.viewports = desc.state.viewports;
        break;
    case Part::fragment:
        keep_shaders(reduced, desc, true);
        reduced.state.depth_stencil = desc.state.depth_stencil;
        reduced.state.multisample = desc.state.multisample;
        reduced.targets.samples = desc.targets.samples;
        break;
    case Part::output:
        reduced.state.multisample = desc.state.multisample;
        reduced.state.blend = desc.state.blend;
        reduced.targets = desc.targets;
        break;
    }
    return reduced;
}

Result<Created> VulkanBackend::create_part(Part part, const CreateInfo& info) {
    if (!context_->features.libraries.on) {
        return not_enabled("a pipeline part", context_->features.libraries.names);
    }
    if (has_extension(info.desc)) {
        return Error{Errc::unsupported, "a description with extension bytes cannot be split into parts"};
    }
    return compile(info, {part}, VK_PIPELINE_CREATE_LIBRARY_BIT_KHR);
}

Result<Created> VulkanBackend::link(const CreateInfo& info, std::span<const Pipeline, 4> parts) {
    // Some rules span two parts.
    if (const Result<> checked = check(*context_, info.desc, info.desc.targets, {Part::pre_raster, Part::fragment});
        !checked) {
        return checked.error();
    }
    // A link compiles nothing, so a cache could only slow it down.
    return link_graphics(info, parts.subspan(info.desc.program.kind == PipelineKind::mesh ? 1 : 0),
                         native_flags(info.desc.program.flags), nullptr);
}

Result<Created> VulkanBackend::link_graphics(const CreateInfo& info, std::span<const Pipeline> libraries,
                                             VkPipelineCreateFlags flags, DriverCache* cache) {
    // The rest of the Vulkan state is in the libraries.
    const PsoDesc own{.program = {.vulkan = info.desc.program.vulkan}};
    Result<Extras> extras = find_extras(own);
    const Result<VkPipelineLayout> layout = extras ? find_layout(info) : extras.error();
    if (!layout) {
        return layout.error();
    }
    fmt::basic_memory_buffer<VkPipeline, 4> handles;
    std::ranges::transform(libraries, std::back_inserter(handles), [](Pipeline part) { return pipeline(part); });
    const VkPipelineLibraryCreateInfoKHR library{.sType = VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR,
                                                 .libraryCount = count_of(handles),
                                                 .pLibraries = handles.data()};
    VkGraphicsPipelineCreateInfo linked{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                        .pNext = &library,
                                        .layout = *layout,
                                        .basePipelineIndex = -1};
    extras->complete(linked, flags);
    return call_driver({.graphics = &linked}, cache, info);
}

} // namespace pso::vulkan
