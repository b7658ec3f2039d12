#include "vulkan/recipe.hpp"

#include "base/text.hpp"
#include "key/format_traits.hpp"
#include "registry/state.hpp"

#include <psocache/vulkan.hpp>

#include <algorithm>
#include <bit>
#include <type_traits>

namespace pso::vulkan {
namespace {

constexpr std::uint8_t recipe_version = 2;

template <class T, class Plain>
concept Is = std::is_same_v<std::remove_const_t<T>, Plain>;

// The members of each struct in the order of the format, for both writing and reading.
// clang-format off
void members(auto& io, Is<VkSamplerCreateInfo> auto& v) {
    io(v.flags, v.magFilter, v.minFilter, v.mipmapMode, v.addressModeU, v.addressModeV, v.addressModeW, v.mipLodBias,
       v.anisotropyEnable, v.maxAnisotropy, v.compareEnable, v.compareOp, v.minLod, v.maxLod, v.borderColor,
       v.unnormalizedCoordinates);
}
void members(auto& io, Is<SamplerRecipe> auto& v) { io(v.info, v.reduction); io.since_2(v.vulkan); }
void members(auto& io, Is<BindingRecipe> auto& v) {
    io(v.binding, v.type, v.count, v.stages, v.flags, v.samplers, v.mutable_types);
}
void members(auto& io, Is<SetRecipe> auto& v) { io(v.flags, v.bindings); io.since_2(v.vulkan); io.since_2(v.is_null); }
void members(auto& io, Is<VkPushConstantRange> auto& v) { io(v.stageFlags, v.offset, v.size); }
void members(auto& io, Is<LayoutRecipe> auto& v) { io(v.flags, v.sets, v.push_constants); }

void members(auto& io, Is<VkAttachmentDescription> auto& v) {
    io(v.flags, v.format, v.samples, v.loadOp, v.storeOp, v.stencilLoadOp, v.stencilStoreOp, v.initialLayout,
       v.finalLayout);
}
void members(auto& io, Is<StencilLayouts> auto& v) { io(v.initial, v.last); }
void members(auto& io, Is<AttachmentRecipe> auto& v) { io(v.description, v.stencil_layouts); io.since_2(v.vulkan); }
void members(auto& io, Is<Reference> auto& v) { io(v.attachment, v.layout, v.aspects, v.stencil_layout); }
void members(auto& io, Is<DepthResolve> auto& v) { io(v.target, v.depth_mode, v.stencil_mode); }
void members(auto& io, Is<RateAttachment> auto& v) { io(v.source, v.texel_size.width, v.texel_size.height); }
void members(auto& io, Is<SubpassRecipe> auto& v) {
    io(v.flags, v.view_mask, v.inputs, v.colors, v.resolves, v.depth, v.preserved, v.depth_resolve, v.shading_rate);
    io.since_2(v.vulkan);
}
void members(auto& io, Is<VkSubpassDependency> auto& v) {
    io(v.srcSubpass, v.dstSubpass, v.srcStageMask, v.dstStageMask, v.srcAccessMask, v.dstAccessMask, v.dependencyFlags);
}
void members(auto& io, Is<Barrier> auto& v) { io(v.src_stages, v.src_access, v.dst_stages, v.dst_access); }
void members(auto& io, Is<DependencyRecipe> auto& v) { io(v.dependency, v.view_offset, v.barrier); io.since_2(v.vulkan); }
void members(auto& io, Is<PassRecipe> auto& v) {
    io(v.version, v.flags, v.attachments, v.subpasses, v.dependencies, v.correlated_views, v.density_map);
    io.since_2(v.vulkan);
}
// clang-format on

struct RecipeWriter {
    std::uint8_t version = recipe_version;
    Writer out{};
    bool needs_2 = false;

    void operator()(const auto&... values) { (put(values), ...); }

    template <class T>
    void since_2(const T& value) {
        needs_2 = needs_2 || value != T{};
        if (version >= 2) {
            put(value);
        }
    }

    void put(const Bytes& bytes) { out.sized(bytes); }
    void put(bool value) { out.varint(value ? 1 : 0); }

    template <class T>
    void put(const std::vector<T>& list) {
        out.varint(list.size());
        for (const T& element : list) {
            put(element);
        }
    }

    template <class T>
    void put(const std::optional<T>& optional) {
        out.varint(optional ? 1 : 0);
        if (optional) {
            put(*optional);
        }
    }

    template <class T>
    void put(const T& value) {
        if constexpr (std::is_class_v<T>) {
            members(*this, value);
        } else if constexpr (sizeof(T) == 8) {
            out.varint(value);
        } else {
            out.varint(std::bit_cast<std::uint32_t>(value));
        }
    }
};

struct RecipeReader {
    Reader in;
    std::uint8_t version = 0;

    void operator()(auto&... values) { (get(values), ...); }

    void since_2(auto& value) {
        if (version >= 2) {
            get(value);
        }
    }

    void get(Bytes& bytes) {
        const ByteView view = in.sized();
        bytes.assign(view.begin(), view.end());
    }
    void get(bool& value) { value = number(1) != 0; }

    template <class T>
    void get(std::vector<T>& list) {
        // Grown one by one, so that memory follows the bytes that are really there.
        for (std::size_t left = in.count(); left > 0 && in.ok(); --left) {
            get(list.emplace_back());
        }
    }

    template <class T>
    void get(std::optional<T>& optional) {
        if (number(1) != 0) {
            get(optional.emplace(T{}));
        }
    }

    template <class T>
    void get(T& value) {
        if constexpr (std::is_class_v<T>) {
            members(*this, value);
        } else if constexpr (sizeof(T) == 8) {
            value = in.varint();
        } else {
            value = std::bit_cast<T>(number(std::is_enum_v<T> ? INT32_MAX : UINT32_MAX));
        }
    }

    std::uint32_t number(std::uint32_t most) {
        const std::uint64_t value = in.varint();
        if (value > most) {
            in.fail();
            return 0;
        }
        return static_cast<std::uint32_t>(value);
    }
};

/// What is wrong with the value, or null.
const char* flaw(const LayoutRecipe& layout) {
    for (const SetRecipe& set : layout.sets) {
        if (set.is_null && !set.bindings.empty()) {
            return "a null set has bindings";
        }
        const BindingRecipe* previous = nullptr;
        for (const BindingRecipe& binding : set.bindings) {
            if (previous != nullptr && previous->binding >= binding.binding) {
                return "a binding number is used twice in a set";
            }
            if (!binding.samplers.empty() && binding.samplers.size() != binding.count) {
                return "a binding has not one immutable sampler for each descriptor";
            }
            previous = &binding;
        }
    }
    VkShaderStageFlags stages = 0;
    for (const VkPushConstantRange& range : layout.push_constants) {
        if (range.size == 0 || (range.offset | range.size) % 4 != 0) {
            return "a push constant range is empty or not a multiple of 4";
        }
        if (range.stageFlags == 0 || (stages & range.stageFlags) != 0) {
            return "a push constant range has no stage, or one that another range has";
        }
        stages |= range.stageFlags;
    }
    return nullptr;
}

const char* flaw(const PassRecipe& pass, const SubpassRecipe& subpass) {
    const auto missing = [&pass](const Reference& one) {
        return one.used() && one.attachment >= pass.attachments.size();
    };
    const auto any_missing = [&missing](const auto& list) { return std::any_of(list.begin(), list.end(), missing); };
    if (any_missing(subpass.inputs) || any_missing(subpass.colors) || any_missing(subpass.resolves) ||
        missing(subpass.depth.value_or(Reference{})) ||
        (subpass.depth_resolve && missing(subpass.depth_resolve->target)) ||
        (subpass.shading_rate && missing(subpass.shading_rate->source)) ||
        missing(pass.density_map.value_or(Reference{})) ||
        std::any_of(subpass.preserved.begin(), subpass.preserved.end(),
                    [&pass](std::uint32_t one) { return one >= pass.attachments.size(); })) {
        return "a subpass names an attachment that the pass does not have";
    }
    if (!subpass.resolves.empty() && subpass.resolves.size() != subpass.colors.size()) {
        return "a subpass has not one resolve attachment for each colour";
    }
    if (pass.version == 1 && (subpass.depth_resolve || subpass.shading_rate || !subpass.vulkan.empty())) {
        return "a version 1 pass has what needs version 2";
    }
    if ((subpass.view_mask == 0) != (pass.subpasses.front().view_mask == 0)) {
        return "only some subpasses have a view mask";
    }
    return nullptr;
}

const char* flaw(const PassRecipe& pass) {
    if (pass.subpasses.empty() || pass.version < 1 || pass.version > 2) {
        return "the pass has no subpass, or no known version";
    }
    for (const AttachmentRecipe& attachment : pass.attachments) {
        if (!std::has_single_bit(static_cast<std::uint32_t>(attachment.description.samples))) {
            return "an attachment's sample count is not a power of two";
        }
    }
    for (const DependencyRecipe& one : pass.dependencies) {
        for (const std::uint32_t subpass : {one.dependency.srcSubpass, one.dependency.dstSubpass}) {
            if (subpass != VK_SUBPASS_EXTERNAL && subpass >= pass.subpasses.size()) {
                return "a dependency names a subpass that the pass does not have";
            }
        }
    }
    for (const SubpassRecipe& subpass : pass.subpasses) {
        if (const char* why = flaw(pass, subpass)) {
            return why;
        }
    }
    return nullptr;
}

Error oversized_recipe(std::size_t size) {
    return make_error(Errc::too_large, "the recipe has {} bytes, and the limit is {}", size, max_recipe_size);
}

template <class Recipe>
Result<Bytes> encode_as(std::uint8_t letter, const Recipe& recipe) {
    if (const char* why = flaw(recipe)) {
        return Error{Errc::invalid, why};
    }
    const auto write_as = [&](std::uint8_t version) {
        RecipeWriter writer{version};
        writer.out.fixed(letter);
        writer.out.fixed(version);
        writer(recipe);
        return writer;
    };
    RecipeWriter writer = write_as(1);
    if (writer.needs_2) {
        writer = write_as(2);
    }
    if (writer.out.size() > max_recipe_size) {
        return oversized_recipe(writer.out.size());
    }
    return std::move(writer.out).take();
}

template <class Recipe>
Result<Recipe> decode_as(std::uint8_t letter, const char* what, ByteView bytes) {
    if (bytes.size() > max_recipe_size) {
        return oversized_recipe(bytes.size());
    }
    RecipeReader reader{Reader(bytes)};
    const auto found = reader.in.fixed<std::uint8_t>();
    const auto version = reader.version = reader.in.fixed<std::uint8_t>();
    if (found != letter || version == 0) {
        return make_error(Errc::damaged, "the bytes are not a Vulkan {} recipe", what);
    }
    if (version > recipe_version) {
        return make_error(Errc::newer_format, "the {} recipe has version {}, and this library reads up to {}", what,
                          version, recipe_version);
    }
    Recipe recipe;
    reader(recipe);
    if (const char* why = reader.in.finished() ? flaw(recipe) : "it is cut short, or has bytes to spare") {
        return make_error(Errc::damaged, "the {} recipe is damaged: {}", what, why);
    }
    return recipe;
}

} // namespace

Result<Bytes> encode(const LayoutRecipe& layout) {
    return encode_as('L', layout);
}

Result<Bytes> encode(const PassRecipe& pass) {
    return encode_as('P', pass);
}

Bytes encode(const SamplerRecipe& sampler) {
    RecipeWriter writer;
    writer(sampler);
    return std::move(writer.out).take();
}

Result<LayoutRecipe> decode_layout(ByteView bytes) {
    return decode_as<LayoutRecipe>('L', "layout", bytes);
}

Result<PassRecipe> decode_pass(ByteView bytes) {
    return decode_as<PassRecipe>('P', "pass", bytes);
}

std::uint32_t implicit_samples(const SubpassRecipe& subpass) {
    const Result<registry::State> state = registry::State::decode(subpass.vulkan);
    const auto* const info = state ? state->find<registry::MultisampledRenderToSingleSampledInfoEXT>() : nullptr;
    return info != nullptr && info->multisampledRenderToSingleSampledEnable != VK_FALSE ? info->rasterizationSamples
                                                                                        : 0;
}

Targets targets_of(const PassRecipe& pass, std::uint32_t subpass) {
    const SubpassRecipe& recipe = pass.subpasses[subpass];
    Targets targets{
        .samples = std::max(implicit_samples(recipe), 1U), .view_mask = recipe.view_mask, .subpass = subpass};
    const auto format_of = [&](const Reference& reference) {
        if (!reference.used()) {
            return Format::undefined;
        }
        const VkAttachmentDescription& attachment = pass.attachments[reference.attachment].description;
        targets.samples = std::max<std::uint32_t>(targets.samples, attachment.samples);
        return static_cast<Format>(attachment.format);
    };
    for (const Reference& color : recipe.colors) {
        targets.colors.push_back(format_of(color));
    }
    const Format depth = format_of(recipe.depth.value_or(Reference{}));
    targets.depth = key::has_depth(depth) ? depth : Format::undefined;
    targets.stencil = key::has_stencil(depth) ? depth : Format::undefined;
    return targets;
}

bool has_attachments(const Targets& targets) {
    return targets.depth != Format::undefined || targets.stencil != Format::undefined ||
           std::any_of(targets.colors.begin(), targets.colors.end(),
                       [](Format one) { return one != Format::undefined; });
}

Result<Targets> subpass_targets(PassId pass, std::span<const std::byte> recipe, std::uint32_t subpass) {
    const Result<PassRecipe> decoded = decode_pass(recipe);
    if (!decoded) {
        return decoded.error();
    }
    if (subpass >= decoded->subpasses.size()) {
        return make_error(Errc::invalid, "targets.subpass: the pass has no subpass {}", subpass);
    }
    Targets targets = targets_of(*decoded, subpass);
    targets.pass = pass;
    if (targets.colors.empty() && !has_attachments(targets)) {
        targets.colors = {Format::undefined}; // No formats at all would mean that they were not given.
    }
    return targets;
}

} // namespace pso::vulkan
