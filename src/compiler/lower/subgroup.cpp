// Subgroup operations. The gang is the subgroup, and all of them reduce to ballots, shuffles, reductions and scans.
#include <algorithm>

#include "compiler/ir/evaluate.hpp"
#include "compiler/lower/lowering.hpp"
#include "spirv/names.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

struct Row {
  spv::Op opcode;
  Op combine;
};

constexpr Row combining[] = {
    {spv::OpGroupNonUniformIAdd, Op::add},           {spv::OpGroupNonUniformFAdd, Op::fadd},
    {spv::OpGroupNonUniformIMul, Op::mul},           {spv::OpGroupNonUniformFMul, Op::fmul},
    {spv::OpGroupNonUniformSMin, Op::smin},          {spv::OpGroupNonUniformSMax, Op::smax},
    {spv::OpGroupNonUniformUMin, Op::umin},          {spv::OpGroupNonUniformUMax, Op::umax},
    {spv::OpGroupNonUniformFMin, Op::fmin},          {spv::OpGroupNonUniformFMax, Op::fmax},
    {spv::OpGroupNonUniformBitwiseAnd, Op::bit_and}, {spv::OpGroupNonUniformLogicalAnd, Op::bit_and},
    {spv::OpGroupNonUniformBitwiseOr, Op::bit_or},   {spv::OpGroupNonUniformLogicalOr, Op::bit_or},
    {spv::OpGroupNonUniformBitwiseXor, Op::bit_xor}, {spv::OpGroupNonUniformLogicalXor, Op::bit_xor},
};

class Subgroup {
 public:
  /// `first` is the first operand after any execution scope.
  Subgroup(Lowering& lowering, const Instruction& instruction, std::size_t first)
      : lowering_(lowering),
        instruction_(instruction),
        operands_(instruction.operands_from(first)),
        lane_(lowering.expr(lowering.builder.program().floating(Op::lane_index, Type::i32))) {}

  Value lower() {
    if (const auto* row = std::ranges::find(combining, instruction_.opcode, &Row::opcode); row != std::end(combining)) {
      return lowering_.map(operands_.subspan(1, 1), [&](const Exprs& x) { return combine(row->combine, x[0]); });
    }
    switch (instruction_.opcode) {
      case spv::OpGroupNonUniformElect: return equal(lane_, first_active());
      case spv::OpSubgroupAllKHR:
      case spv::OpGroupNonUniformAll: return all(lowering_.scalar(operands_[0]));
      case spv::OpSubgroupAnyKHR:
      case spv::OpGroupNonUniformAny: return !all(!lowering_.scalar(operands_[0]));
      case spv::OpSubgroupAllEqualKHR:
      case spv::OpGroupNonUniformAllEqual: return all_equal();
      case spv::OpSubgroupBallotKHR:
      case spv::OpGroupNonUniformBallot: return ballot_words(ballot(lowering_.scalar(operands_[0])));
      case spv::OpGroupNonUniformInverseBallot: return has_bit(bits(0), lane_);
      case spv::OpGroupNonUniformBallotBitExtract: return has_bit(bits(0), index(1));
      case spv::OpGroupNonUniformBallotBitCount: return as_result(counted_bits().apply(Op::popcount));
      case spv::OpGroupNonUniformBallotFindLSB: return as_result(bits(0).apply(Op::trailing_zeros));
      case spv::OpGroupNonUniformBallotFindMSB: return as_result(63 - bits(0).apply(Op::leading_zeros));
      default: return shuffle(source_lane());
    }
  }

 private:
  Expr source_lane() {
    switch (instruction_.opcode) {
      case spv::OpSubgroupFirstInvocationKHR:
      case spv::OpGroupNonUniformBroadcastFirst: return first_active();
      case spv::OpSubgroupReadInvocationKHR:
      case spv::OpGroupNonUniformBroadcast:
      case spv::OpGroupNonUniformShuffle: return index(1);
      case spv::OpGroupNonUniformShuffleXor: return lane_ ^ index(1);
      case spv::OpGroupNonUniformShuffleUp: return lane_ - index(1);
      case spv::OpGroupNonUniformShuffleDown: return lane_ + index(1);
      case spv::OpGroupNonUniformQuadBroadcast: return (lane_ & ~3) | (index(1) & 3);
      case spv::OpGroupNonUniformQuadSwap: return lane_ ^ (index(1) + 1);
      case spv::OpGroupNonUniformRotateKHR: {
        const std::uint32_t within = cluster_size(2) - 1;
        return (lane_ & ~within) | ((lane_ + index(1)) & within);
      }
      default: unsupported("{} is not supported on the CPU device", spirv::name_of(instruction_.opcode));
    }
  }

  Expr emit(Op op, Type type, Nodes operands, Op combine = Op::constant) {
    return lowering_.expr(lowering_.builder.emit(op, type, std::move(operands), static_cast<std::uint64_t>(combine)));
  }

  Expr index(std::size_t operand) { return lowering_.scalar(operands_[operand]).resize(Type::i32); }
  Expr as_result(const Expr& number) { return number.resize(lowering_.types[instruction_.type].scalar); }
  Expr ballot(Node* condition) { return emit(Op::ballot, Type::i64, {condition}); }
  Expr all(const Expr& condition) { return equal(ballot(!condition), 0); }
  Expr first_active() { return ballot(lowering_.builder.boolean(true)).apply(Op::trailing_zeros).resize(Type::i32); }

  std::uint32_t cluster_size(std::size_t operand) {
    const std::uint32_t width = lowering_.grid.width;
    if (operand >= operands_.size()) return width;
    const std::uint64_t size = lowering_.literal(operands_[operand]);
    if (size == 0 || (size & (size - 1)) != 0) bad_program("a cluster size of {} is not a power of two", size);
    return std::min<std::uint64_t>(size, width);
  }

  /// A ballot operand's bits for the lanes that exist.
  Expr bits(std::size_t operand) {
    return reinterpret(lowering_.components(operands_[operand]), Type::i64)[0] & ir::low_bits(lowering_.grid.width);
  }

  static Expr has_bit(const Expr& bits, const Expr& index) {
    return index.apply(Op::ult, 64) & !equal(bits.apply(Op::lshr, index.resize(Type::i64)) & 1, 0);
  }

  Expr counted_bits() {
    const Expr set = bits(1);
    if (operands_[0] == spv::GroupOperationReduce) return set;
    return set & ((set.like(operands_[0] == spv::GroupOperationInclusiveScan ? 2 : 1) << lane_.resize(Type::i64)) - 1);
  }

  Exprs shuffle(const Expr& lane) {
    return lowering_.map(operands_.first(1),
                         [&](const Exprs& x) { return emit(Op::shuffle, x[0].type(), {x[0], lane}); });
  }

  Expr all_equal() {
    const Exprs own = lowering_.components(operands_[0]);
    const Exprs first = shuffle(first_active());
    Expr same = equal(own[0], first[0]);
    for (std::size_t i = 1; i < own.size(); ++i) same = same & equal(own[i], first[i]);
    return all(same);
  }

  Expr combine(Op op, Expr x) {
    // A minimum or maximum passes over NaNs.
    if (op == Op::fmin || op == Op::fmax)
      x = x.apply(op, lowering_.builder.constant(x.type(), identity_of(op, x.type())));
    switch (operands_[0]) {
      case spv::GroupOperationInclusiveScan: return emit(Op::inclusive_scan, x.type(), {x}, op);
      case spv::GroupOperationExclusiveScan: return emit(Op::exclusive_scan, x.type(), {x}, op);
      case spv::GroupOperationReduce:
      case spv::GroupOperationClusteredReduce:
        return emit(Op::reduce, x.type(), {x, lowering_.u32(cluster_size(2))}, op);
      default: unsupported("partitioned subgroup operations are not supported on the CPU device");
    }
  }

  Lowering& lowering_;
  const Instruction& instruction_;
  std::span<const Id> operands_;
  Expr lane_;
};

}  // namespace

Exprs ballot_words(const Expr& bits) { return reinterpret({bits, bits.like(0)}, Type::i32); }

Lowers lower_subgroup(Lowering& lowering, const Instruction& instruction) {
  const spv::Op opcode = instruction.opcode;
  if ((opcode >= spv::OpGroupNonUniformElect && opcode <= spv::OpGroupNonUniformQuadSwap) ||
      opcode == spv::OpGroupNonUniformRotateKHR) {
    if (lowering.literal(instruction.operand(0)) != spv::ScopeSubgroup) {
      unsupported("{} is supported only across a subgroup", spirv::name_of(opcode));
    }
    return Subgroup(lowering, instruction, 1).lower();
  }
  if (opcode >= spv::OpSubgroupBallotKHR && opcode <= spv::OpSubgroupReadInvocationKHR) {
    return Subgroup(lowering, instruction, 0).lower();
  }
  return std::nullopt;
}

}  // namespace spry::compiler
