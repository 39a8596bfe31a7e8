// LLVM's SPIR-V back end drops source lines, the signs of integers and the names of members. So they are taken from the
// IR before it, and put into the module after it. Lines travel through it as calls to a marker function.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "spirv/module.hpp"

namespace spry::frontend {

struct MarkedLlvm {
  std::string text;                // For the back end.
  std::vector<std::string> files;  // By the markers' numbers.
  std::vector<std::string> types;  // The strings that manifest/source_types.hpp reads.
  bool has_odd_integers = false;   // Such as `i33`, which the back end widens without minding the upper bits.
  int clang_version = 0;           // Of its producer; zero where it does not say.
};

MarkedLlvm mark_llvm(std::string_view text);

/// What the back end made of the marked text, with OpLine for its markers, its types and its variables' own names.
spirv::Module with_source_facts(const spirv::Module& module, const MarkedLlvm& marked);

}  // namespace spry::frontend
