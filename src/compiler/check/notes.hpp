// What lowering tells the checker. Each of these is called only for a program that is to be checked.
#pragma once

#include "compiler/lower/lowering.hpp"

namespace spry::compiler {

/// Before an instruction or a terminator is lowered.
void note_arrival(Lowering& lowering, const Instruction& instruction);
/// After an instruction has been lowered, and its result defined.
void note_for_checks(Lowering& lowering, const Instruction& instruction);
/// Before a texel is read, written or pointed to.
void note_texel(Lowering& lowering, const Exprs& coordinates, const Expr& inside);

}  // namespace spry::compiler
