#include "compiler/lower/lowering.hpp"

namespace spry::compiler {

void start_printing(Lowering& /*lowering*/) {}

Lowers lower_print(Lowering& /*lowering*/, const Instruction& /*instruction*/) { return std::nullopt; }

void print_arrival(Lowering& /*lowering*/, const Instruction& /*instruction*/) {}

void print_observations(Lowering& /*lowering*/, const Instruction& /*instruction*/) {}

}  // namespace spry::compiler
