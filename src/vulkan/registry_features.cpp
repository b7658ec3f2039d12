// Facts from the Vulkan registry. Structs are known by number and member order, so old headers read new structs.
#include "vulkan/registry.hpp"

namespace pso::vulkan {
namespace {

constexpr FeatureStruct feature_struct_rows[] = {
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, 1, "",
     "robustBufferAccess fullDrawIndexUint32 imageCubeArray independentBlend geometryShader tessellationShader "
     "sampleRateShading dualSrcBlend logicOp multiDrawIndirect drawIndirectFirstInstance depthClamp depthBiasClamp "
     "fillModeNonSolid depthBounds wideLines largePoints alphaToOne multiViewport samplerAnisotropy "
     "textureCompressionETC2 textureCompressionASTC_LDR textureCompressionBC occlusionQueryPrecise "
     "pipelineStatisticsQuery vertexPipelineStoresAndAtomics fragmentStoresAndAtomics "
     "shaderTessellationAndGeometryPointSize shaderImageGatherExtended shaderStorageImageExtendedFormats "
     "shaderStorageImageMultisample shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat "
     "shaderUniformBufferArrayDynamicIndexing shaderSampledImageArrayDynamicIndexing "
     "shaderStorageBufferArrayDynamicIndexing shaderStorageImageArrayDynamicIndexing shaderClipDistance "
     "shaderCullDistance shaderFloat64 shaderInt64 shaderInt16 shaderResourceResidency shaderResourceMinLod "
     "sparseBinding sparseResidencyBuffer sparseResidencyImage2D sparseResidencyImage3D sparseResidency2Samples "
     "sparseResidency4Samples sparseResidency8Samples sparseResidency16Samples sparseResidencyAliased "
     "variableMultisampleRate inheritedQueries"},
    {49, 2, "",
     "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 storageInputOutput16 "
     "multiview multiviewGeometryShader multiviewTessellationShader variablePointersStorageBuffer variablePointers "
     "protectedMemory samplerYcbcrConversion shaderDrawParameters"},
    {51, 2, "",
     "samplerMirrorClampToEdge drawIndirectCount storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess "
     "storagePushConstant8 shaderBufferInt64Atomics shaderSharedInt64Atomics shaderFloat16 shaderInt8 "
     "descriptorIndexing shaderInputAttachmentArrayDynamicIndexing shaderUniformTexelBufferArrayDynamicIndexing "
     "shaderStorageTexelBufferArrayDynamicIndexing shaderUniformBufferArrayNonUniformIndexing "
     "shaderSampledImageArrayNonUniformIndexing shaderStorageBufferArrayNonUniformIndexing "
     "shaderStorageImageArrayNonUniformIndexing shaderInputAttachmentArrayNonUniformIndexing "
     "shaderUniformTexelBufferArrayNonUniformIndexing shaderStorageTexelBufferArrayNonUniformIndexing "
     "descriptorBindingUniformBufferUpdateAfterBind descriptorBindingSampledImageUpdateAfterBind "
     "descriptorBindingStorageImageUpdateAfterBind descriptorBindingStorageBufferUpdateAfterBind "
     "descriptorBindingUniformTexelBufferUpdateAfterBind descriptorBindingStorageTexelBufferUpdateAfterBind "
     "descriptorBindingUpdateUnusedWhilePending descriptorBindingPartiallyBound "
     "descriptorBindingVariableDescriptorCount runtimeDescriptorArray samplerFilterMinmax scalarBlockLayout "
     "imagelessFramebuffer uniformBufferStandardLayout shaderSubgroupExtendedTypes separateDepthStencilLayouts "
     "hostQueryReset timelineSemaphore bufferDeviceAddress bufferDeviceAddressCaptureReplay "
     "bufferDeviceAddressMultiDevice vulkanMemoryModel vulkanMemoryModelDeviceScope "
     "vulkanMemoryModelAvailabilityVisibilityChains shaderOutputViewportIndex shaderOutputLayer "
     "subgroupBroadcastDynamicId"},
    {53, 3, "",
     "robustImageAccess inlineUniformBlock descriptorBindingInlineUniformBlockUpdateAfterBind "
     "pipelineCreationCacheControl privateData shaderDemoteToHelperInvocation shaderTerminateInvocation "
     "subgroupSizeControl computeFullSubgroups synchronization2 textureCompressionASTC_HDR "
     "shaderZeroInitializeWorkgroupMemory dynamicRendering shaderIntegerDotProduct maintenance4"},
    {55, 4, "",
     "globalPriorityQuery shaderSubgroupRotate shaderSubgroupRotateClustered shaderFloatControls2 "
     "shaderExpectAssume rectangularLines bresenhamLines smoothLines stippledRectangularLines "
     "stippledBresenhamLines stippledSmoothLines vertexAttributeInstanceRateDivisor "
     "vertexAttributeInstanceRateZeroDivisor indexTypeUint8 dynamicRenderingLocalRead maintenance5 maintenance6 "
     "pipelineProtectedAccess pipelineRobustness hostImageCopy pushDescriptor"},
    {1000028000, 0, "VK_EXT_transform_feedback", "transformFeedback geometryStreams"},
    {1000044003, 3, "VK_KHR_dynamic_rendering", "dynamicRendering"},
    {1000053001, 1, "VK_KHR_multiview", "multiview multiviewGeometryShader multiviewTessellationShader"},
    {1000063000, 1, "", "shaderDrawParameters"},
    {1000068001, 4, "VK_EXT_pipeline_robustness", "pipelineRobustness"},
    {1000082000, 2, "VK_KHR_shader_float16_int8", "shaderFloat16 shaderInt8"},
    {1000083000, 1, "VK_KHR_16bit_storage",
     "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 storageInputOutput16"},
    {1000102000, 0, "VK_EXT_depth_clip_enable", "depthClipEnable"},
    {1000120000, 1, "VK_KHR_variable_pointers", "variablePointersStorageBuffer variablePointers"},
    {1000138000, 3, "VK_EXT_inline_uniform_block",
     "inlineUniformBlock descriptorBindingInlineUniformBlockUpdateAfterBind"},
    {1000141000, 0, "VK_KHR_shader_bfloat16",
     "shaderBFloat16Type shaderBFloat16DotProduct shaderBFloat16CooperativeMatrix"},
    {1000145001, 1, "", "protectedMemory"},
    {1000148000, 0, "VK_EXT_blend_operation_advanced", "advancedBlendCoherentOperations"},
    {1000150013, 0, "VK_KHR_acceleration_structure",
     "accelerationStructure accelerationStructureCaptureReplay accelerationStructureIndirectBuild "
     "accelerationStructureHostCommands descriptorBindingAccelerationStructureUpdateAfterBind"},
    {1000154000, 0, "VK_NV_shader_sm_builtins", "shaderSMBuiltins"},
    {1000156004, 1, "VK_KHR_sampler_ycbcr_conversion", "samplerYcbcrConversion"},
    {1000161001, 2, "VK_EXT_descriptor_indexing",
     "shaderInputAttachmentArrayDynamicIndexing shaderUniformTexelBufferArrayDynamicIndexing "
     "shaderStorageTexelBufferArrayDynamicIndexing shaderUniformBufferArrayNonUniformIndexing "
     "shaderSampledImageArrayNonUniformIndexing shaderStorageBufferArrayNonUniformIndexing "
     "shaderStorageImageArrayNonUniformIndexing shaderInputAttachmentArrayNonUniformIndexing "
     "shaderUniformTexelBufferArrayNonUniformIndexing shaderStorageTexelBufferArrayNonUniformIndexing "
     "descriptorBindingUniformBufferUpdateAfterBind descriptorBindingSampledImageUpdateAfterBind "
     "descriptorBindingStorageImageUpdateAfterBind descriptorBindingStorageBufferUpdateAfterBind "
     "descriptorBindingUniformTexelBufferUpdateAfterBind descriptorBindingStorageTexelBufferUpdateAfterBind "
     "descriptorBindingUpdateUnusedWhilePending descriptorBindingPartiallyBound "
     "descriptorBindingVariableDescriptorCount runtimeDescriptorArray"},
    {1000164001, 0, "VK_NV_shading_rate_image", "shadingRateImage shadingRateCoarseSampleOrder"},
    {1000175000, 2, "VK_KHR_shader_subgroup_extended_types", "shaderSubgroupExtendedTypes"},
    {1000177000, 2, "VK_KHR_8bit_storage",
     "storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8"},
    {1000180000, 2, "VK_KHR_shader_atomic_int64", "shaderBufferInt64Atomics shaderSharedInt64Atomics"},
    {1000181000, 0, "VK_KHR_shader_clock", "shaderSubgroupClock shaderDeviceClock"},
    {1000190002, 4, "VK_EXT_vertex_attribute_divisor VK_KHR_vertex_attribute_divisor",
     "vertexAttributeInstanceRateDivisor vertexAttributeInstanceRateZeroDivisor"},
    {1000201000, 0, "VK_NV_compute_shader_derivatives VK_KHR_compute_shader_derivatives",
     "computeDerivativeGroupQuads computeDerivativeGroupLinear"},
    {1000203000, 0, "VK_NV_fragment_shader_barycentric VK_KHR_fragment_shader_barycentric",
     "fragmentShaderBarycentric"},
    {1000204000, 0, "VK_NV_shader_image_footprint", "imageFootprint"},
    {1000207000, 2, "VK_KHR_timeline_semaphore", "timelineSemaphore"},
    {1000209000, 0, "VK_INTEL_shader_integer_functions2", "shaderIntegerFunctions2"},
    {1000211000, 2, "VK_KHR_vulkan_memory_model",
     "vulkanMemoryModel vulkanMemoryModelDeviceScope vulkanMemoryModelAvailabilityVisibilityChains"},
    {1000215000, 3, "VK_KHR_shader_terminate_invocation", "shaderTerminateInvocation"},
    {1000218000, 0, "VK_EXT_fragment_density_map",
     "fragmentDensityMap fragmentDensityMapDynamic fragmentDensityMapNonSubsampledImages"},
    {1000221000, 2, "VK_EXT_scalar_block_layout", "scalarBlockLayout"},
    {1000225002, 3, "VK_EXT_subgroup_size_control", "subgroupSizeControl computeFullSubgroups"},
    {1000226003, 0, "VK_KHR_fragment_shading_rate",
     "pipelineFragmentShadingRate primitiveFragmentShadingRate attachmentFragmentShadingRate"},
    {1000234000, 0, "VK_EXT_shader_image_atomic_int64", "shaderImageInt64Atomics sparseImageInt64Atomics"},
    {1000235000, 0, "VK_KHR_shader_quad_control", "shaderQuadControl"},
    {1000241000, 2, "VK_KHR_separate_depth_stencil_layouts", "separateDepthStencilLayouts"},
    {1000249000, 0, "VK_NV_cooperative_matrix", "cooperativeMatrix cooperativeMatrixRobustBufferAccess"},
    {1000251000, 0, "VK_EXT_fragment_shader_interlock",
     "fragmentShaderSampleInterlock fragmentShaderPixelInterlock fragmentShaderShadingRateInterlock"},
    {1000253000, 2, "VK_KHR_uniform_buffer_standard_layout", "uniformBufferStandardLayout"},
    {1000254000, 0, "VK_EXT_provoking_vertex", "provokingVertexLast transformFeedbackPreservesProvokingVertex"},
    {1000257000, 2, "VK_KHR_buffer_device_address",
     "bufferDeviceAddress bufferDeviceAddressCaptureReplay bufferDeviceAddressMultiDevice"},
    {1000259000, 4, "VK_EXT_line_rasterization VK_KHR_line_rasterization",
     "rectangularLines bresenhamLines smoothLines stippledRectangularLines stippledBresenhamLines "
     "stippledSmoothLines"},
    {1000260000, 0, "VK_EXT_shader_atomic_float",
     "shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics "
     "shaderBufferFloat64AtomicAdd shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd "
     "shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd shaderImageFloat32Atomics "
     "shaderImageFloat32AtomicAdd sparseImageFloat32Atomics sparseImageFloat32AtomicAdd"},
    {1000267000, 0, "VK_EXT_extended_dynamic_state", "extendedDynamicState"},
    {1000269000, 0, "VK_KHR_pipeline_executable_properties", "pipelineExecutableInfo"},
    {1000273000, 0, "VK_EXT_shader_atomic_float2",
     "shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd shaderBufferFloat16AtomicMinMax "
     "shaderBufferFloat32AtomicMinMax shaderBufferFloat64AtomicMinMax shaderSharedFloat16Atomics "
     "shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax shaderSharedFloat32AtomicMinMax "
     "shaderSharedFloat64AtomicMinMax shaderImageFloat32AtomicMinMax sparseImageFloat32AtomicMinMax"},
    {1000276000, 3, "VK_EXT_shader_demote_to_helper_invocation", "shaderDemoteToHelperInvocation"},
    {1000277007, 0, "VK_NV_device_generated_commands", "deviceGeneratedCommands"},
    {1000280000, 3, "VK_KHR_shader_integer_dot_product", "shaderIntegerDotProduct"},
    {1000286000, 0, "VK_EXT_robustness2 VK_KHR_robustness2", "robustBufferAccess2 robustImageAccess2 nullDescriptor"},
    {1000287002, 0, "VK_EXT_custom_border_color", "customBorderColors customBorderColorWithoutFormat"},
    {1000297000, 3, "VK_EXT_pipeline_creation_cache_control", "pipelineCreationCacheControl"},
    {1000309000, 0, "VK_QCOM_tile_shading",
     "tileShading tileShadingFragmentStage tileShadingColorAttachments tileShadingDepthAttachments "
     "tileShadingStencilAttachments tileShadingInputAttachments tileShadingSampledAttachments "
     "tileShadingPerTileDraw tileShadingPerTileDispatch tileShadingDispatchTile tileShadingApron "
     "tileShadingAnisotropicApron tileShadingAtomicOps tileShadingImageProcessing"},
    {1000314007, 3, "VK_KHR_synchronization2", "synchronization2"},
    {1000316002, 0, "VK_EXT_descriptor_buffer",
     "descriptorBuffer descriptorBufferCaptureReplay descriptorBufferImageLayoutIgnored "
     "descriptorBufferPushDescriptors"},
    {1000320000, 0, "VK_EXT_graphics_pipeline_library", "graphicsPipelineLibrary"},
    {1000323000, 0, "VK_KHR_shader_subgroup_uniform_control_flow", "shaderSubgroupUniformControlFlow"},
    {1000325000, 3, "VK_KHR_zero_initialize_workgroup_memory", "shaderZeroInitializeWorkgroupMemory"},
    {1000328000, 0, "VK_EXT_mesh_shader",
     "taskShader meshShader multiviewMeshShader primitiveFragmentShadingRateMeshShader meshShaderQueries"},
    {1000335000, 3, "VK_EXT_image_robustness", "robustImageAccess"},
    {1000336000, 0, "VK_KHR_workgroup_memory_explicit_layout",
     "workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout "
     "workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess"},
    {1000339000, 0, "VK_EXT_attachment_feedback_loop_layout", "attachmentFeedbackLoopLayout"},
    {1000340000, 0, "VK_EXT_4444_formats", "formatA4R4G4B4 formatA4B4G4R4"},
    {1000342000, 0, "VK_ARM_rasterization_order_attachment_access VK_EXT_rasterization_order_attachment_access",
     "rasterizationOrderColorAttachmentAccess rasterizationOrderDepthAttachmentAccess "
     "rasterizationOrderStencilAttachmentAccess"},
    {1000347000, 0, "VK_KHR_ray_tracing_pipeline",
     "rayTracingPipeline rayTracingPipelineShaderGroupHandleCaptureReplay "
     "rayTracingPipelineShaderGroupHandleCaptureReplayMixed rayTracingPipelineTraceRaysIndirect "
     "rayTraversalPrimitiveCulling"},
    {1000348013, 0, "VK_KHR_ray_query", "rayQuery"},
    {1000351000, 0, "VK_VALVE_mutable_descriptor_type VK_EXT_mutable_descriptor_type", "mutableDescriptorType"},
    {1000352000, 0, "VK_EXT_vertex_input_dynamic_state", "vertexInputDynamicState"},
    {1000355000, 0, "VK_EXT_depth_clip_control", "depthClipControl"},
    {1000356000, 0, "VK_EXT_primitive_topology_list_restart",
     "primitiveTopologyListRestart primitiveTopologyPatchListRestart"},
    {1000376000, 0, "VK_EXT_multisampled_render_to_single_sampled", "multisampledRenderToSingleSampled"},
    {1000377000, 0, "VK_EXT_extended_dynamic_state2",
     "extendedDynamicState2 extendedDynamicState2LogicOp extendedDynamicState2PatchControlPoints"},
    {1000381000, 0, "VK_EXT_color_write_enable", "colorWriteEnable"},
    {1000382000, 0, "VK_EXT_primitives_generated_query",
     "primitivesGeneratedQuery primitivesGeneratedQueryWithRasterizerDiscard "
     "primitivesGeneratedQueryWithNonZeroStreams"},
    {1000386000, 0, "VK_KHR_ray_tracing_maintenance1", "rayTracingMaintenance1 rayTracingPipelineTraceRaysIndirect2"},
    {1000387000, 0, "VK_KHR_shader_untyped_pointers", "shaderUntypedPointers"},
    {1000393000, 0, "VK_EXT_image_2d_view_of_3d", "image2DViewOf3D sampler2DViewOf3D"},
    {1000395000, 0, "VK_EXT_shader_tile_image",
     "shaderTileImageColorReadAccess shaderTileImageDepthReadAccess shaderTileImageStencilReadAccess"},
    {1000411000, 0, "VK_EXT_border_color_swizzle", "borderColorSwizzle borderColorSwizzleFromImage"},
    {1000413000, 3, "VK_KHR_maintenance4", "maintenance4"},
    {1000416000, 4, "VK_KHR_shader_subgroup_rotate", "shaderSubgroupRotate shaderSubgroupRotateClustered"},
    {1000422000, 0, "VK_EXT_non_seamless_cube_map", "nonSeamlessCubeMap"},
    {1000434000, 0, "VK_KHR_shader_maximal_reconvergence", "shaderMaximalReconvergence"},
    {1000440000, 0, "VK_QCOM_image_processing", "textureSampleWeighted textureBoxFilter textureBlockMatch"},
    {1000455000, 0, "VK_EXT_extended_dynamic_state3",
     "extendedDynamicState3TessellationDomainOrigin extendedDynamicState3DepthClampEnable "
     "extendedDynamicState3PolygonMode extendedDynamicState3RasterizationSamples extendedDynamicState3SampleMask "
     "extendedDynamicState3AlphaToCoverageEnable extendedDynamicState3AlphaToOneEnable "
     "extendedDynamicState3LogicOpEnable extendedDynamicState3ColorBlendEnable "
     "extendedDynamicState3ColorBlendEquation extendedDynamicState3ColorWriteMask "
     "extendedDynamicState3RasterizationStream extendedDynamicState3ConservativeRasterizationMode "
     "extendedDynamicState3ExtraPrimitiveOverestimationSize extendedDynamicState3DepthClipEnable "
     "extendedDynamicState3SampleLocationsEnable extendedDynamicState3ColorBlendAdvanced "
     "extendedDynamicState3ProvokingVertexMode extendedDynamicState3LineRasterizationMode "
     "extendedDynamicState3LineStippleEnable extendedDynamicState3DepthClipNegativeOneToOne "
     "extendedDynamicState3ViewportWScalingEnable extendedDynamicState3ViewportSwizzle "
     "extendedDynamicState3CoverageToColorEnable extendedDynamicState3CoverageToColorLocation "
     "extendedDynamicState3CoverageModulationMode extendedDynamicState3CoverageModulationTableEnable "
     "extendedDynamicState3CoverageModulationTable extendedDynamicState3CoverageReductionMode "
     "extendedDynamicState3RepresentativeFragmentTestEnable extendedDynamicState3ShadingRateImageEnable"},
    {1000460009, 0, "VK_ARM_tensors",
     "tensorNonPacked shaderTensorAccess shaderStorageTensorArrayDynamicIndexing "
     "shaderStorageTensorArrayNonUniformIndexing descriptorBindingStorageTensorUpdateAfterBind tensors"},
    {1000466000, 4, "VK_EXT_pipeline_protected_access", "pipelineProtectedAccess"},
    {1000470000, 4, "VK_KHR_maintenance5", "maintenance5"},
    {1000481000, 0, "VK_KHR_ray_tracing_position_fetch", "rayTracingPositionFetch"},
    {1000491000, 0, "VK_NV_cooperative_vector", "cooperativeVector cooperativeVectorTraining"},
    {1000497000, 0, "VK_ARM_shader_core_builtins", "shaderCoreBuiltins"},
    {1000506000, 0, "VK_KHR_cooperative_matrix", "cooperativeMatrix cooperativeMatrixRobustBufferAccess"},
    {1000518000, 0, "VK_QCOM_image_processing2", "textureBlockMatch2"},
    {1000528000, 4, "VK_KHR_shader_float_controls2", "shaderFloatControls2"},
    {1000544000, 4, "VK_KHR_shader_expect_assume", "shaderExpectAssume"},
    {1000555000, 0, "VK_NV_raw_access_chains", "shaderRawAccessChains"},
    {1000558000, 0, "VK_KHR_shader_relaxed_extended_instruction", "shaderRelaxedExtendedInstruction"},
    {1000563000, 0, "VK_NV_shader_atomic_float16_vector", "shaderFloat16VectorAtomics"},
    {1000564000, 0, "VK_EXT_shader_replicated_composites", "shaderReplicatedComposites"},
    {1000567000, 0, "VK_EXT_shader_float8", "shaderFloat8 shaderFloat8CooperativeMatrix"},
    {1000579000, 0, "VK_KHR_shader_fma", "shaderFmaFloat16 shaderFmaFloat32 shaderFmaFloat64"},
    {1000593000, 0, "VK_NV_cooperative_matrix2",
     "cooperativeMatrixWorkgroupScope cooperativeMatrixFlexibleDimensions cooperativeMatrixReductions "
     "cooperativeMatrixConversions cooperativeMatrixPerElementOperations cooperativeMatrixTensorAddressing "
     "cooperativeMatrixBlockLoads"},
    {1000627000, 0, "VK_EXT_shader_64bit_indexing", "shader64BitIndexing"},
    {1000635000, 0, "VK_EXT_shader_long_vector", "longVector"},
    {1000662000, 0, "VK_EXT_shader_subgroup_partitioned", "shaderSubgroupPartitioned"},
};

constexpr Dependency dependency_rows[] = {
    {"VK_EXT_border_color_swizzle", "VK_EXT_custom_border_color"},
    {"VK_EXT_descriptor_buffer", "VK_KHR_buffer_device_address VK_EXT_descriptor_indexing VK_KHR_synchronization2"},
    {"VK_EXT_graphics_pipeline_library", "VK_KHR_pipeline_library"},
    {"VK_EXT_mesh_shader", "VK_KHR_spirv_1_4"},
    {"VK_EXT_multisampled_render_to_single_sampled", "VK_KHR_create_renderpass2 VK_KHR_depth_stencil_resolve"},
    {"VK_EXT_opacity_micromap", "VK_KHR_acceleration_structure VK_KHR_synchronization2"},
    {"VK_EXT_primitives_generated_query", "VK_EXT_transform_feedback"},
    {"VK_EXT_shader_atomic_float2", "VK_EXT_shader_atomic_float"},
    {"VK_KHR_acceleration_structure",
     "VK_EXT_descriptor_indexing VK_KHR_buffer_device_address VK_KHR_deferred_host_operations"},
    {"VK_KHR_depth_stencil_resolve", "VK_KHR_create_renderpass2"},
    {"VK_KHR_dynamic_rendering", "VK_KHR_depth_stencil_resolve"},
    {"VK_KHR_fragment_shading_rate", "VK_KHR_create_renderpass2"},
    {"VK_KHR_maintenance5", "VK_KHR_dynamic_rendering"},
    {"VK_KHR_ray_query", "VK_KHR_spirv_1_4 VK_KHR_acceleration_structure"},
    {"VK_KHR_ray_tracing_maintenance1", "VK_KHR_acceleration_structure"},
    {"VK_KHR_ray_tracing_pipeline", "VK_KHR_spirv_1_4 VK_KHR_acceleration_structure"},
    {"VK_KHR_ray_tracing_position_fetch", "VK_KHR_acceleration_structure"},
    {"VK_KHR_separate_depth_stencil_layouts", "VK_KHR_create_renderpass2"},
    {"VK_KHR_shader_float_controls2", "VK_KHR_shader_float_controls"},
    {"VK_KHR_shader_quad_control", "VK_KHR_vulkan_memory_model VK_KHR_shader_maximal_reconvergence"},
    {"VK_KHR_spirv_1_4", "VK_KHR_shader_float_controls"},
    {"VK_NV_cooperative_matrix2", "VK_KHR_cooperative_matrix"},
    {"VK_NV_device_generated_commands", "VK_KHR_buffer_device_address"},
    {"VK_QCOM_image_processing", "VK_KHR_format_feature_flags2"},
    {"VK_QCOM_image_processing2", "VK_QCOM_image_processing"},
    {"VK_QCOM_tile_shading", "VK_QCOM_tile_properties"},
    // A device that chains the structs of a whole version must enable these extensions' features with them.
    {"VK_KHR_shader_draw_parameters", "shaderDrawParameters"},
    {"VK_KHR_draw_indirect_count", "drawIndirectCount"},
    {"VK_KHR_sampler_mirror_clamp_to_edge", "samplerMirrorClampToEdge"},
    {"VK_EXT_descriptor_indexing", "descriptorIndexing"},
    {"VK_EXT_sampler_filter_minmax", "samplerFilterMinmax"},
    {"VK_EXT_shader_viewport_index_layer", "shaderOutputViewportIndex shaderOutputLayer"},
    // Features that need another.
    {"robustBufferAccess2", "robustBufferAccess"},
    {"variablePointers", "variablePointersStorageBuffer"},
    {"multiviewGeometryShader", "multiview"},
    {"multiviewTessellationShader", "multiview"},
    {"multiviewMeshShader", "multiview"},
    {"primitiveFragmentShadingRateMeshShader", "primitiveFragmentShadingRate"},
    {"sparseImageInt64Atomics", "shaderImageInt64Atomics"},
    {"sparseImageFloat32Atomics", "shaderImageFloat32Atomics"},
    {"sparseImageFloat32AtomicAdd", "shaderImageFloat32AtomicAdd"},
    {"sparseImageFloat32AtomicMinMax", "shaderImageFloat32AtomicMinMax"},
};

} // namespace

std::span<const FeatureStruct> feature_structs() {
    return feature_struct_rows;
}

std::span<const Dependency> dependencies() {
    return dependency_rows;
}

} // namespace pso::vulkan
