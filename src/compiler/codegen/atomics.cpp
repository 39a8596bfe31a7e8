// Atomic updates, one active lane after another.
#include "compiler/codegen/addressing.hpp"

namespace spry::compiler {
namespace {

using Places = std::vector<Addressing::Place>;

llvm::AtomicRMWInst::BinOp atomic_operation(std::uint64_t update) {
  using Atomic = llvm::AtomicRMWInst;
  if (update == ir::Update::exchange) return Atomic::Xchg;
  switch (static_cast<Op>(update)) {
    case Op::bit_and: return Atomic::And;
    case Op::bit_or: return Atomic::Or;
    case Op::bit_xor: return Atomic::Xor;
    case Op::umin: return Atomic::UMin;
    case Op::umax: return Atomic::UMax;
    case Op::smin: return Atomic::Min;
    case Op::smax: return Atomic::Max;
    case Op::fadd: return Atomic::FAdd;
    case Op::fmin: return Atomic::FMin;
    case Op::fmax: return Atomic::FMax;
    default: return Atomic::Add;
  }
}

class Atomic {
 public:
  Atomic(Emitter& emitter, const AccessGroup& group)
      : emitter_(emitter),
        builder_(emitter.builder),
        node_(group.model()),
        addressing_(emitter, group),
        type_(emitter.scalar_type(node_.type)) {}

  Value* emit() {
    if (addressing_.is_uniform() && node_.immediate < ir::Update::exchange && !ir::is_float(node_.type))
      return combine_first();
    const LaneValues values(emitter_, node_.operands[3], 0);
    const LaneValues comparators(emitter_, node_.operands.back(), node_.operands.size() - 4);
    Value* results = emitter_.spill_area(Addressing::spill_areas_used + 2);
    addressing_.for_each_lane([&](Value* lane, const Places& places) {
      Value* old = update(places[0], values.at(lane), comparators.at(lane));
      if (emitter_.uses_of(&node_) != 0) builder_.CreateStore(old, builder_.CreateGEP(type_, results, lane));
    });
    return builder_.CreateFreeze(builder_.CreateAlignedLoad(emitter_.vector_type(node_.type), results, llvm::Align(8)));
  }

 private:
  static constexpr auto order = llvm::AtomicOrdering::SequentiallyConsistent;

  /// One update for the whole gang; each lane then sees what the lanes before it would have left. That needs one
  /// address and an associative operation, which a float sum is not.
  Value* combine_first() {
    const auto op = static_cast<Op>(node_.immediate);
    const Addressing::Place place = addressing_.uniform_places()[0];
    Value* old = emitter_.splat(update(place, emit_reduce(emitter_, op, node_.operands[3]), nullptr));
    Value* seen = emit_binary(emitter_, op, old, emit_scan(emitter_, op, node_.operands[3], false));
    return builder_.CreateSelect(place.inside, seen, old);
  }

  Value* update(const Addressing::Place& place, Value* value, Value* comparator) {
    Value* old = addressing_.is_thread_owned() ? update_plainly(place.pointer, value, comparator)
                                               : update_atomically(place.pointer, value, comparator);
    return builder_.CreateSelect(place.inside, old, llvm::Constant::getNullValue(type_));
  }

  // Only for an object that one thread owns: its gangs change turns between instructions, never within one.
  Value* update_plainly(Value* pointer, Value* value, Value* comparator) {
    Value* old = builder_.CreateAlignedLoad(type_, pointer, llvm::Align(1));
    if (node_.immediate == ir::Update::compare_exchange) {
      value = builder_.CreateSelect(builder_.CreateICmpEQ(old, comparator), value, old);
    } else if (node_.immediate != ir::Update::exchange) {
      const auto op = static_cast<Op>(node_.immediate);
      const bool bounds_floats = op == Op::fmin || op == Op::fmax;
      value = !bounds_floats   ? emit_binary(emitter_, op, old, value)
              : op == Op::fmin ? builder_.CreateMinNum(old, value)
                               : builder_.CreateMaxNum(old, value);
    }
    builder_.CreateAlignedStore(value, pointer, llvm::Align(1));
    return old;
  }

  // Most minima, maxima and flags change nothing, and then a load is enough, if it is ordered as the update is.
  Value* update_if_changed(Value* pointer, Value* value) {
    const llvm::Align alignment(ir::bytes_of(node_.type));
    llvm::LoadInst* seen = builder_.CreateAlignedLoad(type_, pointer, alignment);
    seen->setAtomic(order);
    BasicBlock* before = builder_.GetInsertBlock();
    BasicBlock* changes = emitter_.new_block();
    BasicBlock* after = emitter_.new_block();
    builder_.CreateCondBr(
        builder_.CreateICmpEQ(emit_binary(emitter_, static_cast<Op>(node_.immediate), seen, value), seen), after,
        changes);
    emitter_.enter(changes);
    Value* replaced = builder_.CreateAtomicRMW(atomic_operation(node_.immediate), pointer, value, alignment, order);
    builder_.CreateBr(after);
    emitter_.enter(after);
    llvm::PHINode* old = builder_.CreatePHI(type_, 2);
    old->addIncoming(seen, before);
    old->addIncoming(replaced, changes);
    return old;
  }

  Value* update_atomically(Value* pointer, Value* value, Value* comparator) {
    const llvm::Align alignment(ir::bytes_of(node_.type));
    // A misaligned atomic can trap. Objects start aligned, so rounding down stays inside.
    pointer = builder_.CreateIntrinsic(llvm::Intrinsic::ptrmask, {builder_.getPtrTy(), builder_.getInt64Ty()},
                                       {pointer, builder_.getInt64(0 - alignment.value())});
    if (node_.immediate >= static_cast<int>(Op::bit_and) && node_.immediate <= static_cast<int>(Op::smax))
      return update_if_changed(pointer, value);
    if (node_.immediate != ir::Update::compare_exchange) {
      return builder_.CreateAtomicRMW(atomic_operation(node_.immediate), pointer, value, alignment, order);
    }
    return builder_.CreateExtractValue(
        builder_.CreateAtomicCmpXchg(pointer, comparator, value, alignment, order, order), 0);
  }

  Emitter& emitter_;
  llvm::IRBuilder<>& builder_;
  const Node& node_;
  Addressing addressing_;
  llvm::Type* type_;
};

}  // namespace

void emit_atomic(Emitter& emitter, const AccessGroup& group) {
  emitter.define(&group.model(), Atomic(emitter, group).emit());
}

}  // namespace spry::compiler
