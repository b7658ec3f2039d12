#include "tool/vulkan/recipes.hpp"

#include "key/format_traits.hpp"
#include "key/names.hpp"
#include "tool/arena.hpp"
#include "tool/list/settings.hpp"
#include "tool/vulkan/vocabulary.hpp"
#include "vulkan/registry.hpp"

#include <spdlog/fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <set>

namespace pso::tool {
namespace {

using Words = std::span<const vocabulary::Word>;

std::uint32_t whole32(const JsonNode& in) {
    return static_cast<std::uint32_t>(in.whole(std::numeric_limits<std::uint32_t>::max()));
}

std::uint32_t whole32_or(const JsonNode& in, std::string_view name, std::uint32_t otherwise) {
    return in.find(name) != nullptr ? whole32(in.at(name)) : otherwise;
}

float real_or(const JsonNode& in, std::string_view name, float otherwise) {
    return in.find(name) != nullptr ? static_cast<float>(std::clamp(in.at(name).number(), -1e38, 1e38)) : otherwise;
}

std::span<const JsonNode> many(const JsonNode& in, std::string_view name) {
    return in.find(name) != nullptr ? in.at(name).one_or_many() : std::span<const JsonNode>();
}

/// A word, or Vulkan's number for a value that has none here.
std::uint32_t word_value(const JsonNode& in, Words words) {
    if (in.is_number()) {
        return static_cast<std::uint32_t>(in.whole(std::numeric_limits<std::int32_t>::max()));
    }
    std::vector<std::string_view> names;
    for (const vocabulary::Word& word : words) {
        names.push_back(word.name);
    }
    return words[in.choice(names)].value;
}

template <class Enum>
Enum word_or(const JsonNode& in, std::string_view name, Words words, Enum otherwise) {
    return in.find(name) != nullptr ? static_cast<Enum>(word_value(in.at(name), words)) : otherwise;
}

/// One word or an array of them; none if the member is missing.
VkFlags flag_words(const JsonNode& in, std::string_view name, Words words) {
    VkFlags flags = 0;
    for (const JsonNode& flag : many(in, name)) {
        flags |= word_value(flag, words);
    }
    return flags;
}

VkFlags required_flags(const JsonNode& in, std::string_view name, Words words) {
    const VkFlags flags = flag_words(in, name, words);
    if (flags == 0) {
        in.at(name).mistake("expected at least one");
    }
    return flags;
}

// Layouts.

VkSamplerCreateInfo typed_sampler(const JsonNode& in) {
    in.allow_only({"mag_filter", "min_filter", "mipmap_mode", "address_u", "address_v", "address_w", "lod_bias",
                   "max_anisotropy", "compare", "min_lod", "max_lod", "border_color", "unnormalized"});
    const auto address = [&](std::string_view name) {
        return word_or(in, name, vocabulary::address_modes, VK_SAMPLER_ADDRESS_MODE_REPEAT);
    };
    const JsonNode* const compare = in.find("compare");
    return {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
            .magFilter = word_or(in, "mag_filter", vocabulary::filters, VK_FILTER_NEAREST),
            .minFilter = word_or(in, "min_filter", vocabulary::filters, VK_FILTER_NEAREST),
            .mipmapMode = word_or(in, "mipmap_mode", vocabulary::filters, VK_SAMPLER_MIPMAP_MODE_NEAREST),
            .addressModeU = address("address_u"),
            .addressModeV = address("address_v"),
            .addressModeW = address("address_w"),
            .mipLodBias = real_or(in, "lod_bias", 0),
            .anisotropyEnable = in.find("max_anisotropy") != nullptr,
            .maxAnisotropy = real_or(in, "max_anisotropy", 0),
            .compareEnable = compare != nullptr,
            .compareOp = static_cast<VkCompareOp>(compare != nullptr ? compare->choice(key::names(Compare{})) : 0),
            .minLod = real_or(in, "min_lod", 0),
            .maxLod = real_or(in, "max_lod", 0),
            .borderColor = word_or(in, "border_color", vocabulary::border_colors, VkBorderColor{}),
            .unnormalizedCoordinates = in.find("unnormalized") != nullptr && in.at("unnormalized").boolean()};
}

class LayoutReader {
public:
    Bytes read(const JsonNode& in) {
        in.allow_only({"sets", "push_constants", "flags"});
        const auto sets = arena_.map(in.find("sets") != nullptr ? in.at("sets").elements() : many(in, "sets"),
                                     [&](const JsonNode& item) { return set(item); });
        VkFlags pushed = 0;
        const auto ranges =
            arena_.map(many(in, "push_constants"), [&](const JsonNode& item) { return range(item, pushed); });
        return lists::checked(
            vulkan::layout_recipe(
                {.sets = sets,
                 .push_constants = ranges,
                 .flags = flag_words(in, "flags", vocabulary::layout_flags),
                 .sampler = [&](VkSampler handle) { return &samplers_.at(std::bit_cast<std::uint64_t>(handle) - 1); }}),
            in);
    }

private:
    static VkPushConstantRange range(const JsonNode& in, VkFlags& stages_so_far) {
        in.allow_only({"stages", "offset", "size"});
        const VkPushConstantRange range{required_flags(in, "stages", vocabulary::shader_stages),
                                        whole32_or(in, "offset", 0), whole32(in.at("size"))};
        if (range.size == 0 || range.size % 4 != 0 || range.offset % 4 != 0) {
            in.mistake("the offset and the size must be multiples of 4, and the size more than 0");
        }
        if ((std::exchange(stages_so_far, stages_so_far | range.stageFlags) & range.stageFlags) != 0) {
            in.at("stages").mistake("a stage can be in only one range");
        }
        return range;
    }

    VkDescriptorSetLayoutBinding binding(const JsonNode& in, std::uint32_t position) {
        in.allow_only({"binding", "type", "count", "stages", "flags", "samplers"});
        const auto handles = arena_.map(many(in, "samplers"), [&](const JsonNode& item) {
            samplers_.push_back(typed_sampler(item));
            return std::bit_cast<VkSampler>(std::uint64_t{samplers_.size()});
        });
        const auto type = static_cast<VkDescriptorType>(word_value(in.at("type"), vocabulary::descriptor_types));
        const std::uint32_t count = whole32_or(in, "count", std::max(count_of(handles), 1U));
        if (!handles.empty() && (handles.size() != count || type > VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER)) {
            in.at("samplers").mistake("expected one for each descriptor of a sampler or combined_image_sampler");
        }
        return {whole32_or(in, "binding", position), type, count,
                required_flags(in, "stages", vocabulary::shader_stages), handles.data()};
    }

    /// An array of bindings, or an object with `bindings` and `flags`.
    VkDescriptorSetLayoutCreateInfo set(const JsonNode& in) {
        const bool plain = in.value().is_array();
        if (!plain) {
            in.allow_only({"bindings", "flags"});
        }
        const std::span<const JsonNode> items = plain ? in.elements() : many(in, "bindings");
        std::set<std::uint32_t> numbers;
        const auto bindings = arena_.map(items, [&](const JsonNode& item) {
            const VkDescriptorSetLayoutBinding made = binding(item, count_of(numbers));
            if (!numbers.insert(made.binding).second) {
                item.mistake(fmt::format("the set has binding {} already", made.binding));
            }
            return made;
        });
        const auto flags = arena_.map(
            items, [](const JsonNode& item) { return flag_words(item, "flags", vocabulary::binding_flags); });
        const auto* const flags_info = arena_.keep(VkDescriptorSetLayoutBindingFlagsCreateInfo{
            VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, count_of(flags), flags.data()});
        const bool flagged = std::any_of(flags.begin(), flags.end(), [](VkFlags bits) { return bits != 0; });
        return {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, flagged ? flags_info : nullptr,
                plain ? 0 : flag_words(in, "flags", vocabulary::set_flags), count_of(bindings), bindings.data()};
    }

    Arena arena_;
    std::vector<VkSamplerCreateInfo> samplers_; ///< A handle is a position here, counted from 1.
};

// Passes.

VkAttachmentDescription typed_attachment(const JsonNode& in) {
    in.allow_only(
        {"format", "samples", "load", "store", "stencil_load", "stencil_store", "initial_layout", "final_layout"});
    const JsonNode& format_name = in.at("format");
    const Format format = lists::checked(key::parse(key::Of<Format>{}, lists::scalar_text(format_name)), format_name);
    const std::uint32_t samples = whole32_or(in, "samples", 1);
    if (!std::has_single_bit(samples) || samples > 64) {
        in.at("samples").mistake("expected one of 1, 2, 4, 8, 16, 32, 64");
    }
    const VkImageLayout usual = key::is_depth_or_stencil(format) ? VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL
                                                                 : VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
    return {.format = static_cast<VkFormat>(format),
            .samples = static_cast<VkSampleCountFlagBits>(samples),
            .loadOp = word_or(in, "load", vocabulary::load_ops, VK_ATTACHMENT_LOAD_OP_DONT_CARE),
            .storeOp = word_or(in, "store", vocabulary::store_ops, VK_ATTACHMENT_STORE_OP_STORE),
            .stencilLoadOp = word_or(in, "stencil_load", vocabulary::load_ops, VK_ATTACHMENT_LOAD_OP_DONT_CARE),
            .stencilStoreOp = word_or(in, "stencil_store", vocabulary::store_ops, VK_ATTACHMENT_STORE_OP_DONT_CARE),
            .initialLayout = word_or(in, "initial_layout", vocabulary::image_layouts, usual),
            .finalLayout = word_or(in, "final_layout", vocabulary::image_layouts, usual)};
}

class PassReader {
public:
    Bytes read(const JsonNode& in) {
        in.allow_only({"attachments", "subpasses", "dependencies", "correlated_views"});
        attachments_ = arena_.map(many(in, "attachments"), typed_attachment);
        subpasses_ = arena_.map(in.at("subpasses").one_or_many(), [&](const JsonNode& item) { return subpass(item); });
        if (subpasses_.empty()) {
            in.at("subpasses").mistake("expected at least one");
        }
        const auto dependencies =
            arena_.map(many(in, "dependencies"), [&](const JsonNode& item) { return dependency(item); });
        const auto masks =
            arena_.map(many(in, "subpasses"), [](const JsonNode& item) { return whole32_or(item, "view_mask", 0); });
        const auto unmasked = static_cast<std::size_t>(std::count(masks.begin(), masks.end(), 0U));
        if (unmasked != 0 && unmasked != masks.size()) {
            in.at("subpasses").mistake("either every subpass has a view_mask or none has");
        }
        const auto correlated = arena_.map(many(in, "correlated_views"), whole32);
        const VkRenderPassMultiviewCreateInfo views{.sType = VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO,
                                                    .subpassCount = count_of(masks),
                                                    .pViewMasks = masks.data(),
                                                    .correlationMaskCount = count_of(correlated),
                                                    .pCorrelationMasks = correlated.data()};
        return lists::checked(vulkan::pass_recipe(VkRenderPassCreateInfo{
                                  VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, unmasked == 0 ? &views : nullptr, 0,
                                  count_of(attachments_), attachments_.data(), count_of(subpasses_), subpasses_.data(),
                                  count_of(dependencies), dependencies.data()}),
                              in);
    }

private:
    /// An index, null for none, or an object with `attachment` and `layout`.
    VkAttachmentReference reference(const JsonNode& in, VkImageLayout usual) const {
        if (in.value().is_null()) {
            return {VK_ATTACHMENT_UNUSED, VK_IMAGE_LAYOUT_UNDEFINED};
        }
        const bool plain = !in.value().is_object();
        if (!plain) {
            in.allow_only({"attachment", "layout"});
        }
        const std::uint32_t index = whole32(plain ? in : in.at("attachment"));
        if (index >= attachments_.size()) {
            in.mistake(fmt::format("the pass has {} attachments, counted from 0", attachments_.size()));
        }
        const bool is_depth = key::is_depth_or_stencil(static_cast<Format>(attachments_[index].format));
        if (usual != VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL &&
            is_depth != (usual == VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL)) {
            in.mistake(fmt::format("attachment {} has a {} format", index, is_depth ? "depth or stencil" : "colour"));
        }
        return {index, plain ? usual : word_or(in, "layout", vocabulary::image_layouts, usual)};
    }

    VkSubpassDescription subpass(const JsonNode& in) {
        in.allow_only({"colors", "depth_stencil", "inputs", "resolves", "preserve", "view_mask"});
        const auto references = [&](std::string_view name, VkImageLayout usual) {
            return arena_.map(many(in, name), [&](const JsonNode& item) { return reference(item, usual); });
        };
        const auto inputs = references("inputs", VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
        const auto colors = references("colors", VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
        const auto resolves = references("resolves", VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL);
        const auto depth = references("depth_stencil", VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL);
        if (!resolves.empty() && resolves.size() != colors.size()) {
            in.at("resolves").mistake("expected one for each of the colors; null resolves nothing");
        }
        if (depth.size() > 1) {
            in.at("depth_stencil").mistake("expected one attachment");
        }
        const auto preserved = arena_.map(many(in, "preserve"), whole32);
        return {0,
                VK_PIPELINE_BIND_POINT_GRAPHICS,
                count_of(inputs),
                inputs.data(),
                count_of(colors),
                colors.data(),
                resolves.data(),
                depth.data(),
                count_of(preserved),
                preserved.data()};
    }

    VkSubpassDependency dependency(const JsonNode& in) const {
        in.allow_only({"src", "dst", "src_stages", "dst_stages", "src_access", "dst_access", "flags"});
        const auto end = [&](const JsonNode& subpass) {
            static constexpr vocabulary::Word external[] = {{"external", VK_SUBPASS_EXTERNAL}};
            return subpass.is_number() ? static_cast<std::uint32_t>(subpass.whole(subpasses_.size() - 1))
                                       : word_value(subpass, external);
        };
        return {end(in.at("src")),
                end(in.at("dst")),
                required_flags(in, "src_stages", vocabulary::pipeline_stages),
                required_flags(in, "dst_stages", vocabulary::pipeline_stages),
                flag_words(in, "src_access", vocabulary::accesses),
                flag_words(in, "dst_access", vocabulary::accesses),
                flag_words(in, "flags", vocabulary::dependency_flags)};
    }

    Arena arena_;
    std::span<const VkAttachmentDescription> attachments_;
    std::span<const VkSubpassDescription> subpasses_;
};

/// "VK_EXT_mesh_shader": capitals up to the second underscore.
std::string spell_extension(std::string name) {
    const std::size_t prefix = name.find('_', 3);
    for (std::size_t i = 0; i < name.size(); ++i) {
        const auto c = static_cast<unsigned char>(name[i]);
        name[i] = static_cast<char>(i < prefix ? std::toupper(c) : std::tolower(c));
    }
    return name;
}

} // namespace

Bytes read_vulkan_layout(const JsonNode& in) {
    return LayoutReader().read(in);
}

Bytes read_vulkan_pass(const JsonNode& in) {
    return PassReader().read(in);
}

std::string read_vulkan_feature(const JsonNode& in) {
    const std::string_view typed = key::trimmed(in.text());
    if (std::string extension = spell_extension(std::string(typed)); extension.starts_with("VK_")) {
        return extension;
    }
    // There are hundreds, so a mistake lists only those that start alike.
    std::set<std::string_view> similar;
    for (const vulkan::FeatureStruct& features : vulkan::feature_structs) {
        for (const std::string_view name : vulkan::words(features.members)) {
            if (same_name(name, typed)) {
                return std::string(name);
            }
            if (same_name(name.substr(0, 4), typed.substr(0, 4))) {
                similar.insert(name);
            }
        }
    }
    in.mistake(fmt::format("\"{}\" is not a Vulkan feature or extension, such as {}", typed,
                           similar.empty() ? "geometryShader or VK_EXT_mesh_shader"
                                           : fmt::to_string(fmt::join(similar, ", "))));
}

} // namespace pso::tool
