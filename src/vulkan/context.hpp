#pragma once

#include "vulkan/enabled.hpp"
#include "vulkan/fit.hpp"
#include "vulkan/states.hpp"

#include <psocache/vulkan.hpp>

#include <volk.h>

#include <array>
#include <memory>
#include <optional>

namespace pso::vulkan {

/// A requirement that was looked up once, with its names kept for the message.
struct Feature {
    Feature(const Enabled& enabled, std::string_view any_of) : names(any_of), on(enabled.any(any_of)) {}

    /// A feature that only a device with the portability subset can lack.
    [[nodiscard]] static Feature portable(const Enabled& enabled, std::string_view name) {
        Feature feature(enabled, name);
        feature.on = feature.on || !enabled.any("VK_KHR_portability_subset");
        return feature;
    }

    std::string_view names;
    bool on;
};

/// What each creation has to ask about.
struct Features {
    const Enabled& all;
    Feature alpha_to_one{all, "alphaToOne"};
    Feature clip_control{all, "depthClipControl"};
    Feature conservative{all, "VK_EXT_conservative_rasterization"};
    Feature default_attributes{all, default_attribute_features};
    Feature depth_bias_clamp{all, "depthBiasClamp"};
    Feature depth_bounds{all, "depthBounds"};
    Feature depth_clamp{all, "depthClamp"};
    Feature depth_clip{all, "depthClipEnable"};
    Feature depth_unrestricted{all, "VK_EXT_depth_range_unrestricted"};
    Feature divisor{all, "vertexAttributeInstanceRateDivisor"};
    Feature divisor_zero{all, "vertexAttributeInstanceRateZeroDivisor"};
    Feature dual_source{all, "dualSrcBlend"};
    Feature dynamic_rendering{all, "dynamicRendering"};
    Feature fill_mode{all, "fillModeNonSolid"};
    Feature full_subgroups{all, "computeFullSubgroups"};
    Feature geometry{all, "geometryShader"};
    Feature independent_blend{all, "independentBlend"};
    Feature libraries{all, "graphicsPipelineLibrary"};
    Feature line_state{all, "VK_EXT_line_rasterization VK_KHR_line_rasterization VK_VERSION_1_4"};
    /// Indexed by `LineMode`.
    std::array<Feature, 4> line_modes{
        {{all, ""}, {all, "rectangularLines"}, {all, "bresenhamLines"}, {all, "smoothLines"}}};
    std::array<Feature, 4> line_stipples{{{all, "stippledRectangularLines"},
                                          {all, "stippledRectangularLines"},
                                          {all, "stippledBresenhamLines"},
                                          {all, "stippledSmoothLines"}}};
    Feature list_restart{all, "primitiveTopologyListRestart"};
    Feature logic_op{all, "logicOp"};
    Feature mesh{all, "meshShader"};
    Feature multi_viewport{all, "multiViewport"};
    Feature multiview{all, "multiview"};
    Feature multiview_geometry{all, "multiviewGeometryShader"};
    Feature multiview_mesh{all, "multiviewMeshShader"};
    Feature multiview_tessellation{all, "multiviewTessellationShader"};
    Feature patch_restart{all, "primitiveTopologyPatchListRestart"};
    Feature provoking_last{all, "provokingVertexLast"};
    Feature rate_attachment{all, "attachmentFragmentShadingRate"};
    Feature rate_pipeline{all, "pipelineFragmentShadingRate"};
    Feature rate_primitive{all, "primitiveFragmentShadingRate"};
    Feature ray_tracing{all, "rayTracingPipeline"};
    Feature sample_shading{all, "sampleRateShading"};
    Feature streams{all, "geometryStreams"};
    Feature subgroup_size{all, "subgroupSizeControl"};
    Feature task{all, "taskShader"};
    Feature tessellation{all, "tessellationShader"};
    Feature wide_lines{all, "wideLines"};

    Feature beyond_stride = Feature::portable(all, "vertexAttributeAccessBeyondStride");
    Feature constant_alpha = Feature::portable(all, "constantAlphaColorBlendFactors");
    Feature fans = Feature::portable(all, "triangleFans");
    Feature interpolation = Feature::portable(all, "shaderSampleRateInterpolationFunctions");
    Feature isolines = Feature::portable(all, "tessellationIsolines");
    Feature lod_bias = Feature::portable(all, "samplerMipLodBias");
    Feature point_mode = Feature::portable(all, "tessellationPointMode");
    Feature point_polygons = Feature::portable(all, "pointPolygons");
    Feature separate_stencil = Feature::portable(all, "separateStencilMaskRef");
};

/// Members whose extension is not enabled stay zero.
struct Properties {
    VkPhysicalDeviceProperties core{};
    VkPhysicalDeviceIDProperties id{};
    VkPhysicalDeviceDriverProperties driver{};
    VkPhysicalDeviceSubgroupProperties subgroup{};
    VkPhysicalDeviceMultiviewProperties multiview{};
    VkPhysicalDeviceFloatControlsProperties floats{};
    VkPhysicalDeviceDescriptorIndexingProperties indexing{};
    VkPhysicalDevicePushDescriptorPropertiesKHR push{};
    VkPhysicalDeviceSubgroupSizeControlProperties subgroup_size{};
    VkPhysicalDeviceConservativeRasterizationPropertiesEXT conservative{};
    VkPhysicalDeviceTransformFeedbackPropertiesEXT streams{};
    VkPhysicalDeviceFragmentShadingRatePropertiesKHR rate{};
    VkPhysicalDeviceGraphicsPipelineLibraryPropertiesEXT libraries{};
    VkPhysicalDeviceMeshShaderPropertiesEXT mesh{};
    /// The struct of either divisor extension: the later one adds the last member.
    struct {
        VkStructureType sType;
        void* pNext;
        std::uint32_t maxVertexAttribDivisor;
        VkBool32 supportsNonZeroFirstInstance;
    } divisor{};
    VkPhysicalDeviceRayTracingPipelinePropertiesKHR tracing{};
    /// Vulkan declares this one only among its provisional extensions.
    struct {
        VkStructureType sType;
        void* pNext;
        std::uint32_t minVertexInputBindingStrideAlignment;
    } portability{};
};

/// How to learn whether a creation was a hit in the driver's cache.
enum class HitReports : std::uint8_t {
    none,
    feedback,
    /// Turnip's feedback calls every graphics pipeline a hit, so each is first tried with compiling forbidden.
    probe_graphics,
};

[[nodiscard]] PFN_vkGetDeviceProcAddr device_functions(const Config& config);

/// The engine's device and all that is known about it. It never changes once opened, so any thread may read it.
class Context {
public:
    [[nodiscard]] static Result<std::unique_ptr<const Context>> open(const Config& config);

    Context(const Config& config, Enabled names);
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;

    [[nodiscard]] const VkAllocationCallbacks* allocator() const { return allocator_ ? &*allocator_ : nullptr; }
    [[nodiscard]] const VkPhysicalDeviceLimits& limits() const { return properties.core.limits; }
    /// Up to revision 239 the specification limits the sample counts of images, but not those of a render pass's
    /// attachments. A driver of that age must take such a pass and its pipelines, though nothing can draw with them.
    [[nodiscard]] bool passes_take_any_samples() const {
        return VK_API_VERSION_PATCH(properties.core.apiVersion) <= 239 &&
               properties.core.apiVersion < VK_MAKE_API_VERSION(0, 1, 4, 0);
    }
    /// All zero for a format that the device does not know.
    [[nodiscard]] const VkFormatProperties& format(Format format) const;
    /// Asks the driver, which is slower but serves for the formats of Y'CbCr conversions too.
    [[nodiscard]] VkFormatProperties ask_format(VkFormat format) const;

    VkDevice device;
    Enabled enabled;
    Features features{enabled};
    Properties properties;
    DynamicSet dynamic_states;
    Flags<ProgramFlag> program_flags;
    HitReports hit_reports = HitReports::none;
    DeviceInfo info;

    /// Only the functions that the backend calls are filled in, under their core names.
    VolkDeviceTable vk{};
    PFN_vkSetDebugUtilsObjectNameEXT set_name = nullptr;

private:
    void query_properties(const Config& config);
    void query_formats();
    void query_robustness(const Config& config);
    void load_functions(const Config& config);
    void find_capabilities();

    VkPhysicalDevice gpu_;
    PFN_vkGetPhysicalDeviceFormatProperties get_format_;
    std::optional<VkAllocationCallbacks> allocator_;
    /// Every format up to the last that can be a target or an attribute, by value.
    std::array<VkFormatProperties, index(Format::d32_float_s8_uint) + 1> core_formats_{};
    std::vector<std::pair<Format, VkFormatProperties>> extension_formats_;
};

} // namespace pso::vulkan
