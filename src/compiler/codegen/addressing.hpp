// Turns a group of accesses into addresses, in whichever form a load or store wants them.
#pragma once

#include <functional>
#include <optional>

#include "compiler/codegen/accesses.hpp"
#include "compiler/codegen/emitter.hpp"

namespace spry::compiler {

/// Neighbouring lanes whose places are one offset plus constants.
struct Run {
  Value* offset = nullptr;
  std::vector<std::int64_t> lanes;  // Bytes from `offset`.
};

/// Neighbouring lanes whose places are close enough together for one wide access.
struct Piece {
  Value* offset = nullptr;          // Of the lowest place.
  std::vector<std::int64_t> lanes;  // Elements from there.
  std::int64_t extent = 0;          // Bytes, with all members.
};

/// The gang's places as runs, which hold if `condition` does.
struct Pattern {
  Value* condition = nullptr;  // Null where it is certain.
  std::vector<Run> runs;
};

class Addressing {
 public:
  Addressing(Emitter& emitter, const AccessGroup& group);

  /// Whether all lanes have the same place.
  [[nodiscard]] bool is_uniform() const { return level_ <= ir::Level::gang; }
  /// Whether no other thread can touch the object.
  [[nodiscard]] bool is_thread_owned() const;

  /// Lane zero's offset, unless the place varies.
  Value* first_offset();
  /// What is known of the places, or is likely enough to test.
  std::optional<Pattern> pattern();
  /// Cuts runs into the fewest pieces that `fits` accepts, or gives none.
  std::vector<Piece> cut(const Pattern& pattern, llvm::function_ref<bool(const Piece&)> fits);

  Value* pointer_at(Value* offset) { return builder_.CreatePtrAdd(emitter_.pointer(group_.base()), offset); }
  Value* is_inside(Value* offset, std::int64_t extent);
  /// Whether the pattern holds and all pieces are inside the object.
  Value* all_hold(const Pattern& pattern, const std::vector<Piece>& pieces);

  struct Lanes {
    Value* pointers;
    Value* inside;  // A mask.
  };
  Lanes lanes(std::int64_t displacement);

  /// A pointer for each lane, to its lowest member. Where `condition` is set, they hold only if it does.
  struct LanePointers {
    std::function<std::vector<Value*>()> emit;
    Value* condition = nullptr;
    std::vector<Value*> inside;  // A mask for each member; none where all lanes are inside.
  };
  /// For lanes that keep their distances through a loop, as when each walks its own row: one test covers them all.
  std::optional<LanePointers> steady_pointers();
  /// A lane that is inactive or outside points `idle_offset` bytes into the object instead. Gives nothing unless 32-bit
  /// counts will do, and the lowest member is inside wherever another is.
  std::optional<LanePointers> guarded_pointers(std::uint64_t idle_offset);

  struct Place {
    Value* pointer;  // To harmless memory where the place is outside.
    Value* inside;
  };
  /// Calls `body` for each active lane, with the place of each member. Spill areas from `spill_areas_used` on are its.
  void for_each_lane(llvm::function_ref<void(Value* lane, const std::vector<Place>& places)> body);
  /// The places of the members where the offset is uniform.
  std::vector<Place> uniform_places() {
    return places(emitter_.pointer(group_.base()), emitter_.scalar(group_.size()), first_offset());
  }

  static constexpr std::size_t spill_areas_used = 4;

 private:
  /// The offset as `(varying + uniform) * scale + rest`, where the sum in brackets wraps at its own width.
  struct Index {
    Value* varying = nullptr;
    Value* uniform = nullptr;
    std::int64_t scale = 1;
    Value* rest = nullptr;
    bool is_steady = false;  // Whether `varying` stays the same through the innermost loop.
    bool may_wrap = false;   // Whether lanes can be inside the object while their neighbours have wrapped.

    [[nodiscard]] bool is_narrow() const { return uniform->getType()->isIntegerTy(32); }
  };

  Index index();
  Index single_index(const Term& term, Value* rest);
  Index clamped_index(const std::vector<Term>& terms, std::int64_t unit, Value* rest);
  Index cancelling_index(const std::vector<Term>& terms, std::int64_t unit, Value* rest);
  [[nodiscard]] bool passes_margin(std::int64_t steps, std::int64_t scale) const;
  void require_no_wrap(Pattern& pattern, Value* first, bool is_unsigned, std::int64_t lowest, std::int64_t highest);
  Value* sum_of_scalars(bool with_affine);
  Value* offset_of(const Index& index, Value* varying);
  Value* limit_for(Value* size, std::int64_t extent);
  Value* lanes_inside(const Index& index, Value* rest);
  Value* count_of(const Index& index, Value* rest, std::int64_t unit);
  Lanes narrow_lanes(const Index& index, Value* rest);
  std::vector<Place> places(Value* base, Value* size, Value* offset);
  [[nodiscard]] std::optional<std::int64_t> likely_stride() const;

  Emitter& emitter_;
  llvm::IRBuilder<>& builder_;
  const AccessGroup& group_;
  bool one_object_;  // Whether base and size are uniform.
  ir::Level level_ = ir::Level::group;
};

/// An operand made ready to be read inside `Addressing::for_each_lane`.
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

void emit_loads(Emitter& emitter, const AccessGroup& group);
void emit_stores(Emitter& emitter, const AccessGroup& group);
void emit_atomic(Emitter& emitter, const AccessGroup& group);

}  // namespace spry::compiler
