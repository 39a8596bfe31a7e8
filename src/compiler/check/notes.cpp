#include "compiler/check/notes.hpp"

namespace spry::compiler {

void note_arrival(Lowering& /*lowering*/, const Instruction& /*instruction*/) {}

void note_for_checks(Lowering& /*lowering*/, const Instruction& /*instruction*/) {}

void note_texel(Lowering& /*lowering*/, const Exprs& /*coordinates*/, const Expr& /*inside*/) {}

}  // namespace spry::compiler
