#include "vulkan/executables.hpp"

#include "vulkan/backend.hpp"
#include "vulkan/chain.hpp"
#include "vulkan/results.hpp"

namespace pso::vulkan {
namespace {

std::vector<Statistic> statistics_of(const Context& context, const VkPipelineExecutableInfoKHR& which) {
    std::vector<Statistic> statistics;
    for (const auto& native : enumerate<VkPipelineExecutableStatisticKHR>(
             [&](auto... out) {
                 return context.vk.vkGetPipelineExecutableStatisticsKHR(context.device, &which, out...);
             },
             {.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR})) {
        Statistic& statistic = statistics.emplace_back(Statistic{native.name, native.description});
        switch (native.format) {
        case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR: statistic.value = native.value.b32 != VK_FALSE; break;
        case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR: statistic.value = native.value.i64; break;
        case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR: statistic.value = native.value.u64; break;
        default: statistic.value = native.value.f64; break;
        }
    }
    return statistics;
}

std::vector<Listing> listings_of(const Context& context, const VkPipelineExecutableInfoKHR& which) {
    const auto get = [&](auto... out) {
        return context.vk.vkGetPipelineExecutableInternalRepresentationsKHR(context.device, &which, out...);
    };
    // This gives the sizes; one more call gives the data.
    auto natives = enumerate<VkPipelineExecutableInternalRepresentationKHR>(
        get, {.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR});
    std::vector<std::string> texts(natives.size());
    for (std::size_t i = 0; i < natives.size(); ++i) {
        texts[i].resize(natives[i].dataSize);
        natives[i].pData = texts[i].data();
    }
    std::uint32_t count = count_of(natives);
    std::vector<Listing> listings;
    if (count != 0 && get(&count, natives.data()) >= VK_SUCCESS) {
        for (std::size_t i = 0; i < count; ++i) {
            if (natives[i].isText != VK_FALSE) {
                listings.push_back({natives[i].name, natives[i].description, texts[i].substr(0, texts[i].find('\0'))});
            }
        }
    }
    return listings;
}

std::vector<Executable> executables_of(const Context& context, VkPipeline pipeline, Listings listings) {
    const VkPipelineInfoKHR info{.sType = VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, .pipeline = pipeline};
    std::vector<Executable> result;
    for (const auto& native : enumerate<VkPipelineExecutablePropertiesKHR>(
             [&](auto... out) {
                 return context.vk.vkGetPipelineExecutablePropertiesKHR(context.device, &info, out...);
             },
             {.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR})) {
        const VkPipelineExecutableInfoKHR which{.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                                .pipeline = pipeline,
                                                .executableIndex = count_of(result)};
        Executable executable{.name = native.name,
                              .description = native.description,
                              .subgroup_size = native.subgroupSize,
                              .statistics = statistics_of(context, which)};
        for (std::size_t stage = 0; stage < native_stages.size(); ++stage) {
            if ((native.stages & native_stages[stage]) != 0) {
                executable.stages.add(static_cast<Stage>(stage));
            }
        }
        if (listings == Listings::yes) {
            executable.listings = listings_of(context, which);
        }
        result.push_back(std::move(executable));
    }
    return result;
}

} // namespace

Result<std::vector<Executable>> executables(Backend& backend, Source& source, const PsoDesc& desc, Listings listings) {
    auto& vulkan = static_cast<VulkanBackend&>(backend);
    if (const Result<> enabled = vulkan.context().enabled.require("shader statistics", "pipelineExecutableInfo");
        !enabled) {
        return enabled.error();
    }
    // The shaders, then the layout, then the pass. Holding the assets keeps their bytes alive.
    std::vector<Result<Asset>> assets;
    assets.reserve(desc.program.stages.size() + 2);
    for (const ShaderStage& stage : desc.program.stages) {
        assets.push_back(source.shader(stage));
    }
    assets.push_back(desc.layout ? source.layout(desc.layout) : Asset{});
    assets.push_back(desc.targets.pass ? source.pass(desc.targets.pass) : Asset{});
    std::vector<Input> inputs;
    for (const Result<Asset>& asset : assets) {
        if (!asset) {
            return asset.error();
        }
        inputs.push_back({asset->bytes, asset->native});
    }
    const std::size_t stages = desc.program.stages.size();
    const CreateInfo info{
        .desc = desc, .shaders = std::span(inputs).first(stages), .layout = inputs[stages], .pass = inputs[stages + 1]};
    if (const Result<> fitting = vulkan.fits(info); !fitting) {
        return fitting.error();
    }
    const Result<Created> created = vulkan.create_with(
        info, VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR |
                  (listings == Listings::yes ? VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR : 0));
    if (!created) {
        return created.error();
    }
    std::vector<Executable> result = executables_of(vulkan.context(), pipeline(created->pipeline), listings);
    vulkan.destroy(created->pipeline);
    return result;
}

} // namespace pso::vulkan
