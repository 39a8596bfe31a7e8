// Group operations. The gang is the subgroup, and all of them reduce to ballots, shuffles, reductions and scans.
// Across a workgroup, the gangs then meet in shared memory.
#include <algorithm>

#include "compiler/ir/evaluate.hpp"
#include "compiler/lower/lowering.hpp"
#include "compiler/lower/signatures.hpp"
#include "spirv/extensions.hpp"
#include "spirv/names.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

struct CombiningRow {
  spv::Op opcode;
  Op combine;
};

constexpr CombiningRow combining[] = {
    {spv::OpGroupNonUniformIAdd, Op::add},
    {spv::OpGroupNonUniformFAdd, Op::fadd},
    {spv::OpGroupNonUniformIMul, Op::mul},
    {spv::OpGroupNonUniformFMul, Op::fmul},
    {spv::OpGroupNonUniformSMin, Op::smin},
    {spv::OpGroupNonUniformSMax, Op::smax},
    {spv::OpGroupNonUniformUMin, Op::umin},
    {spv::OpGroupNonUniformUMax, Op::umax},
    {spv::OpGroupNonUniformFMin, Op::fmin},
    {spv::OpGroupNonUniformFMax, Op::fmax},
    {spv::OpGroupNonUniformBitwiseAnd, Op::bit_and},
    {spv::OpGroupNonUniformLogicalAnd, Op::bit_and},
    {spv::OpGroupNonUniformBitwiseOr, Op::bit_or},
    {spv::OpGroupNonUniformLogicalOr, Op::bit_or},
    {spv::OpGroupNonUniformBitwiseXor, Op::bit_xor},
    {spv::OpGroupNonUniformLogicalXor, Op::bit_xor},
    {spv::OpGroupIAdd, Op::add},
    {spv::OpGroupFAdd, Op::fadd},
    {spv::OpGroupSMin, Op::smin},
    {spv::OpGroupSMax, Op::smax},
    {spv::OpGroupUMin, Op::umin},
    {spv::OpGroupUMax, Op::umax},
    {spv::OpGroupFMin, Op::fmin},
    {spv::OpGroupFMax, Op::fmax},
    {spv::OpGroupIMulKHR, Op::mul},
    {spv::OpGroupFMulKHR, Op::fmul},
    {spv::OpGroupBitwiseAndKHR, Op::bit_and},
    {spv::OpGroupLogicalAndKHR, Op::bit_and},
    {spv::OpGroupBitwiseOrKHR, Op::bit_or},
    {spv::OpGroupLogicalOrKHR, Op::bit_or},
    {spv::OpGroupBitwiseXorKHR, Op::bit_xor},
    {spv::OpGroupLogicalXorKHR, Op::bit_xor},
};

class GroupOperation {
 public:
  /// `first` is the first operand after any execution scope.
  GroupOperation(Lowering& lowering, const Instruction& instruction, std::size_t first)
      : lowering_(lowering),
        instruction_(instruction),
        operands_(instruction.operands_from(first)),
        lane_(lowering.expr(lowering.builder.program().floating(Op::lane_index, Type::i32))) {}

  Value lower() {
    if (const std::optional<Op> op = combining_op())
      return lowering_.map(operands_.subspan(1, 1), [&](const Exprs& x) { return combine(*op, x[0]); });
    switch (instruction_.opcode) {
      case spv::OpGroupNonUniformElect: return equal(lane_, first_active());
      case spv::OpGroupAll:
      case spv::OpSubgroupAllKHR:
      case spv::OpGroupNonUniformAll: return all(lowering_.scalar(operands_[0]));
      case spv::OpGroupAny:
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
      case spv::OpSubgroupShuffleDownINTEL: return shuffle_from_pair(lane_ + index(2));
      case spv::OpSubgroupShuffleUpINTEL: return shuffle_from_pair(lane_ + lowering_.grid.width - index(2));
      case spv::OpSubgroupBlockReadINTEL: return read_block();
      case spv::OpSubgroupBlockWriteINTEL: write_block(); return {};
      default: return shuffle(source_lane());
    }
  }

  Value lower_across_workgroup() {
    const spv::Op opcode = instruction_.opcode;
    if (opcode == spv::OpGroupBroadcast) return broadcast_to_workgroup();
    if (opcode == spv::OpGroupAll) return combine_gangs(Op::bit_and, lower_scalar(), gang_count());
    if (opcode == spv::OpGroupAny) return combine_gangs(Op::bit_or, lower_scalar(), gang_count());
    const Op op = *combining_op();
    return lowering_.map(operands_.subspan(1, 1), [&](const Exprs& x) {
      const Expr total =
          emit(Op::reduce, x[0].type(), {without_nans(op, x[0]), lowering_.u32(lowering_.grid.width)}, op);
      if (operands_[0] == spv::GroupOperationReduce) return combine_gangs(op, total, gang_count());
      return combine_gangs(op, total, gang()).apply(op, combine(op, x[0]));
    });
  }

 private:
  std::optional<Op> combining_op() {
    const auto* row = std::ranges::find(combining, instruction_.opcode, &CombiningRow::opcode);
    if (row == std::end(combining)) return std::nullopt;
    if (ir::is_float(lowering_.types[instruction_.type].scalar) != (row->combine >= Op::fadd))
      refuse_result_type(instruction_);
    return row->combine;
  }

  Expr lower_scalar() { return lowering_.expr(lower().parts.at(0)); }
  Expr gang() { return compute_built_in(lowering_, spv::BuiltInSubgroupId)[0].resize(Type::i32); }
  Expr gang_count() { return lowering_.u32(lowering_.builder.program().gang_count()); }
  void barrier() { lowering_.builder.emit(Op::barrier, Type::none, {}); }

  Address shared_memory(std::uint64_t bytes) {
    return lowering_.builder.allocate(
        {.space = ir::Space::workgroup, .name = spirv::name_of(instruction_.opcode), .size = bytes});
  }

  /// Combines the totals of the first `count` gangs. The second barrier keeps a loop's next round from replacing them.
  Expr combine_gangs(Op op, const Expr& total, const Expr& count) {
    ir::Builder& builder = lowering_.builder;
    const Type type = total.type();
    const unsigned bytes = ir::bytes_of(type);
    const Address totals = shared_memory(std::uint64_t{bytes} * builder.program().gang_count());
    builder.when(equal(lane_, first_active()), [&] { builder.store(builder.element(totals, gang(), bytes), total); });
    barrier();
    Node* loop = builder.open_loop({builder.i32(0), builder.constant(type, identity_of(op, type))});
    const Expr next = total.like(loop->construct->parameters[0]);
    const Expr sum = total.like(loop->construct->parameters[1]);
    builder.when(count <= next, [&] { builder.leave(loop, {sum}); });
    builder.repeat(loop, {next + 1, sum.apply(op, builder.load(type, builder.element(totals, next, bytes)))});
    const Nodes results = builder.close();
    barrier();
    return results.empty() ? total : total.like(results[0]);
  }

  Value broadcast_to_workgroup() {
    ir::Builder& builder = lowering_.builder;
    const Exprs wanted = lowering_.components(operands_[1]);
    const Exprs own = compute_built_in(lowering_, spv::BuiltInLocalInvocationId);
    Expr is_source = lowering_.expr(builder.boolean(true));
    for (std::size_t axis = 0; axis < own.size(); ++axis) {
      is_source = is_source &
                  equal(own[axis], axis < wanted.size() ? wanted[axis].resize(own[axis].type()) : own[axis].like(0));
    }
    const Place place =
        lowering_.allocate(lowering_.types[instruction_.type], "OpGroupBroadcast", ir::Space::workgroup);
    builder.when(is_source, [&] { lowering_.store(place, lowering_.value(operands_[0])); });
    barrier();
    Value result = lowering_.load(place);
    barrier();
    return result;
  }

  /// The first two operands make a row of twice the gang's width.
  Exprs shuffle_from_pair(const Expr& position) {
    return lowering_.map(operands_.first(2), [&](const Exprs& x) {
      return select(position.apply(Op::ult, lowering_.grid.width), x[0].apply(Op::shuffle, position),
                    x[1].apply(Op::shuffle, position));
    });
  }

  /// A block holds each component for all lanes in turn.
  Address in_block(std::size_t component, Type type) {
    return lowering_.builder.element(lowering_.value(operands_[0]).address(), lane_ + component * lowering_.grid.width,
                                     ir::bytes_of(type));
  }

  Nodes read_block() {
    const TypeInfo& type = lowering_.types[instruction_.type];
    Nodes parts;
    for (std::size_t i = 0; i < type.parts; ++i)
      parts.push_back(lowering_.builder.load(type.scalar, in_block(i, type.scalar)));
    return parts;
  }

  void write_block() {
    const Exprs data = lowering_.components(operands_[1]);
    for (std::size_t i = 0; i < data.size(); ++i) lowering_.builder.store(in_block(i, data[i].type()), data[i]);
  }

  Expr source_lane() {
    switch (instruction_.opcode) {
      case spv::OpSubgroupFirstInvocationKHR:
      case spv::OpGroupNonUniformBroadcastFirst: return first_active();
      case spv::OpGroupBroadcast:
      case spv::OpSubgroupShuffleINTEL:
      case spv::OpSubgroupReadInvocationKHR:
      case spv::OpGroupNonUniformBroadcast:
      case spv::OpGroupNonUniformShuffle: return index(1);
      case spv::OpSubgroupShuffleXorINTEL:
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

  /// A minimum or maximum passes over NaNs.
  Expr without_nans(Op op, const Expr& x) {
    if (op != Op::fmin && op != Op::fmax) return x;
    return x.apply(op, lowering_.builder.constant(x.type(), identity_of(op, x.type())));
  }

  Expr combine(Op op, const Expr& given) {
    const Expr x = without_nans(op, given);
    switch (operands_[0]) {
      case spv::GroupOperationInclusiveScan: return emit(Op::inclusive_scan, x.type(), {x}, op);
      case spv::GroupOperationExclusiveScan: return emit(Op::exclusive_scan, x.type(), {x}, op);
      case spv::GroupOperationReduce:
      case spv::GroupOperationClusteredReduce:
        return emit(Op::reduce, x.type(), {x, lowering_.u32(cluster_size(2))}, op);
      default:
        unsupported(
            "{} is not supported on the CPU device",
            spirv::with_extension(lowering_.module, spirv::name_of(spv::CapabilityGroupNonUniformPartitionedNV)));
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
    return GroupOperation(lowering, instruction, 1).lower();
  }
  if ((opcode >= spv::OpGroupAll && opcode <= spv::OpGroupSMax) ||
      (opcode >= spv::OpGroupIMulKHR && opcode <= spv::OpGroupLogicalXorKHR)) {
    GroupOperation operation(lowering, instruction, 1);
    return lowering.literal(instruction.operand(0)) == spv::ScopeSubgroup ? operation.lower()
                                                                          : operation.lower_across_workgroup();
  }
  if ((opcode >= spv::OpSubgroupBallotKHR && opcode <= spv::OpSubgroupReadInvocationKHR) ||
      (opcode >= spv::OpSubgroupShuffleINTEL && opcode <= spv::OpSubgroupBlockWriteINTEL)) {
    return GroupOperation(lowering, instruction, 0).lower();
  }
  return std::nullopt;
}

}  // namespace spry::compiler
