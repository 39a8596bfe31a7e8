#include "compiler/lower/modes.hpp"

#include <fmt/format.h>

#include "compiler/lower/stage/stage.hpp"
#include "compiler/lower/types.hpp"
#include "spirv/recent.hpp"
#include "support/error.hpp"

namespace spry::compiler {
namespace {

bool is_lowered_entry(const spirv::Instruction& entry, const LowerOptions& options) {
  const std::uint32_t model = entry.operand(0);
  const bool has_stage = !options.stage ? model == spv::ExecutionModelGLCompute || model == spv::ExecutionModelKernel
                         : options.stage->is_fragment ? model == spv::ExecutionModelFragment
                                                      : model == spv::ExecutionModelVertex;
  return has_stage && entry.string(2) == options.entry;
}

}  // namespace

EntryModes::EntryModes(const spirv::Module& module, const LowerOptions& options) {
  const auto [x, y, z] = options.workgroup_size;
  spirv::Id function = 0;
  for (const spirv::Instruction& instruction : module.instructions()) {
    if (instruction.opcode == spv::OpFunction) break;
    if (instruction.opcode == spv::OpEntryPoint && is_lowered_entry(instruction, options))
      function = instruction.operand(1);
    const bool is_mode = instruction.opcode == spv::OpExecutionMode || instruction.opcode == spv::OpExecutionModeId;
    if (!is_mode || instruction.operand(0) != function) continue;
    const auto mode = static_cast<spv::ExecutionMode>(instruction.operand(1));
    derivative_quads |= mode == spv::ExecutionModeDerivativeGroupQuadsNV;
    full_quads |= mode == spirv::recent::mode_require_full_quads;
    if (mode == spirv::recent::mode_fast_math_default)
      fast_math_defaults[instruction.operand(2)] = constant_bits(module.definition(instruction.operand(3)));
    if (mode == spv::ExecutionModeDerivativeGroupLinearNV && x * y * z % 4 != 0)
      bad_program("linear derivatives need a multiple of 4 invocations in a workgroup, and it has {}", x * y * z);
  }
  if (derivative_quads && (x % 2 != 0 || y % 2 != 0))
    bad_program("derivatives over quads need a workgroup of even width and height, and it is {}x{}", x, y);
}

}  // namespace spry::compiler
