// Checking, as passes over the same IR. Lowering leaves marks and notes (notes.hpp); once variables are promoted and
// pointers traced, and while "undefined" is still a value, the passes here turn them into tests.
#pragma once

#include <unordered_map>

#include "compiler/check/abi.hpp"
#include "compiler/check/sites.hpp"
#include "compiler/ir/builder.hpp"
#include "compiler/lower/lower.hpp"

namespace spry::compiler {

/// A pointer, or an image, as the source spells it.
struct PointerNote {
  check::Path path;
  ir::Nodes indices;        // One for each step, as 64 bits.
  ir::Node* bad = nullptr;  // Whether one is outside its array.
  bool is_anchored = true;  // Whether the path starts at a variable, and not at some pointer.
  bool is_at_start = true;  // Whether it is a whole variable, or an array's first element.
};

/// An instruction that reaches the program's own memory.
struct AccessNote {
  std::uint32_t read_site = 0;
  std::uint32_t write_site = 0;
  unsigned traits = 0;
  bool is_anchored = true;
  bool is_scattered = false;  // Its scalars are elements in their own right, as a cooperative matrix's are.
  bool only_writes = false;   // Its loads fetch a large value, which lowering keeps in memory.
};

struct CheckNotes {
  check::Sites sites;
  ir::Node* table = nullptr;  // The base of the constant that will hold the sites.
  std::unordered_map<spirv::Id, PointerNote> pointers;
  std::unordered_map<std::uint32_t, AccessNote> accesses;  // By location.
  std::vector<bool> orders_itself;  // By location: its fences have been noted, more exactly than the IR has them.

  bool spells_out_order = false;  // Whether the module uses the memory model, and not the idioms from before it.

  std::uint32_t add_site(const ir::Location& location, check::Action action = check::Action::other,
                         check::Space space = check::Space::unknown, check::Path path = {});
};

namespace check {

/// What an access of the program's own is known to reach.
struct Reach {
  const AccessNote* note = nullptr;  // Null for an access that lowering made for itself.
  std::uint32_t site = 0;
  Space space = Space::unknown;
};

Reach reach_of(const Lowered& lowered, const ir::Node& access);

/// All the operands of a call or a mark.
ir::Nodes operands_for(ir::Program& program, Request request, const ir::Nodes& operands);
ir::Node* emit(ir::Builder& builder, Request request, const ir::Nodes& operands = {});
/// What a node asks, if it is a call or a mark of ours. Its own operands start at `first_operand`.
std::optional<Request> request_of(const ir::Node& node);
constexpr std::size_t first_operand = 2;

/// Gives each value that may be undefined an `Origin`, and marks the uses that must not have one.
void follow_undefined_values(Lowered& lowered);

/// Tests the bounds of each access, tells the host of those that may race, and turns the marks into calls.
void add_checks(Lowered& lowered);

}  // namespace check
}  // namespace spry::compiler
