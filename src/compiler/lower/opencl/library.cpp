#include "compiler/lower/lowering.hpp"

namespace spry::compiler {

Lowers lower_kernel_library(Lowering& /*lowering*/, const Instruction& /*instruction*/) { return std::nullopt; }

}  // namespace spry::compiler
