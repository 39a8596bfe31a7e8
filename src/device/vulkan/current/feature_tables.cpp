#include "device/vulkan/feature_tables.hpp"

#include <spirv/unified1/spirv.hpp>

#include "device/vulkan/api.hpp"

namespace spry::device::vulkan {
namespace {

constexpr FeatureBlock newer_blocks[] = {
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COMPUTE_SHADER_DERIVATIVES_FEATURES_KHR,
     "computeDerivativeGroupQuads computeDerivativeGroupLinear", "VK_KHR_compute_shader_derivatives", 295},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR,
     "cooperativeMatrix cooperativeMatrixRobustBufferAccess", "VK_KHR_cooperative_matrix", 255},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR,
     "shaderBFloat16Type shaderBFloat16DotProduct shaderBFloat16CooperativeMatrix", "VK_KHR_shader_bfloat16", 311},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT8_FEATURES_EXT, "shaderFloat8 shaderFloat8CooperativeMatrix",
     "VK_EXT_shader_float8", 317},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT_CONTROLS_2_FEATURES, "shaderFloatControls2",
     "VK_KHR_shader_float_controls2", 276},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_QUAD_CONTROL_FEATURES_KHR, "shaderQuadControl",
     "VK_KHR_shader_quad_control", 276},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_RELAXED_EXTENDED_INSTRUCTION_FEATURES_KHR,
     "shaderRelaxedExtendedInstruction", "VK_KHR_shader_relaxed_extended_instruction", 288},
    {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_REPLICATED_COMPOSITES_FEATURES_EXT, "shaderReplicatedComposites",
     "VK_EXT_shader_replicated_composites", 286},
};

constexpr CapabilityNeed newer_needs[] = {
    {spv::CapabilityBFloat16TypeKHR, "shaderBFloat16Type"},
    {spv::CapabilityBFloat16DotProductKHR, "shaderBFloat16DotProduct"},
    {spv::CapabilityBFloat16CooperativeMatrixKHR, "shaderBFloat16CooperativeMatrix"},
    {spv::CapabilityCooperativeMatrixKHR, "cooperativeMatrix"},
    {spv::CapabilityFloat8EXT, "shaderFloat8"},
    {spv::CapabilityFloat8CooperativeMatrixEXT, "shaderFloat8CooperativeMatrix"},
    {spv::CapabilityFloatControls2, "shaderFloatControls2"},
    {spv::CapabilityQuadControlKHR, "shaderQuadControl"},
    {spv::CapabilityReplicatedCompositesEXT, "shaderReplicatedComposites"},
};

}  // namespace

NewerTables newer_tables() { return {VK_API_VERSION_1_4, newer_blocks, newer_needs}; }

}  // namespace spry::device::vulkan
