#pragma once

#include "compiler/lower/lowering.hpp"

namespace spry::compiler {

/// Gives the old value. `opcode` is one that combines or exchanges with a value; any comparator follows the value.
Expr update_atomically(Lowering& lowering, spv::Op opcode, const Address& address, const Exprs& values);

}  // namespace spry::compiler
