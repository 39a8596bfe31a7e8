// The rules are those of "Runtime SPIR-V Validation" in the Vulkan specification.
#include "device/vulkan/used_features.hpp"

#include <fmt/core.h>

#include "spirv/constants.hpp"
#include "spirv/queries.hpp"

namespace spry::device::vulkan {
namespace {

using spirv::Instruction;
using spirv::Module;

const Instruction& scalar_type(const Module& module, spirv::Id type) {
  const Instruction& definition = module.definition(type);
  return definition.opcode == spv::OpTypeVector ? module.definition(definition.operand(0)) : definition;
}

/// Some of these names, such as that for adding halves in an image, are of no feature, so no device has them.
std::string atomic_feature(const Module& module, const Instruction& atomic) {
  const Instruction& pointer = module.definition(module.definition(atomic.operand(0)).type);
  if (pointer.opcode != spv::OpTypePointer) return "";
  const std::string_view place = pointer.operand(0) == spv::StorageClassWorkgroup ? "Shared"
                                 : pointer.operand(0) == spv::StorageClassImage   ? "Image"
                                                                                  : "Buffer";
  const Instruction& number = scalar_type(module, pointer.operand(1));
  if (number.opcode == spv::OpTypeInt) {
    return number.operand(0) == 32 ? "" : fmt::format("shader{}Int{}Atomics", place, number.operand(0));
  }
  const bool is_extreme = atomic.opcode == spv::OpAtomicFMinEXT || atomic.opcode == spv::OpAtomicFMaxEXT;
  const std::string_view operation = atomic.opcode == spv::OpAtomicFAddEXT ? "Add" : is_extreme ? "MinMax" : "s";
  return fmt::format("shader{}Float{}Atomic{}", place, number.operand(0), operation);
}

void add_subgroup_features(const Module& module, const Instruction& operation, FeatureSet& used) {
  const auto is_extended = [&](spirv::Id type) {
    const Instruction& number = scalar_type(module, type);
    return (number.opcode == spv::OpTypeInt && number.operand(0) != 32) ||
           (number.opcode == spv::OpTypeFloat && number.operand(0) < 32);
  };
  const bool compares = operation.opcode == spv::OpGroupNonUniformAllEqual;
  if (is_extended(compares ? module.definition(operation.operand(1)).type : operation.type)) {
    used.emplace("shaderSubgroupExtendedTypes");
  }
  if (operation.opcode == spv::OpGroupNonUniformRotateKHR && operation.operands.size() > 3) {
    used.emplace("shaderSubgroupRotateClustered");
  }
  if (operation.opcode == spv::OpGroupNonUniformBroadcast || operation.opcode == spv::OpGroupNonUniformQuadBroadcast) {
    const spv::Op lane = module.definition(operation.operand(2)).opcode;
    if (lane < spv::OpConstantTrue || lane > spv::OpSpecConstantOp) used.emplace("subgroupBroadcastDynamicId");
  }
}

}  // namespace

bool is_subgroup_operation(spv::Op opcode) {
  return (opcode >= spv::OpGroupNonUniformElect && opcode <= spv::OpGroupNonUniformQuadSwap) ||
         opcode == spv::OpGroupNonUniformRotateKHR;
}

FeatureSet features_used(const Module& module) {
  constexpr std::string_view float_controls[] = {"DenormPreserve", "DenormFlushToZero", "SignedZeroInfNanPreserve",
                                                 "RoundingModeRTE", "RoundingModeRTZ"};
  FeatureSet used;
  for (const Instruction& instruction : module.instructions()) {
    if (spirv::is_atomic(instruction.opcode)) {
      if (std::string feature = atomic_feature(module, instruction); !feature.empty()) used.insert(std::move(feature));
    } else if (is_subgroup_operation(instruction.opcode)) {
      add_subgroup_features(module, instruction, used);
    } else if (instruction.opcode == spv::OpReadClockKHR) {
      const bool of_subgroup = spirv::integer_constant(module, instruction.operand(0)) == spv::ScopeSubgroup;
      used.emplace(of_subgroup ? "shaderSubgroupClock" : "shaderDeviceClock");
    } else if (instruction.opcode == spv::OpExecutionMode) {
      const std::uint32_t control = instruction.operand(1) - spv::ExecutionModeDenormPreserve;
      if (control >= std::size(float_controls)) continue;
      used.insert(fmt::format("shader{}Float{}", float_controls[control], instruction.operand(2)));
    }
  }
  return used;
}

}  // namespace spry::device::vulkan
