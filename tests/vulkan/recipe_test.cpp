#include "support/temp_dir.hpp"
#include "vulkan/chain.hpp"
#include "vulkan/recipe.hpp"
#include "vulkan/support/canvas.hpp"
#include "vulkan/support/rig.hpp"
#include "vulkan/support/spy.hpp"

#include <gmock/gmock.h>

namespace pso::test {
namespace {

constexpr VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;
constexpr VkShaderStageFlags in_fragment = VK_SHADER_STAGE_FRAGMENT_BIT;

Bytes golden_recipe(const std::string& name) {
    return read_file(PSOCACHE_SOURCE_DIR "/tests/golden/" + name + "-v1.recipe");
}

/// Immutable samplers, binding flags, a mutable binding, an unused set and push constants.
struct RichLayout {
    VkSamplerReductionModeCreateInfo reduction{VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO, nullptr,
                                               VK_SAMPLER_REDUCTION_MODE_MAX};
    VkSamplerCreateInfo sampler{.pNext = &reduction,
                                .magFilter = VK_FILTER_LINEAR,
                                .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER,
                                .mipLodBias = -0.5F,
                                .anisotropyEnable = VK_TRUE,
                                .maxAnisotropy = 4,
                                .maxLod = 8,
                                .borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE};
    std::array<VkSampler, 2> samplers{};
    std::array<VkDescriptorSetLayoutBinding, 3> bindings{{
        {7, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1000, in_fragment},
        {1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 2, in_fragment, samplers.data()},
        {2, VK_DESCRIPTOR_TYPE_MUTABLE_EXT, 1, in_fragment},
    }};
    std::array<VkDescriptorType, 2> types{VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER};
    std::array<VkMutableDescriptorTypeListEXT, 3> lists{{{}, {}, {2, types.data()}}};
    VkMutableDescriptorTypeCreateInfoEXT mutables{VK_STRUCTURE_TYPE_MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT, nullptr, 3,
                                                  lists.data()};
    std::array<VkDescriptorBindingFlags, 3> flags{VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT |
                                                  VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT};
    VkDescriptorSetLayoutBindingFlagsCreateInfo flags_info{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, &mutables, 3, flags.data()};
    std::array<VkDescriptorSetLayoutCreateInfo, 3> sets{
        {result_set,
         {},
         {{}, &flags_info, VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT, 3, bindings.data()}}};
    std::array<VkPushConstantRange, 2> ranges{{{VK_SHADER_STAGE_VERTEX_BIT, 0, 64}, {in_fragment, 64, 16}}};

    [[nodiscard]] Result<Bytes> recipe() const {
        return vulkan::layout_recipe(
            {.sets = sets, .push_constants = ranges, .sampler = [this](VkSampler) { return &sampler; }});
    }
};

/// Two views; a multisampled subpass that resolves, then one that reads the result.
struct FirstPass {
    std::array<VkAttachmentDescription, 4> attachments{{
        {.format = VK_FORMAT_R8G8B8A8_UNORM,
         .samples = VK_SAMPLE_COUNT_4_BIT,
         .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
         .finalLayout = general},
        {.format = VK_FORMAT_D32_SFLOAT,
         .samples = VK_SAMPLE_COUNT_4_BIT,
         .initialLayout = general,
         .finalLayout = general},
        {.format = VK_FORMAT_R8G8B8A8_UNORM,
         .samples = VK_SAMPLE_COUNT_1_BIT,
         .initialLayout = general,
         .finalLayout = general},
        {.format = VK_FORMAT_B8G8R8A8_SRGB,
         .samples = VK_SAMPLE_COUNT_1_BIT,
         .initialLayout = general,
         .finalLayout = general},
    }};
    std::array<VkAttachmentReference, 5> use{
        {{0, general}, {1, general}, {2, general}, {3, general}, {VK_ATTACHMENT_UNUSED}}};
    std::uint32_t preserved = 1;
    std::array<VkSubpassDescription, 2> subpasses{{{0, {}, 0, nullptr, 1, &use[0], &use[2], &use[1]},
                                                   {0, {}, 1, &use[2], 2, &use[3], nullptr, nullptr, 1, &preserved}}};
    VkSubpassDependency dependency{0,
                                   1,
                                   VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
                                   VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT,
                                   VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT,
                                   VK_ACCESS_INPUT_ATTACHMENT_READ_BIT,
                                   VK_DEPENDENCY_VIEW_LOCAL_BIT};
    std::array<std::uint32_t, 2> masks{3, 3};
    std::int32_t offset = -1;
    VkInputAttachmentAspectReference aspect{1, 0, VK_IMAGE_ASPECT_COLOR_BIT};
    VkRenderPassInputAttachmentAspectCreateInfo aspects{
        VK_STRUCTURE_TYPE_RENDER_PASS_INPUT_ATTACHMENT_ASPECT_CREATE_INFO, nullptr, 1, &aspect};
    VkRenderPassMultiviewCreateInfo views{
        VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO, &aspects, 2, masks.data(), 1, &offset, 1, masks.data()};

    [[nodiscard]] Result<Bytes> recipe() const {
        return vulkan::pass_recipe(
            VkRenderPassCreateInfo{{}, &views, 0, 4, attachments.data(), 2, subpasses.data(), 1, &dependency});
    }
};

/// Stencil layouts, a depth resolve, a shading rate attachment and a 64-bit barrier.
struct SecondPass {
    VkAttachmentDescriptionStencilLayout stencil{VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_STENCIL_LAYOUT, nullptr,
                                                 general, VK_IMAGE_LAYOUT_STENCIL_READ_ONLY_OPTIMAL};
    std::array<VkAttachmentDescription2, 4> attachments{{
        {.format = VK_FORMAT_R16G16B16A16_SFLOAT,
         .samples = VK_SAMPLE_COUNT_4_BIT,
         .initialLayout = general,
         .finalLayout = general},
        {.pNext = &stencil,
         .format = VK_FORMAT_D32_SFLOAT_S8_UINT,
         .samples = VK_SAMPLE_COUNT_4_BIT,
         .initialLayout = general,
         .finalLayout = general},
        {.format = VK_FORMAT_D32_SFLOAT_S8_UINT,
         .samples = VK_SAMPLE_COUNT_1_BIT,
         .initialLayout = general,
         .finalLayout = general},
        {.format = VK_FORMAT_R8_UINT,
         .samples = VK_SAMPLE_COUNT_1_BIT,
         .initialLayout = general,
         .finalLayout = general},
    }};
    VkAttachmentReferenceStencilLayout stencil_use{VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_STENCIL_LAYOUT, nullptr,
                                                   VK_IMAGE_LAYOUT_STENCIL_ATTACHMENT_OPTIMAL};
    std::array<VkAttachmentReference2, 4> use{{{{}, nullptr, 0, general},
                                               {{}, &stencil_use, 1, general},
                                               {{}, nullptr, 2, general},
                                               {{}, nullptr, 3, general}}};
    VkFragmentShadingRateAttachmentInfoKHR rate{
        VK_STRUCTURE_TYPE_FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR, nullptr, &use[3], {8, 8}};
    VkSubpassDescriptionDepthStencilResolve resolve{VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE, &rate,
                                                    VK_RESOLVE_MODE_MAX_BIT, VK_RESOLVE_MODE_SAMPLE_ZERO_BIT, &use[2]};
    VkSubpassDescription2 subpass{.pNext = &resolve,
                                  .viewMask = 5,
                                  .colorAttachmentCount = 1,
                                  .pColorAttachments = &use[0],
                                  .pDepthStencilAttachment = &use[1]};
    VkMemoryBarrier2 barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
                             nullptr,
                             VK_PIPELINE_STAGE_2_COPY_BIT,
                             VK_ACCESS_2_TRANSFER_WRITE_BIT,
                             VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT,
                             VK_ACCESS_2_SHADER_SAMPLED_READ_BIT};
    VkSubpassDependency2 dependency{.pNext = &barrier, .srcSubpass = VK_SUBPASS_EXTERNAL};

    [[nodiscard]] Result<Bytes> recipe() const {
        return vulkan::pass_recipe(VkRenderPassCreateInfo2{
            {}, nullptr, 0, 4, attachments.data(), 1, &subpass, 1, &dependency, 1, &subpass.viewMask});
    }
};

TEST(Recipe, TheBytesArePinned) {
    EXPECT_EQ(must(RichLayout().recipe()), golden_recipe("layout"));
    EXPECT_EQ(must(FirstPass().recipe()), golden_recipe("pass1"));
    EXPECT_EQ(must(SecondPass().recipe()), golden_recipe("pass2"));
    EXPECT_EQ(as_text(must(vulkan::layout_recipe({.sets = {&result_set, 1}}))),
              std::string_view("L\1\0\1\0\1\0\7\1\x20\0\0\0\0", 14));
}

TEST(Recipe, WhatVulkanIgnoresChangesNoByte) {
    RichLayout layout;
    layout.sampler.compareOp = VK_COMPARE_OP_GREATER;
    layout.bindings[0].pImmutableSamplers = reinterpret_cast<const VkSampler*>(std::uintptr_t{16});
    std::swap(layout.bindings[0], layout.bindings[1]);
    std::swap(layout.flags[0], layout.flags[1]);
    EXPECT_EQ(must(layout.recipe()), golden_recipe("layout"));
    SecondPass pass;
    pass.use[0].aspectMask = 0xbad;
    pass.dependency.srcStageMask = 0xbad;
    EXPECT_EQ(must(pass.recipe()), golden_recipe("pass2"));
}

TEST(Recipe, WhatCannotBeHeldOrContradictsItselfIsRefused) {
    const VkSamplerYcbcrConversionInfo conversion{VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO};
    RichLayout layout;
    EXPECT_TRUE(failed_with(vulkan::layout_recipe({.sets = layout.sets}), Errc::invalid, "set 2: LayoutInfo::sampler"));
    layout.bindings[0].binding = 1;
    EXPECT_TRUE(failed_with(layout.recipe(), Errc::invalid, "used twice"));
    layout.reduction.pNext = &conversion;
    EXPECT_TRUE(failed_with(layout.recipe(), Errc::unsupported, "VkSamplerYcbcrConversionInfo"));

    SecondPass pass;
    pass.use[2].attachment = 4;
    EXPECT_TRUE(failed_with(pass.recipe(), Errc::invalid, "does not have"));
    pass.rate.pNext = &conversion;
    EXPECT_TRUE(failed_with(pass.recipe(), Errc::unsupported, "VkSamplerYcbcrConversionInfo"));
}

template <class Decode>
void expect_only_whole_recipes(const Bytes& bytes, const Decode& decode) {
    EXPECT_EQ(must(encode(must(decode(bytes)))), bytes);
    for (std::size_t i = 0; i < bytes.size(); ++i) {
        EXPECT_TRUE(failed_with(decode(ByteView(bytes).first(i)), Errc::damaged)) << i;
        for (const std::byte value : {std::byte{0}, std::byte{0x7f}, std::byte{0xff}}) {
            Bytes changed = bytes;
            changed[i] = value;
            // Packs have the checksum; here a change need only stay in range.
            const auto decoded = decode(changed);
            EXPECT_TRUE(!decoded || encode(*decoded));
        }
    }
    Bytes other = bytes;
    other.emplace_back();
    EXPECT_TRUE(failed_with(decode(other), Errc::damaged, "to spare"));
    other[1] = std::byte{3};
    EXPECT_TRUE(failed_with(decode(other), Errc::newer_format, "version 3"));
    other.resize(vulkan::max_recipe_size + 1);
    EXPECT_TRUE(failed_with(decode(other), Errc::too_large));
}

TEST(Recipe, DamageIsCaught) {
    expect_only_whole_recipes(golden_recipe("layout"), vulkan::decode_layout);
    expect_only_whole_recipes(golden_recipe("pass1"), vulkan::decode_pass);
    expect_only_whole_recipes(golden_recipe("pass2"), vulkan::decode_pass);
    EXPECT_TRUE(
        failed_with(vulkan::decode_layout(golden_recipe("pass1")), Errc::damaged, "not a Vulkan layout recipe"));
}

TEST(Recipe, ASubpassGivesItsTargets) {
    const PassId id{.low = 1};
    EXPECT_EQ(must(vulkan::subpass_targets(id, golden_recipe("pass1"), 0)),
              (Targets{{Format::rgba8_unorm}, Format::d32_float, Format::undefined, 4, 3, id, 0}));
    EXPECT_EQ(must(vulkan::subpass_targets(id, golden_recipe("pass1"), 1)),
              (Targets{{Format::bgra8_srgb, Format::undefined}, {}, {}, 1, 3, id, 1}));
    EXPECT_EQ(must(vulkan::subpass_targets(id, golden_recipe("pass2"), 0)).stencil, Format::d32_float_s8_uint);
    EXPECT_TRUE(failed_with(vulkan::subpass_targets(id, golden_recipe("pass2"), 1), Errc::invalid, "no subpass 1"));
}

TEST(Recipe, TheDriverGetsWhatTheRecipeWasMadeFrom) {
    Rig rig(Driver::radv_null, {.everything = true, .validate = true});
    Spy spy(rig.device().config());
    std::vector<Bytes> seen;
    const auto record_pass = [&seen](auto real, auto device, auto* info, auto... rest) {
        seen.push_back(must(vulkan::pass_recipe(*info)));
        return real(device, info, rest...);
    };
    spy.replace<PFN_vkCreateRenderPass>("vkCreateRenderPass", record_pass);
    spy.replace<PFN_vkCreateRenderPass2>("vkCreateRenderPass2", record_pass);
    vulkan::LayoutRecipe layout;
    const RichLayout original;
    int samplers = 0;
    spy.replace<PFN_vkCreateSampler>("vkCreateSampler", [&](auto real, auto device, auto* info, auto... rest) {
        ++samplers;
        EXPECT_EQ(must(vulkan::layout_recipe({original.sets, original.ranges, 0, [info](VkSampler) { return info; }})),
                  golden_recipe("layout"));
        return real(device, info, rest...);
    });
    spy.replace<PFN_vkCreateDescriptorSetLayout>("vkCreateDescriptorSetLayout", [&](auto real, auto device, auto* info,
                                                                                    auto... rest) {
        const Bytes one =
            must(vulkan::layout_recipe({.sets = {info, 1}, .sampler = [&](VkSampler) { return &original.sampler; }}));
        layout.sets.push_back(must(vulkan::decode_layout(one)).sets.at(0));
        return real(device, info, rest...);
    });
    spy.replace<PFN_vkCreatePipelineLayout>(
        "vkCreatePipelineLayout", [&](auto real, auto device, auto* info, auto... rest) {
            layout.push_constants.assign(info->pPushConstantRanges,
                                         info->pPushConstantRanges + info->pushConstantRangeCount);
            seen.push_back(must(encode(layout)));
            return real(device, info, rest...);
        });
    rig.restart(spy.config);

    PsoDesc desc = plain_graphics();
    desc.layout = rig.source.add_layout(golden_recipe("layout"));
    for (const auto& [name, subpass] : {std::pair("pass1", 0U), std::pair("pass1", 1U), std::pair("pass2", 0U)}) {
        desc.targets =
            must(vulkan::subpass_targets(rig.source.add_pass(golden_recipe(name)), golden_recipe(name), subpass));
        EXPECT_TRUE(succeeded(rig.create(desc))) << name;
    }
    EXPECT_THAT(seen, testing::ElementsAre(golden_recipe("layout"), golden_recipe("pass1"), golden_recipe("pass2")));
    EXPECT_EQ(samplers, 1);
}

TEST(Recipe, WhatTheDeviceLacksIsNamed) {
    Rig rig(Driver::lavapipe, {.api_version = VK_API_VERSION_1_1});
    const auto refused = [&rig](AssetKind kind, const Bytes& recipe, std::string_view name) {
        EXPECT_TRUE(failed_with(rig.backend().prepare(kind, recipe), Errc::unsupported, name));
    };
    refused(AssetKind::layout, golden_recipe("layout"), "VK_EXT_descriptor_indexing");
    refused(AssetKind::pass, golden_recipe("pass1"), "multiview");
    refused(AssetKind::pass, golden_recipe("pass2"), "VK_KHR_create_renderpass2");
    refused(AssetKind::layout, must(vulkan::encode(vulkan::LayoutRecipe{.sets = std::vector<vulkan::SetRecipe>(99)})),
            "99 descriptor sets");
    refused(AssetKind::layout, must(vulkan::encode(vulkan::LayoutRecipe{.push_constants = {{in_fragment, 4096, 4}}})),
            "push constants");
    refused(AssetKind::layout,
            must(vulkan::encode(
                vulkan::LayoutRecipe{.sets = {{.bindings = {{0, VK_DESCRIPTOR_TYPE_SAMPLER, 5000000, in_fragment}}}}})),
            "5000000 samplers");
    FirstPass pass;
    pass.masks = {};
    pass.attachments[0].format = VK_FORMAT_R64G64B64A64_SFLOAT;
    refused(AssetKind::pass, must(pass.recipe()), "attachment 0");
}

TEST(Recipe, APlainImmutableSamplerNeedsNoExtension) {
    Rig rig(Driver::lavapipe, {.api_version = VK_API_VERSION_1_1});
    const auto prepare = [&rig](VkSamplerReductionMode reduction) {
        vulkan::BindingRecipe binding{0, VK_DESCRIPTOR_TYPE_SAMPLER, 1, in_fragment};
        binding.samplers = {{.reduction = reduction}};
        return rig.backend().prepare(AssetKind::layout,
                                     must(vulkan::encode(vulkan::LayoutRecipe{.sets = {{.bindings = {binding}}}})));
    };
    EXPECT_TRUE(succeeded(prepare(VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE)));
    EXPECT_TRUE(failed_with(prepare(VK_SAMPLER_REDUCTION_MODE_MIN), Errc::unsupported, "samplerFilterMinmax"));
}

TEST(Recipe, ASampleCountThatTheDeviceLacksIsRefusedOnceItsSpecificationForbidsIt) {
    Rig rig;
    FirstPass pass;
    pass.attachments[0].samples = pass.attachments[1].samples = VK_SAMPLE_COUNT_16_BIT;
    const Bytes recipe = must(pass.recipe());
    PsoDesc desc = plain_graphics();
    desc.targets = must(vulkan::subpass_targets(rig.source.add_pass(recipe), recipe, 0));

    Spy spy(rig.device().config());
    std::uint32_t revision = 239;
    spy.replace<PFN_vkGetPhysicalDeviceProperties2>(
        "vkGetPhysicalDeviceProperties2", [&](auto real, auto gpu, auto* all) {
            real(gpu, all);
            all->properties.apiVersion = VK_MAKE_API_VERSION(0, 1, 3, revision);
        });
    rig.restart(spy.config);
    EXPECT_TRUE(succeeded(rig.create(desc)));
    revision = 240;
    rig.restart(spy.config);
    EXPECT_TRUE(failed_with(rig.create(desc), Errc::unsupported, "16 samples"));
}

TEST(Recipe, APassThatPresentsNeedsNoSwapchain) {
    Rig rig;
    FirstPass pass;
    pass.attachments[3].finalLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR;
    EXPECT_TRUE(succeeded(rig.backend().prepare(AssetKind::pass, must(pass.recipe()))));
}

TEST(Recipe, TargetsMustBeTheSubpassesOrLeftOut) {
    Rig rig;
    const Bytes recipe = must(vulkan::pass_recipe(Canvas::pass_info()));
    const PassId id = rig.source.add_pass(recipe);
    PsoDesc desc = plain_graphics();
    for (const auto& [targets, field] : std::vector<std::pair<Targets, std::string>>{
             {{.colors = {Format::r8_unorm}, .depth = Format::d32_float_s8_uint, .pass = id}, "targets.colors[0]"},
             {{.colors = {Format::rgba8_unorm}, .pass = id}, "targets.depth"},
             {{.samples = 4, .pass = id}, "targets.samples"},
             {{.pass = id, .subpass = 1}, "targets.subpass"}}) {
        desc.targets = targets;
        EXPECT_TRUE(failed_with(rig.create(desc), Errc::unsupported, field));
    }
    desc.targets = {.pass = id};
    Canvas canvas(rig.device());
    const Pixels pixels = canvas.paint_in_pass([&](VkCommandBuffer commands) {
        rig.backend().bind(vulkan::commands(commands), PipelineKind::graphics, must(rig.create(desc)).pipeline);
        canvas.draw_scene(commands);
    });
    EXPECT_TRUE(pixels == canvas.paint(must(rig.create(plain_graphics())).pipeline));
}

TEST(Recipe, TheEnginesOwnObjectsServeInstead) {
    Rig rig;
    // Another backend's objects are as foreign to this one as an engine's.
    const std::unique_ptr<Backend> engine = rig.new_backend();
    const auto made = [&engine](AssetKind kind, ByteView bytes) {
        return Input{.native = must(engine->prepare(kind, bytes))};
    };
    PsoDesc desc = plain_graphics();
    const Input shaders[] = {made(AssetKind::shader, spirv("plain.vert")),
                             made(AssetKind::shader, spirv("plain.frag"))};
    const CreateInfo info{.desc = desc,
                          .shaders = shaders,
                          .layout = made(AssetKind::layout, must(vulkan::layout_recipe({}))),
                          .pass = made(AssetKind::pass, must(vulkan::pass_recipe(Canvas::pass_info())))};
    desc.targets.pass = {.low = 1};
    rig.backend().destroy(must(rig.backend().create(info)).pipeline);
    desc.targets = {.pass = {.low = 1}};
    EXPECT_TRUE(failed_with(rig.backend().create(info), Errc::unsupported, "targets.colors"));
    for (const Input& shader : shaders) {
        engine->release(AssetKind::shader, shader.native);
    }
}

} // namespace
} // namespace pso::test
