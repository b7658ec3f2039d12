#include "vulkan/context.hpp"

#include "base/bytes.hpp"
#include "platform/process.hpp"
#include "vulkan/chain.hpp"
#include "vulkan/results.hpp"

#include <algorithm>

namespace pso::vulkan {
namespace {

// A function's name gives both its type and its place in the table.
#define PSO_INSTANCE_FUNCTION(name) reinterpret_cast<PFN_##name>(config.get_instance_proc_addr(config.instance, #name))
#define PSO_LOAD(name, suffix) vk.name = reinterpret_cast<PFN_##name>(load(#name, suffix))

constexpr auto divisor_properties_khr = static_cast<VkStructureType>(1000525000);
constexpr auto portability_properties = static_cast<VkStructureType>(1000163001);

bool offers(const Config& config, std::string_view extension) {
    const auto list = PSO_INSTANCE_FUNCTION(vkEnumerateDeviceExtensionProperties);
    const auto offered =
        enumerate<VkExtensionProperties>([&](auto... out) { return list(config.physical_device, nullptr, out...); });
    return std::any_of(offered.begin(), offered.end(),
                       [extension](const VkExtensionProperties& one) { return one.extensionName == extension; });
}

/// Gives the SPIR-V capabilities that rest on a property their names.
void add_shader_properties(Enabled& enabled, const Properties& properties) {
    const auto operations = words("GroupNonUniform GroupNonUniformVote GroupNonUniformArithmetic GroupNonUniformBallot "
                                  "GroupNonUniformShuffle GroupNonUniformShuffleRelative GroupNonUniformClustered "
                                  "GroupNonUniformQuad");
    for (std::size_t bit = 0; bit < operations.size(); ++bit) {
        if ((properties.subgroup.supportedOperations >> bit & 1) != 0) {
            enabled.add(operations[bit]);
        }
    }
    const VkPhysicalDeviceFloatControlsProperties& f = properties.floats;
    const std::pair<std::string_view, VkBool32> controls[] = {
        {"DenormPreserve",
         f.shaderDenormPreserveFloat16 | f.shaderDenormPreserveFloat32 | f.shaderDenormPreserveFloat64},
        {"DenormFlushToZero",
         f.shaderDenormFlushToZeroFloat16 | f.shaderDenormFlushToZeroFloat32 | f.shaderDenormFlushToZeroFloat64},
        {"SignedZeroInfNanPreserve", f.shaderSignedZeroInfNanPreserveFloat16 | f.shaderSignedZeroInfNanPreserveFloat32 |
                                         f.shaderSignedZeroInfNanPreserveFloat64},
        {"RoundingModeRTE",
         f.shaderRoundingModeRTEFloat16 | f.shaderRoundingModeRTEFloat32 | f.shaderRoundingModeRTEFloat64},
        {"RoundingModeRTZ",
         f.shaderRoundingModeRTZFloat16 | f.shaderRoundingModeRTZFloat32 | f.shaderRoundingModeRTZFloat64},
    };
    for (const auto& [name, supported] : controls) {
        if (supported != VK_FALSE) {
            enabled.add(name);
        }
    }
}

Identity identity_of(const Properties& properties, const Enabled& enabled) {
    Writer build;
    build.raw(std::as_bytes(std::span(properties.id.driverUUID)));
    build.text(properties.driver.driverName);
    build.text(properties.driver.driverInfo);
    build.fixed(properties.core.apiVersion);
    Writer features;
    for (const std::string_view name : words(code_changing_features)) {
        if (enabled.any(name)) {
            features.text(name);
        }
    }
    return {.api = "vulkan",
            .vendor_id = properties.core.vendorID,
            .device_id = properties.core.deviceID,
            .driver_id = static_cast<std::uint32_t>(properties.driver.driverID),
            .driver_version = properties.core.driverVersion,
            .driver_build = ContentHash::of(build.view()),
            .cache_uuid = std::to_array(properties.core.pipelineCacheUUID),
            .features = ContentHash::of(features.view()),
            .translated = platform::is_translated()};
}

} // namespace

PFN_vkGetDeviceProcAddr device_functions(const Config& config) {
    return config.get_device_proc_addr != nullptr ? config.get_device_proc_addr
                                                  : PSO_INSTANCE_FUNCTION(vkGetDeviceProcAddr);
}

Result<std::unique_ptr<const Context>> Context::open(const Config& config) {
    const std::pair<const char*, bool> required[] = {
        {"instance", config.instance != nullptr},
        {"physical_device", config.physical_device != nullptr},
        {"device", config.device != nullptr},
        {"get_instance_proc_addr", config.get_instance_proc_addr != nullptr},
        {"device_info", config.device_info != nullptr}};
    for (const auto& [name, given] : required) {
        if (!given) {
            return make_error(Errc::invalid, "Config::{} is not set", name);
        }
    }
    VkPhysicalDeviceProperties core{};
    PSO_INSTANCE_FUNCTION(vkGetPhysicalDeviceProperties)(config.physical_device, &core);
    if (std::min(config.api_version, core.apiVersion) < VK_API_VERSION_1_1 ||
        PSO_INSTANCE_FUNCTION(vkGetPhysicalDeviceProperties2) == nullptr) {
        return Error{Errc::unsupported, "the instance and the device must have Vulkan 1.1 or later"};
    }
    return {std::make_unique<const Context>(config, Enabled(*config.device_info, config.api_version, core.apiVersion))};
}

Context::Context(const Config& config, Enabled names)
    : device(config.device),
      enabled(std::move(names)),
      gpu_(config.physical_device),
      get_format_(PSO_INSTANCE_FUNCTION(vkGetPhysicalDeviceFormatProperties)) {
    if (config.allocator != nullptr) {
        allocator_ = *config.allocator;
    }
    query_properties(config);
    add_shader_properties(enabled, properties);
    query_robustness(config);
    query_formats();
    load_functions(config);
    info.name = properties.core.deviceName;
    info.identity = identity_of(properties, enabled);
    find_capabilities();
}

void Context::query_properties(const Config& config) {
    VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
    const auto ask = [&](auto& member, VkStructureType type, std::string_view needs) {
        if (enabled.any(needs)) {
            member.sType = type;
            prepend(all, member);
        }
    };
    Properties& p = properties;
    ask(p.id, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES, "");
    // Asked whether or not it is enabled, so that the identity does not depend on the engine's API version.
    ask(p.driver, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES,
        offers(config, "VK_KHR_driver_properties") ? "" : "VK_VERSION_1_2");
    ask(p.subgroup, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, "");
    ask(p.multiview, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTIVIEW_PROPERTIES, "");
    ask(p.floats, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES,
        "VK_VERSION_1_2 VK_KHR_shader_float_controls");
    ask(p.indexing, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_PROPERTIES,
        "VK_VERSION_1_2 VK_EXT_descriptor_indexing");
    ask(p.push, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PUSH_DESCRIPTOR_PROPERTIES_KHR,
        "VK_KHR_push_descriptor pushDescriptor");
    ask(p.subgroup_size, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES, "subgroupSizeControl");
    ask(p.conservative, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CONSERVATIVE_RASTERIZATION_PROPERTIES_EXT,
        "VK_EXT_conservative_rasterization");
    ask(p.streams, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_PROPERTIES_EXT, "VK_EXT_transform_feedback");
    ask(p.rate, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAGMENT_SHADING_RATE_PROPERTIES_KHR, "VK_KHR_fragment_shading_rate");
    ask(p.libraries, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_PROPERTIES_EXT,
        "graphicsPipelineLibrary");
    ask(p.mesh, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_PROPERTIES_EXT, "meshShader");
    ask(p.tracing, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_PROPERTIES_KHR, "rayTracingPipeline");
    ask(p.portability, portability_properties, "VK_KHR_portability_subset");
    ask(p.divisor,
        enabled.any("VK_EXT_vertex_attribute_divisor")
            ? VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VERTEX_ATTRIBUTE_DIVISOR_PROPERTIES_EXT
            : divisor_properties_khr,
        "vertexAttributeInstanceRateDivisor");
    PSO_INSTANCE_FUNCTION(vkGetPhysicalDeviceProperties2)(config.physical_device, &all);
    p.core = all.properties;
}

/// A pipeline may ask for any robustness that the device has, whether or not the engine has enabled it.
void Context::query_robustness(const Config& config) {
    if (!enabled.any("pipelineRobustness")) {
        return;
    }
    VkPhysicalDeviceFeatures2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
    VkPhysicalDeviceImageRobustnessFeatures first{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_ROBUSTNESS_FEATURES};
    VkPhysicalDeviceRobustness2FeaturesEXT second{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT};
    if (enabled.minor() >= 3 || offers(config, "VK_EXT_image_robustness")) {
        prepend(all, first);
    }
    if (offers(config, "VK_EXT_robustness2") || offers(config, "VK_KHR_robustness2")) {
        prepend(all, second);
    }
    PSO_INSTANCE_FUNCTION(vkGetPhysicalDeviceFeatures2)(gpu_, &all);
    for (const auto& [name, offered] : {std::pair("robustImageAccess", first.robustImageAccess),
                                        std::pair("robustBufferAccess2", second.robustBufferAccess2),
                                        std::pair("robustImageAccess2", second.robustImageAccess2)}) {
        if (offered != VK_FALSE) {
            enabled.add(fmt::format("{}{}", offered_prefix, name));
        }
    }
}

VkFormatProperties Context::ask_format(VkFormat format) const {
    VkFormatProperties support{};
    get_format_(gpu_, format, &support);
    return support;
}

void Context::query_formats() {
    for (std::size_t value = 1; value < core_formats_.size(); ++value) {
        core_formats_[value] = ask_format(static_cast<VkFormat>(value));
    }
    constexpr std::pair<Format, std::string_view> others[] = {
        {Format::argb4_unorm, "formatA4R4G4B4 VK_VERSION_1_3"},
        {Format::abgr4_unorm, "formatA4B4G4R4 VK_VERSION_1_3"},
        {Format{VK_FORMAT_R10X6_UNORM_PACK16}, ""},
        {Format{VK_FORMAT_R10X6G10X6_UNORM_2PACK16}, ""},
        {Format{VK_FORMAT_R10X6G10X6B10X6A10X6_UNORM_4PACK16}, ""},
        {Format{VK_FORMAT_R12X4_UNORM_PACK16}, ""},
        {Format{VK_FORMAT_R12X4G12X4_UNORM_2PACK16}, ""},
        {Format{1000470000}, "maintenance5"}, // A1B5G5R5
        {Format::a8_unorm, "maintenance5"},
    };
    for (const auto& [other, needs] : others) {
        if (enabled.any(needs)) {
            extension_formats_.emplace_back(other, ask_format(to<VkFormat>(other)));
        }
    }
}

const VkFormatProperties& Context::format(Format format) const {
    if (index(format) < core_formats_.size()) {
        return core_formats_[index(format)];
    }
    for (const auto& [known, support] : extension_formats_) {
        if (known == format) {
            return support;
        }
    }
    return core_formats_[index(Format::undefined)];
}

void Context::load_functions(const Config& config) {
    const auto get = device_functions(config);
    const auto load = [&](std::string name, const char* suffix) { return get(device, name.append(suffix).c_str()); };
    const char* const since_1_2 = enabled.minor() >= 2 ? "" : "KHR";
    const char* const since_1_3 = enabled.minor() >= 3 ? "" : "EXT";
    PSO_LOAD(vkCreateGraphicsPipelines, "");
    PSO_LOAD(vkCreateComputePipelines, "");
    PSO_LOAD(vkCreateRayTracingPipelinesKHR, "");
    PSO_LOAD(vkGetRayTracingShaderGroupHandlesKHR, "");
    PSO_LOAD(vkCreateDeferredOperationKHR, "");
    PSO_LOAD(vkGetDeferredOperationMaxConcurrencyKHR, "");
    PSO_LOAD(vkDeferredOperationJoinKHR, "");
    PSO_LOAD(vkGetDeferredOperationResultKHR, "");
    PSO_LOAD(vkDestroyDeferredOperationKHR, "");
    PSO_LOAD(vkDestroyPipeline, "");
    PSO_LOAD(vkCreateSamplerYcbcrConversion, "");
    PSO_LOAD(vkDestroySamplerYcbcrConversion, "");
    PSO_LOAD(vkCreatePipelineCache, "");
    PSO_LOAD(vkGetPipelineCacheData, "");
    PSO_LOAD(vkDestroyPipelineCache, "");
    PSO_LOAD(vkCreateShaderModule, "");
    PSO_LOAD(vkDestroyShaderModule, "");
    PSO_LOAD(vkCreateSampler, "");
    PSO_LOAD(vkDestroySampler, "");
    PSO_LOAD(vkGetDescriptorSetLayoutSupport, "");
    PSO_LOAD(vkCreateDescriptorSetLayout, "");
    PSO_LOAD(vkDestroyDescriptorSetLayout, "");
    PSO_LOAD(vkCreatePipelineLayout, "");
    PSO_LOAD(vkDestroyPipelineLayout, "");
    PSO_LOAD(vkCreateRenderPass, "");
    PSO_LOAD(vkDestroyRenderPass, "");
    PSO_LOAD(vkGetPipelineExecutablePropertiesKHR, "");
    PSO_LOAD(vkGetPipelineExecutableStatisticsKHR, "");
    PSO_LOAD(vkGetPipelineExecutableInternalRepresentationsKHR, "");
    PSO_LOAD(vkCmdBindPipeline, "");
    PSO_LOAD(vkCmdSetLineWidth, "");
    PSO_LOAD(vkCmdSetDepthBias, "");
    PSO_LOAD(vkCmdSetBlendConstants, "");
    PSO_LOAD(vkCmdSetDepthBounds, "");
    PSO_LOAD(vkCmdSetStencilCompareMask, "");
    PSO_LOAD(vkCmdSetStencilWriteMask, "");
    PSO_LOAD(vkCmdSetStencilReference, "");
    PSO_LOAD(vkCmdSetPatchControlPointsEXT, "");
    PSO_LOAD(vkCmdSetVertexInputEXT, "");
    PSO_LOAD(vkCmdSetLineStippleEXT, "");
    PSO_LOAD(vkCmdSetTessellationDomainOriginEXT, "");
    PSO_LOAD(vkCmdSetDepthClampEnableEXT, "");
    PSO_LOAD(vkCmdSetPolygonModeEXT, "");
    PSO_LOAD(vkCmdSetAlphaToCoverageEnableEXT, "");
    PSO_LOAD(vkCmdSetLogicOpEnableEXT, "");
    PSO_LOAD(vkCmdSetColorBlendEnableEXT, "");
    PSO_LOAD(vkCmdSetColorBlendEquationEXT, "");
    PSO_LOAD(vkCmdSetColorWriteMaskEXT, "");
    PSO_LOAD(vkCmdSetProvokingVertexModeEXT, "");
    PSO_LOAD(vkCmdSetLineRasterizationModeEXT, "");
    PSO_LOAD(vkCmdSetLineStippleEnableEXT, "");
    PSO_LOAD(vkCmdSetDepthClipNegativeOneToOneEXT, "");
    PSO_LOAD(vkCreateRenderPass2, since_1_2);
    PSO_LOAD(vkCmdSetCullMode, since_1_3);
    PSO_LOAD(vkCmdSetFrontFace, since_1_3);
    PSO_LOAD(vkCmdSetPrimitiveTopology, since_1_3);
    PSO_LOAD(vkCmdSetDepthTestEnable, since_1_3);
    PSO_LOAD(vkCmdSetDepthWriteEnable, since_1_3);
    PSO_LOAD(vkCmdSetDepthCompareOp, since_1_3);
    PSO_LOAD(vkCmdSetDepthBoundsTestEnable, since_1_3);
    PSO_LOAD(vkCmdSetStencilTestEnable, since_1_3);
    PSO_LOAD(vkCmdSetStencilOp, since_1_3);
    PSO_LOAD(vkCmdSetDepthBiasEnable, since_1_3);
    PSO_LOAD(vkCmdSetPrimitiveRestartEnable, since_1_3);
    if (vk.vkCmdSetLineStippleEXT == nullptr) {
        vk.vkCmdSetLineStippleEXT = reinterpret_cast<PFN_vkCmdSetLineStippleEXT>(
            load("vkCmdSetLineStipple", enabled.minor() >= 4 ? "" : "KHR"));
    }
    if (config.debug_utils) {
        set_name = PSO_INSTANCE_FUNCTION(vkSetDebugUtilsObjectNameEXT);
    }
}

#undef PSO_INSTANCE_FUNCTION
#undef PSO_LOAD

void Context::find_capabilities() {
    Capabilities& can = info.capabilities;
    for (const DynamicRow& row : dynamic_rows()) {
        if (enabled.any(row.needs)) {
            dynamic_states.add(row.state);
            if (row.folds && enabled.any(*row.folds)) {
                can.foldable.add(row.state);
            }
        }
    }
    for (const FlagRow& row : flag_rows()) {
        if (enabled.any(row.needs)) {
            program_flags.add(row.flag);
        }
    }
    can.hit_feedback = enabled.any("VK_VERSION_1_3 VK_EXT_pipeline_creation_feedback");
    if (can.hit_feedback) {
        const bool probes =
            properties.driver.driverID == VK_DRIVER_ID_MESA_TURNIP && enabled.any("pipelineCreationCacheControl");
        hit_reports = probes ? HitReports::probe_graphics : HitReports::feedback;
    }
    can.render_passes = true;
    can.mesh = features.mesh.on;
    can.vulkan_state = true;
    can.libraries = enabled.any("VK_KHR_pipeline_library");
    can.ray_tracing = features.ray_tracing.on;
    // Without independent interpolation, parts would work only where both shaders decorate their interface alike.
    can.fast_link = properties.libraries.graphicsPipelineLibraryFastLinking != VK_FALSE &&
                    properties.libraries.graphicsPipelineLibraryIndependentInterpolationDecoration != VK_FALSE;
    // Software drivers generate their code at the first draw, whatever the flags.
    can.quick_compile = properties.core.deviceType != VK_PHYSICAL_DEVICE_TYPE_CPU;
}

Result<Identity> identity(const Config& config) {
    const Result<std::unique_ptr<const Context>> context = Context::open(config);
    if (!context) {
        return context.error();
    }
    return (*context)->info.identity;
}

} // namespace pso::vulkan
