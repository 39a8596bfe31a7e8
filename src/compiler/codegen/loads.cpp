// Loads, by the shape of their address: one scalar, wide loads with shuffles, or a gather. Inactive lanes are loaded
// too wherever that is known to be inside the object.
#include "compiler/codegen/addressing.hpp"
#include "compiler/codegen/lane_loads.hpp"
#include "compiler/codegen/stray_accesses.hpp"

namespace spry::compiler {
namespace {

constexpr std::int64_t largest_spread = 4;  // Elements loaded for each lane.
constexpr std::int64_t largest_piece_bytes = 4096;

/// A function that copies elements of an object, with zeros for those outside it. It saves all registers itself, so
/// that its rare calls cost the code around them nothing.
llvm::Function* clipped_copy(Emitter& emitter, std::int64_t bytes) {
  llvm::Module& module = *emitter.function->getParent();
  const std::string name = "clipped_copy_" + std::to_string(bytes);
  if (llvm::Function* existing = module.getFunction(name)) return existing;
  llvm::IRBuilder<> builder(module.getContext());
  llvm::Type* word = builder.getInt64Ty();
  auto* type =
      llvm::FunctionType::get(builder.getVoidTy(), {builder.getPtrTy(), builder.getPtrTy(), word, word, word}, false);
  auto* function = llvm::Function::Create(type, llvm::Function::InternalLinkage, name, module);
  function->copyAttributesFrom(emitter.function);
  function->setDSOLocal(true);
  function->setCallingConv(llvm::CallingConv::PreserveAll);
  enum Parameter : unsigned { to, base, size, offset, extent };
  const auto given = [&](Parameter parameter) { return function->getArg(parameter); };

  const auto block = [&] { return BasicBlock::Create(module.getContext(), "", function); };
  BasicBlock* entry = block();
  BasicBlock* loop = block();
  BasicBlock* done = block();
  builder.SetInsertPoint(entry);
  Value* limit = builder.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat, given(size), builder.getInt64(bytes - 1));
  builder.CreateBr(loop);
  builder.SetInsertPoint(loop);
  llvm::PHINode* at = builder.CreatePHI(word, 2);
  Value* destination = builder.CreatePtrAdd(given(to), at);
  Value* position = builder.CreateAdd(given(offset), at);
  builder.CreateStore(builder.getIntN(8 * bytes, 0), destination);
  Value* source = builder.CreateSelect(builder.CreateICmpULT(position, limit),
                                       builder.CreatePtrAdd(given(base), position), destination);
  builder.CreateStore(builder.CreateAlignedLoad(builder.getIntNTy(8 * bytes), source, llvm::Align(1)), destination);
  Value* next = builder.CreateAdd(at, builder.getInt64(bytes));
  at->addIncoming(builder.getInt64(0), entry);
  at->addIncoming(next, loop);
  builder.CreateCondBr(builder.CreateICmpULT(next, given(extent)), loop, done);
  builder.SetInsertPoint(done);
  builder.CreateRetVoid();
  return function;
}

class Loads {
 public:
  Loads(Emitter& emitter, const AccessGroup& group)
      : emitter_(emitter),
        builder_(emitter.builder),
        group_(group),
        addressing_(emitter, group),
        type_(emitter.scalar_type(group.type())) {}

  std::vector<Value*> emit() {
    if (addressing_.is_uniform()) return load_scalars();
    const std::optional<Pattern> pattern = addressing_.pattern();
    if (!pattern) return load_scattered();
    std::vector<Piece> pieces = addressing_.cut(*pattern, needs_no_shuffle);
    if (pieces.empty()) pieces = addressing_.cut(*pattern, [&](const Piece& piece) { return is_dense(piece); });
    if (pieces.empty() && emitter_.may_unroll_lanes()) {
      pieces = addressing_.cut(*pattern, [&](const Piece& piece) { return piece.extent <= largest_piece_bytes; });
    }
    if (pieces.empty()) return load_scattered();
    if (pattern->condition == nullptr) {
      return load_pieces(
          pieces, [&](const Piece& piece) { return readable(piece, (&piece - pieces.data()) * piece.lanes.size()); });
    }
    return load_or_gather(addressing_.all_hold(*pattern, pieces), [&] {
      return load_pieces(pieces, [&](const Piece& piece) { return addressing_.pointer_at(piece.offset); });
    });
  }

 private:
  static std::int64_t span_of(const Piece& piece) { return std::ranges::max(piece.lanes) + 1; }

  static bool needs_no_shuffle(const Piece& piece) {
    return span_of(piece) == 1 || (span_of(piece) == std::ssize(piece.lanes) &&
                                   std::ranges::adjacent_find(piece.lanes, std::greater_equal()) == piece.lanes.end());
  }

  [[nodiscard]] bool is_dense(const Piece& piece) const {
    return span_of(piece) <= largest_spread * std::ssize(piece.lanes) && piece.extent <= largest_piece_bytes;
  }

  /// A pointer to a piece's bytes: the object's own, or a copy where some are outside it.
  Value* readable(const Piece& piece, unsigned first_lane) {
    Value* direct = addressing_.pointer_at(piece.offset);
    Value* inside = addressing_.is_inside(piece.offset, piece.extent);
    if (inside == builder_.getTrue()) return direct;
    BasicBlock* before = builder_.GetInsertBlock();
    BasicBlock* clipped = emitter_.new_block();
    BasicBlock* after = emitter_.new_block();
    emitter_.branch_likely(inside, after, clipped);
    emitter_.enter(clipped);
    Value* copy = emitter_.bounce_buffer(largest_piece_bytes + range_padding);
    llvm::PHINode* pointer = llvm::IRBuilder<>(after).CreatePHI(builder_.getPtrTy(), 3);
    pointer->addIncoming(direct, before);
    const auto go_on_with_copy = [&] {
      pointer->addIncoming(copy, builder_.GetInsertBlock());
      builder_.CreateBr(after);
    };
    if (group_.can_stray()) {
      BasicBlock* harmless = emitter_.new_block();
      BasicBlock* stray = emitter_.new_block();
      builder_.CreateCondBr(only_idle_lanes_stray(emitter_, group_, piece, first_lane), harmless, stray);
      emitter_.enter(stray);
      emit_stray_copy(emitter_, group_, piece, first_lane, copy);
      go_on_with_copy();
      emitter_.enter(harmless);
    }
    builder_
        .CreateCall(clipped_copy(emitter_, group_.bytes()),
                    {copy, emitter_.pointer(group_.base()), emitter_.scalar(group_.size()), piece.offset,
                     builder_.getInt64(piece.extent)})
        ->setCallingConv(llvm::CallingConv::PreserveAll);
    go_on_with_copy();
    emitter_.enter(after);
    return pointer;
  }

  Value* load(llvm::Type* type, Value* pointer, std::int64_t displacement) {
    return builder_.CreateAlignedLoad(type, builder_.CreatePtrAdd(pointer, builder_.getInt64(displacement)),
                                      llvm::Align(1));
  }

  std::vector<Value*> load_scalars() {
    Value* pointer = readable({addressing_.first_offset(), {0}, group_.extent()}, 0);
    std::vector<Value*> values;
    for (const AccessGroup::Member& member : group_.members)
      values.push_back(load(type_, pointer, member.displacement));
    return values;
  }

  // The members of one record are picked from the same wide load.
  Value* load_member(const Piece& piece, Value* pointer, std::int64_t displacement) {
    if (span_of(piece) == 1) return builder_.CreateVectorSplat(piece.lanes.size(), load(type_, pointer, displacement));
    const std::int64_t record = std::clamp<std::int64_t>(piece.lanes[1] - piece.lanes[0], 1, largest_spread);
    const std::int64_t field = displacement / group_.bytes() % record;
    std::vector<int> lanes;
    for (const std::int64_t lane : piece.lanes) lanes.push_back(static_cast<int>(lane + field));
    // At most four elements too many, which the padding of a range covers.
    auto* wide =
        llvm::FixedVectorType::get(type_, record > 1 ? span_of(piece) + record - 1 : llvm::alignTo(span_of(piece), 4));
    return emitter_.shuffle(load(wide, pointer, displacement - field * group_.bytes()), nullptr, lanes);
  }

  std::vector<Value*> load_piece(const Piece& piece, Value* pointer) {
    const bool holds_records =
        group_.bytes() == 4 && group_.members.size() > 2 && span_of(piece) > 2 * std::ssize(piece.lanes);
    std::vector<Value*> values;
    if (holds_records || !is_dense(piece)) {
      for (const std::int64_t lane : piece.lanes) values.push_back(builder_.CreateConstGEP1_64(type_, pointer, lane));
      return load_from_lanes(emitter_, group_, values);
    }
    for (const AccessGroup::Member& member : group_.members)
      values.push_back(load_member(piece, pointer, member.displacement));
    return values;
  }

  std::vector<Value*> load_pieces(const std::vector<Piece>& pieces,
                                  llvm::function_ref<Value*(const Piece&)> pointer_to) {
    std::vector<std::vector<Value*>> parts(group_.members.size());
    for (const Piece& piece : pieces) {
      Value* pointer = pointer_to(piece);
      const std::vector<Value*> members = load_piece(piece, pointer);
      for (std::size_t i = 0; i < parts.size(); ++i) parts[i].push_back(members[i]);
    }
    std::vector<Value*> values;
    for (std::vector<Value*>& member : parts) values.push_back(emitter_.concatenate(std::move(member)));
    return values;
  }

  using Loader = llvm::function_ref<std::vector<Value*>()>;

  std::vector<Value*> load_or_gather(Value* condition, Loader load_quickly) {
    return load_either(condition, load_quickly, [&] { return gather(); });
  }

  /// Only `load_lane_by_lane` follows an active lane that is outside.
  std::vector<Value*> unless_stray(const std::vector<Value*>& inside, Loader load_quickly) {
    if (!group_.can_stray()) return load_quickly();
    return load_either(all_active_inside(emitter_, inside), load_quickly, [&] { return load_lane_by_lane(); });
  }

  std::vector<Value*> load_either(Value* condition, Loader load_quickly, Loader load_slowly) {
    BasicBlock* holds = emitter_.new_block();
    BasicBlock* scattered = emitter_.new_block();
    BasicBlock* after = emitter_.new_block();
    emitter_.branch_likely(condition, holds, scattered);
    emitter_.enter(holds);
    std::vector<Value*> values = load_quickly();
    holds = builder_.GetInsertBlock();
    builder_.CreateBr(after);
    emitter_.enter(scattered);
    const std::vector<Value*> gathered = load_slowly();
    scattered = builder_.GetInsertBlock();
    builder_.CreateBr(after);
    emitter_.enter(after);
    for (std::size_t i = 0; i < values.size(); ++i) {
      llvm::PHINode* value = builder_.CreatePHI(values[i]->getType(), 2);
      value->addIncoming(values[i], holds);
      value->addIncoming(gathered[i], scattered);
      values[i] = value;
    }
    return values;
  }

  std::vector<Value*> load_scattered() {
    if ((emitter_.target.has_quick_gather && group_.members.size() < 3) || !emitter_.may_unroll_lanes())
      return gather();
    if (const auto steady = addressing_.steady_pointers()) {
      return load_or_gather(steady->condition, [&] { return load_from_lanes(emitter_, group_, steady->emit()); });
    }
    const auto guarded = addressing_.guarded_pointers(0);
    if (!guarded) return gather();
    return unless_stray(guarded->inside, [&] {
      std::vector<Value*> values = load_from_lanes(emitter_, group_, guarded->emit());
      for (std::size_t i = 0; i < values.size() && !group_.can_stray(); ++i) {
        values[i] = builder_.CreateSelect(emitter_.to_predicate(guarded->inside[i]), values[i],
                                          llvm::Constant::getNullValue(values[i]->getType()));
      }
      return values;
    });
  }

  std::vector<Value*> gather() {
    if (!emitter_.target.has_gather) return load_lane_by_lane();
    std::vector<Value*> pointers;
    std::vector<Value*> inside;
    for (const AccessGroup::Member& member : group_.members) {
      const Addressing::Lanes lanes = addressing_.lanes(member.displacement);
      pointers.push_back(lanes.pointers);
      inside.push_back(lanes.inside);
    }
    return unless_stray(inside, [&] { return gather(pointers, inside); });
  }

  std::vector<Value*> gather(const std::vector<Value*>& pointers, const std::vector<Value*>& inside) {
    // There are no narrower gathers, so a whole word is read.
    const bool narrow = group_.bytes() < 4;
    llvm::Type* type = emitter_.vector_type(narrow ? ir::Type::i32 : group_.type());
    std::vector<Value*> values;
    for (std::size_t i = 0; i < pointers.size(); ++i) {
      Value* lanes = group_.can_stray() ? emitter_.active() : emitter_.active_and(inside[i]);
      Value* value = builder_.CreateMaskedGather(type, pointers[i], llvm::Align(1), emitter_.to_predicate(lanes),
                                                 llvm::Constant::getNullValue(type));
      if (narrow) value = builder_.CreateTrunc(value, emitter_.vector_type(ir::integer_type(8 * group_.bytes())));
      values.push_back(builder_.CreateBitCast(value, emitter_.vector_type(group_.type())));
    }
    return values;
  }

  std::vector<Value*> load_lane_by_lane() {
    const auto area = [&](std::size_t member) { return emitter_.spill_area(Addressing::spill_areas_used + member); };
    addressing_.for_each_lane([&](Value* lane, const std::vector<Addressing::Place>& places) {
      for (std::size_t i = 0; i < places.size(); ++i) {
        Value* value = builder_.CreateSelect(places[i].inside, load(type_, places[i].pointer, 0),
                                             llvm::Constant::getNullValue(type_));
        builder_.CreateStore(value, builder_.CreateGEP(type_, area(i), lane));
      }
    });
    std::vector<Value*> values;
    for (std::size_t i = 0; i < group_.members.size(); ++i) {
      values.push_back(builder_.CreateFreeze(load(emitter_.vector_type(group_.type()), area(i), 0)));
    }
    return values;
  }

  Emitter& emitter_;
  llvm::IRBuilder<>& builder_;
  const AccessGroup& group_;
  Addressing addressing_;
  llvm::Type* type_;
};

}  // namespace

void emit_loads(Emitter& emitter, const AccessGroup& group) {
  const std::vector<Value*> values = Loads(emitter, group).emit();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Node* load = group.members[i].access;
    // Members can be known to different degrees, though their addresses differ by constants.
    const bool is_vector = values[i]->getType()->isVectorTy();
    if (is_vector == emitter.shapes[load].is_varying()) {
      emitter.define(load, values[i]);
    } else {
      emitter.define(load, is_vector ? emitter.last_active_lane(values[i]) : emitter.splat(values[i]));
    }
  }
}

}  // namespace spry::compiler
