#include "device/vulkan/features.hpp"

#include <algorithm>
#include <cstring>

#include "device/vulkan/adapter.hpp"
#include "device/vulkan/feature_tables.hpp"
#include "support/split.hpp"

namespace spry::device::vulkan {
namespace {

#define SPRY_TYPE(name) VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##name

constexpr std::string_view core_names =
    "robustBufferAccess fullDrawIndexUint32 imageCubeArray independentBlend geometryShader tessellationShader "
    "sampleRateShading - - - - depthClamp depthBiasClamp fillModeNonSolid - wideLines largePoints - multiViewport - "
    "- - - - - vertexPipelineStoresAndAtomics fragmentStoresAndAtomics shaderTessellationAndGeometryPointSize "
    "shaderImageGatherExtended shaderStorageImageExtendedFormats shaderStorageImageMultisample "
    "shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat shaderUniformBufferArrayDynamicIndexing "
    "shaderSampledImageArrayDynamicIndexing shaderStorageBufferArrayDynamicIndexing "
    "shaderStorageImageArrayDynamicIndexing shaderClipDistance shaderCullDistance shaderFloat64 shaderInt64 "
    "shaderInt16 shaderResourceResidency shaderResourceMinLod";

constexpr FeatureBlock requested_blocks[] = {
    {SPRY_TYPE(FEATURES_2), core_names},
    {SPRY_TYPE(VULKAN_1_1_FEATURES),
     "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 storageInputOutput16 "
     "multiview - - variablePointersStorageBuffer variablePointers - - shaderDrawParameters"},
    {SPRY_TYPE(VULKAN_1_2_FEATURES),
     "samplerMirrorClampToEdge - storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8 "
     "shaderBufferInt64Atomics shaderSharedInt64Atomics shaderFloat16 shaderInt8 descriptorIndexing "
     "shaderInputAttachmentArrayDynamicIndexing shaderUniformTexelBufferArrayDynamicIndexing "
     "shaderStorageTexelBufferArrayDynamicIndexing shaderUniformBufferArrayNonUniformIndexing "
     "shaderSampledImageArrayNonUniformIndexing shaderStorageBufferArrayNonUniformIndexing "
     "shaderStorageImageArrayNonUniformIndexing shaderInputAttachmentArrayNonUniformIndexing "
     "shaderUniformTexelBufferArrayNonUniformIndexing shaderStorageTexelBufferArrayNonUniformIndexing "
     "- - - - - - - - - runtimeDescriptorArray - scalarBlockLayout - uniformBufferStandardLayout "
     "shaderSubgroupExtendedTypes - - - bufferDeviceAddress - - vulkanMemoryModel vulkanMemoryModelDeviceScope "
     "vulkanMemoryModelAvailabilityVisibilityChains shaderOutputViewportIndex shaderOutputLayer "
     "subgroupBroadcastDynamicId"},
    {SPRY_TYPE(DYNAMIC_RENDERING_FEATURES), "dynamicRendering", "VK_KHR_dynamic_rendering"},
    {SPRY_TYPE(IMAGE_ROBUSTNESS_FEATURES), "robustImageAccess", "VK_EXT_image_robustness"},
    {SPRY_TYPE(MAINTENANCE_4_FEATURES), "maintenance4", "VK_KHR_maintenance4"},
    {SPRY_TYPE(SHADER_DEMOTE_TO_HELPER_INVOCATION_FEATURES), "shaderDemoteToHelperInvocation",
     "VK_EXT_shader_demote_to_helper_invocation"},
    {SPRY_TYPE(SHADER_INTEGER_DOT_PRODUCT_FEATURES), "shaderIntegerDotProduct", "VK_KHR_shader_integer_dot_product"},
    {SPRY_TYPE(SHADER_TERMINATE_INVOCATION_FEATURES), "shaderTerminateInvocation",
     "VK_KHR_shader_terminate_invocation"},
    {SPRY_TYPE(SUBGROUP_SIZE_CONTROL_FEATURES), "subgroupSizeControl computeFullSubgroups",
     "VK_EXT_subgroup_size_control"},
    {SPRY_TYPE(ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES), "shaderZeroInitializeWorkgroupMemory",
     "VK_KHR_zero_initialize_workgroup_memory"},
    {SPRY_TYPE(4444_FORMATS_FEATURES_EXT), "formatA4R4G4B4 formatA4B4G4R4", "VK_EXT_4444_formats"},
    {SPRY_TYPE(COMPUTE_SHADER_DERIVATIVES_FEATURES_NV), "computeDerivativeGroupQuads computeDerivativeGroupLinear",
     "VK_NV_compute_shader_derivatives"},
    {SPRY_TYPE(FRAGMENT_SHADER_BARYCENTRIC_FEATURES_KHR), "fragmentShaderBarycentric",
     "VK_KHR_fragment_shader_barycentric"},
    {SPRY_TYPE(FRAGMENT_SHADER_INTERLOCK_FEATURES_EXT), "fragmentShaderSampleInterlock fragmentShaderPixelInterlock",
     "VK_EXT_fragment_shader_interlock"},
    {SPRY_TYPE(INDEX_TYPE_UINT8_FEATURES_EXT), "indexTypeUint8", "VK_EXT_index_type_uint8"},
    {SPRY_TYPE(PRIMITIVE_TOPOLOGY_LIST_RESTART_FEATURES_EXT), "primitiveTopologyListRestart",
     "VK_EXT_primitive_topology_list_restart"},
    {SPRY_TYPE(ROBUSTNESS_2_FEATURES_EXT), "robustBufferAccess2 robustImageAccess2 nullDescriptor",
     "VK_EXT_robustness2"},
    {SPRY_TYPE(SHADER_ATOMIC_FLOAT_FEATURES_EXT),
     "shaderBufferFloat32Atomics shaderBufferFloat32AtomicAdd shaderBufferFloat64Atomics shaderBufferFloat64AtomicAdd "
     "shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd shaderSharedFloat64Atomics shaderSharedFloat64AtomicAdd "
     "shaderImageFloat32Atomics shaderImageFloat32AtomicAdd",
     "VK_EXT_shader_atomic_float"},
    {SPRY_TYPE(SHADER_ATOMIC_FLOAT_2_FEATURES_EXT),
     "shaderBufferFloat16Atomics shaderBufferFloat16AtomicAdd shaderBufferFloat16AtomicMinMax "
     "shaderBufferFloat32AtomicMinMax shaderBufferFloat64AtomicMinMax shaderSharedFloat16Atomics "
     "shaderSharedFloat16AtomicAdd shaderSharedFloat16AtomicMinMax shaderSharedFloat32AtomicMinMax "
     "shaderSharedFloat64AtomicMinMax shaderImageFloat32AtomicMinMax",
     "VK_EXT_shader_atomic_float2"},
    {SPRY_TYPE(SHADER_CLOCK_FEATURES_KHR), "shaderSubgroupClock shaderDeviceClock", "VK_KHR_shader_clock"},
    {SPRY_TYPE(SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT), "shaderImageInt64Atomics", "VK_EXT_shader_image_atomic_int64"},
    {SPRY_TYPE(SHADER_INTEGER_FUNCTIONS_2_FEATURES_INTEL), "shaderIntegerFunctions2",
     "VK_INTEL_shader_integer_functions2"},
    {SPRY_TYPE(SHADER_SM_BUILTINS_FEATURES_NV), "shaderSMBuiltins", "VK_NV_shader_sm_builtins"},
    {SPRY_TYPE(SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR), "shaderSubgroupUniformControlFlow",
     "VK_KHR_shader_subgroup_uniform_control_flow"},
    {SPRY_TYPE(WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR),
     "workgroupMemoryExplicitLayout workgroupMemoryExplicitLayoutScalarBlockLayout "
     "workgroupMemoryExplicitLayout8BitAccess workgroupMemoryExplicitLayout16BitAccess",
     "VK_KHR_workgroup_memory_explicit_layout"},
    // A driver that offers this must have it turned on. Vulkan's headers name its structure only on request.
    {1000163000,
     "constantAlphaColorBlendFactors - - - imageView2DOn3DImage multisampleArrayImage mutableComparisonSamplers "
     "pointPolygons samplerMipLodBias separateStencilMaskRef shaderSampleRateInterpolationFunctions - - triangleFans "
     "vertexAttributeAccessBeyondStride",
     portability_subset},
    // Outdated headers lack these, but a build with them can use them all the same.
    {1000416000, "shaderSubgroupRotate shaderSubgroupRotateClustered", "VK_KHR_shader_subgroup_rotate", 276},
    {1000434000, "shaderMaximalReconvergence", "VK_KHR_shader_maximal_reconvergence", 276},
    {1000470000, "maintenance5", "VK_KHR_maintenance5", 260},
    {1000544000, "shaderExpectAssume", "VK_KHR_shader_expect_assume", 276},
};

/// Other ways in which a host may have turned the same features on.
constexpr FeatureBlock host_blocks[] = {
    {SPRY_TYPE(VULKAN_1_3_FEATURES),
     "robustImageAccess - - - - shaderDemoteToHelperInvocation shaderTerminateInvocation subgroupSizeControl "
     "computeFullSubgroups - - shaderZeroInitializeWorkgroupMemory dynamicRendering shaderIntegerDotProduct "
     "maintenance4"},
    {55,  // Vulkan 1.4's.
     "- shaderSubgroupRotate shaderSubgroupRotateClustered shaderFloatControls2 shaderExpectAssume - - - - - - - - "
     "indexTypeUint8 - maintenance5"},
    {SPRY_TYPE(16BIT_STORAGE_FEATURES),
     "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 storageInputOutput16"},
    {SPRY_TYPE(8BIT_STORAGE_FEATURES),
     "storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8"},
    {SPRY_TYPE(BUFFER_DEVICE_ADDRESS_FEATURES), "bufferDeviceAddress"},
    {SPRY_TYPE(DESCRIPTOR_INDEXING_FEATURES),
     "shaderInputAttachmentArrayDynamicIndexing shaderUniformTexelBufferArrayDynamicIndexing "
     "shaderStorageTexelBufferArrayDynamicIndexing shaderUniformBufferArrayNonUniformIndexing "
     "shaderSampledImageArrayNonUniformIndexing shaderStorageBufferArrayNonUniformIndexing "
     "shaderStorageImageArrayNonUniformIndexing shaderInputAttachmentArrayNonUniformIndexing "
     "shaderUniformTexelBufferArrayNonUniformIndexing shaderStorageTexelBufferArrayNonUniformIndexing "
     "- - - - - - - - - runtimeDescriptorArray"},
    {SPRY_TYPE(MULTIVIEW_FEATURES), "multiview"},
    {SPRY_TYPE(SCALAR_BLOCK_LAYOUT_FEATURES), "scalarBlockLayout"},
    {SPRY_TYPE(SHADER_ATOMIC_INT64_FEATURES), "shaderBufferInt64Atomics shaderSharedInt64Atomics"},
    {SPRY_TYPE(SHADER_DRAW_PARAMETERS_FEATURES), "shaderDrawParameters"},
    {SPRY_TYPE(SHADER_FLOAT16_INT8_FEATURES), "shaderFloat16 shaderInt8"},
    {SPRY_TYPE(SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES), "shaderSubgroupExtendedTypes"},
    {SPRY_TYPE(UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES), "uniformBufferStandardLayout"},
    {SPRY_TYPE(VARIABLE_POINTERS_FEATURES), "variablePointersStorageBuffer variablePointers"},
    {SPRY_TYPE(VULKAN_MEMORY_MODEL_FEATURES),
     "vulkanMemoryModel vulkanMemoryModelDeviceScope vulkanMemoryModelAvailabilityVisibilityChains"},
};

#undef SPRY_TYPE

/// Extensions without features of their own.
constexpr std::string_view plain_extensions =
    "VK_AMD_gcn_shader VK_AMD_gpu_shader_half_float VK_AMD_gpu_shader_int16 VK_AMD_shader_ballot "
    "VK_AMD_shader_explicit_vertex_parameter VK_AMD_shader_image_load_store_lod VK_AMD_shader_trinary_minmax "
    "VK_AMD_texture_gather_bias_lod VK_EXT_post_depth_coverage VK_EXT_shader_stencil_export "
    "VK_EXT_shader_subgroup_ballot VK_EXT_shader_subgroup_vote "
    "VK_KHR_shader_non_semantic_info "
    "VK_NV_shader_subgroup_partitioned";

/// Extensions that are part of each version of Vulkan. One whose feature is optional there follows it after a colon.
constexpr std::string_view part_of_1_2 =
    "VK_VERSION_1_2 VK_KHR_16bit_storage VK_KHR_8bit_storage VK_KHR_buffer_device_address:bufferDeviceAddress "
    "VK_KHR_depth_stencil_resolve VK_KHR_device_group VK_KHR_maintenance1 VK_KHR_maintenance2 VK_KHR_maintenance3 "
    "VK_KHR_multiview VK_KHR_relaxed_block_layout VK_KHR_sampler_mirror_clamp_to_edge:samplerMirrorClampToEdge "
    "VK_KHR_shader_atomic_int64:shaderBufferInt64Atomics VK_KHR_shader_draw_parameters:shaderDrawParameters "
    "VK_KHR_shader_float16_int8 VK_KHR_shader_float_controls VK_KHR_shader_subgroup_extended_types VK_KHR_spirv_1_4 "
    "VK_KHR_storage_buffer_storage_class VK_KHR_uniform_buffer_standard_layout VK_KHR_variable_pointers "
    "VK_KHR_vulkan_memory_model:vulkanMemoryModel VK_EXT_descriptor_indexing:descriptorIndexing "
    "VK_EXT_scalar_block_layout:scalarBlockLayout VK_EXT_shader_viewport_index_layer:shaderOutputLayer";
constexpr std::string_view part_of_1_3 =
    "VK_VERSION_1_3 VK_KHR_dynamic_rendering VK_EXT_image_robustness VK_KHR_maintenance4 "
    "VK_EXT_shader_demote_to_helper_invocation VK_KHR_shader_integer_dot_product VK_KHR_shader_non_semantic_info "
    "VK_KHR_shader_terminate_invocation VK_EXT_subgroup_size_control VK_KHR_zero_initialize_workgroup_memory";
constexpr std::string_view part_of_1_4 =
    "VK_VERSION_1_4 VK_KHR_index_type_uint8 VK_KHR_maintenance5 VK_KHR_shader_expect_assume "
    "VK_KHR_shader_float_controls2 VK_KHR_shader_subgroup_rotate";

std::vector<FeatureBlock> all_requested_blocks() {
  std::vector<FeatureBlock> rows(std::begin(requested_blocks), std::end(requested_blocks));
  std::ranges::copy(newer_tables().requested_blocks, std::back_inserter(rows));
  return rows;
}

void add_flags(FeatureSet& features, std::string_view names, const void* flags) {
  const auto* next = static_cast<const std::byte*>(flags);
  for (const std::string_view name : parts_between(names, " ")) {
    VkBool32 flag = VK_FALSE;
    std::memcpy(&flag, next, sizeof flag);
    next += sizeof flag;
    if (flag != VK_FALSE && name != "-") features.emplace(name);
  }
}

void add_promoted(FeatureSet& features, std::string_view extensions) {
  for (const std::string_view extension : parts_between(extensions, " ")) {
    const std::vector<std::string_view> parts = parts_between(extension, ":");
    if (parts.size() == 1 || features.contains(parts[1])) features.emplace(parts[0]);
  }
}

}  // namespace

FeatureRequest::FeatureRequest(const Instance& instance, VkPhysicalDevice device, std::uint32_t version)
    : offered_(enumerate<VkExtensionProperties>(instance.api.EnumerateDeviceExtensionProperties, device, nullptr)) {
  const FeatureSet built_in = enabled_features(nullptr, version);
  const auto turn_on = [&](std::string_view name) {
    if (name.empty() || built_in.contains(name)) return true;
    const auto found = std::ranges::find_if(offered_, [&](const auto& offer) { return offer.extensionName == name; });
    if (found != offered_.end()) extensions_.push_back(found->extensionName);
    return found != offered_.end();
  };
  for (const std::string_view name : parts_between(plain_extensions, " ")) turn_on(name);

  std::vector<std::string_view> names;
  std::set<std::uint32_t> types;
  for (const FeatureBlock& row : all_requested_blocks()) {
    if (!instance.knows_revision(row.revision) || !turn_on(row.extension)) continue;
    // A vendor's extension and Khronos's may share a structure.
    if (!types.insert(row.type).second) continue;
    Block* previous = blocks_.empty() ? nullptr : &blocks_.back();
    blocks_.push_back({.header = {static_cast<VkStructureType>(row.type), nullptr}});
    if (previous != nullptr) previous->header.pNext = &blocks_.back().header;
    names.push_back(row.names);
  }
  instance.api.GetPhysicalDeviceFeatures2(device, reinterpret_cast<VkPhysicalDeviceFeatures2*>(&blocks_.front()));

  auto block_names = names.begin();
  for (Block& block : blocks_) {
    const std::vector<std::string_view> wanted = parts_between(*block_names++, " ");
    for (std::size_t i = 0; i < block.flags.size(); ++i) {
      if (i >= wanted.size() || wanted[i] == "-") block.flags[i] = VK_FALSE;
    }
  }
}

VkDeviceCreateInfo FeatureRequest::create_info() const {
  return {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
          .pNext = &blocks_.front(),
          .enabledExtensionCount = static_cast<std::uint32_t>(extensions_.size()),
          .ppEnabledExtensionNames = extensions_.data()};
}

FeatureSet enabled_features(const VkDeviceCreateInfo* creation, std::uint32_t version) {
  FeatureSet features;
  if (creation != nullptr) {
    features.insert(creation->ppEnabledExtensionNames,
                    creation->ppEnabledExtensionNames + creation->enabledExtensionCount);
    if (creation->pEnabledFeatures != nullptr) add_flags(features, core_names, creation->pEnabledFeatures);
    std::vector<FeatureBlock> rows = all_requested_blocks();
    rows.insert(rows.end(), std::begin(host_blocks), std::end(host_blocks));
    for (const auto* block = static_cast<const VkBaseInStructure*>(creation->pNext); block; block = block->pNext) {
      const auto row = std::ranges::find(rows, static_cast<std::uint32_t>(block->sType), &FeatureBlock::type);
      if (row != rows.end()) add_flags(features, row->names, block + 1);
    }
  }
  add_promoted(features, part_of_1_2);
  if (version >= VK_API_VERSION_1_3) add_promoted(features, part_of_1_3);
  if (version >= VK_MAKE_API_VERSION(0, 1, 4, 0)) add_promoted(features, part_of_1_4);
  return features;
}

void add_properties(FeatureSet& features, const VkPhysicalDeviceVulkan11Properties& subgroups,
                    const VkPhysicalDeviceVulkan12Properties& floats) {
  std::uint32_t bit = 1;
  for (const std::string_view name :
       parts_between("BASIC VOTE ARITHMETIC BALLOT SHUFFLE SHUFFLE_RELATIVE CLUSTERED QUAD", " ")) {
    if ((subgroups.subgroupSupportedOperations & bit) != 0) {
      features.insert("VK_SUBGROUP_FEATURE_" + std::string(name) + "_BIT");
    }
    bit *= 2;
  }
  add_flags(features, "quadOperationsInAllStages", &subgroups.subgroupQuadOperationsInAllStages);
  std::string names;
  for (const std::string_view control : parts_between(
           "SignedZeroInfNanPreserve DenormPreserve DenormFlushToZero RoundingModeRTE RoundingModeRTZ", " ")) {
    for (const char* width : {"16 ", "32 ", "64 "}) names += "shader" + std::string(control) + "Float" + width;
  }
  add_flags(features, names, &floats.shaderSignedZeroInfNanPreserveFloat16);
}

}  // namespace spry::device::vulkan
