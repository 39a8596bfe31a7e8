// Atomics and barriers.
#include "compiler/lower/synchronisation.hpp"

#include <algorithm>

namespace spry::compiler {
namespace {

constexpr std::uint64_t by(Op op) { return static_cast<std::uint64_t>(op); }

struct UpdateRow {
  spv::Op opcode;
  std::uint64_t update;
};

constexpr UpdateRow updates[] = {
    {spv::OpAtomicExchange, ir::Update::exchange},
    {spv::OpAtomicCompareExchange, ir::Update::compare_exchange},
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

/// A kernel may compute a scope or semantics, and then the strongest is taken.
std::uint64_t known_or(Lowering& lowering, Id id, std::uint64_t strongest) {
  const Node* node = lowering.scalar(id);
  return node->is_constant() ? node->immediate : strongest;
}

std::uint64_t scope_of(Lowering& lowering, Id id) { return known_or(lowering, id, spv::ScopeDevice); }

std::uint64_t semantics_of(Lowering& lowering, Id id) { return known_or(lowering, id, ir::all_ones(Type::i32)); }

/// One thread runs a whole workgroup, so only a wider scope needs the processor's help.
void fence(Lowering& lowering, std::uint64_t reach, std::uint64_t bits) {
  const std::uint32_t ordering = spv::MemorySemanticsAcquireMask | spv::MemorySemanticsReleaseMask |
                                 spv::MemorySemanticsAcquireReleaseMask |
                                 spv::MemorySemanticsSequentiallyConsistentMask;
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

/// The ordering that an atomic load or store asks for. Kernels' producers leave out the storage class, and clang
/// narrows the scope, so there it covers all memory.
void order_access(Lowering& lowering, const Instruction& access) {
  const std::uint64_t bits = semantics_of(lowering, access.operand(2));
  if (lowering.module.declares(spv::CapabilityKernel)) {
    fence(lowering, spv::ScopeDevice, bits | spv::MemorySemanticsCrossWorkgroupMemoryMask);
  } else {
    fence(lowering, scope_of(lowering, access.operand(1)), bits);
  }
}

Lowers lower_atomic(Lowering& lowering, const Instruction& instruction) {
  const auto operand = [&](std::size_t i) { return lowering.scalar(instruction.operand(i)); };
  const auto update = [&](spv::Op opcode, const Exprs& values) {
    return update_atomically(lowering, opcode, operand_place(lowering, instruction, 0).address, values);
  };
  const auto amount = [&](int step) {
    return lowering.expr(lowering.builder.constant(lowering.types[instruction.type].scalar, step));
  };
  const auto shared_place = [&] {
    Place place = operand_place(lowering, instruction, 0);
    place.placement.flags |= ir::flag::is_volatile;
    return place;
  };
  const auto store = [&](const Expr& value) {
    order_access(lowering, instruction);
    lowering.store(shared_place(), value);
    if ((semantics_of(lowering, instruction.operand(2)) & spv::MemorySemanticsSequentiallyConsistentMask) != 0) {
      order_access(lowering, instruction);
    }
    return Value();
  };

  switch (instruction.opcode) {
    case spv::OpAtomicIIncrement: return update(spv::OpAtomicIAdd, {amount(1)});
    case spv::OpAtomicIDecrement: return update(spv::OpAtomicIAdd, {amount(-1)});
    case spv::OpAtomicISub: return update(spv::OpAtomicIAdd, {-operand(3)});
    case spv::OpAtomicCompareExchange:
    case spv::OpAtomicCompareExchangeWeak: return update(spv::OpAtomicCompareExchange, {operand(4), operand(5)});
    case spv::OpAtomicFlagTestAndSet: return !equal(update(spv::OpAtomicExchange, {lowering.u32(1)}), 0);
    case spv::OpAtomicFlagClear: return store(lowering.u32(0));
    case spv::OpAtomicStore: return store(operand(3));
    case spv::OpAtomicLoad: {
      Value loaded = lowering.load(shared_place());
      order_access(lowering, instruction);
      return loaded;
    }
    default:
      if (std::ranges::find(updates, instruction.opcode, &UpdateRow::opcode) == std::end(updates)) return std::nullopt;
      return update(instruction.opcode, {operand(3)});
  }
}

}  // namespace

Expr update_atomically(Lowering& lowering, spv::Op opcode, const Address& address, const Exprs& values) {
  Nodes operands{address.base, address.size, address.offset};
  operands.insert(operands.end(), values.begin(), values.end());
  const std::uint64_t how = std::ranges::find(updates, opcode, &UpdateRow::opcode)->update;
  return lowering.expr(lowering.builder.emit(Op::atomic, values[0].type(), operands, how));
}

Lowers lower_synchronisation(Lowering& lowering, const Instruction& instruction) {
  if (instruction.opcode == spv::OpMemoryBarrier) {
    fence(lowering, scope_of(lowering, instruction.operand(0)), semantics_of(lowering, instruction.operand(1)));
    return Value();
  }
  if (instruction.opcode != spv::OpControlBarrier) return lower_atomic(lowering, instruction);
  // A gang's lanes run in step already, so a subgroup's barrier only has to order memory.
  const bool whole_group = scope_of(lowering, instruction.operand(0)) <= spv::ScopeWorkgroup;
  const std::uint64_t reach = scope_of(lowering, instruction.operand(1));
  if (reach != spv::ScopeWorkgroup) fence(lowering, reach, semantics_of(lowering, instruction.operand(2)));
  lowering.builder.emit(whole_group ? Op::barrier : Op::fence, Type::none, {}, 0,
                        whole_group ? ir::Flags{} : ir::flag::joins_lanes);
  return Value();
}

}  // namespace spry::compiler
