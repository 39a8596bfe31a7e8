#pragma once

#include "spirv/module.hpp"

namespace spry::compiler {

class Lowering;

/// Records what the checks must know of an instruction that was just lowered, and that its nodes do not say.
void note_for_checks(Lowering& lowering, const spirv::Instruction& instruction);

}  // namespace spry::compiler
