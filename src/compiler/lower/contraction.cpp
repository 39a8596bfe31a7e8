// A float product is fused with the sum that is its only use. That is read from the module and not from the IR, where
// folding, barriers and checks all change what a sum's operands look like; so a value is rounded one way wherever and
// however it is computed.
#include <algorithm>

#include "compiler/lower/lowering.hpp"

namespace spry::compiler {
namespace {

/// The operands that could name a float value. The rest are literals, which could equal an id by chance.
std::span<const Id> possible_values(const Instruction& instruction) {
  const auto first = [&](std::size_t count) {
    return instruction.operands.first(std::min(count, instruction.operands.size()));
  };
  switch (instruction.opcode) {
    case spv::OpLine:
    case spv::OpLoad:
    case spv::OpSwitch:
    case spv::OpVariable:
    case spv::OpLoopMerge:
    case spv::OpSelectionMerge:
    case spv::OpBranchConditional: return {};
    case spv::OpCompositeExtract: return first(1);
    case spv::OpStore:
    case spv::OpCompositeInsert:
    case spv::OpVectorShuffle: return first(2);
    case spv::OpExtInst: return instruction.operands_from(2);
    default: return instruction.operands;
  }
}

}  // namespace

std::unordered_set<Id> find_fusable_products(const spirv::Module& module) {
  const std::span<const Instruction> all = module.instructions();
  const std::span<const Instruction> code(std::ranges::find(all, spv::OpFunction, &Instruction::opcode), all.end());
  std::unordered_set<Id> products;
  for (const Instruction& each : code) {
    if (each.opcode == spv::OpFMul || each.opcode == spv::OpVectorTimesScalar) products.insert(each.result);
  }
  std::unordered_set<Id> used;
  for (const Instruction& each : code) {
    for (const Id id : possible_values(each)) {
      if (products.contains(id) && !used.insert(id).second) products.erase(id);
    }
  }
  return products;
}

Lowers lower_contraction(Lowering& lowering, const Instruction& instruction) {
  if (instruction.opcode != spv::OpFAdd && instruction.opcode != spv::OpFSub) return std::nullopt;
  for (const std::size_t side : {1, 0}) {
    if (!lowering.fusable_products.contains(instruction.operand(side))) continue;
    const Instruction& product = lowering.module.definition(instruction.operand(side));
    if (((lowering.builder.float_flags | float_flags_of(lowering, product)) & ir::flag::exact) != 0) continue;
    const std::array ids{product.operand(0), product.operand(1), instruction.operand(1 - side)};
    return lowering.map(ids, [&](const Exprs& x) {
      if (instruction.opcode == spv::OpFAdd) return x[0] * x[1] + x[2];
      return side == 0 ? x[0] * x[1] - x[2] : x[2] - x[0] * x[1];
    });
  }
  return std::nullopt;
}

}  // namespace spry::compiler
