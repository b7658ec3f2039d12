#include "headless/selection.hpp"

#include "vulkan/chain.hpp"
#include "vulkan/results.hpp"

#include <algorithm>
#include <cstring>
#include <iterator>
#include <utility>

namespace pso::headless {
namespace {

using vulkan::words;

/// These need a window system's instance extensions, and change no pipeline.
constexpr std::string_view presentation = "swapchain present display hdr_metadata full_screen low_latency";

/// Extensions that pipelines can need and that neither a feature struct nor a SPIR-V table leads to.
constexpr std::string_view plain_extensions =
    "VK_EXT_blend_operation_advanced VK_EXT_depth_range_unrestricted VK_EXT_discard_rectangles "
    "VK_EXT_load_store_op_none VK_EXT_pipeline_creation_feedback VK_EXT_sample_locations VK_EXT_sampler_filter_minmax "
    "VK_KHR_create_renderpass2 VK_KHR_depth_stencil_resolve VK_KHR_push_descriptor VK_KHR_sampler_mirror_clamp_to_edge "
    "VK_KHR_pipeline_library VK_KHR_spirv_1_4 VK_GOOGLE_decorate_string VK_GOOGLE_hlsl_functionality1 "
    "VK_GOOGLE_user_type VK_AMD_gcn_shader "
    "VK_AMD_gpu_shader_half_float VK_AMD_gpu_shader_int16 VK_AMD_shader_ballot VK_AMD_shader_explicit_vertex_parameter "
    "VK_AMD_shader_image_load_store_lod VK_AMD_shader_trinary_minmax VK_AMD_texture_gather_bias_lod";

/// Parts of the names that `everything` leaves off: they serve debuggers or other commands, slow the device, or exclude
/// another feature.
constexpr std::string_view needless =
    "CaptureReplay MultiDevice RobustBufferAccess fragmentDensityMap density_map "
    "primitivesGeneratedQuery sampler2DViewOf3D sparse VK_EXT_buffer_device_address "
    "opacity_micromap micromap pipelineBinaries shaderObject shaderModuleIdentifier hostImageCopy";

bool mentions(std::string_view name, std::string_view list) {
    const std::vector<std::string_view> parts = words(list);
    return std::any_of(parts.begin(), parts.end(),
                       [name](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

/// The driver itself lists its extensions, so any of those is known.
bool is_known(std::string_view name) {
    return name.starts_with("VK_") || std::ranges::any_of(vulkan::feature_structs, [name](const auto& owner) {
               const std::vector<std::string_view> members = words(owner.members);
               return std::ranges::find(members, name) != members.end();
           });
}

bool is_cross_vendor(std::string_view extension) {
    return extension.starts_with("VK_KHR_") || extension.starts_with("VK_EXT_");
}

} // namespace

Selection::Selection(VkPhysicalDevice gpu, std::uint32_t minor, const DeviceOptions& options)
    : without_(options.without.begin(), options.without.end()),
      wanted_(options.features.begin(), options.features.end()) {
    query(gpu, minor);
    for (const std::string& name : options.features) {
        if (!mentions(name, presentation) && !choose(name)) {
            (is_known(name) ? missing_ : unknown_).push_back(name);
        }
    }
    if (options.everything) {
        choose_everything();
    }
    choose("VK_KHR_portability_subset"); // A device that has it demands it.
}

void Selection::query(VkPhysicalDevice gpu, std::uint32_t minor) {
    for (const VkExtensionProperties& extension : vulkan::enumerate<VkExtensionProperties>(
             [gpu](auto... out) { return vkEnumerateDeviceExtensionProperties(gpu, nullptr, out...); })) {
        if (!without_.contains(extension.extensionName)) {
            offered_extensions_.emplace(extension.extensionName);
        }
    }
    for (const vulkan::FeatureStruct& owner : vulkan::feature_structs) {
        Offer offer{.owner = &owner, .members = words(owner.members)};
        const bool is_base = owner.type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
        if (owner.core != 0 && owner.core <= minor) {
            // From 1.2 on, the structs of whole versions hold these features, and the two kinds must not be mixed.
            const bool is_whole_version = owner.core > 1 && owner.extensions.empty();
            if (!is_base && is_whole_version != (minor > 1)) {
                continue;
            }
        } else {
            for (const std::string_view extension : words(owner.extensions)) {
                offer.extension = offered_extensions_.contains(extension) ? extension : offer.extension;
            }
            if (offer.extension.empty()) {
                continue;
            }
        }
        offer.offered.type = offer.chosen.type = static_cast<VkStructureType>(owner.type);
        VkPhysicalDeviceFeatures2 features{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                                           .pNext = is_base ? nullptr : &offer.offered};
        vkGetPhysicalDeviceFeatures2(gpu, &features);
        if (is_base) {
            std::memcpy(offer.offered.values.data(), &features.features, sizeof(features.features));
        }
        offers_.push_back(std::move(offer));
    }
}

void Selection::choose_everything() {
    std::vector<std::string_view> names = words(plain_extensions);
    for (const Offer& offer : offers_) {
        if (offer.owner->for_pipelines && (offer.extension.empty() || is_cross_vendor(offer.extension))) {
            names.insert(names.end(), offer.members.begin(), offer.members.end());
        }
    }
    const auto add_extensions = [&names](const auto& table) {
        for (const auto& row : table) {
            const std::vector<std::string_view> needs = words(row.needs);
            std::copy_if(needs.begin(), needs.end(), std::back_inserter(names), is_cross_vendor);
        }
    };
    add_extensions(vulkan::spirv_capabilities);
    add_extensions(vulkan::spirv_extensions);
    for (const std::string_view name : names) {
        if (!mentions(name, needless) && !mentions(name, vulkan::code_changing_features)) {
            choose(name);
        }
    }
}

bool Selection::choose(std::string_view name) {
    if (chosen_.contains(name)) {
        return true;
    }
    if (const auto extension = offered_extensions_.find(name); extension != offered_extensions_.end()) {
        extensions_.push_back(extension->c_str());
    } else if (without_.contains(name) || !choose_feature(name)) {
        return false;
    }
    chosen_.emplace(name);
    for (const vulkan::Dependency& dependency : vulkan::dependencies) {
        if (dependency.name == name) {
            for (const std::string_view needed : words(dependency.needs)) {
                choose(needed);
            }
        }
    }
    return true;
}

bool Selection::choose_feature(std::string_view name) {
    const auto position_in = [name](const Offer& offer) {
        return static_cast<std::size_t>(std::ranges::find(offer.members, name) - offer.members.begin());
    };
    // Unrelated extensions may have a feature of the same name.
    const auto preference = [&](const Offer& offer) {
        const std::size_t position = position_in(offer);
        if (position == offer.members.size() || offer.offered.values[position] == VK_FALSE) {
            return 0;
        }
        return wanted_.contains(offer.extension)  ? 4
               : offer.extension.empty()          ? 3
               : is_cross_vendor(offer.extension) ? 2
                                                  : 1;
    };
    Offer& best = *std::ranges::max_element(offers_, {}, preference);
    if (preference(best) == 0) {
        return false;
    }
    best.chosen.values[position_in(best)] = VK_TRUE;
    return best.extension.empty() || choose(best.extension);
}

void Selection::fill(VkDeviceCreateInfo& info) {
    info.enabledExtensionCount = vulkan::count_of(extensions_);
    info.ppEnabledExtensionNames = extensions_.data();
    void* chain = nullptr;
    for (Offer& offer : offers_) {
        if (offer.chosen.values != AnyFeatures{}.values) {
            offer.chosen.next = std::exchange(chain, &offer.chosen);
        }
    }
    info.pNext = chain;
}

} // namespace pso::headless
