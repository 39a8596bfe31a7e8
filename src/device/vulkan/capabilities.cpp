// The "SPIR-V Environment" tables of the Vulkan specification: what each capability and extension needs. Whatever is
// not listed, such as ray tracing, is refused.

#include <algorithm>

#include "device/vulkan/feature_tables.hpp"
#include "device/vulkan/used_features.hpp"
#include "spirv/names.hpp"
#include "support/error.hpp"
#include "support/split.hpp"

namespace spry::device::vulkan {
namespace {

constexpr CapabilityNeed capability_needs[] = {
    {spv::CapabilityMatrix},
    {spv::CapabilityShader},
    {spv::CapabilityInputAttachment},
    {spv::CapabilitySampled1D},
    {spv::CapabilityImage1D},
    {spv::CapabilitySampledBuffer},
    {spv::CapabilityImageBuffer},
    {spv::CapabilityImageQuery},
    {spv::CapabilityDerivativeControl},
    {spv::CapabilityStorageImageExtendedFormats},
    {spv::CapabilityDeviceGroup},
    {spv::CapabilityShaderNonUniform},
    {spv::CapabilityGeometry, "geometryShader"},
    {spv::CapabilityTessellation, "tessellationShader"},
    {spv::CapabilityTessellationPointSize, "shaderTessellationAndGeometryPointSize"},
    {spv::CapabilityGeometryPointSize, "shaderTessellationAndGeometryPointSize"},

    {spv::CapabilityFloat16, "shaderFloat16"},
    {spv::CapabilityFloat64, "shaderFloat64"},
    {spv::CapabilityInt8, "shaderInt8"},
    {spv::CapabilityInt16, "shaderInt16"},
    {spv::CapabilityInt64, "shaderInt64"},
    {spv::CapabilityStorageBuffer8BitAccess, "storageBuffer8BitAccess"},
    {spv::CapabilityUniformAndStorageBuffer8BitAccess, "uniformAndStorageBuffer8BitAccess"},
    {spv::CapabilityStoragePushConstant8, "storagePushConstant8"},
    {spv::CapabilityStorageBuffer16BitAccess, "storageBuffer16BitAccess"},
    {spv::CapabilityUniformAndStorageBuffer16BitAccess, "uniformAndStorageBuffer16BitAccess"},
    {spv::CapabilityStoragePushConstant16, "storagePushConstant16"},
    {spv::CapabilityStorageInputOutput16, "storageInputOutput16"},
    {spv::CapabilityDotProduct, "shaderIntegerDotProduct"},
    {spv::CapabilityDotProductInputAll, "shaderIntegerDotProduct"},
    {spv::CapabilityDotProductInput4x8Bit, "shaderIntegerDotProduct"},
    {spv::CapabilityDotProductInput4x8BitPacked, "shaderIntegerDotProduct"},
    {spv::CapabilityIntegerFunctions2INTEL, "shaderIntegerFunctions2"},
    {spv::CapabilityDenormPreserve,
     "shaderDenormPreserveFloat32 shaderDenormPreserveFloat16 shaderDenormPreserveFloat64"},
    {spv::CapabilityDenormFlushToZero,
     "shaderDenormFlushToZeroFloat32 shaderDenormFlushToZeroFloat16 shaderDenormFlushToZeroFloat64"},
    {spv::CapabilitySignedZeroInfNanPreserve,
     "shaderSignedZeroInfNanPreserveFloat32 shaderSignedZeroInfNanPreserveFloat16 "
     "shaderSignedZeroInfNanPreserveFloat64"},
    {spv::CapabilityRoundingModeRTE,
     "shaderRoundingModeRTEFloat32 shaderRoundingModeRTEFloat16 shaderRoundingModeRTEFloat64"},
    {spv::CapabilityRoundingModeRTZ,
     "shaderRoundingModeRTZFloat32 shaderRoundingModeRTZFloat16 shaderRoundingModeRTZFloat64"},

    {spv::CapabilityInt64Atomics, "shaderBufferInt64Atomics shaderSharedInt64Atomics shaderImageInt64Atomics"},
    {spv::CapabilityAtomicFloat16AddEXT, "shaderBufferFloat16AtomicAdd shaderSharedFloat16AtomicAdd"},
    {spv::CapabilityAtomicFloat32AddEXT,
     "shaderBufferFloat32AtomicAdd shaderSharedFloat32AtomicAdd shaderImageFloat32AtomicAdd"},
    {spv::CapabilityAtomicFloat64AddEXT, "shaderBufferFloat64AtomicAdd shaderSharedFloat64AtomicAdd"},
    {spv::CapabilityAtomicFloat16MinMaxEXT, "shaderBufferFloat16AtomicMinMax shaderSharedFloat16AtomicMinMax"},
    {spv::CapabilityAtomicFloat32MinMaxEXT,
     "shaderBufferFloat32AtomicMinMax shaderSharedFloat32AtomicMinMax shaderImageFloat32AtomicMinMax"},
    {spv::CapabilityAtomicFloat64MinMaxEXT, "shaderBufferFloat64AtomicMinMax shaderSharedFloat64AtomicMinMax"},
    {spv::CapabilityVariablePointers, "variablePointers"},
    {spv::CapabilityVariablePointersStorageBuffer, "variablePointersStorageBuffer"},
    {spv::CapabilityPhysicalStorageBufferAddresses, "bufferDeviceAddress"},
    {spv::CapabilityVulkanMemoryModel, "vulkanMemoryModel"},
    {spv::CapabilityVulkanMemoryModelDeviceScope, "vulkanMemoryModelDeviceScope"},
    {spv::CapabilityWorkgroupMemoryExplicitLayoutKHR, "workgroupMemoryExplicitLayout"},
    {spv::CapabilityWorkgroupMemoryExplicitLayout8BitAccessKHR, "workgroupMemoryExplicitLayout8BitAccess"},
    {spv::CapabilityWorkgroupMemoryExplicitLayout16BitAccessKHR, "workgroupMemoryExplicitLayout16BitAccess"},

    {spv::CapabilityImageGatherExtended, "shaderImageGatherExtended"},
    {spv::CapabilityStorageImageMultisample, "shaderStorageImageMultisample"},
    {spv::CapabilityImageMSArray, "shaderStorageImageMultisample"},
    {spv::CapabilityImageCubeArray, "imageCubeArray"},
    {spv::CapabilitySampledCubeArray, "imageCubeArray"},
    {spv::CapabilityInt64ImageEXT, "shaderImageInt64Atomics"},
    {spv::CapabilitySparseResidency, "shaderResourceResidency"},
    {spv::CapabilityMinLod, "shaderResourceMinLod"},
    {spv::CapabilityStorageImageReadWithoutFormat, "shaderStorageImageReadWithoutFormat VK_VERSION_1_3"},
    {spv::CapabilityStorageImageWriteWithoutFormat, "shaderStorageImageWriteWithoutFormat VK_VERSION_1_3"},
    {spv::CapabilityImageReadWriteLodAMD, "VK_AMD_shader_image_load_store_lod"},
    {spv::CapabilityImageGatherBiasLodAMD, "VK_AMD_texture_gather_bias_lod"},

    {spv::CapabilityRuntimeDescriptorArray, "runtimeDescriptorArray"},
    {spv::CapabilityUniformBufferArrayDynamicIndexing, "shaderUniformBufferArrayDynamicIndexing"},
    {spv::CapabilitySampledImageArrayDynamicIndexing, "shaderSampledImageArrayDynamicIndexing"},
    {spv::CapabilityStorageBufferArrayDynamicIndexing, "shaderStorageBufferArrayDynamicIndexing"},
    {spv::CapabilityStorageImageArrayDynamicIndexing, "shaderStorageImageArrayDynamicIndexing"},
    {spv::CapabilityInputAttachmentArrayDynamicIndexing, "shaderInputAttachmentArrayDynamicIndexing"},
    {spv::CapabilityUniformTexelBufferArrayDynamicIndexing, "shaderUniformTexelBufferArrayDynamicIndexing"},
    {spv::CapabilityStorageTexelBufferArrayDynamicIndexing, "shaderStorageTexelBufferArrayDynamicIndexing"},
    {spv::CapabilityUniformBufferArrayNonUniformIndexing, "shaderUniformBufferArrayNonUniformIndexing"},
    {spv::CapabilitySampledImageArrayNonUniformIndexing, "shaderSampledImageArrayNonUniformIndexing"},
    {spv::CapabilityStorageBufferArrayNonUniformIndexing, "shaderStorageBufferArrayNonUniformIndexing"},
    {spv::CapabilityStorageImageArrayNonUniformIndexing, "shaderStorageImageArrayNonUniformIndexing"},
    {spv::CapabilityInputAttachmentArrayNonUniformIndexing, "shaderInputAttachmentArrayNonUniformIndexing"},
    {spv::CapabilityUniformTexelBufferArrayNonUniformIndexing, "shaderUniformTexelBufferArrayNonUniformIndexing"},
    {spv::CapabilityStorageTexelBufferArrayNonUniformIndexing, "shaderStorageTexelBufferArrayNonUniformIndexing"},

    {spv::CapabilityGroupNonUniform, "VK_SUBGROUP_FEATURE_BASIC_BIT"},
    {spv::CapabilityGroupNonUniformVote, "VK_SUBGROUP_FEATURE_VOTE_BIT"},
    {spv::CapabilityGroupNonUniformArithmetic, "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT"},
    {spv::CapabilityGroupNonUniformBallot, "VK_SUBGROUP_FEATURE_BALLOT_BIT"},
    {spv::CapabilityGroupNonUniformShuffle, "VK_SUBGROUP_FEATURE_SHUFFLE_BIT"},
    {spv::CapabilityGroupNonUniformShuffleRelative, "VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT"},
    {spv::CapabilityGroupNonUniformClustered, "VK_SUBGROUP_FEATURE_CLUSTERED_BIT"},
    {spv::CapabilityGroupNonUniformQuad, "VK_SUBGROUP_FEATURE_QUAD_BIT"},
    {spv::CapabilityGroupNonUniformPartitionedNV, "VK_NV_shader_subgroup_partitioned"},
    {spv::CapabilityGroupNonUniformRotateKHR, "shaderSubgroupRotate"},
    {spv::CapabilityGroups, "VK_AMD_shader_ballot"},
    {spv::CapabilitySubgroupBallotKHR, "VK_EXT_shader_subgroup_ballot"},
    {spv::CapabilitySubgroupVoteKHR, "VK_EXT_shader_subgroup_vote"},
    {spv::CapabilityShaderClockKHR, "VK_KHR_shader_clock"},
    {spv::CapabilityShaderSMBuiltinsNV, "shaderSMBuiltins"},
    {spv::CapabilityComputeDerivativeGroupQuadsNV, "computeDerivativeGroupQuads"},
    {spv::CapabilityComputeDerivativeGroupLinearNV, "computeDerivativeGroupLinear"},
    {spv::CapabilityExpectAssumeKHR, "shaderExpectAssume"},

    {spv::CapabilityClipDistance, "shaderClipDistance"},
    {spv::CapabilityCullDistance, "shaderCullDistance"},
    {spv::CapabilitySampleRateShading, "sampleRateShading"},
    {spv::CapabilityInterpolationFunction, "sampleRateShading"},
    {spv::CapabilityDrawParameters, "shaderDrawParameters VK_KHR_shader_draw_parameters"},
    {spv::CapabilityMultiView, "multiview"},
    {spv::CapabilityMultiViewport, "multiViewport"},
    {spv::CapabilityShaderViewportIndex, "shaderOutputViewportIndex"},
    {spv::CapabilityShaderLayer, "shaderOutputLayer"},
    {spv::CapabilityShaderViewportIndexLayerEXT, "VK_EXT_shader_viewport_index_layer"},
    {spv::CapabilityDemoteToHelperInvocation, "shaderDemoteToHelperInvocation"},
    {spv::CapabilityStencilExportEXT, "VK_EXT_shader_stencil_export"},
    {spv::CapabilitySampleMaskPostDepthCoverage, "VK_EXT_post_depth_coverage"},
    {spv::CapabilityFragmentBarycentricKHR, "fragmentShaderBarycentric"},
    {spv::CapabilityFragmentShaderSampleInterlockEXT, "fragmentShaderSampleInterlock"},
    {spv::CapabilityFragmentShaderPixelInterlockEXT, "fragmentShaderPixelInterlock"},
};

/// A SPIR-V extension that is not here needs the Vulkan extension of the same name.
constexpr std::pair<std::string_view, std::string_view> extension_needs[] = {
    {"SPV_EXT_demote_to_helper_invocation", "VK_EXT_shader_demote_to_helper_invocation"},
    {"SPV_EXT_descriptor_indexing", ""},
    {"SPV_EXT_shader_atomic_float16_add", "VK_EXT_shader_atomic_float2"},
    {"SPV_EXT_shader_atomic_float_add", "VK_EXT_shader_atomic_float"},
    {"SPV_EXT_shader_atomic_float_min_max", "VK_EXT_shader_atomic_float2"},
    {"SPV_EXT_shader_image_int64", "VK_EXT_shader_image_atomic_int64"},
    {"SPV_EXT_float8", "VK_EXT_shader_float8"},
    {"SPV_EXT_replicated_composites", "VK_EXT_shader_replicated_composites"},
    {"SPV_KHR_bfloat16", "VK_KHR_shader_bfloat16"},
    {"SPV_KHR_compute_shader_derivatives", "VK_KHR_compute_shader_derivatives VK_NV_compute_shader_derivatives"},
    {"SPV_KHR_expect_assume", "VK_KHR_shader_expect_assume"},
    {"SPV_KHR_float_controls", ""},
    {"SPV_KHR_float_controls2", "VK_KHR_shader_float_controls2"},
    {"SPV_KHR_integer_dot_product", "VK_KHR_shader_integer_dot_product"},
    {"SPV_KHR_maximal_reconvergence", "shaderMaximalReconvergence"},
    {"SPV_KHR_no_integer_wrap_decoration", ""},
    {"SPV_KHR_non_semantic_info", "VK_KHR_shader_non_semantic_info"},
    {"SPV_KHR_physical_storage_buffer", ""},
    {"SPV_KHR_post_depth_coverage", "VK_EXT_post_depth_coverage"},
    {"SPV_KHR_quad_control", "VK_KHR_shader_quad_control"},
    {"SPV_KHR_relaxed_extended_instruction", "shaderRelaxedExtendedInstruction"},
    {"SPV_KHR_shader_ballot", "VK_EXT_shader_subgroup_ballot"},
    {"SPV_KHR_subgroup_rotate", "VK_KHR_shader_subgroup_rotate"},
    {"SPV_KHR_subgroup_uniform_control_flow", "shaderSubgroupUniformControlFlow shaderMaximalReconvergence"},
    {"SPV_KHR_subgroup_vote", "VK_EXT_shader_subgroup_vote"},
    {"SPV_KHR_terminate_invocation", "shaderTerminateInvocation"},
    {"SPV_NV_compute_shader_derivatives", "VK_KHR_compute_shader_derivatives VK_NV_compute_shader_derivatives"},
    // These only annotate, and are taken out of what the driver gets, or became part of SPIR-V 1.4 and 1.5.
    {"SPV_EXT_physical_storage_buffer", ""},
    {"SPV_GOOGLE_decorate_string", ""},
    {"SPV_GOOGLE_hlsl_functionality1", ""},
    {"SPV_GOOGLE_user_type", ""},
};

bool has_any(const FeatureSet& features, std::string_view names) {
  return names.empty() ||
         std::ranges::any_of(parts_between(names, " "), [&](auto name) { return features.contains(name); });
}

bool allows_capability(const FeatureSet& features, std::uint32_t capability) {
  for (const std::span<const CapabilityNeed> rows :
       {std::span<const CapabilityNeed>(capability_needs), newer_tables().capability_needs}) {
    const auto row = std::ranges::find(rows, capability, &CapabilityNeed::capability);
    if (row != rows.end()) return has_any(features, row->any_of);
  }
  return false;
}

bool allows_extension(const FeatureSet& features, std::string_view name) {
  for (const auto& [extension, needs] : extension_needs) {
    if (extension == name) return has_any(features, needs);
  }
  return name.starts_with("SPV_") && features.contains("VK" + std::string(name.substr(3)));
}

}  // namespace

std::vector<std::string> missing_for(const spirv::Module& module, const FeatureSet& features) {
  std::vector<std::string> missing;
  const std::uint32_t newest = features.contains("VK_VERSION_1_3") ? 0x10600 : 0x10500;
  if (module.version() > newest) {
    missing.push_back(fmt::format("SPIR-V {}.{}", module.version() >> 16 & 0xFF, module.version() >> 8 & 0xFF));
  }
  for (const spv::Capability capability : module.capabilities()) {
    if (!allows_capability(features, capability)) missing.push_back(spirv::name_of(capability));
  }
  for (const spirv::Instruction& instruction : module.instructions()) {
    if (instruction.opcode == spv::OpMemoryModel) break;
    if (instruction.opcode == spv::OpExtension && !allows_extension(features, instruction.string(0))) {
      missing.emplace_back(instruction.string(0));
    }
  }
  if (!missing.empty()) return missing;
  std::ranges::set_difference(features_used(module), features, std::back_inserter(missing));
  return missing;
}

}  // namespace spry::device::vulkan
