// Stores and atomics. Memory that another thread may own is written in the active lanes alone.
#include "compiler/codegen/addressing.hpp"

namespace spry::compiler {
namespace {

using Places = std::vector<Addressing::Place>;

/// An operand made ready to be read one lane at a time.
class LaneValues {
 public:
  LaneValues(Emitter& emitter, const Node* node, std::size_t area)
      : builder_(emitter.builder), type_(emitter.scalar_type(node->type)) {
    if (emitter.shapes[node].is_uniform()) {
      uniform_ = emitter.scalar(node);
    } else {
      spilled_ = emitter.spill_area(Addressing::spill_areas_used + area);
      builder_.CreateAlignedStore(emitter.vector(node), spilled_, llvm::Align(8));
    }
  }

  Value* at(Value* lane) const {
    return uniform_ != nullptr ? uniform_ : builder_.CreateLoad(type_, builder_.CreateGEP(type_, spilled_, lane));
  }

 private:
  llvm::IRBuilder<>& builder_;
  llvm::Type* type_;
  Value* uniform_ = nullptr;
  Value* spilled_ = nullptr;
};

class Stores {
 public:
  Stores(Emitter& emitter, const AccessGroup& group)
      : emitter_(emitter), builder_(emitter.builder), group_(group), addressing_(emitter, group) {}

  void emit() {
    if (addressing_.is_uniform()) return store_scalars();
    const std::optional<Pattern> pattern = addressing_.pattern();
    if (!pattern) return store_lane_by_lane();
    const std::vector<Piece> pieces =
        addressing_.cut(*pattern, [&](const Piece& piece) { return !sources_of(piece, 0).empty(); });
    if (pieces.empty()) return store_lane_by_lane();

    BasicBlock* scattered = emitter_.new_block();
    BasicBlock* wide = emitter_.new_block();
    BasicBlock* after = emitter_.new_block();
    const bool whole_vectors = emitter_.mask == nullptr || addressing_.is_thread_owned();
    const bool can_mask = emitter_.target.has_masked_store && group_.bytes() >= 4;
    Value* holds = addressing_.all_hold(*pattern, pieces);
    if (!whole_vectors && !can_mask) holds = builder_.CreateAnd(holds, emitter_.all(emitter_.mask));
    if (holds != builder_.getTrue()) {
      emitter_.branch_likely(holds, wide, scattered);
      emitter_.enter(scattered);
      store_lane_by_lane();
      builder_.CreateBr(after);
    } else {
      builder_.CreateBr(wide);
      emitter_.enter(scattered);
      builder_.CreateUnreachable();
    }
    emitter_.enter(wide);
    if (!whole_vectors && can_mask) store_partial_gang(pieces, after);
    store_pieces(pieces, whole_vectors && emitter_.mask != nullptr ? Masking::blend : Masking::none);
    builder_.CreateBr(after);
    emitter_.enter(after);
  }

 private:
  enum class Masking { none, blend, instruction };

  [[nodiscard]] const Node* value_of(std::size_t member) const { return group_.members[member].access->operands[3]; }

  void store(Value* value, Value* pointer) { builder_.CreateAlignedStore(value, pointer, llvm::Align(1)); }

  void store_scalars() {
    const Places places = addressing_.uniform_places();
    for (std::size_t i = 0; i < places.size(); ++i) {
      const Node* value = value_of(i);
      store(emitter_.shapes[value].is_uniform() ? emitter_.scalar(value)
                                                : emitter_.last_active_lane(emitter_.vector(value)),
            places[i].pointer);
    }
  }

  void store_lane_by_lane() {
    std::vector<LaneValues> values;
    for (std::size_t i = 0; i < group_.members.size(); ++i) values.emplace_back(emitter_, value_of(i), i);
    addressing_.for_each_lane([&](Value* lane, const Places& places) {
      for (std::size_t i = 0; i < places.size(); ++i) store(values[i].at(lane), places[i].pointer);
    });
  }

  /// For each element of a piece, its lane among the members' joined vectors. Empty unless each is written just once.
  [[nodiscard]] std::vector<int> sources_of(const Piece& piece, std::size_t first_lane) const {
    std::vector<int> sources(piece.lanes.size() * group_.members.size(), -1);
    if (piece.extent != std::ssize(sources) * group_.bytes()) return {};
    for (std::size_t member = 0; member < group_.members.size(); ++member) {
      for (std::size_t lane = 0; lane < piece.lanes.size(); ++lane) {
        int& source = sources[piece.lanes[lane] + group_.members[member].displacement / group_.bytes()];
        if (std::exchange(source, static_cast<int>(member * emitter_.width + first_lane + lane)) != -1) return {};
      }
    }
    return sources;
  }

  // A masked store is several times slower than a plain one on some processors, so full gangs avoid it.
  void store_partial_gang(const std::vector<Piece>& pieces, BasicBlock* after) {
    BasicBlock* full = emitter_.new_block();
    BasicBlock* partial = emitter_.new_block();
    builder_.CreateCondBr(emitter_.all(emitter_.mask), full, partial);
    emitter_.enter(partial);
    store_pieces(pieces, Masking::instruction);
    builder_.CreateBr(after);
    emitter_.enter(full);
  }

  void store_pieces(const std::vector<Piece>& pieces, Masking masking) {
    std::vector<Value*> vectors;
    for (std::size_t i = 0; i < group_.members.size(); ++i) vectors.push_back(emitter_.vector(value_of(i)));
    Value* joined = emitter_.concatenate(vectors);
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      std::vector<int> sources = sources_of(pieces[i], i * pieces[i].lanes.size());
      Value* value = emitter_.shuffle(joined, nullptr, sources);
      Value* pointer = addressing_.pointer_at(pieces[i].offset);
      if (masking == Masking::none) {
        store(value, pointer);
        continue;
      }
      for (int& source : sources) source %= static_cast<int>(emitter_.width);
      Value* active = emitter_.to_predicate(emitter_.shuffle(emitter_.mask, nullptr, sources));
      if (masking == Masking::instruction) {
        builder_.CreateMaskedStore(value, pointer, llvm::Align(1), active);
      } else {
        // Volatile, or LLVM would turn this back into a masked store.
        Value* old = builder_.CreateAlignedLoad(value->getType(), pointer, llvm::Align(1), /*isVolatile=*/true);
        store(builder_.CreateSelect(active, value, old), pointer);
      }
    }
  }

  Emitter& emitter_;
  llvm::IRBuilder<>& builder_;
  const AccessGroup& group_;
  Addressing addressing_;
};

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
  /// One update for the whole gang; each lane then sees what the lanes before it would have left.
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

  Value* update_atomically(Value* pointer, Value* value, Value* comparator) {
    constexpr auto order = llvm::AtomicOrdering::SequentiallyConsistent;
    const llvm::Align alignment(ir::bytes_of(node_.type));
    // A misaligned atomic can trap. Objects start aligned, so rounding down stays inside.
    pointer = builder_.CreateIntrinsic(llvm::Intrinsic::ptrmask, {builder_.getPtrTy(), builder_.getInt64Ty()},
                                       {pointer, builder_.getInt64(0 - alignment.value())});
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

void emit_stores(Emitter& emitter, const AccessGroup& group) { Stores(emitter, group).emit(); }

void emit_atomic(Emitter& emitter, const AccessGroup& group) {
  emitter.define(&group.model(), Atomic(emitter, group).emit());
}

}  // namespace spry::compiler
