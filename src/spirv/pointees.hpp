// LLVM's back end often declares a pointer parameter as pointing to bytes, whatever the source said.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "spirv/module.hpp"

namespace spry::spirv {

/// Follows pointers to where they are used, through casts, variables and calls.
class PointerUses {
 public:
  explicit PointerUses(const Module& module);

  /// The one type that a parameter is indexed as or, if it is never indexed, that is read and written through it.
  [[nodiscard]] std::optional<Id> element_type(Id parameter) const;

 private:
  struct Uses {
    std::vector<Id> derived;  // Values and variables that get this pointer.
    std::vector<Id> indexed_as;
    std::vector<Id> accessed_as;
  };

  void note(const Module& module, const Instruction& instruction);
  void note_call(const Module& module, const Instruction& call);

  std::unordered_map<Id, Uses> uses_;
};

/// Whether a parameter's declared pointee may be only the back end's stand-in.
bool has_vague_pointee(const Module& module, const Instruction& parameter);

}  // namespace spry::spirv
