#include "compiler/codegen/addressing.hpp"

#include <bit>
#include <numeric>

#include "compiler/codegen/stray_accesses.hpp"

namespace spry::compiler {
namespace {

using ir::Level;
namespace intrinsic = llvm::Intrinsic;

// Lanes further apart than this might wrap around 32 bits and still be inside a range.
constexpr std::int64_t largest_lane_offset = 1 << 20;
constexpr unsigned shortest_piece = 4;
// A sum of indices is also taken without this many low bits of each, to learn whether it fits 32 bits.
constexpr unsigned coarse_bits = 15;
constexpr std::uint32_t sign_bit = 1U << 31;

/// The leaves of a 32-bit sum, each with its sign.
void flatten_sum(const Term& term, int depth, const Shapes& shapes, std::vector<Term>& leaves) {
  const Node* node = term.index;
  if ((node->op != Op::add && node->op != Op::sub) || depth == 0 || !shapes[node].is_varying())
    return leaves.push_back(term);
  flatten_sum({node->operands[0], term.scale}, depth - 1, shapes, leaves);
  flatten_sum({node->operands[1], node->op == Op::add ? term.scale : -term.scale}, depth - 1, shapes, leaves);
}

Value* extend(llvm::IRBuilder<>& builder, const Term& term, Value* index) {
  return builder.CreateIntCast(index, index->getType()->getWithNewBitWidth(64), !term.is_unsigned);
}

Value* clamp(llvm::IRBuilder<>& builder, Value* value, std::int64_t low, std::int64_t high) {
  value = builder.CreateBinaryIntrinsic(intrinsic::smax, value, llvm::ConstantInt::getSigned(value->getType(), low));
  return builder.CreateBinaryIntrinsic(intrinsic::smin, value, llvm::ConstantInt::getSigned(value->getType(), high));
}

Value* divide_rounding_up(llvm::IRBuilder<>& builder, Value* value, std::uint64_t divisor) {
  Value* raised = builder.CreateAdd(value, builder.getInt64(divisor - 1));
  if (std::has_single_bit(divisor)) return builder.CreateAShr(raised, std::countr_zero(divisor));
  return builder.CreateSDiv(builder.CreateSelect(builder.CreateIsNeg(value), value, raised), builder.getInt64(divisor));
}

}  // namespace

Addressing::Addressing(Emitter& emitter, const AccessGroup& group)
    : emitter_(emitter),
      builder_(emitter.builder),
      group_(group),
      one_object_(emitter.shapes[group.base()].is_uniform() && emitter.shapes[group.size()].is_uniform()) {
  if (!one_object_) level_ = Level::varying;
  for (const Term& term : group.offset.terms) {
    const ir::Shape& shape = emitter.shapes[term.index];
    const bool near = std::ranges::all_of(shape.offsets, [](std::int64_t offset) {
      return offset > -largest_lane_offset && offset < largest_lane_offset;
    });
    level_ = std::max(level_, near ? shape.level : Level::varying);
  }
  // Affine terms can cancel, and then lane zero's offset is every lane's.
  if (one_object_ && emitter.shapes[group.model().operands[2]].is_uniform()) level_ = Level::gang;
}

bool Addressing::is_thread_owned() const {
  const ir::Object* object = emitter_.program.object_at(group_.base());
  return object != nullptr && (object->space == ir::Space::workgroup || object->space == ir::Space::gang);
}

Value* Addressing::sum_of_scalars(bool with_affine) {
  Value* sum = nullptr;
  for (const Term& term : group_.offset.terms) {
    if (!with_affine && !emitter_.shapes[term.index].is_uniform()) continue;
    Value* bytes =
        builder_.CreateMul(extend(builder_, term, emitter_.scalar(term.index)), builder_.getInt64(term.scale));
    sum = sum == nullptr ? bytes : builder_.CreateAdd(sum, bytes);
  }
  Value* constant = builder_.getInt64(group_.offset.constant);
  return sum == nullptr ? constant : builder_.CreateAdd(sum, constant);
}

Value* Addressing::first_offset() { return sum_of_scalars(true); }

// The uniform part is kept apart, so that a test of the varying part is shared between accesses and leaves loops.
Addressing::Index Addressing::single_index(const Term& term, Value* rest) {
  std::vector<Term> leaves;
  flatten_sum({term.index, 1}, 4, emitter_.shapes, leaves);
  std::ranges::sort(leaves, {}, [](const Term& leaf) { return leaf.index->id; });
  Index index{.varying = emitter_.splat(builder_.getInt32(0)),
              .uniform = builder_.getInt32(term.is_unsigned ? sign_bit : 0),
              .scale = term.scale,
              .rest = rest,
              .is_steady = true,
              .may_wrap = group_.offset.may_wrap && !term.index->is_non_negative()};
  // An unsigned index is a signed one plus 2^31.
  if (term.is_unsigned) index.rest = builder_.CreateAdd(rest, builder_.getInt64(term.scale * sign_bit));
  for (const Term& leaf : leaves) {
    const ir::Shape& shape = emitter_.shapes[leaf.index];
    index.is_steady &= shape.is_uniform() || emitter_.is_invariant(leaf.index);
    Value*& sum = shape.is_uniform() ? index.uniform : index.varying;
    Value* value = shape.is_uniform() ? emitter_.scalar(leaf.index) : emitter_.vector(leaf.index);
    sum = leaf.scale > 0 ? builder_.CreateAdd(value, sum) : builder_.CreateSub(sum, value);
  }
  return index;
}

// In a small object, an index that is clamped far outside it stays outside, unless another term can cancel it. The sum
// then fits 32 bits.
Addressing::Index Addressing::clamped_index(const std::vector<Term>& terms, std::int64_t unit, Value* rest) {
  Value* sum = nullptr;
  for (const Term& term : terms) {
    const std::int64_t far = 2 * scratch_size_limit / term.scale + 2;
    Value* index = emitter_.vector(term.index);
    if (term.index->max > static_cast<std::uint64_t>(far)) {
      index = term.is_unsigned
                  ? builder_.CreateBinaryIntrinsic(intrinsic::umin, index, emitter_.splat(builder_.getInt32(far)))
                  : clamp(builder_, index, -far, far);
    }
    index = builder_.CreateMul(index, emitter_.splat(builder_.getInt32(term.scale / unit)));
    sum = sum == nullptr ? index : builder_.CreateAdd(sum, index);
  }
  return {.varying = sum, .uniform = builder_.getInt32(0), .scale = unit, .rest = rest};
}

// Where terms may cancel, their wrapping sum is right if the true one fits. A second sum, of their high bits, tells
// that: with weights of at most 2^14 in all, it cannot wrap to near zero, and is short by little more than 2^29 units.
Addressing::Index Addressing::cancelling_index(const std::vector<Term>& terms, std::int64_t unit, Value* rest) {
  const auto lanes_of = [&](Value* scalar) {
    return emitter_.splat(builder_.CreateTrunc(scalar, builder_.getInt32Ty()));
  };
  Value* units = builder_.CreateSDiv(rest, builder_.getInt64(unit));
  Value* sum = lanes_of(units);
  constexpr std::int64_t near = 1 << coarse_bits;
  constexpr std::int64_t far = (std::int64_t{1} << 30) + 2 * near;
  Value* coarse = lanes_of(
      builder_.CreateAdd(clamp(builder_, builder_.CreateAShr(units, coarse_bits), -far, far), builder_.getInt64(near)));
  for (const Term& term : terms) {
    Value* index = emitter_.vector(term.index);
    Value* weight = lanes_of(builder_.getInt64(term.scale / unit));
    Value* high = term.is_unsigned ? builder_.CreateLShr(index, coarse_bits) : builder_.CreateAShr(index, coarse_bits);
    sum = builder_.CreateAdd(builder_.CreateMul(index, weight), sum);
    coarse = builder_.CreateAdd(builder_.CreateMul(high, weight), coarse);
  }
  Value* fits = builder_.CreateICmpULT(coarse, lanes_of(builder_.getInt64(2 * near)));
  return {.varying = builder_.CreateSelect(fits, sum, lanes_of(builder_.getInt64(sign_bit))),
          .uniform = builder_.getInt32(0),
          .scale = unit,
          .rest = builder_.CreateSRem(rest, builder_.getInt64(unit))};
}

Addressing::Index Addressing::index() {
  std::vector<Term> terms;
  std::ranges::copy_if(group_.offset.terms, std::back_inserter(terms),
                       [&](const Term& term) { return !emitter_.shapes[term.index].is_uniform(); });
  std::int64_t unit = 0;
  std::int64_t weight = 0;  // An unsigned index reaches twice as far.
  bool narrow = !terms.empty();
  for (const Term& term : terms) {
    unit = std::gcd(unit, term.scale);
    weight += term.is_unsigned ? 2 * term.scale : term.scale;
    narrow &= term.index->type == ir::Type::i32 && term.scale > 0;
  }
  narrow &= unit % 4 == 0 || unit <= 2;
  const bool is_small = group_.size()->is_constant() && group_.size()->immediate <= scratch_size_limit;

  Value* rest = sum_of_scalars(false);
  if (narrow && terms.size() == 1) return single_index(terms[0], rest);
  if (narrow && is_small && !group_.offset.may_cancel) return clamped_index(terms, unit, rest);
  if (narrow && is_small && weight / unit <= 1 << (coarse_bits - 1)) return cancelling_index(terms, unit, rest);
  Index index{.varying = emitter_.splat(builder_.getInt64(0)),
              .uniform = builder_.getInt64(0),
              .rest = rest,
              .is_steady = true};
  for (const Term& term : terms) {
    index.is_steady &= emitter_.is_invariant(term.index);
    Value* wide = extend(builder_, term, emitter_.vector(term.index));
    index.varying =
        builder_.CreateAdd(builder_.CreateMul(wide, emitter_.splat(builder_.getInt64(term.scale))), index.varying);
  }
  return index;
}

/// Whether a lane that lies `steps` nearer to the object's start than the first could be inside it, though the first
/// has wrapped.
bool Addressing::passes_margin(std::int64_t steps, std::int64_t scale) const {
  return !group_.size()->is_constant() && steps + group_.extent() / std::abs(scale) >= wrap_margin && steps > 0;
}

/// Adds the condition that a 32-bit index does not wrap on its way from `first + lowest` to `first + highest`.
void Addressing::require_no_wrap(Pattern& pattern, Value* first, bool is_unsigned, std::int64_t lowest,
                                 std::int64_t highest) {
  Value* least =
      builder_.CreateAdd(first, builder_.getInt32(static_cast<std::uint32_t>(lowest + (is_unsigned ? 0 : sign_bit))));
  Value* holds = builder_.CreateICmpULE(least, builder_.getInt32(UINT32_MAX - (highest - lowest)));
  pattern.condition = pattern.condition != nullptr ? builder_.CreateAnd(pattern.condition, holds) : holds;
}

Value* Addressing::offset_of(const Index& index, Value* varying) {
  Value* wide = builder_.CreateSExt(builder_.CreateAdd(varying, index.uniform), builder_.getInt64Ty());
  return builder_.CreateAdd(builder_.CreateMul(wide, builder_.getInt64(index.scale)), index.rest);
}

std::optional<std::int64_t> Addressing::likely_stride() const {
  if (!one_object_ || emitter_.program.run_length < shortest_piece) return std::nullopt;
  std::int64_t bytes = 0;
  for (const Term& term : group_.offset.terms) {
    const std::optional<std::int64_t> stride = emitter_.shapes[term.index].stride;
    if (!stride || *stride <= -largest_lane_offset || *stride >= largest_lane_offset) return std::nullopt;
    bytes += *stride * term.scale;
  }
  return bytes;
}

std::optional<Pattern> Addressing::pattern() {
  if (level_ != Level::varying) {
    Pattern pattern{.runs = {{first_offset(), std::vector<std::int64_t>(emitter_.width)}}};
    for (const Term& term : group_.offset.terms) {
      const ir::Shape& shape = emitter_.shapes[term.index];
      for (unsigned lane = 0; lane < emitter_.width; ++lane)
        pattern.runs[0].lanes[lane] += shape.offset(lane) * term.scale;
      if (shape.is_uniform() || term.index->type != ir::Type::i32 || term.index->is_non_negative()) continue;
      const auto [lowest, highest] = std::ranges::minmax(shape.offsets);
      if (!group_.offset.may_wrap && !passes_margin(term.scale > 0 ? -lowest : highest, term.scale)) continue;
      require_no_wrap(pattern, emitter_.scalar(term.index), term.is_unsigned, lowest, highest);
    }
    return pattern;
  }
  const std::optional<std::int64_t> stride = likely_stride();
  if (!stride) return std::nullopt;
  const Index parts = index();
  const unsigned length = emitter_.program.run_length;
  std::vector<int> firsts;
  std::vector<llvm::Constant*> steps;
  Pattern pattern;
  for (unsigned lane = 0; lane < emitter_.width; ++lane) {
    const std::int64_t bytes = *stride * (lane % length);
    firsts.push_back(static_cast<int>(lane - lane % length));
    steps.push_back(llvm::ConstantInt::getSigned(parts.uniform->getType(), bytes / parts.scale));
    if (lane % length == 0)
      pattern.runs.push_back({offset_of(parts, builder_.CreateExtractElement(parts.varying, lane))});
    pattern.runs.back().lanes.push_back(bytes);
  }
  if (std::abs(*stride) >= largest_lane_offset) return std::nullopt;
  Value* expected =
      builder_.CreateAdd(emitter_.shuffle(parts.varying, nullptr, firsts), llvm::ConstantVector::get(steps));
  pattern.condition = emitter_.all(emitter_.to_mask(builder_.CreateICmpEQ(parts.varying, expected)));
  const std::int64_t last = *stride * (length - 1) / parts.scale;
  const bool may_wrap = parts.may_wrap || (parts.is_narrow() && passes_margin(-last, parts.scale));
  for (unsigned lane = 0; lane < emitter_.width && may_wrap && last != 0; lane += length) {
    Value* first = builder_.CreateAdd(builder_.CreateExtractElement(parts.varying, lane), parts.uniform);
    require_no_wrap(pattern, first, false, std::min<std::int64_t>(last, 0), std::max<std::int64_t>(last, 0));
  }
  return pattern;
}

std::vector<Piece> Addressing::cut(const Pattern& pattern, llvm::function_ref<bool(const Piece&)> fits) {
  for (std::size_t length = pattern.runs[0].lanes.size(); length >= std::min(shortest_piece, emitter_.width);
       length /= 2) {
    std::vector<Piece> pieces;
    bool all_fit = true;
    for (const Run& run : pattern.runs) {
      for (std::size_t first = 0; first < run.lanes.size(); first += length) {
        const auto lanes = std::span(run.lanes).subspan(first, length);
        const auto [lowest, highest] = std::ranges::minmax(lanes);
        Piece& piece = pieces.emplace_back(builder_.CreateAdd(run.offset, builder_.getInt64(lowest)));
        piece.extent = highest - lowest + group_.extent();
        for (const std::int64_t bytes : lanes) {
          all_fit &= (bytes - lowest) % group_.bytes() == 0;
          piece.lanes.push_back((bytes - lowest) / group_.bytes());
        }
        all_fit = all_fit && fits(piece);
      }
    }
    if (all_fit) return pieces;
  }
  return {};
}

/// The number of offsets at which `extent` bytes fit.
Value* Addressing::limit_for(Value* size, std::int64_t extent) {
  return builder_.CreateBinaryIntrinsic(intrinsic::usub_sat, size, llvm::ConstantInt::get(size->getType(), extent - 1));
}

Value* Addressing::is_inside(Value* offset, std::int64_t extent) {
  if (level_ != Level::varying && group_.is_always_inside()) return builder_.getTrue();
  return builder_.CreateICmpULT(offset, limit_for(emitter_.scalar(group_.size()), extent));
}

Value* Addressing::all_hold(const Pattern& pattern, const std::vector<Piece>& pieces) {
  Value* holds = pattern.condition != nullptr ? pattern.condition : builder_.getTrue();
  for (const Piece& piece : pieces) holds = builder_.CreateAnd(is_inside(piece.offset, piece.extent), holds);
  return holds;
}

// The bounds are turned into bounds on the index, so that all lanes stay 32 bits wide.
Value* Addressing::lanes_inside(const Index& index, Value* rest) {
  if (group_.is_always_inside()) return emitter_.splat(builder_.getTrue());
  constexpr std::int64_t far = std::int64_t{1} << 62;
  rest = clamp(builder_, rest, -far, far);
  const auto first_index_from = [&](Value* bytes) {
    Value* steps = divide_rounding_up(builder_, builder_.CreateSub(bytes, rest), index.scale);
    return clamp(builder_, steps, INT32_MIN, sign_bit);
  };
  Value* first = first_index_from(builder_.getInt64(0));
  Value* end = first_index_from(limit_for(emitter_.scalar(group_.size()), group_.bytes()));
  // `index - first < end - first`, unsigned. Both sides are moved by 2^31, since AVX2 compares only signed lanes.
  const auto moved = [&](Value* value) {
    return builder_.CreateXor(builder_.CreateTrunc(value, builder_.getInt32Ty()), sign_bit);
  };
  Value* distances = builder_.CreateAdd(index.varying, emitter_.splat(builder_.CreateSub(index.uniform, moved(first))));
  Value* count = builder_.CreateSub(end, first);
  Value* inside = emitter_.to_mask(builder_.CreateICmpSLT(distances, emitter_.splat(moved(count))));
  if (index.scale > 1 || !group_.offset.may_wrap) return inside;
  // Only an array of bytes can have all 2^32 indices inside it.
  return builder_.CreateOr(inside, emitter_.splat(builder_.CreateICmpUGT(count, builder_.getInt64(UINT32_MAX))));
}

/// The offset in whole units, which fits 32 bits wherever it is inside the object.
Value* Addressing::count_of(const Index& index, Value* rest, std::int64_t unit) {
  Value* per_step = builder_.getInt32(index.scale / unit);
  Value* uniform = builder_.CreateAdd(
      builder_.CreateMul(index.uniform, per_step),
      builder_.CreateTrunc(builder_.CreateAShr(rest, std::countr_zero<std::uint64_t>(unit)), builder_.getInt32Ty()));
  return builder_.CreateAdd(builder_.CreateMul(index.varying, emitter_.splat(per_step)), emitter_.splat(uniform));
}

Addressing::Lanes Addressing::narrow_lanes(const Index& index, Value* rest) {
  Value* pointers = index.scale < 4
                        ? builder_.CreateGEP(builder_.getIntNTy(8 * index.scale), pointer_at(rest),
                                             builder_.CreateAdd(index.varying, emitter_.splat(index.uniform)))
                        : builder_.CreateGEP(builder_.getInt32Ty(), pointer_at(builder_.CreateAnd(rest, 3)),
                                             count_of(index, rest, 4));
  return {pointers, lanes_inside(index, rest)};
}

std::optional<Addressing::LanePointers> Addressing::steady_pointers() {
  if (!one_object_ || group_.is_always_inside()) return std::nullopt;
  const Index parts = index();
  if (!parts.is_steady) return std::nullopt;
  Value* least = builder_.CreateIntMinReduce(parts.varying, /*IsSigned=*/true);
  Value* greatest = builder_.CreateIntMaxReduce(parts.varying, /*IsSigned=*/true);
  const auto distance_to = [=, this](Value* index) {
    return builder_.CreateMul(builder_.CreateZExt(builder_.CreateSub(index, least), builder_.getInt64Ty()),
                              builder_.getInt64(parts.scale));
  };
  Value* first = offset_of(parts, least);
  Value* room = builder_.CreateBinaryIntrinsic(
      intrinsic::usub_sat, limit_for(emitter_.scalar(group_.size()), group_.extent()), distance_to(greatest));
  Value* unwrapped =
      builder_.CreateICmpSLE(builder_.CreateAdd(least, parts.uniform), builder_.CreateAdd(greatest, parts.uniform));
  // The distances are worked out before the test, from where they can leave the loop.
  std::vector<Value*> distances;
  for (unsigned lane = 0; lane < emitter_.width; ++lane)
    distances.push_back(distance_to(builder_.CreateExtractElement(parts.varying, lane)));
  const auto emit = [=, this] {
    std::vector<Value*> pointers = distances;
    Value* start = pointer_at(first);
    for (Value*& pointer : pointers) pointer = builder_.CreatePtrAdd(start, pointer);
    return pointers;
  };
  return LanePointers{emit, builder_.CreateAnd(builder_.CreateICmpULT(first, room), unwrapped)};
}

std::optional<Addressing::LanePointers> Addressing::guarded_pointers(std::uint64_t idle_offset) {
  if (!one_object_) return std::nullopt;
  const Index parts = index();
  if (!parts.is_narrow() || parts.scale < 4) return std::nullopt;
  const auto* field = llvm::dyn_cast<llvm::ConstantInt>(parts.rest);
  const bool is_one_record =
      field != nullptr &&
      (field->getSExtValue() % parts.scale + parts.scale) % parts.scale + group_.extent() <= parts.scale;
  if (group_.members.size() > 1 && !is_one_record && !group_.is_always_inside()) return std::nullopt;

  LanePointers result;
  for (const AccessGroup::Member& member : group_.members) {
    result.inside.push_back(
        lanes_inside(parts, builder_.CreateAdd(parts.rest, builder_.getInt64(member.displacement))));
  }
  result.emit = [=, this] {
    llvm::Type* word = builder_.getInt32Ty();
    Value* usable = emitter_.to_predicate(emitter_.active_and(lanes_inside(parts, parts.rest)));
    Value* counts = builder_.CreateSelect(usable, count_of(parts, parts.rest, 4),
                                          emitter_.splat(builder_.getInt32((idle_offset + 3) / 4)));
    // An empty object may have no memory at all.
    Value* base = builder_.CreateSelect(builder_.CreateIsNull(emitter_.scalar(group_.size())),
                                        emitter_.spill_area(spill_areas_used - 1), emitter_.pointer(group_.base()));
    Value* start = builder_.CreatePtrAdd(base, builder_.CreateAnd(parts.rest, 3));
    std::vector<Value*> pointers = emitter_.lanes_of(counts, 0);
    for (Value*& pointer : pointers)
      pointer = builder_.CreateGEP(word, start, builder_.CreateZExt(pointer, builder_.getInt64Ty()));
    return pointers;
  };
  return result;
}

Addressing::Lanes Addressing::lanes(std::int64_t displacement) {
  const Index parts = index();
  Value* rest = builder_.CreateAdd(parts.rest, builder_.getInt64(displacement));
  if (one_object_ && parts.is_narrow()) return narrow_lanes(parts, rest);
  Value* indices = builder_.CreateSExt(builder_.CreateAdd(parts.varying, emitter_.splat(parts.uniform)),
                                       emitter_.vector_type(ir::Type::i64));
  Value* offsets = builder_.CreateAdd(builder_.CreateMul(indices, emitter_.splat(builder_.getInt64(parts.scale))),
                                      emitter_.splat(rest));
  Value* inside = builder_.CreateICmpULT(offsets, limit_for(emitter_.vector(group_.size()), group_.bytes()));
  Value* bases = one_object_ ? emitter_.pointer(group_.base())
                             : builder_.CreateIntToPtr(emitter_.vector(group_.base()),
                                                       llvm::FixedVectorType::get(builder_.getPtrTy(), emitter_.width));
  return {builder_.CreatePtrAdd(bases, offsets), emitter_.to_mask(inside)};
}

std::vector<Addressing::Place> Addressing::places(Value* base, Value* size, Value* offset) {
  std::vector<Place> result;
  for (const AccessGroup::Member& member : group_.members) {
    Value* own = builder_.CreateAdd(offset, builder_.getInt64(member.displacement));
    Place& place = result.emplace_back(builder_.CreatePtrAdd(base, own), builder_.getTrue());
    if (group_.is_always_inside()) continue;
    place.inside = builder_.CreateICmpULT(own, limit_for(size, group_.bytes()));
    if (group_.can_stray()) {
      place = emit_flat_place(emitter_, group_, *member.access, base, size, own, place);
    } else {
      place.pointer = builder_.CreateSelect(place.inside, place.pointer, emitter_.spill_area(spill_areas_used - 1));
    }
  }
  return result;
}

void Addressing::for_each_lane(llvm::function_ref<void(Value*, const std::vector<Place>&)> body) {
  const Index parts = index();
  const auto spill = [&](std::size_t area, Value* vector) {
    builder_.CreateAlignedStore(vector, emitter_.spill_area(area), llvm::Align(8));
  };
  spill(0, parts.varying);
  if (!one_object_) {
    spill(1, emitter_.vector(group_.base()));
    spill(2, emitter_.vector(group_.size()));
  }
  emitter_.for_each_lane([&](Value* lane) {
    const auto spilled = [&](std::size_t area, llvm::Type* type) {
      return builder_.CreateLoad(type, builder_.CreateGEP(type, emitter_.spill_area(area), lane));
    };
    Value* base = one_object_ ? emitter_.pointer(group_.base()) : spilled(1, builder_.getPtrTy());
    Value* size = one_object_ ? emitter_.scalar(group_.size()) : spilled(2, builder_.getInt64Ty());
    body(lane, places(base, size, offset_of(parts, spilled(0, parts.uniform->getType()))));
  });
}

}  // namespace spry::compiler
