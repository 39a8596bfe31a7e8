// Finds the accesses that can be made together, such as the components of a vector. It needs no LLVM.
#pragma once

#include <vector>

#include "compiler/passes/shapes.hpp"

namespace spry::compiler {

/// `index * scale` bytes.
struct Term {
  const ir::Node* index = nullptr;
  std::int64_t scale = 0;
  bool is_unsigned = false;  // How a 32-bit index is extended.

  bool operator==(const Term&) const = default;
};

/// A byte offset as a sum.
struct LinearOffset {
  std::vector<Term> terms;
  std::int64_t constant = 0;
  /// Unless this is set, all but one term add up to at most `scratch_size_limit` bytes either way.
  bool may_cancel = false;
  /// Unless this is set, a 32-bit index within `wrap_margin` steps of wrapping is outside the object.
  bool may_wrap = false;
  /// Whether the sum is negative only where an unsigned index that counts as signed is really 2^31 or more.
  bool is_never_negative = false;
};

/// That of a load, store or atomic.
LinearOffset linearise(const ir::Program& program, const ir::Node& access);

/// Accesses of one kind and type whose addresses differ by small constants.
struct AccessGroup {
  struct Member {
    const ir::Node* access = nullptr;
    std::int64_t displacement = 0;  // From the lowest.
  };

  std::vector<Member> members;  // In program order.
  LinearOffset offset;          // Of the lowest.
  /// Where in the sequence they are all made: loads at the first, and stores at the last.
  const ir::Node* position = nullptr;

  [[nodiscard]] const ir::Node& model() const { return *members[0].access; }
  [[nodiscard]] const ir::Node* base() const { return model().operands[0]; }
  [[nodiscard]] const ir::Node* size() const { return model().operands[1]; }
  [[nodiscard]] ir::Type type() const { return model().accessed_type(); }
  [[nodiscard]] std::int64_t bytes() const { return ir::bytes_of(type()); }
  /// Whether a member that leaves its object goes to the host. See stray_accesses.hpp.
  [[nodiscard]] bool can_stray() const { return model().has(ir::flag::flat) && !is_always_inside(); }
  /// From the start of the lowest member to the end of the highest.
  [[nodiscard]] std::int64_t extent() const;
  /// Whether the bounds of the offsets show that no member can leave its object. That says nothing of a varying
  /// offset's inactive lanes, which may have come from a slot.
  [[nodiscard]] bool is_always_inside() const;
};

/// Every load, store and atomic that is directly in the sequence, in the order of their positions.
std::vector<AccessGroup> group_accesses(const ir::Program& program, const ir::Sequence& sequence, const Shapes& shapes);

}  // namespace spry::compiler
