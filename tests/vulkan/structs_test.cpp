// The state that only Vulkan has. These tests walk the generated tables, so they cover each struct that is added there.
#include "key/field_text.hpp"
#include "registry/meaning.hpp"
#include "support/random_struct.hpp"
#include "support/results.hpp"
#include "support/samples.hpp"
#include "support/temp_dir.hpp"
#include "vulkan/recipe.hpp"

#include <psocache/list.hpp>
#include <psocache/vulkan.hpp>

#include <gmock/gmock.h>

#include <set>

namespace pso::test {
namespace {

using registry::Enumeration;
using registry::Role;

const VkSamplerYcbcrConversionCreateInfo* conversion_at(VkSamplerYcbcrConversion handle) {
    return static_cast<const VkSamplerYcbcrConversionCreateInfo*>(
        RandomStruct::conversion(std::bit_cast<registry::Handle>(handle)));
}

std::span<const registry::Enumerator> enumerators_of(Enumeration enumeration) {
    return registry::enumeration_table[static_cast<std::size_t>(enumeration)];
}

PsoDesc with_structs(const void* chain, PsoDesc desc = sample_desc(1)) {
    must(vulkan::add_structs(desc, chain));
    return desc;
}

Bytes through_a_list(const PsoDesc& desc) {
    List list;
    must(list.add(desc));
    const PsoDesc read = must(must(List::parse(list.serialize())).desc(0));
    EXPECT_EQ(must(digest(read)), must(digest(desc)));
    return registry::merged(registry::merged(read.program.vulkan, read.state.vulkan), read.program.stages[0].vulkan);
}

Bytes layout_with(const void* chain) {
    const VkSamplerCreateInfo sampler{.pNext = chain};
    VkSampler handle = VK_NULL_HANDLE;
    const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_SAMPLER, 1, VK_SHADER_STAGE_ALL, &handle};
    const VkDescriptorSetLayoutCreateInfo set{.bindingCount = 1, .pBindings = &binding};
    return must(vulkan::layout_recipe(
        {.sets = {&set, 1}, .sampler = [&](VkSampler) { return &sampler; }, .conversion = conversion_at}));
}

/// What a description or a recipe becomes with this struct in the chain of a create info of the type `base`.
Bytes stored(std::uint32_t base, const void* object) {
    const auto at = [&](VkStructureType type) { return base == type ? object : nullptr; };
    PsoDesc desc = base == VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO           ? sample_compute(1)
                   : base == VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR ? sample_link(1, {})
                                                                                    : sample_desc(1);
    switch (base) {
    case VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO:
        must(vulkan::add_structs(desc.program.stages[0], object, {.conversion = conversion_at}));
        return through_a_list(desc);
    case registry::DescriptorSetAndBindingMappingEXT::type: {
        const registry::DescriptorSetAndBindingMappingEXT mapping{.pNext = object};
        const registry::ShaderDescriptorSetAndBindingMappingInfoEXT info{.mappingCount = 1, .pMappings = &mapping};
        return stored(VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, &info);
    }
    case VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO: return layout_with(object);
    case VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_CREATE_INFO: {
        const VkSamplerYcbcrConversionCreateInfo conversion{.pNext = object};
        const registry::SamplerYcbcrConversionInfo info{.conversion = reinterpret_cast<std::uintptr_t>(&conversion)};
        return layout_with(&info);
    }
    case VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO: {
        const VkSubpassDescription subpass{};
        return must(
            vulkan::pass_recipe(VkRenderPassCreateInfo{.pNext = object, .subpassCount = 1, .pSubpasses = &subpass}));
    }
    case VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2:
    case VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_2:
    case VK_STRUCTURE_TYPE_SUBPASS_DEPENDENCY_2: {
        const VkSubpassDescription2 subpass{.pNext = at(VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_2)};
        const VkSubpassDependency2 dependency{.pNext = at(VK_STRUCTURE_TYPE_SUBPASS_DEPENDENCY_2)};
        return must(
            vulkan::pass_recipe(VkRenderPassCreateInfo2{.pNext = at(VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2),
                                                        .subpassCount = 1,
                                                        .pSubpasses = &subpass,
                                                        .dependencyCount = 1,
                                                        .pDependencies = &dependency}));
    }
    default: return through_a_list(with_structs(object, desc));
    }
}

TEST(Structs, EachIsReadBackAsItWasWritten) {
    const auto conversion = &RandomStruct::conversion;
    for (const registry::Struct& owner : registry::struct_table) {
        for (std::uint32_t seed = 0; seed < 20 && (owner.role == Role::stored || owner.role == Role::remainder);
             ++seed) {
            const RandomStruct random(owner, seed);
            registry::StateWriter writer;
            must(writer.add(random.object(), owner.bases[0], {.conversion = conversion}));
            const Bytes bytes = must(writer.bytes());
            const registry::State state = must(registry::State::decode(bytes));
            ASSERT_EQ(state.entries().size(), 1U) << owner.name;
            EXPECT_EQ(numbers_in(owner, state.entries()[0].object), numbers_in(owner, random.object())) << owner.name;
            EXPECT_THAT(settings_of(state).at(0).path, testing::StartsWith(std::string(owner.name)));
        }
    }
}

TEST(Structs, EachMemberChangesTheKeyOrTheRecipeWhereverItsStructMayStand) {
    std::size_t members = 0;
    for (const registry::Struct& owner : registry::struct_table) {
        // The flags have a test of their own, because some are only hints.
        if (owner.role != Role::stored || owner.type == registry::PipelineCreateFlags2CreateInfo::type) {
            continue;
        }
        for (std::uint32_t round = 0; round < 4 * owner.bases.size(); ++round) {
            const std::uint32_t base = owner.bases[round % owner.bases.size()];
            if (base == 0) {
                continue;
            }
            SCOPED_TRACE(std::string(owner.name) + " in " + std::to_string(base));
            const RandomStruct random(owner, round);
            const Bytes before = stored(base, random.object());
            for (const auto& [member, element] : random.numbers()) {
                const std::uint64_t bits = load(*member, element);
                store(*member, element, bits ^ 1);
                EXPECT_NE(stored(base, random.object()), before) << member->name;
                store(*member, element, bits);
                ++members;
            }
        }
    }
    EXPECT_GT(members, 500U);
}

TEST(Structs, EveryCreateFlagIsPartOfTheKeyUnlessItOnlySaysHowToCreate) {
    const Digest plain = must(digest(sample_link(1, {})));
    std::set<Digest> seen;
    for (const registry::Enumerator& bit : enumerators_of(Enumeration::PipelineCreateFlagBits2)) {
        const registry::PipelineCreateFlags2CreateInfo flags{.flags = bit.value};
        const Digest changed = must(digest(with_structs(&flags, sample_link(1, {}))));
        if (changed == plain) {
            EXPECT_THAT(std::string(bit.name), testing::ContainsRegex("DERIVATIVE|CAPTURE|FAIL"));
        } else {
            EXPECT_TRUE(seen.insert(changed).second) << bit.name;
        }
    }
    EXPECT_GT(seen.size(), 25U);
}

TEST(Structs, EveryDynamicStateIsPartOfTheKey) {
    std::set<Digest> seen{must(digest(sample_desc(1)))};
    for (const registry::Enumerator& enumerator : enumerators_of(Enumeration::DynamicState)) {
        const auto state = static_cast<VkDynamicState>(enumerator.value);
        const VkPipelineDynamicStateCreateInfo info{VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0, 1,
                                                    &state};
        // A description's viewports and scissors are dynamic unless it fixes them.
        EXPECT_EQ(seen.insert(must(digest(with_structs(&info)))).second, state > VK_DYNAMIC_STATE_SCISSOR)
            << enumerator.name;
    }
}

TEST(Structs, TheOrderOfAChainDoesNotCountAndMembersPrintByName) {
    registry::PipelineRobustnessCreateInfo robust{.images = 2};
    registry::DepthBiasRepresentationInfoEXT bias{.pNext = &robust, .depthBiasExact = VK_TRUE};
    const PsoDesc desc = with_structs(&bias);
    bias.pNext = nullptr;
    robust.pNext = &bias;
    EXPECT_EQ(with_structs(&robust), desc);
    std::string text;
    for (const key::FieldText& field : key::dump(desc)) {
        text += field.path + "=" + field.value + "\n";
    }
    EXPECT_THAT(text,
                testing::ContainsRegex("VkPipelineRobustnessCreateInfo.images.*IMAGE_BEHAVIOR_ROBUST_IMAGE_ACCESS"));
}

TEST(Structs, WhatCannotBeStoredIsRefusedByNameAndChangesNothing) {
    PsoDesc desc = sample_desc(1);
    for (const registry::Struct& owner : registry::struct_table) {
        if (owner.role == Role::refused) {
            const registry::Header header{owner.type, nullptr};
            EXPECT_TRUE(failed_with(vulkan::add_structs(desc, &header), Errc::unsupported, owner.name));
        }
    }
    const std::vector<std::uint32_t> many(registry::max_elements + 1);
    const registry::PipelineColorWriteCreateInfoEXT wide{.attachmentCount = static_cast<std::uint32_t>(many.size()),
                                                         .pColorWriteEnables = many.data()};
    EXPECT_TRUE(failed_with(vulkan::add_structs(desc, &wide), Errc::unsupported, "the limit is 4096"));
    EXPECT_EQ(desc, sample_desc(1));
    EXPECT_TRUE(failed_with(registry::State::decode(Bytes(registry::max_state_size + 1)), Errc::too_large, "65536"));
}

TEST(Structs, TheGoldenFilesStillSayTheSame) {
    const std::array<std::uint32_t, 2> locations{1, 0};
    const registry::SamplerCreateInfo sampler{.magFilter = VK_FILTER_LINEAR, .maxLod = 4};
    const registry::DescriptorSetAndBindingMappingEXT mapping{
        .firstBinding = 3, .bindingCount = 2, .resourceMask = 1, .sourceData = {.constantOffset = {64, 32, &sampler}}};
    const registry::ShaderDescriptorSetAndBindingMappingInfoEXT mappings{.mappingCount = 1, .pMappings = &mapping};
    const registry::RenderingAttachmentLocationInfo local{.colorAttachmentCount = 2,
                                                          .pColorAttachmentLocations = locations.data()};
    const registry::PipelineCreateFlags2CreateInfo flags{.pNext = &local, .flags = std::uint64_t{1} << 36};
    PsoDesc desc = with_structs(&flags);
    must(vulkan::add_structs(desc.program.stages[1], &mappings));
    PsoDesc part{
        .program = {.stages = {desc.program.stages[0]}, .flags = {ProgramFlag::library}, .parts = {Part::pre_raster}}};
    PsoDesc link = sample_link(1, {3, 2});
    link.program.ray_tracing.dynamic_stack_size = true;

    const std::array descs{desc, part, sample_library(2), link};
    const VkSamplerYcbcrConversionCreateInfo conversion{.format = VK_FORMAT_G8_B8R8_2PLANE_420_UNORM};
    const registry::SamplerYcbcrConversionInfo ycbcr{.conversion = reinterpret_cast<std::uintptr_t>(&conversion)};
    const registry::MultisampledRenderToSingleSampledInfoEXT resolved{
        .multisampledRenderToSingleSampledEnable = VK_TRUE, .rasterizationSamples = 4};
    const List golden = must(List::load(PSOCACHE_SOURCE_DIR "/tests/golden/v1-vulkan.psolist"));
    List today;
    for (std::size_t row = 0; row < descs.size(); ++row) {
        EXPECT_EQ(must(golden.desc(row)), must(canonical(descs[row])));
        must(today.add(descs[row]));
    }
    EXPECT_EQ(today.serialize(), golden.serialize());
    EXPECT_EQ(layout_with(&ycbcr), read_file(PSOCACHE_SOURCE_DIR "/tests/golden/layout-v2.recipe"));
    EXPECT_EQ(stored(VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_2, &resolved),
              read_file(PSOCACHE_SOURCE_DIR "/tests/golden/pass-v2.recipe"));
}

} // namespace
} // namespace pso::test
