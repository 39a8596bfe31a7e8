#include "frontend/remainders.hpp"

#include <map>

#include "spirv/integers.hpp"

namespace spry::frontend {

spirv::Module with_remainders_spelt_out(const spirv::Module& module, bool keeps_modulo) {
  using spirv::Id;
  const auto is = [](const spirv::Instruction& instruction, spv::Op opcode) {
    return instruction.opcode == opcode ||
           (instruction.opcode == spv::OpSpecConstantOp && instruction.operand(0) == opcode);
  };
  const auto is_rewritten = [&](const spirv::Instruction& instruction) {
    const bool is_remainder = is(instruction, spv::OpSRem) || (is(instruction, spv::OpSMod) && !keeps_modulo);
    return is_remainder && spirv::integer_component(module, instruction.type);
  };
  std::map<Id, Id> sign_shifts;  // By type: its width less one.
  for (const spirv::Instruction& instruction : module.instructions()) {
    if (is(instruction, spv::OpSMod) && is_rewritten(instruction)) sign_shifts[instruction.type] = 0;
  }
  spirv::Writer writer(module);
  for (const spirv::Instruction& instruction : module.instructions()) {
    if (!is_rewritten(instruction)) {
      writer.copy(instruction);
      if (const auto shift = sign_shifts.find(instruction.result); shift != sign_shifts.end()) {
        const std::uint32_t bits = spirv::integer_component(module, shift->first)->bits;
        shift->second = spirv::add_integer_constant(writer, module, shift->first, bits - 1);
      }
      continue;
    }
    const bool is_constant = instruction.opcode == spv::OpSpecConstantOp;
    const auto compute = [&](spv::Op opcode, Id left, Id right, Id result = 0) {
      if (result == 0) result = writer.new_id();
      if (is_constant) {
        writer.add(spv::OpSpecConstantOp, {instruction.type, result, opcode, left, right});
      } else {
        writer.add(opcode, {instruction.type, result, left, right});
      }
      return result;
    };
    const Id dividend = instruction.operand(is_constant ? 1 : 0);
    const Id divisor = instruction.operand(is_constant ? 2 : 1);
    const bool is_modulo = is(instruction, spv::OpSMod);
    const Id multiple = compute(spv::OpIMul, divisor, compute(spv::OpSDiv, dividend, divisor));
    const Id rest = compute(spv::OpISub, dividend, multiple, is_modulo ? 0 : instruction.result);
    if (!is_modulo) continue;
    // The divisor is added where the remainder has the other sign and is not zero.
    const Id signs_differ = compute(spv::OpBitwiseXor, rest, divisor);
    const Id not_zero = compute(spv::OpBitwiseOr, rest, compute(spv::OpISub, multiple, dividend));
    const Id mask = compute(spv::OpShiftRightArithmetic, compute(spv::OpBitwiseAnd, signs_differ, not_zero),
                            sign_shifts.at(instruction.type));
    compute(spv::OpIAdd, rest, compute(spv::OpBitwiseAnd, divisor, mask), instruction.result);
  }
  return writer.finish();
}

}  // namespace spry::frontend
