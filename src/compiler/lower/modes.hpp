#pragma once

#include <map>

#include "compiler/lower/lower.hpp"

namespace spry::compiler {

/// The execution modes that change how an entry is lowered.
struct EntryModes {
  EntryModes(const spirv::Module& module, const LowerOptions& options);

  bool derivative_quads = false;  // A compute shader's quads are squares of its workgroup, not runs along x.
  bool full_quads = false;        // A fragment's neighbours must run as helpers.
  std::map<spirv::Id, std::uint32_t> fast_math_defaults;  // By scalar type.
};

}  // namespace spry::compiler
