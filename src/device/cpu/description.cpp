// The CPU device's name, limits and features.
#include "compiler/abi.hpp"
#include "compiler/codegen/target.hpp"
#include "device/cpu/available_threads.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/cpu/render/pipeline.hpp"
#include "spirv/names.hpp"
#include "support/error.hpp"
#include "support/split.hpp"

namespace spry::device::cpu {
namespace {

constexpr const char* features[] = {
    "robustBufferAccess",
    "shaderFloat16",
    "shaderFloat64",
    "shaderInt8",
    "shaderInt16",
    "shaderInt64",
    "storageBuffer8BitAccess",
    "uniformAndStorageBuffer8BitAccess",
    "storagePushConstant8",
    "storageBuffer16BitAccess",
    "uniformAndStorageBuffer16BitAccess",
    "storagePushConstant16",
    "shaderBufferInt64Atomics",
    "shaderSharedInt64Atomics",
    "shaderBufferFloat32Atomics",
    "shaderBufferFloat32AtomicAdd",
    "shaderBufferFloat32AtomicMinMax",
    "shaderBufferFloat64Atomics",
    "shaderBufferFloat64AtomicAdd",
    "shaderBufferFloat64AtomicMinMax",
    "shaderSharedFloat32Atomics",
    "shaderSharedFloat32AtomicAdd",
    "shaderSharedFloat32AtomicMinMax",
    "shaderSharedFloat64Atomics",
    "shaderSharedFloat64AtomicAdd",
    "shaderSharedFloat64AtomicMinMax",
    "variablePointers",
    "variablePointersStorageBuffer",
    "bufferDeviceAddress",
    "runtimeDescriptorArray",
    "shaderUniformBufferArrayDynamicIndexing",
    "shaderStorageBufferArrayDynamicIndexing",
    "shaderUniformBufferArrayNonUniformIndexing",
    "shaderStorageBufferArrayNonUniformIndexing",
    "robustImageAccess",
    "imageCubeArray",
    "samplerMirrorClampToEdge",
    "shaderImageGatherExtended",
    "shaderResourceMinLod",
    "shaderStorageImageExtendedFormats",
    "shaderStorageImageMultisample",
    "shaderStorageImageReadWithoutFormat",
    "shaderStorageImageWriteWithoutFormat",
    "shaderImageInt64Atomics",
    "shaderImageFloat32Atomics",
    "shaderImageFloat32AtomicAdd",
    "shaderImageFloat32AtomicMinMax",
    "shaderSampledImageArrayDynamicIndexing",
    "shaderStorageImageArrayDynamicIndexing",
    "shaderUniformTexelBufferArrayDynamicIndexing",
    "shaderStorageTexelBufferArrayDynamicIndexing",
    "shaderSampledImageArrayNonUniformIndexing",
    "shaderStorageImageArrayNonUniformIndexing",
    "shaderUniformTexelBufferArrayNonUniformIndexing",
    "shaderStorageTexelBufferArrayNonUniformIndexing",
    "depthBiasClamp",
    "depthClamp",
    "fillModeNonSolid",
    "fragmentStoresAndAtomics",
    "fullDrawIndexUint32",
    "independentBlend",
    "indexTypeUint8",
    "largePoints",
    "primitiveTopologyListRestart",
    "sampleRateShading",
    "shaderClipDistance",
    "shaderCullDistance",
    "shaderDemoteToHelperInvocation",
    "shaderDrawParameters",
    "shaderTerminateInvocation",
    "storageInputOutput16",
    "vertexPipelineStoresAndAtomics",
    "wideLines",
    "scalarBlockLayout",
    "uniformBufferStandardLayout",
    "vulkanMemoryModel",
    "vulkanMemoryModelDeviceScope",
    "vulkanMemoryModelAvailabilityVisibilityChains",
    "shaderSubgroupExtendedTypes",
    "shaderSubgroupUniformControlFlow",
    "shaderSubgroupRotate",
    "shaderSubgroupRotateClustered",
    "shaderSubgroupClock",
    "shaderDeviceClock",
    "shaderExpectAssume",
    "computeDerivativeGroupLinear",
    "computeDerivativeGroupQuads",
    "subgroupBroadcastDynamicId",
    "subgroupSizeControl",
    "computeFullSubgroups",
    "shaderIntegerDotProduct",
    "shaderZeroInitializeWorkgroupMemory",
    "workgroupMemoryExplicitLayout",
    "workgroupMemoryExplicitLayoutScalarBlockLayout",
    "workgroupMemoryExplicitLayout8BitAccess",
    "workgroupMemoryExplicitLayout16BitAccess",
    "maintenance4",
    "shaderSignedZeroInfNanPreserveFloat16",
    "shaderSignedZeroInfNanPreserveFloat32",
    "shaderSignedZeroInfNanPreserveFloat64",
    "shaderDenormPreserveFloat16",
    "shaderDenormPreserveFloat32",
    "shaderDenormPreserveFloat64",
    "shaderRoundingModeRTEFloat16",
    "shaderRoundingModeRTEFloat32",
    "shaderRoundingModeRTEFloat64",
    "VK_SUBGROUP_FEATURE_BASIC_BIT",
    "VK_SUBGROUP_FEATURE_VOTE_BIT",
    "VK_SUBGROUP_FEATURE_ARITHMETIC_BIT",
    "VK_SUBGROUP_FEATURE_BALLOT_BIT",
    "VK_SUBGROUP_FEATURE_SHUFFLE_BIT",
    "VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT",
    "VK_SUBGROUP_FEATURE_CLUSTERED_BIT",
    "VK_SUBGROUP_FEATURE_QUAD_BIT",
    "VK_SUBGROUP_FEATURE_ROTATE_BIT",
    "VK_SUBGROUP_FEATURE_ROTATE_CLUSTERED_BIT",
    "VK_EXT_descriptor_indexing",
    "VK_EXT_image_robustness",
    "VK_EXT_index_type_uint8",
    "VK_EXT_primitive_topology_list_restart",
    "VK_EXT_scalar_block_layout",
    "VK_EXT_shader_atomic_float",
    "VK_EXT_shader_atomic_float2",
    "VK_EXT_shader_demote_to_helper_invocation",
    "VK_EXT_shader_image_atomic_int64",
    "VK_EXT_shader_subgroup_ballot",
    "VK_EXT_shader_subgroup_vote",
    "VK_EXT_subgroup_size_control",
    "VK_KHR_16bit_storage",
    "VK_KHR_8bit_storage",
    "VK_KHR_buffer_device_address",
    "VK_KHR_index_type_uint8",
    "VK_KHR_maintenance1",
    "VK_KHR_maintenance4",
    "VK_KHR_relaxed_block_layout",
    "VK_KHR_sampler_mirror_clamp_to_edge",
    "VK_KHR_shader_atomic_int64",
    "VK_KHR_shader_clock",
    "VK_KHR_shader_draw_parameters",
    "VK_KHR_shader_expect_assume",
    "VK_KHR_shader_float16_int8",
    "VK_KHR_shader_float_controls",
    "VK_KHR_shader_integer_dot_product",
    "VK_KHR_shader_non_semantic_info",
    "VK_KHR_shader_subgroup_extended_types",
    "VK_KHR_shader_subgroup_rotate",
    "VK_KHR_shader_subgroup_uniform_control_flow",
    "VK_KHR_shader_terminate_invocation",
    "VK_KHR_spirv_1_4",
    "VK_KHR_storage_buffer_storage_class",
    "VK_KHR_uniform_buffer_standard_layout",
    "VK_KHR_variable_pointers",
    "VK_KHR_vulkan_memory_model",
    "VK_KHR_workgroup_memory_explicit_layout",
    "VK_KHR_zero_initialize_workgroup_memory",
    "VK_NV_compute_shader_derivatives",
};

/// What a build has only if its tools know a SPIR-V extension, since no module that uses it loads otherwise.
struct RecentFeatures {
  std::string_view extension;
  std::string_view features;  // With spaces between them.
};

constexpr RecentFeatures recent_features[] = {
    {"SPV_EXT_float8", "VK_EXT_shader_float8 shaderFloat8 shaderFloat8CooperativeMatrix"},
    {"SPV_EXT_replicated_composites", "VK_EXT_shader_replicated_composites shaderReplicatedComposites"},
    {"SPV_KHR_bfloat16",
     "VK_KHR_shader_bfloat16 shaderBFloat16Type shaderBFloat16DotProduct shaderBFloat16CooperativeMatrix"},
    {"SPV_KHR_compute_shader_derivatives", "VK_KHR_compute_shader_derivatives"},
    {"SPV_KHR_cooperative_matrix", "VK_KHR_cooperative_matrix cooperativeMatrix cooperativeMatrixRobustBufferAccess"},
    {"SPV_KHR_float_controls2", "VK_KHR_shader_float_controls2 shaderFloatControls2"},
    {"SPV_KHR_fma", "VK_KHR_shader_fma shaderFmaFloat16 shaderFmaFloat32 shaderFmaFloat64"},
    {"SPV_KHR_maximal_reconvergence", "VK_KHR_shader_maximal_reconvergence shaderMaximalReconvergence"},
    {"SPV_KHR_quad_control", "VK_KHR_shader_quad_control shaderQuadControl"},
    {"SPV_KHR_untyped_pointers", "VK_KHR_shader_untyped_pointers shaderUntypedPointers"},
};

}  // namespace

DeviceInfo describe_device(std::uint32_t threads) {
  constexpr std::uint32_t most_groups = (1U << 31) - 1;
  const compiler::Target target = compiler::host_target();
  if (threads == 0) threads = available_threads();
  DeviceInfo info{.kind = DeviceKind::cpu, .id = "cpu", .features = {std::begin(features), std::end(features)}};
  for (const RecentFeatures& row : recent_features) {
    if (!spirv::is_known_extension(row.extension)) continue;
    for (std::string_view rest = row.features; !rest.empty();) info.features.emplace_back(take_until(rest, ' '));
  }
  info.name =
      fmt::format("{}, {}-bit vectors, {} thread{}", target.cpu, target.vector_bits, threads, threads == 1 ? "" : "s");
  info.limits = {.workgroup_size = {4096, 4096, 4096},
                 .workgroup_invocations = 4096,
                 .workgroup_count = {most_groups, most_groups, most_groups},
                 .shared_memory_bytes = compiler::scratch_size_limit,
                 .storage_buffer_bytes = compiler::range_size_limit,
                 .uniform_buffer_bytes = compiler::range_size_limit,
                 .push_constant_bytes = compiler::push_constant_limit,
                 .buffer_offset_alignment = 8,  // Of the widest atomic.
                 .subgroup_size = target.default_width(),
                 .min_subgroup_size = 4,
                 .max_subgroup_size = 64,
                 .texture_size = 1 << (compiler::level_limit - 1),
                 .texture_layers = 2048,
                 .color_targets = most_color_targets};
  return info;
}

}  // namespace spry::device::cpu
