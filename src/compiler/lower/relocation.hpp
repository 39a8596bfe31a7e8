#pragma once

#include "compiler/lower/lowering.hpp"

namespace spry::compiler {

/// Whether a kernel's access chain may be arithmetic on an address in disguise, which can reach another object.
bool may_relocate(Lowering& lowering, const Instruction& chain);

}  // namespace spry::compiler
