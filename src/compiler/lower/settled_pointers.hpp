// Unoptimised kernels keep every pointer in a variable, and set most of them once. A load from such a variable gives
// the very pointer that was stored, whose object is then known from the start. The checker needs that.
#pragma once

#include "compiler/lower/lowering.hpp"
#include "compiler/lower/structure.hpp"

namespace spry::compiler {

class SettledPointers {
 public:
  SettledPointers(Lowering& lowering, const Plan& plan);

  /// Follows the lowering of an instruction in one of the plan's blocks.
  void note(const Instruction& instruction, std::size_t block);

 private:
  struct Variable {
    unsigned changes = 0;  // Its stores, with any other use but a load counting as two.
    std::size_t block = 0;
    std::optional<Address> stored;
  };

  void count_uses(const Instruction& instruction);
  Variable* variable_at(Id pointer);

  Lowering& lowering_;
  const Plan& plan_;
  std::unordered_map<Id, Id> roots_;  // The variable that a pointer is, or is a cast of.
  std::unordered_map<Id, Variable> variables_;
};

}  // namespace spry::compiler
