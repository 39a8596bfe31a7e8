#include "compiler/lower/settled_pointers.hpp"

namespace spry::compiler {
namespace {

bool is_pointer(const TypeInfo& type) { return type.kind == TypeInfo::Kind::pointer; }

}  // namespace

SettledPointers::SettledPointers(Lowering& lowering, const Plan& plan) : lowering_(lowering), plan_(plan) {
  if (!lowering.kernel) return;
  // A phi can name a cast that comes later, so all casts are found first.
  for (const PlannedBlock& block : plan.blocks) {
    for (const Instruction& each : block.instructions) {
      const bool casts = each.opcode == spv::OpBitcast || each.opcode == spv::OpPtrCastToGeneric;
      if (each.opcode == spv::OpVariable && is_pointer(lowering.types[lowering.types[each.type].pointee])) {
        roots_[each.result] = each.result;
      } else if (casts && roots_.contains(each.operand(0)) && is_pointer(lowering.types[each.type])) {
        roots_[each.result] = roots_.at(each.operand(0));
      }
    }
  }
  for (const PlannedBlock& block : plan.blocks) {
    for (const Instruction& each : block.instructions) count_uses(each);
  }
}

void SettledPointers::count_uses(const Instruction& instruction) {
  const spv::Op opcode = instruction.opcode;
  if (opcode == spv::OpLoad || opcode == spv::OpLine || opcode == spv::OpLifetimeStart ||
      opcode == spv::OpLifetimeStop || roots_.contains(instruction.result)) {
    return;
  }
  const bool stores = opcode == spv::OpStore;
  for (const Id& id : stores ? instruction.operands.first(2) : instruction.operands) {
    if (Variable* variable = variable_at(id)) variable->changes += stores && &id == instruction.operands.data() ? 1 : 2;
  }
}

SettledPointers::Variable* SettledPointers::variable_at(Id pointer) {
  const auto root = roots_.find(pointer);
  return root == roots_.end() ? nullptr : &variables_[root->second];
}

void SettledPointers::note(const Instruction& instruction, std::size_t block) {
  if (instruction.opcode != spv::OpLoad && instruction.opcode != spv::OpStore) return;
  Variable* variable = variable_at(instruction.operand(0));
  if (variable == nullptr || variable->changes != 1) return;
  if (instruction.opcode == spv::OpStore) {
    if (is_pointer(lowering_.type_of(instruction.operand(1))))
      *variable = {1, block, lowering_.value(instruction.operand(1)).address()};
    return;
  }
  if (!variable->stored || !is_pointer(lowering_.types[instruction.type])) return;
  while (variable->block != 0 && block > variable->block) block = plan_.blocks[block].dominator;
  if (variable->block == 0 || block == variable->block) lowering_.define(instruction.result, *variable->stored);
}

}  // namespace spry::compiler
