// LLVM's back end rewrites `(T*)((ulong)p + n)` as a step of `n` bytes from `p`, which it does not call in bounds. The
// modules that spry compiles are spared that, so their steps stay in their objects.
#include "compiler/lower/relocation.hpp"

#include <algorithm>
#include <unordered_set>

namespace spry::compiler {
namespace {

bool is_compiled_by_spry(const spirv::Module& module) {
  return std::ranges::any_of(module.instructions(), [](const Instruction& each) {
    return each.opcode == spv::OpString && each.string(0).starts_with("spry.argument ");
  });
}

/// Whether 64 bits of an address, or of a number from outside, reach a value. A product is taken to be an index.
bool may_be_distance(const spirv::Module& module, Id step) {
  std::vector<Id> pending{step};
  std::unordered_set<Id> seen;
  while (!pending.empty()) {
    const Instruction& value = module.definition(pending.back());
    pending.pop_back();
    if (!seen.insert(value.result).second) continue;
    switch (value.opcode) {
      case spv::OpIMul:
      case spv::OpShiftLeftLogical:
        // Unless it scales a difference of pointers back to bytes.
        if (const spv::Op scaled = module.definition(value.operand(0)).opcode;
            scaled == spv::OpShiftRightLogical || scaled == spv::OpShiftRightArithmetic)
          pending.push_back(value.operand(0));
        break;
      case spv::OpShiftRightLogical:
      case spv::OpShiftRightArithmetic:
      case spv::OpSNegate:
      case spv::OpNot:
      case spv::OpIAdd:
      case spv::OpISub:
      case spv::OpBitwiseAnd:
      case spv::OpBitwiseOr:
      case spv::OpBitwiseXor: pending.insert(pending.end(), value.operands.begin(), value.operands.end()); break;
      case spv::OpSelect: pending.insert(pending.end(), {value.operand(1), value.operand(2)}); break;
      case spv::OpPhi:
        for (std::size_t i = 0; i < value.operands.size(); i += 2) pending.push_back(value.operand(i));
        break;
      case spv::OpConstant:
      case spv::OpConstantNull:
      case spv::OpUndef:
      case spv::OpUConvert:
      case spv::OpSConvert: break;
      default: return true;
    }
  }
  return false;
}

}  // namespace

bool may_relocate(Lowering& lowering, const Instruction& chain) {
  if (!lowering.kernel || lowering.options.flat_addresses || chain.opcode != spv::OpPtrAccessChain ||
      chain.operands.size() != 2)
    return false;
  const Id pointee = lowering.type_of(chain.operand(0)).pointee;
  return pointee != 0 && lowering.types[pointee].natural_size == 1 &&
         lowering.type_of(chain.operand(1)).scalar == Type::i64 && may_be_distance(lowering.module, chain.operand(1)) &&
         !is_compiled_by_spry(lowering.module);
}

}  // namespace spry::compiler
