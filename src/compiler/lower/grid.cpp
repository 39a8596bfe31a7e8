#include "compiler/lower/grid.hpp"
#include <algorithm>
#include <bit>
#include <numeric>

#include "spirv/pointers.hpp"
#include "spirv/recent.hpp"

namespace spry::compiler {
namespace {

using spirv::Instruction;

constexpr std::uint32_t least_width = 4;

bool uses_subgroups(const spirv::Module& module) {
  return std::ranges::any_of(module.capabilities(), [](spv::Capability capability) {
    return (capability >= spv::CapabilityGroupNonUniform && capability <= spv::CapabilityGroupNonUniformQuad) ||
           capability == spv::CapabilitySubgroupBallotKHR || capability == spv::CapabilitySubgroupVoteKHR ||
           capability == spv::CapabilityGroupNonUniformRotateKHR || capability == spv::CapabilityGroups ||
           capability == spv::CapabilitySubgroupDispatch || capability == spv::CapabilitySubgroupShuffleINTEL ||
           capability == spv::CapabilitySubgroupBufferBlockIOINTEL ||
           capability == spirv::recent::capability_cooperative_matrix ||
           capability == spirv::recent::capability_quad_control;
  });
}

/// Whether a decoration is that of a kernel's subgroup built-in, or of an imported function, which could be anything.
bool tells_gangs_apart(const spirv::Module& module, const Instruction& decoration) {
  if (decoration.operand(1) == spv::DecorationBuiltIn) {
    return decoration.operand(2) >= spv::BuiltInSubgroupSize &&
           decoration.operand(2) <= spv::BuiltInSubgroupLocalInvocationId;
  }
  return decoration.operand(1) == spv::DecorationLinkageAttributes &&
         decoration.operands.back() == spv::LinkageTypeImport &&
         module.definition(decoration.operand(0)).opcode == spv::OpFunction;
}

/// Whether workgroups could notice that they share a gang: through shared memory, or by waiting for each other.
bool groups_must_stay_apart(const spirv::Module& module) {
  const auto polled = [](std::uint32_t kind) {
    return kind == spv::DecorationCoherent || kind == spv::DecorationVolatile;
  };
  return std::ranges::any_of(module.instructions(), [&](const Instruction& instruction) {
    if (spirv::is_pointer_type(instruction.opcode)) return instruction.operand(0) == spv::StorageClassWorkgroup;
    switch (instruction.opcode) {
      case spv::OpDecorate: return polled(instruction.operand(1)) || tells_gangs_apart(module, instruction);
      case spv::OpLoad:
        return instruction.operands.size() > 1 && (instruction.operand(1) & spv::MemoryAccessVolatileMask) != 0;
      case spv::OpMemberDecorate: return polled(instruction.operand(2));
      case spv::OpCapability: return instruction.operand(0) == spv::CapabilityVulkanMemoryModel;
      case spv::OpControlBarrier: return true;
      default: return instruction.opcode >= spv::OpAtomicLoad && instruction.opcode <= spv::OpAtomicXor;
    }
  });
}

}  // namespace

Grid plan_grid(const spirv::Module& module, const LowerOptions& options) {
  Grid grid{.workgroup_size = options.workgroup_size, .width = options.gang_width};
  const std::uint32_t invocations = grid.invocations();
  if (grid.width == 0) grid.width = options.default_width;
  if (uses_subgroups(module) || invocations >= grid.width) return grid;
  if (!groups_must_stay_apart(module) && !options.debug.check) {
    grid.fused_groups = grid.width / invocations;
  } else if (options.gang_width == 0) {
    grid.width = std::max(least_width, std::bit_ceil(invocations));
  }
  return grid;
}

std::uint32_t Grid::run_length() const {
  const std::uint32_t row = workgroup_size[0];
  return row == invocations() || !std::has_single_bit(row) ? width : std::gcd(row, width);
}

}  // namespace spry::compiler
