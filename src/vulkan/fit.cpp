#include "vulkan/fit.hpp"

#include "base/text.hpp"
#include "key/format_traits.hpp"
#include "key/names.hpp"
#include "registry/state.hpp"
#include "vulkan/extras.hpp"
#include "vulkan/recipe.hpp"
#include "vulkan/spirv_interface.hpp"
#include "vulkan/states.hpp"

#include <psocache/assert.hpp>

#include <algorithm>

namespace pso::vulkan {
namespace {

struct DescriptorKind {
    VkDescriptorType type;
    std::string_view name;
    /// What else a shader may declare a binding of this type as.
    std::array<std::optional<VkDescriptorType>, 2> serves{};
};

/// A type that is not here, such as a mutable one, may serve anything.
constexpr DescriptorKind descriptor_kinds[] = {
    {VK_DESCRIPTOR_TYPE_SAMPLER, "sampler"},
    {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
     "combined_image_sampler",
     {VK_DESCRIPTOR_TYPE_SAMPLER, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE}},
    {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, "sampled_image"},
    {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, "storage_image"},
    {VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, "uniform_texel_buffer"},
    {VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, "storage_texel_buffer"},
    {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, "uniform_buffer"},
    {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, "storage_buffer"},
    {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, "uniform_buffer_dynamic", {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER}},
    {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC, "storage_buffer_dynamic", {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER}},
    {VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT, "input_attachment"},
    {VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, "inline_uniform_block", {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER}},
    {VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR, "acceleration_structure"},
};

const DescriptorKind* kind_of(std::optional<VkDescriptorType> type) {
    const auto* const found = std::find_if(std::begin(descriptor_kinds), std::end(descriptor_kinds),
                                           [type](const DescriptorKind& kind) { return kind.type == type; });
    return found != std::end(descriptor_kinds) ? found : nullptr;
}

bool type_serves(VkDescriptorType given, const spirv::Descriptor& wanted) {
    const DescriptorKind* const kind = kind_of(given);
    return kind == nullptr || kind_of(wanted.type) == nullptr || wanted.type == given ||
           wanted.type == kind->serves[0] || wanted.type == kind->serves[1];
}

const BindingRecipe* binding_of(const LayoutRecipe& layout, const spirv::Descriptor& wanted) {
    if (wanted.set >= layout.sets.size()) {
        return nullptr;
    }
    const std::vector<BindingRecipe>& bindings = layout.sets[wanted.set].bindings;
    const auto found = std::partition_point(bindings.begin(), bindings.end(),
                                            [&](const BindingRecipe& one) { return one.binding < wanted.binding; });
    return found != bindings.end() && found->binding == wanted.binding ? &*found : nullptr;
}

/// The end of a sentence that starts "the shader uses this binding", or nothing if the binding serves.
std::optional<std::string> binding_misfit(const BindingRecipe* given, Stage stage, const spirv::Descriptor& wanted) {
    // Bindless shaders declare arrays for the largest device, and their layouts say how much of them this one has.
    constexpr VkDescriptorBindingFlags bindless =
        VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT | VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT;
    const bool any_count = given != nullptr && (given->flags & bindless) != 0;
    if (given == nullptr || (given->count == 0 && !any_count)) {
        return ", which the layout does not have";
    }
    if (!type_serves(given->type, wanted)) {
        return fmt::format(" as {}, and the layout has {}", kind_of(wanted.type)->name, kind_of(given->type)->name);
    }
    if ((given->stages & native_stage(stage)) == 0) {
        return ", which the layout does not give to that stage";
    }
    if (wanted.count > given->count && !any_count) {
        return fmt::format(" as an array of {}, and the layout has {}", wanted.count, given->count);
    }
    return std::nullopt;
}

Result<> fit_descriptors(const LayoutRecipe& layout, Stage stage, std::span<const spirv::Descriptor> used) {
    for (auto first = used.begin(); first != used.end();) {
        // Of the variables that share a binding, a shader may access only the one that matches it.
        const auto last = std::find_if(first, used.end(), [first](const spirv::Descriptor& one) {
            return one.set != first->set || one.binding != first->binding;
        });
        const BindingRecipe* const given = binding_of(layout, *first);
        if (std::all_of(first, last, [&](const auto& one) { return binding_misfit(given, stage, one).has_value(); })) {
            return make_error(Errc::invalid, "layout: the {} shader uses set {}, binding {}{}", key::name_of(stage),
                              first->set, first->binding, *binding_misfit(given, stage, *first));
        }
        first = last;
    }
    return {};
}

Result<> fit_push_constants(const LayoutRecipe& layout, Stage stage, const spirv::Interface& shader) {
    // A recipe has at most one range for a stage.
    const auto range = std::find_if(layout.push_constants.begin(), layout.push_constants.end(),
                                    [stage](const auto& one) { return (one.stageFlags & native_stage(stage)) != 0; });
    if (range == layout.push_constants.end()) {
        return !shader.has_push_constants
                   ? Result<>()
                   : make_error(Errc::invalid,
                                "layout: the {} shader uses push constants, and the layout gives it none",
                                key::name_of(stage));
    }
    const std::uint64_t given_end = std::uint64_t{range->offset} + range->size;
    for (const spirv::PushRange& used : shader.push_constants) {
        const std::uint64_t used_end = std::uint64_t{used.offset} + used.size;
        if (used.offset < range->offset || used_end > given_end) {
            return make_error(
                Errc::invalid,
                "layout: the {} shader uses push constant bytes {} to {}, and the layout gives it {} to {}",
                key::name_of(stage), used.offset, used_end - 1, range->offset, given_end - 1);
        }
    }
    return {};
}

/// With a descriptor heap, the stage's mappings take the place of a layout.
Result<> fit_mappings(const ShaderStage& stage, std::span<const spirv::Descriptor> used) {
    const Result<registry::State> state = registry::State::decode(stage.vulkan);
    const auto* const info = state ? state->find<registry::ShaderDescriptorSetAndBindingMappingInfoEXT>() : nullptr;
    const std::span mappings(info != nullptr ? info->pMappings : nullptr,
                             info != nullptr && info->pMappings != nullptr ? info->mappingCount : 0);
    for (const spirv::Descriptor& wanted : used) {
        const auto covers = [&wanted](const registry::DescriptorSetAndBindingMappingEXT& mapping) {
            return mapping.descriptorSet == wanted.set && wanted.binding >= mapping.firstBinding &&
                   wanted.binding - mapping.firstBinding < mapping.bindingCount;
        };
        if (state && std::ranges::none_of(mappings, covers)) {
            return make_error(Errc::invalid,
                              "program.stages: the {} shader uses set {}, binding {}, which has no mapping",
                              key::name_of(stage.stage), wanted.set, wanted.binding);
        }
    }
    return {};
}

Result<> fit_bindings(const PsoDesc& desc, const Result<LayoutRecipe>& layout, const ShaderStage& stage,
                      const spirv::Interface& shader) {
    if (!layout) {
        return uses_heaps(desc.program) ? fit_mappings(stage, shader.descriptors) : Result<>();
    }
    const Result<> descriptors = fit_descriptors(*layout, stage.stage, shader.descriptors);
    return descriptors ? fit_push_constants(*layout, stage.stage, shader) : descriptors;
}

/// Signed and unsigned integers are not told apart: programs mix them up, and the bits arrive all the same.
bool holds_integers(const spirv::Varying& varying) {
    return varying.number != spirv::Number::floating;
}

std::string_view numbers_of(const spirv::Varying& varying) {
    return holds_integers(varying) ? "integers" : "floats";
}

Result<> fit_attributes(std::span<const VertexAttribute> attributes, std::span<const spirv::Varying> inputs,
                        MissingAttributes missing) {
    for (const spirv::Varying& input : inputs) {
        const auto given = std::find_if(attributes.begin(), attributes.end(), [&](const VertexAttribute& one) {
            const bool takes_two = one.format >= Format::rgb64_uint && one.format <= Format::rgba64_float;
            return one.location == input.location || (takes_two && one.location + 1 == input.location);
        });
        if (given == attributes.end()) {
            if (missing == MissingAttributes::invalid) {
                return make_error(
                    Errc::invalid,
                    "vertex_input.attributes: the vertex shader reads location {}, which has no attribute",
                    input.location);
            }
        } else if (given->format <= Format::e5b9g9r9_float && key::is_integer(given->format) != holds_integers(input)) {
            return make_error(
                Errc::invalid,
                "vertex_input.attributes: the vertex shader reads {} at location {}, and the format is {}",
                numbers_of(input), input.location, key::name_of(given->format));
        }
    }
    return {};
}

/// An input that is wider than its output passes, since a shader may well use only the components that are there.
Result<> fit_stages(Stage writer, std::span<const spirv::Varying> outputs, Stage reader,
                    std::span<const spirv::Varying> inputs) {
    for (const spirv::Varying& input : inputs) {
        const spirv::Varying* given = nullptr;
        for (auto output = std::lower_bound(outputs.begin(), outputs.end(), spirv::Varying{.location = input.location});
             output != outputs.end() && output->location == input.location; ++output) {
            if ((output->components & input.components) != 0 &&
                (given == nullptr || holds_integers(*output) == holds_integers(input))) {
                given = &*output;
            }
        }
        if (given == nullptr) {
            return make_error(Errc::invalid,
                              "program.stages: the {} shader reads location {}, component {}, where the {} shader has "
                              "no output",
                              key::name_of(reader), input.location, std::countr_zero(input.components),
                              key::name_of(writer));
        }
        if (holds_integers(*given) != holds_integers(input)) {
            return make_error(
                Errc::invalid, "program.stages: the {} shader reads {} at location {}, where the {} shader writes {}",
                key::name_of(reader), numbers_of(input), input.location, key::name_of(writer), numbers_of(*given));
        }
    }
    return {};
}

} // namespace

Result<> check_fit(const PsoDesc& desc, std::span<const Input> shaders, ByteView layout,
                   MissingAttributes missing_attributes) {
    const std::vector<ShaderStage>& stages = desc.program.stages;
    PSOCACHE_ASSERT(shaders.size() == stages.size());
    // The extension hook may change any part of the create info.
    if (has_extension(desc)) {
        return {};
    }
    const Result<LayoutRecipe> recipe = decode_layout(layout);
    if (desc.program.kind == PipelineKind::ray_tracing) {
        for (std::size_t i = 0; i < stages.size(); ++i) {
            const Result<spirv::Interface> shader = spirv::read_interface(shaders[i].bytes, stages[i]);
            if (Result<> result = shader ? fit_bindings(desc, recipe, stages[i], *shader) : Result<>(); !result) {
                return result;
            }
        }
        return {};
    }
    Stage writer{};
    std::optional<std::vector<spirv::Varying>> written;
    using enum Stage;
    for (const Stage stage : {compute, task, mesh, vertex, tess_control, tess_evaluation, geometry, fragment}) {
        const auto found =
            std::find_if(stages.begin(), stages.end(), [stage](const ShaderStage& one) { return one.stage == stage; });
        // The driver never sees the fragment shader of a pipeline that does not rasterise.
        if (found == stages.end() || (stage == fragment && desc.state.raster.discard)) {
            continue;
        }
        Result<spirv::Interface> shader = spirv::read_interface(shaders[found - stages.begin()].bytes, *found);
        if (!shader) {
            written.reset();
            continue;
        }
        Result<> result = fit_bindings(desc, recipe, *found, *shader);
        if (result && stage == vertex && !desc.state.dynamic.has(Dynamic::vertex_input) &&
            parts_of(desc.program).has(Part::vertex_input)) {
            result = fit_attributes(desc.vertex_input.attributes, shader->inputs, missing_attributes);
        }
        if (result && written) {
            result = fit_stages(writer, *written, stage, shader->inputs);
        }
        if (!result) {
            return result;
        }
        writer = stage;
        written = shader->outputs_complete ? std::optional(std::move(shader->outputs)) : std::nullopt;
    }
    return {};
}

} // namespace pso::vulkan
