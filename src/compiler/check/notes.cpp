#include "compiler/check/notes.hpp"

#include "compiler/lower/lowering.hpp"

namespace spry::compiler {

void note_for_checks(Lowering& /*lowering*/, const Instruction& /*instruction*/) {}

}  // namespace spry::compiler
