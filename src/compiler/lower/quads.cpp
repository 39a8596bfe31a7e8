// Derivatives and votes within a quad, which is four neighbouring lanes with x in the lowest bit.
#include "compiler/lower/lowering.hpp"
#include "spirv/recent.hpp"

namespace spry::compiler {
namespace {

// The opcodes come in threes, for x, y and their sum: first the plain ones, then the fine, then the coarse.
Exprs derivatives(Lowering& lowering, const Instruction& instruction) {
  const unsigned kind = (instruction.opcode - spv::OpDPdx) % 3;
  const Expr own_lane = lowering.expr(lowering.builder.program().floating(Op::lane_index, Type::i32));
  const Expr lane = instruction.opcode >= spv::OpDPdxCoarse ? own_lane & ~3 : own_lane;
  return lowering.map(instruction.operands, [&](const Exprs& x) {
    const auto along = [&](int bit) {
      return x[0].apply(Op::shuffle, lane | bit) - x[0].apply(Op::shuffle, lane & ~bit);
    };
    return kind == 2 ? abs(along(1)) + abs(along(2)) : along(1 << kind);
  });
}

}  // namespace

Lowers lower_quad(Lowering& lowering, const Instruction& instruction) {
  const spv::Op opcode = instruction.opcode;
  if (opcode >= spv::OpDPdx && opcode <= spv::OpFwidthCoarse) return derivatives(lowering, instruction);
  if (opcode != spirv::recent::op_quad_all && opcode != spirv::recent::op_quad_any) return std::nullopt;
  const Expr vote = lowering.scalar(instruction.operand(0));
  const Op combine = opcode == spirv::recent::op_quad_all ? Op::bit_and : Op::bit_or;
  return vote.like(lowering.builder.emit(Op::reduce, vote.type(), {vote, lowering.u32(quad_lanes)},
                                         static_cast<std::uint64_t>(combine)));
}

}  // namespace spry::compiler
