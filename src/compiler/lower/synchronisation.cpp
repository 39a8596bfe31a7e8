// Atomics and barriers.
#include <algorithm>

#include "compiler/lower/lowering.hpp"

namespace spry::compiler {
namespace {

constexpr std::uint64_t by(Op op) { return static_cast<std::uint64_t>(op); }

struct Row {
  spv::Op opcode;
  std::uint64_t update;
};

constexpr Row updates[] = {
    {spv::OpAtomicExchange, ir::Update::exchange},
    {spv::OpAtomicIAdd, by(Op::add)},
    {spv::OpAtomicSMin, by(Op::smin)},
    {spv::OpAtomicUMin, by(Op::umin)},
    {spv::OpAtomicSMax, by(Op::smax)},
    {spv::OpAtomicUMax, by(Op::umax)},
    {spv::OpAtomicAnd, by(Op::bit_and)},
    {spv::OpAtomicOr, by(Op::bit_or)},
    {spv::OpAtomicXor, by(Op::bit_xor)},
    {spv::OpAtomicFAddEXT, by(Op::fadd)},
    {spv::OpAtomicFMinEXT, by(Op::fmin)},
    {spv::OpAtomicFMaxEXT, by(Op::fmax)},
};

/// One thread runs a whole workgroup, so only a wider scope needs the processor's help.
void fence(Lowering& lowering, Id scope, Id semantics) {
  const std::uint32_t ordering = spv::MemorySemanticsAcquireMask | spv::MemorySemanticsReleaseMask |
                                 spv::MemorySemanticsAcquireReleaseMask |
                                 spv::MemorySemanticsSequentiallyConsistentMask;
  const std::uint64_t reach = lowering.literal(scope);
  const std::uint64_t bits = lowering.literal(semantics);
  const std::uint32_t buffers = spv::MemorySemanticsUniformMemoryMask | spv::MemorySemanticsImageMemoryMask |
                                spv::MemorySemanticsCrossWorkgroupMemoryMask;
  const bool other_threads = (reach < spv::ScopeWorkgroup || reach > spv::ScopeInvocation) && (bits & buffers) != 0;
  if ((bits & ordering) == 0) return;
  const bool sequential = (bits & spv::MemorySemanticsSequentiallyConsistentMask) != 0;
  const ir::Fence strength = !other_threads ? ir::Fence::workgroup
                             : sequential   ? ir::Fence::sequential
                                            : ir::Fence::device;
  lowering.builder.emit(Op::fence, Type::none, {}, static_cast<std::uint64_t>(strength));
}

Lowers lower_atomic(Lowering& lowering, const Instruction& instruction) {
  const auto operand = [&](std::size_t i) { return lowering.scalar(instruction.operand(i)); };
  const auto update = [&](std::uint64_t how, const Nodes& values) {
    Nodes operands = lowering.value(instruction.operand(0)).parts;
    operands.insert(operands.end(), values.begin(), values.end());
    return lowering.expr(lowering.builder.emit(Op::atomic, values[0]->type, operands, how));
  };
  const auto amount = [&](int step) {
    return lowering.builder.constant(lowering.types[instruction.type].scalar, step);
  };
  const auto shared_place = [&] {
    Place place = lowering.place(instruction.operand(0));
    place.placement.flags |= ir::flag::is_volatile;
    return place;
  };

  if (const auto* row = std::ranges::find(updates, instruction.opcode, &Row::opcode); row != std::end(updates)) {
    return update(row->update, {operand(3)});
  }
  switch (instruction.opcode) {
    case spv::OpAtomicISub: return update(by(Op::add), {-operand(3)});
    case spv::OpAtomicIIncrement: return update(by(Op::add), {amount(1)});
    case spv::OpAtomicIDecrement: return update(by(Op::add), {amount(-1)});
    case spv::OpAtomicCompareExchange:
    case spv::OpAtomicCompareExchangeWeak: return update(ir::Update::compare_exchange, {operand(4), operand(5)});
    case spv::OpAtomicLoad: {
      Value loaded = lowering.load(shared_place());
      fence(lowering, instruction.operand(1), instruction.operand(2));
      return loaded;
    }
    case spv::OpAtomicStore:
      fence(lowering, instruction.operand(1), instruction.operand(2));
      lowering.store(shared_place(), operand(3));
      return Value();
    default: return std::nullopt;
  }
}

}  // namespace

Lowers lower_synchronisation(Lowering& lowering, const Instruction& instruction) {
  if (instruction.opcode == spv::OpMemoryBarrier) {
    fence(lowering, instruction.operand(0), instruction.operand(1));
    return Value();
  }
  if (instruction.opcode != spv::OpControlBarrier) return lower_atomic(lowering, instruction);
  // A gang's lanes run in step already, so a subgroup's barrier only has to order memory.
  const bool whole_group = lowering.literal(instruction.operand(0)) <= spv::ScopeWorkgroup;
  const bool beyond_group = lowering.literal(instruction.operand(1)) != spv::ScopeWorkgroup;
  if (beyond_group) fence(lowering, instruction.operand(1), instruction.operand(2));
  lowering.builder.emit(whole_group ? Op::barrier : Op::fence, Type::none, {});
  return Value();
}

}  // namespace spry::compiler
