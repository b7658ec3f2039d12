"""What the specification says in prose and vk.xml does not. The generator stops where it meets a case that needs a rule."""

# The create infos whose `pNext` chains are stored.
BLOCKS = [f"VkPipeline{block}StateCreateInfo" for block in (
    "VertexInput", "InputAssembly", "Tessellation", "Viewport", "Rasterization", "Multisample", "DepthStencil",
    "ColorBlend")]
BASES = ["VkGraphicsPipelineCreateInfo", "VkComputePipelineCreateInfo", "VkRayTracingPipelineCreateInfoKHR",
         "VkRayTracingShaderGroupCreateInfoKHR", "VkRayTracingPipelineInterfaceCreateInfoKHR",
         "VkPipelineShaderStageCreateInfo", "VkShaderModuleCreateInfo", *BLOCKS, "VkPipelineDynamicStateCreateInfo",
         "VkPipelineLayoutCreateInfo", "VkDescriptorSetLayoutCreateInfo", "VkSamplerCreateInfo", "VkRenderPassCreateInfo",
         "VkRenderPassCreateInfo2", "VkSubpassDescription2", "VkAttachmentDescription2", "VkAttachmentReference2",
         "VkSubpassDependency2"]

# The members of create infos that a description has no field for, or only a narrower one. Each set is stored as if it
# were a struct, under its create info's own type. They are part of the file formats, so they never change.
REMAINDERS = {
    **{block: ["flags"] for block in BLOCKS},
    "VkPipelineShaderStageCreateInfo": ["flags"],
    "VkPipelineRasterizationStateCreateInfo": ["flags", "polygonMode"],
    "VkPipelineColorBlendStateCreateInfo": ["flags", "attachmentCount", ("pColorBlendOps", "VkBlendOp", "attachmentCount")],
    "VkPipelineDynamicStateCreateInfo": ["flags", "dynamicStateCount", "pDynamicStates"],
}

# Descriptions and recipes have fields for these.
FIELDS = """
    VkAttachmentDescriptionStencilLayout VkAttachmentReferenceStencilLayout VkDescriptorSetLayoutBindingFlagsCreateInfo
    VkFragmentShadingRateAttachmentInfoKHR VkGraphicsPipelineLibraryCreateInfoEXT VkMemoryBarrier2
    VkMutableDescriptorTypeCreateInfoEXT VkPipelineFragmentShadingRateStateCreateInfoKHR VkPipelineLibraryCreateInfoKHR
    VkPipelineRasterizationConservativeStateCreateInfoEXT VkPipelineRasterizationDepthClipStateCreateInfoEXT
    VkPipelineRasterizationLineStateCreateInfo VkPipelineRasterizationProvokingVertexStateCreateInfoEXT
    VkPipelineRasterizationStateStreamCreateInfoEXT VkPipelineRenderingCreateInfo
    VkPipelineShaderStageModuleIdentifierCreateInfoEXT VkPipelineShaderStageRequiredSubgroupSizeCreateInfo
    VkPipelineTessellationDomainOriginStateCreateInfo VkPipelineVertexInputDivisorStateCreateInfo
    VkPipelineViewportDepthClipControlCreateInfoEXT VkRenderPassFragmentDensityMapCreateInfoEXT
    VkRenderPassInputAttachmentAspectCreateInfo VkRenderPassMultiviewCreateInfo VkShaderModuleCreateInfo
    VkSubpassDescriptionDepthStencilResolve""".split()

# These say how to create an object, not what it is.
HINTS = """
    VkDebugUtilsObjectNameInfoEXT VkPipelineBinaryInfoKHR VkPipelineCreationFeedbackCreateInfo
    VkRenderPassCreationFeedbackCreateInfoEXT VkRenderPassSubpassFeedbackCreateInfoEXT
    VkShaderModuleValidationCacheCreateInfoEXT VkValidationFeaturesEXT""".split()

# Plain numbers that mean nothing in another process. Handles, addresses and untyped pointers are found without a rule.
EXTERNAL_FORMAT = "its number stands for a format on one driver only"
REFUSED = {
    "VkExternalFormatANDROID": EXTERNAL_FORMAT,
    "VkExternalFormatOHOS": EXTERNAL_FORMAT,
    "VkExternalFormatQNX": EXTERNAL_FORMAT,
    "VkPipelineShaderStageNodeCreateInfoAMDX": "it belongs to execution graphs",
    "VkSamplerCustomBorderColorIndexCreateInfoEXT": "its index was registered with one device",
}

# With every member zero, these ask for what Vulkan does without them, and they are left out.
ABSENT_IF_ZERO = """
    VkDepthBiasRepresentationInfoEXT VkExternalFormatANDROID VkExternalFormatOHOS VkExternalFormatQNX
    VkPipelineRasterizationStateRasterizationOrderAMD VkPipelineRobustnessCreateInfo
    VkPipelineViewportDepthClampControlCreateInfoEXT VkRenderPassCreationControlEXT""".split()

# A pipeline with a render pass ignores these.
IGNORED_WITH_PASS = """
    VkAttachmentSampleCountInfoAMD VkCustomResolveCreateInfoEXT VkMultiviewPerViewAttributesInfoNVX
    VkRenderingAttachmentLocationInfo VkRenderingInputAttachmentIndexInfo""".split()

# The parts of a graphics pipeline that a struct belongs to. One that is not here goes to all four.
VERTEX_INPUT, PRE_RASTER, FRAGMENT, OUTPUT = 1, 2, 4, 8
PARTS = {
    "VkAttachmentSampleCountInfoAMD": OUTPUT,
    "VkCustomResolveCreateInfoEXT": FRAGMENT | OUTPUT,
    "VkPipelineDiscardRectangleStateCreateInfoEXT": PRE_RASTER,
    "VkPipelineFragmentShadingRateEnumStateCreateInfoNV": PRE_RASTER | FRAGMENT,
    "VkPipelineRepresentativeFragmentTestStateCreateInfoNV": FRAGMENT,
    "VkRenderingAttachmentLocationInfo": OUTPUT,
    "VkRenderingInputAttachmentIndexInfo": FRAGMENT,
    **dict(zip(BLOCKS, (VERTEX_INPUT, VERTEX_INPUT, PRE_RASTER, PRE_RASTER, PRE_RASTER, FRAGMENT | OUTPUT, FRAGMENT, OUTPUT))),
}

# Members that Vulkan may ignore, and that may then hold anything. The first value is the dynamic state that replaces
# the member. The others are a guard: an earlier member, the value that it must have for this one to count, and the
# dynamic state that replaces the guard.
WITHOUT_OUTPUT = "without_output"  # Stands for a dynamic state, in a library that lacks the fragment output part.
IGNORED = {
    "VkCustomResolveCreateInfoEXT.pColorAttachmentFormats": (WITHOUT_OUTPUT,),
    "VkPipelineColorWriteCreateInfoEXT.pColorWriteEnables": ("COLOR_WRITE_ENABLE_EXT",),
    "VkPipelineCoverageModulationStateCreateInfoNV.pCoverageModulationTable":
        ("COVERAGE_MODULATION_TABLE_NV", "coverageModulationTableEnable", 1, "COVERAGE_MODULATION_TABLE_ENABLE_NV"),
    "VkPipelineDiscardRectangleStateCreateInfoEXT.pDiscardRectangles": ("DISCARD_RECTANGLE_EXT",),
    "VkPipelineSampleLocationsStateCreateInfoEXT.sampleLocationsInfo":
        ("SAMPLE_LOCATIONS_EXT", "sampleLocationsEnable", 1, "SAMPLE_LOCATIONS_ENABLE_EXT"),
    "VkPipelineViewportCoarseSampleOrderStateCreateInfoNV.pCustomSampleOrders": ("VIEWPORT_COARSE_SAMPLE_ORDER_NV",),
    "VkPipelineViewportDepthClampControlCreateInfoEXT.depthClampMode": ("DEPTH_CLAMP_RANGE_EXT",),
    "VkPipelineViewportDepthClampControlCreateInfoEXT.pDepthClampRange": ("DEPTH_CLAMP_RANGE_EXT", "depthClampMode", 1, None),
    "VkPipelineViewportExclusiveScissorStateCreateInfoNV.pExclusiveScissors": ("EXCLUSIVE_SCISSOR_NV",),
    "VkPipelineViewportShadingRateImageStateCreateInfoNV.pShadingRatePalettes":
        ("VIEWPORT_SHADING_RATE_PALETTE_NV", "shadingRateImageEnable", 1, "SHADING_RATE_IMAGE_ENABLE_NV"),
    "VkPipelineViewportSwizzleStateCreateInfoNV.pViewportSwizzles": ("VIEWPORT_SWIZZLE_NV",),
    "VkPipelineViewportWScalingStateCreateInfoNV.pViewportWScalings":
        ("VIEWPORT_W_SCALING_NV", "viewportWScalingEnable", 1, "VIEWPORT_W_SCALING_ENABLE_NV"),
}

# Pointers that may be null whatever their count, although the registry does not call them optional.
NULLABLE = ["VkAttachmentSampleCountInfoAMD.pColorAttachmentSamples",
            "VkRenderingAttachmentLocationInfo.pColorAttachmentLocations"]

# What an enumerator needs, or a member that is not zero, where that is not the feature of its extension.
# "offered:" is for a feature that the device must have and the engine need not enable.
NEEDS = {
    "VK_DEPTH_BIAS_REPRESENTATION_FLOAT_EXT": "floatRepresentation",
    "VK_DEPTH_BIAS_REPRESENTATION_LEAST_REPRESENTABLE_VALUE_FORCE_UNORM_EXT": "leastRepresentableValueForceUnormRepresentation",
    "VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT": "descriptorBindingPartiallyBound",
    "VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT": "VK_VERSION_1_2 VK_EXT_descriptor_indexing",
    "VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT": "descriptorBindingUpdateUnusedWhilePending",
    "VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT": "descriptorBindingVariableDescriptorCount",
    "VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT": "VK_KHR_push_descriptor pushDescriptor",
    "VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT": "VK_VERSION_1_2 VK_EXT_descriptor_indexing",
    "VK_PIPELINE_COLOR_BLEND_STATE_CREATE_RASTERIZATION_ORDER_ATTACHMENT_ACCESS_BIT_EXT": "rasterizationOrderColorAttachmentAccess",
    "VK_PIPELINE_CREATE_2_LINK_TIME_OPTIMIZATION_BIT_EXT": "graphicsPipelineLibrary",
    "VK_PIPELINE_DEPTH_STENCIL_STATE_CREATE_RASTERIZATION_ORDER_ATTACHMENT_DEPTH_ACCESS_BIT_EXT": "rasterizationOrderDepthAttachmentAccess",
    "VK_PIPELINE_DEPTH_STENCIL_STATE_CREATE_RASTERIZATION_ORDER_ATTACHMENT_STENCIL_ACCESS_BIT_EXT": "rasterizationOrderStencilAttachmentAccess",
    "VK_PIPELINE_LAYOUT_CREATE_INDEPENDENT_SETS_BIT_EXT": "",  # The backend leaves it out where libraries are off.
    "VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_2": "offered:robustBufferAccess2",
    "VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_ROBUST_IMAGE_ACCESS": "offered:robustImageAccess",
    "VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_ROBUST_IMAGE_ACCESS_2": "offered:robustImageAccess2",
    "VK_SAMPLER_ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE": "samplerMirrorClampToEdge VK_KHR_sampler_mirror_clamp_to_edge",
    "VK_SAMPLER_REDUCTION_MODE_MAX": "samplerFilterMinmax VK_EXT_sampler_filter_minmax",
    "VK_SAMPLER_REDUCTION_MODE_MIN": "samplerFilterMinmax VK_EXT_sampler_filter_minmax",
    "VK_SUBPASS_DESCRIPTION_RASTERIZATION_ORDER_ATTACHMENT_COLOR_ACCESS_BIT_EXT": "rasterizationOrderColorAttachmentAccess",
    "VK_SUBPASS_DESCRIPTION_RASTERIZATION_ORDER_ATTACHMENT_DEPTH_ACCESS_BIT_EXT": "rasterizationOrderDepthAttachmentAccess",
    "VK_SUBPASS_DESCRIPTION_RASTERIZATION_ORDER_ATTACHMENT_STENCIL_ACCESS_BIT_EXT": "rasterizationOrderStencilAttachmentAccess",
    "VkDepthBiasRepresentationInfoEXT.depthBiasExact": "depthBiasExact",
}

# Enumerations that recipes are checked against, beside those that the stored structs use.
ENUMERATIONS = """
    VkDescriptorBindingFlagBits VkDescriptorSetLayoutCreateFlagBits VkDescriptorType VkPipelineLayoutCreateFlagBits
    VkRenderPassCreateFlagBits VkSubpassDescriptionFlagBits""".split()

# Features are known by their members' names, and this struct's would be taken for those of VK_EXT_mesh_shader.
FEATURE_SUFFIXES = {"VkPhysicalDeviceMeshShaderFeaturesNV": "NV"}

# Features that change what a pipeline may hold, although no struct, enumerator or SPIR-V capability leads to them.
PIPELINE_FEATURES = """
    VK_EXT_4444_formats VK_EXT_dynamic_rendering_unused_attachments VK_EXT_legacy_vertex_attributes
    VK_EXT_primitive_topology_list_restart VK_EXT_rgba10x6_formats VK_EXT_vertex_attribute_robustness
    VK_EXT_extended_dynamic_state VK_EXT_extended_dynamic_state2 VK_EXT_extended_dynamic_state3
    VK_KHR_maintenance8 VK_KHR_maintenance9 VK_KHR_pipeline_executable_properties VK_KHR_portability_subset
    VK_KHR_shader_maximal_reconvergence VK_KHR_workgroup_memory_explicit_layout""".split()

# A feature or extension, and the features that must be enabled with it.
IMPLIED = {
    # A device that chains the structs of a whole version must enable these extensions' features with them.
    "VK_EXT_descriptor_indexing": "descriptorIndexing",
    "VK_EXT_sampler_filter_minmax": "samplerFilterMinmax",
    "VK_EXT_shader_viewport_index_layer": "shaderOutputViewportIndex shaderOutputLayer",
    "VK_KHR_draw_indirect_count": "drawIndirectCount",
    "VK_KHR_sampler_mirror_clamp_to_edge": "samplerMirrorClampToEdge",
    "VK_KHR_shader_draw_parameters": "shaderDrawParameters",
    "multiviewGeometryShader": "multiview",
    "multiviewMeshShader": "multiview",
    "multiviewTessellationShader": "multiview",
    "primitiveFragmentShadingRateMeshShader": "primitiveFragmentShadingRate",
    "robustBufferAccess2": "robustBufferAccess",
    "sparseImageFloat32AtomicAdd": "shaderImageFloat32AtomicAdd",
    "sparseImageFloat32AtomicMinMax": "shaderImageFloat32AtomicMinMax",
    "sparseImageFloat32Atomics": "shaderImageFloat32Atomics",
    "sparseImageInt64Atomics": "shaderImageInt64Atomics",
    "variablePointers": "variablePointersStorageBuffer",
}
