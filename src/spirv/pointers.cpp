#include "spirv/pointers.hpp"

#include "spirv/recent.hpp"

namespace spry::spirv {

bool is_pointer_type(spv::Op opcode) {
  return opcode == spv::OpTypePointer || opcode == recent::op_type_untyped_pointer;
}

bool is_variable(spv::Op opcode) { return opcode == spv::OpVariable || opcode == recent::op_untyped_variable; }

Id data_type_of(const Module& module, Id pointer) {
  const Instruction& definition = module.definition(pointer);
  if (definition.opcode == recent::op_untyped_variable)
    return definition.operands.size() > 1 ? definition.operand(1) : 0;
  const Instruction& type = module.definition(definition.type);
  return type.opcode == spv::OpTypePointer ? type.operand(1) : 0;
}

Id initialiser_of(const Instruction& variable) {
  const std::size_t at = variable.opcode == spv::OpVariable ? 1 : 2;
  return variable.operands.size() > at ? variable.operand(at) : 0;
}

std::optional<AccessChain> as_access_chain(const Instruction& instruction) {
  const spv::Op opcode = instruction.opcode;
  const bool untyped_steps =
      opcode == recent::op_untyped_ptr_access_chain || opcode == recent::op_untyped_in_bounds_ptr_access_chain;
  const bool is_untyped =
      untyped_steps || opcode == recent::op_untyped_access_chain || opcode == recent::op_untyped_in_bounds_access_chain;
  const bool steps = untyped_steps || opcode == spv::OpPtrAccessChain || opcode == spv::OpInBoundsPtrAccessChain;
  if (!is_untyped && !steps && opcode != spv::OpAccessChain && opcode != spv::OpInBoundsAccessChain)
    return std::nullopt;
  AccessChain chain;
  std::size_t next = 0;
  if (is_untyped) chain.base_type = instruction.operand(next++);
  chain.base = instruction.operand(next++);
  if (steps) chain.element = instruction.operand(next++);
  chain.indices = instruction.operands_from(next);
  return chain;
}

}  // namespace spry::spirv
