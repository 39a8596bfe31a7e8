// The CPU device's name, limits and features.
#include "compiler/abi.hpp"
#include "compiler/codegen/target.hpp"
#include "device/cpu/cpu_device.hpp"
#include "device/cpu/thread_pool.hpp"
#include "support/error.hpp"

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
    "scalarBlockLayout",
    "uniformBufferStandardLayout",
    "vulkanMemoryModel",
    "vulkanMemoryModelDeviceScope",
    "vulkanMemoryModelAvailabilityVisibilityChains",
    "shaderSubgroupExtendedTypes",
    "shaderSubgroupUniformControlFlow",
    "shaderSubgroupRotate",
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
    "VK_EXT_descriptor_indexing",
    "VK_EXT_image_robustness",
    "VK_EXT_scalar_block_layout",
    "VK_EXT_shader_atomic_float",
    "VK_EXT_shader_atomic_float2",
    "VK_EXT_shader_image_atomic_int64",
    "VK_EXT_shader_subgroup_ballot",
    "VK_EXT_shader_subgroup_vote",
    "VK_EXT_subgroup_size_control",
    "VK_KHR_16bit_storage",
    "VK_KHR_8bit_storage",
    "VK_KHR_buffer_device_address",
    "VK_KHR_maintenance4",
    "VK_KHR_relaxed_block_layout",
    "VK_KHR_sampler_mirror_clamp_to_edge",
    "VK_KHR_shader_atomic_int64",
    "VK_KHR_shader_float16_int8",
    "VK_KHR_shader_float_controls",
    "VK_KHR_shader_integer_dot_product",
    "VK_KHR_shader_non_semantic_info",
    "VK_KHR_shader_subgroup_extended_types",
    "VK_KHR_shader_subgroup_rotate",
    "VK_KHR_shader_subgroup_uniform_control_flow",
    "VK_KHR_spirv_1_4",
    "VK_KHR_storage_buffer_storage_class",
    "VK_KHR_uniform_buffer_standard_layout",
    "VK_KHR_variable_pointers",
    "VK_KHR_vulkan_memory_model",
    "VK_KHR_workgroup_memory_explicit_layout",
    "VK_KHR_zero_initialize_workgroup_memory",
};

}  // namespace

DeviceInfo describe_device(std::uint32_t threads) {
  constexpr std::uint32_t most_groups = (1U << 31) - 1;
  const compiler::Target target = compiler::host_target();
  if (threads == 0) threads = available_threads();
  DeviceInfo info{.kind = DeviceKind::cpu, .id = "cpu", .features = {std::begin(features), std::end(features)}};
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
                 .texture_layers = 2048};
  return info;
}

}  // namespace spry::device::cpu
